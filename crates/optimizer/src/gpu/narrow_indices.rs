//! Lets an address take a 64-bit index whose values fit in 32 bits from its low half. Scaling and
//! adding it is then one instruction, and ptxas drops what computed the high half.

use ptxc_ir::{AddressSpace, Body, CastOp, Flags, Op, Type, Value};

use super::rewrite::Rewriter;
use crate::analysis::Facts;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "narrow-indices", run };

fn run(unit: &mut Unit) -> bool {
    let indices: Vec<_> =
        unit.body.all_instructions().filter_map(|value| wide_index(unit.body, value)).collect();
    if indices.is_empty() {
        return false;
    }
    let (facts, flow) = (Facts::behind(unit, indices.clone()), unit.flow());
    let fits = |body: &Body, index| facts.of(body, index).is_some_and(|fact| fact.fits_signed(32));
    if !indices.iter().any(|&index| fits(unit.body, index)) {
        return false;
    }
    Rewriter::run(unit.body, flow.dominators(), |rewriter, address| {
        let index =
            wide_index(rewriter.body, address).filter(|&index| fits(rewriter.body, index))?;
        rewriter.body.operands_mut(address)[1] =
            rewriter.pure(Op::Cast(CastOp::Trunc), Type::I32, Flags::empty(), &[index]);
        None
    });
    true
}

#[inline]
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
