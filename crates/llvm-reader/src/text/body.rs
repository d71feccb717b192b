//! A function's body: blocks, local names and forward references.

use ptxc_ir::{Block, Body, EntityRef, Flags, Location, Op, Type, Value};

use super::Parser;
use super::names::{Name, NameTable};
use super::symbols::Definition;
use crate::error::{Fault, Result, position};

/// The op of a value that is used before its definition. It stands in no block.
const PLACEHOLDER: Op = Op::Unreachable;
/// The text of an instruction and its share of constants, on the short side.
const BYTES_PER_VALUE: usize = 48;
/// Enough for most blocks, which then never grow.
const INSTRUCTIONS_PER_BLOCK: usize = 16;

#[derive(Clone, Copy)]
enum Local {
    Forward(Value),
    Defined(Value),
}

struct Label {
    block: Option<Block>,
    first_mention: usize,
    /// The last phi that had an entry for this label.
    last_phi: Option<Value>,
}

/// The names of the function being read.
///
/// Blocks are numbered in the order of the text. Until the function ends, a [`Block`] in an
/// instruction is an index into `labels` instead.
pub(super) struct Locals<'a> {
    values: NameTable<'a, Local>,
    placeholders: Vec<Value>,
    label_indices: NameTable<'a, Block>,
    labels: Vec<Label>,
    label_users: Vec<Value>,
    /// The number that the next unnamed value or block gets.
    next_number: u32,
}

impl<'a> Locals<'a> {
    pub fn new() -> Self {
        Self {
            values: NameTable::new(0),
            placeholders: Vec::new(),
            label_indices: NameTable::new(0),
            labels: Vec::new(),
            label_users: Vec::new(),
            next_number: 0,
        }
    }

    fn reset(&mut self, text_bytes: usize) {
        self.values.reset(text_bytes);
        self.placeholders.clear();
        self.label_indices.reset(text_bytes);
        self.labels.clear();
        self.label_users.clear();
        self.next_number = 0;
    }

    /// The name of a new value or block, which is the next number if it has none.
    #[inline(always)]
    fn claim(&mut self, name: Option<Name<'a>>, offset: usize) -> Result<Name<'a>> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            if number < self.next_number {
                return Err(self.taken_number(offset));
            }
            self.next_number = number.saturating_add(1);
        }
        Ok(name)
    }

    #[cold]
    fn taken_number(&self, offset: usize) -> Fault {
        Fault::at(offset, format!("the next free number here is `%{}`", self.next_number))
    }

    #[inline]
    fn label(&mut self, name: Name<'a>, offset: usize) -> Block {
        *self.label_indices.entry(name).get_or_insert_with(|| {
            self.labels.push(Label { block: None, first_mention: offset, last_phi: None });
            Block::new(self.labels.len() - 1)
        })
    }
}

/// Adds a stand-in for a value that is first mentioned at `offset`.
#[inline(never)]
fn placeholder(body: &mut Body, all: &mut Vec<Value>, ty: Type, offset: usize) -> Value {
    let location = Location { position: position(offset), ..Location::default() };
    *all.push_mut(body.create(PLACEHOLDER, ty, Flags::empty(), &[], location))
}

impl<'a> Parser<'a> {
    pub(super) fn function_body(&mut self, definition: &Definition<'a>) -> Result<()> {
        // Reading a node adds its constants to the body, which must not depend on earlier bodies.
        self.alias_cache = Default::default();
        self.scanner = self.scanner.at(definition.body.start);
        self.locals.reset(definition.body.len());
        self.body = Body::new(definition.parameters.iter().map(|parameter| parameter.ty));
        self.body.reserve(definition.body.len() / BYTES_PER_VALUE);
        for (parameter, value) in definition.parameters.iter().zip(self.body.parameters()) {
            self.define(parameter.name, value, parameter.offset)?;
        }

        self.scanner.expect(b'{')?;
        let entry = self.basic_block()?;
        // Constant expressions go to the end of the entry block, so its terminator goes last.
        let terminator = self.body.instructions_mut(entry).pop();
        while !self.scanner.eat(b'}') {
            if self.scanner.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            } else {
                self.basic_block()?;
            }
        }
        self.body.instructions_mut(entry).extend(terminator);

        self.resolve_values()?;
        self.resolve_labels()?;
        crate::lower::debug::finish_body(self, definition.subprogram)?;
        *self.module.body_mut(definition.id) = Some(std::mem::take(&mut self.body));
        Ok(())
    }

    fn skip_use_list_order(&mut self) -> Result<()> {
        self.scanner.skip_item()?;
        self.scanner.expect(b',')?;
        self.scanner.skip_brackets()
    }

    fn basic_block(&mut self) -> Result<Block> {
        let offset = self.scanner.offset();
        let mut name = None;
        if self.scanner.is_at_label() {
            name = Some(self.scanner.bare_name()?);
            self.scanner.expect(b':')?;
        }
        let name = self.locals.claim(name, offset)?;
        let label = self.locals.label(name, offset);
        let block = self.body.add_block();
        if self.locals.labels[label.index()].block.replace(block).is_some() {
            return Err(Fault::at(offset, "this label is defined twice"));
        }
        self.block = Some(block);
        self.body.instructions_mut(block).reserve(INSTRUCTIONS_PER_BLOCK);
        loop {
            self.statement(block)?;
            let last = self.body.instructions(block).last();
            if last.is_some_and(|&last| self.body[last].op.is_terminator()) {
                return Ok(block);
            }
        }
    }

    #[inline]
    fn statement(&mut self, block: Block) -> Result<()> {
        let offset = self.scanner.offset();
        self.location = Location { position: position(offset), ..Location::default() };
        if self.scanner.eat(b'#') {
            return self.debug_record();
        }
        let name = self.optional_local_name()?;
        if name.is_some() {
            self.scanner.expect(b'=')?;
        }
        let first = self.body.instructions(block).len();
        let value = self.instruction()?;
        while self.scanner.eat(b',') {
            self.attachment(block, first)?;
        }
        match (self.body[value].ty, name) {
            (Type::VOID, None) => Ok(()),
            (Type::VOID, Some(_)) => {
                Err(Fault::at(offset, "this instruction has no result to name"))
            }
            (_, name) => self.define(name, value, offset),
        }
    }

    #[inline(always)]
    pub(super) fn optional_local_name(&mut self) -> Result<Option<Name<'a>>> {
        if self.scanner.peek() == b'%' { Ok(Some(self.scanner.name(b'%')?)) } else { Ok(None) }
    }

    #[inline(always)]
    fn define(&mut self, name: Option<Name<'a>>, value: Value, offset: usize) -> Result<()> {
        let name = self.locals.claim(name, offset)?;
        match self.locals.values.entry(name).replace(Local::Defined(value)) {
            None => Ok(()),
            Some(Local::Forward(placeholder))
                if self.body[placeholder].ty == self.body[value].ty =>
            {
                self.body.replace(placeholder, value);
                Ok(())
            }
            Some(Local::Forward(placeholder)) => Err(self.wrong_type(self.first_use(placeholder))),
            Some(Local::Defined(_)) => Err(self.local_fault(offset, "is defined twice")),
        }
    }

    /// A type and a value.
    #[inline]
    pub(super) fn operand(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    /// `N` operands with commas between them.
    #[inline]
    pub(super) fn operands<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut operands = [self.operand()?; N];
        for operand in &mut operands[1..] {
            self.scanner.expect(b',')?;
            *operand = self.operand()?;
        }
        Ok(operands)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        // Inside a constant, the depth is not zero.
        if self.scanner.peek() != b'%' || self.depth > 0 || self.block.is_none() {
            return self.constant(ty);
        }
        self.local(ty)
    }

    fn local(&mut self, ty: Type) -> Result<Value> {
        let offset = self.scanner.offset();
        let entry = self.locals.values.entry(self.scanner.name(b'%')?);
        let (Local::Forward(value) | Local::Defined(value)) = *entry.get_or_insert_with(|| {
            Local::Forward(placeholder(&mut self.body, &mut self.locals.placeholders, ty, offset))
        });
        if self.body[value].ty == ty { Ok(value) } else { Err(self.wrong_type(offset)) }
    }

    /// The `%name` of a block. Pass the result to [`Parser::append_with_labels`].
    #[inline]
    pub(super) fn label(&mut self) -> Result<Block> {
        let offset = self.scanner.offset();
        Ok(self.locals.label(self.scanner.name(b'%')?, offset))
    }

    pub(super) fn append_with_labels(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        operands: &[Value],
    ) -> Value {
        let value = self.builder().append(op, ty, flags, operands);
        self.locals.label_users.push(value);
        value
    }

    fn resolve_values(&mut self) -> Result<()> {
        let mut placeholders = self.locals.placeholders.iter();
        if let Some(&undefined) = placeholders.find(|&&value| self.body[value].op == PLACEHOLDER) {
            return Err(self.local_fault(self.first_use(undefined), "is never defined"));
        }
        self.body.resolve_aliases();
        Ok(())
    }

    fn resolve_labels(&mut self) -> Result<()> {
        if let Some(label) = self.locals.labels.iter().find(|label| label.block.is_none()) {
            return Err(self.local_fault(label.first_mention, "is not a label of this function"));
        }
        let labels = &mut self.locals.labels;
        for &user in &self.locals.label_users {
            if self.body[user].op.is_phi() {
                // LLVM repeats an entry for each edge from the same block.
                self.body.retain_incoming(user, |label, _| {
                    labels[label.index()].last_phi.replace(user) != Some(user)
                });
            }
            for target in self.body.blocks_of_mut(user) {
                *target = labels[target.index()].block.unwrap_or(*target);
            }
        }
        Ok(())
    }

    fn first_use(&self, placeholder: Value) -> usize {
        self.body.location(placeholder).position.offset().unwrap_or(0) as usize
    }

    #[cold]
    fn wrong_type(&self, offset: usize) -> Fault {
        self.local_fault(offset, "does not have the stated type")
    }

    /// A complaint about the `%name` at `offset`.
    #[cold]
    fn local_fault(&self, offset: usize, complaint: &str) -> Fault {
        match self.scanner.at(offset).name(b'%') {
            Ok(name) => Fault::at(offset, format!("`%{name}` {complaint}")),
            Err(_) => Fault::at(offset, format!("this value {complaint}")),
        }
    }
}
