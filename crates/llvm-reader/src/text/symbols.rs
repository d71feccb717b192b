//! Variables, aliases and the headers of functions.

use std::ops::Range;

use ptxc_ir::{
    Function, FunctionAttributes, Initializer, Op, Signature, SymbolId, SymbolKind, Type, Variable,
};

use super::Parser;
use super::attributes::Place;
use super::instruction::Opcode;
use super::names::Name;
use super::outline::{Entity, EntityKind, VariablePrefix};
use crate::error::{At, Fault, Result};
use crate::lower::attributes::AttributeGroup;
use crate::lower::{globals, variable_align};

/// A function whose body is yet to be read.
pub(super) struct Definition<'a> {
    pub id: SymbolId,
    pub parameters: Vec<Parameter<'a>>,
    pub body: Range<usize>,
    pub subprogram: Option<super::metadata::Node>,
}

pub(super) struct Parameter<'a> {
    pub ty: Type,
    pub name: Option<Name<'a>>,
    pub offset: usize,
}

impl<'a> Parser<'a> {
    /// Reads all about the module's symbols but the bodies of functions.
    pub(super) fn symbols(&mut self, entities: &[Entity]) -> Result<Vec<Definition<'a>>> {
        let mut definitions = Vec::new();
        for &Entity { id, kind, start, end } in entities {
            self.scanner = self.scanner.at(start);
            self.module.context.symbols[id].kind = match kind {
                EntityKind::Variable(prefix) => self.variable(id, prefix, end)?,
                EntityKind::Alias => self.alias()?,
                EntityKind::Declaration => self.function_header(&mut Vec::new(), end)?,
                EntityKind::Definition { body_end } => {
                    let mut parameters = Vec::new();
                    let function = self.function_header(&mut parameters, end)?;
                    let subprogram = self.symbol_debug.pop();
                    definitions.push(Definition {
                        id,
                        parameters,
                        body: end..body_end,
                        subprogram,
                    });
                    function
                }
            };
            self.debug.attached.extend(self.symbol_debug.drain(..).map(|node| (id, node)));
            if self.scanner.offset() != end {
                return Err(self.scanner.expected("the end of this definition"));
            }
        }
        for entity in entities {
            globals::resolve_alias(&mut self.module.context, entity.id).at(entity.start)?;
        }
        Ok(definitions)
    }

    fn variable(&mut self, id: SymbolId, prefix: VariablePrefix, end: usize) -> Result<SymbolKind> {
        let ty = self.value_type()?;
        let align = variable_align(&self.module.context.types, ty, !prefix.is_declaration);
        let mut variable = Variable::new(ty, prefix.space, align);
        variable.constant = prefix.constant;
        variable.externally_initialized = prefix.externally_initialized;
        if !prefix.is_declaration {
            let image = variable.initializer.insert(Initializer::default());
            self.initializer(image, ty, 0)?;
            self.budget.spend_on_image(image).at(self.scanner.offset())?;
        }
        while self.scanner.eat(b',') {
            if self.scanner.eat_word("align") {
                variable.align = self.alignment()?;
            } else if !self.skip_placement()? {
                self.unknown_attribute()?;
            }
        }
        self.header_attributes(&mut AttributeGroup::default(), end)?;
        Ok(globals::define_variable(&mut self.module.context, id, variable))
    }

    /// Moves past something that only an object file or a debugger cares about.
    fn skip_placement(&mut self) -> Result<bool> {
        match self.scanner.peek_word() {
            b"section" | b"partition" | b"code_model" | b"gc" => {
                self.scanner.word();
                self.scanner.string()?;
            }
            b"comdat" | b"addrspace" | b"prefalign" | b"unnamed_addr" | b"local_unnamed_addr" => {
                self.scanner.skip_keyword()?;
            }
            b"" if self.scanner.peek() == b'!' => self.symbol_attachment()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn alias(&mut self) -> Result<SymbolKind> {
        self.scanner.skip_item()?;
        self.scanner.expect(b',')?;
        let offset = self.scanner.offset();
        let target = match Opcode::named(self.scanner.peek_word()) {
            Some(opcode) => self.untyped_expression(opcode)?,
            None => self.operand()?,
        };
        while self.scanner.eat(b',') && self.skip_placement()? {}
        match self.body[target].op {
            Op::Address { symbol, offset } => Ok(SymbolKind::Alias { target: symbol, offset }),
            _ => Err(Fault::at(offset, globals::NOT_AN_ALIASEE)),
        }
    }

    fn function_header(
        &mut self,
        parameters: &mut Vec<Parameter<'a>>,
        end: usize,
    ) -> Result<SymbolKind> {
        let mut attributes = AttributeGroup::default();
        self.skip_visibility();
        attributes.flags.set(FunctionAttributes::KERNEL, self.calling_convention()?);
        let result = self.value_attributes(Place::Result)?;
        let result = result.abi_type(self.ty()?, &self.module.context.types);
        self.scanner.name(b'@')?;

        let mut signature = Signature { result, parameters: Vec::new(), variadic_after: None };
        let mut facts = Vec::new();
        self.scanner.expect(b'(')?;
        while self.scanner.next_item(facts.is_empty(), b')')? {
            if self.scanner.eat_word("...") {
                signature.variadic_after = Some(facts.len() as u32);
                self.scanner.expect(b')')?;
                break;
            }
            let type_offset = self.scanner.offset();
            let ty = self.value_type()?;
            let stated = self.value_attributes(Place::Argument { type_offset })?;
            signature.parameters.push(stated.abi_type(ty, &self.module.context.types));
            facts.push(stated.facts());
            let offset = self.scanner.offset();
            parameters.push(Parameter { ty, name: self.optional_local_name()?, offset });
        }

        self.header_attributes(&mut attributes, end)?;
        let mut function = Function::new(self.module.context.intern_signature(&signature));
        function.parameters = facts;
        attributes.apply(&mut function);
        Ok(SymbolKind::Function(function))
    }

    /// The attributes between here and `end`, which close a function's header or a variable.
    fn header_attributes(&mut self, attributes: &mut AttributeGroup, end: usize) -> Result<()> {
        while self.scanner.offset() < end {
            if self.scanner.peek() == b'#' {
                self.group_reference()?.into_iter().for_each(|group| attributes.merge(group));
            } else if self.scanner.eat_word("personality") {
                self.operand()?;
            } else if matches!(self.scanner.peek_word(), b"prefix" | b"prologue") {
                return Err(self.scanner.fault(globals::NO_PREFIX_DATA));
            } else if !self.skip_placement()? {
                self.function_attribute(attributes)?;
            }
        }
        Ok(())
    }
}
