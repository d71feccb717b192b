//! A buffer for text that comes in very short pieces.
//!
//! A copy of unknown length is a call that branches on that length. So a short piece is copied
//! with padding, in one move, and the padding is then cut off.

const SHORT_BYTES: usize = 16;

/// Each number below 1,000 as three digits, and then how many of those are leading zeros.
static THOUSAND: [[u8; 4]; 1000] = {
    let (mut table, mut number) = ([[0; 4]; 1000], 0);
    while number < 1000 {
        let [high, middle, low] =
            [(number / 100) as u8, (number / 10 % 10) as u8, (number % 10) as u8];
        let zeros = (number < 100) as u8 + (number < 10) as u8;
        table[number] = [b'0' + high, b'0' + middle, b'0' + low, zeros];
        number += 1;
    }
    table
};

/// Text of at most 16 bytes.
#[derive(Clone, Copy)]
pub(super) struct Short {
    padded: [u8; SHORT_BYTES],
    length: u8,
}

impl Short {
    pub const fn new(text: &str) -> Self {
        let mut padded = [0; SHORT_BYTES];
        padded.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { padded, length: text.len() as u8 }
    }
}

#[derive(Default)]
pub(super) struct Text(Vec<u8>);

impl Text {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    pub fn extend<const N: usize>(&mut self, pieces: [&str; N]) {
        pieces.into_iter().for_each(|piece| self.push(piece));
    }

    #[inline(always)]
    pub fn short(&mut self, text: &Short) {
        self.padded(&text.padded, text.length.into());
    }

    #[inline(always)]
    fn padded<const N: usize>(&mut self, padded: &[u8; N], length: usize) {
        let end = self.0.len() + length;
        self.0.extend_from_slice(padded);
        self.0.truncate(end);
    }

    #[inline(always)]
    pub fn number<T: itoa::Integer + TryInto<u32>>(&mut self, number: T) {
        match number.try_into() {
            Ok(number @ ..1000) => self.leading_digits(number),
            Ok(number @ ..1_000_000) => {
                self.leading_digits(number / 1000);
                self.padded(&THOUSAND[number as usize % 1000], 3);
            }
            _ => self.long_number(number),
        }
    }

    #[inline(always)]
    fn leading_digits(&mut self, number: u32) {
        let digits @ [.., zeros] = THOUSAND[number as usize];
        let shifted = u32::from_le_bytes(digits) >> (8 * zeros);
        self.padded(&shifted.to_le_bytes(), 3 - usize::from(zeros));
    }

    #[inline(never)]
    fn long_number(&mut self, number: impl itoa::Integer) {
        self.push(itoa::Buffer::new().format(number));
    }

    /// Eight hexadecimal digits.
    pub fn hexadecimal(&mut self, bits: u32) {
        let digit = |place: usize| b"0123456789ABCDEF"[(bits >> (28 - 4 * place)) as usize & 15];
        self.0.extend_from_slice(&std::array::from_fn::<_, 8, _>(digit));
    }

    pub fn into_string(self) -> String {
        // Only whole strings and digits were appended.
        String::from_utf8(self.0).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_as_the_standard_library_does() {
        // Each half of a short number takes every value.
        let halves = (0..=1000).flat_map(|half| [half, half * 1000, half * 1001]);
        for number in halves.chain([-1, u32::MAX.into(), i64::MIN, i64::MAX]) {
            let mut text = Text::default();
            text.number(number);
            assert_eq!(text.into_string(), number.to_string());
        }
    }
}
