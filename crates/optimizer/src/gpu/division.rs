//! Replaces integer division, which is a routine on a GPU, with cheaper arithmetic.
//!
//! A constant divisor becomes a multiplication (Granlund and Montgomery, 1994), as narrow as the
//! dividend's range allows. A remainder reuses the quotient of the same numbers, and one that is only
//! compared with zero needs none.

use ptxc_ir::BinaryOp::{self, AShr, Add, LShr, Mul, SDiv, SRem, Shl, Sub, UDiv, URem};
use ptxc_ir::{Body, CastOp, EntityRef, Flags, IntPredicate, Intrinsic, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::Rewriter;
use crate::analysis::{Facts, low_bits, use_counts};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "division", run };

pub(super) fn may_divide(body: &Body) -> bool {
    body.may_contain([UDiv, SDiv, URem, SRem].map(Op::Binary))
}

fn run(unit: &mut Unit) -> bool {
    let body = &*unit.body;
    if !may_divide(body) {
        return false;
    }
    let is_division = |&value: &Value| {
        matches!(body[value].op, Op::Binary(op) if op.is_division()) && body[value].ty.is_scalar()
    };
    let found: Vec<_> = body.all_instructions().filter(is_division).collect();
    let computation =
        |&value: &Value| (body[value].op, body.operands(value)[0], body.operands(value)[1]);
    let divisions: FxHashSet<_> = found.iter().map(computation).collect();
    if divisions.is_empty() {
        return false;
    }
    let (facts, flow) = (Facts::behind(unit, found.clone()), unit.flow());
    // Operands change as the pass goes, so what it needs to know of them is looked up first.
    let body = &*unit.body;
    let plan = |value: Value| {
        let (Op::Binary(op), &[left, right]) = (body[value].op, body.operands(value)) else {
            return None;
        };
        let [dividend, divisor] = [facts.of(body, left)?, facts.of(body, right)?];
        let signed =
            matches!(op, SDiv | SRem) && !(dividend.is_non_negative() && divisor.is_non_negative());
        let fits_word = dividend.width <= 32
            || if signed {
                dividend.fits_signed(31) && divisor.fits_signed(32)
            } else {
                dividend.fits_unsigned(32) && divisor.fits_unsigned(32)
            };
        let quotient = Op::Binary(if op == SRem { SDiv } else { UDiv });
        let has_quotient = divisions.contains(&(quotient, left, right));
        Some((value, Plan { signed, largest: dividend.umax, fits_word, has_quotient }))
    };
    let plans: FxHashMap<_, _> = found.into_iter().filter_map(plan).collect();
    let uses = use_counts(body);
    let tested_remainder = |test: Value| {
        let (Op::ICmp(IntPredicate::Eq | IntPredicate::Ne), &[remainder, zero]) =
            (body[test].op, body.operands(test))
        else {
            return None;
        };
        let plan = plans.get(&remainder).filter(|plan| !plan.has_quotient)?;
        let divisor = body.operands(remainder)[1];
        let divisor = if plan.signed {
            body.as_signed(divisor)?.unsigned_abs()
        } else {
            body.as_bits(divisor)?
        };
        let is_only_tested = matches!(body[remainder].op, Op::Binary(URem | SRem))
            && uses[remainder.index()] == 1
            && body.as_bits(zero) == Some(0);
        (is_only_tested && divisor.count_ones() > 1).then_some((remainder, divisor))
    };
    let tested: FxHashMap<_, _> = body.all_instructions().filter_map(tested_remainder).collect();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| match rewriter.body[value].op {
        Op::Binary(op) if op.is_division() && !tested.contains_key(&value) => {
            rewrite(rewriter, value, op, plans.get(&value)?)
        }
        Op::ICmp(predicate) => {
            let remainder = rewriter.body.operands(value)[0];
            let (divisor, mut math) =
                (*tested.get(&remainder)?, Arithmetic::new(rewriter, plans.get(&remainder)?));
            let dividend = math.resize(math.rewriter.body.operands(remainder)[0], math.width);
            let operands = math.divisibility(dividend, divisor);
            let test =
                if predicate == IntPredicate::Eq { IntPredicate::Ule } else { IntPredicate::Ugt };
            Some(rewriter.append(Op::ICmp(test), Type::I1, Flags::empty(), &operands))
        }
        _ => None,
    })
}

struct Plan {
    signed: bool,
    /// The largest that the dividend can be, read as unsigned.
    largest: u64,
    fits_word: bool,
    /// Whether the function divides the same numbers as well.
    has_quotient: bool,
}

fn rewrite(rewriter: &mut Rewriter, value: Value, op: BinaryOp, plan: &Plan) -> Option<Value> {
    let (node, operands) = (rewriter.body[value], rewriter.body.operands(value));
    let (left, right) = (operands[0], operands[1]);
    let mut math = Arithmetic::new(rewriter, plan);
    let [dividend, divisor] = [left, right].map(|operand| math.resize(operand, math.width));
    let wants_remainder = matches!(op, URem | SRem);
    let quotient = match math.rewriter.body.as_bits(divisor) {
        Some(0) => return None,
        Some(_) if node.flags.contains(Flags::EXACT) => math.exact_quotient(dividend, divisor)?,
        Some(_) if plan.signed => {
            math.signed_quotient(dividend, math.rewriter.body.as_signed(divisor)?)
        }
        Some(divisor) => math.unsigned_quotient(dividend, divisor, plan.largest),
        None if wants_remainder && !plan.has_quotient => {
            let remainder = math.binary(if plan.signed { SRem } else { URem }, dividend, divisor);
            return Some(math.resize(remainder, node.ty.int_bits()?));
        }
        None => math.binary(if plan.signed { SDiv } else { UDiv }, dividend, divisor),
    };
    let result = if wants_remainder {
        let whole = match math.rewriter.body.as_bits(divisor) {
            // Two shifts are one mask, and a product would not be.
            Some(power) if power.is_power_of_two() => {
                math.with_constant(Shl, quotient, power.ilog2().into())
            }
            _ => math.binary(Mul, quotient, divisor),
        };
        math.binary(Sub, dividend, whole)
    } else {
        quotient
    };
    Some(math.resize(result, node.ty.int_bits()?))
}

/// Builds arithmetic on integers of 32 or 64 bits.
struct Arithmetic<'a, 'b> {
    rewriter: &'a mut Rewriter<'b>,
    width: u32,
    signed: bool,
}

impl<'a, 'b> Arithmetic<'a, 'b> {
    fn new(rewriter: &'a mut Rewriter<'b>, plan: &Plan) -> Self {
        Self { rewriter, width: if plan.fits_word { 32 } else { 64 }, signed: plan.signed }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.rewriter.pure(
            Op::Binary(op),
            self.rewriter.body[left].ty,
            Flags::empty(),
            &[left, right],
        )
    }

    fn with_constant(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        if right == u64::from(op == Mul) {
            return left;
        }
        let right = self.rewriter.body.bits(self.rewriter.body[left].ty, right);
        self.binary(op, left, right)
    }

    fn resize(&mut self, value: Value, bits: u32) -> Value {
        let (body, ty) = (&mut *self.rewriter.body, Type::int(bits));
        let constant = if self.signed {
            body.as_signed(value).map(i128::from)
        } else {
            body.as_bits(value).map(i128::from)
        };
        let cast = match (constant, body[value].ty.int_bits()) {
            (_, from) if from == Some(bits) => return value,
            (Some(number), _) => return body.wide(ty, &[number as u64, (number >> 64) as u64]),
            (_, from) if from > Some(bits) => CastOp::Trunc,
            _ if self.signed => CastOp::SExt,
            _ => CastOp::ZExt,
        };
        self.rewriter.pure(Op::Cast(cast), ty, Flags::empty(), &[value])
    }

    /// The upper half of a product.
    fn multiply_high(&mut self, value: Value, factor: u64) -> Value {
        let factor = self.rewriter.body.bits(Type::int(self.width), factor);
        let [value, factor] = [value, factor].map(|each| self.resize(each, 2 * self.width));
        let product = self.binary(Mul, value, factor);
        let high = self.with_constant(LShr, product, self.width.into());
        self.resize(high, self.width)
    }

    /// Without a remainder, dividing by an odd number is multiplying by its inverse.
    fn exact_quotient(&mut self, dividend: Value, divisor: Value) -> Option<Value> {
        let zeros = self.rewriter.body.as_bits(divisor)?.trailing_zeros();
        let odd = match self.signed {
            true => (self.rewriter.body.as_signed(divisor)? >> zeros) as u64,
            false => self.rewriter.body.as_bits(divisor)? >> zeros,
        };
        let shifted =
            self.with_constant(if self.signed { AShr } else { LShr }, dividend, zeros.into());
        Some(self.with_constant(Mul, shifted, inverse(odd)))
    }

    /// A number, and the most that it is if the dividend is a multiple of `divisor`. The inverse takes
    /// multiples to their quotients, and everything else further up.
    fn divisibility(&mut self, dividend: Value, divisor: u64) -> [Value; 2] {
        let (ty, zeros) = (Type::int(self.width), divisor.trailing_zeros());
        let odd = divisor >> zeros;
        let (bias, limit) = match (low_bits(self.width - 1) / odd) & !low_bits(zeros) {
            bias if self.signed => (bias, (2 * bias) >> zeros),
            _ => (0, low_bits(self.width) / divisor),
        };
        let product = self.with_constant(Mul, dividend, inverse(odd));
        let mut number = self.with_constant(Add, product, bias);
        if zeros > 0 {
            let operands = [number, number, self.rewriter.body.bits(ty, zeros.into())];
            number = self.rewriter.pure(
                Op::Intrinsic(Intrinsic::FunnelRight),
                ty,
                Flags::empty(),
                &operands,
            );
        }
        [number, self.rewriter.body.bits(ty, limit)]
    }

    fn unsigned_quotient(&mut self, dividend: Value, divisor: u64, largest: u64) -> Value {
        let (width, zeros) = (self.width, divisor.trailing_zeros());
        if divisor.is_power_of_two() {
            return self.with_constant(LShr, dividend, zeros.into());
        }
        let fits = |number: u128| number <= low_bits(width).into();
        if let Some((factor, shift)) = reciprocal(divisor, largest, 0..width)
            .filter(|found| fits(found.0 * u128::from(largest)))
        {
            let product = self.with_constant(Mul, dividend, factor as u64);
            return self.with_constant(LShr, product, shift.into());
        }
        if let Some((factor, shift)) =
            reciprocal(divisor, largest, width..2 * width).filter(|found| fits(found.0))
        {
            let high = self.multiply_high(dividend, factor as u64);
            return self.with_constant(LShr, high, (shift - width).into());
        }
        if zeros > 0 {
            let halved = self.with_constant(LShr, dividend, zeros.into());
            return self.unsigned_quotient(halved, divisor >> zeros, largest >> zeros);
        }
        // The factor needs one more bit than there is. That bit's share is the dividend itself.
        let power = divisor.ilog2() + 1;
        let factor = (((1u128 << power) - u128::from(divisor)) << width) / u128::from(divisor) + 1;
        let high = self.multiply_high(dividend, factor as u64);
        let gap = self.binary(Sub, dividend, high);
        let half_gap = self.with_constant(LShr, gap, 1);
        let half_sum = self.binary(Add, half_gap, high);
        self.with_constant(LShr, half_sum, (power - 1).into())
    }

    fn signed_quotient(&mut self, dividend: Value, divisor: i64) -> Value {
        let (width, magnitude) = (self.width, divisor.unsigned_abs());
        let sign_bit = u64::from(width - 1);
        let quotient = match reciprocal(magnitude, low_bits(width - 1), width..2 * width) {
            _ if magnitude == 1 => dividend,
            Some((factor, shift)) if !magnitude.is_power_of_two() => {
                let mut high = self.multiply_high(dividend, factor as u64);
                // Such a factor was read as negative.
                if factor >> sign_bit != 0 {
                    high = self.binary(Add, high, dividend);
                }
                let (floor, is_negative) = (
                    self.with_constant(AShr, high, (shift - width).into()),
                    self.with_constant(LShr, high, sign_bit),
                );
                self.binary(Add, floor, is_negative)
            }
            _ => {
                let sign = if magnitude == 2 {
                    dividend
                } else {
                    self.with_constant(AShr, dividend, sign_bit)
                };
                let bias = self.with_constant(LShr, sign, (width - magnitude.ilog2()).into());
                let biased = self.binary(Add, dividend, bias);
                self.with_constant(AShr, biased, magnitude.ilog2().into())
            }
        };
        if divisor > 0 {
            return quotient;
        }
        let zero = self.rewriter.body.zero(Type::int(width));
        self.binary(Sub, zero, quotient)
    }
}

/// What an odd number times gives 1. Each of Newton's steps doubles the number of bits that are right.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// The factor and the lowest of `shifts` with which `n * factor >> shift` is `n / divisor` for every
/// `n` up to `largest`.
fn reciprocal(divisor: u64, largest: u64, mut shifts: std::ops::Range<u32>) -> Option<(u128, u32)> {
    shifts.find_map(|shift| {
        let factor = (1u128 << shift).div_ceil(divisor.into());
        let excess = factor * u128::from(divisor) - (1 << shift);
        (excess * u128::from(largest) < 1 << shift).then_some((factor, shift))
    })
}
