//! Checks calls of `llvm.nvvm.*` intrinsics against their table.

use ptxc_intrinsics::{Intrinsic, Operand, Scalar, Slot, SlotClass};
use smallvec::SmallVec;

use crate::{Body, Kind, Type, Types, Value};

/// Checks the types of a call, and the arguments that must be constants.
pub(super) fn check(
    types: &Types,
    body: &Body,
    intrinsic: &Intrinsic,
    call: Value,
) -> Result<(), String> {
    let mut pieces = SmallVec::<[(Type, Option<u64>); 8]>::new();
    if body[call].ty != Type::VOID {
        flatten(types, body[call].ty, &mut pieces);
    }
    let results = pieces.len();
    for &argument in body.operands(call) {
        match body.as_bits(argument) {
            Some(bits) => pieces.push((body[argument].ty, Some(bits))),
            None => flatten(types, body[argument].ty, &mut pieces),
        }
    }
    let mut slots = SmallVec::<[Slot; 8]>::new();
    let mut result_slots = 0;
    for (index, &(ty, constant)) in pieces.iter().enumerate() {
        let (class, count) = registers(types, ty);
        let address_space = ty.address_space().map(|space| space.0.into());
        slots.extend(std::iter::repeat_n(Slot { class, constant, address_space }, count));
        result_slots += if index < results { count } else { 0 };
    }
    let (result_slots, argument_slots) = slots.split_at(result_slots);
    intrinsic.check_call(result_slots, argument_slots).map_err(|error| error.to_string())?;

    let operands = intrinsic.results().iter().chain(intrinsic.arguments());
    let is_wrapped = body[call].ty.is_aggregate() != (intrinsic.results().len() > 1)
        || body.operands(call).iter().any(|&argument| body[argument].ty.is_aggregate());
    let is_exact = operands.zip(&pieces).all(|(&operand, &(ty, _))| has_type(operand, ty));
    if intrinsic.is_refused() || (is_exact && !is_wrapped) {
        return Ok(());
    }
    Err(intrinsic.wrong_type().to_string())
}

/// The recursion is as deep as types nest.
fn flatten(types: &Types, ty: Type, pieces: &mut SmallVec<[(Type, Option<u64>); 8]>) {
    if ty.is_aggregate() {
        types.members(ty).for_each(|(member, _)| flatten(types, member, pieces));
    } else {
        pieces.push((ty, None));
    }
}

/// The class and the number of the registers that hold a scalar or a vector.
fn registers(types: &Types, ty: Type) -> (SlotClass, usize) {
    let (bits, lane_bits) = (types.bits(ty), types.element_bits(ty));
    let each = if ty.is_scalar() || bits <= 32 { bits } else { lane_bits.max(32) };
    let class = match each {
        1 => SlotClass::Predicate,
        2..=16 => SlotClass::B16,
        17..=32 => SlotClass::B32,
        33..=64 => SlotClass::B64,
        _ => SlotClass::B128,
    };
    (class, bits.div_ceil(each.max(1)) as usize)
}

/// Older releases passed 16-bit floats, alone and in pairs, as integers.
fn has_type(operand: Operand, ty: Type) -> bool {
    let scalar = match operand {
        Operand::Value(scalar, lanes) if lanes == ty.lanes() => scalar,
        Operand::Value(scalar, _) => {
            return scalar.bits() < 32 || matches!(ty.element(), Type::F16 | Type::BF16);
        }
        Operand::Immediate(bits, _) => return ty.kind() == Kind::Int(bits),
        Operand::Bounded(_) => return ty == Type::I32,
        Operand::Pointer(_) | Operand::Chosen(_) => return true,
    };
    match scalar {
        Scalar::Int(bits) => ty.element().kind() == Kind::Int(bits),
        Scalar::Half => matches!(ty.element(), Type::F16 | Type::I16),
        Scalar::Bfloat => matches!(ty.element(), Type::BF16 | Type::I16),
        Scalar::Float => ty.element() == Type::F32,
        Scalar::Double => ty.element() == Type::F64,
    }
}
