//! The one-bit facts that an instruction carries.

bitflags::bitflags! {
    /// Flags of an instruction. Each means what LLVM's flag of the same name does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// `nuw`
        const NO_UNSIGNED_WRAP = 1 << 0;
        /// `nsw`, and `nusw` on an address computation.
        const NO_SIGNED_WRAP = 1 << 1;
        /// `exact`
        const EXACT = 1 << 2;
        /// `disjoint`
        const DISJOINT = 1 << 3;
        /// `nneg`
        const NON_NEGATIVE = 1 << 4;
        /// `samesign`
        const SAME_SIGN = 1 << 5;
        /// `inbounds`, which implies `nusw`.
        const IN_BOUNDS = 1 << 6;

        /// `nnan`
        const NO_NANS = 1 << 8;
        /// `ninf`
        const NO_INFINITIES = 1 << 9;
        /// `nsz`
        const NO_SIGNED_ZEROS = 1 << 10;
        /// `arcp`
        const RECIPROCAL = 1 << 11;
        /// `contract`
        const CONTRACT = 1 << 12;
        /// `afn`
        const APPROXIMATE = 1 << 13;
        /// `reassoc`
        const REASSOCIATE = 1 << 14;

        /// A `volatile` access.
        const VOLATILE = 1 << 16;
        /// A load of memory that the launch never writes: `!invariant.load`, or proved.
        const INVARIANT = 1 << 17;

        /// A load whose result is likely to have its sign extended. It is only advice.
const READ_SIGNED = 1 << 18;
/// A load that stands for part of a copy of the whole aligned 16 bytes around it.
const IN_READABLE_CHUNK = 1 << 19;

/// Inline assembly marked `sideeffect`.
        const SIDE_EFFECTS = 1 << 20;
        /// A `convergent` call or piece of inline assembly.
        const CONVERGENT = 1 << 21;
        /// A call or piece of inline assembly that writes no memory.
        const NO_WRITES = 1 << 22;
        /// A call or piece of inline assembly that reads no memory.
        const NO_READS = 1 << 23;
        /// A call marked `noinline`.
        const NO_INLINE = 1 << 24;
        /// A call marked `alwaysinline`.
        const ALWAYS_INLINE = 1 << 25;
    }
}

impl Flags {
    /// `fast`
    pub const FAST_MATH: Self = Self::from_bits_truncate(0x7f << 8);

    /// The flags that make a result poison when they do not hold.
    pub const POISONING: Self =
        Self::from_bits_truncate(0x7f).union(Self::NO_NANS).union(Self::NO_INFINITIES);

    /// The flags that are keywords after an opcode, in LLVM's order.
    pub const KEYWORDS: [(Self, &'static str); 14] = [
        (Self::IN_BOUNDS, "inbounds"),
        (Self::NO_UNSIGNED_WRAP, "nuw"),
        (Self::NO_SIGNED_WRAP, "nsw"),
        (Self::EXACT, "exact"),
        (Self::DISJOINT, "disjoint"),
        (Self::NON_NEGATIVE, "nneg"),
        (Self::SAME_SIGN, "samesign"),
        (Self::REASSOCIATE, "reassoc"),
        (Self::NO_NANS, "nnan"),
        (Self::NO_INFINITIES, "ninf"),
        (Self::NO_SIGNED_ZEROS, "nsz"),
        (Self::RECIPROCAL, "arcp"),
        (Self::CONTRACT, "contract"),
        (Self::APPROXIMATE, "afn"),
    ];
}
