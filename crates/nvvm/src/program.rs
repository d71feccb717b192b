//! What an `nvvmProgram` holds and does.

use std::ffi::CStr;

use ptxc::{Diagnostic, Input, Library, Options, Severity};

use crate::{libraries, options};

/// `nvvmResult`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[expect(missing_docs, reason = "`nvvm.h` describes them")]
pub enum Status {
    Success,
    OutOfMemory,
    ProgramCreationFailure,
    IrVersionMismatch,
    InvalidInput,
    InvalidProgram,
    InvalidIr,
    InvalidOption,
    NoModuleInProgram,
    Compilation,
}

impl Status {
    /// The name of each code in C, by its number.
    pub const NAMES: [&CStr; 11] = [
        c"NVVM_SUCCESS",
        c"NVVM_ERROR_OUT_OF_MEMORY",
        c"NVVM_ERROR_PROGRAM_CREATION_FAILURE",
        c"NVVM_ERROR_IR_VERSION_MISMATCH",
        c"NVVM_ERROR_INVALID_INPUT",
        c"NVVM_ERROR_INVALID_PROGRAM",
        c"NVVM_ERROR_INVALID_IR",
        c"NVVM_ERROR_INVALID_OPTION",
        c"NVVM_ERROR_NO_MODULE_IN_PROGRAM",
        c"NVVM_ERROR_COMPILATION",
        c"NVVM_ERROR_CANCELLED",
    ];
}

type Failure = (Status, String);

#[derive(Debug)]
struct Module {
    name: String,
    bytes: Vec<u8>,
}

/// Modules to compile together, and the outcome of the last attempt.
#[derive(Debug, Default)]
pub struct Program {
    modules: Vec<Module>,
    /// The modules that were added lazily. A fault in one is reported on compiling.
    libraries: Vec<Result<Library, ptxc::Error>>,
    ptx: String,
    log: String,
}

impl Program {
    /// Adds a module of text or bitcode.
    pub fn add_module(&mut self, bytes: &[u8], name: &str, is_lazy: bool) {
        // C callers often count a string's terminator in.
        let is_bitcode = bytes.starts_with(b"BC") || bytes.starts_with(&[0xde, 0xc0]);
        let bytes = bytes.strip_suffix(b"\0").filter(|_| !is_bitcode).unwrap_or(bytes);
        let name = if name.is_empty() { "<unnamed>" } else { name };
        if is_lazy {
            self.libraries.push(libraries::read(name, bytes));
        } else {
            self.modules.push(Module { name: name.to_owned(), bytes: bytes.to_owned() });
        }
    }

    /// Checks the options, and that the modules are well formed.
    pub fn verify(&mut self, options: &[impl AsRef<str>]) -> Status {
        let outcome = self.options(options).and_then(|_| {
            ptxc::verify(self.inputs())
                .map_err(|error| (Status::InvalidIr, log(error.diagnostics())))
        });
        self.conclude(outcome.map(|diagnostics| log(&diagnostics)))
    }

    /// Links the modules and compiles them.
    pub fn compile(&mut self, options: &[impl AsRef<str>]) -> Status {
        self.ptx.clear();
        let outcome = self.options(options).and_then(|options| {
            self.compile_with(options)
                .map_err(|error| (Status::Compilation, log(error.diagnostics())))
        });
        let outcome = outcome.map(|compiled| {
            let log = log(compiled.diagnostics());
            self.ptx = compiled.into_ptx();
            log
        });
        self.conclude(outcome)
    }

    /// The PTX of the last compilation; empty if it failed.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// The errors and warnings of the last verification or compilation.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Records why the last call failed.
    pub(crate) fn conclude(&mut self, outcome: Result<String, Failure>) -> Status {
        let status;
        (status, self.log) = outcome.map_or_else(|failure| failure, |log| (Status::Success, log));
        status
    }

    fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        self.modules.iter().map(|module| Input::new(&module.name, &module.bytes))
    }

    fn options(&self, words: &[impl AsRef<str>]) -> Result<Options, Failure> {
        if self.inputs().next().is_none() {
            return Err((Status::NoModuleInProgram, String::new()));
        }
        options::parse(words)
            .map_err(|problem| (Status::InvalidOption, format!("error: {problem}\n")))
    }

    fn compile_with(&self, mut options: Options) -> Result<ptxc::Compiled, ptxc::Error> {
        for library in &self.libraries {
            options = options.with_library(library.clone()?);
        }
        ptxc::compile(self.inputs(), &options)
    }
}

/// Notes stay out, because callers such as Numba show any log as a warning.
fn log(diagnostics: &[Diagnostic]) -> String {
    diagnostics
        .iter()
        .filter(|each| each.severity() >= Severity::Warning)
        .map(|each| format!("{each}\n"))
        .collect()
}
