//! Replaces a load after a join with a phi of what the ways into it have just stored or loaded.
//! One way that has done neither gets the load. That carries a value from trip to trip of a loop.

use ptxc_ir::{Block, Builder, Effects, Op, Value};
use smallvec::SmallVec;

use crate::analysis::alias::{Aliases, Region};
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "load-phis", run };

const PREDECESSORS: usize = 4;
/// How many instructions are looked at after a join, and on each way into it.
const INSTRUCTIONS: usize = 48;

struct Finder<'a, 'u> {
    unit: &'u mut Unit<'a>,
    flow: &'u Flow,
    aliases: Option<Aliases<'a>>,
}

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (mut finder, mut merges) = (Finder { unit, flow: &flow, aliases: None }, Vec::new());
    for &join in flow.graph.order() {
        if (2..=PREDECESSORS).contains(&flow.graph.predecessors(join).len()) {
            let count = finder.unit.body.instructions(join).len().min(INSTRUCTIONS);
            merges.extend((0..count).filter_map(|index| finder.merge(join, index)));
        }
    }
    let (body, changed) = (&mut *unit.body, !merges.is_empty());
    for Merge { join, load, contents } in merges {
        let from = flow.graph.predecessors(join);
        let fill = |(known, &from): (Option<Value>, &Block)| {
            known.unwrap_or_else(|| {
                let copy = duplicate::unplaced_copy(body, load);
                body.hints.rename_repeating(copy, |_, _| None);
                cfg::append_before_terminator(body, from, [copy]);
                copy
            })
        };
        let contents: Vec<_> = contents.into_iter().zip(from).map(fill).collect();
        let ty = body[load].ty;
        let phi =
            Builder { location: body.location(load), body, block: join }.phi(ty, from, &contents);
        body.instructions_mut(join).rotate_right(1);
        body.replace(load, phi);
    }
    body.resolve_aliases();
    changed
}

struct Merge {
    join: Block,
    load: Value,
    /// What the address holds at the end of each predecessor, if that is known.
    contents: SmallVec<[Option<Value>; PREDECESSORS]>,
}

impl Finder<'_, '_> {
    fn merge(&mut self, join: Block, index: usize) -> Option<Merge> {
        let (context, body, flow) = (self.unit.context, &*self.unit.body, self.flow);
        let (&load, before) = body.instructions(join)[..=index].split_last()?;
        (matches!(body[load].op, Op::Load(_)) && self.is_plain(load)).then_some(())?;
        (!before.contains(&body.operands(load)[0])).then_some(())?;
        let from = flow.graph.predecessors(join);
        let accesses: SmallVec<[_; PREDECESSORS]> =
            from.iter().map(|&from| self.last_access(from, load)).collect();
        accesses.iter().any(Option::is_some).then_some(())?;

        let aliases = &*self.aliases.get_or_insert_with(|| Aliases::new(self.unit));
        let body = &*self.unit.body;
        let (before, region) =
            (&body.instructions(join)[..index], Region::accessed_by(context, body, load));
        let may_write = |value: Value| aliases.may_write(body, value, &region);
        let contents_after = |(access, &from): (Option<Value>, &Block)| {
            let access = access?;
            let mut since = way_back(body, flow, from).take_while(|&value| value != access);
            (!since.any(may_write)).then(|| body.operands(access).get(1).copied().unwrap_or(access))
        };
        let contents: SmallVec<[_; PREDECESSORS]> =
            accesses.into_iter().zip(from).map(contents_after).collect();
        let may_stop = |&value: &Value| {
            context.effects(body, value).intersects(Effects::SIDE_EFFECTS | Effects::NO_RETURN)
        };
        let mut lacking = from.iter().zip(&contents).filter(|entry| entry.1.is_none());
        let is_complete = lacking.next().is_none_or(|(&from, _)| {
            lacking.next().is_none()
                && body.successors(from).len() == 1
                && !flow.is_back_edge(from, join)
                && !before.iter().any(may_stop)
        });
        (is_complete && !before.iter().copied().any(may_write)).then_some(Merge {
            join,
            load,
            contents,
        })
    }

    fn is_plain(&self, access: Value) -> bool {
        let body = &*self.unit.body;
        !self.unit.context.effects(body, access).contains(Effects::SIDE_EFFECTS)
            && !body[access].ty.is_aggregate()
            && body.hints.get(access).is_none_or(|hint| hint.range.is_none())
    }

    /// The last access up to the end of `block` that has the address and type of `load`.
    fn last_access(&self, block: Block, load: Value) -> Option<Value> {
        let body = &*self.unit.body;
        let key = |access: Value| {
            let operands = body.operands(access);
            (operands[0], body[operands.get(1).copied().unwrap_or(access)].ty)
        };
        way_back(body, self.flow, block).find(|&value| {
            matches!(body[value].op, Op::Load(_) | Op::Store(_))
                && key(value) == key(load)
                && self.is_plain(value)
        })
    }
}

/// The last instructions that are certain to have run at the end of `block`, latest first.
fn way_back<'a>(
    body: &'a ptxc_ir::Body,
    flow: &'a Flow,
    block: Block,
) -> impl Iterator<Item = Value> + 'a {
    let only_predecessor = |&block: &Block| match flow.graph.predecessors(block) {
        &[only] => Some(only),
        _ => None,
    };
    let blocks = std::iter::successors(Some(block), only_predecessor);
    blocks.flat_map(|block| body.instructions(block).iter().rev().copied()).take(INSTRUCTIONS)
}
