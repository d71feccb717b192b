//! The late passes, which shape simplified code for the GPU and for ptxas.

pub(crate) mod addresses;
pub(crate) mod align_variables;
pub(crate) mod argument_spaces;
pub(crate) mod columns;
pub(crate) mod constant_masks;
pub(crate) mod dead_ends;
pub(crate) mod division;
mod exposure;
pub(crate) mod fuse;
pub(crate) mod gather_loads;
pub(crate) mod guarded;
pub(crate) mod narrow_indices;
mod origins;
pub(crate) mod pack_phis;
pub(crate) mod pair_halves;
pub(crate) mod parallel_arrays;
pub(crate) mod products;
mod rewrite;
pub(crate) mod short_division;
pub(crate) mod sink;
pub(crate) mod space_tests;
pub(crate) mod spaces;
pub(crate) mod stack_slots;
pub(crate) mod strides;
pub(crate) mod sums;
pub(crate) mod twin_lanes;
pub(crate) mod vectorize;
