//! Merges neighbouring loads, or stores, of one block into accesses of up to 16 bytes.
//!
//! It relies on `addresses` to have given neighbours one base. A merged load stands where the first
//! of its members did, and a merged store where the last did.

use ptxc_ir::{
    Access, AddressSpace, Align, Block, Builder, CastOp, Effects, EntityRef, Flags, Intrinsic, Op,
    Type, Value,
};

use crate::analysis::alias::{Aliases, Region};
use crate::analysis::{Facts, split_constant_offset};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "vectorize", run };

const WIDEST_BYTES: u64 = 16;
/// How many other accesses a member may be moved past.
const FURTHEST_MOVE: usize = 256;

/// What the members of a merged access have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    /// Which stretch of the block, between instructions with side effects.
    stretch: u32,
    base: Value,
    is_store: bool,
    is_invariant: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    family: Family,
    offset: i64,
    /// Its index among the block's accesses.
    slot: usize,
    value: Value,
    ty: Type,
    size: u64,
    align: Align,
    /// See [`Flags::IN_READABLE_CHUNK`].
    is_in_readable_chunk: bool,
}

struct Vectorizer<'a, 'b> {
    unit: &'a mut Unit<'b>,
    aliases: Option<Aliases<'b>>,
    facts: Option<Facts<'b>>,
    /// The instructions of the block that touch memory, as they now stand.
    accesses: Vec<Option<Value>>,
    /// For each merged access, the instruction that it stands in for, and its own code.
    insertions: Vec<(Value, Vec<Value>)>,
    block: Block,
}

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let mut pass = Vectorizer {
        block: unit.body.entry(),
        unit,
        aliases: None,
        facts: None,
        accesses: Vec::new(),
        insertions: Vec::new(),
    };
    let (mut members, mut changed) = (Vec::new(), false);
    for &block in flow.graph.order() {
        pass.block = block;
        pass.collect(block, &mut members);
        members.sort_unstable();
        for family in
            members.chunk_by(|a, b| a.family == b.family).filter(|family| family.len() > 1)
        {
            pass.merge_family(family);
        }
        changed |= pass.rebuild(block);
    }
    unit.body.resolve_aliases();
    changed
}

/// What is known of the addresses of loads and stores. Nothing is of a load that has been merged.
fn facts_of_addresses<'a>(unit: &mut Unit<'a>) -> Facts<'a> {
    let body = &*unit.body;
    let is_access = |&value: &Value| matches!(body[value].op, Op::Load(_) | Op::Store(_));
    let addresses = body.all_instructions().filter(is_access).map(|value| body.operands(value)[0]);
    let addresses = addresses.collect();
    Facts::behind(unit, addresses)
}

/// The leading members that one access of `bytes` can stand for. A load may fetch some bytes in
/// vain, if they are certain to be there.
fn run_within(members: &[Member], bytes: u64) -> Option<&[Member]> {
    let first = members[0];
    let (mut count, mut end, mut covered) = (0, 0, 0);
    for member in members {
        let start = member.offset.wrapping_sub(first.offset) as u64;
        if start < end
            || start >= bytes
            || start + member.size > bytes
            || !start.is_multiple_of(member.size)
        {
            break;
        }
        (count, end, covered) = (count + 1, start + member.size, covered + member.size);
    }
    let is_readable = end == bytes || first.is_in_readable_chunk;
    let is_dense = covered == bytes || !first.family.is_store && is_readable && 2 * covered > bytes;
    (count > 1 && is_dense).then(|| &members[..count])
}

impl Vectorizer<'_, '_> {
    fn collect(&mut self, block: Block, members: &mut Vec<Member>) {
        let (context, body) = (self.unit.context, &*self.unit.body);
        members.clear();
        self.accesses.clear();
        let mut stretch = 0;
        for &value in body.instructions(block) {
            let (node, effects) = (&body[value], context.effects(body, value));
            if effects.is_empty() {
                continue;
            }
            if effects.contains(Effects::SIDE_EFFECTS)
                && node.op != Op::Intrinsic(Intrinsic::Assume)
            {
                stretch += 1;
                continue;
            }
            if let Op::Load(access) | Op::Store(access) = node.op {
                let (operands, is_store) = (body.operands(value), node.ty == Type::VOID);
                let ty = if is_store { body[operands[1]].ty } else { node.ty };
                let (base, offset) = split_constant_offset(body, operands[0]);
                let (bits, size) = (context.types.bits(ty), context.types.store_size(ty));
                let is_plain =
                    matches!(bits, 8 | 16 | 32 | 64) && (ty.is_scalar() || !ty.has_ptr_lanes());
                if is_plain && body[base].ty.address_space() != Some(AddressSpace::PARAMETER) {
                    let family = Family {
                        stretch,
                        base,
                        is_store,
                        is_invariant: node.flags.contains(Flags::INVARIANT),
                    };
                    members.push(Member {
                        family,
                        offset,
                        slot: self.accesses.len(),
                        value,
                        ty,
                        size,
                        align: access.align,
                        is_in_readable_chunk: node.flags.contains(Flags::IN_READABLE_CHUNK),
                    });
                }
            }
            if effects.intersects(Effects::READS_MEMORY | Effects::WRITES_MEMORY) {
                self.accesses.push(Some(value));
            }
        }
    }

    /// Takes the widest aligned run at each offset in turn.
    fn merge_family(&mut self, family: &[Member]) {
        let mut known = None;
        let mut rest = family;
        while let Some(first) = rest.first() {
            let mut taken = 1;
            for bytes in [16, 8, 4, 2] {
                let Some(run) = run_within(rest, bytes) else { continue };
                let (offset, align) = *known.get_or_insert_with(|| self.best_alignment(family));
                let align =
                    align.at_offset(first.offset.wrapping_sub(offset) as u64).max(first.align);
                if align.bytes() >= bytes && self.can_merge(run) {
                    self.merge(run, bytes);
                    taken = run.len();
                    break;
                }
            }
            rest = &rest[taken..];
        }
    }

    /// The offset from the family's base whose alignment is best known, and that alignment.
    fn best_alignment(&mut self, family: &[Member]) -> (i64, Align) {
        let widest = Align::of_offset(
            WIDEST_BYTES
                .min(family.iter().map(|member| member.size).sum::<u64>().next_power_of_two()),
        );
        let stated = family
            .iter()
            .map(|member| (member.offset, member.align))
            .max_by_key(|&(_, align)| align)
            .unwrap_or_default();
        if stated.1 >= widest {
            return stated;
        }
        let body = &mut *self.unit.body;
        let base = body.resolve(family[0].family.base);
        let object = if let Op::Cast(CastOp::AddrSpaceCast) = body[base].op {
            body.operands(base)[0]
        } else {
            base
        };
        if let Op::Alloca { align, .. } = &mut body[object].op {
            *align = widest.max(*align);
            return (0, widest);
        }
        let facts = self.facts.get_or_insert_with(|| facts_of_addresses(self.unit));
        let fact = facts.of(self.unit.body, base);
        let proved = Align::of_offset(1 << fact.map_or(0, |fact| fact.trailing_zeros().min(8)));
        if proved > stated.1 { (0, proved) } else { stated }
    }

    fn anchor(run: &[Member]) -> &Member {
        let by_slot = run
            .iter()
            .max_by_key(|member| if member.family.is_store { member.slot } else { !member.slot });
        by_slot.unwrap_or(&run[0])
    }

    fn can_merge(&mut self, run: &[Member]) -> bool {
        let aliases = self.aliases.get_or_insert_with(|| Aliases::new(self.unit));
        let anchor = Self::anchor(run).slot;
        let (context, body) = (self.unit.context, &*self.unit.body);
        run.iter().all(|member| {
            let passed = &self.accesses[member.slot.min(anchor)..member.slot.max(anchor)];
            let region = Region::accessed_by(context, body, member.value).in_one_trip();
            let conflicts = |&other: &Value| {
                run.iter().all(|member| member.value != other)
                    && (aliases.may_write(body, other, &region)
                        || (member.family.is_store && aliases.may_read(body, other, &region)))
            };
            passed.len() <= FURTHEST_MOVE
                && (member.family.is_invariant || !passed.iter().flatten().any(conflicts))
        })
    }

    fn merge(&mut self, run: &[Member], bytes: u64) {
        let (first, anchor) = (run[0], *Self::anchor(run));
        let Family { base, is_store, is_invariant, .. } = first.family;
        let is_uniform = first.ty.is_scalar() && run.iter().all(|member| member.ty == first.ty);
        // The whole as lanes of a member's size, and that member's lane.
        let view = |member: &Member| {
            let lane_type = if is_uniform { member.ty } else { Type::int(8 * member.size as u32) };
            let lane = member.offset.wrapping_sub(first.offset) as u64 / member.size;
            (Type::vector(lane_type, (bytes / member.size) as u32), lane as u32)
        };
        let is_mixed = run.iter().any(|member| member.size != first.size);
        let ty = if is_mixed { Type::vector(Type::I32, bytes as u32 / 4) } else { view(&first).0 };
        let access = Access::plain(Align::of_offset(bytes));
        let body = &mut *self.unit.body;
        let length = body.instructions(self.block).len();
        let mut builder =
            Builder { location: body.location(anchor.value), body, block: self.block };
        let address = builder.offset(base, first.offset);
        let merged = if is_store {
            // Poison in one lane would spread to its neighbours in a wider view.
            let mut vector =
                builder.body.constant(if is_mixed { Op::Zero } else { Op::Poison }, ty);
            for member in run {
                let (ty, lane) = view(member);
                let cast =
                    if member.ty.has_ptr_lanes() { CastOp::PtrToInt } else { CastOp::Bitcast };
                let stored =
                    builder.cast(cast, builder.body.operands(member.value)[1], ty.element());
                vector = builder.cast(CastOp::Bitcast, vector, ty);
                vector = builder.insert_lane(vector, lane, stored);
            }
            let vector = builder.cast(CastOp::Bitcast, vector, ty);
            let store = builder.plain(Op::Store(access), Type::VOID, &[address, vector]);
            run.iter().for_each(|member| builder.body.replace(member.value, store));
            store
        } else {
            let flags = if is_invariant { Flags::INVARIANT } else { Flags::empty() };
            let load = builder.append(Op::Load(access), ty, flags, &[address]);
            for member in run {
                let (ty, lane) = view(member);
                let cast =
                    if member.ty.has_ptr_lanes() { CastOp::IntToPtr } else { CastOp::Bitcast };
                let lanes = builder.cast(CastOp::Bitcast, load, ty);
                let lane = builder.extract_lane(lanes, lane);
                let loaded = builder.cast(cast, lane, member.ty);
                builder.body.replace(member.value, loaded);
            }
            load
        };
        self.insertions.push((anchor.value, body.instructions_mut(self.block).split_off(length)));
        run.iter().for_each(|member| self.accesses[member.slot] = None);
        self.accesses[anchor.slot] = Some(merged);
    }

    fn rebuild(&mut self, block: Block) -> bool {
        if self.insertions.is_empty() {
            return false;
        }
        self.insertions.sort_unstable_by_key(|(anchor, _)| anchor.index());
        let body = &mut *self.unit.body;
        for value in std::mem::take(body.instructions_mut(block)) {
            if body[value].op.is_instruction() {
                body.instructions_mut(block).push(value);
            } else if let Ok(found) =
                self.insertions.binary_search_by_key(&value, |&(anchor, _)| anchor)
            {
                body.instructions_mut(block).append(&mut self.insertions[found].1);
            }
        }
        self.insertions.clear();
        true
    }
}
