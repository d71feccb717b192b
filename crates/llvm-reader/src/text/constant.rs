//! Constants, in instructions and as initialisers.

use ptxc_ir::{Aggregate, FloatType, Initializer, Kind, Op, SymbolId, Type, Value};
use smallvec::SmallVec;

use super::instruction::Opcode;
use super::outline::is_special;
use super::{Global, Parser, literal};
use crate::error::{At, Fault, Result};
use crate::lower::image::{ImageWriter, SCRATCH_VALUES};
use crate::lower::{NO_BLOCK_ADDRESS, scratch_body};

/// Whether `word` starts a constant.
pub(super) fn is_constant_keyword(word: &[u8]) -> bool {
    match word {
        b"true"
        | b"false"
        | b"null"
        | b"undef"
        | b"poison"
        | b"zeroinitializer"
        | b"splat"
        | b"c"
        | b"inf"
        | b"nan"
        | b"qnan"
        | b"snan"
        | b"none"
        | b"blockaddress"
        | b"ptrauth"
        | b"dso_local_equivalent"
        | b"no_cfi"
        | [b'f' | b'u' | b's', b'0', b'x', ..] => true,
        _ => Opcode::named(word).is_some(),
    }
}

impl Parser<'_> {
    /// A constant of type `ty`. An expression that stays one is computed in the entry block.
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        if ty.int_bits().is_some_and(|bits| bits <= 64)
            && let Some(number) = self.scanner.eat_signed()
        {
            return Ok(self.body.bits(ty, number));
        }
        self.other_constant(ty)
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        match (self.scanner.peek(), ty.kind()) {
            (b'0'..=b'9' | b'-' | b'+', Kind::Int(bits)) => self.integer(ty, bits),
            (b'0'..=b'9' | b'-' | b'+', Kind::Float(format)) => self.float(format),
            (b'@', _) => self.symbol_address(ty),
            (b'[' | b'{' | b'<', _) => self.nested(|parser| parser.aggregate(ty)),
            _ => self.keyword_constant(ty),
        }
    }

    fn keyword_constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.scanner;
        Ok(match (self.scanner.word(), ty.kind()) {
            (b"poison", _) => self.body.constant(Op::Poison, ty),
            (b"undef", _) => self.body.constant(Op::Undef, ty),
            (b"zeroinitializer", _) | (b"null", Kind::Ptr(_)) | (b"false", Kind::Int(1)) => {
                self.body.zero(ty)
            }
            (b"true", Kind::Int(1)) => self.body.bits(ty, 1),
            (b"splat", Kind::Vector(..)) => self.nested(|parser| parser.splat(ty))?,
            (b"c", Kind::Aggregate) => {
                let bytes = self.byte_string(ty)?;
                let bytes: Vec<_> =
                    bytes.iter().map(|&b| self.body.bits(Type::I8, b.into())).collect();
                self.body.aggregate(ty, &bytes)
            }
            (b"dso_local_equivalent" | b"no_cfi", _) => self.symbol_address(ty)?,
            (b"blockaddress", _) => return Err(start.fault(NO_BLOCK_ADDRESS)),
            (word, kind) => {
                self.scanner = start;
                match (Opcode::named(word), kind) {
                    (Some(opcode), _) => self.nested(|parser| parser.expression(opcode, ty))?,
                    (None, Kind::Int(bits)) => self.integer(ty, bits)?,
                    (None, Kind::Float(format)) => self.float(format)?,
                    (None, _) => return Err(start.expected("a value of the stated type")),
                }
            }
        })
    }

    fn integer(&mut self, ty: Type, bits: u32) -> Result<Value> {
        let start = self.scanner;
        let limbs = literal::integer(self.scanner.literal(), bits);
        Ok(self.body.wide(ty, &limbs.ok_or_else(|| start.expected("an integer"))?))
    }

    fn float(&mut self, format: FloatType) -> Result<Value> {
        let start = self.scanner;
        let text = str::from_utf8(self.scanner.literal()).unwrap_or_default();
        let mut payload = None;
        if text.ends_with("nan") && self.scanner.eat(b'(') {
            payload = str::from_utf8(self.scanner.word()).ok();
            self.scanner.expect(b')')?;
        }
        let bits = literal::float(text, payload, format).ok_or_else(|| {
            start.expected(&format!("a number that `{}` can hold", format.name()))
        })?;
        Ok(match format {
            FloatType::F128 => self.body.wide(Type::F128, &[bits as u64, (bits >> 64) as u64]),
            _ => self.body.bits(Type::float(format), bits as u64),
        })
    }

    fn symbol_address(&mut self, ty: Type) -> Result<Value> {
        let offset = self.scanner.offset();
        let (symbol, declared) = self.symbol()?;
        if ty.address_space().is_none() || declared.is_some_and(|declared| declared != ty) {
            let name = &self.module.context.symbols[symbol].name;
            return Err(Fault::at(offset, format!("`@{name}` does not have the stated type")));
        }
        Ok(self.body.constant(Op::Address { symbol, offset: 0 }, ty))
    }

    fn symbol(&mut self) -> Result<(SymbolId, Option<Type>)> {
        let start = self.scanner;
        let name = self.scanner.name(b'@')?;
        match self.globals.get(name) {
            _ if is_special(name) => Err(start.fault(format!("`@{name}` has no address"))),
            Some(Global::Symbol(symbol, ty)) => Ok((symbol, ty)),
            _ => Err(start.fault(format!("`@{name}` is never defined"))),
        }
    }

    /// A type, which must be `expected`.
    fn member_type(&mut self, expected: Option<Type>) -> Result<Type> {
        let offset = self.scanner.offset();
        let ty = self.ty()?;
        match expected {
            None => Err(Fault::at(offset, "the constant has more members than its type")),
            Some(expected) if expected != ty => {
                Err(Fault::at(offset, "this member does not have the type that its place needs"))
            }
            Some(_) => Ok(ty),
        }
    }

    fn splat(&mut self, ty: Type) -> Result<Value> {
        self.scanner.expect(b'(')?;
        let element = self.member_type(Some(ty.element()))?;
        let lane = self.constant(element)?;
        self.scanner.expect(b')')?;
        self.spend(ty.lanes() as usize)?;
        Ok(self.assemble(ty, &SmallVec::<[Value; 8]>::from_elem(lane, ty.lanes() as usize)))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Value> {
        let mut members = SmallVec::<[Value; 8]>::new();
        self.for_each_member(ty, &mut |parser, ty, _| {
            members.push(parser.constant(ty)?);
            Ok(())
        })?;
        Ok(self.assemble(ty, &members))
    }

    fn assemble(&mut self, ty: Type, members: &[Value]) -> Value {
        if self.block.is_none() {
            // An initialiser's expressions are evaluated where they stand.
            return self.body.aggregate(ty, members);
        }
        let mut lowering = self.lowering();
        lowering.builder.block = lowering.builder.body.entry();
        lowering.constant_aggregate(ty, members)
    }

    /// Reads a bracketed constant, calling `member` with the type and offset of each member.
    fn for_each_member(
        &mut self,
        ty: Type,
        member: &mut dyn FnMut(&mut Self, Type, u64) -> Result<()>,
    ) -> Result<()> {
        let start = self.scanner;
        let types = &self.module.context.types;
        let (open, close, count): (&[u8], &[u8], _) = match types.aggregate(ty) {
            Some(Aggregate::Array { length, .. }) => (b"[", b"]", *length),
            Some(Aggregate::Struct { packed: false, .. }) => (b"{", b"}", types.member_count(ty)),
            Some(Aggregate::Struct { .. }) => (b"<{", b"}>", types.member_count(ty)),
            None if ty.is_vector() => (b"<", b">", ty.lanes().into()),
            None => return Err(start.expected("a scalar")),
        };
        open.iter().try_for_each(|&bracket| self.scanner.expect(bracket))?;
        let mut index = 0;
        while self.scanner.next_item(index == 0, close[0])? {
            let lane = (ty.is_vector() && index < count).then_some((ty.element(), 0));
            let place = self.module.context.types.member(ty, index).or(lane);
            let member_type = self.member_type(place.map(|(ty, _)| ty))?;
            member(self, member_type, place.map_or(0, |(_, offset)| offset))?;
            index += 1;
        }
        if index < count {
            return Err(start.fault("the constant has fewer members than its type"));
        }
        close[1..].iter().try_for_each(|&bracket| self.scanner.expect(bracket))
    }

    /// The string of `c"..."`.
    fn byte_string(&mut self, ty: Type) -> Result<Vec<u8>> {
        let start = self.scanner;
        let bytes = self.scanner.string()?.into_owned();
        let fitting = Aggregate::Array { element: Type::I8, length: bytes.len() as u64 };
        if self.module.context.types.aggregate(ty) != Some(&fitting) {
            return Err(start.fault(format!("this string has the type `[{} x i8]`", bytes.len())));
        }
        Ok(bytes)
    }

    /// An expression whose type must be `ty`.
    fn expression(&mut self, opcode: Opcode, ty: Type) -> Result<Value> {
        let start = self.scanner;
        let value = self.untyped_expression(opcode)?;
        if self.body[value].ty != ty {
            return Err(start.fault("this constant expression does not have the stated type"));
        }
        Ok(value)
    }

    /// Reads an expression like `add (i64 1, i64 2)` as an instruction of the entry block.
    pub(super) fn untyped_expression(&mut self, opcode: Opcode) -> Result<Value> {
        let block = self.block;
        self.block = block.map(|_| self.body.entry());
        self.scanner.word();
        let value = self.computation(opcode, true);
        self.block = block;
        value
    }

    /// Writes a constant of type `ty` to `image`, `offset` bytes in.
    pub(super) fn initializer(
        &mut self,
        image: &mut Initializer,
        ty: Type,
        offset: u64,
    ) -> Result<()> {
        let start = self.scanner.offset();
        if ty.is_aggregate() && matches!(self.scanner.peek(), b'[' | b'{' | b'<') {
            return self.nested(|parser| {
                parser.for_each_member(ty, &mut |parser, ty, member_offset| {
                    parser.initializer(image, ty, offset + member_offset)
                })
            });
        }
        if self.scanner.eat_word("c") {
            return image.write(offset, &self.byte_string(ty)?).at(start);
        }
        if self.body.value_count() > SCRATCH_VALUES {
            self.body = scratch_body();
        }
        let value = self.constant(ty)?;
        let types = &self.module.context.types;
        ImageWriter { image, types, body: &self.body }.write(offset, value).at(start)
    }
}
