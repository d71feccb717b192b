//! Atomics: their values on the simulator, and their ordering in the text, which no run can show.

use ptxc::Atomics;

use crate::support::{LEVELS, assembled, machine_code, options, run};

/// The instructions that touch memory in a kernel made of `code`, without their operands.
fn accesses(code: &str, options: &ptxc::Options) -> String {
    let ir = format!(
        "define ptx_kernel void @k(ptr addrspace(1) %p, ptr addrspace(3) %s) {{\n {code}\n ret void\n}}"
    );
    let ptx = assembled(&ir, options);
    let opcodes =
        ptx.lines().filter_map(|line| line.split([' ', '\t', ';']).find(|word| !word.is_empty()));
    let touches_memory = |opcode: &&str| {
        ["ld.", "st.", "atom.", "fence.", "membar."].iter().any(|start| opcode.starts_with(start))
    };
    opcodes
        .filter(touches_memory)
        .filter(|opcode| !opcode.contains(".param"))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn ordering_and_scope_are_kept() {
    let add = |place: &str, ordering: &str| {
        format!("atomicrmw add ptr addrspace({place}, i32 1 {ordering}")
    };
    let load = "load atomic i32, ptr addrspace(1) %p seq_cst, align 4".to_owned();
    let store =
        "store atomic i64 1, ptr addrspace(1) %p syncscope(\"device\") release, align 8".to_owned();
    let swap =
        "cmpxchg ptr addrspace(1) %p, i32 0, i32 1 syncscope(\"block\") release acquire".to_owned();
    for (sm, code, expected) in [
        ("sm_90", add("1) %p", "monotonic"), "atom.relaxed.sys.global.add.u32"),
        (
            "sm_90",
            add("1) %p", "syncscope(\"cluster\") acq_rel"),
            "atom.acq_rel.cluster.global.add.u32",
        ),
        (
            "sm_80",
            add("1) %p", "syncscope(\"cluster\") release"),
            "atom.release.gpu.global.add.u32",
        ),
        ("sm_80", add("1) %p", "seq_cst"), "fence.sc.sys atom.acquire.sys.global.add.u32"),
        ("sm_80", add("3) %s", "acquire"), "atom.acquire.cta.shared.add.u32"),
        (
            "sm_60",
            add("1) %p", "syncscope(\"device\") acq_rel"),
            "membar.gl atom.gpu.global.add.u32 membar.gl",
        ),
        ("sm_80", load.clone(), "fence.sc.sys ld.acquire.sys.global.b32"),
        ("sm_50", load, "membar.sys ld.volatile.global.b32 membar.sys"),
        ("sm_80", store.clone(), "st.release.gpu.global.b64"),
        ("sm_60", store, "membar.gl st.volatile.global.b64"),
        ("sm_80", swap, "atom.acq_rel.cta.global.cas.b32"),
        ("sm_80", "fence syncscope(\"device\") acquire".to_owned(), "fence.acq_rel.gpu"),
    ] {
        assert_eq!(accesses(&code, &options(sm)), expected, "`{code}` for {sm}");
    }
}

#[test]
fn narrow_and_unusual_updates_leave_their_neighbours_alone() {
    let ir = "define ptx_kernel void @k(ptr %p) {
        %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %byte = trunc i32 %thread to i8
        %p1 = getelementptr i8, ptr %p, i32 1
        %p2 = getelementptr i8, ptr %p, i32 2
        %p4 = getelementptr i8, ptr %p, i32 4
        %p6 = getelementptr i8, ptr %p, i32 6
        %p7 = getelementptr i8, ptr %p, i32 7
        %p8 = getelementptr i8, ptr %p, i32 8
        atomicrmw sub ptr %p, i8 9 monotonic
        atomicrmw max ptr %p1, i8 %byte monotonic
        atomicrmw fadd ptr %p2, half 1.0 monotonic
        atomicrmw uinc_wrap ptr %p4, i16 9 monotonic
        %pair = cmpxchg ptr %p6, i8 0, i8 77 monotonic monotonic
        %won = extractvalue {i8, i1} %pair, 1
        %wins = zext i1 %won to i8
        atomicrmw add ptr %p7, i8 %wins monotonic
        atomicrmw fsub ptr %p8, double 0.5 monotonic
        ret void
    }";
    let mut expected = vec![(-9 * 32i32) as u8, 31, 0x00, 0x50, 2, 0, 77, 1];
    expected.extend((-16f64).to_le_bytes());
    for (sm, level) in ["sm_50", "sm_90"].into_iter().flat_map(|sm| LEVELS.map(|level| (sm, level)))
    {
        let before = [&[0, 0x80][..], &[0; 14]].concat();
        assert_eq!(
            run(&assembled(ir, &options(sm).with_opt_level(level)), 32, &before),
            expected,
            "{sm} {level:?}"
        );
    }
}

#[test]
fn relaxing_spares_what_is_stated_and_what_takes_a_loop() {
    for (update, relaxed_by_plain, relaxed_by_all) in [
        ("add ptr addrspace(1) %p, i32 1 seq_cst", true, true),
        ("sub ptr addrspace(1) %p, i64 1 monotonic", true, true),
        ("fadd ptr addrspace(1) %p, float 1.0 seq_cst", true, true),
        ("xchg ptr addrspace(1) %p, i32 1 acquire", false, true),
        ("add ptr addrspace(1) %p, i32 1 syncscope(\"block\") seq_cst", false, true),
        ("volatile add ptr addrspace(1) %p, i32 1 seq_cst", false, true),
        ("xchg ptr addrspace(1) %p, i8 1 seq_cst", false, false),
        ("add ptr addrspace(1) %p, i16 1 acquire", false, false),
        ("xchg ptr addrspace(1) %p, i128 1 seq_cst", false, false),
        ("nand ptr addrspace(1) %p, i32 1 seq_cst", false, false),
        ("fmax ptr addrspace(1) %p, float 1.0 release", false, false),
    ] {
        let [ordered, plain, all] =
            [Atomics::Ordered, Atomics::RelaxPlain, Atomics::RelaxAll].map(|mode| {
                accesses(&format!("atomicrmw {update}"), &options("sm_90").with_atomics(mode))
            });
        for (found, is_relaxed) in [(plain, relaxed_by_plain), (all, relaxed_by_all)] {
            let is_right =
                if is_relaxed { found.starts_with("atom.global.") } else { found == ordered };
            assert!(is_right, "`{update}` gives {found}");
        }
    }
}

#[test]
fn every_volatile_access_reaches_the_machine_code() {
    const LOAD: u128 = 0x181;
    const STORE: u128 = 0x186;
    for (load, store) in
        [("monotonic", "monotonic"), ("acquire", "release"), ("seq_cst", "seq_cst")]
    {
        let load = format!("load atomic volatile i32, ptr addrspace(1) %p {load}, align 4\n");
        let store = format!("store atomic volatile i32 1, ptr addrspace(1) %p {store}, align 4\n");
        let (loads, stores) = (load.repeat(3), store.repeat(2));
        let ir = format!(
            "define ptx_kernel void @k(ptr addrspace(1) %p) {{ {loads} {stores} ret void }}"
        );
        let code = machine_code(&assembled(&ir, &options("sm_80")));
        let count =
            |opcode| code.iter().filter(|&instruction| instruction & 0x1ff == opcode).count();
        assert_eq!([count(LOAD), count(STORE)], [3, 2], "{load}");
    }
    let acquire = "load atomic volatile i32, ptr addrspace(1) %p acquire, align 4";
    assert_eq!(accesses(acquire, &options("sm_80")), "ld.volatile.global.b32 fence.acq_rel.sys");
}
