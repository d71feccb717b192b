//! Turns a switch with a few cases into branches, which is what PTX makes of it anyway. Other
//! passes can then make selects of them, and `match a.cmp(&b)` compares `a` and `b` themselves.

use ptxc_ir::{Block, IntPredicate, Op};

use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "small-switches", run };

const CASES: usize = 3;
/// Each edit reads whole phis, so wider joins are left alone.
const PREDECESSORS: usize = 32;

fn run(unit: &mut Unit) -> bool {
    let (flow, mut changed) = (unit.flow(), false);
    for &block in flow.graph.order() {
        let (switch, body) = (unit.body.terminator(block), &mut *unit.body);
        let (Op::Switch(_), &[tested, ref cases @ ..], &[default, ref targets @ ..]) =
            (body[switch].op, body.operands(switch), body.blocks_of(switch))
        else {
            continue;
        };
        let all = body.blocks_of(switch);
        let is_simple = |(index, target): (usize, &Block)| {
            !all[..index].contains(target) && flow.graph.predecessors(*target).len() <= PREDECESSORS
        };
        if !(1..=CASES).contains(&cases.len()) || !all.iter().enumerate().all(is_simple) {
            continue;
        }
        let cases: Vec<_> = cases.iter().copied().zip(targets.iter().copied()).collect();
        let mut builder = cfg::reopen(body, block);
        for (case, target) in cases {
            let (rest, holds) =
                (builder.body.add_block(), builder.icmp(IntPredicate::Eq, tested, case));
            builder.branch(holds, target, rest);
            cfg::rename_predecessor(builder.body, target, block, builder.block);
            builder.block = rest;
        }
        builder.jump(default);
        cfg::rename_predecessor(builder.body, default, block, builder.block);
        changed = true;
    }
    if changed {
        unit.edges_changed();
    }
    changed
}
