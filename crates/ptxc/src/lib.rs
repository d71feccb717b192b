//! An NVPTX backend in pure Rust: LLVM IR in, PTX out.
//!
//! ```
//! use ptxc::{Input, Options};
//!
//! let ir = r#"
//!     define ptx_kernel void @fill(ptr %out, float %value) "nvvm.reqntid"="128" {
//!       %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//!       %slot = getelementptr float, ptr %out, i32 %thread
//!       store float %value, ptr %slot
//!       ret void
//!     }"#;
//! let compiled = ptxc::compile([Input::new("fill.ll", ir)], &Options::new("sm_90".parse()?))?;
//!
//! assert!(compiled.ptx().contains(".visible .entry fill("));
//! let kernel = &compiled.kernels()[0];
//! assert_eq!(kernel.parameters()[1].size(), 4);
//! assert_eq!(kernel.launch_bounds().to_string(), ".reqntid 128, 1, 1\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The PTX computes what the IR means, or the call returns an [`Error`] that names the construct and
//! its place. The library never panics or prints, keeps no global state, and gives the same bytes
//! with any number of threads.

pub mod builder;
mod compiled;
mod diagnostic;
mod float_modes;
mod input;
mod launch_bounds;
mod library;
mod linking;
mod options;
mod pipeline;
pub mod testing;
mod threads;

pub use compiled::{Compiled, Kernel, KernelParameter, OptimizedIr, ParameterKind};
pub use diagnostic::{Diagnostic, Error, ErrorKind, Location, Severity};
pub use float_modes::{Division, FpContract, SquareRoot};
pub use input::Input;
pub use library::Library;
pub use options::{Atomics, OptLevel, Options};
pub use pipeline::{compile, compile_to_ir, verify};
pub use ptxc_kernel_metadata as metadata;
pub use ptxc_kernel_metadata::{KernelMetadata, PtxVersion, Sm, Target};
pub use threads::{ThreadPool, Threads};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/linking.md")]
struct LinkingManual;
