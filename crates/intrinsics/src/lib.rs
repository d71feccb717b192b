//! The `llvm.nvvm.*` intrinsics as data. Internal to ptxc: any release may change this interface.
//!
//! One row of the table gives a set of names their signature, effects, required target and PTX.
//! The verifier, the optimiser, the code generator and `docs/intrinsics.md` all read that row.
//!
//! ```
//! use ptxc_intrinsics::{Slot, SlotClass, lookup};
//!
//! let intrinsic = lookup("llvm.nvvm.redux.sync.umax").unwrap();
//! let word = Slot::register(SlotClass::B32);
//! let lowering = intrinsic.lower(&[word], &[word, word])?;
//! assert_eq!(lowering.template, "redux.sync.max.u32 $0, $1, $2;");
//! assert_eq!(lowering.requirement.to_string(), "sm_80 and PTX 7.0");
//! # Ok::<(), ptxc_intrinsics::Error>(())
//! ```

mod effects;
mod error;
mod form;
mod intrinsic;
mod manual;
mod meaning;
mod operand;
mod pattern;
mod row;
mod slot;
mod special_register;
mod table;
mod template;

pub use effects::Effects;
pub use error::Error;
pub use intrinsic::{Intrinsic, Lowering, TextureMode, lookup, names, newer_names};
pub use manual::manual;
pub use meaning::Meaning;
pub use operand::{Bounds, Operand, Scalar};
pub use slot::{Slot, SlotClass};
pub use special_register::SpecialRegister;
