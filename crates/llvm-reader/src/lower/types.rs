//! Scalar and vector types, within ptxc's limits.

use ptxc_ir::{AddressSpace, Refusal, Type, limits};

pub(crate) const NO_SCALABLE_VECTORS: Refusal =
    Refusal::always_unsupported("NVPTX has no scalable vectors");

#[inline]
pub(crate) fn integer(bits: u64) -> Result<Type, Refusal> {
    match u32::try_from(bits) {
        Ok(bits @ 1..=limits::INTEGER_BITS) => Ok(Type::int(bits)),
        _ => Err(out_of_range("an integer's bits", limits::INTEGER_BITS)),
    }
}

pub(crate) fn vector(element: Type, lanes: u64) -> Result<Type, Refusal> {
    match u32::try_from(lanes) {
        _ if !element.is_scalar() => Err("a vector's lanes must be scalars".into()),
        Ok(lanes @ 1..=limits::VECTOR_LANES) => Ok(Type::vector(element, lanes)),
        _ => Err(out_of_range("a vector's lanes", limits::VECTOR_LANES)),
    }
}

#[inline]
pub(crate) fn address_space(number: u64) -> Result<AddressSpace, Refusal> {
    if number > limits::ADDRESS_SPACE.into() {
        return Err(Refusal::limit(format!(
            "address spaces end at the limit of {}",
            limits::ADDRESS_SPACE
        )));
    }
    Ok(AddressSpace(number as u16))
}

pub(crate) fn foreign(name: &str) -> Refusal {
    Refusal::unsupported(format!("NVPTX has no `{name}` type"))
}

#[cold]
fn out_of_range(what: &str, limit: u32) -> Refusal {
    Refusal::limit(format!("{what} must number from 1 to the limit of {limit}"))
}
