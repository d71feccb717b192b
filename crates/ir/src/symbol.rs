//! Functions, variables and aliases, as the rest of a module sees them.

use ptxc_kernel_metadata::KernelMetadata;

use crate::{AddressSpace, Align, Initializer, Position, SignatureId, SymbolId, Type};

/// Who can see a symbol, and what may replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Visible; also a declaration's linkage.
    External,
    /// `internal` and `private`
    Internal,
    /// `weak`: kept if unused, and another definition may replace it.
    Weak,
    /// `weak_odr`: kept if unused, and every definition means the same.
    WeakOdr,
    /// `linkonce`: dropped if unused, and another definition may replace it.
    LinkOnce,
    /// `linkonce_odr`: dropped if unused, and every definition means the same.
    LinkOnceOdr,
    /// `common`
    Common,
    /// `available_externally`: the definition may be inlined but is never emitted.
    AvailableExternally,
    /// `extern_weak`: a declaration that may stay undefined.
    ExternWeak,
}

impl Linkage {
    /// Whether an unused definition can be dropped.
    pub fn is_discardable(self) -> bool {
        use Linkage::*;
        matches!(self, Internal | LinkOnce | LinkOnceOdr | AvailableExternally)
    }

    /// Whether a different definition may be the one that runs.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::Weak | Self::LinkOnce | Self::Common | Self::ExternWeak)
    }

    /// LLVM's spelling.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::External => "external",
            Self::Internal => "internal",
            Self::Weak => "weak",
            Self::WeakOdr => "weak_odr",
            Self::LinkOnce => "linkonce",
            Self::LinkOnceOdr => "linkonce_odr",
            Self::Common => "common",
            Self::AvailableExternally => "available_externally",
            Self::ExternWeak => "extern_weak",
        }
    }
}

/// Something with a name and an address.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its name in the IR; a number for an unnamed one. Internal symbols may share a name.
    pub name: String,
    /// Who can see it.
    pub linkage: Linkage,
    /// Whether `llvm.used` or `llvm.compiler.used` lists it, which keeps it in the output.
    pub used: bool,
    /// Where it is declared.
    pub position: Position,
    /// What it is.
    pub kind: SymbolKind,
}

/// What a [`Symbol`] is.
#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// A function, defined if the module has a body for it.
    Function(Function),
    /// A variable.
    Variable(Variable),
    /// Another name for the address `offset` bytes into `target`, which is not an alias itself.
    Alias {
        /// The symbol that it stands for.
        target: SymbolId,
        /// The byte offset into the target.
        offset: i64,
    },
    /// Deleted, or never meant for the output. No instruction or initialiser refers to it.
    Removed,
}

impl Symbol {
    /// A symbol that comes from no text.
    pub fn new(name: impl Into<String>, linkage: Linkage, kind: SymbolKind) -> Self {
        Self { name: name.into(), linkage, used: false, position: Position::UNKNOWN, kind }
    }

    /// The function that this is.
    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let SymbolKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// The function that this is, to change.
    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let SymbolKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    /// The variable that this is.
    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let SymbolKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// The variable that this is, to change.
    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        if let SymbolKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    /// Whether this is a kernel.
    pub fn is_kernel(&self) -> bool {
        self.as_function().is_some_and(Function::is_kernel)
    }
}

bitflags::bitflags! {
    /// The attributes of a function that ptxc acts on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionAttributes: u32 {
        /// `ptx_kernel`, or the `kernel` annotation.
        const KERNEL = 1 << 0;
        /// `alwaysinline`
        const ALWAYS_INLINE = 1 << 1;
        /// `inlinehint`
        const INLINE_HINT = 1 << 2;
        /// `noinline`
        const NO_INLINE = 1 << 3;
        /// `optnone`
        const OPT_NONE = 1 << 4;
        /// `optsize` or `minsize`
        const OPT_SIZE = 1 << 5;
        /// `cold`
        const COLD = 1 << 6;
        /// `noreturn`
        const NO_RETURN = 1 << 7;
        /// `willreturn`
        const WILL_RETURN = 1 << 8;
        /// `convergent`
        const CONVERGENT = 1 << 9;
        /// `noduplicate`
        const NO_DUPLICATE = 1 << 10;
        /// It reads no memory.
        const NO_READS = 1 << 11;
        /// It writes no memory.
        const NO_WRITES = 1 << 12;
        /// It accesses only what its pointer arguments point to.
        const ARGUMENT_MEMORY_ONLY = 1 << 13;
        /// `f32` denormal results are flushed to zero: `"denormal-fp-math-f32"` and its kin.
        const FLUSH_F32_DENORMALS = 1 << 14;
        /// `"unsafe-fp-math"="true"`
        const UNSAFE_FP_MATH = 1 << 15;
        /// `null_pointer_is_valid`
        const NULL_IS_VALID = 1 << 16;
        /// It may run `griddepcontrol.wait`, until which another grid may write any global memory.
        const WAITS_FOR_GRID = 1 << 17;
/// A kernel in whose module no initialiser holds an address outside global memory.
const FINDS_ONLY_GLOBAL_ADDRESSES = 1 << 18;
    }
}

bitflags::bitflags! {
    /// What a function promises or is promised about a parameter.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParameterFlags: u8 {
        /// `noalias`
        const NO_ALIAS = 1 << 0;
        /// `readonly` or `readnone`
        const READ_ONLY = 1 << 1;
        /// `nocapture` or `captures(none)`
        const NO_CAPTURE = 1 << 2;
        /// `nonnull`
        const NON_NULL = 1 << 3;
        /// `"nvvm.grid_constant"`: a `byval` kernel parameter that is never written or copied.
        const GRID_CONSTANT = 1 << 4;
        /// `noundef`, by which breaking another promise is undefined rather than poison.
        const NO_UNDEF = 1 << 5;
    }
}

/// The attributes of a parameter that do not change how it is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParameterFacts {
    /// The one-bit facts.
    pub flags: ParameterFlags,
    /// What a pointer is a multiple of.
    pub align: Align,
    /// How many bytes behind a pointer can be read.
    pub dereferenceable: u32,
}

/// What is known of a function without its body.
#[derive(Clone, Debug)]
pub struct Function {
    /// How it is called.
    pub signature: SignatureId,
    /// Its attributes.
    pub attributes: FunctionAttributes,
    /// The facts of its leading parameters; see [`Function::parameter`].
    pub parameters: Vec<ParameterFacts>,
    /// Its launch bounds, which count only on a kernel.
    pub metadata: KernelMetadata,
}

impl Function {
    /// A function without attributes.
    pub fn new(signature: SignatureId) -> Self {
        Self {
            signature,
            attributes: FunctionAttributes::empty(),
            parameters: Vec::new(),
            metadata: KernelMetadata::default(),
        }
    }

    /// Whether this is a kernel.
    #[inline]
    pub fn is_kernel(&self) -> bool {
        self.attributes.contains(FunctionAttributes::KERNEL)
    }

    /// The facts of one parameter.
    #[inline]
    pub fn parameter(&self, index: usize) -> ParameterFacts {
        self.parameters.get(index).copied().unwrap_or_default()
    }
}

/// The kinds of variable that stand for a hardware object instead of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    /// `.texref`
    Texture,
    /// `.surfref`
    Surface,
    /// `.samplerref`
    Sampler,
}

/// A variable at module scope.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The type of its contents.
    pub ty: Type,
    /// Where it lives. A generic one lives in global memory.
    pub space: AddressSpace,
    /// Its alignment.
    pub align: Align,
    /// Its initial contents; `None` for a declaration.
    pub initializer: Option<Initializer>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether the host may change it before a launch, so that the initialiser proves nothing.
    pub externally_initialized: bool,
    /// Whether it is in managed memory.
    pub managed: bool,
    /// Set for a texture, surface or sampler reference.
    pub handle: Option<Handle>,
}

impl Variable {
    /// A declaration of ordinary, writable memory.
    pub fn new(ty: Type, space: AddressSpace, align: Align) -> Self {
        Self {
            ty,
            space,
            align,
            initializer: None,
            constant: false,
            externally_initialized: false,
            managed: false,
            handle: None,
        }
    }
}
