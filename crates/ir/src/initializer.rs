//! The initial contents of a variable: bytes, and the addresses among them.

use crate::{AddressSpace, Refusal, SymbolId, limits};

/// An address stored in an [`Initializer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where it is stored. The initialiser's own bytes there are zero.
    pub offset: u64,
    /// How many of its low bytes are stored; at most the size of a pointer into `space`.
    pub size: u8,
    /// What it points to.
    pub symbol: SymbolId,
    /// How many bytes past the symbol it points.
    pub addend: i64,
    /// The address space that the address is cast to.
    pub space: AddressSpace,
}

/// The memory image of a constant of any type. `undef` reads as zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Initializer {
    /// The leading bytes. All that follow are zero.
    pub bytes: Vec<u8>,
    /// The addresses, in order of offset.
    pub relocations: Vec<Relocation>,
}

impl Initializer {
    /// Sets the bits of `bytes` at `offset`, or says which limit that exceeds.
    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Refusal> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        let end = Self::checked_end(offset, last as u64 + 1)?;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        self.bytes[offset as usize..end].iter_mut().zip(bytes).for_each(|(old, new)| *old |= new);
        Ok(())
    }

    /// Stores an address after all those stored so far, or says which limit that exceeds.
    pub fn relocate(&mut self, relocation: Relocation) -> Result<(), Refusal> {
        Self::checked_end(relocation.offset, relocation.size.into())?;
        self.relocations.push(relocation);
        Ok(())
    }

    fn checked_end(offset: u64, size: u64) -> Result<usize, Refusal> {
        match offset.saturating_add(size) {
            end @ ..=limits::INITIALIZER_BYTES => Ok(end as usize),
            _ => Err(Refusal::limit(format!(
                "initialiser has data past the limit of {} bytes",
                limits::INITIALIZER_BYTES
            ))),
        }
    }

    /// Whether every byte is zero.
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// The number of `size` bytes, at most 8, at `offset`. Relocations read as zero.
    pub fn read(&self, offset: u64, size: u64) -> u64 {
        let bytes = self.bytes.iter().skip(offset as usize).take(size as usize);
        bytes.rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    /// The relocations that touch the `size` bytes at `offset`.
    pub fn relocations_in(&self, offset: u64, size: u64) -> &[Relocation] {
        let all = &self.relocations;
        let first = all.partition_point(|entry| entry.offset + u64::from(entry.size) <= offset);
        let end = all.partition_point(|entry| entry.offset < offset.saturating_add(size));
        &all[first..end.max(first)]
    }

    /// The bytes from `offset` up to the next zero.
    pub fn c_string(&self, offset: u64) -> &[u8] {
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        rest.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}
