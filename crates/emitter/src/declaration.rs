//! How functions and variables are declared.

use crate::{StateSpace, Symbol, Type};

/// Who can see a function or variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Only this module.
    Internal,
    /// `.visible`: other modules and the host.
    Visible,
    /// `.weak`: visible, and another module's definition may replace it.
    Weak,
    /// `.common`: visible, and merged with other modules' variables of that name.
    Common,
    /// `.extern`: defined in another module.
    Extern,
}

/// A parameter or result in `.param` space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub(crate) ty: Type,
    pub(crate) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Scalar,
    Bytes { size: u64, align: u64 },
    Pointer { space: Option<StateSpace>, align: u64 },
}

impl Parameter {
    /// One number: `.param .u32 name`.
    pub const fn scalar(ty: Type) -> Self {
        Self { ty, shape: Shape::Scalar }
    }

    /// A struct or vector: `.param .align 8 .b8 name[24]`.
    pub const fn bytes(size: u64, align: u64) -> Self {
        Self { ty: Type::B8, shape: Shape::Bytes { size, align } }
    }

    /// A kernel's pointer into `space`, or a generic one, to memory with this alignment:
    /// `.param .u64 .ptr .global .align 16 name`.
    pub const fn pointer(ty: Type, space: Option<StateSpace>, align: u64) -> Self {
        Self { ty, shape: Shape::Pointer { space, align } }
    }

    /// The size in bytes.
    pub const fn size(self) -> u64 {
        if let Shape::Bytes { size, .. } = self.shape { size } else { self.ty.size() as u64 }
    }

    /// The parameter's own alignment in bytes.
    pub const fn align(self) -> u64 {
        if let Shape::Bytes { align, .. } = self.shape { align } else { self.size() }
    }
}

/// What a device function takes and returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Option<Parameter>,
    pub(crate) never_returns: bool,
}

impl Signature {
    /// A function with these parameters, and this result if any.
    pub fn new(parameters: impl IntoIterator<Item = Parameter>, result: Option<Parameter>) -> Self {
        Self { parameters: parameters.into_iter().collect(), result, never_returns: false }
    }

    /// Whether a call that is written with `other` can go to a function that is declared with this.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let alike = |ours: &Parameter, theirs: &Parameter| {
            let is_float = |ty| matches!(ty, Type::F16 | Type::F16x2 | Type::F32 | Type::F64);
            ours.shape == theirs.shape
                && ours.size() == theirs.size()
                && (ours.ty.is_bits()
                    || theirs.ty.is_bits()
                    || is_float(ours.ty) == is_float(theirs.ty))
        };
        let all = |ours: &[Parameter], theirs: &[Parameter]| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| alike(a, b))
        };
        all(&self.parameters, &other.parameters)
            && all(self.result.as_slice(), other.result.as_slice())
    }

    /// Promises that the function never returns. `.noreturn` is printed where PTX allows it.
    #[must_use]
    pub fn never_returning(self) -> Self {
        Self { never_returns: true, ..self }
    }
}

/// A variable at module scope. It starts as zeros, or undefined in shared memory, unless
/// [`Module::initialize`](crate::Module::initialize) says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub(crate) space: StateSpace,
    pub(crate) element: Type,
    pub(crate) length: Option<u64>,
    pub(crate) align: u64,
    pub(crate) managed: bool,
}

impl Variable {
    /// One number, or a texture, surface or sampler reference.
    pub const fn scalar(space: StateSpace, ty: Type) -> Self {
        Self { space, element: ty, length: None, align: ty.size() as u64, managed: false }
    }

    /// An array. A length of 0 leaves the size of an `.extern` array open.
    pub const fn array(space: StateSpace, element: Type, length: u64) -> Self {
        Self { length: Some(length), ..Self::scalar(space, element) }
    }

    /// Sets the alignment in bytes, which is otherwise the element's size.
    #[must_use]
    pub const fn with_align(self, align: u64) -> Self {
        Self { align, ..self }
    }

    /// Sets whether the variable is in managed memory.
    #[must_use]
    pub const fn with_managed(self, managed: bool) -> Self {
        Self { managed, ..self }
    }
}

/// An address in a variable's initial contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredAddress {
    pub(crate) offset: u64,
    pub(crate) size: u64,
    pub(crate) symbol: Symbol,
    pub(crate) addend: i64,
    pub(crate) generic: bool,
}

impl StoredAddress {
    /// The low `size` bytes of the address of `symbol` in its own state space, stored at `offset`.
    /// It must fill one element of the variable, unless the elements are `.u8`.
    pub const fn new(offset: u64, size: u8, symbol: Symbol) -> Self {
        Self { offset, size: size as u64, symbol, addend: 0, generic: false }
    }

    /// Adds a byte offset to the address.
    #[must_use]
    pub const fn with_addend(self, addend: i64) -> Self {
        Self { addend, ..self }
    }

    /// Sets whether a variable's generic address is stored.
    #[must_use]
    pub const fn with_generic(self, generic: bool) -> Self {
        Self { generic, ..self }
    }
}
