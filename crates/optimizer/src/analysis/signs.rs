//! Whether a value that goes round a loop is never negative, such as a bound of a binary search.
//!
//! The proof takes it that the loop's phis have not been negative so far, and checks what flows
//! into them.

use ptxc_ir::{BinaryOp, Block, Body, CastOp, Flags, Intrinsic, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Facts;
use crate::unit::Flow;

/// How many values one proof looks at.
const VALUES: usize = 24;

/// `facts` holds at the start of `header`, of which `phi` is a phi.
pub(super) fn stays_non_negative(
    facts: &Facts,
    body: &Body,
    flow: &Flow,
    header: Block,
    phi: Value,
) -> bool {
    // An earlier phi may hold an older instance of a value than the one that `facts` is about.
    let is_inside = |phi: Value| {
        let is_below = |&from: &Block| {
            flow.graph.is_reachable(from) && flow.dominators().dominates(header, from)
        };
        body.blocks_of(phi).iter().all(is_below)
            || body.phis(header).iter().take(VALUES).any(|&own| own == phi)
    };
    let mut needed: SmallVec<[Value; VALUES]> = smallvec![phi];
    let mut checked = 0;
    while let Some(&value) = needed.get(checked) {
        checked += 1;
        let (node, operands) = (&body[value], body.operands(value));
        let sources = match node.op {
            Op::Phi(_) if operands.len() <= VALUES && (value == phi || is_inside(value)) => {
                operands
            }
            Op::Select => &operands[1..],
            Op::Binary(BinaryOp::Add | BinaryOp::Mul)
                if node.flags.contains(Flags::NO_SIGNED_WRAP) =>
            {
                operands
            }
            Op::Binary(BinaryOp::Shl) if node.flags.contains(Flags::NO_SIGNED_WRAP) => {
                &operands[..1]
            }
            Op::Binary(BinaryOp::SDiv | BinaryOp::Or | BinaryOp::And | BinaryOp::Xor)
            | Op::Intrinsic(Intrinsic::SMin | Intrinsic::SMax) => operands,
            Op::Binary(BinaryOp::AShr | BinaryOp::LShr | BinaryOp::SRem | BinaryOp::UDiv) => {
                &operands[..1]
            }
            Op::Cast(CastOp::ZExt) => &[],
            _ => return false,
        };
        for source in sources.iter().map(|&source| body.resolve(source)) {
            let is_known = facts.of(body, source).is_some_and(|fact| fact.is_non_negative());
            if !is_known && !needed.contains(&source) {
                if needed.len() == VALUES {
                    return false;
                }
                needed.push(source);
            }
        }
    }
    !flow.is_tangled(header)
}
