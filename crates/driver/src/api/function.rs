//! The attributes, parameters and occupancy of kernels.

use std::alloc::Layout;
use std::ffi::c_char;
use std::ops::Range;

use ptxc_kernel_metadata::Limits;
use ptxc_simulator::Kernel;

use super::device::{DEFAULT_SHARED_BYTES, MULTIPROCESSORS, with_device};
use super::{Out, offer, put};
use crate::settings::NOMINAL_REGISTERS;
use crate::state::{Driver, Handle, with_driver};
use crate::status::{Result, Status, require};

const MAX_THREADS: u32 = 0;
pub const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
const CARVEOUT: u32 = 9;
pub const REQUIRED_CLUSTER: [u32; 3] = [11, 12, 13];
pub const ALLOWS_LARGE_CLUSTERS: u32 = 14;
const LAST_ATTRIBUTE: u32 = 15;

/// Where each parameter lies in a packed buffer.
pub fn parameter_ranges(kernel: Kernel) -> Vec<Range<usize>> {
    let mut end = 0_usize;
    let place = |layout: Layout| {
        let start = end.next_multiple_of(layout.align());
        end = start + layout.size();
        start..end
    };
    kernel.parameters().map(place).collect()
}

fn clamp(value: u64) -> i32 {
    value.try_into().unwrap_or(i32::MAX)
}

impl Driver {
    pub fn function_attribute(&self, handle: Handle, attribute: u32) -> Result<i32> {
        let (function, kernel) = self.function(handle)?;
        if let Some(&value) = function.attributes.get(&attribute) {
            return Ok(value);
        }
        let module = self.module(function.module)?;
        let most_threads = u64::from(Limits::THREADS_PER_BLOCK);
        Ok(clamp(match attribute {
            MAX_THREADS => kernel.max_threads().unwrap_or(most_threads).min(most_threads),
            1 => kernel.shared_bytes(),
            2 => module.constant_bytes().into(),
            3 => kernel.local_bytes(),
            4 => kernel.max_registers().unwrap_or(u32::MAX).min(NOMINAL_REGISTERS).into(),
            5 | 6 => self.settings.arch.sm().number().into(), // of the PTX, and of the machine code
            MAX_DYNAMIC_SHARED_BYTES => {
                u64::from(DEFAULT_SHARED_BYTES).saturating_sub(kernel.shared_bytes())
            }
            CARVEOUT => return Ok(-1),
            11..=13 => kernel.required_cluster().unwrap_or([0; 3])[attribute as usize - 11].into(),
            7 | 10 | ALLOWS_LARGE_CLUSTERS | LAST_ATTRIBUTE => 0,
            _ => return Err(Status::INVALID_VALUE.into()),
        }))
    }

    fn set_function_attribute(&mut self, handle: Handle, attribute: u32, value: i32) -> Result {
        let static_bytes = self.function(handle)?.1.shared_bytes();
        let block_limit = self.settings.arch.limits.shared_memory_per_block();
        require(match attribute {
            MAX_DYNAMIC_SHARED_BYTES => {
                value >= 0 && static_bytes + value as u64 <= block_limit.into()
            }
            CARVEOUT => (-1..=100).contains(&value),
            11..=LAST_ATTRIBUTE => value >= 0,
            _ => false,
        })?;
        self.functions
            .entry(handle)
            .and_modify(|function| _ = function.attributes.insert(attribute, value));
        Ok(())
    }

    /// How many blocks one multiprocessor holds.
    pub fn resident_blocks(
        &self,
        function: Handle,
        threads: u32,
        dynamic_bytes: u64,
    ) -> Result<u32> {
        require(threads > 0)?;
        let shared_bytes =
            clamp(self.function(function)?.1.shared_bytes().saturating_add(dynamic_bytes)) as u32;
        Ok(self.settings.arch.resident_blocks(threads, shared_bytes))
    }
}

fn put_parameter(function: Handle, index: usize, offset: Out<usize>, size: Out<usize>) -> Result {
    let ranges = with_driver(|driver| Ok(parameter_ranges(driver.function(function)?.1)))?;
    let range = ranges.get(index).ok_or(Status::INVALID_VALUE)?;
    offer(size, range.len());
    put(offset, range.start)
}

fn put_name(name: Out<*const c_char>, function: Handle) -> Result {
    with_driver(|driver| put(name, driver.function(function)?.0.name.as_ptr()))
}

fn put_module(module: Out<Handle>, function: Handle) -> Result {
    with_driver(|driver| put(module, driver.function(function)?.0.module))
}

/// There is no cache to configure.
fn check_cache_preference(function: Handle, preference: u32) -> Result {
    with_driver(|driver| driver.function(function).and_then(|_| require(preference <= 3)))
}

type SharedBytesOf = unsafe extern "C" fn(u32) -> u64;

/// # Safety
/// `bytes_of` can be called.
unsafe fn put_best_block(
    [blocks, threads]: [Out<u32>; 2],
    function: Handle,
    (bytes_of, bytes): (Option<SharedBytesOf>, u64),
    limit: u32,
) -> Result {
    let most = with_driver(|driver| driver.function_attribute(function, MAX_THREADS))? as u32;
    let most = if limit == 0 { most } else { most.min(limit) };
    let mut best = (0, 0);
    for warps in (1..=most.div_ceil(Limits::WARP_SIZE)).rev() {
        let size = most.min(warps * Limits::WARP_SIZE);
        // SAFETY: the caller says so.
        let bytes = bytes_of.map_or(bytes, |bytes_of| unsafe { bytes_of(size) });
        let resident = with_driver(|driver| driver.resident_blocks(function, size, bytes))?;
        if resident * size > best.0 * best.1 {
            best = (resident, size);
        }
    }
    put(blocks, best.0 * MULTIPROCESSORS).and(put(threads, best.1))
}

exports! {
    fn cuFuncGetAttribute(value: Out<i32>, attribute: u32, function: Handle) {
        with_driver(|driver| put(value, driver.function_attribute(function, attribute)?))
    }

    fn cuKernelGetAttribute(value: Out<i32>, attribute: u32, kernel: Handle, device: i32) {
        with_device(device, |driver| put(value, driver.function_attribute(kernel, attribute)?))
    }

    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32) {
        with_driver(|driver| driver.set_function_attribute(function, attribute, value))
    }

    fn cuKernelSetAttribute(attribute: u32, value: i32, kernel: Handle, device: i32) {
        with_device(device, |driver| driver.set_function_attribute(kernel, attribute, value))
    }

    fn cuFuncSetCacheConfig(function: Handle, preference: u32) {
        check_cache_preference(function, preference)
    }

    fn cuKernelSetCacheConfig(kernel: Handle, preference: u32, _device: i32) {
        check_cache_preference(kernel, preference)
    }

    fn cuFuncGetParamInfo(function: Handle, index: usize, offset: Out<usize>, size: Out<usize>) {
        put_parameter(function, index, offset, size)
    }

    fn cuKernelGetParamInfo(kernel: Handle, index: usize, offset: Out<usize>, size: Out<usize>) {
        put_parameter(kernel, index, offset, size)
    }

    fn cuFuncGetName(name: Out<*const c_char>, function: Handle) {
        put_name(name, function)
    }

    fn cuKernelGetName(name: Out<*const c_char>, kernel: Handle) {
        put_name(name, kernel)
    }

    fn cuFuncGetModule(module: Out<Handle>, function: Handle) {
        put_module(module, function)
    }

    fn cuKernelGetLibrary(library: Out<Handle>, kernel: Handle) {
        put_module(library, kernel)
    }

    fn cuKernelGetFunction(function: Out<Handle>, kernel: Handle) {
        with_driver(|driver| driver.function(kernel).and_then(|_| put(function, kernel)))
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: Out<u32>, function: Handle, threads: u32, bytes: u64) {
        with_driver(|driver| put(blocks, driver.resident_blocks(function, threads, bytes)?))
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<u32>,
        function: Handle,
        threads: u32,
        bytes: u64,
    ) {
        with_driver(|driver| put(blocks, driver.resident_blocks(function, threads, bytes)?))
    }

    fn cuOccupancyMaxPotentialBlockSize(
        blocks: Out<u32>,
        threads: Out<u32>,
        function: Handle,
        bytes_of: Option<SharedBytesOf>,
        bytes: u64,
        limit: u32,
    ) {
        unsafe { put_best_block([blocks, threads], function, (bytes_of, bytes), limit) }
    }

    fn cuOccupancyMaxPotentialBlockSizeWithFlags(
        blocks: Out<u32>,
        threads: Out<u32>,
        function: Handle,
        bytes_of: Option<SharedBytesOf>,
        bytes: u64,
        limit: u32,
    ) {
        unsafe { put_best_block([blocks, threads], function, (bytes_of, bytes), limit) }
    }
}
