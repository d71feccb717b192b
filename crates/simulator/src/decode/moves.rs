//! `mov`, with its packing and unpacking, and conversions of addresses.

use super::Decoder;
use super::operands::{Role, Width};
use crate::error::{Result, fail};
use crate::memory::{RANK_FIELD, RANK_SHIFT, Space, rank_of};
use crate::parse::{Operand, Symbol};
use crate::program::{Slot, ZERO};
use crate::types::{Class, Type};

impl Decoder<'_, '_> {
    pub(super) fn mov(&mut self) -> Result<()> {
        let (ty, length) = (self.any_type()?, self.vector_length());
        match [0, 1].map(|index| self.element_count(index)) {
            _ if ty.bits() == 128 => self.move_128(),
            _ if length > 1 => self.move_vector(ty, length),
            [1, 1] => {
                let (target, source) = (self.target(ty)?, self.source(ty)?);
                self.product = self.product_in(source).map(|product| (target, product));
                self.emit_move(target, source);
                Ok(())
            }
            [1, count @ (2 | 4)] if ty.bits() >= 16 => {
                let (part, target) = (part_of(ty, count), self.target(ty)?);
                let sources = self.vector(Role::Source, part, count, Width::Exact)?;
                self.emit_pack(target, part, &sources);
                Ok(())
            }
            [count @ (2 | 4), 1] if ty.bits() >= 16 => {
                let part = part_of(ty, count);
                let targets = self.vector(Role::Target, part, count, Width::Exact)?;
                self.source(ty).map(|source| self.emit_unpack(&targets, part, source))
            }
            _ => Err(self.invalid("its operands do not fit together")),
        }
    }

    fn element_count(&mut self, operand: usize) -> usize {
        match self.operands.get(operand) {
            Some(Operand::List(elements)) => elements.len(),
            Some(Operand::Name(name)) => {
                self.find_register(name).map_or(1, |register| register.shape.elements as usize)
            }
            _ => 1,
        }
    }

    fn move_128(&mut self) -> Result<()> {
        match [0, 1].map(|index| self.element_count(index)) {
            [2, 4] => {
                let halves = self.vector(Role::Target, Type::B64, 2, Width::Exact)?;
                let words = self.vector(Role::Source, Type::B32, 4, Width::Exact)?;
                for (half, words) in halves.into_iter().zip(words.chunks(2)) {
                    self.emit_pack(half, Type::B32, words);
                }
            }
            [4, 2] => {
                let words = self.vector(Role::Target, Type::B32, 4, Width::Exact)?;
                let halves = self.vector(Role::Source, Type::B64, 2, Width::Exact)?;
                for (half, words) in halves.into_iter().zip(words.chunks(2)) {
                    self.emit_unpack(words, Type::B32, half);
                }
            }
            _ => self.move_vector(Type::B64, 2)?,
        }
        Ok(())
    }

    fn move_vector(&mut self, ty: Type, length: usize) -> Result<()> {
        let targets = self.vector(Role::Target, ty, length, Width::Exact)?;
        let sources = self.vector(Role::Source, ty, length, Width::Exact)?;
        let copies: Vec<Slot> =
            sources.iter().map(|&source| self.derive([source], |[x]| x)).collect();
        targets.into_iter().zip(copies).for_each(|(target, copy)| self.emit_move(target, copy));
        Ok(())
    }

    /// Joins up to four parts, the first in the lowest bits.
    pub(super) fn emit_pack(&mut self, target: Slot, part: Type, sources: &[Slot]) {
        let sources: [Slot; 4] = std::array::from_fn(|i| sources.get(i).copied().unwrap_or(ZERO));
        self.emit_compute(target, sources, move |[a, b, c, d]| {
            let join = |low, high: u64| part.truncate(low) | high.unbounded_shl(part.lane_bits());
            join(a, join(b, join(c, d)))
        });
    }

    pub(super) fn emit_unpack(&mut self, targets: &[Slot], part: Type, source: Slot) {
        for (index, &target) in (0..).zip(targets) {
            let shift = index * part.bits();
            self.emit_compute(target, [source], move |[whole]| whole >> shift);
        }
    }

    pub(super) fn convert_address(&mut self) -> Result<()> {
        let (to_space, space, ty) = (self.flag("to"), self.space(), self.ty()?);
        self.require(space != Space::Generic && ty.bits() == 64)?;
        if let Some(Operand::Name(name) | Operand::Displaced(name, _)) = self.operands.get(1)
            && let Some(symbol @ (Symbol::Static { .. } | Symbol::Shared(_))) =
                self.builder.find(name)
            && self.address_of(symbol).space.window() != space.window()
        {
            fail!(WrongStateSpace, "`cvta` takes `{name}` for a {space} variable, which it is not");
        }
        // An address of another space is no fault yet: the code may never use the result.
        let window = space.window();
        if to_space || !matches!(space, Space::Shared | Space::ClusterShared) {
            let distance = if to_space { window.wrapping_neg() } else { window };
            return self.compute(ty, [ty], move |[address]| address.wrapping_add(distance));
        }
        // Machine code keeps only 32 bits of a shared address, so no borrow reaches the upper word.
        self.compute(ty, [ty], move |[address]| window + u64::from(address as u32))
    }

    pub(super) fn is_in_space(&mut self) -> Result<()> {
        let wanted = self.space();
        self.require(wanted != Space::Generic)?;
        let (target, address) = (self.target(Type::PRED)?, self.source(Type::B64)?);
        let own_rank = self.special("%cluster_ctarank", None)?;
        self.emit_compute(target, [address, own_rank], move |[address, own_rank]| {
            let (space, inner) = Space::of_generic(address);
            u64::from(match (wanted, space) {
                (Space::Shared, Space::ClusterShared) => rank_of(inner, own_rank) == own_rank,
                // The ISA places the window of kernel parameters within the global one.
                (Space::Global, Space::Param) => true,
                _ => wanted == space,
            })
        });
        Ok(())
    }

    pub(super) fn map_address(&mut self) -> Result<()> {
        self.flag("shared::cluster");
        let ty = self.ty()?;
        self.compute(ty, [ty, Type::U32], |[address, rank]| {
            address & !RANK_FIELD | ((Type::U32.truncate(rank) + 1) << RANK_SHIFT).min(RANK_FIELD)
        })
    }

    pub(super) fn block_rank(&mut self) -> Result<()> {
        self.flag("shared::cluster");
        let ty = self.ty()?;
        let (target, address) = (self.target(Type::U32)?, self.source(ty)?);
        let own_rank = self.special("%cluster_ctarank", None)?;
        self.emit_compute(target, [address, own_rank], |[address, own]| rank_of(address, own));
        Ok(())
    }
}

fn part_of(whole: Type, count: usize) -> Type {
    Type::scalar(Class::Bits, (whole.bits() / count as u32) as u8)
}
