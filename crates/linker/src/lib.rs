//! Makes one whole module out of the user's modules and what they need from libraries.
//!
//! This crate is internal to ptxc: its interface changes between releases.

mod calls;
mod exports;
mod float_modes;
mod import;
mod library;
mod merge;
mod shared_tables;
mod supply;
mod translate;

pub use calls::match_result_types;
pub use exports::keep_only_exports;
pub use float_modes::{all_functions_flush, allow_contraction, forbid_contraction, set_flushing};
pub use import::{import, import_libdevice};
pub use library::Library;
pub use merge::link;
pub use shared_tables::resolve_shared_tables;
pub use supply::supply_routines;
