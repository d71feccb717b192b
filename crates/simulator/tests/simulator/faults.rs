//! Each kind of fault.

use ptxc_simulator::{ErrorKind, Launch, Simulator};

use crate::harness::{HEADER, Kernel};

const DECLARATIONS: &str = "
    .const .b32 constant; .shared .b32 shared[2]; .global .align 4 .b8 odd[5];
    .extern .func missing(); .extern .func free(.param .b64 a);
    .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
    .func meet() { bar.sync 0; }
    .func forever() { call forever; }
    .func (.reg .b64 %r) dangling() { .local .b32 l; mov.u64 %r, l; }";

#[track_caller]
fn all_fault(kind: ErrorKind, rows: &[(&str, &str)]) {
    for (body, message) in rows {
        let error =
            Kernel::with_declarations(DECLARATIONS, body).threads(64).try_run().expect_err(body);
        assert!(error.kind() == kind && error.to_string().contains(message), "{body}: {error}");
        assert!(error.thread().is_some() && error.line().is_some(), "{body}: {error}");
    }
}

#[test]
fn a_fault_names_the_thread_and_quotes_the_line() {
    let kernel = Kernel::new("setp.eq.u32 %p0, %t, 5;\n@%p0 trap;\n").threads(4);
    let error = kernel.launched(|launch| launch.with_grid([2, 1, 1])).try_run().unwrap_err();
    assert_eq!(
        error.to_string(),
        "the kernel executed `trap`\n  in thread [1, 0, 0] of block [1, 0, 0] of kernel `k`\n  at PTX line 12: @%p0 trap;"
    );
    assert_eq!(
        (error.block(), error.thread(), error.line()),
        (Some([1, 0, 0]), Some([1, 0, 0]), Some(12))
    );
}

#[test]
fn bad_addresses() {
    all_fault(
        ErrorKind::OutOfBounds,
        &[
            ("ld.global.b8 %r0, [%out+512];", "offset 512 of a 512-byte allocation"),
            ("st.b8 [%out+-1], 0;", "offset -1"),
            ("ld.global.b32 %r0, [odd+4];", "4-byte global load"),
            ("ld.shared.b32 %r0, [shared+8];", "shared load"),
            ("mov.b32 %r1, %reserved_smem_offset_1; ld.shared.b32 %r0, [%r1+512];", "shared load"),
            ("ld.param.b32 %r0, [out+8];", "parameter load"),
            (".param .b32 a; .param .b32 b; st.param.b32 [a+4], 0;", "of `a`"),
            ("call (%d1), dangling; ld.local.b32 %r0, [%d1];", "local load"),
            (
                "stacksave.u64 %d1; alloca.u64 %d2, 4; stackrestore.u64 %d1; st.local.b8 [%d2], 0;",
                "local store",
            ),
            (
                "mov.u64 %d1, shared; sub.s64 %d1, %d1, 4; cvta.shared.u64 %d1, %d1; ld.b32 %r0, [%d1+4];",
                "load at 0x100180000000",
            ),
            ("ld.b32 %r0, [0];", "null pointer"),
        ],
    );
    all_fault(
        ErrorKind::Misaligned,
        &[
            ("ld.v2.b32 {%r0, %r1}, [%out+4];", "8-byte global load"),
            (".local .align 2 .b8 l[8]; st.local.b32 [l], 0;", "4-byte local store"),
        ],
    );
}

#[test]
fn wrong_state_spaces() {
    all_fault(
        ErrorKind::WrongStateSpace,
        &[
            ("mov.u64 %d1, shared; ld.b32 %r0, [%d1+4];", "which is a shared address"),
            (
                "cvta.shared.u64 %d1, shared; ld.shared.b32 %r0, [%d1];",
                "a generic address of shared",
            ),
            (
                "cvta.shared.u64 %d1, shared; ld.global.b32 %r0, [%d1];",
                "a generic address of shared",
            ),
            ("ld.local.b32 %r0, [%out];", "which is a global address"),
            ("ld.global.b32 %r0, [shared];", "a shared variable"),
            ("cvta.const.u64 %d1, constant; st.b32 [%d1], 0;", "constant memory"),
            (".local .b32 l; cvta.local.u64 %d1, l; red.add.u32 [%d1], 1;", "local memory"),
        ],
    );
}

#[test]
fn non_coherent_loads_of_written_data() {
    all_fault(
        ErrorKind::NonCoherentLoad,
        &[
            ("st.b8 [%out+3], 0; ld.global.nc.b32 %r0, [%out];", "ld.global.nc"),
            ("ld.global.nc.b32 %r0, [%out];", "st.global.u64"),
        ],
    );
    // What one launch writes, the next may read.
    let ptx = format!(
        "{HEADER}.global .b32 g; .entry write() {{ st.global.b32 [g], 1; }}
        .entry read() {{ .reg .b32 r; ld.global.nc.b32 r, [g]; }}"
    );
    let mut simulator = Simulator::new(&ptx).unwrap();
    ["write", "read", "write"]
        .iter()
        .for_each(|&name| simulator.launch(&Launch::new(name)).unwrap());
}

#[test]
fn threads_that_cannot_finish() {
    all_fault(
        ErrorKind::Deadlock,
        &[
            ("shr.u32 %r0, %t, 5; bar.sync %r0;", "64 at line"),
            ("setp.eq.u32 %p0, %t, 0; @%p0 bar.warp.sync -1; barrier.sync 0;", "deadlock"),
        ],
    );
    all_fault(ErrorKind::StepLimit, &[("L: bra L;", "5000000 steps")]);
    all_fault(
        ErrorKind::ResourceLimit,
        &[("call forever;", "nested"), ("alloca.u64 %d1, -1;", "local memory")],
    );
    let huge = Kernel::new("exit;").launched(|launch| launch.with_grid([1 << 30, 65535, 65535]));
    assert_eq!(huge.try_run().unwrap_err().kind(), ErrorKind::StepLimit);
}

#[test]
fn undefined_behaviour() {
    all_fault(
        ErrorKind::UndefinedBehavior,
        &[
            ("bar.warp.sync 1;", "member mask"),
            ("setp.eq.u32 %p0, %t, 0; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "divergent"),
            ("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "divergent"),
            ("setp.eq.u32 %p0, %t, 0; @%p0 call meet; @!%p0 call meet;", "by the calls"),
            ("setp.lt.u32 %p0, %t, 32; @%p0 call meet; @!%p0 call meet;", "by the calls"),
            ("bar.sync 16;", "no barrier 16"),
            ("T: .branchtargets A; brx.idx %t, T; A:", "index 1"),
            ("call free, (%out);", "no live heap block"),
            (
                "setp.eq.u32 %p0, %t, 0; @%p0 exit; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %t;",
                "32 lanes",
            ),
        ],
    );
    all_fault(
        ErrorKind::InvalidCall,
        &[
            ("call missing;", "`missing`"),
            ("call %out;", "not the address of a function"),
            ("call dangling;", "number of parameters or results"),
            ("call (%r0), dangling;", "8 bytes where 4"),
        ],
    );
    let assertion = "st.b16 [%out], 120; call __assertfail, (%out, %out, 7, %out, 1);";
    all_fault(ErrorKind::Trap, &[(assertion, "x:7: x: assertion `x` failed")]);
}

#[test]
fn instructions_are_refused_only_when_executed() {
    let unsupported = [
        ("tcgen05.fence::before_thread_sync;", "`tcgen05.fence::before_thread_sync`"),
        ("tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%d1, {%r4}];", "`tex.1d.v4.s32.s32`"),
        ("wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 %r0;", "`wgmma.mma_async.sp."),
        ("add.novel.s32 %r0, 1, 2;", "`add.novel.s32`"),
        ("mov.u32 %r0, %envreg3;", "`%envreg3`"),
    ];
    all_fault(ErrorKind::Unsupported, &unsupported);
    all_fault(
        ErrorKind::InvalidPtx,
        &[("add.s32 %r0, %d1, 2;", "64 bits where 32"), ("add.s32 %r0, 1;", "too few")],
    );
    for (body, _) in unsupported {
        Kernel::new(&format!("mov.b64 %d0, 1; bra L; {body} L:")).expect(|_| 1);
    }
}

#[test]
fn launches_must_fit_the_kernel() {
    let launch = |directive: &str, launch: Launch| {
        let ptx = format!("{HEADER}.entry k(.param .u32 n) {directive} {{ ret; }}");
        Simulator::new(&ptx).unwrap().launch(&launch)
    };
    let plain = || Launch::new("k").with_argument(1u32).with_grid([4, 1, 1]);
    launch(".maxntid 16, 4", plain().with_block([64, 1, 1])).unwrap();
    for (directive, bad, message) in [
        (".maxntid 16, 4", plain().with_block([65, 1, 1]), ".maxntid"),
        (".reqntid 16, 4", plain().with_block([64, 1, 1]), ".reqntid"),
        (".reqnctapercluster 2", plain().with_cluster([4, 1, 1]), ".reqnctapercluster"),
        (".maxclusterrank 2", plain().with_cluster([4, 1, 1]), "more than 2 blocks"),
        (".explicitcluster", plain(), ".explicitcluster"),
        ("", plain().with_cluster([3, 1, 1]), "no multiple"),
        ("", plain().with_block([0, 1, 1]), "empty"),
        ("", Launch::new("k"), "has 1 parameters"),
        ("", Launch::new("k").with_argument(1u64), "4 bytes, not 8"),
        ("", Launch::new("other"), "no kernel `other`"),
    ] {
        let error = launch(directive, bad).expect_err(message);
        assert!(
            error.kind() == ErrorKind::InvalidLaunch && error.to_string().contains(message),
            "{error}"
        );
    }
}
