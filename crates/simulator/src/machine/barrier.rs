//! The numbered barriers of a block. They count warps: a warp arrives when all its live lanes have.

use super::thread::{Frame, State, Thread};
use crate::error::{Result, fail};
use crate::program::{Barrier, WARP_SIZE};

const BARRIERS_PER_BLOCK: usize = 16;

#[derive(Clone, Copy, Default)]
struct Arrivals {
    warps: usize,
    /// None if the whole block takes part.
    expected_warps: Option<usize>,
}

#[derive(Default)]
pub struct Barriers([Arrivals; BARRIERS_PER_BLOCK]);

impl Barriers {
    /// Lets warps arrive, and opens the barriers that are full. Returns whether anything happened.
    pub fn update(&mut self, block: &mut [Thread]) -> Result<bool> {
        let live_warps =
            block.chunks(WARP_SIZE).filter(|warp| warp.iter().any(Thread::is_live)).count();
        let mut progressed = false;
        for start in (0..block.len()).step_by(WARP_SIZE) {
            let end = block.len().min(start + WARP_SIZE);
            progressed |= self.arrive(&mut block[start..end])?;
            // Even without an arrival: the last warps that a barrier waited for may have exited.
            for (id, arrivals) in (0..).zip(&mut self.0) {
                if arrivals.warps > 0
                    && arrivals.warps >= arrivals.expected_warps.unwrap_or(live_warps)
                {
                    if arrivals.expected_warps.is_none() {
                        check_block_convergence(block, id)?;
                    }
                    *arrivals = Arrivals::default();
                    release(block, id);
                    progressed = true;
                }
            }
        }
        Ok(progressed)
    }

    fn arrive(&mut self, warp: &mut [Thread]) -> Result<bool> {
        let live = || warp.iter().filter(|thread| thread.is_live());
        let Some(first) = live().next() else { return Ok(false) };
        let State::AtBarrier { barrier, id } = first.state else { return Ok(false) };
        if !live()
            .all(|thread| matches!(thread.state, State::AtBarrier { id: other, .. } if other == id))
        {
            return Ok(false);
        }
        for thread in live() {
            check_convergence(thread, first, barrier).map_err(|error| thread.blame(error))?;
        }
        self.count_arrival(first, barrier, id).map_err(|error| first.blame(error))?;
        for thread in warp {
            if let State::AtBarrier { barrier, id } = thread.state {
                thread.state =
                    if barrier.waits { State::InBarrier { barrier, id } } else { State::Ready };
            }
        }
        Ok(true)
    }

    fn count_arrival(&mut self, thread: &Thread, barrier: &Barrier, id: u32) -> Result<()> {
        let Some(arrivals) = self.0.get_mut(id as usize) else {
            fail!(UndefinedBehavior, "there is no barrier {id}: a block has {BARRIERS_PER_BLOCK}");
        };
        let threads = barrier.thread_count.map_or(0, |slot| thread.get(slot) as u32 as usize);
        if !threads.is_multiple_of(WARP_SIZE) {
            fail!(UndefinedBehavior, "a barrier for {threads} threads, which is not whole warps");
        }
        let expected_warps = Some(threads / WARP_SIZE).filter(|&warps| warps > 0);
        *arrivals = Arrivals { warps: arrivals.warps + 1, expected_warps };
        Ok(())
    }
}

fn check_convergence(thread: &Thread, first: &Thread, first_barrier: &Barrier) -> Result<()> {
    let (State::AtBarrier { barrier, .. } | State::InBarrier { barrier, .. }) = thread.state else {
        return Ok(());
    };
    if !barrier.aligned && !first_barrier.aligned {
        return Ok(());
    }
    if !std::ptr::eq(barrier, first_barrier) {
        fail!(
            UndefinedBehavior,
            "an aligned barrier is divergent: other threads are at line {}",
            first.line()
        );
    }
    let lines = |thread: &Thread| -> Vec<u32> {
        thread.callers.iter().map(|frame| frame.function.lines[frame.next - 1]).collect()
    };
    let same_call =
        |(a, b): (&Frame, &Frame)| std::ptr::eq(a.function, b.function) && a.next == b.next;
    if thread.callers.len() != first.callers.len()
        || !thread.callers.iter().zip(&first.callers).all(same_call)
    {
        fail!(
            UndefinedBehavior,
            "an aligned barrier is divergent: it is reached by the calls at lines {:?} and {:?}",
            lines(thread),
            lines(first)
        );
    }
    Ok(())
}

fn check_block_convergence(block: &[Thread], opened: u32) -> Result<()> {
    let mut waiting = block.iter().filter_map(|thread| match thread.state {
        State::InBarrier { barrier, id } if id == opened => Some((thread, barrier)),
        _ => None,
    });
    let Some((first, barrier)) = waiting.next() else { return Ok(()) };
    waiting.try_for_each(|(thread, _)| {
        check_convergence(thread, first, barrier).map_err(|error| thread.blame(error))
    })
}

fn release(block: &mut [Thread], opened: u32) {
    fn waiting<'m>(thread: &Thread<'m>, opened: u32) -> Option<&'m Barrier> {
        match thread.state {
            State::InBarrier { barrier, id } if id == opened => Some(barrier),
            _ => None,
        }
    }
    let ballots = block.iter().filter_map(|thread| {
        let reduction = waiting(thread, opened)?.reduction.as_ref()?;
        Some(thread.get(reduction.predicate) as u32 & 1)
    });
    let (votes, voters) = ballots.fold((0, 0), |(votes, voters), vote| (votes + vote, voters + 1));
    for thread in block {
        let Some(barrier) = waiting(thread, opened) else { continue };
        if let Some(reduction) = &barrier.reduction {
            thread.set(reduction.target, (reduction.combine)(votes, voters).into());
        }
        thread.state = State::Ready;
    }
}
