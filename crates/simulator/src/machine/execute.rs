//! The loop that executes ops, for all the lanes that stand at one.
//!
//! Where lanes part, those that are further behind run first, so they meet again where their paths do.

use super::Context;
use super::thread::Frame;
use super::warp::Warp;
use crate::error::Result;
use crate::program::{Op, Slot, lanes, lanes_where, write_lanes};

/// A load that may be waiting for another thread takes this much of a time slice.
const OPS_PER_POLL: usize = 256;

/// Lanes that stand at the same op.
#[derive(Clone, Copy)]
pub struct Group {
    pub next: usize,
    pub lanes: u32,
}

/// One round of a warp's lanes.
pub struct Turn {
    /// The lanes that have had their share.
    pub gave_way: u32,
    ops_left: usize,
    /// Whether a load since the last backward branch may be waiting for another thread.
    polled: bool,
}

impl Turn {
    pub fn new(context: &mut Context) -> Self {
        Self { gave_way: 0, ops_left: context.scheduler.time_slice(), polled: false }
    }

    fn give_way(&mut self, context: &mut Context, lanes: u32) {
        *self = Self { gave_way: self.gave_way | lanes, ..Self::new(context) };
    }
}

impl<'m> Warp<'m> {
    /// Runs ready lanes of one frame until they wait, leave it or give way.
    pub fn execute(
        &mut self,
        context: &mut Context<'m>,
        members: u32,
        turn: &mut Turn,
    ) -> Result<()> {
        let frame = self.threads[members.trailing_zeros() as usize].frame;
        let mut rest = members;
        while let Some(lane) = lanes(rest).next() {
            let next = self.threads[lane].frame.next;
            let lanes = rest & self.lanes_where(|thread| thread.frame.next == next);
            self.park(Group { next, lanes });
            rest &= !lanes;
        }
        while let Some(mut group) = self.parked.pop() {
            let (start, width) = (group.next, u64::from(group.lanes.count_ones()));
            let mut end = self.parked.last().map_or(usize::MAX, |ahead| ahead.next);
            let interrupts = context.scheduler.interrupts_anywhere();
            if interrupts {
                end = end.min(start + turn.ops_left.max(1));
            }
            let stop = self.run_straight(context, &frame, &mut group, end, turn)?;
            let counts = &frame.function.instructions_before;
            context.instructions += u64::from(counts[group.next] - counts[start]) * width;
            turn.ops_left = turn.ops_left.saturating_sub(group.next - start);
            match stop {
                None if interrupts && turn.ops_left == 0 => self.give_way(context, group, turn),
                None => self.park(group),
                Some(&Op::Branch { predicate, when, label }) => {
                    let taken = self.lanes_with(&frame, group.lanes, predicate, when);
                    let next = frame.function.labels[label as usize] as usize;
                    self.branch(context, group, Group { next, lanes: taken }, turn);
                }
                Some(op) => self.run_rare_op(context, &frame, group, op, turn)?,
            }
        }
        Ok(())
    }

    /// Runs until `end`, or past an op that it returns: a taken branch, or a rare one.
    #[inline]
    fn run_straight(
        &mut self,
        context: &mut Context<'m>,
        frame: &Frame<'m>,
        group: &mut Group,
        end: usize,
        turn: &mut Turn,
    ) -> Result<Option<&'m Op>> {
        while group.next < end {
            let op = &frame.function.ops[group.next];
            group.next += 1;
            let registers = &mut self.registers[frame.first_register..];
            match op {
                Op::Compute(compute) => compute(registers, group.lanes),
                Op::Move { target, source } => {
                    let values = registers[*source as usize];
                    write_lanes(&mut registers[*target as usize], &values, group.lanes);
                }
                Op::Load { access, signed, targets } => {
                    self.load(context, frame, *group, access, *signed, targets)?;
                    if access.ordering.acquires {
                        turn.polled = true;
                        turn.ops_left = turn.ops_left.saturating_sub(OPS_PER_POLL);
                    }
                }
                Op::Store { access, sources } => {
                    self.store(context, frame, *group, access, sources)?;
                }
                Op::Branch { predicate, when, .. }
                    if self.lanes_with(frame, group.lanes, *predicate, *when) == 0 => {}
                Op::OneByOne { end } => {
                    let end = frame.function.labels[*end as usize] as usize;
                    self.run_one_by_one(context, frame, *group, end, turn)?;
                    group.next = end;
                }
                _ => return Ok(Some(op)),
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn run_one_by_one(
        &mut self,
        context: &mut Context<'m>,
        frame: &Frame<'m>,
        group: Group,
        end: usize,
        turn: &mut Turn,
    ) -> Result<()> {
        let ops_left = turn.ops_left;
        lanes(group.lanes).try_for_each(|lane| {
            turn.ops_left = ops_left;
            let mut alone = Group { lanes: 1 << lane, ..group };
            self.run_straight(context, frame, &mut alone, end, turn).map(drop)
        })
    }

    #[inline]
    fn lanes_with(&self, frame: &Frame, members: u32, predicate: Slot, value: bool) -> u32 {
        let values = &self.registers[frame.first_register + predicate as usize];
        let ones = lanes_where(members, |lane| values[lane] & 1 == 1);
        if value { ones } else { members & !ones }
    }

    fn branch(&mut self, context: &mut Context, group: Group, taken: Group, turn: &mut Turn) {
        if taken.lanes != group.lanes {
            self.park(Group { lanes: group.lanes & !taken.lanes, ..group });
        }
        // A loop that polls may be waiting for the lanes that have left it.
        let gives_way = taken.next < group.next
            && (turn.ops_left == 0
                || (std::mem::take(&mut turn.polled) && !self.parked.is_empty()));
        if gives_way { self.give_way(context, taken, turn) } else { self.park(taken) }
    }

    fn run_rare_op(
        &mut self,
        context: &mut Context<'m>,
        frame: &Frame<'m>,
        group: Group,
        op: &'m Op,
        turn: &mut Turn,
    ) -> Result<()> {
        self.leave(group);
        if let Op::Collective(collective) = op
            && self.complete_at_once(context, collective, frame.first_register, group.lanes)?
        {
            self.park(group);
            return Ok(());
        }
        for index in lanes(group.lanes) {
            let mut lane = self.lane(index);
            lane.run_rare_op(context, op).map_err(|error| lane.blame(error))?;
            if !lane.is_live() {
                self.live &= !(1 << index);
            }
        }
        match op {
            Op::Yield => turn.give_way(context, group.lanes),
            Op::Call(_) | Op::BranchIndexed { .. } => {
                // The lanes are now in other places, and the warp has to choose again.
                while let Some(other) = self.parked.pop() {
                    self.leave(other);
                }
                if turn.ops_left == 0 {
                    turn.give_way(context, group.lanes);
                }
            }
            Op::Return => {}
            _ if self.threads[group.lanes.trailing_zeros() as usize].is_ready() => self.park(group),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn park(&mut self, group: Group) {
        let ahead = self.parked.iter().take_while(|other| other.next > group.next).count();
        match self.parked.get_mut(ahead) {
            Some(other) if other.next == group.next => other.lanes |= group.lanes,
            Some(_) => self.parked.insert(ahead, group),
            None => self.parked.push(group),
        }
    }

    /// Tells the threads of a group where they stand.
    fn leave(&mut self, group: Group) {
        lanes(group.lanes).for_each(|lane| self.threads[lane].frame.next = group.next);
    }

    fn give_way(&mut self, context: &mut Context, group: Group, turn: &mut Turn) {
        self.leave(group);
        turn.give_way(context, group.lanes);
    }
}
