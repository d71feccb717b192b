//! Tokens on demand: the parser says what it expects, and the scanner looks at the bytes.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};

use super::names::Name;
use crate::error::{Fault, Result};
use ptxc_ir::Refusal;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// Part of a keyword, a number, a label or an unquoted name.
    Word,
    /// A blank, or the start of a comment.
    Trivia,
    Other,
}

/// Without a branch or a table, so that a loop over it becomes vector instructions.
#[inline(always)]
const fn may_be_in_word(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    let is_digit = byte.wrapping_sub(b'0') < 10;
    is_letter | is_digit | (byte == b'-') | (byte == b'.') | (byte == b'_') | (byte == b'$')
}

const CLASSES: [Class; 256] = {
    let mut table = [Class::Other; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            _ if may_be_in_word(byte) => Class::Word,
            b' ' | b'\n' | b'\r' | b'\t' | b';' | b'/' => Class::Trivia,
            _ => Class::Other,
        };
        byte += 1;
    }
    table
};

#[inline(always)]
pub(super) fn is_in_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == Class::Word
}

/// A position in LLVM text. It always rests on a token or at the end, never on blanks or comments.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    offset: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0 }.at(if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 })
    }

    /// A scanner over the same text, at the first token from `offset` on.
    pub fn at(mut self, offset: usize) -> Self {
        self.move_to(offset);
        self
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    pub fn is_at_line_start(&self) -> bool {
        let before = self.text[..self.offset].iter().rev();
        before.take_while(|byte| byte.is_ascii_whitespace()).any(|byte| b"\n\r".contains(byte))
    }

    #[inline]
    fn byte(&self, offset: usize) -> u8 {
        self.text.get(offset).copied().unwrap_or(0)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.offset..).unwrap_or_default()
    }

    /// The token's first byte, or zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.offset)
    }

    #[inline]
    pub fn peek_second(&self) -> u8 {
        self.byte(self.offset + 1)
    }

    /// The next `N` bytes, unless the text ends before.
    #[inline(always)]
    pub fn ahead<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.rest().first_chunk()
    }

    /// Moves past a token of `length` bytes.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.move_to(self.offset + length);
    }

    #[inline(always)]
    fn move_to(&mut self, mut offset: usize) {
        let mut byte = self.byte(offset);
        if byte == b' ' {
            offset += 1;
            byte = self.byte(offset);
        }
        self.offset = offset;
        if CLASSES[usize::from(byte)] == Class::Trivia {
            self.skip_trivia();
        }
    }

    #[inline(never)]
    fn skip_trivia(&mut self) {
        match self.ahead() {
            // What stands between two instructions.
            Some(&[b'\n', b' ', b' ', next]) if CLASSES[usize::from(next)] != Class::Trivia => {
                self.offset += 3
            }
            _ => self.skip_any_trivia(),
        }
    }

    #[inline(never)]
    fn skip_any_trivia(&mut self) {
        loop {
            match self.peek() {
                b' ' if self.rest().starts_with(&[b' '; 8]) => self.offset += 8,
                b' ' | b'\n' | b'\r' | b'\t' => self.offset += 1,
                b';' => {
                    self.offset += memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
                }
                b'/' if self.peek_second() == b'*' => {
                    let Some(end) = memchr::memmem::find(&self.rest()[2..], b"*/") else { return };
                    self.offset += end + 4;
                }
                _ => return,
            }
        }
    }

    /// A comment without an end counts as a token, which nothing accepts.
    fn refuse_open_comment(&self) -> Result<()> {
        if self.rest().starts_with(b"/*") {
            return Err(self.fault("this comment is never closed"));
        }
        Ok(())
    }

    /// The offset of the next `byte` from `start` on, or of the end.
    fn find(&self, byte: u8, start: usize) -> usize {
        memchr(byte, &self.text[start..]).map_or(self.text.len(), |found| start + found)
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_symbol(&[punctuation])) }
    }

    /// Steps through a list whose opening bracket has been read: true before each item.
    #[inline(always)]
    pub fn next_item(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected_comma_or(close))
        }
    }

    fn word_at(&self, offset: usize) -> &'a [u8] {
        let rest = self.text.get(offset..).unwrap_or_default();
        let end_in = |bytes: &[u8]| bytes.iter().position(|&byte| !is_in_word(byte));
        if let Some(length) = rest.first_chunk::<16>().and_then(|first| end_in(first)) {
            return &rest[..length];
        }
        // A mangled name has hundreds of bytes.
        let is_whole =
            |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &b| all & may_be_in_word(b));
        let whole = 16 * rest.as_chunks().0.iter().take_while(is_whole).count();
        &rest[..end_in(&rest[whole..]).map_or(rest.len(), |length| whole + length)]
    }

    /// The keyword, number or unquoted label here. Empty before any other token.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        self.word_at(self.offset)
    }

    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Whether a label, such as `exit:` or `"a b":`, stands here.
    #[inline]
    pub fn is_at_label(&self) -> bool {
        self.peek() == b'"' || self.byte(self.offset + self.peek_word().len()) == b':'
    }

    /// A literal number, which can hold a `+`.
    pub fn literal(&mut self) -> &'a [u8] {
        let start = self.offset;
        let mut end = start + self.word_at(start).len();
        while self.byte(end) == b'+' {
            end += 1 + self.word_at(end + 1).len();
        }
        self.move_to(end);
        self.text.get(start..end).unwrap_or_default()
    }

    #[inline(always)]
    pub fn eat_word(&mut self, keyword: &str) -> bool {
        let found = self.rest().starts_with(keyword.as_bytes())
            && !is_in_word(self.byte(self.offset + keyword.len()));
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, keyword: &str) -> Result<()> {
        if self.eat_word(keyword) { Ok(()) } else { Err(self.expected_symbol(keyword.as_bytes())) }
    }

    /// Reads the word here if `meaning` knows it.
    #[inline(always)]
    pub fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    /// Like [`Scanner::eat_keyword`], for the keywords that the IR spells.
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>, what: &str) -> Result<T> {
        self.eat_keyword(|word| meaning(str::from_utf8(word).ok()?))
            .ok_or_else(|| self.expected(what))
    }

    /// Reads a comma, unless metadata attachments follow it.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// The value and end of the decimal digits at `start`, if there are some and they fit.
    #[inline(always)]
    fn digits_at(&self, start: usize) -> Option<(u64, usize)> {
        if let Some(bytes) = self.text.get(start..).and_then(<[u8]>::first_chunk::<8>) {
            let mut value = 0;
            for (count, byte) in bytes.iter().enumerate() {
                match u64::from(*byte).wrapping_sub(b'0'.into()) {
                    digit @ ..10 => value = 10 * value + digit,
                    _ => return (count > 0).then_some((value, start + count)),
                }
            }
        }
        self.long_digits_at(start)
    }

    #[inline(never)]
    fn long_digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        while let digit @ b'0'..=b'9' = self.byte(end) {
            value = value.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
            end += 1;
        }
        (end > start).then_some((value, end))
    }

    #[inline(always)]
    pub fn eat_number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let (value, end) = self.digits_at(self.offset)?;
        let value = T::try_from(value).ok()?;
        self.move_to(end);
        Some(value)
    }

    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.eat_number().ok_or_else(|| match self.peek() {
            b'0'..=b'9' => self.fault("this number is too large"),
            _ => self.expected("a number"),
        })
    }

    /// An integer that fits 64 bits, signed or not, as two's complement.
    #[inline(always)]
    pub fn eat_signed(&mut self) -> Option<u64> {
        let is_negative = self.peek() == b'-';
        let (magnitude, end) = self.digits_at(self.offset + usize::from(is_negative))?;
        if is_in_word(self.byte(end)) {
            return None;
        }
        self.move_to(end);
        Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
    }

    /// The number in a token such as `i32`.
    #[inline]
    pub fn number_after_prefix(&mut self) -> Option<u32> {
        self.offset += 1;
        self.eat_number()
    }

    /// `(N)`.
    pub fn parenthesized_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')')?;
        Ok(number)
    }

    /// The number in `!7` or `#7`.
    #[inline(always)]
    pub fn id(&mut self, sigil: u8) -> Result<u32> {
        self.expect(sigil)?;
        self.number()
    }

    /// The name in `%name`, `@"name"` or `%7`.
    #[inline(always)]
    pub fn name(&mut self, sigil: u8) -> Result<Name<'a>> {
        if self.peek() != sigil {
            return Err(self.expected_name(sigil));
        }
        self.offset += 1;
        self.bare_name()
    }

    /// A name without a sigil, as in a label.
    #[inline(always)]
    pub fn bare_name(&mut self) -> Result<Name<'a>> {
        if let Some((number, end)) = self.digits_at(self.offset)
            && !is_in_word(self.byte(end))
        {
            let number =
                u32::try_from(number).map_err(|_| self.fault("this number is too large"))?;
            self.move_to(end);
            return Ok(Name::Number(number));
        }
        match self.peek_word() {
            [] if self.peek() == b'"' => self.raw_string().map(Name::quoted),
            [] => Err(self.expected("a name")),
            word => {
                self.advance(word.len());
                Ok(Name::Text(word))
            }
        }
    }

    /// The name in `!name`, whose escapes are left as they are.
    #[inline]
    pub fn metadata_name(&mut self) -> &'a [u8] {
        let start = self.offset + 1;
        let mut end = start + self.word_at(start).len();
        while self.byte(end) == b'\\' {
            end += 1 + self.word_at(end + 1).len();
        }
        self.move_to(end);
        self.text.get(start..end).unwrap_or_default()
    }

    /// The bytes between quotes, as written.
    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (start, end) = (self.offset + 1, self.find(b'"', self.offset + 1));
        if end == self.text.len() {
            return Err(self.fault("this string has no closing quote"));
        }
        self.move_to(end + 1);
        Ok(&self.text[start..end])
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.raw_string().map(unescape)
    }

    pub fn utf8_string(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// Moves past the bracket here and everything up to its partner, without reading it.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let start = *self;
        let (open, close) = match self.peek() {
            b'(' => (b'(', b')'),
            b'{' => (b'{', b'}'),
            b'[' => (b'[', b']'),
            b'<' => (b'<', b'>'),
            _ => return Err(self.expected("a bracket")),
        };
        let mut depth = 0usize;
        let mut stop = self.offset;
        loop {
            if self.offset > stop {
                let found = memchr3(open, close, b'"', self.rest());
                stop = self.offset
                    + found.ok_or_else(|| start.fault("this bracket is never closed"))?;
            }
            if let Some(comment) = memchr2(b';', b'/', &self.text[self.offset..stop]) {
                let comment = self.offset + comment;
                self.move_to(comment);
                self.refuse_open_comment()?;
                self.offset = self.offset.max(comment + 1);
                continue;
            }
            self.offset = stop + 1;
            match self.text[stop] {
                b'"' => self.offset = (self.find(b'"', stop + 1) + 1).min(self.text.len()),
                bracket if bracket == open => depth += 1,
                _ if depth > 1 => depth -= 1,
                _ => {
                    self.advance(0);
                    return Ok(());
                }
            }
        }
    }

    /// Moves past one token, or one bracketed group.
    pub fn skip_token(&mut self) -> Result<()> {
        self.refuse_open_comment()?;
        match self.peek() {
            b'(' | b'{' | b'[' | b'<' => return self.skip_brackets(),
            b'"' => return self.raw_string().map(drop),
            b')' | b'}' | b']' | b'>' | 0 => return Err(self.expected("a value")),
            _ => self.advance(self.peek_word().len().max(1)),
        }
        Ok(())
    }

    /// Moves to the comma or closing bracket that ends an item of a list.
    pub fn skip_item(&mut self) -> Result<()> {
        while !matches!(self.peek(), b',' | b')' | b'}' | b']') {
            self.skip_token()?;
        }
        Ok(())
    }

    /// Moves past a keyword and the arguments in parentheses that it may have.
    pub fn skip_keyword(&mut self) -> Result<()> {
        self.word();
        if self.peek() == b'(' { self.skip_brackets() } else { Ok(()) }
    }

    #[cold]
    pub fn fault(&self, message: impl Into<Refusal>) -> Fault {
        Fault::at(self.offset, message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Fault {
        if let Err(fault) = self.refuse_open_comment() {
            return fault;
        }
        if self.is_at_end() {
            return self.fault(format!("expected {what}, found the end of the file"));
        }
        let is_word = matches!(self.peek(), b'%' | b'@' | b'!' | b'#') || self.peek_word() != b"";
        let length = if is_word { 1 + self.word_at(self.offset + 1).len().min(40) } else { 1 };
        let text = String::from_utf8_lossy(&self.rest()[..self.rest().len().min(length + 3)]);
        let token: String = text.chars().take(length).collect();
        let token = if token == "\"" { token } else { token.escape_debug().to_string() };
        self.fault(format!("expected {what}, found `{token}`"))
    }

    #[cold]
    fn expected_comma_or(&self, close: u8) -> Fault {
        self.expected(&format!("`,` or `{}`", char::from(close)))
    }

    #[cold]
    fn expected_name(&self, sigil: u8) -> Fault {
        self.expected(&format!("a name that starts with `{}`", char::from(sigil)))
    }

    #[cold]
    fn expected_symbol(&self, symbol: &[u8]) -> Fault {
        self.expected(&format!("`{}`", String::from_utf8_lossy(symbol)))
    }
}

/// Resolves `\\` and `\7F`. Any other backslash stands for itself.
pub(super) fn unescape(mut raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', raw).is_none() {
        return Cow::Borrowed(raw);
    }
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let mut bytes = Vec::with_capacity(raw.len());
    loop {
        let (byte, length) = match *raw {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        raw = &raw[length..];
    }
}
