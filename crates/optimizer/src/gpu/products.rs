//! Derives `(i + c) * stride` from an earlier product of `i` and that stride. It is then one
//! multiply-add, where it was a sum and a product: the rows of a tile are addressed like this.

use ptxc_ir::{BinaryOp, Block, Body, Flags, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::rewrite::Rewriter;
use crate::analysis::{Reading, Term};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "neighbouring-products", run };

fn run(unit: &mut Unit) -> bool {
    let body = &*unit.body;
    let has_offset = |value| factors(body, value).is_some_and(|found| found.offset != 0);
    let is_product = |&value: &Value| matches!(body[value].op, Op::Binary(BinaryOp::Mul));
    if !body.may_contain([Op::Binary(BinaryOp::Mul)])
        || !body.all_instructions().filter(is_product).any(has_offset)
    {
        return false;
    }
    let flow = unit.flow();
    let mut earlier = FxHashMap::<(Value, Value), (Value, i64, Block)>::default();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| {
        let Factors { index, offset, stride } = factors(rewriter.body, value)?;
        let own = (value, offset, rewriter.block());
        let entry = earlier.entry((index, stride)).or_insert(own);
        if !rewriter.is_below(entry.2) {
            *entry = own;
        }
        let (first, first_offset, _) = Some(*entry).filter(|entry| entry.1 != offset)?;
        drop_promises(rewriter.body, first, index);
        let steps = rewriter.body.bits(Type::I32, offset.wrapping_sub(first_offset) as u64);
        let mut binary = |op, operands: [Value; 2]| {
            rewriter.append(Op::Binary(op), Type::I32, Flags::empty(), &operands)
        };
        let gap = binary(BinaryOp::Mul, [stride, steps]);
        Some(binary(BinaryOp::Add, [first, gap]))
    })
}

/// `(index + offset) * stride`
struct Factors {
    index: Value,
    offset: i64,
    stride: Value,
}

fn factors(body: &Body, product: Value) -> Option<Factors> {
    let (Op::Binary(BinaryOp::Mul), Type::I32, &[left, right]) =
        (body[product].op, body[product].ty, body.operands(product))
    else {
        return None;
    };
    (!body[right].op.is_constant()).then_some(())?;
    let split = |(row, stride)| match Term::of(body, row, Reading::Wrapping) {
        Term::Sum(index, last) => Some(Factors { index, offset: body.as_signed(last)?, stride }),
        _ => None,
    };
    let whole = Factors { index: left, offset: 0, stride: right };
    Some([(left, right), (right, left)].into_iter().find_map(split).unwrap_or(whole))
}

/// Makes a product wrap rather than be poison, since its neighbour need not overflow where it does.
fn drop_promises(body: &mut Body, product: Value, index: Value) {
    body[product].flags = Flags::empty();
    for side in 0..2 {
        let factor = body.operands(product)[side];
        if let Term::Sum(rest, _) = Term::of(body, factor, Reading::Wrapping)
            && rest == index
        {
            (body[factor].op, body[factor].flags) = (Op::Binary(BinaryOp::Add), Flags::empty());
        }
    }
}
