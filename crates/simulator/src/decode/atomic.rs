//! `atom` and `red`, as a load and a store that no other thread comes between.

use super::Decoder;
use super::operands::{Role, Width};
use crate::error::Result;
use crate::memory::{Purpose, Space};
use crate::program::{Address, Ordering, Slot};
use crate::reduction::{OPERATIONS, Reducer};
use crate::types::Type;

impl Decoder<'_, '_> {
    pub(super) fn atomic(&mut self) -> Result<()> {
        let (space, (ty, length)) = (self.space(), self.access_shape()?);
        let operation = self.one_of(&OPERATIONS).or_else(|| self.one_of(&["exch", "cas"]));
        let operation = operation.ok_or_else(|| self.unsupported())?;
        let targets = match self.instruction.opcode {
            "atom" => self.vector(Role::Target, ty, length, Width::Exact)?,
            _ => Vec::new(),
        };
        let address = self.address(space, length * ty.bytes() as usize)?;
        let operands = self.vector(Role::Source, ty, length, Width::Exact)?;

        self.builder.function.has_atomics = true;
        let old = self.temporaries(length);
        let ordering = Ordering {
            strong: true,
            acquires: !targets.is_empty(),
            compares: operation == "cas",
            ..self.ordering()
        };
        self.one_by_one(|this| {
            this.emit_load(address, ty, Purpose::Atomic, ordering, &old);
            let new = match operation {
                "exch" => operands,
                "cas" => this.compare_and_swap(ty, &old, &operands)?,
                _ => (old.iter().zip(operands))
                    .map(|(&old, operand)| this.update(operation, ty, address, [old, operand]))
                    .collect::<Result<_>>()?,
            };
            this.emit_store(address, ty, Purpose::Atomic, ordering, &new);
            Ok(())
        })?;
        targets.into_iter().zip(old).for_each(|(target, old)| self.emit_move(target, old));
        self.flag("noftz");
        self.skip_cache_hints()
    }

    fn compare_and_swap(&mut self, ty: Type, old: &[Slot], expected: &[Slot]) -> Result<Vec<Slot>> {
        let replacement = self.vector(Role::Source, ty, old.len(), Width::Exact)?;
        let last = old.len() - 1;
        let halves = [old[0], expected[0], old[last], expected[last]];
        let difference = self.derive(halves, move |[a, b, c, d]| ty.truncate((a ^ b) | (c ^ d)));
        let choose = |[difference, old, new]: [u64; 3]| if difference == 0 { new } else { old };
        let pairs = old.iter().zip(replacement);
        Ok(pairs.map(|(&old, new)| self.derive([difference, old, new], choose)).collect())
    }

    fn update(
        &mut self,
        operation: &str,
        ty: Type,
        address: Address,
        [old, operand]: [Slot; 2],
    ) -> Result<Slot> {
        let reducer = Reducer::new(operation, ty).ok_or_else(|| self.unsupported())?;
        let is_global = self.derive([address.base], move |[base]| {
            let space = match address.space {
                Space::Generic => Space::of_generic(base.wrapping_add(address.offset)).0,
                space => space,
            };
            // All ones, so that each half of a packed type sees it.
            if space == Space::Global { u64::MAX } else { 0 }
        });
        let new = self.temporary();
        // Single precision flushes subnormal numbers, but only in global memory.
        self.emit_lanewise(ty, new, [old, operand, is_global], move |[old, operand, is_global]| {
            reducer.apply(old, operand, is_global != 0)
        });
        Ok(new)
    }
}
