//! Answers `__nvvm_reflect`, and removes the code that the answers rule out.
//!
//! That code may use what the target lacks, so this runs at every level and in `optnone` functions.

use ptxc_ir::{Block, Body, CastOp, Context, Diagnostic, EntitySet, Op, SymbolId, Value};

use crate::passes::unreachable;
use crate::unit::{FunctionPass, Unit};
use crate::{cfg, fold};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "reflect", run };

const NAMES: [&str; 3] = ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"];

fn run(unit: &mut Unit) -> bool {
    let (context, body) = (unit.context, &*unit.body);
    let is_query = |id: SymbolId| NAMES.contains(&context.symbols[id].name.as_str());
    if !body.addresses().any(|(_, id)| is_query(id)) {
        return false;
    }
    let calls = body.all_instructions().filter(|&v| body.direct_callee(v).is_some_and(is_query));
    let calls: Vec<_> = calls.collect();
    if calls.is_empty() {
        return false;
    }
    for call in calls {
        let ty = unit.body[call].ty;
        let Some(name) = question(context, unit.body, call).filter(|_| ty.int_bits().is_some())
        else {
            let message = "`__nvvm_reflect` must take one constant string and return an integer";
            unit.error = Some(Diagnostic::error(unit.body.location(call).position, message));
            break;
        };
        let answer = unit.body.bits(ty, answer(unit, name) as u64);
        unit.body.replace(call, answer);
    }
    propagate(unit);
    true
}

/// The string that a call passes.
fn question<'a>(context: &'a Context, body: &Body, call: Value) -> Option<&'a [u8]> {
    let &[_, mut pointer] = body.operands(call) else { return None };
    loop {
        match body[pointer].op {
            Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast) => {
                pointer = body.operands(pointer)[0]
            }
            Op::Address { symbol, offset } => {
                let initializer = context.symbols[symbol].as_variable()?.initializer.as_ref()?;
                return Some(initializer.c_string(offset.try_into().ok()?));
            }
            _ => return None,
        }
    }
}

fn answer(unit: &Unit, name: &[u8]) -> i64 {
    let flag = |name: &str| unit.context.flags.get(name).copied().unwrap_or(0);
    let chosen = unit.options.reflect.iter().rfind(|(key, _)| key.as_bytes() == name);
    match (chosen, name) {
        (Some(&(_, answer)), _) => answer.into(),
        (_, b"__CUDA_ARCH") => i64::from(unit.options.target.sm().number()) * 10,
        (_, b"__CUDA_FTZ") => flag("nvvm-reflect-ftz"),
        (_, b"__CUDA_PREC_SQRT") => flag("nvvm-reflect-prec-sqrt"),
        _ => 0,
    }
}

/// Folds what the answers make constant, in one walk that skips the blocks it rules out.
fn propagate(unit: &mut Unit) {
    let flow = unit.flow();
    let mut dead = EntitySet::<Block>::new();
    for &block in flow.graph.order() {
        let is_entered = |&from: &Block| {
            !dead.contains(from)
                && !flow.dominators().dominates(block, from)
                && unit.body.successors(from).contains(&block)
        };
        if block != unit.body.entry() && !flow.graph.predecessors(block).iter().any(is_entered) {
            dead.insert(block);
            continue;
        }
        for index in 0..unit.body.instructions(block).len() {
            let value = unit.body.instructions(block)[index];
            unit.body.resolve_operands(value);
            if let Some(constant) = constant_value(unit, value, &dead) {
                unit.body.replace(value, constant);
            }
        }
        let terminator = unit.body.terminator(block);
        if let Some(&tested) = unit.body.operands(terminator).first()
            && let Some(target) = cfg::taken_target(unit.body, terminator, tested)
        {
            cfg::keep_only_edge(unit.body, block, target);
        }
    }
    unit.body.resolve_aliases();
    unit.edges_changed();
    unreachable::run(unit);
}

fn constant_value(unit: &mut Unit, value: Value, dead: &EntitySet<Block>) -> Option<Value> {
    let body = &*unit.body;
    if !body[value].op.is_phi() {
        return fold::instruction(unit.context, unit.body, value);
    }
    let mut live = body.incoming(value).filter(|entry| !dead.contains(entry.0));
    let (_, first) = live.next()?;
    (body[first].op.is_constant() && live.all(|entry| entry.1 == first)).then_some(first)
}
