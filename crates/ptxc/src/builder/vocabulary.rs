//! The types and operations that a frontend names.

use ptxc_ir as ir;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(super) ir::Type);

impl Type {
    /// No value: the result of a function that returns nothing.
    pub const VOID: Self = Self(ir::Type::VOID);
    /// A truth value, `i1`.
    pub const BOOL: Self = Self(ir::Type::I1);
    /// An 8-bit integer. Operations, not types, say whether an integer is signed.
    pub const I8: Self = Self(ir::Type::I8);
    /// A 16-bit integer.
    pub const I16: Self = Self(ir::Type::I16);
    /// A 32-bit integer.
    pub const I32: Self = Self(ir::Type::I32);
    /// A 64-bit integer.
    pub const I64: Self = Self(ir::Type::I64);
    /// `half`
    pub const F16: Self = Self(ir::Type::F16);
    /// `bfloat`
    pub const BF16: Self = Self(ir::Type::BF16);
    /// `float`
    pub const F32: Self = Self(ir::Type::F32);
    /// `double`
    pub const F64: Self = Self(ir::Type::F64);
    /// A generic pointer. The optimiser works out which memory it points to.
    pub const POINTER: Self = Self(ir::Type::PTR);

    /// An integer of 1 to 8192 bits.
    pub fn int(bits: u32) -> Option<Self> {
        (1..=ir::limits::INTEGER_BITS).contains(&bits).then(|| Self(ir::Type::int(bits)))
    }

    /// A 64-bit pointer into one kind of memory, as some intrinsics take.
    pub fn pointer_into(space: Space) -> Self {
        Self(ir::Type::ptr(ir::AddressSpace(space as u16)))
    }

    /// A vector of 1 to 32768 lanes of this scalar.
    pub fn vector(self, lanes: u32) -> Option<Self> {
        (self.0.is_scalar() && (1..=ir::limits::VECTOR_LANES).contains(&lanes))
            .then(|| Self(ir::Type::vector(self.0, lanes)))
    }
}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Device memory.
    Global = 1,
    /// A block's shared memory.
    Shared = 3,
    /// Constant banks.
    Constant = 4,
    /// A thread's stack.
    Local = 5,
    /// The shared memory of any block in the cluster.
    SharedCluster = 7,
}

/// A public enum with the variants of one of the IR's, which may change.
macro_rules! mirror {
    ($(#[$meta:meta])* $name:ident => $inner:ident { $($variant:ident: $doc:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $doc] $variant),*
        }

        impl $name {
            pub(super) fn inner(self) -> ir::$inner {
                match self { $(Self::$variant => ir::$inner::$variant),* }
            }
        }
    };
}

mirror! {
    /// An operation on two values of one type.
    BinaryOp => BinaryOp {
        Add: "Wrapping sum.", Sub: "Wrapping difference.", Mul: "Wrapping product.",
        UDiv: "Unsigned quotient.", SDiv: "Signed quotient, toward zero.",
        URem: "Unsigned remainder.", SRem: "Signed remainder, with the dividend's sign.",
        Shl: "Left shift.", LShr: "Right shift, filling with zeros.", AShr: "Right shift, filling with the sign.",
        And: "Bitwise and.", Or: "Bitwise or.", Xor: "Bitwise exclusive or.",
        FAdd: "Floating-point sum.", FSub: "Floating-point difference.", FMul: "Floating-point product.",
        FDiv: "Floating-point quotient.", FRem: "C's `fmod`.",
    }
}

mirror! {
    /// A conversion.
    CastOp => CastOp {
        Trunc: "To a narrower integer.", ZExt: "To a wider integer, unsigned.", SExt: "To a wider integer, signed.",
        FpTrunc: "To a narrower float.", FpExt: "To a wider float.",
        FpToUi: "Float to unsigned integer, toward zero.", FpToSi: "Float to signed integer, toward zero.",
        UiToFp: "Unsigned integer to float.", SiToFp: "Signed integer to float.",
        PtrToInt: "Pointer to integer.", IntToPtr: "Integer to pointer.",
        Bitcast: "The same bits as another type.", AddrSpaceCast: "Between a generic pointer and one into a space.",
    }
}

mirror! {
    /// A comparison of integers or pointers.
    IntCondition => IntPredicate {
        Eq: "`==`", Ne: "`!=`",
        Ult: "Unsigned `<`", Ule: "Unsigned `<=`", Ugt: "Unsigned `>`", Uge: "Unsigned `>=`",
        Slt: "Signed `<`", Sle: "Signed `<=`", Sgt: "Signed `>`", Sge: "Signed `>=`",
    }
}

mirror! {
    /// A comparison of floating-point numbers.
    FloatCondition => FloatPredicate {
        Oeq: "`==`", Olt: "`<`", Ole: "`<=`", Ogt: "`>`", Oge: "`>=`", One: "`<` or `>`", Ord: "Neither is NaN.",
        Une: "`!=`", Ueq: "`==`, or a NaN.", Ult: "`<`, or a NaN.", Ule: "`<=`, or a NaN.",
        Ugt: "`>`, or a NaN.", Uge: "`>=`, or a NaN.", Uno: "Either is NaN.",
    }
}

mirror! {
    /// The update that an atomic operation makes.
    AtomicOp => RmwOp {
        Xchg: "Replace.", Add: "Add.", Sub: "Subtract.", And: "Bitwise and.", Or: "Bitwise or.", Xor: "Exclusive or.",
        Min: "Signed minimum.", Max: "Signed maximum.", UMin: "Unsigned minimum.", UMax: "Unsigned maximum.",
        FAdd: "Floating-point sum.", FMin: "Floating-point minimum.", FMax: "Floating-point maximum.",
    }
}

mirror! {
    /// The memory ordering of an atomic operation, as in C++.
    Ordering => Ordering {
        Monotonic: "`relaxed`", Acquire: "`acquire`", Release: "`release`", AcqRel: "`acq_rel`", SeqCst: "`seq_cst`",
    }
}

mirror! {
    /// The threads that an atomic operation synchronises with.
    Scope => Scope { Block: "One block.", Cluster: "One cluster.", Device: "One GPU.", System: "All GPUs and the host." }
}
