//! Calls, returns and the stack.

use super::thread::{Frame, Lane};
use super::{BYTES_PER_STEP, Context};
use crate::error::{Result, fail};
use crate::memory::{function_at, read_element};
use crate::program::{Call, Function, Op, Place, Program, Slot, Variable};

const MAX_CALL_DEPTH: usize = 10_000;

/// An argument or a result on its way.
pub struct Value {
    pub bytes: Vec<u8>,
    /// A constant takes the size of whatever receives it.
    is_constant: bool,
}

impl Value {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, is_constant: false }
    }

    fn sized(&self, size: usize) -> Result<&[u8]> {
        let given = self.bytes.len();
        if given != size && !(self.is_constant && size < given) {
            fail!(InvalidCall, "a call passes {given} bytes where {size} are expected");
        }
        Ok(&self.bytes[..size])
    }
}

fn callee(program: &Program, address: u64) -> Result<&Function> {
    let Some(function) = function_at(address).and_then(|index| program.functions.get(index)) else {
        fail!(InvalidCall, "call to {address:#x}, which is not the address of a function");
    };
    let function = function.alias_of.map_or(function, |index| &program.functions[index]);
    if function.kernel.is_some() {
        fail!(InvalidCall, "call to `{}`, which is a kernel", function.name);
    }
    Ok(function)
}

fn place_of(variable: &Variable) -> Place {
    let Variable { slot, layout, in_register } = *variable;
    if in_register {
        Place::Register { slot, size: layout.size }
    } else {
        Place::Stack { base: slot, offset: 0, size: layout.size.unwrap_or(0) }
    }
}

impl<'m> Lane<'_, 'm> {
    /// Makes a frame for a function, with all but its parameters.
    fn enter(&mut self, context: &mut Context<'m>, function: &'m Function) -> Result<()> {
        let (caller, used_before) = (self.frame, self.frame_bytes());
        self.callers.push(caller);
        self.frame = Frame::new(function, caller.end_of_registers(), self.stack.top());
        self.initialise_registers();
        self.place_variables(context, used_before)
    }

    /// Fills the slots that differ from one frame of a function to the next.
    pub fn place_variables(&mut self, context: &mut Context<'m>, used_before: usize) -> Result<()> {
        let function = self.frame.function;
        for &(slot, special) in &function.specials {
            self.set(slot, special.read(&context.geometry, &self.position).into());
        }
        for &(slot, variable) in &function.shared_variables {
            self.set(slot, context.shared_addresses[variable]);
        }
        for variable in function.locals.iter().chain(&function.results).filter(|v| !v.in_register) {
            let size = variable.layout.size.unwrap_or(0);
            let address = self.stack.push(size.into(), variable.layout.align)?;
            self.set(variable.slot, address);
        }
        self.frame.stack_after = self.stack.top();
        self.pay_for_growth(context, used_before)
    }

    pub fn frame_bytes(&self) -> usize {
        self.frame.end_of_registers() * size_of::<u64>()
            + size_of_val(&self.callers[..])
            + self.stack.size()
    }

    fn pay_for_growth(&self, context: &mut Context<'m>, used_before: usize) -> Result<()> {
        let limit = context.frame_bytes_per_thread;
        if self.frame_bytes() > limit {
            fail!(ResourceLimit, "a thread's registers and stack take more than {limit} bytes");
        }
        context.spend((self.frame_bytes() - used_before) / BYTES_PER_STEP)
    }

    pub fn call(&mut self, context: &mut Context<'m>, call: &Call) -> Result<()> {
        let function = callee(context.program, self.get(call.callee))?;
        let mut arguments = Vec::with_capacity(call.arguments.len());
        let mut passed_bytes = 0;
        for &place in &call.arguments {
            let value = self.read_place(place)?;
            passed_bytes += value.bytes.len();
            if passed_bytes > context.frame_bytes_per_thread {
                fail!(ResourceLimit, "the arguments of a call do not fit on the stack");
            }
            arguments.push(value);
        }
        context.spend(arguments.len() + passed_bytes / BYTES_PER_STEP)?;
        if function.ops.is_empty() {
            let result = self.call_runtime(context, &function.name, &arguments)?;
            return call.results.iter().try_for_each(|&place| self.write_place(place, &result));
        }
        let is_variadic = function.parameters.last().is_some_and(|last| last.layout.size.is_none());
        if is_variadic && arguments.len() + 1 == function.parameters.len() {
            arguments.push(Value::new(Vec::new()));
        }
        if arguments.len() != function.parameters.len()
            || call.results.len() != function.results.len()
        {
            fail!(InvalidCall, "`{}` has another number of parameters or results", function.name);
        }
        if self.callers.len() >= MAX_CALL_DEPTH {
            fail!(ResourceLimit, "calls are nested more than {MAX_CALL_DEPTH} deep");
        }
        let call_line = self.line();
        self.enter(context, function)
            .and_then(|()| self.receive(&arguments))
            .map_err(|error| error.at_line(call_line))
    }

    fn receive(&mut self, arguments: &[Value]) -> Result<()> {
        let function = self.frame.function;
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            let size = parameter.layout.size.map_or(argument.bytes.len(), |size| size as usize);
            let bytes = argument.sized(size)?;
            let contents = if parameter.in_register {
                read_element(bytes)
            } else {
                self.stack.push_bytes(bytes, parameter.layout.align)?
            };
            self.set(parameter.slot, contents);
        }
        self.frame.stack_after = self.stack.top();
        Ok(())
    }

    /// Returns from a function, or ends the thread.
    pub fn leave(&mut self, context: &mut Context<'m>) -> Result<()> {
        let Some(caller) = self.callers.pop() else { return self.exit(context) };
        let Frame { function, stack_before, .. } = self.frame;
        let results = function.results.iter().map(|result| self.read_place(place_of(result)));
        let results = results.collect::<Result<Vec<_>>>()?;
        self.stack.pop_to(stack_before);
        self.frame = caller;
        if let Op::Call(call) = &caller.function.ops[caller.next - 1] {
            for (&place, result) in call.results.iter().zip(&results) {
                self.write_place(place, result)?;
            }
        }
        Ok(())
    }

    fn stack_bytes(&mut self, base: Slot, offset: u32, size: u32) -> Result<&mut [u8]> {
        if size == 0 {
            return Ok(&mut []);
        }
        let address = self.get(base).wrapping_add(offset.into());
        match self.stack.get(address, size as usize) {
            Some(bytes) => Ok(bytes),
            None => fail!(OutOfBounds, "a parameter of a call is no longer on the stack"),
        }
    }

    fn read_place(&mut self, place: Place) -> Result<Value> {
        Ok(match place {
            Place::Register { slot, size } => Value {
                bytes: self.get(slot).to_le_bytes()[..size.unwrap_or(8) as usize].to_vec(),
                is_constant: size.is_none(),
            },
            Place::Stack { base, offset, size } => {
                Value::new(self.stack_bytes(base, offset, size)?.to_vec())
            }
        })
    }

    fn write_place(&mut self, place: Place, value: &Value) -> Result<()> {
        match place {
            Place::Register { slot, size } => {
                self.set(slot, read_element(value.sized(size.unwrap_or(8) as usize)?))
            }
            Place::Stack { base, offset, size } => {
                self.stack_bytes(base, offset, size)?.copy_from_slice(value.sized(size as usize)?)
            }
        }
        Ok(())
    }

    pub fn alloca(
        &mut self,
        context: &mut Context<'m>,
        target: Slot,
        size: Slot,
        align: u32,
    ) -> Result<()> {
        let used_before = self.frame_bytes();
        let size = self.get(size);
        let address = self.stack.push(size, align)?;
        self.set(target, address);
        self.pay_for_growth(context, used_before)
    }

    pub fn restore_stack(&mut self, source: Slot) -> Result<()> {
        let top = u64::from(self.get(source) as u32);
        if !(self.frame.stack_after..=self.stack.top()).contains(&top) {
            fail!(
                UndefinedBehavior,
                "{top:#x} is not a live result of this function's `stacksave`"
            );
        }
        self.stack.pop_to(top);
        Ok(())
    }
}
