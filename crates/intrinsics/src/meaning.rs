//! What an optimiser may take an intrinsic for.

/// An operation that an intrinsic equals. Arithmetic rounds to nearest, and may flush denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Meaning {
    Add,
    Multiply,
    Divide,
    MultiplyAdd,
    SquareRoot,
    Magnitude,
    Minimum,
    Maximum,
    Floor,
    Ceiling,
    Truncate,
    RoundToEven,
    ToSigned,
    FromSigned,
    LowWord,
    HighWord,
    JoinWords,
    IsGlobal,
    IsShared,
    IsLocal,
}

impl crate::Intrinsic {
    /// The plain operation that it equals, for those that libdevice computes with and for the tests
    /// of an address's space.
    pub fn meaning(&self) -> Option<Meaning> {
        let name = self.name().strip_prefix("llvm.nvvm.")?;
        let stem = [".f32", ".f64", ".f", ".d"].iter().find_map(|suffix| name.strip_suffix(suffix));
        let stem = stem.unwrap_or(name);
        Some(match stem.strip_suffix(".ftz").unwrap_or(stem) {
            "add.rn" => Meaning::Add,
            "mul.rn" => Meaning::Multiply,
            "div.rn" => Meaning::Divide,
            "fma.rn" => Meaning::MultiplyAdd,
            "sqrt" | "sqrt.rn" => Meaning::SquareRoot,
            "fabs" => Meaning::Magnitude,
            "fmin" => Meaning::Minimum,
            "fmax" => Meaning::Maximum,
            "floor" => Meaning::Floor,
            "ceil" => Meaning::Ceiling,
            "trunc" => Meaning::Truncate,
            "round" => Meaning::RoundToEven,
            "f2i.rz" | "d2i.rz" => Meaning::ToSigned,
            "i2f.rn" | "i2d.rn" => Meaning::FromSigned,
            "d2i.lo" => Meaning::LowWord,
            "d2i.hi" => Meaning::HighWord,
            "lohi.i2d" => Meaning::JoinWords,
            "isspacep.global" => Meaning::IsGlobal,
            "isspacep.shared" | "isspacep.shared.cluster" => Meaning::IsShared,
            "isspacep.local" => Meaning::IsLocal,
            _ => return None,
        })
    }
}
