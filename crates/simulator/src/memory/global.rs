//! Global memory: buffers, module variables, the heap, and mapped memory of the host.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{DerefMut, Range};

use super::{Purpose, Space, UNINITIALISED};
use crate::error::{Error, ErrorKind, Result, fail};

/// Above every address of the host, whose memory is mapped where it lies.
pub const FIRST_ADDRESS: u64 = 1 << 48;
/// Each allocation has this many address bits to itself, so finding it takes a shift.
const SLOT_BITS: u32 = 34;
const LARGEST_ALLOCATION: u64 = 1 << (SLOT_BITS - 1);
const MAX_ALLOCATIONS: usize = 1 << 22;
/// A freed slot rests until this many others are free, so that a use after the free faults.
const RESTING_SLOTS: usize = 1 << 18;
/// The CUDA driver's default heap size.
const HEAP_BYTES: u64 = 8 << 20;

pub type Storage = Box<dyn DerefMut<Target = [u8]> + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Buffer,
    Heap,
    Mapped,
    Freed,
}

struct Allocation {
    address: u64,
    bytes: Storage,
    /// A bit for each byte that this launch has written, and one for each that it has read
    /// non-coherently. Empty until it does either.
    history: Vec<[u64; 2]>,
    kind: Kind,
}

pub struct GlobalMemory {
    allocations: Vec<Allocation>,
    /// The slot of each mapping, by its address.
    mapped: BTreeMap<u64, usize>,
    freed_slots: VecDeque<usize>,
    slots_with_history: Vec<usize>,
    limit: u64,
    used_bytes: u64,
    used_heap_bytes: u64,
}

impl GlobalMemory {
    pub fn new(limit: u64) -> Self {
        Self {
            allocations: Vec::new(),
            mapped: BTreeMap::new(),
            freed_slots: VecDeque::new(),
            slots_with_history: Vec::new(),
            limit,
            used_bytes: 0,
            used_heap_bytes: 0,
        }
    }

    pub fn available_bytes(&self) -> u64 {
        self.limit - self.used_bytes
    }

    pub fn allocate(&mut self, size: usize, fill: u8, align: u32) -> Result<u64> {
        let slot = self.free_slot()?;
        let bytes = self.reserve(size, fill)?;
        // Starting just below a 4 GiB boundary shows a carry that address arithmetic has lost.
        let address = FIRST_ADDRESS + ((slot as u64) << SLOT_BITS) + (1 << 32) - u64::from(align);
        self.allocations[slot] =
            Allocation { address, bytes, history: Vec::new(), kind: Kind::Buffer };
        Ok(address)
    }

    pub fn map(&mut self, address: u64, bytes: Storage) -> Result<()> {
        let end = address.saturating_add(bytes.len() as u64);
        let before = self.mapped.range(..end).next_back();
        let overlaps = before.is_some_and(|(_, &slot)| self.range(slot).end > address);
        let is_usable = address > 0 && address < end && end <= FIRST_ADDRESS;
        if overlaps || !is_usable || Space::windows_overlap(address..end) {
            fail!(OutOfBounds, "{address:#x}..{end:#x} is empty, in use, or not the host's");
        }
        let slot = self.free_slot()?;
        self.allocations[slot] =
            Allocation { address, bytes, history: Vec::new(), kind: Kind::Mapped };
        self.mapped.insert(address, slot);
        Ok(())
    }

    fn free_slot(&mut self) -> Result<usize> {
        if self.freed_slots.len() > RESTING_SLOTS
            && let Some(slot) = self.freed_slots.pop_front()
        {
            return Ok(slot);
        }
        if self.allocations.len() >= MAX_ALLOCATIONS {
            fail!(ResourceLimit, "more than {MAX_ALLOCATIONS} allocations of global memory");
        }
        self.allocations.push(Allocation::freed(0));
        Ok(self.allocations.len() - 1)
    }

    /// Gives `size` zero bytes to a variable, in place of those that it had.
    pub fn define(&mut self, address: u64, size: u32) -> Result<&mut [u8]> {
        let bytes = self.reserve(size as usize, 0)?;
        let allocation = &mut self.allocations[Self::own_slot(address)];
        self.used_bytes -= std::mem::replace(&mut allocation.bytes, bytes).len() as u64;
        Ok(&mut allocation.bytes)
    }

    fn reserve(&mut self, size: usize, fill: u8) -> Result<Storage> {
        if size as u64 > self.available_bytes().min(LARGEST_ALLOCATION) {
            fail!(ResourceLimit, "{size} bytes do not fit in {} of global memory", self.limit);
        }
        self.used_bytes += size as u64;
        Ok(Box::new(vec![fill; size]))
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        if self.release(address, &[Kind::Buffer, Kind::Mapped]).is_none() {
            fail!(OutOfBounds, "no live buffer starts at {address:#x}");
        }
        Ok(())
    }

    /// Returns null when the heap is full.
    pub fn malloc(&mut self, size: u64) -> Result<u64> {
        if size > HEAP_BYTES - self.used_heap_bytes {
            return Ok(0);
        }
        let address = self.allocate(size as usize, UNINITIALISED, 16)?;
        self.used_heap_bytes += size;
        self.allocations[Self::own_slot(address)].kind = Kind::Heap;
        Ok(address)
    }

    pub fn free_on_heap(&mut self, address: u64) -> Result<()> {
        match self.release(address, &[Kind::Heap]) {
            Some(size) => self.used_heap_bytes -= size,
            None if address == 0 => {}
            None => fail!(UndefinedBehavior, "`free` of {address:#x}, which is no live heap block"),
        }
        Ok(())
    }

    /// Returns the size of the allocation that started at the address.
    fn release(&mut self, address: u64, kinds: &[Kind]) -> Option<u64> {
        let slot = self.slot(address)?;
        let allocation = &mut self.allocations[slot];
        if allocation.address != address || !kinds.contains(&allocation.kind) {
            return None;
        }
        let size = std::mem::replace(allocation, Allocation::freed(address)).bytes.len() as u64;
        if self.mapped.remove(&address).is_none() {
            self.used_bytes -= size;
        }
        self.freed_slots.push_back(slot);
        Some(size)
    }

    pub fn allocation_at(&self, address: u64) -> Option<Range<u64>> {
        Some(self.range(self.slot(address)?)).filter(|range| range.contains(&address))
    }

    fn range(&self, slot: usize) -> Range<u64> {
        let Allocation { address, bytes, .. } = &self.allocations[slot];
        *address..address + bytes.len() as u64
    }

    pub fn read(&self, address: u64, size: usize) -> Result<&[u8]> {
        let found = self.slot(address).and_then(|slot| {
            let allocation = &self.allocations[slot];
            allocation.bytes.get(allocation.offset(address)..)?.get(..size)
        });
        found.ok_or_else(|| self.out_of_bounds(address, size, Purpose::Read))
    }

    pub fn write(&mut self, address: u64, size: usize) -> Result<&mut [u8]> {
        if self.get(address, size).is_none() {
            return Err(self.out_of_bounds(address, size, Purpose::Write));
        }
        Ok(self.get(address, size).unwrap_or_default())
    }

    /// The bytes at an address, if they lie within one allocation.
    #[inline]
    pub fn get(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        let slot = self.slot(address)?;
        let allocation = &mut self.allocations[slot];
        let offset = allocation.offset(address);
        allocation.bytes.get_mut(offset..)?.get_mut(..size)
    }

    pub fn forget_history(&mut self) {
        for slot in self.slots_with_history.drain(..) {
            self.allocations[slot].history = Vec::new();
        }
    }

    /// Notes writes or non-coherent reads of `size` bytes, at offsets from an address, which all
    /// lie in its allocation. Returns whether none of the bytes has seen the other kind.
    #[inline]
    pub fn stays_coherent(
        &mut self,
        address: u64,
        offsets: &[u32],
        size: usize,
        writes: bool,
    ) -> bool {
        const BITS: usize = u64::BITS as usize;
        let Some(slot) = self.slot(address) else { return true };
        let allocation = &mut self.allocations[slot];
        if allocation.history.is_empty() {
            allocation.history = vec![[0; 2]; allocation.bytes.len().div_ceil(BITS)];
            self.slots_with_history.push(slot);
        }
        let (first, mut conflicts) = (allocation.offset(address), 0);
        // Neighbouring lanes mostly access the same bytes, or the next ones.
        for run in offsets.chunk_by(|a, b| b.wrapping_sub(*a) as usize <= size && a <= b) {
            let (mut start, end) =
                (first + run[0] as usize, first + run[run.len() - 1] as usize + size);
            while start < end {
                let length = (end - start).min(BITS - start % BITS);
                let bytes = u64::MAX >> (BITS - length) << (start % BITS);
                let history = &mut allocation.history[start / BITS];
                history[usize::from(writes)] |= bytes;
                conflicts |= history[0] & history[1];
                start += length;
            }
        }
        conflicts == 0
    }

    #[inline]
    fn own_slot(address: u64) -> usize {
        ((address - FIRST_ADDRESS) >> SLOT_BITS) as usize
    }

    /// The only slot that can hold an address.
    #[inline]
    fn slot(&self, address: u64) -> Option<usize> {
        if address < FIRST_ADDRESS {
            return self.mapped.range(..=address).next_back().map(|(_, &slot)| slot);
        }
        Some(Self::own_slot(address)).filter(|&slot| slot < self.allocations.len())
    }

    #[cold]
    pub fn out_of_bounds(&self, address: u64, size: usize, purpose: Purpose) -> Error {
        let allocation = self.slot(address).map(|slot| &self.allocations[slot]);
        let is_near = |allocation: &&Allocation| {
            let distance = address.abs_diff(allocation.address);
            address >= FIRST_ADDRESS || distance < 2 * allocation.bytes.len() as u64
        };
        let place = match allocation.filter(is_near) {
            Some(Allocation { kind: Kind::Freed, .. }) => "in a freed allocation".to_owned(),
            Some(allocation) => {
                let offset = allocation.offset(address) as isize;
                format!("offset {offset} of a {}-byte allocation", allocation.bytes.len())
            }
            None => "in no allocation".to_owned(),
        };
        ErrorKind::OutOfBounds
            .error(format!("out-of-bounds {size}-byte global {purpose} at {address:#x}, {place}"))
    }
}

impl Allocation {
    fn freed(address: u64) -> Self {
        Self { address, bytes: Box::new(Vec::new()), history: Vec::new(), kind: Kind::Freed }
    }

    #[inline]
    fn offset(&self, address: u64) -> usize {
        address.wrapping_sub(self.address) as usize
    }
}
