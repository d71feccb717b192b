//! Appending instructions to a block, with result types worked out where operands decide them.

use smallvec::SmallVec;

use crate::{
    Access, Align, BinaryOp, Block, Body, CastOp, Flags, FloatPredicate, IntPredicate, Intrinsic,
    Location, Op, SignatureId, Type, Unroll, Value,
};

/// Appends instructions to a block. It checks nothing: that is the verifier's job.
pub struct Builder<'a> {
    /// The body being built.
    pub body: &'a mut Body,
    /// The block that instructions go to.
    pub block: Block,
    /// The location that they get.
    pub location: Location,
}

impl<'a> Builder<'a> {
    /// A builder that appends to `block`.
    pub fn new(body: &'a mut Body, block: Block) -> Self {
        Self { body, block, location: Location::default() }
    }

    /// Appends any instruction.
    #[inline]
    pub fn append(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Value {
        let value = self.body.create(op, ty, flags, operands, self.location);
        self.body.instructions_mut(self.block).push(value);
        value
    }

    /// Appends an instruction without flags.
    #[inline]
    pub fn plain(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.append(op, ty, Flags::empty(), operands)
    }

    /// The constant of a scalar or vector type with these bits in each lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let lane = self.body.bits(ty.element(), bits);
        self.body.splat(ty, lane)
    }

    /// `left op right`
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.plain(Op::Binary(op), self.body[left].ty, &[left, right])
    }

    /// `left op right`, with a constant on the right.
    pub fn binary_constant(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.constant(self.body[left].ty, right);
        self.binary(op, left, right)
    }

    /// An integer comparison.
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.plain(Op::ICmp(predicate), self.body[left].ty.with_element(Type::I1), &[left, right])
    }

    /// A floating-point comparison.
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.plain(Op::FCmp(predicate), self.body[left].ty.with_element(Type::I1), &[left, right])
    }

    /// `value` converted to `ty`; `value` itself if it has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.body[value].ty == ty { value } else { self.plain(Op::Cast(op), ty, &[value]) }
    }

    /// An integer truncated to `ty`, or widened to it by `extension`.
    pub fn resize(&mut self, extension: CastOp, value: Value, ty: Type) -> Value {
        let narrows = ty.element().int_bits() < self.body[value].ty.element().int_bits();
        self.cast(if narrows { CastOp::Trunc } else { extension }, value, ty)
    }

    /// `condition ? if_true : if_false`
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.plain(Op::Select, self.body[if_true].ty, &[condition, if_true, if_false])
    }

    /// `base + index * scale`
    pub fn ptr_add(&mut self, base: Value, index: Value, scale: u64) -> Value {
        self.plain(Op::PtrAdd { scale }, self.body[base].ty, &[base, index])
    }

    /// The address `offset` bytes past `base`.
    pub fn offset(&mut self, base: Value, offset: i64) -> Value {
        if offset == 0 {
            return base;
        }
        let offset = self.body.bits(Type::I64, offset as u64);
        self.ptr_add(base, offset, 1)
    }

    /// One lane of a vector.
    pub fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.body.bits(Type::I32, lane.into());
        self.plain(Op::ExtractElement, self.body[vector].ty.element(), &[vector, index])
    }

    /// `vector` with one lane replaced.
    pub fn insert_lane(&mut self, vector: Value, lane: u32, element: Value) -> Value {
        let index = self.body.bits(Type::I32, lane.into());
        self.plain(Op::InsertElement, self.body[vector].ty, &[vector, element, index])
    }

    /// A load that is neither atomic nor volatile.
    pub fn load(&mut self, ty: Type, address: Value, align: Align) -> Value {
        self.plain(Op::Load(Access::plain(align)), ty, &[address])
    }

    /// A store that is neither atomic nor volatile.
    pub fn store(&mut self, address: Value, value: Value, align: Align) -> Value {
        self.plain(Op::Store(Access::plain(align)), Type::VOID, &[address, value])
    }

    /// A target-independent intrinsic.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Value {
        self.plain(Op::Intrinsic(intrinsic), ty, arguments)
    }

    /// A call that returns `ty`.
    pub fn call(
        &mut self,
        signature: SignatureId,
        ty: Type,
        callee: Value,
        arguments: &[Value],
    ) -> Value {
        let mut operands = SmallVec::<[Value; 8]>::from_slice(&[callee]);
        operands.extend_from_slice(arguments);
        self.plain(Op::Call(signature), ty, &operands)
    }

    /// A phi. Entries that are not known yet can be given later with [`Body::set_incoming`].
    pub fn phi(&mut self, ty: Type, blocks: &[Block], values: &[Value]) -> Value {
        let list = self.body.block_list(blocks);
        self.plain(Op::Phi(list), ty, values)
    }

    /// An unconditional branch.
    pub fn jump(&mut self, target: Block) -> Value {
        self.plain(Op::Jump(target, Unroll::Default), Type::VOID, &[])
    }

    /// A conditional branch.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.plain(Op::Branch([if_true, if_false], Unroll::Default), Type::VOID, &[condition])
    }

    /// A switch: the default target goes with the tested value, and each other with its case.
    pub fn switch(&mut self, targets: &[Block], operands: &[Value]) -> Value {
        let op = Op::Switch(self.body.block_list(targets));
        self.plain(op, Type::VOID, operands)
    }

    /// A return.
    pub fn ret(&mut self, value: Option<Value>) -> Value {
        self.plain(Op::Return, Type::VOID, value.as_slice())
    }
}
