//! Makes a loop of a cycle with several entries. The other entries get a copy of the code that leads
//! from them to the first, in front of which a warp can then reconverge.

use ptxc_ir::{Block, Body, EntityRef, SecondaryMap, Unroll};

use super::EDGES;
use crate::analysis::cost;
use crate::duplicate::{self, Copies};
use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{Level, cfg};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "untangle", run };

/// How many cycles are looked at, each in time that is linear in the function's size.
const CYCLES: usize = 6;
/// The most that the copy for one cycle may cost, and the most instructions in it.
const COST: u32 = 300;
const INSTRUCTIONS: usize = 1200;

struct Plan {
    /// Whether each block is on the cycle.
    is_member: Vec<bool>,
    copied: Vec<Block>,
}

fn run(unit: &mut Unit) -> bool {
    let may_grow = unit.may_grow_from(Level::O2);
    let (mut refused, mut changed) = (Vec::new(), false);
    for _ in (0..CYCLES).filter(|_| may_grow) {
        let flow = unit.flow();
        let mut blocks = flow.graph.order().iter().copied();
        let Some(header) = blocks.find(|block| flow.is_tangled(*block) && !refused.contains(block))
        else {
            break;
        };
        let Some(plan) = plan(unit, &flow, header) else {
            refused.push(header);
            continue;
        };
        let detached = duplicate::detach(unit, plan.copied.iter().map(std::slice::from_ref));
        copy(unit.body, &flow, &plan);
        unit.edges_changed();
        sroa::restore(unit, detached);
        changed = true;
    }
    changed
}

/// Marks all that `next` leads to from `starts` through blocks that are `allowed`.
fn reach<'a>(
    flow: &Flow,
    starts: impl IntoIterator<Item = Block>,
    next: impl Fn(Block) -> &'a [Block],
    allowed: impl Fn(Block) -> bool,
) -> Vec<bool> {
    let (mut is_reached, mut pending) =
        (vec![false; flow.graph.block_count()], Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        if allowed(block) && !std::mem::replace(&mut is_reached[block.index()], true) {
            pending.extend(next(block));
        }
    }
    is_reached
}

fn plan(unit: &Unit, flow: &Flow, header: Block) -> Option<Plan> {
    let (body, graph) = (&*unit.body, &flow.graph);
    let successors = |block| body.successors(block);
    let is_later =
        reach(flow, [header], successors, |block| graph.rank(block) >= graph.rank(header));
    let is_member =
        reach(flow, [header], |block| graph.predecessors(block), |block| is_later[block.index()]);
    let is_inner = |block: Block| is_member[block.index()] && block != header;
    let is_entry =
        |&block: &Block| graph.predecessors(block).iter().any(|from| !is_member[from.index()]);
    let is_copied =
        reach(flow, graph.order().iter().copied().filter(is_entry), successors, is_inner);
    let copied: Vec<_> =
        graph.order().iter().copied().filter(|block| is_copied[block.index()]).collect();

    let all = || copied.iter().flat_map(|&block| body.instructions(block)).copied();
    let mut touched = copied.iter().flat_map(|&block| successors(block)).chain(&copied);
    let is_possible = !copied.is_empty()
        && all().nth(INSTRUCTIONS).is_none()
        && all().map(|value| cost(body, value)).sum::<u32>() <= COST
        && all().all(|value| duplicate::may_copy_to_other_path(unit.context, body, value))
        && touched.all(|&block| graph.predecessors(block).len() <= EDGES);
    is_possible.then_some(Plan { is_member, copied })
}

/// Each block is detached by itself, so only its own instructions use its values.
fn copy(body: &mut Body, flow: &Flow, Plan { is_member, copied }: &Plan) {
    let (mut values, mut blocks) = (Copies::default(), SecondaryMap::<Block, Option<Block>>::new());
    let mut made = Vec::new();
    for &block in copied {
        let copy = body.add_block();
        blocks[block] = Some(copy);
        for index in 0..body.instructions(block).len() {
            made.push(values.append_verbatim(body, copy, body.instructions(block)[index]));
        }
        cfg::set_unroll(body, body.terminator(copy), Unroll::Default);
    }
    for &value in &made {
        if body[value].op.is_phi() {
            body.retain_incoming(value, |from, _| {
                !is_member[from.index()] || blocks[from].is_some()
            });
        }
        values.rename_operands(body, value);
        body.blocks_of_mut(value)
            .iter_mut()
            .for_each(|block| *block = blocks[*block].unwrap_or(*block));
        body.hints.rename_repeating(value, |_, _| None);
    }
    for (&block, copy) in copied.iter().filter_map(|block| Some((block, blocks[*block]?))) {
        let mut targets = body.successors(block).to_vec();
        targets.retain(|&target| blocks[target].is_none());
        targets.sort_unstable();
        targets.dedup();
        for phi in targets.iter().flat_map(|&target| body.phis(target)).copied().collect::<Vec<_>>()
        {
            let entry = cfg::incoming_value(body, phi, block).map(|value| (copy, values.of(value)));
            cfg::add_incoming(body, phi, entry);
        }
        for &from in flow.graph.predecessors(block).iter().filter(|from| !is_member[from.index()]) {
            cfg::retarget(body, from, block, copy);
        }
        cfg::retain_predecessors(body, block, |from| is_member[from.index()]);
    }
}
