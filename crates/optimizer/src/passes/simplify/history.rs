//! The writes to memory on the way to the current instruction.

use ptxc_ir::analysis::Loop;
use ptxc_ir::{Block, Effects, EntityRef, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Simplifier;
use super::memory::Accesses;
use crate::analysis::alias::Region;
use crate::unit::Unit;

/// How many writes and merges one question looks at.
const STEPS: usize = 64;
/// How many instructions of a loop are searched for its writes.
const LOOP_SIZE: usize = 2048;

/// A version of memory: an index into the events.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(u32);

enum Event {
    /// Anything may have been written.
    Unknown,
    Write(Version, Value),
    /// A plain store that has been asked about, and what it writes.
    Store(Version, Value, Box<Region>),
    Merge(SmallVec<[Version; 4]>),
    /// Some iterations of a loop have run, whose writes have not been listed yet.
    Loop(Version, Loop),
    Writes(Version, Vec<Value>),
}

pub(super) struct History {
    events: Vec<Event>,
    at_end: Vec<Version>,
    pub now: Version,
    /// Counts what could have observed a store.
    pub reads: u32,
    /// The loads and stores so far; see `memory.rs`.
    pub accesses: Accesses,
}

impl History {
    pub fn new(unit: &Unit) -> Self {
        let (events, at_end) = (vec![Event::Unknown], vec![Version(0); unit.body.block_count()]);
        Self { events, at_end, now: Version(0), reads: 0, accesses: Accesses::new(unit) }
    }

    pub fn write(&mut self, instruction: Value) {
        self.push(Event::Write(self.now, instruction));
    }

    pub fn leave(&mut self, block: Block) {
        self.at_end[block.index()] = self.now;
    }

    fn push(&mut self, event: Event) {
        self.now = Version(self.events.len() as u32);
        self.events.push(event);
    }
}

impl Simplifier<'_, '_> {
    /// Sets the version of memory at the start of the current block.
    pub(super) fn enter_history(&mut self) {
        let (flow, block) = (self.flow, self.block);
        let at_end = |from: Block| self.history.at_end[from.index()];
        if let &[only] = flow.graph.predecessors(block) {
            self.history.now = at_end(only);
            return;
        }
        let mut versions: SmallVec<[Version; 4]> = self.live_predecessors().map(at_end).collect();
        versions.dedup();
        match versions[..] {
            [] => self.history.push(Event::Unknown),
            [only] => self.history.now = only,
            _ => self.history.push(Event::Merge(versions)),
        }
        if flow.is_cycle_header(block) {
            let is_natural = flow.graph.predecessors(block).iter().all(|&from| {
                !flow.is_back_edge(from, block) || flow.dominators().dominates(block, from)
            });
            let this = flow.loops().innermost(block).filter(|_| is_natural);
            self.history
                .push(this.map_or(Event::Unknown, |this| Event::Loop(self.history.now, this)));
        }
    }

    /// Whether nothing has written `region` since a point that dominates the current one.
    pub(super) fn is_unchanged(&mut self, since: Version, region: &Region) -> bool {
        let mut pending: SmallVec<[Version; 8]> = smallvec![self.history.now];
        let (mut steps, mut region) = (0, region.in_one_trip());
        // Taking the newest first brings all paths to an event together before it is looked at.
        while let Some(version) = pending.iter().copied().max().filter(|&newest| newest > since) {
            pending.retain(|other| *other != version);
            let index = version.0 as usize;
            self.look_into(index);
            let (earlier, writes) = match &self.history.events[index] {
                Event::Unknown | Event::Loop(..) => return false,
                Event::Write(before, write) => {
                    (std::slice::from_ref(before), std::slice::from_ref(write))
                }
                Event::Store(before, store, written) => {
                    let is_kept = self.body[*store].op.is_instruction();
                    if is_kept && self.aliases.may_change(self.body, written, &region) {
                        return false;
                    }
                    (std::slice::from_ref(before), &[][..])
                }
                Event::Writes(before, writes) => {
                    region.in_one_trip = false;
                    (std::slice::from_ref(before), &writes[..])
                }
                Event::Merge(versions) => (&versions[..], &[][..]),
            };
            steps += writes.len().max(earlier.len());
            if steps > STEPS
                || writes.iter().any(|&w| self.aliases.may_write(self.body, w, &region))
            {
                return false;
            }
            pending.extend_from_slice(earlier);
        }
        true
    }

    /// Works out once what questions about an event need.
    fn look_into(&mut self, index: usize) {
        let (context, body) = (self.context, &*self.body);
        self.history.events[index] = match self.history.events[index] {
            Event::Loop(before, this) => {
                self.writes_of(this).map_or(Event::Unknown, |writes| Event::Writes(before, writes))
            }
            Event::Write(before, store)
                if matches!(body[store].op, Op::Store(_))
                    && !context.effects(body, store).contains(Effects::SIDE_EFFECTS) =>
            {
                Event::Store(before, store, Box::new(Region::accessed_by(context, body, store)))
            }
            _ => return,
        };
    }

    fn writes_of(&self, this: Loop) -> Option<Vec<Value>> {
        let blocks = self.flow.loops().blocks(this).iter();
        let mut instructions = blocks.flat_map(|&block| self.body.instructions(block)).copied();
        let writes = |&value: &Value| {
            self.context.effects(self.body, value).contains(Effects::WRITES_MEMORY)
        };
        let found = instructions.by_ref().take(LOOP_SIZE).filter(writes).collect();
        instructions.next().is_none().then_some(found)
    }
}
