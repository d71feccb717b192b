//! Turns a load through a phi or select of stack addresses into a phi or select of loads, which
//! frees the objects for `sroa`. C++ leaves these wherever `min` returns a reference.

use ptxc_ir::{Align, Block, Builder, Effects, EntityRef, Flags, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::{Object, is_readable, split_constant_offset, way_back};
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "pointer-merges", run };

/// The most entries of a phi, and the deepest nest of selects.
const ENTRIES: usize = 16;
const DEPTH: u32 = 3;

/// A load, apart from the merged address that it starts from.
#[derive(Clone, Copy)]
struct Read {
    ty: Type,
    offset: i64,
    align: Align,
}

fn run(unit: &mut Unit) -> bool {
    if !unit.has_stack_objects() {
        return false;
    }
    let (flow, mut changed) = (unit.flow(), false);
    let mut instructions = Vec::new();
    for block in (0..unit.body.block_count()).map(Block::new) {
        if !unit.body.instructions(block).iter().any(|&value| merged_read(unit, value).is_some()) {
            continue;
        }
        let phis = unit.body.phis(block).len();
        instructions.extend(unit.body.instructions_mut(block).drain(phis..));
        let (mut new_phis, mut is_untouched) = (Vec::new(), true);
        for value in instructions.drain(..) {
            let merged =
                merged_read(unit, value).and_then(|(merge, read)| match unit.body[merge].op {
                    Op::Select => can_read(unit, (&flow, block), merge, read, DEPTH).then(|| {
                        let location = unit.body.location(value);
                        load(&mut Builder { body: unit.body, block, location }, merge, read, DEPTH)
                    }),
                    _ if is_untouched && unit.body.instructions(block)[..phis].contains(&merge) => {
                        load_in_predecessors(unit, &flow, block, merge, read)
                            .inspect(|&phi| new_phis.push(phi))
                    }
                    _ => None,
                });
            if let Some(merged) = merged {
                unit.body.replace(value, merged);
                changed = true;
                continue;
            }
            let is_marker = matches!(
                unit.body[value].op,
                Op::Intrinsic(
                    Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume
                )
            );
            is_untouched &= is_marker
                || !unit
                    .context
                    .effects(unit.body, value)
                    .intersects(Effects::WRITES_MEMORY | Effects::SIDE_EFFECTS);
            unit.body.instructions_mut(block).push(value);
        }
        unit.body.instructions_mut(block).splice(..0, new_phis);
    }
    unit.body.resolve_aliases();
    changed
}

/// The phi or select that a plain load reads through, if a stack address flows into it.
#[inline]
fn merged_read(unit: &Unit, load: Value) -> Option<(Value, Read)> {
    let body = &*unit.body;
    let Op::Load(access) = body[load].op else { return None };
    let (merge, offset) = split_constant_offset(body, body.operands(load)[0]);
    let is_on_stack = |&address: &Value| {
        let (base, _) = split_constant_offset(body, address);
        matches!(body[base].op, Op::Alloca { .. })
            || body[base].op == Op::Select
                && matches!(Object::of(body, body.operands(base)[1]), Object::Stack(_))
    };
    let operands = body.operands(merge);
    let is_wanted = matches!(body[merge].op, Op::Phi(_) | Op::Select)
        && operands.len() <= ENTRIES
        && operands.iter().any(is_on_stack)
        && !unit.context.effects(body, load).contains(Effects::SIDE_EFFECTS);
    is_wanted.then_some((merge, Read { ty: body[load].ty, offset, align: access.align }))
}

/// Whether the read cannot fault at the end of a block.
fn can_read(unit: &Unit, end: (&Flow, Block), address: Value, read: Read, depth: u32) -> bool {
    match (unit.body[address].op, depth.checked_sub(1)) {
        (Op::Select, Some(depth)) => unit.body.operands(address)[1..]
            .iter()
            .all(|&arm| can_read(unit, end, arm, read, depth)),
        _ => {
            is_readable(
                unit,
                (address, read.offset),
                unit.context.types.store_size(read.ty),
                read.align,
            ) || has_been_read(unit, end, address, read)
        }
    }
}

/// A call since then could have freed the memory.
fn has_been_read(unit: &Unit, (flow, block): (&Flow, Block), address: Value, read: Read) -> bool {
    let body = &*unit.body;
    let mut earlier =
        way_back(body, flow, block).take_while(|&value| !matches!(body[value].op, Op::Call(_)));
    earlier.any(|value| {
        matches!(body[value].op, Op::Load(access) if access.align >= read.align)
            && (body.operands(value)[0], body[value].ty, read.offset) == (address, read.ty, 0)
            && !body[value].flags.contains(Flags::VOLATILE)
    })
}

/// Loads both arms of the selects down to `depth`.
fn load(builder: &mut Builder, address: Value, read: Read, depth: u32) -> Value {
    if let (Op::Select, &[condition, a, b], 1..) =
        (builder.body[address].op, builder.body.operands(address), depth)
    {
        let [a, b] = [a, b].map(|arm| load(builder, arm, read, depth - 1));
        return builder.select(condition, a, b);
    }
    let address = builder.offset(address, read.offset);
    builder.load(read.ty, address, read.align)
}

/// Returns the new phi, which stands in no block yet.
fn load_in_predecessors(
    unit: &mut Unit,
    flow: &Flow,
    block: Block,
    phi: Value,
    read: Read,
) -> Option<Value> {
    let entries: SmallVec<[_; 4]> = unit.body.incoming(phi).collect();
    // A pointer that steps through a loop would be chased forever.
    let is_possible = |&(from, address): &(Block, Value)| {
        let steps = matches!(unit.body[address].op, Op::PtrAdd { .. })
            && unit.body.operands(address)[0] == phi;
        from != block
            && !steps
            && (unit.body.successors(from).len() == 1
                || can_read(unit, (flow, from), address, read, 0))
    };
    if !entries.iter().all(is_possible) {
        return None;
    }
    let (location, body) = (unit.body.location(phi), &mut *unit.body);
    let load_at_end = |&(from, address): &(Block, Value)| {
        let terminator = body.instructions_mut(from).pop();
        let loaded = load(&mut Builder { body, block: from, location }, address, read, 0);
        body.instructions_mut(from).extend(terminator);
        (from, loaded)
    };
    let (blocks, loads): (SmallVec<[Block; 4]>, SmallVec<[Value; 4]>) =
        entries.iter().map(load_at_end).unzip();
    let op = Op::Phi(body.block_list(&blocks));
    Some(body.create(op, read.ty, Default::default(), &loads, location))
}
