use ptxc_kernel_metadata::Sm;
use ptxc_toolchain::OccupancyLimit::{Barriers, Blocks, Registers, SharedMemory, Threads};
use ptxc_toolchain::{BlockDemand, Occupancy};

/// The counts of blocks are those of NVIDIA's `cuda_occupancy.h`.
#[test]
fn each_limit_binds_in_turn() {
    for (sm, threads, registers, shared_bytes, blocks, limit) in [
        (80, 256, 32, 0, 8, Threads),
        (80, 256, 33, 0, 6, Registers),
        (80, 32, 16, 0, 32, Blocks),
        (86, 1024, 32, 0, 1, Threads),
        (90, 96, 168, 0, 4, Registers),
        (90, 128, 32, 114 * 1024, 1, SharedMemory),
        (90, 128, 32, 113 * 1024, 2, SharedMemory),
        (75, 128, 32, 32 * 1024, 2, SharedMemory),
        (61, 128, 32, 49 * 1024, 0, SharedMemory),
        (90, 1024, 65, 0, 0, Registers),
        (90, 1025, 16, 0, 0, Threads),
    ] {
        let block = BlockDemand { threads, registers, shared_bytes, barriers: 1 };
        let occupancy = Occupancy::of(Sm::new(sm), block).unwrap();
        assert_eq!((occupancy.blocks, occupancy.limit), (blocks, limit), "sm_{sm}, {block:?}");
    }
}

#[test]
fn the_fraction_counts_whole_warps() {
    let block = BlockDemand { threads: 33, registers: 16, shared_bytes: 0, barriers: 0 };
    assert_eq!(Occupancy::of(Sm::new(89), block).unwrap().fraction(), 1.0);
    assert_eq!(Occupancy::of(Sm::new(130), block), None);
}

#[test]
fn barriers_bind_from_hopper_on() {
    let block = BlockDemand { threads: 64, registers: 16, shared_bytes: 0, barriers: 16 };
    for (sm, blocks, limit) in
        [(80, 32, Threads), (90, 4, Barriers), (100, 4, Barriers), (120, 1, Barriers)]
    {
        let occupancy = Occupancy::of(Sm::new(sm), block).unwrap();
        assert_eq!((occupancy.blocks, occupancy.limit), (blocks, limit), "sm_{sm}");
    }
}
