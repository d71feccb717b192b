//! Lays constants out in memory, as the initialiser of a variable.

use ptxc_ir::{
    AddressSpace, BinaryOp, Body, CastOp, Initializer, Op, Refusal, Relocation, SymbolId, Type,
    Types, Value, limits,
};

/// A scratch body is renewed at this size, so that a long initialiser needs little memory.
pub(crate) const SCRATCH_VALUES: usize = 4096;

const NOT_STORABLE: Refusal = Refusal::always_unsupported(
    "PTX cannot initialise memory with this constant expression; \
                            it can store numbers, and addresses plus offsets",
);

/// Writes values of a scratch body, whose instructions stand for constant expressions.
pub(crate) struct ImageWriter<'a> {
    pub image: &'a mut Initializer,
    pub types: &'a Types,
    pub body: &'a Body,
}

/// A number, or an address plus that number.
#[derive(Clone, Copy)]
struct Term {
    address: Option<(SymbolId, AddressSpace)>,
    number: u64,
    /// How many low bits of the sum are kept. The rest are zero.
    bits: u32,
}

impl Term {
    fn truncated(self, bits: u32) -> Self {
        let bits = bits.min(self.bits);
        let mask = if self.address.is_some() { u64::MAX } else { u64::MAX >> (64 - bits) };
        Self { number: self.number & mask, bits, ..self }
    }

    fn signed(self, bits: u32) -> i64 {
        let unused = 64u32.saturating_sub(bits);
        (self.number << unused) as i64 >> unused
    }
}

impl ImageWriter<'_> {
    /// Writes `value` at a byte offset.
    pub fn write(&mut self, offset: u64, value: Value) -> Result<(), Refusal> {
        self.write_at_bit(offset * 8, value)
    }

    /// The recursion is as deep as constants nest.
    fn write_at_bit(&mut self, start: u64, value: Value) -> Result<(), Refusal> {
        let (body, types) = (self.body, self.types);
        let ty = body[value].ty;
        let parts = body.operands(value).iter().copied();
        match body[value].op {
            Op::Zero | Op::Undef | Op::Poison => Ok(()),
            Op::Aggregate if ty.is_aggregate() => (parts.zip(types.members(ty)))
                .try_for_each(|(part, (_, offset))| self.write_at_bit(start + offset * 8, part)),
            Op::Aggregate | Op::Wide => parts.zip(0..).try_for_each(|(part, index)| {
                self.write_at_bit(start + index * u64::from(types.bits(body[part].ty)), part)
            }),
            Op::Cast(CastOp::Bitcast | CastOp::ZExt) if self.keeps_image(value) => {
                self.write_at_bit(start, body.operands(value)[0])
            }
            _ => self.write_term(start, self.evaluate(value, 0).ok_or(NOT_STORABLE)?),
        }
    }

    /// Whether a bitcast or zero extension only pads its operand's bits.
    fn keeps_image(&self, cast: Value) -> bool {
        let (from, to) = (self.body[self.body.operands(cast)[0]].ty, self.body[cast].ty);
        let (from_bits, to_bits) = (self.types.bits(from), self.types.bits(to));
        match self.body[cast].op {
            Op::Cast(CastOp::ZExt) => from.is_scalar() && from_bits < to_bits,
            _ => from_bits == to_bits && to_bits > 0,
        }
    }

    fn write_term(&mut self, start: u64, term: Term) -> Result<(), Refusal> {
        let offset = start / 8;
        match term.address {
            None => {
                self.image.write(offset, &(u128::from(term.number) << (start % 8)).to_le_bytes())
            }
            Some((symbol, space)) if start.is_multiple_of(8) && term.bits.is_multiple_of(8) => {
                let (size, addend) = ((term.bits / 8) as u8, term.number as i64);
                self.image.relocate(Relocation { offset, size, symbol, addend, space })
            }
            Some(_) => {
                Err(Refusal::unsupported("an address in an initialiser must fill whole bytes"))
            }
        }
    }

    fn evaluate(&self, value: Value, depth: u32) -> Option<Term> {
        let ty = self.body[value].ty;
        if !ty.is_scalar() || depth > 2 * limits::NESTING {
            return None;
        }
        let bits = self.types.bits(ty);
        let operands = self.body.operands(value);
        let operand = |index: usize| self.evaluate(*operands.get(index)?, depth + 1);
        let operand_type = |index: usize| self.body[operands[index]].ty;
        let number = |number| (bits <= 64).then_some(Term { address: None, number, bits: 64 });
        let term = match self.body[value].op {
            Op::Bits(bits) => number(bits)?,
            Op::Undef | Op::Poison => number(0)?,
            Op::Address { symbol, offset } => {
                Term { address: Some((symbol, ty.address_space()?)), number: offset as u64, bits }
            }
            Op::Cast(op) => self.convert(op, operand(0)?, operand_type(0))?,
            Op::PtrAdd { scale } => {
                let index = operand(1).filter(|index| index.address.is_none())?;
                let offset = index.signed(self.types.bits(operand_type(1))) as u64;
                combine(BinaryOp::Add, operand(0)?, number(offset.wrapping_mul(scale))?, bits)?
            }
            Op::Binary(op) if bits <= 64 => combine(op, operand(0)?, operand(1)?, bits)?,
            _ => return None,
        };
        Some(term.truncated(bits))
    }

    fn convert(&self, op: CastOp, term: Term, from: Type) -> Option<Term> {
        match op {
            CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Trunc | CastOp::ZExt => Some(term),
            CastOp::Bitcast if from.is_scalar() => Some(term),
            // As in llc, null stays zero in every address space.
            CastOp::AddrSpaceCast if term.address.is_none() && term.number == 0 => Some(term),
            _ => None,
        }
    }
}

/// `left op right` on integers of `bits` bits, at most 64.
fn combine(op: BinaryOp, left: Term, right: Term, bits: u32) -> Option<Term> {
    // A carry out of a truncated address could not be stored.
    if [left, right].iter().any(|term| term.address.is_some() && term.bits < bits) {
        return None;
    }
    let (a, b) = (left.number, right.number);
    let (address, number) = match (op, left.address, right.address) {
        (BinaryOp::Add, address, None) | (BinaryOp::Add, None, address) => {
            (address, a.wrapping_add(right.signed(bits) as u64))
        }
        (BinaryOp::Sub, address, None) => (address, a.wrapping_sub(right.signed(bits) as u64)),
        (BinaryOp::Sub, first, second) if first == second => (None, a.wrapping_sub(b)),
        (BinaryOp::Mul, None, None) => (None, a.wrapping_mul(b)),
        (BinaryOp::And, None, None) => (None, a & b),
        (BinaryOp::Or, None, None) => (None, a | b),
        (BinaryOp::Xor, None, None) => (None, a ^ b),
        (BinaryOp::Shl, None, None) => (None, a.checked_shl(b.try_into().ok()?)?),
        (BinaryOp::LShr, None, None) => (None, a.checked_shr(b.try_into().ok()?)?),
        _ => return None,
    };
    Some(Term { address, number, bits })
}
