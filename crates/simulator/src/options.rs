//! How kernels are run.

/// The order in which threads take their steps. Every schedule is repeatable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// The lanes of a warp that stand at one instruction execute it together. The fastest.
    #[default]
    Lockstep,
    /// Each thread runs alone until it waits, so code that counts on lockstep fails.
    Independent,
    /// Warps and lanes take short turns, in an order that the seed decides.
    Seeded(u64),
}

/// How a [`Simulator`](crate::Simulator) or a [`Gpu`](crate::Gpu) runs.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) fuse: bool,
    pub(crate) step_limit: u64,
    pub(crate) memory_limit: u64,
    pub(crate) schedule: Schedule,
    pub(crate) detects_races: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fuse: false,
            step_limit: 1_000_000_000,
            memory_limit: 1 << 30,
            schedule: Schedule::default(),
            detects_races: false,
        }
    }
}

impl Options {
    /// Whether to fuse a `mul` with an `add` or `sub` when neither has a rounding modifier, as
    /// ptxas may. Off by default.
    #[must_use]
    pub fn with_fusing(self, fuse: bool) -> Self {
        Self { fuse, ..self }
    }

    /// How many steps one launch may take, over all its threads; a billion by default. A step is
    /// about one instruction.
    #[must_use]
    pub fn with_step_limit(self, step_limit: u64) -> Self {
        Self { step_limit, ..self }
    }

    /// How many bytes of global memory there are; 1 GiB by default.
    #[must_use]
    pub fn with_memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    /// The order in which threads take their steps.
    #[must_use]
    pub fn with_schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Whether two unordered accesses to shared or global memory, one of them a write, are a
    /// [fault](crate::ErrorKind::DataRace). Off by default.
    #[must_use]
    pub fn with_race_detection(self, detects_races: bool) -> Self {
        Self { detects_races, ..self }
    }
}
