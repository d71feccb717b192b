//! A function's own side of the calling convention: its parameters and its result.

use ptxc_emitter::{Name, Opcode, Parameter};
use ptxc_ir::{
    AbiType, AddressSpace, Align, ByValue, CastOp, EntityRef, Extension, Flags, Op, ParameterFlags,
    Type, Value,
};
use ptxc_kernel_metadata::Features;

use super::Selector;
use super::block_memory::{Fill, STRAIGHT_LINE_BYTES};
use super::memory::Memory;
use super::pointer::Pointer;
use super::val::{Typed, Val};
use crate::abi;

impl Selector<'_> {
    pub fn receive_parameters(&mut self) {
        let signature = self.context.signature(self.function.signature);
        let has_objects = signature.parameters.iter().any(|abi| abi.by_value.is_some());
        let needs_address =
            if has_objects { self.objects_needing_an_address() } else { Vec::new() };
        let mut places = (0..).map(Name::Parameter);
        for (value, &abi) in self.body.parameters().zip(&signature.parameters) {
            let declared = match self.function.is_kernel() {
                true => Some(abi::kernel_parameter(self.types, abi, Align::ONE)),
                false => abi::device_parameter(self.types, self.options.convention, abi),
            };
            let memory = declared
                .and_then(|declared| Some(Memory::parameter(places.next()?, declared.align())));
            self.vals[value.index()] = match (memory, abi.by_value) {
                (Some(memory), None) => self.receive(memory, abi),
                (None, None) => Val::Undefined,
                (_, Some(object)) => {
                    let pointer =
                        self.receive_object(memory, object, value, needs_address[value.index()]);
                    self.pointer_as(pointer, abi.ty)
                }
            };
        }
        if let (Some(_), Some(place)) = (signature.variadic_after, places.next()) {
            self.variadic_arguments = self.load(Memory::parameter(place, 8), Type::PTR);
        }
    }

    /// Loads a parameter or a call's result.
    pub fn receive(&mut self, memory: Memory, abi: AbiType) -> Val {
        let Some(bits) = abi.ty.int_bits().filter(|_| abi::is_number(abi)) else {
            return self.load(memory, abi.ty);
        };
        let whole = (8 * self.types.size(abi.ty)) as u32;
        let loaded = self.load(memory, Type::int(whole));
        let val = self.resize(loaded, whole, bits, false);
        self.settle(val, abi.ty)
    }

    /// Stores an argument or the function's result.
    pub fn send(&mut self, name: Name, declared: Parameter, abi: AbiType, val: Val) {
        let memory = Memory::parameter(name, declared.align());
        match abi.ty.int_bits().filter(|_| abi::is_number(abi)) {
            Some(bits) => {
                let whole = 8 * declared.size() as u32;
                let val = self.resize(val, bits, whole, abi.extension == Extension::Sign);
                self.store(memory, Typed { val, ty: Type::int(whole) });
            }
            None => self.store(memory, Typed { val, ty: abi.ty }),
        }
    }

    /// Where a `byval` object is: left in `.param` space unless something needs more than that gives.
    fn receive_object(
        &mut self,
        memory: Option<Memory>,
        object: ByValue,
        parameter: Value,
        needs_address: bool,
    ) -> Pointer {
        let size = self.types.size(object.ty);
        let Some(memory) = memory else { return self.frame_slot(size, object.align) };
        let is_aligned = memory.align >= object.align;
        if !needs_address && is_aligned {
            return memory.pointer;
        }
        self.stack_is_reachable = true;
        let is_read_only = ParameterFlags::GRID_CONSTANT | ParameterFlags::READ_ONLY;
        if !self.function.is_kernel() && is_aligned {
            // Taking a device function's parameter's address moves it to local memory.
            let class = self.pointer_class(AddressSpace::LOCAL);
            let address =
                self.emit(Opcode::Mov.with(class.ty()), class, &[memory.pointer.base.into()]);
            return Pointer::in_register(address, AddressSpace::LOCAL);
        }
        if self.function.parameter(parameter.index()).flags.intersects(is_read_only)
            && is_aligned
            && self.needs.uses(Features::GRID_CONSTANT)
        {
            return memory.pointer;
        }
        let align = object.align.max(memory.align);
        let copy = Memory::new(self.frame_slot(size, align), align);
        if self.function.is_kernel() {
            self.fill_block(copy, Fill::Copy(memory), Val::Constant(size), false);
        } else {
            self.copy_object(copy, memory, size);
        }
        copy.pointer
    }

    /// For each parameter, whether it is used for anything but reading where `ld.param` can.
    fn objects_needing_an_address(&self) -> Vec<bool> {
        let (body, is_kernel) = (self.body, self.function.is_kernel());
        let parameters = &self.context.signature(self.function.signature).parameters;
        let mut needs_address = vec![false; body.parameters().len()];
        // The parameter that each pointer comes from, and its offset if that is constant.
        let mut origins = vec![None; body.value_count()];
        body.parameters()
            .for_each(|parameter| origins[parameter.index()] = Some((parameter, Some(0i64))));
        let instructions = || self.layout.order.iter().flat_map(|&block| body.instructions(block));
        // Only a kernel can index its parameters at run time.
        let derives = |value: Value| match body[value].op {
            Op::PtrAdd { .. } => {
                body[value].ty.is_scalar()
                    && (is_kernel || body.as_bits(body.operands(value)[1]).is_some())
            }
            Op::Cast(CastOp::AddrSpaceCast) => matches!(
                body[value].ty.address_space(),
                Some(AddressSpace::PARAMETER | AddressSpace::GENERIC)
            ),
            _ => false,
        };
        for &value in instructions().filter(|&&value| derives(value)) {
            let operands = body.operands(value);
            let step = match body[value].op {
                Op::PtrAdd { .. } => body.constant_step(value),
                _ => Some(0),
            };
            origins[value.index()] = origins[operands[0].index()].map(|(parameter, offset)| {
                (parameter, offset.zip(step).map(|(offset, step)| offset.wrapping_add(step)))
            });
        }
        for &value in instructions().filter(|&&value| !derives(value)) {
            for (index, operand) in body.operands(value).iter().enumerate() {
                let Some((parameter, offset)) = origins[operand.index()] else { continue };
                let Some(object) = parameters[parameter.index()].by_value else { continue };
                // ptxas crashes on an `ld.param` past the end, even one that never runs.
                let is_inside = |bytes: u64| {
                    offset.is_none_or(|at| {
                        (at as u64).saturating_add(bytes) <= self.types.size(object.ty)
                    })
                };
                needs_address[parameter.index()] |=
                    !self.bytes_read(value, index).is_some_and(is_inside);
            }
        }
        needs_address
    }

    /// How many bytes at least the instruction reads through an operand, if it can do so by `ld.param`
    /// and does nothing else with it.
    fn bytes_read(&self, instruction: Value, operand: usize) -> Option<u64> {
        let node = self.body[instruction];
        match node.op {
            _ if node.flags.contains(Flags::VOLATILE) => None,
            Op::Load(access) if !access.is_atomic() => Some(self.types.store_size(node.ty)),
            Op::MemCopy { .. } if operand == 1 => {
                let length = self.body.as_bits(self.body.operands(instruction)[2]);
                match self.function.is_kernel() {
                    true => Some(length.unwrap_or(0)),
                    false => length.filter(|&bytes| bytes <= STRAIGHT_LINE_BYTES),
                }
            }
            Op::Call(signature) => {
                let passed =
                    self.context.signature(signature).parameters[operand.checked_sub(1)?];
                passed.by_value.map(|object| self.types.size(object.ty))
            }
            _ => None,
        }
    }

    pub fn ret(&mut self, returned: Option<Value>) {
        let abi = self.context.signature(self.function.signature).result;
        if let (Some(returned), Some(declared)) =
            (returned, abi::device_parameter(self.types, self.options.convention, abi))
        {
            let val = self.val(returned);
            self.send(Name::Result, declared, abi, val);
        }
        self.out.push(Opcode::Ret, []);
    }
}
