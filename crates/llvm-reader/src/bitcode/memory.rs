//! Instructions that access memory.

use ptxc_ir::{Access, Align, Flags, Op, Ordering, RmwOp, Scope, Type, Value};

use super::record::{Fields, alignment, pick};
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::attributes::UNPASSABLE;
use crate::lower::{NEWER_UPDATES, scope_named, types};

fn volatility(field: u64) -> Flags {
    if field == 0 { Flags::empty() } else { Flags::VOLATILE }
}

fn ordering(field: u64) -> Result<Ordering> {
    pick(&Ordering::ALL[1..], field.wrapping_sub(1), "memory ordering")
}

impl Decoder {
    pub(super) fn alloca(&mut self, fields: &mut Fields) -> Result<Value> {
        const IN_ALLOCA: u64 = 1 << 5;
        const EXPLICIT_TYPE: u64 = 1 << 6;
        const SWIFT_ERROR: u64 = 1 << 7;
        let [object, count_type, count, bits] = fields.array()?;
        if bits & (IN_ALLOCA | SWIFT_ERROR) != 0 {
            return Err(UNPASSABLE.into());
        }
        if bits & EXPLICIT_TYPE == 0 {
            return Err(corrupt("a stack object does not state its type"));
        }
        // Alone among operands, the count has an absolute number.
        let distance = (self.values.len() as u64).wrapping_sub(count);
        let count_type = self.value_type(count_type)?;
        let count = self.operand_of_type(&mut Fields(&[distance]), count_type)?;
        let align = alignment(bits & 31 | (bits >> 8 & 7) << 5)?;
        let space = fields.optional().map_or(Ok(self.stack_space), types::address_space)?;
        let object = self.value_type(object)?;
        Ok(self.lowering().alloca(object, Some(count), align, Type::ptr(space))?)
    }

    pub(super) fn load_instruction(
        &mut self,
        fields: &mut Fields,
        is_atomic: bool,
    ) -> Result<Value> {
        let (address, ty) = (self.operand(fields)?, self.value_type(fields.next()?)?);
        let (access, flags) = self.access(fields, ty, is_atomic)?;
        if is_atomic && fields.optional() == Some(1) {
            return Ok(self.lowering().elementwise(Op::Load, (access, flags), (address, None), ty));
        }
        Ok(self.builder().append(Op::Load(access), ty, flags, &[address]))
    }

    pub(super) fn store(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<Value> {
        let operands = [self.operand(fields)?, self.operand(fields)?];
        let ty = self.type_of(operands[1]);
        let (access, flags) = self.access(fields, ty, is_atomic)?;
        if is_atomic && fields.optional() == Some(1) {
            let operands = (operands[0], Some(operands[1]));
            return Ok(self.lowering().elementwise(Op::Store, (access, flags), operands, ty));
        }
        Ok(self.builder().append(Op::Store(access), Type::VOID, flags, &operands))
    }

    #[inline]
    fn access(&self, fields: &mut Fields, ty: Type, is_atomic: bool) -> Result<(Access, Flags)> {
        let [align, volatile] = fields.array()?;
        let mut access = Access::plain(self.access_alignment(align, ty)?);
        if is_atomic {
            access.ordering = ordering(fields.next()?)?;
            access.scope = self.scope(fields.next()?)?;
        }
        Ok((access, volatility(volatile)))
    }

    #[inline]
    fn access_alignment(&self, field: u64, ty: Type) -> Result<Align> {
        Ok(alignment(field)?.unwrap_or_else(|| self.module.context.types.align(ty)))
    }

    /// Before LLVM 13, the operand never has its type stated.
    pub(super) fn atomic_rmw(&mut self, fields: &mut Fields, is_typed: bool) -> Result<Value> {
        const ELEMENTWISE: u64 = 1 << 5;
        let address = self.operand(fields)?;
        let operand = match is_typed {
            true => self.operand(fields)?,
            false => self.untyped_operand(fields.next()?)?,
        };
        let ty = self.type_of(operand);
        let [op, volatile, order, scope] = fields.array()?;
        let align = self.access_alignment(fields.optional().unwrap_or(0), ty)?;
        let access = Access { align, ordering: ordering(order)?, scope: self.scope(scope)? };
        let (flags, is_elementwise, code) =
            (volatility(volatile), op & ELEMENTWISE != 0, op & !ELEMENTWISE);
        let op = match code.checked_sub(RmwOp::ALL.len() as u64) {
            Some(newer) => pick(&NEWER_UPDATES, newer, "atomic operation")?.1,
            None => RmwOp::ALL[code as usize],
        };
        if is_elementwise {
            let (update, operands) = (|access| Op::AtomicRmw(op, access), (address, Some(operand)));
            return Ok(self.lowering().elementwise(update, (access, flags), operands, ty));
        }
        Ok(self.builder().append(Op::AtomicRmw(op, access), ty, flags, &[address, operand]))
    }

    fn untyped_operand(&mut self, distance: u64) -> Result<Value> {
        let id = self.absolute(distance);
        if id as usize >= self.values.len() {
            return Err("an `atomicrmw` from before LLVM 13 uses a value that stands after it; \
                        give this module as text"
                .into());
        }
        self.defined_value(id)
    }

    pub(super) fn compare_exchange(&mut self, fields: &mut Fields) -> Result<Value> {
        let (address, [expected, new]) = (self.operand(fields)?, self.operand_pair(fields)?);
        let ty = self.type_of(expected);
        let [volatile, success, scope, failure, _weak] = fields.array()?;
        let align = self.access_alignment(fields.optional().unwrap_or(0), ty)?;
        let access = Access { align, ordering: ordering(success)?, scope: self.scope(scope)? };
        let op = Op::CmpXchg { access, failure: ordering(failure)? };
        let result = self.module.context.types.intern_struct(&[ty, Type::I1])?;
        Ok(self.builder().append(op, result, volatility(volatile), &[address, expected, new]))
    }

    pub(super) fn fence(&mut self, fields: &mut Fields) -> Result<Value> {
        let op = Op::Fence(ordering(fields.next()?)?, self.scope(fields.next()?)?);
        Ok(self.builder().plain(op, Type::VOID, &[]))
    }

    pub(super) fn va_arg(&mut self, fields: &mut Fields) -> Result<Value> {
        let pointer = self.value_type(fields.next()?)?;
        let (list, ty) = (self.operand_of_type(fields, pointer)?, self.value_type(fields.next()?)?);
        Ok(self.builder().plain(Op::VaArg, ty, &[list]))
    }

    fn scope(&self, field: u64) -> Result<Scope> {
        match self.scope_names.get(field as usize) {
            Some(name) => Ok(scope_named(name)?),
            // Before LLVM 5 there were two, without names.
            None => pick(&[Scope::Thread, Scope::System], field, "scope"),
        }
    }
}
