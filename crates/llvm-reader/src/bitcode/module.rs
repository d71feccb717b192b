//! The outer blocks of a bitcode file, and the order in which their parts are read.

use std::ops::Range;

use ptxc_ir::Types;

use super::record::{self, Fields};
use super::stream::{Entry, Record, Span, Stream};
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::{target, types};

const MAGIC: &[u8] = b"BC\xC0\xDE";
/// Starts a header that gives the offset and the size of the bitcode behind it.
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";

/// The ids of blocks.
pub(super) mod block {
    pub const BLOCK_INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRING_TABLE: u64 = 23;
    pub const SCOPE_NAMES: u64 = 26;
}

const VERSION: u32 = 1;
const TRIPLE: u32 = 2;
const DATA_LAYOUT: u32 = 3;
const ASM: u32 = 4;

pub(crate) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// What one look through the module block finds.
#[derive(Default)]
pub(super) struct Outline {
    pub blocks: Vec<Span>,
    /// The records of variables, functions and aliases.
    pub symbols: Vec<record::Kept>,
    /// Where the names of symbols lie. Before LLVM 5 they have a block of their own instead.
    pub string_table: Option<Range<usize>>,
    version: u64,
    triple: String,
    layout: String,
}

impl Outline {
    pub fn blocks(&self, id: u64) -> impl Iterator<Item = Span> {
        self.blocks.iter().copied().filter(move |span| span.id == id)
    }
}

impl Decoder {
    pub(super) fn read_module(&mut self, stream: &mut Stream) -> Result<()> {
        let outline = self.outline(stream)?;
        self.target(&outline)?;
        outline.blocks(block::BLOCK_INFO).try_for_each(|span| stream.read_block_info(span))?;
        let stream = &*stream;
        let mut each = |id, read: fn(&mut Self, &Record) -> Result<()>| {
            (outline.blocks(id))
                .try_for_each(|span| stream.for_each_record(span, |record| read(self, record)))
        };
        each(block::TYPES, Self::type_record)?;
        each(block::ATTRIBUTE_GROUPS, Self::attribute_group)?;
        each(block::ATTRIBUTE_LISTS, Self::attribute_list)?;
        each(block::METADATA_KINDS, Self::metadata_kind)?;
        each(block::BUNDLE_TAGS, |decoder, record| {
            decoder.bundle_tags.push(record::bytes(&record.operands));
            Ok(())
        })?;
        each(block::SCOPE_NAMES, |decoder, record| {
            decoder.scope_names.push(record::text(&record.operands));
            Ok(())
        })?;

        let symbols = self.declare_symbols(stream, &outline)?;
        outline.blocks(block::CONSTANTS).try_for_each(|span| self.constants(stream, span))?;
        self.define_symbols(&symbols, &outline)?;
        outline.blocks(block::METADATA).try_for_each(|span| self.metadata_block(stream, span))?;
        self.named_metadata()
    }

    fn outline(&mut self, stream: &Stream) -> Result<Outline> {
        let Range { start, end } = unwrapped(stream.bytes())?;
        let top_level = stream.top_level(start, end)?;
        let mut modules = top_level.iter().filter(|span| span.id == block::MODULE);
        let module = modules.next().ok_or_else(|| corrupt("it holds no module"))?;
        if modules.next().is_some() {
            return Err("the bitcode holds several modules; split it with llvm-modextract".into());
        }

        let mut outline = Outline::default();
        let (mut block, mut record) = (stream.open(*module), Record::default());
        while let Some(entry) = block.next(&mut record)? {
            match (entry, record.code) {
                (Entry::Block(span), _) => outline.blocks.push(span),
                (_, VERSION) => outline.version = Fields(&record.operands).next()?,
                (_, TRIPLE) => outline.triple = record::text(&record.operands),
                (_, DATA_LAYOUT) => outline.layout = record::text(&record.operands),
                (_, ASM) => self.module.context.module_asm = record::text(&record.operands),
                (_, code) if super::symbols::is_symbol(code) => {
                    outline.symbols.push(self.pool.keep(code, &record.operands));
                }
                _ => {}
            }
        }
        match outline.version {
            0 => return Err("the bitcode is from an LLVM older than 3.8".into()),
            1 => {}
            2 => outline.string_table = Some(string_table(stream, &top_level)?),
            _ => return Err(corrupt("its version is unknown")),
        }
        Ok(outline)
    }

    fn target(&mut self, outline: &Outline) -> Result<()> {
        let has_32_bit_triple = target::is_32_bit_triple(&outline.triple)?;
        let (layout, has_32_bit_layout) = target::data_layout(&outline.layout)?;
        self.module.context.types = Types::new(layout);
        if has_32_bit_triple || has_32_bit_layout {
            self.warn(target::ADDRESSING_WARNING);
        }
        let mut entries = outline.layout.split('-');
        if let Some(space) = entries.find_map(|entry| entry.strip_prefix('A')?.parse().ok()) {
            self.stack_space = types::address_space(space)?;
        }
        Ok(())
    }
}

/// Where the bitcode lies in a file.
fn unwrapped(bytes: &[u8]) -> Result<Range<usize>> {
    let word = |index: usize| bytes.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word));
    let range = match (bytes.starts_with(WRAPPER_MAGIC), word(2), word(3)) {
        (true, Some(offset), Some(size)) => record::extent(offset.into(), size.into()),
        _ => 0..bytes.len(),
    };
    match bytes.get(range.clone()) {
        Some(bitcode) if bitcode.starts_with(MAGIC) && range.start % 4 == 0 => Ok(range),
        _ => Err(corrupt("its wrapper holds no bitcode")),
    }
}

fn string_table(stream: &Stream, top_level: &[Span]) -> Result<Range<usize>> {
    let span = top_level.iter().find(|span| span.id == block::STRING_TABLE);
    let mut table = 0..0;
    stream.for_each_record(*span.ok_or_else(|| corrupt("it ends too early"))?, |record| {
        table = record.blob.clone();
        Ok(())
    })?;
    Ok(table)
}
