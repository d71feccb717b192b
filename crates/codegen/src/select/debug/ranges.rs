//! Finds the code over which the registers of a variable hold its value.

use std::ops::Range;

use ptxc_ir::Body;

use crate::select::control::Layout;

/// With more variables times edges than this, a value is not followed out of its block.
const WORK: usize = 1 << 25;

/// What a record does to the pieces of its variable, a bit for each.
pub(super) struct Change {
    pub rank: usize,
    /// Its `mov`s.
    pub code: Range<usize>,
    pub written: u64,
    pub lost: u64,
}

/// The pieces that some path has written, and those that some path has left out of date.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    written: u64,
    stale: u64,
}

impl State {
    fn after(self, change: &Change) -> Self {
        let stale = (self.stale | change.lost) & !change.written;
        Self { written: self.written | change.written, stale }
    }

    fn valid(self) -> u64 {
        self.written & !self.stale
    }
}

/// A function's blocks, by rank.
pub(super) struct Flow {
    /// With the end of the function as the last.
    starts: Vec<usize>,
    /// Empty past [`WORK`].
    successors: Vec<Vec<usize>>,
}

impl Flow {
    pub fn new(
        body: &Body,
        layout: &Layout,
        starts: &[usize],
        end: usize,
        variables: usize,
    ) -> Self {
        let of =
            |&block| body.successors(block).iter().map(|&to| layout.rank(to) as usize).collect();
        let mut successors: Vec<Vec<_>> = layout.order.iter().map(of).collect();
        if successors.iter().map(|to| 1 + to.len()).sum::<usize>().saturating_mul(variables) > WORK
        {
            successors.clear();
        }
        Self { starts: starts.iter().copied().chain([end]).collect(), successors }
    }

    /// Each stretch of code in which some pieces are valid, with those pieces. `changes` are in
    /// the order of the text.
    ///
    /// ptxas keeps a register alive on the paths to the end of a stretch. So one ends wherever a
    /// value would otherwise be dead: before it is overwritten, and where the function is left.
    pub fn valid_ranges(&self, changes: &[Change], starts_stale: bool) -> Vec<(Range<usize>, u64)> {
        let blocks: Vec<_> = if self.successors.is_empty() {
            let ranks = changes.chunk_by(|a, b| a.rank == b.rank).map(|run| run[0].rank);
            ranks.map(|rank| (rank, State::default())).collect()
        } else {
            self.states_on_entry(changes, starts_stale).into_iter().enumerate().collect()
        };
        let mut ranges: Vec<(Range<usize>, u64)> = Vec::new();
        let mut may_go_on = false;
        let mut add = |range: Range<usize>, valid, ends: bool| {
            match ranges.last_mut().filter(|_| may_go_on) {
                Some((last, known)) if (last.end, *known) == (range.start, valid) => {
                    last.end = range.end;
                }
                _ if valid != 0 => ranges.push((range, valid)),
                _ => {}
            }
            may_go_on = !ends;
        };
        for (rank, mut state) in blocks {
            let mut start = self.starts[rank];
            for change in in_block(changes, rank) {
                add(start..change.code.start, state.valid(), state.valid() & change.written != 0);
                add(change.code.clone(), state.valid(), false);
                (start, state) = (change.code.end, state.after(change));
            }
            let leaves = self.successors.get(rank).is_none_or(Vec::is_empty);
            add(start..self.starts[rank + 1], state.valid(), leaves);
        }
        ranges
    }

    /// States only gain bits, so a block is visited at most once for each.
    fn states_on_entry(&self, changes: &[Change], starts_stale: bool) -> Vec<State> {
        let mut states = vec![State::default(); self.successors.len()];
        states[0].stale = if starts_stale { u64::MAX } else { 0 };
        let mut pending: Vec<_> = (0..states.len()).rev().collect();
        while let Some(rank) = pending.pop() {
            let out = in_block(changes, rank).iter().fold(states[rank], State::after);
            for &next in &self.successors[rank] {
                let State { written, stale } = states[next];
                let joined = State { written: written | out.written, stale: stale | out.stale };
                if std::mem::replace(&mut states[next], joined) != joined {
                    pending.push(next);
                }
            }
        }
        states
    }
}

fn in_block(changes: &[Change], rank: usize) -> &[Change] {
    let rest = &changes[changes.partition_point(|change| change.rank < rank)..];
    &rest[..rest.partition_point(|change| change.rank == rank)]
}
