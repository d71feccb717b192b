//! Gives the two registers of a `mov` one name, wherever they never hold different values at once.
//!
//! ptxas does not remove every such move itself: it keeps some in loops, counts them when it decides
//! what to unroll, and serialises a `wgmma` pipeline whose accumulator is moved.

mod flow;
mod liveness;

use std::cmp::Reverse;

use self::flow::{Flow, is_boundary};
use self::liveness::{Segment, Segments};
use crate::body::Statement;
use crate::{Body, Opcode, Operand, Register};

/// How many segments are made or compared in all, for each statement.
const WORK_PER_STATEMENT: usize = 256;

/// The registers that are moved to or from, numbered densely.
struct Candidates {
    /// For each class and register, one more than its number here; 0 if it has none.
    numbers: [Vec<u32>; 5],
    registers: Vec<Register>,
}

impl Candidates {
    #[inline]
    fn find(&self, register: Register) -> Option<usize> {
        let number = self.numbers[register.class as usize].get(register.number as usize)?;
        (*number as usize).checked_sub(1)
    }

    /// `None` for a register of another body.
    fn add(&mut self, register: Register) -> Option<usize> {
        let number = self.numbers[register.class as usize].get_mut(register.number as usize)?;
        if *number == 0 {
            self.registers.push(register);
            *number = self.registers.len() as u32;
        }
        Some(*number as usize - 1)
    }
}

/// A `mov` between two candidates.
struct Move {
    index: u32,
    /// How many loops it stands in.
    depth: i32,
    /// Its destination and its source.
    pair: [usize; 2],
}

/// The destination and source of an unguarded `mov` to one register.
#[inline]
fn as_move<'a>(body: &'a Body, statement: &Statement) -> Option<(Register, &'a Operand)> {
    let Statement::Instruction { guard: None, mnemonic, operands } = statement else { return None };
    match *mnemonic.is(Opcode::Mov).then(|| &body.operands[operands.range()])? {
        [Operand::Register(to), ref from] => Some((to, from)),
        _ => None,
    }
}

impl Body {
    /// Removes moves between registers by renaming them, those in inner loops first. Assembly text
    /// must not branch to this body's labels.
    pub fn coalesce_moves(&mut self) {
        let (mut moves, mut moved_to, mut boundaries) = (Vec::new(), Vec::new(), Vec::new());
        for (index, statement) in (0..).zip(&self.statements) {
            if let Some((to, from)) = as_move(self, statement) {
                moved_to.push(to);
                if let Operand::Register(from) = *from
                    && to.class == from.class
                {
                    moves.push((index, [to, from]));
                }
            } else if is_boundary(statement) {
                boundaries.push(index);
            }
        }
        // A debugger may read a kept register anywhere.
        if moves.is_empty() || !self.kept.is_empty() {
            return;
        }
        let numbers = self.register_counts.map(|count| vec![0; count as usize + 1]);
        let mut candidates = Candidates { numbers, registers: Vec::new() };
        let flow = Flow::new(self, &boundaries);
        let mut depth_at = flow.depths();
        let number = |(index, [to, from]): (u32, [Register; 2])| {
            let pair = [candidates.add(to)?, candidates.add(from)?];
            Some(Move { index, depth: depth_at(index), pair })
        };
        let mut moves: Vec<_> = moves.into_iter().filter_map(number).collect();
        let mut budget = WORK_PER_STATEMENT * self.statements.len();
        let mut ranges = liveness::ranges(self, &flow, &candidates, &moved_to, &mut budget);
        moves.sort_by_key(|each| Reverse(each.depth));

        let mut leaders: Vec<usize> = (0..ranges.len()).collect();
        let mut merged = Vec::new();
        for Move { pair, .. } in &moves {
            let [a, b] = pair.map(|number| leader(&mut leaders, number));
            let (kept, renamed) = (a.min(b), a.max(b));
            if let Ok([ours, theirs]) = ranges.get_disjoint_mut([kept, renamed])
                && !(ours.is_empty() || theirs.is_empty())
                && let Some(left) = budget.checked_sub(ours.len() + theirs.len())
            {
                budget = left;
                if absorb(ours, theirs, &mut merged) {
                    leaders[renamed] = kept;
                }
            }
        }
        // A leader comes before its members.
        (0..leaders.len()).for_each(|number| leaders[number] = leaders[leaders[number]]);
        for Move { index, pair: [to, from], .. } in moves {
            if leaders[to] == leaders[from] {
                self.statements[index as usize] = Statement::Removed;
            }
        }
        // A new number for every register spares a test that the processor cannot predict.
        let mut renamed = candidates.numbers;
        renamed.iter_mut().for_each(|class| (0..).zip(class).for_each(|(own, new)| *new = own));
        for (register, leader) in candidates.registers.iter().zip(leaders) {
            renamed[register.class.index()][register.number as usize] =
                candidates.registers[leader].number;
        }
        self.rename(|Register { class, number }| {
            renamed[class.index()].get(number as usize).copied().unwrap_or(number)
        });
    }

    fn rename(&mut self, number_of: impl Fn(Register) -> u32) {
        for operand in &mut self.operands {
            if let Operand::Register(register) | Operand::Indirect(register, _) = operand {
                register.number = number_of(*register);
            }
        }
        for statement in &mut self.statements {
            if let Statement::Instruction { guard: Some(guard), .. } = statement {
                guard.number = number_of(guard.predicate());
            }
        }
    }
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}

/// Makes `ours` both ranges as one, unless they hold different values somewhere.
fn absorb(ours: &mut Segments, theirs: &mut Segments, merged: &mut Vec<Segment>) -> bool {
    let is_ours_longer = ours.len() >= theirs.len();
    let (long, short) =
        if is_ours_longer { (&mut *ours, &*theirs) } else { (&mut *theirs, &*ours) };
    if let (Some(first), Some(last)) = (short.first(), short.last()) {
        let near = long.partition_point(|segment| segment.end <= first.start)
            ..long.partition_point(|segment| segment.start < last.end);
        if !merge(&long[near.clone()], short, merged) {
            return false;
        }
        if merged.len() == near.len() {
            long[near].copy_from_slice(merged);
        } else {
            long.drain(near.clone());
            long.insert_from_slice(near.start, merged);
        }
    }
    if !is_ours_longer {
        std::mem::swap(ours, theirs);
    }
    true
}

fn merge<'a>(mut ours: &'a [Segment], mut theirs: &'a [Segment], all: &mut Vec<Segment>) -> bool {
    all.clear();
    loop {
        let is_ours_first = match (ours, theirs) {
            ([a, ..], [b, ..]) => a.start <= b.start,
            _ => theirs.is_empty(),
        };
        let side = if is_ours_first { &mut ours } else { &mut theirs };
        let Some(&next) = side.split_off_first() else { return true };
        match all.last_mut().filter(|last| next.start < last.end) {
            Some(last) if last.contents != next.contents => return false,
            Some(last) => last.end = last.end.max(next.end),
            None => all.push(next),
        }
    }
}
