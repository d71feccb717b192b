//! Replacing the accesses of promoted objects with the values that their slots hold.

use std::ops::Range;

use ptxc_ir::{
    Align, BinaryOp, Block, Builder, CastOp, EntityRef, Flags, Intrinsic, Op, Type, Types, Value,
};
use smallvec::SmallVec;

use super::bytes::{self, Piece};
use super::phis::Phis;
use super::slots::Slots;
use crate::analysis::survey::{Place, Survey};
use crate::unit::{Flow, Unit};

struct Renamer<'a> {
    builder: Builder<'a>,
    types: &'a Types,
    survey: &'a Survey,
    slots: &'a Slots,
    /// What each slot holds, and the block that put it there.
    contents: Vec<(Piece, Block)>,
    /// What slots held before the blocks that the walk is in or below.
    log: Vec<(Block, usize, (Piece, Block))>,
    undefined: Piece,
}

pub(super) fn run(unit: &mut Unit, flow: &Flow, survey: &Survey, slots: &Slots, phis: &Phis) {
    let entry = unit.body.entry();
    let undefined = Piece::whole(unit.body.constant(Op::Undef, Type::I8));
    let mut renamer = Renamer {
        builder: Builder::new(unit.body, entry),
        types: &unit.context.types,
        survey,
        slots,
        contents: vec![(undefined, entry); slots.all.len()],
        log: Vec::new(),
        undefined,
    };
    // For each block, how many of its predecessors have been walked, and the last of them.
    let mut entered = vec![(0, None); phis.len()];
    let mut instructions = Vec::new();
    for &block in flow.dominators().preorder() {
        while let Some((_, slot, old)) =
            renamer.log.pop_if(|entry| !flow.dominators().dominates(entry.0, block))
        {
            renamer.contents[slot] = old;
        }
        renamer.builder.block = block;
        instructions.append(renamer.builder.body.instructions_mut(block));
        for &(slot, phi) in &phis[block.index()] {
            renamer.builder.body.instructions_mut(block).push(phi);
            renamer.set(slot, Piece::whole(phi));
        }
        for value in instructions.drain(..) {
            renamer.builder.body.resolve_operands(value);
            if renamer.builder.body[value].op.is_terminator() {
                renamer.fill_phis(value, phis, &mut entered);
            } else if renamer.rewrite(value) {
                continue;
            }
            renamer.builder.body.instructions_mut(block).push(value);
        }
    }
    unit.body.resolve_aliases_after_walk(flow.dominators());
}

impl Renamer<'_> {
    #[inline]
    fn set(&mut self, slot: usize, piece: Piece) {
        let block = self.builder.block;
        let old = std::mem::replace(&mut self.contents[slot], (piece, block));
        if old.1 != block {
            self.log.push((block, slot, old));
        }
    }

    fn value_of(&mut self, slot: usize) -> Value {
        bytes::extract(
            &mut self.builder,
            self.types,
            self.contents[slot].0,
            self.slots.all[slot].ty,
        )
    }

    fn fill_phis(
        &mut self,
        terminator: Value,
        phis: &Phis,
        entered: &mut [(usize, Option<Block>)],
    ) {
        let block = self.builder.block;
        self.builder.location = self.builder.body.location(terminator);
        for index in 0..self.builder.body.blocks_of(terminator).len() {
            let successor = self.builder.body.blocks_of(terminator)[index].index();
            let (count, last) = &mut entered[successor];
            if last.replace(block) == Some(block) {
                continue;
            }
            for &(slot, phi) in &phis[successor] {
                let value = self.value_of(slot);
                self.builder.body.operands_mut(phi)[*count] = value;
                self.builder.body.blocks_of_mut(phi)[*count] = block;
            }
            *count += 1;
        }
    }

    /// Says whether the instruction goes.
    #[inline]
    fn rewrite(&mut self, value: Value) -> bool {
        let body = &*self.builder.body;
        let (node, operands) = (body[value], body.operands(value));
        let place = |index: usize| self.survey.promoted_place(operands[index]);
        let (first, second) = match node.op {
            Op::Alloca { .. } | Op::PtrAdd { .. } | Op::Cast(_) => {
                return self.survey.promoted_place(value).is_some();
            }
            Op::Load(_) | Op::Store(_) | Op::MemSet(_) => (place(0), None),
            Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => (place(0), None),
            Op::MemCopy { .. } => (place(0), place(1)),
            _ => return false,
        };
        let Some(place) = first.or(second) else { return false };
        let operands = SmallVec::<[Value; 3]>::from_slice(operands);
        let length = operands.get(2).and_then(|&length| body.as_bits(length)).unwrap_or(0);
        self.builder.location = body.location(value);
        match node.op {
            Op::Load(_) => {
                let loaded = self.read(place, node.ty);
                self.builder.body.replace(value, loaded);
            }
            Op::Store(_) => self.write(place, operands[1]),
            Op::MemSet(_) => {
                for slot in self.slots.covering(place, length) {
                    let filled = bytes::filled(
                        &mut self.builder,
                        self.types,
                        operands[1],
                        self.slots.all[slot].ty,
                    );
                    self.set(slot, Piece::whole(filled));
                }
            }
            Op::MemCopy { destination, source, .. } => match (first, second) {
                (Some(to), Some(from)) => self.copy(to, from, length),
                (Some(to), None) => self.copy_in(to, (operands[1], source), length),
                _ => self.copy_out((operands[0], destination), place, length),
            },
            Op::Intrinsic(Intrinsic::LifetimeStart) if place.offset == 0 => {
                self.slots
                    .covering(place, u64::MAX)
                    .for_each(|slot| self.set(slot, self.undefined));
            }
            _ => {}
        }
        true
    }

    /// How far past `place` a slot starts.
    fn distance(&self, place: Place, slot: usize) -> u32 {
        self.slots.all[slot].offset - place.offset as u32
    }

    fn write(&mut self, place: Place, value: Value) {
        for slot in self.slots.covering(place, self.types.store_size(self.builder.body[value].ty)) {
            self.set(slot, Piece { value, offset: self.distance(place, slot) });
        }
    }

    fn copy(&mut self, to: Place, from: Place, length: u64) {
        let mut pieces = SmallVec::<[(usize, Piece); 16]>::new();
        for slot in self.slots.covering(to, length) {
            let (source, target) =
                (from.plus(self.distance(to, slot).into()), self.slots.all[slot]);
            let covering = self.slots.covering(source, target.size.into());
            let piece = self.common_piece(source, &covering).filter(|_| covering.len() == 1);
            pieces
                .push((slot, piece.unwrap_or_else(|| Piece::whole(self.read(source, target.ty)))));
        }
        pieces.into_iter().for_each(|(slot, piece)| self.set(slot, piece));
    }

    fn copy_in(&mut self, to: Place, (source, align): (Value, Align), length: u64) {
        for slot in self.slots.covering(to, length) {
            let distance = self.distance(to, slot);
            let address = self.builder.offset(source, distance.into());
            let loaded = self.builder.load(
                self.slots.all[slot].ty,
                address,
                align.at_offset(distance.into()),
            );
            if align.bytes() >= 16 && u64::from(distance | 15) < length {
                self.builder.body[loaded].flags |= Flags::IN_READABLE_CHUNK;
            }
            self.set(slot, Piece::whole(loaded));
        }
    }

    fn copy_out(&mut self, (destination, align): (Value, Align), from: Place, length: u64) {
        for slot in self.slots.covering(from, length) {
            let (distance, value) = (self.distance(from, slot), self.value_of(slot));
            if !self.builder.body[value].op.is_undefined() {
                let address = self.builder.offset(destination, distance.into());
                self.builder.store(address, value, align.at_offset(distance.into()));
            }
        }
    }

    /// The piece at `place`, if `slots` hold consecutive bytes of one value.
    fn common_piece(&self, place: Place, slots: &Range<usize>) -> Option<Piece> {
        let first = slots.clone().next()?;
        let (start, piece) = (self.slots.all[first].offset, self.contents[first].0);
        let follows =
            |slot: usize| self.contents[slot].0 == piece.plus(self.slots.all[slot].offset - start);
        let skipped = (place.offset as u32).checked_sub(start)?;
        slots.clone().skip(1).all(follows).then(|| piece.plus(skipped))
    }

    /// The recursion is as deep as types nest.
    fn read(&mut self, place: Place, ty: Type) -> Value {
        let types = self.types;
        let slots = self.slots.covering(place, types.store_size(ty));
        if let Some(piece) = self.common_piece(place, &slots) {
            let from = self.builder.body[piece.value].ty;
            let is_direct = slots.len() == 1
                || from.is_scalar() && ty.is_scalar()
                || types.bits(from) == types.bits(ty) && !from.is_aggregate();
            if from == ty && piece.offset == 0 || is_direct && !ty.is_aggregate() {
                return bytes::extract(&mut self.builder, types, piece, ty);
            }
        }
        let mut result = self.builder.body.constant(Op::Undef, ty);
        let lane_bits = types.element_bits(ty);
        if slots.is_empty() {
        } else if ty.is_aggregate() {
            for (index, (member, offset)) in (0..).zip(types.members(ty)) {
                let member = self.read(place.plus(offset), member);
                result = self.builder.plain(Op::InsertValue(index), ty, &[result, member]);
            }
        } else if !ty.is_vector() || !lane_bits.is_multiple_of(8) {
            result = self.compose(place, slots, ty);
        } else if lane_bits < 32
            && types.bits(ty).is_multiple_of(32)
            && slots.len() < ty.lanes() as usize
        {
            let words = self.read(place, Type::vector(Type::I32, types.bits(ty) / 32));
            result = self.builder.cast(CastOp::Bitcast, words, ty);
        } else {
            for lane in 0..ty.lanes() {
                let element = self.read(place.plus((lane * lane_bits / 8).into()), ty.element());
                result = self.builder.insert_lane(result, lane, element);
            }
        }
        result
    }

    /// Joins the bytes of several slots with shifts.
    fn compose(&mut self, place: Place, slots: Range<usize>, ty: Type) -> Value {
        let (start, size) = (place.offset as u32, self.types.store_size(ty) as u32);
        let whole = Type::int(8 * size);
        let mut bits = self.builder.body.zero(whole);
        for index in slots {
            let slot = self.slots.all[index];
            let (from, to) = (slot.offset.max(start), (slot.offset + slot.size).min(start + size));
            let piece = self.contents[index].0.plus(from - slot.offset);
            let part =
                bytes::extract(&mut self.builder, self.types, piece, Type::int(8 * (to - from)));
            if !self.builder.body[part].op.is_undefined() {
                let part = self.builder.cast(CastOp::ZExt, part, whole);
                let part = self.builder.binary_constant(
                    BinaryOp::Shl,
                    part,
                    u64::from(8 * (from - start)),
                );
                bits = self.builder.binary(BinaryOp::Or, part, bits);
            }
        }
        bytes::from_integer(&mut self.builder, self.types, bits, ty)
    }
}
