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
//! and [`ModuleBuilder::finish`] returns it. Its [location](crate::Diagnostic::location), like that of
//! a later diagnostic about the module, is the call in your source that caused it. Mark your own
//! helpers `#[track_caller]` to be shown their callers.

mod arithmetic;
mod control;
mod function;
mod memory;
mod promises;
mod vocabulary;

use std::hash::{BuildHasher, RandomState};
use std::panic;

pub use control::Unrolling;
pub use function::{Block, FunctionBuilder, Value, Variable};
pub use memory::{Access, AliasScope};
pub use promises::Flag;
use ptxc_ir::{self as ir, Linkage, Position, SymbolId, SymbolKind};
use ptxc_kernel_metadata::KernelMetadata;
use rustc_hash::FxHashSet;
pub use vocabulary::{
    AtomicOp, BinaryOp, CastOp, FloatCondition, IntCondition, Ordering, Scope, Space, Type,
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
    /// A position in the module is an index into these.
    pub(crate) callers: Vec<&'static panic::Location<'static>>,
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
    misuse: Option<ir::Diagnostic>,
}

impl ModuleBuilder {
    /// An empty module. `name` is what diagnostics call it.
    pub fn new(name: &str) -> Self {
        let module =
            Module { name: name.to_owned(), ir: ir::Module::default(), callers: Vec::new() };
        Self { owner: Owner::new(), module, names: FxHashSet::default(), misuse: None }
    }

    /// The position of the frontend's call. Every function on the way here tracks its caller.
    #[track_caller]
    fn here(&mut self) -> Position {
        let (callers, caller) = (&mut self.module.callers, panic::Location::caller());
        if !callers.last().is_some_and(|&last| std::ptr::eq(last, caller)) {
            callers.push(caller);
        }
        u32::try_from(callers.len() - 1).map_or(Position::UNKNOWN, Position::at)
    }

    #[track_caller]
    fn refuse(&mut self, problem: impl Into<ir::Refusal>) {
        let position = self.here();
        self.misuse.get_or_insert_with(|| ir::Diagnostic::error(position, problem));
    }

    #[track_caller]
    fn declare(&mut self, name: &str, linkage: Linkage, kind: SymbolKind) -> SymbolId {
        if !self.names.insert(name.to_owned()) {
            self.refuse(format!("`{name}` is declared twice"));
        } else if name.starts_with("llvm.") {
            self.refuse(format!("`{name}` is an intrinsic's name; call it with `intrinsic`"));
        }
        let symbol = ir::Symbol { position: self.here(), ..ir::Symbol::new(name, linkage, kind) };
        self.module.ir.context.symbols.push(symbol)
    }

    #[track_caller]
    fn function(
        &mut self,
        name: &str,
        linkage: Linkage,
        result: ir::Type,
        parameters: &[Type],
        kernel: Option<KernelMetadata>,
    ) -> Function {
        if parameters.contains(&Type::VOID) {
            self.refuse(format!("a parameter of `{name}` is `VOID`"));
        }
        let parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        let mut function = ir::Function::new(
            self.module.ir.context.intern_signature(&ir::Signature::plain(result, &parameters)),
        );
        // As in CUDA, any function may hold a barrier.
        function.attributes = ir::FunctionAttributes::CONVERGENT;
        function.attributes.set(ir::FunctionAttributes::KERNEL, kernel.is_some());
        function.metadata = kernel.unwrap_or_default();
        function.parameters.resize(parameters.len(), ir::ParameterFacts::default());
        Function(self.owner, self.declare(name, linkage, SymbolKind::Function(function)))
    }

    /// Declares a kernel. State all its launch bounds: each target gets those that it can take.
    #[track_caller]
    pub fn declare_kernel(
        &mut self,
        name: &str,
        parameters: &[Type],
        metadata: KernelMetadata,
    ) -> Function {
        self.function(name, Linkage::External, ir::Type::VOID, parameters, Some(metadata))
    }

    /// Declares a device function. One that is never defined comes from another input or from libdevice.
    #[track_caller]
    pub fn declare_function(&mut self, name: &str, result: Type, parameters: &[Type]) -> Function {
        self.function(name, Linkage::External, result.0, parameters, None)
    }

    /// Declares a function that only this module can call, with any number of results. It is left out
    /// of the PTX once every call is inlined.
    #[track_caller]
    pub fn declare_internal_function(
        &mut self,
        name: &str,
        results: &[Type],
        parameters: &[Type],
    ) -> Function {
        let result = self.result_type(results);
        self.function(name, Linkage::Internal, result, parameters, None)
    }

    /// Several results travel as a structure, which no [`Value`] ever shows.
    #[track_caller]
    fn result_type(&mut self, results: &[Type]) -> ir::Type {
        match results {
            [] => ir::Type::VOID,
            [only] => only.0,
            _ => self.structure(results),
        }
    }

    #[track_caller]
    fn structure(&mut self, members: &[Type]) -> ir::Type {
        if members.contains(&Type::VOID) {
            self.refuse("one of several results is `VOID`");
            return ir::Type::I8;
        }
        let members = members.iter().map(|ty| ty.0).collect();
        self.aggregate(ir::Aggregate::Struct { members, packed: false })
    }

    /// Declares `bytes` of shared memory, or with `None` the start of the launch's dynamic shared memory.
    #[track_caller]
    pub fn declare_shared(&mut self, name: &str, bytes: Option<u64>, align: u64) -> Global {
        let image = bytes.map(|_| ir::Initializer::default());
        let variable = self.variable(ir::AddressSpace::SHARED, bytes.unwrap_or(0), align, image);
        let linkage = if bytes.is_some() { Linkage::Internal } else { Linkage::External };
        Global(self.owner, self.declare(name, linkage, SymbolKind::Variable(variable)))
    }

    /// Declares a variable in global memory, which the host can find by its name.
    #[track_caller]
    pub fn declare_global(&mut self, name: &str, contents: &[u8], align: u64) -> Global {
        let variable = self.initialized(contents, align);
        Global(self.owner, self.declare(name, Linkage::External, SymbolKind::Variable(variable)))
    }

    /// Declares a table in global memory that nothing writes.
    #[track_caller]
    pub fn declare_constant(&mut self, name: &str, contents: &[u8], align: u64) -> Global {
        let variable = ir::Variable { constant: true, ..self.initialized(contents, align) };
        Global(self.owner, self.declare(name, Linkage::Internal, SymbolKind::Variable(variable)))
    }

    #[track_caller]
    fn initialized(&mut self, contents: &[u8], align: u64) -> ir::Variable {
        let mut image = ir::Initializer::default();
        if let Err(problem) = image.write(0, contents) {
            self.refuse(problem);
        }
        self.variable(ir::AddressSpace::GLOBAL, contents.len() as u64, align, Some(image))
    }

    #[track_caller]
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

    #[track_caller]
    fn aggregate(&mut self, aggregate: ir::Aggregate) -> ir::Type {
        let outcome = self.module.ir.context.types.intern(aggregate);
        if let Err(problem) = &outcome {
            self.refuse(problem.clone());
        }
        outcome.unwrap_or(ir::Type::I8)
    }

    #[track_caller]
    fn align(&mut self, bytes: u64) -> ir::Align {
        let align = ir::Align::new(bytes);
        if align.is_none() {
            self.refuse(format!("an alignment is a power of two, not {bytes}"));
        }
        align.unwrap_or(ir::Align::ONE)
    }

    /// Starts the body of `function`, in its entry block. It is complete when the builder is dropped.
    #[track_caller]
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
        let Self { mut module, misuse, .. } = self;
        let length = module.callers.len().min(u32::MAX as usize - 1) as u32;
        module.ir.context.sources.push(ir::Source { name: module.name.clone(), length });
        let problem =
            misuse.or_else(|| undefined(&module.ir)).or_else(|| ir::verify(&module.ir).err());
        let Some(mut problem) = problem else { return Ok(module) };
        problem.message = format!("{}: {}", module.name, problem.message);
        Err(Error::within(module.as_input(), problem))
    }
}

/// Finds a function that no other module can define.
fn undefined(module: &ir::Module) -> Option<ir::Diagnostic> {
    let mut functions =
        module.context.symbols.iter().filter(|entry| entry.1.as_function().is_some());
    let (_, symbol) = functions.find(|&(id, symbol)| {
        (symbol.is_kernel() || symbol.linkage == Linkage::Internal) && module.body(id).is_none()
    })?;
    let kind = if symbol.is_kernel() { "kernel" } else { "internal function" };
    let message = format!("the {kind} `{}` is never defined", symbol.name);
    Some(ir::Diagnostic::error(symbol.position, message))
}
