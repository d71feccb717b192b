//! The one error type, for refused input and for faults at run time.

use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with an error of the given kind.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::error::ErrorKind::$kind.error(format!($($message)*)))
    };
}
pub(crate) use fail;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not valid PTX.
    InvalidPtx,
    /// The PTX needs something that the simulator does not implement.
    Unsupported,
    /// A case folder cannot be read or contradicts itself.
    InvalidCase,
    /// The launch does not fit the kernel's parameters or directives, or no GPU would accept it.
    InvalidLaunch,
    /// An access lies outside every live object.
    OutOfBounds,
    /// An address is not a multiple of the size of the access.
    Misaligned,
    /// An address belongs to another state space, or its space does not allow the access.
    WrongStateSpace,
    /// The launch writes data that it also reads with `ld.global.nc` or `ldu`.
    NonCoherentLoad,
    /// A call has no valid target, or does not match the target's parameters.
    InvalidCall,
    /// Something else that the PTX ISA leaves undefined.
    UndefinedBehavior,
    /// Every remaining thread waits for another.
    Deadlock,
    /// A thread executed `trap` or `brkpt`, or failed an assertion.
    Trap,
    /// The launch passed the [step limit](crate::Options::with_step_limit).
    StepLimit,
    /// A limit on memory or nesting was passed.
    ResourceLimit,
    /// Nothing orders two accesses, one of them a write. See
    /// [`Options::with_race_detection`](crate::Options::with_race_detection).
    DataRace,
}

impl ErrorKind {
    #[cold]
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        let message = message.into();
        Error(Box::new(Details { kind: self, message, site: Site::default(), earlier: None }))
    }
}

/// Refused input or a fault. Its `Display` form names the thread and quotes the PTX line.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    site: Site,
    /// The other access of a race.
    earlier: Option<Site>,
}

#[derive(Clone, Debug, Default)]
struct Site {
    kernel: Option<String>,
    block_and_thread: Option<([u32; 3], [u32; 3])>,
    line: Option<u32>,
    ptx_text: Option<String>,
    /// `file:line`, from `.loc`.
    source: Option<String>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The line of the PTX text, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.site.line
    }

    /// `%ctaid` of the thread that faulted.
    pub fn block(&self) -> Option<[u32; 3]> {
        self.0.site.block_and_thread.map(|(block, _)| block)
    }

    /// `%tid` of the thread that faulted.
    pub fn thread(&self) -> Option<[u32; 3]> {
        self.0.site.block_and_thread.map(|(_, thread)| thread)
    }

    pub(crate) fn at_line(mut self, line: u32) -> Self {
        self.0.site.line.get_or_insert(line);
        self
    }

    pub(crate) fn in_thread(mut self, kernel: &str, block: [u32; 3], thread: [u32; 3]) -> Self {
        self.0.site.kernel = Some(kernel.to_owned());
        self.0.site.block_and_thread = Some((block, thread));
        self
    }

    pub(crate) fn after(mut self, block: [u32; 3], thread: [u32; 3], line: u32) -> Self {
        let (block_and_thread, line) = (Some((block, thread)), Some(line));
        self.0.earlier = Some(Site { block_and_thread, line, ..Site::default() });
        self
    }

    pub(crate) fn quoting(mut self, ptx: &str, source_of: impl Fn(u32) -> Option<String>) -> Self {
        const LONGEST_QUOTE: usize = 160;
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let Details { site, earlier, .. } = &mut *self.0;
        for site in std::iter::once(site).chain(earlier) {
            let text = site.line.and_then(|line| ptx.lines().nth(line.saturating_sub(1) as usize));
            site.ptx_text =
                text.map(|text| text.trim().chars().take(LONGEST_QUOTE).map(printable).collect());
            site.source =
                site.line.and_then(&source_of).map(|text| text.chars().map(printable).collect());
        }
        self
    }
}

impl Site {
    fn write(&self, f: &mut fmt::Formatter<'_>, lead: &str) -> fmt::Result {
        if let Some((block, thread)) = self.block_and_thread {
            write!(f, "\n  {lead} thread {thread:?} of block {block:?}")?;
        }
        self.kernel.iter().try_for_each(|kernel| write!(f, " of kernel `{kernel}`"))?;
        self.source.iter().try_for_each(|source| write!(f, "\n  at {source}"))?;
        self.line.iter().try_for_each(|line| write!(f, "\n  at PTX line {line}"))?;
        self.ptx_text.iter().try_for_each(|text| write!(f, ": {text}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        self.0.site.write(f, "in")?;
        self.0.earlier.iter().try_for_each(|site| site.write(f, "the earlier access was in"))
    }
}

impl std::error::Error for Error {}
