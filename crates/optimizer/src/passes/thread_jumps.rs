//! Lets an edge skip a branch whose outcome the edge decides, by copying the little code between.

use ptxc_ir::{Block, Body, Context, EntityRef, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::cost;
use crate::analysis::uniformity::Uniformity;
use crate::duplicate::{self, Copies};
use crate::passes::{flatten, reconvergence, sroa, unreachable};
use crate::unit::{Flow, FunctionPass, Unit};
use crate::{cfg, fold};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "thread-jumps", run };

/// The most blocks, instructions and cost that are copied for one edge.
const BLOCKS: usize = 3;
const INSTRUCTIONS: usize = 48;
const COST: u32 = 6;
/// Each edit reads whole phis, so wider joins are left alone.
const PREDECESSORS: usize = 64;

struct Thread {
    from: Block,
    path: SmallVec<[Block; BLOCKS]>,
    target: Block,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    None,
    Redirected,
    Copied,
}

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();

    let mut roles = vec![Role::None; unit.body.block_count()];
    let (mut threads, mut uniformity) = (Vec::new(), None);
    for &join in flow.graph.order() {
        let predecessors = flow.graph.predecessors(join);
        if !(2..=PREDECESSORS).contains(&predecessors.len()) {
            continue;
        }
        let Some(path) = path_to_branch(unit.context, unit.body, &flow, join) else { continue };
        let steps = steps_to_test(unit.body, &path);
        let decide =
            |&from: &Block| decided_target(unit.context, unit.body, &flow, from, &path, &steps);
        let targets: SmallVec<[_; 8]> = predecessors.iter().map(decide).collect();
        let fork = path[path.len() - 1];
        // Threading some of the edges would keep either branch from becoming selects.
        if targets.iter().all(Option::is_none)
            || targets.contains(&None)
                && (flatten::is_cheap_triangle(unit.context, unit.body, &flow, join)
                    || flatten::is_cheap_fork(unit.context, unit.body, &flow, fork))
            || reconvergence::is_lost(unit.body, &flow, fork, &targets)
                && uniformity
                    .get_or_insert_with(|| Uniformity::new(unit, &flow))
                    .is_divergent(&flow, join)
        {
            continue;
        }
        for (&from, target) in predecessors.iter().zip(targets) {
            let is_free = roles[from.index()] != Role::Copied
                && path.iter().all(|block| roles[block.index()] != Role::Redirected);
            if is_free
                && let Some(target) = target
                && !flow.is_cycle_header(target)
                && flow.graph.predecessors(target).len() <= PREDECESSORS
            {
                roles[from.index()] = Role::Redirected;
                path.iter().for_each(|block| roles[block.index()] = Role::Copied);
                threads.push(Thread { from, path: path.clone(), target });
            }
        }
    }
    if threads.is_empty() {
        return false;
    }
    let copied = flow.graph.order().iter().filter(|block| roles[block.index()] == Role::Copied);
    let detached = duplicate::detach(unit, copied.map(std::slice::from_ref));
    let mut copies = Copies::default();
    for Thread { from, path, target } in threads {
        copies.copy_path(unit.body, from, &path, Some(target));
    }
    unit.edges_changed();
    unreachable::run(unit);
    sroa::restore(unit, detached);
    true
}

/// The blocks from `start` to the next branch, if they are cheap to copy.
fn path_to_branch(
    context: &Context,
    body: &Body,
    flow: &Flow,
    start: Block,
) -> Option<SmallVec<[Block; BLOCKS]>> {
    let (mut path, mut block, mut total) = (SmallVec::new(), start, 0);
    while path.len() < BLOCKS {
        let (&terminator, rest) = body.instructions(block).split_last()?;
        if rest.len() > INSTRUCTIONS
            || flow.is_cycle_header(block)
            || flow.graph.predecessors(block).len() > PREDECESSORS
        {
            return None;
        }
        total += rest.iter().map(|&value| cost(body, value)).sum::<u32>();
        if total > COST
            || !rest.iter().all(|&value| duplicate::may_copy_to_other_path(context, body, value))
        {
            return None;
        }
        path.push(block);
        match body[terminator].op {
            Op::Jump(next, _) => block = next,
            Op::Branch(..) | Op::Switch(_) if body.operands(terminator).len() <= PREDECESSORS => {
                return Some(path);
            }
            _ => return None,
        }
    }
    None
}

/// The instructions on `path` that its branch depends on, last first, each with its index in the path.
fn steps_to_test(body: &Body, path: &[Block]) -> SmallVec<[(usize, Value); 8]> {
    let tested = body.operands(body.terminator(path[path.len() - 1]))[0];
    let (mut steps, mut needed) = (SmallVec::new(), SmallVec::<[Value; 16]>::from_slice(&[tested]));
    for (index, &block) in path.iter().enumerate().rev() {
        for &value in body.instructions(block).iter().rev() {
            if needed.contains(&value) {
                steps.push((index, value));
                match index.checked_sub(1).filter(|_| body[value].op.is_phi()) {
                    Some(before) => needed.extend(cfg::incoming_value(body, value, path[before])),
                    None if body[value].op.is_phi() => {}
                    None => needed.extend_from_slice(body.operands(value)),
                }
            }
        }
    }
    steps
}

/// The outcome of a comparison that is a known one, or its opposite.
fn implied(body: &Body, known: &[(Value, Value)], test: Value) -> Option<bool> {
    let Op::ICmp(predicate) = body[test].op else { return None };
    known.iter().find_map(|&(other, outcome)| {
        let Op::ICmp(theirs) = body[other].op else { return None };
        let holds =
            body.as_bits(outcome).filter(|_| body.operands(other) == body.operands(test))? == 1;
        (predicate == theirs || predicate == theirs.inverse())
            .then_some(holds == (predicate == theirs))
    })
}

/// Where the last block of `path` goes when the first is entered from `from`.
fn decided_target(
    context: &Context,
    body: &mut Body,
    flow: &Flow,
    from: Block,
    path: &[Block],
    steps: &[(usize, Value)],
) -> Option<Block> {
    let mut known = SmallVec::<[(Value, Value); 16]>::new();
    let before =
        if let &[only] = flow.graph.predecessors(from) { Some((only, from)) } else { None };
    for (source, destination) in before.into_iter().chain([(from, path[0])]) {
        let branch = body.terminator(source);
        if let Op::Branch([if_true, if_false], _) = body[branch].op
            && if_true != if_false
        {
            known.push((
                body.operands(branch)[0],
                body.bits(Type::I1, (destination == if_true).into()),
            ));
        }
    }
    let value_of = |known: &[(Value, Value)], value: Value| {
        known.iter().rfind(|entry| entry.0 == value).map_or(value, |entry| entry.1)
    };
    for &(index, value) in steps.iter().rev() {
        let last = index.checked_sub(1).map_or(from, |before| path[before]);
        let result = if body[value].op.is_phi() {
            cfg::incoming_value(body, value, last).map(|incoming| value_of(&known, incoming))
        } else if let Some(holds) = implied(body, &known, value) {
            Some(body.bits(Type::I1, holds.into()))
        } else {
            let operands: SmallVec<[Value; 4]> =
                body.operands(value).iter().map(|&v| value_of(&known, v)).collect();
            let is_constant = operands.iter().all(|&operand| body[operand].op.is_constant());
            is_constant
                .then(|| fold::operation(context, body, body[value].op, body[value].ty, &operands))
                .flatten()
        };
        known.extend(result.map(|result| (value, result)));
    }
    let branch = body.terminator(path[path.len() - 1]);
    cfg::taken_target(body, branch, value_of(&known, body.operands(branch)[0]))
}
