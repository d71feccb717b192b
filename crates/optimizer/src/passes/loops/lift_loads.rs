//! Moves the loads that every trip of a loop makes above the branches before them, so that they wait
//! for memory together. In an unrolled loop, those are the loads that each copy's branch tests.

use ptxc_ir::{Block, Effects, EntityRef, Value};
use smallvec::{SmallVec, smallvec};

use super::{Homes, Shape, innermost_loops, normalize};
use crate::analysis::is_speculatable;
use crate::cfg;
use crate::gpu::gather_loads::is_far_load;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "lift-loads", run };

/// The most bytes that move to one block, each four of which hold a register meanwhile.
const BYTES: u64 = 32;
/// The most instructions that move for one load.
const INSTRUCTIONS: usize = 12;

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let mut shapes = innermost_loops(unit.body, &flow);
    shapes.retain(|shape| shape.header != shape.latch);
    if shapes.is_empty() {
        return false;
    }
    let mut homes = Homes::new(unit.body, &flow);
    shapes.iter().fold(false, |changed, shape| lift(unit, &flow, &mut homes, shape) | changed)
}

fn lift(unit: &mut Unit, flow: &Flow, homes: &mut Homes, shape: &Shape) -> bool {
    let mut blocks = flow.loops().blocks(shape.this).to_vec();
    blocks.sort_unstable_by_key(|&block| flow.graph.rank(block));
    // The block that loads can move to, since nothing but reads has come after it, and its room.
    let (mut target, mut changed) = (None::<(Block, u64)>, false);
    for block in blocks {
        let is_in_every_trip = flow.dominators().dominates(block, shape.latch);
        for index in 0..unit.body.instructions(block).len() - 1 {
            let value = unit.body.instructions(block)[index];
            let only_reads = Effects::READS_MEMORY | Effects::ARGUMENT_MEMORY_ONLY;
            if !only_reads.contains(unit.context.effects(unit.body, value)) {
                target = None;
            } else if let Some((above, room)) = target.filter(|_| is_in_every_trip)
                && is_far_load(unit.body, value)
                && let Some(code) = code_for(unit, flow, homes, value, above)
            {
                let size = unit.context.types.store_size(unit.body[value].ty).next_multiple_of(4);
                target = room.checked_sub(size).map(|room| (above, room));
                if target.is_some() {
                    code.iter().for_each(|value| homes.0[value.index()] = Some(above));
                    cfg::append_before_terminator(unit.body, above, code);
                    changed = true;
                }
            }
        }
        if shape.exits_at(unit.body, flow, block) {
            target = None;
        } else if is_in_every_trip {
            target.get_or_insert((block, BYTES));
        }
    }
    for &block in flow.loops().blocks(shape.this).iter().filter(|_| changed) {
        unit.body.instructions_mut(block).retain(|&value| homes.of(value) == Some(block));
    }
    changed
}

/// The load, after the arithmetic that it needs and `above` lacks.
fn code_for(
    unit: &Unit,
    flow: &Flow,
    homes: &Homes,
    load: Value,
    above: Block,
) -> Option<SmallVec<[Value; 8]>> {
    let is_missing = |&value: &Value| {
        homes.of(value).is_some_and(|home| !flow.dominators().dominates(home, above))
    };
    let (mut code, mut path): (_, SmallVec<[Value; 8]>) = (SmallVec::new(), smallvec![load]);
    while let Some(&user) = path.last() {
        let mut operands = unit.body.operands(user).iter().copied();
        match operands.find(|operand| is_missing(operand) && !code.contains(operand)) {
            Some(operand) if is_speculatable(unit.context, unit.body, operand) => {
                path.push(operand)
            }
            Some(_) => return None,
            None => code.extend(path.pop()),
        }
        (code.len() + path.len() <= INSTRUCTIONS).then_some(())?;
    }
    Some(code)
}
