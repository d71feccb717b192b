//! The whole compiler, checked by the simulator and the real ptxas.

mod atomics;
mod builder;
mod built_xla;
mod calling_convention;
mod debug;
mod diagnostics;
mod directives;
mod expansions;
mod fixtures;
mod float_modes;
mod floats;
mod found_at_random;
mod growth;
mod integers;
mod interface;
mod limits;
mod linking;
mod memory;
mod newer_llvm;
mod reported_facts;
mod routines;
mod shared_tables;
mod support;
mod switches;
