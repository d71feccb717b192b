//! Keeps two 16-bit values that share a register together across a phi.

use ptxc_ir::{Block, Body, Builder, CastOp, EntityRef, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "pack-phis", run };

fn run(unit: &mut Unit) -> bool {
    let body = &mut *unit.body;
    let mut replacements = Vec::new();
    for block in (0..body.block_count()).map(Block::new) {
        let pairs = pairs(body, block);
        if !pairs.is_empty() {
            pack(body, block, &pairs, &mut replacements);
        }
    }
    replacements.iter().for_each(|&(old, new)| body.replace(old, new));
    body.resolve_aliases();
    !replacements.is_empty()
}

/// The vector and lane that a value is taken from.
fn source(body: &Body, mut value: Value) -> Option<(Value, u64)> {
    if body[value].op == Op::Cast(CastOp::Bitcast) {
        value = body.operands(value)[0];
    }
    let (Op::ExtractElement, &[vector, lane]) = (body[value].op, body.operands(value)) else {
        return None;
    };
    Some((vector, body.as_bits(lane)?))
}

/// The phis that get the two halves of one word, or two constants, on every edge.
fn pairs(body: &Body, block: Block) -> Vec<[Value; 2]> {
    let is_half = |phi: &&Value| matches!(body[**phi].ty, Type::F16 | Type::BF16 | Type::I16);
    let halves = || body.phis(block).iter().filter(is_half).copied();
    let origin = |phi: Value| body.operands(phi).iter().find_map(|&value| source(body, value));
    let mut by_origin: FxHashMap<_, _> =
        halves().filter_map(|phi| Some((origin(phi)?, phi))).collect();
    let pair = |low: Value| {
        let (vector, lane) = origin(low).filter(|origin| origin.1 % 2 == 0)?;
        let high = by_origin.remove(&(vector, lane + 1))?;
        let are_together = |(&a, &b): (&Value, &Value)| match source(body, a) {
            Some((vector, lane)) => lane % 2 == 0 && source(body, b) == Some((vector, lane + 1)),
            None => body[a].op.is_constant() && body[b].op.is_constant(),
        };
        let are_alike =
            body[low].ty == body[high].ty && body.blocks_of(low) == body.blocks_of(high);
        (are_alike && body.operands(low).iter().zip(body.operands(high)).all(are_together))
            .then_some([low, high])
    };
    halves().filter_map(pair).collect()
}

fn pack(
    body: &mut Body,
    block: Block,
    pairs: &[[Value; 2]],
    replacements: &mut Vec<(Value, Value)>,
) {
    let mut phis = Vec::new();
    for pair in pairs {
        let (ty, from) = (Type::vector(body[pair[0]].ty, 2), body.blocks_of(pair[0]).to_vec());
        let word = |(index, &from): (usize, &Block)| {
            cfg::before_terminator(body, from, |builder| {
                let empty = builder.body.constant(Op::Poison, ty);
                let low = builder.insert_lane(empty, 0, builder.body.operands(pair[0])[index]);
                builder.insert_lane(low, 1, builder.body.operands(pair[1])[index])
            })
        };
        let words: Vec<_> = from.iter().enumerate().map(word).collect();
        phis.push((ty, from, words));
    }
    cfg::after_phis(body, block, |builder: &mut Builder| {
        let phis: Vec<_> =
            phis.iter().map(|(ty, from, words)| builder.phi(*ty, from, words)).collect();
        for (pair, phi) in pairs.iter().zip(phis) {
            replacements.extend(
                (0..).zip(pair).map(|(lane, &half)| (half, builder.extract_lane(phi, lane))),
            );
        }
    });
}
