//! Logic, shifts and bit fields.

use super::Decoder;
use crate::error::Result;
use crate::types::{Class, Type};

const U32: Type = Type::U32;
const NOT_FOUND: u64 = u32::MAX as u64;

impl Decoder<'_, '_> {
    pub(super) fn bitwise(&mut self) -> Result<()> {
        let ty = self.ty()?;
        self.require(ty.format().is_none() && !ty.is_packed())?;
        let unused_bits = 64 - ty.bits();
        match self.instruction.opcode {
            "and" => self.compute(ty, [ty; 2], |[a, b]| a & b),
            "or" => self.compute(ty, [ty; 2], |[a, b]| a | b),
            "xor" => self.compute(ty, [ty; 2], |[a, b]| a ^ b),
            "not" => self.compute(ty, [ty], |[a]| !a),
            "cnot" => self.compute(ty, [ty], move |[a]| (ty.truncate(a) == 0).into()),
            "shl" => self.compute(ty, [ty, U32], |[a, b]| a.unbounded_shl(b as u32)),
            "shr" if ty.is_signed() => self.compute(ty, [ty, U32], move |[a, b]| {
                (ty.extend(a) as i64).unbounded_shr(b as u32) as u64
            }),
            "shr" => {
                self.compute(ty, [ty, U32], move |[a, b]| ty.truncate(a).unbounded_shr(b as u32))
            }
            "popc" => self.compute(U32, [ty], move |[a]| ty.truncate(a).count_ones().into()),
            "clz" => self.compute(U32, [ty], move |[a]| {
                (ty.truncate(a).leading_zeros() - unused_bits).into()
            }),
            "brev" => self.compute(ty, [ty], move |[a]| a.reverse_bits() >> unused_bits),
            "bfind" => self.find_highest_bit(ty),
            "bfe" => self.compute(ty, [ty, U32, U32], move |[a, start, length]| {
                let field = (ty.integer(a) >> (start & 0xFF).min(64)) as u64;
                extend_low_bits(field, (length & 0xFF) as u32, ty.is_signed())
            }),
            "bfi" => self.compute(ty, [ty, ty, U32, U32], |[field, base, start, length]| {
                let start = (start & 0xFF) as u32;
                let mask = low_bits((length & 0xFF) as u32).unbounded_shl(start);
                base & !mask | field.unbounded_shl(start) & mask
            }),
            _ => self.require(ty.bits() == 32).and_then(|()| self.bitwise_32(ty)),
        }
    }

    /// The instructions that exist only for 32 bits.
    fn bitwise_32(&mut self, ty: Type) -> Result<()> {
        match self.instruction.opcode {
            "lop3" => self.lookup_logic(),
            "prmt" => self.permute(),
            "fns" => self.compute(ty, [ty; 3], |[mask, base, offset]| {
                nth_set_bit(mask, base as u32, offset as i32).map_or(NOT_FOUND, u64::from)
            }),
            "shf" => {
                let (left, amount) =
                    (self.required_one_of(&["l", "r"])? == "l", self.amount_mode()?);
                self.compute(ty, [ty; 3], move |[low, high, shift]| {
                    U32.pack(low, high) >> if left { 32 - amount(shift) } else { amount(shift) }
                })
            }
            "bmsk" => {
                let amount = self.amount_mode()?;
                self.compute(ty, [ty; 2], move |[start, length]| {
                    low_bits(amount(length)) << amount(start)
                })
            }
            _ => {
                let amount = self.amount_mode()?;
                self.compute(ty, [ty; 2], move |[a, length]| {
                    extend_low_bits(a, amount(length), ty.is_signed())
                })
            }
        }
    }

    /// Takes `.clamp` or `.wrap`, which say what a bit count past 31 means.
    fn amount_mode(&mut self) -> Result<fn(u64) -> u32> {
        Ok(match self.required_one_of(&["clamp", "wrap"])? {
            "clamp" => |amount| (amount as u32).min(32),
            _ => |amount| amount as u32 % 32,
        })
    }

    fn find_highest_bit(&mut self, ty: Type) -> Result<()> {
        let as_shift = self.flag("shiftamt");
        self.compute(U32, [ty], move |[a]| {
            let value = ty.integer(a);
            match value.max(!value).checked_ilog2() {
                Some(position) if as_shift => (ty.bits() - 1 - position).into(),
                Some(position) => position.into(),
                None => NOT_FOUND,
            }
        })
    }

    fn lookup_logic(&mut self) -> Result<()> {
        let operation = self.one_of(&["and", "or"]);
        let [target, predicate] = self.target_and_predicate(Type::B32)?;
        let (inputs, table) = (self.sources([Type::B32; 3])?, self.immediate()?);
        let result = self.derive(inputs, move |[a, b, c]| {
            let literal = |value: u64, positive: u64| if positive != 0 { value } else { !value };
            let minterm =
                |row: u64| literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1);
            (0..8).filter(|row| table >> row & 1 == 1).fold(0, |result, row| result | minterm(row))
        });
        if let Some(operation) = operation {
            let (other, is_and) = (self.source(Type::PRED)?, operation == "and");
            self.emit_compute(predicate, [result, other], move |[result, other]| {
                let nonzero = u64::from(result as u32 != 0);
                if is_and { nonzero & other } else { nonzero | other }
            });
        }
        self.emit_move(target, result);
        Ok(())
    }

    fn permute(&mut self) -> Result<()> {
        // Each named mode is a choice among four selectors of the default mode.
        let selectors = self.take(|mode| match mode {
            "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
            "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
            "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
            "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
            "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
            "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
            _ => None,
        });
        self.compute(Type::B32, [Type::B32; 3], move |[low, high, control]| {
            let selector = selectors.map_or(control, |selectors| selectors[control as usize % 4]);
            let bytes = U32.pack(low, high).to_le_bytes();
            let choose = |nibble: u64| {
                let byte = bytes[nibble as usize % 8];
                if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
            };
            u32::from_le_bytes([0, 4, 8, 12].map(|shift| choose(selector >> shift))).into()
        })
    }
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

fn extend_low_bits(value: u64, length: u32, signed: bool) -> u64 {
    if length == 0 {
        return 0;
    }
    let class = if signed { Class::Signed } else { Class::Unsigned };
    Type::scalar(class, length.min(64) as u8).integer(value) as u64
}

fn nth_set_bit(mask: u64, base: u32, offset: i32) -> Option<u32> {
    let is_set = |&position: &u32| position < 32 && mask >> position & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base.min(31)).rev().filter(is_set).nth(skipped),
    }
}
