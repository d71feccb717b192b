//! NVIDIA GPU targets, what they can do, and a kernel's launch bounds.
//!
//! State a kernel's bounds once, as [`KernelMetadata`], and [resolve](KernelMetadata::resolve)
//! them for any [`Target`]. The result is a list of directives that ptxas accepts, and notes on
//! whatever was left out or will not work.
//!
//! ```
//! use ptxc_kernel_metadata::KernelMetadata;
//!
//! let metadata = KernelMetadata::new().with_reqntid(128).with_maxclusterrank(4);
//!
//! let hopper = metadata.resolve("sm_90".parse()?)?;
//! assert_eq!(hopper.to_string(), ".reqntid 128, 1, 1\n.maxclusterrank 4\n");
//!
//! let ampere = metadata.resolve("sm_80".parse()?)?;
//! assert_eq!(ampere.to_string(), ".reqntid 128, 1, 1\n");
//! assert_eq!(
//!     ampere.notes()[0].to_string(),
//!     "`.maxclusterrank 4` is left out: it needs sm_90 and PTX 7.8, and the target is sm_80"
//! );
//! # Ok::<(), ptxc_kernel_metadata::Error>(())
//! ```
//!
//! Ask a target for [`Features`] or check a [`Requirement`] instead of comparing version numbers:
//! `sm_120` is newer than `sm_100a`, yet lacks some of its instructions.

mod dimensions;
mod directive;
mod error;
mod features;
mod limits;
mod metadata;
mod note;
mod requirement;
mod resolve;
mod sm;
mod target;
mod version;

pub use dimensions::{Axis, Dimensions};
pub use directive::Directive;
pub use error::Error;
pub use features::Features;
pub use limits::Limits;
pub use metadata::KernelMetadata;
pub use note::{Note, Reason};
pub use requirement::Requirement;
pub use resolve::Resolved;
pub use sm::{Sm, Suffix};
pub use target::Target;
pub use version::PtxVersion;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/launch-bounds.md")]
struct LaunchBoundsManual;
