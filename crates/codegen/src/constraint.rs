//! The constraints of inline assembly, taken apart once for all its uses.

use ptxc_emitter::RegisterClass::{self, B16, B32, B64, B128, Pred};

/// What a constraint asks of its operand.
#[derive(Clone, Copy)]
pub(crate) enum Constraint {
    /// A result, in a register of this class if PTX has one.
    Output(Option<RegisterClass>),
    /// An input in the register of the output with this index.
    Tied(usize),
    Input(RegisterClass),
    /// `n`
    Number,
    /// `i`
    NumberOrName,
    /// `s`
    Name,
    Unknown,
}

/// The constraints in LLVM's list that stand for an operand.
pub(crate) fn spellings(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|each| !each.is_empty() && !each.starts_with('~'))
}

impl Constraint {
    pub fn new(spelling: &str) -> Self {
        if let Some(letter) = spelling.strip_prefix('=') {
            return Self::Output(class(letter.trim_start_matches('&')));
        }
        match spelling {
            _ if let Ok(output) = spelling.parse() => Self::Tied(output),
            "n" => Self::Number,
            "i" => Self::NumberOrName,
            "s" => Self::Name,
            // With a choice, as in "rn", a register always serves.
            _ if spelling.bytes().all(|letter| letter.is_ascii_alphabetic()) => {
                let first = (0..spelling.len()).find_map(|at| class(&spelling[at..=at]));
                first.map_or(Self::Unknown, Self::Input)
            }
            _ => Self::Unknown,
        }
    }
}

fn class(letter: &str) -> Option<RegisterClass> {
    Some(match letter {
        "b" => Pred,
        "c" | "h" => B16,
        "r" | "f" => B32,
        "l" | "d" | "N" => B64,
        "q" => B128,
        _ => return None,
    })
}
