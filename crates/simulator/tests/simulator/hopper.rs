//! Bulk and tensor copies, `wgmma`, and grids that synchronise. Triton's kernels check the layouts
//! in full, in the Python package's tests.

use ptxc_simulator::{ErrorKind, Launch, Options, Simulator, TensorMap};

use crate::harness::{HEADER, Kernel};

const DECLARATIONS: &str = ".shared .align 1024 .b8 s[2048]; .shared .b64 m;
    .global .align 16 .b64 g[2] = {5, 6};";
const WAIT: &str = "{ W: mbarrier.try_wait.parity.shared.b64 %p3, [m], 0; @!%p3 bra W; }";

/// A kernel that ptxas accepts for sm_90a.
fn kernel(body: &str) -> Kernel {
    let mut kernel = Kernel::with_declarations(DECLARATIONS, &body.replace("WAIT", WAIT)).watched();
    kernel.ptx = kernel.ptx.replace("sm_100a", "sm_90a");
    ptxc_test_support::assemble(&kernel.ptx).unwrap();
    kernel
}

#[test]
fn a_bulk_load_lands_when_its_mbarrier_is_tested() {
    let load = |expected: u32, wait: &str| {
        kernel(&format!(
            "st.shared.b64 [s+8], 1; mbarrier.init.shared.b64 [m], 1;
            mbarrier.arrive.expect_tx.shared.b64 _, [m], {expected};
            cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [g], 16, [m];
            {wait} ld.shared.b64 %d0, [s+8];"
        ))
    };
    load(16, "").expect(|_| 1);
    load(16, "WAIT").expect(|_| 6);
    assert_eq!(load(32, "WAIT").try_run().unwrap_err().kind(), ErrorKind::StepLimit);
}

#[test]
fn a_bulk_store_happens_at_its_wait() {
    let store = |copy: &str, groups_left: u32| {
        kernel(&format!(
            "st.shared.v2.b64 [s], {{1, 2}}; {copy} [g], [s], 16; cp.async.bulk.commit_group;
            cp.async.bulk.wait_group {groups_left}; ld.global.b64 %d0, [g+8];"
        ))
    };
    store("cp.async.bulk.global.shared::cta.bulk_group", 1).expect(|_| 6);
    store("cp.async.bulk.global.shared::cta.bulk_group", 0).expect(|_| 2);
    store("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u64", 0).expect(|_| 8);
}

#[test]
fn blocks_of_a_cluster_send_each_other_data() {
    let send = |bytes: u32, copy: &str| {
        let body = format!(
            "mbarrier.init.shared.b64 [m], 1; mbarrier.arrive.expect_tx.shared.b64 _, [m], {bytes};
            st.shared.b64 [s], 10; barrier.cluster.arrive; barrier.cluster.wait;
            mov.u32 %r1, %cluster_ctarank; setp.eq.u32 %p0, %r1, 0; xor.b32 %r1, %r1, 1;
            mov.u32 %r2, s; mapa.shared::cluster.u32 %r2, %r2, %r1;
            mov.u32 %r3, m; mapa.shared::cluster.u32 %r3, %r3, %r1;
            {copy}; WAIT ld.shared.u32 %d0, [s];"
        );
        kernel(&body).launched(|launch| launch.with_grid([4, 1, 1]).with_cluster([2, 1, 1]))
    };
    send(4, "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%r2], %t, [%r3]")
        .expect(|t| t ^ 1);
    send(4, "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r2], %t, [%r3]")
        .expect(|t| 10 + (t ^ 1));
    send(16, "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [s], [g], 16, [m], 3")
        .expect(|_| 5);
}

#[test]
fn a_box_is_swizzled_and_filled_outside_its_tensor() {
    let ptx = format!(
        "{HEADER}{DECLARATIONS} .entry k(.param .align 64 .b8 map[128], .param .u64 out) {{
            .reg .b64 %map, %out; .reg .pred %p3;
            cvta.param.u64 %map, map; ld.param.u64 %out, [out];
            mbarrier.init.shared.b64 [m], 1; mbarrier.arrive.expect_tx.shared.b64 _, [m], 256;
            cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [s], [%map, {{4, -1}}], [m];
            {WAIT} cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 256; }}"
    );
    let mut simulator = Simulator::with_options(&ptx, &Options::default()).unwrap();
    let tensor = simulator.allocate(&(100..172).collect::<Vec<u32>>()).unwrap();
    let out = simulator.allocate(&[1u32; 64]).unwrap();
    // Six rows of ten words, twelve words apart, in boxes of eight by eight.
    let rows = TensorMap::new(tensor, 2).with_dimension(10, 0, 8, 1).with_swizzle(1);
    assert!(rows.clone().with_dimension(6, 40, 8, 1).to_bytes().is_err());
    let map = rows.with_dimension(6, 48, 8, 1).to_bytes().unwrap();
    simulator.launch(&Launch::new("k").with_argument_bytes(map).with_argument(out)).unwrap();
    let expected = (0..64).map(|word| {
        // The halves of each row change places in the second 128 bytes.
        let (row, column) = (word / 8, (word % 8) ^ (word / 32 * 4));
        if (1..7).contains(&row) && column < 6 { 100 + (row - 1) * 12 + 4 + column } else { 0 }
    });
    assert_eq!(simulator.read::<u32>(out, 64).unwrap(), expected.collect::<Vec<_>>());
}

/// Each row of A holds its thread's group of four, and B is ones: D holds 32 times that.
fn product(between: &str) -> Kernel {
    let body = format!(
        "mov.b32 %r1, s; mad.lo.u32 %r1, %t, 4, %r1; st.shared.b32 [%r1], 0x01010101; bar.sync 0;
        shr.u32 %r2, %t, 2; mul.lo.u32 %r2, %r2, 0x01010101; mov.b64 %d1, 0x0000001000080000;
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {{%r4, %r5, %r6, %r7}}, {{%r2, %r2, %r2, %r2}}, %d1, 0;
        wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {{%r4, %r5, %r6, %r7}}, {{%r2, %r2, %r2, %r2}}, %d1, 1;
        wgmma.commit_group.sync.aligned; mov.b32 %r0, %r7; {between}; cvt.u64.u32 %d0, %r0;"
    );
    kernel(&body).threads(128)
}

#[test]
fn a_product_lands_at_its_wait() {
    product("wgmma.wait_group.sync.aligned 0").expect(|t| 2 * 32 * (t / 4));
    assert!(product("wgmma.wait_group.sync.aligned 1").run().iter().all(|&d| d > 1 << 30));
    let overwritten =
        product("bar.sync 0; st.shared.b32 [%r1], 0; wgmma.wait_group.sync.aligned 0");
    assert!(overwritten.try_run().unwrap_err().to_string().contains("changed while"));
    let error = product("bar.sync 0").threads(64).try_run().unwrap_err();
    assert!(error.to_string().contains("four warps"), "{error}");
}

#[test]
fn a_cooperative_grid_synchronises() {
    let runtime = ".global .b32 count;
        .extern .func (.param .b32 r) cudaCGSynchronize(.param .b64 a, .param .b32 b);";
    let through_runtime = "call (%r0), cudaCGSynchronize, (%d1, 0)";
    let through_workspace = "mov.b32 %r1, %envreg1; mov.b32 %r2, %envreg2; mov.b64 %d1, {%r2, %r1};
        red.release.gpu.add.u32 [%d1+4], 1;
        W: ld.acquire.gpu.u32 %r0, [%d1+4]; setp.ne.u32 %p0, %r0, 120; @%p0 bra W";
    for sync in [through_runtime, through_workspace] {
        let body = format!("red.add.u32 [count], 1; {sync}; ld.u32 %d0, [count];");
        let kernel = Kernel::with_declarations(runtime, &body).threads(40).watched();
        let kernel = kernel.launched(|launch| launch.with_grid([3, 1, 1]));
        assert!(kernel.try_run().is_err());
        kernel.launched(|launch| launch.with_cooperation(true)).expect(|_| 120);
    }
}

#[test]
fn reserved_shared_memory_is_apart_from_the_kernels_own() {
    let body = "mov.b32 %r1, %reserved_smem_offset_1; st.shared.b32 [%r1], 3; st.shared.b32 [s], 4;
        ld.shared.u32 %d0, [%r1];";
    kernel(body).expect(|_| 3);
}
