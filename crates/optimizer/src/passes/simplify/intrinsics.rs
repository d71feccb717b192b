//! Rules for LLVM's target-independent intrinsics.

use ptxc_ir::IntPredicate::{Sge, Sle, Uge, Ule};
use ptxc_ir::Intrinsic::{self, *};
use ptxc_ir::{BinaryOp, Flags, Op, Type, Value};

use super::Simplifier;

impl Simplifier<'_, '_> {
    /// `operands` are the first three; where there are fewer, `call` fills in.
    pub(super) fn intrinsic(
        &mut self,
        call: Value,
        intrinsic: Intrinsic,
        operands: [Value; 3],
    ) -> Option<Value> {
        let ([a, b, c], flags) = (operands, self.body[call].flags);
        match intrinsic {
            Assume => (self.body.as_bits(a) == Some(1)).then(|| self.nothing()),
            IsConstant => self.body.as_bits(a).map(|_| self.truth(true)),
            SMin | SMax | UMin | UMax => self.extreme(intrinsic, a, b),
            PtrMask => {
                // Clearing bits that are all known is a step back.
                let (fact, cleared) = (self.fact(a)?, !self.body.as_signed(b)? as u64);
                (cleared & !(fact.zeros | fact.ones) == 0).then(|| {
                    let back = self.body.bits(Type::I64, (cleared & fact.ones).wrapping_neg());
                    self.emit(Op::PtrAdd { scale: 1 }, self.body[a].ty, Flags::empty(), &[a, back])
                })
            }
            Abs => self.fact(a)?.is_non_negative().then_some(a),
            FunnelLeft | FunnelRight => {
                let amount = self.body.as_bits(c)? % u64::from(self.narrow_width(c)?);
                (amount == 0).then_some(if intrinsic == FunnelLeft { a } else { b })
            }
            UAddSat | USubSat | SAddSat | SSubSat => {
                let op = if matches!(intrinsic, UAddSat | SAddSat) {
                    BinaryOp::Add
                } else {
                    BinaryOp::Sub
                };
                let signed = matches!(intrinsic, SAddSat | SSubSat);
                let no_wrap = if signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
                let (_, proved) = self.fact(a)?.binary(op, Flags::empty(), &self.fact(b)?);
                proved.contains(no_wrap).then(|| self.binary(op, no_wrap, a, b))
            }
            FAbs => match self.body[a].op {
                Op::Intrinsic(FAbs) => Some(a),
                Op::FNeg => Some(self.call(FAbs, &[self.body.operands(a)[0]])),
                _ => None,
            },
            Fma | FMulAdd => match () {
                _ if self.is_number(a, 1) => {
                    Some(self.binary(BinaryOp::FAdd, flags - Flags::CONTRACT, b, c))
                }
                _ if self.is_number(b, 1) => {
                    Some(self.binary(BinaryOp::FAdd, flags - Flags::CONTRACT, a, c))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn extreme(&mut self, intrinsic: Intrinsic, a: Value, b: Value) -> Option<Value> {
        let keeps_left = match intrinsic {
            SMin => Sle,
            SMax => Sge,
            UMin => Ule,
            _ => Uge,
        };
        if a == b || self.decided(keeps_left, a, b) == Some(true) {
            return Some(a);
        }
        if self.decided(keeps_left, b, a) == Some(true) {
            return Some(b);
        }
        let is_reversed = self.body.as_bits(a).is_some() && self.body.as_bits(b).is_none();
        is_reversed.then(|| self.call(intrinsic, &[b, a]))
    }
}
