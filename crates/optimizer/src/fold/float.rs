//! Exact arithmetic on floating-point constants, given as their bits.

use std::cmp::Ordering;

use ptxc_ir::{BinaryOp, FloatPredicate, FloatType, Intrinsic};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::Int;

/// Evaluates `$body` with `$F` as the software type of a format.
macro_rules! with_format {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            FloatType::F16 => with_format!(@ Half, $F, $body),
            FloatType::BF16 => with_format!(@ BFloat, $F, $body),
            FloatType::F32 => with_format!(@ Single, $F, $body),
            FloatType::F64 => with_format!(@ Double, $F, $body),
            FloatType::F128 => with_format!(@ Quad, $F, $body),
        }
    };
    (@ $type:ty, $F:ident, $body:expr) => {{
        type $F = $type;
        $body
    }};
}

/// Whether the number is one that a flush-to-zero mode would change. Those are never folded.
pub(crate) fn may_be_flushed(format: FloatType, bits: u128) -> bool {
    format == FloatType::F32 && Single::from_bits(bits).is_denormal()
}

/// The bits of a small whole number.
pub(crate) fn whole(format: FloatType, number: i32) -> u128 {
    with_format!(format, F => F::from_i128(number.into()).value.to_bits())
}

/// `1 / bits` if that is a normal number, and whether it is exact.
pub(crate) fn reciprocal(format: FloatType, bits: u128) -> Option<(u128, bool)> {
    with_format!(format, F => {
        let divisor = F::from_bits(bits);
        let quotient = F::from_u128(1).value / divisor;
        (divisor.is_normal() && quotient.value.is_normal())
            .then(|| (quotient.value.to_bits(), quotient.status == Status::OK))
    })
}

pub(super) fn binary(format: FloatType, op: BinaryOp, a: u128, b: u128) -> Option<u128> {
    with_format!(format, F => {
        let (a, b) = (F::from_bits(a), F::from_bits(b));
        let result = match op {
            BinaryOp::FAdd => a + b,
            BinaryOp::FSub => a - b,
            BinaryOp::FMul => a * b,
            BinaryOp::FDiv => a / b,
            _ => return None,
        };
        Some(result.value.to_bits())
    })
}

pub(super) fn compare(format: FloatType, predicate: FloatPredicate, a: u128, b: u128) -> bool {
    let outcome = match with_format!(format, F => F::from_bits(a).partial_cmp(&F::from_bits(b))) {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    predicate as u8 & outcome != 0
}

pub(crate) fn convert(from: FloatType, to: FloatType, bits: u128) -> u128 {
    let exact: Quad = with_format!(from, F => F::from_bits(bits).convert(&mut false).value);
    with_format!(to, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits())
}

pub(super) fn from_int(format: FloatType, number: Int, signed: bool) -> u128 {
    with_format!(format, F => {
        let rounded = if signed { F::from_i128(number.signed()) } else { F::from_u128(number.bits) };
        rounded.value.to_bits()
    })
}

/// `None` if the integer does not fit `width` bits.
pub(super) fn to_int(format: FloatType, bits: u128, width: u32, signed: bool) -> Option<u128> {
    let converted = with_format!(format, F => {
        let number = F::from_bits(bits);
if signed { number.to_i128(128).map(|int| int as u128) } else { number.to_u128(128) } });
    let (value, unused) = (converted.value, 128 - width);
    let kept = if signed {
        ((value << unused) as i128 >> unused) as u128
    } else {
        value << unused >> unused
    };
    (!converted.status.contains(Status::INVALID_OP) && kept == value).then_some(value)
}

/// The intrinsics whose result IEEE 754 fixes.
pub(super) fn intrinsic(
    format: FloatType,
    intrinsic: Intrinsic,
    operands: &[u128],
) -> Option<u128> {
    use Intrinsic::*;
    match (intrinsic, format, operands) {
        (Sqrt, FloatType::F32, &[a]) => {
            let root = f32::from_bits(a as u32).sqrt();
            return (!root.is_nan()).then_some(root.to_bits().into());
        }
        (Sqrt, FloatType::F64, &[a]) => {
            let root = f64::from_bits(a as u64).sqrt();
            return (!root.is_nan()).then_some(root.to_bits().into());
        }
        _ => {}
    }
    with_format!(format, F => {
        let operand = |index: usize| operands.get(index).copied().map(F::from_bits);
        let a = operand(0)?;
        let rounded = |mode| a.round_to_integral(mode).value;
        let result = match intrinsic {
            FAbs => a.abs(),
            CopySign => a.copy_sign(operand(1)?),
            Floor => rounded(rustc_apfloat::Round::TowardNegative),
            Ceil => rounded(rustc_apfloat::Round::TowardPositive),
            Trunc => rounded(rustc_apfloat::Round::TowardZero),
            Round => rounded(rustc_apfloat::Round::NearestTiesToAway),
            RoundEven => rounded(rustc_apfloat::Round::NearestTiesToEven),
            Fma | FMulAdd => a.mul_add(operand(1)?, operand(2)?).value,
            // The variants differ only in what they do with a NaN.
            _ if a.is_nan() || operand(1)?.is_nan() => return None,
            MinNum | Minimum | MinimumNum => a.minimum(operand(1)?),
            MaxNum | Maximum | MaximumNum => a.maximum(operand(1)?),
            _ => return None,
        };
        Some(result.to_bits())
    })
}
