//! Unrolls a loop whose trip count is known only when it starts, so that ptxas can batch its loads.
//!
//! A main loop runs several trips at a time, with a counter of its own and no test between them. The
//! trips left over run in straight code, in runs of a power of two, or else in a short loop.

use ptxc_ir::{
    BinaryOp, Block, Body, Builder, EntityRef, IntPredicate, Op, SecondaryMap, Unroll, Value,
};
use rustc_hash::FxHashMap;

use super::countdown::Countdown;
use super::evolution::Evolution;
use super::unroll_policy::{self, Batching};
use super::{Homes, Shape, funnel, innermost_loops, normalize};
use crate::cfg;
use crate::duplicate::{self, Copies};
use crate::passes::unreachable;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "unroll-at-run-time", run };

/// How many instructions one run may add to a function.
const GROWTH: u32 = 50_000;

struct Plan {
    shape: Shape,
    batching: Batching,
    /// How many times the back edge is taken.
    rounds: Value,
    /// The block after the loop. Its phis are all that other code uses of the loop.
    exit: Block,
}

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let homes = Homes::new(unit.body, &flow);
    let (mut chosen, mut growth) = (Vec::new(), 0);
    for shape in innermost_loops(unit.body, &flow) {
        if let Some((batching, countdown)) = qualify(unit, &flow, &homes, &shape)
            && growth + batching.growth <= GROWTH
        {
            growth += batching.growth;
            chosen.push((shape, batching, countdown));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    let body = &mut *unit.body;
    let prepare = |(shape, batching, countdown): (Shape, Batching, Countdown)| {
        let rounds =
            cfg::before_terminator(body, shape.preheader, |builder| countdown.emit(builder));
        let target = body.successors(shape.latch).iter().find(|&&target| target != shape.header)?;
        let exit = funnel(body, *target, &[shape.latch], |from| from == shape.latch);
        Some(Plan { shape, batching, rounds, exit })
    };
    let plans: Vec<_> = chosen.into_iter().filter_map(prepare).collect();
    close_loops(body, &flow, &homes, &plans);
    let (mut values, mut blocks) = (Copies::default(), SecondaryMap::new());
    for plan in &plans {
        Batcher::new(body, &flow, plan, &mut values, &mut blocks).run();
    }
    unit.edges_changed();
    unreachable::run(unit);
    true
}

/// Whether this pass would unroll the loop as it is.
pub(super) fn is_candidate(unit: &Unit, flow: &Flow, homes: &Homes, shape: &Shape) -> bool {
    qualify(unit, flow, homes, shape).is_some()
}

fn qualify(
    unit: &Unit,
    flow: &Flow,
    homes: &Homes,
    shape: &Shape,
) -> Option<(Batching, Countdown)> {
    let batching = unroll_policy::batching(unit, flow, shape)?;
    let mut evolution = Evolution::new(&unit.context.types, flow, homes, *shape);
    let countdown = Countdown::of(&mut evolution, unit.body, shape.latch)?;
    countdown.is_certain.then_some((batching, countdown))
}

/// Sends each value that is used after its loop through a phi in the loop's exit.
fn close_loops(body: &mut Body, flow: &Flow, homes: &Homes, plans: &[Plan]) {
    let mut plan_of = vec![None; flow.loops().loops().len()];
    plans
        .iter()
        .enumerate()
        .for_each(|(index, plan)| plan_of[plan.shape.this.index()] = Some(index));
    let (mut outputs, mut phis) = (FxHashMap::default(), vec![Vec::new(); plans.len()]);
    let mut close = |body: &mut Body, value: Value, user: Block| {
        let this = flow.loops().innermost(homes.of(value)?)?;
        let index = plan_of[this.index()].filter(|_| !flow.loops().contains(this, user))?;
        Some(*outputs.entry(value).or_insert_with(|| {
            let from = body.block_list(&[plans[index].shape.latch]);
            let phi = body.create(
                Op::Phi(from),
                body[value].ty,
                Default::default(),
                &[value],
                body.location(value),
            );
            phis[index].push(phi);
            phi
        }))
    };
    for block in (0..body.block_count()).map(Block::new) {
        for index in 0..body.instructions(block).len() {
            let user = body.instructions(block)[index];
            for place in 0..body.operands(user).len() {
                if let Some(phi) = close(body, body.operands(user)[place], block) {
                    body.operands_mut(user)[place] = phi;
                }
            }
        }
    }
    for (plan, phis) in plans.iter().zip(phis) {
        body.instructions_mut(plan.exit).splice(..0, phis);
    }
}

struct Batcher<'a> {
    builder: Builder<'a>,
    plan: &'a Plan,
    originals: &'a [Block],
    /// What a trip hands on: the next value of each phi in the header, then the other outputs.
    carried: Vec<Value>,
    /// The latest copy of each of those.
    state: Vec<Value>,
    values: &'a mut Copies,
    blocks: &'a mut SecondaryMap<Block, Option<Block>>,
}

impl<'a> Batcher<'a> {
    fn new(
        body: &'a mut Body,
        flow: &'a Flow,
        plan: &'a Plan,
        values: &'a mut Copies,
        blocks: &'a mut SecondaryMap<Block, Option<Block>>,
    ) -> Self {
        let Shape { this, preheader, header, latch } = plan.shape;
        let incoming = |from| -> Vec<_> {
            body.phis(header)
                .iter()
                .filter_map(|&phi| cfg::incoming_value(body, phi, from))
                .collect()
        };
        let (mut carried, mut state) = (incoming(latch), incoming(preheader));
        for index in 0..body.phis(plan.exit).len() {
            let output = body.operands(body.instructions(plan.exit)[index])[0];
            if !carried.contains(&output) {
                carried.push(output);
                state.push(body.constant(Op::Poison, body[output].ty));
            }
        }
        body.instructions_mut(preheader).pop();
        let builder =
            Builder { location: body.location(body.terminator(latch)), body, block: preheader };
        Self { builder, plan, originals: flow.loops().blocks(this), carried, state, values, blocks }
    }

    fn run(mut self) {
        let Plan {
            batching: Batching { copies, is_requested, has_rolled_rest, .. },
            rounds,
            exit,
            ..
        } = *self.plan;
        // The trips wrap to 0 only at a power of two, and the main loop's counter then wraps alike.
        let trips = self.builder.binary_constant(BinaryOp::Add, rounds, 1);
        let rest = if copies.is_power_of_two() {
            self.builder.binary_constant(BinaryOp::And, trips, u64::from(copies) - 1)
        } else {
            let short = self.builder.binary_constant(BinaryOp::URem, rounds, copies.into());
            let up = self.builder.binary_constant(BinaryOp::Add, short, 1);
            self.builder.binary_constant(BinaryOp::URem, up, copies.into())
        };
        let is_long = self.compare(IntPredicate::Uge, rounds, u64::from(copies) - 1);
        self.only_if(is_long, |this| {
            let whole = this.builder.binary(BinaryOp::Sub, trips, rest);
            this.repeat(
                whole,
                copies,
                if is_requested { Unroll::Disable } else { Unroll::Default },
            );
        });
        let rest = self.builder.resize(ptxc_ir::CastOp::ZExt, rest, ptxc_ir::Type::I32);
        let has_rest = self.compare(IntPredicate::Ne, rest, 0);
        self.only_if(has_rest, |this| match copies {
            2 => this.trips(1),
            _ if has_rolled_rest => this.repeat(rest, 1, Unroll::Default),
            _ => (0..=(copies - 1).ilog2()).rev().for_each(|power| {
                let bit = this.builder.binary_constant(BinaryOp::And, rest, 1 << power);
                let is_set = this.compare(IntPredicate::Ne, bit, 0);
                this.only_if(is_set, |this| this.trips(1 << power));
            }),
        });
        self.builder.jump(exit);
        let body = self.builder.body;
        for index in 0..body.phis(exit).len() {
            let phi = body.instructions(exit)[index];
            let place = self.carried.iter().position(|&carried| carried == body.operands(phi)[0]);
            body.set_incoming(phi, &[self.builder.block], &[self.state[place.unwrap_or_default()]]);
        }
    }

    fn compare(&mut self, predicate: IntPredicate, left: Value, right: u64) -> Value {
        let right = self.builder.constant(self.builder.body[left].ty, right);
        self.builder.icmp(predicate, left, right)
    }

    fn only_if(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let (head, before) = (self.builder.block, self.state.clone());
        let [arm, join] = [(); 2].map(|()| self.builder.body.add_block());
        self.builder.branch(condition, arm, join);
        self.builder.block = arm;
        then(self);
        self.builder.jump(join);
        let tail = std::mem::replace(&mut self.builder.block, join);
        for (now, before) in self.state.iter_mut().zip(before) {
            *now = self.builder.phi(self.builder.body[before].ty, &[head, tail], &[before, *now]);
        }
    }

    /// A loop that runs `count` trips, `copies` at a time.
    fn repeat(&mut self, count: Value, copies: u32, request: Unroll) {
        let [header, after] = [(); 2].map(|()| self.builder.body.add_block());
        self.builder.jump(header);
        let preheader = std::mem::replace(&mut self.builder.block, header);
        let mut phi =
            |first: Value| self.builder.phi(self.builder.body[first].ty, &[preheader], &[first]);
        let left = phi(count);
        self.state.iter_mut().for_each(|value| *value = phi(*value));
        let phis = self.state.clone();
        self.trips(copies);
        let fewer =
            self.builder.binary_constant(BinaryOp::Add, left, u64::from(copies).wrapping_neg());
        // ptxas would unroll a loop with any other test all over again.
        let is_done = self.compare(IntPredicate::Eq, fewer, 0);
        let branch = self.builder.branch(is_done, after, header);
        cfg::set_unroll(self.builder.body, branch, request);
        let latch = std::mem::replace(&mut self.builder.block, after);
        for (phi, &next) in phis.into_iter().zip(&self.state).chain([(left, &fewer)]) {
            cfg::add_incoming(self.builder.body, phi, [(latch, next)]);
        }
    }

    /// Appends copies of the loop's body without its last branch.
    fn trips(&mut self, count: u32) {
        let (Shape { header, latch, .. }, body) = (self.plan.shape, &mut *self.builder.body);
        let mut copied = Vec::new();
        for _ in 0..count {
            self.values.clear();
            body.phis(header)
                .iter()
                .zip(&self.state)
                .for_each(|(&phi, &value)| self.values.set(phi, value));
            for &block in self.originals {
                let copy = if block == header { self.builder.block } else { body.add_block() };
                self.blocks[block] = Some(copy);
                let first = if block == header { body.phis(block).len() } else { 0 };
                for index in first..body.instructions(block).len() - usize::from(block == latch) {
                    copied.push(self.values.append_verbatim(
                        body,
                        copy,
                        body.instructions(block)[index],
                    ));
                }
            }
            duplicate::separate_scopes_of(body, &copied);
            for value in copied.drain(..) {
                self.values.rename_operands(body, value);
                body.blocks_of_mut(value)
                    .iter_mut()
                    .for_each(|block| *block = self.blocks[*block].unwrap_or(*block));
            }
            self.builder.block = self.blocks[latch].unwrap_or(latch);
            self.state = self.carried.iter().map(|&value| self.values.of(value)).collect();
        }
    }
}
