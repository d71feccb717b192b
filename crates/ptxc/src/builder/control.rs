//! Calls and control flow.

use ptxc_ir::{self as ir, Flags, IntrinsicName, Op};
use rustc_hash::FxHashSet;

use super::{Block, Function, FunctionBuilder, Type, Value};

/// What to do with a loop, as with `#pragma unroll`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unrolling {
    /// Keep it as it is.
    Never,
    /// Unroll it completely, if its number of trips is known.
    Full,
    /// Make so many copies of its body.
    By(u16),
}

/// Calls.
impl FunctionBuilder<'_> {
    /// Calls a function. The result's type is `VOID` if it returns nothing.
    #[track_caller]
    pub fn call(&mut self, callee: Function, arguments: &[Value]) -> Value {
        match self.prepare_call(callee, arguments) {
            (_, ty, _) if ty.is_aggregate() => {
                self.refuse("a function with several results needs `call_with_results`")
            }
            (op, ty, operands) => self.append(op, ty, &operands),
        }
    }

    /// Calls a function, and gives as many values as it has results.
    #[track_caller]
    pub fn call_with_results(&mut self, callee: Function, arguments: &[Value]) -> Vec<Value> {
        let (op, ty, operands) = self.prepare_call(callee, arguments);
        self.append_any(op, ty, &operands)
    }

    #[track_caller]
    fn prepare_call(
        &mut self,
        callee: Function,
        arguments: &[Value],
    ) -> (Op, ir::Type, Vec<Value>) {
        let address = self.address(callee.0, callee.1);
        let context = &self.module.module.ir.context;
        let function = context.symbols.get(callee.1).and_then(ir::Symbol::as_function);
        // Another module's function has been refused, and anything will do in its place.
        let Some(&ir::Function { signature, .. }) = function else {
            return (Op::Freeze, ir::Type::I32, vec![address]);
        };
        let result = context.signature(signature).result.ty;
        (Op::Call(signature), result, [&[address], arguments].concat())
    }

    /// Appends an operation with no result, one, or a structure of them.
    #[track_caller]
    fn append_any(&mut self, op: Op, ty: ir::Type, operands: &[Value]) -> Vec<Value> {
        if ty.is_aggregate() {
            return self.append_with_results(op, ty, operands);
        }
        let value = self.append(op, ty, operands);
        if ty == ir::Type::VOID { Vec::new() } else { vec![value] }
    }

    /// Calls one of LLVM's intrinsics, such as `llvm.sqrt` or `llvm.nvvm.shfl.sync.down.f32`.
    /// Outside `llvm.nvvm.*`, a name needs no type suffix.
    #[track_caller]
    pub fn intrinsic(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        match self.intrinsic_op(name) {
            Ok(op) => self.append(op, result.0, arguments),
            Err(stand_in) => stand_in,
        }
    }

    /// Calls an intrinsic that has several results, such as `mma` or `llvm.uadd.with.overflow`.
    #[track_caller]
    pub fn intrinsic_with_results(
        &mut self,
        name: &str,
        results: &[Type],
        arguments: &[Value],
    ) -> Vec<Value> {
        let ty = self.module.structure(results);
        match self.intrinsic_op(name) {
            Ok(op) if ty.is_aggregate() => self.append_with_results(op, ty, arguments),
            Ok(_) => vec![self.poison(Type::I32); results.len()],
            Err(stand_in) => vec![stand_in; results.len()],
        }
    }

    #[track_caller]
    fn intrinsic_op(&mut self, name: &str) -> Result<Op, Value> {
        match (self.context().intern_nvvm(name), IntrinsicName::parse(name)) {
            (Some(id), _) => Ok(Op::Nvvm(id, ir::ValueRange::FULL)),
            (_, Some(IntrinsicName::Operation(intrinsic))) => Ok(Op::Intrinsic(intrinsic)),
            _ => Err(self.refuse(&format!("`{name}` is not an intrinsic that the builder knows"))),
        }
    }

    /// Inline PTX with LLVM's operands and constraints, as in `"mov.u32 $0, $1;"` and `"=r,r"`.
    /// It is taken to have side effects.
    #[track_caller]
    pub fn inline_assembly(
        &mut self,
        template: &str,
        constraints: &str,
        results: &[Type],
        inputs: &[Value],
    ) -> Vec<Value> {
        let asm =
            ir::InlineAsm { template: template.to_owned(), constraints: constraints.to_owned() };
        let op = Op::Asm(self.context().intern_asm(&asm));
        let position = self.body.instructions(self.block).len();
        let ty = self.module.result_type(results);
        let mut values = self.append_any(op, ty, inputs);
        let call = self.body.instructions(self.block)[position];
        self.body[call].flags = Flags::SIDE_EFFECTS;
        values.resize(results.len(), Value(self.owner, call));
        values
    }
}

/// The ends of blocks.
impl FunctionBuilder<'_> {
    /// Ends the block by going to another.
    #[track_caller]
    pub fn jump(&mut self, target: Block) {
        let target = self.own_block(target);
        self.append(Op::Jump(target, ir::Unroll::Default), ir::Type::VOID, &[]);
    }

    /// Ends the block by going to one of two others.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        let targets = [self.own_block(if_true), self.own_block(if_false)];
        self.append(Op::Branch(targets, ir::Unroll::Default), ir::Type::VOID, &[condition]);
    }

    /// Ends the block by going to that of the case that an integer equals, or else to `default`.
    /// Each case is wrapped to the integer's type, and they must all differ.
    #[track_caller]
    pub fn switch(&mut self, tested: Value, cases: &[(i128, Block)], default: Block) {
        let (mut operands, mut targets) = (vec![tested], vec![self.own_block(default)]);
        let ty = self.type_of(tested);
        let unused_bits = 128_u32.saturating_sub(ty.0.int_bits().unwrap_or(128));
        let mut seen = FxHashSet::default();
        for &(case, target) in cases {
            if !seen.insert(case << unused_bits) {
                self.refuse(&format!("a switch has the case {case} twice"));
            }
            operands.push(self.int(ty, case));
            targets.push(self.own_block(target));
        }
        let targets = self.body.block_list(&targets);
        self.append(Op::Switch(targets), ir::Type::VOID, &operands);
    }

    /// Ends the block by returning.
    #[track_caller]
    pub fn ret(&mut self, value: Option<Value>) {
        self.ret_all(value.as_slice());
    }

    /// Ends the block by returning a value for each of the function's results.
    #[track_caller]
    pub fn ret_all(&mut self, values: &[Value]) {
        if values.len() < 2 {
            self.append(Op::Return, ir::Type::VOID, values);
            return;
        }
        let members: Vec<_> = values.iter().map(|&value| self.type_of(value)).collect();
        let ty = self.module.structure(&members);
        let mut all = Value(self.owner, self.body.constant(Op::Poison, ty));
        for (index, &value) in (0..).zip(values) {
            all = self.append(Op::InsertValue(index), ty, &[all, value]);
        }
        self.append(Op::Return, ir::Type::VOID, &[all]);
    }

    /// Ends a block whose end no thread ever reaches.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.append(Op::Unreachable, ir::Type::VOID, &[]);
    }

    /// Says how to unroll a loop, given the block whose jump or branch leads back to its start.
    #[track_caller]
    pub fn set_unrolling(&mut self, last: Block, unrolling: Unrolling) {
        let last = self.own_block(last);
        let end = self.body.instructions(last).last().copied();
        match end.map(|end| &mut self.body[end].op) {
            Some(Op::Jump(_, unroll) | Op::Branch(_, unroll)) => {
                *unroll = match unrolling {
                    Unrolling::Never | Unrolling::By(0 | 1) => ir::Unroll::Disable,
                    Unrolling::Full => ir::Unroll::Full,
                    Unrolling::By(copies) => ir::Unroll::Count(copies),
                }
            }
            _ => _ = self.refuse("unrolling is set on a block that ends in no jump or branch"),
        }
    }
}
