//! Why an input was refused, and where.

use std::fmt;

use ptxc_ir::{Diagnostic, Position, Refusal};

/// A refusal. It prints as `file:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    file: String,
    line_and_column: Option<(usize, usize)>,
    diagnostic: Diagnostic,
}

impl Error {
    pub(crate) fn new(file: &str, bytes: &[u8], diagnostic: Diagnostic) -> Self {
        let line_and_column = diagnostic.position.offset().map(|offset| {
            let before = String::from_utf8_lossy(bytes.get(..offset as usize).unwrap_or(bytes));
            let line =
                before.trim_start_matches('\u{feff}').rsplit('\n').next().unwrap_or_default();
            (before.matches('\n').count() + 1, line.chars().count() + 1)
        });
        Self { file: file.to_owned(), line_and_column, diagnostic }
    }

    /// A refusal that no place in the input stands for.
    pub(crate) fn whole(file: &str, fault: impl Into<Fault>) -> Self {
        Self::new(file, &[], fault.into().into())
    }

    /// The line and the column in characters, both from 1, unless the whole input is at fault.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.line_and_column
    }

    /// The message, with its position in this input alone.
    pub fn into_diagnostic(self) -> Diagnostic {
        self.diagnostic
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line_and_column {
            Some((line, column)) => write!(f, "{}:{line}:{column}: {}", self.file, self.diagnostic),
            None => write!(f, "{}: {}", self.file, self.diagnostic),
        }
    }
}

/// A refusal on its way up, boxed so that results fit in registers.
#[derive(Debug)]
pub(crate) struct Fault(Box<Diagnostic>);

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    #[cold]
    pub(crate) fn at(offset: usize, message: impl Into<Refusal>) -> Self {
        Self(Box::new(Diagnostic::error(position(offset), message)))
    }
}

impl From<Refusal> for Fault {
    #[cold]
    fn from(refusal: Refusal) -> Self {
        Self(Box::new(Diagnostic::error(Position::UNKNOWN, refusal)))
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Refusal::from(message).into()
    }
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        *fault.0
    }
}

/// Gives a place to a message that has none.
pub(crate) trait At<T> {
    fn at(self, offset: usize) -> Result<T>;
}

impl<T, E: Into<Refusal>> At<T> for Result<T, E> {
    #[inline]
    fn at(self, offset: usize) -> Result<T> {
        self.map_err(|message| Fault::at(offset, message))
    }
}

/// The offset fits, because longer input is refused.
#[inline]
pub(crate) fn position(offset: usize) -> Position {
    Position::at(offset as u32)
}
