//! Whether a warp can do without a join.
//!
//! ptxas brings a warp's threads together again only in a block that all of them pass. Where edges
//! skip a join, the code after it runs once for each of them.

use ptxc_ir::{Block, Body, Op};

use crate::analysis::cost;
use crate::unit::Flow;

/// The most blocks, instructions and cost that groups of threads may run one after another.
const BLOCKS: usize = 4;
const INSTRUCTIONS: usize = 64;
const COST: u32 = 12;
/// How many blocks are searched for the places where threads part and meet.
const REGION: usize = 32;

/// Whether more than one way would lead into much code, if the edges into `path` went straight to
/// where it sends them. `targets` has that place for each edge, or `None` where it is not known.
pub(super) fn is_lost(body: &Body, flow: &Flow, path: &[Block], targets: &[Option<Block>]) -> bool {
    let (join, fork) = (path[0], path[path.len() - 1]);
    body.successors(fork).iter().any(|&successor| {
        let edges = flow.graph.predecessors(join).iter().zip(targets);
        let mut ways = edges.filter(|(_, target)| target.is_none_or(|known| known == successor));
        !leaves_loop(flow, fork, successor)
            && !ends_soon(body, flow, fork, successor)
            && ways.next().is_some_and(|(&from, _)| {
                ways.next().is_some() || !arrives_together(body, flow, from, join)
            })
    })
}

/// Whether the threads that reach `join` through `from` have met again wherever they parted.
fn arrives_together(body: &Body, flow: &Flow, from: Block, join: Block) -> bool {
    let (dominators, loops) = (flow.dominators(), flow.loops());
    let (mut block, mut above) = (join, from);
    for _ in 0..REGION {
        let left = loops.innermost(above).filter(|&this| !loops.contains(this, block));
        let is_merge = block != join
            && flow.graph.predecessors(block).len() > 1
            && !flow.is_cycle_header(block);
        let start = left.map(|this| loops.header(this)).or(is_merge.then_some(above));
        if start.is_some_and(|start| {
            !all_lead_to(body, flow, start, block) || block == join && left.is_some()
        }) {
            return false;
        }
        match dominators.parent(above) {
            Some(next) if Some(above) != dominators.parent(join) => (block, above) = (above, next),
            _ => return true,
        }
    }
    false
}

/// Whether every way from `start` soon comes to `end`, or to no good end at all.
fn all_lead_to(body: &Body, flow: &Flow, start: Block, end: Block) -> bool {
    let (first, last) = (flow.graph.rank(start), flow.graph.rank(end));
    if !(first..first + u128::BITS).contains(&last) {
        return false;
    }
    // One bit for each block from `start` on.
    let mut reached = 1u128;
    for (place, &block) in flow.graph.order()[first as usize..last as usize].iter().enumerate() {
        if reached >> place & 1 == 0 {
            continue;
        }
        if body[body.terminator(block)].op == Op::Return || body.successors(block).len() > REGION {
            return false;
        }
        for &successor in body.successors(block) {
            match flow.graph.rank(successor) {
                rank if (first..=last).contains(&rank) => reached |= 1 << (rank - first),
                _ if body[body.terminator(successor)].op == Op::Unreachable => {}
                _ => return false,
            }
        }
    }
    true
}

/// Threads wait for each other after a loop, however they leave it.
fn leaves_loop(flow: &Flow, from: Block, to: Block) -> bool {
    flow.loops().innermost(from).is_some_and(|this| !flow.loops().contains(this, to))
}

/// Whether little code lies between the start of `block` and the end of the function or of a loop's
/// trip, or a place where all ways from `fork` meet.
fn ends_soon(body: &Body, flow: &Flow, fork: Block, mut block: Block) -> bool {
    let mut total = 0;
    for _ in 0..BLOCKS {
        let (instructions, last) = (body.instructions(block), body[body.terminator(block)].op);
        if last == Op::Unreachable
            || flow.graph.rank(block) <= flow.graph.rank(fork)
            || flow.graph.predecessors(block).len() > 1 && all_lead_to(body, flow, fork, block)
        {
            return true;
        }
        let is_call = |&value: &ptxc_ir::Value| matches!(body[value].op, Op::Call(_));
        if instructions.len() > INSTRUCTIONS || instructions.iter().any(is_call) {
            return false;
        }
        total += instructions.iter().map(|&value| cost(body, value)).sum::<u32>();
        match last {
            _ if total > COST => return false,
            Op::Jump(next, _) => block = next,
            _ => return last == Op::Return,
        }
    }
    false
}
