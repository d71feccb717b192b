//! Instructions that depend on their operands alone.

use num_bigint::BigUint;

use super::float;
use super::integer::Integers;
use crate::program::{Flags, Instruction, Op};
use crate::types::{Format, Type};
use crate::value::Value;

/// The result, or `None` if LLVM does not say what it is. Adds to `broken` the flags that do not hold.
pub fn evaluate(instruction: &Instruction, x: &[&Value], broken: &mut Flags) -> Option<Value> {
    let Instruction { ty, op, operands, .. } = instruction;
    let from = &operands[0].ty;
    match *op {
        Op::Freeze => Some(x[0].clone()),
        Op::Assume => x[0].is_true().then_some(Value::Null),
        Op::Select if !from.is_vector() => Some(x[if x[0].is_true() { 1 } else { 2 }].clone()),
        Op::Compare(predicate) if from.is_pointer() => compare_pointers(predicate, x[0], x[1]),
        Op::Cast("bitcast") => (!has_nan(x[0], from)).then(|| Value::unpack(x[0].pack(from), ty)),
        Op::ExtractLane => x[0].lanes().get(x[1].index()).cloned(),
        Op::ExtractMember(index) => Some(x[0].lanes()[index].clone()),
        Op::InsertLane => with_member(x[0], x[2].index(), x[1]),
        Op::InsertMember(index) => with_member(x[0], index, x[1]),
        Op::Shuffle(ref lanes) => {
            let both = [x[0].lanes(), x[1].lanes()].concat();
            Some(Value::List(lanes.iter().map(|&lane| both[lane].clone()).collect()))
        }
        Op::WithOverflow(name) => {
            let integers = Integers { width: from.bits(), broken };
            let (result, overflows) = integers.with_overflow(name, x[0].bits(), x[1].bits())?;
            Some(Value::List(vec![Value::Bits(result), Value::from_int(overflows)]))
        }
        Op::Reduce(name) => {
            let mut lanes = x.iter().flat_map(|operand| operand.lanes()).map(Value::bits);
            let first = lanes.next()?.clone();
            lanes.try_fold(first, |total, lane| combine(name, ty, &total, lane)).map(Value::Bits)
        }
        _ => {
            let mut lane = |index: usize| {
                let lanes: Vec<_> = x.iter().map(|operand| operand.lanes()[index].bits()).collect();
                scalar(op, from.lane(), ty.lane(), &lanes, broken).map(Value::Bits)
            };
            match ty {
                Type::Vector(lanes, _) => {
                    (0..*lanes).map(lane).collect::<Option<_>>().map(Value::List)
                }
                _ => lane(0),
            }
        }
    }
}

/// One step of a reduction or of an `atomicrmw`, which share their names.
pub fn combine(name: &'static str, ty: &Type, a: &BigUint, b: &BigUint) -> Option<BigUint> {
    let op = match name {
        "xchg" => return Some(b.clone()),
        "nand" => return Some((a & b) ^ crate::value::ones(ty.bits())),
        "uinc_wrap" => return Some(if a >= b { BigUint::ZERO } else { a + 1u8 }),
        "udec_wrap" => return Some(if *a == BigUint::ZERO || a > b { b.clone() } else { a - 1u8 }),
        "min" => Op::Intrinsic("smin"),
        "max" => Op::Intrinsic("smax"),
        "smin" | "smax" | "umin" | "umax" => Op::Intrinsic(name),
        "fmin" => Op::Intrinsic("minnum"),
        "fmax" => Op::Intrinsic("maxnum"),
        "fminimum" | "fmaximum" => Op::Intrinsic(&name[1..]),
        _ => Op::Binary(name),
    };
    scalar(&op, ty, ty, &[a, b], &mut Flags::empty())
}

/// Whether the bits of a scalar or vector are unspecified, as those of a NaN are.
pub fn has_nan(value: &Value, ty: &Type) -> bool {
    let Type::Float(format) = ty.lane() else { return false };
    value.lanes().iter().any(|lane| format.decode(lane.bits()).is_nan())
}

fn with_member(list: &Value, index: usize, member: &Value) -> Option<Value> {
    let mut members = list.lanes().to_vec();
    *members.get_mut(index)? = member.clone();
    Some(Value::List(members))
}

fn compare_pointers(predicate: &str, a: &Value, b: &Value) -> Option<Value> {
    let (Value::Pointer(a), Value::Pointer(b)) = (a, b) else { return None };
    let is_known = a.object == b.object && a.offset >= 0 && b.offset >= 0;
    let relation = predicate.trim_start_matches('u');
    is_known.then(|| Value::from_int(super::holds(relation, a.offset.cmp(&b.offset))))
}

fn scalar(op: &Op, from: &Type, to: &Type, x: &[&BigUint], broken: &mut Flags) -> Option<BigUint> {
    if let Type::Float(format) = from {
        return on_floats(op, *format, to, x, broken);
    }
    let mut integers = Integers { width: from.bits(), broken };
    match (op, to) {
        (Op::Select, _) => Some(x[if x[0].bit(0) { 1 } else { 2 }].clone()),
        (Op::Binary(name), _) => integers.binary(name, x[0], x[1]),
        (Op::Compare(predicate), _) => Some(integers.compare(predicate, x[0], x[1]).into()),
        (Op::Intrinsic(name), _) => integers.intrinsic(name, x, to.bits()),
        (Op::Cast(name), Type::Float(format)) => {
            Some(format.encode_integer(&integers.read(x[0], *name == "sitofp")))
        }
        (Op::Cast(name), _) => Some(integers.resize(name, x[0], to.bits())),
        _ => unreachable!("{op:?} does not work on integers"),
    }
}

fn on_floats(
    op: &Op,
    format: Format,
    to: &Type,
    operands: &[&BigUint],
    broken: &mut Flags,
) -> Option<BigUint> {
    let mut decode = |bits: &BigUint| {
        let number = format.decode(bits);
        *broken |= match number {
            _ if number.is_nan() => Flags::NNAN,
            _ if number.is_infinite() => Flags::NINF,
            _ => Flags::empty(),
        };
        number
    };
    let x: Vec<f64> = operands.iter().map(|bits| decode(bits)).collect();
    let name = match (op, to) {
        (Op::Compare(predicate), _) => return Some(float::compare(predicate, x[0], x[1]).into()),
        (Op::Cast(_), Type::Float(to)) => return Some(to.encode(x[0])),
        (Op::Cast(name) | Op::Intrinsic(name), Type::Int(width)) => {
            return float::to_integer(name, x[0], *width);
        }
        (Op::Binary(name) | Op::Intrinsic(name), _) => name,
        _ => "fneg",
    };
    let result = format.encode(format.apply(name, &x)?);
    // The flags speak of the result too.
    decode(&result);
    Some(result)
}
