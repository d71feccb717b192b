//! Gives each branch to a short block that never returns, such as a panic, its own copy of it.
//!
//! ptxas lets threads leave a region by such a block only if nothing else leads there. Otherwise it
//! finds no place for the region's other threads to reconverge.

use ptxc_ir::Op;

use crate::analysis::cost;
use crate::duplicate::{self, Copies};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "dead-ends", run };

/// The most that a block which is copied may cost, and the most instructions in it.
const COST: u32 = 12;
const INSTRUCTIONS: usize = 32;
/// Each edit reads whole phis and switches, so wider ones are left alone.
const EDGES: usize = 256;

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (context, body) = (unit.context, &mut *unit.body);
    let (mut copies, mut changed) = (Copies::default(), false);
    for &block in flow.graph.order() {
        let (instructions, from) = (body.instructions(block), flow.graph.predecessors(block));
        let is_copied = (2..=EDGES).contains(&from.len())
            && body[body.terminator(block)].op == Op::Unreachable
            && instructions.len() <= INSTRUCTIONS
            && instructions.iter().map(|&value| cost(body, value)).sum::<u32>() <= COST
            && instructions
                .iter()
                .all(|&value| duplicate::may_copy_to_other_path(context, body, value))
            && from.iter().all(|&from| body.successors(from).len() <= EDGES);
        if is_copied {
            from[1..].iter().for_each(|&from| copies.copy_path(body, from, &[block], None));
            changed = true;
        }
    }
    if changed {
        unit.edges_changed();
    }
    changed
}
