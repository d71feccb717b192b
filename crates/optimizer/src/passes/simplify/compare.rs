//! Rules for comparisons of integers and pointers.

use ptxc_ir::IntPredicate::{self, *};
use ptxc_ir::{BinaryOp, CastOp, Flags, Intrinsic, Op, SymbolId, Type, Value};

use super::Simplifier;
use crate::analysis::{Fact, low_bits, sign_extend, split_constant_offset};
use crate::fold::Int;

/// What an address is a constant distance from.
#[derive(PartialEq, Eq)]
pub(super) enum Base {
    Symbol(SymbolId),
    Value(Value),
}

/// The outcome for two numbers in the given order.
fn holds_for(predicate: IntPredicate, a: i64, b: i64) -> bool {
    let unsigned = |number: i64| Int::new((i128::from(number) - i128::from(i64::MIN)) as u128, 64);
    unsigned(a).compare(predicate.unsigned(), unsigned(b))
}

fn no_wrap_for(predicate: IntPredicate) -> Flags {
    match predicate {
        Eq | Ne => Flags::empty(),
        _ if predicate.is_signed() => Flags::NO_SIGNED_WRAP,
        _ => Flags::NO_UNSIGNED_WRAP,
    }
}

/// Another constant that splits the multiples of a power of two as `constant` does, so that the
/// tests of `4 * i`, `4 * i + 1` and their neighbours against one bound become one test.
fn bound_between_multiples(predicate: IntPredicate, constant: u64, fact: &Fact) -> Option<u64> {
    let below_step = low_bits(fact.trailing_zeros().min(fact.width - 1));
    let bound = match predicate {
        Ult | Slt => constant.wrapping_add(below_step) & !below_step & fact.mask(),
        Ugt | Sgt => constant | below_step,
        _ => return None,
    };
    let [old, new] = [constant, bound].map(|bits| Int::new(bits.into(), fact.width));
    old.compare(if predicate.is_signed() { Slt } else { Ult }, new).then_some(bound)
}

impl Simplifier<'_, '_> {
    pub(super) fn int_compare(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let (left, right) = (self.fact(a)?, self.fact(b)?);
        let decided = (a == b).then(|| holds_for(predicate, 0, 0));
        let decided = decided.or_else(|| left.compare(predicate, &right));
        let decided = decided.or_else(|| self.by_extreme(predicate, a, b));
        let decided = decided.or_else(|| self.by_extreme(predicate.swapped(), b, a));
        if let Some(holds) = decided.or_else(|| self.conditions.decide(predicate, a, b)) {
            return Some(self.truth(holds));
        }
        if self.body[a].ty.has_ptr_lanes() {
            return self.compare_pointers(predicate, a, b);
        }
        if predicate.is_equality()
            && let Some(differ) = self.joined_tests(BinaryOp::Xor, a, b)
        {
            return Some(if predicate == Ne { differ } else { self.not(differ) });
        }
        if predicate.is_signed() && left.width < 32 && matches!(self.body[a].op, Op::Load(_)) {
            self.body[a].flags |= Flags::READ_SIGNED;
        }
        if let Some(narrow) = self.compare_narrower(predicate, (a, &left), (b, &right)) {
            return Some(narrow);
        }
        match self.body.as_bits(b) {
            Some(constant) => self.compare_with_constant(predicate, a, constant, &left),
            None => self.compare_sums(predicate, a, b, left.width),
        }
    }

    /// `min(x, y) <= x`, which is the bounds check of a slice's last chunk.
    fn by_extreme(&self, predicate: IntPredicate, extreme: Value, other: Value) -> Option<bool> {
        let always = match self.body[extreme].op {
            Op::Intrinsic(Intrinsic::UMin) => Ule,
            Op::Intrinsic(Intrinsic::UMax) => Uge,
            Op::Intrinsic(Intrinsic::SMin) => Sle,
            Op::Intrinsic(Intrinsic::SMax) => Sge,
            _ => return None,
        };
        let is_decided = predicate == always || predicate == always.inverse();
        (is_decided && self.body.operands(extreme).contains(&other)).then_some(predicate == always)
    }

    /// The outcome of a comparison that the facts and conditions decide.
    pub(super) fn decided(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        self.fact(a)?
            .compare(predicate, &self.fact(b)?)
            .or_else(|| self.conditions.decide(predicate, a, b))
    }

    pub(super) fn address_parts(&self, address: Value) -> (Base, i64) {
        if let Op::Address { symbol, offset } = self.body[address].op {
            return (Base::Symbol(symbol), offset);
        }
        let (base, offset) = split_constant_offset(self.body, address);
        (Base::Value(base), offset)
    }

    fn compare_pointers(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let (left, right) = (self.address_parts(a), self.address_parts(b));
        let is_in_bounds = |value, (base, _): &(Base, i64)| {
            *base == Base::Value(value) || self.has(value, Flags::IN_BOUNDS)
        };
        let is_ordered =
            !predicate.is_signed() && is_in_bounds(a, &left) && is_in_bounds(b, &right);
        if left.0 == right.0 && (predicate.is_equality() || is_ordered) {
            return Some(self.truth(holds_for(predicate, left.1, right.1)));
        }
        // p + i * s == p exactly if i == 0.
        let (end, start) = if self.body.operands(a).first() == Some(&b) { (a, b) } else { (b, a) };
        match (self.body[end].op, self.body.operands(end)) {
            (Op::PtrAdd { scale: 1.. }, &[base, index])
                if base == start && predicate.is_equality() && self.has(end, Flags::IN_BOUNDS) =>
            {
                self.narrow_width(index).map(|_| self.compare_constant(predicate, index, 0))
            }
            _ => None,
        }
    }

    /// Compares extended values as they were before.
    fn compare_narrower(
        &mut self,
        predicate: IntPredicate,
        a: (Value, &Fact),
        b: (Value, &Fact),
    ) -> Option<Value> {
        let width_before = |value| self.narrow_width(self.extension_of(value)?.1);
        let width = match self.body.as_bits(b.0) {
            Some(_) => width_before(a.0)?,
            None => width_before(a.0).filter(|&width| Some(width) == width_before(b.0))?,
        };
        let predicate = match () {
            _ if a.1.fits_signed(width) && b.1.fits_signed(width) => predicate,
            _ if a.1.fits_unsigned(width) && b.1.fits_unsigned(width) => predicate.unsigned(),
            _ => return None,
        };
        let [left, right] =
            [a.0, b.0].map(|value| self.cast(CastOp::Trunc, value, Type::int(width)));
        Some(self.compare(predicate, left, right))
    }

    fn compare_sums(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        b: Value,
        width: u32,
    ) -> Option<Value> {
        // x + c < x + d exactly if c < d, unless a sum wraps.
        let ((x, first, a_flags), (y, second, b_flags)) = (self.split_sum(a), self.split_sum(b));
        if !(a_flags & b_flags).contains(no_wrap_for(predicate)) {
            return None;
        }
        if x == y {
            let [first, second] = [first, second].map(|bits| Int::new(bits.into(), width));
            return Some(self.truth(first.compare(predicate, second)));
        }
        (first == second && first != 0).then(|| self.compare(predicate, x, y))
    }

    fn compare_with_constant(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        constant: u64,
        fact: &Fact,
    ) -> Option<Value> {
        let (width, signed) = (fact.width, sign_extend(constant, fact.width));
        // The facts have not decided it, so the constant is at no end of the range.
        let canonical = match predicate {
            Ule => Some((Ult, constant + 1)),
            Uge => Some((Ugt, constant - 1)),
            Sle => Some((Slt, (signed + 1) as u64)),
            Sge => Some((Sgt, (signed - 1) as u64)),
            Ult if constant == 1 => Some((Eq, 0)),
            Ugt if constant == 0 => Some((Ne, 0)),
            _ => bound_between_multiples(predicate, constant, fact).map(|bound| (predicate, bound)),
        };
        if let Some((predicate, constant)) = canonical {
            return Some(self.compare_constant(predicate, a, constant));
        }
        let outcome = |bits: u64| {
            Int::new(bits.into(), width).compare(predicate, Int::new(constant.into(), width))
        };
        if width == 1 {
            return Some(if outcome(1) { a } else { self.not(a) });
        }
        let b = self.like(a, constant);
        if let Some(chosen) = self.compare_arms(predicate, a, b) {
            return Some(chosen);
        }
        match (self.body[a].op, self.body.operands(a)) {
            (Op::Binary(BinaryOp::Add), &[x, addend]) if self.has(a, no_wrap_for(predicate)) => {
                let (rest, exact) = Fact::exactly(constant, width).binary(
                    BinaryOp::Sub,
                    Flags::empty(),
                    &self.fact(addend)?,
                );
                let rest = rest.constant().filter(|_| exact.contains(no_wrap_for(predicate)))?;
                // Testing a counter before its step would keep both values alive.
                (!self.body[x].op.is_phi()).then(|| self.compare_constant(predicate, x, rest))
            }
            (Op::Binary(BinaryOp::Or), &[x, field])
                if self.has(a, Flags::DISJOINT) && !predicate.is_equality() =>
            {
                // A constant below the lowest bit of `x` only moves the bound.
                let (field, step) = (self.body.as_bits(field)?, self.fact(x)?.trailing_zeros());
                let lowest = if predicate.is_signed() { 1 << (width - 1) } else { 0 };
                (step < width && field >> step == 0 && constant ^ lowest >= field)
                    .then(|| self.compare_constant(predicate, x, constant.wrapping_sub(field)))
            }
            (Op::Binary(BinaryOp::Sub | BinaryOp::Xor), &[x, y])
                if predicate.is_equality() && constant == 0 =>
            {
                Some(self.compare(predicate, x, y))
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::LShr)), &[x, operand])
                if predicate.is_equality() && constant == 0 =>
            {
                let sign =
                    if op == BinaryOp::And { 1 << (width - 1) } else { u64::from(width - 1) };
                (self.body.as_bits(operand) == Some(sign))
                    .then(|| self.compare(if predicate == Ne { Slt } else { Sge }, x, b))
            }
            (Op::Binary(BinaryOp::SRem), &[x, divisor])
                if predicate.is_equality() && signed >= 0 =>
            {
                // A remainder has the low bits of the dividend, and its sign unless it is zero.
                let power = self
                    .body
                    .as_signed(divisor)
                    .filter(|&power| power > signed && power.count_ones() == 1)?;
                let sign = u64::from(constant != 0) << (width - 1);
                let masked = self.binary_constant(
                    BinaryOp::And,
                    Flags::empty(),
                    x,
                    (power as u64 - 1) | sign,
                );
                Some(self.compare(predicate, masked, b))
            }
            (Op::Binary(BinaryOp::Shl), &[x, _]) if predicate.is_equality() && constant == 0 => {
                let loses_nothing = Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP;
                self.body[a].flags.intersects(loses_nothing).then(|| self.compare(predicate, x, b))
            }
            (Op::Cast(CastOp::PtrToInt), &[pointer])
                if predicate.is_equality() && constant == 0 =>
            {
                let is_whole = self.facts.width(self.body[pointer].ty) == Some(width);
                is_whole.then(|| self.compare_constant(predicate, pointer, 0))
            }
            (Op::Intrinsic(order @ (Intrinsic::SCmp | Intrinsic::UCmp)), &[x, y]) => {
                let direct = match [u64::MAX, 0, 1].map(outcome) {
                    [true, false, false] => Slt,
                    [true, true, false] => Sle,
                    [false, true, false] => Eq,
                    [true, false, true] => Ne,
                    [false, true, true] => Sge,
                    [false, false, true] => Sgt,
                    _ => return None,
                };
                Some(self.compare(
                    if order == Intrinsic::UCmp { direct.unsigned() } else { direct },
                    x,
                    y,
                ))
            }
            _ => None,
        }
    }

    /// Compares each arm of a select, if that decides enough of them.
    fn compare_arms(
        &mut self,
        predicate: IntPredicate,
        select: Value,
        other: Value,
    ) -> Option<Value> {
        let [condition, if_true, if_false] = self.arms_of(select)?;
        // A new comparison pays only if it is likely to end the need for the select.
        let needed = if predicate.is_equality() { 1 } else { 2 };
        let arms = [if_true, if_false].into_iter();
        if arms.filter_map(|arm| self.decided(predicate, arm, other)).count() < needed {
            return None;
        }
        let [if_true, if_false] =
            [if_true, if_false].map(|arm| self.compare(predicate, arm, other));
        Some(self.select(condition, if_true, if_false))
    }
}
