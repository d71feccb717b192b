//! Fuses a multiplication into the additions that use it, where both may be contracted.
//!
//! ptxas would fuse most of these itself, but only after it has counted both instructions against
//! its budget for unrolling.

use ptxc_ir::{BinaryOp, Body, EntityRef, Flags, Intrinsic, Op, Type, Value};

use super::rewrite::Rewriter;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "fuse", run };

fn is_contractible(body: &Body, value: Value, ops: &[BinaryOp]) -> bool {
    let node = &body[value];
    matches!(node.op, Op::Binary(op) if ops.contains(&op))
        && node.flags.contains(Flags::CONTRACT)
        && matches!(node.ty.element(), Type::F32 | Type::F64)
}

fn is_sum(body: &Body, value: Value) -> bool {
    is_contractible(body, value, &[BinaryOp::FAdd, BinaryOp::FSub])
}

fn run(unit: &mut Unit) -> bool {
    let body = &*unit.body;
    if !body.may_contain([Op::Binary(BinaryOp::FMul)])
        || !body.all_instructions().any(|value| is_sum(body, value))
    {
        return false;
    }
    // For each product that only sums in its own block use, how many those are. Fusing any other
    // would leave the multiplication, and keep its factors alive as well.
    let mut sums = vec![None; body.value_count()];
    let mut homes = vec![None; body.value_count()];
    for block in body.blocks() {
        for &value in body.instructions(block) {
            if is_contractible(body, value, &[BinaryOp::FMul]) {
                (sums[value.index()], homes[value.index()]) = (Some(0u32), Some(block));
            }
        }
    }
    for block in body.blocks() {
        for &user in body.instructions(block) {
            for operand in body.operands(user) {
                let is_fusable = homes[operand.index()] == Some(block) && is_sum(body, user);
                let count = &mut sums[operand.index()];
                *count = count.filter(|_| is_fusable).map(|count| count + 1);
            }
        }
    }
    let flow = unit.flow();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, sum| {
        is_sum(rewriter.body, sum).then_some(())?;
        let (node, &[left, right]) = (rewriter.body[sum], rewriter.body.operands(sum)) else {
            return None;
        };
        let uses = |side: &(Value, Value)| sums.get(side.0.index()).copied().flatten();
        let sides = [(left, right), (right, left)].into_iter().filter(|side| uses(side).is_some());
        let (product, mut addend) = sides.min_by_key(uses).filter(|_| left != right)?;
        let &[mut a, b] = rewriter.body.operands(product) else { return None };
        if node.op == Op::Binary(BinaryOp::FSub) {
            let negated = if product == left { &mut addend } else { &mut a };
            *negated = rewriter.pure(Op::FNeg, node.ty, Flags::empty(), &[*negated]);
        }
        let flags = node.flags & rewriter.body[product].flags;
        Some(rewriter.append(Op::Intrinsic(Intrinsic::Fma), node.ty, flags, &[a, b, addend]))
    })
}
