//! The row of each opcode.

use ptxc_kernel_metadata::{Features, PtxVersion, Requirement, Sm};

use super::Of::{Always, Doubled, First, Second};
use super::rules::{self, since};
use super::{Access, Choice, Effect, Form, Integers, Row, Rule, Slot};
use crate::Comparison::*;
use crate::Modifier::*;
use crate::StateSpace::*;
use crate::Type::*;
use crate::{Opcode, Type};

type Types = &'static [Type];

const INTEGERS: Types = &[U16, U32, U64, S16, S32, S64];
const SIGNED: Types = &[S16, S32, S64];
const WORDS: Types = &[U32, U64, S32, S64];
const BITS: Types = &[B16, B32, B64];
const PAIRS: Types = &[U16x2, S16x2];
const HALVES: Types = &[F16, F16x2];
const BFLOATS: Types = &[BF16, BF16x2];
const FLOATS: Types = &[F16, BF16, F32, F64];
const ANY_INTEGER: Types = &[U8, U16, U32, U64, S8, S16, S32, S64];
const NUMBERS: Types = &[B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];
const DATA: Types = &[B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, F32, F64];
const ADDRESSES: Types = &[U32, U64];

const ROUNDING: Choice = &[Rn, Rz, Rm, Rp];
const TO_INTEGER: Choice = &[Rni, Rzi, Rmi, Rpi];
const RN: Choice = &[Rn];
const APPROX: Choice = &[Approx];
const FTZ: Choice = &[Ftz];
const NO_FTZ: Choice = &[NoFtz];
const SAT: Choice = &[Sat];
const NAN: Choice = &[NaN];
const LOGIC: Choice = &[And, Or, Xor];
const VECTOR: Choice = &[V2, V4, V8];
const SCOPE: Choice = &[Cta, Cluster, Gpu, Sys];
const GLOBAL: Choice = &[Space(Global)];
const SHARED_BY_THREADS: Choice = &[Space(Global), Space(Shared), Space(SharedCluster)];
const WRITABLE: Choice =
    &[Space(Global), Space(Shared), Space(SharedCluster), Space(Local), Space(Param)];
const NOT_PARAM: Choice =
    &[Space(Global), Space(Shared), Space(SharedCluster), Space(Local), Space(Const)];
const SPACE: Choice =
    &[Space(Global), Space(Shared), Space(SharedCluster), Space(Local), Space(Const), Space(Param)];

macro_rules! comparisons {
    ($($test:ident)*) => { &[$(Comparison($test)),*] };
}
const EQUALITY: Choice = comparisons!(Eq Ne);
const ORDER: Choice = comparisons!(Eq Ne Lt Le Gt Ge);
const FLOAT_ORDER: Choice = comparisons!(Eq Ne Lt Le Gt Ge Equ Neu Ltu Leu Gtu Geu Num Nan);

const D: Slot = Slot::Result(First);
const A: Slot = Slot::Value(First);
const WORD_D: Slot = Slot::Result(Always(U32));
const WORD: Slot = Slot::Value(Always(U32));
const FLAG: Slot = Slot::Value(Always(Pred));
const TRUTH: Slot = Slot::OptionalResult(Always(Pred));
const OLD: Slot = Slot::OptionalResult(First);
const AT: Slot = Slot::Address(Access::Update);
const LOAD: &[Slot] = &[Slot::Loaded, Slot::Address(Access::Read)];
const STORE: &[Slot] = &[Slot::Address(Access::Write), Slot::Stored];
const UNARY: &[Slot] = &[D, A];
const BINARY: &[Slot] = &[D, A, A];
const TERNARY: &[Slot] = &[D, A, A, A];
const CONVERSION: &[Slot] = &[Slot::CvtResult, Slot::CvtSource];

const fn integers(description: &'static str, admits: fn(i64) -> bool) -> Integers {
    Integers { admits, description }
}
const FIELD: Slot = Slot::Bounded(integers("an integer from 0 to 255", |n| (0..256).contains(&n)));
const BARRIER: Slot = Slot::Bounded(integers("an integer from 0 to 15", |n| (0..16).contains(&n)));
const THREADS: Slot = Slot::Bounded(integers("a multiple of 32", |n| n % 32 == 0));
const SOME_THREADS: Slot =
    Slot::Bounded(integers("a multiple of 32 other than 0", |n| n % 32 == 0 && n != 0));
const ALIGNMENT: Slot = Slot::Constant(integers("a power of two up to 2^23", |n| {
    n.count_ones() == 1 && n <= 1 << 23 && n > 0
}));

const MIXED_PRECISION: Requirement = since(100, 86);
const MORE_SATURATION: Requirement =
    Requirement::any_of(&[(Sm::family(120), PtxVersion::new(9, 2))]);
const FLOAT_REDUCTION: Requirement = Requirement::any_of(&[
    (Sm::architecture(100), PtxVersion::new(8, 6)),
    (Sm::family(100), PtxVersion::new(8, 8)),
]);

/// The form with one of these types, or with none.
const fn on(types: Types, operands: &'static [Slot]) -> Form {
    between(types, &[], operands)
}

const fn between(first: Types, second: Types, operands: &'static [Slot]) -> Form {
    let (required, optional): (&[Choice], &[Choice]) = (&[], &[]);
    let (types, requirement) = ([first, second], Requirement::NONE);
    Form { types, required, optional, operands, requirement, rule: None }
}

impl Form {
    const fn must(self, required: &'static [Choice]) -> Self {
        Self { required, ..self }
    }

    const fn may(self, optional: &'static [Choice]) -> Self {
        Self { optional, ..self }
    }

    const fn needs(self, requirement: Requirement) -> Self {
        Self { requirement, ..self }
    }

    const fn uses(self, features: Features) -> Self {
        self.needs(features.requirement())
    }

    const fn rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }
}

/// What `atom` and `red` share, given their operands and orderings.
#[rustfmt::skip]
macro_rules! updates {
    ($operands:expr, $ordering:expr, $($more:expr),*) => { &{
        const ANYWHERE: &[Choice] = &[$ordering, SCOPE, SHARED_BY_THREADS];
        const IN_GLOBAL: &[Choice] = &[$ordering, SCOPE, GLOBAL];
        const fn update(types: Types, words: &'static [Choice]) -> Form {
            on(types, $operands).must(words).may(ANYWHERE).rule(rules::atomic)
        }
        [
            update(&[B32, B64], &[LOGIC]),
            update(&[U32], &[&[Inc, Dec]]),
            update(WORDS, &[&[Min, Max]]),
            update(&[U32, S32, U64, F32], &[&[Add]]),
            update(&[F64], &[&[Add]]).uses(Features::ATOMIC_ADD_F64),
            update(&[F16x2], &[&[Add], NO_FTZ]).needs(since(60, 62)),
            update(&[F16], &[&[Add], NO_FTZ]).uses(Features::ATOMIC_ADD_F16),
            update(BFLOATS, &[&[Add], NO_FTZ]).uses(Features::ATOMIC_ADD_BF16),
            update(&[F32], &[&[Add], &[V2, V4]]).may(IN_GLOBAL).needs(since(90, 81)),
            update(&[F16, F16x2, BF16, BF16x2], &[&[Add, Min, Max], NO_FTZ, VECTOR])
                .may(IN_GLOBAL).needs(since(90, 81)).rule(rules::short_vector),
            $($more.may(ANYWHERE).rule(rules::atomic)),*
        ]
    }};
}

macro_rules! rows {
    ($($($opcode:ident)|+ => $effect:ident, $forms:expr;)*) => {
        impl Opcode {
            #[inline]
            pub(crate) const fn row(self) -> &'static Row {
                match self {
                    $($(Self::$opcode)|+ => const { &Row { effect: Effect::$effect, forms: $forms } }),*
                }
            }
        }
    };
}

rows! {
    Add => None, &[
        on(INTEGERS, BINARY),
        on(&[S32], BINARY).must(&[SAT]),
        on(PAIRS, BINARY),
        on(&[U32, U16x2, S16x2], BINARY).must(&[SAT]).needs(MORE_SATURATION),
        on(&[F32], BINARY).may(&[ROUNDING, FTZ, SAT]),
        on(&[F32x2], BINARY).may(&[ROUNDING, FTZ]),
        on(&[F64], BINARY).may(&[ROUNDING]),
        on(HALVES, BINARY).may(&[RN, FTZ, SAT]).uses(Features::F16_ARITHMETIC),
        on(BFLOATS, BINARY).may(&[RN]).uses(Features::BF16_ARITHMETIC),
        between(&[F32], &[F16, BF16], &[D, Slot::Value(Second), A]).may(&[ROUNDING, SAT]).needs(MIXED_PRECISION),
    ];
    Sub => None, &[
        on(INTEGERS, BINARY),
        on(&[S32], BINARY).must(&[SAT]),
        on(&[F32], BINARY).may(&[ROUNDING, FTZ, SAT]),
        on(&[F32x2], BINARY).may(&[ROUNDING, FTZ]),
        on(&[F64], BINARY).may(&[ROUNDING]),
        on(HALVES, BINARY).may(&[RN, FTZ, SAT]).uses(Features::F16_ARITHMETIC),
        on(BFLOATS, BINARY).may(&[RN]).uses(Features::BF16_ARITHMETIC),
        between(&[F32], &[F16, BF16], &[D, Slot::Value(Second), A]).may(&[ROUNDING, SAT]).needs(MIXED_PRECISION),
    ];
    AddCc | AddcCc | SubCc | SubcCc => Other, &[
        on(&[U32, S32], BINARY),
        on(&[U64, S64], BINARY).needs(since(50, 43)),
    ];
    Addc | Subc => None, &[on(WORDS, BINARY)];
    Mul => None, &[
        on(&[F32], BINARY).may(&[ROUNDING, FTZ, SAT]),
        on(&[F32x2], BINARY).may(&[ROUNDING, FTZ]),
        on(&[F64], BINARY).may(&[ROUNDING]),
        on(HALVES, BINARY).may(&[RN, FTZ, SAT]).uses(Features::F16_ARITHMETIC),
        on(BFLOATS, BINARY).may(&[RN]).uses(Features::BF16_ARITHMETIC),
    ];
    MulLo | MulHi | Rem => None, &[on(INTEGERS, BINARY)];
    MulWide => None, &[on(&[U16, U32, S16, S32], &[Slot::Result(Doubled), A, A])];
    Mul24Lo => None, &[on(&[U32, S32], BINARY)];
    MadLo | Sad => None, &[on(INTEGERS, TERNARY)];
    MadHi => None, &[on(INTEGERS, TERNARY), on(&[S32], TERNARY).must(&[SAT])];
    MadWide => None, &[on(&[U16, U32, S16, S32], &[Slot::Result(Doubled), A, A, Slot::Value(Doubled)])];
    Dp4a => None, &[between(&[U32, S32], &[U32, S32], TERNARY).needs(since(61, 50))];
    Div => None, &[
        on(INTEGERS, BINARY),
        on(&[F32], BINARY).must(&[&[Rn, Rz, Rm, Rp, Approx, Full]]).may(&[FTZ]),
        on(&[F64], BINARY).must(&[ROUNDING]),
    ];
    Abs => None, &[
        on(SIGNED, UNARY),
        on(&[F32], UNARY).may(&[FTZ]),
        on(&[F64], UNARY),
        on(HALVES, UNARY).may(&[FTZ]).uses(Features::F16_ABS),
        on(BFLOATS, UNARY).uses(Features::BF16_FMA),
    ];
    Neg => None, &[
        on(SIGNED, UNARY),
        on(&[F32], UNARY).may(&[FTZ]),
        on(&[F64], UNARY),
        on(HALVES, UNARY).may(&[FTZ]).uses(Features::F16_NEG),
        on(BFLOATS, UNARY).uses(Features::BF16_FMA),
    ];
    Min | Max => None, &[
        on(INTEGERS, BINARY),
        on(PAIRS, BINARY),
        on(&[F32], BINARY).may(&[FTZ, NAN]),
        on(&[F32], TERNARY).may(&[FTZ, NAN]).needs(since(100, 88)),
        on(&[F64], BINARY),
        on(HALVES, BINARY).may(&[FTZ, NAN]).uses(Features::F16_MIN_MAX),
        on(BFLOATS, BINARY).may(&[NAN]).uses(Features::BF16_FMA),
    ];
    Fma => None, &[
        on(&[F32], TERNARY).must(&[ROUNDING]).may(&[FTZ, SAT]),
        on(&[F32x2], TERNARY).must(&[ROUNDING]).may(&[FTZ]),
        on(&[F64], TERNARY).must(&[ROUNDING]),
        on(HALVES, TERNARY).must(&[RN]).may(&[FTZ, SAT]).uses(Features::F16_ARITHMETIC),
        on(BFLOATS, TERNARY).must(&[ROUNDING]).uses(Features::BF16_FMA),
        between(&[F32], &[F16, BF16], &[D, Slot::Value(Second), Slot::Value(Second), A])
            .must(&[ROUNDING]).may(&[SAT]).needs(MIXED_PRECISION),
    ];
    Rcp => None, &[
        on(&[F32], UNARY).must(&[&[Rn, Rz, Rm, Rp, Approx]]).may(&[FTZ]),
        on(&[F64], UNARY).must(&[ROUNDING]).may(&[FTZ]),
        on(&[F64], UNARY).must(&[APPROX, FTZ]),
    ];
    Sqrt => None, &[
        on(&[F32], UNARY).must(&[&[Rn, Rz, Rm, Rp, Approx]]).may(&[FTZ]),
        on(&[F64], UNARY).must(&[ROUNDING]),
    ];
    Rsqrt => None, &[on(&[F32, F64], UNARY).must(&[APPROX]).may(&[FTZ])];
    CopySign => None, &[on(&[F32, F64], BINARY)];
    Sin | Cos | Lg2 => None, &[on(&[F32], UNARY).must(&[APPROX]).may(&[FTZ])];
    Ex2 => None, &[
        on(&[F32], UNARY).must(&[APPROX]).may(&[FTZ]),
        on(HALVES, UNARY).must(&[APPROX]).uses(Features::F16_EX2),
        on(BFLOATS, UNARY).must(&[APPROX, FTZ]).uses(Features::BF16_EX2),
    ];
    Tanh => None, &[
        on(&[F32, F16, F16x2], UNARY).must(&[APPROX]).uses(Features::APPROX_TANH),
        on(BFLOATS, UNARY).must(&[APPROX]).uses(Features::BF16_ARITHMETIC),
    ];

    And | Or | Xor => None, &[on(&[Pred, B16, B32, B64], BINARY)];
    Not => None, &[on(&[Pred, B16, B32, B64], UNARY)];
    Lop3 => None, &[on(&[B32], &[D, A, A, A, Slot::Constant(Integers::ALL)]).needs(since(50, 43))];
    Shl => None, &[on(BITS, &[D, A, WORD])];
    Shr => None, &[on(BITS, &[D, A, WORD]), on(INTEGERS, &[D, A, WORD])];
    ShfL | ShfR => None, &[on(&[B32], &[D, A, A, WORD]).must(&[&[Wrap, Clamp]])];
    Popc | Clz => None, &[on(&[B32, B64], &[WORD_D, A])];
    Bfind => None, &[on(WORDS, &[WORD_D, A])];
    Brev => None, &[on(&[B32, B64], UNARY)];
    Bfe => None, &[on(WORDS, &[D, A, FIELD, FIELD])];
    Bfi => None, &[on(&[B32, B64], &[D, A, A, FIELD, FIELD])];
    Prmt => None, &[on(&[B32], TERNARY)];

    Setp => None, &[
        on(BITS, &[TRUTH, A, A]).must(&[EQUALITY]),
        on(INTEGERS, &[TRUTH, A, A]).must(&[ORDER]),
        on(&[F32], &[TRUTH, A, A]).must(&[FLOAT_ORDER]).may(&[FTZ]),
        on(&[F64], &[TRUTH, A, A]).must(&[FLOAT_ORDER]),
        on(HALVES, &[TRUTH, A, A]).must(&[FLOAT_ORDER]).may(&[FTZ]).uses(Features::F16_ARITHMETIC),
        on(BFLOATS, &[TRUTH, A, A]).must(&[FLOAT_ORDER]).uses(Features::BF16_ARITHMETIC),
        on(BITS, &[TRUTH, A, A, FLAG]).must(&[EQUALITY, LOGIC]),
        on(INTEGERS, &[TRUTH, A, A, FLAG]).must(&[ORDER, LOGIC]),
        on(&[F32], &[TRUTH, A, A, FLAG]).must(&[FLOAT_ORDER, LOGIC]).may(&[FTZ]),
        on(&[F64], &[TRUTH, A, A, FLAG]).must(&[FLOAT_ORDER, LOGIC]),
        on(HALVES, &[TRUTH, A, A, FLAG]).must(&[FLOAT_ORDER, LOGIC]).may(&[FTZ]).uses(Features::F16_ARITHMETIC),
        on(BFLOATS, &[TRUTH, A, A, Slot::Register(Always(Pred))]).must(&[FLOAT_ORDER, LOGIC]).uses(Features::BF16_ARITHMETIC),
    ];
    Selp => None, &[on(NUMBERS, &[D, A, A, FLAG])];
    Mov => None, &[
        on(NUMBERS, &[Slot::MovResult, Slot::MovSource]),
        on(&[Pred, B128], &[Slot::MovResult, Slot::MovSource]),
        on(NUMBERS, UNARY).must(&[&[V2, V4]]).rule(rules::short_vector),
    ];
    Cvt => None, &[
        between(ANY_INTEGER, ANY_INTEGER, CONVERSION).may(&[SAT]).rule(rules::integer_conversion),
        between(ANY_INTEGER, FLOATS, CONVERSION).must(&[TO_INTEGER]).may(&[FTZ, SAT]).rule(rules::float_conversion),
        between(FLOATS, ANY_INTEGER, CONVERSION).must(&[ROUNDING]).may(&[FTZ, SAT]).rule(rules::float_conversion),
        between(&[F32, F64], &[F16], CONVERSION).may(&[FTZ, SAT]).rule(rules::float_conversion),
        between(&[F32, F64], &[BF16], CONVERSION).may(&[ROUNDING, FTZ]).rule(rules::float_conversion),
        between(&[F64], &[F32], CONVERSION).may(&[FTZ, SAT]),
        between(&[F16, BF16], &[F32, F64], CONVERSION).must(&[ROUNDING]).may(&[FTZ, SAT]).rule(rules::float_conversion),
        between(&[F32], &[F64], CONVERSION).must(&[ROUNDING]).may(&[FTZ, SAT]),
        between(&[F16], &[BF16], CONVERSION).may(&[ROUNDING]).uses(Features::BF16_ARITHMETIC),
        between(&[BF16], &[F16], CONVERSION).may(&[ROUNDING]).uses(Features::BF16_ARITHMETIC),
        between(&[F16], &[F16], CONVERSION).may(&[TO_INTEGER, SAT]),
        between(&[BF16], &[BF16], CONVERSION).may(&[TO_INTEGER]).uses(Features::BF16_ARITHMETIC),
        between(&[F32], &[F32], CONVERSION).may(&[TO_INTEGER, FTZ, SAT]),
        between(&[F64], &[F64], CONVERSION).may(&[TO_INTEGER, SAT]),
        between(&[F16x2, BF16x2], &[F32], &[Slot::CvtResult, Slot::CvtSource, Slot::CvtSource])
            .must(&[&[Rn, Rz]]).uses(Features::PACKED_FLOAT_CONVERT),
    ];

    Cvta => None, &[
        on(&[U64], &[D, Slot::Pointer]).must(&[NOT_PARAM]),
        on(&[U64], &[D, Slot::Pointer]).must(&[&[Space(Param)]]).uses(Features::GRID_CONSTANT),
    ];
    CvtaTo => None, &[
        on(&[U64], UNARY).must(&[NOT_PARAM]),
        on(&[U64], UNARY).must(&[&[Space(Param)]]).uses(Features::GRID_CONSTANT),
    ];
    IsSpacep => None, &[
        on(&[], &[Slot::Result(Always(Pred)), Slot::AnyPointer]).must(&[NOT_PARAM]),
        on(&[], &[Slot::Result(Always(Pred)), Slot::AnyPointer]).must(&[&[Space(Param)]]).uses(Features::GRID_CONSTANT),
    ];
    Ld => Reads, &[
        on(DATA, LOAD).may(&[SPACE, VECTOR]).rule(rules::access),
        on(DATA, LOAD).must(&[&[Nc], GLOBAL]).may(&[VECTOR]).rule(rules::access),
        on(DATA, LOAD).must(&[&[Volatile]]).may(&[SHARED_BY_THREADS, VECTOR]).rule(rules::access),
        on(DATA, LOAD).must(&[&[Volatile], &[Space(Local)]]).may(&[VECTOR]).rule(rules::access).needs(since(50, 91)),
        on(DATA, LOAD).must(&[&[Relaxed, Acquire], SCOPE]).may(&[SHARED_BY_THREADS, VECTOR]).rule(rules::access),
    ];
    St => Other, &[
        on(DATA, STORE).may(&[WRITABLE, VECTOR]).rule(rules::access),
        on(DATA, STORE).must(&[&[Volatile]]).may(&[SHARED_BY_THREADS, VECTOR]).rule(rules::access),
        on(DATA, STORE).must(&[&[Volatile], &[Space(Local)]]).may(&[VECTOR]).rule(rules::access).needs(since(50, 91)),
        on(DATA, STORE).must(&[&[Relaxed, Release], SCOPE]).may(&[SHARED_BY_THREADS, VECTOR]).rule(rules::access),
    ];
    Atom => Other, updates!(&[OLD, AT, A], &[Relaxed, Acquire, Release, AcqRel],
        on(&[B32, B64], &[OLD, AT, A]).must(&[&[Exch]]),
        on(&[B128], &[OLD, AT, A]).must(&[&[Exch]]).needs(since(90, 83)),
        on(&[B32, B64], &[OLD, AT, A, A]).must(&[&[Cas]]),
        on(&[B16], &[OLD, AT, A, A]).must(&[&[Cas]]).uses(Features::ATOMIC_CAS_16),
        on(&[B128], &[OLD, AT, A, Slot::Register(First)]).must(&[&[Cas]]).needs(since(90, 83))
    );
    Red => Other, updates!(&[AT, A], &[Relaxed, Release],);
    Fence => Other, &[
        on(&[], &[]).must(&[SCOPE]).may(&[&[Sc, AcqRel]]).uses(Features::MEMORY_ORDERING),
        on(&[], &[]).must(&[SCOPE, &[Acquire, Release]]).needs(since(90, 86)),
    ];
    Membar => Other, &[on(&[], &[]).must(&[&[Cta, Gl, Sys]])];
    Alloca => Other, &[
        on(ADDRESSES, UNARY).uses(Features::DYNAMIC_ALLOCA),
        on(ADDRESSES, &[D, A, ALIGNMENT]).uses(Features::DYNAMIC_ALLOCA),
    ];
    StackSave => None, &[on(ADDRESSES, &[D]).uses(Features::DYNAMIC_ALLOCA)];
    StackRestore => Other, &[on(ADDRESSES, &[Slot::Register(First)]).uses(Features::DYNAMIC_ALLOCA)];

    BarSync => Other, &[on(&[], &[BARRIER]), on(&[], &[BARRIER, THREADS])];
    BarrierSync => Other, &[
        on(&[], &[BARRIER]).needs(since(50, 60)),
        on(&[], &[BARRIER, THREADS]).needs(since(50, 60)),
    ];
    BarArrive => Other, &[on(&[], &[BARRIER, SOME_THREADS])];
    BarRed => Other, &[
        on(&[U32], &[D, BARRIER, FLAG]).must(&[&[Popc]]),
        on(&[U32], &[D, BARRIER, THREADS, FLAG]).must(&[&[Popc]]),
        on(&[Pred], &[D, BARRIER, FLAG]).must(&[&[And, Or]]),
        on(&[Pred], &[D, BARRIER, THREADS, FLAG]).must(&[&[And, Or]]),
    ];
    BarWarpSync => Other, &[on(&[], &[WORD]).needs(since(50, 60))];
    ActiveMask => Other, &[on(&[B32], &[D]).needs(since(50, 62))];
    ShflSync => Other, &[on(&[B32], &[D, A, A, A, WORD]).must(&[&[Up, Down, Bfly, Idx]]).needs(since(50, 60))];
    VoteSync => Other, &[
        on(&[Pred], &[D, FLAG, WORD]).must(&[&[All, Any, Uni]]).needs(since(50, 60)),
        on(&[B32], &[D, FLAG, WORD]).must(&[&[Ballot]]).needs(since(50, 60)),
    ];
    MatchAnySync => Other, &[on(&[B32, B64], &[WORD_D, A, WORD]).needs(since(70, 60))];
    ReduxSync => Other, &[
        on(&[U32, S32], &[D, A, WORD]).must(&[&[Add, Min, Max]]).needs(since(80, 70)),
        on(&[B32], &[D, WORD, WORD]).must(&[LOGIC]).needs(since(80, 70)),
        on(&[F32], &[D, A, WORD]).must(&[&[Min, Max]]).may(&[NAN]).needs(FLOAT_REDUCTION),
    ];

    Bra => Other, &[on(&[], &[Slot::Label]).may(&[&[Uni]])];
    Ret => Other, &[on(&[], &[]).may(&[&[Uni]])];
    Exit | Trap | Brkpt => Other, &[on(&[], &[])];
    NanoSleep => Other, &[on(&[U32], &[A]).needs(since(70, 62))];
}
