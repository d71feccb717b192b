//! Changes how functions that stay out of line are called.
//!
//! Unused and constant arguments and unused results go. A small object that is passed by value, or
//! by a pointer into the caller's stack, travels in registers: the callee works on a copy of its own
//! and returns what it may have changed. A function that others can see keeps its signature, and its
//! callers here get a private copy.

mod plan;
mod rewrite;

use plan::Passing;
use ptxc_ir::{EntityRef, EntitySet, Op, SymbolId};

use crate::passes::inline::call_graph::CallGraph;
use crate::runner::{ModulePass, Outcome, Runner};
use crate::unit::Unit;

pub(crate) const PASS: ModulePass =
    ModulePass { name: "signatures", run: |runner| run(runner, |_, _| Ok(())).map(drop) };

/// Runs `then` on each function that it changes, with whether that has got to know a value.
/// Says whether there was any.
pub(crate) fn run(
    runner: &mut Runner,
    then: impl Fn(&mut Unit, bool) -> Outcome + Sync,
) -> Outcome<bool> {
    let module = &mut *runner.module;
    let graph = CallGraph::new(module, runner.workers);
    let mut callees = vec![None; module.bodies.len()];
    let (mut changed, mut informed) = (Vec::new(), EntitySet::new());
    for (id, plan) in plan::all(module, runner.options, &graph) {
        let is_private = graph.is_only_called(module, id);
        let Some(signature) = plan.signature(&mut module.context) else { continue };
        let target = if is_private { id } else { private_copy(module, id) };
        let callers = graph[id].calls.iter().map(|call| call.0);
        changed.extend(callers.clone().chain([target]));
        for passing in &plan.parameters {
            match passing {
                Passing::AsBefore | Passing::Constant(Op::Poison) => {}
                Passing::Constant(_) => informed.extend([target]),
                Passing::Fields { .. } => informed.extend(callers.clone().chain([target])),
            }
        }
        callees[id.index()] = Some(rewrite::Callee { plan, target, signature });
    }
    if changed.is_empty() {
        return Ok(false);
    }
    changed.sort_unstable();
    changed.dedup();
    for &id in &changed {
        rewrite::calls(module, id, &callees);
    }
    callees.iter().flatten().for_each(|callee| rewrite::definition(module, callee));
    runner.each_function(|unit| {
        let is_changed = changed.binary_search(&unit.id).is_ok();
        if is_changed { then(unit, informed.contains(unit.id)) } else { Ok(()) }
    })?;
    Ok(true)
}

fn private_copy(module: &mut ptxc_ir::Module, id: SymbolId) -> SymbolId {
    let mut symbol = module.context.symbols[id].clone();
    symbol.used = false;
    symbol.name.push_str("_in_registers");
    let copy = module.context.symbols.push(symbol);
    *module.body_mut(copy) = module.body(id).cloned();
    copy
}
