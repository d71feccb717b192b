//! Unrolls loops: in full where the trip count is a small constant, and in part where it is a large one or
//! on request.
//!
//! One run takes the innermost loops that qualify. Simplifying the copies may qualify others.

use std::cell::LazyCell;

use ptxc_ir::{Block, Body, EntityRef, Flags, IntPredicate, Op, Type, Unroll};

use super::trip_count::{self, CountedExit};
use super::trips::TripCopier;
use super::unroll_policy::{Estimate, Estimator, TRIPS};
use super::{Homes, Shape, normalize};

use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{Level, cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "unroll", run: |unit| run(unit, false) };

/// Runs once no trip count can become known any more.
pub(crate) const PARTIAL_PASS: FunctionPass =
    FunctionPass { name: "unroll-partly", run: |unit| run(unit, true) };

/// How many instructions one run may add to a function.
const GROWTH: u32 = 150_000;
/// How many loops deep a loop may have others inside it.
const HEIGHT: u32 = 4;

struct Plan {
    shape: Shape,
    copies: u32,
    /// The exit that only the last copy can take.
    exit: Option<Block>,
    /// Whether the last copy always takes it.
    is_full: bool,
    /// See [`CountedExit::is_upper_bound`].
    is_upper_bound: bool,
    /// See [`CountedExit::last_count`].
    last_count: Option<u64>,
}

fn run(unit: &mut Unit, in_part: bool) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let plans = plan(unit, &flow, in_part);
    if plans.is_empty() {
        return false;
    }
    let detached =
        duplicate::detach(unit, plans.iter().map(|plan| flow.loops().blocks(plan.shape.this)));
    let mut unroller = Unroller { body: unit.body, flow: &flow, copier: TripCopier::new(&flow) };
    plans.iter().for_each(|plan| unroller.unroll(plan));
    unit.edges_changed();
    sroa::restore(unit, detached);
    true
}

fn plan(unit: &Unit, flow: &Flow, in_part: bool) -> Vec<Plan> {
    let (body, loops) = (&*unit.body, flow.loops());
    let homes = Homes::new(body, flow);
    let (mut plans, mut estimator, mut growth) =
        (Vec::new(), Estimator::new(unit, flow, &homes), 0u32);
    let mut heights = vec![0; loops.loops().len()];
    for this in loops.loops() {
        let shape = Shape::of(body, flow, this).filter(|_| heights[this.index()] < HEIGHT);
        let planned = shape.and_then(|shape| {
            let request = body[body.terminator(shape.latch)].op.unroll();
            let is_wanted = match request {
                Unroll::Disable | Unroll::Rare => false,
                Unroll::Default if in_part => {
                    heights[this.index()] == 0 && unit.options.level == Level::O3
                }
                _ => !in_part || matches!(request, Unroll::Count(_)),
            };
            if !is_wanted {
                return None;
            }
            // A loop with one counted exit does better without a test in each copy.
            if in_part
                && request != Unroll::Default
                && super::batch::is_candidate(unit, flow, &homes, &shape)
            {
                return None;
            }
            // Most loops have no constant count, and are spared the estimate.
            let has_inner_loop = heights[this.index()] > 0;
            let estimate = LazyCell::new(|| estimator.estimate(&shape, request, has_inner_loop));
            let limit = || {
                estimate.as_ref().map(|estimate| if in_part { TRIPS } else { estimate.trip_limit })
            };
            let counted = trip_count::find(unit, flow, &homes, &shape, limit);
            (counted.is_some() || in_part && request != Unroll::Default).then_some(())?;
            let estimate = estimate.as_ref()?;
            // Copies that each keep their test pay only by freeing a stack object.
            let counted =
                counted.filter(|exit| !exit.is_upper_bound || estimate.indexes_stack && !in_part);
            let plan = if in_part {
                partly(shape, request, estimate, counted)
            } else {
                in_full(shape, request, counted?)
            }?;
            growth = growth
                .checked_add(plan.copies * estimate.instructions)
                .filter(|&total| total <= GROWTH)?;
            Some(plan)
        });
        if let Some(parent) = loops.parent(this) {
            let height = if planned.is_some() { HEIGHT } else { heights[this.index()] + 1 };
            heights[parent.index()] = heights[parent.index()].max(height);
        }
        plans.extend(planned);
    }
    plans
}

fn in_full(shape: Shape, request: Unroll, exit: CountedExit) -> Option<Plan> {
    let whole_trips = exit.trips - u32::from(exit.block != shape.latch);
    let is_allowed = !matches!(request, Unroll::Count(count) if whole_trips > count.into());
    is_allowed.then_some(Plan {
        shape,
        copies: exit.trips,
        exit: Some(exit.block),
        is_full: true,
        is_upper_bound: exit.is_upper_bound,
        last_count: None,
    })
}

fn partly(
    shape: Shape,
    request: Unroll,
    estimate: &Estimate,
    counted: Option<CountedExit>,
) -> Option<Plan> {
    let copies = match request {
        Unroll::Count(count) => count.into(),
        _ => estimate.partial_copies(counted.filter(|exit| exit.block == shape.latch)?.trips)?,
    };
    let exit = counted.filter(|exit| exit.trips.is_multiple_of(copies));
    let (exit, last_count) = (exit.map(|exit| exit.block), exit.and_then(|exit| exit.last_count));
    Some(Plan { shape, copies, exit, is_full: false, is_upper_bound: false, last_count })
}

struct Unroller<'a> {
    body: &'a mut Body,
    flow: &'a Flow,
    copier: TripCopier<'a>,
}

impl Unroller<'_> {
    /// The loop's own blocks stay as the first trip.
    fn unroll(&mut self, plan: &Plan) {
        let (Shape { this, header, latch, .. }, loops) = (plan.shape, self.flow.loops());
        self.copier.start(self.body, &plan.shape);
        let request = self.body[self.body.terminator(latch)].op.unroll();
        cfg::set_unroll(self.body, self.body.terminator(latch), Unroll::Default);

        // The header, counted exit and latch of each trip.
        let mut trips = vec![(header, plan.exit, latch)];
        for _ in 1..plan.copies {
            self.copier.copy(self.body, &plan.shape, latch);
            let copy = |block: Block| self.copier.block(block);
            trips.push((copy(header), plan.exit.map(copy), copy(latch)));
        }
        self.copier.finish(self.body);

        let stays_if =
            plan.exit.is_some_and(|exit| loops.contains(this, self.body.successors(exit)[0]));
        let end = if plan.is_full { cfg::dead_end(self.body) } else { header };
        for (index, &(own_header, exit, own_latch)) in trips.iter().enumerate() {
            let next = trips.get(index + 1).map(|trip| trip.0);
            cfg::retarget(self.body, own_latch, own_header, next.unwrap_or(end));
            let is_decided = if next.is_some() { !plan.is_upper_bound } else { plan.is_full };
            if let Some(exit) = exit.filter(|_| is_decided) {
                let outcome = self.body.bits(Type::I1, (stays_if == next.is_some()).into());
                self.body.operands_mut(self.body.terminator(exit))[0] = outcome;
            }
        }
        if let (Some(count), Some(exit)) = (plan.last_count, trips[trips.len() - 1].1) {
            self.test_for_equality(exit, count, stays_if);
        }
        if matches!(request, Unroll::Count(_)) && plan.exit.is_some() && !plan.is_full {
            let last_latch = self.body.terminator(trips[trips.len() - 1].2);
            cfg::set_unroll(self.body, last_latch, Unroll::Disable);
        }
        for index in 0..self.body.phis(header).len() {
            let phi = self.body.instructions(header)[index];
            let carried = cfg::incoming_value(self.body, phi, latch).filter(|_| !plan.is_full);
            self.body.retain_incoming(phi, |from, _| from != latch);
            cfg::add_incoming(
                self.body,
                phi,
                carried.map(|value| (trips[trips.len() - 1].2, self.copier.values.of(value))),
            );
        }
    }

    /// Leaves at `exit` when the counter reaches `last_count`, which it has had in no earlier trip.
    /// ptxas leaves a loop with such a test alone, and would unroll any other all over again.
    fn test_for_equality(&mut self, exit: Block, last_count: u64, stays_if: bool) {
        let branch = self.body.terminator(exit);
        let counter = self.body.operands(self.body.operands(branch)[0])[0];
        let operands = [counter, self.body.bits(self.body[counter].ty, last_count)];
        let op = Op::ICmp(IntPredicate::Eq);
        let test =
            self.body.create(op, Type::I1, Flags::empty(), &operands, self.body.location(branch));
        cfg::append_before_terminator(self.body, exit, [test]);
        self.body.operands_mut(branch)[0] = test;
        if stays_if {
            self.body.blocks_of_mut(branch).reverse();
        }
    }
}
