//! Moves the loads of a loop's body, and what they need, ahead of the arithmetic and the unrelated
//! stores between them, so that they wait for memory together. ptxas tends to keep the order that it
//! is given, and knows less about what a store can reach.

use ptxc_ir::{AddressSpace, Body, Effects, EntityRef, Op, Value};
use smallvec::SmallVec;

use crate::analysis::alias::{Aliases, Region};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "gather-loads", run };

/// The most bytes that are loaded together, each four of which hold a register meanwhile.
const BYTES: u64 = 128;

/// The most stores that loads move above.
const STORES: usize = 8;

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (mut is_early, mut aliases, mut changed) = (Vec::new(), None, false);
    for &block in flow.graph.order() {
        if !unit.body.successors(block).contains(&block) {
            continue;
        }
        let aliases = aliases.get_or_insert_with(|| Aliases::new(unit));
        is_early.resize(unit.body.value_count(), false);
        let mut instructions = std::mem::take(unit.body.instructions_mut(block));
        let mut rest = &mut instructions[..];
        while !rest.is_empty() {
            let length = group_length(unit, aliases, rest);
            let group;
            (group, rest) = rest.split_at_mut(length.max(1));
            changed |= gather(unit.body, group, &mut is_early);
        }
        *unit.body.instructions_mut(block) = instructions;
    }
    changed
}

/// How many of the first instructions are such that any load among them can come before the rest.
fn group_length(unit: &Unit, aliases: &Aliases, instructions: &[Value]) -> usize {
    let (context, body) = (unit.context, &*unit.body);
    let (mut bytes, mut stores) = (0, SmallVec::<[Value; STORES]>::new());
    let fits = |&&value: &&Value| {
        let effects = context.effects(body, value) - Effects::ARGUMENT_MEMORY_ONLY;
        match body[value].op {
            Op::Phi(_) => false,
            Op::Store(_) if effects == Effects::WRITES_MEMORY && stores.len() < STORES => {
                stores.push(value);
                true
            }
            Op::Load(_) if effects == Effects::READS_MEMORY => {
                let is_first = bytes == 0;
                if is_far_load(body, value) {
                    bytes += context.types.store_size(body[value].ty).next_multiple_of(4);
                }
                // ptxas cannot move these back down if it runs short of registers.
                let most = if stores.is_empty() { BYTES } else { BYTES / 2 };
                let region = || Region::accessed_by(context, body, value).in_one_trip();
                (is_first || bytes <= most)
                    && !stores.iter().any(|&store| aliases.may_write(body, store, &region()))
            }
            _ => effects.is_empty() || effects == Effects::READS_MEMORY && stores.is_empty(),
        }
    };
    instructions.iter().take_while(fits).count()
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
