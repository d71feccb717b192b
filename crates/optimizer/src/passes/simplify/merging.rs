//! Merging an instruction with an equal one that dominates it.

use ptxc_ir::{Block, Body, Flags, Op, Value};

use super::Simplifier;

impl Simplifier<'_, '_> {
    /// An instruction that can stand for `value`; without one, `value` is recorded.
    #[inline(always)]
    pub(super) fn equal_instruction(
        &mut self,
        value: Value,
        is_available: impl Fn(Block) -> bool,
    ) -> Option<Value> {
        let (body, node) = (&*self.body, &self.body[value]);
        let suits = |earlier| can_replace(body, earlier, value);
        let place = self.numbering.find(node.op, node.ty, body.operands(value), suits);
        let found = self.numbering.get(place).filter(|&(_, home)| is_available(home));
        if found.is_none() {
            self.numbering.set(place, value, self.block);
        }
        found.map(|(earlier, _)| earlier)
    }
}

/// `earlier` may not promise more than `later`: facts have been drawn from its flags, so they
/// cannot be taken back.
fn can_replace(body: &Body, earlier: Value, later: Value) -> bool {
    let (a, b) = (&body[earlier], &body[later]);
    let same_operands = match (a.op, body.operands(earlier), body.operands(later)) {
        (Op::Binary(op), &[a, b], later) if op.is_commutative() => {
            later == [a, b] || later == [b, a]
        }
        (_, earlier, later) => earlier.iter().eq(later),
    };
    (a.op, a.ty) == (b.op, b.ty)
        && same_operands
        && b.flags.contains(a.flags)
        && a.flags.contains(b.flags - Flags::POISONING)
}
