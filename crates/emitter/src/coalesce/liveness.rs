//! Where each register holds something that is still needed.
//!
//! Statement `i` reads at point `2i` and writes at `2i + 1`.

use smallvec::SmallVec;

use super::flow::Flow;
use super::{Candidates, as_move};
use crate::body::Statement;
use crate::unused::{elements, only_writes_result};
use crate::{Body, Opcode, Operand, Register};

/// Points over which a register holds one value: in one block, or in a run of whole ones.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub start: u32,
    pub end: u32,
    pub contents: Contents,
    block: u32,
}

/// Most registers live in one block or two.
pub(super) type Segments = SmallVec<[Segment; 2]>;

/// Equal contents in one block are equal values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    /// What this candidate held when the block began.
    Incoming(u32),
    /// What this candidate was given at this point.
    Written(u32, u32),
    Constant(i64),
}

/// The segments of each candidate, in order; none for those that the budget did not reach.
pub(super) fn ranges(
    body: &Body,
    flow: &Flow,
    candidates: &Candidates,
    moved_to: &[Register],
    budget: &mut usize,
) -> Vec<Segments> {
    let count = candidates.registers.len();
    let mut scan = Scan {
        body,
        candidates,
        segments: vec![Segments::new(); count],
        is_moved_to: vec![false; count],
        block: 0,
        block_start: 0,
        text: Vec::new(),
    };
    for &to in moved_to {
        candidates.find(to).into_iter().for_each(|number| scan.is_moved_to[number] = true);
    }
    (0..flow.block_count()).for_each(|block| scan.visit_block(flow, block));
    let blocks = flow.block_count();
    let mut walk = Walk {
        flow,
        seen: vec![u32::MAX; blocks],
        last_in_block: vec![(u32::MAX, 0); blocks],
        pending: Vec::new(),
        crossed: Vec::new(),
    };
    for (number, segments) in (0..).zip(&mut scan.segments) {
        if walk.extend(number, segments, budget).is_none() {
            segments.clear();
        }
    }
    scan.segments
}

/// Tables that serve one candidate after another. An entry counts if it has that one's number.
struct Walk<'a> {
    flow: &'a Flow,
    /// The blocks at whose end the candidate is live.
    seen: Vec<u32>,
    /// The index of its last segment in each block.
    last_in_block: Vec<(u32, u32)>,
    pending: Vec<u32>,
    /// The blocks that it lives through without being named.
    crossed: Vec<u32>,
}

impl Walk<'_> {
    /// Follows each value that is read before it is written back to where it comes from.
    fn extend(&mut self, number: u32, local: &mut Segments, budget: &mut usize) -> Option<()> {
        let (flow, contents) = (self.flow, Contents::Incoming(number));
        let whole = |block: u32| {
            let statements = flow.statements(block as usize);
            Segment {
                start: 2 * statements.start as u32,
                end: 2 * statements.end as u32,
                contents,
                block,
            }
        };
        self.pending.clear();
        for (index, segment) in (0..).zip(&*local) {
            self.last_in_block[segment.block as usize] = (number, index);
            if segment.contents == contents && segment.start == whole(segment.block).start {
                self.pending.push(segment.block);
            }
        }
        self.crossed.clear();
        while let Some(live_in) = self.pending.pop() {
            for block in flow.predecessors(live_in as usize).iter().map(|&block| block as usize) {
                *budget = budget.checked_sub(1)?;
                if std::mem::replace(&mut self.seen[block], number) == number {
                    continue;
                }
                match self.last_in_block[block] {
                    (owner, last) if owner == number => {
                        local[last as usize].end = whole(block as u32).end
                    }
                    _ => {
                        self.crossed.push(block as u32);
                        self.pending.push(block as u32);
                    }
                }
            }
        }
        if self.crossed.is_empty() {
            return Some(());
        }
        self.crossed.sort_unstable();
        let runs = self.crossed.chunk_by(|a, b| a + 1 == *b);
        local.extend(
            runs.map(|run| Segment { end: whole(run[run.len() - 1]).end, ..whole(run[0]) }),
        );
        local.sort_unstable_by_key(|segment| segment.start);
        Some(())
    }
}

struct Scan<'a> {
    body: &'a Body,
    candidates: &'a Candidates,
    segments: Vec<Segments>,
    /// A register that no `mov` writes is written where it first appears.
    is_moved_to: Vec<bool>,
    block: u32,
    block_start: u32,
    /// The operands of the current assembly statement, all of which it may write at any time.
    text: Vec<&'a Operand>,
}

impl Scan<'_> {
    fn visit_block(&mut self, flow: &Flow, block: usize) {
        let (body, statements) = (self.body, flow.statements(block));
        (self.block, self.block_start) = (block as u32, 2 * statements.start as u32);
        for (index, statement) in statements.clone().zip(&body.statements[statements]) {
            let point = 2 * index as u32;
            match *statement {
                Statement::Instruction { guard, mnemonic, operands } => {
                    let operands = &body.operands[operands.range()];
                    guard.into_iter().for_each(|guard| self.read(&guard.predicate().into(), point));
                    let Some((first, sources)) = operands.split_first() else { continue };
                    sources.iter().for_each(|source| self.read(source, point));
                    let is_result =
                        || mnemonic.is(Opcode::Ld) || only_writes_result(mnemonic, operands);
                    if matches!(*first, Operand::Register(to) if self.candidates.find(to).is_none())
                    {
                        continue;
                    }
                    if guard.is_some() || !is_result() {
                        self.read(first, point);
                    }
                    let moved = as_move(body, statement).and_then(|(_, from)| self.contents(from));
                    self.write(first, point + 1, moved);
                }
                Statement::BranchTable(operands) => {
                    self.read(&body.operands[operands.start as usize], point)
                }
                Statement::Call { callee, .. } => self.read(&body.operands[callee as usize], point),
                Statement::Text(_, Some(operand)) => {
                    self.text.push(&body.operands[operand as usize])
                }
                Statement::Text(_, None) => {
                    let mut text = std::mem::take(&mut self.text);
                    text.iter().for_each(|operand| self.read(operand, point));
                    text.drain(..).for_each(|operand| self.write(operand, point + 1, None));
                    self.text = text;
                }
                _ => {}
            }
        }
    }

    /// What a source that has just been read holds.
    fn contents(&self, source: &Operand) -> Option<Contents> {
        match *source {
            Operand::Integer(number) => Some(Contents::Constant(number)),
            Operand::Register(register) => {
                Some(self.segments[self.candidates.find(register)?].last()?.contents)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn read(&mut self, operand: &Operand, point: u32) {
        for element in elements(self.body, operand) {
            if let Operand::Register(register) | Operand::Indirect(register, _) = *element
                && let Some(number) = self.candidates.find(register)
            {
                self.read_candidate(number, point);
            }
        }
    }

    fn read_candidate(&mut self, number: usize, point: u32) {
        let (segments, block) = (&mut self.segments[number], self.block);
        let (start, end, contents) = match segments.last_mut() {
            Some(last) if last.block == block => {
                last.end = last.end.max(point + 1);
                return;
            }
            None if !self.is_moved_to[number] => {
                (point, point + 2, Contents::Written(number as u32, point))
            }
            _ => (self.block_start, point + 1, Contents::Incoming(number as u32)),
        };
        segments.push(Segment { start, end, contents, block });
    }

    fn write(&mut self, operand: &Operand, point: u32, moved: Option<Contents>) {
        for element in elements(self.body, operand) {
            if let Operand::Register(register) = *element
                && let Some(number) = self.candidates.find(register)
            {
                let segments = &mut self.segments[number];
                let contents = moved.unwrap_or(Contents::Written(number as u32, point));
                if segments.last().is_none_or(|last| last.end <= point) {
                    segments.push(Segment {
                        start: point,
                        end: point + 1,
                        contents,
                        block: self.block,
                    });
                }
            }
        }
    }
}
