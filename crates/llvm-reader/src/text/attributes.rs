//! Attribute lists and groups, and calling conventions.

use ptxc_ir::{FunctionAttributes, ParameterFlags, Type};

use super::Parser;
use super::constant::is_constant_keyword;
use super::names::Name;
use super::types::is_type_keyword;
use crate::error::{At, Fault, Result};
use crate::lower::attributes::{
    AttributeGroup, UNPASSABLE, ValueAttributes, function_keyword, memory_effects, value_range,
};
use crate::lower::globals::KERNEL_CONVENTION;

/// Where a list of attributes stands, which decides what ends it.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Before a type.
    Result,
    /// Between a type and a value or a parameter's name.
    Argument { type_offset: usize },
}

impl<'a> Parser<'a> {
    /// Reads a calling convention, if there is one, and says whether it is that of kernels.
    #[inline]
    pub(super) fn calling_convention(&mut self) -> Result<bool> {
        let word = self.scanner.peek_word();
        match word {
            b"cc" => {
                self.scanner.word();
                Ok(self.scanner.number::<u32>()? == KERNEL_CONVENTION)
            }
            b"ptx_kernel"
            | b"ptx_device"
            | b"spir_func"
            | b"spir_kernel"
            | [.., b'c', b'c']
            | [b'c', b'c', b'0'..=b'9', ..] => {
                self.scanner.word();
                Ok(matches!(word, b"ptx_kernel" | b"cc71"))
            }
            _ => Ok(false),
        }
    }

    #[inline]
    pub(super) fn may_be_at_attribute(&self) -> bool {
        matches!(self.scanner.peek(), b'a'..=b'z' | b'"')
    }

    pub(super) fn value_attributes(&mut self, place: Place) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        while self.may_be_at_attribute() && self.value_attribute(&mut attributes, place)? {}
        Ok(attributes)
    }

    /// False if what stands here is no attribute.
    fn value_attribute(&mut self, attributes: &mut ValueAttributes, place: Place) -> Result<bool> {
        let word = self.scanner.peek_word();
        let mut ahead = self.scanner;
        ahead.advance(word.len());
        let start = std::mem::replace(&mut self.scanner, ahead);
        match (word, place) {
            (b"", _) => attributes.string(&self.string_attribute()?.0),
            (b"align", _) => attributes.align = Some(self.alignment()?),
            (b"alignstack", _) => attributes.stack_align = Some(self.alignment()?),
            (b"dereferenceable", _) => {
                let bytes: u64 = self.scanner.parenthesized_number()?;
                attributes.dereferenceable = bytes.try_into().unwrap_or(u32::MAX);
            }
            (b"byval", Place::Argument { type_offset }) => {
                attributes.by_value = Some(self.by_value_type(type_offset)?);
            }
            (b"captures", _) => {
                if ahead.eat(b'(') && ahead.eat_word("none") && ahead.eat(b')') {
                    attributes.flags |= ParameterFlags::NO_CAPTURE;
                }
                self.scanner.skip_brackets()?;
            }
            (b"range", _) => self.range_attribute(attributes)?,
            (b"addrspace", Place::Result) => _ = self.address_space()?,
            (b"inalloca" | b"preallocated" | b"swifterror", _) => {
                return Err(start.fault(UNPASSABLE));
            }
            _ if attributes.keyword(word) => {
                if self.scanner.peek() == b'(' {
                    self.scanner.skip_brackets()?;
                }
            }
            _ => {
                self.scanner = start;
                let ends_list = match place {
                    Place::Result => is_type_keyword(word),
                    Place::Argument { .. } => is_constant_keyword(word),
                };
                return if ends_list { Ok(false) } else { self.unknown_attribute().map(|()| true) };
            }
        }
        Ok(true)
    }

    /// Before LLVM 9, `byval` left its type to the pointer.
    fn by_value_type(&mut self, type_offset: usize) -> Result<Type> {
        if !self.scanner.eat(b'(') {
            return self.visit(type_offset, Self::pointee_type);
        }
        let ty = self.value_type()?;
        self.scanner.expect(b')')?;
        Ok(ty)
    }

    fn range_attribute(&mut self, attributes: &mut ValueAttributes) -> Result<()> {
        let mut inside = self.scanner;
        if inside.eat(b'(')
            && inside.eat_word("i32")
            && let Some(low) = inside.eat_signed()
            && inside.eat(b',')
            && let Some(high) = inside.eat_signed()
        {
            attributes.range = Some(value_range(low as u32, high as u32));
        }
        self.scanner.skip_brackets()
    }

    pub(super) fn unknown_attribute(&mut self) -> Result<()> {
        let word = self.scanner.peek_word();
        if self.unknown_attributes.insert(word) {
            let word = String::from_utf8_lossy(word);
            self.warn(self.scanner.offset(), format!("the unknown attribute `{word}` is ignored"));
        }
        self.scanner.skip_keyword()
    }

    /// `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Result<(std::borrow::Cow<'a, [u8]>, String)> {
        let key = self.scanner.string()?;
        let value =
            if self.scanner.eat(b'=') { self.scanner.utf8_string()? } else { String::new() };
        Ok((key, value))
    }

    /// What follows `attributes`.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let number = self.scanner.id(b'#')?;
        self.scanner.expect(b'=')?;
        self.scanner.expect(b'{')?;
        let mut group = AttributeGroup::default();
        while !self.scanner.eat(b'}') {
            self.function_attribute(&mut group)?;
            // `alignstack=4`
            if self.scanner.eat(b'=') {
                self.scanner.skip_token()?;
            }
        }
        let next = self.attribute_groups.len() as u32;
        match *self.group_numbers.entry(Name::Number(number)).get_or_insert(next) {
            index if index == next => self.attribute_groups.push(group),
            index => self.attribute_groups[index as usize].merge(&group),
        }
        Ok(())
    }

    /// The group that `#N` names. As in LLVM, one that is never defined is empty.
    pub(super) fn group_reference(&mut self) -> Result<Option<&AttributeGroup>> {
        let index = self.group_numbers.get(Name::Number(self.scanner.id(b'#')?));
        Ok(index.map(|index| &self.attribute_groups[index as usize]))
    }

    /// The function attributes after a call's arguments.
    #[inline]
    pub(super) fn call_attributes(&mut self) -> Result<FunctionAttributes> {
        let mut all = AttributeGroup::default();
        loop {
            match self.scanner.peek() {
                b'#' if self.scanner.peek_second().is_ascii_digit() => {
                    all.flags |=
                        self.group_reference()?.map(|group| group.flags).unwrap_or_default();
                }
                b'"' => self.function_attribute(&mut all)?,
                b'a'..=b'z' if self.is_at_call_attribute() => self.function_attribute(&mut all)?,
                _ => return Ok(all.flags),
            }
        }
    }

    /// An unknown word counts as an attribute only on the call's own line.
    fn is_at_call_attribute(&mut self) -> bool {
        if self.keywords.opcodes.peek(&self.scanner).is_some() {
            return false;
        }
        let word = self.scanner.peek_word();
        word != b"to"
            && (word == b"memory"
                || function_keyword(word).is_some()
                || !self.scanner.is_at_line_start())
    }

    pub(super) fn function_attribute(&mut self, group: &mut AttributeGroup) -> Result<()> {
        let offset = self.scanner.offset();
        match self.scanner.peek_word() {
            b"" if self.scanner.peek() == b'"' => {
                let (key, value) = self.string_attribute()?;
                group.string(&key, &value, &mut self.module.context).at(offset)
            }
            b"memory" => self.memory_effects(group),
            b"denormal_fpenv" => self.denormal_environment(group),
            b"align" => {
                self.scanner.word();
                self.scanner.eat(b'=');
                self.alignment().map(drop)
            }
            word @ [b'a'..=b'z', ..] => match function_keyword(word) {
                Some(flags) => {
                    group.flags |= flags;
                    self.scanner.skip_keyword()
                }
                None => self.unknown_attribute(),
            },
            _ => Err(self.scanner.expected("an attribute")),
        }
    }

    /// Reads `keyword(value, label: value)`, calling `item` with each label and first word.
    fn labelled_list(&mut self, mut item: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Result<()> {
        self.scanner.word();
        self.scanner.expect(b'(')?;
        let mut is_first = true;
        while self.scanner.next_item(std::mem::take(&mut is_first), b')')? {
            let offset = self.scanner.offset();
            let first = self.scanner.word();
            let (label, value) = if self.scanner.eat(b':') {
                (first, self.scanner.word())
            } else {
                (&[][..], first)
            };
            item(label, value)
                .ok_or_else(|| Fault::at(offset, "this attribute has no such value"))?;
            self.scanner.skip_item()?;
        }
        Ok(())
    }

    fn memory_effects(&mut self, group: &mut AttributeGroup) -> Result<()> {
        let (mut reads, mut writes, mut elsewhere) = (false, false, false);
        self.labelled_list(|location, access| {
            match access {
                b"none" => return Some(()),
                b"read" => reads = true,
                b"write" => writes = true,
                b"readwrite" => (reads, writes) = (true, true),
                _ => return None,
            }
            elsewhere |= location != b"argmem";
            Some(())
        })?;
        group.flags |= memory_effects(reads, writes, elsewhere);
        Ok(())
    }

    /// LLVM 23's `denormal_fpenv(output|input, float: output|input)`.
    fn denormal_environment(&mut self, group: &mut AttributeGroup) -> Result<()> {
        self.labelled_list(|ty, output| {
            let mode = if ty == b"float" {
                &mut group.flush_f32_denormals
            } else {
                &mut group.flush_denormals
            };
            *mode = Some(output == b"preservesign");
            Some(())
        })
    }
}
