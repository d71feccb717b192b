//! Rules for `select` and `freeze`.

use ptxc_ir::IntPredicate::*;
use ptxc_ir::{BinaryOp, CastOp, Flags, Intrinsic, Op, Type, Value};

use super::Simplifier;
use crate::fold;

impl Simplifier<'_, '_> {
    pub(super) fn selection(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if a == b || self.body[b].op.is_undefined() || self.body[condition].op.is_undefined() {
            return Some(a);
        }
        if self.body[a].op.is_undefined() {
            return Some(b);
        }
        if self.body[condition].ty != Type::I1 {
            return None;
        }
        if let Some(holds) = self.body.as_bits(condition) {
            return Some(if holds == 1 { a } else { b });
        }
        if let Some(inner) = self.negated(condition) {
            return Some(self.select(inner, b, a));
        }
        match (self.arms_of(a), self.arms_of(b)) {
            (Some([inner, a, _]), _) if inner == condition => {
                return Some(self.select(condition, a, b));
            }
            (_, Some([inner, _, b])) if inner == condition => {
                return Some(self.select(condition, a, b));
            }
            _ => {}
        }
        let ty = self.body[a].ty;
        self.narrow_width(a)?;
        if let Some(chosen) = self.tie_breaker(condition, a, b) {
            return Some(chosen);
        }
        if let [Some((CastOp::ZExt, x)), Some((CastOp::ZExt, y))] =
            [a, b].map(|arm| self.extension_of(arm))
            && (self.body[x].ty, self.body[y].ty) == (Type::I1, Type::I1)
        {
            let chosen = self.select(condition, x, y);
            return Some(self.cast(CastOp::ZExt, chosen, ty));
        }
        match (self.body.as_bits(a), self.body.as_bits(b)) {
            (Some(1), Some(0)) => Some(self.cast(CastOp::ZExt, condition, ty)),
            (Some(0), Some(1)) => {
                let inverse = self.not(condition);
                Some(self.cast(CastOp::ZExt, inverse, ty))
            }
            (Some(if_true), Some(if_false))
                if let Some(bit) = self.moved_bit(condition, [if_true, if_false], ty) =>
            {
                Some(bit)
            }
            (Some(1), _) | (_, Some(0)) if a == condition || b == condition => Some(condition),
            _ => self
                .floored(condition, a, b)
                .or_else(|| self.clamp(condition, a, b))
                .or_else(|| self.selection_by_comparison(condition, a, b)),
        }
    }

    /// `x & 2 == 0 ? 0 : 16` is `(x & 2) << 3`. Triton's layouts are sums of these.
    fn moved_bit(&mut self, condition: Value, arms: [u64; 2], ty: Type) -> Option<Value> {
        let (predicate, moved) = match arms {
            [0, moved] => (Eq, moved),
            [moved, 0] => (Ne, moved),
            _ => return None,
        };
        let masked = self.operand_of(condition, Op::ICmp(predicate))?;
        let (_, bit) = self.with_constant(masked, BinaryOp::And)?;
        let tests_bit =
            self.body.as_bits(self.body.operands(condition)[1]) == Some(0) && bit.is_power_of_two();
        (tests_bit && moved.is_power_of_two() && self.body[masked].ty == ty).then(|| {
            let op = if moved > bit { BinaryOp::Shl } else { BinaryOp::LShr };
            self.binary_constant(
                op,
                Flags::empty(),
                masked,
                moved.ilog2().abs_diff(bit.ilog2()).into(),
            )
        })
    }

    /// `x < c ? c : min(x, d)`, and `x > c ? x + d : c + d`, whose comparison has lost its `d`.
    fn clamp(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (Op::ICmp(predicate @ (Slt | Sgt)), &[x, edge]) =
            (self.body[condition].op, self.body.operands(condition))
        else {
            return None;
        };
        let (fixed, other, is_floor) = match self.body.as_bits(a) {
            Some(_) => (a, b, predicate == Slt),
            None => (b, a, predicate == Sgt),
        };
        let (bound, limit) =
            (i128::from(self.body.as_signed(edge)?), i128::from(self.body.as_signed(fixed)?));
        let (keeps, opposite) = if is_floor {
            (Intrinsic::SMax, Intrinsic::SMin)
        } else {
            (Intrinsic::SMin, Intrinsic::SMax)
        };
        let &[source, operand] = self.body.operands(other) else { return None };
        let number = i128::from(self.body.as_signed(operand).filter(|_| source == x)?);
        // Where `x` is `meets_at`, either arm will do.
        let last_below = if predicate == Slt { bound - 1 } else { bound };
        let turns_at = |meets_at| (meets_at - 1..=meets_at).contains(&last_below);
        match self.body[other].op {
            Op::Intrinsic(found)
                if found == opposite && (number >= limit) == is_floor && turns_at(limit) =>
            {
                Some(self.call(keeps, &[other, fixed]))
            }
            Op::Binary(BinaryOp::Add)
                if turns_at(limit - number) && self.decided(predicate, x, edge).is_none() =>
            {
                let meets_at = self.like(x, (limit - number) as u64);
                let kept = self.call(keeps, &[x, meets_at]);
                Some(self.binary(
                    BinaryOp::Add,
                    self.body[other].flags & Flags::NO_SIGNED_WRAP,
                    kept,
                    operand,
                ))
            }
            _ => None,
        }
    }

    /// A select between the values that its condition compares.
    fn selection_by_comparison(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (Op::ICmp(predicate), &[x, y]) =
            (self.body[condition].op, self.body.operands(condition))
        else {
            return None;
        };
        // `x < c + 1` is how `x <= c` is written, and `x > c - 1` is `x >= c`.
        let is_bound = |arm: Value| {
            let step = if matches!(predicate, Ult | Slt) { -1 } else { 1 };
            let (bound, constant) = (self.body.as_signed(y), self.body.as_signed(arm));
            arm == y
                || matches!(predicate, Ult | Slt | Ugt | Sgt)
                    && bound.is_some_and(|bound| {
                        bound.checked_add(step).is_some_and(|next| Some(next) == constant)
                    })
                    && self.decided(predicate, arm, y) == Some(true)
        };
        let predicate = match () {
            _ if a == x && is_bound(b) => predicate,
            _ if b == x && is_bound(a) => predicate.swapped(),
            _ => return self.absolute_value(predicate, (x, y), a, b),
        };
        let intrinsic = match predicate {
            Eq => return Some(b),
            Ne => return Some(a),
            Ult | Ule => Intrinsic::UMin,
            Ugt | Uge => Intrinsic::UMax,
            Slt | Sle => Intrinsic::SMin,
            Sgt | Sge => Intrinsic::SMax,
        };
        Some(self.call(intrinsic, &[a, b]))
    }

    /// `x < 0 ? -x : x`
    fn absolute_value(
        &mut self,
        predicate: ptxc_ir::IntPredicate,
        (x, bound): (Value, Value),
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let (negative, positive) = match (predicate, self.body.as_signed(bound)?) {
            (Slt, 0 | 1) => (a, b),
            (Sgt, -1 | 0) => (b, a),
            _ => return None,
        };
        let (zero, negated) = self.operands_of(negative, BinaryOp::Sub)?;
        (positive == x && negated == x && self.body.as_bits(zero) == Some(0)).then(|| {
            let lowest_is_poison = self.truth(false);
            self.call(Intrinsic::Abs, &[x, lowest_is_poison])
        })
    }

    /// `op(c ? k : l, m) = c ? op(k, m) : op(l, m)`, for constants.
    pub(super) fn fold_into_arms(
        &mut self,
        op: Op,
        ty: Type,
        select: Value,
        other: Option<Value>,
    ) -> Option<Value> {
        let [condition, if_true, if_false] = self.arms_of(select)?;
        let mut fold = |arm: Value| {
            let operands = [arm, other.unwrap_or(arm)];
            fold::operation(
                self.context,
                self.body,
                op,
                ty,
                &operands[..1 + usize::from(other.is_some())],
            )
        };
        let (if_true, if_false) = (fold(if_true)?, fold(if_false)?);
        Some(self.select(condition, if_true, if_false))
    }

    pub(super) fn frozen(&mut self, value: Value) -> Option<Value> {
        match self.body[value].op {
            Op::Undef | Op::Poison => Some(self.body.zero(self.body[value].ty)),
            Op::Freeze | Op::Zero | Op::Address { .. } | Op::Alloca { .. } => Some(value),
            _ => None,
        }
    }
}
