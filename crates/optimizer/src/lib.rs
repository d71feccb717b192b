//! The optimiser: a fixed list of passes from [`ptxc_ir`] to itself.
//!
//! This crate is internal to ptxc: its interface changes between releases.
//!
//! `pipeline.rs` is the list; `docs/optimizer.md` says what each pass and level does.

mod analysis;
mod cfg;
mod copy;
mod duplicate;
mod fold;
mod gpu;
mod numbering;
mod options;
mod passes;
mod pipeline;
mod runner;
mod unit;

pub use options::{Level, Options};
use ptxc_ir::{Diagnostic, Module, Workers};

/// Optimises a verified module, and returns the remarks and warnings that it draws.
pub fn optimize(
    module: &mut Module,
    options: &Options,
    workers: Workers,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut runner = runner::Runner::new(module, options, workers)?;
    let outcome = match &options.passes {
        Some(names) => names.iter().try_for_each(|name| runner.named(name)),
        None => pipeline::run(&mut runner),
    };
    runner.finish(outcome)
}

/// The names that [`Options::passes`] and [`Options::stop_after`] take.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    let function_passes = pipeline::FUNCTION_PASSES.iter().map(|pass| pass.name);
    function_passes.chain(pipeline::MODULE_PASSES.iter().map(|pass| pass.name))
}
