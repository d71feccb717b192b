//! Removes what only the optimiser has a use for: assumptions, and questions about constants.

use ptxc_ir::{Block, EntityRef, Intrinsic, Op, Type};

use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "drop-hints", run };

fn run(unit: &mut Unit) -> bool {
    let body = &mut *unit.body;
    if !body.may_contain([Intrinsic::Assume, Intrinsic::IsConstant].map(Op::Intrinsic)) {
        return false;
    }
    let mut changed = false;
    for block in (0..body.block_count()).map(Block::new) {
        for index in 0..body.instructions(block).len() {
            let value = body.instructions(block)[index];
            let replacement = match body[value].op {
                Op::Intrinsic(Intrinsic::Assume) => body.constant(Op::Poison, Type::VOID),
                Op::Intrinsic(Intrinsic::IsConstant) => body.bits(Type::I1, 0),
                _ => continue,
            };
            body.replace(value, replacement);
            changed = true;
        }
    }
    body.resolve_aliases();
    changed
}
