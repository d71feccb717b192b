//! Memory that the host and kernels use at the same address.

#![expect(unsafe_code, reason = "the caller of a C interface holds pointers to the same bytes")]

use std::alloc::{self, Layout};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// Callers count on whole pages, as NVIDIA's driver gives them.
const ALIGN: usize = 4096;

pub struct HostMemory {
    bytes: NonNull<[u8]>,
    /// None if the caller owns the bytes.
    layout: Option<Layout>,
}

// SAFETY: these are plain bytes, and the driver's lock keeps its own threads apart.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn allocate(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size, ALIGN).ok().filter(|_| size > 0)?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { bytes: NonNull::slice_from_raw_parts(start, size), layout: Some(layout) })
    }

    /// # Safety
    /// The bytes stay valid until this is dropped.
    pub unsafe fn borrow(start: NonNull<u8>, size: usize) -> Self {
        Self { bytes: NonNull::slice_from_raw_parts(start, size), layout: None }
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

impl Drop for HostMemory {
    fn drop(&mut self) {
        if let Some(layout) = self.layout {
            // SAFETY: the bytes were allocated with this layout.
            unsafe { alloc::dealloc(self.bytes.as_ptr().cast(), layout) }
        }
    }
}
