//! Types. A typed pointer's pointee is passed over, and a named type is read on first use.

use ptxc_ir::{AddressSpace, Aggregate, Type};

use super::Parser;
use super::glossary::HASH_FACTOR;
use super::names::{Name, NameTable};
use super::scanner::{Scanner, is_in_word};
use crate::error::{At, Fault, Result};
use crate::lower::types;

const RECENT_BITS: u32 = 5;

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
    /// Recent bracketed types as they were written, by a hash of their start. Triton repeats a
    /// struct with a hundred members on every line.
    recent: [Option<(&'a [u8], Type)>; 1 << RECENT_BITS],
}

impl<'a> NamedTypes<'a> {
    pub fn new(text_bytes: usize) -> Self {
        Self { table: NameTable::new(text_bytes), in_definition: false, recent: [None; _] }
    }

    pub fn declare(&mut self, name: Name<'a>, offset: usize) -> Result<(), String> {
        if self.table.get(name).is_some() {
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

/// The type here and the length of its word, if it is one of those that most operands have.
#[inline(always)]
pub(super) fn common_type(scanner: &Scanner) -> Option<(Type, usize)> {
    let text: &[u8; 8] = scanner.ahead()?;
    let spelled = |word: &[u8], ty: Type| {
        (text.starts_with(word) && !is_in_word(text[word.len()])).then_some((ty, word.len()))
    };
    spelled(b"i32", Type::I32)
        .or_else(|| spelled(b"ptr", Type::PTR))
        .or_else(|| spelled(b"i64", Type::I64))
        .or_else(|| spelled(b"float", Type::F32))
        .or_else(|| spelled(b"i1", Type::I1))
        .or_else(|| spelled(b"i8", Type::I8))
        .or_else(|| spelled(b"void", Type::VOID))
        .or_else(|| spelled(b"double", Type::F64))
}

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
    pub(super) fn ty(&mut self) -> Result<Type> {
        let Some((ty, length)) = common_type(&self.scanner) else { return self.other_type() };
        self.scanner.advance(length);
        if self.may_be_at_suffix() { self.rest_of_scalar(ty) } else { Ok(ty) }
    }

    #[inline(always)]
    fn may_be_at_suffix(&self) -> bool {
        matches!(self.scanner.peek(), b'*' | b'(' | b'a')
    }

    #[inline(never)]
    fn rest_of_scalar(&mut self, ty: Type) -> Result<Type> {
        let ty = if ty == Type::PTR { self.opaque_pointer()? } else { ty };
        self.pointer_suffixes(ty)
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<Type> {
        let ty = self.primary_type()?;
        self.pointer_suffixes(ty)
    }

    /// A type that a value can have.
    #[inline(always)]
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

    #[inline]
    fn pointer_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        while self.may_be_at_suffix()
            && let Some(space) = pointer_suffix(&mut self.scanner)?
        {
            ty = Type::ptr(space);
        }
        Ok(ty)
    }

    /// A type without its suffixes. One that a pointer suffix follows may be left unread.
    #[inline]
    fn primary_type(&mut self) -> Result<Type> {
        match self.scanner.peek() {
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
        match self.scanner.peek() {
            b'i' | b'b' if self.scanner.peek_second().is_ascii_digit() => self.integer_type(),
            b'%' => self.named_type(),
            b'[' | b'{' | b'<' if self.depth == 0 && !self.named_types.in_definition => {
                self.outermost_bracketed_type()
            }
            b'[' | b'{' | b'<' => self.nested(Self::bracketed_type),
            _ if let Some(ty) = self.scanner.eat_keyword(keyword_type) => {
                if ty == Type::PTR {
                    self.opaque_pointer()
                } else {
                    Ok(ty)
                }
            }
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
        let offset = match self.named_types.table.get(name) {
            Some(NamedType::Read(ty)) => return Ok(ty),
            Some(NamedType::Unread { offset }) => offset as usize,
            Some(NamedType::BeingRead) => {
                return Err(start.fault(format!("`%{name}` holds itself")));
            }
            None => return Err(start.fault(format!("the type `%{name}` is never defined"))),
        };
        *self.named_types.table.entry(name) = Some(NamedType::BeingRead);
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

    fn outermost_bracketed_type(&mut self) -> Result<Type> {
        let (text, start) = (self.scanner.rest(), self.scanner.offset());
        let first_bytes = self.scanner.ahead().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        let hash = first_bytes.wrapping_mul(HASH_FACTOR);
        let place = (hash >> (64 - RECENT_BITS)) as usize;
        if let Some((latest, ty)) = self.named_types.recent[place]
            && text.starts_with(latest)
        {
            self.scanner.advance(latest.len());
            return Ok(ty);
        }
        let ty = self.nested(Self::bracketed_type)?;
        let written = text[..self.scanner.offset() - start].trim_ascii_end();
        // A comment after it is no part of it.
        self.named_types.recent[place] = (!written.contains(&b';')).then_some((written, ty));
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
