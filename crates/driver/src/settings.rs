//! What the simulated GPU is, and how strictly it runs.

use std::env;

use clap::{Args, Parser};
use ptxc_kernel_metadata::{Features, Limits, Sm, Target};
use ptxc_simulator::{Options, Schedule};
use ptxc_toolchain::{BlockDemand, Occupancy};

/// The simulator allocates no registers. With this many, they never limit a launch.
pub const NOMINAL_REGISTERS: u32 = 32;
/// Holds the flags of [`Settings`], between spaces.
pub const VARIABLE: &str = "PTXC_SIMULATOR";

/// The flags that choose what the simulator looks for.
#[derive(Args, Clone, Debug)]
pub struct Checks {
    /// Fault on a data race in shared or global memory
    #[arg(long)]
    races: bool,
    /// The order of threads: lockstep, independent, or a seed for a random one [default: lockstep]
    #[arg(long, value_parser = schedule)]
    schedule: Option<Schedule>,
    /// Fuse a mul and an add that lack a rounding modifier, as ptxas may
    #[arg(long)]
    fuse: bool,
}

fn schedule(word: &str) -> Result<Schedule, &'static str> {
    match word {
        "lockstep" => Ok(Schedule::Lockstep),
        "independent" => Ok(Schedule::Independent),
        _ => word.parse().map(Schedule::Seeded).or(Err("not lockstep, independent or a number")),
    }
}

impl Checks {
    /// The simulator's options, with these set.
    pub fn options(&self) -> Options {
        Options::default()
            .with_race_detection(self.races)
            .with_schedule(self.schedule.unwrap_or_default())
            .with_fusing(self.fuse)
    }
}

#[derive(Parser, Clone, Debug)]
#[command(name = VARIABLE, no_binary_name = true, args_override_self = true, about = None)]
pub struct Settings {
    /// The GPU to simulate
    #[arg(long, value_name = "SM", default_value = "sm_80", value_parser = chip)]
    pub arch: Chip,
    #[command(flatten)]
    checks: Checks,
    /// The most steps of one launch, about one for each instruction of each thread
    #[arg(long, value_name = "N", default_value_t = 20_000_000_000)]
    step_limit: u64,
    /// The size of the GPU's memory
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    memory: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub target: Target,
    pub limits: Limits,
}

fn chip(name: &str) -> Result<Chip, String> {
    let sm = Sm::new(name.parse::<Sm>().map_err(|error| error.to_string())?.number());
    let target = sm.lowest_ptx().and_then(|version| Target::new(sm, version).ok());
    let chip = target.zip(sm.limits()).map(|(target, limits)| Chip { target, limits });
    chip.ok_or_else(|| format!("{sm} is not a GPU that this release knows"))
}

impl Chip {
    pub fn sm(self) -> Sm {
        self.target.sm()
    }

    /// How many blocks one multiprocessor holds.
    pub fn resident_blocks(self, threads: u32, shared_bytes: u32) -> u32 {
        let demand =
            BlockDemand { threads, registers: NOMINAL_REGISTERS, shared_bytes, barriers: 1 };
        Occupancy::of(self.sm(), demand).map_or(0, |occupancy| occupancy.blocks)
    }

    pub fn has_clusters(self) -> bool {
        self.target.has(Features::CLUSTERS)
    }
}

impl Settings {
    pub fn from_environment(more_flags: &str) -> Result<Self, clap::Error> {
        let flags = env::var_os(VARIABLE).unwrap_or_default();
        let flags = flags.to_string_lossy();
        Self::try_parse_from(flags.split_whitespace().chain(more_flags.split_whitespace()))
    }

    /// The value of the variable that gives these settings.
    pub fn to_flags(&self) -> String {
        let Self { arch, checks: Checks { races, schedule, fuse }, step_limit, memory } = self;
        let schedule = match schedule {
            Some(Schedule::Seeded(seed)) => &seed.to_string(),
            Some(Schedule::Independent) => "independent",
            _ => "lockstep",
        };
        let (races, fuse) =
            (if *races { " --races" } else { "" }, if *fuse { " --fuse" } else { "" });
        let arch = arch.sm();
        format!(
            "--arch {arch} --schedule {schedule} --step-limit {step_limit} --memory {memory}{races}{fuse}"
        )
    }

    pub fn memory_bytes(&self) -> u64 {
        u64::from(self.memory) << 20
    }

    pub fn options(&self) -> Options {
        self.checks
            .options()
            .with_step_limit(self.step_limit)
            .with_memory_limit(self.memory_bytes())
    }
}
