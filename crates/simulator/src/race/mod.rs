//! Finds two accesses, one of them a write, of which neither happens before the other.
//!
//! Threads are named by their index among those that run at the same time.

mod clocks;
mod shadow;

pub use clocks::Actor;
use clocks::{Knowledge, Signal};
use rustc_hash::FxHashMap;
use shadow::{Record, Shadow};

use crate::error::{ErrorKind, Result, fail};
use crate::program::{Ordering, lanes};
use crate::special::{Geometry, point};

const MAX_SHADOW_BYTES: usize = 2 << 30;

/// An address that several threads can reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Global(u64),
    /// The block is named by its index among those that run at the same time.
    Shared {
        block: u32,
        address: u32,
    },
}

/// Something through which threads learn of each other's accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Memory(Location),
    Barrier { block: u32, id: u32 },
    Cluster { first_block: u32 },
    Grid,
}

#[derive(Clone, Copy)]
pub struct Event {
    pub location: Location,
    pub size: usize,
    pub line: u32,
    pub ordering: Ordering,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    /// A write of what was there already, which no thread can tell from none.
    Rewrite,
}

#[derive(Clone, Default)]
struct Thread {
    knowledge: Knowledge,
    /// What it knew at its last fence, which its atomic writes release.
    fenced: Option<Knowledge>,
}

pub struct Races {
    geometry: Geometry,
    threads: Vec<Thread>,
    global: Shadow,
    shared: Shadow,
    global_signals: FxHashMap<Channel, Signal>,
    block_signals: FxHashMap<Channel, Signal>,
}

impl Races {
    pub fn new(geometry: Geometry) -> Self {
        Self {
            geometry,
            threads: Vec::new(),
            global: Shadow::default(),
            shared: Shadow::default(),
            global_signals: FxHashMap::default(),
            block_signals: FxHashMap::default(),
        }
    }

    /// Forgets the blocks that have finished, and starts the threads of the next ones.
    pub fn start(&mut self, actors: impl Iterator<Item = Actor>) {
        (self.shared, self.block_signals) = Default::default();
        let (nothing, mut thread) = (Signal::default(), Thread::default());
        self.threads.clear();
        self.threads.extend(actors.map(|actor| {
            thread.knowledge.restart(actor, &nothing);
            thread.clone()
        }));
    }

    pub fn access(&mut self, thread: usize, event: Event) -> Result<()> {
        let Event { location, ordering, effect, .. } = event;
        let channel = Channel::Memory(location);
        if effect == Effect::Read && ordering.acquires {
            self.acquire(thread, channel);
        }
        if effect != Effect::Rewrite {
            self.check(thread, event)?;
        }
        if effect != Effect::Read && ordering.releases {
            self.release(thread, channel);
        } else if effect != Effect::Read
            && ordering.strong
            && let Some(fenced) = self.threads[thread].fenced.clone()
        {
            self.signals(channel).0.entry(channel).or_default().add(&fenced);
        }
        Ok(())
    }

    fn check(&mut self, thread: usize, event: Event) -> Result<()> {
        let Event { location, size, line, ordering, effect } = event;
        let knowledge = &self.threads[thread].knowledge;
        let (actor, time, writes) = (knowledge.actor, knowledge.time(), effect == Effect::Write);
        let (shadow, space, start, address) = match location {
            Location::Global(address) => (&mut self.global, "global", address, address),
            Location::Shared { block, address } => {
                let address = u64::from(address);
                (&mut self.shared, "shared", u64::from(block) << 32 | address, address)
            }
        };
        let access = Record { actor, time, line, ordering, writes };
        let Err(earlier) = shadow.add(start, size, access, knowledge) else {
            if shadow.bytes_used() > MAX_SHADOW_BYTES {
                fail!(ResourceLimit, "finding races takes more than {MAX_SHADOW_BYTES} bytes");
            }
            return Ok(());
        };
        let [this, other] = [writes, earlier.writes].map(|w| if w { "write" } else { "read" });
        let message = format!(
            "data race: nothing orders this {size}-byte {space} {this} at {address:#x} and an earlier {other}"
        );
        Err(ErrorKind::DataRace.error(message).after(
            point(earlier.actor.block.into(), self.geometry.grid),
            point(earlier.actor.thread.into(), self.geometry.block),
            earlier.line,
        ))
    }

    fn signals(&mut self, channel: Channel) -> (&mut FxHashMap<Channel, Signal>, &mut [Thread]) {
        match channel {
            Channel::Memory(Location::Global(_)) => (&mut self.global_signals, &mut self.threads),
            _ => (&mut self.block_signals, &mut self.threads),
        }
    }

    pub fn release(&mut self, thread: usize, channel: Channel) {
        let (signals, threads) = self.signals(channel);
        signals.entry(channel).or_default().add(&threads[thread].knowledge);
        threads[thread].knowledge.tick();
    }

    pub fn acquire(&mut self, thread: usize, channel: Channel) {
        let (signals, threads) = self.signals(channel);
        if let Some(signal) = signals.get(&channel) {
            threads[thread].knowledge.acquire(signal);
        }
    }

    /// Ends a phase of a barrier, for the threads that have waited since they released to it.
    pub fn open(&mut self, channel: Channel, waiting: impl Iterator<Item = usize>) {
        let (signals, threads) = self.signals(channel);
        let signal = signals.remove(&channel).unwrap_or_default();
        waiting.for_each(|thread| signal.reply(&mut threads[thread].knowledge));
    }

    pub fn fence(&mut self, thread: usize) {
        let Thread { knowledge, fenced } = &mut self.threads[thread];
        *fenced = Some(knowledge.clone());
        knowledge.tick();
    }

    /// Orders the accesses of some lanes of the warp that starts with thread `first`.
    pub fn meet(&mut self, first: usize, members: u32) {
        let warp = &mut self.threads[first..];
        let mut all = warp[members.trailing_zeros() as usize].knowledge.clone();
        lanes(members).for_each(|lane| all.learn_from_lane(&warp[lane].knowledge));
        for lane in lanes(members) {
            let knowledge = &mut warp[lane].knowledge;
            all.actor = knowledge.actor;
            knowledge.clone_from(&all);
            knowledge.tick();
        }
    }
}
