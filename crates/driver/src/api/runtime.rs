//! What XLA asks of the CUDA runtime, NVML, cuDNN and cuBLAS before it runs any kernel. The real
//! ones work only with NVIDIA's own driver.

use std::cell::Cell;
use std::ffi::{CStr, c_char};

use super::{Out, VERSION, put, put_text};
use crate::state;
use crate::status::{Result, Status};

/// XLA takes any later release of the major version that it was built for.
const CUDNN_VERSION: [u32; 3] = [9, 99, 0];
const UNKNOWN: &CStr = c"a function that the simulator lacks";

#[unsafe(no_mangle)]
extern "C" fn nvmlErrorString() -> *const c_char {
    c"the simulator has no management interface".as_ptr()
}

// Without this, XLA crashes while it reports that cuBLAS is missing.
#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusString() -> *const c_char {
    c"cuBLAS is machine code, which the simulator cannot run".as_ptr()
}

// The runtime numbers the failures below as the driver does.
#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: Status) -> *const c_char {
    status.name().unwrap_or(UNKNOWN).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: Status) -> *const c_char {
    status.description().unwrap_or(UNKNOWN).as_ptr()
}

thread_local! {
    /// Programs ask for the last error after a launch, and would otherwise go on without its results.
    static HAS_SKIPPED_LAUNCH: Cell<bool> = const { Cell::new(false) };
}

fn built_in_kernel() -> Result {
    Err(Status::NOT_SUPPORTED.because("this kernel is built into the program as machine code"))
}

fn skip_launch() -> Result {
    HAS_SKIPPED_LAUNCH.set(true);
    built_in_kernel()
}

exports! {
    // XLA sees no device without this, and does without each query that it then cannot find.
    fn nvmlInit_v2() {
        Ok(())
    }

    // The first release of NVIDIA's driver for our version of CUDA.
    fn nvmlSystemGetDriverVersion(text: *mut c_char, size: u32) {
        unsafe { put_text(text, size as usize, "575.51.03") }
    }

    fn nvmlShutdown() {
        Ok(())
    }

    // XLA compiles nothing without a handle, even with cuDNN turned off. All real work is an error.
    fn cudnnCreate(handle: Out<usize>) {
        put(handle, 1)
    }

    fn cudnnDestroy() {
        Ok(())
    }

    fn cudnnGetProperty(part: u32, number: Out<u32>) {
        put(number, *CUDNN_VERSION.get(part as usize).ok_or(Status::INVALID_VALUE)?)
    }

    fn cudaGetDeviceCount(count: Out<i32>) {
        state::initialise().and_then(|()| put(count, 1))
    }

    fn cudaRuntimeGetVersion(version: Out<i32>) {
        put(version, VERSION)
    }

    // A launch through the driver returns its own fault, so only the runtime's are ever pending.
    fn cudaPeekAtLastError() {
        if HAS_SKIPPED_LAUNCH.get() { built_in_kernel() } else { Ok(()) }
    }

    fn cudaGetLastError() {
        if HAS_SKIPPED_LAUNCH.take() { built_in_kernel() } else { Ok(()) }
    }

    fn cudaGetFuncBySymbol() {
        built_in_kernel()
    }

    // `kernel<<<...>>>(...)` starts with this call, and does nothing more if it fails.
    fn __cudaPushCallConfiguration() {
        skip_launch()
    }

    fn cudaLaunchKernel() {
        skip_launch()
    }

    fn cudaLaunchKernelExC() {
        skip_launch()
    }

    fn cudaLaunchCooperativeKernel() {
        skip_launch()
    }
}
