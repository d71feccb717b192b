//! Runs the first trip of a loop ahead of it, where a flag tells that trip from all others.

use ptxc_ir::{FunctionAttributes, Op, Type, Unroll, Value};

use super::trips::TripCopier;
use super::{Shape, innermost_loops, normalize};
use crate::analysis::cost;
use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{Level, cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "peel", run };

/// The most that a trip which is copied may cost, and the most instructions in it.
const COST: u32 = 150;
const INSTRUCTIONS: usize = 600;

fn run(unit: &mut Unit) -> bool {
    if unit.options.level < Level::O2
        || unit.function.attributes.contains(FunctionAttributes::OPT_SIZE)
    {
        return false;
    }
    let Some(flow) = normalize(unit) else { return false };
    let mut shapes = innermost_loops(unit.body, &flow);
    shapes.retain(|shape| has_first_trip_flag(unit, shape) && may_peel(unit, &flow, shape));
    if shapes.is_empty() {
        return false;
    }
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
    sroa::run(unit);
    true
}

/// Frontends keep such a flag in a byte as often as in a bit.
fn has_first_trip_flag(unit: &Unit, shape: &Shape) -> bool {
    let body = &*unit.body;
    body.phis(shape.header).iter().any(|&phi| {
        let later = cfg::incoming_value(body, phi, shape.latch);
        matches!(body[phi].ty, Type::I1 | Type::I8)
            && later.is_some_and(|later| body.as_bits(later).is_some())
    })
}

fn may_peel(unit: &Unit, flow: &Flow, shape: &Shape) -> bool {
    let (context, body) = (unit.context, &*unit.body);
    let all = || flow.loops().blocks(shape.this).iter().flat_map(|&block| body.instructions(block));
    let is_plain = |&value: &Value| {
        !matches!(body[value].op, Op::Asm(_))
            && duplicate::may_copy_to_other_path(context, body, value)
    };
    body[body.terminator(shape.latch)].op.unroll() == Unroll::Default
        && all().nth(INSTRUCTIONS).is_none()
        && all().all(is_plain)
        && all().map(|&value| cost(body, value)).sum::<u32>() <= COST
        && !shape.exits_to_wide_phis(body, flow)
}
