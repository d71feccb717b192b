//! What holds of a value that goes round a loop without being a counter: that a bound of a binary
//! search is not negative, or that the offset of a tile is a multiple of its size.
//!
//! A proof takes it that the loop's phis have had the property so far, and checks what flows into them.

use ptxc_ir::{BinaryOp, Block, Body, CastOp, Flags, Intrinsic, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::{Fact, Facts, low_bits};
use crate::unit::Flow;

/// How many values one proof looks at.
const VALUES: usize = 24;

/// The integer phis of a loop's header.
pub(super) struct Carried<'a> {
    /// What holds at the start of the header.
    pub facts: &'a Facts<'a>,
    pub body: &'a Body,
    pub flow: &'a Flow,
    pub header: Block,
}

impl<'a> Carried<'a> {
    /// `fact`, which `phi` has, with what can be proved besides.
    pub fn improve(&self, phi: Value, mut fact: Fact) -> Fact {
        if self.flow.is_tangled(self.header) {
            return fact;
        }
        if let Some(tested) = self.tested(phi) {
            fact = fact.intersection(&tested);
        }
        if !fact.is_non_negative() && self.prove_not_negative(phi).is_some() {
            fact.smin = 0;
        }
        if fact.trailing_zeros() == 0 {
            fact.zeros |= low_bits(self.trailing_zeros(phi).unwrap_or(0)) & fact.mask();
        }
        fact.tightened()
    }

    /// What the loop's own test says: `while v > 0` has only a positive `v` in it.
    fn tested(&self, phi: Value) -> Option<Fact> {
        let Self { facts, body, flow, header } = *self;
        let on_edge = |(from, value): (Block, Value)| {
            let (value, branch) = (body.resolve(value), body.terminator(from));
            if !flow.is_back_edge(from, header) {
                // More may be known of its operand here than where it was extended.
                let is_extension = matches!(body[value].op, Op::Cast(CastOp::SExt | CastOp::ZExt));
                let derived = is_extension.then(|| facts.derive(body, value)).flatten();
                return derived.map(|derived| derived.0).or_else(|| facts.of(body, value));
            }
            let Op::Branch([if_true, if_false], _) = body[branch].op else { return None };
            let test = body.resolve(body.operands(branch)[0]);
            let (Op::ICmp(predicate), &[left, right]) = (body[test].op, body.operands(test)) else {
                return None;
            };
            (body.resolve(left) == value && if_true != if_false).then_some(())?;
            let (width, bound) = (body[phi].ty.int_bits()?, body.as_bits(right)?);
            let predicate = if if_true == header { predicate } else { predicate.inverse() };
            Some(Fact::unknown(width).given(predicate, &Fact::exactly(bound, width)))
        };
        let mut edges = body.incoming(phi).map(on_edge);
        let (first, second) = (edges.next()??, edges.next()??);
        edges.next().is_none().then(|| first.union(&second))
    }

    fn prove_not_negative(&self, phi: Value) -> Option<()> {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, UDiv, Xor};
        self.prove(phi, |value, fact| {
            let (node, operands) = (&self.body[value], self.body.operands(value));
            let is_exact = node.flags.contains(Flags::NO_SIGNED_WRAP);
            Some(match node.op {
                _ if fact.is_non_negative() => &[],
                Op::Cast(CastOp::ZExt) => &[],
                Op::Binary(Add | Mul) if is_exact => operands,
                Op::Binary(Shl) if is_exact => &operands[..1],
                Op::Binary(AShr | LShr | SRem | UDiv) => &operands[..1],
                Op::Binary(SDiv | Or | And | Xor) => operands,
                _ => self.choices(phi, value)?,
            })
        })
    }

    /// `None` for none.
    fn trailing_zeros(&self, phi: Value) -> Option<u32> {
        let mut least = 63;
        self.prove(phi, |value, fact| {
            let operands = self.body.operands(value);
            let constant = operands.get(1).and_then(|&right| self.body.as_bits(right));
            let zeros = match (self.body[value].op, constant) {
                _ if fact.trailing_zeros() > 0 => fact.trailing_zeros(),
                (Op::Binary(BinaryOp::Shl), Some(amount)) => amount.min(63) as u32,
                (Op::Binary(BinaryOp::Mul | BinaryOp::And), Some(bits)) => bits.trailing_zeros(),
                (Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or), _) => {
                    return Some(operands);
                }
                _ => return self.choices(phi, value),
            };
            least = least.min(zeros);
            (zeros > 0).then_some(&[])
        })?;
        Some(least)
    }

    /// `sources` gives the values that must have the property for one to have it, or `None`.
    fn prove(
        &self,
        phi: Value,
        mut sources: impl FnMut(Value, Fact) -> Option<&'a [Value]>,
    ) -> Option<()> {
        let mut needed: SmallVec<[Value; VALUES]> = smallvec![phi];
        let mut checked = 0;
        while let Some(&value) = needed.get(checked) {
            checked += 1;
            for &source in sources(value, self.facts.of(self.body, value)?)? {
                let source = self.body.resolve(source);
                if !needed.contains(&source) {
                    (needed.len() < VALUES).then(|| needed.push(source))?;
                }
            }
        }
        Some(())
    }

    /// The values of which `value` is one.
    fn choices(&self, phi: Value, value: Value) -> Option<&'a [Value]> {
        let Self { body, flow, header, .. } = *self;
        let operands = body.operands(value);
        let is_below = |&from: &Block| {
            flow.graph.is_reachable(from) && flow.dominators().dominates(header, from)
        };
        match body[value].op {
            Op::Select => Some(&operands[1..]),
            Op::Intrinsic(Intrinsic::SMin | Intrinsic::SMax) => Some(operands),
            // A phi before the loop may hold an older instance of a value than the facts are about.
            Op::Phi(_) if operands.len() <= VALUES => {
                let is_inside = value == phi
                    || body.blocks_of(value).iter().all(is_below)
                    || self.is_in_header(value);
                is_inside.then_some(operands)
            }
            _ => None,
        }
    }

    fn is_in_header(&self, phi: Value) -> bool {
        self.body.instructions(self.header).iter().take(8 * VALUES).any(|&own| own == phi)
    }
}
