//! Rules for two comparisons of the same pair of values, as sorting keys and `partial_cmp` make.
//! Each stands for a set of outcomes, so logic on them is logic on those sets.

use ptxc_ir::BinaryOp::{self, And, Or, Xor};
use ptxc_ir::{Flags, FloatPredicate, IntPredicate, Op, Type, Value};

use super::Simplifier;

/// The predicates by their outcomes, numbered as [`FloatPredicate`]'s are, from 1.
const SIGNED: [IntPredicate; 6] = {
    use IntPredicate::*;
    [Eq, Sgt, Sge, Slt, Sle, Ne]
};

fn outcomes(op: Op) -> Option<usize> {
    match op {
        Op::FCmp(predicate) => Some(predicate as usize),
        Op::ICmp(predicate) => {
            Some(SIGNED.iter().position(|signed| signed.unsigned() == predicate.unsigned())? + 1)
        }
        _ => None,
    }
}

impl Simplifier<'_, '_> {
    /// The operation of `b` as a comparison of the operands of `a`, in their order.
    fn on_same_pair(&self, a: Value, b: Value) -> Option<Op> {
        let swapped = match (self.body[a].op, self.body[b].op) {
            (Op::FCmp(_), Op::FCmp(predicate)) => Op::FCmp(predicate.swapped()),
            (Op::ICmp(first), Op::ICmp(second))
                if first.is_equality()
                    || second.is_equality()
                    || first.is_signed() == second.is_signed() =>
            {
                Op::ICmp(second.swapped())
            }
            _ => return None,
        };
        match (self.body.operands(a), self.body.operands(b)) {
            _ if self.body[a].ty != Type::I1 => None,
            (first, second) if first == second => Some(self.body[b].op),
            (&[x, y], second) => (second == [y, x]).then_some(swapped),
            _ => None,
        }
    }

    /// `a op b` as one comparison.
    pub(super) fn joined_tests(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let Some(second) = self.on_same_pair(a, b) else { return self.joined_nan_tests(op, a, b) };
        let first = self.body[a].op;
        let joined = match op {
            And => outcomes(first)? & outcomes(second)?,
            Or => outcomes(first)? | outcomes(second)?,
            Xor => outcomes(first)? ^ outcomes(second)?,
            _ => return None,
        };
        let test = match (first, second) {
            (Op::ICmp(_), _) if matches!(joined, 0 | 7) => return Some(self.truth(joined == 7)),
            (Op::ICmp(first), Op::ICmp(second)) if first.is_signed() || second.is_signed() => {
                Op::ICmp(SIGNED[joined - 1])
            }
            (Op::ICmp(_), _) => Op::ICmp(SIGNED[joined - 1].unsigned()),
            _ => Op::FCmp(FloatPredicate::ALL[joined]),
        };
        let operands: [Value; 2] = self.body.operands(a).try_into().ok()?;
        Some(self.emit(test, Type::I1, Flags::empty(), &operands))
    }

    /// One instruction tests two numbers for NaN.
    fn joined_nan_tests(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let test = match op {
            And => Op::FCmp(FloatPredicate::Ord),
            Or => Op::FCmp(FloatPredicate::Uno),
            _ => return None,
        };
        let tested =
            |value| self.operand_of(value, test).filter(|&x| self.body.operands(value)[1] == x);
        let (x, y) = (tested(a)?, tested(b)?);
        (self.body[x].ty == self.body[y].ty)
            .then(|| self.emit(test, Type::I1, Flags::empty(), &[x, y]))
    }

    /// `x == y ? tie : x < y` is `x < y || x == y && tie`, where a comparison takes the other
    /// condition for free.
    pub(super) fn tie_breaker(
        &mut self,
        condition: Value,
        tie: Value,
        order: Value,
    ) -> Option<Value> {
        let overlap =
            outcomes(self.on_same_pair(condition, order)?)? & outcomes(self.body[condition].op)?;
        (overlap == 0 && !self.body[order].flags.intersects(Flags::POISONING)).then(|| {
            let never = self.truth(false);
            let tied = self.select(condition, tie, never);
            self.binary(Or, Flags::empty(), order, tied)
        })
    }
}
