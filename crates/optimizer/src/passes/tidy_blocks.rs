//! Merges straight runs of blocks, bypasses empty ones, and reduces branches that choose nothing.
//!
//! The edges into loops are left alone, so that no two loops come to share a header.

use ptxc_ir::{Block, Body, EntityRef, IntPredicate, Op, Unroll, Value};

use crate::cfg;
use crate::passes::unreachable;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "tidy-blocks", run };

/// Nested empty branches go one level in each round.
const ROUNDS: usize = 6;

pub(crate) fn run(unit: &mut Unit) -> bool {
    let mut changed = false;
    for _ in 0..ROUNDS {
        if unit.flow().graph.order().len() == 1 {
            break;
        }
        changed |= step(unit, reduce_terminators) | step(unit, merge_runs);
        if !step(unit, bypass_empty_blocks) {
            break;
        }
        changed = true;
    }
    changed
}

fn step(unit: &mut Unit, edit: fn(&mut Body, &Flow) -> bool) -> bool {
    let flow = unit.flow();
    let changed = edit(unit.body, &flow);
    if changed {
        unit.body.resolve_aliases();
        unit.edges_changed();
        unreachable::run(unit);
    }
    changed
}

/// Whether reaching the block is undefined. Such a block has no phis.
fn is_never_reached(body: &Body, block: Block) -> bool {
    matches!(body.instructions(block), &[only] if body[only].op == Op::Unreachable)
}

fn reduce_terminators(body: &mut Body, flow: &Flow) -> bool {
    let mut changed = false;
    for &block in flow.graph.order() {
        let terminator = body.terminator(block);
        if let Op::Switch(_) = body[terminator].op {
            changed |= reduce_switch(body, block, terminator);
        }
        if let Op::Branch([a, b], _) = body[terminator].op
            && (a == b || is_never_reached(body, a) || is_never_reached(body, b))
        {
            cfg::keep_only_edge(body, block, if is_never_reached(body, a) { b } else { a });
            changed = true;
        }
    }
    changed
}

fn reduce_switch(body: &mut Body, block: Block, switch: Value) -> bool {
    let (count, tested) = (body.operands(switch).len(), body.operands(switch)[0]);
    let mut possible =
        body.blocks_of(switch).iter().copied().filter(|&target| !is_never_reached(body, target));
    let old_default = body.blocks_of(switch)[0];
    let default = if is_never_reached(body, old_default) { possible.next_back() } else { None };
    let default = default.unwrap_or(old_default);
    body.blocks_of_mut(switch)[0] = default;
    let mut is_first = true;
    body.retain_incoming(switch, |target, _| std::mem::take(&mut is_first) || target != default);
    match (body.blocks_of(switch), body.operands(switch)) {
        ([_], _) => cfg::keep_only_edge(body, block, default),
        (&[_, target], &[_, case]) => {
            let mut builder = cfg::reopen(body, block);
            let condition = builder.icmp(IntPredicate::Eq, tested, case);
            builder.branch(condition, target, default);
        }
        (targets, _) => return targets.len() < count,
    }
    true
}

/// Appends each block that only a jump leads to to the block of that jump.
fn merge_runs(body: &mut Body, flow: &Flow) -> bool {
    let mut merged_into = Vec::new();
    for &block in flow.graph.order() {
        while let Some(&jump) = body.instructions(block).last()
            && let Op::Jump(next, unroll) = body[jump].op
            && flow.graph.predecessors(next).len() == 1
        {
            let mut appended = std::mem::take(body.instructions_mut(next));
            for &phi in &appended {
                if !body[phi].op.is_phi() {
                    break;
                }
                body.replace(phi, body.operands(phi)[0]);
            }
            let instructions = body.instructions_mut(block);
            instructions.pop();
            instructions.append(&mut appended);
            if unroll != Unroll::Default {
                cfg::set_unroll(body, body.terminator(block), unroll);
            }
            merged_into.resize(body.block_count(), None);
            merged_into[next.index()] = Some(block);
        }
    }
    if !merged_into.is_empty() {
        body.resolve_aliases();
        cfg::rename_all_predecessors(body, |from| merged_into[from.index()]);
    }
    !merged_into.is_empty()
}

fn bypass_empty_blocks(body: &mut Body, flow: &Flow) -> bool {
    let mut changed = false;
    let mut leads_to = vec![None; body.block_count()];
    for &block in flow.graph.order().iter().rev() {
        let terminator = body.terminator(block);
        for target in body.blocks_of_mut(terminator) {
            *target = leads_to[target.index()].unwrap_or(*target);
        }
        let (Op::Jump(target, unroll), 1) = (body[terminator].op, body.instructions(block).len())
        else {
            continue;
        };
        if block == body.entry() || flow.is_cycle_header(block) {
            continue;
        }
        let bypassed = if flow.is_back_edge(block, target) {
            bypass_latch(body, flow, block, target, unroll)
        } else {
            !flow.is_cycle_header(target) && body.phis(target).is_empty()
        };
        leads_to[block.index()] = bypassed.then_some(target);
        changed |= bypassed;
    }
    changed
}

/// Prepares for the one branch that leads to an empty latch to close the loop itself.
fn bypass_latch(body: &mut Body, flow: &Flow, latch: Block, header: Block, unroll: Unroll) -> bool {
    let &[from] = flow.graph.predecessors(latch) else { return false };
    let branch = body.terminator(from);
    let Op::Branch([a, b], Unroll::Default) = body[branch].op else { return false };
    let other = if a == latch { b } else { a };
    let stays_plain = !flow.is_back_edge(from, other)
        && !matches!(body[body.terminator(other)].op, Op::Jump(next, _) if body.instructions(other).len() == 1 && flow.is_back_edge(other, next));
    if stays_plain && flow.graph.predecessors(header).len() == 2 {
        cfg::rename_predecessor(body, header, latch, from);
        cfg::set_unroll(body, branch, unroll);
        return true;
    }
    false
}
