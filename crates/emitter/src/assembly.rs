//! PTX given as text, with operands to fill in.

use std::fmt::Write;

use crate::body::{Run, Statement};
use crate::{Body, Error, Operand};

impl Body {
    /// Appends `template` as lines of their own. As in LLVM's inline assembly, `$0`, `${0}`,
    /// `${0:r}` and `${0:c}` stand for the first operand, `${0:n}` for an integer operand negated,
    /// `$$` for a dollar sign, and `${:uid}` for a number that
    /// differs between the pieces of assembly in a function. A memory operand brings its own
    /// brackets, so `[$0]` is the same as `$0` for it. On an error nothing is appended.
    pub fn assembly(
        &mut self,
        template: &str,
        operands: impl AsRef<[Operand]>,
    ) -> Result<(), Error> {
        let unique = self.statements.len();
        let operands = self.store(operands.as_ref());
        let appended = if is_printable(template) {
            self.append_pieces(template, operands, unique)
        } else {
            clean_comments(template).and_then(|clean| self.append_pieces(&clean, operands, unique))
        };
        appended.inspect_err(|_| self.statements.truncate(unique))
    }

    fn append_pieces(&mut self, mut rest: &str, operands: Run, unique: usize) -> Result<(), Error> {
        let mut start = self.text.len() as u32;
        self.text.push('\t');
        while let Some(dollar) = memchr::memchr(b'$', rest.as_bytes()) {
            self.text.push_str(&rest[..dollar]);
            let (number, modifier, mut length) = split_escape(&rest[dollar..]);
            let index =
                number.parse::<u32>().ok().filter(|&index| index < operands.end - operands.start);
            let operand = index.map(|index| self.operands[(operands.start + index) as usize]);
            match (number, modifier, index.zip(operand)) {
                ("$", "", _) => self.text.push('$'),
                ("", "uid", _) => _ = write!(self.text, "{unique}"),
                ("", "comment", _) => self.text.push_str("//"),
                (_, "n", Some((_, Operand::Integer(value)))) => {
                    _ = write!(self.text, "{}", value.wrapping_neg())
                }
                (_, "" | "r" | "c", Some((index, operand))) => {
                    if matches!(operand, Operand::Indirect(..) | Operand::Direct(..))
                        && rest[..dollar].ends_with('[')
                        && rest[dollar + length..].starts_with(']')
                    {
                        self.text.pop();
                        length += 1;
                    }
                    let piece = Run { start, end: self.text.len() as u32 };
                    self.statements.push(Statement::Text(piece, Some(operands.start + index)));
                    start = piece.end;
                }
                _ => {
                    return Err(Error::AssemblyOperand { escape: rest[dollar..][..length].into() });
                }
            }
            rest = &rest[dollar + length..];
        }
        self.text.push_str(rest);
        self.text.push('\n');
        self.statements.push(Statement::Text(Run { start, end: self.text.len() as u32 }, None));
        Ok(())
    }
}

/// What the escape at the start of `text` says before and after its colon, and its whole length.
#[inline]
fn split_escape(text: &str) -> (&str, &str, usize) {
    let rest = &text[1..];
    if let Some((inside, _)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        let (number, modifier) = inside.split_once(':').unwrap_or((inside, ""));
        return (number, modifier, inside.len() + 3);
    }
    let length = rest.bytes().take_while(u8::is_ascii_digit).count().max(1).min(rest.len());
    (&rest[..length], "", length + 1)
}

pub(crate) fn is_printable(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\t'..=b'\r'))
}

/// Replaces what ptxas cannot read with `?` where it stands in a comment, and refuses it elsewhere.
pub(crate) fn clean_comments(text: &str) -> Result<String, Error> {
    let mut clean = String::with_capacity(text.len());
    let mut comment_end = None;
    for (index, character) in text.char_indices() {
        let rest = &text[index..];
        comment_end = match comment_end {
            Some(end) if rest.starts_with(end) => None,
            None if rest.starts_with("//") => Some("\n"),
            None if rest.starts_with("/*") => Some("*/"),
            unchanged => unchanged,
        };
        match (is_printable(&rest[..character.len_utf8()]), comment_end) {
            (true, _) => clean.push(character),
            (false, Some(_)) => clean.push('?'),
            (false, None) => return Err(Error::AssemblyCharacter { character }),
        }
    }
    Ok(clean)
}
