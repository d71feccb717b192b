//! Computes two floats with one instruction where they come from neighbouring lanes and the same is
//! done to both, wherever the results go. [`super::pair_halves`] starts from the other end.
//!
//! A value's *shape* says how it is computed from a pair of lanes, and its *side* from which of the
//! two. Twins have one shape and opposite sides, and stand in one block. Both are computed where the
//! first stood, which is possible because they read the same vectors.

use std::iter::zip;

use ptxc_ir::{Block, Body, Flags, Op, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::pair_halves::{extract_both, has_packed_form, insert_both};
use super::rewrite::Rewriter;
use crate::analysis::is_speculatable;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "twin-lanes", run };

/// Through how many operations without a packed form a twin is moved up.
const DEEPEST: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    /// Both twins have this value.
    Shared(Value),
    /// The number of a shape.
    Shaped(usize),
    /// Half the index of a lane or member.
    Pair(u64),
}

type Shape = (Block, Op, Type, Flags, SmallVec<[Operand; 3]>);

#[derive(Clone, Copy)]
struct Lane {
    shape: usize,
    side: usize,
    /// How many operations lead here from the last that has a packed form.
    depth: u8,
}

struct Twins {
    operands: SmallVec<[Operand; 3]>,
    /// The values of this shape, by side.
    members: [Option<Value>; 2],
    /// What stands for them, once they have been computed.
    computed: [Option<Value>; 2],
}

fn run(unit: &mut Unit) -> bool {
    let target = unit.options.target;
    let packs = |body: &Body, value: Value| {
        !matches!(body[value].op, Op::Cast(_)) && has_packed_form(target, body, value)
    };
    if !unit.body.all_instructions().any(|value| packs(unit.body, value)) {
        return false;
    }
    let flow = unit.flow();
    let (context, body) = (unit.context, &*unit.body);
    let (mut lanes, mut numbers) = (unit.value_table(), FxHashMap::<Shape, usize>::default());
    let mut shapes = Vec::new();
    for &block in flow.dominators().preorder() {
        for &value in body.instructions(block) {
            let node = body[value];
            let Some((operands, side, depth)) = taken_lane(body, value).or_else(|| {
                (node.ty.float_type().is_some() && is_speculatable(context, body, value))
                    .then(|| derived_lane(body, &lanes, value, packs(body, value)))?
            }) else {
                continue;
            };
            let op = if let Op::ExtractValue(_) = node.op { Op::ExtractElement } else { node.op };
            let key = (block, op, node.ty, node.flags, operands.clone());
            let shape = *numbers.entry(key).or_insert_with(|| {
                shapes.push(Twins { operands, members: [None; 2], computed: [None; 2] });
                shapes.len() - 1
            });
            let is_first = *shapes[shape].members[side].get_or_insert(value) == value;
            lanes[value] = is_first.then_some(Lane { shape, side, depth });
        }
    }
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| {
        let Lane { shape, side, .. } = lanes[value]?;
        let Twins { members: [Some(_), Some(_)], computed, .. } = shapes[shape] else {
            return None;
        };
        if computed == [None; 2] && packs(rewriter.body, value) {
            shapes[shape].computed = pack(rewriter, &mut shapes, shape, value).map(Some);
        }
        Some(*shapes[shape].computed[side].get_or_insert(value))
    })
}

/// The operands of a value's shape, its side and its depth.
type Origin = (SmallVec<[Operand; 3]>, usize, u8);

fn taken_lane(body: &Body, value: Value) -> Option<Origin> {
    let (whole, index) = match (body[value].op, body.operands(value)) {
        (Op::ExtractElement, &[vector, lane]) => (vector, body.as_bits(lane)?),
        // The words that one instruction gives lie in neighbouring registers.
        (Op::ExtractValue(index), &[words]) if matches!(body[value].ty, Type::F32 | Type::I32) => {
            (words, index.into())
        }
        _ => return None,
    };
    Some((smallvec![Operand::Shared(whole), Operand::Pair(index / 2)], index as usize % 2, 0))
}

fn derived_lane(
    body: &Body,
    lanes: &SecondaryMap<Value, Option<Lane>>,
    value: Value,
    packs: bool,
) -> Option<Origin> {
    let sources = || body.operands(value).iter().filter_map(|&operand| lanes[operand]);
    let side = sources().next()?.side;
    let depth = if packs { 0 } else { sources().map(|lane| lane.depth).max()? + 1 };
    (depth <= DEEPEST && sources().all(|lane| lane.side == side)).then_some(())?;
    let operand = |&operand: &Value| {
        lanes[operand].map_or(Operand::Shared(operand), |lane| Operand::Shaped(lane.shape))
    };
    Some((body.operands(value).iter().map(operand).collect(), side, depth))
}

fn pack(rewriter: &mut Rewriter, shapes: &mut [Twins], shape: usize, first: Value) -> [Value; 2] {
    let node = rewriter.body[first];
    let ty = Type::vector(node.ty, 2);
    let [low, high] = [0, 1].map(|side| operands_here(rewriter, shapes, shape, side));
    let empty = rewriter.body.constant(Op::Poison, ty);
    let operands: SmallVec<[Value; 3]> =
        zip(low, high).map(|(low, high)| insert_both(rewriter, empty, 0, [low, high])).collect();
    let pair = rewriter.append(node.op, ty, node.flags, &operands);
    extract_both(rewriter, pair)
}

/// The operands of one twin. Those that the walk has not reached yet are computed now.
fn operands_here(
    rewriter: &mut Rewriter,
    shapes: &mut [Twins],
    shape: usize,
    side: usize,
) -> SmallVec<[Value; 3]> {
    let member = shapes[shape].members[side].expect("the operands of twins are twins");
    let count = rewriter.body.operands(member).len();
    let operand = |index| {
        let Operand::Shaped(source) = shapes[shape].operands[index] else {
            return rewriter.body.resolve(rewriter.body.operands(member)[index]);
        };
        shapes[source].computed[side].unwrap_or_else(|| {
            let node = rewriter.body[rewriter.body.operands(member)[index]];
            let operands = operands_here(rewriter, shapes, source, side);
            let copy = rewriter.append(node.op, node.ty, node.flags, &operands);
            *shapes[source].computed[side].insert(copy)
        })
    };
    (0..count).map(operand).collect()
}
