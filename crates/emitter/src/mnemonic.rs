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

            #[cfg(test)]
            pub(crate) fn all() -> Vec<Self> {
                let words = [$(Self::$variant),*].into_iter();
                words $($(.chain(<$ty>::all().into_iter().map(Self::$inner)))*)?.collect()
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

const MOST_MODIFIERS: usize = 7;

/// An opcode and up to seven modifiers, printed in the order they were added.
#[derive(Clone, Copy, Debug)]
pub struct Mnemonic {
    pub(crate) opcode: Opcode,
    count: u8,
    modifiers: [Modifier; MOST_MODIFIERS],
}

impl From<Opcode> for Mnemonic {
    #[inline]
    fn from(opcode: Opcode) -> Self {
        Self { opcode, count: 0, modifiers: [Modifier::Rn; MOST_MODIFIERS] }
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
        mnemonic.modifiers().is_some().then_some(mnemonic)
    }

    /// Adds a modifier.
    #[inline]
    #[must_use]
    pub fn with(mut self, modifier: impl Into<Modifier>) -> Self {
        if let Some(slot) = self.modifiers.get_mut(usize::from(self.count)) {
            *slot = modifier.into();
        }
        self.count = self.count.saturating_add(1);
        self
    }

    /// Adds a modifier, if there is one.
    #[inline]
    #[must_use]
    pub fn maybe(self, modifier: Option<impl Into<Modifier>>) -> Self {
        modifier.map_or(self, |modifier| self.with(modifier))
    }

    /// `None` if there are too many.
    #[inline]
    pub(crate) fn modifiers(&self) -> Option<&[Modifier]> {
        self.modifiers.get(..usize::from(self.count))
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.opcode.as_str())?;
        let mut modifiers = self.modifiers.iter().take(self.count.into());
        modifiers.try_for_each(|modifier| f.write_str(modifier.as_str()))
    }
}
