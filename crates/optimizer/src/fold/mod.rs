//! The results of operations on constants.

pub(crate) mod float;
mod int;
pub(crate) mod memory;

pub(crate) use int::Int;
use ptxc_intrinsics::Meaning;
use ptxc_ir::{BinaryOp, Body, CastOp, Context, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

/// The most lanes that are folded one by one.
const LANES: u32 = 64;

/// The constant that an instruction computes from constant operands.
#[inline(always)]
pub(crate) fn instruction(context: &Context, body: &mut Body, value: Value) -> Option<Value> {
    let (operands, is_constant) =
        (body.operands(value), |&operand: &Value| body[operand].op.is_constant());
    if !operands.first().is_some_and(is_constant) || !operands.iter().all(is_constant) {
        return None;
    }
    let operands = SmallVec::<[Value; 4]>::from_slice(operands);
    operation(context, body, body[value].op, body[value].ty, &operands)
}

/// The constant of type `ty` that `op` computes, if `operands` are constants that decide it.
pub(crate) fn operation(
    context: &Context,
    body: &mut Body,
    op: Op,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    let first = *operands.first()?;
    match op {
        Op::Select if body[first].ty == Type::I1 => {
            Some(operands[2 - body.as_bits(first)? as usize])
        }
        Op::ExtractValue(index) => member(body, first, index, ty),
        Op::Cast(CastOp::Bitcast) => reinterpret(context, body, first, ty),
        Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Cast(_) | Op::Intrinsic(_)
            if ty.is_vector() && ty.lanes() <= LANES =>
        {
            let mut lanes = SmallVec::<[Value; 8]>::new();
            for lane in 0..ty.lanes() {
                let pick = |&operand: &Value| match body[operand].ty {
                    vector if vector.is_vector() => member(body, operand, lane, vector.element()),
                    _ => Some(operand),
                };
                let picked: SmallVec<[Value; 4]> =
                    operands.iter().map(pick).collect::<Option<_>>()?;
                lanes.push(scalar(context, body, op, ty.element(), &picked)?);
            }
            Some(body.aggregate(ty, &lanes))
        }
        _ => scalar(context, body, op, ty, operands),
    }
}

/// The member or lane of a constant, which has type `ty`.
pub(crate) fn member(body: &mut Body, constant: Value, index: u32, ty: Type) -> Option<Value> {
    match body[constant].op {
        Op::Aggregate => body.operands(constant).get(index as usize).copied(),
        Op::Zero => Some(body.zero(ty)),
        op @ (Op::Undef | Op::Poison) => Some(body.constant(op, ty)),
        _ => None,
    }
}

fn scalar(
    context: &Context,
    body: &mut Body,
    op: Op,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    let types = &context.types;
    let width = types.bits(ty);
    if !ty.is_scalar() || width > 128 {
        return None;
    }
    let mut bits = SmallVec::<[u128; 4]>::new();
    for &operand in operands {
        let number = Int::read(body, operand, 128)?.bits;
        if body[operand].ty.float_type().is_some_and(|format| float::may_be_flushed(format, number))
        {
            return None;
        }
        bits.push(number);
    }
    let from = body[operands[0]].ty;
    let result = evaluate(context, op, (from, ty), &bits)?;
    let is_flushed = ty.float_type().is_some_and(|format| float::may_be_flushed(format, result));
    (!is_flushed).then(|| Int::new(result, width).to_value(body, ty))
}

/// `from` is the type of the first operand.
fn evaluate(context: &Context, op: Op, (from, to): (Type, Type), bits: &[u128]) -> Option<u128> {
    let types = &context.types;
    let int = |index: usize| Int::new(bits[index], types.bits(from));
    Some(match op {
        Op::Binary(op) if op.is_float() => float::binary(to.float_type()?, op, bits[0], bits[1])?,
        Op::Binary(op) => int(0).binary(op, int(1))?.bits,
        Op::FNeg => bits[0] ^ 1 << (types.bits(to) - 1),
        Op::ICmp(predicate) => int(0).compare(predicate, int(1)).into(),
        Op::FCmp(predicate) => {
            float::compare(from.float_type()?, predicate, bits[0], bits[1]).into()
        }
        Op::Freeze => bits[0],
        Op::Cast(op) => match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr => bits[0],
            CastOp::SExt => int(0).signed() as u128,
            CastOp::FpTrunc | CastOp::FpExt => {
                float::convert(from.float_type()?, to.float_type()?, bits[0])
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                float::to_int(from.float_type()?, bits[0], types.bits(to), op == CastOp::FpToSi)?
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                float::from_int(to.float_type()?, int(0), op == CastOp::SiToFp)
            }
            CastOp::Bitcast | CastOp::AddrSpaceCast => return None,
        },
        Op::Intrinsic(Intrinsic::SCmp) => int(0).signed().cmp(&int(1).signed()) as i8 as u128,
        Op::Intrinsic(Intrinsic::UCmp) => bits[0].cmp(&bits[1]) as i8 as u128,
        Op::Intrinsic(op @ (Intrinsic::FpToSiSat | Intrinsic::FpToUiSat)) => {
            float::to_int(from.float_type()?, bits[0], types.bits(to), op == Intrinsic::FpToSiSat)?
        }
        Op::Intrinsic(_) if from != to => return None,
        Op::Intrinsic(intrinsic) => match to.float_type() {
            Some(format) => float::intrinsic(format, intrinsic, bits)?,
            None => int(0).intrinsic(intrinsic, &bits[1..])?.bits,
        },
        Op::Nvvm(id, _) => return nvvm(context, context.nvvm(id).meaning()?, (from, to), bits),
        _ => return None,
    })
}

/// An `llvm.nvvm.*` intrinsic, as the operation that it equals.
fn nvvm(context: &Context, meaning: Meaning, types: (Type, Type), bits: &[u128]) -> Option<u128> {
    let op = match (meaning, bits) {
        (Meaning::Add, [_, _]) => Op::Binary(BinaryOp::FAdd),
        (Meaning::Multiply, [_, _]) => Op::Binary(BinaryOp::FMul),
        (Meaning::Divide, [_, _]) => Op::Binary(BinaryOp::FDiv),
        (Meaning::MultiplyAdd, _) => Op::Intrinsic(Intrinsic::Fma),
        (Meaning::SquareRoot, _) => Op::Intrinsic(Intrinsic::Sqrt),
        (Meaning::Magnitude, _) => Op::Intrinsic(Intrinsic::FAbs),
        (Meaning::Minimum, _) => Op::Intrinsic(Intrinsic::MinNum),
        (Meaning::Maximum, _) => Op::Intrinsic(Intrinsic::MaxNum),
        (Meaning::Floor, _) => Op::Intrinsic(Intrinsic::Floor),
        (Meaning::Ceiling, _) => Op::Intrinsic(Intrinsic::Ceil),
        (Meaning::Truncate, _) => Op::Intrinsic(Intrinsic::Trunc),
        (Meaning::RoundToEven, _) => Op::Intrinsic(Intrinsic::RoundEven),
        (Meaning::ToSigned, _) => Op::Cast(CastOp::FpToSi),
        (Meaning::FromSigned, _) => Op::Cast(CastOp::SiToFp),
        (Meaning::LowWord, &[number]) => return Some(number),
        (Meaning::HighWord, &[number]) => return Some(number >> 32),
        (Meaning::JoinWords, &[low, high]) => return Some(high << 32 | low),
        _ => return None,
    };
    evaluate(context, op, types, bits)
}

/// A bitcast of at most 128 bits.
fn reinterpret(context: &Context, body: &mut Body, constant: Value, to: Type) -> Option<Value> {
    let (types, from) = (&context.types, body[constant].ty);
    if body[constant].op == Op::Zero {
        return Some(body.zero(to));
    }
    if types.bits(to) > 128 {
        return None;
    }
    let mut bits = 0;
    for lane in 0..from.lanes() {
        let value =
            if from.is_vector() { member(body, constant, lane, from.element())? } else { constant };
        bits |= Int::read(body, value, 128)?.bits << (lane * types.element_bits(from));
    }
    let width = types.element_bits(to);
    let lane = |index: u32| Int::new(bits >> (index * width), width).to_value(body, to.element());
    let lanes: SmallVec<[Value; 8]> = (0..to.lanes()).map(lane).collect();
    Some(if to.is_vector() { body.aggregate(to, &lanes) } else { lanes[0] })
}
