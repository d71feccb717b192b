//! Where each register holds something that is still needed.
//!
//! Statement `i` reads at point `2i` and writes at `2i + 1`.

use smallvec::SmallVec;

use super::flow::Flow;
use super::{Candidates, as_move};
use crate::body::Statement;
use crate::unused::{elements, only_writes_result};
use crate::{Body, Opcode, Operand};

/// Points in one block, over which a register holds one value.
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

/// The segments of each candidate, in order; `None` for those that the budget did not reach.
pub(super) fn ranges(
    body: &Body,
    flow: &Flow,
    candidates: &Candidates,
    budget: &mut usize,
) -> Vec<Option<Segments>> {
    let count = candidates.registers.len();
    let mut scan = Scan {
        body,
        candidates,
        segments: vec![Segments::new(); count],
        is_moved_to: vec![false; count],
        block: 0,
        block_start: 0,
    };
    for (to, _) in body.statements.iter().filter_map(|statement| as_move(body, statement)) {
        candidates.find(to).into_iter().for_each(|number| scan.is_moved_to[number] = true);
    }
    (0..flow.block_count()).for_each(|block| scan.visit_block(flow, block));
    let mut seen = vec![usize::MAX; flow.block_count()];
    let complete =
        |(number, segments)| extend_across_blocks(flow, number, segments, &mut seen, budget);
    scan.segments.into_iter().enumerate().map(complete).collect()
}

/// Follows each value that is read before it is written back to where it comes from.
fn extend_across_blocks(
    flow: &Flow,
    number: usize,
    mut segments: Segments,
    seen: &mut [usize],
    budget: &mut usize,
) -> Option<Segments> {
    let (contents, local) = (Contents::Incoming(number as u32), segments.len());
    let is_incoming = |segment: &&Segment| {
        segment.contents == contents
            && segment.start as usize == 2 * flow.statements(segment.block as usize).start
    };
    let mut pending: SmallVec<[_; 8]> =
        segments.iter().filter(is_incoming).map(|segment| segment.block as usize).collect();
    while let Some(live_in) = pending.pop() {
        for block in flow.predecessors(live_in) {
            *budget = budget.checked_sub(1)?;
            if std::mem::replace(&mut seen[block], number) == number {
                continue;
            }
            let statements = flow.statements(block);
            let (start, end) = (2 * statements.start as u32, 2 * statements.end as u32);
            let after =
                segments[..local].partition_point(|segment| segment.block as usize <= block);
            match segments[..after].last_mut().filter(|last| last.block as usize == block) {
                Some(last) => last.end = end,
                None => {
                    segments.push(Segment { start, end, contents, block: block as u32 });
                    pending.push(block);
                }
            }
        }
    }
    if segments.len() > local {
        segments.sort_unstable_by_key(|segment| segment.start);
    }
    Some(segments)
}

struct Scan<'a> {
    body: &'a Body,
    candidates: &'a Candidates,
    segments: Vec<Segments>,
    /// A register that no `mov` writes is written where it first appears.
    is_moved_to: Vec<bool>,
    block: u32,
    block_start: u32,
}

impl Scan<'_> {
    fn visit_block(&mut self, flow: &Flow, block: usize) {
        let (body, statements) = (self.body, flow.statements(block));
        (self.block, self.block_start) = (block as u32, 2 * statements.start as u32);
        // The pieces of one assembly statement, all of whose operands it may write at any time.
        let mut text = Vec::new();
        for (index, statement) in statements.clone().zip(&body.statements[statements]) {
            let point = 2 * index as u32;
            match *statement {
                Statement::Instruction { guard, mnemonic, operands } => {
                    let operands = &body.operands[operands.range()];
                    guard.into_iter().for_each(|guard| self.read(&guard.predicate.into(), point));
                    let Some((first, sources)) = operands.split_first() else { continue };
                    sources.iter().for_each(|source| self.read(source, point));
                    let is_result =
                        mnemonic.opcode == Opcode::Ld || only_writes_result(&mnemonic, operands);
                    if guard.is_some() || !is_result {
                        self.read(first, point);
                    }
                    let moved = as_move(body, statement).and_then(|(_, from)| self.contents(from));
                    self.write(first, point + 1, moved);
                }
                Statement::BranchTable(operands) => {
                    self.read(&body.operands[operands.start as usize], point)
                }
                Statement::Call { callee, .. } => self.read(&callee, point),
                Statement::Text(_, Some(operand)) => text.push(&body.operands[operand as usize]),
                Statement::Text(_, None) => {
                    text.iter().for_each(|operand| self.read(operand, point));
                    text.drain(..).for_each(|operand| self.write(operand, point + 1, None));
                }
                _ => {}
            }
        }
    }

    /// What a source that has just been read holds.
    fn contents(&self, source: Operand) -> Option<Contents> {
        match source {
            Operand::Integer(number) => Some(Contents::Constant(number)),
            Operand::Register(register) => {
                Some(self.segments[self.candidates.find(register)?].last()?.contents)
            }
            _ => None,
        }
    }

    fn read(&mut self, operand: &Operand, point: u32) {
        for element in elements(self.body, operand) {
            let (Operand::Register(register) | Operand::Indirect(register, _)) = *element else {
                continue;
            };
            let Some(number) = self.candidates.find(register) else { continue };
            let (segments, block) = (&mut self.segments[number], self.block);
            let (start, contents) = match segments.last_mut() {
                Some(last) if last.block == block => {
                    last.end = last.end.max(point + 1);
                    continue;
                }
                None if !self.is_moved_to[number] => {
                    (point, Contents::Written(number as u32, point))
                }
                _ => (self.block_start, Contents::Incoming(number as u32)),
            };
            let end =
                if contents == Contents::Incoming(number as u32) { point + 1 } else { point + 2 };
            segments.push(Segment { start, end, contents, block });
        }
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
