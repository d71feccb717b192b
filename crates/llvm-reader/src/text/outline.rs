//! The first look at a module: what it defines, and where.

use ptxc_ir::{AddressSpace, Linkage, Symbol, SymbolId, SymbolKind, Type, Types};

use super::names::Name;
use super::{Global, Parser};
use crate::error::{At, Fault, Result, position};
use crate::lower::{globals, target};

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub symbols: Vec<Entity>,
    /// Each name, with the offset of its list of nodes.
    pub named_metadata: Vec<(&'a [u8], usize)>,
    /// Where the module first asks for 32-bit addressing.
    narrow_addressing: Option<usize>,
}

/// A symbol whose definition has not been read beyond its linkage.
pub(super) struct Entity {
    pub id: SymbolId,
    pub kind: EntityKind,
    /// The text that is left to read, without a function's body.
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy)]
pub(super) enum EntityKind {
    Variable(VariablePrefix),
    Alias,
    Declaration,
    Definition { body_end: usize },
}

/// What the keywords before a variable's type say.
#[derive(Clone, Copy, Default)]
pub(super) struct VariablePrefix {
    pub space: AddressSpace,
    pub is_declaration: bool,
    pub constant: bool,
    pub externally_initialized: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn outline(&mut self) -> Result<Outline<'a>> {
        let mut outline = Outline::default();
        while !self.scanner.is_at_end() {
            match self.scanner.peek() {
                b'!' => self.outline_metadata(&mut outline)?,
                b'@' => outline.symbols.push(self.outline_variable()?),
                b'%' => self.outline_type()?,
                // Comdats and summaries.
                b'$' | b'^' if self.is_at_definition() => self.skip_definition()?,
                _ => self.outline_keyword(&mut outline)?,
            }
        }
        if let Some(offset) = outline.narrow_addressing {
            self.warn(offset, target::ADDRESSING_WARNING);
        }
        Ok(outline)
    }

    fn outline_keyword(&mut self, outline: &mut Outline) -> Result<()> {
        let start = self.scanner;
        match self.scanner.word() {
            b"define" => outline.symbols.extend(self.outline_function(true)?),
            b"declare" => outline.symbols.extend(self.outline_function(false)?),
            b"attributes" => self.attribute_group()?,
            b"target" => self.target(outline)?,
            b"module" => {
                self.scanner.expect_word("asm")?;
                self.module.context.module_asm += &(self.scanner.utf8_string()? + "\n");
            }
            b"source_filename" | b"uselistorder" | b"uselistorder_bb" => self.skip_definition()?,
            _ => return Err(start.expected("a definition or declaration of LLVM IR")),
        }
        Ok(())
    }

    fn target(&mut self, outline: &mut Outline) -> Result<()> {
        let is_triple = self.scanner.eat_word("triple");
        if !is_triple {
            self.scanner.expect_word("datalayout")?;
        }
        self.scanner.expect(b'=')?;
        let offset = self.scanner.offset();
        let text = self.scanner.utf8_string()?;
        let is_32_bit = if is_triple {
            target::is_32_bit_triple(&text).at(offset)?
        } else {
            // A foreign layout usually comes with a foreign triple, which makes a better message.
            let (layout, is_32_bit) = target::data_layout(&text).at(offset).or_else(|fault| {
                if self.scanner.eat_word("target") && self.scanner.peek_word() == b"triple" {
                    self.target(outline)?;
                }
                Err(fault)
            })?;
            self.module.context.types = Types::new(layout);
            is_32_bit
        };
        outline.narrow_addressing = outline.narrow_addressing.or(is_32_bit.then_some(offset));
        Ok(())
    }

    fn outline_type(&mut self) -> Result<()> {
        let offset = self.scanner.offset();
        let name = self.scanner.name(b'%')?;
        self.scanner.expect(b'=')?;
        self.scanner.expect_word("type")?;
        self.named_types.declare(name, self.scanner.offset()).at(offset)?;
        self.skip_definition()
    }

    fn outline_metadata(&mut self, outline: &mut Outline<'a>) -> Result<()> {
        let offset = self.scanner.offset();
        if self.scanner.peek_second().is_ascii_digit() {
            let number = self.scanner.id(b'!')?;
            self.scanner.expect(b'=')?;
            self.scanner.eat_word("distinct");
            let node = self.scanner.offset() as u32;
            if self.nodes.entry(Name::Number(number)).replace(node).is_some() {
                return Err(Fault::at(offset, format!("`!{number}` is defined twice")));
            }
        } else {
            let name = self.scanner.metadata_name();
            self.scanner.expect(b'=')?;
            outline.named_metadata.push((name, self.scanner.offset()));
        }
        self.skip_node()
    }

    fn outline_variable(&mut self) -> Result<Entity> {
        let offset = self.scanner.offset();
        let name = self.scanner.name(b'@')?;
        self.scanner.expect(b'=')?;
        if !is_special(name) && self.scanner.peek_word() == b"appending" {
            return Err(self.scanner.fault(globals::NO_APPENDING));
        }
        self.scanner.eat_word("appending");
        let linkage = self.scanner.eat_keyword(globals::linkage);
        let kind = self.variable_prefix(linkage)?;
        let pointer = match kind {
            EntityKind::Variable(prefix) => Some(Type::ptr(prefix.space)),
            _ => None,
        };
        let id = self.declare_symbol(name, offset, linkage, pointer)?;
        let start = self.scanner.offset();
        self.skip_definition()?;
        Ok(Entity { id, kind, start, end: self.scanner.offset() })
    }

    fn variable_prefix(&mut self, linkage: Option<Linkage>) -> Result<EntityKind> {
        let is_declaration = matches!(linkage, Some(Linkage::External | Linkage::ExternWeak));
        let mut prefix = VariablePrefix { is_declaration, ..VariablePrefix::default() };
        loop {
            self.skip_visibility();
            let start = self.scanner;
            match self.scanner.word() {
                b"addrspace" => prefix.space = self.address_space()?,
                b"externally_initialized" => prefix.externally_initialized = true,
                b"global" => return Ok(EntityKind::Variable(prefix)),
                b"constant" => {
                    return Ok(EntityKind::Variable(VariablePrefix { constant: true, ..prefix }));
                }
                b"alias" => return Ok(EntityKind::Alias),
                b"ifunc" => {
                    return Err(start.fault(globals::NO_IFUNC));
                }
                b"thread_local" => return Err(start.fault(globals::NO_THREAD_LOCAL)),
                _ => return Err(start.expected("`global`, `constant` or `alias`")),
            }
        }
    }

    /// Declarations of intrinsics are passed over: each call says all there is to know.
    fn outline_function(&mut self, has_body: bool) -> Result<Option<Entity>> {
        while self.scanner.peek() == b'!' {
            self.skip_attachment()?;
        }
        let linkage = self.scanner.eat_keyword(globals::linkage);
        let start = self.scanner.offset();
        while self.scanner.peek() != b'@' {
            if self.scanner.peek() == b'=' || self.scanner.skip_token().is_err() {
                return Err(self.scanner.at(start).fault("this function has no `@name`"));
            }
        }
        let offset = self.scanner.offset();
        let name = self.scanner.name(b'@')?;
        if !has_body && is_special(name) {
            self.skip_definition()?;
            return Ok(None);
        }
        let id = self.declare_symbol(name, offset, linkage, None)?;
        if !has_body {
            self.skip_definition()?;
            let end = self.scanner.offset();
            return Ok(Some(Entity { id, kind: EntityKind::Declaration, start, end }));
        }
        let end = self.skip_to_body()?;
        self.scanner.skip_brackets()?;
        let kind = EntityKind::Definition { body_end: self.scanner.offset() };
        Ok(Some(Entity { id, kind, start, end }))
    }

    fn skip_to_body(&mut self) -> Result<usize> {
        loop {
            match self.scanner.peek() {
                b'{' => return Ok(self.scanner.offset()),
                _ if self.is_at_definition() => return Err(self.scanner.expected("`{`")),
                b'!' => self.skip_attachment()?,
                _ => self.scanner.skip_token()?,
            }
        }
    }

    fn declare_symbol(
        &mut self,
        name: Name<'a>,
        offset: usize,
        linkage: Option<Linkage>,
        pointer: Option<Type>,
    ) -> Result<SymbolId> {
        let linkage = linkage.unwrap_or(Linkage::External);
        let mut symbol = Symbol::new(name.spelling(), linkage, SymbolKind::Removed);
        symbol.position = position(offset);
        let entry = self.globals.entry(name);
        if entry.is_some() {
            return Err(Fault::at(offset, format!("`@{}` is defined twice", symbol.name)));
        }
        let id = self.module.context.symbols.push(symbol);
        *entry = Some(Global::Symbol(id, pointer));
        Ok(id)
    }

    /// Moves past the keywords that only matter to a dynamic linker.
    pub(super) fn skip_visibility(&mut self) {
        let is_visibility = |word: &[u8]| match word {
            b"dso_local"
            | b"dso_preemptable"
            | b"default"
            | b"hidden"
            | b"protected"
            | b"dllimport"
            | b"dllexport"
            | b"unnamed_addr"
            | b"local_unnamed_addr" => Some(()),
            _ => None,
        };
        while self.scanner.eat_keyword(is_visibility).is_some() {}
    }

    /// Moves past one token, and on to the start of the next definition.
    fn skip_definition(&mut self) -> Result<()> {
        loop {
            match self.scanner.peek() {
                sigil @ (b'%' | b'@' | b'$') => _ = self.scanner.name(sigil)?,
                b'!' => _ = self.scanner.metadata_name(),
                _ => self.scanner.skip_token()?,
            }
            if self.is_at_definition() {
                return Ok(());
            }
        }
    }

    /// Whether a top-level definition starts here, or the text ends.
    fn is_at_definition(&self) -> bool {
        let mut ahead = self.scanner;
        match ahead.peek() {
            b'!' => !ahead.metadata_name().is_empty() && ahead.peek() == b'=',
            sigil @ (b'%' | b'@' | b'$' | b'^') => {
                ahead.name(sigil).is_ok() && ahead.peek() == b'='
            }
            _ => match ahead.word() {
                b"define" | b"declare" | b"attributes" | b"module" | b"source_filename"
                // A summary has a field called `module`.
                | b"uselistorder" | b"uselistorder_bb" => ahead.peek() != b':',
                b"target" => ahead.peek() != b'(',
                _ => self.scanner.is_at_end(),
            },
        }
    }
}

/// Whether LLVM reserves the name, for an intrinsic or a list such as `llvm.used`.
/// `llvm.nvvm.reflect` stays a function, like `__nvvm_reflect`, until the optimiser answers it.
pub(super) fn is_special(name: Name) -> bool {
    let text = name.text();
    text.starts_with(b"llvm.") && *text != *b"llvm.nvvm.reflect"
}
