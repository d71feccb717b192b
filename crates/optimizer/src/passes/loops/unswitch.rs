//! Gives each outcome of a test that never changes in a loop its own copy of that loop. Kernels
//! test their options in inner loops, where each branch keeps the loads around it apart.

use ptxc_ir::{Block, Body, Op, Type, Value};
use smallvec::SmallVec;

use super::trips::{self, TripCopier};
use super::{Homes, Shape, innermost_loops, normalize};
use crate::analysis::uniformity::Uniformity;
use crate::passes::{sroa, unreachable};
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{Level, cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "unswitch", run };

/// The most that a loop which is copied may cost.
const COST: u32 = 160;
/// The most cases of a switch that get a copy each.
const CASES: usize = 4;
/// How many loops of a function one run copies.
const LOOPS: usize = 16;

struct Plan {
    shape: Shape,
    tested: Value,
    /// The constants that get a copy each. The loop itself keeps all other values.
    cases: SmallVec<[Value; CASES]>,
}

fn run(unit: &mut Unit) -> bool {
    if !unit.may_grow_from(Level::O3) {
        return false;
    }
    let Some(flow) = normalize(unit) else { return false };
    let plans = plan(unit, &flow);
    if plans.is_empty() {
        return false;
    }
    let detached =
        duplicate::detach(unit, plans.iter().map(|plan| flow.loops().blocks(plan.shape.this)));
    let mut copier = TripCopier::new(&flow);
    plans.iter().for_each(|plan| unswitch(unit.body, &flow, &mut copier, plan));
    unit.edges_changed();
    unreachable::run(unit);
    sroa::restore(unit, detached);
    true
}

fn plan(unit: &mut Unit, flow: &Flow) -> Vec<Plan> {
    let mut shapes = innermost_loops(unit.body, flow);
    shapes.retain(|shape| shape.header != shape.latch && trips::may_copy(unit, flow, shape, COST));
    if shapes.is_empty() {
        return Vec::new();
    }
    let truth = unit.body.bits(Type::I1, 1);
    let (body, homes) = (&*unit.body, Homes::new(unit.body, flow));
    let mut uniformity = None;
    let plan = |shape: Shape| {
        flow.loops().blocks(shape.this).iter().find_map(|&block| {
            let test = body.terminator(block);
            let (&tested, cases) = body.operands(test).split_first()?;
            // Threads that disagree would run the copies one after the other. A result of another
            // loop may be about to move to the stack.
            let is_fixed = homes.of(tested).is_none_or(|home| {
                flow.loops().innermost(home).is_some_and(|outer| {
                    outer != shape.this && flow.loops().contains(outer, shape.header)
                })
            });
            let is_wanted = is_fixed
                && !body[tested].op.is_constant()
                && cases.len() <= CASES
                && cases.iter().all(|&case| body.as_bits(case).is_some())
                && !uniformity.get_or_insert_with(|| Uniformity::new(unit, flow)).varies(tested);
            let cases = if matches!(body[test].op, Op::Switch(_)) { cases } else { &[truth] };
            (is_wanted && !cases.is_empty()).then(|| Plan { shape, tested, cases: cases.into() })
        })
    };
    shapes.into_iter().filter_map(plan).take(LOOPS).collect()
}

fn unswitch(body: &mut Body, flow: &Flow, copier: &mut TripCopier, plan: &Plan) {
    let &Plan { ref shape, tested, ref cases } = plan;
    let blocks = flow.loops().blocks(shape.this);
    let mut targets = SmallVec::<[Block; CASES + 1]>::from_elem(shape.header, 1);
    copier.start(body, shape);
    for &case in cases {
        copier.values.set(tested, case);
        copier.copy_loop(body, shape);
        targets.push(copier.block(shape.header));
    }
    copier.finish(body);

    let is_flag = body[tested].ty == Type::I1 && cases.len() == 1;
    if is_flag {
        let other = body.bits(Type::I1, (body.as_bits(cases[0]) == Some(0)).into());
        copier.values.clear();
        copier.values.set(tested, other);
        for &block in blocks {
            for index in 0..body.instructions(block).len() {
                copier.values.rename_operands(body, body.instructions(block)[index]);
            }
        }
    } else {
        blocks.iter().for_each(|&block| drop_cases(body, block, tested, cases));
    }

    let mut builder = cfg::reopen(body, shape.preheader);
    // The loop may never have come to its test, which may then be of poison.
    let frozen = builder.plain(Op::Freeze, builder.body[tested].ty, &[tested]);
    if is_flag && builder.body.as_bits(cases[0]) == Some(1) {
        builder.branch(frozen, targets[1], targets[0]);
    } else {
        let operands: SmallVec<[Value; CASES + 1]> =
            [frozen].into_iter().chain(cases.clone()).collect();
        builder.switch(&targets, &operands);
    }
}

/// Takes `cases` out of the switch on `tested` that ends `block`, if one does.
fn drop_cases(body: &mut Body, block: Block, tested: Value, cases: &[Value]) {
    let switch = body.terminator(block);
    if !matches!(body[switch].op, Op::Switch(_)) || body.operands(switch)[0] != tested {
        return;
    }
    let before = SmallVec::<[Block; CASES + 1]>::from_slice(body.successors(block));
    body.retain_incoming(switch, |_, case| !cases.contains(&case));
    for target in before {
        if !body.successors(block).contains(&target) {
            cfg::retain_predecessors(body, target, |from| from != block);
        }
    }
    if let &[only] = body.successors(block) {
        cfg::keep_only_edge(body, block, only);
    }
}
