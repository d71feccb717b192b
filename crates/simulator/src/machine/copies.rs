//! `cp.async`. A copy lands only when the thread waits for it, so a missing wait shows.

use std::collections::VecDeque;

use super::Context;
use super::access::Pointer;
use super::thread::Lane;
use crate::error::{Result, fail};
use crate::memory::Purpose;
use crate::program::{CopyAsync, Ordering};
use crate::race::Effect;

pub const MAX_PENDING: usize = 4096;

/// Asynchronous operations in flight, which are committed and waited for in groups.
pub struct Groups<T> {
    pending: VecDeque<(u64, T)>,
    committed: u64,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { pending: VecDeque::new(), committed: 0 }
    }
}

impl<T> Groups<T> {
    pub fn clear(&mut self) {
        self.pending.clear();
    }

    pub fn push(&mut self, operation: T) -> Result<()> {
        if self.pending.len() >= MAX_PENDING {
            fail!(ResourceLimit, "more than {MAX_PENDING} asynchronous operations are in flight");
        }
        self.pending.push_back((self.committed, operation));
        Ok(())
    }

    pub fn commit(&mut self) {
        self.committed += 1;
    }

    /// Takes the oldest operation, unless it is in one of the latest groups, or in none.
    pub fn pop(&mut self, groups_left_pending: u64) -> Option<T> {
        let finished = self.committed.saturating_sub(groups_left_pending);
        self.pending.pop_front_if(|(group, _)| *group < finished).map(|(_, operation)| operation)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.pending.iter().map(|(_, operation)| operation)
    }
}

pub struct PendingCopy {
    to: Pointer,
    size: usize,
    bytes: [u8; 16],
}

impl<'m> Lane<'_, 'm> {
    pub fn start_copy(&mut self, context: &mut Context<'m>, copy: &CopyAsync) -> Result<()> {
        let (to, from) = (self.pointer(copy.to), self.pointer(copy.from));
        let (size, read_size) = (copy.size, self.get(copy.read_size) as u32 as usize);
        if read_size > size {
            fail!(UndefinedBehavior, "a copy of {size} bytes reads {read_size}");
        }
        let mut bytes = [0; 16];
        if read_size > 0 {
            if !from.address.is_multiple_of(size as u64) {
                fail!(Misaligned, "misaligned {size}-byte copy from {:#x}", from.address);
            }
            let mut view = self.view(&mut context.memory);
            bytes[..read_size].copy_from_slice(view.unaligned_bytes(
                from,
                read_size,
                Purpose::Read,
            )?);
            self.observe(context, from, read_size, Ordering::WEAK, Effect::Read)?;
        }
        // It may land at any time between now and the wait.
        let copy = PendingCopy { to, size, bytes };
        self.check_landing(context, &copy)?;
        self.copies.push(copy)
    }

    fn check_landing(&mut self, context: &mut Context<'m>, copy: &PendingCopy) -> Result<()> {
        let mut view = self.view(&mut context.memory);
        if view.bytes(copy.to, copy.size, Purpose::Write)? == &copy.bytes[..copy.size] {
            return Ok(());
        }
        self.observe(context, copy.to, copy.size, Ordering::WEAK, Effect::Write)
    }

    pub fn finish_copies(
        &mut self,
        context: &mut Context<'m>,
        groups_left_pending: u64,
    ) -> Result<()> {
        while let Some(copy) = self.copies.pop(groups_left_pending) {
            self.check_landing(context, &copy)?;
            let mut view = self.view(&mut context.memory);
            view.bytes(copy.to, copy.size, Purpose::Write)?
                .copy_from_slice(&copy.bytes[..copy.size]);
        }
        Ok(())
    }
}
