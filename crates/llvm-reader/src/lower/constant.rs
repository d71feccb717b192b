//! Constant expressions. Those that the IR has no constant for become instructions.

use ptxc_ir::{CastOp, Op, Type, Value};
use smallvec::SmallVec;

use super::Lowering;

impl Lowering<'_> {
    pub fn constant_cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        let body = &mut *self.builder.body;
        match (op, body[value].op) {
            (CastOp::AddrSpaceCast, address @ Op::Address { .. })
                if ty.address_space().is_some() =>
            {
                body.constant(address, ty)
            }
            (CastOp::IntToPtr, Op::Bits(bits)) if ty.address_space().is_some() => {
                body.bits(ty, bits & u64::MAX >> (64 - self.context.types.bits(ty)))
            }
            (CastOp::PtrToInt, Op::Bits(bits)) if ty.int_bits().is_some() => body.bits(ty, bits),
            (CastOp::Bitcast, _) => self.reinterpret(value, ty),
            _ => self.builder.cast(op, value, ty),
        }
    }

    /// The vector or aggregate of `members`, of which some may have become instructions.
    pub fn constant_aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let body = &mut *self.builder.body;
        let constants: SmallVec<[Value; 8]> = (members.iter())
            .map(|&member| match body[member] {
                node if node.op.is_constant() => member,
                node => body.constant(Op::Poison, node.ty),
            })
            .collect();
        let mut whole = body.aggregate(ty, &constants);
        for ((&member, &constant), index) in members.iter().zip(&constants).zip(0..) {
            if member != constant && ty.is_vector() {
                whole = self.builder.insert_lane(whole, index, member);
            } else if member != constant {
                whole = self.builder.plain(Op::InsertValue(index), ty, &[whole, member]);
            }
        }
        whole
    }
}
