//! LLVM's target-independent intrinsics: one row each.

use smallvec::SmallVec;

use crate::{Effects, Type, Types};

/// The type of an intrinsic's result or parameter. Each `Any*` is overloaded, and adds a suffix
/// to the name; the others refer to those by number.
#[derive(Clone, Copy)]
enum Pattern {
    AnyInt,
    AnyFloat,
    AnyPtr,
    Any,
    Is(Type),
    Same(usize),
    LaneOf(usize),
    MaskOf(usize),
    Pair(&'static [Pattern; 2]),
}
use Pattern::*;

/// A result, then the parameters.
type Shape = &'static [Pattern];

const VOID: Pattern = Is(Type::VOID);
const I32: Pattern = Is(Type::I32);
const I64: Pattern = Is(Type::I64);
const INT_UNARY: Shape = &[AnyInt, Same(0)];
const INT_FLAGGED: Shape = &[AnyInt, Same(0), Is(Type::I1)];
const INT_BINARY: Shape = &[AnyInt, Same(0), Same(0)];
const INT_TERNARY: Shape = &[AnyInt, Same(0), Same(0), Same(0)];
const INT_FIXED_POINT: Shape = &[AnyInt, Same(0), Same(0), I32];
const INT_COMPARE: Shape = &[AnyInt, AnyInt, Same(1)];
const INT_OVERFLOW: Shape = &[Pair(&[AnyInt, MaskOf(0)]), Same(0), Same(0)];
const INT_REDUCE: Shape = &[LaneOf(0), AnyInt];
const FLOAT_UNARY: Shape = &[AnyFloat, Same(0)];
const FLOAT_BINARY: Shape = &[AnyFloat, Same(0), Same(0)];
const FLOAT_TERNARY: Shape = &[AnyFloat, Same(0), Same(0), Same(0)];
const FLOAT_SCALE: Shape = &[AnyFloat, Same(0), AnyInt];
const FLOAT_SPLIT: Shape = &[Pair(&[AnyFloat, Same(0)]), Same(0)];
const FLOAT_TO_INT: Shape = &[AnyInt, AnyFloat];
const FLOAT_REDUCE: Shape = &[LaneOf(0), AnyFloat];
const FLOAT_FOLD: Shape = &[LaneOf(0), LaneOf(0), AnyFloat];
const MASKED_READ: Shape = &[Any, AnyPtr, I32, MaskOf(0), Same(0)];
const MASKED_WRITE: Shape = &[VOID, Any, AnyPtr, I32, MaskOf(0)];
const ON_POINTER: Shape = &[VOID, AnyPtr];

macro_rules! intrinsics {
    ($($variant:ident $name:literal $shape:expr;)*) => {
        /// A target-independent intrinsic. Its operands are LLVM 22's, except that the masked
        /// accesses keep their alignment as an `i32` operand, as before LLVM 22, and that
        /// `FillPattern`, which the linker replaces, takes the bytes between copies after their count.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`")] $variant),*
        }

        impl Intrinsic {
            /// Every intrinsic.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name without `llvm.` and type suffixes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            fn from_stem(stem: &str) -> Option<Self> {
                match stem { $($name => Some(Self::$variant),)* _ => None }
            }

            fn shape(self) -> Shape {
                match self { $(Self::$variant => const { $shape }),* }
            }
        }
    };
}

intrinsics! {
    Abs "abs" INT_FLAGGED;
    SMin "smin" INT_BINARY;
    SMax "smax" INT_BINARY;
    UMin "umin" INT_BINARY;
    UMax "umax" INT_BINARY;
    SCmp "scmp" INT_COMPARE;
    UCmp "ucmp" INT_COMPARE;
    BitReverse "bitreverse" INT_UNARY;
    ByteSwap "bswap" INT_UNARY;
    CountOnes "ctpop" INT_UNARY;
    LeadingZeros "ctlz" INT_FLAGGED;
    TrailingZeros "cttz" INT_FLAGGED;
    FunnelLeft "fshl" INT_TERNARY;
    FunnelRight "fshr" INT_TERNARY;
    CarrylessMultiply "clmul" INT_BINARY;
    DepositBits "pdep" INT_BINARY;
    ExtractBits "pext" INT_BINARY;
    SAddSat "sadd.sat" INT_BINARY;
    UAddSat "uadd.sat" INT_BINARY;
    SSubSat "ssub.sat" INT_BINARY;
    USubSat "usub.sat" INT_BINARY;
    SShlSat "sshl.sat" INT_BINARY;
    UShlSat "ushl.sat" INT_BINARY;
    SAddOverflow "sadd.with.overflow" INT_OVERFLOW;
    UAddOverflow "uadd.with.overflow" INT_OVERFLOW;
    SSubOverflow "ssub.with.overflow" INT_OVERFLOW;
    USubOverflow "usub.with.overflow" INT_OVERFLOW;
    SMulOverflow "smul.with.overflow" INT_OVERFLOW;
    UMulOverflow "umul.with.overflow" INT_OVERFLOW;
    SMulFix "smul.fix" INT_FIXED_POINT;
    UMulFix "umul.fix" INT_FIXED_POINT;
    SMulFixSat "smul.fix.sat" INT_FIXED_POINT;
    UMulFixSat "umul.fix.sat" INT_FIXED_POINT;

    FAbs "fabs" FLOAT_UNARY;
    Sqrt "sqrt" FLOAT_UNARY;
    Floor "floor" FLOAT_UNARY;
    Ceil "ceil" FLOAT_UNARY;
    Trunc "trunc" FLOAT_UNARY;
    Round "round" FLOAT_UNARY;
    RoundEven "roundeven" FLOAT_UNARY;
    Canonicalize "canonicalize" FLOAT_UNARY;
    ArithmeticFence "arithmetic.fence" FLOAT_UNARY;
    CopySign "copysign" FLOAT_BINARY;
    MinNum "minnum" FLOAT_BINARY;
    MaxNum "maxnum" FLOAT_BINARY;
    Minimum "minimum" FLOAT_BINARY;
    Maximum "maximum" FLOAT_BINARY;
    MinimumNum "minimumnum" FLOAT_BINARY;
    MaximumNum "maximumnum" FLOAT_BINARY;
    Fma "fma" FLOAT_TERNARY;
    FMulAdd "fmuladd" FLOAT_TERNARY;
    IsFpClass "is.fpclass" &[MaskOf(0), AnyFloat, I32];
    FpToSiSat "fptosi.sat" FLOAT_TO_INT;
    FpToUiSat "fptoui.sat" FLOAT_TO_INT;
    LRound "lround" FLOAT_TO_INT;
    LRint "lrint" FLOAT_TO_INT;

    Sin "sin" FLOAT_UNARY;
    Cos "cos" FLOAT_UNARY;
    Tan "tan" FLOAT_UNARY;
    Asin "asin" FLOAT_UNARY;
    Acos "acos" FLOAT_UNARY;
    Atan "atan" FLOAT_UNARY;
    Sinh "sinh" FLOAT_UNARY;
    Cosh "cosh" FLOAT_UNARY;
    Tanh "tanh" FLOAT_UNARY;
    Exp "exp" FLOAT_UNARY;
    Exp2 "exp2" FLOAT_UNARY;
    Exp10 "exp10" FLOAT_UNARY;
    Log "log" FLOAT_UNARY;
    Log2 "log2" FLOAT_UNARY;
    Log10 "log10" FLOAT_UNARY;
    Atan2 "atan2" FLOAT_BINARY;
    Pow "pow" FLOAT_BINARY;
    PowI "powi" FLOAT_SCALE;
    Ldexp "ldexp" FLOAT_SCALE;
    Frexp "frexp" &[Pair(&[AnyFloat, AnyInt]), Same(0)];
    Modf "modf" FLOAT_SPLIT;
    SinCos "sincos" FLOAT_SPLIT;
    SinCosPi "sincospi" FLOAT_SPLIT;

    ReduceAdd "vector.reduce.add" INT_REDUCE;
    ReduceMul "vector.reduce.mul" INT_REDUCE;
    ReduceAnd "vector.reduce.and" INT_REDUCE;
    ReduceOr "vector.reduce.or" INT_REDUCE;
    ReduceXor "vector.reduce.xor" INT_REDUCE;
    ReduceSMin "vector.reduce.smin" INT_REDUCE;
    ReduceSMax "vector.reduce.smax" INT_REDUCE;
    ReduceUMin "vector.reduce.umin" INT_REDUCE;
    ReduceUMax "vector.reduce.umax" INT_REDUCE;
    ReduceFAdd "vector.reduce.fadd" FLOAT_FOLD;
    ReduceFMul "vector.reduce.fmul" FLOAT_FOLD;
    ReduceFMin "vector.reduce.fmin" FLOAT_REDUCE;
    ReduceFMax "vector.reduce.fmax" FLOAT_REDUCE;
    ReduceFMinimum "vector.reduce.fminimum" FLOAT_REDUCE;
    ReduceFMaximum "vector.reduce.fmaximum" FLOAT_REDUCE;

    MaskedLoad "masked.load" MASKED_READ;
    MaskedGather "masked.gather" MASKED_READ;
    MaskedStore "masked.store" MASKED_WRITE;
    MaskedScatter "masked.scatter" MASKED_WRITE;
    FillPattern "memset.pattern.strided" &[VOID, Is(Type::PTR), AnyInt, I64, I64, Is(Type::I1)];
    PtrMask "ptrmask" &[AnyPtr, Same(0), AnyInt];
    LifetimeStart "lifetime.start" ON_POINTER;
    LifetimeEnd "lifetime.end" ON_POINTER;
    StackSave "stacksave" &[AnyPtr];
    StackRestore "stackrestore" ON_POINTER;
    VaStart "va_start" ON_POINTER;
    VaCopy "va_copy" &[VOID, AnyPtr, Same(0)];

    Assume "assume" &[VOID, Is(Type::I1)];
    IsConstant "is.constant" &[Is(Type::I1), Any];
    Trap "trap" &[VOID];
    DebugTrap "debugtrap" &[VOID];
    CycleCounter "readcyclecounter" &[Is(Type::I64)];
    SteadyCounter "readsteadycounter" &[Is(Type::I64)];
}

/// What a call of an `llvm.*` function outside `llvm.nvvm.*` becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicName {
    /// [`Op::Intrinsic`](crate::Op::Intrinsic).
    Operation(Intrinsic),
    /// [`Op::MemCopy`](crate::Op::MemCopy), with whether the two sides may overlap.
    MemCopy(bool),
    /// [`Op::MemSet`](crate::Op::MemSet).
    MemSet,
    /// The first argument: the call is only a hint.
    Identity,
    /// Nothing: the call has no effect on a GPU, and a result of it is only passed to its kin.
    Ignored,
}

impl IntrinsicName {
    /// Looks up a full name, such as `llvm.smax.v2i32`.
    pub fn parse(name: &str) -> Option<Self> {
        let mut stem = name.strip_prefix("llvm.")?;
        loop {
            if let Some(found) = Self::from_stem(stem) {
                return Some(found);
            }
            let suffix;
            (stem, suffix) = stem.rsplit_once('.')?;
            // Without this, `sadd.sat.new` would be taken for `sadd.sat`.
            if !suffix.contains(|c: char| c.is_ascii_digit()) && !stem.contains(".p0") {
                return None;
            }
        }
    }

    fn from_stem(stem: &str) -> Option<Self> {
        Some(match stem {
            "memcpy" | "memcpy.inline" => Self::MemCopy(false),
            "memmove" => Self::MemCopy(true),
            "memset" | "memset.inline" => Self::MemSet,
            "rint" | "nearbyint" => Self::Operation(Intrinsic::RoundEven),
            "llround" => Self::Operation(Intrinsic::LRound),
            "llrint" => Self::Operation(Intrinsic::LRint),
            "vector.reduce.fmaximumnum" => Self::Operation(Intrinsic::ReduceFMax),
            "vector.reduce.fminimumnum" => Self::Operation(Intrinsic::ReduceFMin),
            "ubsantrap" => Self::Operation(Intrinsic::Trap),
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "preserve.static.offset"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address" => Self::Identity,
            "donothing"
            | "sideeffect"
            | "va_end"
            | "prefetch"
            | "var.annotation"
            | "fake.use"
            | "invariant.start"
            | "invariant.end"
            | "pseudoprobe"
            | "reloc.none"
            | "pcmarker"
            | "codeview.annotation"
            | "dbg.label" => Self::Ignored,
            _ => Self::Operation(Intrinsic::from_stem(stem)?),
        })
    }
}

impl Intrinsic {
    /// What a call does besides giving its result.
    pub fn effects(self) -> Effects {
        use Intrinsic::*;
        let (reads, writes) = (Effects::READS_MEMORY, Effects::WRITES_MEMORY);
        match self {
            MaskedLoad | MaskedGather => reads,
            MaskedStore | MaskedScatter | FillPattern => writes,
            LifetimeStart | LifetimeEnd | VaStart => writes | Effects::ARGUMENT_MEMORY_ONLY,
            VaCopy => reads | writes | Effects::ARGUMENT_MEMORY_ONLY,
            StackSave | StackRestore | DebugTrap => reads | writes | Effects::SIDE_EFFECTS,
            Assume | CycleCounter | SteadyCounter => Effects::SIDE_EFFECTS,
            Trap => reads | Effects::SIDE_EFFECTS | Effects::NO_RETURN,
            _ => Effects::empty(),
        }
    }

    /// The overloaded types of a call, which end the intrinsic's name; `None` if its result and
    /// argument types, given in that order, do not fit.
    pub fn overloads(self, types: &Types, call: &[Type]) -> Option<SmallVec<[Type; 4]>> {
        let mut flat = SmallVec::<[(Pattern, Type); 8]>::new();
        for (&pattern, &ty) in self.shape().iter().zip(call) {
            match pattern {
                Pair(_) if types.member_count(ty) != 2 => return None,
                Pair(pair) => flat.extend(pair.iter().copied().zip(types.members(ty).map(|m| m.0))),
                _ => flat.push((pattern, ty)),
            }
        }
        let is_overloaded = |pattern| matches!(pattern, AnyInt | AnyFloat | AnyPtr | Any);
        let overloads: SmallVec<[Type; 4]> =
            flat.iter().filter(|entry| is_overloaded(entry.0)).map(|entry| entry.1).collect();
        let fits = |&(pattern, ty): &(Pattern, Type)| match pattern {
            AnyInt => ty.has_int_lanes(),
            AnyFloat => ty.has_float_lanes(),
            AnyPtr => ty.has_ptr_lanes(),
            Any => ty != Type::VOID,
            Is(expected) => ty == expected,
            Same(index) => ty == overloads[index],
            LaneOf(index) => overloads[index].is_vector() && ty == overloads[index].element(),
            MaskOf(index) => ty == overloads[index].with_element(Type::I1),
            Pair(_) => false,
        };
        (call.len() == self.shape().len() && flat.iter().all(fits) && self.lanes_agree(&overloads))
            .then_some(overloads)
    }

    /// The rules between overloaded types that patterns cannot state.
    fn lanes_agree(self, overloads: &[Type]) -> bool {
        use Intrinsic::*;
        let same_lanes = |a: Type, b: Type| a.with_element(Type::I1) == b.with_element(Type::I1);
        match (self, overloads) {
            (MaskedLoad | MaskedStore, &[data, address]) => data.is_vector() && address.is_scalar(),
            (MaskedGather | MaskedScatter, &[data, addresses]) => {
                data.is_vector() && same_lanes(data, addresses)
            }
            (PowI, &[_, power]) => power.is_scalar(),
            (ByteSwap, &[ty]) => ty.element().int_bits().is_some_and(|bits| bits % 16 == 0),
            (SCmp | UCmp, &[result, _]) if result.element() == Type::I1 => false,
            (LifetimeStart | LifetimeEnd | StackSave | StackRestore | VaStart | VaCopy, &[ty]) => {
                ty.is_scalar()
            }
            (_, &[first, second]) => same_lanes(first, second),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_only_their_type_suffixes() {
        let operation = |intrinsic| Some(IntrinsicName::Operation(intrinsic));
        assert_eq!(IntrinsicName::parse("llvm.exp2.v2f16"), operation(Intrinsic::Exp2));
        assert_eq!(IntrinsicName::parse("llvm.smul.fix.sat.i8"), operation(Intrinsic::SMulFixSat));
        assert_eq!(IntrinsicName::parse("llvm.memset.p0i8.i64"), Some(IntrinsicName::MemSet));
        assert_eq!(IntrinsicName::parse("llvm.memset.element.unordered.atomic.p0.i32"), None);
    }

    #[test]
    fn calls_must_fit_the_shape() {
        let types = Types::default();
        let floats = Type::vector(Type::F32, 4);
        let overloads = Intrinsic::ReduceFAdd.overloads(&types, &[Type::F32, Type::F32, floats]);
        assert_eq!(overloads.unwrap()[..], [floats]);
        assert!(Intrinsic::SMin.overloads(&types, &[Type::I32, Type::I32, Type::I64]).is_none());
        assert!(Intrinsic::FpToSiSat.overloads(&types, &[Type::I32, floats]).is_none());
        assert!(Intrinsic::ReduceAdd.overloads(&types, &[Type::I32]).is_none());
    }
}
