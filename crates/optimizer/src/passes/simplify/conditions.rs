//! What the branches and assumptions above a block say, for as long as the walk is below them.

use ptxc_ir::{BinaryOp, Block, CastOp, Flags, IntPredicate, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Simplifier;
use crate::analysis::{Fact, Saved, low_bits, necessary_parts};

/// How far a condition is taken apart.
const DEPTH: u32 = 4;

/// The ways that two integers can be ordered, as a set.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Orders(u8);

impl Orders {
    const ALL: Self = Self(31);

    /// Bit 0 is equality; the others are the four pairs of an unsigned and a signed order.
    fn of(predicate: IntPredicate) -> Self {
        use IntPredicate::*;
        Self(match predicate {
            Eq => 0b00001,
            Ult => 0b00110,
            Ugt => 0b11000,
            Slt => 0b01010,
            Sgt => 0b10100,
            Ne | Uge | Ule | Sge | Sle => Self::ALL.0 ^ Self::of(predicate.inverse()).0,
        })
    }
}

enum Undo {
    Fact(Value, Saved),
    Relation((Value, Value), Orders),
}

#[derive(Default)]
pub(super) struct Conditions {
    /// The orders that are still possible, for pairs with the lower value first.
    relations: FxHashMap<(Value, Value), Orders>,
    /// Each change, with the block below which it holds.
    log: Vec<(Block, Undo)>,
    /// The length of the log when it first pinned an integer other than a condition to a constant.
    pinned_since: Option<usize>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.log.is_empty()
    }

    /// Whether some integer other than a condition is known to be a constant.
    pub fn pins_integers(&self) -> bool {
        self.pinned_since.is_some()
    }

    /// The outcome of a comparison, if earlier ones of the same values decide it.
    pub fn decide(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let (pair, wanted) = relation(predicate, left, right);
        let possible = self.relations.get(&pair)?.0;
        (possible & wanted.0 == 0 || possible & !wanted.0 == 0).then_some(possible & wanted.0 != 0)
    }
}

fn relation(predicate: IntPredicate, left: Value, right: Value) -> ((Value, Value), Orders) {
    if left <= right {
        ((left, right), Orders::of(predicate))
    } else {
        ((right, left), Orders::of(predicate.swapped()))
    }
}

impl Simplifier<'_, '_> {
    /// Forgets what does not hold in the current block, and learns from the edge into it.
    pub(super) fn enter_conditions(&mut self) {
        let (flow, block, conditions) = (self.flow, self.block, &mut self.conditions);
        while let Some((_, undo)) =
            conditions.log.pop_if(|entry| !flow.dominators().dominates(entry.0, block))
        {
            match undo {
                Undo::Fact(value, saved) => self.facts.restore(value, saved),
                Undo::Relation(pair, orders) => drop(conditions.relations.insert(pair, orders)),
            }
        }
        conditions.pinned_since.take_if(|since| *since >= conditions.log.len());

        let &[from] = flow.graph.predecessors(block) else { return };
        let terminator = self.body.terminator(from);
        match (self.body[terminator].op, self.body.operands(terminator)) {
            (Op::Branch([if_true, if_false], _), &[condition]) if if_true != if_false => {
                self.assume(condition, block == if_true);
            }
            (Op::Switch(_), operands) if operands.len() <= 16 => {
                let mut cases = self.body.incoming(terminator).filter(|case| case.0 == block);
                let (only, tested) = (cases.next().filter(|_| cases.next().is_none()), operands[0]);
                drop(cases);
                if let Some((_, case)) = only.filter(|case| case.1 != tested) {
                    self.assume_comparison(IntPredicate::Eq, tested, case);
                }
            }
            _ => {}
        }
    }

    /// Something simpler that `value` equals under the conditions in force.
    #[inline]
    pub(super) fn value_here(&mut self, value: Value) -> Option<Value> {
        let node = &self.body[value];
        if let Some([condition, if_true, if_false]) = self.arms_of(value)
            && let Some(holds) = self.fact(condition).and_then(|fact| fact.constant())
        {
            return Some(if holds == 1 { if_true } else { if_false });
        }
        let may_be_pinned = node.ty == Type::I1
            || self.conditions.pinned_since.is_some() && node.ty.has_int_lanes();
        if !may_be_pinned || node.op.is_constant() {
            return None;
        }
        let bits = self.fact(value)?.constant()?;
        Some(self.like(value, bits))
    }

    /// Takes it that `condition` is `holds` in the rest of this block and all below it.
    pub(super) fn assume(&mut self, condition: Value, holds: bool) {
        self.assume_within(condition, holds, DEPTH);
    }

    fn assume_within(&mut self, condition: Value, holds: bool, depth: u32) {
        self.refine(condition, Fact::exactly(holds.into(), 1), 0);
        let Some(depth) = depth.checked_sub(1) else { return };
        if let Some(parts) = necessary_parts(self.body, condition, holds) {
            parts.into_iter().for_each(|part| self.assume_within(part, holds, depth));
        } else if let Some(inner) = self.negated(condition) {
            self.assume_within(inner, !holds, depth);
        } else if let (Op::ICmp(predicate), &[left, right]) =
            (self.body[condition].op, self.body.operands(condition))
        {
            self.assume_comparison(
                if holds { predicate } else { predicate.inverse() },
                left,
                right,
            );
        }
    }

    fn assume_comparison(&mut self, predicate: IntPredicate, left: Value, right: Value) {
        let (Some(a), Some(b)) = (self.fact(left), self.fact(right)) else { return };
        self.refine(left, a.given(predicate, &b), 3);
        self.refine(right, b.given(predicate.swapped(), &a), 2);
        let (pair, orders) = relation(predicate, left, right);
        let possible = self.conditions.relations.entry(pair).or_insert(Orders::ALL);
        self.conditions.log.push((self.block, Undo::Relation(pair, *possible)));
        possible.0 &= orders.0;
    }

    /// Narrows the fact of `value`, and of what it is computed from as far as `depth` levels.
    fn refine(&mut self, value: Value, fact: Fact, depth: u32) {
        let known = self.fact(value).filter(|_| !self.body[value].op.is_constant());
        let Some(fact) =
            known.map(|known| known.intersection(&fact)).filter(|&new| Some(new) != known)
        else {
            return;
        };
        if fact.width > 1 && fact.constant().is_some() {
            self.conditions.pinned_since.get_or_insert(self.conditions.log.len());
        }
        let saved = self.facts.replace(value, fact);
        self.conditions.log.push((self.block, Undo::Fact(value, saved)));

        let Some(depth) = depth.checked_sub(1) else { return };
        if let Some((_, narrow)) = self.extension_of(value)
            && let Some(width) = self.narrow_width(narrow)
        {
            self.refine(narrow, fact.resized(CastOp::Trunc, width), depth);
        } else if let Some(pointer) = self.operand_of(value, Op::Cast(CastOp::PtrToInt))
            && let Some(width) = self.facts.width(self.body[pointer].ty)
        {
            let low = low_bits(width.min(fact.width));
            self.refine(
                pointer,
                Fact { zeros: fact.zeros & low, ones: fact.ones & low, ..Fact::unknown(width) },
                depth,
            );
        } else if let Some((addend, constant)) = self.with_constant(value, BinaryOp::Add) {
            let constant = Fact::exactly(constant, fact.width);
            self.refine(addend, fact.binary(BinaryOp::Sub, Flags::empty(), &constant).0, depth);
        } else if let Some((masked, mask)) = self.with_constant(value, BinaryOp::And) {
            let (zeros, ones) = (fact.zeros & mask, fact.ones);
            self.refine(masked, Fact { zeros, ones, ..Fact::unknown(fact.width) }, depth);
        }
    }
}
