//! Loads, stores and asynchronous copies.

use super::Decoder;
use super::operands::{Role, Width};
use crate::error::Result;
use crate::memory::{Purpose, Space};
use crate::parse::Operand;
use crate::program::{Access, Address, CopyAsync, Op, Ordering, Slot, ZERO};
use crate::types::Type;

impl Decoder<'_, '_> {
    /// Takes the type and the vector length of an access. `.b128` counts as two halves.
    pub(super) fn access_shape(&mut self) -> Result<(Type, usize)> {
        let (ty, length) = (self.any_type()?, self.vector_length());
        self.require(ty.bits() >= 8)?;
        Ok(if ty.bits() == 128 { (Type::B64, 2 * length) } else { (ty, length) })
    }

    pub(super) fn emit_load(
        &mut self,
        address: Address,
        ty: Type,
        purpose: Purpose,
        ordering: Ordering,
        targets: &[Slot],
    ) {
        let access = Access { address, element_bytes: ty.bytes() as u8, purpose, ordering };
        self.emit(Op::Load { access, signed: ty.is_signed(), targets: targets.into() });
    }

    pub(super) fn emit_store(
        &mut self,
        address: Address,
        ty: Type,
        purpose: Purpose,
        ordering: Ordering,
        sources: &[Slot],
    ) {
        let access = Access { address, element_bytes: ty.bytes() as u8, purpose, ordering };
        self.emit(Op::Store { access, sources: sources.into() });
    }

    pub(super) fn load(&mut self) -> Result<()> {
        let (space, (ty, length)) = (self.space(), self.access_shape()?);
        let coherent = !self.flag("nc") && self.instruction.opcode == "ld";
        let purpose = if coherent { Purpose::Read } else { Purpose::NonCoherentRead };
        let targets = self.vector(Role::Target, ty, length, Width::AtLeast)?;
        let address = self.address(space, length * ty.bytes() as usize)?;
        let ordering = self.ordering();
        self.emit_load(address, ty, purpose, ordering, &targets);
        self.builder.has_non_coherent_loads |= !coherent;
        self.skip_cache_hints()
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (space, (ty, length)) = (self.space(), self.access_shape()?);
        let address = self.address(space, length * ty.bytes() as usize)?;
        let sources = self.vector(Role::Source, ty, length, Width::AtLeast)?;
        let ordering = self.ordering();
        self.emit_store(address, ty, Purpose::Write, ordering, &sources);
        self.skip_cache_hints()
    }

    pub(super) fn create_policy(&mut self) -> Result<()> {
        let target = self.target(Type::B64)?;
        self.emit_move(target, ZERO);
        self.skip_rest();
        Ok(())
    }

    pub(super) fn copy_async(&mut self) -> Result<()> {
        self.required_flag("async")?;
        if self.flag("bulk") {
            return self.bulk_copy();
        }
        match self.one_of(&["commit_group", "wait_group", "wait_all", "mbarrier"]) {
            Some("commit_group") => self.emit(Op::CommitCopies),
            Some("wait_group") => {
                let groups_left_pending = self.immediate()?;
                self.emit(Op::WaitForCopies { groups_left_pending });
            }
            Some("wait_all") => self.emit_wait_for_all_copies(),
            Some(_) => self.arrive_after_copies()?,
            None => self.start_copy()?,
        }
        Ok(())
    }

    pub(super) fn emit_wait_for_all_copies(&mut self) {
        self.emit(Op::CommitCopies);
        self.emit(Op::WaitForCopies { groups_left_pending: 0 });
    }

    fn start_copy(&mut self) -> Result<()> {
        let spaces = [self.space(), self.space()];
        self.require(spaces == [Space::Shared, Space::Global])?;
        let (to, from) = (self.address(Space::Shared, 0)?, self.address(Space::Global, 0)?);
        let size = self.immediate()?;
        if ![4, 8, 16].contains(&size) {
            return Err(self.invalid("it copies 4, 8 or 16 bytes"));
        }
        let next_bits = match self.operands.first() {
            Some(Operand::Name(name) | Operand::Negated(name)) => {
                self.find_register(name).map(|register| register.shape.element_bits)
            }
            Some(_) => Some(32),
            None => None,
        };
        let read_size = match next_bits {
            Some(1) => {
                let ignores_source = self.source(Type::PRED)?;
                self.derive([ignores_source], move |[p]| if p & 1 == 1 { 0 } else { size })
            }
            Some(32) => self.source(Type::U32)?,
            _ => self.builder.constant(size),
        };
        self.emit(Op::CopyAsync(Box::new(CopyAsync { to, from, size: size as usize, read_size })));
        self.skip_cache_hints()
    }
}
