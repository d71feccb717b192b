//! What is known of an operation's result, given what is known of its operands.

use ptxc_ir::{BinaryOp, CastOp, Flags, Intrinsic};

use super::{Fact, low_bits, sign_extend};

impl Fact {
    /// The result of `self op other` under `flags`, and the flags that the operands prove.
    pub fn binary(&self, op: BinaryOp, flags: Flags, other: &Self) -> (Self, Flags) {
        let (a, b) = (self, other);
        let unknown = Self::unknown(a.width);
        let fact = match op {
            // Without a carry nothing wraps, whatever the ranges are.
            BinaryOp::Add if a.possible_ones() & b.possible_ones() == 0 => {
                return (a.sum(b, flags).0, Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
            }
            BinaryOp::Add => return a.sum(b, flags),
            BinaryOp::Sub => return a.difference(b, flags),
            BinaryOp::Mul => return a.product(b, flags),
            BinaryOp::Shl => return a.shifted_left(b, flags),
            BinaryOp::LShr | BinaryOp::AShr => a.shifted_right(b, op == BinaryOp::AShr),
            BinaryOp::And => {
                let (zeros, ones) = (a.zeros | b.zeros, a.ones & b.ones);
                Self { zeros, ones, umax: a.umax.min(b.umax), ..unknown }
            }
            BinaryOp::Or if a.possible_ones() & b.possible_ones() == 0 => {
                return (a.sum(b, Flags::empty()).0, Flags::DISJOINT);
            }
            BinaryOp::Or => {
                let (zeros, ones) = (a.zeros & b.zeros, a.ones | b.ones);
                Self { zeros, ones, umin: a.umin.max(b.umin), ..unknown }
            }
            BinaryOp::Xor => {
                let zeros = a.zeros & b.zeros | a.ones & b.ones;
                Self { zeros, ones: a.zeros & b.ones | a.ones & b.zeros, ..unknown }
            }
            BinaryOp::UDiv => {
                Self { umin: a.umin / b.umax.max(1), umax: a.umax / b.umin.max(1), ..unknown }
            }
            BinaryOp::URem => {
                let zeros = low_bits(a.trailing_zeros().min(b.trailing_zeros()));
                Self { zeros, umax: a.umax.min(b.umax.saturating_sub(1)), ..unknown }
            }
            BinaryOp::SDiv if b.smin > 0 => {
                Self { smin: a.smin.min(0) / b.smin, smax: a.smax.max(0) / b.smin, ..unknown }
            }
            BinaryOp::SRem if b.smin > 0 => {
                let limit = b.smax - 1;
                Self { smin: a.smin.clamp(-limit, 0), smax: a.smax.clamp(0, limit), ..unknown }
            }
            BinaryOp::SRem if a.is_non_negative() => Self { umax: a.umax, ..unknown },
            _ => unknown,
        };
        (fact.tightened(), Flags::empty())
    }

    fn sum(&self, other: &Self, flags: Flags) -> (Self, Flags) {
        let unsigned = [self.umin, self.umax].map(i128::from);
        let signed = [self.smin, self.smax].map(i128::from);
        self.sum_bits(other.zeros, other.ones, 0).bounded(
            [unsigned[0] + i128::from(other.umin), unsigned[1] + i128::from(other.umax)],
            [signed[0] + i128::from(other.smin), signed[1] + i128::from(other.smax)],
            flags,
        )
    }

    fn difference(&self, other: &Self, flags: Flags) -> (Self, Flags) {
        let unsigned = [self.umin, self.umax].map(i128::from);
        let signed = [self.smin, self.smax].map(i128::from);
        self.sum_bits(other.ones, other.zeros, 1).bounded(
            [unsigned[0] - i128::from(other.umax), unsigned[1] - i128::from(other.umin)],
            [signed[0] - i128::from(other.smax), signed[1] - i128::from(other.smin)],
            flags,
        )
    }

    /// A bit of a sum is known where both addends are, and the carry into it is the same in the
    /// lowest and the highest possible sum.
    #[inline]
    fn sum_bits(&self, zeros: u64, ones: u64, carry: u64) -> Self {
        let lowest = self.ones.wrapping_add(ones).wrapping_add(carry);
        let highest = (!self.zeros).wrapping_add(!zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (zeros | ones) & !(lowest ^ highest);
        Self { zeros: !lowest & known, ones: lowest & known, ..Self::unknown(self.width) }
    }

    fn product(&self, other: &Self, flags: Flags) -> (Self, Flags) {
        let zeros = low_bits(self.trailing_zeros() + other.trailing_zeros()) & self.mask();
        let unsigned = |a: u64, b: u64| (u128::from(a) * u128::from(b)).min(1 << 64) as i128;
        let signed = |a: i64, b: i64| i128::from(a) * i128::from(b);
        let [a, b] = [signed(self.smin, other.smin), signed(self.smin, other.smax)];
        let [c, d] = [signed(self.smax, other.smin), signed(self.smax, other.smax)];
        Self { zeros, ..Self::unknown(self.width) }.bounded(
            [unsigned(self.umin, other.umin), unsigned(self.umax, other.umax)],
            [a.min(b).min(c).min(d), a.max(b).max(c).max(d)],
            flags,
        )
    }

    fn shifted_left(&self, amount: &Self, flags: Flags) -> (Self, Flags) {
        let mut bits = Self::unknown(self.width);
        let last = u64::from(self.width - 1);
        let (least, most) = (amount.umin.min(last) as u32, amount.umax.min(last) as u32);
        if least == most {
            bits.zeros = (self.zeros << least | low_bits(least)) & self.mask();
            bits.ones = self.ones << least & self.mask();
        } else {
            bits.zeros = low_bits(self.trailing_zeros() + least) & self.mask();
        }
        let (smin, smax) = (i128::from(self.smin), i128::from(self.smax));
        bits.bounded(
            [i128::from(self.umin) << least, i128::from(self.umax) << most],
            [(smin << least).min(smin << most), (smax << least).max(smax << most)],
            flags,
        )
    }

    fn shifted_right(&self, amount: &Self, signed: bool) -> Self {
        let mut fact = Self::unknown(self.width);
        let last = u64::from(self.width - 1);
        let (least, most) = (amount.umin.min(last) as u32, amount.umax.min(last) as u32);
        if least == most {
            (fact.zeros, fact.ones) = (self.zeros >> least, self.ones >> least);
        }
        if signed {
            fact.smin = (self.smin >> least).min(self.smin >> most);
            fact.smax = (self.smax >> least).max(self.smax >> most);
        } else {
            (fact.umin, fact.umax) = (self.umin >> most, self.umax >> least);
        }
        fact
    }

    /// Adds the bounds that a result would have if it could not wrap. `self` has only known bits.
    #[inline]
    fn bounded(mut self, unsigned: [i128; 2], signed: [i128; 2], flags: Flags) -> (Self, Flags) {
        let mut proved = Flags::empty();
        let (umax, smin, smax) = (self.umax.into(), self.smin.into(), self.smax.into());
        proved.set(Flags::NO_UNSIGNED_WRAP, unsigned[0] >= 0 && unsigned[1] <= umax);
        proved.set(Flags::NO_SIGNED_WRAP, signed[0] >= smin && signed[1] <= smax);
        if (flags | proved).contains(Flags::NO_UNSIGNED_WRAP) {
            [self.umin, self.umax] = unsigned.map(|bound| bound.clamp(0, umax) as u64);
        }
        if (flags | proved).contains(Flags::NO_SIGNED_WRAP) {
            [self.smin, self.smax] = signed.map(|bound| bound.clamp(smin, smax) as i64);
        }
        (self.tightened(), proved)
    }

    /// The result of `trunc`, `zext` or `sext` to `width` bits.
    pub fn resized(&self, op: CastOp, width: u32) -> Self {
        let mut fact = Self::unknown(width);
        (fact.zeros, fact.ones) = (self.zeros & fact.mask(), self.ones & fact.mask());
        if op != CastOp::SExt && self.fits_unsigned(width) {
            (fact.umin, fact.umax) = (self.umin, self.umax);
        }
        if op != CastOp::ZExt && self.fits_signed(width) {
            (fact.smin, fact.smax) = (self.smin, self.smax);
        }
        fact.tightened()
    }

    /// The result of an intrinsic whose first two operands are `self` and `other`.
    pub fn intrinsic(&self, intrinsic: Intrinsic, other: &Self) -> Self {
        let (a, b) = (self, other);
        let unknown = Self::unknown(a.width);
        match intrinsic {
            Intrinsic::UMin => Self { umax: a.umax.min(b.umax), ..a.union(b) },
            Intrinsic::UMax => Self { umin: a.umin.max(b.umin), ..a.union(b) },
            Intrinsic::SMin => Self { smax: a.smax.min(b.smax), ..a.union(b) },
            Intrinsic::SMax => Self { smin: a.smin.max(b.smin), ..a.union(b) },
            Intrinsic::USubSat => Self { umax: a.umax.saturating_sub(b.umin), ..unknown },
            Intrinsic::Abs => {
                let umax = a.smin.unsigned_abs().max(a.smax.unsigned_abs());
                // The flag makes the lowest number, which has no absolute value, poison.
                Self { umax, smin: if b.ones == 1 { 0 } else { unknown.smin }, ..unknown }
            }
            Intrinsic::CountOnes | Intrinsic::LeadingZeros | Intrinsic::TrailingZeros => {
                Self { umax: a.width.into(), ..unknown }
            }
            _ => unknown,
        }
        .tightened()
    }

    /// The low bits of `self + index * scale`, for a pointer.
    pub fn offset_bits(&self, index: &Self, scale: u64) -> Self {
        let offset = match index.constant() {
            Some(bits) => {
                let bytes = (sign_extend(bits, index.width) as u64).wrapping_mul(scale);
                Self::exactly(bytes & self.mask(), self.width)
            }
            None => {
                let zeros = low_bits(index.trailing_zeros() + scale.trailing_zeros());
                Self { zeros: zeros & self.mask(), ..Self::unknown(self.width) }
            }
        };
        self.sum_bits(offset.zeros, offset.ones, 0)
    }
}

#[cfg(test)]
mod tests {
    use ptxc_ir::IntPredicate;

    use super::*;
    use crate::fold::Int;

    const WIDTH: u32 = 4;

    /// Sets of up to three numbers, with the fact that each has.
    fn samples() -> Vec<(Fact, [u64; 3])> {
        let sets = (0..4096u64).step_by(29).map(|n| [n & 15, n >> 4 & 15, n >> 8]);
        let fact = |set: [u64; 3]| {
            set.map(|n| Fact::exactly(n, WIDTH)).into_iter().reduce(|a, b| a.union(&b)).unwrap()
        };
        sets.chain((0..16).map(|n| [n; 3])).map(|set| (fact(set), set)).collect()
    }

    fn admits(fact: &Fact, bits: u64) -> bool {
        *fact == fact.union(&Fact::exactly(bits, fact.width))
    }

    fn for_all_pairs(mut check: impl FnMut(&Fact, &Fact, Int, Int)) {
        let samples = samples();
        for ((left, lefts), (right, rights)) in
            samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b)))
        {
            for (&a, &b) in lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b))) {
                check(left, right, Int::new(a.into(), WIDTH), Int::new(b.into(), WIDTH));
            }
        }
    }

    #[test]
    fn facts_admit_every_result_and_proved_flags_hold() {
        for_all_pairs(|left, right, a, b| {
            for &op in BinaryOp::ALL {
                let Some(result) = a.binary(op, b) else { continue };
                let mut holding = Flags::empty();
                let widened = |a: i128, b: i128| {
                    let exact = Int::new(a as u128, 64).binary(op, Int::new(b as u128, 64));
                    exact.map(Int::signed)
                };
                let unsigned = widened(a.bits as i128, b.bits as i128);
                holding.set(Flags::NO_UNSIGNED_WRAP, unsigned == Some(result.bits as i128));
                let signed = widened(a.signed(), b.signed());
                holding.set(Flags::NO_SIGNED_WRAP, signed == Some(result.signed()));
                holding.set(Flags::DISJOINT, a.bits & b.bits == 0);
                let (fact, proved) = left.binary(op, holding, right);
                assert!(admits(&fact, result.bits as u64), "{op:?} {left:?} {right:?}");
                assert!(holding.contains(proved), "{op:?} {left:?} {right:?}");
            }
        });
    }

    #[test]
    fn comparisons_are_decided_and_assumed_rightly() {
        for_all_pairs(|left, right, a, b| {
            for &predicate in IntPredicate::ALL {
                let holds = a.compare(predicate, b);
                assert_ne!(left.compare(predicate, right), Some(!holds));
                assert!(!holds || admits(&left.given(predicate, right), a.bits as u64));
            }
        });
    }

    #[test]
    fn casts_admit_every_result() {
        for (fact, set) in samples() {
            for bits in set {
                assert!(admits(&fact.resized(CastOp::Trunc, 2), bits & 3));
                assert!(admits(&fact.resized(CastOp::ZExt, 7), bits));
                let extended = sign_extend(bits, WIDTH) as u64;
                assert!(admits(&fact.resized(CastOp::SExt, 64), extended));
            }
        }
    }
}
