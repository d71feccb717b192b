//! The meaning of each instruction, as ops.
//!
//! A handler takes the modifiers and operands that it knows. Whatever is left over makes the
//! instruction unsupported, so no modifier is ever ignored by accident.

mod atomic;
mod bits;
mod bulk;
mod compare;
mod control;
mod convert;
mod float;
mod integer;
mod lanes;
mod matrix;
mod mbarrier;
mod memory;
mod modifiers;
mod moves;
mod operands;
mod warp;
mod warpgroup;

pub use float::Product;
use lanes::Pure;

use crate::error::{Error, ErrorKind, Result};
use crate::parse::{Builder, Instruction, Operand};
use crate::program::{Op, Slot};
use crate::types::Type;

struct Decoder<'a, 'b> {
    builder: &'b mut Builder<'a>,
    instruction: &'b Instruction<'a>,
    /// The modifiers and operands that no handler has taken yet.
    modifiers: Vec<&'a str>,
    operands: &'b [Operand<'a>],
    temporaries_used: usize,
    /// The registers that the instruction writes.
    written: Vec<Slot>,
    /// The product that it leaves in a register, if an addition may fuse with it.
    product: Option<(Slot, Product)>,
}

/// Appends an instruction's ops. One that cannot be decoded fails only when it is executed.
pub fn instruction<'a>(builder: &mut Builder<'a>, instruction: &Instruction<'a>) -> Result<()> {
    let mut decoder = Decoder {
        builder,
        instruction,
        modifiers: instruction.modifiers.clone(),
        operands: &instruction.operands,
        temporaries_used: 0,
        written: Vec::new(),
        product: None,
    };
    let guard = match instruction.guard {
        Some((name, when)) => Some((decoder.register(name, Type::PRED)?, when)),
        None => None,
    };
    match guard {
        _ if instruction.opcode == "bra" => decoder.decode(|decoder| decoder.branch(guard)),
        None => decoder.decode(Decoder::dispatch),
        Some((predicate, when)) => {
            decoder.guarded(predicate, when, |decoder| decoder.decode(Decoder::dispatch))
        }
    }
    decoder.builder.end_instruction();
    if let Some(products) = &mut decoder.builder.products {
        for slot in &decoder.written {
            products.remove(slot);
        }
        products.extend(decoder.product.filter(|_| guard.is_none()));
    }
    Ok(())
}

impl Decoder<'_, '_> {
    fn decode(&mut self, handler: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.builder.function.ops.len();
        let error = match handler(self) {
            Err(error) => error,
            Ok(()) if !self.modifiers.is_empty() => self.unsupported(),
            Ok(()) if !self.operands.is_empty() => self.invalid("it has too many operands"),
            Ok(()) => return,
        };
        self.builder.function.ops.truncate(start);
        self.builder.function.lines.truncate(start);
        self.emit(Op::Fail(error));
    }

    fn dispatch(&mut self) -> Result<()> {
        let opcode = self.instruction.opcode;
        match opcode {
            "mov" => self.mov(),
            "ld" | "ldu" => self.load(),
            "st" | "red" if self.flag("async") => self.store_async(),
            "st" => self.store(),
            "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" => {
                let ty = self.ty()?;
                if ty.format().is_some() {
                    self.float_arithmetic(ty)
                } else {
                    self.integer_arithmetic(ty)
                }
            }
            "addc" | "subc" | "madc" | "rem" | "mul24" | "mad24" | "sad" => {
                self.ty().and_then(|ty| self.integer_arithmetic(ty))
            }
            "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh"
            | "copysign" => self.ty().and_then(|ty| self.float_arithmetic(ty)),
            "dp4a" | "dp2a" => self.dot_product(),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" | "shl" | "shr" | "shf" | "popc"
            | "clz" | "brev" | "bfind" | "bfe" | "bfi" | "bmsk" | "szext" | "fns" | "prmt" => {
                self.bitwise()
            }
            "setp" => self.set_predicate(),
            "set" => self.set(),
            "selp" => self.select(),
            "slct" => self.select_by_sign(),
            "testp" => self.test_class(),
            "cvt" => self.convert(),
            "cvta" => self.convert_address(),
            "isspacep" => self.is_in_space(),
            "mapa" => self.map_address(),
            "getctarank" => self.block_rank(),
            "cp" => self.copy_async(),
            "atom" | "red" => self.atomic(),
            "mbarrier" => self.mbarrier(),
            "brx" => self.branch_indexed(),
            "call" => self.call(),
            "alloca" | "stacksave" | "stackrestore" => self.stack(),
            "bar" | "barrier" => self.barrier(),
            "shfl" => self.shuffle(),
            "vote" => self.vote(),
            "match" => self.match_values(),
            "redux" => self.reduce(),
            "elect" => self.elect(),
            "activemask" => self.active_mask(),
            "ldmatrix" | "stmatrix" => self.matrix_memory(),
            "movmatrix" => self.transpose_matrix(),
            "mma" => self.mma(),
            "wmma" => self.wmma(),
            "wgmma" => self.wgmma(),
            "tensormap" => self.tensor_map(),
            "createpolicy" => self.create_policy(),
            _ => self.simple_control(),
        }
    }

    fn unsupported(&self) -> Error {
        let mnemonic = self.instruction.mnemonic();
        ErrorKind::Unsupported.error(format!("the simulator does not support `{mnemonic}`"))
    }

    /// Refuses a combination of types and modifiers.
    fn require(&self, supported: bool) -> Result<()> {
        if supported { Ok(()) } else { Err(self.unsupported()) }
    }

    fn invalid(&self, reason: &str) -> Error {
        ErrorKind::InvalidPtx.error(format!("invalid `{}`: {reason}", self.instruction.mnemonic()))
    }

    fn emit(&mut self, op: Op) {
        self.builder.emit(op);
    }

    /// Emits ops that run only when a predicate has the given value.
    fn guarded(&mut self, predicate: Slot, when: bool, emit: impl FnOnce(&mut Self)) {
        let label = self.builder.new_label();
        self.emit(Op::Branch { predicate, when: !when, label });
        emit(self);
        self.builder.place(label);
    }

    /// Emits straight code that no other thread comes between.
    fn one_by_one<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let end = self.builder.new_label();
        self.emit(Op::OneByOne { end });
        let outcome = emit(self);
        self.builder.place(end);
        outcome
    }

    fn temporary(&mut self) -> Slot {
        self.temporaries_used += 1;
        self.builder.temporary(self.temporaries_used - 1)
    }

    fn temporaries(&mut self, count: usize) -> Vec<Slot> {
        (0..count).map(|_| self.temporary()).collect()
    }

    fn emit_move(&mut self, target: Slot, source: Slot) {
        self.emit(Op::Move { target, source });
    }

    fn emit_compute<const N: usize>(
        &mut self,
        target: Slot,
        inputs: [Slot; N],
        function: impl Pure<N>,
    ) {
        self.emit(Op::Compute(lanes::computation(target, inputs, function)));
    }

    /// Computes into a temporary.
    fn derive<const N: usize>(&mut self, inputs: [Slot; N], function: impl Pure<N>) -> Slot {
        let target = self.temporary();
        self.emit_compute(target, inputs, function);
        target
    }

    /// Decodes the usual shape of instruction: one result from operands of the given types.
    fn compute<const N: usize>(
        &mut self,
        result: Type,
        inputs: [Type; N],
        function: impl Pure<N>,
    ) -> Result<()> {
        let target = self.target(result)?;
        let sources = self.sources(inputs)?;
        self.emit_compute(target, sources, function);
        Ok(())
    }

    /// Like `emit_compute`, but for each lane of a packed type.
    fn emit_lanewise<const N: usize>(
        &mut self,
        ty: Type,
        target: Slot,
        inputs: [Slot; N],
        function: impl Pure<N>,
    ) {
        if !ty.is_packed() {
            return self.emit_compute(target, inputs, function);
        }
        self.emit_packed(ty, target, inputs, Box::new(function));
    }

    /// Takes a box, so that there is one copy of this code for all the rare packed instructions.
    fn emit_packed<const N: usize>(
        &mut self,
        ty: Type,
        target: Slot,
        inputs: [Slot; N],
        function: Box<dyn Pure<N>>,
    ) {
        self.emit_compute(target, inputs, move |values: [u64; N]| {
            ty.pack(function(values), function(values.map(|value| value >> ty.lane_bits())))
        });
    }

    /// Like `compute` with one type throughout, but for each lane of a packed type.
    fn lanewise<const N: usize>(&mut self, ty: Type, function: impl Pure<N>) -> Result<()> {
        let target = self.target(ty)?;
        let sources = self.sources([ty; N])?;
        self.emit_lanewise(ty, target, sources, function);
        Ok(())
    }
}
