//! One thread, and the ops that each thread executes by itself.

use std::ops::{Deref, DerefMut};

use super::Context;
use super::access::{LaunchMemory, Pointer, View};
use super::bulk::Transfer;
use super::copies::{Groups, PendingCopy};
use crate::error::{Error, Result, fail};
use crate::memory::{Segment, Space};
use crate::program::{Address, Barrier, Collective, Function, Lanes, Op, Ordering, Slot};
use crate::race::{Channel, Effect, Event};
use crate::special::Position;

#[derive(Clone, Copy)]
pub enum State<'m> {
    Ready,
    AtActiveMask {
        target: Slot,
    },
    AtCollective {
        collective: &'m Collective,
        mask: u32,
    },
    /// Waits for the rest of its warp.
    AtBarrier {
        barrier: &'m Barrier,
        id: u32,
    },
    /// Its warp has arrived, and waits for the other warps.
    InBarrier {
        barrier: &'m Barrier,
        id: u32,
    },
    AtClusterWait,
    AtGridBarrier,
    Exited,
}

#[derive(Clone, Copy)]
pub struct Frame<'m> {
    pub function: &'m Function,
    /// The index of the next op.
    pub next: usize,
    /// Where the frame's slots start among the warp's registers.
    pub first_register: usize,
    /// The top of the stack before the call, and after the function's variables were added.
    pub stack_before: u64,
    pub stack_after: u64,
}

impl<'m> Frame<'m> {
    pub fn new(function: &'m Function, first_register: usize, stack_top: u64) -> Self {
        Self { function, next: 0, first_register, stack_before: stack_top, stack_after: stack_top }
    }

    pub fn shares_registers_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.function, other.function) && self.first_register == other.first_register
    }

    pub fn end_of_registers(&self) -> usize {
        self.first_register + self.function.initial_registers.len()
    }

    /// The line of the op that was executed last.
    pub fn line(&self) -> u32 {
        self.function.lines[self.next.saturating_sub(1)]
    }
}

pub struct Thread<'m> {
    pub position: Position,
    pub state: State<'m>,
    pub frame: Frame<'m>,
    pub callers: Vec<Frame<'m>>,
    pub stack: Segment,
    pub copies: Groups<PendingCopy>,
    pub bulk_copies: Groups<Transfer>,
    pub cluster_arrivals: u64,
    pub cluster_waits: u64,
}

impl<'m> Thread<'m> {
    pub fn new(kernel: &'m Function, position: Position) -> Self {
        Self {
            position,
            state: State::Exited,
            frame: Frame::new(kernel, 0, 0),
            callers: Vec::new(),
            stack: Segment::new(Space::Local),
            copies: Groups::default(),
            bulk_copies: Groups::default(),
            cluster_arrivals: 0,
            cluster_waits: 0,
        }
    }

    /// Its index among the threads that run at the same time.
    pub fn id(&self) -> usize {
        self.position.running_thread as usize
    }

    pub fn is_live(&self) -> bool {
        !matches!(self.state, State::Exited)
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready)
    }

    pub fn view<'t>(&'t mut self, launch: &'t mut LaunchMemory<'m>) -> View<'t, 'm> {
        View { launch, stack: &mut self.stack, position: &self.position }
    }

    pub fn line(&self) -> u32 {
        self.frame.line()
    }

    /// Adds this thread and its line to an error.
    pub fn blame(&self, error: Error) -> Error {
        let kernel = self.callers.first().unwrap_or(&self.frame).function;
        error.at_line(self.line()).in_thread(
            &kernel.name,
            self.position.block,
            self.position.thread,
        )
    }

    /// Checks an access for races, if they are looked for.
    #[inline]
    pub fn observe(
        &self,
        context: &mut Context,
        pointer: Pointer,
        size: usize,
        ordering: Ordering,
        effect: Effect,
    ) -> Result<()> {
        if let Some(races) = &mut context.races
            && let Some(location) = pointer.location(&self.position)
        {
            races
                .access(self.id(), Event { location, size, line: self.line(), ordering, effect })?;
        }
        Ok(())
    }

    pub fn release(&self, context: &mut Context, channel: Channel) {
        if let Some(races) = &mut context.races {
            races.release(self.id(), channel);
        }
    }
}

/// A thread together with its registers, which its warp holds.
pub struct Lane<'w, 'm> {
    thread: &'w mut Thread<'m>,
    registers: &'w mut Vec<Lanes>,
    index: usize,
}

impl<'m> Deref for Lane<'_, 'm> {
    type Target = Thread<'m>;

    fn deref(&self) -> &Thread<'m> {
        self.thread
    }
}

impl<'m> DerefMut for Lane<'_, 'm> {
    fn deref_mut(&mut self) -> &mut Thread<'m> {
        self.thread
    }
}

impl<'w, 'm> Lane<'w, 'm> {
    pub fn new(thread: &'w mut Thread<'m>, registers: &'w mut Vec<Lanes>, index: usize) -> Self {
        Self { thread, registers, index }
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> u64 {
        self.registers[self.frame.first_register + slot as usize][self.index]
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: u64) {
        self.registers[self.thread.frame.first_register + slot as usize][self.index] = value;
    }

    /// The thread, the registers of its frame, and its lane in them.
    pub fn parts(&mut self) -> (&mut Thread<'m>, &mut [Lanes], usize) {
        let registers = &mut self.registers[self.thread.frame.first_register..];
        (self.thread, registers, self.index)
    }

    #[inline]
    pub fn pointer(&self, address: Address) -> Pointer {
        Pointer { space: address.space, address: self.get(address.base) }.plus(address.offset)
    }

    /// Fills the frame with its constants, and with garbage.
    pub fn initialise_registers(&mut self) {
        let Frame { function, first_register, .. } = self.frame;
        let rows = self.frame.end_of_registers().max(self.registers.len());
        self.registers.resize(rows, Lanes::default());
        let rows = self.registers[first_register..].iter_mut();
        rows.zip(&function.initial_registers).for_each(|(row, &value)| row[self.index] = value);
    }

    /// Starts the kernel afresh, in the storage of an earlier thread.
    pub fn start(&mut self, context: &mut Context<'m>, block: [u32; 3]) -> Result<()> {
        let (kernel, thread) = (context.kernel, &mut *self.thread);
        (thread.position.block, thread.state) = (block, State::Ready);
        (thread.cluster_arrivals, thread.cluster_waits) = (0, 0);
        thread.copies.clear();
        thread.callers.clear();
        thread.stack.pop_to(0);
        thread.frame = Frame::new(kernel, 0, thread.stack.top());
        let used_before = self.frame_bytes();
        self.place_variables(context, used_before).map_err(|error| error.at_line(kernel.line))?;
        for (parameter, &address) in kernel.parameters.iter().zip(&context.parameter_addresses) {
            self.set(parameter.slot, address);
        }
        Ok(())
    }

    pub fn exit(&mut self, context: &mut Context<'m>) -> Result<()> {
        self.state = State::Exited;
        self.bulk_copies.commit();
        self.finish_bulk_copies(context, 0)
    }

    pub fn run_rare_op(&mut self, context: &mut Context<'m>, op: &'m Op) -> Result<()> {
        match op {
            Op::BranchIndexed { index, labels } => {
                let index = self.get(*index) as u32;
                let Some(label) = labels.clone().nth(index as usize) else {
                    fail!(
                        UndefinedBehavior,
                        "index {index} is past a list of {} labels",
                        labels.len()
                    );
                };
                self.frame.next = self.frame.function.labels[label as usize] as usize;
            }
            Op::Call(call) => self.call(context, call)?,
            Op::Return => self.leave(context)?,
            Op::Exit => self.exit(context)?,
            Op::Fail(error) => return Err(error.clone()),
            Op::Clock { target } => self.set(*target, context.steps()),
            Op::Alloca { target, size, align } => self.alloca(context, *target, *size, *align)?,
            Op::StackSave { target } => self.set(*target, self.stack.top()),
            Op::StackRestore { source } => self.restore_stack(*source)?,
            Op::CopyAsync(copy) => self.start_copy(context, copy)?,
            Op::CommitCopies => self.copies.commit(),
            Op::WaitForCopies { groups_left_pending } => {
                self.finish_copies(context, *groups_left_pending)?
            }
            Op::BulkCopy(copy) => self.start_bulk_copy(context, copy)?,
            Op::CommitBulkCopies => self.bulk_copies.commit(),
            Op::WaitForBulkCopies { groups_left_pending } => {
                self.finish_bulk_copies(context, *groups_left_pending)?
            }
            Op::LandCopies { mbarrier } => self.land_copies(context, self.pointer(*mbarrier))?,
            Op::Fence => context.races.iter_mut().for_each(|races| races.fence(self.id())),
            Op::ActiveMask { target } => self.state = State::AtActiveMask { target: *target },
            Op::Collective(collective) => {
                let mask = collective.mask.map_or(u32::MAX, |slot| self.get(slot) as u32);
                if mask >> self.index & 1 == 0 {
                    fail!(
                        UndefinedBehavior,
                        "the thread is not in its own member mask, {mask:#010x}"
                    );
                }
                self.state = State::AtCollective { collective, mask };
            }
            Op::Barrier(barrier) => {
                self.state = State::AtBarrier { barrier, id: self.get(barrier.id) as u32 }
            }
            Op::ClusterArrive => {
                self.cluster_arrivals += 1;
                self.release(
                    context,
                    Channel::Cluster { first_block: self.position.first_block() },
                );
            }
            Op::ClusterWait => self.state = State::AtClusterWait,
            Op::Yield
            | Op::Compute(_)
            | Op::Move { .. }
            | Op::Branch { .. }
            | Op::OneByOne { .. }
            | Op::Load { .. }
            | Op::Store { .. } => {}
        }
        Ok(())
    }
}
