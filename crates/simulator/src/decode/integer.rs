//! Integer arithmetic.

use super::Decoder;
use crate::error::Result;
use crate::program::{CARRY, Slot, ZERO};
use crate::types::{Class, Type};

impl Decoder<'_, '_> {
    pub(super) fn integer_arithmetic(&mut self, ty: Type) -> Result<()> {
        let opcode = self.instruction.opcode;
        self.require(matches!(ty.class, Class::Signed | Class::Unsigned) && ty.bits() >= 16)?;
        self.require(!ty.is_packed() || matches!(opcode, "add" | "min" | "max"))?;
        let sets_carry = self.flag("cc");
        if sets_carry || opcode.ends_with('c') {
            return self.with_carry(ty, sets_carry);
        }
        let int = move |register| ty.integer(register);
        match opcode {
            "add" if self.saturates(ty) => {
                self.lanewise(ty, move |[a, b]| ty.saturate(int(a) + int(b)))
            }
            "sub" if self.saturates(ty) => {
                self.lanewise(ty, move |[a, b]| ty.saturate(int(a) - int(b)))
            }
            "add" => self.lanewise(ty, |[a, b]| a.wrapping_add(b)),
            "sub" => self.compute(ty, [ty; 2], |[a, b]| a.wrapping_sub(b)),
            "mul" | "mad" | "mul24" | "mad24" => self.multiply(ty),
            "div" | "rem" => {
                let divide: fn(u64, u64) -> u64 = match (opcode, ty.is_signed()) {
                    ("div", true) => |a, b| (a as i64).wrapping_div(b as i64) as u64,
                    ("div", false) => |a, b| a / b,
                    (_, true) => |a, b| (a as i64).wrapping_rem(b as i64) as u64,
                    (_, false) => |a, b| a % b,
                };
                // Division by zero does not trap; its result is unspecified.
                self.compute(ty, [ty; 2], move |[a, b]| match ty.extend(b) {
                    0 => u64::MAX,
                    divisor => divide(ty.extend(a), divisor),
                })
            }
            "abs" if ty.is_signed() => {
                self.compute(ty, [ty], move |[a]| int(a).unsigned_abs() as u64)
            }
            "neg" if ty.is_signed() => self.compute(ty, [ty], |[a]| a.wrapping_neg()),
            "sad" => self.compute(ty, [ty; 3], move |[a, b, c]| {
                c.wrapping_add(int(a).abs_diff(int(b)) as u64)
            }),
            "min" | "max" => {
                let floor = if self.flag("relu") { ty.rank(0) } else { 0 };
                let is_max = opcode == "max";
                self.lanewise(ty, move |[a, b]| {
                    let (a, b) = (ty.rank(a), ty.rank(b));
                    ty.rank(floor.max(if is_max { a.max(b) } else { a.min(b) }))
                })
            }
            _ => Err(self.unsupported()),
        }
    }

    fn saturates(&mut self, ty: Type) -> bool {
        ty == Type::S32 && self.flag("sat")
    }

    fn multiply(&mut self, ty: Type) -> Result<()> {
        let opcode = self.instruction.opcode;
        let part = self.required_one_of(&["lo", "hi", "wide"])?;
        self.require(part != "wide" || ty.bits() < 64)?;
        let result = if part == "wide" { ty.doubled() } else { ty };
        let (factor, high_shift) =
            if opcode.ends_with("24") { (Type::scalar(ty.class, 24), 16) } else { (ty, ty.bits()) };
        let adds = opcode.starts_with("mad");
        let (target, [a, b]) = (self.target(result)?, self.sources([ty; 2])?);
        let inputs = [a, b, if adds { self.source(result)? } else { ZERO }];
        let high = move |a, b| factor.integer(a).wrapping_mul(factor.integer(b)) >> high_shift;
        match part {
            "hi" if adds && self.saturates(ty) => {
                self.emit_compute(target, inputs, move |[a, b, c]| {
                    ty.saturate(high(a, b) + ty.integer(c))
                })
            }
            "hi" => self
                .emit_compute(target, inputs, move |[a, b, c]| c.wrapping_add(high(a, b) as u64)),
            "lo" if factor == ty => {
                self.emit_compute(target, inputs, |[a, b, c]| c.wrapping_add(a.wrapping_mul(b)))
            }
            _ => self.emit_compute(target, inputs, move |[a, b, c]| {
                c.wrapping_add(factor.extend(a).wrapping_mul(factor.extend(b)))
            }),
        }
        Ok(())
    }

    fn with_carry(&mut self, ty: Type, sets_carry: bool) -> Result<()> {
        let opcode = self.instruction.opcode;
        self.require(!ty.is_packed())?;
        let target = self.target(ty)?;
        let [a, b] = match opcode {
            "add" | "addc" | "sub" | "subc" => self.sources([ty; 2])?,
            "mad" | "madc" => self.product_and_addend(ty)?,
            _ => return Err(self.unsupported()),
        };
        let inputs = [a, b, if opcode.ends_with('c') { CARRY } else { ZERO }];
        let sign = if opcode.starts_with("sub") { -1 } else { 1 };
        let total = move |[a, b, carry]: [u64; 3]| {
            i128::from(ty.truncate(a)) + sign * (i128::from(ty.truncate(b)) + i128::from(carry & 1))
        };
        let result = self.derive(inputs, move |values| total(values) as u64);
        if sets_carry {
            self.emit_compute(CARRY, inputs, move |values| {
                (total(values) >> ty.bits() != 0).into()
            });
        }
        self.emit_move(target, result);
        Ok(())
    }

    fn product_and_addend(&mut self, ty: Type) -> Result<[Slot; 2]> {
        let shift = if self.required_one_of(&["lo", "hi"])? == "hi" { ty.bits() } else { 0 };
        let [a, b, addend] = self.sources([ty; 3])?;
        let product = self.derive([a, b], move |[a, b]| {
            (ty.integer(a).wrapping_mul(ty.integer(b)) >> shift) as u64
        });
        Ok([product, addend])
    }

    pub(super) fn dot_product(&mut self) -> Result<()> {
        let (a_type, b_type) = (self.ty()?, self.ty()?);
        let (terms, first_byte) = match self.instruction.opcode {
            "dp4a" => (4, 0),
            _ => (2, if self.required_one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
        };
        let a_part = Type::scalar(a_type.class, 32 / terms);
        let b_part = Type::scalar(b_type.class, 8);
        self.compute(Type::B32, [Type::B32; 3], move |[a, b, c]| {
            let term = |i: u32| {
                a_part.integer(a >> (i * a_part.bits()))
                    * b_part.integer(b >> ((first_byte + i) * 8))
            };
            c.wrapping_add((0..terms.into()).map(term).sum::<i128>() as u64)
        })
    }
}
