//! A stack of objects with gaps between them: shared, local, constant or parameter memory.

use std::ops::Range;

use super::{Space, UNINITIALISED};
use crate::error::{Result, fail};

/// Bytes after each object that no access may touch.
const GAP: u64 = 32;
/// More than any GPU has of these spaces, gaps included.
const LIMIT: u64 = 1 << 20;

#[derive(Clone)]
pub struct Segment {
    space: Space,
    bytes: Vec<u8>,
    /// Offsets into `bytes`, in order.
    objects: Vec<Range<u32>>,
}

impl Segment {
    pub fn new(space: Space) -> Self {
        Self { space, bytes: Vec::new(), objects: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The address that the next object would get. Apart from the first of shared memory, which is
    /// at zero, no object is better aligned than it asks to be.
    pub fn next_address(&self, align: u32) -> u64 {
        let align = u64::from(align);
        match self.top() {
            0 => 0,
            top => top.next_multiple_of(align) | align,
        }
    }

    /// Adds an uninitialised object and returns its address.
    pub fn push(&mut self, size: u64, align: u32) -> Result<u64> {
        let address = self.next_address(align);
        let start = address - self.space.range().start;
        let end = start.saturating_add(size);
        if end > LIMIT {
            fail!(ResourceLimit, "more than {LIMIT} bytes of {} memory are needed", self.space);
        }
        self.bytes.resize((end + GAP) as usize, UNINITIALISED);
        self.objects.push(start as u32..end as u32);
        Ok(address)
    }

    /// Adds an object with the given contents and returns its address.
    pub fn push_bytes(&mut self, contents: &[u8], align: u32) -> Result<u64> {
        let address = self.push(contents.len() as u64, align)?;
        let start = (address - self.space.range().start) as usize;
        self.bytes[start..][..contents.len()].copy_from_slice(contents);
        Ok(address)
    }

    /// The address above every object.
    pub fn top(&self) -> u64 {
        self.space.range().start + self.bytes.len() as u64
    }

    /// Frees the objects that were added since `top` was the top.
    pub fn pop_to(&mut self, top: u64) {
        let size = top.saturating_sub(self.space.range().start);
        self.objects.truncate(self.objects.partition_point(|object| u64::from(object.end) < size));
        self.bytes.truncate(size as usize);
    }

    /// The offset of some bytes from the start of the space, if they lie within one object.
    #[inline]
    pub fn offset(&self, address: u64, size: usize) -> Option<usize> {
        let start = u32::try_from(address.checked_sub(self.space.range().start)?).ok()?;
        let index = self.objects.partition_point(|object| object.start <= start).checked_sub(1)?;
        (self.objects[index].end.checked_sub(start)? as usize >= size).then_some(start as usize)
    }

    /// The bytes at an address, if they lie within one object.
    #[inline]
    pub fn get(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        let offset = self.offset(address, size)?;
        Some(&mut self.bytes[offset..offset + size])
    }

    /// All bytes, gaps included.
    pub fn contents(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of all objects.
    pub fn object_bytes(&self) -> u32 {
        self.objects.iter().map(|object| object.end - object.start).sum()
    }
}
