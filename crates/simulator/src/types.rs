//! PTX's fundamental types.

use crate::float::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float(Format),
}

/// A scalar type, or two lanes of one packed in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    lane_bits: u8,
    lanes: u8,
}

impl Type {
    pub const PRED: Self = Self::scalar(Class::Predicate, 1);
    pub const B32: Self = Self::scalar(Class::Bits, 32);
    pub const B64: Self = Self::scalar(Class::Bits, 64);
    pub const U32: Self = Self::scalar(Class::Unsigned, 32);
    pub const S32: Self = Self::scalar(Class::Signed, 32);
    pub const F32: Self = Self::scalar(Class::Float(Format::F32), 32);

    pub const fn scalar(class: Class, lane_bits: u8) -> Self {
        Self { class, lane_bits, lanes: 1 }
    }

    /// Reads a type's name, without its dot.
    pub fn parse(name: &str) -> Option<Self> {
        let (lane, lanes) = name.strip_suffix("x2").map_or((name, 1), |lane| (lane, 2));
        let (class, lane_bits) = match lane {
            "pred" => (Class::Predicate, 1),
            "b8" => (Class::Bits, 8),
            "b16" => (Class::Bits, 16),
            "b32" => (Class::Bits, 32),
            "b64" => (Class::Bits, 64),
            "b128" => (Class::Bits, 128),
            "u4" => (Class::Unsigned, 4),
            "u8" => (Class::Unsigned, 8),
            "u16" => (Class::Unsigned, 16),
            "u32" => (Class::Unsigned, 32),
            "u64" => (Class::Unsigned, 64),
            "s4" => (Class::Signed, 4),
            "s8" => (Class::Signed, 8),
            "s16" => (Class::Signed, 16),
            "s32" => (Class::Signed, 32),
            "s64" => (Class::Signed, 64),
            "f16" => (Class::Float(Format::F16), 16),
            "bf16" => (Class::Float(Format::BF16), 16),
            "tf32" => (Class::Float(Format::TF32), 32),
            "f32" => (Class::Float(Format::F32), 32),
            "f64" => (Class::Float(Format::F64), 64),
            "e4m3" => (Class::Float(Format::E4M3), 8),
            "e5m2" => (Class::Float(Format::E5M2), 8),
            "e2m3" => (Class::Float(Format::E2M3), 8),
            "e3m2" => (Class::Float(Format::E3M2), 8),
            "e2m1" => (Class::Float(Format::E2M1), 4),
            _ => return None,
        };
        let packs = || match class {
            Class::Float(format) => format != Format::F64 && format != Format::TF32,
            _ => matches!(lane, "u16" | "s16"),
        };
        (lanes == 1 || packs()).then_some(Self { class, lane_bits, lanes })
    }

    #[inline]
    pub fn lane_bits(self) -> u32 {
        self.lane_bits.into()
    }

    pub fn is_packed(self) -> bool {
        self.lanes > 1
    }

    pub fn bits(self) -> u32 {
        self.lane_bits() * u32::from(self.lanes)
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self.class, Class::Signed)
    }

    pub fn format(self) -> Option<Format> {
        match self.class {
            Class::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The type of `.wide` results.
    pub fn doubled(self) -> Self {
        Self::scalar(self.class, self.lane_bits * 2)
    }

    /// The lowest lane of a register, zero-extended. The bits above a register's type hold anything.
    #[inline]
    pub fn truncate(self, register: u64) -> u64 {
        register & (u64::MAX >> (64 - self.lane_bits()))
    }

    /// The lowest lane of a register, as an unsigned number in the order of the type's values.
    #[inline]
    pub fn rank(self, register: u64) -> u64 {
        self.truncate(register) ^ u64::from(self.is_signed()) << (self.lane_bits() - 1)
    }

    /// The lowest lane of a register, extended as its type says. Having no branch, this vectorises.
    #[inline]
    pub fn extend(self, register: u64) -> u64 {
        self.rank(register).wrapping_sub(self.rank(0))
    }

    /// The lowest lane of a register, as the integer that it stands for.
    #[inline]
    pub fn integer(self, register: u64) -> i128 {
        i128::from(self.rank(register)) - i128::from(self.rank(0))
    }

    /// The nearest integer that the type can hold.
    pub fn saturate(self, value: i128) -> u64 {
        let max = (1 << (self.lane_bits() - u32::from(self.is_signed()))) - 1;
        value.clamp(if self.is_signed() { -max - 1 } else { 0 }, max) as u64
    }

    /// Joins two lanes.
    pub fn pack(self, low: u64, high: u64) -> u64 {
        self.truncate(low) | self.truncate(high) << self.lane_bits
    }
}
