//! The table of metadata. Of the debug information, only what line tables need is kept.

use std::borrow::Cow;

use ptxc_ir::{Location, SourceFile, limits};
use rustc_hash::FxHashMap;

use super::constant::Meaning;
use super::record::{self, Fields, Kept, pick};
use super::stream::{Bits, Record, Span, Stream};
use super::{Decoder, corrupt};
use crate::error::{Fault, Result};
use crate::lower::Lowering;
use crate::lower::lines::{self, Emission, Units};
use crate::lower::metadata::{AliasCache, Attachment, Metadata, Operand, Tuple};

const STRING: u32 = 1;
const VALUE: u32 = 2;
const TUPLE: u32 = 3;
const NAME: u32 = 4;
const DISTINCT_TUPLE: u32 = 5;
const KIND: u32 = 6;
const NAMED_LIST: u32 = 10;
const FILE: u32 = 16;
const COMPILE_UNIT: u32 = 20;
const SUBPROGRAM: u32 = 21;
const LEXICAL_BLOCK: u32 = 22;
const LEXICAL_BLOCK_FILE: u32 = 23;
const STRINGS: u32 = 35;
const SYMBOL_ATTACHMENT: u32 = 36;
const INDEX_OFFSET: u32 = 38;
const INDEX: u32 = 39;

/// Where a node names another, it stores that one's index plus one, and 0 for none.
#[derive(Clone, Copy)]
enum Node {
    Text {
        start: usize,
        end: usize,
    },
    Value(u64),
    Tuple(Kept),
    File {
        name: u64,
        directory: u64,
    },
    /// Leads on to a file, or else to a wider scope.
    Scope(u64),
    Unit(Emission),
    Other,
}

#[derive(Default)]
pub(super) struct Table {
    nodes: Vec<Node>,
    characters: Vec<u8>,
    kinds: FxHashMap<u64, Attachment>,
    named: Vec<(Vec<u8>, Vec<u64>)>,
    units: Units,
    alias_cache: AliasCache,
    /// The index of the file of each scope that the function being read has named.
    files: FxHashMap<u64, Option<u16>>,
}

impl Table {
    pub fn mark(&self) -> (usize, usize) {
        (self.nodes.len(), self.characters.len())
    }

    /// Drops a function's own nodes.
    pub fn forget_since(&mut self, (nodes, characters): (usize, usize)) {
        if self.nodes.len() > nodes {
            self.alias_cache = AliasCache::default();
        }
        self.nodes.truncate(nodes);
        self.characters.truncate(characters);
        self.files = FxHashMap::default();
    }

    pub fn text(&self, index: u64) -> Option<&[u8]> {
        match self.nodes.get(index as usize)? {
            &Node::Text { start, end } => Some(&self.characters[start..end]),
            _ => None,
        }
    }

    fn add_text(&mut self, text: &[u8]) {
        let start = self.characters.len();
        self.characters.extend_from_slice(text);
        self.nodes.push(Node::Text { start, end: self.characters.len() });
    }

    /// A blob of lengths and then, from `offset` on, of characters.
    fn add_texts(&mut self, [count, offset]: [u64; 2], blob: &[u8]) -> Result<()> {
        let short = || corrupt("a string is missing");
        let (lengths, mut characters) = blob.split_at_checked(offset as usize).ok_or_else(short)?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            self.add_text(characters.split_off(..lengths.variable(6)? as usize).ok_or_else(short)?);
        }
        Ok(())
    }

    fn find_file(&self, mut reference: u64) -> Option<SourceFile> {
        let string = |reference: u64| {
            let text = self.text(reference.wrapping_sub(1)).unwrap_or_default();
            String::from_utf8_lossy(text).into_owned()
        };
        for _ in 0..limits::NESTING {
            match *self.nodes.get(reference.checked_sub(1)? as usize)? {
                Node::Scope(next) => reference = next,
                Node::File { name, directory } => {
                    return Some(SourceFile { directory: string(directory), name: string(name) });
                }
                _ => break,
            }
        }
        None
    }
}

impl Decoder {
    pub(super) fn metadata_kind(&mut self, record: &Record) -> Result<()> {
        if let [id, name @ ..] = &record.operands[..]
            && let Some(kind) = Attachment::named(&record::bytes(name))
        {
            self.metadata.kinds.insert(*id, kind);
        }
        Ok(())
    }

    pub(super) fn metadata_block(&mut self, stream: &Stream, span: Span) -> Result<()> {
        let mut name = Vec::new();
        stream.for_each_record(span, |record| {
            let (table, operands) = (&mut self.metadata, &record.operands[..]);
            match record.code {
                STRING => table.add_text(&record::bytes(operands)),
                STRINGS => {
                    let blob = &stream.bytes()[record.blob.clone()];
                    table.add_texts(Fields(operands).array()?, blob)?;
                }
                NAME => name = record::bytes(operands),
                NAMED_LIST => table.named.push((std::mem::take(&mut name), operands.to_vec())),
                KIND => self.metadata_kind(record)?,
                SYMBOL_ATTACHMENT | INDEX_OFFSET | INDEX => {}
                TUPLE | DISTINCT_TUPLE => {
                    table.nodes.push(Node::Tuple(self.pool.keep(TUPLE, operands)));
                }
                code => table.nodes.push(match (code, operands) {
                    (VALUE, &[_, value]) => Node::Value(value),
                    (FILE, &[_, name, directory, ..]) => Node::File { name, directory },
                    (COMPILE_UNIT, &[_, _, _, _, _, _, _, _, kind, ..]) => {
                        Node::Unit(Emission::numbered(kind))
                    }
                    (SUBPROGRAM, &[_, scope, _, _, file, ..])
                    | (LEXICAL_BLOCK | LEXICAL_BLOCK_FILE, &[_, scope, file, ..]) => {
                        Node::Scope(if file == 0 { scope } else { file })
                    }
                    _ => Node::Other,
                }),
            }
            Ok(())
        })
    }

    pub(super) fn named_metadata(&mut self) -> Result<()> {
        for (name, nodes) in std::mem::take(&mut self.metadata.named) {
            nodes.into_iter().try_for_each(|node| self.named_list_entry(&name, node))?;
        }
        Ok(())
    }

    /// `[instruction, kind, node, kind, node, ...]`. Without the first, they are the function's.
    pub(super) fn attachments(&mut self, record: &Record) -> Result<()> {
        let (&[index], pairs) = record.operands.as_rchunks::<2>() else { return Ok(()) };
        let Some(instruction) = pick(&self.locals.instructions, index, "instruction")? else {
            return Ok(());
        };
        for [kind, node] in pairs {
            if let Some(&kind) = self.metadata.kinds.get(kind)
                && kind.applies_to(&self.body, instruction)
            {
                self.attach(kind, *node, instruction)?;
            }
        }
        Ok(())
    }

    pub(super) fn debug_location(&mut self, [line, column, scope]: [u64; 3]) -> Result<Location> {
        let table = &mut self.metadata;
        if !table.units.want_lines() {
            return Ok(Location::default());
        }
        if !table.files.contains_key(&scope) {
            let file = table.find_file(scope);
            self.budget
                .spend(file.as_ref().map_or(0, |f| (f.name.len() + f.directory.len()) / 8))?;
            let index = file.map(|file| lines::intern_file(&mut self.module.context, file));
            table.files.insert(scope, index.transpose()?);
        }
        Ok(lines::location(line as u32, column.try_into().unwrap_or(0), table.files[&scope]))
    }

    fn metadata_operand(&mut self, reference: u64) -> Result<Operand<'static, u64>> {
        let Some(index) = reference.checked_sub(1) else { return Ok(Operand::Other) };
        Ok(match pick(&self.metadata.nodes, index, "metadata node")? {
            Node::Text { start, end } => {
                self.budget.spend(end - start)?;
                Operand::Text(Cow::Owned(self.metadata.characters[start..end].to_vec()))
            }
            Node::Value(id) => match pick(&self.values, id, "value")?.meaning {
                Meaning::Symbol(..) | Meaning::Constant(..) => {
                    let value = self.constant(id, 0)?;
                    Operand::of_constant(&self.body, value)
                }
                _ => Operand::Other,
            },
            _ => Operand::Node(index),
        })
    }
}

impl Metadata<'static> for Decoder {
    type Node = u64;

    fn key(node: u64) -> u64 {
        node
    }

    fn alias_cache(&mut self) -> &mut AliasCache {
        &mut self.metadata.alias_cache
    }

    fn tuple(&mut self, node: u64) -> Result<Tuple<'static, u64>> {
        let Node::Tuple(record) = pick(&self.metadata.nodes, node, "metadata node")? else {
            return Ok(Tuple::new());
        };
        let references = self.pool.operands(record).to_vec();
        self.budget.spend(references.len())?;
        references.into_iter().map(|reference| self.metadata_operand(reference)).collect()
    }

    fn compile_unit(&mut self, node: u64) -> Result<()> {
        if let Node::Unit(emission) = pick(&self.metadata.nodes, node, "metadata node")?
            && let Some(warning) = self.metadata.units.add(emission)
        {
            self.warn(warning);
        }
        Ok(())
    }

    fn destination(&mut self) -> Lowering<'_> {
        self.lowering()
    }

    fn fault(_node: u64, message: String) -> Fault {
        message.into()
    }
}
