//! Which edges are still taken, and the phis and terminators that depend on that.

use ptxc_ir::{BinaryOp, Block, CastOp, EntityRef, Op, Value};

use super::{Exits, Simplifier};
use crate::cfg;

fn is_taken(exits: &[Exits], from: Block, to: Block) -> bool {
    exits[from.index()] == Exits::All || exits[from.index()] == Exits::Only(to)
}

impl Simplifier<'_, '_> {
    /// Whether the current block may still run.
    pub(super) fn is_reached(&self) -> bool {
        let (flow, block) = (self.flow, self.block);
        block == self.body.entry()
            || flow.graph.predecessors(block).iter().any(|&from| {
                is_taken(&self.exits, from, block)
                    || flow.is_back_edge(from, block) && !flow.dominators().dominates(block, from)
            }) && flow
                .dominators()
                .parent(block)
                .is_some_and(|above| self.exits[above.index()] != Exits::None)
    }

    /// The predecessors before the current block that still lead to it.
    pub(super) fn live_predecessors(&self) -> impl Iterator<Item = Block> {
        let all = self.flow.graph.predecessors(self.block).iter().copied();
        all.filter(|&from| is_taken(&self.exits, from, self.block))
    }

    pub(super) fn phi(&mut self, phi: Value) -> Value {
        let (flow, block, exits) = (self.flow, self.block, &self.exits);
        self.body.resolve_operands(phi);
        self.body.retain_incoming(phi, |from, _| {
            is_taken(exits, from, block) || flow.is_back_edge(from, block)
        });
        if let Some(only) = self.only_value(phi) {
            return only;
        }
        let fact = self.facts.of_phi(self.body, flow, block, phi);
        match fact.and_then(|fact| fact.constant()) {
            Some(bits) if self.body[phi].ty.has_int_lanes() => self.like(phi, bits),
            _ => self.keep(phi, fact),
        }
    }

    /// The one value that a phi has wherever it is defined, if that is available in its place.
    fn only_value(&self, phi: Value) -> Option<Value> {
        let operands = self.body.operands(phi);
        let is_defined = |&&value: &&Value| value != phi && !self.body[value].op.is_undefined();
        let mut defined = operands.iter().filter(is_defined);
        let Some(&only) = defined.next() else {
            let undefined = |op| operands.iter().copied().find(|&value| self.body[value].op == op);
            return undefined(Op::Undef).or(undefined(Op::Poison));
        };
        if defined.any(|&other| other != only) {
            return None;
        }
        let dominates = !self.body[only].op.is_instruction()
            || self.homes[only].is_some_and(|home| {
                home != self.block && self.flow.dominators().dominates(home, self.block)
            });
        let on_every_edge =
            !self.flow.is_cycle_header(self.block) && operands.iter().all(|&value| value == only);
        (dominates || on_every_edge).then_some(only)
    }

    /// Where the conditions in force say that an entry of a later phi equals its constant ones, it
    /// becomes one of them: `if n != 0 { n = 0 }` leaves 0 either way.
    pub(super) fn pin_phi_entries(&mut self) {
        let block = self.block;
        let (&[next], true) = (self.body.successors(block), self.conditions.pins_integers()) else {
            return;
        };
        let count = if self.flow.graph.predecessors(next).len() == 2 {
            self.body.phis(next).len()
        } else {
            0
        };
        for index in 0..count {
            let phi = self.body.instructions(next)[index];
            let &[first, second] = self.body.operands(phi) else { continue };
            let own = usize::from(self.body.blocks_of(phi)[1] == block);
            let [entry, other] = if own == 0 { [first, second] } else { [second, first] }
                .map(|value| self.body.resolve(value));
            if self.body.as_bits(other).is_some() && self.value_here(entry) == Some(other) {
                self.body.operands_mut(phi)[own] = other;
                self.changed = true;
            }
        }
    }

    /// What a branch passes to a phi need only be right when it goes that way. Rust's ranges step by
    /// `i + (i < end)`, and go round only if `i < end`.
    pub(super) fn decide_phi_entries(&mut self, branch: Value) {
        let Op::Branch(targets, _) = self.body[branch].op else { return };
        let (block, condition) = (self.block, self.body.operands(branch)[0]);
        for (target, holds) in targets.into_iter().zip([true, false]) {
            if targets[0] == targets[1] || self.flow.graph.predecessors(target).len() != 2 {
                continue;
            }
            for index in 0..self.body.phis(target).len() {
                let phi = self.body.instructions(target)[index];
                let Some(own) = self.body.blocks_of(phi).iter().position(|&from| from == block)
                else {
                    continue;
                };
                let entry = self.body.resolve(self.body.operands(phi)[own]);
                if let Some(decided) = self.given(entry, condition, holds) {
                    self.body.operands_mut(phi)[own] = decided;
                    self.changed = true;
                }
            }
        }
    }

    /// A simpler form of `value`, for when `condition` is `holds`.
    fn given(&mut self, value: Value, condition: Value, holds: bool) -> Option<Value> {
        match (self.body[value].op, self.body.operands(value)) {
            (Op::Select, &[tested, if_true, if_false]) if tested == condition => {
                Some(if holds { if_true } else { if_false })
            }
            (Op::Binary(BinaryOp::Add), &[left, right]) if self.narrow_width(value).is_some() => {
                let is_step =
                    |step| self.operand_of(step, Op::Cast(CastOp::ZExt)) == Some(condition);
                let start = if is_step(right) { left } else { is_step(left).then_some(right)? };
                Some(self.binary_constant(
                    BinaryOp::Add,
                    self.body[value].flags,
                    start,
                    holds.into(),
                ))
            }
            _ => None,
        }
    }

    /// Turns a branch on a constant into a jump. Phis learn of that when the walk gets to them.
    pub(super) fn terminator(&mut self, terminator: Value) -> Exits {
        let (op, Some(&tested)) =
            (self.body[terminator].op, self.body.operands(terminator).first())
        else {
            return Exits::All;
        };
        if let (Op::Branch([if_true, if_false], unroll), Some(inner)) = (op, self.negated(tested)) {
            self.body[terminator].op = Op::Branch([if_false, if_true], unroll);
            self.body.operands_mut(terminator)[0] = inner;
            self.changed = true;
        }
        let target = if self.body[tested].op.is_undefined() {
            self.body.blocks_of(terminator).last().copied()
        } else {
            cfg::taken_target(self.body, terminator, tested)
        };
        let Some(target) = target else { return Exits::All };
        self.body[terminator].op = Op::Jump(target, op.unroll());
        self.body.set_operands(terminator, &[]);
        Exits::Only(target)
    }

    #[inline]
    pub(super) fn is_false_assumption(&self, value: Value) -> bool {
        let assumed = self.operand_of(value, Op::Intrinsic(ptxc_ir::Intrinsic::Assume));
        assumed.is_some_and(|assumed| self.body.as_bits(assumed) == Some(0))
    }

    pub(super) fn dead_end(&mut self, terminator: Value) -> Exits {
        self.body[terminator].op = Op::Unreachable;
        self.body.set_operands(terminator, &[]);
        Exits::Nowhere
    }

    /// Deletes dead blocks and the phi entries of dead back edges, and says whether any edge died.
    pub(super) fn drop_dead_edges(&mut self) -> bool {
        let (order, exits) = (self.flow.graph.order(), &self.exits);
        if order.iter().all(|block| exits[block.index()] == Exits::All) {
            return false;
        }
        for &block in order {
            if exits[block.index()] == Exits::None {
                self.body.instructions_mut(block).clear();
            } else if self.flow.is_cycle_header(block) {
                cfg::retain_predecessors(self.body, block, |from| is_taken(exits, from, block));
            }
        }
        true
    }
}
