//! Runs a launch: one cluster after another, or a cooperative grid all at once.

mod access;
mod barrier;
mod blocks;
mod bulk;
mod call;
mod collective;
mod copies;
mod execute;
mod partial_word;
mod product;
mod runtime;
mod schedule;
mod setup;
mod thread;
mod transfer;
mod warp;

use access::LaunchMemory;
use blocks::Blocks;
use schedule::Scheduler;

use crate::error::{Result, fail};
use crate::launch::Launch;
use crate::memory::DeviceMemory;
use crate::options::Options;
use crate::program::{Function, Program, WARP_SIZE};
use crate::race::Races;
use crate::special::{Geometry, volume};

/// What the threads that run at the same time may use for registers and stacks, together.
const FRAME_BYTES: u64 = 1 << 30;
/// Copying or clearing this many bytes counts as a step.
const BYTES_PER_STEP: usize = 32;
const MAX_COOPERATIVE_THREADS: u64 = 1 << 18;
/// The size of what cooperative groups find through `%envreg1` and `%envreg2`.
const GRID_WORKSPACE_BYTES: usize = 8;

/// What all threads of a launch share.
struct Context<'m> {
    program: &'m Program,
    kernel: &'m Function,
    geometry: Geometry,
    /// The address of each of the kernel's parameters.
    parameter_addresses: Vec<u64>,
    /// The address of each shared variable of the module that the kernel can reach.
    shared_addresses: Vec<u64>,
    memory: LaunchMemory<'m>,
    races: Option<Races>,
    /// The bulk copies that land when a thread tests their `mbarrier`.
    signalled_copies: bulk::SignalledCopies,
    scheduler: Scheduler,
    scratch: collective::Scratch,
    frame_bytes_per_thread: usize,
    instructions: u64,
    /// The steps that are not instructions.
    other_steps: u64,
    step_limit: u64,
}

impl Context<'_> {
    fn steps(&self) -> u64 {
        self.instructions.saturating_add(self.other_steps)
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.other_steps = self.other_steps.saturating_add(steps as u64);
        if self.steps() > self.step_limit {
            fail!(StepLimit, "the launch did not finish within {} steps", self.step_limit);
        }
        Ok(())
    }
}

/// Returns how many instructions the threads executed.
pub fn run(
    program: &Program,
    device: &mut DeviceMemory,
    launch: &Launch,
    options: &Options,
) -> Result<u64> {
    let workspace =
        launch.is_cooperative().then(|| device.global.allocate(GRID_WORKSPACE_BYTES, 0, 8));
    let workspace = workspace.transpose()?;
    let outcome = run_grid(program, device, launch, options, workspace.unwrap_or(0));
    device.global.forget_history();
    workspace.map(|address| device.global.free(address));
    outcome
}

fn run_grid(
    program: &Program,
    device: &mut DeviceMemory,
    launch: &Launch,
    options: &Options,
    grid_workspace: u64,
) -> Result<u64> {
    let (kernel, directives) = setup::find_kernel(program, launch.kernel())?;
    let at_kernel = |error: crate::Error| error.at_line(kernel.line);
    let (parameters, parameter_addresses) = setup::parameters(kernel, launch).map_err(at_kernel)?;
    let shared = setup::shared_memory(program, kernel, launch).map_err(at_kernel)?;
    let geometry = setup::geometry(directives, launch, &shared).map_err(at_kernel)?;
    let geometry = Geometry { grid_workspace, ..geometry };

    let clusters = volume(geometry.clusters());
    let clusters_at_once = if launch.is_cooperative() { clusters } else { 1 };
    let blocks = clusters_at_once * volume(geometry.cluster);
    let lanes = blocks.saturating_mul(volume(geometry.block).next_multiple_of(WARP_SIZE as u64));
    if lanes > MAX_COOPERATIVE_THREADS || blocks * shared.segment.size() as u64 > FRAME_BYTES {
        fail!(ResourceLimit, "the {blocks} blocks of a cooperative grid cannot run at once");
    }
    let mut context = Context {
        program,
        kernel,
        geometry,
        parameter_addresses,
        shared_addresses: shared.addresses,
        memory: LaunchMemory { device, program, parameters, shared: Vec::new() },
        races: options.detects_races.then(|| Races::new(geometry)),
        signalled_copies: Default::default(),
        scheduler: Scheduler::new(options.schedule),
        scratch: Default::default(),
        frame_bytes_per_thread: (FRAME_BYTES / lanes) as usize,
        instructions: 0,
        other_steps: 0,
        step_limit: options.step_limit,
    };
    let mut running = Blocks::new(&mut context, blocks as u32).map_err(at_kernel)?;
    for first_cluster in (0..clusters).step_by(clusters_at_once as usize) {
        context.spend(blocks as usize * (1 + shared.segment.size() / BYTES_PER_STEP))?;
        context.memory.shared = vec![shared.segment.clone(); blocks as usize];
        context.signalled_copies.clear();
        running.run(&mut context, first_cluster)?;
    }
    Ok(context.instructions)
}
