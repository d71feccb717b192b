//! Splits PTX text into tokens, and walks over them.

use crate::error::{Error, ErrorKind, Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A directive, modifier or vector component, without its dot.
    Dotted(&'a str),
    Number(&'a str),
    /// Without its quotes.
    String(&'a str),
    Punctuation(u8),
    End,
}

pub struct Tokens<'a> {
    /// Each token with its line. The last is `End`.
    tokens: Vec<(Token<'a>, u32)>,
    position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut rest = text;
        let mut tokens = Vec::new();
        let mut line = 1;
        while !rest.is_empty() {
            let (token, length) = scan(rest).map_err(|error| error.at_line(line))?;
            match token {
                Some(token) => tokens.push((token, line)),
                None => line += rest[..length].bytes().filter(|&c| c == b'\n').count() as u32,
            }
            rest = &rest[length..];
        }
        tokens.push((Token::End, line));
        Ok(Self { tokens, position: 0 })
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.position].0
    }

    pub fn peek_second(&self) -> Token<'a> {
        self.tokens.get(self.position + 1).map_or(Token::End, |(token, _)| *token)
    }

    pub fn line(&self) -> u32 {
        self.tokens[self.position].1
    }

    pub fn advance(&mut self) {
        self.position = (self.position + 1).min(self.tokens.len() - 1);
    }

    pub fn at(&self, punctuation: u8) -> bool {
        matches!(self.peek(), Token::Punctuation(found) if found == punctuation)
    }

    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.at(punctuation);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_dotted(&mut self) -> Option<&'a str> {
        let Token::Dotted(word) = self.peek() else { return None };
        self.advance();
        Some(word)
    }

    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) {
            return Ok(());
        }
        Err(self.unexpected(&format!("`{}`", char::from(punctuation))))
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.peek() else { return Err(self.unexpected("a name")) };
        self.advance();
        Ok(name)
    }

    /// Reads one or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            if !self.eat(b',') {
                return Ok(items);
            }
        }
    }

    /// Reads any number of items with commas between them, and the punctuation that ends them.
    pub fn list_until<T>(
        &mut self,
        end: u8,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = if self.at(end) { Vec::new() } else { self.separated(item)? };
        self.expect(end)?;
        Ok(items)
    }

    pub fn skip_past(&mut self, punctuation: u8) -> Result<()> {
        while !self.at(punctuation) && self.peek() != Token::End {
            self.advance();
        }
        self.expect(punctuation)
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            Token::Name(text) | Token::Number(text) => format!("`{text}`"),
            Token::Dotted(text) => format!("`.{text}`"),
            Token::String(_) => "a string".to_owned(),
            Token::Punctuation(c) => format!("`{}`", char::from(c)),
            Token::End => "the end of the text".to_owned(),
        };
        ErrorKind::InvalidPtx
            .error(format!("expected {wanted}, found {found}"))
            .at_line(self.line())
    }
}

/// The token at the start of `text`, or none for space and comments, and its length.
fn scan(text: &str) -> Result<(Option<Token<'_>>, usize)> {
    let bytes = text.as_bytes();
    Ok(match bytes {
        [c, ..] if c.is_ascii_whitespace() => (None, end_of(bytes, 1, |c| c.is_ascii_whitespace())),
        [b'/', b'/', ..] => (None, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(length) => (None, length + 4),
            None => fail!(InvalidPtx, "a comment is never closed"),
        },
        [b'"', ..] => {
            let length = string_length(bytes)?;
            (Some(Token::String(&text[1..length - 1])), length)
        }
        [b'0'..=b'9', ..] => {
            let length = number_length(bytes);
            (Some(Token::Number(&text[..length])), length)
        }
        [b'.', ..] => {
            let mut length = end_of(bytes, 1, is_word);
            while bytes[length..].starts_with(b"::") {
                length = end_of(bytes, length + 2, is_word);
            }
            (Some(Token::Dotted(&text[1..length])), length)
        }
        [c, ..] if is_word(*c) || *c == b'%' => {
            let length = end_of(bytes, 1, is_word);
            (Some(Token::Name(&text[..length])), length)
        }
        [c, ..] if c.is_ascii_punctuation() => (Some(Token::Punctuation(*c)), 1),
        _ => fail!(InvalidPtx, "unexpected character {:?}", text.chars().next().unwrap_or('\0')),
    })
}

fn is_word(c: u8) -> bool {
    c.is_ascii_alphanumeric() || c == b'_' || c == b'$'
}

fn end_of(bytes: &[u8], mut end: usize, belongs: impl Fn(u8) -> bool) -> usize {
    while end < bytes.len() && belongs(bytes[end]) {
        end += 1;
    }
    end
}

fn number_length(bytes: &[u8]) -> usize {
    let mantissa = end_of(bytes, 1, |c| c.is_ascii_digit() || c == b'.');
    match bytes[mantissa..] {
        [b'e' | b'E', b'+' | b'-', ..] => end_of(bytes, mantissa + 2, is_word),
        _ => end_of(bytes, mantissa, is_word),
    }
}

fn string_length(bytes: &[u8]) -> Result<usize> {
    let mut end = 1;
    loop {
        match bytes.get(end) {
            Some(b'"') => return Ok(end + 1),
            Some(b'\\') => end += 2,
            Some(b'\n') | None => fail!(InvalidPtx, "a string is never closed"),
            Some(_) => end += 1,
        }
    }
}
