//! What passes can find out about values and memory.

pub(crate) mod alias;
mod carried;
mod fact;
mod facts;
mod index;
mod induction;
mod pointer;

pub(crate) mod sum;
pub(crate) mod survey;
mod transfer;
pub(crate) mod uniformity;

pub(crate) use fact::Fact;
pub(crate) use facts::{Facts, Saved};
pub(crate) use index::{Reading, Term};
pub(crate) use pointer::{Object, Pointer, split_constant_offset};
use ptxc_ir::{Align, BinaryOp, Block, Body, Context, EntityRef, Op, Type, Value};
pub(crate) use ptxc_ir::{low_bits, sign_extend};

use crate::unit::{Flow, Unit};

/// Whether an instruction may run where it would not have: it has no effect and cannot fault.
#[inline]
pub(crate) fn is_speculatable(context: &Context, body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Binary(op) if op.is_division() => {
            let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
            body.as_signed(body.operands(value)[1]).is_some_and(|d| d != 0 && !(signed && d == -1))
        }
        Op::Phi(_) | Op::Alloca { .. } | Op::Call(_) | Op::Asm(_) => false,
        _ => context.effects(body, value).is_empty(),
    }
}

/// Two conditions that both have `outcome` if `condition` has it.
pub(crate) fn necessary_parts(body: &Body, condition: Value, outcome: bool) -> Option<[Value; 2]> {
    let is = |value, truth: bool| body.as_bits(value) == Some(truth.into());
    match (body[condition].op, body.operands(condition)) {
        (Op::Binary(BinaryOp::And), &[a, b]) if outcome => Some([a, b]),
        (Op::Binary(BinaryOp::Or), &[a, b]) if !outcome => Some([a, b]),
        (Op::Select, &[a, b, otherwise]) if outcome && is(otherwise, false) => Some([a, b]),
        (Op::Select, &[a, then, b]) if !outcome && is(then, true) => Some([a, b]),
        _ => None,
    }
}

/// Roughly how many machine instructions an instruction becomes.
#[inline]
pub(crate) fn cost(body: &Body, value: Value) -> u32 {
    use ptxc_ir::CastOp::{AddrSpaceCast, Bitcast, IntToPtr, PtrToInt, Trunc};
    use ptxc_ir::Intrinsic::{Assume, LifetimeEnd, LifetimeStart};
    let operands = body.operands(value);
    match body[value].op {
        Op::Cast(AddrSpaceCast | Bitcast | IntToPtr | PtrToInt | Trunc)
        | Op::Intrinsic(Assume | LifetimeStart | LifetimeEnd)
        | Op::ExtractValue(_)
        | Op::InsertValue(_)
        | Op::Alloca { .. }
        | Op::Freeze
        | Op::Phi(_)
        | Op::Jump(..)
        | Op::Return
        | Op::Unreachable => 0,
        Op::PtrAdd { .. } | Op::ExtractElement | Op::InsertElement => {
            u32::from(operands.last().is_some_and(|&index| body.as_bits(index).is_none()))
        }
        Op::Binary(op) if op.is_division() && body.as_bits(operands[1]).is_some() => 3,
        Op::Binary(op) if op.is_division() || op == BinaryOp::FDiv => 8,
        Op::Call(_) | Op::Switch(_) => operands.len() as u32 + 1,
        Op::MemCopy { .. } | Op::MemSet(_) => 4,
        _ => 1,
    }
}

/// How often each value is an operand, by its index.
pub(crate) fn use_counts(body: &Body) -> Vec<u32> {
    let mut uses = vec![0; body.value_count()];
    for value in body.all_instructions() {
        body.operands(value).iter().for_each(|operand| uses[operand.index()] += 1);
    }
    uses
}

/// The last instructions that are certain to have run at the end of `block`, latest first.
pub(crate) fn way_back<'a>(
    body: &'a Body,
    flow: &'a Flow,
    block: Block,
) -> impl Iterator<Item = Value> + 'a {
    const INSTRUCTIONS: usize = 48;
    let only_predecessor = |&block: &Block| match flow.graph.predecessors(block) {
        &[only] => Some(only),
        _ => None,
    };
    let blocks = std::iter::successors(Some(block), only_predecessor);
    blocks.flat_map(|block| body.instructions(block).iter().rev().copied()).take(INSTRUCTIONS)
}

/// Whether a load cannot fault wherever it stands: it reads a known part of a known object.
pub(crate) fn is_safe_to_load(unit: &Unit, load: Value) -> bool {
    let (Op::Load(access), size) =
        (unit.body[load].op, unit.context.types.store_size(unit.body[load].ty))
    else {
        return false;
    };
    is_readable(unit, (unit.body.operands(load)[0], 0), size, access.align)
}

/// Whether `size` bytes at an address plus an offset are certain to exist and have this alignment.
pub(crate) fn is_readable(
    unit: &Unit,
    (address, extra): (Value, i64),
    size: u64,
    align: Align,
) -> bool {
    let (context, body) = (unit.context, &*unit.body);
    let (base, mut offset) = split_constant_offset(body, address);
    offset = offset.wrapping_add(extra);
    let (length, base_align) = match body[base].op {
        Op::Alloca { size, align } if body.operands(base).is_empty() => (size, align),
        Op::Parameter(index) => {
            let stated = unit.function.parameter(index as usize);
            match context.signature(unit.function.signature).parameters[index as usize].by_value {
                Some(object) => (context.types.size(object.ty), object.align),
                None => (stated.dereferenceable.into(), stated.align),
            }
        }
        Op::Address { symbol, offset: start } => {
            let variable = context.symbols[symbol].as_variable();
            let Some(variable) = variable.filter(|variable| variable.initializer.is_some()) else {
                return false;
            };
            let is_own_space = [Type::PTR, Type::ptr(variable.space)].contains(&body[base].ty);
            offset = offset.wrapping_add(start);
            (if is_own_space { context.types.size(variable.ty) } else { 0 }, variable.align)
        }
        _ => return false,
    };
    u64::try_from(offset)
        .is_ok_and(|offset| offset + size <= length && base_align.at_offset(offset) >= align)
}
