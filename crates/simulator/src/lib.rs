//! Runs PTX text on the CPU, so that kernels can be tested without a GPU.
//!
//! The simulator follows the PTX ISA and is strict: what would be undefined on a GPU, such as a
//! misaligned access, is an [`Error`] that names the thread and the line.
//!
//! ```
//! use ptxc_simulator::{Launch, Simulator};
//!
//! let ptx = "
//!     .version 8.0
//!     .target sm_80
//!     .address_size 64
//!     .entry scale(.param .u64 data, .param .f32 factor) {
//!         .reg .b32 %r<3>;
//!         .reg .b64 %address;
//!         ld.param.u64 %address, [data];
//!         ld.param.f32 %r0, [factor];
//!         mov.u32 %r1, %tid.x;
//!         mad.wide.u32 %address, %r1, 4, %address;
//!         ld.global.f32 %r2, [%address];
//!         mul.f32 %r2, %r2, %r0;
//!         st.global.f32 [%address], %r2;
//!     }";
//! let mut simulator = Simulator::new(ptx)?;
//! let data = simulator.allocate(&[1.0f32, 2.0, 3.0])?;
//! let launch = Launch::new("scale").with_block([3, 1, 1]).with_argument(data).with_argument(0.5f32);
//! simulator.launch(&launch)?;
//! assert_eq!(simulator.read::<f32>(data, 3)?, [0.5, 1.0, 1.5]);
//! # Ok::<(), ptxc_simulator::Error>(())
//! ```
//!
//! A [`Gpu`] holds several modules, and memory of the host. A [`Case`] is a folder of inputs,
//! launches and expected results. It runs on any [`Device`].

mod case;
mod decode;
mod error;
mod float;
mod fragment;
mod gpu;
mod launch;
mod machine;
mod mbarrier;
mod memory;
mod module;
mod options;
mod parse;
mod program;
mod race;
mod reduction;
mod simulator;
mod source;
mod special;
mod tensor_map;
mod types;

pub use case::{Case, Device, Mismatch, Report};
pub use error::{Error, ErrorKind};
pub use gpu::Gpu;
pub use launch::{Launch, Scalar};
pub use module::{Kernel, Module};
pub use options::{Options, Schedule};
pub use simulator::Simulator;
pub use tensor_map::TensorMap;
