//! What stands before an instruction's operands: an opcode and its modifiers.

use std::fmt;

/// An enum whose variants are PTX words.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }
     $(and { $($(#[$inner_meta:meta])* $inner:ident($ty:ty)),* $(,)? })?) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($($(#[$inner_meta])* $inner($ty),)*)?
            $(#[doc = concat!("`", $text, "`")] $variant),*
        }

        impl $name {
            /// The spelling in PTX.
            #[inline]
            pub const fn as_str(self) -> &'static str {
                match self {
                    $($(Self::$inner(inner) => inner.as_str(),)*)?
                    $(Self::$variant => $text),*
                }
            }

            /// The word with this spelling.
            pub fn from_spelling(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None $($(.or_else(|| <$ty>::from_spelling(text).map(Self::$inner)))*)?,
                }
            }
        }

        #[allow(unused, reason = "not every kind of word is kept in tables, or holds others")]
        impl $name {
            const OWN_COUNT: usize = [$($text),*].len();
            pub(crate) const COUNT: usize = Self::OWN_COUNT $($(+ <$ty>::COUNT)*)?;

            /// Every word, in order of index.
            pub(crate) const ALL: [Self; Self::COUNT] = {
                let mut all = [[$(Self::$variant),*][0]; Self::COUNT];
                $(all[Self::$variant.index()] = Self::$variant;)*
                $($(
                    let mut rest = <$ty>::ALL.as_slice();
                    while let [inner, others @ ..] = rest {
                        all[Self::$inner(*inner).index()] = Self::$inner(*inner);
                        rest = others;
                    }
                )*)?
                all
            };

            #[inline]
            pub(crate) const fn index(self) -> usize {
                enum Own { $($variant),* }
                let mut first = Self::OWN_COUNT;
                $($(
                    if let Self::$inner(inner) = self {
                        return first + inner.index();
                    }
                    first += <$ty>::COUNT;
                )*)?
                match self {
                    $(Self::$variant => Own::$variant as usize,)*
                    $($(Self::$inner(_) => first,)*)?
                }
            }
        }

        $($(impl From<$ty> for $name {
            #[inline]
            fn from(inner: $ty) -> Self {
                Self::$inner(inner)
            }
        })*)?
    };
}
pub(crate) use words;

/// An array with an entry for each word of a kind, in order of index.
macro_rules! word_table {
    ($kind:ty, |$word:ident| $entry:expr) => {{
        let $word = <$kind>::ALL[0];
        let (mut table, mut rest) = ([$entry; <$kind>::COUNT], <$kind>::ALL.as_slice());
        while let &[$word, ref others @ ..] = rest {
            (table[$word.index()], rest) = ($entry, others);
        }
        table
    }};
}
pub(crate) use word_table;

words! {
    /// An operation. [`Opcode::with`] adds modifiers.
    Opcode {
        Add = "add", AddCc = "add.cc", Addc = "addc", AddcCc = "addc.cc",
        Sub = "sub", SubCc = "sub.cc", Subc = "subc", SubcCc = "subc.cc",
        Mul = "mul", MulLo = "mul.lo", MulHi = "mul.hi", MulWide = "mul.wide",
        MadLo = "mad.lo", MadHi = "mad.hi", MadWide = "mad.wide",
        Div = "div", Rem = "rem", Abs = "abs", Neg = "neg", Min = "min", Max = "max",
        Fma = "fma", Rcp = "rcp", Sqrt = "sqrt", Rsqrt = "rsqrt", CopySign = "copysign",
        Sin = "sin", Cos = "cos", Lg2 = "lg2", Ex2 = "ex2", Tanh = "tanh",
        And = "and", Or = "or", Xor = "xor", Not = "not", Lop3 = "lop3",
        Shl = "shl", Shr = "shr", ShfL = "shf.l", ShfR = "shf.r",
        Popc = "popc", Clz = "clz", Brev = "brev", Bfe = "bfe", Bfi = "bfi", Prmt = "prmt",
        Setp = "setp", Selp = "selp", Mov = "mov", Cvt = "cvt",
        Cvta = "cvta", CvtaTo = "cvta.to", IsSpacep = "isspacep",
        Ld = "ld", St = "st", Atom = "atom", Red = "red", Fence = "fence", Membar = "membar",
        Alloca = "alloca", StackSave = "stacksave", StackRestore = "stackrestore",
        BarSync = "bar.sync", ShflSync = "shfl.sync", VoteSync = "vote.sync",
        Bra = "bra", Ret = "ret", Exit = "exit", Trap = "trap", Brkpt = "brkpt",
        Mul24Lo = "mul24.lo", Sad = "sad", Dp4a = "dp4a", Bfind = "bfind",
        BarArrive = "bar.arrive", BarRed = "bar.red", BarrierSync = "barrier.sync",
        BarWarpSync = "bar.warp.sync", ActiveMask = "activemask", MatchAnySync = "match.any.sync",
        ReduxSync = "redux.sync", NanoSleep = "nanosleep",
    }
}

words! {
    /// The type of an operation, a variable or a parameter.
    Type {
        Pred = ".pred", B8 = ".b8", B16 = ".b16", B32 = ".b32", B64 = ".b64", B128 = ".b128",
        U8 = ".u8", U16 = ".u16", U32 = ".u32", U64 = ".u64",
        S8 = ".s8", S16 = ".s16", S32 = ".s32", S64 = ".s64", U16x2 = ".u16x2", S16x2 = ".s16x2",
        F16 = ".f16", F16x2 = ".f16x2", BF16 = ".bf16", BF16x2 = ".bf16x2",
        F32 = ".f32", F32x2 = ".f32x2", F64 = ".f64",
        TexRef = ".texref", SurfRef = ".surfref", SamplerRef = ".samplerref",
    }
}

impl Type {
    /// The size in bytes; 0 for a predicate or an opaque type.
    pub const fn size(self) -> u32 {
        use Type::*;
        match self {
            Pred | TexRef | SurfRef | SamplerRef => 0,
            B8 | U8 | S8 => 1,
            B16 | U16 | S16 | F16 | BF16 => 2,
            B32 | U32 | S32 | F32 | U16x2 | S16x2 | F16x2 | BF16x2 => 4,
            B64 | U64 | S64 | F64 | F32x2 => 8,
            B128 => 16,
        }
    }
}

words! {
    /// A kind of memory.
    StateSpace {
        Global = ".global", Shared = ".shared", SharedCluster = ".shared::cluster",
        Const = ".const", Local = ".local", Param = ".param",
    }
}

words! {
    /// The test that `setp` makes. Those ending in `u` also hold when an operand is NaN.
    Comparison {
        Eq = ".eq", Ne = ".ne", Lt = ".lt", Le = ".le", Gt = ".gt", Ge = ".ge",
        Equ = ".equ", Neu = ".neu", Ltu = ".ltu", Leu = ".leu", Gtu = ".gtu", Geu = ".geu",
        Num = ".num", Nan = ".nan",
    }
}

words! {
    /// A word after an opcode.
    Modifier {
        Rn = ".rn", Rz = ".rz", Rm = ".rm", Rp = ".rp",
        Rni = ".rni", Rzi = ".rzi", Rmi = ".rmi", Rpi = ".rpi",
        Approx = ".approx", Full = ".full", Ftz = ".ftz", NoFtz = ".noftz", Sat = ".sat", NaN = ".NaN",
        Wrap = ".wrap", Clamp = ".clamp", Uni = ".uni", V2 = ".v2", V4 = ".v4", V8 = ".v8",
        Volatile = ".volatile", Nc = ".nc", Relaxed = ".relaxed", Acquire = ".acquire",
        Release = ".release", AcqRel = ".acq_rel", Sc = ".sc",
        Cta = ".cta", Cluster = ".cluster", Gpu = ".gpu", Gl = ".gl", Sys = ".sys",
        Add = ".add", And = ".and", Or = ".or", Xor = ".xor", Min = ".min", Max = ".max",
        Inc = ".inc", Dec = ".dec", Exch = ".exch", Cas = ".cas",
        Up = ".up", Down = ".down", Bfly = ".bfly", Idx = ".idx",
        All = ".all", Any = ".any", Ballot = ".ballot", Popc = ".popc",
    } and {
        /// A type.
        Type(Type),
        /// A state space.
        Space(StateSpace),
        /// A comparison.
        Comparison(Comparison),
    }
}

/// An opcode and up to seven modifiers, printed in the order they were added.
// A byte each, lowest first: the opcode's index and `OVERFLOW`, then one more than each modifier's
// index. As a number it is built in a register, mostly at compile time.
#[derive(Clone, Copy)]
pub struct Mnemonic(u64);

/// Where the seventh modifier stands.
const LAST_SHIFT: u32 = 56;
/// The bit that says that there were more.
const OVERFLOW: u64 = 0x80;
const _: () = assert!(Opcode::COUNT <= OVERFLOW as usize && Modifier::COUNT < 256);

impl From<Opcode> for Mnemonic {
    #[inline]
    fn from(opcode: Opcode) -> Self {
        Self(opcode.index() as u64)
    }
}

impl Opcode {
    /// This opcode with its first modifier.
    #[inline]
    pub fn with(self, modifier: impl Into<Modifier>) -> Mnemonic {
        Mnemonic::from(self).with(modifier)
    }

    /// This opcode with its first modifier, if there is one.
    #[inline]
    pub fn maybe(self, modifier: Option<impl Into<Modifier>>) -> Mnemonic {
        Mnemonic::from(self).maybe(modifier)
    }
}

impl Mnemonic {
    /// The mnemonic with this spelling, such as `fma.rn.f32`, if the emitter has all its words.
    pub fn from_spelling(text: &str) -> Option<Self> {
        let word_end = |start: usize| {
            let rest = text.as_bytes().get(start + 1..).unwrap_or_default();
            rest.iter().position(|&byte| byte == b'.').map_or(text.len(), |at| start + 1 + at)
        };
        // An opcode has up to three words, and the longest counts: `add.cc` is not `add`.
        let one = word_end(0);
        let two = word_end(one);
        let opcode = |end: usize| Some((Self::from(Opcode::from_spelling(&text[..end])?), end));
        let (mut mnemonic, mut start) = [word_end(two), two, one].into_iter().find_map(opcode)?;
        while start < text.len() {
            let end = word_end(start);
            mnemonic = mnemonic.with(Modifier::from_spelling(&text[start..end])?);
            start = end;
        }
        (!mnemonic.has_overflowed()).then_some(mnemonic)
    }

    /// Adds a modifier.
    #[inline]
    #[must_use]
    pub fn with(self, modifier: impl Into<Modifier>) -> Self {
        match (self.0 | 1).ilog2() / 8 * 8 {
            LAST_SHIFT => Self(self.0 | OVERFLOW),
            last => Self(self.0 | (modifier.into().index() as u64 + 1) << (last + 8)),
        }
    }

    /// Adds a modifier, if there is one.
    #[inline]
    #[must_use]
    pub fn maybe(self, modifier: Option<impl Into<Modifier>>) -> Self {
        modifier.map_or(self, |modifier| self.with(modifier))
    }

    #[inline]
    pub(crate) fn opcode(self) -> Opcode {
        Opcode::ALL[self.opcode_index()]
    }

    #[inline]
    pub(crate) fn opcode_index(self) -> usize {
        (self.0 % OVERFLOW) as usize
    }

    #[inline]
    pub(crate) fn is(self, opcode: Opcode) -> bool {
        self.opcode_index() == opcode.index()
    }

    /// Whether more than seven modifiers were added.
    #[inline]
    pub(crate) fn has_overflowed(self) -> bool {
        self.0 & OVERFLOW != 0
    }

    /// The modifiers that were kept.
    #[inline]
    pub(crate) fn modifiers(self) -> impl Iterator<Item = Modifier> {
        self.modifier_indices().map(|index| Modifier::ALL[index])
    }

    #[inline]
    pub(crate) fn modifier_indices(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest >>= 8;
            usize::from(rest as u8).checked_sub(1)
        })
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.opcode().as_str())?;
        self.modifiers().try_for_each(|modifier| f.write_str(modifier.as_str()))
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mnemonic({self})")
    }
}
