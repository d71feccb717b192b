//! How large a loop may become by unrolling.

use ptxc_ir::{BinaryOp, Body, Effects, FunctionAttributes, Op, SecondaryMap, Type, Unroll, Value};

use super::{Homes, Shape};
use crate::analysis::{Object, cost};
use crate::unit::{Flow, Unit};
use crate::{Level, cfg, duplicate, fold};

/// The cost up to which any loop with a constant trip count is unrolled, at `-O3`.
const COST: u32 = 300;
/// The same around a loop that stays, in which the time is spent either way.
const COST_AROUND_LOOP: u32 = 40;
/// The same where the counter indexes a constant table, whose entries then become operands.
const COST_WITH_TABLE: u32 = 1000;
/// The same where the counter indexes a stack object, which can then become registers.
const COST_WITH_STACK_OBJECT: u32 = 2000;
/// The same where the source asks for it.
const COST_ON_REQUEST: u32 = 20_000;
/// The most instructions in a loop that is looked at.
const INSTRUCTIONS: usize = 20_000;
/// What the copies of a loop may cost together when it is unrolled in part.
const PARTIAL_COST: u32 = 72;
/// The cost up to which ptxas tends to unroll a counted loop by itself.
const SHORT_COST: u32 = 64;
/// The most that a batch of trips may cost, and the most trips in it.
const BATCH_COST: u32 = 192;
const BATCH_TRIPS: u32 = 8;
/// What a barrier counts for: nothing overlaps across it, so its copies gain little.
const BARRIER_COST: u32 = 8;

pub(super) const TRIPS: u32 = 4096;

/// What one trip of a loop comes to.
pub(super) struct Estimate {
    pub instructions: u32,
    rolled_cost: u32,
    has_calls: bool,
    /// Whether the counter indexes a stack object.
    pub indexes_stack: bool,
    /// The most trips that are worth unrolling in full.
    pub trip_limit: u32,
}

impl Estimate {
    /// How many copies suit a short loop with too many trips to unroll in full.
    pub fn partial_copies(&self, trips: u32) -> Option<u32> {
        let most = if self.has_calls { 0 } else { PARTIAL_COST / self.rolled_cost.max(1) };
        (2..=most).rfind(|copies| trips > self.trip_limit && trips.is_multiple_of(*copies))
    }
}

pub(super) struct Estimator<'a> {
    unit: &'a Unit<'a>,
    flow: &'a Flow,
    homes: &'a Homes,
    /// What is a constant in each copy of the loop.
    constant: SecondaryMap<Value, bool>,
    /// What is computed from a counter and from values outside the loop.
    counted: SecondaryMap<Value, bool>,
    budget: u32,
}

impl<'a> Estimator<'a> {
    pub fn new(unit: &'a Unit, flow: &'a Flow, homes: &'a Homes) -> Self {
        Self {
            unit,
            flow,
            homes,
            constant: unit.value_table(),
            counted: unit.value_table(),
            budget: 0,
        }
    }

    /// `None` if the loop must not be copied.
    pub fn estimate(
        &mut self,
        shape: &Shape,
        request: Unroll,
        has_inner_loop: bool,
    ) -> Option<Estimate> {
        let (unit, blocks) = (self.unit, self.flow.loops().blocks(shape.this));
        let all = || blocks.iter().flat_map(|&block| unit.body.instructions(block)).copied();
        let instructions = all().take(INSTRUCTIONS).count();
        if instructions == INSTRUCTIONS
            || shape.exits_to_wide_phis(unit.body, self.flow)
            || !all().all(|value| duplicate::may_copy(unit.context, unit.body, value))
        {
            return None;
        }
        let barriers = if has_inner_loop || self.has_shifted_counter(shape) {
            0
        } else {
            all().filter(|&value| is_barrier(unit, value)).count() as u32
        };
        // A frontend has chosen the tiles and stages of such a loop. Copies only cost registers.
        let is_pipeline =
            barriers > 0 && all().any(|value| matches!(unit.body[value].op, Op::Asm(_)));
        self.budget = if has_inner_loop || is_pipeline { COST_AROUND_LOOP } else { COST };
        let total = all().map(|value| self.cost_when_unrolled(shape, value)).sum::<u32>()
            + BARRIER_COST * barriers;
        for value in all() {
            (self.constant[value], self.counted[value]) = (false, false);
        }
        let is_small = unit.function.attributes.contains(FunctionAttributes::OPT_SIZE);
        let budget = match (request, unit.options.level) {
            (Unroll::Full | Unroll::Enable | Unroll::Count(_), _) => COST_ON_REQUEST,
            (_, Level::O3) if !is_small => self.budget,
            (_, Level::O2) if !is_small => self.budget / 2,
            _ => 0,
        };
        // The copies cost compile time even where they fold away.
        let per_trip = total.max(instructions as u32 / 8).max(1);
        let has_calls = all().any(|value| matches!(unit.body[value].op, Op::Call(_) | Op::Asm(_)));
        Some(Estimate {
            instructions: instructions as u32,
            rolled_cost: all().map(|value| words(unit.body, value)).sum(),
            has_calls,
            indexes_stack: self.budget == COST_WITH_STACK_OBJECT,
            trip_limit: (budget / per_trip + 1).min(TRIPS),
        })
    }

    fn cost_when_unrolled(&mut self, shape: &Shape, value: Value) -> u32 {
        let body = &*self.unit.body;
        let (op, operands) = (body[value].op, body.operands(value));
        let is_constant =
            |&operand: &Value| body[operand].op.is_constant() || self.constant[operand];
        let is_counted = |&operand: &Value| self.counted[operand];
        let is_fixed = |operand: &Value| {
            is_counted(operand) || !self.homes.is_in(self.flow, shape.this, *operand)
        };
        if matches!(op, Op::Phi(_) | Op::ICmp(_))
            && operands.iter().any(|&operand| self.constant[operand])
            && self.homes.of(value).and_then(|home| self.flow.loops().innermost(home))
                != Some(shape.this)
        {
            // An inner loop starts or ends at the counter, so its copies may unroll in turn.
            self.budget = self.budget.max(COST);
        }
        let (constant, counted) = match op {
            Op::Phi(_) if self.is_counter(shape, value) => (
                cfg::incoming_value(body, value, shape.preheader).as_ref().is_some_and(is_constant),
                true,
            ),
            Op::Load(_) | Op::Store(_) | Op::MemCopy { .. } if is_counted(&operands[0]) => {
                match Object::of(body, operands[0]) {
                    Object::Stack(_) => {
                        self.budget = COST_WITH_STACK_OBJECT;
                        return 0;
                    }
                    Object::Symbol(id)
                        if fold::memory::fixed_contents(self.unit.context, id).is_some() =>
                    {
                        self.budget = self.budget.max(COST_WITH_TABLE);
                        (is_constant(&operands[0]), true)
                    }
                    _ => (false, false),
                }
            }
            Op::Binary(_)
            | Op::ICmp(_)
            | Op::Cast(_)
            | Op::Select
            | Op::PtrAdd { .. }
            | Op::Branch(..)
            | Op::Switch(_) => (
                operands.iter().all(is_constant),
                operands.iter().all(is_fixed) && operands.iter().any(is_counted),
            ),
            _ => (false, false),
        };
        let is_offset =
            counted && matches!(op, Op::PtrAdd { .. }) && operands.iter().any(is_constant);
        (self.constant[value], self.counted[value]) = (constant, counted);
        if constant || is_offset { 0 } else { cost(body, value) * words(body, value) }
    }

    /// Such a loop is a tree, whose few levels each fold to something simpler.
    fn has_shifted_counter(&self, shape: &Shape) -> bool {
        let body = &*self.unit.body;
        let counters = body.phis(shape.header).iter().filter(|&&phi| self.is_counter(shape, phi));
        let mut steps = counters.filter_map(|&phi| cfg::incoming_value(body, phi, shape.latch));
        steps.any(|next| !matches!(body[next].op, Op::Binary(BinaryOp::Add) | Op::PtrAdd { .. }))
    }

    /// Whether a phi is in the header and changes by a constant operation in each trip.
    fn is_counter(&self, shape: &Shape, phi: Value) -> bool {
        let body = &*self.unit.body;
        self.homes.of(phi) == Some(shape.header)
            && cfg::incoming_value(body, phi, shape.latch).is_some_and(|next| {
                matches!(body[next].op, Op::Binary(_) | Op::PtrAdd { .. })
                    && body.operands(next)[0] == phi
                    && body.as_bits(body.operands(next)[1]).is_some()
            })
    }
}

/// How a loop is unrolled whose trip count is known only at run time.
#[derive(Clone, Copy)]
pub(super) struct Batching {
    pub copies: u32,
    pub is_requested: bool,
    /// Whether the trips that are left over stay a loop.
    pub has_rolled_rest: bool,
    /// How many instructions that adds.
    pub growth: u32,
}

/// The cost of one trip; `None` if the loop holds another, has an early exit, or is huge.
fn cost_of_simple_loop(body: &Body, flow: &Flow, shape: &Shape) -> Option<u32> {
    let (mut total, mut instructions) = (0, 0);
    for &block in flow.loops().blocks(shape.this) {
        instructions += body.instructions(block).len();
        let is_simple = (block == shape.header || !flow.is_cycle_header(block))
            && shape.exits_at(body, flow, block) == (block == shape.latch);
        (is_simple && instructions < INSTRUCTIONS).then_some(())?;
        let each = |&value: &Value| cost(body, value) * words(body, value);
        total += body.instructions(block).iter().map(each).sum::<u32>();
    }
    Some(total.max(instructions as u32 / 4).max(1))
}

/// Whether ptxas is likely to unroll the loop, given a counted exit.
pub(super) fn is_short(unit: &Unit, flow: &Flow, shape: &Shape) -> bool {
    unit.body[unit.body.terminator(shape.latch)].op.unroll() != Unroll::Disable
        && cost_of_simple_loop(unit.body, flow, shape).is_some_and(|cost| cost <= SHORT_COST)
}

/// `None` if the loop is better left as it is.
pub(super) fn batching(unit: &Unit, flow: &Flow, shape: &Shape) -> Option<Batching> {
    let (context, body) = (unit.context, &*unit.body);
    let trip = cost_of_simple_loop(body, flow, shape)?;
    let all = || {
        flow.loops().blocks(shape.this).iter().flat_map(|&block| body.instructions(block)).copied()
    };
    let request = body[body.terminator(shape.latch)].op.unroll();
    let is_free = unit.may_grow_from(Level::O3)
        && !all().any(|value| matches!(body[value].op, Op::Call(_) | Op::Asm(_)));
    let copies = match request {
        Unroll::Count(count) => u32::from(count).min(COST_ON_REQUEST / trip),
        Unroll::Disable | Unroll::Rare => return None,
        _ if is_free => 1 << (BATCH_COST / trip).clamp(1, BATCH_TRIPS).ilog2(),
        _ => return None,
    };
    // Threads with different counts would reach a barrier in different copies.
    let may_copy = all().all(|value| duplicate::may_copy_to_other_path(context, body, value));
    (copies > 1 && may_copy && !shape.exits_to_wide_phis(body, flow)).then(|| Batching {
        copies,
        is_requested: matches!(request, Unroll::Count(_)),
        has_rolled_rest: copies * trip > BATCH_COST,
        growth: 2 * copies * all().count() as u32,
    })
}

fn is_barrier(unit: &Unit, value: Value) -> bool {
    let waits_for_all = Effects::CONVERGENT | Effects::READS_MEMORY | Effects::WRITES_MEMORY;
    matches!(unit.body[value].op, Op::Nvvm(..))
        && unit.body[value].ty == Type::VOID
        && unit.context.effects(unit.body, value).contains(waits_for_all)
}

/// How many 32-bit operations an operation on integers stands for.
fn words(body: &Body, value: Value) -> u32 {
    match body[value].op {
        Op::Binary(_) | Op::Intrinsic(_) => {
            body[value].ty.int_bits().map_or(1, |bits| bits.div_ceil(32))
        }
        _ => 1,
    }
}
