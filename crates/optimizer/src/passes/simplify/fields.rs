//! Rules for numbers that are put together from fields of bits.
//!
//! Unrolled index arithmetic differs from copy to copy in a constant field. Moving that field
//! outward leaves the copies one common part, and an address takes the constant for free.

use ptxc_ir::BinaryOp::{self, *};
use ptxc_ir::{CastOp, Flags, Op, Type, Value};

use super::Simplifier;
use crate::analysis::low_bits;

const NONE: Flags = Flags::empty();

/// How many operations one search for the pieces of a number looks at.
const STEPS: u32 = 32;

/// `source << shift & mask`, in as many bits as that needs.
#[derive(Clone, Copy)]
struct Piece {
    source: Value,
    shift: i32,
    mask: u64,
}

impl Simplifier<'_, '_> {
    pub(super) fn fields(&mut self, op: BinaryOp, a: Value, b: Value, width: u32) -> Option<Value> {
        match self.body.as_bits(b) {
            Some(amount) if matches!(op, Shl | LShr) && amount >= width.into() => None,
            Some(constant) => self
                .lift_constant_field(op, a, constant, width)
                .or_else(|| self.field_in_place(op, a, constant)),
            None => self.join_fields(op, a, b),
        }
    }

    /// The number of type `ty` whose pieces, put together again, are the low bits of `value`. Rust
    /// passes a `Result<[u8; 4], _>` as one wider integer, made and taken apart field by field.
    pub(super) fn reassembled(&self, value: Value, ty: Type) -> Option<Value> {
        let (joined, _) = self.with_constant(value, LShr)?;
        self.operands_of(joined, Or)?;
        let Piece { source, shift, mask } = self.piece(value, &mut { STEPS })?;
        let all = low_bits(ty.int_bits()?);
        (self.body[source].ty == ty && shift == 0 && mask & all == all).then_some(source)
    }

    fn piece(&self, value: Value, steps: &mut u32) -> Option<Piece> {
        *steps = steps.checked_sub(1)?;
        let (width, operands) = (self.narrow_width(value)?, self.body.operands(value));
        let amount = || self.body.as_bits(operands[1]).filter(|&amount| amount < width.into());
        let piece = match self.body[value].op {
            Op::Cast(CastOp::ZExt | CastOp::Trunc) => self.piece(operands[0], steps)?,
            Op::Binary(op @ (Shl | LShr)) if let Some(amount) = amount() => {
                let Piece { source, shift, mask } = self.piece(operands[0], steps)?;
                match op {
                    Shl => Piece { source, shift: shift + amount as i32, mask: mask << amount },
                    _ => Piece { source, shift: shift - amount as i32, mask: mask >> amount },
                }
            }
            Op::Binary(And) if let Some(mask) = self.body.as_bits(operands[1]) => {
                let piece = self.piece(operands[0], steps)?;
                Piece { mask: piece.mask & mask, ..piece }
            }
            Op::Binary(Or) => {
                let (a, b) = (self.piece(operands[0], steps)?, self.piece(operands[1], steps)?);
                ((a.source, a.shift) == (b.source, b.shift))
                    .then_some(Piece { mask: a.mask | b.mask, ..a })?
            }
            _ => Piece { source: value, shift: 0, mask: u64::MAX },
        };
        Some(Piece { mask: piece.mask & low_bits(width), ..piece })
    }

    /// `x` and `c`, if `value` is `x` with the constant `c` in bits that `x` leaves zero.
    fn constant_field(&self, value: Value) -> Option<(Value, u64)> {
        let Op::Binary(op @ (Add | Or)) = self.body[value].op else { return None };
        let (x, constant) = self.with_constant(value, op)?;
        (self.fact(x)?.possible_ones() & constant == 0).then_some((x, constant))
    }

    /// `(x | c) op d = (x op d) | e`
    fn lift_constant_field(&mut self, op: BinaryOp, a: Value, d: u64, width: u32) -> Option<Value> {
        if op == Xor && d & self.fact(a)?.possible_ones() == 0 {
            return Some(self.binary_constant(Or, Flags::DISJOINT, a, d));
        }
        let (x, c) = self.constant_field(a)?;
        let used = self.fact(x)?.possible_ones();
        let (inner, lifted) = match op {
            Shl => (d, c << d & low_bits(width)),
            LShr => (d, c >> d),
            And => (d, c & d),
            Xor => (d & used, (c ^ d) & !used),
            _ => return None,
        };
        let rest = self.binary_constant(op, NONE, x, inner);
        Some(self.binary_constant(Or, Flags::DISJOINT, rest, lifted))
    }

    /// `(x >> k & m) << k = x & m << k`
    fn field_in_place(&mut self, op: BinaryOp, a: Value, amount: u64) -> Option<Value> {
        let (shifted, mask) = self.with_constant(a, And).filter(|_| op == Shl)?;
        let (x, _) = self.with_constant(shifted, LShr).filter(|found| found.1 == amount)?;
        Some(self.binary_constant(And, NONE, x, mask << amount))
    }

    /// Two operands without a bit in common, for which `+`, `|` and `^` are the same.
    fn join_fields(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        if !matches!(op, Add | Or | Xor) || !self.are_apart(a, b) {
            return None;
        }
        if let Some(field) = self.as_one_field(a, b) {
            return Some(field);
        }
        let ((x, constant), y) =
            [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((self.constant_field(a)?, b)))?;
        let rest = self.binary(op, NONE, x, y);
        Some(self.binary_constant(Or, Flags::DISJOINT, rest, constant))
    }

    /// `(x >> 3 & 7) * 64 + (x & 7) * 8 = (x & 63) << 3`: a thread's row and column, in a tile without gaps.
    fn as_one_field(&mut self, a: Value, b: Value) -> Option<Value> {
        let steps = &mut { STEPS };
        let (first, second) = (self.piece(a, steps)?, self.piece(b, steps)?);
        let (Piece { source, shift, .. }, ty) = (first, self.body[a].ty);
        let shift = u32::try_from(shift).ok().filter(|&shift| Some(shift) < ty.int_bits())?;
        ((source, first.shift) == (second.source, second.shift)).then_some(())?;
        let mask = self.like(a, (first.mask | second.mask) >> shift);
        let whole = self.resize(CastOp::ZExt, source, ty);
        let field = self.binary(And, NONE, whole, mask);
        Some(self.binary_constant(Shl, NONE, field, shift.into()))
    }
}
