//! Memory that the host and kernels use at the same address.

#![expect(unsafe_code, reason = "the caller of a C interface holds pointers to the same bytes")]

use std::alloc::{self, Layout};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// Callers count on whole pages, as NVIDIA's driver gives them.
const ALIGN: usize = 4096;

/// A clone has the same bytes.
#[derive(Clone)]
pub struct HostMemory {
    bytes: NonNull<[u8]>,
    /// None if the caller owns the bytes.
    owner: Option<Arc<Block>>,
}

struct Block(NonNull<u8>, Layout);

// SAFETY: these are plain bytes, and the driver's lock keeps its own threads apart.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}
// SAFETY: a block is only ever freed.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl HostMemory {
    pub fn allocate(size: usize) -> Option<Self> {
        // With no alignment to speak of, the system clears a page only when it is first used.
        let layout = Layout::array::<u8>(size.checked_add(ALIGN)?).ok()?;
        // SAFETY: the size is not zero, and leaves room to align the start.
        let (block, start) = unsafe {
            let block = NonNull::new(alloc::alloc_zeroed(layout))?;
            (block, block.add(block.addr().get().wrapping_neg() % ALIGN))
        };
        let owner = Some(Arc::new(Block(block, layout)));
        Some(Self { bytes: NonNull::slice_from_raw_parts(start, size), owner })
    }

    /// # Safety
    /// The bytes stay valid until this is dropped.
    pub unsafe fn borrow(start: NonNull<u8>, size: usize) -> Self {
        Self { bytes: NonNull::slice_from_raw_parts(start, size), owner: None }
    }

    /// The first `size` bytes, if there are so many.
    pub fn share(&self, size: usize) -> Option<Self> {
        let bytes = NonNull::slice_from_raw_parts(self.bytes.cast(), size);
        (size <= self.bytes.len()).then(|| Self { bytes, owner: self.owner.clone() })
    }

    pub fn address(&self) -> u64 {
        self.bytes.expose_provenance().get() as u64
    }
}

impl Deref for HostMemory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are valid, and the reference lasts for one access.
        unsafe { self.bytes.as_ref() }
    }
}

impl DerefMut for HostMemory {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { self.bytes.as_mut() }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the bytes were allocated with this layout.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) }
    }
}
