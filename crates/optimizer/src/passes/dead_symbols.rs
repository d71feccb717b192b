//! Removes the functions and variables that nothing visible refers to.

use crate::runner::{ModulePass, Outcome, Runner};

pub(crate) const PASS: ModulePass = ModulePass { name: "dead-symbols", run };

pub(crate) fn run(runner: &mut Runner) -> Outcome {
    let module = &mut *runner.module;
    let mut symbols = module.context.symbols.keys();
    if !symbols.any(|id| module.is_defined(id) && !module.is_root(id)) {
        return Ok(());
    }
    let live = module.live_symbols(runner.workers);
    module.remove_symbols(|id| !live.contains(id));
    Ok(())
}
