//! LLVM's text format.
//!
//! Types, attribute groups and metadata are used long before they are defined. So a quick
//! [outline](outline) first notes where each definition starts, jumping over brackets. After that,
//! every instruction goes straight to the IR, and a type or metadata node is read only if
//! something needs it.

mod attributes;
mod body;
mod call;
mod constant;
mod debug_info;
mod glossary;
mod instruction;
mod literal;
mod memory;
mod metadata;
mod names;
mod outline;
mod runs;
mod scanner;
mod symbols;
mod types;

use ptxc_ir::{
    AsmId, Block, Body, Builder, Diagnostic, Location, Module, SymbolId, Type, Workers, limits,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::instruction::Keywords;
use self::names::NameTable;
use self::scanner::Scanner;
use crate::Detail;
use crate::budget::{Budget, too_deep};
use crate::error::{Result, position};
use crate::lower::attributes::AttributeGroup;
use crate::lower::debug::DebugState;
use crate::lower::{CallScratch, IntrinsicCallee, Lowering, scratch_body};

pub(crate) fn parse(
    text: &[u8],
    detail: Detail,
    workers: Workers,
) -> Result<(Module, Vec<Diagnostic>)> {
    let mut parser = Parser::new(text, detail);
    let outline = parser.outline()?;
    let definitions = parser.symbols(&outline.symbols)?;
    parser.named_metadata(&outline.named_metadata)?;
    parser.function_bodies(&definitions, workers)?;
    Ok((parser.module, parser.warnings))
}

/// What an `@name` stands for.
#[derive(Clone, Copy)]
enum Global {
    /// With the type of its address, unless it is an alias.
    Symbol(SymbolId, Option<Type>),
    Intrinsic(IntrinsicCallee),
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    module: Module,
    warnings: Vec<Diagnostic>,
    unknown_attributes: FxHashSet<&'a [u8]>,
    /// How deeply the type or constant being read is nested.
    depth: u32,
    budget: Budget,

    globals: NameTable<'a, Global>,
    named_types: types::NamedTypes<'a>,
    /// Indices into `attribute_groups`.
    group_numbers: NameTable<'a, u32>,
    attribute_groups: Vec<AttributeGroup>,
    /// The offset of each numbered metadata node.
    nodes: NameTable<'a, u32>,
    debug: DebugState<metadata::Node>,
    /// The `!dbg` of the symbol being read.
    symbol_debug: Vec<metadata::Node>,
    alias_cache: crate::lower::metadata::AliasCache,

    /// The function being read. Between functions, a scratch body that holds constants.
    body: Body,
    /// The block being read; `None` between functions.
    block: Option<Block>,
    location: Location,
    locals: body::Locals<'a>,
    call_scratch: CallScratch,
    /// Each piece of inline assembly by its template and constraints, as written.
    assembly: FxHashMap<[&'a [u8]; 2], AsmId>,
    keywords: Keywords,
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8], detail: Detail) -> Self {
        Self {
            scanner: Scanner::new(text),
            module: Module::default(),
            warnings: Vec::new(),
            unknown_attributes: FxHashSet::default(),
            depth: 0,
            budget: Budget::for_input(text.len()),
            globals: NameTable::new(text.len()),
            named_types: types::NamedTypes::new(text.len()),
            group_numbers: NameTable::new(text.len()),
            attribute_groups: Vec::new(),
            nodes: NameTable::new(text.len()),
            debug: DebugState::new(detail),
            symbol_debug: Vec::new(),
            alias_cache: Default::default(),
            body: scratch_body(),
            block: None,
            location: Location::default(),
            locals: body::Locals::new(),
            call_scratch: CallScratch::default(),
            assembly: FxHashMap::default(),
            keywords: Keywords::new(),
        }
    }

    /// Appends to the block being read.
    #[inline]
    fn builder(&mut self) -> Builder<'_> {
        self.lowering().builder
    }

    #[inline]
    fn lowering(&mut self) -> Lowering<'_> {
        let block = self.block.unwrap_or(self.body.entry());
        let builder = Builder { body: &mut self.body, block, location: self.location };
        Lowering { context: &mut self.module.context, builder }
    }

    /// Runs `read` at `offset`, and comes back.
    fn visit<T>(&mut self, offset: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = self.scanner;
        self.scanner = here.at(offset);
        let result = read(self)?;
        let length = self.scanner.offset() - offset;
        self.scanner = here;
        self.spend(length)?;
        Ok(result)
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget.spend(bytes).map_err(|message| self.scanner.fault(message))
    }

    /// Runs `read` one level deeper. Every recursion of the parser passes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > limits::NESTING {
            return Err(self.scanner.fault(too_deep()));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn warn(&mut self, offset: usize, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(position(offset), message));
    }
}
