//! Vector clocks. Those of a block are shared by all who know the same of it, so that a barrier
//! costs little more than one step for each thread.

use std::rc::Rc;

use crate::program::WARP_SIZE;

/// For each block, in order, the latest known time of each of its threads.
#[derive(Clone, Default)]
struct Clocks(Vec<(u32, Rc<Vec<u32>>)>);

impl Clocks {
    fn block(&self, block: u32) -> Option<&Rc<Vec<u32>>> {
        let index = self.0.binary_search_by_key(&block, |entry| entry.0).ok()?;
        Some(&self.0[index].1)
    }

    fn covers(&self, other: &Self) -> bool {
        other
            .0
            .iter()
            .all(|(block, theirs)| self.block(*block).is_some_and(|ours| covers(ours, theirs)))
    }

    fn raise(&mut self, block: u32, first: usize, times: &[u32]) {
        let index = self.0.binary_search_by_key(&block, |entry| entry.0).unwrap_or_else(|index| {
            self.0.insert(index, (block, Rc::default()));
            index
        });
        let ours = Rc::make_mut(&mut self.0[index].1);
        ours.resize(ours.len().max(first + times.len()), 0);
        raise(&mut ours[first..], times);
    }
}

fn covers(ours: &Rc<Vec<u32>>, theirs: &Rc<Vec<u32>>) -> bool {
    Rc::ptr_eq(ours, theirs)
        || (ours.len() >= theirs.len() && ours.iter().zip(theirs.iter()).all(|(a, b)| a >= b))
}

fn raise(ours: &mut [u32], theirs: &[u32]) {
    ours.iter_mut().zip(theirs).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
}

fn join(ours: &mut Rc<Clocks>, theirs: &Rc<Clocks>) {
    if Rc::ptr_eq(ours, theirs) {
        return;
    }
    if theirs.covers(ours) {
        *ours = theirs.clone();
        return;
    }
    for (block, times) in &theirs.0 {
        match ours.0.binary_search_by_key(block, |entry| entry.0) {
            Ok(index) if covers(&ours.0[index].1, times) => {}
            Ok(_) => Rc::make_mut(ours).raise(*block, 0, times),
            Err(index) => Rc::make_mut(ours).0.insert(index, (*block, times.clone())),
        }
    }
}

/// A thread of the launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Actor {
    pub block: u32,
    pub thread: u16,
}

impl Actor {
    fn lane(self) -> usize {
        usize::from(self.thread) % WARP_SIZE
    }

    fn first_of_warp(self) -> usize {
        usize::from(self.thread) - self.lane()
    }
}

/// What happened before a thread's next step.
#[derive(Clone, Default)]
pub struct Knowledge {
    pub actor: Actor,
    /// The times of its own warp, which change too often to be shared.
    warp: [u32; WARP_SIZE],
    others: Rc<Clocks>,
}

impl Knowledge {
    /// Starts a new thread in the place of this one.
    pub fn restart(&mut self, actor: Actor, nothing: &Signal) {
        *self = Self { actor, warp: [0; WARP_SIZE], others: nothing.clocks.clone() };
        self.tick();
    }

    pub fn time(&self) -> u32 {
        self.warp[self.actor.lane()]
    }

    /// Sets later steps apart from those that others have been told of.
    pub fn tick(&mut self) {
        self.warp[self.actor.lane()] = self.time().saturating_add(1);
    }

    pub fn has_seen(&self, actor: Actor, time: u32) -> bool {
        let same_warp =
            actor.block == self.actor.block && actor.first_of_warp() == self.actor.first_of_warp();
        let known = || self.others.block(actor.block)?.get(usize::from(actor.thread));
        (same_warp && self.warp[actor.lane()] >= time) || known().is_some_and(|&t| t >= time)
    }

    /// Learns all that another thread of the warp knows.
    pub fn learn_from_lane(&mut self, other: &Self) {
        raise(&mut self.warp, &other.warp);
        join(&mut self.others, &other.others);
    }

    pub fn acquire(&mut self, signal: &Signal) {
        join(&mut self.others, &signal.clocks);
    }
}

/// What has been released to a barrier, or to an address.
#[derive(Default)]
pub struct Signal {
    clocks: Rc<Clocks>,
    /// Threads that release one after another mostly know the same.
    last_joined: Option<Rc<Clocks>>,
}

impl Signal {
    pub fn add(&mut self, knowledge: &Knowledge) {
        let Knowledge { actor, warp, others } = knowledge;
        if !self.last_joined.as_ref().is_some_and(|last| Rc::ptr_eq(last, others)) {
            join(&mut self.clocks, others);
            self.last_joined = Some(others.clone());
        }
        Rc::make_mut(&mut self.clocks).raise(actor.block, actor.first_of_warp(), warp);
    }

    /// Tells a thread that has learnt nothing since it was added.
    pub fn reply(&self, knowledge: &mut Knowledge) {
        knowledge.others = self.clocks.clone();
    }
}
