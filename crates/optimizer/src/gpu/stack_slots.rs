//! Lets stack objects whose lifetimes do not overlap share their memory.
//!
//! Besides shrinking the frame, this matters to ptxas: it moves a small frame into registers, at a
//! cost for each indexed access that grows with the whole frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use ptxc_ir::{Block, Body, EntityRef, Intrinsic, Op, Value};
use rustc_hash::FxBuildHasher;

use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "stack-slots", run };

/// The blocks that all searches together may visit, for each block of the function.
const VISITS_PER_BLOCK: usize = 32;

/// A point in the code: a block's rank, and an index in it.
type Point = (u32, u32);

#[derive(Default)]
struct Markers {
    starts: Vec<Point>,
    ends: Vec<Point>,
}

fn is_marker(op: Op) -> bool {
    matches!(op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

fn run(unit: &mut Unit) -> bool {
    let is_fixed = |body: &Body, value: Value| {
        matches!(body[value].op, Op::Alloca { .. }) && body.operands(value).is_empty()
    };
    let entry = unit.body.entry();
    let objects = unit.body.instructions(entry).iter().filter(|&&value| is_fixed(unit.body, value));
    let mut markers: IndexMap<Value, Markers, FxBuildHasher> =
        objects.map(|&object| (object, Markers::default())).collect();
    if markers.len() < 2 {
        return false;
    }
    let flow = unit.flow();
    let (body, order) = (&mut *unit.body, flow.graph.order());
    for (rank, &block) in (0..).zip(order) {
        for (index, &marker) in
            (0..).zip(body.instructions(block)).filter(|(_, value)| is_marker(body[**value].op))
        {
            let object = body.operands(marker)[0];
            match markers.get_mut(&object) {
                Some(found) if body[marker].op == Op::Intrinsic(Intrinsic::LifetimeStart) => {
                    found.starts.push((rank, index))
                }
                Some(found) => found.ends.push((rank, index)),
                None if matches!(body[object].op, Op::Alloca { .. }) => {}
                // This could belong to any object.
                None => return false,
            }
        }
    }

    let mut search = Search {
        body,
        order,
        rank: |block| flow.graph.rank(block),
        visits_left: VISITS_PER_BLOCK * order.len(),
        seen: vec![None; body.block_count()],
    };
    let mut spans: Vec<_> = markers
        .iter()
        .filter_map(|(&object, markers)| Some((search.span(object, markers)?, object)))
        .collect();
    spans.sort_unstable();
    let mut slots = BinaryHeap::<Reverse<(Point, Value)>>::new();
    let mut shared = false;
    for ((first, last), object) in spans {
        let free = slots
            .peek()
            .filter(|Reverse((until, slot))| *until < first && body[*slot].ty == body[object].ty);
        let slot = free.map_or(object, |Reverse((_, slot))| *slot);
        if let (true, Op::Alloca { size, align }, Op::Alloca { size: own_size, align: own_align }) =
            (slot != object, body[slot].op, body[object].op)
        {
            body[slot].op = Op::Alloca { size: size.max(own_size), align: align.max(own_align) };
            body.replace(object, slot);
            slots.pop();
            shared = true;
        }
        slots.push(Reverse((last, slot)));
    }
    if shared {
        body.resolve_aliases();
        for &block in order {
            let mut instructions = std::mem::take(body.instructions_mut(block));
            instructions.retain(|&value| !is_marker(body[value].op));
            if block == entry {
                // A slot must now come before the uses of all that share it.
                instructions.sort_by_key(|&value| !is_fixed(body, value));
            }
            *body.instructions_mut(block) = instructions;
        }
    }
    shared
}

struct Search<'a, Rank> {
    body: &'a Body,
    order: &'a [Block],
    rank: Rank,
    visits_left: usize,
    /// The last object whose search entered each block.
    seen: Vec<Option<Value>>,
}

impl<Rank: Fn(Block) -> u32> Search<'_, Rank> {
    /// The first and last point that a path from a start reaches without passing an end.
    fn span(&mut self, object: Value, markers: &Markers) -> Option<(Point, Point)> {
        let mut span = (*markers.starts.first()?, *markers.starts.first()?);
        let mut pending = markers.starts.clone();
        while let Some(from) = pending.pop() {
            self.visits_left = self.visits_left.checked_sub(1)?;
            let end = markers
                .ends
                .get(markers.ends.partition_point(|&end| end < from))
                .filter(|end| end.0 == from.0);
            span = (span.0.min(from), span.1.max(end.copied().unwrap_or((from.0, u32::MAX))));
            for &next in
                self.body.successors(self.order[from.0 as usize]).iter().filter(|_| end.is_none())
            {
                if self.seen[next.index()].replace(object) != Some(object) {
                    pending.push(((self.rank)(next), 0));
                }
            }
        }
        Some(span)
    }
}
