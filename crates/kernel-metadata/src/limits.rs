//! How much a GPU can run at once.

use crate::Dimensions;

/// The capacity of one streaming multiprocessor (SM), from [`Sm::limits`](crate::Sm::limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    threads: u32,
    blocks: u32,
    shared_kibibytes: u32,
    lowest_maxnreg: u32,
    chip: u16,
}

impl Limits {
    /// The threads in a warp, on every GPU.
    pub const WARP_SIZE: u32 = 32;
    /// The most threads in a block, on every GPU.
    pub const THREADS_PER_BLOCK: u32 = 1024;
    /// The largest extent of a block along each axis, on every GPU.
    pub const BLOCK_DIMENSIONS: Dimensions = Dimensions::new(1024, 1024, 64);
    /// The most 32-bit registers that a thread can use, on every GPU.
    pub const REGISTERS_PER_THREAD: u32 = 255;
    /// The most blocks in a cluster on any GPU. Past 8, the launch has to opt in.
    pub(crate) const BLOCKS_PER_CLUSTER: u32 = 16;

    pub(crate) fn of(chip: u16) -> Option<Self> {
        // As in `cuda::arch_traits` of NVIDIA's CCCL, which lists all but sm_72.
        let (threads, blocks, shared_kibibytes) = match chip {
            50 | 53 | 60 | 62 => (2048, 32, 64),
            52 | 61 | 70 | 72 => (2048, 32, 96),
            75 => (1024, 16, 64),
            80 => (2048, 32, 164),
            86 | 88 => (1536, 16, 100),
            87 => (1536, 16, 164),
            89 | 120 | 121 => (1536, 24, 100),
            90 | 100 | 103 => (2048, 32, 228),
            110 => (1536, 24, 228),
            _ => return None,
        };
        let lowest_maxnreg = if chip < 70 { 16 } else { 24 };
        Some(Self { threads, blocks, shared_kibibytes, lowest_maxnreg, chip })
    }

    /// The most threads resident on one SM.
    pub const fn threads_per_sm(self) -> u32 {
        self.threads
    }

    /// The most blocks resident on one SM.
    pub const fn blocks_per_sm(self) -> u32 {
        self.blocks
    }

    /// The 32-bit registers that the threads on one SM share.
    pub const fn registers_per_sm(self) -> u32 {
        64 * 1024
    }

    /// The most 32-bit registers that one block can have.
    pub const fn registers_per_block(self) -> u32 {
        if matches!(self.chip, 53 | 62) { 32 * 1024 } else { self.registers_per_sm() }
    }

    /// The register file is split into this many parts, and no warp spans two.
    pub const fn register_partitions(self) -> u32 {
        if self.chip == 60 { 2 } else { 4 }
    }

    /// The most bytes of shared memory that one block can opt in to.
    pub const fn shared_memory_per_block(self) -> u32 {
        match self.chip {
            ..70 => 48 * 1024,
            _ => self.shared_memory_per_sm() - self.shared_memory_taken_by(0),
        }
    }

    /// How much of the SM's shared memory a block that asks for `bytes` takes, with the system's part.
    pub const fn shared_memory_taken_by(self, bytes: u32) -> u32 {
        let (reserved, unit) = if self.chip < 80 { (0, 256) } else { (1024, 128) };
        bytes.saturating_add(reserved).div_ceil(unit).saturating_mul(unit)
    }

    /// The most bytes of shared memory on one SM.
    pub const fn shared_memory_per_sm(self) -> u32 {
        self.shared_kibibytes * 1024
    }

    /// The named barriers that the blocks on one SM share, where their number can limit the blocks.
    pub const fn barriers_per_sm(self) -> Option<u32> {
        // As in NVIDIA's `cuda_occupancy.h`.
        match self.chip {
            ..90 => None,
            90..110 => Some(2 * self.blocks),
            _ => Some(self.blocks),
        }
    }

    /// How far past a multiple of 128 a kernel's parameters start, if packed from offset 0 they take
    /// `bytes`. ptxas aligns each by that address, and not by its offset from the first.
    pub const fn parameter_skew(self, bytes: u64) -> u64 {
        match self.chip {
            70..90 if bytes <= 4352 => 96,
            90..100 => 16,
            _ => 0,
        }
    }

    /// ptxas raises a lower `.maxnreg` to this.
    pub(crate) const fn lowest_maxnreg(self) -> u32 {
        self.lowest_maxnreg
    }
}
