//! What the caller chooses.

use ptxc_kernel_metadata::Target;

/// How hard the optimiser works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// For debugging: only `alwaysinline` functions are inlined.
    O0,
    /// Every pass, but loops are unrolled only on request.
    O1,
    /// Every pass, with less unrolling than [`Level::O3`].
    O2,
    /// Every pass.
    #[default]
    O3,
}

/// The options of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How hard to work.
    pub level: Level,
    /// What the code is for.
    pub target: Target,
    /// Answers of `__nvvm_reflect` that override the built-in ones. The last for a name counts.
    pub reflect: Vec<(String, i32)>,
    /// Whether to say which objects stay in local memory, and why.
    pub remarks: bool,
    /// Whether to run the verifier after every pass.
    pub verify_each: bool,
    /// The passes to run in place of the level's.
    pub passes: Option<Vec<String>>,
    /// The pass after whose first run to stop.
    pub stop_after: Option<String>,
    /// Gets the time of each pass.
    pub timings: ptxc_ir::Timings,
}

impl Options {
    /// The default level, with everything else off.
    pub fn new(target: Target) -> Self {
        Self {
            level: Level::default(),
            target,
            reflect: Vec::new(),
            remarks: false,
            verify_each: false,
            passes: None,
            stop_after: None,
            timings: ptxc_ir::Timings::default(),
        }
    }
}
