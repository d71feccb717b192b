//! `ptxc_result`, and what it holds.

use std::ffi::{CString, c_char};
use std::ptr;

use ptxc::ErrorKind;

use crate::c_string;

/// How a call ended. Later releases may add failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    /// It succeeded.
    Ok = 0,
    /// The IR is malformed, or the modules and options contradict each other. Syntax from an LLVM
    /// that is newer than ptxc looks the same.
    InvalidInput = 1,
    /// The IR is valid, but ptxc or the target cannot express it. Another backend may.
    Unsupported = 2,
    /// The input is past one of the limits in docs/limits.md.
    Limit = 3,
    /// libdevice is needed and cannot be read.
    MissingTool = 4,
    /// There is no such setting or value.
    InvalidOption = 5,
    /// A bug in ptxc.
    InternalError = 6,
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Unsupported => Self::Unsupported,
            ErrorKind::Limit => Self::Limit,
            ErrorKind::MissingTool => Self::MissingTool,
            _ => Self::InvalidInput,
        }
    }
}

/// How much a diagnostic matters.
#[repr(C)]
pub enum Severity {
    /// Why an optimisation did not happen. Made only on request.
    Remark = 0,
    /// A decision that was expected, such as leaving out a directive that the target lacks.
    Note = 1,
    /// Something that the caller probably did not mean.
    Warning = 2,
    /// The input is refused.
    Error = 3,
}

/// A message about the input.
#[repr(C)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The kind of an error; `PTXC_STATUS_OK` for the other severities.
    pub kind: Status,
    /// What it says, without severity or place.
    pub message: *const c_char,
    /// The message as the command shows it, with the source line.
    pub rendered: *const c_char,
    /// The input's name; null if the message has no place in a text.
    pub file: *const c_char,
    /// The line, from 1; else 0.
    pub line: usize,
    /// The column in characters, from 1; else 0.
    pub column: usize,
}

/// What a kernel's parameter holds.
#[repr(C)]
pub enum ParameterKind {
    /// An integer.
    Integer = 0,
    /// A floating-point number.
    Float = 1,
    /// An address.
    Pointer = 2,
    /// A struct, an array or a vector, passed by value.
    Composite = 3,
}

/// A kernel's parameter.
#[repr(C)]
pub struct Parameter {
    /// What it holds.
    pub kind: ParameterKind,
    /// Where it starts in a buffer that holds all arguments, in bytes.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
}

/// A launch directive that was printed.
#[repr(C)]
pub struct Directive {
    /// Its name in PTX, such as ".reqntid".
    pub name: *const c_char,
    /// Its numbers, and then zeros.
    pub values: [u32; 3],
}

/// A kernel of the PTX.
#[repr(C)]
pub struct Kernel {
    /// The name to launch it by.
    pub name: *const c_char,
    /// Its name in the IR, which differs only if PTX cannot take it.
    pub source_name: *const c_char,
    /// Its parameters, one for each in the IR.
    pub parameters: *const Parameter,
    /// How many parameters it has.
    pub parameter_count: usize,
    /// Its directives.
    pub directives: *const Directive,
    /// How many directives it has.
    pub directive_count: usize,
}

/// A visible symbol whose name PTX cannot take.
#[repr(C)]
pub struct Renaming {
    /// Its name in the IR.
    pub source_name: *const c_char,
    /// Its name in the PTX.
    pub name: *const c_char,
}

/// What a compilation gives back. All that it hands out lasts until it is freed.
pub struct Outcome {
    status: Status,
    /// With its terminating zero.
    text: String,
    target: Option<CString>,
    ptx_version: Option<CString>,
    diagnostics: Vec<Diagnostic>,
    kernels: Vec<Kernel>,
    undefined: Vec<CString>,
    renamed: Vec<Renaming>,
    storage: Storage,
}

/// Owns what the structs point to. Moving a vector does not move its contents.
#[derive(Default)]
struct Storage {
    strings: Vec<Vec<u8>>,
    parameters: Vec<Vec<Parameter>>,
    directives: Vec<Vec<Directive>>,
}

fn keep<T>(owner: &mut Vec<Vec<T>>, items: Vec<T>) -> (*const T, usize) {
    let place = (items.as_ptr(), items.len());
    owner.push(items);
    place
}

impl Storage {
    fn string(&mut self, text: &str) -> *const c_char {
        keep(&mut self.strings, c_string(text).into_bytes_with_nul()).0.cast()
    }

    fn diagnostic(&mut self, diagnostic: &ptxc::Diagnostic) -> Diagnostic {
        let location = diagnostic.location();
        Diagnostic {
            severity: match diagnostic.severity() {
                ptxc::Severity::Error => Severity::Error,
                ptxc::Severity::Warning => Severity::Warning,
                ptxc::Severity::Remark => Severity::Remark,
                _ => Severity::Note,
            },
            kind: diagnostic.kind().map_or(Status::Ok, Status::from),
            message: self.string(diagnostic.message()),
            rendered: self.string(&diagnostic.to_string()),
            file: location.map_or(ptr::null(), |place| self.string(place.file())),
            line: location.map_or(0, ptxc::Location::line),
            column: location.map_or(0, ptxc::Location::column),
        }
    }

    /// Takes the directive's text apart, so that a new directive needs no code here.
    fn directive(&mut self, directive: &ptxc::metadata::Directive) -> Directive {
        let text = directive.to_string();
        let (name, numbers) = text.split_once(' ').unwrap_or((&text, ""));
        let mut numbers = numbers.split(", ").filter_map(|number| number.parse().ok());
        Directive { name: self.string(name), values: [(); 3].map(|()| numbers.next().unwrap_or(0)) }
    }

    fn kernel(&mut self, kernel: &ptxc::Kernel) -> Kernel {
        let parameter = |parameter: &ptxc::KernelParameter| Parameter {
            kind: match parameter.kind() {
                ptxc::ParameterKind::Integer => ParameterKind::Integer,
                ptxc::ParameterKind::Float => ParameterKind::Float,
                ptxc::ParameterKind::Pointer => ParameterKind::Pointer,
                _ => ParameterKind::Composite,
            },
            offset: parameter.offset(),
            size: parameter.size(),
            align: parameter.align(),
        };
        let parameters = kernel.parameters().iter().map(parameter).collect();
        let (parameters, parameter_count) = keep(&mut self.parameters, parameters);
        let directives = kernel.launch_bounds().directives().iter();
        let directives = directives.map(|directive| self.directive(directive)).collect();
        let (directives, directive_count) = keep(&mut self.directives, directives);
        let (name, source_name) = (self.string(kernel.name()), self.string(kernel.source_name()));
        Kernel { name, source_name, parameters, parameter_count, directives, directive_count }
    }
}

impl Outcome {
    pub(crate) fn new(status: Status, text: String, diagnostics: &[ptxc::Diagnostic]) -> Self {
        let mut storage = Storage::default();
        Self {
            status,
            text: text + "\0",
            target: None,
            ptx_version: None,
            diagnostics: diagnostics.iter().map(|each| storage.diagnostic(each)).collect(),
            kernels: Vec::new(),
            undefined: Vec::new(),
            renamed: Vec::new(),
            storage,
        }
    }

    pub(crate) fn fault(status: Status, message: &str) -> Self {
        let mut this = Self::new(status, String::new(), &[]);
        this.diagnostics.push(Diagnostic {
            severity: Severity::Error,
            kind: status,
            message: this.storage.string(message),
            rendered: this.storage.string(&format!("error: {message}")),
            file: ptr::null(),
            line: 0,
            column: 0,
        });
        this
    }

    pub(crate) fn compiled(compiled: ptxc::Compiled) -> Self {
        let mut this = Self::new(Status::Ok, String::new(), compiled.diagnostics());
        let storage = &mut this.storage;
        this.target = Some(c_string(&compiled.target().sm().to_string()));
        this.ptx_version = Some(c_string(&compiled.target().ptx().to_string()));
        this.kernels = compiled.kernels().iter().map(|kernel| storage.kernel(kernel)).collect();
        this.undefined = compiled.undefined_symbols().map(c_string).collect();
        this.renamed = (compiled.renamed_symbols())
            .map(|(old, new)| Renaming {
                source_name: storage.string(old),
                name: storage.string(new),
            })
            .collect();
        this.text = compiled.into_ptx() + "\0";
        this
    }
}

fn nullable(text: Option<&CString>) -> *const c_char {
    text.map_or(ptr::null(), |text| text.as_ptr())
}

/// Whether the call succeeded, or the kind of its error, which is the last diagnostic.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_status(result: &Outcome) -> Status {
    result.status
}

/// The PTX; "" after a failure.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_text(result: &Outcome) -> *const c_char {
    result.text.as_ptr().cast()
}

/// The length of the text, without its terminating zero.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_text_size(result: &Outcome) -> usize {
    result.text.len() - 1
}

/// The PTX's `.target`, such as "sm_90a"; null if there is no PTX.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_target(result: &Outcome) -> *const c_char {
    nullable(result.target.as_ref())
}

/// The PTX's `.version`, such as "8.0"; null if there is no PTX.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_ptx_version(result: &Outcome) -> *const c_char {
    nullable(result.ptx_version.as_ref())
}

/// A diagnostic; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_diagnostic(result: &Outcome, index: usize) -> *const Diagnostic {
    result.diagnostics.get(index).map_or(ptr::null(), ptr::from_ref)
}

/// A kernel; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_kernel(result: &Outcome, index: usize) -> *const Kernel {
    result.kernels.get(index).map_or(ptr::null(), ptr::from_ref)
}

/// A symbol that another module must define; null past the last. If there is any, assemble the
/// PTX as relocatable code and link it.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_undefined_symbol(result: &Outcome, index: usize) -> *const c_char {
    nullable(result.undefined.get(index))
}

/// A symbol that was renamed; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_renamed_symbol(result: &Outcome, index: usize) -> *const Renaming {
    result.renamed.get(index).map_or(ptr::null(), ptr::from_ref)
}

/// Frees the result, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_result_free(result: Option<Box<Outcome>>) {
    drop(result);
}
