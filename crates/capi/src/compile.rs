//! The calls that make a `ptxc_result`.

use std::borrow::Cow;
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::options::Options;
use crate::outcome::{Outcome, Status};
use crate::{borrow, slice};

/// One module of LLVM IR. It is read only during the call that takes it.
#[repr(C)]
pub struct Input {
    /// What diagnostics call it.
    pub name: *const c_char,
    /// Text or bitcode.
    pub bytes: *const c_void,
    /// The number of bytes, without any terminating zero.
    pub size: usize,
}

impl Input {
    /// # Safety
    /// The fields are as their descriptions say.
    pub(crate) unsafe fn parts(&self) -> (Cow<'_, str>, &[u8]) {
        unsafe { (borrow(self.name), slice(self.bytes.cast(), self.size)) }
    }
}

/// A panic would be a bug in ptxc, and must not unwind into C.
pub(crate) fn guarded<T>(call: impl FnOnce() -> T) -> Result<T, (Status, String)> {
    catch_unwind(AssertUnwindSafe(call))
        .map_err(|_| (Status::InternalError, "internal fault in ptxc".to_owned()))
}

/// # Safety
/// `inputs` points to `count` valid inputs.
unsafe fn run(
    inputs: *const Input,
    count: usize,
    stage: impl FnOnce(Vec<ptxc::Input>) -> Result<Outcome, ptxc::Error>,
) -> Box<Outcome> {
    let inputs: Vec<_> =
        unsafe { slice(inputs, count).iter().map(|input| input.parts()).collect() };
    let inputs = inputs.iter().map(|(name, bytes)| ptxc::Input::new(name, bytes)).collect();
    Box::new(match guarded(|| stage(inputs)) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(error)) => Outcome::new(error.kind().into(), String::new(), error.diagnostics()),
        Err((status, message)) => Outcome::fault(status, &message),
    })
}

/// Links the inputs in order, optimises them and prints PTX. Never returns null.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_compile(
    options: &Options,
    inputs: *const Input,
    count: usize,
) -> Box<Outcome> {
    unsafe {
        run(inputs, count, |inputs| ptxc::compile(inputs, &options.inner).map(Outcome::compiled))
    }
}

/// Like `ptxc_compile`, but the result's text is the optimised IR, and it lists no symbols.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_compile_to_ir(
    options: &Options,
    inputs: *const Input,
    count: usize,
) -> Box<Outcome> {
    let optimize = |inputs: Vec<ptxc::Input>| {
        let ir = ptxc::compile_to_ir(inputs, &options.inner)?;
        Ok(Outcome::new(Status::Ok, ir.text().to_owned(), ir.diagnostics()))
    };
    unsafe { run(inputs, count, optimize) }
}

/// Checks that each input is well formed. The result has only a status and diagnostics.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxc_verify(inputs: *const Input, count: usize) -> Box<Outcome> {
    let verify = |inputs: Vec<ptxc::Input>| {
        Ok(Outcome::new(Status::Ok, String::new(), &ptxc::verify(inputs)?))
    };
    unsafe { run(inputs, count, verify) }
}
