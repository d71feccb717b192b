//! Computes a cheap value after a loop that does not need it, rather than hold it in a register
//! throughout. ptxas keeps the order that it is given, and spills.

use ptxc_ir::{Block, Body, EntityRef, Op, Value};

use crate::analysis::is_speculatable;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "sink", run };

/// How far up the dominator tree a common place for the uses is looked for.
const STEPS: usize = 32;

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    if !flow.has_cycles() || flow.is_irreducible() {
        return false;
    }
    let (context, body) = (unit.context, &mut *unit.body);
    let entry = body.entry();
    // For each value, a block that dominates all its uses.
    let mut needed: Vec<Option<Block>> = vec![None; body.value_count()];
    let need = |needed: &mut [Option<Block>], value: Value, block: Block| {
        let place = &mut needed[value.index()];
        *place = Some(match *place {
            Some(other) if flow.dominators().dominates(other, block) => other,
            Some(other) => common_dominator(&flow, other, block).unwrap_or(entry),
            None => block,
        });
    };
    for phi in flow.graph.order().iter().flat_map(|&block| body.phis(block)) {
        body.incoming(*phi).for_each(|(from, value)| need(&mut needed, value, from));
    }
    let loops_before = loops_before(&flow);
    let mut arrivals = vec![Vec::new(); body.block_count()];
    for &block in flow.graph.order().iter().rev() {
        let mut instructions = std::mem::take(body.instructions_mut(block));
        let mut kept = Vec::with_capacity(instructions.len());
        while let Some(value) = instructions.pop_if(|value| !body[*value].op.is_phi()) {
            let home = needed[value.index()]
                .filter(|&place| {
                    place != block && is_cheap(body, value) && is_speculatable(context, body, value)
                })
                .and_then(|place| outside_loops(&flow, block, place))
                .filter(|home| loops_before[home.index()] > loops_before[block.index()]);
            home.map_or(&mut kept, |home| &mut arrivals[home.index()]).push(value);
            for &operand in body.operands(value).iter().filter(|&&v| body[v].op.is_instruction()) {
                need(&mut needed, operand, home.unwrap_or(block));
            }
        }
        instructions.extend(kept.into_iter().rev());
        *body.instructions_mut(block) = instructions;
    }
    let mut changed = false;
    for (index, values) in arrivals.into_iter().enumerate().filter(|entry| !entry.1.is_empty()) {
        let (block, first) = (Block::new(index), body.phis(Block::new(index)).len());
        body.instructions_mut(block).splice(first..first, values.into_iter().rev());
        changed = true;
    }
    changed
}

/// Integer arithmetic, whose operands tend to be shared, and conversions.
fn is_cheap(body: &Body, value: Value) -> bool {
    let is_integer = !body[value].ty.has_float_lanes();
    match body[value].op {
        Op::Binary(op) => is_integer && !op.is_division(),
        Op::PtrAdd { .. } | Op::Cast(_) | Op::ExtractElement => true,
        Op::ICmp(_) => body[body.operands(value)[1]].op.is_constant(),
        _ => false,
    }
}

/// For each block, how many loops have started by its end, in an order that keeps loops together.
fn loops_before(flow: &Flow) -> Vec<u32> {
    let (mut counts, mut count) = (vec![0; flow.graph.block_count()], 0);
    for &block in flow.loops().order() {
        count += u32::from(flow.is_cycle_header(block));
        counts[block.index()] = count;
    }
    counts
}

fn dominators_of(flow: &Flow, block: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(Some(block), |&block| flow.dominators().parent(block)).take(STEPS)
}

fn common_dominator(flow: &Flow, a: Block, b: Block) -> Option<Block> {
    dominators_of(flow, a).find(|&above| flow.dominators().dominates(above, b))
}

/// The last block on the way from `block` to `place` that is in just the loops that `block` is in.
fn outside_loops(flow: &Flow, block: Block, place: Block) -> Option<Block> {
    let mut candidates =
        dominators_of(flow, place).take_while(|&above| flow.dominators().dominates(block, above));
    candidates.find(|&above| flow.loops().innermost(above) == flow.loops().innermost(block))
}
