//! Bulk and tensor copies, `st.async` and `red.async`. Each happens only when a thread waits for
//! its group, or tests its `mbarrier`.

use rustc_hash::FxHashMap;

use super::access::Pointer;
use super::copies::MAX_PENDING;
use super::thread::Lane;
use super::{BYTES_PER_STEP, Context};
use crate::error::{Result, fail};
use crate::float::{Format, Rounding};
use crate::mbarrier;
use crate::memory::{Purpose, read_element};
use crate::program::{Address, BulkCopy, BulkData, Ordering, Slot, lanes};
use crate::race::{Channel, Effect, Location};
use crate::reduction::Reducer;
use crate::tensor_map::{CHUNK_BYTES, TensorMap, swizzle};
use crate::types::Type;

/// More than any block's shared memory, which is one end of every copy.
const LARGEST_COPY: u64 = 1 << 20;
const TENSOR_MAP_ALIGN: u64 = 64;
const BOX_ALIGN: u64 = 128;

type Chunk = [u8; CHUNK_BYTES as usize];

/// The copies in flight, by the `mbarrier` that counts their bytes.
pub type SignalledCopies = FxHashMap<Location, Vec<Transfer>>;

#[derive(Clone, Copy)]
enum Source {
    Memory(Pointer),
    Bytes(Chunk),
}

/// At most one chunk.
#[derive(Clone, Copy)]
struct Piece {
    to: Pointer,
    from: Source,
    size: usize,
}

#[derive(Clone, Copy)]
enum Update {
    Replace,
    RoundToTf32,
    Reduce(Reducer),
}

#[derive(Clone)]
pub struct Transfer {
    pieces: Vec<Piece>,
    update: Update,
}

impl<'m> Lane<'_, 'm> {
    pub fn start_bulk_copy(&mut self, context: &mut Context<'m>, copy: &BulkCopy) -> Result<()> {
        let transfer = self.plan(context, copy)?;
        context.spend(transfer.pieces.len() * CHUNK_BYTES as usize / BYTES_PER_STEP)?;
        let Some(mbarrier) = copy.mbarrier.map(|address| self.pointer(address)) else {
            self.check(context, &transfer)?;
            return self.bulk_copies.push(transfer);
        };
        let Some(mask) = copy.multicast else { return self.signal(context, transfer, mbarrier) };
        for rank in lanes((self.get(mask) as u16).into()) {
            let mut transfer = transfer.clone();
            transfer.pieces.iter_mut().for_each(|piece| piece.to = piece.to.in_block(rank as u64));
            self.signal(context, transfer, mbarrier.in_block(rank as u64))?;
        }
        Ok(())
    }

    fn plan(&mut self, context: &mut Context<'m>, copy: &BulkCopy) -> Result<Transfer> {
        let update = |element: Option<Type>| match copy.reduction.zip(element) {
            None => Ok(Update::Replace),
            Some((operation, element)) => match Reducer::new(operation, element) {
                Some(reducer) => Ok(Update::Reduce(reducer)),
                None => fail!(Unsupported, "a copy cannot `{operation}` elements of this type"),
            },
        };
        match copy.data {
            BulkData::Range { to, from, size, element } => {
                let (to, from) = (self.absolute(context, to)?, self.absolute(context, from)?);
                let size = u64::from(self.get(size) as u32);
                if (to.address | from.address | size) % CHUNK_BYTES != 0 {
                    fail!(Misaligned, "a bulk copy's addresses and size are multiples of 16");
                }
                let pieces =
                    (0..checked_size(size)?).step_by(size_of::<Chunk>()).map(|offset| Piece {
                        to: to.plus(offset),
                        from: Source::Memory(from.plus(offset)),
                        size: size_of::<Chunk>(),
                    });
                Ok(Transfer { pieces: pieces.collect(), update: update(element)? })
            }
            BulkData::Registers { to, ref sources, element } => {
                let (mut bytes, width) = (Chunk::default(), element.bytes() as usize);
                for (part, &slot) in bytes.chunks_mut(width).zip(sources) {
                    part.copy_from_slice(&self.get(slot).to_le_bytes()[..width]);
                }
                let (to, size) = (self.absolute(context, to)?, width * sources.len());
                self.view(&mut context.memory).bytes(to, size, Purpose::SharedOnly)?;
                let pieces = vec![Piece { to, from: Source::Bytes(bytes), size }];
                Ok(Transfer { pieces, update: update(Some(element))? })
            }
            BulkData::Tensor { map, ref corner, shared, loads } => {
                let map = self.read_tensor_map(context, map)?;
                let element = map.check()?;
                let shared = self.absolute(context, shared)?;
                let pieces = self.box_pieces(&map, element, corner, shared, loads)?;
                let rounds = loads && element.format() == Some(Format::TF32);
                let update = if rounds { Update::RoundToTf32 } else { update(Some(element))? };
                Ok(Transfer { pieces, update })
            }
        }
    }

    /// Takes an address for another thread to use, once it is known to be good for this one.
    fn absolute(&mut self, context: &mut Context<'m>, address: Address) -> Result<Pointer> {
        let pointer = self.pointer(address);
        self.view(&mut context.memory).unaligned_bytes(pointer, 0, Purpose::Read)?;
        Ok(pointer.absolute(&self.position))
    }

    fn read_tensor_map(&mut self, context: &mut Context<'m>, map: Address) -> Result<TensorMap> {
        let (pointer, mut bytes) = (self.pointer(map), [0; TensorMap::BYTES]);
        if !pointer.address.is_multiple_of(TENSOR_MAP_ALIGN) {
            fail!(Misaligned, "a tensor map at {:#x} is not aligned to 64 bytes", pointer.address);
        }
        let mut view = self.view(&mut context.memory);
        bytes.copy_from_slice(view.unaligned_bytes(pointer, TensorMap::BYTES, Purpose::Read)?);
        Ok(TensorMap::from_bytes(bytes))
    }

    fn box_pieces(
        &self,
        map: &TensorMap,
        element: Type,
        corner: &[Slot],
        shared: Pointer,
        loads: bool,
    ) -> Result<Vec<Piece>> {
        if corner.len() != map.rank() {
            fail!(UndefinedBehavior, "a {}d copy uses a map of rank {}", corner.len(), map.rank());
        }
        if !shared.address.is_multiple_of(BOX_ALIGN) {
            fail!(Misaligned, "a box in shared memory is not aligned to {BOX_ALIGN} bytes");
        }
        checked_size(map.box_bytes(element))?;
        let corner: Vec<i32> = corner.iter().map(|&slot| self.get(slot) as i32).collect();
        let fill = Source::Bytes(std::array::from_fn(|index| map.fill().to_le_bytes()[index % 2]));
        let pieces = map.pieces(element, &corner).into_iter().filter_map(|piece| {
            let address = swizzle(shared.plus(piece.offset).address, map.swizzle_bytes(), 0);
            let (shared, global) =
                (Pointer { address, ..shared }, piece.address.map(Pointer::generic));
            let (to, from) = if loads {
                (shared, global.map_or(fill, Source::Memory))
            } else {
                (global?, Source::Memory(shared))
            };
            Some(Piece { to, from, size: piece.size })
        });
        Ok(pieces.collect())
    }

    /// Faults where the copy would, if it happened now.
    fn check(&mut self, context: &mut Context<'m>, transfer: &Transfer) -> Result<()> {
        let reduces = matches!(transfer.update, Update::Reduce(_));
        let ordering = Ordering { strong: reduces, ..Ordering::WEAK };
        for &piece in &transfer.pieces {
            let bytes = self.fetch(context, piece)?;
            if let Source::Memory(from) = piece.from {
                self.observe(context, from, piece.size, Ordering::WEAK, Effect::Read)?;
            }
            let mut view = self.view(&mut context.memory);
            let old = view.unaligned_bytes(piece.to, piece.size, Purpose::Write)?;
            if reduces || old != &bytes[..piece.size] {
                self.observe(context, piece.to, piece.size, ordering, Effect::Write)?;
            }
        }
        Ok(())
    }

    fn fetch(&mut self, context: &mut Context<'m>, piece: Piece) -> Result<Chunk> {
        let from = match piece.from {
            Source::Memory(from) => from,
            Source::Bytes(bytes) => return Ok(bytes),
        };
        let (mut bytes, mut view) = (Chunk::default(), self.view(&mut context.memory));
        bytes[..piece.size].copy_from_slice(view.unaligned_bytes(
            from,
            piece.size,
            Purpose::Read,
        )?);
        Ok(bytes)
    }

    fn signal(
        &mut self,
        context: &mut Context<'m>,
        transfer: Transfer,
        mbarrier: Pointer,
    ) -> Result<()> {
        self.view(&mut context.memory).bytes(mbarrier, 8, Purpose::SharedOnly)?;
        self.check(context, &transfer)?;
        let Some(location) = mbarrier.location(&self.position) else { return Ok(()) };
        self.release(context, Channel::Memory(location));
        let pending = context.signalled_copies.entry(location).or_default();
        if pending.len() >= MAX_PENDING {
            fail!(ResourceLimit, "an `mbarrier` has more than {MAX_PENDING} copies in flight");
        }
        pending.push(transfer);
        Ok(())
    }

    pub fn land_copies(&mut self, context: &mut Context<'m>, mbarrier: Pointer) -> Result<()> {
        let location = mbarrier.location(&self.position);
        let pending = location.and_then(|location| context.signalled_copies.remove(&location));
        for transfer in pending.into_iter().flatten() {
            self.land(context, &transfer)?;
            let size: usize = transfer.pieces.iter().map(|piece| piece.size).sum();
            let mut view = self.view(&mut context.memory);
            let state = view.bytes(mbarrier, 8, Purpose::SharedOnly)?;
            let new = mbarrier::complete_transactions(read_element(state), size as u64);
            state.copy_from_slice(&new.to_le_bytes());
        }
        Ok(())
    }

    pub fn finish_bulk_copies(
        &mut self,
        context: &mut Context<'m>,
        groups_left_pending: u64,
    ) -> Result<()> {
        while let Some(transfer) = self.bulk_copies.pop(groups_left_pending) {
            if context.races.is_some() {
                self.check(context, &transfer)?;
            }
            self.land(context, &transfer)?;
        }
        Ok(())
    }

    fn land(&mut self, context: &mut Context<'m>, transfer: &Transfer) -> Result<()> {
        for &piece in &transfer.pieces {
            let new = self.fetch(context, piece)?;
            let mut view = self.view(&mut context.memory);
            let bytes = view.unaligned_bytes(piece.to, piece.size, Purpose::Write)?;
            match transfer.update {
                Update::Replace => bytes.copy_from_slice(&new[..piece.size]),
                Update::RoundToTf32 => combine(bytes, &new, Type::F32, |_, new| {
                    Format::TF32.encode(Format::F32.decode(new), Rounding::NearestEven)
                }),
                Update::Reduce(reducer) => {
                    combine(bytes, &new, reducer.ty, |old, new| reducer.apply(old, new, false))
                }
            }
        }
        Ok(())
    }
}

fn checked_size(size: u64) -> Result<u64> {
    if size > LARGEST_COPY {
        fail!(OutOfBounds, "a copy of {size} bytes is larger than shared memory");
    }
    Ok(size)
}

fn combine(bytes: &mut [u8], new: &[u8], element: Type, function: impl Fn(u64, u64) -> u64) {
    let size = element.bytes() as usize;
    for (old, new) in bytes.chunks_exact_mut(size).zip(new.chunks(size)) {
        let result = function(read_element(old), read_element(new));
        old.copy_from_slice(&result.to_le_bytes()[..size]);
    }
}
