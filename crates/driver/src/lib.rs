//! The CUDA driver's C interface, on ptxc's simulator.
//!
//! [`Simulate`] puts the library before a command as `libcuda.so.1`. The C functions and the
//! environment variables are the interface that releases keep; the Rust items are internal to ptxc.

mod api;
mod command;
mod host_memory;
mod image;
mod settings;
mod state;
mod status;

pub use command::Simulate;
pub use settings::Checks;
