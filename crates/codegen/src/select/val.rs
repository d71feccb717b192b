//! What an IR value becomes, and how that turns into an instruction's operand.

use ptxc_emitter::{Comparison, Opcode, Operand, Register, RegisterClass, Type as Ptx};
use ptxc_ir::{EntityRef, Kind, Op, Type, Value};
pub(super) use ptxc_ir::{low_bits, sign_extend};
use smallvec::SmallVec;

use super::Selector;
use super::pointer::Pointer;

/// What a register holds above the width of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Upper {
    Unknown,
    Zero,
    Sign,
}

/// A run of the selector's `parts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub start: u32,
    pub length: u32,
}

/// A value, in whatever form its definition left it. Its type is kept beside it.
///
/// Integers of up to 32 bits are computed in 32-bit registers, as the hardware does. That also keeps
/// clear of ptxas's fault with `neg.s16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Val {
    /// Any bits, in a value of any type.
    Undefined,
    /// A scalar's low bits; those past 64 are zero. `Constant(0)` also stands for a composite zero.
    Constant(u64),
    /// A scalar of at most 64 bits.
    Register(Register, Upper),
    /// A lane that starts this many bits up in a register of 16 or 32 bits.
    Field(Register, u32),
    /// An address that has not been computed yet.
    Pointer(Pointer),
    /// The members of an aggregate, the lanes of a vector, or the 64-bit limbs of a wide scalar.
    Parts(Run),
    /// A vector of 8-bit or 16-bit lanes, packed into 32-bit words.
    Words(Run),
}

/// A short list of values.
pub(super) type Vals = SmallVec<[Val; 4]>;

impl Val {
    pub const ZERO: Self = Self::Constant(0);
    pub const ONE: Self = Self::Constant(1);

    /// The same bits, for reading as a narrower type.
    #[inline]
    pub fn narrowed(self) -> Self {
        self.with_upper(Upper::Unknown)
    }

    #[inline]
    pub fn with_upper(self, upper: Upper) -> Self {
        if let Self::Register(register, _) = self { Self::Register(register, upper) } else { self }
    }

    /// The bits of a constant. Zero serves for an undefined value.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        match self {
            Self::Constant(bits) => Some(bits),
            Self::Undefined => Some(0),
            _ => None,
        }
    }
}

impl From<Register> for Val {
    #[inline]
    fn from(register: Register) -> Self {
        Self::Register(register, Upper::Unknown)
    }
}

/// A value with its type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Typed {
    pub val: Val,
    pub ty: Type,
}

/// The class that integers of at most 64 bits are computed in.
#[inline]
pub(super) fn int_class(bits: u32) -> RegisterClass {
    if bits <= 32 { RegisterClass::B32 } else { RegisterClass::B64 }
}

/// The signed or unsigned type that fills a register.
#[inline]
pub(super) fn int_type(class: RegisterClass, signed: bool) -> Ptx {
    match (class, signed) {
        (RegisterClass::B16, false) => Ptx::U16,
        (RegisterClass::B16, true) => Ptx::S16,
        (RegisterClass::B32, false) => Ptx::U32,
        (RegisterClass::B32, true) => Ptx::S32,
        (_, false) => Ptx::U64,
        (_, true) => Ptx::S64,
    }
}

impl Selector<'_> {
    /// What `value` has become.
    #[inline(always)]
    pub fn val(&mut self, value: Value) -> Val {
        match self.vals[value.index()] {
            Val::Undefined => self.constant_val(value),
            val => val,
        }
    }

    #[inline(always)]
    pub fn typed(&mut self, value: Value) -> Typed {
        Typed { val: self.val(value), ty: self.body[value].ty }
    }

    /// What a value without an entry stands for. Only a scalar is the same at every use.
    #[inline(never)]
    fn constant_val(&mut self, value: Value) -> Val {
        let body = self.body;
        match body[value].op {
            Op::Bits(bits) => {
                self.vals[value.index()] = Val::Constant(bits);
                Val::Constant(bits)
            }
            Op::Zero => Val::ZERO,
            Op::Wide | Op::Aggregate => {
                let members: Vals =
                    body.operands(value).iter().map(|&member| self.val(member)).collect();
                self.list(&members)
            }
            Op::Address { symbol, offset } => self.address_of(symbol, offset, body[value].ty),
            _ => Val::Undefined,
        }
    }

    pub fn run_of(&mut self, parts: &[Val]) -> Run {
        let run = Run { start: self.parts.len() as u32, length: parts.len() as u32 };
        self.parts.extend_from_slice(parts);
        run
    }

    /// The composite value with these parts.
    pub fn list(&mut self, parts: &[Val]) -> Val {
        Val::Parts(self.run_of(parts))
    }

    /// A member, a limb, or a lane or word of a vector in that form.
    #[inline]
    pub fn part(&self, val: Val, index: u32) -> Val {
        match val {
            Val::Parts(run) | Val::Words(run) if index < run.length => {
                self.parts[(run.start + index) as usize]
            }
            Val::Constant(_) if index > 0 => Val::ZERO,
            Val::Constant(_) => val,
            _ => Val::Undefined,
        }
    }

    /// The class that a scalar of at most 64 bits is kept in across blocks.
    pub fn class_of(&self, ty: Type) -> RegisterClass {
        match ty.kind() {
            Kind::Int(1) => RegisterClass::Pred,
            Kind::Float(format) if format.bits() == 16 => RegisterClass::B16,
            _ => int_class(self.types.bits(ty)),
        }
    }

    /// A scalar as an operand of an untyped or integer instruction. Bits are dropped or, with
    /// unknown contents, added to fit `class`.
    #[inline(always)]
    pub fn operand(&mut self, val: Val, class: RegisterClass) -> Operand {
        match val {
            Val::Register(register, _) if register.class() == class => register.into(),
            Val::Constant(bits) => sign_extend(bits, class.bits().min(64)).into(),
            Val::Undefined => 0.into(),
            _ => self.convert_to_register(val, class).into(),
        }
    }

    /// A scalar in a register of `class`.
    #[inline]
    pub fn register(&mut self, val: Val, class: RegisterClass) -> Register {
        match val {
            Val::Register(register, _) if register.class() == class => register,
            _ => self.convert_to_register(val, class),
        }
    }

    fn convert_to_register(&mut self, val: Val, class: RegisterClass) -> Register {
        use RegisterClass::{B16, B32, Pred};
        let source = match val {
            Val::Register(register, _) => register,
            Val::Pointer(pointer) => self.compute_address(pointer),
            Val::Field(word, 16) if class == B16 => {
                let high = self.out.register(B16);
                let halves = self.out.vector([Operand::Sink, high.into()]);
                self.out.push(Opcode::Mov.with(Ptx::B32), [halves, word.into()]);
                high
            }
            Val::Field(word, shift) => {
                let word = self.register(word.into(), B32);
                self.emit(Opcode::Shr.with(Ptx::U32), B32, &[word.into(), i64::from(shift).into()])
            }
            _ => {
                let constant = self.operand(Val::Constant(val.constant().unwrap_or(0)), class);
                self.emit(Opcode::Mov.with(class.ty()), class, &[constant])
            }
        };
        match (source.class(), class) {
            (from, to) if from == to => source,
            (Pred, _) => self.emit(
                Opcode::Selp.with(class.ty()),
                class,
                &[1.into(), 0.into(), source.into()],
            ),
            (from, Pred) => {
                let is_clean = matches!(val, Val::Register(_, Upper::Zero | Upper::Sign));
                let and = Opcode::And.with(from.ty());
                let bit = if is_clean {
                    source
                } else {
                    self.emit(and, from, &[source.into(), 1.into()])
                };
                self.emit(
                    Opcode::Setp.with(Comparison::Ne).with(from.ty()),
                    Pred,
                    &[bit.into(), 0.into()],
                )
            }
            (from, to) => self.emit(
                Opcode::Cvt.with(int_type(to, false)).with(int_type(from, false)),
                to,
                &[source.into()],
            ),
        }
    }

    /// An `i1` in a predicate register.
    #[inline]
    pub fn predicate(&mut self, val: Val) -> Register {
        self.register(val, RegisterClass::Pred)
    }
}
