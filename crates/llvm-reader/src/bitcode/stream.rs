//! LLVM's bitstream container: blocks that can be skipped, and the records in them.

use std::borrow::Cow;
use std::ops::Range;

use super::corrupt;
use crate::error::Result;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const SET_BLOCK_ID: u32 = 1;
/// Far more than LLVM uses. Literal fields take no bits, so without a bound records could be
/// any number of times larger than the input.
const ABBREVIATION_FIELDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Scalar {
    Fixed(u32),
    Variable(u32),
    Char6,
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Scalar(Scalar),
    Array(Scalar),
    Blob,
}

type Abbreviation = Box<[Field]>;

/// Where a block lies. It can be opened at any later time.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub id: u64,
    code_width: u32,
    start_byte: usize,
    end_byte: usize,
}

impl Span {
    pub fn bytes(self) -> usize {
        self.end_byte - self.start_byte
    }
}

#[derive(Default)]
pub(super) struct Record {
    pub code: u32,
    pub operands: Vec<u64>,
    /// Where in the stream its blob lies; empty without one.
    pub blob: Range<usize>,
}

pub(super) enum Entry {
    /// The caller's [`Record`] has been filled.
    Record,
    /// A nested block, which has been passed over.
    Block(Span),
}

pub(crate) struct Stream<'a> {
    bytes: Cow<'a, [u8]>,
    /// The abbreviations that every block with this index as its id starts with.
    shared: [Vec<Abbreviation>; 32],
    /// Where the first of those stands. It holds only for the blocks after it.
    shared_from_byte: usize,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { bytes: bytes.into(), shared: Default::default(), shared_from_byte: usize::MAX }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The blocks that follow the magic number at `start`, up to `end` or to trailing padding.
    pub(super) fn top_level(&self, start: usize, end: usize) -> Result<Vec<Span>> {
        let bytes = self.bytes.get(..end).ok_or_else(truncated)?;
        let mut bits = Bits { bytes, position: (start + 4) * 8 };
        let mut blocks = Vec::new();
        while bits.remaining() >= 64 && bits.fixed(2)? == ENTER_BLOCK {
            blocks.push(bits.skip_block()?);
        }
        Ok(blocks)
    }

    pub(super) fn open(&self, span: Span) -> Block<'_> {
        let bits = Bits { bytes: &self.bytes[..span.end_byte], position: span.start_byte * 8 };
        let shared = self
            .shared
            .get(span.id as usize)
            .filter(|_| span.start_byte > self.shared_from_byte)
            .map_or(&[][..], Vec::as_slice);
        Block { bits, code_width: span.code_width, shared, own: Vec::new() }
    }

    /// Calls `visit` with each record of a block, passing over the blocks in it.
    pub(super) fn for_each_record(
        &self,
        span: Span,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let (mut block, mut record) = (self.open(span), Record::default());
        while let Some(entry) = block.next(&mut record)? {
            if let Entry::Record = entry {
                visit(&record)?;
            }
        }
        Ok(())
    }

    /// Takes in the abbreviations of a `BLOCKINFO` block.
    pub(super) fn read_block_info(&mut self, span: Span) -> Result<()> {
        let mut bits = Bits { bytes: &self.bytes[..span.end_byte], position: span.start_byte * 8 };
        self.shared_from_byte = self.shared_from_byte.min(span.start_byte);
        let (mut record, mut described) = (Record::default(), usize::MAX);
        loop {
            match bits.fixed(span.code_width)? {
                END_BLOCK => return Ok(()),
                DEFINE_ABBREVIATION => {
                    let abbreviation = bits.abbreviation()?;
                    if let Some(list) = self.shared.get_mut(described) {
                        list.push(abbreviation);
                    }
                }
                UNABBREVIATED => {
                    bits.unabbreviated(&mut record)?;
                    if let (SET_BLOCK_ID, &[id]) = (record.code, &record.operands[..]) {
                        described = id as usize;
                    }
                }
                _ => return Err(corrupt("the block information is malformed")),
            }
        }
    }
}

/// A block being read.
pub(super) struct Block<'a> {
    bits: Bits<'a>,
    code_width: u32,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
}

impl Block<'_> {
    /// `None` at the end of the block.
    pub fn next(&mut self, record: &mut Record) -> Result<Option<Entry>> {
        loop {
            match self.bits.fixed(self.code_width)? {
                END_BLOCK => return Ok(None),
                ENTER_BLOCK => return Ok(Some(Entry::Block(self.bits.skip_block()?))),
                DEFINE_ABBREVIATION => {
                    self.own.push(self.bits.abbreviation()?);
                    continue;
                }
                UNABBREVIATED => self.bits.unabbreviated(record)?,
                id => {
                    let index = (id - FIRST_ABBREVIATION) as usize;
                    let own = || self.own.get(index - self.shared.len());
                    let fields = self.shared.get(index).or_else(own);
                    let fields = fields.ok_or_else(|| corrupt("an abbreviation is undefined"))?;
                    self.bits.abbreviated(fields, record)?;
                }
            }
            return Ok(Some(Entry::Record));
        }
    }
}

/// A position in `bytes`, never past their end.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

#[cold]
fn truncated() -> crate::error::Fault {
    corrupt("it ends too early")
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    #[inline]
    fn remaining(&self) -> usize {
        (self.bytes.len() * 8).saturating_sub(self.position)
    }

    /// `width` is at most 32.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> Result<u64> {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => self.last_word(width)?,
        };
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(value)
    }

    #[cold]
    fn last_word(self, width: u32) -> Result<u64> {
        if self.remaining() < width as usize {
            return Err(truncated());
        }
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        Ok(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }

    /// A number in chunks of `width` bits, from 2 to 32, whose top bit says that more follow.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        while shift < 64 {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        Err(corrupt("a number has over 64 bits"))
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar) -> Result<u64> {
        match scalar {
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Variable(width) => self.variable(width),
            Scalar::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
        }
    }

    /// A length, and that many scalars. Each takes at least a bit, so the input bounds them.
    #[inline(always)]
    fn array(&mut self, element: Scalar, values: &mut Vec<u64>) -> Result<()> {
        // A copy stays in registers.
        let mut bits = *self;
        for _ in 0..bits.variable(6)? {
            values.push(bits.scalar(element)?);
        }
        *self = bits;
        Ok(())
    }

    /// Moves past `length` bytes that start and end on a multiple of four.
    fn aligned_bytes(&mut self, length: u64) -> Result<Range<usize>> {
        let start = self.position.next_multiple_of(32) / 8;
        let end = start.saturating_add(length.try_into().unwrap_or(usize::MAX));
        if end > self.bytes.len() {
            return Err(truncated());
        }
        self.position = end.next_multiple_of(4) * 8;
        Ok(start..end)
    }

    fn skip_block(&mut self) -> Result<Span> {
        let (id, code_width) = (self.variable(8)?, self.variable(4)?);
        self.aligned_bytes(0)?;
        let words = self.fixed(32)?;
        let Range { start: start_byte, end: end_byte } = self.aligned_bytes(words * 4)?;
        match code_width {
            2..=32 => Ok(Span { id, code_width: code_width as u32, start_byte, end_byte }),
            _ => Err(corrupt("a block's header is malformed")),
        }
    }

    fn unabbreviated(&mut self, record: &mut Record) -> Result<()> {
        record.code = self.variable(6)?.try_into().unwrap_or(u32::MAX);
        record.operands.clear();
        record.blob = 0..0;
        self.array(Scalar::Variable(6), &mut record.operands)
    }

    fn abbreviated(&mut self, fields: &[Field], record: &mut Record) -> Result<()> {
        record.operands.clear();
        record.blob = 0..0;
        let code = match fields.first() {
            Some(&Field::Literal(code)) => code,
            Some(&Field::Scalar(scalar)) => self.scalar(scalar)?,
            _ => return Err(corrupt("a record has no code")),
        };
        record.code = code.try_into().unwrap_or(u32::MAX);
        for &field in &fields[1..] {
            match field {
                Field::Literal(value) => record.operands.push(value),
                Field::Scalar(scalar) => record.operands.push(self.scalar(scalar)?),
                Field::Array(element) => self.array(element, &mut record.operands)?,
                Field::Blob => {
                    let length = self.variable(6)?;
                    record.blob = self.aligned_bytes(length)?;
                }
            }
        }
        Ok(())
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let malformed = || corrupt("an abbreviation is malformed");
        let count = self.variable(5)?;
        if count > ABBREVIATION_FIELDS {
            return Err(malformed());
        }
        let (mut fields, mut in_array) = (Vec::new(), false);
        for _ in 0..count {
            let field = match self.fixed(1)? {
                1 => Field::Literal(self.variable(8)?),
                _ => match self.fixed(3)? {
                    encoding @ (1 | 2) => match (encoding, self.variable(5)?) {
                        (_, 0) => Field::Literal(0),
                        (1, width @ ..=32) => Field::Scalar(Scalar::Fixed(width as u32)),
                        (2, width @ 2..=32) => Field::Scalar(Scalar::Variable(width as u32)),
                        _ => return Err(malformed()),
                    },
                    3 => {
                        in_array = true;
                        continue;
                    }
                    4 => Field::Scalar(Scalar::Char6),
                    5 => Field::Blob,
                    _ => return Err(malformed()),
                },
            };
            fields.push(match (std::mem::take(&mut in_array), field) {
                (false, field) => field,
                (true, Field::Scalar(element)) => Field::Array(element),
                (true, _) => return Err(malformed()),
            });
        }
        Ok(fields.into())
    }
}
