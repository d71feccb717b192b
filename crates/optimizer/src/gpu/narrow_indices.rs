//! Lets an address take a 64-bit index whose values fit in 32 bits from its low half. Scaling and
//! adding it is then one instruction, and ptxas drops what computed the high half.

use ptxc_ir::{AddressSpace, Body, CastOp, Flags, Op, Type, Value};

use super::rewrite::Rewriter;
use crate::analysis::Facts;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "narrow-indices", run };

fn run(unit: &mut Unit) -> bool {
    if !unit.body.all_instructions().any(|value| wide_index(unit.body, value).is_some()) {
        return false;
    }
    let (facts, flow) = (Facts::compute(unit), unit.flow());
    let mut changed = false;
    Rewriter::run(unit.body, flow.dominators(), |rewriter, address| {
        let index = wide_index(rewriter.body, address)?;
        facts.of(rewriter.body, index).filter(|fact| fact.fits_signed(32))?;
        rewriter.body.operands_mut(address)[1] =
            rewriter.pure(Op::Cast(CastOp::Trunc), Type::I32, Flags::empty(), &[index]);
        changed = true;
        None
    });
    changed
}

fn wide_index(body: &Body, address: Value) -> Option<Value> {
    let (Op::PtrAdd { scale: 2.. }, &[_, index]) = (body[address].op, body.operands(address))
    else {
        return None;
    };
    let is_far =
        matches!(body[address].ty.address_space()?, AddressSpace::GLOBAL | AddressSpace::GENERIC);
    (is_far && body[index].ty == Type::I64 && matches!(body[index].op, Op::Binary(_) | Op::Select))
        .then_some(index)
}
