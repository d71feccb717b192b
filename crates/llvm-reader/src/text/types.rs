//! Types. A typed pointer's pointee is passed over, and a named type is read on first use.

use ptxc_ir::{AddressSpace, Aggregate, Type};

use super::Parser;
use super::names::{Name, NameTable};
use super::scanner::Scanner;
use crate::error::{At, Fault, Result};
use crate::lower::types;

#[derive(Clone, Copy)]
enum NamedType {
    Unread { offset: u32 },
    BeingRead,
    Read(Type),
}

#[derive(Clone)]
pub(super) struct NamedTypes<'a> {
    table: NameTable<'a, NamedType>,
    /// Whether a definition is being read, in which a pointee may hold the type being defined.
    in_definition: bool,
    /// The latest struct that was written out. Triton repeats one with a hundred members on every line.
    latest_struct: Option<(&'a [u8], Type)>,
}

impl<'a> NamedTypes<'a> {
    pub fn new(text_bytes: usize) -> Self {
        Self { table: NameTable::new(text_bytes), in_definition: false, latest_struct: None }
    }

    pub fn declare(&mut self, name: Name<'a>, offset: usize) -> Result<(), String> {
        if self.table.get(&name).is_some() {
            return Err(format!("`%{name}` is defined twice"));
        }
        *self.table.entry(name) = Some(NamedType::Unread { offset: offset as u32 });
        Ok(())
    }
}

/// Whether `word` starts a type.
pub(super) fn is_type_keyword(word: &[u8]) -> bool {
    matches!(word, [b'i' | b'b', b'0'..=b'9', ..])
        || keyword_type(word).is_some()
        || is_foreign(word)
}

#[inline]
fn keyword_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"ptr" => Type::PTR,
        b"float" => Type::F32,
        b"void" => Type::VOID,
        b"double" => Type::F64,
        b"half" => Type::F16,
        b"bfloat" => Type::BF16,
        b"fp128" => Type::F128,
        _ => return None,
    })
}

fn is_foreign(word: &[u8]) -> bool {
    matches!(word, b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"token" | b"target")
}

impl<'a> Parser<'a> {
    /// Any type but a function's. Of a function type, this reads the result.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = self.primary_type()?;
        if matches!(self.scanner.peek(), b'*' | b'(' | b'a') {
            self.pointer_suffixes(ty)
        } else {
            Ok(ty)
        }
    }

    /// A type that a value can have.
    #[inline]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let offset = self.scanner.offset();
        match self.ty()? {
            Type::VOID => Err(Fault::at(offset, "`void` is only a function's result")),
            ty => Ok(ty),
        }
    }

    /// What the typed pointer here points to.
    pub(super) fn pointee_type(&mut self) -> Result<Type> {
        let start = self.scanner;
        let mut ty = self.pointee_or_primary_type()?;
        let mut pointee = None;
        while let Some(space) = pointer_suffix(&mut self.scanner)? {
            pointee = Some(std::mem::replace(&mut ty, Type::ptr(space)));
        }
        pointee.ok_or_else(|| start.fault("`byval` on an opaque pointer must name a type"))
    }

    fn pointer_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        while let Some(space) = pointer_suffix(&mut self.scanner)? {
            ty = Type::ptr(space);
        }
        Ok(ty)
    }

    /// A type without its suffixes. One that a pointer suffix follows may be left unread.
    #[inline]
    fn primary_type(&mut self) -> Result<Type> {
        match self.scanner.peek() {
            b'i' | b'b' if self.scanner.peek_second().is_ascii_digit() => self.integer_type(),
            b'p' if self.scanner.eat_word("ptr") => self.opaque_pointer(),
            b'%' if self.skip_pointee()? => Ok(Type::VOID),
            b'[' | b'{' | b'<' if self.named_types.in_definition && self.skip_pointee()? => {
                Ok(Type::VOID)
            }
            _ => self.pointee_or_primary_type(),
        }
    }

    fn skip_pointee(&mut self) -> Result<bool> {
        let mut after = self.scanner;
        if after.peek() == b'%' {
            after.name(b'%')?;
        } else {
            after.skip_brackets()?;
        }
        let is_pointee = pointer_suffix(&mut { after })?.is_some();
        if is_pointee {
            self.scanner = after;
        }
        Ok(is_pointee)
    }

    fn pointee_or_primary_type(&mut self) -> Result<Type> {
        if let Some(ty) = self.scanner.eat_keyword(keyword_type) {
            return if ty == Type::PTR { self.opaque_pointer() } else { Ok(ty) };
        }
        match self.scanner.peek() {
            b'i' | b'b' if self.scanner.peek_second().is_ascii_digit() => self.integer_type(),
            b'%' => self.named_type(),
            b'{' if self.depth == 0 && !self.named_types.in_definition => self.outermost_struct(),
            b'[' | b'{' | b'<' => self.nested(Self::bracketed_type),
            _ if is_foreign(self.scanner.peek_word()) => {
                let word = String::from_utf8_lossy(self.scanner.peek_word());
                Err(self.scanner.fault(types::foreign(&word)))
            }
            _ => Err(self.scanner.expected("a type")),
        }
    }

    /// What follows `ptr`.
    #[inline]
    fn opaque_pointer(&mut self) -> Result<Type> {
        if self.scanner.eat_word("addrspace") {
            self.address_space().map(Type::ptr)
        } else {
            Ok(Type::PTR)
        }
    }

    /// LLVM 23's byte types, such as `b32`, are read as integers.
    #[inline]
    fn integer_type(&mut self) -> Result<Type> {
        let offset = self.scanner.offset();
        types::integer(self.scanner.number_after_prefix().unwrap_or(0).into()).at(offset)
    }

    fn named_type(&mut self) -> Result<Type> {
        let start = self.scanner;
        let name = self.scanner.name(b'%')?;
        let offset = match self.named_types.table.get(&name) {
            Some(NamedType::Read(ty)) => return Ok(ty),
            Some(NamedType::Unread { offset }) => offset as usize,
            Some(NamedType::BeingRead) => {
                return Err(start.fault(format!("`%{name}` holds itself")));
            }
            None => return Err(start.fault(format!("the type `%{name}` is never defined"))),
        };
        *self.named_types.table.entry(name.clone()) = Some(NamedType::BeingRead);
        let was_in_definition = std::mem::replace(&mut self.named_types.in_definition, true);
        let ty = self.visit(offset, Self::type_definition)?;
        self.named_types.in_definition = was_in_definition;
        *self.named_types.table.entry(name) = Some(NamedType::Read(ty));
        Ok(ty)
    }

    fn type_definition(&mut self) -> Result<Type> {
        let offset = self.scanner.offset();
        if self.scanner.eat_word("opaque") {
            self.module.context.types.intern_struct(&[]).at(offset)
        } else if self.scanner.peek() == b'%' {
            self.nested(Self::ty)
        } else {
            self.ty()
        }
    }

    fn outermost_struct(&mut self) -> Result<Type> {
        let (text, start) = (self.scanner.rest(), self.scanner.offset());
        if let Some((latest, ty)) = self.named_types.latest_struct
            && text.starts_with(latest)
        {
            self.scanner.advance(latest.len());
            return Ok(ty);
        }
        let ty = self.nested(Self::bracketed_type)?;
        let written = text[..self.scanner.offset() - start].trim_ascii_end();
        // A comment after it is no part of it.
        self.named_types.latest_struct = (!written.contains(&b';')).then_some((written, ty));
        Ok(ty)
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let offset = self.scanner.offset();
        let is_angled = self.scanner.eat(b'<');
        let aggregate = if self.scanner.eat(b'{') {
            let mut members = Vec::new();
            while self.scanner.next_item(members.is_empty(), b'}')? {
                members.push(self.value_type()?);
            }
            if is_angled {
                self.scanner.expect(b'>')?;
            }
            Aggregate::Struct { members: members.into(), packed: is_angled }
        } else if is_angled {
            return self.vector_type(offset);
        } else {
            self.scanner.expect(b'[')?;
            let (length, element) = self.repetition(b']')?;
            Aggregate::Array { element, length }
        };
        self.module.context.types.intern(aggregate).at(offset)
    }

    fn vector_type(&mut self, offset: usize) -> Result<Type> {
        if self.scanner.peek_word() == b"vscale" {
            return Err(Fault::at(offset, types::NO_SCALABLE_VECTORS));
        }
        let (lanes, element) = self.repetition(b'>')?;
        types::vector(element, lanes).at(offset)
    }

    /// `N x type` and the closing bracket.
    fn repetition(&mut self, close: u8) -> Result<(u64, Type)> {
        let count = self.scanner.number()?;
        self.scanner.expect_word("x")?;
        let element = self.value_type()?;
        self.scanner.expect(close)?;
        Ok((count, element))
    }

    /// The `(N)` after `addrspace`.
    pub(super) fn address_space(&mut self) -> Result<AddressSpace> {
        address_space(&mut self.scanner)
    }
}

fn address_space(scanner: &mut Scanner) -> Result<AddressSpace> {
    let offset = scanner.offset();
    types::address_space(scanner.parenthesized_number()?).at(offset)
}

/// Reads `*`, `addrspace(N)*`, or either after the parameters of a function type.
fn pointer_suffix(scanner: &mut Scanner) -> Result<Option<AddressSpace>> {
    let mut ahead = *scanner;
    if ahead.peek() == b'(' {
        ahead.skip_brackets()?;
    }
    let space = if ahead.eat_word("addrspace") {
        address_space(&mut ahead)?
    } else {
        AddressSpace::GENERIC
    };
    if !ahead.eat(b'*') {
        return Ok(None);
    }
    *scanner = ahead;
    Ok(Some(space))
}
