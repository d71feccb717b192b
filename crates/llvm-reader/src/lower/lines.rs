//! Line tables, and what compile units ask of them.

use ptxc_ir::{Context, Location, Refusal, SourceFile};

/// A compile unit's `emissionKind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Emission {
    Nothing,
    Everything,
    Lines,
}

impl Emission {
    pub fn numbered(kind: u64) -> Self {
        match kind {
            0 => Self::Nothing,
            1 => Self::Everything,
            _ => Self::Lines,
        }
    }
}

/// What a module's compile units ask for.
#[derive(Clone, Default)]
pub(crate) struct Units {
    /// Whether some unit asks for lines; `None` if there is no unit.
    want_lines: Option<bool>,
    has_warned: bool,
}

impl Units {
    /// Returns the warning that this unit draws, if it is the first to do so.
    pub fn add(&mut self, emission: Emission) -> Option<&'static str> {
        *self.want_lines.get_or_insert(false) |= emission != Emission::Nothing;
        (emission == Emission::Everything && !std::mem::replace(&mut self.has_warned, true))
            .then_some("debug information about variables is left out; line information is kept")
    }

    #[inline]
    pub fn want_lines(&self) -> bool {
        self.want_lines != Some(false)
    }
}

pub(crate) fn intern_file(context: &mut Context, file: SourceFile) -> Result<u16, Refusal> {
    let index = context.files.insert_full(file).0;
    index
        .try_into()
        .map_err(|_| Refusal::limit("line information is past the limit of 65536 files"))
}

/// A line counts only together with its file.
pub(crate) fn location(line: u32, column: u16, file: Option<u16>) -> Location {
    match file {
        Some(file) if line != 0 => Location { line, column, file, ..Location::default() },
        _ => Location::default(),
    }
}
