//! What a caller can choose.

use std::path::Path;

use ptxc_kernel_metadata::{KernelMetadata, PtxVersion, Sm, Target};

use crate::library::Libdevice;
use crate::{Division, FpContract, Library, SquareRoot, Threads};

/// How hard the optimiser works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum OptLevel {
    /// For debugging: only `alwaysinline` functions are inlined.
    O0,
    /// Every pass, but loops are unrolled only where their metadata asks for it.
    O1,
    /// Also unrolls short loops with a constant trip count, and peels first trips.
    O2,
    /// Unrolls the most, also loops whose trip count is known only at run time.
    #[default]
    O3,
}

/// Which `atomicrmw` lose their ordering and scope. An update that takes a loop, or has 128 bits,
/// never does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Atomics {
    /// None.
    #[default]
    Ordered,
    /// Those that are `seq_cst` or `monotonic`, and have no scope. clang and Numba write a plain
    /// `atomicAdd` so, and count on getting no fence.
    RelaxPlain,
    /// All, as in llc 22.
    RelaxAll,
}

/// The options of a compilation.
///
/// Keep them for the next one: they hold on to libdevice once it has been read, and so do clones.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) sm: Sm,
    pub(crate) prefers_modules_sm: bool,
    pub(crate) ptx_version: Option<PtxVersion>,
    pub(crate) opt_level: OptLevel,
    pub(crate) debug: bool,
    pub(crate) atomics: Atomics,
    pub(crate) libnvvm_calls: bool,
    pub(crate) fp_contract: FpContract,
    pub(crate) flush_to_zero: Option<bool>,
    pub(crate) division: Option<Division>,
    pub(crate) square_root: Option<SquareRoot>,
    pub(crate) reflect: Vec<(String, i32)>,
    pub(crate) libdevice: Libdevice,
    pub(crate) libraries: Vec<Library>,
    pub(crate) exports: Option<Vec<String>>,
    pub(crate) default_launch_bounds: KernelMetadata,
    pub(crate) launch_bounds: Vec<(String, KernelMetadata)>,
    pub(crate) threads: Threads,
    pub(crate) remarks: bool,
    pub(crate) timings: bool,
    pub(crate) passes: Option<Vec<String>>,
    pub(crate) stop_after: Option<String>,
}

impl Options {
    /// The defaults for this architecture.
    pub fn new(sm: Sm) -> Self {
        Self {
            sm,
            prefers_modules_sm: false,
            ptx_version: None,
            opt_level: OptLevel::default(),
            debug: false,
            atomics: Atomics::default(),
            libnvvm_calls: false,
            fp_contract: FpContract::default(),
            flush_to_zero: None,
            division: None,
            square_root: None,
            reflect: Vec::new(),
            libdevice: Libdevice::default(),
            libraries: Vec::new(),
            exports: None,
            default_launch_bounds: KernelMetadata::new(),
            launch_bounds: Vec::new(),
            threads: Threads::default(),
            remarks: false,
            timings: false,
            passes: None,
            stop_after: None,
        }
    }

    /// Sets the architecture, so that options which hold libdevice can serve another GPU.
    #[must_use]
    pub fn with_sm(mut self, sm: Sm) -> Self {
        self.sm = sm;
        self
    }

    /// Sets whether a `"target-cpu"` in the module overrides the architecture. The default is no.
    #[must_use]
    pub fn with_target_from_module(mut self, from_module: bool) -> Self {
        self.prefers_modules_sm = from_module;
        self
    }

    /// Sets the PTX version. The default is the module's `+ptxNN`, or else the lowest that the code
    /// and the architecture need, and at least 8.8 for a module with inline assembly.
    #[must_use]
    pub fn with_ptx_version(mut self, version: impl Into<Option<PtxVersion>>) -> Self {
        self.ptx_version = version.into();
        self
    }

    /// Sets the optimisation level. The default is [`OptLevel::O3`].
    #[must_use]
    pub fn with_opt_level(mut self, level: OptLevel) -> Self {
        self.opt_level = level;
        self
    }

    /// Asks for a debug build at any level: the input's debug information is printed as DWARF,
    /// under a `.target debug` that turns ptxas's optimiser off. By default that happens only at
    /// [`OptLevel::O0`], and only if the input describes its variables.
    #[must_use]
    pub fn with_debug(mut self, debug: bool) -> Self {
        self.debug = debug;
        self
    }

    /// Sets which atomic updates are relaxed. The default is [`Atomics::Ordered`].
    #[must_use]
    pub fn with_atomics(mut self, atomics: Atomics) -> Self {
        self.atomics = atomics;
        self
    }

    /// Sets [`Atomics::RelaxAll`] or [`Atomics::Ordered`].
    #[must_use]
    pub fn with_relaxed_atomics(self, relaxed: bool) -> Self {
        self.with_atomics(if relaxed { Atomics::RelaxAll } else { Atomics::Ordered })
    }

    /// Sets whether device functions are called as libNVVM's are, so that the two link. It differs
    /// from llc, which is the default, in how a `half` is passed before sm_100.
    #[must_use]
    pub fn with_libnvvm_calls(mut self, like_libnvvm: bool) -> Self {
        self.libnvvm_calls = like_libnvvm;
        self
    }

    /// Sets when operations may be fused. The default is [`FpContract::FastHonorPragmas`].
    #[must_use]
    pub fn with_fp_contract(mut self, contract: FpContract) -> Self {
        self.fp_contract = contract;
        self
    }

    /// Sets whether `float` denormals are flushed to zero. By default each function's attributes say.
    #[must_use]
    pub fn with_flush_to_zero(mut self, flush: impl Into<Option<bool>>) -> Self {
        self.flush_to_zero = flush.into();
        self
    }

    /// Sets the precision of `float` division. By default it is exact, unless an instruction's flags
    /// allow an approximation.
    #[must_use]
    pub fn with_division(mut self, division: Division) -> Self {
        self.division = Some(division);
        self
    }

    /// Sets the precision of `float` square roots. By default it is as in LLVM: `llvm.sqrt` is
    /// exact unless its flags allow less, and libdevice's `__nv_sqrtf` is exact only with
    /// the module flag `nvvm-reflect-prec-sqrt`.
    #[must_use]
    pub fn with_square_root(mut self, square_root: impl Into<Option<SquareRoot>>) -> Self {
        self.square_root = square_root.into();
        self
    }

    /// Sets what `__nvvm_reflect` answers for `name`, whatever the other options imply.
    #[must_use]
    pub fn with_reflect(mut self, name: impl Into<String>, answer: i32) -> Self {
        self.reflect.push((name.into(), answer));
        self
    }

    /// Sets the file that libdevice is read from when a module first calls into it. By default it
    /// is looked for in the CUDA installation.
    #[must_use]
    pub fn with_libdevice_path(mut self, path: impl AsRef<Path>) -> Self {
        self.libdevice = Libdevice::at(path.as_ref());
        self
    }

    /// Sets libdevice itself, so that no file is read.
    #[must_use]
    pub fn with_libdevice(mut self, libdevice: Library) -> Self {
        self.libdevice = Libdevice::given(libdevice);
        self
    }

    /// Adds a library, which defines what the inputs and earlier libraries leave undefined. What is
    /// taken from it becomes internal, and follows the floating-point options as the inputs do.
    #[must_use]
    pub fn with_library(mut self, library: Library) -> Self {
        self.libraries.push(library);
        self
    }

    /// Makes every definition internal but these. By default all keep their linkage.
    #[must_use]
    pub fn with_exports(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.exports = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Sets the launch bounds of every kernel whose IR states none.
    #[must_use]
    pub fn with_default_launch_bounds(mut self, bounds: KernelMetadata) -> Self {
        self.default_launch_bounds = bounds;
        self
    }

    /// Overrides the bounds that `bounds` states, in the kernel with this name in the IR. It is an
    /// error if there is no such kernel. The IR's own value ranges, such as those of `tid.x`, stay.
    #[must_use]
    pub fn with_launch_bounds(mut self, kernel: impl Into<String>, bounds: KernelMetadata) -> Self {
        self.launch_bounds.push((kernel.into(), bounds));
        self
    }

    /// Sets which threads compile a module's functions. The default is [`Threads::Automatic`].
    #[must_use]
    pub fn with_threads(mut self, threads: Threads) -> Self {
        self.threads = threads;
        self
    }

    /// Sets whether the diagnostics say which objects stay in local memory, and why.
    #[must_use]
    pub fn with_remarks(mut self, remarks: bool) -> Self {
        self.remarks = remarks;
        self
    }

    /// Whether to add two remarks, with the elapsed time of each stage and of each pass of the
    /// optimiser. Their text is for people, and may change.
    pub fn with_timings(mut self, timings: bool) -> Self {
        self.timings = timings;
        self
    }

    /// Runs just these passes, to debug the optimiser. Their names change between releases.
    #[doc(hidden)]
    #[must_use]
    pub fn with_passes(mut self, passes: Option<Vec<String>>) -> Self {
        self.passes = passes;
        self
    }

    /// Stops the optimiser after this pass, to debug it. Names change between releases.
    #[doc(hidden)]
    #[must_use]
    pub fn with_stop_after(mut self, pass: Option<String>) -> Self {
        self.stop_after = pass;
        self
    }
}

impl From<Target> for Options {
    /// The defaults for this architecture and PTX version.
    fn from(target: Target) -> Self {
        Self::new(target.sm()).with_ptx_version(target.ptx())
    }
}
