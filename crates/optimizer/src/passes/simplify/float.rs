//! Rules for floating-point operations. Each keeps the exact result unless a flag allows otherwise.

use ptxc_ir::BinaryOp::{self, *};
use ptxc_ir::{CastOp, Flags, FloatPredicate, Op, Type, Value};
use ptxc_kernel_metadata::Features;

use super::Simplifier;
use crate::fold::float::{convert, may_be_flushed, reciprocal, whole};

impl Simplifier<'_, '_> {
    /// Whether `value` is the constant `number`; 0 means the positive zero.
    pub(super) fn is_number(&self, value: Value, number: i32) -> bool {
        let constant = self.body.as_bits(value).zip(self.body[value].ty.float_type());
        constant.is_some_and(|(bits, format)| match number {
            0 => bits == 0,
            // Comparing the fraction first spares most constants the conversion.
            _ => {
                bits.trailing_zeros() >= format.fraction_bits()
                    && whole(format, number) == bits.into()
            }
        })
    }

    pub(super) fn is_negative_zero(&self, value: Value) -> bool {
        let format = self.body[value].ty.float_type();
        self.body
            .as_bits(value)
            .zip(format)
            .is_some_and(|(bits, format)| bits == 1 << (format.bits() - 1))
    }

    pub(super) fn float_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let any_zero = flags.contains(Flags::NO_SIGNED_ZEROS);
        let is_zero = |value| self.is_number(value, 0) || self.is_negative_zero(value);
        let (negated_a, negated_b) = (self.operand_of(a, Op::FNeg), self.operand_of(b, Op::FNeg));
        Some(match (op, negated_a, negated_b) {
            (FAdd, ..) if self.is_negative_zero(b) || any_zero && is_zero(b) => a,
            (FSub, ..) if self.is_number(b, 0) || any_zero && is_zero(b) => a,
            (FSub, ..) if self.is_negative_zero(a) || any_zero && is_zero(a) => {
                self.negate(flags, b)
            }
            (FMul | FDiv, ..) if self.is_number(b, 1) => a,
            (FMul | FDiv, ..) if self.is_number(b, -1) => self.negate(flags, a),
            (FMul, ..) if is_zero(b) && any_zero && flags.contains(Flags::NO_NANS) => b,
            (FAdd, _, Some(y)) => self.binary(FSub, flags, a, y),
            (FAdd, Some(x), _) => self.binary(FSub, flags, b, x),
            (FSub, _, Some(y)) => self.binary(FAdd, flags, a, y),
            (FMul | FDiv, Some(x), Some(y)) => self.binary(op, flags, x, y),
            (FMul | FDiv, Some(x), _) if self.body.as_bits(b).is_some() => {
                let negated = self.negate(Flags::empty(), b);
                self.binary(op, flags, x, negated)
            }
            (FDiv, ..) => {
                let format = self.body[b].ty.float_type()?;
                let (inverse, exact) = reciprocal(format, self.body.as_bits(b)?.into())?;
                (exact || flags.contains(Flags::RECIPROCAL))
                    .then(|| self.binary_constant(FMul, flags, a, inverse as u64))?
            }
            (FAdd | FMul, ..) => self.reassociate_constants(op, flags, a, b)?,
            _ => return None,
        })
    }

    /// `(x op c) op d = x op (c op d)`
    fn reassociate_constants(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let flags = flags & self.body[a].flags;
        let (x, inner) = self.operands_of(a, op)?;
        if !flags.contains(Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS) {
            return None;
        }
        let ty = self.body[a].ty;
        let merged =
            crate::fold::operation(self.context, self.body, Op::Binary(op), ty, &[inner, b])?;
        // Only a number with a reciprocal is known not to have overflowed or vanished.
        reciprocal(ty.float_type()?, self.body.as_bits(merged)?.into())?;
        Some(self.binary(op, flags, x, merged))
    }

    fn negate(&mut self, flags: Flags, value: Value) -> Value {
        self.emit(Op::FNeg, self.body[value].ty, flags, &[value])
    }

    pub(super) fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        self.body[a].ty.float_type()?;
        match predicate {
            FloatPredicate::False | FloatPredicate::True => {
                Some(self.truth(predicate == FloatPredicate::True))
            }
            FloatPredicate::Ord | FloatPredicate::Uno if flags.contains(Flags::NO_NANS) => {
                Some(self.truth(predicate == FloatPredicate::Ord))
            }
            // A number is equal to itself, or else unordered.
            _ if a == b && !matches!(predicate, FloatPredicate::Ord | FloatPredicate::Uno) => {
                use FloatPredicate::{False, Oeq, Ord, True, Uno};
                let same = match [Oeq, Uno].map(|outcome| predicate as u8 & outcome as u8 != 0) {
                    [true, true] => True,
                    [true, false] => Ord,
                    [false, true] => Uno,
                    [false, false] => False,
                };
                Some(self.emit(Op::FCmp(same), Type::I1, flags, &[a, a]))
            }
            _ if self.body.as_bits(a).is_some() && self.body.as_bits(b).is_none() => {
                Some(self.emit(Op::FCmp(predicate.swapped()), Type::I1, flags, &[b, a]))
            }
            _ => {
                let operands = self.before_widening(a, b, Type::F32)?;
                Some(self.emit(Op::FCmp(predicate), Type::I1, flags, &operands))
            }
        }
    }

    /// `float(double(x) op double(y)) = x op y`, and likewise for 16 bits by way of a float. The wide
    /// type has over twice the digits, so rounding twice gives what rounding once does. Division is
    /// left, as its precision is an option.
    pub(super) fn narrow_float_operation(&mut self, value: Value, ty: Type) -> Option<Value> {
        let Op::Binary(op @ (FAdd | FSub | FMul)) = self.body[value].op else { return None };
        let is_native = match (self.body[value].ty, ty) {
            (Type::F64, Type::F32) => true,
            (Type::F32, Type::F16) => self.target.has(Features::F16_ARITHMETIC),
            // Its denormals are those of a float, but its instructions never flush them.
            (Type::F32, Type::BF16) => self.target.has(Features::BF16_FMA) && !self.flushes_floats,
            _ => false,
        };
        let (a, b) = self.operands_of(value, op).filter(|_| is_native)?;
        let [x, y] = self.before_widening(a, b, ty)?;
        Some(self.binary(op, self.body[value].flags - Flags::NO_INFINITIES - Flags::CONTRACT, x, y))
    }

    /// Two numbers as those of the narrower type `ty` that they equal.
    fn before_widening(&mut self, a: Value, b: Value, ty: Type) -> Option<[Value; 2]> {
        let extended = |value| {
            self.operand_of(value, Op::Cast(CastOp::FpExt)).filter(|&x| self.body[x].ty == ty)
        };
        let (x, y) = (extended(a), extended(b));
        x.or(y)?;
        let (wide, narrow) = (self.body[a].ty.float_type()?, ty.float_type()?);
        let mut narrowed = |value| {
            let bits = self.body.as_bits(value)?.into();
            let rounded = convert(wide, narrow, bits);
            (convert(narrow, wide, rounded) == bits && !may_be_flushed(narrow, rounded))
                .then(|| self.body.bits(ty, rounded as u64))
        };
        Some([x.or_else(|| narrowed(a))?, y.or_else(|| narrowed(b))?])
    }
}
