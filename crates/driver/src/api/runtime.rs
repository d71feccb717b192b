//! What XLA asks of `libcudart`, which cannot work without the undocumented parts of NVIDIA's driver.

use super::{Out, VERSION, put};
use crate::status::Status;

exports! {
    fn cudaRuntimeGetVersion(version: Out<i32>) {
        put(version, VERSION)
    }

    // A launch returns its own fault, so none is ever pending.
    fn cudaPeekAtLastError() {
        Ok(())
    }

    fn cudaGetLastError() {
        Ok(())
    }

    fn cudaGetFuncBySymbol() {
        Err(Status::NOT_SUPPORTED.because("this kernel is built into the program as machine code"))
    }
}
