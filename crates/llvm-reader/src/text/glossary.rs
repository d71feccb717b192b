//! Remembers what keywords mean. One look-up here is quicker than finding the end of a word and
//! matching it, and has no branch that depends on the word.

use super::scanner::Scanner;

const PLACE_BITS: u32 = 8;
/// Spreads a word of text over the high bits of the product.
pub(super) const HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// The latest answers of a function from words to their meanings.
pub(super) struct Glossary<T> {
    /// Each is a word with the blank after it, and then zeros.
    entries: Box<[(u128, Option<T>); 1 << PLACE_BITS]>,
    meaning: fn(&[u8]) -> Option<T>,
}

impl<T: Copy> Glossary<T> {
    pub fn new(meaning: fn(&[u8]) -> Option<T>) -> Self {
        Self { entries: Box::new([(0, None); _]), meaning }
    }

    /// Reads the word here if it has a meaning.
    #[inline(always)]
    pub fn eat(&mut self, scanner: &mut Scanner) -> Option<T> {
        let (meaning, length) = self.peek(scanner)?;
        scanner.advance(length);
        Some(meaning)
    }

    /// The meaning and the length of the word here.
    #[inline(always)]
    pub fn peek(&mut self, scanner: &Scanner) -> Option<(T, usize)> {
        let (text, length) = scanner.ahead().map_or((0, 0), through_blank);
        let hash = (text as u64 ^ (text >> 64) as u64).wrapping_mul(HASH_FACTOR);
        let place = (hash >> (64 - PLACE_BITS)) as usize;
        match self.entries[place] {
            (known, meaning) if known == text && text != 0 => Some((meaning?, length)),
            _ => self.learn(scanner.peek_word(), place, text, length),
        }
    }

    #[cold]
    fn learn(
        &mut self,
        word: &[u8],
        place: usize,
        text: u128,
        length: usize,
    ) -> Option<(T, usize)> {
        let meaning = (self.meaning)(word);
        // `text` must hold all of the word, and give its length if that is needed.
        if word.len() < size_of_val(&text) && (meaning.is_none() || word.len() == length) {
            self.entries[place] = (text, meaning);
        }
        Some((meaning?, word.len()))
    }
}

/// The bytes up to and with the first blank or control character, and how many come before it.
#[inline(always)]
fn through_blank(bytes: &[u8; 16]) -> (u128, usize) {
    let each = |byte: u8| u128::from_le_bytes([byte; 16]);
    let bytes = u128::from_le_bytes(*bytes);
    let blanks = bytes.wrapping_sub(each(b' ' + 1)) & !bytes & each(0x80);
    (bytes & (blanks ^ blanks.wrapping_sub(1)), blanks.trailing_zeros() as usize / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_start_alike_keep_their_own_meanings() {
        let words = ["add", "add.", "ad", "sixteen_letters_", "sixteen_letters_more", "add"];
        let text = words.repeat(2).join(" ");
        let mut scanner = Scanner::new(text.as_bytes());
        let mut lengths = Glossary::new(|word| Some(word.len()));
        for word in words.repeat(2) {
            assert_eq!(lengths.eat(&mut scanner), Some(word.len()));
        }
        assert!(scanner.is_at_end());
    }

    #[test]
    fn a_word_ends_before_punctuation() {
        let mut scanner = Scanner::new(b"add,b add,b and enough to fill a key");
        let mut lengths = Glossary::new(|word| Some(word.len()));
        for _ in 0..2 {
            assert_eq!(lengths.eat(&mut scanner), Some(3));
            assert!(scanner.eat(b',') && scanner.eat_word("b"));
        }
    }
}
