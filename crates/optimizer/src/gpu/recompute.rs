//! Computes an index again after a crowded loop, rather than hold it in a register throughout. A
//! tile's epilogue needs many of its prologue's indices, and they all follow from a few values.

use ptxc_ir::{Block, Body, Context, EntityRef, Op, SecondaryMap, Value};
use smallvec::SmallVec;

use super::rewrite::Rewriter;
use crate::analysis::is_speculatable;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "recompute", run };

/// A loop is crowded if its phis take this many bytes.
const CROWDED_BYTES: u64 = 128;
/// The longest chain of instructions that is repeated.
const DEEPEST: u32 = 12;

/// The crowded loops are numbered from 1. A block's stage is that of the last to start by its end.
#[derive(Clone, Copy, Default)]
struct Place {
    stage: u32,
    /// Whether it is in that loop, or in a loop that follows it.
    is_repeated: bool,
}

#[derive(Clone, Copy, Default)]
struct Life {
    /// The last stage that has the value in a register in any case.
    needed_until: u32,
    /// The last stage for which it was looked at, and whether that can compute it.
    verdict: (u32, bool),
    /// The latest copy, with its block.
    copy: Option<(Value, Block)>,
}

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let Some(places) = places(unit, &flow) else { return false };
    let (context, body) = (unit.context, &*unit.body);
    let mut lives: SecondaryMap<Value, Life> = unit.value_table();
    for &block in flow.graph.order() {
        let Place { stage, is_repeated } = places[block.index()];
        for &value in body.instructions(block) {
            lives[value].needed_until = lives[value].needed_until.max(stage);
            if is_repeated && !body[value].op.is_phi() {
                for &operand in body.operands(value) {
                    lives[operand].needed_until = lives[operand].needed_until.max(stage);
                }
            }
        }
    }
    let (mut copier, mut changed) = (Copier { context, places: &places, lives }, false);
    Rewriter::run(unit.body, flow.dominators(), |rewriter, user| {
        let Place { stage, is_repeated } = places[rewriter.block().index()];
        (stage > 0 && !is_repeated && !rewriter.body[user].op.is_phi()).then_some(())?;
        for index in 0..rewriter.body.operands(user).len() {
            let operand = rewriter.body.operands(user)[index];
            if copier.can_have(rewriter.body, operand, stage, DEEPEST) {
                let here = copier.have(rewriter, operand, stage);
                rewriter.body.operands_mut(user)[index] = here;
                changed |= here != operand;
            }
        }
        None
    });
    changed
}

/// `None` if no loop is crowded.
fn places(unit: &Unit, flow: &Flow) -> Option<Vec<Place>> {
    let (loops, body) = (flow.loops(), &*unit.body);
    let mut places = vec![Place::default(); body.block_count()];
    let (mut stage, mut crowded) = (0, None);
    for &block in loops.order() {
        let bytes = body.phis(block).iter().map(|&phi| unit.context.types.size(body[phi].ty));
        if flow.is_cycle_header(block) && bytes.sum::<u64>() >= CROWDED_BYTES {
            (stage, crowded) = (stage + 1, loops.innermost(block));
        }
        // A loop around the crowded one repeats so much that a few more instructions do not count.
        let is_repeated = loops.innermost(block).zip(crowded).is_some_and(|(this, crowded)| {
            this == crowded || !loops.contains(this, loops.header(crowded))
        });
        places[block.index()] = Place { stage, is_repeated };
    }
    (stage > 0 && !flow.is_irreducible()).then_some(places)
}

struct Copier<'a> {
    context: &'a Context,
    places: &'a [Place],
    lives: SecondaryMap<Value, Life>,
}

impl Copier<'_> {
    fn is_at_hand(&self, body: &Body, value: Value, stage: u32) -> bool {
        !body[value].op.is_instruction() || self.lives[value].needed_until >= stage
    }

    /// Whether a stage can have a value without a register for it in the loop.
    fn can_have(&mut self, body: &Body, value: Value, stage: u32, depth: u32) -> bool {
        if self.is_at_hand(body, value, stage) {
            return true;
        }
        if self.lives[value].verdict.0 != stage {
            let can = depth > 0
                && is_cheap(body, value)
                && is_speculatable(self.context, body, value)
                && body
                    .operands(value)
                    .iter()
                    .all(|&operand| self.can_have(body, operand, stage, depth - 1));
            self.lives[value].verdict = (stage, can);
        }
        self.lives[value].verdict.1
    }

    fn have(&mut self, rewriter: &mut Rewriter, value: Value, stage: u32) -> Value {
        if self.is_at_hand(rewriter.body, value, stage) {
            return value;
        }
        if let Some((copy, home)) = self.lives[value].copy
            && self.places[home.index()].stage == stage
            && rewriter.is_below(home)
        {
            return copy;
        }
        let mut operands = SmallVec::<[Value; 3]>::from_slice(rewriter.body.operands(value));
        operands.iter_mut().for_each(|operand| *operand = self.have(rewriter, *operand, stage));
        let node = rewriter.body[value];
        let copy = rewriter.append(node.op, node.ty, node.flags, &operands);
        self.lives[value].copy = Some((copy, rewriter.block()));
        self.lives[copy].needed_until = stage;
        copy
    }
}

/// Integer arithmetic, and the special registers.
fn is_cheap(body: &Body, value: Value) -> bool {
    let node = body[value];
    node.ty.is_scalar()
        && !node.ty.has_float_lanes()
        && match node.op {
            Op::Binary(op) => !op.is_division(),
            Op::PtrAdd { .. } | Op::Cast(_) | Op::ICmp(_) | Op::Select => true,
            Op::Nvvm(..) => body.operands(value).is_empty(),
            _ => false,
        }
}
