//! Calls of functions, intrinsics and inline assembly.

use ptxc_ir::{Builder, Flags, InlineAsm, Op, Type, Value};

use super::attributes::Place;
use super::outline::is_special;
use super::scanner::unescape;
use super::types::common_type;
use super::{Global, Parser};
use crate::error::{At, Result};
use crate::lower::attributes::{ValueAttributes, call_flags};
use crate::lower::{CallSite, Callee, IntrinsicCallee, Lowering, tidy_constraints};

impl Parser<'_> {
    /// What follows `call` or `invoke`.
    pub(super) fn call(&mut self) -> Result<Value> {
        let mut flags = self.flags();
        let mut result_attributes = ValueAttributes::default();
        if common_type(&self.scanner).is_none() {
            self.calling_convention()?;
            result_attributes = self.value_attributes(Place::Result)?;
        }
        let result = self.ty()?;
        let variadic_after =
            if self.scanner.peek() == b'(' { self.fixed_parameter_count()? } else { None };
        let offset = self.scanner.offset();
        let callee = self.callee()?;
        if let Callee::Intrinsic(IntrinsicCallee::Debug(kind)) = callee
            && self.debug.keeps_nodes()
        {
            return self.debug_call(kind);
        }
        self.arguments(callee)?;
        flags |= call_flags(self.call_attributes()?);
        if self.scanner.peek() == b'[' {
            callee.check_operand_bundles().at(self.scanner.offset())?;
            self.assumption_bundles()?;
        }

        let site = CallSite { result, result_attributes, variadic_after, flags };
        let block = self.block.unwrap_or(self.body.entry());
        let builder = Builder { body: &mut self.body, block, location: self.location };
        let mut lowering = Lowering { context: &mut self.module.context, builder };
        lowering.any_call(callee, site, &mut self.call_scratch).at(offset)
    }

    fn assumption_bundles(&mut self) -> Result<()> {
        self.scanner.expect(b'[')?;
        let mut is_first = true;
        while self.scanner.next_item(std::mem::take(&mut is_first), b']')? {
            let tag = self.scanner.string()?;
            if !Lowering::is_useful_bundle(&tag) {
                self.scanner.skip_brackets()?;
                continue;
            }
            let mut operands = Vec::new();
            self.scanner.expect(b'(')?;
            while self.scanner.next_item(operands.is_empty(), b')')? {
                operands.push(self.operand()?);
            }
            self.lowering().assume_bundle(&tag, &operands);
        }
        Ok(())
    }

    /// Of the parameters of a function type, how many precede a `...`.
    fn fixed_parameter_count(&mut self) -> Result<Option<u32>> {
        self.scanner.expect(b'(')?;
        let mut count = 0;
        while self.scanner.next_item(count == 0, b')')? {
            if self.scanner.eat_word("...") {
                self.scanner.expect(b')')?;
                return Ok(Some(count));
            }
            self.scanner.skip_item()?;
            count += 1;
        }
        Ok(None)
    }

    fn callee(&mut self) -> Result<Callee> {
        if self.scanner.eat_word("asm") {
            return self.inline_asm();
        }
        if self.scanner.peek() != b'@' {
            return self.value(Type::PTR).map(Callee::Function);
        }
        let start = self.scanner;
        let name = self.scanner.name(b'@')?;
        match self.globals.get(name) {
            Some(Global::Intrinsic(intrinsic)) => Ok(Callee::Intrinsic(intrinsic)),
            _ if is_special(name) => {
                let context = &mut self.module.context;
                let intrinsic =
                    IntrinsicCallee::named(&name.spelling(), context).at(start.offset())?;
                *self.globals.entry(name) = Some(Global::Intrinsic(intrinsic));
                Ok(Callee::Intrinsic(intrinsic))
            }
            Some(Global::Symbol(symbol, _)) => Ok(Callee::Function(
                self.body.constant(Op::Address { symbol, offset: 0 }, Type::PTR),
            )),
            None => Err(start.fault(format!("`@{name}` is never defined"))),
        }
    }

    fn inline_asm(&mut self) -> Result<Callee> {
        let effects =
            if self.scanner.eat_word("sideeffect") { Flags::SIDE_EFFECTS } else { Flags::empty() };
        for keyword in ["alignstack", "inteldialect", "unwind"] {
            self.scanner.eat_word(keyword);
        }
        let template = self.scanner.raw_string()?;
        self.scanner.expect(b',')?;
        let written = [template, self.scanner.raw_string()?];
        let id = *self.assembly.entry(written).or_insert_with(|| {
            let [template, mut constraints] =
                written.map(|raw| String::from_utf8_lossy(&unescape(raw)).into_owned());
            tidy_constraints(&mut constraints);
            self.module.context.intern_asm(&InlineAsm { template, constraints })
        });
        Ok(Callee::Asm(id, effects))
    }

    fn arguments(&mut self, callee: Callee) -> Result<()> {
        self.call_scratch.clear();
        self.scanner.expect(b'(')?;
        let mut is_first = true;
        while self.scanner.next_item(std::mem::take(&mut is_first), b')')? {
            if self.scanner.eat_word("metadata") {
                if callee.reads_metadata() && self.scanner.eat(b'!') {
                    self.call_scratch.strings.push(self.scanner.string()?.into_owned());
                }
                self.scanner.skip_item()?;
                continue;
            }
            let type_offset = self.scanner.offset();
            let ty = self.value_type()?;
            if self.may_be_at_attribute() {
                let attributes = self.value_attributes(Place::Argument { type_offset })?;
                self.call_scratch.attributes.push(attributes);
            } else {
                self.call_scratch.attributes.push(ValueAttributes::default());
            }
            let value = self.value(ty)?;
            self.call_scratch.arguments.push(value);
        }
        Ok(())
    }
}
