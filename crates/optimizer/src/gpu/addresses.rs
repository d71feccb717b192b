//! Moves the constant part of each address to its end, where it costs nothing: `p + (i + 1) * 4`
//! becomes `(p + i * 4) + 4`. Neighbouring accesses then share one base.
//!
//! ptxas cannot do this itself, because only the IR knows that `i + 1` does not wrap.

use ptxc_ir::{AddressSpace, BinaryOp, Body, CastOp, Flags, Op, Type, Value};

use smallvec::SmallVec;

use super::rewrite::Rewriter;
use crate::analysis::{Reading, Term, split_constant_offset};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "addresses", run };

/// How far down an index expression a constant is looked for.
const DEEPEST: u32 = 5;
/// No object in shared, local or constant memory is this large, and no offset is made so large.
const FURTHEST: u64 = 1 << 30;

fn run(unit: &mut Unit) -> bool {
    let (flow, types) = (unit.flow(), &unit.context.types);
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| match rewriter.body[value].op {
        Op::PtrAdd { scale } => {
            let index_type = types.index_type(rewriter.body[value].ty.address_space()?);
            split_address(rewriter, value, scale, index_type)
        }
        Op::Cast(CastOp::SExt | CastOp::ZExt) => Some(rewriter.share(value)),
        _ => None,
    })
}

fn split_address(
    rewriter: &mut Rewriter,
    address: Value,
    scale: u64,
    index_type: Type,
) -> Option<Value> {
    let (ty, &[old_base, old_index]) = (rewriter.body[address].ty, rewriter.body.operands(address))
    else {
        return None;
    };
    let (mut base, mut offset) = split_constant_offset(rewriter.body, old_base);
    let (index, reading) = match forward_step(rewriter.body, address, old_index) {
        Some((start, step)) if index_type == Type::I64 => {
            offset = offset.wrapping_add(step.wrapping_mul(scale as i64));
            (start, Reading::Signed)
        }
        _ => unwrapped_index(rewriter.body, address, old_index, index_type)?,
    };
    let is_stepped = reading == Reading::Signed && index != old_index;
    let mut constant = constant_part(rewriter.body, index, reading, DEEPEST);
    if reading == Reading::Wrapping && rewriter.body[index].ty == Type::I32 {
        constant = (constant as i32).into();
    }
    offset = offset.wrapping_add(constant.wrapping_mul(scale as i64));
    let is_constant = rewriter.body.as_bits(index).is_some();
    let is_in_shape = base == old_base
        && !is_stepped
        && (is_constant
            || constant == 0 && unextended(rewriter.body, old_index, scale) == old_index);
    if is_in_shape || constant.unsigned_abs().max(offset.unsigned_abs()) >= FURTHEST {
        return Some(if is_constant { address } else { rewriter.share(address) });
    }

    if let Op::Address { symbol, offset: start } = rewriter.body[base].op
        && !is_constant
    {
        base = rewriter.body.constant(Op::Address { symbol, offset: 0 }, ty);
        offset = offset.wrapping_add(start);
    }
    let wide = if reading == Reading::Wrapping { rewriter.body[index].ty } else { index_type };
    let mut parts = Parts::new();
    scaled_parts(rewriter, (index, reading), (wide, scale), DEEPEST, &mut parts);
    // Neighbours must add them in one order, and the older ones tend to change less often.
    parts.sort_unstable();
    for (part, scale) in parts {
        base = rewriter.pure(Op::PtrAdd { scale }, ty, Flags::empty(), &[base, part]);
    }
    if offset == 0 {
        return Some(base);
    }
    let offset = rewriter.body.bits(Type::I64, offset as u64);
    Some(rewriter.pure(Op::PtrAdd { scale: 1 }, ty, Flags::empty(), &[base, offset]))
}

/// `i` and `c`, if the index is `sext(i + c)` and only the address shows that the sum does not wrap:
/// an address that is `inbounds nuw` has no negative index, and that is what a wrap would give.
fn forward_step(body: &Body, address: Value, index: Value) -> Option<(Value, i64)> {
    let is_forward = body[address].flags.contains(Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP)
        && body[address].op != Op::PtrAdd { scale: 0 }
        && matches!(
            body[address].ty.address_space()?,
            AddressSpace::GENERIC | AddressSpace::GLOBAL
        );
    let sum = (is_forward && body[index].op == Op::Cast(CastOp::SExt))
        .then(|| body.operands(index)[0])?;
    match (body[sum].op, body.operands(sum)) {
        (Op::Binary(BinaryOp::Add), &[start, step])
            if !body[sum].flags.contains(Flags::NO_SIGNED_WRAP) =>
        {
            Some((start, body.as_signed(step).filter(|&step| step > 0)?))
        }
        _ => None,
    }
}

/// The expression to take a constant out of, and how it is read.
fn unwrapped_index(
    body: &Body,
    address: Value,
    index: Value,
    index_type: Type,
) -> Option<(Value, Reading)> {
    use AddressSpace as Space;
    let node = body[address];
    let narrow = match body[index].op {
        Op::Cast(CastOp::SExt | CastOp::ZExt) => body.operands(index)[0],
        _ => index,
    };
    // An index into a small object is small, and so is that index less a constant. Its low 32 bits
    // therefore say all about it, whatever wraps on the way.
    let is_small = node.flags.contains(Flags::IN_BOUNDS)
        && matches!(node.ty.address_space()?, Space::SHARED | Space::LOCAL | Space::CONSTANT);
    if is_small && body[narrow].ty == Type::I32 {
        return Some((narrow, Reading::Wrapping));
    }
    let bits = body[index].ty.int_bits().filter(|&bits| bits <= 64)?;
    Some((
        index,
        if Some(bits) < index_type.int_bits() { Reading::Signed } else { Reading::Wrapping },
    ))
}

/// An address extends its index's sign by itself. Leaving that to it makes equal addresses look
/// alike, and costs nothing where the index is multiplied as well.
fn unextended(body: &Body, index: Value, scale: u64) -> Value {
    let node = body[index];
    match node.op {
        Op::Cast(CastOp::SExt) => body.operands(index)[0],
        Op::Cast(CastOp::ZExt) if scale > 1 && node.flags.contains(Flags::NON_NEGATIVE) => {
            body.operands(index)[0]
        }
        _ => index,
    }
}

fn term(body: &Body, value: Value, reading: Reading, depth: u32) -> Term {
    if depth > 0 || body[value].op.is_constant() {
        Term::of(body, value, reading)
    } else {
        Term::Opaque
    }
}

fn constant_part(body: &Body, value: Value, reading: Reading, depth: u32) -> i64 {
    let part = |operand| constant_part(body, operand, reading, depth - 1);
    match term(body, value, reading, depth) {
        Term::Constant(number) => number,
        Term::Sum(left, right) => part(left).wrapping_add(part(right)),
        Term::Difference(left, right) => part(left).wrapping_sub(part(right)),
        Term::Multiple(operand, factor) => part(operand).wrapping_mul(factor),
        Term::Widened(operand, inner) => constant_part(body, operand, inner, depth - 1),
        Term::Opaque => 0,
    }
}

/// Indices with their scales.
type Parts = SmallVec<[(Value, u64); 4]>;

/// What an index adds, less its constant part. The terms of a signed sum stay apart: an address
/// takes each in one instruction, where their sum would need 64 bits.
fn scaled_parts(
    rewriter: &mut Rewriter,
    (index, reading): (Value, Reading),
    (wide, scale): (Type, u64),
    depth: u32,
    parts: &mut Parts,
) {
    let is_changed = wide == Type::I64 && constant_part(rewriter.body, index, reading, depth) != 0;
    let term = if is_changed { term(rewriter.body, index, reading, depth) } else { Term::Opaque };
    let mut add = |part, scale| {
        scaled_parts(rewriter, (part, Reading::Signed), (wide, scale), depth - 1, parts)
    };
    match (term, reading) {
        (Term::Widened(narrow, Reading::Signed), _) => add(narrow, scale),
        (Term::Sum(left, right), Reading::Signed) => {
            add(left, scale);
            add(right, scale);
        }
        (Term::Multiple(part, factor @ 1..), Reading::Signed)
            if scale.saturating_mul(factor as u64) < FURTHEST =>
        {
            add(part, scale * factor as u64)
        }
        _ => {
            let rest = remainder(rewriter, index, reading, wide, depth);
            parts.extend(rest.map(|rest| (unextended(rewriter.body, rest, scale), scale)));
        }
    }
}

fn widen(rewriter: &mut Rewriter, value: Value, reading: Reading, wide: Type) -> Value {
    let cast = if reading == Reading::Signed { CastOp::SExt } else { CastOp::ZExt };
    if rewriter.body[value].ty == wide {
        value
    } else {
        rewriter.pure(Op::Cast(cast), wide, Flags::empty(), &[value])
    }
}

/// `value` less its constant part; `None` where nothing is left. It is of type `wide`, unless narrow
/// arithmetic on it cannot wrap either.
fn remainder(
    rewriter: &mut Rewriter,
    value: Value,
    reading: Reading,
    wide: Type,
    depth: u32,
) -> Option<Value> {
    let (node, term) = (rewriter.body[value], term(rewriter.body, value, reading, depth));
    if !matches!(term, Term::Constant(_))
        && constant_part(rewriter.body, value, reading, depth) == 0
    {
        return Some(value);
    }
    let mut rest = |operand| remainder(rewriter, operand, reading, wide, depth - 1);
    let (op, left, right) = match term {
        Term::Constant(_) => return None,
        Term::Opaque => return Some(value),
        Term::Widened(operand, inner) => {
            let rest = remainder(rewriter, operand, inner, wide, depth - 1)?;
            // What is left of an unsigned sum is no larger, so it too widens alike either way.
            let is_small = node.flags.contains(Flags::NON_NEGATIVE);
            return Some(widen(
                rewriter,
                rest,
                if is_small { Reading::Signed } else { inner },
                wide,
            ));
        }
        Term::Sum(left, right) => match (rest(left), rest(right)) {
            (Some(left), Some(right)) => (BinaryOp::Add, left, right),
            (left, right) => return left.or(right),
        },
        Term::Difference(left, right) => match (rest(left), rest(right)) {
            (left, Some(right)) => {
                (BinaryOp::Sub, left.unwrap_or_else(|| rewriter.body.zero(wide)), right)
            }
            // What is left is larger than the whole, so it may not fit the narrow type.
            (left, None) => return left.map(|left| widen(rewriter, left, reading, wide)),
        },
        Term::Multiple(operand, factor) => {
            let rest = rest(operand)?;
            let ty = if reading == Reading::Unsigned { rewriter.body[rest].ty } else { wide };
            (BinaryOp::Mul, rest, rewriter.body.bits(ty, factor as u64))
        }
    };
    // Leaving terms out of an unsigned sum or product only makes it smaller.
    let stays_narrow = reading == Reading::Unsigned
        && op != BinaryOp::Sub
        && [left, right].iter().all(|&each| rewriter.body[each].ty == node.ty);
    if stays_narrow {
        return Some(rewriter.pure(
            Op::Binary(op),
            node.ty,
            Flags::NO_UNSIGNED_WRAP,
            &[left, right],
        ));
    }
    let operands = [left, right].map(|operand| widen(rewriter, operand, reading, wide));
    Some(rewriter.pure(Op::Binary(op), wide, Flags::empty(), &operands))
}
