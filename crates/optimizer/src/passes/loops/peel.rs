//! Runs the first trip of a loop ahead of it, where a flag tells that trip from all others.

use ptxc_ir::{Op, Type, Unroll, Value};

use super::trips::{self, TripCopier};
use super::{Shape, innermost_loops, normalize};
use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{Level, cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "peel", run };

/// The most that a trip which is copied may cost.
const COST: u32 = 150;
/// How many phis that might be flags are looked at.
const FLAGS: usize = 8;

fn run(unit: &mut Unit) -> bool {
    if !unit.may_grow_from(Level::O2) {
        return false;
    }
    let Some(flow) = normalize(unit) else { return false };
    let mut shapes = innermost_loops(unit.body, &flow);
    shapes.retain(|shape| {
        has_first_trip_flag(unit, &flow, shape)
            && unit.body[unit.body.terminator(shape.latch)].op.unroll() == Unroll::Default
            && trips::may_copy(unit, &flow, shape, COST)
    });
    if shapes.is_empty() {
        return false;
    }
    let detached =
        duplicate::detach(unit, shapes.iter().map(|shape| flow.loops().blocks(shape.this)));
    let (body, mut copier) = (&mut *unit.body, TripCopier::new(&flow));
    for shape @ &Shape { preheader, header, latch, .. } in &shapes {
        copier.start(body, shape);
        copier.copy(body, shape, preheader);
        copier.finish(body);
        let (first, last) = (copier.block(header), copier.block(latch));
        cfg::retarget(body, preheader, header, first);
        cfg::retarget(body, last, first, header);
        cfg::set_unroll(body, body.terminator(last), Unroll::Default);
        for index in 0..body.phis(header).len() {
            let phi = body.instructions(header)[index];
            let carried = cfg::incoming_value(body, phi, latch);
            body.retain_incoming(phi, |from, _| from != preheader);
            cfg::add_incoming(body, phi, carried.map(|value| (last, copier.values.of(value))));
        }
    }
    unit.edges_changed();
    sroa::restore(unit, detached);
    true
}

/// Frontends keep such a flag in a byte as often as in a bit. A wider one is a number that is used up
/// in the first trip, as that of Rust's `skip` is.
fn has_first_trip_flag(unit: &Unit, flow: &Flow, shape: &Shape) -> bool {
    let body = &*unit.body;
    let is_tested = |phi: Value| {
        let blocks = flow.loops().blocks(shape.this).iter();
        let mut conditions =
            blocks.filter_map(|&block| body.operands(body.terminator(block)).first());
        conditions
            .any(|&test| matches!(body[test].op, Op::ICmp(_)) && body.operands(test)[0] == phi)
    };
    let settling = body.phis(shape.header).iter().filter(|&&phi| {
        cfg::incoming_value(body, phi, shape.latch)
            .is_some_and(|later| body.as_bits(later).is_some())
    });
    settling.take(FLAGS).any(|&phi| matches!(body[phi].ty, Type::I1 | Type::I8) || is_tested(phi))
}
