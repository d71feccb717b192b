//! Operations for which the lanes of a warp meet.

use super::Context;
use super::thread::{State, Thread};
use super::warp::Warp;
use crate::error::{ErrorKind, Result};
use crate::program::{Action, Collective, Lanes, WARP_SIZE, lanes, lanes_where, write_lanes};

/// Room for the operands of a collective.
#[derive(Default)]
pub struct Scratch {
    inputs: Vec<Lanes>,
    outputs: Vec<Lanes>,
}

impl Scratch {
    fn sized_for(context: &mut Context, collective: &Collective) -> Self {
        let mut scratch = std::mem::take(&mut context.scratch);
        scratch.inputs.resize(collective.inputs.len(), [0; WARP_SIZE]);
        scratch.outputs.resize(collective.outputs.len(), [0; WARP_SIZE]);
        scratch
    }
}

impl<'m> Warp<'m> {
    /// Completes a collective if its members are just the lanes that have reached it together.
    pub fn complete_at_once(
        &mut self,
        context: &mut Context<'m>,
        collective: &Collective,
        first_register: usize,
        members: u32,
    ) -> Result<bool> {
        let registers = &self.registers[first_register..];
        let all_are_here = collective.mask.map_or(members == u32::MAX, |slot| {
            let masks = &registers[slot as usize];
            let mask = masks[members.trailing_zeros() as usize] as u32;
            mask & self.live == members
                && lanes_where(members, |lane| masks[lane] as u32 == mask) == members
        });
        if !all_are_here {
            return Ok(false);
        }
        let mut scratch = Scratch::sized_for(context, collective);
        for (values, &slot) in scratch.inputs.iter_mut().zip(&collective.inputs) {
            *values = registers[slot as usize];
        }
        self.perform(context, collective, members, &mut scratch)?;
        for (values, &slot) in scratch.outputs.iter().zip(&collective.outputs) {
            write_lanes(&mut self.registers[first_register + slot as usize], values, members);
        }
        context.scratch = scratch;
        Ok(true)
    }

    /// Completes the collectives at which all members wait. Returns whether there were any.
    pub fn complete_collectives(&mut self, context: &mut Context<'m>) -> Result<bool> {
        let mut unexamined =
            self.lanes_where(|thread| matches!(thread.state, State::AtCollective { .. }));
        let mut completed = false;
        while let Some(lane) = lanes(unexamined).next() {
            let State::AtCollective { collective, mask } = self.threads[lane].state else { break };
            let meets = |thread: &Thread| match thread.state {
                State::AtCollective { collective: other, mask: theirs } if theirs == mask => {
                    std::ptr::eq(collective, other)
                        || (collective.mask.is_some() && collective.mnemonic == other.mnemonic)
                }
                _ => false,
            };
            let (arrived, members) = (self.lanes_where(meets), mask & self.live);
            unexamined &= !arrived;
            if collective.mask.is_none() && members != u32::MAX {
                let message = format!("`{}` needs all 32 lanes of the warp", collective.mnemonic);
                return Err(self.threads[lane].blame(ErrorKind::UndefinedBehavior.error(message)));
            }
            if arrived == members {
                self.complete(context, members, collective)?;
                completed = true;
            }
        }
        Ok(completed)
    }

    /// Each member may stand at an instruction of its own.
    fn complete(
        &mut self,
        context: &mut Context<'m>,
        members: u32,
        leader: &Collective,
    ) -> Result<()> {
        let mut scratch = Scratch::sized_for(context, leader);
        for index in lanes(members) {
            let lane = self.lane(index);
            if let State::AtCollective { collective, .. } = lane.state {
                for (values, &slot) in scratch.inputs.iter_mut().zip(&collective.inputs) {
                    values[index] = lane.get(slot);
                }
            }
        }
        self.perform(context, leader, members, &mut scratch)?;
        for index in lanes(members) {
            let mut lane = self.lane(index);
            if let State::AtCollective { collective, .. } = lane.state {
                for (values, &slot) in scratch.outputs.iter().zip(&collective.outputs) {
                    lane.set(slot, values[index]);
                }
            }
            lane.state = State::Ready;
        }
        context.scratch = scratch;
        Ok(())
    }

    fn perform(
        &mut self,
        context: &mut Context<'m>,
        collective: &Collective,
        members: u32,
        Scratch { inputs, outputs }: &mut Scratch,
    ) -> Result<()> {
        let outcome = match &collective.action {
            Action::Exchange(exchange) => {
                exchange(members, inputs, outputs);
                Ok(())
            }
            Action::Meet => {
                self.order_accesses(context, members);
                Ok(())
            }
            Action::StartProduct(product) => self.start_product(context, product, inputs, outputs),
            Action::CommitProducts => {
                self.products.commit();
                Ok(())
            }
            Action::WaitForProducts { groups_left_pending } => {
                self.finish_products(context, *groups_left_pending)
            }
        };
        outcome.map_err(|error| self.threads[members.trailing_zeros() as usize].blame(error))
    }

    pub fn order_accesses(&self, context: &mut Context, members: u32) {
        if let Some(races) = &mut context.races {
            races.meet(self.threads[0].id(), members);
        }
    }
}
