//! Launches. A kernel runs within the call, so the call itself returns its fault.

use std::io::{self, Write};

use ptxc_simulator::Launch;

use super::device::MULTIPROCESSORS;
use super::function::{
    ALLOWS_LARGE_CLUSTERS, MAX_DYNAMIC_SHARED_BYTES, REQUIRED_CLUSTER, parameter_ranges,
};
use super::{Out, put, slice};
use crate::state::{Driver, Handle, with_driver};
use crate::status::{Result, Status, fault, require};

const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;
/// The attributes that record an event, or give a handle back.
const UNSUPPORTED_ATTRIBUTES: [u32; 3] = [7, 12, 13];
/// Larger clusters need the kernel's consent.
const PORTABLE_CLUSTER_SIZE: u64 = 8;
/// The keys of the `extra` list.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;

#[repr(C)]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: Handle,
    attributes: *const Attribute,
    attribute_count: u32,
}

type Pointers = *const *const u8;

fn volume(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Config {
    fn new(grid: [u32; 3], block: [u32; 3], shared_bytes: u32, stream: Handle) -> Self {
        Self { grid, block, shared_bytes, stream, attributes: std::ptr::null(), attribute_count: 0 }
    }

    /// # Safety
    /// The configuration points to as many attributes as it says.
    unsafe fn to_launch(&self, driver: &Driver, function: Handle) -> Result<Launch> {
        let name = driver.function(function)?.1.name();
        let mut launch = Launch::new(name)
            .with_grid(self.grid)
            .with_block(self.block)
            .with_shared_bytes(self.shared_bytes);
        let required = REQUIRED_CLUSTER
            .map(|axis| driver.function_attribute(function, axis).unwrap_or(0) as u32);
        if volume(required) > 0 {
            launch = launch.with_cluster(required);
        }
        // SAFETY: the caller says so.
        for attribute in unsafe { slice(self.attributes, self.attribute_count as usize) }? {
            let [x, y, z, ..] = attribute.value;
            match attribute.id {
                COOPERATIVE => launch = launch.with_cooperation(x != 0),
                CLUSTER_DIMENSION => launch = launch.with_cluster([x, y, z]),
                id if UNSUPPORTED_ATTRIBUTES.contains(&id) => {
                    return Err(Status::NOT_SUPPORTED.because(format!("launch attribute {id}")));
                }
                _ => {}
            }
        }
        Ok(launch)
    }
}

impl Driver {
    fn resident_blocks_of(&self, function: Handle, launch: &Launch) -> Result<u64> {
        let threads = volume(launch.block()).try_into().unwrap_or(u32::MAX);
        let blocks = self.resident_blocks(function, threads, launch.shared_bytes().into())?;
        Ok(u64::from(blocks * MULTIPROCESSORS))
    }

    /// The limits that belong to the chip and the driver, which the simulator does not know.
    fn check_launch(&self, function: Handle, launch: &Launch) -> Result {
        let (bytes, limit) =
            (launch.shared_bytes(), self.function_attribute(function, MAX_DYNAMIC_SHARED_BYTES)?);
        if bytes > limit as u32 {
            let message = format!(
                "{bytes} bytes of dynamic shared memory pass the kernel's limit of {limit}"
            );
            return Err(Status::INVALID_VALUE.because(message));
        }
        let (chip, cluster) = (self.settings.arch, launch.cluster().map_or(1, volume));
        let is_allowed = cluster <= PORTABLE_CLUSTER_SIZE
            || self.function_attribute(function, ALLOWS_LARGE_CLUSTERS)? != 0;
        if cluster > 1 && !(chip.has_clusters() && is_allowed) {
            let message =
                format!("this kernel cannot have clusters of {cluster} blocks on {}", chip.sm());
            return Err(Status::INVALID_CLUSTER_SIZE.because(message));
        }
        if launch.is_cooperative()
            && volume(launch.grid()) > self.resident_blocks_of(function, launch)?
        {
            let blocks = self.resident_blocks_of(function, launch)?;
            let message = format!("the simulated GPU holds {blocks} blocks of this kernel");
            return Err(Status::COOPERATIVE_LAUNCH_TOO_LARGE.because(message));
        }
        Ok(())
    }
}

/// # Safety
/// `extra` is null, or a list of keys and values that ends in null.
unsafe fn packed_arguments<'a>(mut extra: Pointers) -> Result<&'a [u8]> {
    let (mut start, mut size) = (std::ptr::null(), 0);
    // SAFETY: the caller says so.
    unsafe {
        while !extra.is_null() && !(*extra).is_null() {
            match ((*extra).addr(), *extra.add(1)) {
                (BUFFER_POINTER, value) => start = value,
                (BUFFER_SIZE, value) => size = slice(value.cast::<usize>(), 1)?[0],
                _ => return Err(Status::INVALID_VALUE.into()),
            }
            extra = extra.add(2);
        }
        slice(start, size)
    }
}

/// # Safety
/// The pointers are as `cuLaunchKernelEx` asks.
unsafe fn launch(
    config: &Config,
    function: Handle,
    cooperative: bool,
    arguments: Pointers,
    extra: Pointers,
) -> Result {
    require(arguments.is_null() || extra.is_null())?;
    with_driver(|driver| {
        driver.context_of(config.stream)?;
        // SAFETY: the caller says so.
        let (mut launch, packed) =
            unsafe { (config.to_launch(driver, function)?, packed_arguments(extra)?) };
        if cooperative {
            launch = launch.with_cooperation(true);
        }
        driver.check_launch(function, &launch)?;
        let (entry, kernel) = driver.function(function)?;
        for (index, range) in parameter_ranges(kernel).into_iter().enumerate() {
            launch = launch.with_argument_bytes(if arguments.is_null() {
                packed.get(range).ok_or(Status::INVALID_VALUE)?
            } else {
                // SAFETY: there is a pointer for each parameter, to bytes of its size.
                unsafe { slice(*arguments.add(index), range.len()) }?
            });
        }
        let module = entry.module;
        let outcome = driver.gpu.launch(&driver.modules[&module].module, &launch);
        let mut output = io::stdout();
        _ = output.write_all(driver.gpu.take_printed().as_bytes()).and_then(|()| output.flush());
        outcome.map_err(fault)
    })
}

exports! {
    fn cuLaunchKernel(
        function: Handle,
        grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32,
        stream: Handle,
        arguments: Pointers,
        extra: Pointers,
    ) {
        let config = Config::new([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared_bytes, stream);
        unsafe { launch(&config, function, false, arguments, extra) }
    }

    fn cuLaunchCooperativeKernel(
        function: Handle,
        grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32,
        stream: Handle,
        arguments: Pointers,
    ) {
        let config = Config::new([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared_bytes, stream);
        unsafe { launch(&config, function, true, arguments, std::ptr::null()) }
    }

    fn cuLaunchKernelEx(config: Option<&Config>, function: Handle, arguments: Pointers, extra: Pointers) {
        unsafe { launch(config.ok_or(Status::INVALID_VALUE)?, function, false, arguments, extra) }
    }

    fn cuOccupancyMaxActiveClusters(clusters: Out<u32>, function: Handle, config: Option<&Config>) {
        with_driver(|driver| {
            let launch = unsafe { config.ok_or(Status::INVALID_VALUE)?.to_launch(driver, function) }?;
            let fitting = driver.resident_blocks_of(function, &launch)?.checked_div(launch.cluster().map_or(0, volume));
            put(clusters, fitting.ok_or(Status::INVALID_CLUSTER_SIZE)? as u32)
        })
    }
}
