//! `ptxc simulate`. Using the driver's crate also makes this library export its C functions.

use std::ffi::OsString;
use std::path::PathBuf;

use ptxc_driver::Simulate;
use pyo3::prelude::*;

/// Returns the command's exit status.
#[pyfunction]
pub fn simulate(arguments: Vec<OsString>, library: PathBuf) -> PyResult<u8> {
    Ok(Simulate::from_arguments(arguments).run(&library)?)
}
