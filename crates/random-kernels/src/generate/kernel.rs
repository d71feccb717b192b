//! The kernel's parameters, buffers and prologue.
//!
//! Each thread has a window of its own in each buffer and in shared memory.

use super::memory::COMMUTING_ATOMICS;
use super::{Generator, Known};
use crate::program::{Block, Function, Global, Op, Operand, Storage};
use crate::types::{GENERIC, GLOBAL, I8, I32, I64, SHARED, Type};
use crate::value::Value;

/// The buffers, in the order of the globals and of the kernel's parameters.
const INPUT: usize = 0;
const WORK: usize = 1;
const OUTPUT: usize = 2;
/// All threads update these with atomics that commute, and ignore the results.
pub const COUNTERS: usize = 3;

pub const WORK_WINDOW: usize = 64;
pub const OUTPUT_WINDOW: usize = 1024;

impl Generator {
    pub(super) fn kernel(&mut self) {
        self.program.threads = if self.percent(2) { 64 } else { self.one_of(&[4, 4, 4, 8]) };
        self.program.has_short_pointers = self.percent(25);
        self.body.blocks.push(Block::default());
        self.prologue();
        self.body.budget = self.one_of(&[4, 8, 12, 16, 24, 32]);
        self.statements(self.body.budget);
        self.observe_unused(0);
        if self.percent(30) {
            (self.body.team, self.body.may_fail) = (None, true);
            self.array_loop();
        }
        let attributes = match (self.percent(50), self.program.threads) {
            (false, _) => "",
            (_, 4) => r#""nvvm.reqntid"="4" "#,
            (_, 8) => r#""nvvm.maxntid"="2,4" "#,
            _ => r#""nvvm.maxntid"="64" "#,
        };
        let blocks = std::mem::take(&mut self.body.blocks);
        let kernel = Function {
            linkage: "ptx_kernel ",
            attributes,
            result: Type::Void,
            is_deleted: false,
            blocks,
        };
        self.program.functions.push(kernel);
    }

    fn prologue(&mut self) {
        let threads = self.program.threads;
        let mut buffers = self.buffer_parameters();
        let storage = Storage::Variable { space: SHARED, initializer: None };
        let shared = self.add_global(I8.array(threads * WORK_WINDOW), false, storage);
        buffers.push(Operand::constant(&Type::Pointer(SHARED), shared));

        let thread = self.define(Op::ThreadIndex, &I32, []);
        self.body.output = Some(self.window(&buffers[OUTPUT], thread.clone(), OUTPUT_WINDOW));
        let input = self.window(&buffers[INPUT], thread.clone(), WORK_WINDOW);
        // Only these loads see the input, since later code may store through any pointer in scope.
        self.keep_pointer(input.clone(), WORK_WINDOW);
        for ty in [self.integers.clone(), self.floats.clone()].concat() {
            self.variable(&ty);
        }
        self.body.scope.retain(|known| known.operand != input);

        let alias = self.argument_of(&buffers[WORK].ty, Value::start_of(WORK));
        let uses_shared = self.percent(50);
        for memory in
            [&buffers[WORK], &alias].into_iter().chain(buffers.last().filter(|_| uses_shared))
        {
            let window = self.window(memory, thread.clone(), WORK_WINDOW);
            if memory.ty == Type::Pointer(SHARED) {
                let operands = [window.clone(), input.clone(), Operand::splat(&I64, WORK_WINDOW)];
                self.emit(Op::Copy("memcpy"), &Type::Void, operands);
            }
            self.keep_pointer(window, WORK_WINDOW);
        }
        let room = threads * WORK_WINDOW;
        self.body.input = Some(Known { operand: buffers[INPUT].clone(), room });
        let value = self.one_of(&[0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 19]);
        self.body.count = Some((self.argument_of(&I32, Value::splat(&I32, value)), value));
        self.uniform_parameters();
        let (counters, exchanges) =
            (buffers[COUNTERS].clone(), [WORK, buffers.len() - 1].map(|at| buffers[at].clone()));
        self.gather_block(thread, counters, exchanges);
    }

    fn buffer_parameters(&mut self) -> Vec<Operand> {
        let (threads, ty) = (self.program.threads, Type::Pointer(self.one_of(&[GENERIC, GLOBAL])));
        let contents = [
            (self.random_bytes(threads * WORK_WINDOW), "noalias readonly "),
            (self.random_bytes(threads * WORK_WINDOW), "align 16 "),
            (vec![0; threads * OUTPUT_WINDOW], "noalias "),
            (self.random_bytes(COMMUTING_ATOMICS * 4), "noundef "),
        ];
        let add = |(index, (bytes, attributes)): (usize, (Vec<u8>, _))| {
            let buffer =
                self.add_global(I8.array(bytes.len()), index == INPUT, Storage::Buffer(bytes));
            let parameter = self.argument_of(&ty, buffer);
            if self.percent(60) {
                self.body.blocks[0].parameters[index].attributes = attributes;
            }
            parameter
        };
        contents.into_iter().enumerate().map(add).collect()
    }

    fn uniform_parameters(&mut self) {
        for _ in 0..self.rng.usize(..3) {
            let ty = self.memory_type(16);
            let value = self.constant_value(&ty);
            let parameter = self.argument_of(&ty, value);
            self.keep(parameter);
        }
        if self.percent(10) {
            let ty = self.aggregate_type(1);
            let storage = Storage::Buffer(self.random_bytes(ty.size()));
            let original = self.add_global(ty.clone(), true, storage);
            self.program.arguments.push(original);
            self.receive_copy(&ty);
        }
    }

    fn add_global(&mut self, ty: Type, is_constant: bool, storage: Storage) -> Value {
        self.program.globals.push(Global { ty, align: 16, is_constant, storage });
        Value::start_of(self.program.globals.len() - 1)
    }

    fn argument_of(&mut self, ty: &Type, value: Value) -> Operand {
        self.program.arguments.push(value);
        self.add_parameter(0, ty)
    }

    pub(super) fn window(&mut self, memory: &Operand, thread: Operand, size: usize) -> Operand {
        self.indirect_element(memory, I8.array(size), thread, self.program.threads)
    }

    /// Noise, mixed with boundary values of the program's types.
    fn random_bytes(&mut self, size: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < size {
            let ty = self.memory_type(8).lane().clone();
            let count = if ty.bits().is_multiple_of(8) { 8 / ty.stored_size() } else { 0 };
            let word = ty.vector(count);
            let mut chunk = match count > 0 && self.percent(60) {
                true => self.constant_value(&word).pack(&word).to_bytes_le(),
                false => self.rng.u64(..).to_le_bytes().to_vec(),
            };
            chunk.resize(8, 0);
            bytes.extend(chunk);
        }
        bytes.truncate(size);
        bytes
    }
}
