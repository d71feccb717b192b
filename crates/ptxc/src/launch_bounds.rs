//! Launch bounds that come from the options instead of the IR.

use ptxc_ir::{Diagnostic, Module, Position};
use rustc_hash::FxHashMap;

use crate::Options;

/// Runs before the optimiser, which draws value ranges from the bounds.
pub(crate) fn apply(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    if options.default_launch_bounds.is_empty() && options.launch_bounds.is_empty() {
        return Ok(());
    }
    let mut kernels = FxHashMap::default();
    for symbol in module.context.symbols.values_mut().filter(|symbol| symbol.is_kernel()) {
        let name = symbol.name.clone();
        let Some(function) = symbol.as_function_mut() else { continue };
        if function.metadata.is_empty() {
            function.metadata = options.default_launch_bounds.clone();
        }
        kernels.insert(name, &mut function.metadata);
    }
    for (name, bounds) in &options.launch_bounds {
        let Some(metadata) = kernels.get_mut(name) else {
            let name = name.escape_debug();
            let message =
                format!("launch bounds are given for `@{name}`, but no kernel has that name");
            return Err(Diagnostic::error(Position::UNKNOWN, message));
        };
        **metadata = std::mem::take(*metadata).with_overrides(bounds);
    }
    Ok(())
}
