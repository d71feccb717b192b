//! Gives a 64-bit division a path through the 32-bit one, for operands that turn out to fit. Indices
//! nearly always do, and the long routine takes several times as many instructions.

use ptxc_ir::BinaryOp::{self, LShr, Mul, Or, SRem, Sub, UDiv, URem};
use ptxc_ir::{
    Block, Body, Builder, CastOp, EntityRef, FunctionAttributes, IntPredicate, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use super::division::may_divide;
use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "short-division", run };

fn run(unit: &mut Unit) -> bool {
    let body = &mut *unit.body;
    if unit.function.attributes.contains(FunctionAttributes::OPT_SIZE)
        || !may_divide(body)
        || !body.all_instructions().any(|value| long_division(body, value).is_some())
    {
        return false;
    }
    let mut remainders = FxHashMap::<Value, Vec<Value>>::default();
    for value in body.all_instructions() {
        if let Some(quotient) = quotient_behind(body, value) {
            remainders.entry(quotient).or_default().push(value);
        }
    }
    let mut last_parts = vec![None; body.block_count()];
    let mut replacements = Vec::new();
    for block in (0..body.block_count()).map(Block::new) {
        let instructions = std::mem::take(body.instructions_mut(block));
        let mut builder = Builder::new(body, block);
        for value in instructions {
            if let Some(op) = long_division(builder.body, value) {
                builder.location = builder.body.location(value);
                let remainders = remainders.get(&value).map_or(&[][..], Vec::as_slice);
                let results = both_ways(&mut builder, op, value, !remainders.is_empty());
                replacements.push((value, results[0]));
                replacements.extend(remainders.iter().map(|&remainder| (remainder, results[1])));
                last_parts[block.index()] = Some(builder.block);
            } else {
                builder.body.instructions_mut(builder.block).push(value);
            }
        }
    }
    cfg::rename_all_predecessors(body, |from| last_parts.get(from.index()).copied().flatten());
    replacements.into_iter().for_each(|(old, new)| body.replace(old, new));
    body.resolve_aliases();
    unit.edges_changed();
    true
}

fn long_division(body: &Body, value: Value) -> Option<BinaryOp> {
    let Op::Binary(op) = body[value].op else { return None };
    let is_long = |&operand: &Value| body.as_bits(operand).is_some_and(|bits| bits >> 32 != 0);
    let operands = body.operands(value);
    (op.is_division()
        && body[value].ty == Type::I64
        && body.as_bits(operands[1]).is_none()
        && !operands.iter().any(is_long))
    .then_some(op)
}

/// `a / b`, if `value` is `a - a / b * b`.
fn quotient_behind(body: &Body, value: Value) -> Option<Value> {
    let (Op::Binary(Sub), &[dividend, whole]) = (body[value].op, body.operands(value)) else {
        return None;
    };
    let (Op::Binary(Mul), &[a, b]) = (body[whole].op, body.operands(whole)) else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(quotient, divisor)| {
        let op = long_division(body, quotient)?;
        (!matches!(op, URem | SRem) && body.operands(quotient) == [dividend, divisor])
            .then_some(quotient)
    })
}

/// The result of `division`, and on request the remainder that goes with it.
fn both_ways(
    builder: &mut Builder,
    op: BinaryOp,
    division: Value,
    with_remainder: bool,
) -> Vec<Value> {
    // Dividing poison gives poison, but branching on it is undefined.
    let dividend = builder.body.operands(division)[0];
    let is_defined = builder.body.as_bits(dividend).is_some();
    let dividend =
        if is_defined { dividend } else { builder.plain(Op::Freeze, Type::I64, &[dividend]) };
    let operands = [dividend, builder.body.operands(division)[1]];
    let [high_a, high_b] = operands.map(|operand| {
        let high = builder.binary_constant(LShr, operand, 32);
        builder.cast(CastOp::Trunc, high, Type::I32)
    });
    let (high, zero) = (builder.binary(Or, high_a, high_b), builder.constant(Type::I32, 0));
    let is_long = builder.icmp(IntPredicate::Ne, high, zero);
    let [long, short, join] = [(); 3].map(|()| builder.body.add_block());
    builder.branch(is_long, long, short);
    let short_op = if matches!(op, URem | SRem) { URem } else { UDiv };
    let results = [(long, op, Type::I64), (short, short_op, Type::I32)].map(|(block, op, ty)| {
        builder.block = block;
        let [a, b] = operands.map(|operand| builder.cast(CastOp::Trunc, operand, ty));
        let mut results = vec![builder.binary(op, a, b)];
        if with_remainder {
            let whole = builder.binary(Mul, results[0], b);
            results.push(builder.binary(Sub, a, whole));
        }
        results
            .iter_mut()
            .for_each(|result| *result = builder.cast(CastOp::ZExt, *result, Type::I64));
        builder.jump(join);
        results
    });
    builder.block = join;
    let merge = |(&a, &b)| builder.phi(Type::I64, &[long, short], &[a, b]);
    results[0].iter().zip(&results[1]).map(merge).collect()
}
