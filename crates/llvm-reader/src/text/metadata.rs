//! Metadata nodes, which are read where they stand when something needs them.

use ptxc_ir::{Block, Location};

use super::Parser;
use super::names::Name;
use super::types::is_type_keyword;
use crate::error::{Fault, Result};
use crate::lower::metadata::{
    AliasCache, Attachment, COMPILE_UNITS, Metadata, Operand, Tuple, is_known_list,
};
use crate::lower::{Lowering, debug};

/// A metadata node, by the offset of its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node(pub usize);

impl<'a> Parser<'a> {
    /// Moves past `!{...}` or `!Name(...)`.
    pub(super) fn skip_node(&mut self) -> Result<()> {
        if self.scanner.peek() != b'!' {
            return Err(self.scanner.expected("a metadata node"));
        }
        self.scanner.metadata_name();
        self.scanner.skip_brackets()
    }

    /// Moves past `!kind !node`.
    pub(super) fn skip_attachment(&mut self) -> Result<()> {
        self.scanner.metadata_name();
        self.skip_node_reference()
    }

    /// Reads `!kind !node` for a function or a variable.
    pub(super) fn symbol_attachment(&mut self) -> Result<()> {
        if self.scanner.metadata_name() != b"dbg" {
            return self.skip_node_reference();
        }
        let node = self.node_reference()?;
        self.symbol_debug.push(node);
        Ok(())
    }

    #[inline]
    fn skip_node_reference(&mut self) -> Result<()> {
        if self.scanner.peek_second().is_ascii_digit() {
            return self.scanner.id(b'!').map(drop);
        }
        self.scanner.eat_word("distinct");
        self.skip_node()
    }

    /// `!7`, or a node written in place.
    pub(super) fn node_reference(&mut self) -> Result<Node> {
        self.scanner.eat_word("distinct");
        let start = self.scanner;
        if !start.peek_second().is_ascii_digit() {
            self.skip_node()?;
            return Ok(Node(start.offset()));
        }
        let number = self.scanner.id(b'!')?;
        let offset = self.nodes.get(Name::Number(number));
        Ok(Node(
            offset.ok_or_else(|| start.fault(format!("`!{number}` is never defined")))? as usize
        ))
    }

    fn metadata_operand(&mut self) -> Result<Operand<'a, Node>> {
        if self.scanner.rest().starts_with(b"!\"") {
            self.scanner.advance(1);
            return self.scanner.string().map(Operand::Text);
        }
        if self.scanner.peek() == b'!' {
            return self.node_reference().map(Operand::Node);
        }
        let word = self.scanner.peek_word();
        if !word.is_empty() && !is_type_keyword(word) {
            self.scanner.skip_item()?;
            return Ok(Operand::Other);
        }
        let ty = self.value_type()?;
        let value = self.constant(ty)?;
        Ok(Operand::of_constant(&self.body, value))
    }

    pub(super) fn named_metadata(&mut self, lists: &[(&[u8], usize)]) -> Result<()> {
        let mut units = Vec::new();
        for &(name, offset) in lists.iter().filter(|list| is_known_list(list.0)) {
            let nodes = self.child_nodes(Node(offset))?;
            units.extend(nodes.iter().filter(|_| name == COMPILE_UNITS));
            nodes.into_iter().try_for_each(|node| self.named_list_entry(name, node))?;
        }
        debug::compile_units(self, &units)
    }

    /// Reads `!kind !node` for the instruction that became those of `block` from `first` on.
    #[inline]
    pub(super) fn attachment(&mut self, block: Block, first: usize) -> Result<()> {
        if self.scanner.peek() != b'!' {
            return Err(self.scanner.expected("a metadata attachment"));
        }
        let kind = self.scanner.metadata_name();
        let Some(&last) = self.body.instructions(block)[first..].last() else {
            return self.skip_node_reference();
        };
        if kind == b"dbg" {
            let node = self.node_reference()?;
            let location =
                Location { position: self.location.position, ..debug::location(self, node)? };
            for index in first..self.body.instructions(block).len() {
                *self.body.location_mut(self.body.instructions(block)[index]) = location;
            }
            return Ok(());
        }
        match Attachment::named(kind).filter(|kind| kind.applies_to(&self.body, last)) {
            Some(kind) => self.node_reference().and_then(|node| self.attach(kind, node, last)),
            None => self.skip_node_reference(),
        }
    }
}

impl<'a> Metadata<'a> for Parser<'a> {
    type Node = Node;

    fn key(node: Node) -> u64 {
        node.0 as u64
    }

    fn alias_cache(&mut self) -> &mut AliasCache {
        &mut self.alias_cache
    }

    fn tuple(&mut self, node: Node) -> Result<Tuple<'a, Node>> {
        self.visit(node.0, |parser| {
            let mut tuple = Tuple::new();
            if parser.scanner.eat(b'!') && parser.scanner.eat(b'{') {
                while parser.scanner.next_item(tuple.is_empty(), b'}')? {
                    tuple.push(parser.metadata_operand()?);
                }
            }
            Ok(tuple)
        })
    }

    fn destination(&mut self) -> Lowering<'_> {
        self.lowering()
    }

    fn fault(node: Node, message: String) -> Fault {
        Fault::at(node.0, message)
    }
}
