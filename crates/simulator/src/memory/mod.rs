//! State spaces, and where each lies among generic addresses.
//!
//! No two spaces share an address, so an address that is used in the wrong space, or without its
//! `cvta`, faults.

mod global;
mod segment;

use std::fmt;
use std::ops::Range;

pub use global::GlobalMemory;
pub use segment::Segment;

/// What memory holds before it is written.
pub const UNINITIALISED: u8 = 0xCD;

/// A `.shared::cluster` address holds the block's rank plus one from this bit up; zero there means
/// the thread's own block.
pub const RANK_SHIFT: u32 = 24;
pub const RANK_FIELD: u64 = 0x1F << RANK_SHIFT;

const FIRST_FUNCTION: u64 = 0x0F00_0000_0000;
const FUNCTION_SPACING: u64 = 16;

/// Reads a little-endian number of 1, 2, 4 or 8 bytes.
#[inline]
pub fn read_element(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// The rank of the block that a shared address points into.
#[inline]
pub fn rank_of(shared_address: u64, own_rank: u64) -> u64 {
    ((shared_address & RANK_FIELD) >> RANK_SHIFT).checked_sub(1).unwrap_or(own_rank)
}

pub fn function_address(index: usize) -> u64 {
    FIRST_FUNCTION + index as u64 * FUNCTION_SPACING
}

pub fn function_at(address: u64) -> Option<usize> {
    let offset = address.checked_sub(FIRST_FUNCTION)?;
    usize::try_from(offset / FUNCTION_SPACING).ok().filter(|_| offset % FUNCTION_SPACING == 0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    ClusterShared,
    Local,
    Const,
    Param,
}

impl Space {
    const WINDOWED: [Self; 4] = [Self::ClusterShared, Self::Local, Self::Const, Self::Param];

    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "shared::cluster" => Self::ClusterShared,
            "local" => Self::Local,
            "const" => Self::Const,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }

    /// The space's own addresses, apart from mapped memory of the host.
    #[inline]
    pub fn range(self) -> Range<u64> {
        match self {
            Self::Generic => 0..u64::MAX,
            Self::Global => global::FIRST_ADDRESS..u64::MAX,
            Self::Shared | Self::ClusterShared => 0..0x2000_0000,
            Self::Local => 0x4000_0000..0x5000_0000,
            Self::Const => 0x6000_0000..0x7000_0000,
            Self::Param => 0x7000_0000..0x8000_0000,
        }
    }

    /// Spaces other than global have 32-bit addresses, to which wider registers are cut.
    #[inline]
    pub fn address_mask(self) -> u64 {
        if matches!(self, Self::Generic | Self::Global) { u64::MAX } else { u32::MAX.into() }
    }

    /// Whether some of the generic addresses lead into another space than global.
    pub fn windows_overlap(addresses: Range<u64>) -> bool {
        Self::WINDOWED.into_iter().any(|space| {
            let (window, range) = (space.window(), space.range());
            addresses.start < window + range.end && window + range.start < addresses.end
        })
    }

    /// What `cvta` adds to make an address generic.
    #[inline]
    pub fn window(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0,
            Self::Shared | Self::ClusterShared => 0x1000_8000_0000,
            Self::Local => 0x2000_8000_0000,
            Self::Const => 0x3000_8000_0000,
            Self::Param => 0x4000_8000_0000,
        }
    }

    /// The space that a generic address points into, and its address there.
    #[inline]
    pub fn of_generic(address: u64) -> (Self, u64) {
        if address < global::FIRST_ADDRESS {
            for space in Self::WINDOWED {
                let inner = address.wrapping_sub(space.window());
                if space.range().contains(&inner) {
                    return (space, inner);
                }
            }
        }
        (Self::Global, address)
    }

    /// Says what an address is that was used in the wrong space.
    pub fn describe(address: u64) -> Option<String> {
        match Self::of_generic(address) {
            (Self::Global, _) => (Self::WINDOWED.into_iter().chain([Self::Global]))
                .find(|space| space.range().contains(&address))
                .map(|space| format!("a {space} address")),
            (space, _) => Some(format!("a generic address of {space} memory")),
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Generic => "generic",
            Self::Global => "global",
            Self::Shared | Self::ClusterShared => "shared",
            Self::Local => "local",
            Self::Const => "constant",
            Self::Param => "parameter",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    NonCoherentRead,
    Write,
    Atomic,
    /// A matrix or `mbarrier` access, which only shared memory allows.
    SharedOnly,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read | Self::NonCoherentRead => "load",
            Self::Write => "store",
            Self::Atomic => "atomic access",
            Self::SharedOnly => "matrix or barrier access",
        })
    }
}

/// What outlives a launch.
pub struct DeviceMemory {
    pub global: GlobalMemory,
    pub printed: String,
}

impl DeviceMemory {
    pub fn new(limit: u64) -> Self {
        Self { global: GlobalMemory::new(limit), printed: String::new() }
    }
}
