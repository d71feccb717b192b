//! Moves the loads of a loop's body, and what they need, ahead of the arithmetic between them, so
//! that they wait for memory together. ptxas tends to keep the order that it is given.

use ptxc_ir::{AddressSpace, Body, Effects, EntityRef, Op, Value};

use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "gather-loads", run };

/// The most bytes that are loaded together, each four of which hold a register meanwhile.
const BYTES: u64 = 128;

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (context, body) = (unit.context, &mut *unit.body);
    let (mut is_early, mut changed) = (Vec::new(), false);
    for &block in flow.graph.order() {
        if !body.successors(block).contains(&block) {
            continue;
        }
        is_early.resize(body.value_count(), false);
        let mut instructions = std::mem::take(body.instructions_mut(block));
        let stays = |&value: &Value| {
            let moves_freely = Effects::READS_MEMORY | Effects::ARGUMENT_MEMORY_ONLY;
            body[value].op.is_phi() || !moves_freely.contains(context.effects(body, value))
        };
        for stretch in instructions.split_mut(stays) {
            let mut bytes = 0;
            let fits = |_: &Value, &next: &Value| {
                let size = if is_far_load(body, next) {
                    context.types.store_size(body[next].ty)
                } else {
                    0
                };
                let fits = size == 0 || bytes + size.max(4) <= BYTES;
                bytes = size.next_multiple_of(4) + if fits { bytes } else { 0 };
                fits
            };
            for group in stretch.chunk_by_mut(fits) {
                changed |= gather(body, group, &mut is_early);
            }
        }
        *body.instructions_mut(block) = instructions;
    }
    changed
}

pub(crate) fn is_far_load(body: &Body, value: Value) -> bool {
    matches!(body[value].op, Op::Load(_))
        && matches!(
            body[body.operands(value)[0]].ty.address_space(),
            Some(AddressSpace::GLOBAL | AddressSpace::GENERIC)
        )
}

fn gather(body: &Body, group: &mut [Value], is_early: &mut [bool]) -> bool {
    group.iter().for_each(|&value| is_early[value.index()] = is_far_load(body, value));
    for &value in group.iter().rev() {
        if is_early[value.index()] {
            body.operands(value).iter().for_each(|operand| is_early[operand.index()] = true);
        }
    }
    let is_late = |value: &Value| !is_early[value.index()];
    let is_in_order = group.is_sorted_by_key(is_late);
    group.sort_by_key(is_late);
    !is_in_order
}
