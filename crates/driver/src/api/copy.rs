//! Copying and filling memory.

use std::ptr;

use super::virtual_memory;
use crate::state::{Driver, Handle, with_driver};
use crate::status::{Result, Status, require};

/// Device memory lies above this, and memory of the host below.
const HOST_LIMIT: u64 = 1 << 48;

#[derive(Clone, Copy)]
enum Side {
    Host(u64),
    Device(u64),
}

use Side::{Device, Host};

/// With unified addressing, the address tells the side.
fn either(address: u64) -> Side {
    let is_on_host = address < HOST_LIMIT && !virtual_memory::ADDRESSES.contains(&address);
    if is_on_host { Host(address) } else { Device(address) }
}

impl Driver {
    fn device_bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8]> {
        let allocation = self.gpu.allocation_at(address);
        self.gpu.bytes_mut(address, size).map_err(|_| {
            Status::INVALID_VALUE.because(match allocation {
                Some(range) => format!("{size} bytes at {address:#x} reach past {range:#x?}"),
                None => format!("{address:#x} is in no live allocation"),
            })
        })
    }

    fn pointer(&mut self, side: Side, size: usize) -> Result<*mut u8> {
        match side {
            Device(address) => Ok(self.device_bytes(address, size)?.as_mut_ptr()),
            Host(address) => require((1..HOST_LIMIT).contains(&address))
                .map(|()| ptr::with_exposed_provenance_mut(address as usize)),
        }
    }
}

/// # Safety
/// An address of the host has `size` bytes.
unsafe fn copy(to: Side, from: Side, size: usize, stream: Handle) -> Result {
    with_driver(|driver| {
        driver.context_of(stream)?;
        if size > 0 {
            // SAFETY: device ranges are checked, and the lock keeps them alive.
            unsafe { ptr::copy(driver.pointer(from, size)?, driver.pointer(to, size)?, size) };
        }
        Ok(())
    })
}

fn fill<const SIZE: usize>(
    address: u64,
    element: [u8; SIZE],
    count: usize,
    stream: Handle,
) -> Result {
    with_driver(|driver| {
        driver.context_of(stream)?;
        require(address.is_multiple_of(SIZE as u64))?;
        if count > 0 {
            let bytes = driver.device_bytes(address, count.saturating_mul(SIZE))?;
            bytes.as_chunks_mut().0.fill(element);
        }
        Ok(())
    })
}

exports! {
    fn cuMemcpy(to: u64, from: u64, size: usize) {
        unsafe { copy(either(to), either(from), size, 0) }
    }

    fn cuMemcpyAsync(to: u64, from: u64, size: usize, stream: Handle) {
        unsafe { copy(either(to), either(from), size, stream) }
    }

    fn cuMemcpyHtoD_v2(to: u64, from: u64, size: usize) {
        unsafe { copy(Device(to), Host(from), size, 0) }
    }

    fn cuMemcpyHtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) {
        unsafe { copy(Device(to), Host(from), size, stream) }
    }

    fn cuMemcpyDtoH_v2(to: u64, from: u64, size: usize) {
        unsafe { copy(Host(to), Device(from), size, 0) }
    }

    fn cuMemcpyDtoHAsync_v2(to: u64, from: u64, size: usize, stream: Handle) {
        unsafe { copy(Host(to), Device(from), size, stream) }
    }

    fn cuMemcpyDtoD_v2(to: u64, from: u64, size: usize) {
        unsafe { copy(Device(to), Device(from), size, 0) }
    }

    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) {
        unsafe { copy(Device(to), Device(from), size, stream) }
    }

    fn cuMemsetD8_v2(address: u64, value: u8, count: usize) {
        fill(address, [value], count, 0)
    }

    fn cuMemsetD8Async(address: u64, value: u8, count: usize, stream: Handle) {
        fill(address, [value], count, stream)
    }

    fn cuMemsetD16_v2(address: u64, value: u16, count: usize) {
        fill(address, value.to_le_bytes(), count, 0)
    }

    fn cuMemsetD16Async(address: u64, value: u16, count: usize, stream: Handle) {
        fill(address, value.to_le_bytes(), count, stream)
    }

    fn cuMemsetD32_v2(address: u64, value: u32, count: usize) {
        fill(address, value.to_le_bytes(), count, 0)
    }

    fn cuMemsetD32Async(address: u64, value: u32, count: usize, stream: Handle) {
        fill(address, value.to_le_bytes(), count, stream)
    }
}
