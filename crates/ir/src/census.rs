//! Which of the rarer operations a body has had.

use crate::Op;

/// A bit for each binary operation, each intrinsic and `insertelement`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census([u64; 4]);

impl Census {
    #[inline(always)]
    pub fn add(&mut self, op: Op) {
        let bit = bit(op);
        self.0[usize::from(bit / 64)] |= 1 << (bit % 64);
    }

    pub fn may_contain(&self, op: Op) -> bool {
        let bit = bit(op);
        self.0[usize::from(bit / 64)] >> (bit % 64) & 1 == 1
    }
}

/// All other operations share one.
#[inline(always)]
fn bit(op: Op) -> u8 {
    match op {
        Op::InsertElement => 1,
        Op::Binary(op) => 2 + op as u8,
        Op::Intrinsic(intrinsic) => 32u8.wrapping_add(intrinsic as u8),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BinaryOp, Intrinsic};

    #[test]
    fn knows_what_was_added_and_nothing_else() {
        let binary = BinaryOp::ALL.iter().map(|&op| Op::Binary(op));
        let others = [Intrinsic::Assume, Intrinsic::MaskedLoad].map(Op::Intrinsic);
        let all: Vec<_> = binary.chain(others).chain([Op::InsertElement, Op::Select]).collect();
        for &added in &all {
            let mut census = Census::default();
            census.add(added);
            assert!(all.iter().all(|&op| census.may_contain(op) == (op == added)), "{added:?}");
        }
    }
}
