//! The caller's side of the calling convention, and variadic arguments.

use ptxc_emitter::RegisterClass::B64;
use ptxc_emitter::{Name, Operand};
use ptxc_ir::{
    AbiType, AddressSpace, Align, BinaryOp, Flags, Refusal, Signature, SignatureId, Type, Value,
    limits,
};

use super::Selector;
use super::block_memory::{Fill, STRAIGHT_LINE_BYTES};
use super::memory::Memory;
use super::val::{Typed, Val};
use crate::abi;
use crate::prepare::resolve_alias;

const POINTER_ALIGN: Align = Align::of_offset(8);

impl<'a> Selector<'a> {
    pub fn call(&mut self, call: Value, signature: SignatureId) -> Val {
        let written = self.context.signature(signature);
        let operands = self.body.operands(call);
        let (callee, signature) = self.callee(call, written);
        let (fixed, rest) = operands[1..].split_at(signature.fixed_parameters().len());
        let rest = signature
            .variadic_after
            .map(|_| self.spill_arguments(rest, &written.parameters[fixed.len()..]));

        self.out.open_call(abi::device_signature(self.types, self.options.convention, signature));
        let mut places = (0..).map(Name::Argument);
        for ((&argument, &abi), at_call) in
            fixed.iter().zip(signature.fixed_parameters()).zip(&written.parameters)
        {
            let Some((declared, place)) =
                abi::device_parameter(self.types, self.options.convention, abi)
                    .and_then(|declared| Some((declared, places.next()?)))
            else {
                continue;
            };
            let argument = self.typed(argument);
            match at_call.by_value.or(abi.by_value).filter(|_| abi.by_value.is_some()) {
                Some(object) => {
                    let source = self.memory(argument, object.align, Flags::empty());
                    self.copy_object(
                        Memory::parameter(place, declared.align()),
                        source,
                        declared.size(),
                    );
                }
                None => self.send(place, declared, abi, argument.val),
            }
        }
        if let (Some(val), Some(place)) = (rest, places.next()) {
            self.store(Memory::parameter(place, 8), Typed { val, ty: Type::PTR });
        }
        self.out.call(callee);
        let result = abi::device_parameter(self.types, self.options.convention, signature.result)
            .map_or(Val::Undefined, |declared| {
                self.receive(
                    Memory::parameter(Name::CallResult, declared.align()),
                    signature.result,
                )
            });
        self.out.close_call();
        result
    }

    /// What is called, and with which signature. ptxas checks a direct call against the function's
    /// declaration, so one that disagrees with it goes through a register.
    fn callee(&mut self, call: Value, written: &'a Signature) -> (Operand, &'a Signature) {
        let context = self.context;
        if let Some((id, 0)) =
            self.body.direct_callee(call).map(|id| resolve_alias(&context.symbols, id))
            && let (Some(function), Some(symbol)) =
                (context.symbols[id].as_function(), self.declarations.symbols[id])
            && context.signature(function.signature).accepts(written)
        {
            return (symbol.into(), context.signature(function.signature));
        }
        let address = self.val(self.body.operands(call)[0]);
        (self.register(address, B64).into(), written)
    }

    /// Copies without a loop, since `.param` space outside a kernel cannot be indexed.
    pub fn copy_object(&mut self, target: Memory, source: Memory, size: u64) {
        if size > limits::VALUE_BYTES {
            self.refuse_with(Refusal::limit(format!(
                "a `byval` argument is larger than the limit of {} bytes",
                limits::VALUE_BYTES
            )));
            return;
        }
        for offset in (0..size).step_by(STRAIGHT_LINE_BYTES as usize) {
            self.fill_straight(
                target,
                Fill::Copy(source),
                Val::Constant(offset),
                STRAIGHT_LINE_BYTES.min(size - offset),
            );
        }
    }

    /// Lays the arguments after a `...` out in the frame, each at its own alignment.
    fn spill_arguments(&mut self, arguments: &[Value], types: &[AbiType]) -> Val {
        if arguments.is_empty() {
            return Val::ZERO;
        }
        let stored_type = |abi: &AbiType| abi.by_value.map_or(abi.ty, |object| object.ty);
        let (mut size, mut align) = (0, POINTER_ALIGN);
        let mut place = |abi: &AbiType| {
            let own = self.types.align(stored_type(abi));
            let offset = own.round_up(size);
            (size, align) = (offset + self.types.size(stored_type(abi)), align.max(own));
            offset
        };
        let offsets: Vec<_> = types.iter().map(&mut place).collect();
        let buffer = Memory::new(self.frame_slot(size, align), align);
        if self.refusal.is_some() {
            return Val::Undefined;
        }
        for ((&argument, abi), offset) in arguments.iter().zip(types).zip(offsets) {
            let argument = self.typed(argument);
            match abi.by_value {
                Some(object) => {
                    let source = self.memory(argument, object.align, Flags::empty());
                    self.copy_object(buffer.at(offset), source, self.types.size(object.ty));
                }
                None => self.store(buffer.at(offset), argument),
            }
        }
        self.pointer_as(buffer.pointer, Type::PTR)
    }

    /// A `va_list` is one generic pointer, to the next argument.
    pub fn set_argument_list(&mut self, list: Typed, next: Val) {
        let memory = self.writable_memory(list, POINTER_ALIGN, Flags::empty());
        self.store(memory, Typed { val: next, ty: Type::PTR });
    }

    pub fn argument_list(&mut self, list: Typed) -> Val {
        let memory = self.memory(list, POINTER_ALIGN, Flags::empty());
        self.load(memory, Type::PTR)
    }

    /// `va_arg`
    pub fn next_argument(&mut self, list: Typed, ty: Type) -> Val {
        let (align, next) = (self.types.align(ty), self.argument_list(list));
        let bumped = self.int_binary_constant(BinaryOp::Add, 64, next, align.bytes() - 1);
        let aligned =
            self.int_binary_constant(BinaryOp::And, 64, bumped, align.bytes().wrapping_neg());
        let memory = Memory::new(self.pointer(aligned, AddressSpace::GENERIC), align);
        self.set_argument_list(list, Val::Pointer(memory.at(self.types.size(ty)).pointer));
        self.load(memory, ty)
    }
}
