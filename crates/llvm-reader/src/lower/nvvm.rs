//! The `llvm.nvvm.*` intrinsics that LLVM has retired, and those that only libNVVM has.

use ptxc_ir::{
    Access, AddressSpace, Align, CastOp, Context, Flags, Intrinsic, IntrinsicName, NvvmId, Op,
    Ordering, RmwOp, Scope, Type, Value, ValueRange,
};

use super::{Call, IntrinsicCallee, Lowering, expansion, newer_nvvm};

/// How an intrinsic that is rewritten, into operations that the optimiser understands.
#[derive(Clone, Copy)]
pub(crate) enum Legacy {
    Abs,
    /// A count of bits, as an `i32` whatever the operand's width.
    Count(Intrinsic),
    Rotate(Intrinsic),
    SwapHalves,
    Cast(CastOp),
    Atomic(RmwOp),
    InvariantLoad,
    ApproximateTanh,
    /// `fabs` without the suffix that names its type.
    FloatAbs {
        flushes: bool,
    },
    /// A copy to a cluster's memory. Before LLVM 21 it lacks its last argument, the group of
    /// blocks, and it points into its own block's memory.
    TensorLoad(NvvmId),
    /// The remaining ones take their mode as a constant argument.
    Shuffle,
    Vote,
    MemoryBarrier,
    ClusterBarrier,
}

/// Looks up a name without its `llvm.nvvm.`.
pub(super) fn callee(stem: &str, context: &mut Context) -> Option<IntrinsicCallee> {
    // The two differ in an argument of type `metadata`, which calls lose.
    let stem = without_pointees(stem).replace("texsurf.handle.p", "texsurf.handle.internal.p");
    let stem = newer_nvvm::earlier_name(&stem).unwrap_or(stem);
    let merged = || newer_nvvm::merged(&stem).map(IntrinsicCallee::Merged);
    rewritten(&stem).or_else(merged).or_else(|| {
        let id = context.intern_nvvm(&format!("llvm.nvvm.{stem}"))?;
        let is_tensor_load =
            stem.starts_with("cp.async.bulk.tensor.g2s.") && !stem.contains(".cta.");
        Some(match is_tensor_load {
            true => IntrinsicCallee::Legacy(Legacy::TensorLoad(id)),
            false => IntrinsicCallee::Nvvm(id),
        })
    })
}

/// Turns suffixes of typed pointers, such as `p3f32`, into `p3`.
fn without_pointees(stem: &str) -> String {
    let parts = stem.split('.').map(|part| {
        let digits = part.bytes().skip(1).take_while(u8::is_ascii_digit).count();
        if part.starts_with('p') && digits > 0 { &part[..=digits] } else { part }
    });
    parts.collect::<Vec<_>>().join(".")
}

fn rewritten(stem: &str) -> Option<IntrinsicCallee> {
    let generic = |intrinsic| Some(IntrinsicCallee::Generic(IntrinsicName::Operation(intrinsic)));
    let starts = |prefix| stem.starts_with(prefix);
    Some(IntrinsicCallee::Legacy(match stem {
        "h2f" => return Some(IntrinsicCallee::Expanded(expansion::from_half_bits)),
        "brev32" | "brev64" => return generic(Intrinsic::BitReverse),
        "min.s" | "min.i" | "min.ll" => return generic(Intrinsic::SMin),
        "max.s" | "max.i" | "max.ll" => return generic(Intrinsic::SMax),
        "min.us" | "min.ui" | "min.ull" => return generic(Intrinsic::UMin),
        "max.us" | "max.ui" | "max.ull" => return generic(Intrinsic::UMax),
        "fabs" | "fabs.ftz" => Legacy::FloatAbs { flushes: stem == "fabs.ftz" },
        "tanh.approx.f32" => Legacy::ApproximateTanh,
        "abs.i" | "abs.ll" => Legacy::Abs,
        "clz.i" | "clz.ll" => Legacy::Count(Intrinsic::LeadingZeros),
        "popc.i" | "popc.ll" => Legacy::Count(Intrinsic::CountOnes),
        "rotate.b32" | "rotate.b64" => Legacy::Rotate(Intrinsic::FunnelLeft),
        "rotate.right.b64" => Legacy::Rotate(Intrinsic::FunnelRight),
        "swap.lo.hi.b64" => Legacy::SwapHalves,
        "bitcast.f2i" | "bitcast.i2f" | "bitcast.ll2d" | "bitcast.d2ll" => {
            Legacy::Cast(CastOp::Bitcast)
        }
        "shfl.sync.i32" => Legacy::Shuffle,
        "vote.sync" => Legacy::Vote,
        "membar" => Legacy::MemoryBarrier,
        "cluster.barrier" => Legacy::ClusterBarrier,
        _ if starts("ptr.") && stem.contains(".to.") => Legacy::Cast(CastOp::AddrSpaceCast),
        _ if starts("atomic.load.add.f") => Legacy::Atomic(RmwOp::FAdd),
        _ if starts("atomic.load.inc.32") => Legacy::Atomic(RmwOp::UIncWrap),
        _ if starts("atomic.load.dec.32") => Legacy::Atomic(RmwOp::UDecWrap),
        _ if starts("ldg.global.") => Legacy::InvariantLoad,
        _ => return None,
    }))
}

impl Lowering<'_> {
    /// `None` if the arguments do not fit.
    pub(super) fn legacy(&mut self, legacy: Legacy, call: &Call) -> Option<Value> {
        let (builder, ty) = (&mut self.builder, call.result);
        let is_poison = builder.body.bits(Type::I1, 0);
        Some(match (legacy, call.arguments) {
            (Legacy::Abs, &[value]) => builder.intrinsic(Intrinsic::Abs, ty, &[value, is_poison]),
            (Legacy::Count(count), &[value]) => {
                let operands = [value, is_poison];
                let operands = &operands[..if count == Intrinsic::CountOnes { 1 } else { 2 }];
                let bits = builder.intrinsic(count, builder.body[value].ty, operands);
                builder.resize(CastOp::ZExt, bits, ty)
            }
            (Legacy::Rotate(funnel), &[value, amount]) => {
                let amount = builder.resize(CastOp::ZExt, amount, ty);
                builder.intrinsic(funnel, ty, &[value, value, amount])
            }
            (Legacy::SwapHalves, &[value]) => {
                let half = builder.body.bits(Type::I64, 32);
                builder.intrinsic(Intrinsic::FunnelLeft, ty, &[value, value, half])
            }
            (Legacy::ApproximateTanh, arguments) => {
                builder.append(Op::Intrinsic(Intrinsic::Tanh), ty, Flags::APPROXIMATE, arguments)
            }
            (Legacy::Cast(op), &[value]) => builder.cast(op, value, ty),
            (Legacy::Atomic(op), &[address, operand]) => {
                // These stood for a plain `atom`, which is relaxed and covers the device.
                let align = self.context.types.align(ty);
                let access = Access { align, ordering: Ordering::Monotonic, scope: Scope::Device };
                builder.plain(Op::AtomicRmw(op, access), ty, &[address, operand])
            }
            (Legacy::InvariantLoad, &[address, align]) => {
                let stated = Align::new(builder.body.as_bits(align)?);
                let access = Access::plain(stated.unwrap_or_else(|| self.context.types.align(ty)));
                let global = Type::ptr(AddressSpace::GLOBAL);
                let address = builder.cast(CastOp::AddrSpaceCast, address, global);
                builder.append(Op::Load(access), ty, Flags::INVARIANT, &[address])
            }
            (Legacy::FloatAbs { flushes }, arguments) => {
                return self.float_abs(flushes, ty, arguments);
            }
            (Legacy::TensorLoad(id), arguments) => return self.tensor_load(id, arguments),
            _ => return self.with_mode(legacy, call),
        })
    }

    fn float_abs(&mut self, flushes: bool, ty: Type, arguments: &[Value]) -> Option<Value> {
        let flush = if flushes { ".ftz" } else { "" };
        let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
        let brain = if ty.element() == Type::BF16 { "b" } else { "" };
        let bits = ty.element().float_type()?.bits();
        self.nvvm(&format!("fabs{flush}.{lanes}{brain}f{bits}"), ty, arguments)
    }

    fn tensor_load(&mut self, id: NvvmId, arguments: &[Value]) -> Option<Value> {
        let mut arguments = arguments.to_vec();
        if self.type_of(*arguments.last()?) == Type::I1 {
            arguments.push(self.builder.body.bits(Type::I32, 0));
        }
        if self.type_of(arguments[0]) == Type::ptr(AddressSpace::SHARED) {
            let cluster = Type::ptr(AddressSpace::SHARED_CLUSTER);
            arguments[0] = self.builder.cast(CastOp::AddrSpaceCast, arguments[0], cluster);
        }
        Some(self.builder.plain(Op::Nvvm(id, ValueRange::FULL), Type::VOID, &arguments))
    }

    /// The modes are numbered as in the NVVM IR specification.
    fn with_mode(&mut self, legacy: Legacy, call: &Call) -> Option<Value> {
        let pick = |mode: Value, names: &[(u64, &'static str)]| {
            let mode = self.builder.body.as_bits(mode)?;
            names.iter().find(|entry| entry.0 == mode).map(|entry| entry.1)
        };
        match (legacy, call.arguments) {
            (Legacy::Shuffle, &[members, mode, value, lane, clamp]) => {
                let mode = pick(mode, &[(0, "idx"), (1, "up"), (2, "down"), (3, "bfly")])?;
                self.nvvm(
                    &format!("shfl.sync.{mode}.i32p"),
                    call.result,
                    &[members, value, lane, clamp],
                )
            }
            (Legacy::Vote, &[members, mode, predicate]) => {
                let mode = pick(mode, &[(0, "all"), (1, "any"), (2, "uni"), (3, "ballot")])?;
                let (ty, member) = if mode == "ballot" { (Type::I32, 0) } else { (Type::I1, 1) };
                let vote = self.nvvm(&format!("vote.{mode}.sync"), ty, &[members, predicate])?;
                let pair = self.builder.body.zero(call.result);
                Some(self.builder.plain(Op::InsertValue(member), call.result, &[pair, vote]))
            }
            (Legacy::MemoryBarrier, &[mode]) => {
                let levels = [
                    (0, "membar.gl"),
                    (1, "membar.cta"),
                    (2, "membar.sys"),
                    (4, "fence.sc.cluster"),
                ];
                self.nvvm(pick(mode, &levels)?, Type::VOID, &[])
            }
            (Legacy::ClusterBarrier, &[mode]) => {
                let mode = pick(mode, &[(0, "arrive"), (1, "wait"), (0x10, "arrive.relaxed")])?;
                self.nvvm(&format!("barrier.cluster.{mode}"), Type::VOID, &[])
            }
            _ => None,
        }
    }

    pub(super) fn nvvm(&mut self, stem: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        let id = self.context.intern_nvvm(&format!("llvm.nvvm.{stem}"))?;
        Some(self.builder.plain(Op::Nvvm(id, ValueRange::FULL), ty, arguments))
    }
}
