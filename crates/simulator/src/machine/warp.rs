//! A warp: its threads, their registers, and the order in which they run.

use super::Context;
use super::execute::{Group, Turn};
use super::product::PendingProducts;
use super::thread::{Lane, State, Thread};
use crate::error::{Result, fail};
use crate::program::{Lanes, WARP_SIZE, lanes};
use crate::special::Position;

/// How many times a warp's lanes run before the next warp does.
const ROUNDS_PER_TURN: usize = 64;

pub struct Warp<'m> {
    pub threads: Vec<Thread<'m>>,
    /// Each lane has a stack of frames here, so lanes that came by the same calls share rows.
    pub registers: Vec<Lanes>,
    /// The lanes that have not exited.
    pub live: u32,
    /// The groups that wait for their turn within one function, the furthest ahead first.
    pub parked: Vec<Group>,
    pub products: PendingProducts,
}

impl<'m> Warp<'m> {
    pub fn new(
        context: &mut Context<'m>,
        positions: impl Iterator<Item = Position>,
    ) -> Result<Self> {
        let (initial, limit) = (&context.kernel.initial_registers, context.frame_bytes_per_thread);
        if size_of_val(&initial[..]) > limit {
            fail!(ResourceLimit, "a thread's registers take more than {limit} bytes");
        }
        Ok(Self {
            threads: positions.map(|position| Thread::new(context.kernel, position)).collect(),
            registers: initial.iter().map(|&value| [value; WARP_SIZE]).collect(),
            live: 0,
            parked: Vec::new(),
            products: PendingProducts::default(),
        })
    }

    /// Starts the kernel afresh. As on a GPU, registers keep what the block before left in them.
    pub fn start(&mut self, context: &mut Context<'m>, block: [u32; 3]) -> Result<()> {
        self.live = u32::MAX >> (WARP_SIZE - self.threads.len());
        self.products = PendingProducts::default();
        lanes(self.live).try_for_each(|lane| self.lane(lane).start(context, block))
    }

    #[inline]
    pub fn lane(&mut self, index: usize) -> Lane<'_, 'm> {
        Lane::new(&mut self.threads[index], &mut self.registers, index)
    }

    /// The first live thread, or any if all have exited.
    pub fn first_live(&self) -> &Thread<'m> {
        &self.threads[self.live.trailing_zeros() as usize % WARP_SIZE]
    }

    #[inline]
    pub fn lanes_where(&self, holds: impl Fn(&Thread<'m>) -> bool) -> u32 {
        self.threads.iter().rfold(0, |mask, thread| mask << 1 | u32::from(holds(thread)))
    }

    /// Gives the warp its turn. Returns whether any lane ran.
    pub fn run(&mut self, context: &mut Context<'m>) -> Result<bool> {
        let mut progressed = false;
        for round in 1..=ROUNDS_PER_TURN {
            let mut turn = Turn::new(context);
            while let Some(members) = self.next_to_run(turn.gave_way) {
                let members = context.scheduler.choose_lanes(members);
                self.execute(context, members, &mut turn)?;
                progressed = true;
            }
            let mut released = self.complete_collectives(context)?;
            // `activemask` waits for other lanes to catch up, but not for ever: they may be spinning.
            let gathers = self.lanes_where(|t| matches!(t.state, State::AtActiveMask { .. })) != 0;
            if gathers && (turn.gave_way == 0 || round == ROUNDS_PER_TURN) {
                self.complete_active_mask();
                released = true;
            }
            progressed |= released;
            if !released && !gathers {
                break;
            }
        }
        Ok(progressed)
    }

    /// The ready lanes that are deepest in calls, and in one function. Others wait for their return.
    fn next_to_run(&self, resting: u32) -> Option<u32> {
        let ready = self.lanes_where(Thread::is_ready) & !resting;
        let frames = lanes(ready).map(|lane| &self.threads[lane].frame);
        let deepest = frames.max_by_key(|frame| frame.first_register)?;
        Some(ready & self.lanes_where(|thread| thread.frame.shares_registers_with(deepest)))
    }

    /// Releases the lanes that are furthest behind, so that they can rejoin the others.
    fn complete_active_mask(&mut self) {
        let place = |thread: &Thread| {
            let calls = thread.callers.iter().chain([&thread.frame]);
            matches!(thread.state, State::AtActiveMask { .. })
                .then(|| calls.map(|frame| frame.next).collect::<Vec<_>>())
        };
        let earliest = self.threads.iter().filter_map(place).min();
        let active = self.lanes_where(|thread| place(thread) == earliest);
        for index in lanes(active) {
            let mut lane = self.lane(index);
            if let State::AtActiveMask { target } = lane.state {
                lane.set(target, active.into());
                lane.state = State::Ready;
            }
        }
    }
}
