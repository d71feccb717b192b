//! Computes the address of a guarded access ahead of its branch. ptxas turns such a branch into a
//! predicate, so that costs nothing, and behind it would load each address's scale once more.

use ptxc_ir::{CastOp, Op, Value};
use smallvec::SmallVec;

use crate::analysis::cost;
use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "guarded-addresses", run };

/// The most that a block costs which ptxas is sure to predicate.
const COST: u32 = 4;

fn run(unit: &mut Unit) -> bool {
    let (flow, body) = (unit.flow(), &mut *unit.body);
    let mut changed = false;
    for &arm in flow.graph.order() {
        let (&[head], &[join]) = (flow.graph.predecessors(arm), body.successors(arm)) else {
            continue;
        };
        let instructions = body.instructions(arm);
        if !body.successors(head).contains(&join)
            || instructions.len() > 4 * COST as usize
            || instructions.iter().map(|&value| cost(body, value)).sum::<u32>() > COST
        {
            continue;
        }
        let mut moved = SmallVec::<[Value; 4]>::new();
        for &value in instructions {
            let is_ready =
                |operand: &Value| moved.contains(operand) || !instructions.contains(operand);
            let is_address =
                matches!(body[value].op, Op::PtrAdd { .. } | Op::Cast(CastOp::SExt | CastOp::ZExt));
            if is_address
                && body.constant_step(value).is_none()
                && body.operands(value).iter().all(is_ready)
            {
                moved.push(value);
            }
        }
        changed |= !moved.is_empty();
        body.instructions_mut(arm).retain(|value| !moved.contains(value));
        cfg::append_before_terminator(body, head, moved);
    }
    changed
}
