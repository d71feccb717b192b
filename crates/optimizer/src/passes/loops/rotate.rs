//! Moves a loop's test from its top to its bottom, with a copy in front: one branch per trip, and a
//! place before the loop that is reached only if the body runs.

use ptxc_ir::{Block, Body, Context, Op};

use super::{Shape, normalize};
use crate::analysis::cost;
use crate::duplicate::{self, Copies};
use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "rotate-loops", run };

/// The most that the copied test may cost.
const COST: u32 = 16;
/// Each edit reads whole phis, so wider joins are left alone.
const PREDECESSORS: usize = 64;

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let shapes = flow.loops().loops().filter_map(|this| Shape::of(unit.body, &flow, this));
    let chosen: Vec<_> =
        shapes.filter(|shape| is_worth_it(unit.context, unit.body, &flow, shape)).collect();
    if chosen.is_empty() {
        return false;
    }
    let detached =
        duplicate::detach(unit, chosen.iter().map(|shape| std::slice::from_ref(&shape.header)));
    let mut copies = Copies::default();
    for shape in chosen {
        // The test now runs at the end of the trip before its own.
        duplicate::separate_scopes(unit.body, [shape.header].into_iter());
        copies.copy_path(unit.body, shape.preheader, &[shape.header], None);
        duplicate::separate_scopes(unit.body, [shape.header].into_iter());
    }
    unit.edges_changed();
    sroa::restore(unit, detached);
    true
}

fn is_worth_it(context: &Context, body: &Body, flow: &Flow, shape: &Shape) -> bool {
    let test = body.instructions(shape.header);
    let is_narrow = |&target: &Block| flow.graph.predecessors(target).len() <= PREDECESSORS;
    matches!(body[body.terminator(shape.header)].op, Op::Branch(..))
        && matches!(body[body.terminator(shape.latch)].op, Op::Jump(..) | Op::Branch(..))
        && shape.exits_at(body, flow, shape.header)
        && !is_tested_last(body, flow, shape)
        && body.successors(shape.header).iter().all(is_narrow)
        && test.iter().map(|&value| cost(body, value)).sum::<u32>() <= COST
        && test.iter().all(|&value| duplicate::may_copy_to_other_path(context, body, value))
}

/// Whether the latch can leave the loop, or is empty and follows a block that can.
fn is_tested_last(body: &Body, flow: &Flow, shape: &Shape) -> bool {
    shape.exits_at(body, flow, shape.latch)
        || body.instructions(shape.latch).len() == 1
            && matches!(flow.graph.predecessors(shape.latch), &[from] if shape.exits_at(body, flow, from))
}
