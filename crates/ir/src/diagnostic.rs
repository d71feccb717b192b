//! What the stages of a compilation have to say, and where in the input it applies.

use std::borrow::Cow;

/// One input of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The name that messages show.
    pub name: String,
    /// The input's size in bytes.
    pub length: u32,
}

/// A byte offset into a module's sources, laid end to end with one byte between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position(u32);

impl Position {
    /// For what no text stands behind, such as bitcode or built IR.
    pub const UNKNOWN: Self = Self(0);

    /// The position `offset` bytes into the first source.
    #[inline]
    pub fn at(offset: u32) -> Self {
        Self(offset.saturating_add(1))
    }

    /// The offset into the sources, if known.
    pub fn offset(self) -> Option<u32> {
        self.0.checked_sub(1)
    }

    /// The same place after sources spanning `bytes` (see [`Position::span`]) are put in front.
    #[inline]
    pub fn shifted(self, bytes: u32) -> Self {
        if self == Self::UNKNOWN { self } else { Self(self.0.saturating_add(bytes)) }
    }

    /// How many positions `sources` take up.
    pub fn span(sources: &[Source]) -> u32 {
        sources.iter().fold(0, |total: u32, source| total.saturating_add(source.length + 1))
    }

    /// The index of the source that holds this position, and the offset into it.
    pub fn locate(self, sources: &[Source]) -> Option<(usize, u32)> {
        let mut offset = self.offset()?;
        for (index, source) in sources.iter().enumerate() {
            if offset <= source.length {
                return Some((index, offset));
            }
            offset -= source.length + 1;
        }
        None
    }
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Why an optimisation did not happen.
    Remark,
    /// A decision that was expected.
    Note,
    /// Something the user probably did not mean.
    Warning,
    /// The input is refused.
    Error,
}

/// Why an input is refused. The `ptxc` crate's type of this name describes the kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "see above")]
pub enum ErrorKind {
    InvalidInput,
    Unsupported,
    Limit,
    MissingTool,
}

/// An error that has no place yet. Plain text converts to one about invalid input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    kind: ErrorKind,
    message: Cow<'static, str>,
}

impl Refusal {
    /// A refusal of any kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Valid IR that ptxc or the target cannot express.
    pub fn unsupported(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// [`Refusal::unsupported`] for a constant.
    pub const fn always_unsupported(message: &'static str) -> Self {
        Self { kind: ErrorKind::Unsupported, message: Cow::Borrowed(message) }
    }

    /// Input past one of the stated limits.
    pub fn limit(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Puts `context` and a colon before the message.
    #[must_use]
    pub fn within(self, context: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format!("{context}: {self}"))
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }
}

impl From<&str> for Refusal {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Self {
        Self::new(error.kind.unwrap_or(ErrorKind::InvalidInput), error.message)
    }
}

/// A message about a place in the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// Set for an error.
    pub kind: Option<ErrorKind>,
    /// Where it applies.
    pub position: Position,
    /// One sentence, without a capital or a full stop.
    pub message: String,
}

impl Diagnostic {
    /// A remark, note or warning.
    #[cold]
    pub fn new(severity: Severity, position: Position, message: impl Into<String>) -> Self {
        Self { severity, kind: None, position, message: message.into() }
    }

    /// A refusal with its place.
    #[cold]
    pub fn error(position: Position, refusal: impl Into<Refusal>) -> Self {
        let Refusal { kind, message } = refusal.into();
        Self { kind: Some(kind), ..Self::new(Severity::Error, position, message) }
    }

    /// A warning.
    #[cold]
    pub fn warning(position: Position, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, position, message)
    }
}
