//! Names, and tables that are quick for the numbered ones.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::scanner::unescape;
use crate::lower::globals::symbol_name;

/// How far the vector of numbered names grows at once.
const DENSE_STEP: usize = 64;

/// What follows a `%` or `@`, or precedes a label's colon.
#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Number(u32),
    Text(&'a [u8]),
    /// As written between quotes, with at least one backslash.
    Escaped(&'a [u8]),
}

impl<'a> Name<'a> {
    pub fn quoted(raw: &'a [u8]) -> Self {
        if memchr::memchr(b'\\', raw).is_some() { Self::Escaped(raw) } else { Self::Text(raw) }
    }

    /// Empty for a number.
    #[inline]
    pub fn text(self) -> Cow<'a, [u8]> {
        match self {
            Self::Number(_) => Cow::Borrowed(&[]),
            Self::Text(text) => Cow::Borrowed(text),
            Self::Escaped(raw) => unescape(raw),
        }
    }

    /// The name that a symbol has in the IR.
    pub fn spelling(self) -> String {
        if let Self::Number(number) = self { number.to_string() } else { symbol_name(&self.text()) }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling())
    }
}

/// A map from names. Low numbers index a vector; a huge one is hashed, so it allocates nothing.
#[derive(Clone)]
pub(super) struct NameTable<'a, T> {
    dense: Vec<Option<T>>,
    dense_limit: usize,
    sparse: FxHashMap<u32, Option<T>>,
    /// In order of mention, so that the recent names, which most uses are of, stay in the cache.
    texts: IndexMap<Cow<'a, [u8]>, Option<T>, FxBuildHasher>,
}

impl<'a, T: Copy> NameTable<'a, T> {
    /// A table for the names in `text_bytes` of text.
    pub fn new(text_bytes: usize) -> Self {
        let (sparse, texts) = Default::default();
        Self { dense: Vec::new(), dense_limit: text_bytes / 4, sparse, texts }
    }

    /// Empties the table for other text, in time that the length of that text bounds.
    pub fn reset(&mut self, text_bytes: usize) {
        self.dense.clear();
        self.dense_limit = text_bytes / 4;
        self.sparse = FxHashMap::default();
        self.texts.clear();
        self.texts.shrink_to(text_bytes);
    }

    #[inline(always)]
    pub fn get(&self, name: Name<'a>) -> Option<T> {
        match name {
            Name::Number(number) if let Some(&entry) = self.dense.get(number as usize) => entry,
            _ => self.get_hashed(name),
        }
    }

    #[inline(never)]
    fn get_hashed(&self, name: Name<'a>) -> Option<T> {
        match name {
            Name::Number(number) => *self.sparse.get(&number)?,
            _ => *self.texts.get(&name.text())?,
        }
    }

    #[inline(always)]
    pub fn entry(&mut self, name: Name<'a>) -> &mut Option<T> {
        match name {
            Name::Number(number) if (number as usize) < self.dense.len() => {
                &mut self.dense[number as usize]
            }
            _ => self.other_entry(name),
        }
    }

    #[inline(never)]
    fn other_entry(&mut self, name: Name<'a>) -> &mut Option<T> {
        match name {
            Name::Number(number) if (number as usize) < self.dense_limit => {
                self.dense.resize((number as usize + DENSE_STEP).min(self.dense_limit), None);
                &mut self.dense[number as usize]
            }
            Name::Number(number) => self.sparse.entry(number).or_default(),
            _ => self.texts.entry(name.text()).or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_same_however_it_is_written() {
        let mut table = NameTable::new(100);
        *table.entry(Name::quoted(br"\61b")) = Some("escaped");
        *table.entry(Name::Number(7)) = Some("low");
        *table.entry(Name::Number(u32::MAX)) = Some("huge");
        assert_eq!(table.get(Name::Text(b"ab")), Some("escaped"));
        assert_eq!(table.get(Name::quoted(br"a\62")), Some("escaped"));
        assert_eq!(table.get(Name::Number(7)), Some("low"));
        assert_eq!(table.get(Name::Number(u32::MAX)), Some("huge"));
        assert_eq!([table.get(Name::quoted(b"7")), table.get(Name::Number(8))], [None, None]);
    }
}
