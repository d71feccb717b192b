//! Small edits of the control flow that keep phis in step.

use ptxc_ir::{Block, Body, Builder, EntityRef, Op, Type, Unroll, Value};
use smallvec::SmallVec;

/// Where the terminator goes if the value that it tests is the constant `tested`.
pub(crate) fn taken_target(body: &Body, terminator: Value, tested: Value) -> Option<Block> {
    match (body[terminator].op, body[tested].op) {
        (Op::Branch(targets, _), Op::Bits(bit)) => Some(targets[usize::from(bit == 0)]),
        (Op::Switch(_), Op::Bits(_) | Op::Wide) => {
            let is_tested = |case: Value| {
                body[case].op == body[tested].op && body.operands(case) == body.operands(tested)
            };
            let case = body.incoming(terminator).skip(1).find(|&(_, case)| is_tested(case));
            Some(case.map_or(body.blocks_of(terminator)[0], |(target, _)| target))
        }
        _ => None,
    }
}

/// Turns the terminator of `block` into a jump to `target`, one of its successors.
pub(crate) fn keep_only_edge(body: &mut Body, block: Block, target: Block) {
    let terminator = body.terminator(block);
    for index in 0..body.blocks_of(terminator).len() {
        let successor = body.blocks_of(terminator)[index];
        if successor != target {
            retain_predecessors(body, successor, |from| from != block);
        }
    }
    body[terminator].op = Op::Jump(target, body[terminator].op.unroll());
    body.set_operands(terminator, &[]);
}

/// Drops the entries that `keep` refuses from the phis of `block`.
pub(crate) fn retain_predecessors(body: &mut Body, block: Block, keep: impl Fn(Block) -> bool) {
    for index in 0..body.phis(block).len() {
        let phi = body.instructions(block)[index];
        body.retain_incoming(phi, |from, _| keep(from));
    }
}

/// The value that a phi takes on the edge from `predecessor`.
pub(crate) fn incoming_value(body: &Body, phi: Value, predecessor: Block) -> Option<Value> {
    body.incoming(phi).find(|entry| entry.0 == predecessor).map(|entry| entry.1)
}

/// Gives a phi more entries.
pub(crate) fn add_incoming(
    body: &mut Body,
    phi: Value,
    entries: impl IntoIterator<Item = (Block, Value)>,
) {
    let (blocks, values): (SmallVec<[Block; 8]>, SmallVec<[Value; 8]>) =
        body.incoming(phi).chain(entries).unzip();
    body.set_incoming(phi, &blocks, &values);
}

/// Makes the phis of `block` name `new` where they name `old`.
pub(crate) fn rename_predecessor(body: &mut Body, block: Block, old: Block, new: Block) {
    for index in 0..body.phis(block).len() {
        let phi = body.instructions(block)[index];
        body.blocks_of_mut(phi)
            .iter_mut()
            .filter(|from| **from == old)
            .for_each(|from| *from = new);
    }
}

/// Makes the edges from `block` to `old` lead to `new`. Phis are left to the caller.
pub(crate) fn retarget(body: &mut Body, block: Block, old: Block, new: Block) {
    let targets = body.blocks_of_mut(body.terminator(block));
    targets.iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
}

/// Puts instructions at the end of `block`, before its terminator.
pub(crate) fn append_before_terminator(
    body: &mut Body,
    block: Block,
    values: impl IntoIterator<Item = Value>,
) {
    let instructions = body.instructions_mut(block);
    let terminator = instructions.pop();
    instructions.extend(values.into_iter().chain(terminator));
}

/// Lets `build` add instructions at the end of `block`, before its terminator.
pub(crate) fn before_terminator<T>(
    body: &mut Body,
    block: Block,
    build: impl FnOnce(&mut Builder) -> T,
) -> T {
    let location = body.location(body.terminator(block));
    let terminator = body.instructions_mut(block).pop();
    let result = build(&mut Builder { body, block, location });
    body.instructions_mut(block).extend(terminator);
    result
}

/// Takes the terminator off `block`, for the caller to add another.
pub(crate) fn reopen(body: &mut Body, block: Block) -> Builder<'_> {
    let location = body.location(body.terminator(block));
    body.instructions_mut(block).pop();
    Builder { body, block, location }
}

/// Lets `build` add phis, and then other instructions, after the phis of `block`.
pub(crate) fn after_phis<T>(
    body: &mut Body,
    block: Block,
    build: impl FnOnce(&mut Builder) -> T,
) -> T {
    let count = body.phis(block).len();
    let others = body.instructions_mut(block).split_off(count);
    let result = build(&mut Builder { location: body.location(others[0]), body, block });
    body.instructions_mut(block).extend(others);
    result
}

/// Lets `build` add instructions right after `instruction`, which is in `block`.
pub(crate) fn after<T>(
    body: &mut Body,
    block: Block,
    instruction: Value,
    build: impl FnOnce(&mut Builder) -> T,
) -> T {
    let count = body.instructions(block).iter().take_while(|&&value| value != instruction).count();
    let others = body.instructions_mut(block).split_off(count + 1);
    let result = build(&mut Builder { location: body.location(instruction), body, block });
    body.instructions_mut(block).extend(others);
    result
}

/// A new block that is never reached.
pub(crate) fn dead_end(body: &mut Body) -> Block {
    let block = body.add_block();
    Builder::new(body, block).plain(Op::Unreachable, Type::VOID, &[]);
    block
}

/// Sets what a branch asks of the loop that it closes.
pub(crate) fn set_unroll(body: &mut Body, terminator: Value, request: Unroll) {
    if let Op::Jump(_, unroll) | Op::Branch(_, unroll) = &mut body[terminator].op {
        *unroll = request;
    }
}

/// Renames the blocks in all phis at once.
pub(crate) fn rename_all_predecessors(body: &mut Body, renamed: impl Fn(Block) -> Option<Block>) {
    for block in (0..body.block_count()).map(Block::new) {
        for index in 0..body.phis(block).len() {
            let phi = body.instructions(block)[index];
            body.blocks_of_mut(phi)
                .iter_mut()
                .for_each(|from| *from = renamed(*from).unwrap_or(*from));
        }
    }
}
