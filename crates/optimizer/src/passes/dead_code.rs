//! Removes the instructions that nothing with an effect depends on.

use ptxc_ir::{Block, EntityRef};

use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "dead-code", run };

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unseen,
    Live,
    /// Going backwards meets each use before its definition, except for the phis of cycles.
    PassedOver,
}

pub(crate) fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (context, body) = (unit.context, &mut *unit.body);
    let mut states = vec![State::Unseen; body.value_count()];
    let (mut pending, mut kept) = (Vec::new(), 0);
    for &block in flow.graph.order().iter().rev() {
        for &value in body.instructions(block).iter().rev() {
            if states[value.index()] != State::Live && !context.must_execute(body, value) {
                states[value.index()] = State::PassedOver;
                continue;
            }
            states[value.index()] = State::Live;
            let mut next = Some(value);
            while let Some(user) = next {
                kept += 1;
                body.visit_operands(user, |operand| {
                    if std::mem::replace(&mut states[operand.index()], State::Live)
                        == State::PassedOver
                    {
                        pending.push(operand);
                    }
                });
                next = pending.pop();
            }
        }
    }
    if kept == body.instruction_count() {
        return false;
    }
    for block in (0..body.block_count()).map(Block::new) {
        body.instructions_mut(block).retain(|value| states[value.index()] == State::Live);
    }
    true
}
