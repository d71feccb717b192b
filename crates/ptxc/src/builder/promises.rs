//! What a frontend knows about a value, and the optimiser cannot find out.

use std::ops::RangeInclusive;

use ptxc_ir::{self as ir, Flags, Op, ParameterFlags};

use super::{FunctionBuilder, Value};

/// A promise or permission that lets the optimiser do more with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flag {
    /// An `Add`, `Sub`, `Mul`, `Shl` or `Trunc` does not wrap as signed.
    NoSignedWrap,
    /// An `Add`, `Sub`, `Mul`, `Shl`, `Trunc` or element's address does not wrap as unsigned.
    NoUnsignedWrap,
    /// A floating-point operation may be fused with another.
    Contract,
    /// A floating-point operation may be approximated and reordered, and sees only finite numbers.
    FastMath,
    /// What is accessed through a pointer parameter is written through no other pointer. With this,
    /// a kernel's reads can go through the read-only cache.
    NoAlias,
    /// A pointer parameter is a multiple of 16, so that neighbouring accesses can be merged.
    Aligned16,
    /// A division or right shift drops no bit that is set.
    Exact,
    /// The operands of an `Or` have no set bit in common.
    Disjoint,
    /// The operand of a `ZExt` or `UiToFp` is not negative as a signed number.
    NonNegative,
    /// A floating-point operation sees and gives no NaN.
    NoNans,
    /// A floating-point operation sees and gives no infinity.
    NoInfinities,
    /// The sign of a zero does not matter to a floating-point operation.
    NoSignedZeros,
    /// Nothing is written through a pointer parameter.
    ReadOnly,
}

impl Flag {
    /// What this is on an instruction, if it applies there.
    fn on(self, node: ir::Node) -> Option<Flags> {
        use ir::BinaryOp::{AShr, Add, LShr, Mul, Or, SDiv, Shl, Sub, UDiv};
        use ir::CastOp::{Trunc, UiToFp, ZExt};
        let wraps = matches!(node.op, Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(Trunc));
        let is_float = matches!(node.op, Op::FCmp(_))
            || (matches!(node.op, Op::Binary(_) | Op::FNeg | Op::Intrinsic(_))
                && node.ty.has_float_lanes());
        let (flags, applies) = match self {
            Self::NoSignedWrap => (Flags::NO_SIGNED_WRAP, wraps),
            Self::NoUnsignedWrap => {
                (Flags::NO_UNSIGNED_WRAP, wraps || matches!(node.op, Op::PtrAdd { .. }))
            }
            Self::Exact => (Flags::EXACT, matches!(node.op, Op::Binary(UDiv | SDiv | LShr | AShr))),
            Self::Disjoint => (Flags::DISJOINT, node.op == Op::Binary(Or)),
            Self::NonNegative => (Flags::NON_NEGATIVE, matches!(node.op, Op::Cast(ZExt | UiToFp))),
            Self::Contract => (Flags::CONTRACT, is_float),
            Self::FastMath => (Flags::FAST_MATH, is_float),
            Self::NoNans => (Flags::NO_NANS, is_float),
            Self::NoInfinities => (Flags::NO_INFINITIES, is_float),
            Self::NoSignedZeros => (Flags::NO_SIGNED_ZEROS, is_float),
            Self::NoAlias | Self::Aligned16 | Self::ReadOnly => return None,
        };
        applies.then_some(flags)
    }
}

/// Promises. A kernel that breaks one has no defined result.
impl FunctionBuilder<'_> {
    /// Adds a promise or permission to a parameter or to an operation's result.
    #[track_caller]
    pub fn mark(&mut self, value: Value, flag: Flag) {
        let value = self.own(value);
        match (flag, self.pointer_facts(value)) {
            (Flag::NoAlias, Some(facts)) => facts.flags |= ParameterFlags::NO_ALIAS,
            (Flag::ReadOnly, Some(facts)) => facts.flags |= ParameterFlags::READ_ONLY,
            (Flag::Aligned16, Some(facts)) => {
                facts.align = facts.align.max(ir::Align::of_offset(16))
            }
            _ => match flag.on(self.body[value]) {
                Some(flags) => self.body[value].flags |= flags,
                None => self.refuse_promise(&format!("`{flag:?}`"), value),
            },
        }
    }

    /// Promises that a pointer parameter is a multiple of `bytes`, or makes a local array one.
    #[track_caller]
    pub fn set_alignment(&mut self, pointer: Value, bytes: u64) {
        let (pointer, wanted) = (self.own(pointer), self.module.align(bytes));
        if let Some(facts) = self.pointer_facts(pointer) {
            facts.align = wanted;
        } else if let Op::Alloca { align, .. } = &mut self.body[pointer].op {
            *align = wanted.max(*align);
        } else {
            self.refuse_promise("an alignment", pointer);
        }
    }

    /// Promises that so many bytes can be read at a pointer parameter, even where the code does not.
    #[track_caller]
    pub fn set_dereferenceable(&mut self, parameter: Value, bytes: u64) {
        let parameter = self.own(parameter);
        match self.pointer_facts(parameter) {
            Some(facts) => facts.dereferenceable = bytes.try_into().unwrap_or(u32::MAX),
            None => self.refuse_promise("a dereferenceable size", parameter),
        }
    }

    /// Promises unsigned bounds, as `!range` does: for a load of an integer of at most 64 bits, or
    /// for an `I32` from an `llvm.nvvm.*` intrinsic, such as a thread's index.
    #[track_caller]
    pub fn set_range(&mut self, value: Value, range: RangeInclusive<u64>) {
        let (value, (min, max)) = (self.own(value), range.into_inner());
        let node = &mut self.body[value];
        match (&mut node.op, node.ty.int_bits()) {
            (_, Some(bits @ ..=64)) if min > max || max > u64::MAX >> (64 - bits) => {
                self.refuse(&format!("{min}..={max} is no range of i{bits}"));
            }
            (Op::Nvvm(_, range), Some(32)) => {
                *range = ir::ValueRange { min: min as u32, max: max as u32 };
            }
            (Op::Load(_), Some(..=64)) => self.body.hints.entry(value).range = Some((min, max)),
            _ => self.refuse_promise("a range", value),
        }
    }

    fn pointer_facts(&mut self, value: ir::Value) -> Option<&mut ir::ParameterFacts> {
        let node = self.body[value];
        let (Op::Parameter(index), Some(_)) = (node.op, node.ty.address_space()) else {
            return None;
        };
        self.declaration()?.parameters.get_mut(index as usize)
    }

    #[track_caller]
    fn refuse_promise(&mut self, promise: &str, value: ir::Value) {
        let ir::Node { op, ty, .. } = self.body[value];
        let ty = ir::TypeName(&self.context().types, ty).to_string();
        self.refuse(&format!("{promise} does not apply to a `{}` of type {ty}", op.name()));
    }
}
