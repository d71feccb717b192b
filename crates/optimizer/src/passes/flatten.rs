//! Replaces branches around a little code without effects by selects and joined conditions.

use std::hash::{Hash, Hasher};

use ptxc_ir::{Block, Body, Builder, Context, EntityRef, Op, Type, Unroll, Value};
use rustc_hash::{FxHashMap, FxHasher};

use crate::analysis::{cost, is_speculatable};
use crate::cfg;
use crate::passes::tidy_blocks;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "flatten", run };

/// The most that the arms of one branch may cost together.
const ARM_COST: u32 = 6;
/// The same if another branch does the very same, since value numbering then leaves one of them.
const REPEATED_ARM_COST: u32 = 24;
/// The most that computing a second condition may cost.
const CONDITION_COST: u32 = 4;
const SELECTS: usize = 8;
/// Each edit reads whole phis, so wider joins are left alone.
const PREDECESSORS: u32 = 32;
/// Nested branches go one level in each round.
const ROUNDS: usize = 6;

struct Flattener<'a> {
    context: &'a Context,
    body: &'a mut Body,
    /// The number of predecessors of each block.
    entries: Vec<u32>,
    /// How many branches have each [`fingerprint`].
    repeats: FxHashMap<u64, u32>,
}

fn run(unit: &mut Unit) -> bool {
    for round in 0..ROUNDS {
        let flow = unit.flow();
        let blocks = (0..unit.body.block_count()).map(Block::new);
        let entries = blocks.map(|block| flow.graph.predecessors(block).len() as u32).collect();
        let mut repeats = FxHashMap::default();
        for print in flow.graph.order().iter().filter_map(|&block| fingerprint(unit.body, block)) {
            *repeats.entry(print).or_default() += 1;
        }
        let mut flattener = Flattener { context: unit.context, body: unit.body, entries, repeats };
        let mut changed = false;
        for &block in flow.graph.order() {
            while flattener
                .select_between_arms(block)
                .or_else(|| flattener.join_conditions(block))
                .is_some()
            {
                changed = true;
            }
        }
        if !changed {
            return round > 0;
        }
        unit.edges_changed();
        tidy_blocks::run(unit);
    }
    true
}

/// The cost of a block, if its predecessor could run all of it.
fn arm_cost(context: &Context, body: &Body, block: Block) -> Option<u32> {
    let (_, rest) = body.instructions(block).split_last()?;
    let may_move = rest.len() <= 4 * ARM_COST as usize
        && rest.iter().all(|&value| is_speculatable(context, body, value));
    may_move.then(|| rest.iter().map(|&value| cost(body, value)).sum())
}

/// A hash of a branch's condition and of what its short arms compute.
fn fingerprint(body: &Body, block: Block) -> Option<u64> {
    let branch = body.terminator(block);
    let Op::Branch(arms @ [first, second], _) = body[branch].op else { return None };
    let is_short = |arm| body.instructions(arm).len() <= REPEATED_ARM_COST as usize;
    (body.successors(first) == body.successors(second) && arms.into_iter().all(is_short))
        .then_some(())?;
    let mut hasher = FxHasher::default();
    body.operands(branch).hash(&mut hasher);
    for arm in arms.map(|arm| body.instructions(arm)) {
        for &value in &arm[..arm.len() - 1] {
            body[value].op.hash(&mut hasher);
            for operand in body.operands(value) {
                arm.iter().position(|own| own == operand).ok_or(operand).hash(&mut hasher);
            }
        }
    }
    Some(hasher.finish())
}

/// Whether `join` ends a branch around one block, which this pass would turn into selects.
pub(crate) fn is_cheap_triangle(context: &Context, body: &Body, flow: &Flow, join: Block) -> bool {
    let &[first, second] = flow.graph.predecessors(join) else { return false };
    [(first, second), (second, first)].into_iter().any(|(head, arm)| {
        flow.graph.predecessors(arm) == [head]
            && body.successors(arm) == [join]
            && arm_cost(context, body, arm).is_some_and(|cost| cost <= ARM_COST)
    })
}

/// Whether `fork` starts a triangle or a diamond that this pass would turn into selects.
pub(crate) fn is_cheap_fork(context: &Context, body: &Body, flow: &Flow, fork: Block) -> bool {
    let &[first, second] = body.successors(fork) else { return false };
    let [first, second] = [first, second].map(|arm| match body.successors(arm) {
        &[join] if flow.graph.predecessors(arm) == [fork] => {
            Some((join, arm_cost(context, body, arm)?))
        }
        _ => Some((arm, 0)),
    });
    first.zip(second).is_some_and(|(a, b)| a.0 == b.0 && a.1 + b.1 <= ARM_COST)
}

impl Flattener<'_> {
    fn branch_of(&self, block: Block) -> Option<(Value, [Block; 2])> {
        let &branch = self.body.instructions(block).last()?;
        let Op::Branch(targets @ [a, b], Unroll::Default) = self.body[branch].op else {
            return None;
        };
        (a != b).then_some((self.body.operands(branch)[0], targets))
    }

    /// The cost of a block with one predecessor, if that could run all of it.
    fn speculation_cost(&self, block: Block) -> Option<u32> {
        (self.entries[block.index()] == 1).then(|| arm_cost(self.context, self.body, block))?
    }

    /// Moves the code of `arm` to the end of `block`, and deletes `arm`.
    fn absorb(&mut self, block: Block, arm: Block) {
        let mut instructions = std::mem::take(self.body.instructions_mut(arm));
        instructions.pop();
        cfg::append_before_terminator(self.body, block, instructions);
    }

    /// A triangle or a diamond that starts at `block`.
    fn select_between_arms(&mut self, block: Block) -> Option<()> {
        let (condition, targets) = self.branch_of(block)?;
        let passes_on = |arm: Block| match self.body[self.body.terminator(arm)].op {
            Op::Jump(next, Unroll::Default) => Some((next, self.speculation_cost(arm)?)),
            _ => None,
        };
        let (join, arms, total) = match targets.map(passes_on) {
            [Some((a, first)), Some((b, second))] if a == b => (a, targets, first + second),
            [Some((next, total)), _] if next == targets[1] => (next, [targets[0], block], total),
            [_, Some((next, total))] if next == targets[0] => (next, [block, targets[1]], total),
            _ => return None,
        };
        let is_repeated =
            || fingerprint(self.body, block).and_then(|print| self.repeats.get(&print)) > Some(&1);
        if total > ARM_COST && (total > REPEATED_ARM_COST || !is_repeated())
            || self.entries[join.index()] > PREDECESSORS
            || self.differences(join, arms) > SELECTS
        {
            return None;
        }
        arms.into_iter().filter(|&arm| arm != block).for_each(|arm| self.absorb(block, arm));
        let mut builder = cfg::reopen(self.body, block);
        merge_entries(&mut builder, join, condition, arms);
        builder.jump(join);
        self.entries[join.index()] -= 1;
        Some(())
    }

    /// `a || b`, where both tests lead to one block.
    fn join_conditions(&mut self, block: Block) -> Option<()> {
        let (first, targets) = self.branch_of(block)?;
        let (side, second, inner) = [0, 1].into_iter().find_map(|side| {
            let (second, inner) = self.branch_of(targets[1 - side])?;
            inner.contains(&targets[side]).then_some((side, second, inner))
        })?;
        let (common, middle) = (targets[side], targets[1 - side]);
        let other = if inner[0] == common { inner[1] } else { inner[0] };
        let is_cheap = self.speculation_cost(middle)?
            + self.differences(common, [block, middle]) as u32
            <= CONDITION_COST;
        if !is_cheap
            || other == block
            || self.entries[common.index()].max(self.entries[other.index()]) > PREDECESSORS
        {
            return None;
        }
        self.absorb(block, middle);
        let mut builder = cfg::reopen(self.body, block);
        merge_entries(
            &mut builder,
            common,
            first,
            if side == 0 { [block, middle] } else { [middle, block] },
        );
        // The second condition is poison wherever the first one guarded it, hence a select.
        let second = if inner[side] == common {
            second
        } else {
            builder.binary_constant(ptxc_ir::BinaryOp::Xor, second, 1)
        };
        let decided = builder.constant(Type::I1, (side == 0).into());
        if side == 0 {
            let either = builder.select(first, decided, second);
            builder.branch(either, common, other);
        } else {
            let both = builder.select(first, second, decided);
            builder.branch(both, other, common);
        }
        cfg::rename_predecessor(self.body, other, middle, block);
        self.entries[common.index()] -= 1;
        Some(())
    }

    /// How many phis of `join` tell the two edges apart.
    fn differences(&self, join: Block, from: [Block; 2]) -> usize {
        if self.entries[join.index()] > PREDECESSORS {
            return SELECTS + 1;
        }
        let differs = |&&phi: &&Value| {
            cfg::incoming_value(self.body, phi, from[0])
                != cfg::incoming_value(self.body, phi, from[1])
        };
        self.body.phis(join).iter().filter(differs).count()
    }
}

/// Gives each phi of `join` one entry, from the builder's block, in place of those from `from`.
fn merge_entries(builder: &mut Builder, join: Block, condition: Value, from: [Block; 2]) {
    for index in 0..builder.body.phis(join).len() {
        let phi = builder.body.instructions(join)[index];
        if let [Some(a), Some(b)] = from.map(|from| cfg::incoming_value(builder.body, phi, from)) {
            let merged = if a == b { a } else { builder.select(condition, a, b) };
            builder.body.retain_incoming(phi, |block, _| !from.contains(&block));
            cfg::add_incoming(builder.body, phi, [(builder.block, merged)]);
        }
    }
}
