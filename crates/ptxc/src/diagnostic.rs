//! Errors, warnings and notes, with their place in the input.

use std::cell::OnceCell;
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ptxc_ir::Source;

use crate::Input;

/// How many characters of a line are kept on each side of a position.
const CONTEXT_CHARACTERS: usize = 400;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Why an optimisation did not happen. Made only on request.
    Remark,
    /// A decision that was expected, such as leaving out a directive that the target lacks.
    Note,
    /// Something that the caller probably did not mean.
    Warning,
    /// The input is refused.
    Error,
}

/// Why an input was refused, and so what its sender can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The IR is malformed, or the modules and options contradict each other. Syntax from an LLVM
    /// that is newer than ptxc looks the same.
    InvalidInput,
    /// The IR is valid, but ptxc or the target cannot express it. Another backend may.
    Unsupported,
    /// The input is past one of the stated limits.
    Limit,
    /// A part of the CUDA installation, such as libdevice, is needed and cannot be read.
    MissingTool,
}

impl ErrorKind {
    fn of(kind: ptxc_ir::ErrorKind) -> Self {
        match kind {
            ptxc_ir::ErrorKind::InvalidInput => Self::InvalidInput,
            ptxc_ir::ErrorKind::Unsupported => Self::Unsupported,
            ptxc_ir::ErrorKind::Limit => Self::Limit,
            ptxc_ir::ErrorKind::MissingTool => Self::MissingTool,
        }
    }
}

/// A place in an input's text or, for a built module, in the Rust source that called the builder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    file: String,
    line: usize,
    column: usize,
    source_line: String,
    /// Where the column is in `source_line`, in bytes.
    offset: usize,
}

impl Location {
    /// The input's name, or the path of the Rust file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text of the line; of a very long one, the part around the column. Empty for Rust source.
    pub fn source_line(&self) -> &str {
        &self.source_line
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A message about the input. It prints as the command shows it, with the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    kind: Option<ErrorKind>,
    message: String,
    location: Option<Location>,
}

impl Diagnostic {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// Why the input was refused, if this is an error.
    pub fn kind(&self) -> Option<ErrorKind> {
        self.kind
    }

    /// What it says, without severity or place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it applies, if that is one place.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.severity {
            Severity::Remark => "remark",
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        let Some(location) = &self.location else { return write!(f, "{label}: {}", self.message) };
        if location.source_line.is_empty() {
            return write!(f, "{label}: {location}: {}", self.message);
        }
        let rest = &location.source_line[location.offset..];
        let word = rest.find([' ', '\t', ',', '(']).unwrap_or(rest.len());
        let mark = AnnotationKind::Primary.span(location.offset..location.offset + word);
        let snippet =
            Snippet::source(&location.source_line).line_start(location.line).annotation(mark);
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        write!(f, "{label}: {location}: {}\n{excerpt}", self.message)
    }
}

/// Why an input was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The warnings and notes so far, and last the error.
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An error in an input that no compilation has seen yet.
    pub(crate) fn within(input: Input, refusal: ptxc_ir::Diagnostic) -> Self {
        let inputs = [input];
        let mut reporter = Reporter::new(&inputs);
        reporter.add(refusal);
        Self { diagnostics: reporter.diagnostics }
    }

    /// Why the input was refused.
    pub fn kind(&self) -> ErrorKind {
        self.diagnostic().kind.unwrap_or(ErrorKind::InvalidInput)
    }

    /// The error itself.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostics[self.diagnostics.len() - 1]
    }

    /// The warnings and notes that came before the error, and then the error.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic().fmt(f)
    }
}

impl std::error::Error for Error {}

/// Collects the diagnostics of a compilation's stages, and turns their positions into places.
pub(crate) struct Reporter<'a> {
    inputs: &'a [Input<'a>],
    sources: Vec<Source>,
    /// Where each input's lines start; found when first needed.
    line_starts: Vec<OnceCell<Vec<usize>>>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Reporter<'a> {
    pub fn new(inputs: &'a [Input<'a>]) -> Self {
        let source = |input: &Input| {
            let length = input.built.map_or(input.bytes.len(), |built| built.callers.len());
            Source { name: String::new(), length: length.min(u32::MAX as usize - 1) as u32 }
        };
        Self {
            inputs,
            sources: inputs.iter().map(source).collect(),
            line_starts: vec![OnceCell::new(); inputs.len()],
            diagnostics: Vec::new(),
        }
    }

    /// Turns a diagnostic about one input alone into one about the linked inputs.
    pub fn within_input(
        &self,
        index: usize,
        mut diagnostic: ptxc_ir::Diagnostic,
    ) -> ptxc_ir::Diagnostic {
        if diagnostic.position.offset().is_none() {
            diagnostic.message = format!("{}: {}", self.inputs[index].name, diagnostic.message);
        }
        diagnostic.position =
            diagnostic.position.shifted(ptxc_ir::Position::span(&self.sources[..index]));
        diagnostic
    }

    pub fn add(&mut self, diagnostic: ptxc_ir::Diagnostic) {
        let severity = match diagnostic.severity {
            ptxc_ir::Severity::Remark => Severity::Remark,
            ptxc_ir::Severity::Note => Severity::Note,
            ptxc_ir::Severity::Warning => Severity::Warning,
            ptxc_ir::Severity::Error => Severity::Error,
        };
        let place = diagnostic.position.locate(&self.sources);
        let location = place.map(|(input, offset)| self.locate(input, offset as usize));
        let kind = diagnostic.kind.map(ErrorKind::of);
        self.diagnostics.push(Diagnostic { severity, kind, message: diagnostic.message, location });
    }

    pub fn extend(&mut self, diagnostics: impl IntoIterator<Item = ptxc_ir::Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.add(diagnostic));
    }

    /// A stage's result with all that was said, or its refusal.
    pub fn finish<T>(
        mut self,
        result: Result<T, ptxc_ir::Diagnostic>,
    ) -> Result<(T, Vec<Diagnostic>), Error> {
        match result {
            Ok(value) => Ok((value, self.diagnostics)),
            Err(refusal) => {
                self.add(refusal);
                Err(Error { diagnostics: self.diagnostics })
            }
        }
    }

    fn locate(&self, input: usize, offset: usize) -> Location {
        let Input { name, bytes, built } = self.inputs[input];
        if let Some(caller) = built.and_then(|built| built.callers.get(offset)) {
            let (line, column) = (caller.line() as usize, caller.column() as usize);
            let file = caller.file().to_owned();
            return Location { file, line, column, source_line: String::new(), offset: 0 };
        }
        let starts = self.line_starts[input].get_or_init(|| {
            [0].into_iter().chain(memchr::memchr_iter(b'\n', bytes).map(|end| end + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        let end = starts.get(line).map_or(bytes.len(), |next| next - 1);
        let before = String::from_utf8_lossy(&bytes[starts[line - 1]..offset]);
        let before = before.trim_start_matches('\u{feff}');
        let column = before.chars().count() + 1;
        let mut source_line: String =
            before.chars().skip(column.saturating_sub(CONTEXT_CHARACTERS)).collect();
        let offset_in_line = source_line.len();
        let after = String::from_utf8_lossy(&bytes[offset..end.min(offset + CONTEXT_CHARACTERS)]);
        source_line.push_str(after.trim_end_matches('\r'));
        Location { file: name.to_owned(), line, column, source_line, offset: offset_in_line }
    }
}
