//! Calls of `llvm.*`, in today's spelling and in older ones.

use ptxc_ir::{
    Align, Context, Flags, Intrinsic, IntrinsicName, NvvmId, Op, Refusal, Type, Value, ValueRange,
};
use smallvec::{SmallVec, smallvec};

use super::debug::BindingKind;
use super::expansion::{self, Expansion};
use super::newer_nvvm::Merged;
use super::nvvm::{self, Legacy};
use super::{Call, Lowering, constrained};

/// What the name of an `llvm.*` function stands for. It is looked up once for each module.
#[derive(Clone, Copy)]
pub(crate) enum IntrinsicCallee {
    Generic(IntrinsicName),
    Nvvm(NvvmId),
    Legacy(Legacy),
    Merged(Merged),
    Expanded(Expansion),
    /// `llvm.dbg.value` and its kin, which only a debug build reads.
    Debug(BindingKind),
    /// `llvm.experimental.constrained.*`
    Constrained(Op),
}

pub(super) const WRONG_ARGUMENTS: &str = "the arguments do not fit this intrinsic";

impl IntrinsicCallee {
    pub fn named(name: &str, context: &mut Context) -> Result<Self, Refusal> {
        let found = if let Some(stem) = name.strip_prefix("llvm.nvvm.") {
            nvvm::callee(stem, context)
        } else if let Some(operation) = name.strip_prefix("llvm.experimental.vector.reduce.") {
            // Before `v2`, `fadd` and `fmul` ignored their accumulator under fast-math flags.
            let is_fold = operation.starts_with("fadd") || operation.starts_with("fmul");
            let current = format!("llvm.vector.reduce.{}", operation.trim_start_matches("v2."));
            IntrinsicName::parse(&current).filter(|_| !is_fold).map(Self::Generic)
        } else if let Some(operation) = name.strip_prefix("llvm.experimental.constrained.") {
            constrained::operation(operation).map(Self::Constrained)
        } else if let Some(kind) =
            name.strip_prefix("llvm.dbg.").and_then(|name| BindingKind::named(name.as_bytes()))
        {
            Some(Self::Debug(kind))
        } else {
            let expanded = || expansion::named(name.strip_prefix("llvm.")?).map(Self::Expanded);
            IntrinsicName::parse(name).map(Self::Generic).or_else(expanded)
        };
        found.ok_or_else(|| {
            Refusal::unsupported(format!(
                "the intrinsic `{name}` is unknown or has no meaning on a GPU"
            ))
        })
    }
}

impl Lowering<'_> {
    /// The call's result. It need not be a new instruction.
    pub(super) fn intrinsic(
        &mut self,
        callee: IntrinsicCallee,
        call: &Call,
    ) -> Result<Value, Refusal> {
        let value = match callee {
            IntrinsicCallee::Generic(name) => self.generic(name, call),
            IntrinsicCallee::Debug(_) => self.generic(IntrinsicName::Ignored, call),
            IntrinsicCallee::Nvvm(id) => {
                let arguments = &self.current_arguments(id, call.arguments)?;
                let range = call.result_attributes.range.unwrap_or(ValueRange::FULL);
                let flags = call.flags & Flags::FAST_MATH;
                Some(self.builder.append(Op::Nvvm(id, range), call.result, flags, arguments))
            }
            IntrinsicCallee::Legacy(legacy @ Legacy::TensorLoad(id)) => {
                let arguments = &self.current_arguments(id, call.arguments)?;
                self.legacy(legacy, &Call { arguments, ..*call })
            }
            IntrinsicCallee::Legacy(legacy) => self.legacy(legacy, call),
            IntrinsicCallee::Constrained(op) => Some(self.constrained(op, call)?),
            IntrinsicCallee::Merged(merged) => Some(self.merged(merged, call)?),
            IntrinsicCallee::Expanded(expand) => expand(self, call),
        };
        Ok(value.filter(|&value| self.type_of(value) == call.result).ok_or(WRONG_ARGUMENTS)?)
    }

    fn generic(&mut self, name: IntrinsicName, call: &Call) -> Option<Value> {
        let align = |index: usize| call.attributes.get(index).and_then(|stated| stated.align);
        match name {
            IntrinsicName::Operation(intrinsic) => self.operation(intrinsic, call),
            IntrinsicName::MemCopy(may_overlap) => self.block_access(call, |old| Op::MemCopy {
                destination: align(0).unwrap_or(old),
                source: align(1).unwrap_or(old),
                may_overlap,
            }),
            IntrinsicName::MemSet => {
                self.block_access(call, |old| Op::MemSet(align(0).unwrap_or(old)))
            }
            IntrinsicName::Identity => call.arguments.first().copied(),
            IntrinsicName::Ignored => Some(self.builder.body.constant(Op::Poison, call.result)),
        }
    }

    /// `op` is given the alignment that was an argument before LLVM 7.
    fn block_access(&mut self, call: &Call, op: impl FnOnce(Align) -> Op) -> Option<Value> {
        let body = &self.builder.body;
        let (operands, align, volatile) = match call.arguments.split_at_checked(3)? {
            (operands, &[volatile]) => (operands, Align::ONE, volatile),
            (operands, &[align, volatile]) => {
                (operands, Align::new(body.as_bits(align)?.max(1))?, volatile)
            }
            _ => return None,
        };
        let flags = if body.as_bits(volatile)? == 0 { Flags::empty() } else { Flags::VOLATILE };
        Some(self.builder.append(op(align), Type::VOID, flags, operands))
    }

    fn operation(&mut self, intrinsic: Intrinsic, call: &Call) -> Option<Value> {
        use Intrinsic::*;
        let mut align = |pointer: usize| {
            let bytes = call.attributes[pointer].align.unwrap_or_default().bytes();
            self.builder.body.bits(Type::I32, bytes.min(1 << 31))
        };
        let operands: SmallVec<[Value; 4]> = match (intrinsic, call.arguments) {
            (LifetimeStart | LifetimeEnd, &[_size, pointer]) => smallvec![pointer],
            (Trap, &[_kind]) => smallvec![],
            (MaskedLoad | MaskedGather, &[pointer, mask, others]) => {
                smallvec![pointer, align(0), mask, others]
            }
            (MaskedStore | MaskedScatter, &[data, pointer, mask]) => {
                smallvec![data, pointer, align(1), mask]
            }
            (_, arguments) => SmallVec::from_slice(arguments),
        };
        let flags = call.flags & Flags::FAST_MATH;
        Some(self.builder.append(Op::Intrinsic(intrinsic), call.result, flags, &operands))
    }
}
