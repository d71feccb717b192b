//! The numbered barriers of a block. They count warps: a warp arrives when all its live lanes have.

use super::Context;
use super::thread::{Frame, State, Thread};
use super::warp::Warp;
use crate::error::{Result, fail};
use crate::program::{Barrier, WARP_SIZE, lanes};
use crate::race::Channel;

const BARRIERS_PER_BLOCK: usize = 16;

#[derive(Clone, Copy, Default)]
struct Arrivals {
    warps: usize,
    /// None if the whole block takes part.
    expected_warps: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Barriers([Arrivals; BARRIERS_PER_BLOCK]);

impl Barriers {
    /// Lets warps arrive, and opens the barriers that are full. Returns whether anything happened.
    pub fn update(&mut self, context: &mut Context, block: &mut [Warp]) -> Result<bool> {
        let live_warps = block.iter().filter(|warp| warp.live != 0).count();
        let mut progressed = false;
        for index in 0..block.len() {
            progressed |= self.arrive(context, &mut block[index])?;
            // Even without an arrival: the last warps that a barrier waited for may have exited.
            for (id, arrivals) in (0..).zip(&mut self.0) {
                if arrivals.warps > 0
                    && arrivals.warps >= arrivals.expected_warps.unwrap_or(live_warps)
                {
                    if arrivals.expected_warps.is_none() {
                        check_convergence(waiting(block, id).map(Warp::first_live))?;
                    }
                    *arrivals = Arrivals::default();
                    open(context, block, id);
                    progressed = true;
                }
            }
        }
        Ok(progressed)
    }

    fn arrive(&mut self, context: &mut Context, warp: &mut Warp) -> Result<bool> {
        let State::AtBarrier { barrier, id } = warp.first_live().state else { return Ok(false) };
        let is_there = |thread: &Thread| matches!(thread.state, State::AtBarrier { id: other, .. } if other == id);
        if warp.lanes_where(is_there) != warp.live {
            return Ok(false);
        }
        check_convergence(lanes(warp.live).map(|lane| &warp.threads[lane]))?;
        let first = warp.lane(warp.live.trailing_zeros() as usize);
        let threads = barrier.thread_count.map_or(0, |slot| first.get(slot) as u32 as usize);
        self.count_arrival(id, threads).map_err(|error| first.blame(error))?;
        for thread in &mut warp.threads {
            let State::AtBarrier { barrier, id } = thread.state else { continue };
            thread.state =
                if barrier.waits { State::InBarrier { barrier, id } } else { State::Ready };
            if let Some(races) = &mut context.races {
                let block = thread.position.running_block;
                races.release(thread.id(), Channel::Barrier { block, id });
            }
        }
        Ok(true)
    }

    fn count_arrival(&mut self, id: u32, threads: usize) -> Result<()> {
        let Some(arrivals) = self.0.get_mut(id as usize) else {
            fail!(UndefinedBehavior, "there is no barrier {id}: a block has {BARRIERS_PER_BLOCK}");
        };
        if !threads.is_multiple_of(WARP_SIZE) {
            fail!(UndefinedBehavior, "a barrier for {threads} threads, which is not whole warps");
        }
        let expected_warps = Some(threads / WARP_SIZE).filter(|&warps| warps > 0);
        *arrivals = Arrivals { warps: arrivals.warps + 1, expected_warps };
        Ok(())
    }
}

/// Threads that meet at an aligned barrier must have come the same way.
fn check_convergence<'w, 'm: 'w>(mut threads: impl Iterator<Item = &'w Thread<'m>>) -> Result<()> {
    let Some(first) = threads.next() else { return Ok(()) };
    threads.try_for_each(|thread| check_pair(thread, first).map_err(|error| thread.blame(error)))
}

fn check_pair(thread: &Thread, first: &Thread) -> Result<()> {
    let is_aligned = |thread: &Thread| match thread.state {
        State::AtBarrier { barrier, .. } | State::InBarrier { barrier, .. } => barrier.aligned,
        _ => false,
    };
    let same_place =
        |a: &Frame, b: &Frame| std::ptr::eq(a.function, b.function) && a.next == b.next;
    if !is_aligned(thread) && !is_aligned(first) {
        return Ok(());
    }
    if !same_place(&thread.frame, &first.frame) {
        fail!(
            UndefinedBehavior,
            "an aligned barrier is divergent: other threads are at line {}",
            first.line()
        );
    }
    if thread.callers.len() != first.callers.len()
        || !thread.callers.iter().zip(&first.callers).all(|(a, b)| same_place(a, b))
    {
        let [ours, theirs] = [thread, first]
            .map(|thread| thread.callers.iter().map(Frame::line).collect::<Vec<_>>());
        fail!(
            UndefinedBehavior,
            "an aligned barrier is divergent: it is reached by the calls at lines {ours:?} and {theirs:?}"
        );
    }
    Ok(())
}

fn barrier_of<'m>(thread: &Thread<'m>, opened: u32) -> Option<&'m Barrier> {
    match thread.state {
        State::InBarrier { barrier, id } if id == opened => Some(barrier),
        _ => None,
    }
}

fn waiting<'w, 'm>(block: &'w [Warp<'m>], id: u32) -> impl Iterator<Item = &'w Warp<'m>> {
    block.iter().filter(move |warp| barrier_of(warp.first_live(), id).is_some())
}

fn open(context: &mut Context, block: &mut [Warp], id: u32) {
    if let Some(races) = &mut context.races {
        let threads = block.iter().flat_map(|warp| &warp.threads);
        let waiting = threads.filter(|thread| barrier_of(thread, id).is_some());
        let block = block[0].threads[0].position.running_block;
        races.open(Channel::Barrier { block, id }, waiting.map(Thread::id));
    }
    let (mut votes, mut voters) = (0, 0);
    for warp in &mut *block {
        for index in lanes(warp.live) {
            let lane = warp.lane(index);
            if let Some(Barrier { reduction: Some(reduction), .. }) = barrier_of(&lane, id) {
                (votes, voters) = (votes + (lane.get(reduction.predicate) as u32 & 1), voters + 1);
            }
        }
    }
    for warp in block {
        for index in lanes(warp.live) {
            let mut lane = warp.lane(index);
            let Some(barrier) = barrier_of(&lane, id) else { continue };
            if let Some(reduction) = &barrier.reduction {
                lane.set(reduction.target, (reduction.combine)(votes, voters).into());
            }
            lane.state = State::Ready;
        }
    }
}
