//! Each pass on small inputs, with the verifier after every pass.

mod files;
mod pipeline;
mod reflect;

use ptxc_ir::{Diagnostic, Module, Workers};
use ptxc_kernel_metadata::{PtxVersion, Sm, Target};
use ptxc_optimizer::{Options, optimize};

fn options() -> Options {
    let mut options = Options::new(Target::new(Sm::new(80), PtxVersion::new(8, 0)).unwrap());
    options.verify_each = true;
    options
}

fn try_optimize(text: &str, options: &Options) -> Result<(Module, Vec<Diagnostic>), Diagnostic> {
    let (mut module, _) = ptxc_llvm_reader::read("test.ll", text.as_bytes()).unwrap();
    ptxc_ir::verify(&module).unwrap();
    let diagnostics = optimize(&mut module, options, Workers::default())?;
    Ok((module, diagnostics))
}

/// The function definitions that `options` leave.
fn optimized_with(text: &str, options: &Options) -> String {
    let printed = try_optimize(text, options).unwrap().0.to_string();
    let is_code = |line: &&str| line.starts_with([' ', '}', 'b']) || line.starts_with("define");
    printed.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}
