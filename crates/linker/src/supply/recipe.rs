//! Which operations PTX lacks, and what computes each of them.

use ptxc_ir::FloatType::{BF16, F16, F32, F64, F128};
use ptxc_ir::{BinaryOp, Body, CastOp, Flags, FloatType, Intrinsic, Op, Type, Types, Value};

use super::template::PREFIX;

/// How one lane of an operation is computed.
pub(super) struct Recipe {
    /// The function to call; or two, which give a member of the result each.
    pub callees: Vec<String>,
    /// A constant that is passed after the operands.
    pub mode: Option<u32>,
    /// Whether 16-bit numbers go through the call as `float`.
    pub widens: bool,
}

impl Recipe {
    fn routine(stem: &str, float: Option<FloatType>, int: Option<u32>) -> Self {
        let mut name = format!("{PREFIX}{}", stem.replace('.', "_"));
        name.extend(float.map(|float| format!(".{}", float.name())));
        name.extend(int.map(|bits| format!(".i{bits}")));
        Self { callees: vec![name], mode: None, widens: false }
    }

    fn on_fp128(stem: &str, mode: Option<u32>) -> Self {
        Self { mode, ..Self::routine(stem, None, None) }
    }

    fn libdevice(stems: &[&str], float: FloatType) -> Option<Self> {
        let suffix = if float == F64 { "" } else { "f" };
        let callees = stems.iter().map(|stem| format!("__nv_{stem}{suffix}")).collect();
        (float != F128).then_some(Self { callees, mode: None, widens: true })
    }
}

/// Whether PTX has an instruction for this if it may be approximate.
pub(super) fn has_approximation(op: Op, ty: Type, has_tanh: bool) -> bool {
    use Intrinsic::*;
    let has_instruction = match op {
        Op::Intrinsic(Sin | Cos | Exp2 | Log2) => true,
        Op::Intrinsic(Tanh) => has_tanh,
        _ => false,
    };
    has_instruction && matches!(ty.element().float_type(), Some(F16 | BF16 | F32))
}

/// False if no instruction has a [`recipe`]. All but `frem` and the intrinsics need one only for a
/// wide operand or result, and finding that there is none takes no branch on each operation.
pub(super) fn may_need_recipe(types: &Types, body: &Body, has_tanh: bool) -> bool {
    body.values().any(|value| {
        let node = &body[value];
        let is_wide = (node.ty.element() == Type::F128)
            | (node.ty.has_int_lanes() & (node.ty.element() > Type::I64));
        is_wide
            || matches!(node.op, Op::Binary(BinaryOp::FRem) | Op::Intrinsic(_))
                && recipe(types, body, value, has_tanh).is_some()
    })
}

/// `None` for what the code generator takes care of, by compiling or by refusing it.
pub(super) fn recipe(types: &Types, body: &Body, value: Value, has_tanh: bool) -> Option<Recipe> {
    let node = &body[value];
    let lane = node.ty.element();
    let operand = |index: usize| Some(body[*body.operands(value).get(index)?].ty.element());
    match node.op {
        Op::Binary(BinaryOp::FRem) => Some(Recipe::routine("frem", lane.float_type(), None)),
        Op::Binary(op) if lane == Type::F128 => Some(Recipe::on_fp128(op.keyword(), None)),
        Op::Binary(op) if op.is_division() && lane.int_bits() > Some(64) => {
            Some(Recipe::routine(op.keyword(), None, lane.int_bits()))
        }
        Op::FCmp(predicate) if operand(0)? == Type::F128 => {
            Some(Recipe::on_fp128("fcmp", Some(predicate as u32)))
        }
        Op::Cast(op @ (CastOp::UiToFp | CastOp::SiToFp)) => {
            conversion(op.keyword(), lane, operand(0)?)
        }
        Op::Cast(op @ (CastOp::FpToUi | CastOp::FpToSi)) => {
            conversion(op.keyword(), operand(0)?, lane)
        }
        Op::Cast(CastOp::FpExt) if lane == Type::F128 => {
            Some(Recipe::routine("fpext", operand(0)?.float_type(), None))
        }
        Op::Cast(CastOp::FpTrunc) if operand(0)? == Type::F128 => {
            Some(Recipe::routine("fptrunc", lane.float_type(), None))
        }
        Op::Intrinsic(
            intrinsic @ (Intrinsic::CarrylessMultiply
            | Intrinsic::DepositBits
            | Intrinsic::ExtractBits),
        ) => Some(Recipe::routine(intrinsic.name(), None, lane.int_bits())),
        Op::Intrinsic(Intrinsic::FillPattern) => {
            Some(Recipe::routine("fill", None, operand(1)?.int_bits()))
        }
        Op::Intrinsic(intrinsic) => {
            let float = operand(0)?.float_type()?;
            if node.flags.contains(Flags::APPROXIMATE) && has_approximation(node.op, lane, has_tanh)
            {
                return None;
            }
            let second_member = || Some(types.member(node.ty, 1)?.0.element());
            on_float(intrinsic, float, operand(1).or_else(second_member).unwrap_or(lane))
        }
        _ => None,
    }
}

fn conversion(stem: &str, float: Type, int: Type) -> Option<Recipe> {
    (float == Type::F128 || int.int_bits() > Some(64))
        .then(|| Recipe::routine(stem, float.float_type(), int.int_bits()))
}

/// `other` is the integer type that the intrinsic takes or gives, if there is one.
fn on_float(intrinsic: Intrinsic, float: FloatType, other: Type) -> Option<Recipe> {
    use Intrinsic::*;
    let (name, int) = (intrinsic.name(), other.int_bits());
    match intrinsic {
        Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log
        | Log2 | Log10 | Atan2 | Pow => Recipe::libdevice(&[name], float),
        SinCos => Recipe::libdevice(&["sin", "cos"], float),
        SinCosPi => Recipe::libdevice(&["sinpi", "cospi"], float),
        FpToSiSat | FpToUiSat | LRound | LRint => conversion(name, Type::float(float), other),
        Ldexp | Frexp | Modf => Some(Recipe::routine(name, Some(float), int)),
        PowI => {
            let float = if float.bits() == 16 { F32 } else { float };
            Some(Recipe { widens: true, ..Recipe::routine(name, Some(float), int) })
        }
        _ if float == F128 => on_fp128(intrinsic),
        _ => None,
    }
}

/// The routines say what their modes mean.
fn on_fp128(intrinsic: Intrinsic) -> Option<Recipe> {
    use Intrinsic::*;
    let (stem, mode) = match intrinsic {
        Sqrt | Canonicalize => (intrinsic.name(), None),
        Fma | FMulAdd => ("fma", None),
        MinNum | MinimumNum => ("extreme", Some(0)),
        MaxNum | MaximumNum => ("extreme", Some(1)),
        Minimum => ("extreme", Some(2)),
        Maximum => ("extreme", Some(3)),
        Trunc => ("whole", Some(0)),
        Floor => ("whole", Some(1)),
        Ceil => ("whole", Some(2)),
        Round => ("whole", Some(3)),
        RoundEven => ("whole", Some(4)),
        _ => return None,
    };
    Some(Recipe::on_fp128(stem, mode))
}
