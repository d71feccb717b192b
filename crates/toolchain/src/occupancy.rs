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
        let warps = block.threads.div_ceil(Limits::WARP_SIZE).max(1);
        let max_warps = limits.threads_per_sm() / Limits::WARP_SIZE;
        let fits = block.threads <= Limits::THREADS_PER_BLOCK;
        let by_barriers = limits.barriers_per_sm().and_then(|all| all.checked_div(block.barriers));
        let (blocks, limit) = [
            (if fits { max_warps / warps } else { 0 }, OccupancyLimit::Threads),
            (limits.blocks_per_sm(), OccupancyLimit::Blocks),
            (by_registers(limits, block.registers, warps), OccupancyLimit::Registers),
            (by_shared_memory(limits, block.shared_bytes), OccupancyLimit::SharedMemory),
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

fn by_registers(limits: Limits, registers: u32, warps: u32) -> u32 {
    if registers > Limits::REGISTERS_PER_THREAD {
        return 0;
    }
    let per_warp = (registers.max(1) * Limits::WARP_SIZE).next_multiple_of(REGISTER_UNIT);
    // A launch is checked as if the block's warps filled four partitions evenly.
    if per_warp.saturating_mul(warps.next_multiple_of(4)) > limits.registers_per_block() {
        return 0;
    }
    let partitions = limits.register_partitions();
    limits.registers_per_sm() / partitions / per_warp * partitions / warps
}

fn by_shared_memory(limits: Limits, bytes: u32) -> u32 {
    if bytes > limits.shared_memory_per_block() {
        return 0;
    }
    let taken = limits.shared_memory_taken_by(bytes);
    limits.shared_memory_per_sm().checked_div(taken).unwrap_or(u32::MAX)
}
