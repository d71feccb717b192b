//! Arithmetic on two `f32` lanes at once, which sm_100 has.

use ptxc_emitter::RegisterClass::B64;
use ptxc_emitter::{Modifier, Opcode, Operand, Type as Ptx};
use ptxc_ir::{BinaryOp, Body, Flags, FloatType, Op, Type, Value};
use ptxc_kernel_metadata::Features;

use super::Selector;
use super::float::FloatOp;
use super::val::{Typed, Val, Vals};

/// Whether an instruction adds vectors of `f32` in a way that may not be fused.
pub(super) fn is_strict_sum(body: &Body, value: Value) -> bool {
    let node = &body[value];
    matches!(node.op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub))
        && node.ty.is_vector()
        && node.ty.element() == Type::F32
        && !node.flags.contains(Flags::CONTRACT)
}

impl Selector<'_> {
    /// `None` unless `op` on these vectors can go by pairs.
    pub fn float_pairs(&mut self, op: FloatOp, flags: Flags, inputs: &[Typed]) -> Option<Val> {
        let ty = inputs[0].ty;
        (ty.is_vector() && ty.element() == Type::F32 && ty.lanes().is_multiple_of(2))
            .then_some(())?;
        // ptxas fuses a packed product into a packed sum even if both state their rounding.
        let may_fuse = flags.contains(Flags::CONTRACT)
            && !self.layout.has_arithmetic_fence
            && !self.layout.has_strict_vector_sum;
        let opcode = match op {
            FloatOp::Add => Opcode::Add,
            FloatOp::Sub => Opcode::Sub,
            FloatOp::Mul if may_fuse => Opcode::Mul,
            // It also takes one that adds a constant zero for a product.
            FloatOp::Fma if may_fuse || !self.may_add_zero(inputs[2]) => Opcode::Fma,
            _ => return None,
        };
        self.needs.uses(Features::PACKED_F32).then_some(())?;
        let rounding = (op == FloatOp::Fma || !may_fuse).then_some(Modifier::Rn);
        let mnemonic = opcode.maybe(rounding).maybe(self.flush(FloatType::F32)).with(Ptx::F32x2);
        let mut lanes = Vals::new();
        for low in (0..ty.lanes()).step_by(2) {
            let pair = |&input: &Typed| {
                let words = [low, low + 1].map(|lane| self.lane(input, lane));
                let pair = self.field(&words, 0, 64);
                self.register(pair, B64).into()
            };
            let sources: Vec<Operand> = inputs.iter().map(pair).collect();
            let result = self.emit(mnemonic, B64, &sources);
            lanes.extend(self.scalar_words(result.into(), 64));
        }
        Some(self.list(&lanes))
    }

    fn may_add_zero(&mut self, addend: Typed) -> bool {
        (0..addend.ty.lanes())
            .any(|lane| self.lane(addend, lane).constant().is_some_and(|bits| bits << 33 == 0))
    }
}
