//! The type table. A type may name a later one, so each is worked out on first use.

use ptxc_ir::{Aggregate, Type, limits};
use smallvec::SmallVec;

use super::record::{Fields, Kept, pick};
use super::stream::Record;
use super::{Decoder, corrupt};
use crate::budget::too_deep;
use crate::error::Result;
use crate::lower::types;

const ENTRY_COUNT: u32 = 1;
const VOID: u32 = 2;
const FLOAT: u32 = 3;
const DOUBLE: u32 = 4;
const OPAQUE_STRUCT: u32 = 6;
const INTEGER: u32 = 7;
const TYPED_POINTER: u32 = 8;
const HALF: u32 = 10;
const ARRAY: u32 = 11;
const VECTOR: u32 = 12;
const FP128: u32 = 14;
const METADATA: u32 = 16;
const STRUCT: u32 = 18;
const STRUCT_NAME: u32 = 19;
const NAMED_STRUCT: u32 = 20;
const FUNCTION: u32 = 21;
const BFLOAT: u32 = 23;
const POINTER: u32 = 25;
const BYTE: u32 = 27;
const FOREIGN: [(u32, &str); 7] = [
    (5, "label"),
    (13, "x86_fp80"),
    (15, "ppc_fp128"),
    (17, "x86_mmx"),
    (22, "token"),
    (24, "x86_amx"),
    (26, "target"),
];

#[derive(Clone, Copy)]
pub(super) struct TypeEntry {
    record: Kept,
    known: Option<Type>,
}

pub(super) struct FunctionType {
    pub result: Type,
    /// Indices into the type table.
    pub parameters: SmallVec<[u64; 8]>,
    pub is_variadic: bool,
}

impl Decoder {
    pub(super) fn type_record(&mut self, record: &Record) -> Result<()> {
        if !matches!(record.code, ENTRY_COUNT | STRUCT_NAME) {
            let record = self.pool.keep(record.code, &record.operands);
            self.types.push(TypeEntry { record, known: None });
        }
        Ok(())
    }

    /// A type that a value can have.
    #[inline]
    pub(super) fn value_type(&mut self, id: u64) -> Result<Type> {
        match self.ty(id, 0)? {
            Type::VOID => Err(corrupt("a value has the type `void`")),
            ty => Ok(ty),
        }
    }

    #[inline]
    fn ty(&mut self, id: u64, depth: u32) -> Result<Type> {
        let entry = pick(&self.types, id, "type")?;
        if let Some(ty) = entry.known {
            return Ok(ty);
        }
        let ty = self.interpret_type(entry.record, depth)?;
        self.types[id as usize].known = Some(ty);
        Ok(ty)
    }

    fn interpret_type(&mut self, record: Kept, depth: u32) -> Result<Type> {
        if depth > limits::NESTING {
            return Err(too_deep().into());
        }
        let operands = self.pool.operands(record).to_vec();
        let mut fields = Fields(&operands);
        let aggregate = match record.code {
            OPAQUE_STRUCT => Aggregate::Struct { members: Box::default(), packed: false },
            STRUCT | NAMED_STRUCT => {
                let packed = fields.next()? != 0;
                let members = fields.0.iter().map(|&member| self.ty(member, depth + 1));
                Aggregate::Struct { members: members.collect::<Result<_>>()?, packed }
            }
            ARRAY => {
                let [length, element] = fields.array()?;
                Aggregate::Array { element: self.ty(element, depth + 1)?, length }
            }
            VECTOR => {
                let [lanes, element] = fields.array()?;
                if fields.optional().is_some_and(|is_scalable| is_scalable != 0) {
                    return Err(types::NO_SCALABLE_VECTORS.into());
                }
                return Ok(types::vector(self.ty(element, depth + 1)?, lanes)?);
            }
            code => return scalar_type(code, fields),
        };
        Ok(self.module.context.types.intern(aggregate)?)
    }

    pub(super) fn is_metadata_type(&self, id: u64) -> Result<bool> {
        Ok(pick(&self.types, id, "type")?.record.code == METADATA)
    }

    /// What a typed pointer points to.
    pub(super) fn pointee_type(&mut self, pointer: u64) -> Result<Type> {
        let record = pick(&self.types, pointer, "type")?.record;
        match (record.code, self.pool.operands(record)) {
            (TYPED_POINTER, &[pointee, ..]) => self.value_type(pointee),
            _ => Err(corrupt("a pointer does not say what it points to")),
        }
    }

    pub(super) fn function_type(&mut self, id: u64) -> Result<FunctionType> {
        let record = pick(&self.types, id, "type")?.record;
        let (FUNCTION, &[variadic, result, ref parameters @ ..]) =
            (record.code, self.pool.operands(record))
        else {
            return Err(corrupt("a function has the type of a value"));
        };
        let parameters = SmallVec::from_slice(parameters);
        self.budget.spend(parameters.len())?;
        Ok(FunctionType { result: self.ty(result, 0)?, parameters, is_variadic: variadic != 0 })
    }
}

fn scalar_type(code: u32, mut fields: Fields) -> Result<Type> {
    Ok(match code {
        VOID => Type::VOID,
        HALF => Type::F16,
        BFLOAT => Type::BF16,
        FLOAT => Type::F32,
        DOUBLE => Type::F64,
        FP128 => Type::F128,
        INTEGER | BYTE => types::integer(fields.next()?)?,
        POINTER => Type::ptr(types::address_space(fields.next()?)?),
        TYPED_POINTER => Type::ptr(types::address_space(fields.0.get(1).copied().unwrap_or(0))?),
        _ => {
            return Err(match FOREIGN.iter().find(|foreign| foreign.0 == code) {
                Some((_, name)) => types::foreign(name).into(),
                None => corrupt("a value cannot have this type"),
            });
        }
    })
}
