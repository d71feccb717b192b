//! Words that lie only partly within an object.
//!
//! PTX has no 8-bit atomics and few 16-bit ones, so compilers load and update the whole aligned
//! word around such a value. That is let through, as long as the bytes outside keep their value.

use super::Context;
use super::thread::Lane;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Purpose, UNINITIALISED};
use crate::program::{Access, Slot};

#[derive(Clone, Copy)]
pub enum Transfer<'a> {
    Load { targets: &'a [Slot], signed: bool },
    Store(&'a [Slot]),
}

impl<'m> Lane<'_, 'm> {
    /// Retries, byte by byte, an access that failed with `error`.
    #[cold]
    pub fn retry(
        &mut self,
        context: &mut Context<'m>,
        access: &Access,
        transfer: Transfer,
        error: Error,
    ) -> Result<()> {
        let emulates_atomic = self.frame.function.has_atomics
            && matches!(access.purpose, Purpose::Read | Purpose::Atomic);
        let (Transfer::Load { targets: &[slot], signed: false } | Transfer::Store(&[slot])) =
            transfer
        else {
            return Err(error);
        };
        if !emulates_atomic || access.element_bytes != 4 || error.kind() != ErrorKind::OutOfBounds {
            return Err(error);
        }
        let start = self.pointer(access.address);
        let stores = matches!(transfer, Transfer::Store(_));
        let mut word =
            if stores { (self.get(slot) as u32).to_le_bytes() } else { [UNINITIALISED; 4] };
        let (mut view, mut touches_an_object) = (self.view(&mut context.memory), false);
        for (offset, byte) in (0..).zip(&mut word) {
            let found = view.bytes(start.plus(offset), 1, access.purpose);
            touches_an_object |= found.is_ok();
            match found {
                Ok(stored) if stores => stored[0] = *byte,
                Ok(stored) => *byte = stored[0],
                Err(_) if *byte == UNINITIALISED => {}
                Err(_) => return Err(error),
            }
        }
        if !touches_an_object {
            return Err(error);
        }
        if !stores {
            self.set(slot, u32::from_le_bytes(word).into());
        }
        Ok(())
    }
}
