//! Computations and control flow.

use ptxc_ir::{Block, CastOp, Flags, Op, Type, Unroll, Value};
use smallvec::{SmallVec, smallvec};

use super::record::{self, Fields};
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::unsupported_instruction;

const BINARY: u32 = 2;
const CAST: u32 = 3;
const EXTRACT_ELEMENT: u32 = 6;
const INSERT_ELEMENT: u32 = 7;
const SHUFFLE: u32 = 8;
const RETURN: u32 = 10;
const BRANCH: u32 = 11;
const SWITCH: u32 = 12;
const INVOKE: u32 = 13;
const UNREACHABLE: u32 = 15;
const PHI: u32 = 16;
const ALLOCA: u32 = 19;
const LOAD: u32 = 20;
const VA_ARG: u32 = 23;
const EXTRACT_VALUE: u32 = 26;
const INSERT_VALUE: u32 = 27;
const COMPARE: u32 = 28;
const SELECT: u32 = 29;
const CALL: u32 = 34;
const FENCE: u32 = 36;
const OLD_ATOMIC_RMW: u32 = 38;
const RESUME: u32 = 39;
const ATOMIC_LOAD: u32 = 41;
const GEP: u32 = 43;
const STORE: u32 = 44;
const ATOMIC_STORE: u32 = 45;
const COMPARE_EXCHANGE: u32 = 46;
const LANDING_PAD: u32 = 47;
const NEGATION: u32 = 56;
const FREEZE: u32 = 58;
const ATOMIC_RMW: u32 = 59;
const UNSUPPORTED: [(u32, &str); 7] = [
    (31, "indirectbr"),
    (48, "cleanupret"),
    (49, "catchret"),
    (50, "catchpad"),
    (51, "cleanuppad"),
    (52, "catchswitch"),
    (57, "callbr"),
];

impl Decoder {
    /// The result may be an existing value, as that of a cast between typed pointers is.
    pub(super) fn instruction(&mut self, code: u32, mut fields: Fields) -> Result<Value> {
        let fields = &mut fields;
        match code {
            BINARY | COMPARE => self.binary(code, fields),
            CAST => self.cast(fields),
            NEGATION | FREEZE => self.unary(code, fields),
            SELECT => self.select(fields),
            GEP => self.get_element_pointer(fields),
            EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE => self.on_vector(code, fields),
            EXTRACT_VALUE | INSERT_VALUE => self.on_aggregate(code, fields),
            ALLOCA => self.alloca(fields),
            LOAD | ATOMIC_LOAD => self.load_instruction(fields, code == ATOMIC_LOAD),
            STORE | ATOMIC_STORE => self.store(fields, code == ATOMIC_STORE),
            ATOMIC_RMW | OLD_ATOMIC_RMW => self.atomic_rmw(fields, code == ATOMIC_RMW),
            COMPARE_EXCHANGE => self.compare_exchange(fields),
            FENCE => self.fence(fields),
            VA_ARG => self.va_arg(fields),
            CALL => self.call(fields),
            INVOKE => self.invoke(fields),
            LANDING_PAD => {
                let ty = self.value_type(fields.next()?)?;
                Ok(self.body.constant(Op::Poison, ty))
            }
            PHI => self.phi(fields),
            BRANCH => self.branch(fields),
            SWITCH => self.switch(fields),
            RETURN => {
                let value = if fields.is_empty() { None } else { Some(self.operand(fields)?) };
                Ok(self.builder().ret(value))
            }
            UNREACHABLE | RESUME => Ok(self.builder().plain(Op::Unreachable, Type::VOID, &[])),
            _ => Err(match UNSUPPORTED.iter().find(|entry| entry.0 == code) {
                Some((_, name)) => unsupported_instruction(name).into(),
                None => corrupt("an instruction is of an unknown kind"),
            }),
        }
    }

    /// Two operands of one type.
    #[inline]
    pub(super) fn operand_pair(&mut self, fields: &mut Fields) -> Result<[Value; 2]> {
        let first = self.operand(fields)?;
        Ok([first, self.operand_of_type(fields, self.type_of(first))?])
    }

    fn binary(&mut self, code: u32, fields: &mut Fields) -> Result<Value> {
        let operands = self.operand_pair(fields)?;
        let ty = self.type_of(operands[0]);
        let (opcode, flags) = (fields.next()?, fields.optional().unwrap_or(0));
        let ((op, flags), ty) = match code {
            BINARY => (record::binary(opcode, flags, ty)?, ty),
            _ => (record::comparison(opcode, flags)?, ty.with_element(Type::I1)),
        };
        Ok(self.builder().append(op, ty, flags, &operands))
    }

    fn unary(&mut self, code: u32, fields: &mut Fields) -> Result<Value> {
        let value = self.operand(fields)?;
        let ty = self.type_of(value);
        let flags = record::fast_math_flags(fields.0.get(1).copied().unwrap_or(0));
        let op = if code == NEGATION { Op::FNeg } else { Op::Freeze };
        Ok(self.builder().append(op, ty, flags, &[value]))
    }

    fn cast(&mut self, fields: &mut Fields) -> Result<Value> {
        let (value, ty) = (self.operand(fields)?, self.value_type(fields.next()?)?);
        let (op, flags) = record::cast(fields.next()?, fields.optional().unwrap_or(0))?;
        if op == CastOp::Bitcast {
            return Ok(self.lowering().reinterpret(value, ty));
        }
        Ok(self.builder().append(Op::Cast(op), ty, flags, &[value]))
    }

    fn select(&mut self, fields: &mut Fields) -> Result<Value> {
        let ([if_true, if_false], condition) = (self.operand_pair(fields)?, self.operand(fields)?);
        let flags = record::fast_math_flags(fields.optional().unwrap_or(0));
        let ty = self.type_of(if_true);
        Ok(self.builder().append(Op::Select, ty, flags, &[condition, if_true, if_false]))
    }

    fn get_element_pointer(&mut self, fields: &mut Fields) -> Result<Value> {
        let flags = record::address_flags(fields.next()?);
        let (element, base) = (self.value_type(fields.next()?)?, self.operand(fields)?);
        let mut indices = SmallVec::<[Value; 4]>::new();
        while !fields.is_empty() {
            indices.push(self.operand(fields)?);
        }
        Ok(self.lowering().get_element_pointer(element, base, &indices, flags)?)
    }

    fn on_vector(&mut self, code: u32, fields: &mut Fields) -> Result<Value> {
        let vector = self.operand(fields)?;
        let ty = self.type_of(vector);
        if code == EXTRACT_ELEMENT {
            let index = self.operand(fields)?;
            return Ok(self.builder().plain(Op::ExtractElement, ty.element(), &[vector, index]));
        }
        let second =
            self.operand_of_type(fields, if code == SHUFFLE { ty } else { ty.element() })?;
        let operands = [vector, second, self.operand(fields)?];
        match code {
            SHUFFLE => Ok(self.lowering().shuffle(operands)?),
            _ => Ok(self.builder().plain(Op::InsertElement, ty, &operands)),
        }
    }

    fn on_aggregate(&mut self, code: u32, fields: &mut Fields) -> Result<Value> {
        let aggregate = self.operand(fields)?;
        let member = (code == INSERT_VALUE).then(|| self.operand(fields)).transpose()?;
        let path: SmallVec<[u32; 4]> = fields.0.iter().map(|&index| index as u32).collect();
        Ok(match member {
            Some(member) => self.lowering().insert_value(aggregate, member, &path)?,
            None => self.lowering().extract_value(aggregate, &path)?,
        })
    }

    fn phi(&mut self, fields: &mut Fields) -> Result<Value> {
        let ty = self.value_type(fields.next()?)?;
        let (entries, flags) = fields.0.as_chunks();
        let (mut blocks, mut values) =
            (SmallVec::<[Block; 8]>::new(), SmallVec::<[Value; 8]>::new());
        for &[value, block] in entries {
            values.push(self.incoming_value(value, ty)?);
            blocks.push(self.label(block)?);
        }
        let phi = self.builder().phi(ty, &blocks, &values);
        self.body[phi].flags = record::fast_math_flags(flags.first().copied().unwrap_or(0));
        // LLVM repeats an entry for each edge from the same block.
        let last_phi = &mut self.locals.last_phi;
        self.body.retain_incoming(phi, |block, _| {
            last_phi[block.as_u32() as usize].replace(phi) != Some(phi)
        });
        Ok(phi)
    }

    fn branch(&mut self, fields: &mut Fields) -> Result<Value> {
        let first = self.label(fields.next()?)?;
        let Some(second) = fields.optional() else { return Ok(self.builder().jump(first)) };
        let (second, condition) = (self.label(second)?, self.operand_of_type(fields, Type::I1)?);
        Ok(self.builder().branch(condition, first, second))
    }

    fn switch(&mut self, fields: &mut Fields) -> Result<Value> {
        let ty = self.value_type(fields.next()?)?;
        let mut values: SmallVec<[Value; 8]> = smallvec![self.operand_of_type(fields, ty)?];
        let mut blocks: SmallVec<[Block; 8]> = smallvec![self.label(fields.next()?)?];
        while !fields.is_empty() {
            let [case, block] = fields.array()?;
            values.push(self.constant(case, 0)?);
            blocks.push(self.label(block)?);
        }
        Ok(self.builder().switch(&blocks, &values))
    }

    /// Nothing throws on a GPU. The edge to the handler stays, never taken, for its phis' sake.
    fn invoke(&mut self, fields: &mut Fields) -> Result<Value> {
        let [attributes, _convention, next, handler] = fields.array()?;
        let op = Op::Branch([self.label(next)?, self.label(handler)?], Unroll::Default);
        let result = self.call_from_type(attributes, Flags::empty(), fields)?;
        let always = self.body.bits(Type::I1, 1);
        self.builder().plain(op, Type::VOID, &[always]);
        Ok(result)
    }
}
