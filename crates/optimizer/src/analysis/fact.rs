//! What is known of one integer or pointer of at most 64 bits.

use ptxc_ir::{IntPredicate, low_bits, sign_extend};

/// Known bits, and inclusive bounds on both readings of them. It holds unless the value is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub width: u32,
    /// The bits known to be 0; none above the width.
    pub zeros: u64,
    /// The bits known to be 1.
    pub ones: u64,
    pub umin: u64,
    pub umax: u64,
    pub smin: i64,
    pub smax: i64,
}

impl Fact {
    #[inline]
    pub fn unknown(width: u32) -> Self {
        let umax = u64::MAX >> (64 - width);
        let smax = (umax >> 1) as i64;
        Self { width, zeros: 0, ones: 0, umin: 0, umax, smin: !smax, smax }
    }

    #[inline]
    pub fn exactly(bits: u64, width: u32) -> Self {
        let (zeros, signed) = (!bits & low_bits(width), sign_extend(bits, width));
        Self { width, zeros, ones: bits, umin: bits, umax: bits, smin: signed, smax: signed }
    }

    pub fn unsigned(umin: u64, umax: u64, width: u32) -> Self {
        Self { umin, umax, ..Self::unknown(width) }.tightened()
    }

    pub fn signed(smin: i64, smax: i64, width: u32) -> Self {
        Self { smin, smax, ..Self::unknown(width) }.tightened()
    }

    /// All the bits of the width.
    #[inline]
    pub fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    #[inline]
    pub fn constant(&self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    #[inline]
    pub fn is_unknown(&self) -> bool {
        let unknown = Self::unknown(self.width);
        let signed = (self.smin ^ unknown.smin | self.smax ^ unknown.smax) as u64;
        self.zeros | self.ones | self.umin | self.umax ^ unknown.umax | signed == 0
    }

    #[inline]
    pub fn is_non_negative(&self) -> bool {
        self.smin >= 0
    }

    /// The bits that are not known to be 0.
    #[inline]
    pub fn possible_ones(&self) -> u64 {
        !self.zeros & self.mask()
    }

    /// How many low bits are 0.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// Whether truncating to `width` bits and extending with zeros changes nothing.
    pub fn fits_unsigned(&self, width: u32) -> bool {
        self.umax <= low_bits(width)
    }

    /// Whether truncating to `width` bits and extending the sign changes nothing.
    pub fn fits_signed(&self, width: u32) -> bool {
        let narrow = Self::unknown(width);
        narrow.smin <= self.smin && self.smax <= narrow.smax
    }

    /// Lets the bits and the two ranges inform each other. A contradiction, which only poison or
    /// dead code can have, gives no knowledge.
    #[inline]
    pub fn tightened(mut self) -> Self {
        let mask = self.mask();
        let (low, high) = (self.smin as u64 & mask, self.smax as u64 & mask);
        self.umin = self.umin.max(self.ones);
        self.umax = self.umax.min(!self.zeros & mask);
        let one_sign = self.smin >= 0 || self.smax < 0;
        if one_sign || self.umax < low {
            self.umax = self.umax.min(high);
        }
        if one_sign || self.umin > high {
            self.umin = self.umin.max(low);
        }
        let varying = 64 - (self.umin ^ self.umax).leading_zeros();
        if varying < self.width {
            self.smin = self.smin.max(sign_extend(self.umin, self.width));
            self.smax = self.smax.min(sign_extend(self.umax, self.width));
            let common = mask & !low_bits(varying);
            self.ones |= self.umin & common;
            self.zeros |= !self.umin & common;
        }
        let contradicts = self.umin > self.umax || self.smin > self.smax;
        if contradicts || self.zeros & self.ones != 0 { Self::unknown(self.width) } else { self }
    }

    /// What holds of a value that is one or the other.
    pub fn union(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
        }
    }

    /// What holds of a value that is both.
    pub fn intersection(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            umin: self.umin.max(other.umin),
            umax: self.umax.min(other.umax),
            smin: self.smin.max(other.smin),
            smax: self.smax.min(other.smax),
        }
        .tightened()
    }

    /// The outcome of `self predicate other`, if it is certain.
    pub fn compare(&self, predicate: IntPredicate, other: &Self) -> Option<bool> {
        use IntPredicate::*;
        let (always, never) = match predicate {
            Eq => (
                self.constant().is_some() && self.constant() == other.constant(),
                (self.zeros & other.ones | self.ones & other.zeros) != 0
                    || (self.umax < other.umin || other.umax < self.umin)
                    || (self.smax < other.smin || other.smax < self.smin),
            ),
            Ult => (self.umax < other.umin, self.umin >= other.umax),
            Slt => (self.smax < other.smin, self.smin >= other.smax),
            Ugt | Sgt => return other.compare(predicate.swapped(), self),
            Ne | Uge | Ule | Sge | Sle => {
                return self.compare(predicate.inverse(), other).map(|b| !b);
            }
        };
        (always || never).then_some(always)
    }

    /// What holds once `self predicate other` does.
    pub fn given(mut self, predicate: IntPredicate, other: &Self) -> Self {
        use IntPredicate::*;
        match predicate {
            Eq => return self.intersection(other),
            Ne if other.constant().is_none() || self.constant().is_some() => {}
            Ne => {
                self.umin = self.umin.saturating_add((self.umin == other.umin).into());
                self.umax = self.umax.saturating_sub((self.umax == other.umin).into());
                self.smin = self.smin.saturating_add((self.smin == other.smin).into());
                self.smax = self.smax.saturating_sub((self.smax == other.smin).into());
            }
            Ult => self.umax = self.umax.min(other.umax.saturating_sub(1)),
            Ule => self.umax = self.umax.min(other.umax),
            Ugt => self.umin = self.umin.max(other.umin.saturating_add(1)),
            Uge => self.umin = self.umin.max(other.umin),
            Slt => self.smax = self.smax.min(other.smax.saturating_sub(1)),
            Sle => self.smax = self.smax.min(other.smax),
            Sgt => self.smin = self.smin.max(other.smin.saturating_add(1)),
            Sge => self.smin = self.smin.max(other.smin),
        }
        self.tightened()
    }
}
