//! The table of values, and constants in instructions and as initialisers.

use ptxc_ir::{CastOp, Flags, Initializer, Kind, Op, SymbolId, Type, Value, limits};
use smallvec::SmallVec;

use super::record::{self, Fields, Kept, pick, signed};
use super::stream::{Span, Stream};
use super::{Decoder, corrupt};
use crate::budget::too_deep;
use crate::error::{Fault, Result};
use crate::lower::image::{ImageWriter, SCRATCH_VALUES};
use crate::lower::{NO_BLOCK_ADDRESS, scratch_body};

const SET_TYPE: u32 = 1;
const NULL: u32 = 2;
const UNDEF: u32 = 3;
const INTEGER: u32 = 4;
const WIDE_INTEGER: u32 = 5;
const FLOAT: u32 = 6;
const AGGREGATE: u32 = 7;
const STRING: u32 = 8;
const C_STRING: u32 = 9;
const BINARY: u32 = 10;
const CAST: u32 = 11;
const OLD_GEP: u32 = 12;
const SELECT: u32 = 13;
const EXTRACT_ELEMENT: u32 = 14;
const INSERT_ELEMENT: u32 = 15;
const SHUFFLE: u32 = 16;
const COMPARE: u32 = 17;
const RESIZING_SHUFFLE: u32 = 19;
const OLD_IN_BOUNDS_GEP: u32 = 20;
const BLOCK_ADDRESS: u32 = 21;
const DATA: u32 = 22;
const OLD_IN_RANGE_GEP: u32 = 24;
const NEGATION: u32 = 25;
const POISON: u32 = 26;
const DSO_LOCAL_EQUIVALENT: u32 = 27;
const NO_CFI: u32 = 29;
const IN_RANGE_GEP: u32 = 31;
const GEP: u32 = 32;
const BYTE: u32 = 35;
const WIDE_BYTE: u32 = 36;

/// What a value's number stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// With the type of its address.
    Symbol(SymbolId, Type),
    /// A list such as `llvm.used`.
    Special(SymbolId),
    /// An index into the declared intrinsics.
    Intrinsic(usize),
    /// With the index of its type; without one, it is an `i32`.
    Constant(Kept, Option<u64>),
    Local(Value),
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub meaning: Meaning,
    /// The constant that this has become, and in which body.
    made: Option<(u32, Value)>,
}

impl Slot {
    #[inline]
    pub fn new(meaning: Meaning) -> Self {
        Self { meaning, made: None }
    }
}

#[cold]
fn misfit() -> Fault {
    corrupt("a constant does not fit its type")
}

impl Decoder {
    pub(super) fn constants(&mut self, stream: &Stream, span: Span) -> Result<()> {
        let mut ty = None;
        stream.for_each_record(span, |record| {
            if record.code == SET_TYPE {
                ty = Some(Fields(&record.operands).next()?);
            } else {
                let kept = self.pool.keep(record.code, &record.operands);
                self.values.push(Slot::new(Meaning::Constant(kept, ty)));
            }
            Ok(())
        })
    }

    /// The constant with this number. An expression that stays one is computed in the entry block.
    pub(super) fn constant(&mut self, id: u64, depth: u32) -> Result<Value> {
        let slot = pick(&self.values, id, "value")?;
        let value = match (slot.made, slot.meaning) {
            (Some((body, value)), _) if body == self.body_number && depth == 0 => return Ok(value),
            (_, Meaning::Symbol(symbol, ty)) => {
                self.body.constant(Op::Address { symbol, offset: 0 }, ty)
            }
            (_, Meaning::Constant(..)) if depth > limits::NESTING => return Err(too_deep().into()),
            (_, Meaning::Constant(record, ty)) => {
                let ty = self.constant_type(ty)?;
                let block = self.block;
                self.block = block.map(|_| self.body.entry());
                let value = self.interpret_constant(record, ty, depth + 1);
                self.block = block;
                value.and_then(|value| self.fitting(value, ty))?
            }
            (_, Meaning::Special(id)) => {
                return Err(no_address(&self.module.context.symbols[id].name));
            }
            (_, Meaning::Intrinsic(_)) => return Err(no_address("llvm.*")),
            (_, Meaning::Local(_)) => return Err(corrupt("a constant holds an instruction")),
        };
        if self.body[value].op.is_constant() {
            self.values[id as usize].made = Some((self.body_number, value));
        }
        Ok(value)
    }

    /// The constant with this number, if it is a plain number of at most 64 bits.
    pub(super) fn integer_constant(&mut self, id: u64) -> Result<Option<Value>> {
        match pick(&self.values, id, "value")?.meaning {
            Meaning::Constant(Kept { code: NULL | INTEGER, .. }, _) => {
                self.constant(id, 0).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn constant_type(&mut self, ty: Option<u64>) -> Result<Type> {
        ty.map_or(Ok(Type::I32), |ty| self.value_type(ty))
    }

    fn fitting(&self, value: Value, ty: Type) -> Result<Value> {
        if self.type_of(value) == ty { Ok(value) } else { Err(misfit()) }
    }

    fn interpret_constant(&mut self, record: Kept, ty: Type, depth: u32) -> Result<Value> {
        let mut operands = SmallVec::<[u64; 8]>::from_slice(self.pool.operands(record));
        self.budget.spend(1 + operands.len())?;
        let lane = ty.element();
        let scalar = match (record.code, lane.kind(), &operands[..]) {
            (NULL, ..) => return Ok(self.body.zero(ty)),
            (UNDEF, ..) => return Ok(self.body.constant(Op::Undef, ty)),
            (POISON, ..) => return Ok(self.body.constant(Op::Poison, ty)),
            (INTEGER | BYTE, Kind::Int(..=64), &[number]) => self.body.bits(lane, signed(number)),
            (WIDE_INTEGER | WIDE_BYTE, Kind::Int(_), limbs) => {
                self.body.wide(lane, &limbs.iter().copied().map(signed).collect::<Vec<_>>())
            }
            (FLOAT, Kind::Float(_), &[bits]) => self.body.bits(lane, bits),
            (FLOAT, Kind::Float(_), limbs @ [_, _]) if lane == Type::F128 => {
                self.body.wide(lane, limbs)
            }
            (INTEGER | WIDE_INTEGER | FLOAT, ..) => return Err(misfit()),
            (AGGREGATE | STRING | C_STRING | DATA, ..) => {
                operands.extend((record.code == C_STRING).then_some(0));
                return self.aggregate(ty, &operands, record.code != AGGREGATE, depth);
            }
            _ => return self.expression(record.code, ty, Fields(&operands), depth),
        };
        self.budget.spend(ty.lanes() as usize)?;
        Ok(self.body.splat(ty, scalar))
    }

    /// The type and the offset of each member of `ty`, which must have `count` of them.
    fn member_places(&self, ty: Type, count: usize) -> Result<Vec<(Type, u64)>> {
        let types = &self.module.context.types;
        if ty.is_vector() && ty.lanes() as usize == count {
            Ok(vec![(ty.element(), 0); count])
        } else if ty.is_aggregate() && types.member_count(ty) == count as u64 {
            Ok(types.members(ty).collect())
        } else {
            Err(misfit())
        }
    }

    /// `members` are the numbers of constants, or if `are_bits` the members themselves.
    fn aggregate(
        &mut self,
        ty: Type,
        members: &[u64],
        are_bits: bool,
        depth: u32,
    ) -> Result<Value> {
        let mut values = SmallVec::<[Value; 8]>::new();
        for (&member, (ty, _)) in members.iter().zip(self.member_places(ty, members.len())?) {
            let value = match ty.kind() {
                _ if !are_bits => self.constant(member, depth)?,
                Kind::Int(_) | Kind::Float(_) => self.body.bits(ty, member),
                _ => return Err(misfit()),
            };
            values.push(self.fitting(value, ty)?);
        }
        Ok(match self.block {
            // An initialiser's expressions are evaluated where they stand.
            None => self.body.aggregate(ty, &values),
            Some(_) => self.lowering().constant_aggregate(ty, &values),
        })
    }

    fn expression(&mut self, code: u32, ty: Type, fields: Fields, depth: u32) -> Result<Value> {
        let plain = |op| (op, Flags::empty());
        let ((op, flags), operands): (_, &[u64]) = match (code, fields.0) {
            (BINARY, &[opcode, left, right, ref flags @ ..]) => {
                (record::binary(opcode, flags.first().copied().unwrap_or(0), ty)?, &[left, right])
            }
            (NEGATION, &[_, number]) => (plain(Op::FNeg), &[number]),
            (COMPARE, &[_, left, right, predicate]) => {
                (record::comparison(predicate, 0)?, &[left, right])
            }
            (SELECT, operands @ [_, _, _]) => (plain(Op::Select), operands),
            (EXTRACT_ELEMENT, &[_, vector, _, index]) => {
                (plain(Op::ExtractElement), &[vector, index])
            }
            (INSERT_ELEMENT, &[vector, lane, _, index]) => {
                (plain(Op::InsertElement), &[vector, lane, index])
            }
            (SHUFFLE | RESIZING_SHUFFLE, &[.., first, second, mask]) => {
                (plain(Op::Shuffle), &[first, second, mask])
            }
            (CAST, &[opcode, _, value]) => {
                let (op, value) = (record::cast(opcode, 0)?.0, self.constant(value, depth)?);
                let is_identity = op == CastOp::Bitcast && self.type_of(value) == ty;
                return Ok(if is_identity {
                    value
                } else {
                    self.lowering().constant_cast(op, value, ty)
                });
            }
            (DSO_LOCAL_EQUIVALENT | NO_CFI, &[_, symbol]) => return self.constant(symbol, depth),
            (OLD_GEP | OLD_IN_BOUNDS_GEP | OLD_IN_RANGE_GEP | IN_RANGE_GEP | GEP, _) => {
                return self.constant_address(code, fields, depth);
            }
            (BLOCK_ADDRESS, _) => return Err(NO_BLOCK_ADDRESS.into()),
            _ => return Err(corrupt("a constant is of an unknown kind")),
        };
        let operands = operands.iter().map(|&operand| self.constant(operand, depth));
        let operands = operands.collect::<Result<SmallVec<[Value; 4]>>>()?;
        Ok(self.builder().append(op, ty, flags, &operands))
    }

    fn constant_address(&mut self, code: u32, mut fields: Fields, depth: u32) -> Result<Value> {
        let element = self.value_type(fields.next()?)?;
        let flags = record::address_flags(match code {
            OLD_GEP => 0,
            OLD_IN_BOUNDS_GEP => 1,
            OLD_IN_RANGE_GEP => fields.next()? & 1,
            _ => fields.next()?,
        });
        if code == IN_RANGE_GEP {
            let bits = fields.next()?;
            fields.range(bits)?;
        }
        let mut operands = SmallVec::<[Value; 4]>::new();
        while operands.is_empty() || !fields.is_empty() {
            let [_type, operand] = fields.array()?;
            operands.push(self.constant(operand, depth)?);
        }
        Ok(self.lowering().get_element_pointer(element, operands[0], &operands[1..], flags)?)
    }

    /// Writes the constant `id`, of type `ty`, to `image`, `offset` bytes in.
    /// The recursion is as deep as types nest.
    pub(super) fn initializer(
        &mut self,
        image: &mut Initializer,
        id: u64,
        ty: Type,
        offset: u64,
    ) -> Result<()> {
        if let Meaning::Constant(record, stated) = pick(&self.values, id, "value")?.meaning
            && matches!(record.code, AGGREGATE | STRING | C_STRING | DATA)
            && ty.is_aggregate()
            && self.constant_type(stated)? == ty
        {
            return self.aggregate_initializer(image, record, ty, offset);
        }
        if self.body.value_count() > SCRATCH_VALUES {
            self.exchange_body(scratch_body());
        }
        let value = self.constant(id, 0).and_then(|value| self.fitting(value, ty))?;
        self.budget.spend(ty.lanes() as usize)?;
        let types = &self.module.context.types;
        Ok(ImageWriter { image, types, body: &self.body }.write(offset, value)?)
    }

    fn aggregate_initializer(
        &mut self,
        image: &mut Initializer,
        record: Kept,
        ty: Type,
        offset: u64,
    ) -> Result<()> {
        let mut members = self.pool.operands(record).to_vec();
        members.extend((record.code == C_STRING).then_some(0));
        self.budget.spend(1 + members.len())?;
        for (&member, (ty, place)) in members.iter().zip(self.member_places(ty, members.len())?) {
            match self.module.context.types.bits(ty) {
                _ if record.code == AGGREGATE => {
                    self.initializer(image, member, ty, offset + place)?;
                }
                bits @ (8 | 16 | 32 | 64) => {
                    image.write(offset + place, &member.to_le_bytes()[..bits as usize / 8])?;
                }
                _ => return Err(misfit()),
            }
        }
        Ok(())
    }
}

#[cold]
fn no_address(name: &str) -> Fault {
    format!("`@{name}` has no address").into()
}
