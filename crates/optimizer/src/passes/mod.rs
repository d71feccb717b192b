//! The passes that know nothing of PTX, one to a file or folder.

pub(crate) mod constant_variables;
pub(crate) mod dead_code;
pub(crate) mod dead_symbols;
pub(crate) mod flatten;
pub(crate) mod hints;
pub(crate) mod inherit_attributes;
pub(crate) mod inline;
pub(crate) mod load_phis;
pub(crate) mod loops;
pub(crate) mod pointer_merges;
mod reconvergence;
pub(crate) mod redundant_phis;
pub(crate) mod reflect;
pub(crate) mod remarks;
pub(crate) mod share;
pub(crate) mod signatures;
pub(crate) mod simplify;
pub(crate) mod split_objects;
pub(crate) mod split_phis;
pub(crate) mod sroa;
pub(crate) mod stack_copies;
pub(crate) mod tail_calls;
pub(crate) mod thread_jumps;
pub(crate) mod tidy_blocks;
pub(crate) mod unreachable;
pub(crate) mod variables;
pub(crate) mod variadics;
