//! The native part of the Python package. `python/ptxc` gives it its public face.

mod simulate;

use std::path::PathBuf;

use nvvm::{Program, Status};
use ptxc::{ErrorKind, Input, Severity, Sm};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// Where libdevice is. It is read when first needed, and then kept.
#[pyclass(frozen)]
struct Libdevice(ptxc::Options);

#[pymethods]
impl Libdevice {
    #[new]
    fn new(path: Option<PathBuf>) -> Self {
        let options = ptxc::Options::new(Sm::new(75));
        Self(path.into_iter().fold(options, ptxc::Options::with_libdevice_path))
    }
}

/// Severity, kind, message, the whole text, and the file, line and column.
type Diagnostic =
    (&'static str, Option<&'static str>, String, String, Option<(String, usize, usize)>);
/// Name, name in the IR, directives, and each parameter's offset and size.
type Kernel = (String, String, Vec<String>, Vec<(u64, u64)>);
/// PTX, kernels and undefined symbols.
type Output = (String, Vec<Kernel>, Vec<String>);

fn diagnostic(diagnostic: &ptxc::Diagnostic) -> Diagnostic {
    let severity = match diagnostic.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    };
    let kind = diagnostic.kind().map(|kind| match kind {
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::Limit => "limit",
        ErrorKind::MissingTool => "missing-tool",
        _ => "invalid-input",
    });
    let place = diagnostic.location().map(|at| (at.file().to_owned(), at.line(), at.column()));
    (severity, kind, diagnostic.message().to_owned(), diagnostic.to_string(), place)
}

fn kernel(kernel: &ptxc::Kernel) -> Kernel {
    let directives = kernel.launch_bounds().directives().iter().map(ToString::to_string).collect();
    let parameters = kernel.parameters().iter().map(|each| (each.offset(), each.size())).collect();
    (kernel.name().to_owned(), kernel.source_name().to_owned(), directives, parameters)
}

/// The output, unless the input was refused, and the diagnostics.
#[pyfunction]
fn compile(
    python: Python,
    modules: Vec<(String, PyBackedBytes)>,
    libdevice: &Libdevice,
    settings: Vec<(String, String)>,
) -> PyResult<(Option<Output>, Vec<Diagnostic>)> {
    let options = (settings.iter())
        .try_fold(libdevice.0.clone(), |options, (name, value)| {
            ptxc_c::apply_setting(options, name, value)
        })
        .map_err(PyValueError::new_err)?;
    let inputs = modules.iter().map(|(name, bytes)| Input::new(name, bytes));
    Ok(python.detach(|| match ptxc::compile(inputs, &options) {
        Ok(compiled) => {
            let diagnostics = compiled.diagnostics().iter().map(diagnostic).collect();
            let kernels = compiled.kernels().iter().map(kernel).collect();
            let undefined = compiled.undefined_symbols().map(str::to_owned).collect();
            (Some((compiled.into_ptx(), kernels, undefined)), diagnostics)
        }
        Err(error) => (None, error.diagnostics().iter().map(diagnostic).collect()),
    }))
}

/// An `nvvmProgram`, for Numba.
#[pyclass]
struct NvvmProgram(Program);

#[pymethods]
impl NvvmProgram {
    #[new]
    fn new() -> Self {
        Self(Program::default())
    }

    fn add_module(&mut self, bytes: &[u8], name: &str, is_lazy: bool) {
        self.0.add_module(bytes, name, is_lazy);
    }

    fn verify(&mut self, python: Python, options: Vec<String>) -> bool {
        python.detach(|| self.0.verify(&options) == Status::Success)
    }

    fn compile(&mut self, python: Python, options: Vec<String>) -> bool {
        python.detach(|| self.0.compile(&options) == Status::Success)
    }

    fn ptx(&self) -> &[u8] {
        self.0.ptx().as_bytes()
    }

    fn log(&self) -> &[u8] {
        self.0.log().as_bytes()
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("NVVM_VERSION", nvvm::VERSION)?;
    module.add("NVVM_IR_VERSION", nvvm::IR_VERSION)?;
    module.add_class::<Libdevice>()?;
    module.add_class::<NvvmProgram>()?;
    module.add_function(wrap_pyfunction!(simulate::simulate, module)?)?;
    module.add_function(wrap_pyfunction!(compile, module)?)
}
