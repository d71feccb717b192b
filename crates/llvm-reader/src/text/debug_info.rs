//! The text of debug nodes, and of the records and calls that give variables their values.

use gimli::constants::{DwAte, DwLang, DwOp, DwTag};
use ptxc_ir::debug::{Expression, Field, Kind, flags, subprogram_flags};
use ptxc_ir::{Op, Type, Value};

use super::Parser;
use super::metadata::Node;
use crate::error::Result;
use crate::lower::debug::{self, Binding, BindingKind, DebugMetadata, DebugState, Fields, Raw};

impl<'a> DebugMetadata<'a> for Parser<'a> {
    #[inline]
    fn debug_state(&mut self) -> &mut DebugState<Node> {
        &mut self.debug
    }

    fn spend(&mut self, amount: usize) -> Result<()> {
        Parser::spend(self, amount)
    }

    fn kind(&mut self, node: Node) -> Option<Kind> {
        Kind::named(self.scanner.at(node.0).metadata_name())
    }

    fn fields(&mut self, node: Node, only_lines: bool) -> Result<Fields<'a, Node>> {
        let mut fields = Fields(Default::default());
        self.for_each_item(node, |parser| {
            let field = Field::named(parser.scanner.word());
            if let Some(field) = field.filter(|&field| !only_lines || field <= Field::Directory)
                && parser.scanner.eat(b':')
                && let Some(value) = parser.field_value()?
            {
                fields.0.push((field, value));
            }
            Ok(())
        })?;
        Ok(fields)
    }

    fn operations(&mut self, node: Node) -> Result<Vec<u64>> {
        let mut operations = Vec::new();
        self.for_each_item(node, |parser| {
            let number = parser.scanner.eat_signed();
            operations.push(number.or_else(|| constant(parser.scanner.word())).unwrap_or(u64::MAX));
            Ok(())
        })?;
        Ok(operations)
    }
}

impl<'a> Parser<'a> {
    /// Calls `read` at each item of a node like `!DIFile(filename: "a")`. What it leaves unread is
    /// passed over.
    #[inline]
    fn for_each_item(
        &mut self,
        node: Node,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.visit(node.0, |parser| {
            parser.scanner.metadata_name();
            if !parser.scanner.eat(b'(') {
                return Ok(());
            }
            let mut is_first = true;
            while parser.scanner.next_item(std::mem::take(&mut is_first), b')')? {
                read(parser)?;
                parser.scanner.skip_item()?;
            }
            Ok(())
        })
    }

    #[inline]
    fn field_value(&mut self) -> Result<Option<Raw<'a, Node>>> {
        if let Some(number) = self.scanner.eat_signed() {
            return Ok(Some(Raw::Number(number)));
        }
        self.scanner.eat_word("distinct");
        Ok(match (self.scanner.peek(), self.scanner.peek_second()) {
            (b'"', _) => Some(Raw::Text(self.scanner.string()?)),
            (b'!', b'"') => None,
            (b'!', _) => Some(Raw::Node(self.node_reference()?)),
            (b'i', b'0'..=b'9') => self.typed_integer(),
            _ => self.named_number().map(Raw::Number),
        })
    }

    fn typed_integer(&mut self) -> Option<Raw<'a, Node>> {
        let bits = self.scanner.number_after_prefix().filter(|bits| (1..=64).contains(bits))?;
        let number = self.scanner.eat_signed().or_else(|| constant(self.scanner.word()))?;
        Some(Raw::Constant((number << (64 - bits)) as i64 >> (64 - bits), bits))
    }

    /// A word, or flags with bars between them.
    fn named_number(&mut self) -> Option<u64> {
        let mut number = constant(self.scanner.word())?;
        while self.scanner.eat(b'|') {
            number |= self.scanner.eat_number().or_else(|| constant(self.scanner.word()))?;
        }
        Some(number)
    }

    /// What follows the `#` of a record, such as `#dbg_value(...)`.
    pub(super) fn debug_record(&mut self) -> Result<()> {
        let kind = self.scanner.peek_word().strip_prefix(b"dbg_").and_then(BindingKind::named);
        let Some(kind) = kind.filter(|_| self.debug.keeps_nodes()) else {
            return self.scanner.skip_keyword();
        };
        self.scanner.word();
        let binding = self.binding(kind)?;
        let mut last = self.scanner;
        while self.scanner.next_item(false, b')')? {
            last = self.scanner;
            self.scanner.skip_item()?;
        }
        let location = self.visit(last.offset(), Self::node_reference)?;
        self.bind_at(binding, location)
    }

    /// What follows the callee in a call of `llvm.dbg.value` or its kin.
    pub(super) fn debug_call(&mut self, kind: BindingKind) -> Result<Value> {
        let binding = self.binding(kind)?;
        while self.scanner.next_item(false, b')')? {
            self.scanner.skip_item()?;
        }
        self.call_attributes()?;
        let mut location = None;
        while self.scanner.eat(b',') {
            let (name, node) = (self.scanner.metadata_name(), self.node_reference()?);
            location = location.or((name == b"dbg").then_some(node));
        }
        location.map_or(Ok(()), |location| self.bind_at(binding, location))?;
        Ok(self.body.constant(Op::Poison, Type::VOID))
    }

    /// The opening bracket, the operand, the variable and the expression.
    fn binding(&mut self, kind: BindingKind) -> Result<Binding<Node>> {
        self.scanner.expect(b'(')?;
        self.scanner.eat_word("metadata");
        let operand = if self.scanner.peek() == b'!' { None } else { Some(self.operand()?) };
        self.scanner.skip_item()?;
        let mut next_node = || {
            self.scanner.expect(b',')?;
            // Before LLVM 6, an offset came first.
            if self.scanner.eat_word("i64") {
                self.scanner.skip_item()?;
                self.scanner.expect(b',')?;
            }
            self.scanner.eat_word("metadata");
            self.node_reference()
        };
        let (variable, expression) = (next_node()?, next_node()?);
        Ok(Binding { kind, operand, variable, expression })
    }

    fn bind_at(&mut self, binding: Binding<Node>, location: Node) -> Result<()> {
        let inlined_at = self.fields(location, true)?.node(Field::InlinedAt);
        debug::bind(self, binding, inlined_at)
    }
}

/// The number that a word in a debug node stands for. A flag that is not kept stands for 0.
fn constant(word: &[u8]) -> Option<u64> {
    let word = str::from_utf8(word).ok()?;
    let flag = |names: &[(&str, u64)], name| {
        Some(names.iter().find(|known| known.0 == name).map_or(0, |known| known.1))
    };
    // DWARF's own numbers are low, and vendors' lie together.
    let search = |spelling: fn(u16) -> Option<&'static str>| {
        let mut numbers = (0..0x100).chain(0x4100..0x4110).chain(0x8000..0x8002);
        numbers.find(|&number| spelling(number) == Some(word)).map(u64::from)
    };
    match word {
        "false" | "NoDebug" => Some(0),
        "true" | "FullDebug" => Some(1),
        "LineTablesOnly" => Some(2),
        "DebugDirectivesOnly" => Some(3),
        _ if let Some(name) = word.strip_prefix("DIFlag") => flag(flags::NAMES, name),
        _ if let Some(name) = word.strip_prefix("DISPFlag") => flag(subprogram_flags::NAMES, name),
        _ if let Some(name) = word.strip_prefix("DW_OP_LLVM_") => {
            let mut names = (Expression::FRAGMENT..).zip(LLVM_OPERATIONS);
            names.find(|known| known.1 == name).map(|known| known.0)
        }
        _ if word.starts_with("DW_TAG_") => search(|number| DwTag(number).static_string()),
        _ if word.starts_with("DW_LANG_") => search(|number| DwLang(number).static_string()),
        _ if word.starts_with("DW_ATE_") => search(|number| DwAte(number as u8).static_string()),
        _ if word.starts_with("DW_OP_") => search(|number| DwOp(number as u8).static_string()),
        _ => None,
    }
}

/// LLVM's own operations, in the order of their numbers.
const LLVM_OPERATIONS: [&str; 8] = [
    "fragment",
    "convert",
    "tag_offset",
    "entry_value",
    "implicit_pointer",
    "arg",
    "extract_bits_sext",
    "extract_bits_zext",
];
