//! The latest accesses to each byte of memory.

use rustc_hash::FxHashMap;

use super::clocks::{Actor, Knowledge};
use crate::program::Ordering;

const PAGE_BYTES: u64 = 256;
const WORD_BYTES: u64 = 4;

/// An access. Its time is zero if there was none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub actor: Actor,
    pub time: u32,
    pub line: u32,
    pub ordering: Ordering,
    pub writes: bool,
}

impl Record {
    fn precedes(&self, knowledge: &Knowledge) -> bool {
        self.time == 0 || knowledge.has_seen(self.actor, self.time)
    }

    fn tolerates(&self, other: &Self) -> bool {
        // A loop of `atom.cas` starts from a guess, which compilers fetch with a plain load.
        let guesses = |load: &Self, swap: &Self| !load.writes && swap.ordering.compares;
        (self.ordering.strong && other.ordering.strong)
            || guesses(self, other)
            || guesses(other, self)
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Record,
    /// The first and the last of the reads since then that no other has come after.
    reads: [Record; 2],
}

impl Cell {
    fn add(&mut self, access: Record, knowledge: &Knowledge) -> Result<(), Record> {
        let races = |earlier: &&Record| !access.tolerates(earlier) && !earlier.precedes(knowledge);
        let reads = if access.writes { &self.reads[..] } else { &[] };
        if let Some(earlier) = std::iter::once(&self.write).chain(reads).find(races) {
            return Err(*earlier);
        }
        if access.writes {
            *self = Self { write: access, reads: Default::default() };
        } else {
            self.reads[usize::from(!self.reads[0].precedes(knowledge))] = access;
        }
        Ok(())
    }
}

/// A page has a cell for each word, until an access takes part of one; then for each byte.
#[derive(Default)]
pub struct Shadow {
    pages: FxHashMap<u64, Vec<Cell>>,
    cells: usize,
}

impl Shadow {
    pub fn bytes_used(&self) -> usize {
        self.cells * size_of::<Cell>()
    }

    /// Notes an access, or returns an earlier one that it races with.
    pub fn add(
        &mut self,
        mut start: u64,
        size: usize,
        access: Record,
        knowledge: &Knowledge,
    ) -> Result<(), Record> {
        let end = start + size as u64;
        while start < end {
            let (offset, length) =
                (start % PAGE_BYTES, (end - start).min(PAGE_BYTES - start % PAGE_BYTES));
            let page = self.pages.entry(start / PAGE_BYTES).or_default();
            let cells_before = page.len();
            if page.is_empty() {
                page.resize((PAGE_BYTES / WORD_BYTES) as usize, Cell::default());
            }
            let mut unit = if page.len() == PAGE_BYTES as usize { 1 } else { WORD_BYTES };
            if (offset | length) & (unit - 1) != 0 {
                *page = page.iter().flat_map(|&cell| [cell; WORD_BYTES as usize]).collect();
                unit = 1;
            }
            self.cells += page.len() - cells_before;
            let shift = unit.trailing_zeros();
            for cell in &mut page[(offset >> shift) as usize..][..(length >> shift) as usize] {
                cell.add(access, knowledge)?;
            }
            start += length;
        }
        Ok(())
    }
}
