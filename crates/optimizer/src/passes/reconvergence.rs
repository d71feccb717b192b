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

/// Whether more than one way would lead into much code, if edges went straight to where `fork`
/// sends them. `targets` has that place for each edge, or `None` where it is not known.
pub(super) fn is_lost(body: &Body, flow: &Flow, fork: Block, targets: &[Option<Block>]) -> bool {
    body.successors(fork).iter().any(|&successor| {
        let ways = targets.iter().filter(|target| target.is_none_or(|known| known == successor));
        ways.count() > 1 && !leaves_loop(flow, fork, successor) && !ends_soon(body, flow, successor)
    })
}

/// Threads wait for each other after a loop, however they leave it.
fn leaves_loop(flow: &Flow, from: Block, to: Block) -> bool {
    flow.loops().innermost(from).is_some_and(|this| !flow.loops().contains(this, to))
}

/// Whether little code lies between the start of `block` and the next join or the function's end.
fn ends_soon(body: &Body, flow: &Flow, mut block: Block) -> bool {
    let mut total = 0;
    for _ in 0..BLOCKS {
        let (instructions, last) = (body.instructions(block), body[body.terminator(block)].op);
        if flow.graph.predecessors(block).len() > 1 || last == Op::Unreachable {
            return true;
        }
        if instructions.len() > INSTRUCTIONS {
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
