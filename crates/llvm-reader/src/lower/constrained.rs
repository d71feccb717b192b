//! `llvm.experimental.constrained.*`. A GPU has no exception flags and no current rounding mode,
//! so with the default rounding these are the plain operations.

use ptxc_ir::{BinaryOp, CastOp, Flags, FloatPredicate, IntrinsicName, Op, Refusal, Value};

use super::intrinsic::WRONG_ARGUMENTS;
use super::{Call, Lowering};

/// The plain operation behind a name without its prefix, such as `fadd.f32`. A comparison's
/// predicate comes with each call.
pub(super) fn operation(name: &str) -> Option<Op> {
    let stem = name.split('.').next()?;
    if matches!(stem, "fcmp" | "fcmps") {
        return Some(Op::FCmp(FloatPredicate::False));
    }
    let intrinsic = || match IntrinsicName::parse(&format!("llvm.{stem}"))? {
        IntrinsicName::Operation(intrinsic) => Some(Op::Intrinsic(intrinsic)),
        _ => None,
    };
    // `trunc` is the rounding function here, not the cast.
    intrinsic()
        .or_else(|| BinaryOp::from_keyword(stem).map(Op::Binary))
        .or_else(|| CastOp::from_keyword(stem).map(Op::Cast))
}

impl Lowering<'_> {
    pub(super) fn constrained(&mut self, mut op: Op, call: &Call) -> Result<Value, Refusal> {
        let mut strings = call.strings.iter().map(|text| String::from_utf8_lossy(text));
        if let Op::FCmp(predicate) = &mut op {
            let stated = strings.next().and_then(|text| FloatPredicate::from_keyword(&text));
            *predicate = stated.ok_or(WRONG_ARGUMENTS)?;
        }
        let is_default = |mode: &str| matches!(mode, "round.dynamic" | "round.tonearest");
        if let Some(mode) = strings.find(|text| text.starts_with("round.") && !is_default(text)) {
            return Err(Refusal::unsupported(format!(
                "constrained operations can only round to nearest, not by `{mode}`; \
                 use an intrinsic such as `llvm.nvvm.add.rz.f`"
            )));
        }
        Ok(self.builder.append(op, call.result, call.flags & Flags::FAST_MATH, call.arguments))
    }
}
