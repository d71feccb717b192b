//! Floating-point formats, and correctly rounded arithmetic in every rounding mode.
//!
//! An `f64` holds every value of every format, so operands travel as `f64` and only results are
//! rounded. The compiler's constant folder uses other code, so that the two can disagree.

mod exact;

use exact::Exact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    /// Whether this is a directed mode that never makes a number of the given sign larger.
    fn truncates(self, negative: bool) -> bool {
        self == Self::TowardZero || self == if negative { Self::Up } else { Self::Down }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum NonFinite {
    InfinityAndNan,
    NanOnly,
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u8,
    fraction_bits: u8,
    /// Unused bits below the fraction.
    padding_bits: u8,
    non_finite: NonFinite,
}

impl Format {
    pub const F64: Self = Self::ieee(11, 52);
    pub const F32: Self = Self::ieee(8, 23);
    pub const TF32: Self = Self { padding_bits: 13, ..Self::ieee(8, 10) };
    pub const BF16: Self = Self::ieee(8, 7);
    pub const F16: Self = Self::ieee(5, 10);
    pub const E5M2: Self = Self::ieee(5, 2);
    pub const E4M3: Self = Self { non_finite: NonFinite::NanOnly, ..Self::ieee(4, 3) };
    pub const E3M2: Self = Self { non_finite: NonFinite::Neither, ..Self::ieee(3, 2) };
    pub const E2M3: Self = Self { non_finite: NonFinite::Neither, ..Self::ieee(2, 3) };
    pub const E2M1: Self = Self { non_finite: NonFinite::Neither, ..Self::ieee(2, 1) };

    const fn ieee(exponent_bits: u8, fraction_bits: u8) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
            padding_bits: 0,
            non_finite: NonFinite::InfinityAndNan,
        }
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits + self.padding_bits)
    }

    /// The exponent of the smallest normal number.
    fn min_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    /// The bits of the largest finite number, without padding.
    fn max_magnitude(self) -> u64 {
        let all_ones = self.magnitude(u64::MAX);
        match self.non_finite {
            NonFinite::InfinityAndNan => all_ones - (1 << self.fraction_bits),
            NonFinite::NanOnly => all_ones - 1,
            NonFinite::Neither => all_ones,
        }
    }

    /// The bits of infinity, or else of the largest number, without padding.
    fn infinite_magnitude(self) -> u64 {
        self.max_magnitude() + u64::from(self.non_finite == NonFinite::InfinityAndNan)
    }

    #[inline]
    fn magnitude(self, bits: u64) -> u64 {
        (bits & (self.sign_bit() - 1)) >> self.padding_bits
    }

    fn assemble(self, negative: bool, magnitude: u64) -> u64 {
        magnitude << self.padding_bits | if negative { self.sign_bit() } else { 0 }
    }

    /// PTX's canonical NaN. A format without NaNs has its largest number there.
    fn nan(self) -> u64 {
        self.assemble(false, self.magnitude(u64::MAX))
    }

    #[inline]
    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fraction_bits).contains(&self.magnitude(bits))
    }

    /// Replaces a subnormal number by the zero of its sign.
    #[inline]
    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign_bit() } else { bits }
    }

    /// Replaces an infinity by the largest number of its sign.
    pub fn clamp_to_finite(self, bits: u64) -> u64 {
        if self.decode(bits).is_infinite() { bits - (1 << self.padding_bits) } else { bits }
    }

    /// The value of the low bits of a register.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self.fraction_bits {
            52 => f64::from_bits(bits),
            23 => f32::from_bits(bits as u32).into(),
            _ => self.decode_narrow(bits),
        }
    }

    fn decode_narrow(self, bits: u64) -> f64 {
        let magnitude = self.magnitude(bits);
        let value = if magnitude > self.infinite_magnitude() {
            f64::NAN
        } else if magnitude > self.max_magnitude() {
            f64::INFINITY
        } else {
            let binade = (magnitude >> self.fraction_bits).saturating_sub(1);
            let significand = magnitude - (binade << self.fraction_bits);
            let exponent = binade as i32 + self.min_exponent() - i32::from(self.fraction_bits);
            significand as f64 * f64::from_bits(((exponent + 1023) as u64) << 52)
        };
        if bits & self.sign_bit() == 0 { value } else { -value }
    }

    /// Rounds a value to this format. Only `f64` keeps the payload of a NaN.
    #[inline(always)]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        if self == Self::F64 {
            value.to_bits() | u64::from(value.is_nan()) << 51
        } else if self == Self::F32 && rounding == Rounding::NearestEven {
            let single = value as f32;
            if single.is_nan() { i32::MAX as u64 } else { single.to_bits().into() }
        } else {
            self.encode_by_steps(value, rounding)
        }
    }

    fn encode_by_steps(self, value: f64, rounding: Rounding) -> u64 {
        if value.is_nan() {
            self.nan()
        } else if self == Self::F32 && rounding != Rounding::NearestAway {
            let near = value as f32;
            let (is_above, is_below) = (f64::from(near) > value, f64::from(near) < value);
            let single = match rounding {
                Rounding::Down if is_above => near.next_down(),
                Rounding::Up if is_below => near.next_up(),
                Rounding::TowardZero if is_above && value > 0.0 => near.next_down(),
                Rounding::TowardZero if is_below && value < 0.0 => near.next_up(),
                _ => near,
            };
            single.to_bits().into()
        } else if value.is_infinite() {
            self.assemble(value < 0.0, self.infinite_magnitude())
        } else {
            self.round(Exact::from_f64(value), rounding)
        }
    }

    #[inline]
    pub fn encode_integer(self, value: i128, rounding: Rounding) -> u64 {
        if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
            return self.encode(value as i64 as f64, rounding);
        }
        let exact = Exact { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 };
        self.round(exact, rounding)
    }

    fn round(self, value: Exact, rounding: Rounding) -> u64 {
        if value.significand == 0 {
            return self.assemble(value.negative, 0);
        }
        let exponent = value.leading_exponent().max(self.min_exponent());
        let quarters = value.in_units_of(exponent - i32::from(self.fraction_bits) - 2) as u64;
        let (kept, rest) = (quarters >> 2, quarters & 3);
        let truncates = rounding.truncates(value.negative);
        let increments = match rounding {
            Rounding::NearestEven => rest + (kept & 1) > 2,
            Rounding::NearestAway => rest >= 2,
            _ => rest != 0 && !truncates,
        };
        // The significand's leading one, and any carry out of it, add to the exponent field.
        let binade = (exponent - self.min_exponent()) as u64;
        let magnitude = (binade << self.fraction_bits) + kept + u64::from(increments);
        let limit = if truncates { self.max_magnitude() } else { self.infinite_magnitude() };
        self.assemble(value.negative, magnitude.min(limit))
    }

    /// Whether computing `+`, `*`, `/` or a square root in `f64` and then rounding gives the right
    /// result: an `f64` has more than twice the digits of any other format.
    #[inline]
    fn host_rounds_correctly(rounding: Rounding, a: f64, b: f64) -> bool {
        rounding == Rounding::NearestEven || !a.is_finite() || !b.is_finite()
    }

    #[inline(always)]
    pub fn add(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        if Self::host_rounds_correctly(rounding, a, b) {
            return self.encode(a + b, rounding);
        }
        self.round(Exact::from_f64(a).plus(Exact::from_f64(b), rounding), rounding)
    }

    #[inline(always)]
    pub fn multiply(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        if Self::host_rounds_correctly(rounding, a, b) {
            return self.encode(a * b, rounding);
        }
        self.round(Exact::from_f64(a).times(Exact::from_f64(b)), rounding)
    }

    #[inline(always)]
    pub fn divide(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        if Self::host_rounds_correctly(rounding, a, b) || b == 0.0 {
            return self.encode(a / b, rounding);
        }
        self.round(Exact::from_f64(a).over(Exact::from_f64(b)), rounding)
    }

    #[inline(always)]
    pub fn square_root(self, a: f64, rounding: Rounding) -> u64 {
        if Self::host_rounds_correctly(rounding, a, a) || a <= 0.0 {
            return self.encode(a.sqrt(), rounding);
        }
        self.round(Exact::from_f64(a).square_root(), rounding)
    }

    #[inline(always)]
    pub fn fused_multiply_add(self, a: f64, b: f64, c: f64, rounding: Rounding) -> u64 {
        let nearest = rounding == Rounding::NearestEven;
        // The product of narrower numbers is exact. The sign of a zero sum depends on the rounding.
        if self != Self::F64 && (nearest || a * b != -c) {
            self.encode(sum_rounded_to_odd(a * b, c), rounding)
        } else if nearest || ![a, b, c].iter().all(|x| x.is_finite()) {
            self.encode(a.mul_add(b, c), rounding)
        } else {
            let product = Exact::from_f64(a).times(Exact::from_f64(b));
            self.round(product.plus(Exact::from_f64(c), rounding), rounding)
        }
    }
}

/// The sum cut toward zero, with its last bit set if that lost anything. Rounding this to a narrower
/// format gives what rounding the exact sum would.
#[inline(always)]
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part_of_b = sum - a;
    let error = (a - (sum - part_of_b)) + (b - part_of_b);
    let is_inexact = u64::from(error.abs() > 0.0);
    let went_up = (error.to_bits() ^ sum.to_bits()) >> 63;
    f64::from_bits((sum.to_bits() - (went_up & is_inexact)) | is_inexact)
}

/// The smaller or larger number, where -0 is less than +0.
#[inline]
pub fn extremum(a: f64, b: f64, is_max: bool, keeps_nan: bool) -> f64 {
    let first_wins = match (a.is_nan(), b.is_nan()) {
        (true, _) => keeps_nan,
        (_, true) => !keeps_nan,
        _ => a.total_cmp(&b).is_gt() == is_max,
    };
    if first_wins { a } else { b }
}
