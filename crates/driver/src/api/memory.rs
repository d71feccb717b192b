//! Allocating memory, and asking about pointers.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;

use super::{Out, offer, put, slice};
use crate::host_memory::HostMemory;
use crate::state::{Allocation, Driver, Handle, MemoryKind, with_context, with_driver};
use crate::status::{Result, Status, require};

const PITCH_ALIGN: usize = 512;

impl Driver {
    fn keep(&mut self, address: u64, kind: MemoryKind, context: Handle, flags: u32) {
        let id = self.new_handle();
        self.allocations.insert(address, Allocation { kind, context, id, flags });
    }

    fn allocate(&mut self, size: usize, context: Handle) -> Result<u64> {
        require(size > 0)?;
        let address = self.gpu.allocate(size).or(Err(Status::OUT_OF_MEMORY))?;
        self.keep(address, MemoryKind::Device, context, 0);
        Ok(address)
    }

    /// A module's variable counts as device memory of the current context.
    fn allocation_at(&self, address: u64) -> Result<(Range<u64>, Allocation)> {
        let range = self.gpu.allocation_at(address).ok_or(Status::INVALID_VALUE)?;
        let allocation = self.allocations.get(&range.start).copied().unwrap_or_else(|| {
            let context = self.current_context().unwrap_or(0);
            Allocation { kind: MemoryKind::Device, context, id: range.start as Handle, flags: 0 }
        });
        Ok((range, allocation))
    }
}

fn allocate_on_host(out: Out<u64>, size: usize, kind: MemoryKind, flags: u32) -> Result {
    with_context(|driver, context| {
        require(out.is_some() && (size > 0 || kind == MemoryKind::Pinned))?;
        let memory = HostMemory::allocate(size.max(1)).ok_or(Status::OUT_OF_MEMORY)?;
        let address = memory.address();
        driver.gpu.map(address, memory).map_err(|error| Status::OUT_OF_MEMORY.because(error))?;
        driver.keep(address, kind, context, flags);
        put(out, address)
    })
}

fn free(address: u64, kinds: &[MemoryKind], otherwise: Status) -> Result {
    with_driver(|driver| match driver.allocations.get(&address) {
        Some(allocation) if kinds.contains(&allocation.kind) => {
            driver.allocations.remove(&address);
            driver.gpu.free(address).or(Err(otherwise.into()))
        }
        None if address == 0 && otherwise == Status::INVALID_VALUE => Ok(()),
        _ => Err(otherwise.into()),
    })
}

fn free_on_device(address: u64) -> Result {
    free(address, &[MemoryKind::Device, MemoryKind::Managed], Status::INVALID_VALUE)
}

/// Hints change nothing where there is one memory, but their range must be managed.
fn check_managed(address: u64, size: u64) -> Result {
    let (range, allocation) = with_driver(|driver| driver.allocation_at(address))?;
    require(allocation.kind == MemoryKind::Managed && size <= range.end - address)
}

/// The size of a `CUpointer_attribute`.
fn attribute_bytes(attribute: u32) -> Result<usize> {
    match attribute {
        1 | 3 | 4 | 7 | 11 | 12 | 17 => Ok(8),
        2 | 9 => Ok(4),
        // These are documented as booleans, whose size callers disagree on. They clear the rest.
        6 | 8 | 10 | 13 => Ok(1),
        _ => Err(Status::NOT_SUPPORTED.because(format!("pointer attribute {attribute}"))),
    }
}

fn attribute(driver: &Driver, attribute: u32, address: u64) -> Result<u64> {
    let (range, Allocation { kind, context, id, .. }) = driver.allocation_at(address)?;
    let is_on_device = matches!(kind, MemoryKind::Device | MemoryKind::Managed);
    Ok(match attribute {
        1 => context as u64,
        2 => 1 + u64::from(is_on_device), // the memory's type
        3 => address,                     // on the device
        4 => require(kind != MemoryKind::Device).map(|()| address)?, // on the host
        7 => id as u64,
        8 => (kind == MemoryKind::Managed).into(),
        11 => range.start,
        12 => range.end - range.start,
        6 | 13 => 1, // copies are synchronous; it is mapped
        _ => 0,
    })
}

/// # Safety
/// `out` is null, or has room for the attribute.
unsafe fn put_attribute(out: *mut c_void, attribute: u32, value: u64) -> Result {
    require(!out.is_null())?;
    // SAFETY: the caller says so.
    unsafe { out.copy_from(value.to_le_bytes().as_ptr().cast(), attribute_bytes(attribute)?) };
    Ok(())
}

exports! {
    fn cuMemGetInfo_v2(free: Out<u64>, total: Out<u64>) {
        with_context(|driver, _| {
            offer(free, driver.gpu.available_bytes());
            offer(total, driver.settings.memory_bytes());
            Ok(())
        })
    }

    fn cuMemAlloc_v2(address: Out<u64>, size: usize) {
        with_context(|driver, context| put(address, driver.allocate(size, context)?))
    }

    fn cuMemAllocAsync(address: Out<u64>, size: usize, stream: Handle) {
        with_driver(|driver| put(address, driver.allocate(size, driver.context_of(stream)?)?))
    }

    fn cuMemAllocPitch_v2(address: Out<u64>, pitch: Out<usize>, width: usize, height: usize, _element: u32) {
        let row = width.checked_next_multiple_of(PITCH_ALIGN).ok_or(Status::OUT_OF_MEMORY)?;
        put(pitch, row)?;
        with_context(|driver, context| put(address, driver.allocate(row.saturating_mul(height), context)?))
    }

    fn cuMemAllocManaged(address: Out<u64>, size: usize, flags: u32) {
        require(matches!(flags, 1 | 2))?;
        allocate_on_host(address, size, MemoryKind::Managed, flags)
    }

    fn cuMemAllocHost_v2(address: Out<u64>, size: usize) {
        allocate_on_host(address, size, MemoryKind::Pinned, 0)
    }

    fn cuMemHostAlloc(address: Out<u64>, size: usize, flags: u32) {
        allocate_on_host(address, size, MemoryKind::Pinned, flags)
    }

    fn cuMemHostRegister_v2(start: Option<NonNull<u8>>, size: usize, flags: u32) {
        let start = start.filter(|_| (1..=isize::MAX as usize).contains(&size));
        let memory = unsafe { HostMemory::borrow(start.ok_or(Status::INVALID_VALUE)?, size) };
        with_context(|driver, context| {
            let address = memory.address();
            driver.gpu.map(address, memory).or(Err(Status::HOST_MEMORY_ALREADY_REGISTERED))?;
            driver.keep(address, MemoryKind::Registered, context, flags);
            Ok(())
        })
    }

    fn cuMemFree_v2(address: u64) {
        free_on_device(address)
    }

    fn cuMemFreeAsync(address: u64, stream: Handle) {
        with_driver(|driver| driver.context_of(stream)).and_then(|_| free_on_device(address))
    }

    fn cuMemFreeHost(address: u64) {
        free(address, &[MemoryKind::Pinned], Status::INVALID_VALUE)
    }

    fn cuMemHostUnregister(address: u64) {
        free(address, &[MemoryKind::Registered], Status::HOST_MEMORY_NOT_REGISTERED)
    }

    fn cuMemHostGetDevicePointer_v2(on_device: Out<u64>, address: u64, flags: u32) {
        let (_, allocation) = with_driver(|driver| driver.allocation_at(address))?;
        require(flags == 0 && allocation.kind != MemoryKind::Device)?;
        put(on_device, address)
    }

    fn cuMemHostGetFlags(flags: Out<u32>, address: u64) {
        let (_, allocation) = with_driver(|driver| driver.allocation_at(address))?;
        require(allocation.kind == MemoryKind::Pinned).and_then(|()| put(flags, allocation.flags))
    }

    fn cuMemGetAddressRange_v2(start: Out<u64>, size: Out<u64>, address: u64) {
        let range = with_context(|driver, _| Ok(driver.gpu.allocation_at(address)))?;
        let range = range.ok_or(Status::NOT_FOUND)?;
        offer(start, range.start);
        offer(size, range.end - range.start);
        Ok(())
    }

    fn cuMemPrefetchAsync(address: u64, size: u64) {
        check_managed(address, size)
    }

    fn cuMemPrefetchAsync_v2(address: u64, size: u64) {
        check_managed(address, size)
    }

    fn cuMemAdvise(address: u64, size: u64) {
        check_managed(address, size)
    }

    fn cuMemAdvise_v2(address: u64, size: u64) {
        check_managed(address, size)
    }

    fn cuPointerGetAttribute(value: *mut c_void, which: u32, address: u64) {
        let found = with_driver(|driver| attribute(driver, which, address))?;
        unsafe { put_attribute(value, which, found) }
    }

    // Unlike the call for one attribute, this gives zeros for a pointer that it does not know.
    fn cuPointerGetAttributes(count: u32, which: *const u32, values: *const *mut c_void, address: u64) {
        let (which, values) = unsafe { (slice(which, count as usize)?, slice(values, count as usize)?) };
        with_driver(|driver| {
            which.iter().zip(values).try_for_each(|(&which, &value)| unsafe {
                put_attribute(value, which, attribute(driver, which, address).unwrap_or(0))
            })
        })
    }
}
