//! Arithmetic on two `f32` lanes at once, which sm_100 has.

use ptxc_emitter::RegisterClass::B64;
use ptxc_emitter::{Modifier, Opcode, Operand, Type as Ptx};
use ptxc_ir::{BinaryOp, Body, CastOp, EntitySet, Flags, FloatType, Op, Type, Value};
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

/// The values that ptxas may find to be an operand of a sum, once it has removed all copies.
fn summands(body: &Body) -> EntitySet<Value> {
    let is_copy = |value: Value| match body[value].op {
        Op::Cast(CastOp::Bitcast) | Op::Phi(_) | Op::Freeze | Op::FNeg => true,
        Op::ExtractElement | Op::InsertElement | Op::Shuffle => true,
        Op::ExtractValue(_) | Op::InsertValue(_) => true,
        // The constant may be one.
        Op::Binary(BinaryOp::FMul) => {
            body.operands(value).iter().any(|&factor| body[factor].op.is_constant())
        }
        _ => false,
    };
    let is_end = |value: Value| {
        matches!(
            body[value].op,
            Op::Cast(CastOp::FpTrunc) | Op::FCmp(_) | Op::Binary(BinaryOp::FMul)
        )
    };
    let mut pending: Vec<_> =
        body.all_instructions().filter(|&value| !is_copy(value) && !is_end(value)).collect();
    let mut found = EntitySet::new();
    while let Some(user) = pending.pop() {
        let operands = body.operands(user).iter().copied();
        pending.extend(operands.filter(|&operand| found.insert(operand) && is_copy(operand)));
    }
    found
}

fn has_pairs(ty: Type) -> bool {
    ty.is_vector() && ty.element() == Type::F32 && ty.lanes().is_multiple_of(2)
}

impl Selector<'_> {
    /// A product by pairs, if there is no sum that ptxas could fuse it into.
    pub fn unsummed_product(&mut self, product: Value, inputs: &[Typed]) -> Option<Val> {
        (has_pairs(inputs[0].ty) && self.options.target.has(Features::PACKED_F32)).then_some(())?;
        let summands = self.summands.get_or_insert_with(|| summands(self.body));
        (!summands.contains(product)).then_some(())?;
        self.by_pairs(Opcode::Mul, Some(Modifier::Rn), inputs)
    }

    /// `None` unless `op` on these vectors can go by pairs.
    pub fn float_pairs(&mut self, op: FloatOp, flags: Flags, inputs: &[Typed]) -> Option<Val> {
        has_pairs(inputs[0].ty).then_some(())?;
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
        let rounding = (op == FloatOp::Fma || !may_fuse).then_some(Modifier::Rn);
        self.by_pairs(opcode, rounding, inputs)
    }

    fn by_pairs(
        &mut self,
        opcode: Opcode,
        rounding: Option<Modifier>,
        inputs: &[Typed],
    ) -> Option<Val> {
        self.needs.uses(Features::PACKED_F32).then_some(())?;
        let mnemonic = opcode.maybe(rounding).maybe(self.flush(FloatType::F32)).with(Ptx::F32x2);
        let mut lanes = Vals::new();
        for low in (0..inputs[0].ty.lanes()).step_by(2) {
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
