//! Computes two 16-bit floats with one instruction where they end up side by side in a vector, and
//! from sm_100 on two 32-bit ones.
//!
//! The search starts at the insertions and follows operands while both lanes do the same and have no
//! other use. What it cannot pair is packed, which never costs more than the pairing has saved.

use ptxc_ir::{
    BinaryOp, Block, Body, CastOp, EntityRef, Flags, Intrinsic, Op, SecondaryMap, Type, Value,
};
use ptxc_kernel_metadata::{Features, Target};
use smallvec::SmallVec;

use super::rewrite::Rewriter;
use crate::analysis::use_counts;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "pair-halves", run };

const DEEPEST: u32 = 12;

fn run(unit: &mut Unit) -> bool {
    let (target, body) = (unit.options.target, &*unit.body);
    if !body.may_contain([Op::InsertElement])
        || !body.values().any(|value| has_packed_form(target, body, value))
    {
        return false;
    }
    let uses = use_counts(body);
    let mut homes = SecondaryMap::new();
    for block in body.blocks() {
        for &value in body.instructions(block) {
            if uses[value.index()] == 1 && has_packed_form(target, body, value) {
                homes[value] = Some(block);
            }
        }
    }
    let flow = unit.flow();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| {
        Pairer { rewriter, homes: &homes }.insertion(value)
    })
}

pub(super) fn has_packed_form(target: Target, body: &Body, value: Value) -> bool {
    let feature = match body[value].ty {
        // The pair is rounded at once, and may have been computed at once.
        Type::F16 | Type::BF16 if matches!(body[value].op, Op::Cast(CastOp::FpTrunc)) => {
            return body[body.operands(value)[0]].ty == Type::F32
                && target.has(Features::PACKED_F32);
        }
        Type::F16 => Features::F16_ARITHMETIC,
        Type::BF16 => Features::BF16_FMA,
        Type::F32 if has_f32_pairs(body[value].op) => Features::PACKED_F32,
        _ => return false,
    };
    is_arithmetic(body[value].op) && target.has(feature)
}

fn has_f32_pairs(op: Op) -> bool {
    use BinaryOp::{FAdd, FMul, FSub};
    matches!(op, Op::Binary(FAdd | FSub | FMul) | Op::Intrinsic(Intrinsic::Fma))
}

fn is_arithmetic(op: Op) -> bool {
    use Intrinsic::{FAbs, FMulAdd, Fma, MaxNum, Maximum, MinNum, Minimum};
    matches!(
        op,
        Op::FNeg
            | Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul)
            | Op::Intrinsic(FAbs | Fma | FMulAdd | MaxNum | Maximum | MinNum | Minimum)
    )
}

/// The vector, element and lane of an `insertelement` with a constant lane.
fn inserted(body: &Body, value: Value) -> Option<(Value, Value, u32)> {
    match (body[value].op, body.operands(value)) {
        (Op::InsertElement, &[vector, element, lane]) => {
            Some((vector, element, body.as_bits(lane)?.try_into().ok()?))
        }
        _ => None,
    }
}

struct Pairer<'a, 'b> {
    rewriter: &'a mut Rewriter<'b>,
    /// The block of each instruction that could be one lane of a pair.
    homes: &'a SecondaryMap<Value, Option<Block>>,
}

impl Pairer<'_, '_> {
    fn insertion(&mut self, value: Value) -> Option<Value> {
        let (below, high, lane) = inserted(self.rewriter.body, value)?;
        let (rest, low, first) = inserted(self.rewriter.body, below)?;
        if lane % 2 == 0 || first != lane - 1 || !self.are_alike([low, high]) {
            return None;
        }
        let pair = self.pair([low, high], DEEPEST);
        let lanes = extract_both(self.rewriter, pair);
        Some(insert_both(self.rewriter, rest, first, lanes))
    }

    fn are_alike(&self, lanes: [Value; 2]) -> bool {
        let [low, high] = lanes.map(|lane| self.rewriter.body[lane]);
        lanes.iter().all(|&lane| self.homes[lane] == Some(self.rewriter.block()))
            && (low.op, low.flags) == (high.op, high.flags)
    }

    fn pair(&mut self, lanes: [Value; 2], depth: u32) -> Value {
        let node = self.rewriter.body[lanes[0]];
        let ty = Type::vector(node.ty, 2);
        if depth == 0 || !self.are_alike(lanes) {
            let empty = self.rewriter.body.constant(Op::Poison, ty);
            return insert_both(self.rewriter, empty, 0, lanes);
        }
        let operands: SmallVec<[Value; 3]> = (0..self.rewriter.body.operands(lanes[0]).len())
            .map(|index| {
                self.pair(lanes.map(|lane| self.rewriter.body.operands(lane)[index]), depth - 1)
            })
            .collect();
        let pair = self.rewriter.append(node.op, ty, node.flags, &operands);
        *self.rewriter.body.location_mut(pair) = self.rewriter.body.location(lanes[0]);
        pair
    }
}

pub(super) fn insert_both(
    rewriter: &mut Rewriter,
    vector: Value,
    first: u32,
    elements: [Value; 2],
) -> Value {
    (u64::from(first)..).zip(elements).fold(vector, |vector, (lane, element)| {
        let operands = [vector, element, rewriter.body.bits(Type::I32, lane)];
        rewriter.append(Op::InsertElement, rewriter.body[vector].ty, Flags::empty(), &operands)
    })
}

pub(super) fn extract_both(rewriter: &mut Rewriter, pair: Value) -> [Value; 2] {
    [0, 1].map(|lane| {
        let operands = [pair, rewriter.body.bits(Type::I32, lane)];
        rewriter.append(
            Op::ExtractElement,
            rewriter.body[pair].ty.element(),
            Flags::empty(),
            &operands,
        )
    })
}
