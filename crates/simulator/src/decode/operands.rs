//! Taking an instruction's operands, from left to right, and checking their widths.

use super::Decoder;
use crate::error::{Result, fail};
use crate::memory::Space;
use crate::parse::{Literal, Operand, Register, Symbol};
use crate::program::{Address, CALL_AREA, Op, SINK, Slot, ZERO};
use crate::types::Type;

/// How a register's width must relate to its operand's type.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Exact,
    /// `ld`, `st` and `cvt` accept wider registers.
    AtLeast,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Source,
    Target,
}

impl<'a, 'b> Decoder<'a, 'b> {
    pub(super) fn operand(&mut self) -> Result<&'b Operand<'a>> {
        match self.operands.split_off_first() {
            Some(Operand::Other) => Err(self.unsupported()),
            Some(operand) => Ok(operand),
            None => Err(self.invalid("it has too few operands")),
        }
    }

    pub(super) fn target(&mut self, ty: Type) -> Result<Slot> {
        self.scalar(Role::Target, ty, Width::Exact)
    }

    pub(super) fn source(&mut self, ty: Type) -> Result<Slot> {
        self.scalar(Role::Source, ty, Width::Exact)
    }

    pub(super) fn optional_source(&mut self, ty: Type) -> Result<Option<Slot>> {
        (!self.operands.is_empty()).then(|| self.source(ty)).transpose()
    }

    pub(super) fn sources<const N: usize>(&mut self, types: [Type; N]) -> Result<[Slot; N]> {
        let mut slots = [ZERO; N];
        for (slot, ty) in slots.iter_mut().zip(types) {
            *slot = self.source(ty)?;
        }
        Ok(slots)
    }

    pub(super) fn scalar(&mut self, role: Role, ty: Type, width: Width) -> Result<Slot> {
        let operand = self.operand()?;
        self.resolve(operand, role, ty, width)
    }

    /// Takes `d` or `d|p`.
    pub(super) fn target_and_predicate(&mut self, ty: Type) -> Result<[Slot; 2]> {
        let Some(&Operand::Pair(first, second)) = self.operands.first() else {
            return Ok([self.target(ty)?, SINK]);
        };
        self.operand()?;
        Ok([
            self.resolve(&Operand::Name(first), Role::Target, ty, Width::Exact)?,
            self.resolve(&Operand::Name(second), Role::Target, Type::PRED, Width::Exact)?,
        ])
    }

    pub(super) fn immediate(&mut self) -> Result<u64> {
        match self.operand()? {
            &Operand::Literal(Literal::Integer(value)) => Ok(value),
            _ => Err(self.invalid("an operand must be an integer constant")),
        }
    }

    pub(super) fn name(&mut self) -> Result<&'a str> {
        match self.operand()? {
            Operand::Name(name) => Ok(name),
            _ => Err(self.invalid("an operand must be a name")),
        }
    }

    /// Takes `length` elements: a list in braces, a vector register, or one scalar.
    pub(super) fn vector(
        &mut self,
        role: Role,
        ty: Type,
        length: usize,
        width: Width,
    ) -> Result<Vec<Slot>> {
        let parts = match self.operand()? {
            Operand::List(parts) => parts,
            operand => std::slice::from_ref(operand),
        };
        let mut slots = Vec::with_capacity(length);
        for part in parts {
            if let &Operand::Name(name) = part
                && let Some(Register { shape, .. }) = self.find_register(name)
            {
                for index in 0..shape.elements as usize {
                    slots.push(self.resolve(&Operand::Component(name, index), role, ty, width)?);
                }
            } else {
                slots.push(self.resolve(part, role, ty, width)?);
            }
        }
        if slots.len() != length {
            let found = slots.len();
            return Err(self.invalid(&format!("an operand needs {length} elements, not {found}")));
        }
        Ok(slots)
    }

    pub(super) fn find_register(&mut self, name: &'a str) -> Option<Register> {
        match self.builder.find(name)? {
            Symbol::Register(register) => Some(register),
            _ => None,
        }
    }

    pub(super) fn register(&mut self, name: &'a str, ty: Type) -> Result<Slot> {
        self.resolve(&Operand::Name(name), Role::Source, ty, Width::Exact)
    }

    fn resolve(
        &mut self,
        operand: &Operand<'a>,
        role: Role,
        ty: Type,
        width: Width,
    ) -> Result<Slot> {
        let (name, component) = match (operand, role) {
            (Operand::Name("_"), Role::Target) => return Ok(SINK),
            (&Operand::Name(name), _) => (name, None),
            (&Operand::Component(name, index), _) => (name, Some(index)),
            (Operand::List(elements), _) if elements.len() == 1 => {
                return self.resolve(&elements[0], role, ty, width);
            }
            (Operand::Literal(literal), Role::Source) => {
                return Ok(self.builder.constant(literal.bits(ty)?));
            }
            (&Operand::Negated(name), Role::Source) if ty == Type::PRED => {
                let predicate = self.register(name, ty)?;
                return Ok(self.derive([predicate], |[p]| !p));
            }
            (&Operand::Displaced(name, offset), Role::Source) => {
                let base = self.register(name, ty)?;
                return Ok(self.derive([base], move |[base]| base.wrapping_add(offset)));
            }
            _ => return Err(self.invalid("an operand has the wrong form")),
        };
        match (self.builder.find(name), role) {
            (Some(Symbol::Register(register)), _) => {
                let slot = self.register_element(name, register, component, ty, width)?;
                if role == Role::Target && self.builder.products.is_some() {
                    self.written.push(slot);
                }
                Ok(slot)
            }
            (Some(Symbol::Argument { .. }), _) => {
                Err(self.invalid("a call's parameter has no address"))
            }
            (Some(symbol), Role::Source) if component.is_none() => Ok(self.address_of(symbol).base),
            (None, Role::Source) => self.special(name, component),
            _ => Err(self.invalid(&format!("`{name}` is not a declared register"))),
        }
    }

    fn register_element(
        &self,
        name: &str,
        Register { slot, shape }: Register,
        component: Option<usize>,
        ty: Type,
        width: Width,
    ) -> Result<Slot> {
        let index = component.unwrap_or(0) as u32;
        if index >= shape.elements || (component.is_none() && shape.elements > 1) {
            return Err(self.invalid(&format!("`{name}` has the wrong number of elements")));
        }
        let (has, needs) = (shape.element_bits, ty.bits());
        if has < needs || (has > needs && width == Width::Exact) {
            return Err(self.invalid(&format!("`{name}` has {has} bits where {needs} are needed")));
        }
        Ok(slot + index)
    }

    pub(super) fn special(&mut self, name: &'a str, component: Option<usize>) -> Result<Slot> {
        if let Some(slot) = self.builder.special(name, component) {
            return Ok(slot);
        }
        let shift = match name {
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => 0,
            "%clock_hi" | "%globaltimer_hi" => 32,
            _ => {
                fail!(Unsupported, "`{name}` is neither declared nor a supported special register")
            }
        };
        let target = self.temporary();
        self.emit(Op::Clock { target });
        Ok(self.derive([target], move |[time]| time >> shift))
    }

    /// Where a variable or function lies, in its own space.
    pub(super) fn address_of(&mut self, symbol: Symbol) -> Address {
        let (space, base, offset) = match symbol {
            Symbol::Register(register) => (Space::Generic, register.slot, 0),
            Symbol::Static { space, address, .. } => (space, self.builder.constant(address), 0),
            Symbol::Shared(variable) => (Space::Shared, self.builder.shared_address(variable), 0),
            Symbol::Framed { space, slot } => (space, slot, 0),
            Symbol::Argument { offset, .. } => (Space::Param, CALL_AREA, offset.into()),
            Symbol::Function(index) => (Space::Generic, self.builder.function_address(index), 0),
        };
        Address { space, base, offset }
    }

    /// Takes the address of an access of `size` bytes.
    pub(super) fn address(&mut self, space: Space, size: usize) -> Result<Address> {
        let &Operand::Address(name, offset) = self.operand()? else {
            return Err(self.invalid("an operand must be an address in brackets"));
        };
        let Some(name) = name else { return Ok(Address { space, base: ZERO, offset }) };
        match self.builder.find(name) {
            None => Err(self.invalid(&format!("`{name}` is not declared"))),
            Some(Symbol::Register(register)) => {
                let ty = if matches!(space, Space::Generic | Space::Global) {
                    Type::B64
                } else {
                    Type::B32
                };
                let base = self.register_element(name, register, None, ty, Width::AtLeast)?;
                Ok(Address { space, base, offset })
            }
            Some(Symbol::Argument { size: limit, .. })
                if offset.saturating_add(size as u64) > limit.into() =>
            {
                fail!(
                    OutOfBounds,
                    "out-of-bounds {size}-byte access at offset {offset} of `{name}`"
                )
            }
            Some(symbol) => {
                let variable = self.address_of(symbol);
                let actual = variable.space;
                if space != Space::Generic && space.window() != actual.window() {
                    fail!(WrongStateSpace, "{space} access to `{name}`, a {actual} variable");
                }
                Ok(variable.plus(offset))
            }
        }
    }
}
