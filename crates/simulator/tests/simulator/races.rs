//! Data races, and schedules.

use std::collections::BTreeSet;

use ptxc_simulator::{ErrorKind, Schedule};

use crate::harness::{Kernel, SCHEDULES};

const DECLARATIONS: &str = ".shared .align 16 .b32 s[64]; .global .b32 flag; .global .b32 data;";

/// `%r1` points to the thread's own word of `s`, and `%r2` to that of thread `%t ^ distance`.
fn exchange(distance: u32, body: &str) -> Kernel {
    let body = format!(
        "mov.b32 %r3, s; mad.lo.u32 %r1, %t, 4, %r3; xor.b32 %r2, %t, {distance};
        mad.lo.u32 %r2, %r2, 4, %r3; {body}"
    );
    Kernel::with_declarations(DECLARATIONS, &body).threads(64).watched()
}

#[track_caller]
fn races(kernel: &Kernel) {
    for schedule in SCHEDULES {
        let outcome =
            kernel.clone().configured(|options| options.with_schedule(schedule)).try_run();
        assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::DataRace));
    }
}

#[test]
fn a_race_names_both_threads_and_both_lines() {
    let body = "\n.file 1 \"app.py\"\n.loc 1 7 0\nst.shared.b32 [%r1], %t;\n.loc 1 9 0\nld.shared.u32 %d0, [%r2];\n";
    assert_eq!(
        exchange(1, body).try_run().unwrap_err().to_string(),
        "data race: nothing orders this 4-byte shared read at 0x4 and an earlier write
  in thread [0, 0, 0] of block [0, 0, 0] of kernel `k`
  at app.py:9
  at PTX line 17: ld.shared.u32 %d0, [%r2];
  the earlier access was in thread [1, 0, 0] of block [0, 0, 0]
  at app.py:7
  at PTX line 15: st.shared.b32 [%r1], %t;"
    );
}

#[test]
fn each_barrier_orders_only_its_own_threads() {
    let kernel = |distance, first: &str, second: &str| {
        let body = format!(
            "st.shared.b32 [%r1], %t; {first}; ld.shared.u32 %d0, [%r2]; {second};
            st.shared.b32 [%r1], 99;"
        );
        exchange(distance, &body)
    };
    let (block, warp) = ("bar.sync 0", "bar.warp.sync -1");
    kernel(32, block, block).expect(|t| t ^ 32);
    kernel(1, warp, warp).expect(|t| t ^ 1);
    kernel(32, "barrier.cluster.arrive; barrier.cluster.wait", block).expect(|t| t ^ 32);
    races(&kernel(32, warp, block));
    races(&kernel(32, block, warp));
    races(&kernel(1, warp, "shfl.sync.bfly.b32 %r4, %t, 1, 31, -1"));
    races(&kernel(32, "shr.u32 %r4, %t, 5; bar.sync %r4, 32", block));
}

#[test]
fn blocks_race_in_global_memory_unless_they_use_atomics_or_other_bytes() {
    let kernel = |body| {
        let kernel = Kernel::with_declarations(DECLARATIONS, &format!("mov.b64 %d0, 0; {body}"));
        kernel.launched(|launch| launch.with_grid([4, 1, 1])).watched()
    };
    races(&kernel("st.global.b32 [data], %t;"));
    races(&kernel("ld.global.b32 %r0, [data]; red.global.add.u32 [data], 1;"));
    kernel("red.global.add.u32 [data], 1;").expect(|_| 0);
    kernel("st.global.b32 [data], 7;").expect(|_| 0);
    kernel("mov.b64 %d1, data; mad.wide.u32 %d1, %t, 1, %d1; st.global.b8 [%d1], 1;").expect(|_| 0);
}

#[test]
fn a_flag_publishes_data_only_with_a_release() {
    let kernel = |publish: &str| {
        let body = format!(
            "setp.eq.u32 %p0, %t, 40; @!%p0 bra WAIT; st.global.b32 [data], 7; {publish} [flag], 1;
            WAIT: ld.acquire.gpu.b32 %r0, [flag]; setp.eq.u32 %p1, %r0, 0; @%p1 bra WAIT;
            ld.global.u32 %d0, [data];"
        );
        Kernel::with_declarations(DECLARATIONS, &body).threads(64).watched()
    };
    kernel("st.release.gpu.b32").expect(|_| 7);
    kernel("fence.acq_rel.gpu; red.add.u32").expect(|_| 7);
    races(&kernel("st.relaxed.gpu.b32"));
}

#[test]
fn a_lock_orders_its_holders() {
    let body =
        "LOCK: atom.acquire.gpu.cas.b32 %r0, [flag], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra LOCK;
        ld.global.b32 %r1, [data]; add.u32 %r1, %r1, 1; st.global.b32 [data], %r1;
        st.release.gpu.b32 [flag], 0; barrier.sync 0; ld.global.u32 %d0, [data];";
    Kernel::with_declarations(DECLARATIONS, body).threads(64).watched().expect(|_| 64);
}

#[test]
fn an_asynchronous_copy_races_until_its_wait() {
    let kernel = |sync| {
        let body = format!(
            "mad.wide.u32 %d1, %t, 8, %out; cp.async.ca.shared.global [%r1], [%d1], 4; {sync};
            ld.shared.u32 %d0, [%r2];"
        );
        exchange(32, &body)
    };
    kernel("cp.async.wait_all; bar.sync 0").expect(|_| 0);
    races(&kernel("bar.sync 0; cp.async.wait_all"));
}

#[test]
fn schedules_differ_and_repeat() {
    let body = "st.global.b32 [data], %t; ld.global.u32 %d0, [data];";
    let run = |schedule| {
        let kernel = Kernel::with_declarations(DECLARATIONS, body).threads(64);
        kernel.configured(|options| options.with_schedule(schedule)).run()
    };
    assert_eq!(run(Schedule::Lockstep), (0..64).map(|t| t | 31).collect::<Vec<_>>());
    assert_eq!(run(Schedule::Independent), (0..64).collect::<Vec<_>>());
    assert_eq!(run(Schedule::Seeded(3)), run(Schedule::Seeded(3)));
    assert!((0..8).map(|seed| run(Schedule::Seeded(seed))).collect::<BTreeSet<_>>().len() > 4);
}
