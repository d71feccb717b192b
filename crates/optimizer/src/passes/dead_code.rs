//! Removes the instructions that nothing with an effect depends on.

use ptxc_ir::{Block, EntityRef, Value};

use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "dead-code", run };

pub(crate) fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (context, body) = (unit.context, &mut *unit.body);
    let mut live = vec![false; body.value_count()];
    // Going backwards meets each use before its definition, except for the phis of cycles.
    let mut passed_over = vec![false; body.value_count()];
    let (mut pending, mut kept) = (Vec::new(), 0);
    for &block in flow.graph.order().iter().rev() {
        for &value in body.instructions(block).iter().rev() {
            if !live[value.index()] && !context.must_execute(body, value) {
                passed_over[value.index()] = true;
                continue;
            }
            live[value.index()] = true;
            let mut next = Some(value);
            while let Some(user) = next {
                kept += 1;
                body.visit_operands(user, |operand| live[operand.index()] = true);
                if body.any_operand(user, |operand| passed_over[operand.index()]) {
                    let revive =
                        |operand: &&Value| std::mem::take(&mut passed_over[operand.index()]);
                    pending.extend(body.operands(user).iter().filter(revive));
                }
                next = pending.pop();
            }
        }
    }
    if kept == body.instruction_count() {
        return false;
    }
    for block in (0..body.block_count()).map(Block::new) {
        body.instructions_mut(block).retain(|value| live[value.index()]);
    }
    true
}
