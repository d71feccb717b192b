//! From the inputs to one module that needs nothing more.

use ptxc_ir::{Diagnostic, Module, Workers};
use ptxc_kernel_metadata::{Features, Target};
use ptxc_linker as linker;

use crate::{Division, FpContract, Options, SquareRoot};

/// Adds the libraries' code to the user's, each under the floating-point modes that apply to it.
/// Returns what `__nvvm_reflect` is to answer.
pub(crate) fn complete(
    module: &mut Module,
    options: &Options,
    target: Target,
    workers: Workers,
) -> Result<Vec<(String, i32)>, Diagnostic> {
    if let Some(names) = &options.exports {
        linker::keep_only_exports(module, names)?;
    }
    // libdevice's accuracy depends on each rounding, so it comes in after the modes are applied.
    let (libdevices, libraries): (Vec<_>, Vec<_>) = options
        .libraries
        .iter()
        .map(|library| &*library.0)
        .partition(|library| library.is_libdevice());
    linker::import(module, &libraries, workers)?;
    match options.fp_contract {
        FpContract::Off => linker::forbid_contraction(module),
        FpContract::Fast => linker::allow_contraction(module),
        FpContract::On | FpContract::FastHonorPragmas => {}
    }
    if let Some(flush) = options.flush_to_zero {
        linker::set_flushing(module, module.context.symbols.keys(), flush);
    }
    let flushes = linker::all_functions_flush(module);
    let answers = reflect_answers(module, options, flushes);

    let mut added = linker::supply_routines(module, target.has(Features::APPROX_TANH), workers)?;
    added.extend(linker::import(module, &libdevices, workers)?);
    added.extend(linker::import_libdevice(module, || options.libdevice.get(), workers)?);
    linker::set_flushing(module, added, flushes);
    linker::match_result_types(module, workers);
    linker::resolve_shared_tables(module);
    Ok(answers)
}

/// An option wins over a module flag, and an answer given by name over both.
fn reflect_answers(module: &Module, options: &Options, flushes: bool) -> Vec<(String, i32)> {
    let flag = |name: &str| module.context.flags.get(name).map(|&value| value != 0);
    let exact_root = options.square_root.map(|root| root == SquareRoot::Exact);
    let answers = [
        ("__CUDA_FTZ", options.flush_to_zero.or(flag("nvvm-reflect-ftz")).unwrap_or(flushes)),
        (
            "__CUDA_PREC_DIV",
            !matches!(options.division, Some(Division::Full | Division::Approximate)),
        ),
        ("__CUDA_PREC_SQRT", exact_root.or(flag("nvvm-reflect-prec-sqrt")).unwrap_or(false)),
    ];
    let answers = answers.map(|(name, answer)| (name.to_owned(), answer.into()));
    answers.into_iter().chain(options.reflect.iter().cloned()).collect()
}
