//! Operations among threads.

use super::Generator;
use super::kernel::WORK_WINDOW;
use crate::program::{Op, Operand};
use crate::types::{I1, I32, Type};

/// What a function knows of the other threads.
#[derive(Clone)]
pub struct Team {
    pub thread: Operand,
    pub counters: Operand,
    /// A buffer and a shared array, in which each thread has a window.
    pub exchanges: [Operand; 2],
    /// The mask of the lanes that come here, if it is known.
    pub lanes: Option<Operand>,
    pub is_whole_block: bool,
}

impl Generator {
    /// Notes that all threads of the block come here.
    pub(super) fn gather_block(
        &mut self,
        thread: Operand,
        counters: Operand,
        exchanges: [Operand; 2],
    ) {
        let absent = 32usize.saturating_sub(self.program.threads);
        let lanes = Some(Operand::splat(&I32, u32::MAX >> absent));
        self.body.team = Some(Team { thread, counters, exchanges, lanes, is_whole_block: true });
    }

    pub(super) fn is_whole_block(&self) -> bool {
        self.body.team.as_ref().is_some_and(|team| team.is_whole_block)
    }

    /// Forgets which threads come here, and returns what was known.
    pub(super) fn scatter_team(&mut self) -> Option<Team> {
        let scattered =
            self.body.team.clone().map(|team| Team { lanes: None, is_whole_block: false, ..team });
        std::mem::replace(&mut self.body.team, scattered)
    }

    /// The teams on the two sides of a branch.
    pub(super) fn split_team(&mut self, condition: &Operand) -> [Option<Team>; 2] {
        let whole = self.scatter_team();
        let mut sides = [self.body.team.clone(), self.body.team.clone()];
        if let (Some(lanes), [Some(ayes), Some(noes)]) =
            (whole.and_then(|team| team.lanes), &mut sides)
            && self.percent(25)
        {
            let ballot = self.emit(Op::Vote("ballot"), &I32, [lanes.clone(), condition.clone()]);
            noes.lanes = Some(self.binary("xor", lanes, ballot.clone()));
            ayes.lanes = Some(ballot);
        }
        sides
    }

    pub(super) fn warp_operation(&mut self) {
        let Some(Team { lanes: Some(lanes), is_whole_block, .. }) = self.body.team.clone() else {
            return;
        };
        if self.percent(40) {
            let (mode, condition) =
                (self.one_of(&["ballot", "any", "all", "uni"]), self.condition());
            self.define(
                Op::Vote(mode),
                if mode == "ballot" { &I32 } else { &I1 },
                [lanes, condition],
            );
            return;
        }
        let count = self.program.threads.min(32);
        let (mode, source) = match is_whole_block {
            true => (
                self.one_of(&["idx", "up", "down", "bfly"]),
                Operand::splat(&I32, self.rng.usize(..count)),
            ),
            false => ("idx", self.emit(Op::Intrinsic("cttz"), &I32, [lanes.clone()])),
        };
        let last_lane = match mode {
            "up" => 0,
            "down" => count - 1,
            _ => 31,
        };
        let operands = [lanes, self.variable(&I32), source, Operand::splat(&I32, last_lane)];
        self.define(Op::WarpShuffle(mode), &I32, operands);
    }

    /// Reads another thread's memory between two barriers.
    pub(super) fn exchange(&mut self) {
        let Some(team) = self.body.team.clone().filter(|team| team.is_whole_block) else { return };
        let memory = &self.one_of(&team.exchanges);
        let distance = self.rng.i64(1..self.program.threads as i64);
        let other = self.with_number("xor", team.thread.clone(), distance);
        let (own, other) = (
            self.window(memory, team.thread.clone(), WORK_WINDOW),
            self.window(memory, other, WORK_WINDOW),
        );
        let ty = self.memory_type(16);
        let value = self.variable(&ty);
        let value = self.without_nan(value);
        if self.percent(50) {
            // The same load after the barrier must not reuse this one.
            self.barrier();
            self.define(Op::Load, &ty, [other.clone()]);
            self.barrier();
        }
        self.emit(Op::Store, &Type::Void, [own, value]);
        self.barrier();
        self.define(Op::Load, &ty, [other]);
        self.barrier();
    }

    pub(super) fn barrier(&mut self) {
        self.emit(Op::Barrier, &Type::Void, [Operand::splat(&I32, 0)]);
    }
}
