//! Memory whose addresses are reserved apart from its storage. XLA allocates in no other way.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::{Out, put, slice};
use crate::host_memory::HostMemory;
use crate::state::{Driver, Handle, with_driver};
use crate::status::{Result, Status, require};

/// Linux gives a process no address in this range. None is reserved twice.
pub const ADDRESSES: Range<u64> = 0x8000_0000_0000..0xA000_0000_0000;
/// A GPU has 2 MiB, which would hide most accesses past the end of a buffer.
const GRANULARITY: u64 = 256;
const PINNED: u32 = 1;
const ON_DEVICE: [u32; 2] = [1, 0];
const READ_WRITE: u32 = 3;

#[repr(C)]
struct Properties {
    kind: u32,
    /// Only exporting itself is refused.
    exportable_as: u32,
    location: [u32; 2],
}

#[repr(C)]
struct AccessRights {
    location: [u32; 2],
    flags: u32,
}

struct Mapping {
    end: u64,
    handle: Handle,
    memory: HostMemory,
}

#[derive(Default)]
pub struct VirtualMemory {
    used_addresses: u64,
    /// The end of each reservation, by its start.
    reservations: BTreeMap<u64, u64>,
    /// Each piece of storage, with the number of handles to it.
    storage: HashMap<Handle, (HostMemory, usize)>,
    mappings: BTreeMap<u64, Mapping>,
}

impl Properties {
    fn check(properties: Option<&Self>) -> Result {
        match properties.ok_or(Status::INVALID_VALUE)? {
            Self { kind: PINNED, location: ON_DEVICE, .. } => Ok(()),
            Self { kind: PINNED, .. } => Err(Status::NOT_SUPPORTED.into()),
            _ => Err(Status::INVALID_VALUE.into()),
        }
    }
}

fn whole_granules(start: u64, size: u64) -> Result<Range<u64>> {
    require(size > 0 && (start | size).is_multiple_of(GRANULARITY))?;
    Ok(start..start.checked_add(size).ok_or(Status::INVALID_VALUE)?)
}

impl VirtualMemory {
    fn reserve(&mut self, size: u64, align: u64) -> Result<u64> {
        whole_granules(0, size)?;
        require(align == 0 || align.is_power_of_two())?;
        // The gap makes an overrun fault.
        let free = ADDRESSES.start + self.used_addresses + GRANULARITY;
        let start = free.next_multiple_of(align.max(GRANULARITY));
        let end = start.checked_add(size).filter(|&end| end <= ADDRESSES.end);
        let end = end.ok_or(Status::OUT_OF_MEMORY)?;
        self.used_addresses = end - ADDRESSES.start;
        self.reservations.insert(start, end);
        Ok(start)
    }

    fn is_unmapped(&self, range: &Range<u64>) -> bool {
        self.mappings.range(..range.end).next_back().is_none_or(|(_, last)| last.end <= range.start)
    }

    fn map(&mut self, range: Range<u64>, handle: Handle) -> Result {
        let reservation = self.reservations.range(..=range.start).next_back();
        require(reservation.is_some_and(|(_, &end)| range.end <= end) && self.is_unmapped(&range))?;
        let (storage, _) = self.storage.get(&handle).ok_or(Status::INVALID_VALUE)?;
        let memory =
            storage.share((range.end - range.start) as usize).ok_or(Status::INVALID_VALUE)?;
        self.mappings.insert(range.start, Mapping { end: range.end, handle, memory });
        Ok(())
    }

    /// Where the mappings start that make up just this range.
    fn tiling(&self, range: Range<u64>) -> Result<Vec<u64>> {
        let (mut starts, mut next) = (Vec::new(), range.start);
        while next < range.end {
            starts.push(next);
            next = self.mappings.get(&next).ok_or(Status::INVALID_VALUE)?.end;
        }
        require(next == range.end).map(|()| starts)
    }

    fn retain(&mut self, address: u64) -> Result<Handle> {
        let mapping = self.mappings.range(..=address).next_back().map(|(_, mapping)| mapping);
        let mapping =
            mapping.filter(|mapping| address < mapping.end).ok_or(Status::INVALID_VALUE)?;
        self.storage.entry(mapping.handle).or_insert_with(|| (mapping.memory.clone(), 0)).1 += 1;
        Ok(mapping.handle)
    }

    /// The bytes live on while they are mapped.
    fn release(&mut self, handle: Handle) -> Result {
        let (_, users) = self.storage.get_mut(&handle).ok_or(Status::INVALID_VALUE)?;
        *users -= 1;
        if *users == 0 {
            self.storage.remove(&handle);
        }
        Ok(())
    }
}

impl Driver {
    fn set_access(&mut self, range: Range<u64>, flags: u32) -> Result {
        if ![0, READ_WRITE].contains(&flags) {
            return Err(Status::NOT_SUPPORTED.because("memory cannot be made read-only"));
        }
        for start in self.virtual_memory.tiling(range)? {
            // It may have had no access so far.
            _ = self.gpu.free(start);
            if flags == READ_WRITE {
                let memory = self.virtual_memory.mappings[&start].memory.clone();
                self.gpu
                    .map(start, memory)
                    .map_err(|error| Status::OUT_OF_MEMORY.because(error))?;
            }
        }
        Ok(())
    }
}

exports! {
    fn cuMemGetAllocationGranularity(bytes: Out<u64>, properties: Option<&Properties>, option: u32) {
        require(properties.is_some() && option <= 1).and_then(|()| put(bytes, GRANULARITY))
    }

    fn cuMemAddressReserve(start: Out<u64>, size: u64, align: u64, _wish: u64, flags: u64) {
        require(flags == 0)?;
        with_driver(|driver| put(start, driver.virtual_memory.reserve(size, align)?))
    }

    fn cuMemAddressFree(start: u64, size: u64) {
        let range = whole_granules(start, size)?;
        with_driver(|Driver { virtual_memory: memory, .. }| {
            require(memory.reservations.get(&start) == Some(&range.end) && memory.is_unmapped(&range))?;
            memory.reservations.remove(&start);
            Ok(())
        })
    }

    fn cuMemCreate(out: Out<Handle>, size: u64, properties: Option<&Properties>, flags: u64) {
        require(flags == 0).and(whole_granules(0, size)).and(Properties::check(properties))?;
        with_driver(|driver| {
            let fits = size <= driver.gpu.available_bytes();
            let memory = fits.then(|| HostMemory::allocate(size as usize)).flatten();
            let (memory, handle) = (memory.ok_or(Status::OUT_OF_MEMORY)?, driver.new_handle());
            put(out, handle).map(|()| _ = driver.virtual_memory.storage.insert(handle, (memory, 1)))
        })
    }

    fn cuMemRetainAllocationHandle(handle: Out<Handle>, address: u64) {
        with_driver(|driver| put(handle, driver.virtual_memory.retain(address)?))
    }

    fn cuMemRelease(handle: Handle) {
        with_driver(|driver| driver.virtual_memory.release(handle))
    }

    fn cuMemMap(start: u64, size: u64, offset: u64, handle: Handle, flags: u64) {
        require(offset == 0 && flags == 0)?;
        with_driver(|driver| driver.virtual_memory.map(whole_granules(start, size)?, handle))
    }

    fn cuMemSetAccess(start: u64, size: u64, rights: *const AccessRights, count: usize) {
        let range = whole_granules(start, size)?;
        unsafe { slice(rights, count) }?.iter().try_for_each(|rights| {
            require(rights.location == ON_DEVICE)?;
            with_driver(|driver| driver.set_access(range.clone(), rights.flags))
        })
    }

    fn cuMemUnmap(start: u64, size: u64) {
        let range = whole_granules(start, size)?;
        with_driver(|driver| {
            driver.set_access(range.clone(), 0)?;
            driver.virtual_memory.mappings.extract_if(range, |_, _| true).for_each(drop);
            Ok(())
        })
    }
}
