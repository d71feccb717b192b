//! The table of metadata.

use std::borrow::Cow;

use ptxc_ir::debug::Kind;
use rustc_hash::FxHashMap;

use super::constant::Meaning;
use super::record::{self, Fields, Kept, pick};
use super::stream::{Bits, Record, Span, Stream};
use super::{Decoder, corrupt, debug_info};
use crate::error::{Fault, Result};
use crate::lower::metadata::{AliasCache, Attachment, COMPILE_UNITS, Metadata, Operand, Tuple};
use crate::lower::{Lowering, debug};

const STRING: u32 = 1;
const VALUE: u32 = 2;
const TUPLE: u32 = 3;
const NAME: u32 = 4;
const DISTINCT_TUPLE: u32 = 5;
const KIND: u32 = 6;
const NAMED_LIST: u32 = 10;
const STRINGS: u32 = 35;
const SYMBOL_ATTACHMENT: u32 = 36;
const INDEX_OFFSET: u32 = 38;
const INDEX: u32 = 39;

/// The fixed number of `!dbg` among the kinds of attachment.
const DEBUG_KIND: u64 = 0;

/// Where a node names another, it stores that one's index plus one, and 0 for none.
#[derive(Clone, Copy)]
pub(super) enum Node {
    Text { start: usize, end: usize },
    Value { ty: u64, id: u64 },
    Tuple(Kept),
    Debug(Kind, Kept),
    Other,
}

#[derive(Default)]
pub(super) struct Table {
    pub nodes: Vec<Node>,
    characters: Vec<u8>,
    kinds: FxHashMap<u64, Attachment>,
    named: Vec<(Vec<u8>, Vec<u64>)>,
    alias_cache: AliasCache,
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
                SYMBOL_ATTACHMENT => self.symbol_attachments(operands),
                INDEX_OFFSET | INDEX => {}
                TUPLE | DISTINCT_TUPLE => {
                    table.nodes.push(Node::Tuple(self.pool.keep(TUPLE, operands)));
                }
                code => table.nodes.push(match (debug_info::kind_of(code), code, operands) {
                    (_, VALUE, &[ty, id]) => Node::Value { ty, id },
                    (Some(kind), ..)
                        if self.debug.may_keep_nodes() || debug_info::is_about_lines(kind) =>
                    {
                        Node::Debug(kind, self.pool.keep(code, operands))
                    }
                    _ => Node::Other,
                }),
            }
            Ok(())
        })
    }

    /// `[value, kind, node, kind, node, ...]`
    fn symbol_attachments(&mut self, operands: &[u64]) {
        if let (&[id], pairs) = operands.as_rchunks::<2>()
            && let Some(Meaning::Symbol(symbol, _)) =
                self.values.get(id as usize).map(|at| at.meaning)
        {
            let nodes = pairs.iter().filter(|pair| pair[0] == DEBUG_KIND);
            self.debug.attached.extend(nodes.map(|pair| (symbol, pair[1])));
        }
    }

    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let mut units = Vec::new();
        for (name, nodes) in std::mem::take(&mut self.metadata.named) {
            units.extend(nodes.iter().filter(|_| name == COMPILE_UNITS));
            nodes.into_iter().try_for_each(|node| self.named_list_entry(&name, node))?;
        }
        debug::compile_units(self, &units)
    }

    /// `[instruction, kind, node, kind, node, ...]`. Without the first, they are the function's.
    pub(super) fn attachments(&mut self, record: &Record) -> Result<()> {
        let (first, pairs) = record.operands.as_rchunks::<2>();
        let &[index] = first else {
            let own = pairs.iter().find(|pair| pair[0] == DEBUG_KIND);
            self.locals.subprogram = own.map(|pair| pair[1]);
            return Ok(());
        };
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

    fn metadata_operand(&mut self, reference: u64) -> Result<Operand<'static, u64>> {
        let Some(index) = reference.checked_sub(1) else { return Ok(Operand::Other) };
        Ok(match pick(&self.metadata.nodes, index, "metadata node")? {
            Node::Text { start, end } => {
                self.budget.spend(end - start)?;
                Operand::Text(Cow::Owned(self.metadata.characters[start..end].to_vec()))
            }
            Node::Value { id, .. } => match pick(&self.values, id, "value")?.meaning {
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

    fn destination(&mut self) -> Lowering<'_> {
        self.lowering()
    }

    fn fault(_node: u64, message: String) -> Fault {
        message.into()
    }
}
