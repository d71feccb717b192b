//! Refuses short input that stands for an enormous amount of code.

use crate::{
    BinaryOp, Body, Diagnostic, Module, Op, Refusal, Type, TypeName, Types, Value, Workers, limits,
};

/// Copying the list of a value's pieces is so much cheaper than computing them.
const COPIES_PER_PIECE: u64 = 64;
/// A function with no larger value is not worth counting.
const SMALL_VALUE_PIECES: u64 = 8;

/// Checks that a value of this type can live in registers.
#[inline]
pub(super) fn check_value(types: &Types, ty: Type) -> Result<(), Refusal> {
    if ty.is_scalar() | (ty == Type::VOID) { Ok(()) } else { check_composite(types, ty) }
}

fn check_composite(types: &Types, ty: Type) -> Result<(), Refusal> {
    let (limit, unit) = match ty {
        _ if types.store_size(ty) > limits::VALUE_BYTES => (limits::VALUE_BYTES, "bytes"),
        _ if types.pieces(ty) > limits::VALUE_PIECES => (limits::VALUE_PIECES, "members and lanes"),
        _ => return Ok(()),
    };
    let name = TypeName(types, ty);
    Err(Refusal::limit(format!(
        "a value of type `{name}` is larger than the limit of {limit} {unit}"
    )))
}

/// Checks that splitting the module's vectors, aggregates and wide integers into registers takes
/// time and memory in proportion to its number of instructions.
pub fn verify_expansion(module: &Module, workers: Workers) -> Result<(), Diagnostic> {
    let types = &module.context.types;
    let mut allowance = limits::MODULE_PIECES;
    for (_, body) in module.definitions() {
        allowance += body.value_count() as u64 * limits::PIECES_PER_INSTRUCTION;
    }
    let with_large_values = module.definitions_where(workers, |_, body| {
        let mut composites = body.values().map(|value| body[value].ty).filter(may_have_pieces);
        composites.any(|ty| types.pieces(ty) > SMALL_VALUE_PIECES)
    });
    for (id, symbol) in &module.context.symbols {
        let Some(function) = symbol.as_function() else { continue };
        let refuse = |problem: Refusal| {
            let name = symbol.name.escape_debug();
            Diagnostic::error(symbol.position, problem.within(format!("cannot compile `@{name}`")))
        };
        let signature = module.context.signature(function.signature);
        let mut passed = signature.parameters.iter().chain([&signature.result]);
        passed.try_for_each(|passed| check_value(types, passed.ty)).map_err(refuse)?;
        let body = module.body(id).filter(|_| with_large_values.binary_search(&id).is_ok());
        let Some(body) = body else { continue };
        for value in body.parameters().chain(body.all_instructions()) {
            allowance = allowance.checked_sub(work(types, body, value)).ok_or_else(|| {
                refuse(Refusal::limit(format!(
                    "the module's operations on vectors, aggregates and wide integers expand past \
                     the limit of {} scalar operations and {} more for each instruction",
                    limits::MODULE_PIECES,
                    limits::PIECES_PER_INSTRUCTION
                )))
            })?;
        }
    }
    Ok(())
}

/// False for most types, without a branch on their kind.
#[inline]
fn may_have_pieces(&ty: &Type) -> bool {
    ty.is_aggregate() | ty.is_vector() | (ty.has_int_lanes() & (ty > Type::I128))
}

/// About how many scalar operations `value` becomes.
#[inline]
fn work(types: &Types, body: &Body, value: Value) -> u64 {
    use BinaryOp::{Add, And, Or, Sub, Xor};
    let node = body[value];
    let (result, operands) = (types.pieces(node.ty), body.operands(value));
    let sizes = operands.iter().map(|&operand| types.pieces(body[operand].ty));
    let has_constant_lane = || operands.last().is_some_and(|&lane| body[lane].op.is_constant());
    let limbs = |ty: Type| u64::from(types.element_bits(ty).div_ceil(64).max(1));
    match node.op {
        Op::ExtractValue(_) => result / COPIES_PER_PIECE,
        Op::InsertValue(_) => types.member_count(node.ty) / COPIES_PER_PIECE,
        Op::ExtractElement if has_constant_lane() => result,
        Op::InsertElement if has_constant_lane() => result / COPIES_PER_PIECE,
        Op::Binary(Add | Sub | And | Or | Xor) => result,
        // Each limb may meet every other.
        Op::Binary(_) | Op::Intrinsic(_) => {
            let widest = operands.iter().map(|&operand| limbs(body[operand].ty)).max();
            sizes.fold(result, u64::max).saturating_mul(widest.unwrap_or(1))
        }
        _ => sizes.fold(result, u64::saturating_add),
    }
}
