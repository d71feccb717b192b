//! What a compilation gives back.

use ptxc_ir::{AbiType, Kind};
use ptxc_kernel_metadata::{Resolved, Target};

use crate::Diagnostic;

/// PTX, and what a caller needs to launch it.
#[derive(Clone, Debug)]
pub struct Compiled {
    ptx: String,
    target: Target,
    is_debug: bool,
    kernels: Vec<Kernel>,
    undefined: Vec<String>,
    renamed: Vec<(String, String)>,
    diagnostics: Vec<Diagnostic>,
}

impl Compiled {
    pub(crate) fn new(output: ptxc_codegen::Output, diagnostics: Vec<Diagnostic>) -> Self {
        let ptxc_codegen::Output { ptx, target, is_debug, kernels, undefined, renamed, .. } =
            output;
        Self {
            ptx,
            target,
            is_debug,
            kernels: kernels.into_iter().map(|kernel| Kernel::new(kernel, target)).collect(),
            undefined,
            renamed,
            diagnostics,
        }
    }

    /// The PTX text.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// The PTX text, without copying it.
    pub fn into_ptx(self) -> String {
        self.ptx
    }

    /// The architecture and PTX version that the text states.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether this is a [debug build](crate::Options::with_debug). ptxas takes its PTX only
    /// at `-O0`, and keeps the DWARF with `-g`.
    pub fn is_debug(&self) -> bool {
        self.is_debug
    }

    /// The kernels that the text defines.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The symbols that another module must define. If there are any, assemble the PTX as
    /// relocatable code and link it.
    pub fn undefined_symbols(&self) -> impl ExactSizeIterator<Item = &str> {
        self.undefined.iter().map(String::as_str)
    }

    /// Each visible symbol whose name PTX cannot take: its name in the IR, and its name in the PTX.
    pub fn renamed_symbols(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.renamed.iter().map(|(source, ptx)| (source.as_str(), ptx.as_str()))
    }

    /// Warnings, notes and remarks.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// A kernel of the PTX.
#[derive(Clone, Debug)]
pub struct Kernel {
    name: String,
    source_name: String,
    parameters: Vec<KernelParameter>,
    launch_bounds: Resolved,
    has_bounded_stack: bool,
}

impl Kernel {
    fn new(kernel: ptxc_codegen::Kernel, target: Target) -> Self {
        let declared = kernel.parameters.iter().map(|(_, declared)| declared);
        let packed =
            declared.fold(0u64, |end, each| end.next_multiple_of(each.align()) + each.size());
        let start = target.sm().limits().map_or(0, |limits| limits.parameter_skew(packed));
        let mut end = start;
        let parameter = |(abi, declared): (AbiType, ptxc_codegen::Parameter)| {
            let (size, align) = (declared.size(), declared.align());
            let offset = end.next_multiple_of(align) - start;
            end = start + offset + size;
            KernelParameter { kind: ParameterKind::of(abi), offset, size, align }
        };
        let parameters = kernel.parameters.into_iter().map(parameter).collect();
        Self {
            name: kernel.name,
            source_name: kernel.source_name,
            parameters,
            launch_bounds: kernel.bounds,
            has_bounded_stack: kernel.has_bounded_stack,
        }
    }

    /// The name to launch it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name in the IR, which differs only if PTX cannot take it.
    pub fn source_name(&self) -> &str {
        &self.source_name
    }

    /// Its parameters, one for each in the IR.
    pub fn parameters(&self) -> &[KernelParameter] {
        &self.parameters
    }

    /// The directives that were printed for it, and notes on those that were not.
    pub fn launch_bounds(&self) -> &Resolved {
        &self.launch_bounds
    }

    /// False if it may reach recursion or an `alloca` of a run-time size in this module. ptxas's
    /// figure for its stack is then too low, and the launch may need a higher limit.
    pub fn has_bounded_stack(&self) -> bool {
        self.has_bounded_stack
    }
}

/// What a kernel's parameter holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// An integer.
    Integer,
    /// A floating-point number.
    Float,
    /// An address.
    Pointer,
    /// A struct, an array or a vector, passed by value.
    Composite,
}

impl ParameterKind {
    fn of(abi: AbiType) -> Self {
        match abi.ty.kind() {
            Kind::Int(_) => Self::Integer,
            Kind::Float(_) => Self::Float,
            Kind::Ptr(_) if abi.by_value.is_none() => Self::Pointer,
            _ => Self::Composite,
        }
    }
}

/// A kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelParameter {
    kind: ParameterKind,
    offset: u64,
    size: u64,
    align: u64,
}

impl KernelParameter {
    /// What it holds.
    pub fn kind(self) -> ParameterKind {
        self.kind
    }

    /// Where it starts in a buffer that holds all arguments, in bytes, on the compilation's
    /// architecture. With an alignment above 16, that differs between architectures, and need not
    /// be a multiple of the alignment.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// Its size in bytes. A parameter of an empty type takes one.
    pub fn size(self) -> u64 {
        self.size
    }

    /// Its alignment in bytes.
    pub fn align(self) -> u64 {
        self.align
    }
}

/// The linked and optimised module, from [`compile_to_ir`](crate::compile_to_ir).
#[derive(Clone, Debug)]
pub struct OptimizedIr {
    pub(crate) text: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl OptimizedIr {
    /// The module as text that LLVM 22 reads.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Warnings, notes and remarks.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}
