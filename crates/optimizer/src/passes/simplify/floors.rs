//! Python's `//` and `%` by a power of two, which frontends spell as a division and a correction.

use ptxc_ir::IntPredicate::{Ne, Slt};
use ptxc_ir::{BinaryOp, Flags, IntPredicate, Op, Value};

use super::Simplifier;

impl Simplifier<'_, '_> {
    /// `x % d < 0 ? x / d - 1 : x / d` is a shift, and `x % d < 0 ? x % d + d : x % d` a mask.
    pub(super) fn floored(
        &mut self,
        condition: Value,
        corrected: Value,
        plain: Value,
    ) -> Option<Value> {
        let Op::Binary(op @ (BinaryOp::SDiv | BinaryOp::SRem)) = self.body[plain].op else {
            return None;
        };
        let (x, divisor) = self.operands_of(plain, op)?;
        let size =
            self.body.as_signed(divisor).filter(|&size| size > 1 && size.count_ones() == 1)?;
        let (start, step) = self.operands_of(corrected, BinaryOp::Add)?;
        let (correction, floor, amount) = match op {
            BinaryOp::SDiv => (-1, BinaryOp::AShr, size.trailing_zeros().into()),
            _ => (size, BinaryOp::And, size as u64 - 1),
        };
        (start == plain
            && self.body.as_signed(step) == Some(correction)
            && self.tests_for_negative_remainder(condition, x, divisor))
        .then(|| self.binary_constant(floor, Flags::empty(), x, amount))
    }

    fn tests_for_negative_remainder(&self, condition: Value, x: Value, divisor: Value) -> bool {
        let is_remainder = |value| self.operands_of(value, BinaryOp::SRem) == Some((x, divisor));
        let mask = self.body.as_bits(divisor).map(|size| size - 1);
        let is_low_part =
            |value| self.with_constant(value, BinaryOp::And) == mask.map(|mask| (x, mask));
        let negative = |test| {
            let tested = self.compared_with_zero(test, Slt)?;
            // The signs of two numbers are compared by `xor`, and the divisor has none.
            let signs = self.operands_of(tested, BinaryOp::Xor).filter(|pair| pair.1 == divisor);
            Some(signs.map_or(tested, |pair| pair.0))
        };
        let both = self.operands_of(condition, BinaryOp::And).or_else(|| {
            let [first, second, otherwise] = self.arms_of(condition)?;
            (self.body.as_bits(otherwise) == Some(0)).then_some((first, second))
        });
        let Some((a, b)) = both else { return negative(condition).is_some_and(is_remainder) };
        [(a, b), (b, a)].into_iter().any(|(inexact, sign)| {
            self.compared_with_zero(inexact, Ne)
                .is_some_and(|rest| is_remainder(rest) || is_low_part(rest))
                && negative(sign).is_some_and(|value| value == x || is_remainder(value))
        })
    }

    fn compared_with_zero(&self, test: Value, predicate: IntPredicate) -> Option<Value> {
        let left = self.operand_of(test, Op::ICmp(predicate))?;
        (self.body.as_bits(self.body.operands(test)[1]) == Some(0)).then_some(left)
    }
}
