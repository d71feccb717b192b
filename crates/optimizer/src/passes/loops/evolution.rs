//! Scalar evolution: the integers and addresses that are `start + trip * step` in a loop.
//!
//! As with facts, an answer holds unless the value is poison. That is what lets a no-wrap flag carry
//! an extension through a sum.

use ptxc_ir::{AddressSpace, BinaryOp, Body, CastOp, Flags, Op, Type, Types, Value};
use rustc_hash::FxHashMap;

use super::{Homes, Shape};
use crate::analysis::Reading;
use crate::analysis::sum::{Factor, Sum};
use crate::cfg;
use crate::unit::Flow;

/// How many definitions deep a value is followed.
const DEPTH: u32 = 16;
/// How many steps may lie between a phi and its next value.
const STEPS: usize = 64;

/// A value in each trip, the first being trip 0.
#[derive(Clone)]
pub(super) struct Recurrence {
    pub start: Sum,
    pub step: Sum,
}

impl Recurrence {
    fn fixed(start: Sum) -> Self {
        Self { start, step: Sum::default() }
    }

    fn plus(self, other: &Self) -> Option<Self> {
        Some(Self { start: self.start.plus(&other.start)?, step: self.step.plus(&other.step)? })
    }

    fn times(&self, factor: &Sum) -> Option<Self> {
        Some(Self { start: self.start.times(factor)?, step: self.step.times(factor)? })
    }
}

/// Answers for one loop.
pub(super) struct Evolution<'a> {
    pub types: &'a Types,
    pub flow: &'a Flow,
    pub homes: &'a Homes,
    pub shape: Shape,
    known: FxHashMap<(Value, Reading), Option<Recurrence>>,
}

impl<'a> Evolution<'a> {
    pub fn new(types: &'a Types, flow: &'a Flow, homes: &'a Homes, shape: Shape) -> Self {
        Self { types, flow, homes, shape, known: FxHashMap::default() }
    }

    pub fn is_inside(&self, value: Value) -> bool {
        self.homes.is_in(self.flow, self.shape.this, value)
    }

    /// Under a signed or unsigned reading, an answer also says that the value never wraps.
    pub fn of(&mut self, body: &Body, value: Value, reading: Reading) -> Option<Recurrence> {
        self.follow(body, value, reading, DEPTH)
    }

    fn follow(
        &mut self,
        body: &Body,
        value: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<Recurrence> {
        let ty = body[value].ty;
        if !ty.is_scalar() || ty.has_float_lanes() || self.types.bits(ty) > 64 {
            return None;
        }
        if let Some(known) = self.known.get(&(value, reading)) {
            return known.clone();
        }
        let derived =
            depth.checked_sub(1).and_then(|depth| self.derive(body, value, reading, depth));
        let found = derived.or_else(|| {
            let is_factor = !self.is_inside(value) && !body[value].op.is_undefined();
            let is_unsigned = reading == Reading::Unsigned && ty.has_int_lanes();
            is_factor.then(|| Recurrence::fixed(Sum::of(Factor { value, is_unsigned })))
        });
        self.known.insert((value, reading), found.clone());
        found
    }

    fn derive(
        &mut self,
        body: &Body,
        value: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<Recurrence> {
        let (node, operands) = (body[value], body.operands(value));
        if let Op::Bits(bits) = node.op {
            let number = match reading {
                Reading::Unsigned => bits.try_into().ok(),
                _ => body.as_signed(value),
            };
            return Some(Recurrence::fixed(Sum::constant(number?)));
        }
        let is_inside = self.is_inside(value);
        if node.op.is_phi() {
            let is_counter = self.homes.of(value) == Some(self.shape.header);
            is_counter.then_some(())?;
            // A step that depends on the phi itself finds this.
            self.known.insert((value, reading), None);
            return self
                .counter(body, value, reading, depth)
                .or_else(|| self.follower(body, value, reading, depth));
        }
        let is_flat = |value: Value| {
            [Type::I64, Type::PTR, Type::ptr(AddressSpace::GLOBAL)].contains(&body[value].ty)
        };
        let mut operand =
            |index: usize, reading| self.follow(body, operands[index], reading, depth);
        match node.op {
            Op::Cast(CastOp::SExt) if reading != Reading::Unsigned => operand(0, Reading::Signed),
            Op::Cast(CastOp::ZExt) => {
                let is_either = node.flags.contains(Flags::NON_NEGATIVE);
                let signed = is_either.then(|| operand(0, Reading::Signed)).flatten();
                signed.or_else(|| operand(0, Reading::Unsigned))
            }
            // A global address is the same number in both its forms.
            Op::Cast(CastOp::IntToPtr | CastOp::AddrSpaceCast)
                if is_inside
                    && reading == Reading::Wrapping
                    && [value, operands[0]].into_iter().all(is_flat) =>
            {
                operand(0, reading)
            }
            Op::Cast(CastOp::Trunc) if is_inside && reading.is_exact(body, value) => {
                operand(0, reading)
            }

            Op::PtrAdd { .. } if reading.is_exact(body, value) => {
                operand(0, reading)?.plus(&self.offset(body, value, reading, depth)?)
            }
            // What is computed before the loop is taken apart only as far as its constants.
            Op::Binary(op)
                if reading.is_exact(body, value)
                    && (is_inside || body.as_bits(operands[1]).is_some()) =>
            {
                let left = operand(0, reading)?;
                if op == BinaryOp::Shl {
                    let amount = body.as_bits(operands[1]).filter(|&amount| amount < 63)?;
                    return left.times(&Sum::constant(1 << amount));
                }
                let right = operand(1, reading)?;
                match op {
                    BinaryOp::Add | BinaryOp::Or => left.plus(&right),
                    BinaryOp::Sub => left.plus(&right.times(&Sum::constant(-1))?),
                    BinaryOp::Mul if right.step.is_zero() => left.times(&right.start),
                    BinaryOp::Mul if left.step.is_zero() => right.times(&left.start),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The bytes that an address computation adds.
    fn offset(
        &mut self,
        body: &Body,
        address: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<Recurrence> {
        let (Op::PtrAdd { scale }, &[_, index]) = (body[address].op, body.operands(address)) else {
            return None;
        };
        let is_extended = self.types.bits(body[index].ty) < self.types.bits(body[address].ty);
        let reading =
            if is_extended || reading != Reading::Wrapping { Reading::Signed } else { reading };
        self.follow(body, index, reading, depth)?.times(&Sum::constant(scale.try_into().ok()?))
    }

    /// A phi in the header that is one trip behind another value.
    fn follower(
        &mut self,
        body: &Body,
        phi: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<Recurrence> {
        let Shape { preheader, latch, .. } = self.shape;
        let mut incoming =
            |from| self.follow(body, cfg::incoming_value(body, phi, from)?, reading, depth);
        let (first, next) = (incoming(preheader)?, incoming(latch)?);
        (first.start.clone().plus(&next.step)? == next.start)
            .then_some(Recurrence { start: first.start, step: next.step })
    }

    /// A phi in the header that gains the same amount in each trip.
    fn counter(
        &mut self,
        body: &Body,
        phi: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<Recurrence> {
        let (mut next, mut step) =
            (cfg::incoming_value(body, phi, self.shape.latch)?, Sum::default());
        for _ in 0..STEPS {
            if next == phi {
                let first = cfg::incoming_value(body, phi, self.shape.preheader)?;
                return Some(Recurrence {
                    start: self.follow(body, first, reading, depth)?.start,
                    step,
                });
            }
            let &[left, right] = body.operands(next) else { return None };
            (self.is_inside(next) && reading.is_exact(body, next)).then_some(())?;
            let (rest, added) = match body[next].op {
                Op::PtrAdd { .. } => (left, self.offset(body, next, reading, depth)?),
                Op::Binary(BinaryOp::Add) if right == phi || !self.is_inside(left) => {
                    (right, self.follow(body, left, reading, depth)?)
                }
                Op::Binary(BinaryOp::Add | BinaryOp::Or) => {
                    (left, self.follow(body, right, reading, depth)?)
                }
                Op::Binary(BinaryOp::Sub) => {
                    (left, self.follow(body, right, reading, depth)?.times(&Sum::constant(-1))?)
                }
                _ => return None,
            };
            (next, step) = (rest, step.plus(&added.start).filter(|_| added.step.is_zero())?);
        }
        None
    }
}
