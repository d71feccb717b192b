//! Building IR in memory, without text or phis.
//!
//! ```
//! use ptxc::builder::{BinaryOp, IntCondition, ModuleBuilder, Type};
//! use ptxc::{KernelMetadata, Options};
//!
//! // Each thread adds up the numbers below its index.
//! let mut module = ModuleBuilder::new("triangles");
//! let kernel = module.declare_kernel("k", &[Type::POINTER], KernelMetadata::new().with_reqntid(64));
//! let mut f = module.define(kernel);
//! let [test, step, done] = [(); 3].map(|()| f.block());
//! let [sum, next] = [Type::I32; 2].map(|ty| f.variable(ty));
//! let [zero, one] = [0, 1].map(|number| f.int(Type::I32, number));
//! let thread = f.intrinsic("llvm.nvvm.read.ptx.sreg.tid.x", Type::I32, &[]);
//! f.set(sum, zero);
//! f.set(next, zero);
//! f.jump(test);
//!
//! f.switch_to(test);
//! let (so_far, number) = (f.get(sum), f.get(next));
//! let more = f.icmp(IntCondition::Ult, number, thread);
//! f.branch(more, step, done);
//!
//! f.switch_to(step);
//! for (variable, old, increase) in [(sum, so_far, number), (next, number, one)] {
//!     let new = f.binary(BinaryOp::Add, old, increase);
//!     f.set(variable, new);
//! }
//! f.jump(test);
//!
//! f.switch_to(done);
//! let out = f.parameter(0);
//! let slot = f.element(Type::I32, out, thread);
//! f.store(slot, so_far);
//! f.ret(None);
//! drop(f);
//!
//! let compiled = ptxc::compile([module.finish()?.as_input()], &Options::new("sm_80".parse()?))?;
//! assert!(compiled.ptx().contains(".reqntid 64, 1, 1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Operations mean what they do in LLVM IR. No call here fails or panics: the first misuse is kept,
//! and [`ModuleBuilder::finish`] returns it.

mod function;
mod vocabulary;

use std::hash::{BuildHasher, RandomState};

pub use function::{Block, FunctionBuilder, Value, Variable};
use ptxc_ir::{self as ir, Linkage, Position, SymbolId, SymbolKind};
use ptxc_kernel_metadata::KernelMetadata;
use rustc_hash::FxHashSet;
pub use vocabulary::{
    AtomicOp, BinaryOp, CastOp, Flag, FloatCondition, IntCondition, Ordering, Scope, Space, Type,
};

use crate::{Error, Input};

/// Tells the handles of one builder from another's. It never affects the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Owner(u64);

impl Owner {
    fn new() -> Self {
        Self(RandomState::new().hash_one(()))
    }
}

/// A kernel or device function of a [`ModuleBuilder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(Owner, SymbolId);

/// A variable at module scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global(Owner, SymbolId);

/// A module that has been built and verified.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) name: String,
    pub(crate) ir: ir::Module,
}

impl Module {
    /// The module as an input for [`compile`](crate::compile), alone or with others.
    pub fn as_input(&self) -> Input<'_> {
        Input { name: &self.name, bytes: &[], built: Some(self) }
    }
}

/// Collects a module's functions and variables.
#[derive(Debug)]
pub struct ModuleBuilder {
    owner: Owner,
    module: Module,
    names: FxHashSet<String>,
    misuse: Option<ir::Refusal>,
}

impl ModuleBuilder {
    /// An empty module. `name` is what diagnostics call it.
    pub fn new(name: &str) -> Self {
        let mut module = Module { name: name.to_owned(), ir: ir::Module::default() };
        module.ir.context.sources.push(ir::Source { name: name.to_owned(), length: 0 });
        Self { owner: Owner::new(), module, names: FxHashSet::default(), misuse: None }
    }

    fn refuse(&mut self, problem: impl Into<ir::Refusal>) {
        self.misuse.get_or_insert_with(|| problem.into());
    }

    fn declare(&mut self, name: &str, linkage: Linkage, kind: SymbolKind) -> SymbolId {
        if !self.names.insert(name.to_owned()) {
            self.refuse(format!("`{name}` is declared twice"));
        } else if name.starts_with("llvm.") {
            self.refuse(format!("`{name}` is an intrinsic's name; call it with `intrinsic`"));
        }
        self.module.ir.context.symbols.push(ir::Symbol::new(name, linkage, kind))
    }

    fn function(
        &mut self,
        name: &str,
        result: Type,
        parameters: &[Type],
        change: impl FnOnce(&mut ir::Function),
    ) -> Function {
        if parameters.contains(&Type::VOID) {
            self.refuse(format!("a parameter of `{name}` is `VOID`"));
        }
        let parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        let mut function = ir::Function::new(
            self.module.ir.context.intern_signature(&ir::Signature::plain(result.0, &parameters)),
        );
        // As in CUDA, any function may hold a barrier.
        function.attributes = ir::FunctionAttributes::CONVERGENT;
        function.parameters.resize(parameters.len(), ir::ParameterFacts::default());
        change(&mut function);
        Function(self.owner, self.declare(name, Linkage::External, SymbolKind::Function(function)))
    }

    /// Declares a kernel. State all its launch bounds: each target gets those that it can take.
    pub fn declare_kernel(
        &mut self,
        name: &str,
        parameters: &[Type],
        metadata: KernelMetadata,
    ) -> Function {
        self.function(name, Type::VOID, parameters, |function| {
            function.attributes |= ir::FunctionAttributes::KERNEL;
            function.metadata = metadata;
        })
    }

    /// Declares a device function. One that is never defined comes from another input or from libdevice.
    pub fn declare_function(&mut self, name: &str, result: Type, parameters: &[Type]) -> Function {
        self.function(name, result, parameters, |_| {})
    }

    /// Declares `bytes` of shared memory, or with `None` the start of the launch's dynamic shared memory.
    pub fn declare_shared(&mut self, name: &str, bytes: Option<u64>, align: u64) -> Global {
        let image = bytes.map(|_| ir::Initializer::default());
        let variable = self.variable(ir::AddressSpace::SHARED, bytes.unwrap_or(0), align, image);
        let linkage = if bytes.is_some() { Linkage::Internal } else { Linkage::External };
        Global(self.owner, self.declare(name, linkage, SymbolKind::Variable(variable)))
    }

    /// Declares a variable in global memory, which the host can find by its name.
    pub fn declare_global(&mut self, name: &str, contents: &[u8], align: u64) -> Global {
        let variable = self.initialized(contents, align);
        Global(self.owner, self.declare(name, Linkage::External, SymbolKind::Variable(variable)))
    }

    /// Declares a table in global memory that nothing writes.
    pub fn declare_constant(&mut self, name: &str, contents: &[u8], align: u64) -> Global {
        let variable = ir::Variable { constant: true, ..self.initialized(contents, align) };
        Global(self.owner, self.declare(name, Linkage::Internal, SymbolKind::Variable(variable)))
    }

    fn initialized(&mut self, contents: &[u8], align: u64) -> ir::Variable {
        let mut image = ir::Initializer::default();
        image.write(0, contents).unwrap_or_else(|problem| self.refuse(problem));
        self.variable(ir::AddressSpace::GLOBAL, contents.len() as u64, align, Some(image))
    }

    fn variable(
        &mut self,
        space: ir::AddressSpace,
        length: u64,
        align: u64,
        initializer: Option<ir::Initializer>,
    ) -> ir::Variable {
        let ty = self.aggregate(ir::Aggregate::Array { element: ir::Type::I8, length });
        ir::Variable { initializer, ..ir::Variable::new(ty, space, self.align(align)) }
    }

    fn aggregate(&mut self, aggregate: ir::Aggregate) -> ir::Type {
        self.module.ir.context.types.intern(aggregate).unwrap_or_else(|problem| {
            self.refuse(problem);
            ir::Type::I8
        })
    }

    fn align(&mut self, bytes: u64) -> ir::Align {
        ir::Align::new(bytes).unwrap_or_else(|| {
            self.refuse(format!("an alignment is a power of two, not {bytes}"));
            ir::Align::ONE
        })
    }

    /// Starts the body of `function`, in its entry block. It is complete when the builder is dropped.
    pub fn define(&mut self, function: Function) -> FunctionBuilder<'_> {
        // A body that has no place is built all the same, and thrown away.
        let id = Some(function.1)
            .filter(|&id| function.0 == self.owner && self.module.ir.body(id).is_none());
        if id.is_none() {
            self.refuse("a function is defined twice, or belongs to another module");
        }
        FunctionBuilder::new(self, id)
    }

    /// The module, or the first misuse of its builders.
    pub fn finish(self) -> Result<Module, Error> {
        let Self { module, misuse, .. } = self;
        let is_undefined_kernel = |&(id, symbol): &(SymbolId, &ir::Symbol)| {
            symbol.is_kernel() && module.ir.body(id).is_none()
        };
        let undefined = module.ir.context.symbols.iter().find(is_undefined_kernel);
        let problem = misuse
            .or_else(|| {
                undefined.map(|(_, kernel)| {
                    format!("the kernel `{}` is never defined", kernel.name).into()
                })
            })
            .or_else(|| ir::verify(&module.ir).err().map(Into::into));
        match problem {
            Some(problem) => Err(Error::alone(ir::Diagnostic::error(
                Position::UNKNOWN,
                problem.within(&module.name),
            ))),
            None => Ok(module),
        }
    }
}
