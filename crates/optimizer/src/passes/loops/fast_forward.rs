//! Runs only the last trip of a loop that does nothing but count.
//!
//! The counters start at the values that they would have reached, so the body takes the right exit
//! with the right results by itself.

use ptxc_ir::{BinaryOp, Block, Body, CastOp, Effects, Op, Type};

use super::countdown::{self, Countdown};
use super::evolution::Evolution;
use super::{Homes, Shape, innermost_loops, normalize};
use crate::analysis::Reading;
use crate::analysis::sum::Sum;
use crate::cfg;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "fast-forward", run };

const EXITS: usize = 4;

struct Plan {
    shape: Shape,
    exits: Vec<Countdown>,
    /// The step of each phi in the header.
    steps: Vec<Sum>,
}

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let mut shapes = innermost_loops(unit.body, &flow);
    shapes.retain(|shape| is_idle(unit, &flow, shape));
    if shapes.is_empty() {
        return false;
    }
    let homes = Homes::new(unit.body, &flow);
    let evolution = |shape| Evolution::new(&unit.context.types, &flow, &homes, shape);
    let plans: Vec<_> =
        shapes.into_iter().filter_map(|shape| plan(unit.body, evolution(shape))).collect();
    plans.iter().for_each(|plan| apply(unit.body, plan));
    if !plans.is_empty() {
        unit.edges_changed();
    }
    !plans.is_empty()
}

fn is_idle(unit: &Unit, flow: &Flow, shape: &Shape) -> bool {
    flow.loops().blocks(shape.this).iter().all(|&block| {
        let instructions = unit.body.instructions(block);
        instructions[..instructions.len() - 1].iter().all(|&value| {
            let effects = unit.context.effects(unit.body, value);
            (Effects::READS_MEMORY | Effects::ARGUMENT_MEMORY_ONLY).contains(effects)
        })
    })
}

fn plan(body: &Body, mut evolution: Evolution) -> Option<Plan> {
    let (flow, shape) = (evolution.flow, evolution.shape);
    let blocks = flow.loops().blocks(shape.this).iter().copied();
    let exiting: Vec<Block> = blocks.filter(|&block| shape.exits_at(body, flow, block)).collect();
    (1..=EXITS).contains(&exiting.len()).then_some(())?;
    let exits = exiting.iter().map(|&block| Countdown::of(&mut evolution, body, block));
    let exits: Vec<_> = exits.collect::<Option<_>>()?;
    let is_sound =
        |exit: &Countdown| exit.is_certain && (exits.len() == 1 || !exit.needs_to_be_taken);
    exits.iter().all(is_sound).then_some(())?;
    let step = |&phi| Some(evolution.of(body, phi, Reading::Wrapping)?.step);
    let steps = body.phis(shape.header).iter().map(step).collect::<Option<_>>()?;
    Some(Plan { shape, exits, steps })
}

fn apply(body: &mut Body, Plan { shape, exits, steps }: &Plan) {
    cfg::before_terminator(body, shape.preheader, |builder| {
        let trips = countdown::fewest(builder, exits);
        for (index, step) in steps.iter().enumerate() {
            let phi = builder.body.instructions(shape.header)[index];
            let Some(first) = cfg::incoming_value(builder.body, phi, shape.preheader) else {
                continue;
            };
            let is_pointer = builder.body[phi].ty.has_ptr_lanes();
            let ty = if is_pointer { Type::I64 } else { builder.body[phi].ty };
            let mut each = step.emit(builder, ty);
            if step.as_constant().is_none() {
                // So may a step that is never taken.
                each = builder.plain(Op::Freeze, ty, &[each]);
            }
            let count = builder.resize(CastOp::ZExt, trips, ty);
            let gain = builder.binary(BinaryOp::Mul, count, each);
            let last = if is_pointer {
                builder.ptr_add(first, gain, 1)
            } else {
                builder.binary(BinaryOp::Add, first, gain)
            };
            builder.body.set_incoming(phi, &[shape.preheader], &[last]);
        }
    });
    let dead_end = cfg::dead_end(body);
    cfg::retarget(body, shape.latch, shape.header, dead_end);
    cfg::set_unroll(body, body.terminator(shape.latch), Default::default());
}
