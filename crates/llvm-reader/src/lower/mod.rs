//! What LLVM's constructs become in ptxc's IR, however they were encoded.
//!
//! Failures are messages without a place, which the caller adds.

mod address;
pub(crate) mod attributes;
mod call;
mod constant;
mod constrained;
pub(crate) mod debug;
mod expansion;
pub(crate) mod globals;
pub(crate) mod image;
mod intrinsic;
pub(crate) mod metadata;
mod newer_nvvm;
mod nvvm;
pub(crate) mod target;
pub(crate) mod types;
mod vector_expansion;

use call::Call;
pub(crate) use call::{CallScratch, CallSite, Callee};
pub(crate) use intrinsic::IntrinsicCallee;
use ptxc_ir::{
    Aggregate, Align, Body, Builder, Context, Flags, Op, Refusal, RmwOp, Scope, Type, Types, Value,
    limits,
};
use smallvec::SmallVec;

pub(crate) const NO_BLOCK_ADDRESS: Refusal =
    Refusal::always_unsupported("PTX cannot take the address of a block");

/// Appends the IR of LLVM operations to a block.
pub(crate) struct Lowering<'a> {
    pub context: &'a mut Context,
    pub builder: Builder<'a>,
}

impl Lowering<'_> {
    fn type_of(&self, value: Value) -> Type {
        self.builder.body[value].ty
    }

    fn member_type(&self, aggregate: Type, index: u32) -> Result<Type, Refusal> {
        let member = self.context.types.member(aggregate, index.into());
        member.map(|(ty, _)| ty).ok_or_else(|| format!("the operand has no member {index}").into())
    }

    pub fn extract_value(&mut self, mut value: Value, path: &[u32]) -> Result<Value, Refusal> {
        for &index in path {
            let ty = self.member_type(self.type_of(value), index)?;
            value = self.builder.plain(Op::ExtractValue(index), ty, &[value]);
        }
        Ok(value)
    }

    pub fn insert_value(
        &mut self,
        aggregate: Value,
        mut member: Value,
        path: &[u32],
    ) -> Result<Value, Refusal> {
        let mut levels = SmallVec::<[Value; 4]>::from_slice(&[aggregate]);
        for (depth, &index) in path[..path.len().saturating_sub(1)].iter().enumerate() {
            levels.push(self.extract_value(levels[depth], &[index])?);
        }
        for (&level, &index) in levels.iter().zip(path).rev() {
            member =
                self.builder.plain(Op::InsertValue(index), self.type_of(level), &[level, member]);
        }
        Ok(member)
    }

    pub fn shuffle(&mut self, operands: [Value; 3]) -> Result<Value, Refusal> {
        let [first, _, mask] = operands.map(|operand| self.type_of(operand));
        if !first.is_vector() || !mask.is_vector() {
            return Err("the operands of `shufflevector` must be vectors".into());
        }
        Ok(self.builder.plain(Op::Shuffle, mask.with_element(first.element()), &operands))
    }

    pub fn alloca(
        &mut self,
        object: Type,
        count: Option<Value>,
        align: Option<Align>,
        pointer: Type,
    ) -> Result<Value, Refusal> {
        let align = align.unwrap_or_else(|| preferred_align(&self.context.types, object));
        let fixed_count = count.map_or(Some(1), |count| self.builder.body.as_bits(count));
        let size = self.context.types.size(object).saturating_mul(fixed_count.unwrap_or(1));
        if size > limits::OBJECT_BYTES {
            let limit = limits::OBJECT_BYTES;
            return Err(Refusal::limit(format!(
                "stack object is larger than the limit of {limit} bytes"
            )));
        }
        let count = count.filter(|_| fixed_count.is_none());
        Ok(self.builder.append(
            Op::Alloca { size, align },
            pointer,
            Flags::empty(),
            count.as_slice(),
        ))
    }
}

/// The alignment that LLVM gives an object that states none: at least 8 for a struct.
fn preferred_align(types: &Types, mut ty: Type) -> Align {
    loop {
        match types.aggregate(ty) {
            Some(Aggregate::Array { element, .. }) => ty = *element,
            Some(Aggregate::Struct { .. }) => return types.align(ty).max(Align::of_offset(8)),
            None => return types.align(ty),
        }
    }
}

/// The alignment of a variable that states none. LLVM's optimiser counts on it.
pub(crate) fn variable_align(types: &Types, ty: Type, is_defined: bool) -> Align {
    match is_defined {
        false => types.align(ty),
        true if types.size(ty) > 16 => preferred_align(types, ty).max(Align::of_offset(16)),
        true => preferred_align(types, ty),
    }
}

/// The updates that LLVM 23 added, in the order of their numbers, with those that do the same here.
pub(crate) const NEWER_UPDATES: [(&str, RmwOp); 2] =
    [("fmaximumnum", RmwOp::FMax), ("fminimumnum", RmwOp::FMin)];

/// LLVM lets spaces stand between constraints.
pub(crate) fn tidy_constraints(constraints: &mut String) {
    constraints.retain(|letter| !letter.is_ascii_whitespace());
}

/// A body to hold the constants that stand outside functions.
pub(crate) fn scratch_body() -> Body {
    let mut body = Body::default();
    body.add_block();
    body
}

pub(crate) fn scope_named(name: &str) -> Result<Scope, Refusal> {
    Scope::from_keyword(name).ok_or_else(|| {
        let scopes = "\"singlethread\", \"block\", \"cluster\", \"device\" and the default";
        Refusal::unsupported(format!("NVPTX has no scope \"{name}\", only {scopes}"))
    })
}

pub(crate) fn unsupported_instruction(opcode: &str) -> Refusal {
    Refusal::unsupported(format!("NVPTX does not support `{opcode}`"))
}
