//! The types that each operation takes and gives.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::print::TypeName;
use crate::{Body, CastOp, Context, Op, Ordering, Refusal, RmwOp, Type, Types, Value, limits};

/// Checks one instruction of a function that returns `result`.
pub(super) fn check(
    context: &Context,
    body: &Body,
    result: Type,
    value: Value,
) -> Result<(), Refusal> {
    let types = &context.types;
    let mut signature = SmallVec::<[Type; 8]>::new();
    signature.push(body[value].ty);
    signature.extend(body.operands(value).iter().map(|&operand| body[operand].ty));
    signature.iter().try_for_each(|&ty| super::size::check_value(types, ty))?;
    if !signature[1..].contains(&Type::VOID) && fits(context, body, result, value, &signature) {
        let Op::Nvvm(id, _) = body[value].op else { return Ok(()) };
        return Ok(super::nvvm::check(types, body, context.nvvm(id), value)?);
    }
    let names: Vec<_> = signature.iter().map(|&ty| TypeName(types, ty).to_string()).collect();
    Err(format!(
        "`{}` cannot take ({}) and give {}",
        body[value].op.name(),
        names[1..].join(", "),
        names[0]
    )
    .into())
}

fn is_int(ty: Type) -> bool {
    ty.int_bits().is_some()
}

fn is_ptr(ty: Type) -> bool {
    ty.address_space().is_some()
}

fn mask_of(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

/// `signature` is the result type, then the operand types.
fn fits(context: &Context, body: &Body, result: Type, value: Value, signature: &[Type]) -> bool {
    let types = &context.types;
    let (ty, operands) = (signature[0], &signature[1..]);
    let void = ty == Type::VOID;
    let member = |aggregate, index: u32| types.member(aggregate, index.into()).map(|found| found.0);
    match (body[value].op, operands) {
        (Op::Binary(op), &[left, right]) => {
            let lanes_fit = if op.is_float() { ty.has_float_lanes() } else { ty.has_int_lanes() };
            lanes_fit && left == ty && right == ty
        }
        (Op::FNeg, &[number]) => number == ty && ty.has_float_lanes(),
        (Op::ICmp(_), &[left, right]) => {
            left == right && (left.has_int_lanes() || left.has_ptr_lanes()) && ty == mask_of(left)
        }
        (Op::FCmp(_), &[left, right]) => {
            left == right && left.has_float_lanes() && ty == mask_of(left)
        }
        (Op::Cast(op), &[from]) => cast_fits(types, op, from, ty),
        (Op::Select, &[condition, if_true, if_false]) => {
            (condition == Type::I1 || condition == mask_of(ty)) && if_true == ty && if_false == ty
        }
        (Op::Freeze, &[operand]) => operand == ty,
        (Op::PtrAdd { .. }, &[base, index]) => {
            ty.has_ptr_lanes()
                && (base == ty || base == ty.element())
                && index.has_int_lanes()
                && (index.is_scalar() || mask_of(index) == mask_of(ty))
        }
        (Op::ExtractElement, &[vector, index]) => {
            vector.is_vector() && vector.element() == ty && is_int(index)
        }
        (Op::InsertElement, &[vector, element, index]) => {
            vector == ty && ty.is_vector() && element == ty.element() && is_int(index)
        }
        (Op::Shuffle, &[first, second, mask]) => {
            let mask_value = body.operands(value)[2];
            let picks_a_lane = |lane| {
                body.shuffle_source(mask_value, lane)
                    .is_none_or(|source| source < 2 * first.lanes())
            };
            (first == second && first.is_vector() && mask.is_vector())
                && (mask.element() == Type::I32 && ty == mask.with_element(first.element()))
                && body[mask_value].op.is_constant()
                && (0..mask.lanes()).all(picks_a_lane)
        }
        (Op::ExtractValue(index), &[aggregate]) => member(aggregate, index) == Some(ty),
        (Op::InsertValue(index), &[aggregate, new]) => {
            aggregate == ty && member(ty, index) == Some(new)
        }
        (Op::Alloca { size, .. }, [] | [_]) => {
            is_ptr(ty)
                && operands.iter().all(|&count| is_int(count))
                && size <= limits::OBJECT_BYTES
        }
        (Op::Load(access), &[address]) => {
            let ordered = !matches!(access.ordering, Ordering::Release | Ordering::AcqRel);
            is_ptr(address) && !void && ordered && (!access.is_atomic() || is_atomic(types, ty))
        }
        (Op::Store(access), &[address, stored]) => {
            let ordered = !matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel);
            is_ptr(address) && void && ordered && (!access.is_atomic() || is_atomic(types, stored))
        }
        (Op::AtomicRmw(op, access), &[address, operand]) => {
            let kind_fits = if op.is_float() { ty.has_float_lanes() } else { is_int(ty) };
            (is_ptr(address) && operand == ty && access.is_atomic() && is_atomic(types, ty))
                && (kind_fits || op == RmwOp::Xchg)
        }
        (Op::CmpXchg { access, .. }, &[address, expected, new]) => {
            (is_ptr(address) && expected == new && access.is_atomic() && is_atomic(types, new))
                && (is_int(new) || is_ptr(new))
                && types.members(ty).map(|found| found.0).eq([new, Type::I1])
        }
        (Op::Fence(ordering, _), []) => void && (ordering.acquires() || ordering.releases()),
        (Op::MemCopy { .. }, &[destination, source, bytes]) => {
            void && is_ptr(destination) && is_ptr(source) && is_int(bytes)
        }
        (Op::MemSet(_), &[destination, Type::I8, bytes]) => {
            void && is_ptr(destination) && is_int(bytes)
        }
        (Op::VaArg, &[list]) => is_ptr(list) && !void,
        (Op::Intrinsic(intrinsic), _) => intrinsic.overloads(types, signature).is_some(),
        // The first has a check of its own, and the code generator checks the second.
        (Op::Nvvm(..) | Op::Asm(_), _) => true,
        (Op::Call(id), [callee, arguments @ ..]) => {
            let call = context.signature(id);
            let parameters = call.parameters.iter();
            (is_ptr(*callee) && call.result.ty == ty)
                && parameters.clone().map(|parameter| parameter.ty).eq(arguments.iter().copied())
                && parameters.clone().all(|entry| entry.by_value.is_none() || is_ptr(entry.ty))
        }
        (Op::Phi(_), _) => !void && operands.iter().all(|&operand| operand == ty),
        (Op::Jump(..) | Op::Unreachable, []) | (Op::Branch(..), [Type::I1]) => void,
        (Op::Switch(_), [tested, cases @ ..]) => {
            let mut seen = FxHashSet::default();
            let is_new_constant = |&case: &Value| match body[case].op {
                Op::Bits(_) => seen.insert(case),
                op => op == Op::Wide,
            };
            (void && is_int(*tested) && cases.iter().all(|case| case == tested))
                && body.operands(value)[1..].iter().all(is_new_constant)
        }
        (Op::Return, []) => void && result == Type::VOID,
        (Op::Return, &[returned]) => void && returned == result,
        _ => false,
    }
}

fn is_atomic(types: &Types, ty: Type) -> bool {
    types.bits(ty) >= 8 && types.bits(ty).is_power_of_two()
}

fn cast_fits(types: &Types, op: CastOp, from: Type, to: Type) -> bool {
    let (from_bits, to_bits) = (types.element_bits(from), types.element_bits(to));
    let ints = from.has_int_lanes() && to.has_int_lanes();
    let floats = from.has_float_lanes() && to.has_float_lanes();
    let lanes_fit = match op {
        CastOp::Trunc => ints && from_bits > to_bits,
        CastOp::ZExt | CastOp::SExt => ints && from_bits < to_bits,
        CastOp::FpTrunc => floats && from_bits > to_bits,
        CastOp::FpExt => floats && from_bits < to_bits,
        CastOp::FpToUi | CastOp::FpToSi => from.has_float_lanes() && to.has_int_lanes(),
        CastOp::UiToFp | CastOp::SiToFp => from.has_int_lanes() && to.has_float_lanes(),
        CastOp::PtrToInt => from.has_ptr_lanes() && to.has_int_lanes(),
        CastOp::IntToPtr => from.has_int_lanes() && to.has_ptr_lanes(),
        CastOp::AddrSpaceCast => from.has_ptr_lanes() && to.has_ptr_lanes(),
        CastOp::Bitcast => {
            let involves_pointers = from.has_ptr_lanes() || to.has_ptr_lanes();
            return (from_bits > 0 && types.bits(from) == types.bits(to))
                && (!involves_pointers || from.element() == to.element());
        }
    };
    lanes_fit && mask_of(from) == mask_of(to)
}
