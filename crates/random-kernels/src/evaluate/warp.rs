//! Barriers, shuffles and votes: the instructions at which threads wait for each other.

use super::memory::Memory;
use super::{Stop, Thread};
use crate::program::{Instruction, Op};
use crate::value::Value;

const WARP: usize = 32;

/// Completes each operation whose threads have all arrived, and says whether there was one.
pub(super) fn release_all<'p>(
    threads: &mut [Thread<'p>],
    memory: &mut Memory,
) -> Result<bool, Stop<'p>> {
    let mut has_released = false;
    for first in 0..threads.len() {
        let Some(instruction) = threads[first].waits_at else { continue };
        let Some(group) = arrived_group(threads, first, instruction) else { continue };
        let results = group.iter().map(|&index| result(threads, &group, index, instruction));
        let results: Vec<_> = results.collect::<Option<_>>().ok_or(Stop::Undefined(instruction))?;
        for (&index, result) in group.iter().zip(results) {
            threads[index].registers[instruction.register] = Some(result);
            threads[index].waits_at = None;
        }
        if instruction.op == Op::Barrier {
            memory.barrier();
        }
        has_released = true;
    }
    Ok(has_released)
}

/// The threads that take part with `first`, if they all wait at `instruction` with the same mask,
/// and came there by the same calls.
fn arrived_group(
    threads: &[Thread],
    first: usize,
    instruction: &Instruction,
) -> Option<Vec<usize>> {
    let mask = |thread: &Thread| thread.get(&instruction.operands[0]).index();
    let members = mask(&threads[first]);
    let group: Vec<_> = match instruction.op {
        Op::Barrier => (0..threads.len()).collect(),
        _ => (0..WARP).filter(|l| members >> l & 1 == 1).map(|l| first / WARP * WARP + l).collect(),
    };
    let has_arrived = |thread: &Thread| {
        thread.waits_at.is_some_and(|at| at.register == instruction.register)
            && thread.calls().eq(threads[first].calls())
            && mask(thread) == members
    };
    let is_complete = group.iter().all(|&index| threads.get(index).is_some_and(has_arrived));
    (is_complete && group.contains(&first)).then_some(group)
}

fn result(threads: &[Thread], group: &[usize], index: usize, inst: &Instruction) -> Option<Value> {
    let operand = |thread: usize, position: usize| threads[thread].get(&inst.operands[position]);
    match inst.op {
        Op::Vote(mode) => {
            let ayes = group.iter().filter(|&&thread| operand(thread, 1).is_true());
            let ballot: u32 = ayes.map(|thread| 1 << (thread % WARP)).sum();
            let (any, all) = (ballot != 0, ballot.count_ones() as usize == group.len());
            Some(Value::from_int(match mode {
                "ballot" => ballot,
                "any" => any.into(),
                "all" => all.into(),
                _ => (any == all).into(),
            }))
        }
        Op::WarpShuffle(mode) => {
            let (lane, amount) = (index % WARP, operand(index, 2).index() % WARP);
            let source = match mode {
                "up" => lane.checked_sub(amount).unwrap_or(lane),
                "down" if lane + amount > operand(index, 3).index() => lane,
                "down" => lane + amount,
                "bfly" => lane ^ amount,
                _ => amount,
            };
            let source = index - lane + source;
            group.contains(&source).then(|| operand(source, 1).clone())
        }
        _ => Some(Value::Null),
    }
}
