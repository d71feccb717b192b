//! Makes a loop's checks of its indices once, ahead of it. If all of them will pass, the loop runs without
//! them, and so often has one exit and can be unrolled. Otherwise a copy runs that still has them.

use ptxc_ir::IntPredicate::{self, Eq, Ne, Ule, Ult};
use ptxc_ir::{BinaryOp, Block, Body, Builder, CastOp, Op, Type, Unroll, Value};
use smallvec::SmallVec;

use super::countdown::Countdown;
use super::evolution::{Evolution, Recurrence};
use super::trips::{self, TripCopier};
use super::{Homes, Shape, innermost_loops, normalize};
use crate::analysis::sum::Sum;
use crate::analysis::{Reading, necessary_parts};
use crate::passes::sroa;
use crate::unit::{FunctionPass, Unit};
use crate::{Level, cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "hoist-checks", run };

/// The most that a loop which is copied may cost.
const COST: u32 = 100;
/// The most checks that it loses.
const CHECKS: usize = 12;
/// How far a branch's condition is taken apart.
const DEPTH: u32 = 3;

struct Plan {
    shape: Shape,
    /// `None` if the checks are of the very counter that `exit` has just tested.
    countdown: Option<Countdown>,
    /// The test that ends the loop.
    exit: Test,
    checks: SmallVec<[Test; 4]>,
}

/// A comparison that keeps the loop going for as long as `counter stays bound`.
struct Test {
    comparison: Value,
    /// The comparison's value meanwhile.
    outcome: bool,
    ty: Type,
    counter: Recurrence,
    stays: IntPredicate,
    bound: Sum,
}

fn run(unit: &mut Unit) -> bool {
    if !unit.may_grow_from(Level::O3) {
        return false;
    }
    let Some(flow) = normalize(unit) else { return false };
    let mut shapes = innermost_loops(unit.body, &flow);
    shapes.retain(|shape| {
        let has_check = |&block: &Block| {
            fails_at(unit.body, block) || sign_tests(unit.body, block).next().is_some()
        };
        flow.loops().blocks(shape.this).iter().any(has_check)
            && trips::may_copy(unit, &flow, shape, COST)
    });
    if shapes.is_empty() {
        return false;
    }
    let homes = Homes::new(unit.body, &flow);
    let evolution = |shape| Evolution::new(&unit.context.types, &flow, &homes, shape);
    let plans: Vec<_> =
        shapes.into_iter().filter_map(|shape| plan(unit.body, &mut evolution(shape))).collect();
    if plans.is_empty() {
        return false;
    }
    let verdict = |plan: &Plan| {
        cfg::before_terminator(unit.body, plan.shape.preheader, |builder| all_pass(builder, plan))
    };
    let verdicts: Vec<_> = plans.iter().map(verdict).collect();
    let detached =
        duplicate::detach(unit, plans.iter().map(|plan| flow.loops().blocks(plan.shape.this)));
    let (body, mut copier) = (&mut *unit.body, TripCopier::new(&flow));
    for (Plan { shape, checks, .. }, all_pass) in plans.iter().zip(verdicts) {
        copier.start(body, shape);
        copier.copy_loop(body, shape);
        copier.finish(body);
        let latch = body.terminator(copier.block(shape.latch));
        if body[latch].op.unroll() != Unroll::Disable {
            cfg::set_unroll(body, latch, Unroll::Rare);
        }
        cfg::reopen(body, shape.preheader).branch(
            all_pass,
            shape.header,
            copier.block(shape.header),
        );
        for check in checks {
            let outcome = body.bits(Type::I1, check.outcome.into());
            body.replace(check.comparison, outcome);
        }
    }
    body.resolve_aliases();
    unit.edges_changed();
    sroa::restore(unit, detached);
    true
}

/// Whether `block` can go to one that never returns.
pub(super) fn fails_at(body: &Body, block: Block) -> bool {
    body.successors(block).iter().any(|&target| body[body.terminator(target)].op == Op::Unreachable)
}

/// The conditions by which `block` lets a negative index count from the end, as Python does.
fn sign_tests(body: &Body, block: Block) -> impl Iterator<Item = Value> {
    let is_sign_test = |&test: &Value| {
        body[test].op == Op::ICmp(IntPredicate::Slt)
            && body.as_bits(body.operands(test)[1]) == Some(0)
    };
    let chooses_index =
        |&&value: &&Value| (body[value].op, body[value].ty) == (Op::Select, Type::I64);
    let selects = body.instructions(block).iter().filter(chooses_index);
    selects.map(|&select| body.operands(select)[0]).filter(is_sign_test)
}

/// `None` unless some check can be made ahead.
fn plan(body: &Body, evolution: &mut Evolution) -> Option<Plan> {
    let (flow, shape) = (evolution.flow, evolution.shape);
    let (mut ending, mut checks) = (None, SmallVec::new());
    let blocks = flow.loops().blocks(shape.this).iter();
    for &block in blocks.filter(|&&block| shape.exits_at(body, flow, block)) {
        let branch = body.terminator(block);
        let Op::Branch([if_true, _], _) = body[branch].op else { continue };
        let (condition, outcome) =
            (body.operands(branch)[0], flow.loops().contains(shape.this, if_true));
        if fails_at(body, block) {
            add_checks(body, evolution, (condition, outcome), DEPTH, &mut checks);
        } else if let Some(test) = Test::of(body, evolution, condition, outcome)
            && flow.dominators().dominates(block, shape.latch)
            && ending.as_ref().is_none_or(|(countdown, _): &(Option<_>, _)| countdown.is_none())
        {
            ending = Some((Countdown::of(evolution, body, block), test));
        }
    }
    let (countdown, exit) = ending?;
    for test in flow.loops().blocks(shape.this).iter().flat_map(|&block| sign_tests(body, block)) {
        add_checks(body, evolution, (test, false), 0, &mut checks);
    }
    checks.retain(|check: &mut Test| countdown.is_some() || check.follows(&exit));
    (!checks.is_empty()).then_some(Plan { shape, countdown, exit, checks })
}

/// Adds comparisons that `condition` needs for its `outcome`.
fn add_checks(
    body: &Body,
    evolution: &mut Evolution,
    (condition, outcome): (Value, bool),
    depth: u32,
    checks: &mut SmallVec<[Test; 4]>,
) {
    if let Some(parts) = necessary_parts(body, condition, outcome).filter(|_| depth > 0) {
        for part in parts {
            add_checks(body, evolution, (part, outcome), depth - 1, checks);
        }
    } else if checks.len() < CHECKS
        && evolution.is_inside(condition)
        && checks.iter().all(|check| check.comparison != condition)
    {
        let test = Test::of(body, evolution, condition, outcome);
        checks.extend(test.map(Test::unsigned).filter(|test| {
            let step = test.counter.step.as_constant().map_or(0, i64::unsigned_abs);
            matches!(test.stays, Ult | Ule) && step < 1 << 30
        }));
    }
}

impl Test {
    fn of(
        body: &Body,
        evolution: &mut Evolution,
        comparison: Value,
        outcome: bool,
    ) -> Option<Self> {
        let (Op::ICmp(predicate), &[left, right]) =
            (body[comparison].op, body.operands(comparison))
        else {
            return None;
        };
        let stays = if outcome { predicate } else { predicate.inverse() };
        let [first, second] = [left, right].map(|side| evolution.of(body, side, Reading::Wrapping));
        let (counter, stays, bound) = match (first?, second?) {
            (counter, bound) if bound.step.is_zero() => (counter, stays, bound.start),
            (bound, counter) if bound.step.is_zero() => (counter, stays.swapped(), bound.start),
            _ => return None,
        };
        let ty = Type::int(evolution.types.bits(body[left].ty));
        [Type::I32, Type::I64].contains(&ty).then_some(())?;
        Some(Self { comparison, outcome, ty, counter, stays, bound })
    }

    /// The same without a sign, if this is a test for one.
    fn unsigned(self) -> Self {
        if self.stays != IntPredicate::Sge || !self.bound.is_zero() {
            return self;
        }
        let highest = if self.ty == Type::I32 { i32::MAX.into() } else { i64::MAX };
        Self { stays: Ule, bound: Sum::constant(highest), ..self }
    }

    /// Whether this checks what `exit` has found to be below its bound in the trip before, as in a
    /// loop that strides over the grid.
    fn follows(&self, exit: &Self) -> bool {
        let Recurrence { start, step } = &self.counter;
        (exit.ty, exit.stays, &exit.counter.step) == (self.ty, Ult, step)
            && start.clone().plus(step).as_ref() == Some(&exit.counter.start)
    }

    /// Whether a check that follows `exit` always passes.
    fn passes_below(&self, builder: &mut Builder, exit: &Self) -> Value {
        let [start, bound, end] =
            [&self.counter.start, &self.bound, &exit.bound].map(|sum| self.number(builder, sum));
        let passes_first = builder.icmp(self.stays, start, bound);
        let passes_later = builder.icmp(Ule, end, bound);
        builder.binary(BinaryOp::And, passes_first, passes_later)
    }

    /// Whether the check passes in each trip up to `last`.
    fn passes(&self, builder: &mut Builder, last: Value) -> Value {
        let [start, bound] =
            [&self.counter.start, &self.bound].map(|sum| self.number(builder, sum));
        let passes_first = builder.icmp(self.stays, start, bound);
        // The counter must neither reach the bound nor wrap.
        let room = builder.binary(BinaryOp::Sub, bound, start);
        let passes_later = match self.counter.step.as_constant() {
            Some(0) => return passes_first,
            Some(step) => {
                let slack = u64::from(self.stays == Ult);
                let room = if step < 0 {
                    start
                } else {
                    builder.binary_constant(BinaryOp::Sub, room, slack)
                };
                let steps = builder.binary_constant(BinaryOp::UDiv, room, step.unsigned_abs());
                builder.icmp(Ule, last, steps)
            }
            None => {
                let step = self.number(builder, &self.counter.step);
                let either = builder.binary(BinaryOp::Or, step, last);
                let most = builder.constant(Type::I64, u32::MAX.into());
                let cannot_overflow = builder.icmp(Ule, either, most);
                let distance = builder.binary(BinaryOp::Mul, step, last);
                let fits = builder.icmp(self.stays, distance, room);
                builder.binary(BinaryOp::And, cannot_overflow, fits)
            }
        };
        builder.binary(BinaryOp::And, passes_first, passes_later)
    }

    /// Whether the loop is left here in trip `last`, if not before.
    fn ends(&self, builder: &mut Builder, last: Value) -> Value {
        let distance = self.bound.clone().minus(&self.counter.start);
        let (start, bound) = match distance.filter(|_| matches!(self.stays, Eq | Ne)) {
            // The addresses of a range cancel out.
            Some(distance) => (builder.constant(self.ty, 0), distance.emit(builder, self.ty)),
            None => (self.counter.start.emit(builder, self.ty), self.bound.emit(builder, self.ty)),
        };
        let (step, last) =
            (self.counter.step.emit(builder, self.ty), builder.resize(CastOp::ZExt, last, self.ty));
        let gain = builder.binary(BinaryOp::Mul, last, step);
        let counter = builder.binary(BinaryOp::Add, start, gain);
        let ends = builder.icmp(self.stays.inverse(), counter, bound);
        builder.plain(Op::Freeze, Type::I1, &[ends])
    }

    /// A sum as the comparison sees it, in 64 bits.
    fn number(&self, builder: &mut Builder, sum: &Sum) -> Value {
        let value = sum.emit(builder, self.ty);
        frozen(builder, value)
    }
}

/// The loop may end before it uses what is poison.
fn frozen(builder: &mut Builder, value: Value) -> Value {
    let value = builder.plain(Op::Freeze, builder.body[value].ty, &[value]);
    builder.resize(CastOp::ZExt, value, Type::I64)
}

fn all_pass(builder: &mut Builder, Plan { countdown, exit, checks, .. }: &Plan) -> Value {
    let (mut verdict, mut last) = (builder.constant(Type::I1, 1), None);
    if let Some(countdown) = countdown {
        let rounds = countdown.emit(builder);
        let last = *last.insert(frozen(builder, rounds));
        // A count that rests on promises about trips which a check may have prevented is tried out.
        if countdown.needs_to_be_taken || !countdown.is_certain {
            verdict = exit.ends(builder, last);
        }
    }
    for check in checks {
        let passes = match last {
            Some(last) => check.passes(builder, last),
            None => check.passes_below(builder, exit),
        };
        verdict = builder.binary(BinaryOp::And, verdict, passes);
    }
    verdict
}
