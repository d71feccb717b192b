//! PTX's grammar as data: each opcode has a row of the forms that it can take.
//!
//! `check/against_ptxas.rs` holds the rows against ptxas, for what they accept and what they refuse.

mod rules;
mod table;

use ptxc_kernel_metadata::{Features, Requirement};

use crate::{Modifier, StateSpace, Type};

/// All that is known of an opcode.
pub(crate) struct Row {
    pub effect: Effect,
    pub forms: &'static [Form],
}

/// What an instruction does beside writing its first operand.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    None,
    /// It reads memory.
    Reads,
    Other,
}

/// Modifiers of which an instruction has at most one.
pub(crate) type Choice = &'static [Modifier];

/// What a form asks beyond its lists: a further requirement, or the rule that is broken.
pub(crate) type Rule = fn(Words) -> Result<Requirement, &'static str>;

/// One way to write an opcode. Types count in their order, and other modifiers in any.
pub(crate) struct Form {
    /// What its first and its second type can be; empty if it has none.
    pub types: [&'static [Type]; 2],
    pub required: &'static [Choice],
    pub optional: &'static [Choice],
    pub operands: &'static [Slot],
    pub requirement: Requirement,
    pub rule: Option<Rule>,
}

/// The type of an operand.
#[derive(Clone, Copy)]
pub(crate) enum Of {
    /// The instruction's first type. Under `.v2` and its kin, the operand is a vector of it.
    First,
    Second,
    /// Twice as wide as the first type.
    Doubled,
    Always(Type),
}

/// What can stand in an operand's place.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    /// A register that is written.
    Result(Of),
    /// The same, or `_`.
    OptionalResult(Of),
    /// A register or a literal.
    Value(Of),
    /// A register that is read.
    Register(Of),
    /// An integer of these.
    Constant(Integers),
    /// A 32-bit register, or an integer of these.
    Bounded(Integers),
    /// Memory in the instruction's state space.
    Address(Access),
    Label,
    /// What `ld` writes and `st` reads. As for `cvt`, the register may be wider than the type.
    Loaded,
    Stored,
    CvtResult,
    CvtSource,
    /// `mov` also packs and unpacks vectors, and reads names and special registers.
    MovResult,
    MovSource,
    /// A value, or the name of something in the instruction's state space.
    Pointer,
    /// An address of either width.
    AnyPointer,
}

/// What an instruction does to the memory that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    Update,
}

impl Access {
    pub const fn participle(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "written",
            Self::Update => "updated atomically",
        }
    }
}

/// The integers that an operand can be.
#[derive(Clone, Copy)]
pub(crate) struct Integers {
    pub admits: fn(i64) -> bool,
    pub description: &'static str,
}

impl Integers {
    pub const ALL: Self = Self { admits: |_| true, description: "an integer" };
}

/// An instruction's modifiers.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a>(pub &'a [Modifier]);

impl Words<'_> {
    pub fn has(self, word: impl Into<Modifier>) -> bool {
        self.0.contains(&word.into())
    }

    pub fn has_any(self, choice: Choice) -> bool {
        self.0.iter().any(|word| choice.contains(word))
    }

    pub fn types(self) -> impl Iterator<Item = Type> + Clone {
        self.0
            .iter()
            .filter_map(|word| if let Modifier::Type(ty) = word { Some(*ty) } else { None })
    }

    /// The first and the second type, with `.b32` for one that is absent.
    pub fn type_pair(self) -> [Type; 2] {
        let mut types = self.types();
        [(); 2].map(|()| types.next().unwrap_or(Type::B32))
    }

    pub fn space(self) -> Option<StateSpace> {
        self.0.iter().find_map(|word| if let Modifier::Space(at) = word { Some(*at) } else { None })
    }

    pub fn lanes(self) -> u32 {
        let lanes = self.0.iter().find_map(|word| match word {
            Modifier::V2 => Some(2),
            Modifier::V4 => Some(4),
            Modifier::V8 => Some(8),
            _ => None,
        });
        lanes.unwrap_or(1)
    }
}

impl Modifier {
    /// What the word needs on whichever opcode it stands.
    pub(crate) const fn features(self) -> Features {
        match self {
            Self::Cluster | Self::Space(StateSpace::SharedCluster) => Features::CLUSTERS,
            Self::Relaxed | Self::Acquire | Self::Release | Self::AcqRel | Self::Sc => {
                Features::MEMORY_ORDERING
            }
            Self::NaN => Features::MIN_MAX_NAN,
            Self::Type(Type::B128) => Features::REGISTERS_128,
            Self::Type(Type::F32x2) => Features::PACKED_F32,
            Self::Type(Type::U16x2 | Type::S16x2) => Features::PACKED_I16,
            _ => Features::empty(),
        }
    }
}

impl Type {
    pub(crate) const fn is_bits(self) -> bool {
        matches!(self, Self::B8 | Self::B16 | Self::B32 | Self::B64 | Self::B128)
    }

    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    pub(crate) const fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub(crate) const fn is_opaque(self) -> bool {
        matches!(self, Self::TexRef | Self::SurfRef | Self::SamplerRef)
    }
}
