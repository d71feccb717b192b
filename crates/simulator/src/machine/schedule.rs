//! The choices that a [`Schedule`] makes.

use crate::options::Schedule;
use crate::program::garbage;

/// After this many ops, lanes give way at their next backward branch or call.
const TIME_SLICE: usize = 4096;
const LONGEST_SEEDED_SLICE: u64 = 48;

pub struct Scheduler {
    schedule: Schedule,
    draws: u64,
}

impl Scheduler {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, draws: 0 }
    }

    /// A random number, if the schedule is seeded.
    fn draw(&mut self) -> Option<u64> {
        let Schedule::Seeded(seed) = self.schedule else { return None };
        self.draws += 1;
        Some(garbage(garbage(garbage(seed).wrapping_add(self.draws))))
    }

    /// Whether a warp misses its turn.
    pub fn skips_warp(&mut self) -> bool {
        self.draw().is_some_and(|random| random >> 63 == 0)
    }

    /// Which of the lanes that could run together do so. There is at least one.
    pub fn choose_lanes(&mut self, candidates: u32) -> u32 {
        match self.draw().map(|random| candidates & (random >> 32) as u32) {
            None if self.schedule == Schedule::Independent => 1 << candidates.trailing_zeros(),
            None | Some(0) => candidates,
            Some(some) => some,
        }
    }

    pub fn time_slice(&mut self) -> usize {
        self.draw()
            .map_or(TIME_SLICE, |random| 1 + ((random >> 32) % LONGEST_SEEDED_SLICE) as usize)
    }

    /// Whether a time slice also ends in straight code.
    pub fn interrupts_anywhere(&self) -> bool {
        matches!(self.schedule, Schedule::Seeded(_))
    }
}
