//! The command's allocator. A compile is short and touches all of its memory for the first time.
//! mimalloc's huge pages and quicker small allocations take a sixth off it.

use std::alloc::{GlobalAlloc, Layout};
use std::ops::RangeInclusive;

use mimalloc::MiMalloc;

/// mimalloc sets half a megabyte aside for each of a dozen sizes in this range, and the system
/// zeroes all of it. Side tables come in every size, so they are rounded up to a few.
const MEDIUM_BYTES: RangeInclusive<usize> = 10 << 10..=80 << 10;

struct FewSizes;

#[global_allocator]
static ALLOCATOR: FewSizes = FewSizes;

#[inline]
fn rounded(size: usize) -> usize {
    if MEDIUM_BYTES.contains(&size) { size.next_power_of_two() } else { size }
}

#[inline]
fn padded(layout: Layout) -> Layout {
    if !MEDIUM_BYTES.contains(&layout.size()) {
        return layout;
    }
    Layout::from_size_align(rounded(layout.size()), layout.align()).unwrap_or(layout)
}

// SAFETY: each call goes to mimalloc with a layout that is at least as large as the caller's, and
// that is the same for every call about one block.
#[expect(unsafe_code, reason = "the trait is unsafe")]
unsafe impl GlobalAlloc for FewSizes {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { MiMalloc.alloc(padded(layout)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { MiMalloc.alloc_zeroed(padded(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, padded(layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        unsafe { MiMalloc.realloc(block, padded(layout), rounded(new_size)) }
    }
}
