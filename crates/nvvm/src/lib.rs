//! libNVVM's C interface, implemented by ptxc.
//!
//! `include/nvvm.h` is the interface that releases keep. The Rust items here are internal to ptxc.

mod ffi;
mod libraries;
mod options;
mod program;

pub use program::{Program, Status};

/// The NVVM IR version and the debug information version that are reported, each major and minor.
pub const IR_VERSION: [i32; 4] = [2, 0, 3, 2];

/// The libNVVM version that is reported.
pub const VERSION: [i32; 2] = [2, 0];

/// The newest major version of LLVM whose IR is read in full.
const LLVM_VERSION: i32 = 22;
