//! A function's body: blocks, numbered values and forward references.

use ptxc_ir::{Block, Body, EntityRef, Flags, Location, Op, SymbolId, Type, Value};
use rustc_hash::FxHashMap;

use super::constant::{Meaning, Slot};
use super::debug_info::{LAST_RECORD, VALUE_RECORD};
use super::module::block;
use super::record::{Fields, signed};
use super::stream::{Entry, Record, Span, Stream};
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::debug::{self, Binding};
use crate::lower::scratch_body;

const DECLARE_BLOCKS: u32 = 1;
const SAME_LOCATION: u32 = 33;
const LOCATION: u32 = 35;
const OPERAND_BUNDLE: u32 = 55;
const BLOCK_ADDRESS_USERS: u32 = 60;

/// The op of a value that is used before its definition. It stands in no block.
const PLACEHOLDER: Op = Op::Unreachable;
/// The bitcode of an instruction and its share of constants, on the short side.
const BYTES_PER_VALUE: usize = 6;

/// The state of the function being read.
#[derive(Default)]
pub(super) struct Locals {
    placeholders: FxHashMap<u32, Value>,
    /// For each of LLVM's instructions, the last of those that it became.
    pub instructions: Vec<Option<Value>>,
    /// The records of the operand bundles that wait for their call.
    pub bundles: Vec<Vec<u64>>,
    /// For each block, the last phi that had an entry for it.
    pub last_phi: Vec<Option<Value>>,
    ended_blocks: usize,
    /// Constant expressions go to the end of the entry block, so its terminator goes last.
    entry_terminator: Option<Value>,
    /// Where the last of LLVM's instructions starts.
    last_start: Option<(Block, usize)>,
    last_location: Location,
    pub last_inlined_at: Option<u64>,
    /// Where the debug records of that instruction go.
    pub record_place: Option<(Block, usize)>,
    /// A call of `llvm.dbg.value` or its kin, whose location is yet to come.
    pub waiting_binding: Option<Binding<u64>>,
    pub subprogram: Option<u64>,
}

impl Decoder {
    pub(super) fn function_body(
        &mut self,
        stream: &Stream,
        id: SymbolId,
        span: Span,
    ) -> Result<Body> {
        let context = &self.module.context;
        let function =
            context.symbols[id].as_function().ok_or_else(|| corrupt("not a function"))?;
        let parameters = &context.signature(function.signature).parameters;
        let mut body = Body::new(parameters.iter().map(|parameter| parameter.ty));
        body.reserve(span.bytes() / BYTES_PER_VALUE);
        body.add_block();

        let (values, operands, nodes) =
            (self.values.len(), self.pool.0.len(), self.metadata.mark());
        self.values.extend(body.parameters().map(|value| Slot::new(Meaning::Local(value))));
        self.exchange_body(body);
        self.locals = Locals::default();
        let result = self.function_records(stream, span).and_then(|()| self.finish_body());
        self.values.truncate(values);
        self.pool.0.truncate(operands);
        self.debug.forget(nodes.0 as u64..self.metadata.nodes.len() as u64);
        self.metadata.forget_since(nodes);
        self.block = None;
        let body = self.exchange_body(scratch_body());
        result.map(|()| body)
    }

    fn function_records(&mut self, stream: &Stream, span: Span) -> Result<()> {
        let (mut records, mut record) = (stream.open(span), Record::default());
        while let Some(entry) = records.next(&mut record)? {
            let mut fields = Fields(&record.operands);
            match (entry, record.code) {
                (Entry::Block(inner), _) => match inner.id {
                    block::CONSTANTS => self.constants(stream, inner)?,
                    block::METADATA => self.metadata_block(stream, inner)?,
                    block::ATTACHMENTS => {
                        stream.for_each_record(inner, |record| self.attachments(record))?;
                    }
                    _ => {}
                },
                (_, DECLARE_BLOCKS) => self.declare_blocks(fields.next()?, span)?,
                (_, LOCATION) => {
                    self.locals.last_location = self.debug_location(fields.array()?)?;
                    self.locate_last_instruction()?;
                }
                (_, SAME_LOCATION) => self.locate_last_instruction()?,
                (_, OPERAND_BUNDLE) => self.locals.bundles.push(record.operands.to_vec()),
                (_, code @ VALUE_RECORD..=LAST_RECORD) if self.debug.keeps_nodes() => {
                    self.debug_record(code, fields)?;
                }
                (_, BLOCK_ADDRESS_USERS | VALUE_RECORD..=LAST_RECORD) => {}
                (_, code) => self.statement(code, fields)?,
            }
        }
        Ok(())
    }

    fn declare_blocks(&mut self, count: u64, span: Span) -> Result<()> {
        // Each block has a terminator, which takes at least two bits.
        if count / 4 > span.bytes() as u64 || self.block.is_some() {
            return Err(corrupt("the number of blocks is wrong"));
        }
        (1..count).for_each(|_| _ = self.body.add_block());
        self.locals.last_phi = vec![None; self.body.block_count()];
        self.block = Some(self.body.entry());
        Ok(())
    }

    #[inline]
    fn statement(&mut self, code: u32, fields: Fields) -> Result<()> {
        let block = self.label(self.locals.ended_blocks as u64)?;
        if self.block.replace(block) == Some(self.body.entry()) && block != self.body.entry() {
            self.locals.entry_terminator = self.body.instructions_mut(self.body.entry()).pop();
        }
        let first = self.body.instructions(block).len();
        self.locals.waiting_binding = None;
        let value = self.instruction(code, fields)?;
        let last = self.body.instructions(block)[first..].last().copied();
        self.locals.instructions.push(last);
        self.locals.last_start = Some((block, first));
        self.locals.record_place = self.locals.last_start;
        if last.is_some_and(|last| self.body[last].op.is_terminator()) {
            self.locals.ended_blocks += 1;
        }
        if self.type_of(value) == Type::VOID { Ok(()) } else { self.define(value) }
    }

    fn locate_last_instruction(&mut self) -> Result<()> {
        let Some((block, first)) = self.locals.last_start.take() else { return Ok(()) };
        for index in first..self.body.instructions(block).len() {
            let instruction = self.body.instructions(block)[index];
            *self.body.location_mut(instruction) = self.locals.last_location;
        }
        let (binding, call) = (self.locals.waiting_binding.take(), self.locals.last_inlined_at);
        binding.map_or(Ok(()), |binding| debug::bind(self, binding, call))
    }

    #[inline]
    fn define(&mut self, value: Value) -> Result<()> {
        if let Some(placeholder) = self.locals.placeholders.remove(&(self.values.len() as u32)) {
            if self.type_of(placeholder) != self.type_of(value) {
                return Err(corrupt("a value does not have the stated type"));
            }
            self.body.replace(placeholder, value);
        }
        self.values.push(Slot::new(Meaning::Local(value)));
        Ok(())
    }

    fn finish_body(&mut self) -> Result<()> {
        if self.locals.ended_blocks != self.body.block_count() {
            return Err(corrupt("a block has no end"));
        }
        if !self.locals.placeholders.is_empty() {
            return Err(corrupt("a value is never defined"));
        }
        self.body.instructions_mut(self.body.entry()).extend(self.locals.entry_terminator);
        self.body.resolve_aliases();
        debug::finish_body(self, self.locals.subprogram)
    }

    #[inline]
    pub(super) fn label(&self, index: u64) -> Result<Block> {
        if index < self.locals.last_phi.len() as u64 {
            Ok(Block::new(index as usize))
        } else {
            Err(corrupt("a block is never declared"))
        }
    }

    /// Operands count backwards from the next value, and wrap around to name a later one.
    #[inline]
    pub(super) fn absolute(&self, distance: u64) -> u32 {
        (self.values.len() as u32).wrapping_sub(distance as u32)
    }

    /// An operand whose type is stated only if its definition is yet to come.
    #[inline]
    pub(super) fn operand(&mut self, fields: &mut Fields) -> Result<Value> {
        let id = self.absolute(fields.next()?);
        if (id as usize) < self.values.len() {
            return self.defined_value(id);
        }
        let ty = self.value_type(fields.next()?)?;
        self.value(id, ty)
    }

    /// An operand whose type follows from the others.
    #[inline]
    pub(super) fn operand_of_type(&mut self, fields: &mut Fields, ty: Type) -> Result<Value> {
        self.value(self.absolute(fields.next()?), ty)
    }

    /// A phi's operand, whose distance has a sign.
    pub(super) fn incoming_value(&mut self, distance: u64, ty: Type) -> Result<Value> {
        self.value(self.absolute(signed(distance)), ty)
    }

    #[inline]
    pub(super) fn value(&mut self, id: u32, ty: Type) -> Result<Value> {
        let value = if (id as usize) < self.values.len() {
            self.defined_value(id)?
        } else {
            *self.locals.placeholders.entry(id).or_insert_with(|| {
                self.body.create(PLACEHOLDER, ty, Flags::empty(), &[], Location::default())
            })
        };
        if self.type_of(value) != ty {
            return Err(corrupt("a value does not have the stated type"));
        }
        Ok(value)
    }

    #[inline]
    pub(super) fn defined_value(&mut self, id: u32) -> Result<Value> {
        match self.values.get(id as usize) {
            Some(Slot { meaning: Meaning::Local(value), .. }) => Ok(*value),
            _ => self.constant(id.into(), 0),
        }
    }
}
