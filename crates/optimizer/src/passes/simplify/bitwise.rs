//! Rules for shifts and for `and`, `or` and `xor`.

use ptxc_ir::BinaryOp::{self, *};
use ptxc_ir::{CastOp, Flags, Intrinsic, Op, Type, Value};

use super::Simplifier;
use crate::analysis::{Fact, low_bits};

const NONE: Flags = Flags::empty();

impl Simplifier<'_, '_> {
    /// An existing value that agrees with `value` on the `demanded` bits, and is simpler.
    pub(super) fn without_unused_bits(&self, mut value: Value, demanded: u64) -> Option<Value> {
        let original = value;
        for _ in 0..4 {
            if let Some((dividend, divisor)) = self.with_constant(value, SRem)
                && demanded >> divisor.trailing_zeros().min(63) == 0
            {
                value = dividend;
                continue;
            }
            let Op::Binary(op @ (And | Or | Xor | Add)) = self.body[value].op else { break };
            let (left, right) = self.operands_of(value, op)?;
            let is_neutral = |operand, other| {
                self.fact(operand).is_some_and(|fact| match op {
                    And => self
                        .fact(other)
                        .is_some_and(|other| demanded & !fact.ones & !other.zeros == 0),
                    // A carry brings lower bits into play.
                    Add => low_bits(64 - demanded.leading_zeros()) & !fact.zeros == 0,
                    _ => demanded & !fact.zeros == 0,
                })
            };
            value = match () {
                _ if is_neutral(right, left) => left,
                _ if is_neutral(left, right) => right,
                _ => break,
            };
        }
        (value != original).then_some(value)
    }

    pub(super) fn shift(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
        width: u32,
    ) -> Option<Value> {
        if op == AShr && self.fact(a)?.is_non_negative() {
            return Some(self.binary(LShr, flags, a, b));
        }
        let amount = self.body.as_bits(b).filter(|&amount| amount < width.into())?;
        let all = low_bits(width);
        let demanded = if op == Shl { all >> amount } else { all << amount & all };
        if let Some(simpler) = self.without_unused_bits(a, demanded) {
            return Some(self.binary(op, NONE, simpler, b));
        }
        if op == Shl && amount < u64::from(width) - 1 && self.operands_of(a, Mul).is_some() {
            return self.merge_factors(flags, a, 1 << amount, width);
        }
        let Op::Binary(inner_op @ (Shl | LShr | AShr)) = self.body[a].op else { return None };
        let (x, inner) = self.with_constant(a, inner_op).filter(|found| found.1 < width.into())?;
        let (inner_flags, total) = (self.body[a].flags, inner + amount);
        // Whether the first shift lost nothing that the second would have brought back.
        let reversible = match (inner_op, op) {
            _ if inner_op == op && total < width.into() => {
                return Some(self.binary_constant(op, flags & inner_flags, x, total));
            }
            (AShr, AShr) => return Some(self.binary_constant(op, NONE, x, (width - 1).into())),
            (Shl, LShr) => inner_flags.contains(Flags::NO_UNSIGNED_WRAP),
            (Shl, AShr) => inner_flags.contains(Flags::NO_SIGNED_WRAP),
            (LShr | AShr, Shl) => {
                u64::from(self.fact(x)?.trailing_zeros()) >= inner || self.has(a, Flags::EXACT)
            }
            _ => return None,
        };
        match (reversible, op) {
            (true, _) if inner >= amount => {
                Some(self.binary_constant(inner_op, inner_flags, x, inner - amount))
            }
            (true, _) => Some(self.binary_constant(op, NONE, x, amount - inner)),
            (false, Shl) if inner == amount => {
                Some(self.binary_constant(And, NONE, x, all << amount))
            }
            (false, LShr) if inner == amount => {
                Some(self.binary_constant(And, NONE, x, all >> amount))
            }
            _ => None,
        }
    }

    pub(super) fn logic(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
        width: u32,
    ) -> Option<Value> {
        let (left, right) = (self.fact(a)?, self.fact(b)?);
        let within = |a: &Fact, b: &Fact| a.possible_ones() & !b.ones == 0;
        match op {
            And if within(&left, &right) => return Some(a),
            And if within(&right, &left) => return Some(b),
            Or if within(&left, &right) => return Some(b),
            Or if within(&right, &left) => return Some(a),
            _ => {}
        }
        if let Some(constant) = self.body.as_bits(b) {
            return self.logic_with_constant(op, flags, a, constant, width);
        }
        if let Some(joined) = self.joined_tests(op, a, b) {
            return Some(joined);
        }
        if let (Some((CastOp::ZExt, x)), Some((CastOp::ZExt, y))) =
            (self.extension_of(a), self.extension_of(b))
            && (self.body[x].ty, self.body[y].ty) == (Type::I1, Type::I1)
        {
            let narrow = self.binary(op, NONE, x, y);
            return Some(self.cast(CastOp::ZExt, narrow, self.body[a].ty));
        }
        [(a, b), (b, a)].into_iter().find_map(|(a, b)| match op {
            Xor => self
                .operands_of(b, Xor)
                .and_then(|(x, y)| (x == a).then_some(y).or((y == a).then_some(x)))
                .or_else(|| self.rotation(a, b, width)),
            And => self.absorbed(a, b, And, Or),
            _ => (self.absorbed(a, b, Or, And))
                .or_else(|| self.rotation(a, b, width))
                .or_else(|| self.masked_rotation(a, b, width)),
        })
    }

    /// `a & (a | x) = a`, `a & (a & x) = a & x`, and their duals.
    fn absorbed(&self, a: Value, b: Value, op: BinaryOp, dual: BinaryOp) -> Option<Value> {
        let holds_a = |op| self.operands_of(b, op).is_some_and(|(x, y)| x == a || y == a);
        holds_a(dual).then_some(a).or(holds_a(op).then_some(b))
    }

    /// `x << s | y >> (width - s)`, which `+` and `^` spell as well.
    pub(super) fn rotation(&mut self, high: Value, low: Value, width: u32) -> Option<Value> {
        let ((x, left), (y, right)) = (self.operands_of(high, Shl)?, self.operands_of(low, LShr)?);
        let completes = |amount: Value, other: Value| {
            let rest = self.operands_of(other, Sub);
            rest.is_some_and(|(whole, part)| {
                part == amount && self.body.as_bits(whole) == Some(width.into())
            })
        };
        let (funnel, amount) = match (self.body.as_bits(left), self.body.as_bits(right)) {
            _ if width < 32 || !width.is_power_of_two() => return None,
            (Some(a), Some(b)) if a.checked_add(b) == Some(width.into()) => {
                (Intrinsic::FunnelLeft, left)
            }
            _ if completes(left, right) => (Intrinsic::FunnelLeft, left),
            _ if completes(right, left) => (Intrinsic::FunnelRight, right),
            _ => return None,
        };
        Some(self.call(funnel, &[x, y, amount]))
    }

    /// `x << s | x >> (-s & (width - 1))` and its mirror image, which C writes to allow a count of 0.
    fn masked_rotation(&mut self, high: Value, low: Value, width: u32) -> Option<Value> {
        let ((x, left), (y, right)) = (self.operands_of(high, Shl)?, self.operands_of(low, LShr)?);
        (x == y && matches!(width, 32 | 64)).then_some(())?;
        let unmasked = |amount| {
            let masked = self.with_constant(amount, And);
            masked.filter(|found| found.1 == u64::from(width) - 1).map(|found| found.0)
        };
        let negates = |other: Value, amount: Value| {
            let difference = unmasked(other).and_then(|inner| self.operands_of(inner, Sub));
            difference.is_some_and(|(whole, part)| {
                (part == amount || Some(part) == unmasked(amount))
                    && self.body.as_bits(whole).is_some_and(|whole| whole % u64::from(width) == 0)
            })
        };
        let (funnel, amount) = match () {
            _ if negates(right, left) => (Intrinsic::FunnelLeft, left),
            _ if negates(left, right) => (Intrinsic::FunnelRight, right),
            _ => return None,
        };
        Some(self.call(funnel, &[x, x, amount]))
    }

    fn logic_with_constant(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        constant: u64,
        width: u32,
    ) -> Option<Value> {
        if let Some((x, inner)) = self.with_constant(a, op) {
            let merged = match op {
                And => inner & constant,
                Or => inner | constant,
                _ => inner ^ constant,
            };
            return Some(self.binary_constant(op, flags & self.body[a].flags, x, merged));
        }
        let demanded = match (op, self.body[a].op, self.body.operands(a)) {
            (Xor, Op::ICmp(predicate), &[x, y]) => {
                return Some(self.compare(predicate.inverse(), x, y));
            }
            (Xor, Op::FCmp(predicate), &[x, y]) => {
                let op = Op::FCmp(predicate.inverse());
                return Some(self.emit(op, Type::I1, self.body[a].flags, &[x, y]));
            }
            (Xor, ..) => return None,
            (And, ..) => constant,
            _ => !constant & low_bits(width),
        };
        let simpler = self.without_unused_bits(a, demanded)?;
        Some(self.binary_constant(op, NONE, simpler, constant))
    }
}
