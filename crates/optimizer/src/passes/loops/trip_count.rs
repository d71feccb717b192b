//! Finds how often a loop runs, by running the few instructions that an exit depends on.

use ptxc_ir::{
    BinaryOp, Block, Body, CastOp, Context, Flags, IntPredicate, Intrinsic, Op, SymbolId, Value,
};
use smallvec::SmallVec;

use super::{Homes, Shape};
use crate::cfg;
use crate::fold::Int;
use crate::unit::{Flow, Unit};

/// The most values that an exit may depend on.
const SLICE: usize = 24;
/// How many exits are tried.
const EXITS: usize = 4;

/// An exit that is taken in a known trip, unless another is taken first.
#[derive(Clone, Copy)]
pub(super) struct CountedExit {
    pub block: Block,
    /// How many times the header runs.
    pub trips: u32,
    /// Where the exit compares a counter with a constant, the counter's last value.
    pub last_count: Option<u64>,
    /// Whether the exit may also be taken in an earlier trip.
    pub is_upper_bound: bool,
}

/// An unknown that stays the same throughout the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    None,
    Value(Value),
    Symbol(SymbolId),
}

/// `base + offset`, and the flags that all steps to it had.
#[derive(Clone, Copy)]
struct Term {
    base: Base,
    offset: Int,
    flags: Flags,
}

/// The earliest such exit within `limit` trips, which is asked for only if an exit can be followed.
pub(super) fn find(
    unit: &Unit,
    flow: &Flow,
    homes: &Homes,
    shape: &Shape,
    limit: impl Fn() -> Option<u32>,
) -> Option<CountedExit> {
    let (context, body, loops) = (unit.context, &*unit.body, flow.loops());
    let is_exit = |&&block: &&Block| {
        loops.innermost(block) == Some(shape.this)
            && matches!(body[body.terminator(block)].op, Op::Branch(..))
            && shape.exits_at(body, flow, block)
            && flow.dominators().dominates(block, shape.latch)
    };
    let count = |&block: &Block| {
        let condition = body.operands(body.terminator(block))[0];
        let mut machine = Machine {
            context,
            body,
            flow,
            homes,
            shape,
            steps: SmallVec::new(),
            terms: SmallVec::new(),
        };
        let leaves_if = !loops.contains(shape.this, body.successors(block)[0]);
        if let Some((counter, stays, ceiling)) = capped_test(body, condition, leaves_if) {
            machine.load(counter)?;
            let trips = machine.run(counter, |count| !count.compare(stays, ceiling), &limit)?;
            return Some(CountedExit { block, trips, last_count: None, is_upper_bound: true });
        }
        machine.load(condition)?;
        let trips = machine.run(condition, |holds| holds.bits == leaves_if.into(), &limit)?;
        let last_count = match (body[condition].op, body.operands(condition)) {
            (Op::ICmp(_), &[counter, bound]) if body.as_bits(bound).is_some() => {
                machine.number(counter).map(|count| count.bits as u64)
            }
            _ => None,
        };
        Some(CountedExit { block, trips, last_count, is_upper_bound: false })
    };
    loops
        .blocks(shape.this)
        .iter()
        .filter(is_exit)
        .take(EXITS)
        .filter_map(count)
        .min_by_key(|exit| (exit.is_upper_bound, exit.trips))
}

/// `i`, `<` and `c`, if the loop goes on while `i < min(n, c)`, as one over an array and a slice does.
fn capped_test(
    body: &Body,
    condition: Value,
    leaves_if: bool,
) -> Option<(Value, IntPredicate, Int)> {
    use IntPredicate::{Sle, Slt, Ule, Ult};
    let (Op::ICmp(predicate), &[counter, bound]) = (body[condition].op, body.operands(condition))
    else {
        return None;
    };
    let stays = if leaves_if { predicate.inverse() } else { predicate };
    let minimum = match stays {
        Ult | Ule => Intrinsic::UMin,
        Slt | Sle => Intrinsic::SMin,
        _ => return None,
    };
    let operands = (body[bound].op == Op::Intrinsic(minimum)).then(|| body.operands(bound))?;
    let ceiling = operands.iter().find_map(|&operand| Int::read(body, operand, 64))?;
    Some((counter, stays, ceiling))
}

struct Machine<'a> {
    context: &'a Context,
    body: &'a Body,
    flow: &'a Flow,
    homes: &'a Homes,
    shape: &'a Shape,
    /// The instructions of the loop that matter, each after its operands.
    steps: SmallVec<[Value; 8]>,
    /// The current value of each step, and of each operand from outside.
    terms: SmallVec<[(Value, Term); 16]>,
}

impl Machine<'_> {
    /// Collects the steps behind `condition`, in this trip and those before.
    fn load(&mut self, condition: Value) -> Option<()> {
        self.add(condition, 0)?;
        let mut index = 0;
        while let Some(&step) = self.steps.get(index) {
            if self.body[step].op.is_phi() {
                self.add(cfg::incoming_value(self.body, step, self.shape.latch)?, 0)?;
            }
            index += 1;
        }
        Some(())
    }

    fn add(&mut self, value: Value, depth: usize) -> Option<()> {
        if self.term(value).is_some() {
            return Some(());
        }
        if self.terms.len() + depth > SLICE {
            return None;
        }
        let is_inside = self.homes.is_in(self.flow, self.shape.this, value);
        let term = match self.body[value].op {
            _ if !is_inside => self.invariant(value)?,
            Op::Phi(_) if self.homes.of(value) == Some(self.shape.header) => {
                self.invariant(cfg::incoming_value(self.body, value, self.shape.preheader)?)?
            }
            Op::Binary(_)
            | Op::ICmp(_)
            | Op::Cast(_)
            | Op::Select
            | Op::PtrAdd { .. }
            | Op::Intrinsic(_) => {
                self.body
                    .operands(value)
                    .iter()
                    .try_for_each(|&operand| self.add(operand, depth + 1))?;
                self.evaluate(value)?
            }
            _ => return None,
        };
        self.steps.extend(is_inside.then_some(value));
        self.terms.push((value, term));
        Some(())
    }

    /// The first trip in which `value` is one that `ends` the loop.
    fn run(
        &mut self,
        value: Value,
        ends: impl Fn(Int) -> bool,
        limit: impl Fn() -> Option<u32>,
    ) -> Option<u32> {
        self.number(value)?;
        let (body, steps) = (self.body, self.steps.clone());
        for trip in 1..=limit()? {
            if ends(self.number(value)?) {
                return Some(trip);
            }
            let next = |&phi: &Value| {
                Some((phi, self.term(cfg::incoming_value(body, phi, self.shape.latch)?)?))
            };
            let phis = steps.iter().filter(|&&step| body[step].op.is_phi());
            let carried: SmallVec<[_; 4]> = phis.map(next).collect::<Option<_>>()?;
            carried.into_iter().for_each(|(phi, term)| self.set(phi, term));
            for &step in steps.iter().filter(|&&step| !body[step].op.is_phi()) {
                self.set(step, self.evaluate(step)?);
            }
        }
        None
    }

    fn term(&self, value: Value) -> Option<Term> {
        self.terms.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
    }

    fn set(&mut self, value: Value, term: Term) {
        self.terms.iter_mut().filter(|entry| entry.0 == value).for_each(|entry| entry.1 = term);
    }

    fn number(&self, value: Value) -> Option<Int> {
        self.term(value).filter(|term| term.base == Base::None).map(|term| term.offset)
    }

    fn width(&self, value: Value) -> Option<u32> {
        let ty = self.body[value].ty;
        (ty.is_scalar() && !ty.has_float_lanes())
            .then(|| self.context.types.bits(ty))
            .filter(|&width| width <= 64)
    }

    fn invariant(&self, value: Value) -> Option<Term> {
        let (body, node) = (self.body, &self.body[value]);
        let added = body.operands(value).get(1).and_then(|&operand| body.as_signed(operand));
        let (base, offset, flags) = match (node.op, added) {
            (Op::Bits(bits), _) => (Base::None, bits as i64, Flags::all()),
            (Op::Undef | Op::Poison, _) => return None,
            (Op::Address { symbol, offset }, _) => (Base::Symbol(symbol), offset, Flags::empty()),
            (Op::Binary(BinaryOp::Add) | Op::PtrAdd { scale: 1 }, Some(added)) => {
                (Base::Value(body.operands(value)[0]), added, node.flags)
            }
            (Op::Binary(BinaryOp::Or), Some(added)) if node.flags.contains(Flags::DISJOINT) => (
                Base::Value(body.operands(value)[0]),
                added,
                Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP,
            ),
            _ => (Base::Value(value), 0, Flags::all()),
        };
        Some(Term { base, offset: Int::new(offset as u128, self.width(value)?), flags })
    }

    fn evaluate(&self, value: Value) -> Option<Term> {
        let (node, operands, width) =
            (&self.body[value], self.body.operands(value), self.width(value)?);
        let number = |index: usize| self.number(*operands.get(index)?);
        let advance = |amount: Int| {
            let term = self.term(operands[0])?;
            let offset = term.offset.binary(BinaryOp::Add, amount)?;
            // Offsets that have wrapped themselves no longer say which sum is larger.
            let is_small = offset.signed() == term.offset.signed() + amount.signed();
            Some(Term {
                offset,
                flags: if is_small { term.flags & node.flags } else { Flags::empty() },
                ..term
            })
        };
        let bits = match node.op {
            Op::Binary(BinaryOp::Add) => return advance(number(1)?),
            Op::PtrAdd { scale } => {
                return advance(Int::new(
                    (number(1)?.signed() as u128).wrapping_mul(scale.into()),
                    width,
                ));
            }
            Op::Select => return self.term(operands[2 - number(0)?.bits as usize]),
            Op::Binary(op) => number(0)?.binary(op, number(1)?)?.bits,
            Op::ICmp(predicate) => self.compare(predicate, operands[0], operands[1])?.into(),
            Op::Cast(CastOp::Trunc | CastOp::ZExt) => number(0)?.bits,
            Op::Cast(CastOp::SExt) => number(0)?.signed() as u128,
            Op::Intrinsic(intrinsic) if operands.len() == 2 => {
                number(0)?.intrinsic(intrinsic, &[number(1)?.bits])?.bits
            }
            _ => return None,
        };
        Some(Term { base: Base::None, offset: Int::new(bits, width), flags: Flags::all() })
    }

    fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let (a, b) = (self.term(left)?, self.term(right)?);
        let flags = a.flags & b.flags;
        let is_ahead = a.offset.signed() >= 0 && b.offset.signed() >= 0;
        let is_ordered = match predicate.is_signed() {
            true => flags.contains(Flags::NO_SIGNED_WRAP) && self.body[left].ty.has_int_lanes(),
            false => is_ahead && flags.intersects(Flags::NO_UNSIGNED_WRAP | Flags::IN_BOUNDS),
        };
        (a.base == b.base && (a.base == Base::None || predicate.is_equality() || is_ordered))
            .then(|| a.offset.compare(predicate, b.offset))
    }
}
