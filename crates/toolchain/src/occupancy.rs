//! How many blocks of a kernel one multiprocessor runs at a time.

use std::fmt;

use ptxc_kernel_metadata::{Limits, Sm};

/// A warp's registers are allocated in multiples of this.
const REGISTER_UNIT: u32 = 256;

/// What one block asks of a multiprocessor.
#[derive(Clone, Copy, Debug)]
pub struct BlockDemand {
    /// Threads in the block.
    pub threads: u32,
    /// Registers for each thread.
    pub registers: u32,
    /// Static and dynamic shared memory together.
    pub shared_bytes: u32,
    /// Named barriers.
    pub barriers: u32,
}

/// The resource that keeps more blocks from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OccupancyLimit {
    /// The threads that a multiprocessor, or one block, can hold.
    Threads,
    /// The blocks that a multiprocessor can hold.
    Blocks,
    /// The register file.
    Registers,
    /// Shared memory, configured to its largest size.
    SharedMemory,
    /// Named barriers, from sm_90 on.
    Barriers,
}

impl fmt::Display for OccupancyLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Threads => "threads",
            Self::Blocks => "blocks",
            Self::Registers => "registers",
            Self::SharedMemory => "shared memory",
            Self::Barriers => "barriers",
        })
    }
}

/// The theoretical occupancy of one multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Resident blocks. Zero means that the launch fails.
    pub blocks: u32,
    /// Resident warps.
    pub warps: u32,
    /// The most warps that the multiprocessor can hold.
    pub max_warps: u32,
    /// What binds. Of several, the first in [`OccupancyLimit`]'s order.
    pub limit: OccupancyLimit,
}

impl Occupancy {
    /// Works out the occupancy, unless `sm` is newer than this release.
    pub fn of(sm: Sm, block: BlockDemand) -> Option<Self> {
        let limits = sm.limits()?;
        let allocation = Allocation::of(sm);
        let warps = block.threads.div_ceil(Limits::WARP_SIZE).max(1);
        let max_warps = limits.threads_per_sm() / Limits::WARP_SIZE;
        let fits = block.threads <= Limits::THREADS_PER_BLOCK;
        let by_barriers = limits.barriers_per_sm().and_then(|all| all.checked_div(block.barriers));
        let (blocks, limit) = [
            (if fits { max_warps / warps } else { 0 }, OccupancyLimit::Threads),
            (limits.blocks_per_sm(), OccupancyLimit::Blocks),
            (allocation.by_registers(limits, block.registers, warps), OccupancyLimit::Registers),
            (allocation.by_shared_memory(limits, block.shared_bytes), OccupancyLimit::SharedMemory),
            (by_barriers.unwrap_or(u32::MAX), OccupancyLimit::Barriers),
        ]
        .into_iter()
        .min_by_key(|&(blocks, _)| blocks)?;
        Some(Self { blocks, warps: blocks * warps, max_warps, limit })
    }

    /// Resident warps as a share of the most possible, from 0 to 1.
    pub fn fraction(self) -> f64 {
        f64::from(self.warps) / f64::from(self.max_warps)
    }
}

/// How a GPU hands out its resources.
struct Allocation {
    /// The register file is split into this many parts, and no warp spans two.
    register_partitions: u32,
    registers_per_block: u32,
    shared_unit: u32,
    /// What the system keeps of each block's shared memory.
    shared_reserved: u32,
    shared_per_block: u32,
}

impl Allocation {
    fn of(sm: Sm) -> Self {
        let chip = sm.number();
        let (shared_unit, shared_reserved, shared_per_block) = match chip {
            ..70 => (256, 0, 48 * 1024),
            70..80 => (256, 0, u32::MAX),
            _ => (128, 1024, u32::MAX),
        };
        Self {
            register_partitions: if chip == 60 { 2 } else { 4 },
            registers_per_block: if matches!(chip, 53 | 62) { 32 * 1024 } else { 64 * 1024 },
            shared_unit,
            shared_reserved,
            shared_per_block,
        }
    }

    fn by_registers(&self, limits: Limits, registers: u32, warps: u32) -> u32 {
        if registers > Limits::REGISTERS_PER_THREAD {
            return 0;
        }
        let per_warp = (registers.max(1) * Limits::WARP_SIZE).next_multiple_of(REGISTER_UNIT);
        // A launch is checked as if the block's warps filled four partitions evenly.
        if per_warp.saturating_mul(warps.next_multiple_of(4)) > self.registers_per_block {
            return 0;
        }
        let per_partition = limits.registers_per_sm() / self.register_partitions / per_warp;
        per_partition * self.register_partitions / warps
    }

    fn by_shared_memory(&self, limits: Limits, bytes: u32) -> u32 {
        if bytes > self.shared_per_block.min(limits.shared_memory_per_sm()) {
            return 0;
        }
        let allocated = (bytes + self.shared_reserved).next_multiple_of(self.shared_unit);
        limits.shared_memory_per_sm().checked_div(allocated).unwrap_or(u32::MAX)
    }
}
