//! Gives a loop with several counted exits a copy with one, which runs all trips that reach the end
//! of the body and can be unrolled. The loop itself is left with the last trip.

use ptxc_ir::{BinaryOp, Block, Body, Builder, IntPredicate, Value};
use smallvec::SmallVec;

use super::checks::fails_at;
use super::countdown::{self, Countdown};
use super::evolution::Evolution;
use super::trips::{self, TripCopier};
use super::{Homes, Shape, innermost_loops, normalize};
use crate::gpu::gather_loads::is_far_load;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{Level, cfg};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "whole-trips", run };

/// The most that a loop which is copied may cost, and the most exits from it.
const COST: u32 = 48;
const EXITS: usize = 3;

struct Plan {
    shape: Shape,
    exits: SmallVec<[Block; EXITS]>,
    countdowns: Vec<Countdown>,
}

fn run(unit: &mut Unit) -> bool {
    if !unit.may_grow_from(Level::O3) {
        return false;
    }
    let Some(flow) = normalize(unit) else { return false };
    let mut homes = None;
    let plan = |shape: Shape| {
        let (body, blocks) = (&*unit.body, flow.loops().blocks(shape.this));
        let exits = blocks.iter().copied().filter(|&block| shape.exits_at(body, &flow, block));
        let exits: SmallVec<[_; EXITS]> = exits.collect();
        let is_wanted = (2..=EXITS).contains(&exits.len())
            && exits.iter().all(|&exit| !fails_at(body, exit))
            && trips::may_copy(unit, &flow, &shape, COST)
            && blocks
                .iter()
                .flat_map(|&block| body.instructions(block))
                .any(|&value| is_far_load(body, value));
        is_wanted.then_some(())?;
        let homes = homes.get_or_insert_with(|| Homes::new(body, &flow));
        let mut evolution = Evolution::new(&unit.context.types, &flow, homes, shape);
        let countdowns = exits.iter().map(|&exit| Countdown::of(&mut evolution, body, exit));
        Some(Plan { shape, countdowns: countdowns.collect::<Option<_>>()?, exits })
    };
    let plans: Vec<_> = innermost_loops(unit.body, &flow).into_iter().filter_map(plan).collect();
    if plans.is_empty() {
        return false;
    }
    let mut copier = TripCopier::new(&flow);
    plans.iter().for_each(|plan| split(unit.body, &flow, &mut copier, plan));
    unit.edges_changed();
    true
}

fn split(body: &mut Body, flow: &Flow, copier: &mut TripCopier, plan: &Plan) {
    let Shape { this, preheader, header, latch } = plan.shape;
    copier.start(body, &plan.shape);
    copier.copy_loop(body, &plan.shape);
    let request = body[body.terminator(latch)].op.unroll();
    cfg::set_unroll(body, body.terminator(latch), Default::default());
    // The exits' phis have no entries for the copy, which never gets to them.
    for &exit in &plan.exits {
        let mut targets = body.successors(exit).iter().copied();
        if let Some(inside) = targets.find(|&target| flow.loops().contains(this, target)) {
            cfg::reopen(body, copier.block(exit)).jump(copier.block(inside));
        }
    }
    let (first, last) = (copier.block(header), copier.block(latch));
    let mut builder = cfg::reopen(body, preheader);
    let trips = countdown::fewest(&mut builder, &plan.countdowns);
    let ty = builder.body[trips].ty;
    branch_on_zero(&mut builder, trips, [header, first]);

    let left = cfg::after_phis(body, first, |builder| builder.phi(ty, &[preheader], &[trips]));
    let mut builder = cfg::reopen(body, last);
    let fewer = builder.binary_constant(BinaryOp::Add, left, u64::MAX);
    let branch = branch_on_zero(&mut builder, fewer, [header, first]);
    cfg::set_unroll(body, branch, request);
    cfg::add_incoming(body, left, [(last, fewer)]);
    for index in 0..body.phis(header).len() {
        let phi = body.instructions(header)[index];
        let carried = cfg::incoming_value(body, phi, latch);
        cfg::add_incoming(body, phi, carried.map(|value| (last, copier.values.of(value))));
    }
}

fn branch_on_zero(builder: &mut Builder, count: Value, [if_zero, otherwise]: [Block; 2]) -> Value {
    let zero = builder.constant(builder.body[count].ty, 0);
    let is_zero = builder.icmp(IntPredicate::Eq, count, zero);
    builder.branch(is_zero, if_zero, otherwise)
}
