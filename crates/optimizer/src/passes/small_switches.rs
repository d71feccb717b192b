//! Turns a switch with two cases into two branches, which is what PTX makes of it anyway. Other
//! passes can then make selects of them, and `match a.cmp(&b)` compares `a` and `b` themselves.

use ptxc_ir::{Block, Builder, IntPredicate, Op};

use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "small-switches", run };

/// Each edit reads whole phis, so wider joins are left alone.
const PREDECESSORS: usize = 32;

fn run(unit: &mut Unit) -> bool {
    let (flow, mut changed) = (unit.flow(), false);
    for &block in flow.graph.order() {
        let (switch, body) = (unit.body.terminator(block), &mut *unit.body);
        let (Op::Switch(_), &[tested, first, second], &[default, if_first, if_second]) =
            (body[switch].op, body.operands(switch), body.blocks_of(switch))
        else {
            continue;
        };
        let is_narrow = |&target: &Block| flow.graph.predecessors(target).len() <= PREDECESSORS;
        if if_first == if_second
            || if_first == default
            || if_second == default
            || ![default, if_second].iter().all(is_narrow)
        {
            continue;
        }
        let (rest, location) = (body.add_block(), body.location(switch));
        let mut builder = cfg::reopen(body, block);
        let is_first = builder.icmp(IntPredicate::Eq, tested, first);
        builder.branch(is_first, if_first, rest);
        let mut builder = Builder { body, block: rest, location };
        let is_second = builder.icmp(IntPredicate::Eq, tested, second);
        builder.branch(is_second, if_second, default);
        for target in [if_second, default] {
            cfg::rename_predecessor(body, target, block, rest);
        }
        changed = true;
    }
    if changed {
        unit.edges_changed();
    }
    changed
}
