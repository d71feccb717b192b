//! Keeps time and memory linear in the input, however often it mentions something large.

use ptxc_ir::{Initializer, Refusal, limits};

/// How many times its own size a module may cost to read, beyond [`BASE_ALLOWANCE`] bytes.
const EXPANSION: usize = 64;
const BASE_ALLOWANCE: usize = 1 << 25;

/// What is left of the allowance for input that is read again, or stands for more than itself.
pub(crate) struct Budget(usize);

impl Budget {
    pub fn for_input(bytes: usize) -> Self {
        Self(bytes.saturating_mul(EXPANSION).saturating_add(BASE_ALLOWANCE))
    }

    /// One of `count` equal parts of what is left.
    pub fn share(&self, count: usize) -> Self {
        Self(self.0 / count)
    }

    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            let limit = format!("the limit of {EXPANSION} times its size");
            Refusal::limit(format!("the module's constants and metadata expand past {limit}"))
        })?;
        Ok(())
    }

    /// The zeros in a gap cost nothing to write down, but the PTX spells them out.
    pub fn spend_on_image(&mut self, image: &Initializer) -> Result<(), Refusal> {
        self.spend(image.bytes.len() / 2)
    }
}

#[cold]
pub(crate) fn too_deep() -> Refusal {
    Refusal::limit(format!("this nests deeper than the limit of {}", limits::NESTING))
}
