//! Loads and stores. Where all lanes stay within one object, it is looked up once.

use super::Context;
use super::access::Pointer;
use super::execute::Group;
use super::partial_word::Transfer;
use super::thread::{Frame, Lane};
use super::warp::Warp;
use crate::error::Result;
use crate::memory::read_element;
use crate::program::{Access, Lanes, Slot, WARP_SIZE, lanes};
use crate::race::Effect;

/// Calls a function that is generic over the size of an element.
macro_rules! for_size {
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            _ => $function::<8>($($argument),*),
        }
    };
}

/// For each lane, where its access starts in some bytes.
type Offsets = [u32; WARP_SIZE];

impl<'m> Warp<'m> {
    pub fn load(
        &mut self,
        context: &mut Context<'m>,
        frame: &Frame<'m>,
        group: Group,
        access: &Access,
        signed: bool,
        targets: &[Slot],
    ) -> Result<()> {
        let (size, mut offsets) = (usize::from(access.element_bytes), [0; WARP_SIZE]);
        let Some(bytes) = self.span(context, frame, group, access, targets.len(), &mut offsets)
        else {
            return self.for_each_lane(group, |lane| {
                lane.load(context, access, signed, targets).or_else(|error| {
                    lane.retry(context, access, Transfer::Load { targets, signed }, error)
                })
            });
        };
        for (index, &target) in targets.iter().enumerate() {
            let values = &mut self.registers[frame.first_register + target as usize];
            for_size!(size, gather(values, &bytes[index * size..], &offsets, group.lanes, signed));
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        context: &mut Context<'m>,
        frame: &Frame<'m>,
        group: Group,
        access: &Access,
        sources: &[Slot],
    ) -> Result<()> {
        let (size, mut offsets) = (usize::from(access.element_bytes), [0; WARP_SIZE]);
        let Some(bytes) = self.span(context, frame, group, access, sources.len(), &mut offsets)
        else {
            return self.for_each_lane(group, |lane| {
                lane.store(context, access, sources)
                    .or_else(|error| lane.retry(context, access, Transfer::Store(sources), error))
            });
        };
        for (index, &source) in sources.iter().enumerate() {
            let values = &self.registers[frame.first_register + source as usize];
            for_size!(size, scatter(values, &mut bytes[index * size..], &offsets, group.lanes));
        }
        Ok(())
    }

    fn for_each_lane(
        &mut self,
        group: Group,
        mut transfer: impl FnMut(&mut Lane<'_, 'm>) -> Result<()>,
    ) -> Result<()> {
        lanes(group.lanes).try_for_each(|index| {
            let mut lane = self.lane(index);
            lane.frame.next = group.next;
            transfer(&mut lane).map_err(|error| lane.blame(error))
        })
    }

    /// The bytes from the lowest access of a group to the highest, if no lane needs a closer look.
    #[inline]
    fn span<'c>(
        &self,
        context: &'c mut Context<'m>,
        frame: &Frame,
        group: Group,
        access: &Access,
        elements: usize,
        offsets: &mut Offsets,
    ) -> Option<&'c mut [u8]> {
        if context.races.is_some() || group.lanes.is_power_of_two() {
            return None;
        }
        let (address, size) = (access.address, elements * usize::from(access.element_bytes));
        let first = group.lanes.trailing_zeros() as usize;
        let bases = &self.registers[frame.first_register + address.base as usize];
        let kept = address.space.address_mask();
        let mut addresses = *bases;
        // Lanes that take no part repeat the first.
        lanes(!group.lanes).for_each(|lane| addresses[lane] = bases[first]);
        let leader = bases[first].wrapping_add(address.offset) & kept;
        // Distances of less than 2 GiB are found with narrow vector code.
        let (mut below, mut above, mut far, mut bits) = (0, 0, 0, leader);
        for (offset, base) in offsets.iter_mut().zip(addresses) {
            let distance = (base.wrapping_add(address.offset) & kept).wrapping_sub(leader);
            (far, bits) = (far | distance.wrapping_add(1 << 31) >> 32, bits | distance);
            *offset = distance as u32;
        }
        if far != 0 || bits & (size as u64 - 1) != 0 {
            return None;
        }
        for &offset in &*offsets {
            (below, above) = (below.min(offset as i32), above.max(offset as i32));
        }
        offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(below as u32));
        let low = leader.checked_add_signed(below.into())?;
        let (start, length) =
            (Pointer { space: address.space, address: low }, above.abs_diff(below));
        let length = usize::try_from(length).ok()?.checked_add(size)?;
        let position = &self.threads[first].position;
        context.memory.span(position, start, length, access.purpose, offsets, size)
    }
}

#[inline]
fn gather<const SIZE: usize>(
    values: &mut Lanes,
    bytes: &[u8],
    offsets: &Offsets,
    active: u32,
    signed: bool,
) {
    let sign = u64::from(signed) << (8 * SIZE - 1);
    let read = |offset: u32| {
        let (mut element, offset) = ([0; 8], offset as usize);
        element[..SIZE].copy_from_slice(&bytes[offset..offset + SIZE]);
        (u64::from_le_bytes(element) ^ sign).wrapping_sub(sign)
    };
    if active == u32::MAX && bytes.len() == SIZE {
        values.fill(read(0));
    } else if active == u32::MAX {
        values.iter_mut().zip(offsets).for_each(|(value, &offset)| *value = read(offset));
    } else {
        lanes(active).for_each(|lane| values[lane] = read(offsets[lane]));
    }
}

#[inline]
fn scatter<const SIZE: usize>(values: &Lanes, bytes: &mut [u8], offsets: &Offsets, active: u32) {
    for lane in lanes(active) {
        let offset = offsets[lane] as usize;
        bytes[offset..offset + SIZE].copy_from_slice(&values[lane].to_le_bytes()[..SIZE]);
    }
}

#[inline]
fn extend(element: u64, size: usize, signed: bool) -> u64 {
    let unused = 64 - 8 * size;
    if signed { ((element << unused) as i64 >> unused) as u64 } else { element }
}

/// `.v8.b64` would be the widest access.
const WIDEST_ACCESS: usize = 128;

impl<'m> Lane<'_, 'm> {
    #[inline]
    fn load(
        &mut self,
        context: &mut Context<'m>,
        access: &Access,
        signed: bool,
        targets: &[Slot],
    ) -> Result<()> {
        let (size, pointer) = (usize::from(access.element_bytes), self.pointer(access.address));
        let total = size * targets.len();
        let (thread, registers, lane) = self.parts();
        let mut view = thread.view(&mut context.memory);
        let bytes = view.bytes(pointer, total, access.purpose)?;
        for (&target, element) in targets.iter().zip(bytes.chunks(size)) {
            registers[target as usize][lane] = extend(read_element(element), size, signed);
        }
        self.observe(context, pointer, total, access.ordering, Effect::Read)
    }

    #[inline]
    fn store(
        &mut self,
        context: &mut Context<'m>,
        access: &Access,
        sources: &[Slot],
    ) -> Result<()> {
        let (size, pointer) = (usize::from(access.element_bytes), self.pointer(access.address));
        let mut contents = [0; WIDEST_ACCESS + 8];
        for (index, &source) in sources.iter().enumerate() {
            contents[index * size..][..8].copy_from_slice(&self.get(source).to_le_bytes());
        }
        let (contents, watched) = (&contents[..size * sources.len()], context.races.is_some());
        let mut view = self.view(&mut context.memory);
        let bytes = view.bytes(pointer, contents.len(), access.purpose)?;
        let effect = if watched && bytes == contents { Effect::Rewrite } else { Effect::Write };
        bytes.copy_from_slice(contents);
        self.observe(context, pointer, contents.len(), access.ordering, effect)
    }
}
