//! Turns a function's calls of itself into jumps to its start, where nothing is left to do after
//! them but to return the result, or to add it to something or multiply it.

use ptxc_ir::{BinaryOp, Block, Body, Builder, EntityRef, Intrinsic, Op, Value};

use crate::analysis::is_speculatable;
use crate::cfg;
use crate::passes::unreachable;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "tail-calls", run };

/// How many instructions may stand between a call and the end of its block.
const AFTER_CALL: usize = 8;
/// Each edit reads whole phis, so no more calls than this are taken.
const CALLS: usize = 64;

struct TailCall {
    block: Block,
    call: Value,
    /// The instruction that combines the call's result with another value.
    combination: Option<Value>,
}

fn run(unit: &mut Unit) -> bool {
    let body = &*unit.body;
    let mut calls: Vec<_> =
        body.blocks().filter_map(|block| tail_call(unit, block)).take(CALLS).collect();
    if calls.is_empty() || !may_loop(unit) {
        return false;
    }
    let operation = |tail: &TailCall| match body[tail.combination?].op {
        Op::Binary(op) => Some(op),
        _ => None,
    };
    let op = calls.iter().find_map(operation);
    calls.retain(|tail| tail.combination.is_none() || operation(tail) == op);
    make_loop(unit, &calls, op);
    unit.edges_changed();
    unreachable::run(unit);
    unit.settle_scopes();
    true
}

/// Each call has objects of its own, which a loop would have to share.
fn may_loop(unit: &Unit) -> bool {
    let (body, signature) = (&*unit.body, unit.context.signature(unit.function.signature));
    let needs_frame = |value: Value| {
        matches!(body[value].op, Op::Alloca { .. } | Op::Intrinsic(Intrinsic::StackSave))
    };
    !unit.context.symbols[unit.id].linkage.is_interposable()
        && signature.variadic_after.is_none()
        && signature.parameters.iter().all(|parameter| parameter.by_value.is_none())
        && !body.all_instructions().any(needs_frame)
}

fn tail_call(unit: &Unit, block: Block) -> Option<TailCall> {
    let (context, body) = (unit.context, &*unit.body);
    let returned = returned_from(body, block)?;
    let (_, instructions) = body.instructions(block).split_last()?;
    let is_free = |&&value: &&Value| is_speculatable(context, body, value);
    let after = instructions.iter().rev().take(AFTER_CALL).take_while(is_free).count();
    let (before, after) = instructions.split_at(instructions.len() - after);
    let call = *before.last().filter(|&&call| body.direct_callee(call) == Some(unit.id))?;
    let Op::Call(signature) = body[call].op else { return None };
    context
        .signature(unit.function.signature)
        .accepts(context.signature(signature))
        .then_some(())?;
    let mut users = after.iter().copied().filter(|&user| body.operands(user).contains(&call));
    let combination = users.next();
    let result = combination.unwrap_or(call);
    let is_only_returned = users.next().is_none()
        && returned.is_none_or(|returned| returned == result)
        && combination.is_none_or(|combination| {
            returned.is_some()
                && can_accumulate(body, combination)
                && after.iter().all(|&user| !body.operands(user).contains(&combination))
        });
    is_only_returned.then_some(TailCall { block, call, combination })
}

/// What the function returns straight after `block`: `Some(None)` for nothing.
fn returned_from(body: &Body, block: Block) -> Option<Option<Value>> {
    let last = body.terminator(block);
    let exit = match body[last].op {
        Op::Return => return Some(body.operands(last).first().copied()),
        Op::Jump(exit, _) => exit,
        _ => return None,
    };
    match *body.instructions(exit) {
        [end] if body[end].op == Op::Return => Some(body.operands(end).first().copied()),
        [phi, end]
            if body[phi].op.is_phi()
                && body[end].op == Op::Return
                && body.operands(end) == [phi]
                && body.operands(phi).len() <= CALLS =>
        {
            cfg::incoming_value(body, phi, block).map(Some)
        }
        _ => None,
    }
}

fn can_accumulate(body: &Body, combination: Value) -> bool {
    let (node, operands) = (body[combination], body.operands(combination));
    matches!(node.op, Op::Binary(op) if op.is_commutative() && !op.is_float())
        && node.ty.int_bits().is_some_and(|bits| bits <= 64)
        && operands[0] != operands[1]
}

fn make_loop(unit: &mut Unit, calls: &[TailCall], op: Option<BinaryOp>) {
    let body = &mut *unit.body;
    let (entry, header) = (body.entry(), body.add_block());
    let moved = |block: Block| if block == entry { header } else { block };
    let first_code = std::mem::take(body.instructions_mut(entry));
    let mut builder = Builder { location: body.location(first_code[0]), body, block: header };
    let parameters: Vec<Value> = builder.body.parameters().collect();
    let mut phi = |first: Value| builder.phi(builder.body[first].ty, &[entry], &[first]);
    let phis: Vec<Value> = parameters.iter().map(|&parameter| phi(parameter)).collect();
    let total = op.map(|op| {
        let ty = builder.body[calls[0].call].ty;
        let neutral = match op {
            BinaryOp::Mul => 1,
            BinaryOp::And => u64::MAX,
            _ => 0,
        };
        let neutral = builder.constant(ty, neutral);
        (op, builder.phi(ty, &[entry], &[neutral]))
    });

    let new_phis = std::mem::replace(body.instructions_mut(header), first_code);
    cfg::rename_all_predecessors(body, |from| Some(moved(from)));
    for value in body.all_instructions().collect::<Vec<_>>() {
        for operand in body.operands_mut(value) {
            *operand = phis.get(operand.index()).copied().unwrap_or(*operand);
        }
    }
    body.instructions_mut(header).splice(..0, new_phis);
    Builder::new(body, entry).jump(header);
    body.declare_scopes(header);

    for &TailCall { block, call, combination } in calls {
        let block = moved(block);
        if let &[exit] = body.successors(block) {
            cfg::retain_predecessors(body, exit, |from| from != block);
        }
        body.instructions_mut(block).pop();
        body.instructions_mut(block).retain(|&value| value != call && Some(value) != combination);
        for (index, &phi) in phis.iter().enumerate() {
            cfg::add_incoming(body, phi, [(block, body.operands(call)[1 + index])]);
        }
        let mut builder = Builder { location: body.location(call), body, block };
        if let Some((op, total)) = total {
            let operands = combination.map_or(&[][..], |value| builder.body.operands(value));
            let other = operands.iter().copied().find(|&operand| operand != call);
            let next = other.map_or(total, |other| builder.binary(op, total, other));
            cfg::add_incoming(builder.body, total, [(block, next)]);
        }
        builder.jump(header);
    }
    if let Some((op, total)) = total {
        add_to_results(body, op, total);
    }
}

fn add_to_results(body: &mut Body, op: BinaryOp, total: Value) {
    for block in body.blocks().collect::<Vec<_>>() {
        let last = body.terminator(block);
        if let (Op::Return, &[result]) = (body[last].op, body.operands(last)) {
            body.operands_mut(last)[0] =
                cfg::before_terminator(body, block, |builder| builder.binary(op, total, result));
        }
    }
}
