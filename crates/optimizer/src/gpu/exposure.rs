//! Whether a kernel can come by the generic address of shared or local memory other than directly.
//!
//! Such an address means something only within the launch that took it. So if a kernel lets none
//! out of sight, every pointer that it loads or makes from an integer leads to global memory.

use ptxc_ir::{
    AddressSpace, Body, CastOp, Context, Effects, Function, FunctionAttributes, Intrinsic, Op,
    Type, Value,
};

use super::origins::{Origins, sources};

/// Constant memory has a window of its own, and its addresses outlive a launch.
pub(super) fn mark_kernels(context: &mut Context) {
    let is_elsewhere =
        |id| !matches!(context.symbol_space(id), AddressSpace::GENERIC | AddressSpace::GLOBAL);
    let mut variables = context.symbols.values().filter_map(|symbol| symbol.as_variable());
    let may_be_found = variables.any(|variable| {
        let mut relocations = variable.initializer.iter().flat_map(|image| &image.relocations);
        variable.space == AddressSpace::CONSTANT
            || relocations.any(|entry| is_elsewhere(entry.symbol))
    });
    let functions = context.symbols.values_mut().filter_map(|symbol| symbol.as_function_mut());
    for kernel in functions.filter(|function| function.is_kernel() && !may_be_found) {
        kernel.attributes |= FunctionAttributes::FINDS_ONLY_GLOBAL_ADDRESSES;
    }
}

/// Whether a value is a generic pointer whose history is out of sight.
pub(super) fn is_stranger(body: &Body, value: Value) -> bool {
    body[value].ty == Type::PTR
        && matches!(
            body[value].op,
            Op::Load(_) | Op::Cast(CastOp::IntToPtr) | Op::Intrinsic(Intrinsic::PtrMask)
        )
}

pub(super) fn may_pay(function: &Function, body: &Body, instructions: &[Value]) -> bool {
    function.attributes.contains(FunctionAttributes::FINDS_ONLY_GLOBAL_ADDRESSES)
        && instructions.iter().any(|&value| is_stranger(body, value))
}

/// `origins` takes strangers to be global.
pub(super) fn exposes_other_spaces(context: &Context, body: &Body, origins: &Origins) -> bool {
    let is_elsewhere = |&value: &Value| {
        body[value].ty == Type::PTR
            && !matches!(body[value].op, Op::Bits(_))
            && origins.get(body, value).is_some_and(|origin| origin.space != AddressSpace::GLOBAL)
    };
    body.values().any(|value| {
        matches!(body[value].op, Op::Aggregate) && body.operands(value).iter().any(is_elsewhere)
    }) || body.all_instructions().any(|value| {
        let (node, operands) = (&body[value], body.operands(value));
        let unseen = match node.op {
            Op::Call(_) if context.effects(body, value).contains(Effects::NO_RETURN) => {
                &operands[1..]
            }
            Op::Call(_) => return true,
            Op::Asm(id) if makes_addresses(&context.asm(id).template) => return true,
            Op::Nvvm(id, _)
                if node.ty.has_ptr_lanes() || makes_addresses(context.nvvm_name(id)) =>
            {
                return true;
            }
            Op::Cast(CastOp::AddrSpaceCast) if node.ty.is_vector() => return true,
            Op::Intrinsic(Intrinsic::StackSave) => return true,
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => &operands[1..],
            Op::MemCopy { .. }
            | Op::MemSet(_)
            | Op::ICmp(_)
            | Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => &[],
            _ if !sources(body, value).is_empty() => &[],
            _ => operands,
        };
        unseen.iter().any(is_elsewhere)
    })
}

fn makes_addresses(text: &str) -> bool {
    ["cvta", "mapa", "call", "reserved"].iter().any(|word| text.contains(word))
}
