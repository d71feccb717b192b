//! LLVM's bitcode format.
//!
//! Blocks state their length, so opening a module only notes where each function's body lies.
//! Types, constants and metadata are kept as records, and interpreted when something needs them.

mod attributes;
mod body;
mod call;
mod constant;
mod debug_info;
mod instruction;
mod memory;
mod metadata;
mod module;
mod record;
mod stream;
mod symbols;
mod types;

use ptxc_ir::{
    AddressSpace, Block, Body, Builder, Diagnostic, Location, Module, Position, SymbolId, Type,
};
use rustc_hash::FxHashMap;

pub(crate) use self::module::is_bitcode;
use self::stream::Span;
pub(crate) use self::stream::Stream;
use crate::Detail;
use crate::budget::Budget;
use crate::error::{Fault, Result};
use crate::lower::debug::DebugState;
use crate::lower::{CallScratch, Lowering, scratch_body};

pub(crate) fn parse(bytes: &[u8], detail: Detail) -> Result<(Module, Vec<Diagnostic>)> {
    let mut stream = Stream::new(bytes);
    let mut decoder = Decoder::open(&mut stream, detail)?;
    decoder.module.context.symbols.keys().try_for_each(|id| decoder.load(&stream, id))?;
    Ok((decoder.module, decoder.warnings))
}

/// A module's tables. The stream that they come from is passed beside them.
pub(crate) struct Decoder {
    pub module: Module,
    warnings: Vec<Diagnostic>,
    /// The bodies that have not been decoded.
    deferred: FxHashMap<SymbolId, Span>,
    budget: Budget,

    pool: record::Pool,
    types: Vec<types::TypeEntry>,
    attributes: attributes::Attributes,
    /// The module's values, and after them those of the function being read.
    values: Vec<constant::Slot>,
    intrinsics: Vec<call::Declared>,
    metadata: metadata::Table,
    debug: DebugState<u64>,
    scope_names: Vec<String>,
    bundle_tags: Vec<Vec<u8>>,
    stack_space: AddressSpace,

    /// The function being read. Between functions, a scratch body that holds constants.
    body: Body,
    /// Counts the bodies so far, to tell which one a remembered constant belongs to.
    body_number: u32,
    /// The block being read; `None` between functions.
    block: Option<Block>,
    locals: body::Locals,
    call_scratch: CallScratch,
}

impl Decoder {
    /// Reads all but the bodies of functions.
    pub fn open(stream: &mut Stream, detail: Detail) -> Result<Self> {
        let mut decoder = Self {
            module: Module::default(),
            warnings: Vec::new(),
            deferred: FxHashMap::default(),
            budget: Budget::for_input(stream.bytes().len()),
            pool: record::Pool::default(),
            types: Vec::new(),
            attributes: attributes::Attributes::default(),
            values: Vec::new(),
            intrinsics: Vec::new(),
            metadata: metadata::Table::default(),
            debug: DebugState::new(detail),
            scope_names: Vec::new(),
            bundle_tags: Vec::new(),
            stack_space: AddressSpace::GENERIC,
            body: scratch_body(),
            body_number: 0,
            block: None,
            locals: body::Locals::default(),
            call_scratch: CallScratch::default(),
        };
        decoder.read_module(stream)?;
        Ok(decoder)
    }

    /// Whether `id` has a body that is yet to be decoded.
    pub fn is_deferred(&self, id: SymbolId) -> bool {
        self.deferred.contains_key(&id)
    }

    /// Decodes the body of `id` if it is deferred. After a failure it still is.
    pub fn load(&mut self, stream: &Stream, id: SymbolId) -> Result<()> {
        let Some(&span) = self.deferred.get(&id) else { return Ok(()) };
        let body = self.function_body(stream, id, span).map_err(|fault| {
            let name = self.module.context.symbols[id].name.escape_debug();
            Fault::from(format!("in `@{name}`: {}", Diagnostic::from(fault)))
        })?;
        *self.module.body_mut(id) = Some(body);
        self.deferred.remove(&id);
        Ok(())
    }

    /// Appends to the block being read.
    #[inline]
    fn lowering(&mut self) -> Lowering<'_> {
        let block = self.block.unwrap_or(self.body.entry());
        let builder = Builder { body: &mut self.body, block, location: Location::default() };
        Lowering { context: &mut self.module.context, builder }
    }

    #[inline]
    fn builder(&mut self) -> Builder<'_> {
        self.lowering().builder
    }

    #[inline]
    fn type_of(&self, value: ptxc_ir::Value) -> Type {
        self.body[value].ty
    }

    /// Makes `body` the current one, and returns the last.
    fn exchange_body(&mut self, body: Body) -> Body {
        self.body_number += 1;
        std::mem::replace(&mut self.body, body)
    }

    fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(Position::UNKNOWN, message));
    }
}

#[cold]
fn corrupt(problem: &str) -> Fault {
    format!("the bitcode is damaged, or from an LLVM newer than 22: {problem}").into()
}
