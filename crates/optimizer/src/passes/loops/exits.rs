//! Leads all ways out of a loop through one block, where much code follows one of them.
//!
//! ptxas brings a warp together only where the ways meet. Without that block, the code runs again
//! for each trip in which some threads leave.

use ptxc_ir::{Block, Body, Builder, Op, Type, Value};
use smallvec::SmallVec;

use super::{Shape, funnel, innermost_loops, normalize};
use crate::analysis::cost;
use crate::analysis::uniformity::Uniformity;
use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "join-exits", run };

/// The most ways that are joined.
const EXITS: usize = 4;
/// What code must cost to be worth the join.
const COST: u32 = 32;
/// How many blocks after an exit are looked at.
const BLOCKS: usize = 16;

/// A block of the loop, and the one outside that it can go to.
type Edges = SmallVec<[(Block, Block); EXITS]>;

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let (body, mut uniformity) = (&*unit.body, None);
    let plan = |shape: Shape| {
        let edges = ways_out(body, &flow, &shape)?;
        let mut diverges = |&(from, _): &(Block, Block)| {
            let uniformity = uniformity.get_or_insert_with(|| Uniformity::new(unit, &flow));
            uniformity.varies(body.terminator(from))
        };
        (edges.iter().any(|&(_, to)| leads_to_much_code(body, &flow, to))
            && !shape.exits_to_wide_phis(body, &flow)
            && edges.iter().any(&mut diverges))
        .then_some((shape, edges))
    };
    let mut plans: Vec<_> = innermost_loops(body, &flow).into_iter().filter_map(plan).collect();
    if plans.is_empty() {
        return false;
    }
    // Each edge gets a block, in which its target's phis read what the loop has left.
    for (from, to) in plans.iter_mut().flat_map(|plan| &mut plan.1) {
        *to = funnel(unit.body, *to, &[*from], |other| other == *from);
    }
    let detached =
        duplicate::detach(unit, plans.iter().map(|plan| flow.loops().blocks(plan.0.this)));
    plans.iter().for_each(|plan| join(unit.body, &plan.1));
    unit.edges_changed();
    sroa::restore(unit, detached);
    true
}

/// The edges by which threads go on to more than their end, if there are several.
fn ways_out(body: &Body, flow: &Flow, shape: &Shape) -> Option<Edges> {
    let mut edges = Edges::new();
    for &from in flow.loops().blocks(shape.this) {
        for &to in body.successors(from) {
            let is_end = matches!(
                (body[body.terminator(to)].op, body.instructions(to).len()),
                (Op::Unreachable, _) | (Op::Return, 1)
            );
            if !flow.loops().contains(shape.this, to) && !is_end && !edges.contains(&(from, to)) {
                (edges.len() < EXITS).then(|| edges.push((from, to)))?;
            }
        }
    }
    edges.iter().any(|edge| edge.1 != edges[0].1).then_some(edges)
}

/// Whether a loop or much else can be reached only by the one edge into `block`.
fn leads_to_much_code(body: &Body, flow: &Flow, block: Block) -> bool {
    let below = flow.dominators().subtree(block);
    let all = below.iter().take(BLOCKS).flat_map(|&block| body.instructions(block));
    flow.graph.predecessors(block).len() == 1
        && (below.iter().take(BLOCKS).any(|&block| flow.is_cycle_header(block))
            || all.take(4 * COST as usize).map(|&value| cost(body, value)).sum::<u32>() > COST)
}

fn join(body: &mut Body, edges: &Edges) {
    let (block, location) = (body.add_block(), body.location(body.terminator(edges[0].0)));
    let mut sources = SmallVec::<[Block; EXITS]>::new();
    let mut numbers = SmallVec::<[Value; EXITS]>::new();
    for (number, &(from, to)) in (0..).zip(edges) {
        // Two edges may start in one block.
        let step = body.add_block();
        Builder { body, block: step, location }.jump(block);
        cfg::retarget(body, from, to, step);
        sources.push(step);
        numbers.push(body.bits(Type::I32, number));
    }
    let mut builder = Builder { body, block, location };
    numbers[0] = builder.phi(Type::I32, &sources, &numbers);
    let targets: SmallVec<[Block; EXITS]> = edges.iter().map(|edge| edge.1).collect();
    builder.switch(&targets, &numbers);
}
