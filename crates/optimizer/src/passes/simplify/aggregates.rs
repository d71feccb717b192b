//! Rules for members and lanes: what was put in is what comes out.

use ptxc_ir::{BinaryOp, CastOp, Flags, Intrinsic, Op, Type, Value};

use super::Simplifier;
use crate::fold;

/// How many insertions a search looks through.
const INSERTIONS: usize = 128;

impl Simplifier<'_, '_> {
    pub(super) fn extract_value(
        &mut self,
        mut aggregate: Value,
        index: u32,
        ty: Type,
    ) -> Option<Value> {
        for _ in 0..INSERTIONS {
            match (self.body[aggregate].op, self.body.operands(aggregate)) {
                (Op::InsertValue(inserted), &[_, member]) if inserted == index => {
                    return Some(member);
                }
                (Op::InsertValue(_), &[rest, _]) => aggregate = rest,
                (Op::Select, &[condition, a, b]) => {
                    let [a, b] = [a, b]
                        .map(|arm| self.emit(Op::ExtractValue(index), ty, Flags::empty(), &[arm]));
                    return Some(self.select(condition, a, b));
                }
                (Op::Intrinsic(intrinsic), &[a, b]) => {
                    return self.checked_part(intrinsic, index, a, b);
                }
                _ => return fold::member(self.body, aggregate, index, ty),
            }
        }
        None
    }

    /// One half of an `llvm.*.with.overflow`, as plain arithmetic where that is as cheap.
    fn checked_part(
        &mut self,
        intrinsic: Intrinsic,
        index: u32,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        use ptxc_ir::IntPredicate::{Ugt, Ult};
        let (op, no_wrap) = match intrinsic {
            Intrinsic::SAddOverflow => (BinaryOp::Add, Flags::NO_SIGNED_WRAP),
            Intrinsic::UAddOverflow => (BinaryOp::Add, Flags::NO_UNSIGNED_WRAP),
            Intrinsic::SSubOverflow => (BinaryOp::Sub, Flags::NO_SIGNED_WRAP),
            Intrinsic::USubOverflow => (BinaryOp::Sub, Flags::NO_UNSIGNED_WRAP),
            Intrinsic::SMulOverflow => (BinaryOp::Mul, Flags::NO_SIGNED_WRAP),
            Intrinsic::UMulOverflow => (BinaryOp::Mul, Flags::NO_UNSIGNED_WRAP),
            _ => return None,
        };
        let (left, right) = (self.fact(a)?, self.fact(b)?);
        if index == 0 {
            return Some(self.binary(op, Flags::empty(), a, b));
        }
        let never = left.binary(op, Flags::empty(), &right).1.contains(no_wrap);
        if never || left.constant().and(right.constant()).is_some() {
            return Some(self.truth(!never));
        }
        match intrinsic {
            Intrinsic::USubOverflow => Some(self.compare(Ult, a, b)),
            Intrinsic::UAddOverflow => {
                let sum = self.binary(op, Flags::empty(), a, b);
                Some(self.compare(Ult, sum, a))
            }
            Intrinsic::UMulOverflow => {
                let (x, factor) =
                    right.constant().map(|c| (a, c)).or(left.constant().map(|c| (b, c)))?;
                Some(self.compare_constant(Ugt, x, left.mask().checked_div(factor)?))
            }
            _ => None,
        }
    }

    pub(super) fn insert_value(
        &mut self,
        aggregate: Value,
        member: Value,
        index: u32,
    ) -> Option<Value> {
        let is_there = self.operand_of(member, Op::ExtractValue(index)) == Some(aggregate);
        (is_there || self.body[member].op == Op::Poison).then_some(aggregate)
    }

    pub(super) fn extract_element(&mut self, mut vector: Value, index: Value) -> Option<Value> {
        let (original, ty) = (vector, self.body[vector].ty);
        let mut lane = self.body.as_bits(index).filter(|&lane| lane < ty.lanes().into())? as u32;
        let mut through_shuffle = false;
        for _ in 0..INSERTIONS {
            match (self.body[vector].op, self.body.operands(vector)) {
                (Op::InsertElement, &[rest, element, at]) => match self.body.as_bits(at) {
                    Some(at) if at == lane.into() => return Some(element),
                    Some(_) => vector = rest,
                    None => break,
                },
                (Op::Shuffle, &[first, second, mask]) => {
                    let Some(source) = self.body.shuffle_source(mask, lane) else { break };
                    let lanes = self.body[first].ty.lanes();
                    (vector, lane) = (if source < lanes { first } else { second }, source % lanes);
                    through_shuffle = true;
                }
                (Op::Cast(CastOp::Bitcast), &[source])
                    if self.body[source].ty.lanes() == ty.lanes()
                        && ty.lanes() > 1
                        && vector == original =>
                {
                    let element = self.lane(source, lane);
                    return Some(self.cast(CastOp::Bitcast, element, ty.element()));
                }
                // Such lanes are computed one by one anyway, and only scalars have facts.
                (Op::Binary(op), &[left, right])
                    if matches!(ty.element(), Type::I32 | Type::I64)
                        && !op.is_division()
                        && self.body[right].op.is_constant() =>
                {
                    let [left, right] = [left, right].map(|operand| self.lane(operand, lane));
                    return Some(self.binary(op, self.body[vector].flags, left, right));
                }
                (op, _) if op.is_constant() => {
                    return fold::member(self.body, vector, lane, ty.element());
                }
                _ => break,
            }
        }
        (through_shuffle || self.body[index].ty != Type::I32).then(|| self.lane(vector, lane))
    }

    fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.body.bits(Type::I32, lane.into());
        self.emit(
            Op::ExtractElement,
            self.body[vector].ty.element(),
            Flags::empty(),
            &[vector, index],
        )
    }

    /// Finds a vector that has been taken apart and put together again, first lane first.
    pub(super) fn insert_element(
        &mut self,
        mut vector: Value,
        mut element: Value,
        mut index: Value,
    ) -> Option<Value> {
        let ty = self.body[vector].ty;
        let source = self
            .operand_of(element, Op::ExtractElement)
            .filter(|&source| self.body[source].ty == ty)?;
        for lane in (0..u64::from(ty.lanes())).rev() {
            let is_from_source = self.operand_of(element, Op::ExtractElement) == Some(source)
                && self.body.as_bits(self.body.operands(element)[1]) == Some(lane);
            if !is_from_source || self.body.as_bits(index) != Some(lane) {
                return None;
            }
            if lane > 0 {
                self.operand_of(vector, Op::InsertElement)?;
                [vector, element, index] = self.body.operands(vector).try_into().ok()?;
            }
        }
        Some(source)
    }
}
