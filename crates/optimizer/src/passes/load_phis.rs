//! Replaces a load after a join with a phi of what the ways into it have just stored or loaded.
//! One way that has done neither gets the load. That carries a value from trip to trip of a loop.

use ptxc_ir::{Block, Effects, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::alias::{Aliases, Region};
use crate::analysis::way_back;
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{cfg, duplicate};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "load-phis", run };

const PREDECESSORS: usize = 4;
/// How many instructions are looked at after a join.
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
    let mut replacements = Vec::new();
    for Merge { join, load, contents } in merges {
        let from = flow.graph.predecessors(join);
        let fill = |(contents, &from): (Contents, &Block)| match contents {
            Contents::Known(value) => value,
            Contents::Either([condition, a, b]) => {
                cfg::before_terminator(body, from, |builder| builder.select(condition, a, b))
            }
            Contents::At(address) => {
                let copy = duplicate::unplaced_copy(body, load);
                body.operands_mut(copy)[0] = address;
                body.hints.rename_repeating(copy, |_, _| None);
                cfg::append_before_terminator(body, from, [copy]);
                copy
            }
        };
        let contents: Vec<_> = contents.into_iter().zip(from).map(fill).collect();
        let (ty, location) = (body[load].ty, body.location(load));
        replacements.push((
            load,
            cfg::after_phis(body, join, |builder| {
                builder.location = location;
                builder.phi(ty, from, &contents)
            }),
        ));
    }
    replacements.into_iter().for_each(|(load, phi)| body.replace(load, phi));
    body.resolve_aliases();
    changed
}

struct Merge {
    join: Block,
    load: Value,
    /// What the address holds at the end of each predecessor.
    contents: SmallVec<[Contents; PREDECESSORS]>,
}

#[derive(Clone, Copy)]
enum Contents {
    Known(Value),
    /// A condition and two values, where the address is a select.
    Either([Value; 3]),
    /// It must be loaded from this address.
    At(Value),
}

impl Finder<'_, '_> {
    fn merge(&mut self, join: Block, index: usize) -> Option<Merge> {
        let (context, body, flow) = (self.unit.context, &*self.unit.body, self.flow);
        let (&load, before) = body.instructions(join)[..=index].split_last()?;
        (matches!(body[load].op, Op::Load(_)) && self.is_plain(load)).then_some(())?;
        let (address, from) = (body.operands(load)[0], flow.graph.predecessors(join));
        let is_own = before.contains(&address);
        let address_from = |&from: &Block| match body[address].op {
            Op::Phi(_) if is_own => cfg::incoming_value(body, address, from),
            _ => (!is_own).then_some(address),
        };
        let addresses: SmallVec<[_; PREDECESSORS]> =
            from.iter().map(address_from).collect::<Option<_>>()?;
        let contents: SmallVec<[_; PREDECESSORS]> = from
            .iter()
            .zip(addresses)
            .map(|(&from, address)| self.contents(from, address, load))
            .collect();
        let mut lacking =
            from.iter().zip(&contents).filter(|entry| matches!(entry.1, Contents::At(_)));
        let (body, unloaded) = (&*self.unit.body, lacking.next());
        let may_stop = |&value: &Value| {
            context.effects(body, value).intersects(Effects::SIDE_EFFECTS | Effects::NO_RETURN)
        };
        let before = &body.instructions(join)[..index];
        let is_complete = unloaded.is_none_or(|(&from, _)| {
            lacking.next().is_none()
                && body.successors(from).len() == 1
                && !flow.is_back_edge(from, join)
                && !before.iter().any(may_stop)
        });
        let aliases = self.aliases.as_ref().filter(|_| is_complete)?;
        let region = Region::accessed_by(context, body, load);
        let is_written = before.iter().any(|&value| aliases.may_write(body, value, &region));
        (!is_written).then_some(Merge { join, load, contents })
    }

    /// What `load` would read from `address` at the end of `block`.
    fn contents(&mut self, block: Block, address: Value, load: Value) -> Contents {
        let ty = self.unit.body[load].ty;
        if let Some(known) = self.last_value(block, address, ty) {
            return Contents::Known(known);
        }
        // `max_element` keeps a pointer to the best so far, and has just read both candidates.
        if let (Op::Select, &[condition, a, b]) =
            (self.unit.body[address].op, self.unit.body.operands(address))
            && let Some(a) = self.last_value(block, a, ty)
            && let Some(b) = self.last_value(block, b, ty)
        {
            return Contents::Either([condition, a, b]);
        }
        Contents::At(address)
    }

    /// What the last access of `address` has loaded or stored, if that is still there.
    fn last_value(&mut self, block: Block, address: Value, ty: Type) -> Option<Value> {
        let access = self.last_access(block, address, ty)?;
        let aliases = self.aliases.get_or_insert_with(|| Aliases::new(self.unit));
        let body = &*self.unit.body;
        let region = Region::accessed_by(self.unit.context, body, access);
        let mut since = way_back(body, self.flow, block).take_while(|&value| value != access);
        (!since.any(|value| aliases.may_write(body, value, &region)))
            .then(|| body.operands(access).get(1).copied().unwrap_or(access))
    }

    fn is_plain(&self, access: Value) -> bool {
        let body = &*self.unit.body;
        !self.unit.context.effects(body, access).contains(Effects::SIDE_EFFECTS)
            && !body[access].ty.is_aggregate()
            && body.hints.get(access).is_none_or(|hint| hint.range.is_none())
    }

    /// The last access up to the end of `block` that has this address and type.
    fn last_access(&self, block: Block, address: Value, ty: Type) -> Option<Value> {
        let body = &*self.unit.body;
        let key = |access: Value| {
            let operands = body.operands(access);
            (operands[0], body[operands.get(1).copied().unwrap_or(access)].ty)
        };
        way_back(body, self.flow, block).find(|&value| {
            matches!(body[value].op, Op::Load(_) | Op::Store(_))
                && key(value) == (address, ty)
                && self.is_plain(value)
        })
    }
}
