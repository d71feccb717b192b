//! The facts of a loop's counters, proved by induction over its iterations.

use ptxc_ir::{BinaryOp, Block, Body, Flags, Op, Value};

use smallvec::{SmallVec, smallvec};

use super::{Fact, Facts, low_bits};
use crate::unit::Flow;

/// How many blocks are asked what their branches say of a counter.
const DOMINATORS: usize = 4;

/// The fact of a phi of the form `phi(start, phi + step)` in `header`.
pub(super) fn fact(
    facts: &Facts,
    body: &Body,
    flow: &Flow,
    header: Block,
    phi: Value,
) -> Option<Fact> {
    let (&[first, second], &[a, b]) = (body.blocks_of(phi), body.operands(phi)) else {
        return None;
    };
    let (start, latch, next) = match [first, second].map(|from| flow.is_back_edge(from, header)) {
        [false, true] => (a, second, b),
        [true, false] => (b, first, a),
        _ => return None,
    };
    // In a cycle with several entries, the way back need not have passed the header.
    flow.dominators().dominates(header, latch).then_some(())?;
    let (start, next) = (facts.of(body, body.resolve(start))?, body.resolve(next));
    let &[left, right] = body.operands(next) else { return None };
    let (left, right, flags) = (body.resolve(left), body.resolve(right), body[next].flags);
    let step = match body[next].op {
        Op::Binary(BinaryOp::Add) if right == phi => left,
        _ if left == phi => right,
        _ => return None,
    };
    let step = facts.of(body, step)?;
    let unknown = Fact::unknown(start.width);
    let keeping_low_bits = |count: u32| Fact {
        zeros: start.zeros & low_bits(count),
        ones: start.ones & low_bits(count),
        ..unknown
    };
    let (op, mut guess) = match body[next].op {
        Op::PtrAdd { scale } => {
            let stays_non_null =
                flags.contains(Flags::IN_BOUNDS) && facts.has_nothing_at_null(body[phi].ty);
            let umin = (start.umin > 0 && stays_non_null).into();
            return Some(Fact {
                umin,
                ..keeping_low_bits(step.trailing_zeros() + scale.trailing_zeros())
            });
        }
        Op::Binary(op @ BinaryOp::Add) => (op, keeping_low_bits(step.trailing_zeros())),
        Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)) => (op, unknown),
        Op::Binary(op @ (BinaryOp::Mul | BinaryOp::UDiv | BinaryOp::SDiv)) => (op, unknown),
        _ => return None,
    };

    let edges = edges_of_every_trip(flow, header, latch);
    let on_the_way = |value, fact| {
        edges.iter().fold(fact, |fact, &edge| on_edge(facts, body, edge, value, fact))
    };
    let at_latch = |fact| on_the_way(next, fact);
    let after_a_trip = |fact: Fact| {
        let fact = on_the_way(phi, fact);
        start.union(&at_latch(fact.binary(op, flags, &step).0))
    };
    // What holds whatever the last value was; then guesses that the counter moves one way only.
    guess = guess.intersection(&start.union(&at_latch(unknown)));
    let rising = Fact { smin: start.smin, ..guess }.tightened();
    let falling = Fact { smax: start.smax, ..guess }.tightened();
    let non_negative = Fact { smin: start.smin.min(0), ..falling }.tightened();
    for candidate in [non_negative, rising, falling] {
        let reached = after_a_trip(candidate);
        if candidate.union(&reached) == candidate {
            return Some(reached);
        }
    }
    Some(guess)
}

/// Some of the edges that a trip must take to come back to the header: the last few, and the first.
fn edges_of_every_trip(flow: &Flow, header: Block, latch: Block) -> SmallVec<[(Block, Block); 4]> {
    let mut edges = smallvec![(latch, header)];
    let dominators = std::iter::successors(Some(latch), |&block| flow.dominators().parent(block));
    for block in dominators.take_while(|&block| block != header).take(DOMINATORS) {
        if let &[from] = flow.graph.predecessors(block)
            && from != header
        {
            edges.push((from, block));
        }
    }
    let is_first = |&inside: &Block| {
        flow.graph.predecessors(inside) == [header] && flow.dominators().dominates(inside, latch)
    };
    edges.extend(
        flow.dominators()
            .children(header)
            .take(DOMINATORS)
            .find(is_first)
            .map(|inside| (header, inside)),
    );
    edges
}

/// `fact`, which `value` has, with what taking the edge says of it.
fn on_edge(facts: &Facts, body: &Body, edge: (Block, Block), value: Value, fact: Fact) -> Fact {
    let branch = body.terminator(edge.0);
    let Op::Branch([if_true, if_false], _) = body[branch].op else { return fact };
    let condition = body.resolve(body.operands(branch)[0]);
    let (Op::ICmp(predicate), &[left, right]) = (body[condition].op, body.operands(condition))
    else {
        return fact;
    };
    let predicate = if if_true == edge.1 { predicate } else { predicate.inverse() };
    let (predicate, bound) = match (body.resolve(left), body.resolve(right)) {
        _ if if_true == if_false => return fact,
        (left, right) if left == value => (predicate, right),
        (left, right) if right == value => (predicate.swapped(), left),
        _ => return fact,
    };
    facts.of(body, bound).map_or(fact, |bound| fact.given(predicate, &bound))
}
