//! Checks a launch against its kernel, and lays out its parameters and shared memory.

use crate::error::{Result, fail};
use crate::launch::Launch;
use crate::memory::{Segment, Space};
use crate::program::{Function, KernelDirectives, Program};
use crate::special::{Geometry, RESERVED_SHARED_BYTES, volume};

const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_THREADS_PER_BLOCK: u64 = 1024;
const MAX_BLOCKS_PER_CLUSTER: u32 = 16;
const DYNAMIC_SHARED_ALIGN: u32 = 16;

pub fn find_kernel<'m>(
    program: &'m Program,
    name: &str,
) -> Result<(&'m Function, &'m KernelDirectives)> {
    if let Some(found) = program.kernels().find(|(function, _)| function.name == name) {
        return Ok(found);
    }
    let names: Vec<&str> =
        program.kernels().map(|(function, _)| function.name.as_str()).take(8).collect();
    fail!(InvalidLaunch, "the PTX has no kernel `{name}`; its kernels include {names:?}")
}

/// Returns the parameter memory, and each parameter's address.
pub fn parameters(kernel: &Function, launch: &Launch) -> Result<(Segment, Vec<u64>)> {
    let (name, wanted, given) = (&kernel.name, kernel.parameters.len(), launch.arguments().len());
    if wanted != given {
        fail!(InvalidLaunch, "`{name}` has {wanted} parameters, but the launch gives {given}");
    }
    let mut segment = Segment::new(Space::Param);
    let mut addresses = Vec::with_capacity(wanted);
    for (index, (parameter, bytes)) in kernel.parameters.iter().zip(launch.arguments()).enumerate()
    {
        let (wanted, given) = (parameter.layout.size.unwrap_or(0) as usize, bytes.len());
        if wanted != given {
            fail!(InvalidLaunch, "parameter {index} of `{name}` has {wanted} bytes, not {given}");
        }
        addresses.push(segment.push_bytes(bytes, parameter.layout.align)?);
    }
    Ok((segment, addresses))
}

pub fn geometry(
    directives: &KernelDirectives,
    launch: &Launch,
    shared: &SharedLayout,
) -> Result<Geometry> {
    let block = launch.block();
    check_block(directives, block)?;
    let stated_cluster = stated_cluster(directives, launch)?;
    let cluster = stated_cluster.unwrap_or([1; 3]);
    let mut grid = launch.grid();
    if directives.blocks_are_clusters {
        grid = std::array::from_fn(|axis| grid[axis].saturating_mul(cluster[axis]));
    }
    if !fits(grid, MAX_GRID) {
        fail!(InvalidLaunch, "a grid of {grid:?} blocks is empty or larger than {MAX_GRID:?}");
    }
    if (0..3).any(|axis| !grid[axis].is_multiple_of(cluster[axis])) {
        fail!(InvalidLaunch, "a grid of {grid:?} blocks is no multiple of the cluster {cluster:?}");
    }
    Ok(Geometry {
        grid,
        block,
        cluster,
        explicit_cluster: stated_cluster.is_some(),
        dynamic_shared_bytes: launch.shared_bytes(),
        total_shared_bytes: shared.total_bytes,
        reserved_shared: shared.reserved,
        grid_workspace: 0,
    })
}

fn fits(size: [u32; 3], limit: [u32; 3]) -> bool {
    (0..3).all(|axis| (1..=limit[axis]).contains(&size[axis]))
}

fn check_block(directives: &KernelDirectives, block: [u32; 3]) -> Result<()> {
    if !fits(block, MAX_BLOCK) || volume(block) > MAX_THREADS_PER_BLOCK {
        fail!(InvalidLaunch, "a block of {block:?} threads is empty or larger than a GPU allows");
    }
    if let Some(required) = directives.required_block.filter(|&required| required != block) {
        fail!(InvalidLaunch, "a block of {block:?} threads breaks `.reqntid` {required:?}");
    }
    if let Some(largest) =
        directives.largest_block.filter(|&largest| volume(block) > volume(largest))
    {
        fail!(InvalidLaunch, "a block of {block:?} threads breaks `.maxntid` {largest:?}");
    }
    Ok(())
}

fn stated_cluster(directives: &KernelDirectives, launch: &Launch) -> Result<Option<[u32; 3]>> {
    let Some(cluster) = launch.cluster().or(directives.required_cluster) else {
        if directives.needs_cluster {
            fail!(InvalidLaunch, "the kernel is `.explicitcluster`, but the launch has no cluster");
        }
        return Ok(None);
    };
    if let Some(required) = directives.required_cluster.filter(|&required| required != cluster) {
        fail!(InvalidLaunch, "a cluster of {cluster:?} breaks `.reqnctapercluster` {required:?}");
    }
    let largest = directives.largest_cluster.unwrap_or(u32::MAX).min(MAX_BLOCKS_PER_CLUSTER);
    if !(1..=largest.into()).contains(&volume(cluster)) {
        fail!(InvalidLaunch, "a cluster of {cluster:?} is empty or has more than {largest} blocks");
    }
    Ok(Some(cluster))
}

pub struct SharedLayout {
    pub segment: Segment,
    pub addresses: Vec<u64>,
    total_bytes: u32,
    reserved: u32,
}

/// Places the variables that the kernel can reach, dynamic shared memory, and the reserved region.
pub fn shared_memory(
    program: &Program,
    kernel: &Function,
    launch: &Launch,
) -> Result<SharedLayout> {
    let mut segment = Segment::new(Space::Shared);
    let mut addresses = vec![None; program.shared_variables.len()];
    let mut dynamic_align = DYNAMIC_SHARED_ALIGN;
    for (index, layout) in program.shared_variables_of(kernel) {
        match layout.size {
            Some(size) => addresses[index] = Some(segment.push(size.into(), layout.align)?),
            None => dynamic_align = dynamic_align.max(layout.align),
        }
    }
    let dynamic = segment.push(launch.shared_bytes().into(), dynamic_align)?;
    let addresses = addresses.into_iter().map(|address| address.unwrap_or(dynamic)).collect();
    let total_bytes = segment.object_bytes();
    // Where nothing asks for it, an access that strays there should fault.
    let reserved = if program.reachable_from(kernel).iter().any(|f| f.uses_reserved_shared) {
        segment.push_bytes(&[0; RESERVED_SHARED_BYTES as usize], RESERVED_SHARED_BYTES)? as u32
    } else {
        0
    };
    Ok(SharedLayout { segment, addresses, total_bytes, reserved })
}
