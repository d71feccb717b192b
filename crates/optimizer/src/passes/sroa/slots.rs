//! Cutting objects into slots, so that no access starts or ends inside one.

use std::ops::Range;

use ptxc_ir::{Body, Context, Op, Type, Types};

use crate::analysis::survey::{Obstacle, Place, Shape, Survey};

/// The bytes of objects with mixed accesses that one round takes on.
const TOTAL_BYTES: usize = 1 << 24;
/// How often cuts are handed back and forth between objects that are copied to each other.
const COPY_SWEEPS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub offset: u32,
    pub size: u32,
    pub ty: Type,
}

pub(super) struct Slots {
    pub all: Vec<Slot>,
    /// Where the slots of each object start, and last where they all end.
    starts: Vec<u32>,
}

/// What the accesses say of one byte.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Byte {
    starts_slot: bool,
    is_used: bool,
    /// The smallest type that is accessed from here, or `void`.
    ty: Type,
}

impl Slots {
    pub fn new(context: &Context, body: &Body, survey: &mut Survey) -> Self {
        let types = &context.types;
        let (mut first_bytes, mut total) = (Vec::with_capacity(survey.objects.len()), 0);
        for object in &mut survey.objects {
            let is_cut = object.is_promoted() && object.is_read && object.shape == Shape::Mixed;
            if is_cut && total > TOTAL_BYTES {
                object.obstruct(Obstacle::TooLarge, object.address);
            }
            first_bytes.push((is_cut && total <= TOTAL_BYTES).then_some(total));
            total += if is_cut && total <= TOTAL_BYTES { object.size as usize + 1 } else { 0 };
        }
        let bytes = mark_bytes(types, body, survey, &first_bytes, total);
        let mut slots = Self { all: Vec::new(), starts: vec![0] };
        for (object, first) in survey.objects.iter().zip(first_bytes) {
            if let Some(first) = first {
                let is_wide = matches!(body[object.address].op, Op::Alloca { align, .. } if align.bytes() >= 8);
                slots.cut(
                    types,
                    &bytes[first..][..object.size as usize],
                    if is_wide { 8 } else { 4 },
                );
            } else if let (Shape::Uniform(ty), true) =
                (object.shape, object.is_promoted() && object.is_read)
            {
                slots.all.push(Slot { offset: 0, size: types.store_size(ty) as u32, ty });
            }
            slots.starts.push(slots.all.len() as u32);
        }
        slots
    }

    /// The indices of an object's slots.
    pub fn of_object(&self, object: usize) -> Range<usize> {
        self.starts[object] as usize..self.starts[object + 1] as usize
    }

    /// The indices of the slots that hold any of the `size` bytes at `place`.
    #[inline]
    pub fn covering(&self, place: Place, size: u64) -> Range<usize> {
        let object = place.object as usize;
        let first = self.starts[object] as usize;
        let slots = &self.all[first..self.starts[object + 1] as usize];
        let start = u64::from(place.offset as u32);
        let from = slots.partition_point(|slot| u64::from(slot.offset + slot.size) <= start);
        let to = slots.partition_point(|slot| u64::from(slot.offset) < start.saturating_add(size));
        first + from..first + if size == 0 { from } else { to }
    }

    /// Bytes that are only ever copied go in integers of up to `word` bytes.
    fn cut(&mut self, types: &Types, bytes: &[Byte], word: usize) {
        let mut offset = 0;
        while let Some(byte) = bytes.get(offset) {
            let room = 1 + bytes[offset + 1..]
                .iter()
                .take(16)
                .take_while(|byte| !byte.starts_slot)
                .count();
            let (size, ty) = if types.bits(byte.ty) as usize == 8 * room && room <= 16 {
                (room, byte.ty)
            } else {
                let size = 1 << room.ilog2().min((offset | word).trailing_zeros());
                (size, Type::int(8 * size as u32))
            };
            if byte.is_used {
                self.all.push(Slot { offset: offset as u32, size: size as u32, ty });
            }
            offset += size;
        }
    }
}

fn mark_bytes(
    types: &Types,
    body: &Body,
    survey: &Survey,
    first_bytes: &[Option<usize>],
    total: usize,
) -> Vec<Byte> {
    let mut bytes = vec![Byte { starts_slot: false, is_used: false, ty: Type::VOID }; total];
    let start_of = |place: Place| Some(first_bytes[place.object as usize]? + place.offset as usize);
    let mut copies = Vec::new();
    for (index, access) in survey.accesses.iter().enumerate() {
        let Some(start) = start_of(access.place) else { continue };
        let (instruction, size) = (access.instruction, access.size as usize);
        match body[instruction].op {
            Op::Load(_) => mark_value(types, &mut bytes[start..], body[instruction].ty),
            Op::Store(_) => {
                mark_value(types, &mut bytes[start..], body[body.operands(instruction)[1]].ty)
            }
            Op::MemCopy { .. } | Op::MemSet(_) => {
                mark_range(&mut bytes[start..], size);
                let source = survey.accesses[..index]
                    .last()
                    .filter(|source| source.instruction == instruction);
                copies.extend(
                    source
                        .and_then(|source| start_of(source.place))
                        .map(|from| (from, start, size)),
                );
            }
            _ => {}
        }
    }
    for _ in 0..COPY_SWEEPS {
        let mut changed = false;
        for &(from, to, size) in copies.iter().chain(copies.iter().rev()) {
            for (a, b) in (from..from + size).zip(to..) {
                if bytes[a] != bytes[b] {
                    let starts_slot = bytes[a].starts_slot || bytes[b].starts_slot;
                    let merged = Byte {
                        starts_slot,
                        is_used: true,
                        ty: better_type(types, bytes[a].ty, bytes[b].ty),
                    };
                    (bytes[a], bytes[b], changed) = (merged, merged, true);
                }
            }
        }
        if !changed {
            break;
        }
    }
    bytes
}

fn mark_range(bytes: &mut [Byte], size: usize) {
    (bytes[0].starts_slot, bytes[size].starts_slot) = (true, true);
    bytes[..size].iter_mut().for_each(|byte| byte.is_used = true);
}

/// Marks each member of an aggregate, and each register of a vector. The recursion is as deep as
/// types nest.
fn mark_value(types: &Types, bytes: &mut [Byte], ty: Type) {
    let size = types.store_size(ty) as usize;
    let lane_bits = types.element_bits(ty);
    if size == 0 {
    } else if ty.is_aggregate() {
        types
            .members(ty)
            .for_each(|(member, offset)| mark_value(types, &mut bytes[offset as usize..], member));
    } else if ty.is_vector() && lane_bits.is_multiple_of(8) && (size > 4 || lane_bits >= 32) {
        let is_packed = matches!(lane_bits, 8 | 16) && size.is_multiple_of(4);
        let part =
            if is_packed { Type::vector(ty.element(), 32 / lane_bits) } else { ty.element() };
        (0..size)
            .step_by(types.store_size(part) as usize)
            .for_each(|at| mark_value(types, &mut bytes[at..], part));
    } else {
        mark_range(bytes, size);
        bytes[0].ty = better_type(types, bytes[0].ty, ty);
    }
}

/// The smaller type; of two with one size, the one that says more about the contents.
fn better_type(types: &Types, a: Type, b: Type) -> Type {
    let rank = |ty: Type| {
        (ty == Type::VOID, types.store_size(ty), !ty.has_ptr_lanes(), !ty.has_float_lanes(), ty)
    };
    if a == b || rank(a) < rank(b) { a } else { b }
}
