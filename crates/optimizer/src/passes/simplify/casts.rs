//! Rules for conversions.

use ptxc_ir::CastOp::{self, *};
use ptxc_ir::{AddressSpace, BinaryOp, Flags, Op, Type, Value};

use super::Simplifier;
use crate::analysis::low_bits;

/// How deeply selects are looked into.
const CHOICES: u32 = 3;

impl Simplifier<'_, '_> {
    pub(super) fn conversion(
        &mut self,
        op: CastOp,
        flags: Flags,
        value: Value,
        ty: Type,
    ) -> Option<Value> {
        let node = self.body[value];
        match (op, node.op) {
            _ if node.ty == ty => return Some(value),
            (_, Op::Poison)
            | (Bitcast | Trunc | PtrToInt | IntToPtr | AddrSpaceCast, Op::Undef) => {
                return Some(self.body.constant(node.op, ty));
            }
            (AddrSpaceCast, Op::Address { symbol, .. }) => {
                let homes = [Type::PTR, Type::ptr(self.context.symbol_space(symbol))];
                return (homes.contains(&ty) && homes.contains(&node.ty))
                    .then(|| self.body.constant(node.op, ty));
            }
            (_, Op::Select) if ty.is_scalar() && node.ty.is_scalar() => {
                if let Some(chosen) = self.fold_into_arms(Op::Cast(op), ty, value, None) {
                    return Some(chosen);
                }
            }
            (_, Op::Cast(inner)) => {
                if let Some(merged) = self.merge_casts(inner, op, value, ty) {
                    return Some(merged);
                }
            }
            _ => {}
        }
        if matches!((op, node.op), (SExt | SiToFp, Op::Load(_))) {
            self.body[value].flags |= Flags::READ_SIGNED;
        }
        match op {
            Trunc => self.truncation(flags, value, ty),
            SExt if self.fact(value)?.is_non_negative() => {
                Some(self.emit(Op::Cast(ZExt), ty, Flags::NON_NEGATIVE, &[value]))
            }
            SiToFp | UiToFp => self.narrow_int_to_float(op, value, ty),
            FpTrunc if self.is_widened_choice(value, ty, CHOICES) => {
                let [condition, if_true, if_false] = self.arms_of(value)?;
                let [if_true, if_false] =
                    [if_true, if_false].map(|arm| self.cast(FpTrunc, arm, ty));
                Some(self.select(condition, if_true, if_false))
            }
            FpTrunc => self.narrow_float_operation(value, ty),
            _ => None,
        }
    }

    /// Whether `value` selects among constants and numbers of type `ty`, as C's `x > 1.0 ? 1.0 : x` does.
    fn is_widened_choice(&self, value: Value, ty: Type, depth: u32) -> bool {
        let is_free = |&arm: &Value| {
            self.body[arm].op.is_constant()
                || self.operand_of(arm, Op::Cast(FpExt)).is_some_and(|x| self.body[x].ty == ty)
                || self.is_widened_choice(arm, ty, depth - 1)
        };
        depth > 0 && self.arms_of(value).is_some_and(|[_, arms @ ..]| arms.iter().all(is_free))
    }

    /// `outer(middle)`, where `middle` is an `inner` cast.
    fn merge_casts(
        &mut self,
        inner: CastOp,
        outer: CastOp,
        middle: Value,
        ty: Type,
    ) -> Option<Value> {
        let source = self.body.operands(middle)[0];
        let (types, from) = (&self.context.types, self.body[source].ty);
        let middle_bits = types.element_bits(self.body[middle].ty);
        Some(match (inner, outer) {
            (Bitcast, Bitcast) | (Trunc, Trunc) | (FpExt, FpExt) | (SExt, SExt) => {
                self.cast(outer, source, ty)
            }
            (ZExt, ZExt | SExt) => self.cast(ZExt, source, ty),
            (ZExt | SExt, Trunc) => self.resize(inner, source, ty),
            (Trunc, ZExt)
                if self.has(middle, Flags::NO_UNSIGNED_WRAP)
                    || self.fact(source)?.fits_unsigned(middle_bits) =>
            {
                self.resize(ZExt, source, ty)
            }
            (Trunc, ZExt) if from == ty && middle_bits < 32 => {
                self.binary_constant(BinaryOp::And, Flags::empty(), source, low_bits(middle_bits))
            }
            (Trunc, SExt)
                if self.has(middle, Flags::NO_SIGNED_WRAP)
                    || self.fact(source)?.fits_signed(middle_bits) =>
            {
                self.resize(SExt, source, ty)
            }
            (FpExt, FpTrunc) if from == ty => source,
            (PtrToInt, IntToPtr) if from == ty && middle_bits >= types.element_bits(ty) => source,
            (IntToPtr, PtrToInt) if middle_bits >= types.element_bits(from) => {
                self.resize(ZExt, source, ty)
            }
            (AddrSpaceCast, AddrSpaceCast)
                if from == ty
                    && self.body[middle].ty.address_space() == Some(AddressSpace::GENERIC) =>
            {
                source
            }
            (SiToFp, FpToSi) | (UiToFp, FpToSi | FpToUi)
                if from.int_bits()? <= self.body[middle].ty.float_type()?.fraction_bits() =>
            {
                self.resize(if inner == SiToFp { SExt } else { ZExt }, source, ty)
            }
            (SExt, SiToFp) => self.cast(SiToFp, source, ty),
            (ZExt, SiToFp | UiToFp) => self.cast(UiToFp, source, ty),
            _ => return None,
        })
    }

    fn truncation(&mut self, flags: Flags, value: Value, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        let width = ty.int_bits().filter(|_| self.narrow_width(value).is_some())?;
        if let Some(whole) = self.reassembled(value, ty) {
            return Some(whole);
        }
        if let Some(simpler) = self.without_unused_bits(value, low_bits(width)) {
            return Some(self.cast(Trunc, simpler, ty));
        }
        if width == 1 && flags.contains(Flags::NO_UNSIGNED_WRAP) {
            return Some(self.compare_constant(ptxc_ir::IntPredicate::Ne, value, 0));
        }
        // The low bits of these depend only on the low bits of their operands.
        let Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Shl)) = self.body[value].op else {
            return None;
        };
        let (a, b) = self.operands_of(value, op)?;
        let is_free = |operand| {
            self.body.as_bits(operand).is_some()
                || self
                    .extension_of(operand)
                    .is_some_and(|(_, narrow)| self.narrow_width(narrow) <= Some(width))
        };
        if !(is_free(a) && is_free(b)) || op == Shl && self.fact(b)?.umax >= width.into() {
            return None;
        }
        let [a, b] = [a, b].map(|operand| self.cast(Trunc, operand, ty));
        Some(self.binary(op, Flags::empty(), a, b))
    }

    /// Converting 64 bits is several times slower than converting 32.
    fn narrow_int_to_float(&mut self, op: CastOp, value: Value, ty: Type) -> Option<Value> {
        let fact = self.fact(value).filter(|fact| fact.width > 32)?;
        let op = match op {
            _ if fact.fits_unsigned(32) => UiToFp,
            SiToFp if fact.fits_signed(32) => SiToFp,
            _ => return None,
        };
        let narrow = self.cast(Trunc, value, Type::I32);
        Some(self.cast(op, narrow, ty))
    }
}
