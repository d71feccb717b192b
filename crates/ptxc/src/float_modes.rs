//! The choices that trade floating-point accuracy for speed.

/// When a multiplication and an addition may become one `fma`, which rounds once. The names are
/// those of clang's `-ffp-contract`. No choice changes code that is linked from libdevice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FpContract {
    /// Only an explicit `llvm.fma` is fused.
    Off,
    /// Where the IR permits it, by `contract` flags or `llvm.fmuladd`.
    On,
    /// Everywhere in the user's modules, whatever their flags say.
    Fast,
    /// The same as [`FpContract::On`]: the frontend has put its pragmas into the flags.
    #[default]
    FastHonorPragmas,
}

/// How `fdiv` on `float` is computed, whatever its flags allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Division {
    /// `div.rn.f32`, as IEEE 754 asks.
    #[default]
    Exact,
    /// `div.full.f32`: within 2 units in the last place.
    Full,
    /// `div.approx.f32`: as that, but only for divisors from 2^-126 to 2^126.
    Approximate,
    /// `div.rn.f32`, without `.ftz` even in a function that flushes denormals.
    ExactWithDenormals,
}

/// How the square root of a `float` is computed, whatever its flags allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SquareRoot {
    /// `sqrt.rn.f32`, as IEEE 754 asks.
    Exact,
    /// `sqrt.approx.f32`
    Approximate,
}
