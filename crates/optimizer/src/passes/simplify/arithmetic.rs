//! Rules for integer sums, products and quotients.

use ptxc_ir::BinaryOp::{self, *};
use ptxc_ir::{CastOp, Flags, IntPredicate, Op, Type, Value};

use super::Simplifier;
use crate::analysis::{Fact, low_bits, sign_extend};
use crate::fold::Int;

const NONE: Flags = Flags::empty();
const NUW: Flags = Flags::NO_UNSIGNED_WRAP;
const NSW: Flags = Flags::NO_SIGNED_WRAP;

/// The flags of `a op b` that hold for two constants.
fn flags_of_constants(op: BinaryOp, a: u64, b: u64, width: u32) -> Flags {
    Fact::exactly(a, width).binary(op, NONE, &Fact::exactly(b, width)).1
}

impl Simplifier<'_, '_> {
    pub(super) fn int_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let is_zero = self.body[b].op == Op::Zero
            || Int::read(self.body, b, 128).is_some_and(|n| n.bits == 0);
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if is_zero => return Some(a),
            Mul | And if is_zero => return Some(b),
            And | Or if a == b => return Some(a),
            Sub | Xor if a == b => return Some(self.body.zero(self.body[a].ty)),
            _ => {}
        }
        let width = self.narrow_width(a)?;
        if let Some(chosen) = self.fold_into_arms(Op::Binary(op), self.body[a].ty, a, Some(b)) {
            return Some(chosen);
        }
        if matches!(op, Add | Or | Xor)
            && let Some(reversed) = self.reversal(a, b, width)
        {
            return Some(reversed);
        }
        let simpler = match op {
            Add => self.add(flags, a, b, width),
            Sub => self.subtract(flags, a, b, width),
            Mul => self.multiply(flags, a, b, width),
            UDiv | URem => self.unsigned_division(op, flags, a, b, width),
            SDiv | SRem => self.signed_division(op, flags, a, b, width),
            Shl | LShr | AShr => self.shift(op, flags, a, b, width),
            _ => self.logic(op, flags, a, b, width),
        };
        simpler.or_else(|| self.fields(op, a, b, width))
    }

    /// `value` as `x + c`, with the flags of that sum; `c` is 0 if it is no such sum.
    pub(super) fn split_sum(&self, value: Value) -> (Value, u64, Flags) {
        if let Some((x, constant)) = self.with_constant(value, Add) {
            return (x, constant, self.body[value].flags);
        }
        match self.with_constant(value, Or) {
            Some((x, constant)) if self.has(value, Flags::DISJOINT) => (x, constant, NUW | NSW),
            _ => (value, 0, NUW | NSW),
        }
    }

    /// `value` as `x * c` for a constant, with the flags of that product.
    fn split_product(&self, value: Value, width: u32) -> Option<(Value, u64, Flags)> {
        let flags = self.body[value].flags;
        if let Some((x, amount)) = self.with_constant(value, Shl) {
            return (amount < u64::from(width) - 1).then(|| (x, 1 << amount, flags));
        }
        self.with_constant(value, Mul).map(|(x, factor)| (x, factor, flags))
    }

    fn add(&mut self, flags: Flags, a: Value, b: Value, width: u32) -> Option<Value> {
        if let Some(outer) = self.body.as_bits(b) {
            // (x + c) + d = x + (c + d)
            let (x, inner, inner_flags) = self.split_sum(a);
            if x != a {
                let both = flags & inner_flags & flags_of_constants(Add, inner, outer, width);
                // An index that is known to be next to `a` lets their addresses share a base.
                let is_neighbour = width == 32
                    && flags.contains(NSW)
                    && !inner_flags.contains(NSW)
                    && !self.body[x].op.is_phi();
                return (!is_neighbour)
                    .then(|| self.binary_constant(Add, both, x, inner.wrapping_add(outer)));
            }
            // (c - x) + d = (c + d) - x
            let (minuend, x) = self.operands_of(a, Sub)?;
            let sum = self.like(a, self.body.as_bits(minuend)?.wrapping_add(outer));
            return Some(self.binary(Sub, NONE, sum, x));
        }
        for (a, b) in [(a, b), (b, a)] {
            match self.operands_of(b, Sub) {
                Some((x, y)) if y == a => return Some(x),
                Some((zero, y)) if self.body.as_bits(zero) == Some(0) => {
                    return Some(self.binary(Sub, NONE, a, y));
                }
                _ => {}
            }
            if let Some(whole) =
                self.rejoined_digits(a, b, width).or_else(|| self.rotation(a, b, width))
            {
                return Some(whole);
            }
        }
        None
    }

    /// `x / c * c + x % c = x`, which index arithmetic is full of.
    fn rejoined_digits(&self, high: Value, low: Value, width: u32) -> Option<Value> {
        let (quotient, radix, _) = self.split_product(high, width)?;
        let (x, rest) = match self.with_constant(quotient, LShr) {
            Some((x, amount)) if radix.is_power_of_two() && u64::from(radix.ilog2()) == amount => {
                (x, self.with_constant(low, And)? == (x, radix - 1))
            }
            _ => {
                let (x, divisor) = self.with_constant(quotient, UDiv)?;
                (x, divisor == radix && self.with_constant(low, URem)? == (x, radix))
            }
        };
        rest.then_some(x)
    }

    fn subtract(&mut self, flags: Flags, a: Value, b: Value, width: u32) -> Option<Value> {
        if let Some(constant) = self.body.as_bits(b) {
            let negatable = flags_of_constants(Sub, 0, constant, width) & NSW;
            return Some(self.binary_constant(Add, flags & negatable, a, constant.wrapping_neg()));
        }
        let ((x, first, _), (y, second, _)) = (self.split_sum(a), self.split_sum(b));
        if x == y {
            return Some(self.like(a, first.wrapping_sub(second)));
        }
        match (self.operands_of(a, Add), self.operands_of(b, Add), self.operands_of(b, Sub)) {
            (Some((x, y)), ..) if x == b || y == b => Some(if x == b { y } else { x }),
            (Some((x, y)), Some((z, w)), _) if x == z => Some(self.binary(Sub, NONE, y, w)),
            (.., Some((x, y))) if x == a => Some(y),
            (.., Some((zero, y))) if self.body.as_bits(zero) == Some(0) => {
                Some(self.binary(Add, NONE, a, y))
            }
            _ => self.pointer_difference(a, b, width),
        }
    }

    /// `(p + i * s) - p = i * s`, which is how a slice's length is found from its ends.
    fn pointer_difference(&mut self, a: Value, b: Value, width: u32) -> Option<Value> {
        let [end, start] = [a, b].map(|value| self.operand_of(value, Op::Cast(CastOp::PtrToInt)));
        let (end, start) = (end?, start?);
        if self.facts.width(self.body[end].ty) != Some(width) {
            return None;
        }
        let (ours, theirs) = (self.address_parts(end), self.address_parts(start));
        if ours.0 == theirs.0 {
            return Some(self.like(a, ours.1.wrapping_sub(theirs.1) as u64));
        }
        let (Op::PtrAdd { scale }, &[base, index]) = (self.body[end].op, self.body.operands(end))
        else {
            return None;
        };
        (base == start).then(|| {
            let flags = self.body[end].flags & (NUW | NSW);
            let index = self.resize(CastOp::SExt, index, self.body[a].ty);
            self.binary_constant(Mul, flags, index, scale)
        })
    }

    fn multiply(&mut self, flags: Flags, a: Value, b: Value, width: u32) -> Option<Value> {
        let factor = self.body.as_bits(b)?;
        if factor.is_power_of_two() {
            let flags = if factor.ilog2() == width - 1 { flags - NSW } else { flags };
            return Some(self.binary_constant(Shl, flags, a, factor.ilog2().into()));
        }
        if factor == low_bits(width) {
            let zero = self.like(a, 0);
            return Some(self.binary(Sub, flags & NSW, zero, a));
        }
        self.merge_factors(flags, a, factor, width)
    }

    /// `(x * c) * d = x * (c * d)`
    pub(super) fn merge_factors(
        &mut self,
        flags: Flags,
        a: Value,
        factor: u64,
        width: u32,
    ) -> Option<Value> {
        let (x, inner, inner_flags) = self.split_product(a, width)?;
        let flags = flags & inner_flags & flags_of_constants(Mul, inner, factor, width);
        Some(self.binary_constant(Mul, flags, x, inner.wrapping_mul(factor)))
    }

    fn unsigned_division(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
        width: u32,
    ) -> Option<Value> {
        let (dividend, divisor) = (self.fact(a)?, self.fact(b)?);
        if dividend.umax < divisor.umin
            || self.conditions.decide(IntPredicate::Ult, a, b) == Some(true)
        {
            return Some(if op == URem { a } else { self.like(a, 0) });
        }
        if let Some(constant) = self.body.as_bits(b).filter(|&constant| constant != 0) {
            if constant.is_power_of_two() {
                return Some(match op {
                    UDiv => self.binary_constant(LShr, flags, a, constant.ilog2().into()),
                    _ => self.binary_constant(And, NONE, a, constant - 1),
                });
            }
            if let Some(simpler) = self.divide_terms(op, a, constant, width) {
                return Some(simpler);
            }
        } else if let Some((one, amount)) = self.operands_of(b, Shl)
            && self.body.as_bits(one) == Some(1)
        {
            return Some(if op == UDiv {
                self.binary(LShr, flags, a, amount)
            } else {
                let mask = self.binary_constant(Add, NONE, b, u64::MAX);
                self.binary(And, NONE, a, mask)
            });
        }
        let fits = width > 32 && dividend.fits_unsigned(32) && divisor.fits_unsigned(32);
        fits.then(|| self.in_32_bits(op, flags, CastOp::ZExt, a, b))
    }

    /// The quotient or remainder of a dividend that is made with constants itself.
    fn divide_terms(&mut self, op: BinaryOp, a: Value, divisor: u64, width: u32) -> Option<Value> {
        let multiple_of_divisor = |value| {
            let (x, factor, flags) = self.split_product(value, width)?;
            (flags.contains(NUW) && factor % divisor == 0).then_some((x, factor / divisor))
        };
        // (x * c * d + r) / d = x * c, for r < d
        let (multiple, rest) = match self.operands_of(a, Add).filter(|_| self.has(a, NUW)) {
            Some((left, right)) if multiple_of_divisor(left).is_some() => (left, Some(right)),
            Some((left, right)) => (right, Some(left)),
            None => (a, None),
        };
        if let Some((x, factor)) = multiple_of_divisor(multiple)
            && rest.is_none_or(|rest| self.fact(rest).is_some_and(|fact| fact.umax < divisor))
        {
            return Some(match op {
                UDiv => self.binary_constant(Mul, NUW, x, factor),
                _ => rest.unwrap_or_else(|| self.like(a, 0)),
            });
        }
        // (x / c) / d = x / (c * d), and (x % (c * d)) % d = x % d
        let (x, inner) = self.with_constant(a, op)?;
        let merged = match op {
            UDiv => inner.checked_mul(divisor).filter(|&product| product <= low_bits(width))?,
            _ => (inner % divisor == 0).then_some(divisor)?,
        };
        Some(self.binary_constant(op, NONE, x, merged))
    }

    fn signed_division(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
        width: u32,
    ) -> Option<Value> {
        let (dividend, divisor) = (self.fact(a)?, self.fact(b)?);
        // `(high - low) / 2`, under a loop's test of the two.
        let is_distance = self.has(a, NSW)
            && self.operands_of(a, Sub).is_some_and(|(high, low)| {
                self.conditions.decide(IntPredicate::Sge, high, low) == Some(true)
            });
        if (dividend.is_non_negative() || is_distance) && divisor.is_non_negative() {
            return Some(self.binary(if op == SDiv { UDiv } else { URem }, flags, a, b));
        }
        match self.body.as_bits(b).map(|bits| sign_extend(bits, width)) {
            Some(1 | -1) if op == SRem => return Some(self.like(a, 0)),
            Some(1 | -1) => return Some(self.binary(Mul, NSW, a, b)),
            Some(constant @ 2..)
                if constant.count_ones() == 1
                    && (flags.contains(Flags::EXACT)
                        || dividend.trailing_zeros() >= constant.ilog2()) =>
            {
                return Some(match op {
                    SDiv => self.binary_constant(AShr, Flags::EXACT, a, constant.ilog2().into()),
                    _ => self.like(a, 0),
                });
            }
            _ => {}
        }
        // The lowest 32-bit number divided by -1 would overflow.
        let cannot_overflow = dividend.smin > i32::MIN.into() || divisor.is_non_negative();
        let fits = width > 32 && dividend.fits_signed(32) && divisor.fits_signed(32);
        (fits && cannot_overflow).then(|| self.in_32_bits(op, flags, CastOp::SExt, a, b))
    }

    /// A wider division takes several times as many instructions.
    fn in_32_bits(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        extension: CastOp,
        a: Value,
        b: Value,
    ) -> Value {
        let [left, right] = [a, b].map(|value| self.cast(CastOp::Trunc, value, Type::I32));
        let narrow = self.binary(op, flags, left, right);
        self.cast(extension, narrow, self.body[a].ty)
    }
}
