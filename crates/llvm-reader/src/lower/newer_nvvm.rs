//! The `llvm.nvvm.*` intrinsics that LLVM has renamed or given more arguments since release 22.
//! Calls are rewritten to that release's forms, which the table has.

use std::borrow::Cow;

use ptxc_ir::{NvvmId, Op, Refusal, Type, Value};

use super::intrinsic::WRONG_ARGUMENTS;
use super::{Call, Lowering};

/// An intrinsic that takes as a constant argument what used to be a part of its name.
#[derive(Clone, Copy)]
pub(crate) enum Merged {
    /// `fadd`, `fmul` and `fma`, whose last argument is the rounding.
    Arithmetic { operation: &'static str, modifiers: &'static str },
    /// A reduction of a tensor, whose last argument but one is the operation.
    Reduction { mode: &'static str, rank: u8 },
}

/// Looks up a name without `llvm.nvvm.`.
pub(super) fn merged(stem: &str) -> Option<Merged> {
    if let Some(rest) = stem.strip_prefix("cp.async.bulk.tensor.reduce.") {
        let (mode, rank) = rest.strip_suffix('d')?.split_once('.')?;
        let mode = ["tile", "im2col"].into_iter().find(|&known| known == mode)?;
        return Some(Merged::Reduction { mode, rank: rank.parse().ok()? });
    }
    let names = [("fadd", "add"), ("fmul", "mul"), ("fma", "fma")];
    let (operation, rest) = names
        .into_iter()
        .find_map(|(name, operation)| Some((operation, stem.strip_prefix(name)?)))?;
    let is_type = |suffix: &str| {
        let lane = suffix.strip_prefix(".v2").or(suffix.strip_prefix('.'));
        suffix.is_empty() || matches!(lane, Some("f16" | "bf16" | "f32" | "f64"))
    };
    let modifiers = ["", ".ftz", ".sat", ".ftz.sat", ".relu", ".ftz.relu"]
        .into_iter()
        .find(|modifiers| rest.strip_prefix(modifiers).is_some_and(is_type))?;
    Some(Merged::Arithmetic { operation, modifiers })
}

/// The earlier name of an intrinsic that has become overloaded on its pointer or its mask.
pub(super) fn earlier_name(stem: &str) -> Option<String> {
    if stem.starts_with("cp.async.bulk.") {
        return stem.strip_suffix(".i16").map(str::to_owned);
    }
    let stem = stem.trim_end_matches(".i16").trim_end_matches(".i64");
    let (stem, shared) = match stem.rsplit_once('.')? {
        (stem, "p0") => (stem, false),
        (stem, "p3") => (stem, true),
        _ => return None,
    };
    let earlier = match stem {
        "mbarrier.init" => format!("{stem}.shared"),
        "st.bulk" => format!("{stem}.shared.cta"),
        _ if stem.starts_with("tcgen05.") => stem.replace(".cg", ".shared.cg"),
        _ => return None,
    };
    Some(if shared { earlier } else { stem.to_owned() })
}

/// The positions of the arguments that an intrinsic has gained, if it had `count` before. Each
/// asks for nothing new where it is 0.
fn added_arguments(stem: &str, count: usize) -> Vec<usize> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| stem.starts_with(prefix));
    let narrows = starts(&["f2f16.", "f2bf16.", "ff2", "ff.to.e", "f16x2.to.e", "bf16x2.to.e"]);
    let has_one_more = starts(&[
        "cp.async.bulk.global.to.shared.cluster",
        "cp.async.bulk.tensor.g2s.",
        "mbarrier.init",
        "tcgen05.alloc.",
        "tcgen05.dealloc.",
        "tcgen05.mma.",
        "tensormap.replace.global.address",
    ]);
    match stem {
        "cp.async.bulk.global.to.shared.cta" => vec![4, 5, 8, 9],
        _ if starts(&["mbarrier."]) && stem.ends_with(".space.cluster") => vec![count, count + 1],
        _ if narrows || has_one_more => vec![count],
        _ => Vec::new(),
    }
}

impl Lowering<'_> {
    /// The arguments without those that newer releases added.
    #[inline]
    pub(super) fn current_arguments<'v>(
        &self,
        id: NvvmId,
        arguments: &'v [Value],
    ) -> Result<Cow<'v, [Value]>, Refusal> {
        let (name, count) = (self.context.nvvm_name(id), self.context.nvvm(id).arguments().len());
        if arguments.len() <= count {
            return Ok(arguments.into());
        }
        let added = added_arguments(name.trim_start_matches("llvm.nvvm."), count);
        if arguments.len() != count + added.len() {
            return Ok(arguments.into());
        }
        if let Some(index) =
            added.iter().find(|&&at| self.builder.body.as_bits(arguments[at]) != Some(0))
        {
            return Err(Refusal::unsupported(format!(
                "argument {} of `{name}` must be the constant 0: ptxc lacks what LLVM has added to it since release 22",
                index + 1,
            )));
        }
        let kept = arguments.iter().enumerate().filter(|(index, _)| !added.contains(index));
        Ok(kept.map(|(_, &argument)| argument).collect())
    }

    pub(super) fn merged(&mut self, merged: Merged, call: &Call) -> Result<Value, Refusal> {
        let mut arguments = call.arguments.to_vec();
        let mut take = |from_the_end: usize, names: &[&'static str]| {
            let choice = arguments.remove(arguments.len().checked_sub(from_the_end)?);
            names.get(usize::try_from(self.builder.body.as_bits(choice)?).ok()?).copied()
        };
        match merged {
            Merged::Arithmetic { operation, modifiers } => {
                let rounding = take(1, &["rz", "rn", "rp", "rm"]).ok_or(WRONG_ARGUMENTS)?;
                let stem = format!("{operation}.{rounding}{modifiers}");
                self.rounded(&stem, call.result, &arguments).ok_or_else(|| {
                    Refusal::unsupported(format!("PTX has no `{stem}` for this type"))
                })
            }
            Merged::Reduction { mode, rank } => {
                let operations = ["add", "min", "max", "inc", "dec", "and", "or", "xor"];
                let operation = take(2, &operations).ok_or(WRONG_ARGUMENTS)?;
                let stem = format!("cp.async.bulk.tensor.reduce.{operation}.{mode}.{rank}d");
                Ok(self.nvvm(&stem, Type::VOID, &arguments).ok_or(WRONG_ARGUMENTS)?)
            }
        }
    }

    fn rounded(&mut self, stem: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        let lane = match ty.element() {
            Type::F16 => "f16",
            Type::BF16 => "bf16",
            Type::F32 => "f",
            Type::F64 => "d",
            _ => return None,
        };
        let suffix = match (ty.is_vector(), ty.element()) {
            (false, _) => lane.to_owned(),
            (true, Type::F16 | Type::BF16) if stem.starts_with("fma") => format!("{lane}x2"),
            (true, Type::F16 | Type::BF16) => format!("v2{lane}"),
            (true, _) => {
                let poison = self.builder.body.constant(Op::Poison, ty);
                return (0..ty.lanes()).try_fold(poison, |result, lane| {
                    let lanes: Vec<_> = arguments
                        .iter()
                        .map(|&each| self.builder.extract_lane(each, lane))
                        .collect();
                    let element = self.rounded(stem, ty.element(), &lanes)?;
                    Some(self.builder.insert_lane(result, lane, element))
                });
            }
        };
        self.nvvm(&format!("{stem}.{suffix}"), ty, arguments)
    }
}
