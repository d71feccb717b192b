//! How often a loop goes round before an exit is taken, as code that runs ahead of the loop.

use ptxc_ir::IntPredicate::{self, *};
use ptxc_ir::{BinaryOp, Block, Body, Builder, CastOp, Intrinsic, Op, Type, Value};

use super::evolution::{Evolution, Recurrence};
use crate::analysis::sum::{Factor, Sum};
use crate::analysis::{Reading, low_bits};

/// An exit that compares a counter with a bound.
pub(super) struct Countdown {
    /// The type in which they are compared.
    ty: Type,
    distance: Distance,
    /// The size of the counter's step.
    stride: u64,
    /// Whether the count is known to have no more than 32 bits.
    is_narrow: bool,
    /// Whether the count is right only if the loop has no other exit: it relies on a flag which
    /// trips that never run need not respect.
    pub needs_to_be_taken: bool,
    /// Whether the exit is certain to be taken at last. If not, the count holds if it ever is.
    pub is_certain: bool,
}

/// How far the counter has to go.
enum Distance {
    /// Exactly this far.
    Exact(Sum),
    /// From the first to the second, or nowhere if that is behind it. The intrinsic finds the higher.
    AtLeast(Sum, Sum, Intrinsic),
}

impl Countdown {
    /// `None` unless the branch at the end of `block` is such an exit, and runs in every trip.
    pub fn of(evolution: &mut Evolution, body: &Body, block: Block) -> Option<Self> {
        let (flow, shape) = (evolution.flow, evolution.shape);
        let branch = body.terminator(block);
        let Op::Branch(targets, _) = body[branch].op else { return None };
        let stays = targets.map(|target| flow.loops().contains(shape.this, target));
        let condition = body.operands(branch)[0];
        let (Op::ICmp(predicate), &[left, right]) = (body[condition].op, body.operands(condition))
        else {
            return None;
        };
        (stays[0] != stays[1] && flow.dominators().dominates(block, shape.latch)).then_some(())?;
        let predicate = if stays[0] { predicate } else { predicate.inverse() };
        Self::of_test(evolution, body, predicate, left, right)
            .or_else(|| Self::of_test(evolution, body, predicate.swapped(), right, left))
    }

    /// For a loop that goes on while `counter stays bound`.
    fn of_test(
        evolution: &mut Evolution,
        body: &Body,
        stays: IntPredicate,
        counter: Value,
        bound: Value,
    ) -> Option<Self> {
        let Recurrence { start, step } = evolution.of(body, counter, Reading::Wrapping)?;
        let end =
            evolution.of(body, bound, Reading::Wrapping).filter(|end| end.step.is_zero())?.start;
        let (step, width) = (step.as_constant()?, evolution.types.bits(body[counter].ty));
        let (stride, ty) = (step.unsigned_abs(), Type::int(width));
        if step == 0 || width < 8 || stride >> (width - 2) != 0 {
            return None;
        }
        let mut never_wraps = |reading| evolution.of(body, counter, reading).is_some();
        let is_widened = matches!(body[counter].op, Op::Cast(CastOp::SExt | CastOp::ZExt))
            && body[body.operands(counter)[0]].ty.int_bits() <= Some(32);
        let is_narrow = width <= 32 || is_widened;
        if stays == Ne {
            let is_monotonic = never_wraps(Reading::Signed) || never_wraps(Reading::Unsigned);
            (is_monotonic || stride.is_power_of_two()).then_some(())?;
            let distance = if step > 0 { end.minus(&start) } else { start.minus(&end) }?;
            let is_pointer = body[counter].ty.has_ptr_lanes();
            let is_met = is_monotonic || is_multiple(body, &distance, stride);
            return Some(Self {
                ty,
                stride,
                is_narrow: is_narrow
                    || is_pointer && is_monotonic && spans_an_index(body, &distance, stride),
                distance: Distance::Exact(distance),
                needs_to_be_taken: stride > 1 || is_widened || is_pointer,
                is_certain: is_met,
            });
        }
        let is_strict = matches!(stays, Ult | Slt | Ugt | Sgt);
        let is_rising = matches!(stays, Ult | Slt | Ule | Sle);
        let reading = if stays.is_signed() { Reading::Signed } else { Reading::Unsigned };
        // How far the bound is from where the counter would wrap.
        let room = body.as_bits(bound).map_or(0, |bits| {
            let above_lowest = if stays.is_signed() { bits ^ 1 << (width - 1) } else { bits };
            if is_rising { low_bits(width) - above_lowest } else { above_lowest }
        });
        let cannot_wrap = room >= stride - u64::from(is_strict);
        (stays != Eq && is_rising == (step > 0) && (cannot_wrap || never_wraps(reading)))
            .then_some(())?;
        let end = end.plus(&Sum::constant(if is_strict { 0 } else { step.signum() }))?;
        let higher = if stays.is_signed() { Intrinsic::SMax } else { Intrinsic::UMax };
        let (low, high) = if is_rising { (start, end) } else { (end, start) };
        Some(Self {
            ty,
            distance: Distance::AtLeast(low, high, higher),
            stride,
            is_narrow,
            needs_to_be_taken: !cannot_wrap || is_widened,
            is_certain: true,
        })
    }

    /// How many times the back edge is taken, as an unsigned number.
    pub fn emit(&self, builder: &mut Builder) -> Value {
        let distance = match &self.distance {
            Distance::Exact(sum) => sum.emit(builder, self.ty),
            Distance::AtLeast(low, high, higher) => {
                let [low, high] = [low, high].map(|end| end.emit(builder, self.ty));
                let high = builder.intrinsic(*higher, self.ty, &[high, low]);
                builder.binary(BinaryOp::Sub, high, low)
            }
        };
        let count = match self.distance {
            _ if self.stride == 1 => distance,
            Distance::Exact(_) => builder.binary_constant(BinaryOp::UDiv, distance, self.stride),
            // The counter ends less than a stride past the bound, and does so without wrapping.
            Distance::AtLeast(..) if self.stride.is_power_of_two() => {
                let padded = builder.binary_constant(BinaryOp::Add, distance, self.stride - 1);
                builder.binary_constant(BinaryOp::UDiv, padded, self.stride)
            }
            Distance::AtLeast(..) => {
                let whole = builder.binary_constant(BinaryOp::UDiv, distance, self.stride);
                let covered = builder.binary_constant(BinaryOp::Mul, whole, self.stride);
                let is_short = builder.icmp(Ne, covered, distance);
                let more = builder.cast(CastOp::ZExt, is_short, self.ty);
                builder.binary(BinaryOp::Add, whole, more)
            }
        };
        builder.resize(CastOp::ZExt, count, if self.is_narrow { Type::I32 } else { Type::I64 })
    }
}

/// How many times the back edge is taken before any of the exits is.
pub(super) fn fewest(builder: &mut Builder, exits: &[Countdown]) -> Value {
    let is_narrow = exits.iter().all(|exit| exit.is_narrow);
    let mut fewest = None;
    for exit in exits {
        let mut count = exit.emit(builder);
        if exits.len() > 1 {
            // Its bound may be poison if the first trip leaves before it.
            count = builder.plain(Op::Freeze, builder.body[count].ty, &[count]);
        }
        let ty = if is_narrow { Type::I32 } else { Type::I64 };
        let count = builder.cast(CastOp::ZExt, count, ty);
        fewest = Some(
            fewest.map_or(count, |so_far| builder.intrinsic(Intrinsic::UMin, ty, &[so_far, count])),
        );
    }
    fewest.unwrap_or_else(|| builder.constant(Type::I32, 0))
}

/// Whether the low bits of a distance show that `stride`, a power of two, divides it.
fn is_multiple(body: &Body, distance: &Sum, stride: u64) -> bool {
    let zeros = |factor: &Factor| match (body[factor.value].op, body.operands(factor.value)) {
        (Op::Binary(BinaryOp::And), &[_, mask]) => {
            body.as_bits(mask).map_or(0, u64::trailing_zeros)
        }
        _ => 0,
    };
    distance.terms().iter().all(|(product, coefficient)| {
        coefficient.trailing_zeros() + product.iter().map(zeros).sum::<u32>() >= stride.ilog2()
    })
}

/// Whether a distance is at most the number of strides that one 32-bit index gives.
fn spans_an_index(body: &Body, distance: &Sum, stride: u64) -> bool {
    let Some(mut strides) = distance.clone().divided_by(stride as i64) else { return false };
    strides.take(&[]) <= 0
        && matches!(strides.terms(), [(product, 1)]
            if matches!(product[..], [only] if body[only.value].ty == Type::I32))
}
