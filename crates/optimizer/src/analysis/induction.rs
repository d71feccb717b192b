//! The facts of a loop's counters, proved by induction over its iterations.

use ptxc_ir::{BinaryOp, Block, Body, Flags, IntPredicate, Op, Value};

use smallvec::{SmallVec, smallvec};

use super::{Fact, Facts, low_bits, sign_extend};
use crate::unit::Flow;

/// How many blocks are asked what their branches say of a counter.
const DOMINATORS: usize = 4;
/// Among how many phis the counter that ends a loop is looked for.
const PHIS: usize = 64;

/// A phi of the form `phi(start, next)`.
struct Round {
    next: Value,
    latch: Block,
    start: Fact,
}

/// The fact of a phi in `header`: what the loop's tests say of it, and more if it is a counter.
pub(super) fn fact(
    facts: &Facts,
    body: &Body,
    flow: &Flow,
    header: Block,
    phi: Value,
) -> Option<Fact> {
    use BinaryOp::{AShr, Add, LShr, Mul, SDiv, Shl, UDiv};
    let round = Round::of(facts, body, flow, header, phi)?;
    let edges = edges_of_every_trip(flow, header, round.latch);
    let on_the_way = |value, fact| {
        edges.iter().fold(fact, |fact, &edge| on_edge(facts, body, edge, value, fact))
    };
    let with_start = |next: Fact| round.start.union(&on_the_way(round.next, next));
    let tested = with_start(Fact::unknown(round.start.width));
    let Some(step) = round.step(facts, body, phi) else { return Some(tested) };
    let (next, step_zeros) = (body[round.next], step.trailing_zeros());
    let (op, bits) = match next.op {
        Op::PtrAdd { scale } => {
            let stays_non_null = round.start.umin > 0
                && next.flags.contains(Flags::IN_BOUNDS)
                && facts.has_nothing_at_null(next.ty);
            let bits = round.keeping_low_bits(step_zeros + scale.trailing_zeros());
            return Some(Fact { umin: stays_non_null.into(), ..bits });
        }
        Op::Binary(Add) => (Add, round.keeping_low_bits(step_zeros)),
        Op::Binary(op @ (Shl | LShr | AShr | Mul | UDiv | SDiv)) => (op, round.keeping_low_bits(0)),
        _ => return Some(tested),
    };
    let certain = bits.intersection(&tested);
    let proved = round.guesses(certain).into_iter().find_map(|guess| {
        let reached = with_start(on_the_way(phi, guess).binary(op, next.flags, &step).0);
        (guess.union(&reached) == guess).then_some(reached)
    });
    if proved.is_none()
        && op == Add
        && let Some(step) = step.constant()
        && let Some(rounds) =
            edges.iter().filter_map(|&edge| most_rounds(facts, body, flow, header, edge)).min()
        && let Some(reach) = round.reach(sign_extend(step, certain.width), rounds)
    {
        return Some(certain.intersection(&reach));
    }
    Some(proved.unwrap_or(certain))
}

/// How often a loop can take `edge` at most, if that tests a counter with steps of one. Numba's
/// `range` counts its trips apart from its index, which says nothing about wrapping itself.
fn most_rounds(
    facts: &Facts,
    body: &Body,
    flow: &Flow,
    header: Block,
    edge: (Block, Block),
) -> Option<i128> {
    let (stays, tested, bound) = comparison_on(body, edge)?;
    let is_next = body[tested].op == Op::Binary(BinaryOp::Add);
    let phi = if is_next { body.resolve(body.operands(tested)[0]) } else { tested };
    let is_own =
        body[phi].op.is_phi() && body.instructions(header).iter().take(PHIS).any(|&own| own == phi);
    let round = is_own.then(|| Round::of(facts, body, flow, header, phi))??;
    let (next, step) = (body[round.next], round.step(facts, body, phi)?);
    (next.op == Op::Binary(BinaryOp::Add) && (!is_next || tested == round.next)).then_some(())?;
    let first =
        if is_next { round.start.binary(BinaryOp::Add, next.flags, &step).0 } else { round.start };
    let bound = facts.of(body, bound)?;
    let rounds = match (stays, sign_extend(step.constant()?, step.width)) {
        (IntPredicate::Sgt, -1) => i128::from(first.smax) - i128::from(bound.smin),
        (IntPredicate::Slt, 1) => i128::from(bound.smax) - i128::from(first.smin),
        (IntPredicate::Ne, -1) if bound.umax == 0 => first.umax.into(),
        _ => return None,
    };
    Some(rounds.max(0))
}

impl Round {
    fn of(facts: &Facts, body: &Body, flow: &Flow, header: Block, phi: Value) -> Option<Self> {
        let (&[first, second], &[a, b]) = (body.blocks_of(phi), body.operands(phi)) else {
            return None;
        };
        let comes_back = [first, second].map(|from| flow.is_back_edge(from, header));
        let (start, latch, next) = match comes_back {
            [false, true] => (a, second, body.resolve(b)),
            [true, false] => (b, first, body.resolve(a)),
            _ => return None,
        };
        // In a cycle with several entries, the way back need not have passed the header.
        flow.dominators().dominates(header, latch).then_some(())?;
        Some(Self { next, latch, start: facts.of(body, body.resolve(start))? })
    }

    /// The fact of `step`, if `next` is `phi op step`.
    fn step(&self, facts: &Facts, body: &Body, phi: Value) -> Option<Fact> {
        let &[left, right] = body.operands(self.next) else { return None };
        let (left, right) = (body.resolve(left), body.resolve(right));
        match body[self.next].op {
            Op::Binary(BinaryOp::Add) if right == phi => facts.of(body, left),
            _ if left == phi => facts.of(body, right),
            _ => None,
        }
    }

    /// The numbers that this many steps pass, unless they may wrap.
    fn reach(&self, step: i64, rounds: i128) -> Option<Fact> {
        let (start, whole) = (self.start, Fact::unknown(self.start.width));
        let gain = rounds.checked_mul(step.into())?;
        let [low, high] = [(start.smin, gain.min(0)), (start.smax, gain.max(0))]
            .map(|(from, gain)| i64::try_from(gain.checked_add(from.into())?).ok());
        let (low, high) =
            low.zip(high).filter(|&(low, high)| whole.smin <= low && high <= whole.smax)?;
        Some(Fact::signed(low, high, start.width))
    }

    /// Only that the lowest `count` bits stay as they start.
    fn keeping_low_bits(&self, count: u32) -> Fact {
        let (start, kept) = (self.start, low_bits(count));
        Fact { zeros: start.zeros & kept, ones: start.ones & kept, ..Fact::unknown(start.width) }
    }

    /// That it falls but not below zero, that it only rises, and that it only falls. A guess is
    /// right if one trip cannot lead out of it.
    fn guesses(&self, certain: Fact) -> [Fact; 3] {
        let rising = Fact { smin: self.start.smin, ..certain }.tightened();
        let falling = Fact { smax: self.start.smax, ..certain }.tightened();
        [Fact { smin: self.start.smin.min(0), ..falling }.tightened(), rising, falling]
    }
}

/// The conditions that [`fact`] looks at.
pub(super) fn tests(body: &Body, flow: &Flow, header: Block) -> impl Iterator<Item = Value> {
    let latch = flow.graph.predecessors(header).last();
    let edges = latch.into_iter().flat_map(move |&latch| edges_of_every_trip(flow, header, latch));
    edges.filter_map(|(from, _)| body.operands(body.terminator(from)).first().copied())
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

/// The comparison that holds on an edge, with its operands.
fn comparison_on(body: &Body, edge: (Block, Block)) -> Option<(IntPredicate, Value, Value)> {
    let branch = body.terminator(edge.0);
    let Op::Branch([if_true, if_false], _) = body[branch].op else { return None };
    let condition = body.resolve(body.operands(branch)[0]);
    let (Op::ICmp(predicate), &[left, right]) = (body[condition].op, body.operands(condition))
    else {
        return None;
    };
    let predicate = if if_true == edge.1 { predicate } else { predicate.inverse() };
    (if_true != if_false).then(|| (predicate, body.resolve(left), body.resolve(right)))
}

/// `fact`, which `value` has, with what taking the edge says of it.
fn on_edge(facts: &Facts, body: &Body, edge: (Block, Block), value: Value, fact: Fact) -> Fact {
    let (predicate, bound) = match comparison_on(body, edge) {
        Some((predicate, left, right)) if left == value => (predicate, right),
        Some((predicate, left, right)) if right == value => (predicate.swapped(), left),
        _ => return fact,
    };
    facts.of(body, bound).map_or(fact, |bound| fact.given(predicate, &bound))
}
