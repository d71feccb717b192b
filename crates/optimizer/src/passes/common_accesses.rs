//! Makes once the access that every way of a branch makes: a load before the branch, or a load or a
//! store after the join. A warp that splits then waits for memory once, and what is left of the
//! branch can often become selects.

use ptxc_ir::{Block, Body, Builder, Context, Effects, EntityRef, Flags, Op, Unroll, Value};
use smallvec::SmallVec;

use crate::analysis::{Object, is_speculatable, use_counts};
use crate::cfg;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "common-accesses", run };

const WAYS: usize = 8;
/// How many instructions are looked at on each way.
const INSTRUCTIONS: usize = 24;
/// How many steps of an address are made after the join.
const DEPTH: u32 = 3;

/// One value for each way.
type Ways = SmallVec<[Value; WAYS]>;

fn run(unit: &mut Unit) -> bool {
    let (flow, context) = (unit.flow(), unit.context);
    let (body, mut changed) = (&mut *unit.body, false);
    for &block in flow.graph.order().iter().rev() {
        changed |= hoist(context, body, &flow, block);
    }
    body.resolve_aliases();
    let mut uses = None;
    for &join in flow.graph.order() {
        let from = flow.graph.predecessors(join);
        let only_jumps =
            |&way: &Block| matches!(body[body.terminator(way)].op, Op::Jump(_, Unroll::Default));
        if (2..=WAYS).contains(&from.len())
            && !flow.is_cycle_header(join)
            && from.iter().all(only_jumps)
        {
            while sink(context, body, (from, join), &mut uses).is_some() {
                changed = true;
            }
        }
    }
    body.resolve_aliases();
    changed
}

fn is_plain_access(context: &Context, body: &Body, value: Value) -> bool {
    matches!(body[value].op, Op::Load(_) | Op::Store(_))
        && !context.effects(body, value).contains(Effects::SIDE_EFFECTS)
}

/// Moves what all the successors of `block` start with into it.
fn hoist(context: &Context, body: &mut Body, flow: &Flow, block: Block) -> bool {
    let starts_with_access = |&way: &Block| {
        let mut start = body.instructions(way).iter().take(INSTRUCTIONS);
        flow.graph.predecessors(way) == [block]
            && start.any(|&value| is_plain_access(context, body, value))
    };
    let ways = body.successors(block);
    if !(2..=WAYS).contains(&ways.len()) || !ways.iter().all(starts_with_access) {
        return false;
    }
    let mut ways = SmallVec::<[Block; WAYS]>::from_slice(ways);
    ways.sort_unstable();
    ways.dedup();
    let movable: Vec<_> = ways.iter().map(|&way| movable(context, body, way)).collect();
    let mut changed = false;
    for &first in movable[0].iter().filter(|_| ways.len() > 1) {
        movable.iter().flatten().for_each(|&value| body.resolve_operands(value));
        let is_equal = |&&other: &&Value| {
            (body[other].op, body[other].ty) == (body[first].op, body[first].ty)
                && body.operands(other) == body.operands(first)
        };
        let copies = movable.iter().map(|way| way.iter().find(is_equal).copied());
        let Some(copies) = copies.collect::<Option<Ways>>() else { continue };
        let operands = SmallVec::<[Value; 4]>::from_slice(body.operands(first));
        let one = cfg::before_terminator(body, block, |builder| unite(builder, &copies, &operands));
        for (&way, copy) in ways.iter().zip(copies) {
            body.instructions_mut(way).retain(|&value| value != copy);
            body.replace(copy, one);
        }
        changed = true;
    }
    changed
}

/// The instructions near the start of a block that could run first in it.
fn movable(context: &Context, body: &Body, block: Block) -> Vec<Value> {
    let mut is_memory_unchanged = true;
    let start = body.instructions(block).iter().copied().take(INSTRUCTIONS);
    let may_move = |&value: &Value| {
        let is_load =
            matches!(body[value].op, Op::Load(_)) && is_plain_access(context, body, value);
        let is_pure = is_speculatable(context, body, value);
        is_memory_unchanged &= is_load || is_pure;
        is_pure || is_memory_unchanged
    };
    start.filter(may_move).collect()
}

/// An instruction that promises only what all the `copies` do.
fn unite(builder: &mut Builder, copies: &[Value], operands: &[Value]) -> Value {
    let (body, first) = (&*builder.body, copies[0]);
    let flags = copies.iter().fold(Flags::all(), |flags, &copy| flags & body[copy].flags);
    let hints_agree = copies.iter().all(|&copy| body.hints.get(copy) == body.hints.get(first));
    builder.location = body.location(first);
    let one = builder.append(body[first].op, body[first].ty, flags, operands);
    if hints_agree {
        builder.body.hints.copy(first, one);
    }
    one
}

/// Moves the access that all ways end with to their join.
fn sink(
    context: &Context,
    body: &mut Body,
    (from, join): (&[Block], Block),
    uses: &mut Option<Vec<u32>>,
) -> Option<()> {
    let last_access = |&way: &Block| {
        let mut end = body.instructions(way).iter().rev().skip(1).take(INSTRUCTIONS).copied();
        let last = end.find(|&value| !is_speculatable(context, body, value))?;
        is_plain_access(context, body, last).then_some(last)
    };
    let accesses: Ways = from.iter().map(last_access).collect::<Option<_>>()?;
    let addresses = operands_at(body, &accesses, 0);
    (are_alike(body, &accesses) && can_merge(body, &addresses, DEPTH)).then_some(())?;
    let phi = match body[accesses[0]].op {
        Op::Load(_) => Some(only_user(body, (from, join), &accesses, uses)?),
        _ => None,
    };
    let mut phis = Vec::new();
    let one = cfg::after_phis(body, join, |builder| {
        let mut merger = Merger { builder, from, phis: &mut phis };
        let mut operands = vec![merger.merge(&addresses, DEPTH)];
        if phi.is_none() {
            operands.push(merger.merge(&operands_at(merger.builder.body, &accesses, 1), 0));
        }
        unite(builder, &accesses, &operands)
    });
    for (&way, access) in from.iter().zip(accesses) {
        body.instructions_mut(way).retain(|&value| value != access);
    }
    let instructions = body.instructions_mut(join);
    instructions.retain(|&value| Some(value) != phi);
    instructions.splice(0..0, phis);
    phi.into_iter().for_each(|phi| body.replace(phi, one));
    Some(())
}

/// The phi that takes these loads, if nothing else does.
fn only_user(
    body: &mut Body,
    (from, join): (&[Block], Block),
    loads: &[Value],
    uses: &mut Option<Vec<u32>>,
) -> Option<Value> {
    let uses = uses.get_or_insert_with(|| {
        body.resolve_aliases();
        use_counts(body)
    });
    // Newer phis are not in the counts. A load that has moved is counted as the phi that it replaced.
    let body = &*body;
    let mut phis =
        body.phis(join).iter().take(INSTRUCTIONS).copied().filter(|phi| phi.index() < uses.len());
    let entries = |phi| from.iter().filter_map(move |&way| cfg::incoming_value(body, phi, way));
    let phi =
        phis.find(|&phi| entries(phi).map(|entry| body.resolve(entry)).eq(loads.iter().copied()))?;
    entries(phi).all(|entry| uses.get(entry.index()) == Some(&1)).then_some(phi)
}

fn operands_at(body: &Body, values: &[Value], index: usize) -> Ways {
    values.iter().map(|&value| body.resolve(body.operands(value)[index])).collect()
}

fn are_same(values: &[Value]) -> bool {
    values.iter().all(|&value| value == values[0])
}

/// Whether they do the same to values of the same types.
fn are_alike(body: &Body, values: &[Value]) -> bool {
    let types = |value| body.operands(value).iter().map(|&operand| body[operand].ty);
    let (node, first) = (body[values[0]], values[0]);
    values.iter().all(|&value| {
        (body[value].op, body[value].ty) == (node.op, node.ty) && types(value).eq(types(first))
    })
}

/// Whether the addresses differ in one index at most. A phi of pointers would hide their object, and
/// a stack object may yet become registers.
fn can_merge(body: &Body, addresses: &[Value], depth: u32) -> bool {
    if are_same(addresses) {
        return true;
    }
    if depth == 0
        || !matches!(body[addresses[0]].op, Op::PtrAdd { .. })
        || !are_alike(body, addresses)
    {
        return false;
    }
    let bases = operands_at(body, addresses, 0);
    match are_same(&operands_at(body, addresses, 1)) {
        true => can_merge(body, &bases, depth - 1),
        false => are_same(&bases) && !matches!(Object::of(body, bases[0]), Object::Stack(_)),
    }
}

struct Merger<'a, 'b> {
    builder: &'a mut Builder<'b>,
    from: &'a [Block],
    /// The new phis, which the caller puts in place.
    phis: &'a mut Vec<Value>,
}

impl Merger<'_, '_> {
    /// The value that is each of `values` after its own way.
    fn merge(&mut self, values: &[Value], depth: u32) -> Value {
        let (body, node) = (&*self.builder.body, self.builder.body[values[0]]);
        if are_same(values) {
            return values[0];
        }
        if depth > 0
            && matches!(node.op, Op::PtrAdd { .. } | Op::Cast(_))
            && are_alike(body, values)
        {
            let operands: Ways = (0..body.operands(values[0]).len())
                .map(|index| self.merge(&operands_at(self.builder.body, values, index), depth - 1))
                .collect();
            return unite(self.builder, values, &operands);
        }
        let phi = self.builder.phi(node.ty, self.from, values);
        self.phis.extend(self.builder.body.instructions_mut(self.builder.block).pop());
        phi
    }
}
