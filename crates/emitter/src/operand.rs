//! What instructions read and write.

use crate::{SpecialRegister, Symbol, Type};

/// The width of a register. Registers are untyped: each instruction says how it reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RegisterClass {
    /// `%p1`
    Pred,
    /// `%rs1`
    B16,
    /// `%r1`
    B32,
    /// `%rd1`
    B64,
    /// `%rq1`
    B128,
}

impl RegisterClass {
    pub(crate) const COUNT: usize = 5;
    pub(crate) const ALL: [Self; Self::COUNT] =
        [Self::Pred, Self::B16, Self::B32, Self::B64, Self::B128];

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self as usize
    }

    /// The type that such a register is declared with.
    #[inline]
    pub const fn ty(self) -> Type {
        [Type::Pred, Type::B16, Type::B32, Type::B64, Type::B128][self as usize]
    }

    /// The width in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        [1, 16, 32, 64, 128][self as usize]
    }

    /// The narrowest class that holds a value of this type.
    pub(crate) const fn of(ty: Type) -> Self {
        match ty.size() {
            0 => Self::Pred,
            1 | 2 => Self::B16,
            4 => Self::B32,
            8 => Self::B64,
            _ => Self::B128,
        }
    }

    #[inline]
    pub(crate) const fn prefix(self) -> &'static str {
        ["%p", "%rs", "%r", "%rd", "%rq"][self as usize]
    }
}

/// A virtual register of one [`Body`](crate::Body).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub(crate) class: RegisterClass,
    pub(crate) number: u32,
}

impl Register {
    /// The register's width.
    #[inline]
    pub const fn class(self) -> RegisterClass {
        self.class
    }

    /// The memory `offset` bytes past the address in this register: `[%rd1+8]`.
    #[inline]
    pub const fn at(self, offset: i32) -> Operand {
        Operand::Indirect(self, offset)
    }
}

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.class.prefix(), self.number)
    }
}

/// A place in one [`Body`](crate::Body) that branches can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

/// Operands in braces, from [`Body::vector`](crate::Body::vector).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub(crate) start: u32,
    pub(crate) length: u32,
}

/// Something with a name and an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Name {
    /// A function or variable of the module.
    Symbol(Symbol),
    /// The current function's parameter with this index.
    Parameter(u32),
    /// The current function's result.
    Result,
    /// The argument with this index of the call that is open.
    Argument(u32),
    /// The result of the call that is open.
    CallResult,
    /// The current function's local memory: see [`Body::allocate`](crate::Body::allocate).
    Frame,
}

impl Name {
    /// The memory `offset` bytes into this: `[name+8]`.
    #[inline]
    pub const fn at(self, offset: i32) -> Operand {
        Operand::Direct(self, offset)
    }
}

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// A register.
    Register(Register),
    /// An integer.
    Integer(i64),
    /// The bits of a 32-bit float: `0f3F800000`.
    F32(u32),
    /// The bits of a 64-bit float: `0d3FF0000000000000`.
    F64(u64),
    /// A special register.
    Special(SpecialRegister),
    /// The address of something, in its own state space.
    Name(Name),
    /// Memory at a register plus a byte offset.
    Indirect(Register, i32),
    /// Memory at a name plus a byte offset.
    Direct(Name, i32),
    /// The target of a branch.
    Label(Label),
    /// Several operands in braces.
    Vector(Vector),
    /// `_`, a result that is not wanted.
    Sink,
}

impl Operand {
    /// The memory `offset` bytes past the address that a register or name holds. Any other operand
    /// holds no address and stays as it is.
    pub const fn at(self, offset: i32) -> Self {
        match self {
            Self::Register(register) => register.at(offset),
            Self::Name(name) => name.at(offset),
            _ => self,
        }
    }
}

macro_rules! operand_from {
    ($($ty:ty => $make:expr),* $(,)?) => {$(
        impl From<$ty> for Operand {
            #[inline]
            fn from(value: $ty) -> Self {
                $make(value)
            }
        }
    )*};
}

operand_from! {
    Register => Self::Register,
    i64 => Self::Integer,
    f32 => |number: f32| Self::F32(number.to_bits()),
    f64 => |number: f64| Self::F64(number.to_bits()),
    SpecialRegister => Self::Special,
    Name => Self::Name,
    Symbol => |symbol| Self::Name(Name::Symbol(symbol)),
    Label => Self::Label,
}

// Bodies are mostly operands.
const _: () = assert!(size_of::<Operand>() == 16);
