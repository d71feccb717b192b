//! What an operand must be, and whether one is.

use std::fmt::{self, Display};

use ptxc_kernel_metadata::Features;

use super::instruction::one_of;
use super::{Checker, Problem};
use crate::grammar::{Access, Integers, Of, Slot, Words};
use crate::module::Kind;
use crate::{Name, Operand, RegisterClass, StateSpace, Type, Vector};

/// A slot of a form, with the instruction's types and state space filled in.
#[derive(Clone, Copy)]
pub(super) struct Expected {
    slot: Slot,
    ty: Type,
    /// Above 1, the operand is a vector of so many.
    lanes: u32,
    space: Option<StateSpace>,
    /// The instruction's own types.
    types: [Type; 2],
}

impl Expected {
    pub fn new(slot: Slot, words: Words) -> Self {
        let [first, second] = words.type_pair();
        let of = match slot {
            Slot::Result(of) | Slot::OptionalResult(of) | Slot::Value(of) | Slot::Register(of) => {
                of
            }
            Slot::Constant(_) | Slot::Bounded(_) => Of::Always(Type::U32),
            Slot::Address(_) | Slot::Label | Slot::AnyPointer => Of::Always(Type::U64),
            Slot::CvtSource => Of::Second,
            _ => Of::First,
        };
        let (ty, lanes) = match of {
            Of::First => (first, words.lanes()),
            Of::Second => (second, 1),
            Of::Doubled => (if first.size() == 2 { Type::U32 } else { Type::U64 }, 1),
            Of::Always(ty) => (ty, 1),
        };
        Self { slot, ty, lanes, space: words.space(), types: [first, second] }
    }

    fn is_written(&self) -> bool {
        use Slot::*;
        matches!(self.slot, Result(_) | OptionalResult(_) | Loaded | CvtResult | MovResult)
    }

    fn may_be_wider(&self) -> bool {
        match self.slot {
            Slot::Loaded | Slot::Stored => true,
            Slot::CvtResult | Slot::CvtSource => {
                !self.types.iter().any(|ty| matches!(ty, Type::BF16 | Type::BF16x2))
            }
            _ => false,
        }
    }

    fn has_class(&self, class: RegisterClass) -> bool {
        let exact = RegisterClass::of(self.ty);
        match self.slot {
            Slot::Constant(_) | Slot::Address(_) | Slot::Label => false,
            Slot::AnyPointer => matches!(class, RegisterClass::B32 | RegisterClass::B64),
            _ => class == exact || self.may_be_wider() && class > exact,
        }
    }

    fn takes_literals(&self) -> bool {
        !self.is_written()
            && !matches!(self.slot, Slot::Register(_) | Slot::Address(_) | Slot::Label)
    }

    fn integers(&self) -> Option<Integers> {
        let is_integral = self.ty.is_integer() || self.ty.is_bits() || self.ty == Type::Pred;
        match self.slot {
            Slot::Constant(integers) | Slot::Bounded(integers) => Some(integers),
            _ => (self.takes_literals() && is_integral).then_some(Integers::ALL),
        }
    }

    /// ptxas would take an `f32` literal in an `.f64` operand for the low bits of a double.
    fn takes_f32(&self) -> bool {
        self.takes_literals() && matches!(self.ty, Type::F32 | Type::B32)
    }

    fn takes_f64(&self) -> bool {
        self.takes_literals() && matches!(self.ty, Type::F32 | Type::F64 | Type::B64)
    }

    fn holds_addresses(&self) -> bool {
        self.integers().is_some() && self.ty != Type::Pred
    }

    /// Whether `mov` packs or unpacks a vector here.
    fn packs(&self) -> bool {
        matches!(self.slot, Slot::MovResult | Slot::MovSource) && self.ty.is_bits()
    }

    fn reads_special_registers(&self) -> bool {
        match self.slot {
            Slot::MovSource => self.integers().is_some(),
            Slot::CvtSource => self.types.iter().all(|ty| ty.is_integer()),
            _ => false,
        }
    }

    fn has_long_addresses(&self) -> bool {
        matches!(self.space, None | Some(StateSpace::Global))
    }
}

impl Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.slot, self.space) {
            (Slot::Label, _) => return f.write_str("a label"),
            (Slot::Address(access), space) => {
                let space = space.map_or("generic", |space| &space.as_str()[1..]);
                let base = if self.has_long_addresses() { "64-bit register" } else { "register" };
                let access = access.participle();
                return write!(f, "{space} memory that can be {access}, `at` a name or a {base}");
            }
            _ => {}
        }
        let register = match (self.slot, RegisterClass::of(self.ty)) {
            (Slot::Constant(_), _) => None,
            (Slot::AnyPointer, _) => Some("a 32-bit or 64-bit register".to_owned()),
            (_, RegisterClass::Pred) => Some("a predicate register".to_owned()),
            (_, class) if self.may_be_wider() => {
                Some(format!("a register of at least {} bits", class.bits()))
            }
            (_, class) => Some(format!("a {}-bit register", class.bits())),
        };
        let others = [
            self.integers().map(|integers| integers.description),
            self.takes_f32().then_some("an `f32` literal"),
            self.takes_f64().then_some("an `f64` literal"),
            self.reads_special_registers().then_some("a special register that fits"),
            (matches!(self.slot, Slot::MovSource) && self.holds_addresses()).then_some("a name"),
            matches!(self.slot, Slot::Pointer).then_some("a name in that state space"),
            self.packs().then_some("a vector that fills it"),
            matches!(self.slot, Slot::OptionalResult(_)).then_some("`_`"),
        ];
        let others = others.into_iter().flatten().map(str::to_owned);
        if self.lanes > 1 {
            write!(f, "a vector of {} like elements, each ", self.lanes)?;
        }
        one_of(f, &register.into_iter().chain(others).collect::<Vec<_>>())
    }
}

impl<'a> Checker<'a> {
    fn elements(&self, vector: Vector) -> Option<&'a [Operand]> {
        self.body.operands.get(vector.start as usize..)?.get(..vector.length as usize)
    }

    /// Checks that all which the operand names is there, in this body, module and target.
    pub(super) fn exists(&mut self, operand: Operand) -> Result<(), Problem> {
        match operand {
            Operand::Register(register) | Operand::Indirect(register, _) => {
                if register.number > self.body.register_counts[register.class as usize] {
                    return Err("a register belongs to another body".into());
                }
                match register.class {
                    RegisterClass::B128 => {
                        self.require(Features::REGISTERS_128.requirement(), "a 128-bit register")
                    }
                    _ => Ok(()),
                }
            }
            Operand::Special(register) => {
                self.require(register.requirement(), format_args!("`{}`", register.as_str()))
            }
            Operand::Name(name) | Operand::Direct(name, _) => self.name_exists(name),
            Operand::Label(label) => self.label(label),
            Operand::Vector(vector) => {
                let elements = self.elements(vector).ok_or("a vector belongs to another body")?;
                elements.iter().try_for_each(|&element| match element {
                    Operand::Vector(_) => Err("vectors cannot nest".into()),
                    _ => self.exists(element),
                })
            }
            _ => Ok(()),
        }
    }

    fn name_exists(&self, name: Name) -> Result<(), Problem> {
        let within = |index: u32, count: usize, owner: &str| match (index as usize) < count {
            true => Ok(()),
            false => Err(format!("there is no parameter {index}: {owner} has {count}")),
        };
        let unless =
            |exists: bool, problem: &str| if exists { Ok(()) } else { Err(problem.into()) };
        match name {
            Name::Symbol(symbol) => {
                unless(self.module.find(symbol).is_some(), "a symbol belongs to another module")
            }
            Name::Parameter(index) => {
                within(index, self.signature.parameters.len(), "the function")
            }
            Name::Result => unless(self.signature.result.is_some(), "the function has no result"),
            Name::Argument(index) => within(index, self.open_call()?.parameters.len(), "the call"),
            Name::CallResult => {
                unless(self.open_call()?.result.is_some(), "the call has no result")
            }
            Name::Frame => unless(self.body.frame_align > 0, "nothing is allocated in the frame"),
        }
    }

    pub(super) fn admits(&self, expected: &Expected, operand: Operand) -> bool {
        match operand {
            Operand::Vector(vector) => {
                self.elements(vector).is_some_and(|all| self.admits_vector(expected, all))
            }
            Operand::Sink => matches!(expected.slot, Slot::OptionalResult(_)),
            _ => expected.lanes == 1 && self.admits_scalar(expected, operand),
        }
    }

    fn admits_vector(&self, expected: &Expected, elements: &[Operand]) -> bool {
        let count = elements.len() as u32;
        let ty = match expected.slot {
            _ if expected.packs() => match (expected.ty.size().checked_div(count), count) {
                (Some(2), 1 | 2 | 4) => Type::B16,
                (Some(4), 1 | 2 | 4) => Type::B32,
                (Some(8), 1 | 2) => Type::B64,
                _ => return false,
            },
            Slot::Loaded | Slot::Stored if count == expected.lanes => expected.ty,
            _ if count == expected.lanes && count > 1 => expected.ty,
            _ => return false,
        };
        let element = Expected { ty, lanes: 1, ..*expected };
        let mut classes = elements.iter().filter_map(|each| match each {
            Operand::Register(register) => Some(register.class),
            Operand::Special(register) => Some(register.class()),
            _ => None,
        });
        let class = classes.next();
        let is_admitted = |&each: &Operand| match each {
            Operand::Sink => expected.is_written() && class.is_some(),
            Operand::Special(register) => {
                !expected.is_written() && element.has_class(register.class())
            }
            Operand::Name(_) => false,
            _ => self.admits_scalar(&element, each),
        };
        classes.all(|other| Some(other) == class) && elements.iter().all(is_admitted)
    }

    fn admits_scalar(&self, expected: &Expected, operand: Operand) -> bool {
        match (operand, expected.slot) {
            (Operand::Register(register), _) => expected.has_class(register.class),
            (Operand::Integer(n), _) => expected.integers().is_some_and(|set| (set.admits)(n)),
            (Operand::F32(_), _) => expected.takes_f32(),
            (Operand::F64(_), _) => expected.takes_f64(),
            (Operand::Special(register), _) if expected.reads_special_registers() => {
                let is_narrowed = register.was_narrower()
                    && (RegisterClass::B16..register.class())
                        .contains(&RegisterClass::of(expected.ty));
                expected.has_class(register.class()) || is_narrowed
            }
            (Operand::Name(name), slot) if expected.holds_addresses() => {
                match (self.storage(name), slot) {
                    (Storage::Opaque, _) => {
                        matches!(slot, Slot::MovSource) && expected.ty.size() == 8
                    }
                    (_, Slot::MovSource) => true,
                    (Storage::Code, Slot::Value(_) | Slot::Stored) => expected.ty.size() == 8,
                    (Storage::In(space), Slot::Pointer) => {
                        expected.space.is_some_and(|named| holds(named, space))
                    }
                    _ => false,
                }
            }
            (Operand::Label(_), Slot::Label) => true,
            (Operand::Indirect(base, _), Slot::Address(access)) => {
                let is_parameter = expected.space == Some(StateSpace::Param);
                let is_short = matches!(base.class, RegisterClass::B16 | RegisterClass::B32);
                (base.class == RegisterClass::B64 || is_short && !expected.has_long_addresses())
                    && !(is_parameter && access != Access::Read)
            }
            (Operand::Direct(name, _), Slot::Address(access)) => {
                self.can_access(name, expected.space, access)
            }
            _ => false,
        }
    }

    fn can_access(&self, name: Name, named: Option<StateSpace>, access: Access) -> bool {
        let Storage::In(space) = self.storage(name) else { return false };
        let is_reached = match (named, space) {
            (Some(named), _) => holds(named, space),
            (None, StateSpace::Global | StateSpace::Shared) => true,
            (None, StateSpace::Local) => access != Access::Update,
            (None, _) => false,
        };
        is_reached
            && match name {
                Name::Parameter(_) | Name::CallResult => access == Access::Read,
                Name::Result | Name::Argument(_) => access == Access::Write,
                Name::Symbol(_) | Name::Frame => true,
            }
    }

    fn storage(&self, name: Name) -> Storage {
        match name {
            Name::Symbol(symbol) => match self.module.find(symbol).map(|entry| &entry.kind) {
                Some(Kind::Variable(variable, _)) if variable.element.is_opaque() => {
                    Storage::Opaque
                }
                Some(Kind::Variable(variable, _)) => Storage::In(variable.space),
                _ => Storage::Code,
            },
            Name::Frame => Storage::In(StateSpace::Local),
            _ => Storage::In(StateSpace::Param),
        }
    }
}

/// What a name stands for.
enum Storage {
    In(StateSpace),
    Code,
    /// A texture, surface or sampler.
    Opaque,
}

fn holds(named: StateSpace, space: StateSpace) -> bool {
    named == space || (named, space) == (StateSpace::SharedCluster, StateSpace::Shared)
}
