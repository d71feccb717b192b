//! `ptxc_options`

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use ptxc::{Library, Sm, ThreadPool, Threads};

use crate::compile::{Input, guarded};
use crate::outcome::Status;
use crate::{apply_setting, borrow, c_string};

/// The options of a compilation. Keep them for the next one: they hold on to libdevice once it has
/// been read, and so do their clones.
#[derive(Clone)]
pub struct Options {
    pub(crate) inner: ptxc::Options,
    problem: CString,
}

impl Options {
    /// Leaves the options as they were if `change` fails.
    fn change(
        &mut self,
        change: impl FnOnce(ptxc::Options) -> Result<ptxc::Options, (Status, String)>,
    ) -> Status {
        let (status, problem) = match guarded(|| change(self.inner.clone())).flatten() {
            Ok(changed) => {
                self.inner = changed;
                (Status::Ok, String::new())
            }
            Err(failure) => failure,
        };
        self.problem = c_string(&problem);
        status
    }
}

/// The defaults. They compile for sm_75.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_options_new() -> Box<Options> {
    Box::new(Options { inner: ptxc::Options::new(Sm::new(75)), problem: CString::default() })
}

/// A copy that shares libdevice and the libraries. It is cheap enough to make for each compilation.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_options_clone(options: &Options) -> Box<Options> {
    Box::new(options.clone())
}

/// Frees the options, which may be null. Results do not depend on them.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_options_free(options: Option<Box<Options>>) {
    drop(options);
}

/// Changes a setting, or returns `PTXC_STATUS_INVALID_OPTION` and changes nothing. What is not set
/// is left to the IR's flags and attributes. docs/c.md describes the settings:
///
/// ```text
/// target              sm_80, sm_90a, ...
/// target-from-module  false | true
/// ptx-version         8.7, ...
/// opt-level           0 | 1 | 2 | 3
/// fp-contract         off | on | fast | fast-honor-pragmas
/// ftz                 false | true
/// division            exact | exact-with-denormals | full | approx
/// sqrt                exact | approx
/// atomics             ordered | relax-plain | relax-all
/// libnvvm-calls       false | true
/// reflect             NAME=NUMBER; may be repeated
/// launch-bounds       [KERNEL:]reqntid=32,4 maxnreg=64 ...; may be repeated
/// libdevice           a path
/// exports             names, one to a line
/// threads             auto | 1 | 2 | ...
/// debug               false | true
/// remarks             false | true
/// ```
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_options_set(
    options: &mut Options,
    name: *const c_char,
    value: *const c_char,
) -> Status {
    let (name, value) = unsafe { (borrow(name), borrow(value)) };
    options.change(|inner| {
        apply_setting(inner, &name, &value).map_err(|problem| (Status::InvalidOption, problem))
    })
}

/// # Safety
/// `input` is as its description says.
unsafe fn read_library(input: &Input) -> Result<Library, (Status, String)> {
    let (name, bytes) = unsafe { input.parts() };
    Library::new(&name, bytes).map_err(|error| (error.kind().into(), error.to_string()))
}

/// Copies libdevice from memory, so that no file is read.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_options_set_libdevice(
    options: &mut Options,
    libdevice: &Input,
) -> Status {
    options.change(|inner| Ok(inner.with_libdevice(unsafe { read_library(libdevice) }?)))
}

/// Copies a library, which defines what the inputs and earlier libraries leave undefined.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_options_add_library(options: &mut Options, library: &Input) -> Status {
    options.change(|inner| Ok(inner.with_library(unsafe { read_library(library) }?)))
}

/// Lends ptxc the caller's threads. `broadcast` calls `job(argument)` on as many threads as `pool`
/// can spare, at least one, and returns when all those calls have. `pool` may be null, and must
/// outlive the options and their clones.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_options_set_thread_pool(
    options: &mut Options,
    broadcast: unsafe extern "C" fn(
        pool: *mut c_void,
        job: unsafe extern "C" fn(argument: *const c_void),
        argument: *const c_void,
    ),
    pool: *mut c_void,
) {
    let pool = Arc::new(ForeignPool { broadcast, pool });
    options.change(|inner| Ok(inner.with_threads(Threads::Pool(pool))));
}

/// Why the last change failed, or "". The text lasts until the next change.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_options_error(options: &Options) -> *const c_char {
    options.problem.as_ptr()
}

struct ForeignPool {
    broadcast:
        unsafe extern "C" fn(*mut c_void, unsafe extern "C" fn(*const c_void), *const c_void),
    pool: *mut c_void,
}

// A pool is for use from any thread.
unsafe impl Send for ForeignPool {}
unsafe impl Sync for ForeignPool {}

impl ThreadPool for ForeignPool {
    fn broadcast(&self, job: &(dyn Fn() + Sync)) {
        use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

        unsafe extern "C" fn run(job: *const c_void) {
            unsafe { (*job.cast::<&(dyn Fn() + Sync)>())() }
        }
        // A panic must not unwind through the caller's frames, so it is carried around them.
        let fault = std::sync::Mutex::new(None);
        let job: &(dyn Fn() + Sync) = &|| {
            if let (Err(panic), Ok(mut fault)) = (catch_unwind(AssertUnwindSafe(job)), fault.lock())
            {
                *fault = Some(panic);
            }
        };
        unsafe { (self.broadcast)(self.pool, run, (&raw const job).cast()) };
        if let Ok(Some(panic)) = fault.into_inner() {
            resume_unwind(panic);
        }
    }
}
