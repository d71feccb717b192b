//! Calls of functions, intrinsics and inline assembly.

use ptxc_ir::{Flags, InlineAsm, Value};

use super::constant::Meaning;
use super::record::{self, Fields, Kept};
use super::types::FunctionType;
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::attributes::{ValueAttributes, call_flags};
use crate::lower::{CallScratch, CallSite, Callee, IntrinsicCallee, Lowering, tidy_constraints};

const OLDEST_INLINE_ASM: u32 = 23;
const OLD_INLINE_ASM: u32 = 28;
const INLINE_ASM: u32 = 30;

/// An `llvm.*` function. It is looked up when first called, as an unknown one may go unused.
pub(super) enum Declared {
    Unresolved(String),
    Resolved(IntrinsicCallee),
}

impl Decoder {
    pub(super) fn call(&mut self, fields: &mut Fields) -> Result<Value> {
        const EXPLICIT_TYPE: u64 = 1 << 15;
        const HAS_FLAGS: u64 = 1 << 17;
        let [attributes, bits] = fields.array()?;
        if bits & EXPLICIT_TYPE == 0 {
            return Err(corrupt("a call does not state its type"));
        }
        let flags = if bits & HAS_FLAGS == 0 { 0 } else { fields.next()? };
        self.call_from_type(attributes, record::fast_math_flags(flags), fields)
    }

    /// The part that `call` and `invoke` share: a function type, a callee and arguments.
    pub(super) fn call_from_type(
        &mut self,
        attribute_list: u64,
        flags: Flags,
        fields: &mut Fields,
    ) -> Result<Value> {
        let ty = self.function_type(fields.next()?)?;
        let callee = self.callee(fields)?;
        if let Callee::Intrinsic(IntrinsicCallee::Debug(kind)) = callee
            && self.debug.keeps_nodes()
        {
            self.debug_call(kind, *fields)?;
        }
        for bundle in std::mem::take(&mut self.locals.bundles) {
            callee.check_operand_bundles()?;
            self.assumption_bundle(Fields(&bundle))?;
        }
        let mut scratch = std::mem::take(&mut self.call_scratch);
        let has_metadata = self.arguments(&ty, callee, fields, &mut scratch)?;
        scratch.attributes.resize(scratch.arguments.len(), ValueAttributes::default());
        // Places in a list count metadata too. No attribute matters on a call that has any.
        let described = if has_metadata { &mut [][..] } else { &mut scratch.attributes[..] };
        let stated = self.stated_attributes(attribute_list, &ty.parameters, described)?;
        let site = CallSite {
            result: ty.result,
            result_attributes: stated.result,
            variadic_after: ty.is_variadic.then_some(ty.parameters.len() as u32),
            flags: flags | call_flags(stated.function.flags),
        };
        let value = self.lowering().any_call(callee, site, &mut scratch)?;
        self.call_scratch = scratch;
        Ok(value)
    }

    fn assumption_bundle(&mut self, mut fields: Fields) -> Result<()> {
        let tag = self.bundle_tags.get(fields.next()? as usize);
        if let Some(tag) = tag.filter(|tag| Lowering::is_useful_bundle(tag)).cloned() {
            let mut operands = Vec::new();
            while !fields.is_empty() {
                operands.push(self.operand(&mut fields)?);
            }
            self.lowering().assume_bundle(&tag, &operands);
        }
        Ok(())
    }

    fn callee(&mut self, fields: &mut Fields) -> Result<Callee> {
        let id = self.absolute({ *fields }.next()?);
        let callee = match self.values.get(id as usize).map(|slot| slot.meaning) {
            Some(Meaning::Intrinsic(index)) => Callee::Intrinsic(self.intrinsic(index)?),
            Some(Meaning::Constant(record, _))
                if matches!(record.code, OLDEST_INLINE_ASM | OLD_INLINE_ASM | INLINE_ASM) =>
            {
                self.inline_asm(record)?
            }
            _ => return self.operand(fields).map(Callee::Function),
        };
        fields.next().map(|_| callee)
    }

    fn intrinsic(&mut self, index: usize) -> Result<IntrinsicCallee> {
        let callee = match &self.intrinsics[index] {
            Declared::Resolved(callee) => return Ok(*callee),
            Declared::Unresolved(name) => IntrinsicCallee::named(name, &mut self.module.context)?,
        };
        self.intrinsics[index] = Declared::Resolved(callee);
        Ok(callee)
    }

    fn inline_asm(&mut self, record: Kept) -> Result<Callee> {
        let mut fields = Fields(self.pool.operands(record));
        self.budget.spend(fields.0.len() / 8)?;
        if record.code == INLINE_ASM {
            let _function_type = fields.next()?;
        }
        let effects = if fields.next()? & 1 == 0 { Flags::empty() } else { Flags::SIDE_EFFECTS };
        let mut string = || fields.next().and_then(|length| fields.take(length)).map(record::text);
        let mut asm = InlineAsm { template: string()?, constraints: string()? };
        tidy_constraints(&mut asm.constraints);
        Ok(Callee::Asm(self.module.context.intern_asm(&asm), effects))
    }

    /// Whether any of them is metadata.
    fn arguments(
        &mut self,
        ty: &FunctionType,
        callee: Callee,
        fields: &mut Fields,
        scratch: &mut CallScratch,
    ) -> Result<bool> {
        scratch.clear();
        for &parameter in &ty.parameters {
            if !self.is_metadata_type(parameter)? {
                let ty = self.value_type(parameter)?;
                scratch.arguments.push(self.operand_of_type(fields, ty)?);
                continue;
            }
            let node = self.absolute(fields.next()?);
            if callee.reads_metadata() {
                let text = self.metadata.text(node.into()).unwrap_or_default();
                self.budget.spend(text.len())?;
                scratch.strings.push(text.to_vec());
            }
        }
        let has_metadata = scratch.arguments.len() < ty.parameters.len();
        while ty.is_variadic && !fields.is_empty() {
            scratch.arguments.push(self.operand(fields)?);
        }
        Ok(has_metadata)
    }
}
