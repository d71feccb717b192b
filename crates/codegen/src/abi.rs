//! How values are passed in `.param` space: PTX's calling convention, as llc implements it.

use ptxc_emitter::{self as ptx, Parameter, StateSpace};
use ptxc_ir::{AbiType, AddressSpace, Align, FloatType, Kind, Signature, Type, Types};

/// How a device function passes a `half`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// As two bytes: llc, and libNVVM from sm_100 on.
    HalfAsBytes,
    /// In a `.b32`: libNVVM before that.
    HalfAsWord,
}

/// ptxas accepts no higher alignment on a parameter.
const HIGHEST_ALIGN: Align = Align::of_offset(128);

/// The state space that an address space names; `None` for the generic one and for those that
/// `ld` and `st` cannot reach.
pub(crate) fn state_space(space: AddressSpace) -> Option<StateSpace> {
    Some(match space {
        AddressSpace::GLOBAL => StateSpace::Global,
        AddressSpace::SHARED => StateSpace::Shared,
        AddressSpace::CONSTANT => StateSpace::Const,
        AddressSpace::LOCAL => StateSpace::Local,
        AddressSpace::SHARED_CLUSTER => StateSpace::SharedCluster,
        AddressSpace::PARAMETER => StateSpace::Param,
        _ => return None,
    })
}

/// Whether a value is passed as one number instead of as bytes.
pub(crate) fn is_number(abi: AbiType) -> bool {
    abi.by_value.is_none()
        && matches!(
            abi.ty.kind(),
            Kind::Int(..=64) | Kind::Ptr(_) | Kind::Float(FloatType::F32 | FloatType::F64)
        )
}

fn bytes(types: &Types, abi: AbiType) -> (u64, u64) {
    let (ty, natural) = match abi.by_value {
        Some(object) => (object.ty, object.align.max(types.align(object.ty))),
        None => (abi.ty, types.align(abi.ty)),
    };
    (types.size(ty), abi.stack_align.unwrap_or(natural).min(HIGHEST_ALIGN).bytes())
}

/// A device function's parameter or result; `None` if it has no bytes, so that nothing is passed.
pub(crate) fn device_parameter(
    types: &Types,
    convention: Convention,
    abi: AbiType,
) -> Option<Parameter> {
    if is_number(abi) || (abi.ty == Type::F16 && convention == Convention::HalfAsWord) {
        let ty = if types.bits(abi.ty) <= 32 { ptx::Type::B32 } else { ptx::Type::B64 };
        return Some(Parameter::scalar(ty));
    }
    let (size, align) = bytes(types, abi);
    (size > 0).then(|| Parameter::bytes(size, align))
}

/// A variadic function's last parameter points to the arguments after its `...`.
pub(crate) fn device_signature(
    types: &Types,
    convention: Convention,
    signature: &Signature,
) -> ptx::Signature {
    let fixed = signature.fixed_parameters().iter().copied();
    let rest = signature.variadic_after.map(|_| Type::PTR.into());
    let parameters = fixed.chain(rest).filter_map(|abi| device_parameter(types, convention, abi));
    ptx::Signature::new(parameters, device_parameter(types, convention, signature.result))
}

/// A kernel's parameter. A launch passes one argument for each, so an empty one takes a byte.
pub(crate) fn kernel_parameter(types: &Types, abi: AbiType, pointee_align: Align) -> Parameter {
    if !is_number(abi) {
        let (size, align) = bytes(types, abi);
        return Parameter::bytes(size.max(1), align);
    }
    let ty = scalar_type(types, abi.ty);
    match abi.ty.address_space().map(|space| (space, state_space(space))) {
        Some((AddressSpace::GENERIC, _)) => Parameter::pointer(ty, None, pointee_align.bytes()),
        Some((_, Some(StateSpace::Param | StateSpace::SharedCluster) | None)) | None => {
            Parameter::scalar(ty)
        }
        Some((_, space)) => Parameter::pointer(ty, space, pointee_align.bytes()),
    }
}

/// The type that declares a scalar of at most 64 bits.
pub(crate) fn scalar_type(types: &Types, ty: Type) -> ptx::Type {
    match (ty, types.size(ty)) {
        (Type::F32, _) => ptx::Type::F32,
        (Type::F64, _) => ptx::Type::F64,
        (Type::F16 | Type::BF16, _) => ptx::Type::B16,
        (_, 1) => ptx::Type::U8,
        (_, 2) => ptx::Type::U16,
        (_, 4) => ptx::Type::U32,
        _ => ptx::Type::U64,
    }
}
