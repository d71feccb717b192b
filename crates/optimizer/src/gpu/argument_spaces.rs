//! Tells an internal function the address space that all its callers pass a pointer in.
//!
//! The signature stays: the parameter is cast to that space and back at the entry, which the
//! `address-spaces` pass then carries through the body.

use ptxc_ir::analysis::FlowGraph;
use ptxc_ir::{
    AddressSpace, Body, CastOp, EntityRef, Flags, Linkage, Location, Module, Op, SymbolId, Type,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::exposure;
use super::origins::Origins;
use crate::runner::{ModulePass, Outcome, Runner};

pub(crate) const PASS: ModulePass = ModulePass { name: "argument-spaces", run };

/// How many levels of calls a space is carried down.
const MOST_ROUNDS: usize = 4;
/// Each parameter takes a sweep over its function.
const MOST_PARAMETERS: usize = 128;

fn run(runner: &mut Runner) -> Outcome {
    if runner.options.level == crate::Level::O0 {
        return Ok(());
    }
    let module = &mut *runner.module;
    exposure::mark_kernels(&mut module.context);
    let mut open = open_parameters(module);
    for _ in 0..MOST_ROUNDS {
        if open.is_empty() {
            break;
        }
        let mut settled = agreed_spaces(module, &open);
        settled.sort_unstable();
        for (parameter, space) in &settled {
            open.remove(parameter);
            if let Some(body) = module.body_mut(parameter.0) {
                assume_space(body, parameter.1, *space);
            }
        }
        if settled.is_empty() {
            break;
        }
    }
    Ok(())
}

type Parameter = (SymbolId, Value);

/// The generic pointer parameters of functions whose every call is in sight.
fn open_parameters(module: &Module) -> FxHashSet<Parameter> {
    let context = &module.context;
    let mut open = FxHashSet::default();
    for (id, body) in module.definitions() {
        let symbol = &context.symbols[id];
        if let Some(function) = symbol
            .as_function()
            .filter(|_| symbol.linkage == Linkage::Internal && !module.is_root(id))
        {
            let abis = &context.signature(function.signature).parameters;
            let is_pointer = |value: &Value| {
                abis[value.index()].ty == Type::PTR && abis[value.index()].by_value.is_none()
            };
            open.extend(
                body.parameters()
                    .filter(is_pointer)
                    .take(MOST_PARAMETERS)
                    .map(|parameter| (id, parameter)),
            );
        }
    }
    if !open.is_empty() {
        let exposed = address_taken(module);
        open.retain(|&(id, _)| !exposed[id.index()]);
    }
    open
}

/// Whether each symbol is mentioned other than as the callee of a call that matches its signature.
fn address_taken(module: &Module) -> Vec<bool> {
    let context = &module.context;
    let mut mentions = vec![0i64; context.symbols.len()];
    for id in context.symbols.keys() {
        module.for_each_reference(id, |other| mentions[other.index()] += 1);
    }
    for (_, body) in module.definitions() {
        for call in body.all_instructions() {
            if let (Some(callee), Op::Call(signature)) = (body.direct_callee(call), body[call].op) {
                let matches = context.symbols[callee].as_function().is_some_and(|function| {
                    context.signature(function.signature).accepts(context.signature(signature))
                });
                mentions[callee.index()] -= i64::from(matches);
            }
        }
    }
    mentions.into_iter().map(|count| count > 0).collect()
}

fn agreed_spaces(module: &Module, open: &FxHashSet<Parameter>) -> Vec<(Parameter, AddressSpace)> {
    let mut spaces = FxHashMap::<Parameter, Option<AddressSpace>>::default();
    for (id, body) in module.definitions() {
        let Some(function) = module.context.symbols[id].as_function() else { continue };
        let mut origins = None;
        for (call, callee) in
            body.all_instructions().filter_map(|call| Some((call, body.direct_callee(call)?)))
        {
            for (index, &argument) in body.operands(call)[1..].iter().enumerate() {
                let parameter = (callee, Value::new(index));
                // A recursive call that passes the parameter on agrees with any other.
                if open.contains(&parameter) && parameter != (id, argument) {
                    let origins = origins.get_or_insert_with(|| {
                        Origins::new(&module.context, function, body, FlowGraph::new(body).order())
                    });
                    let space = origins
                        .specific_space(body, argument)
                        .filter(|_| origins.converts(body, argument));
                    spaces
                        .entry(parameter)
                        .and_modify(|agreed| *agreed = agreed.filter(|_| *agreed == space))
                        .or_insert(space);
                }
            }
        }
    }
    spaces.into_iter().filter_map(|(parameter, space)| Some((parameter, space?))).collect()
}

fn assume_space(body: &mut Body, parameter: Value, space: AddressSpace) {
    let mut cast = |value, ty| {
        body.create(
            Op::Cast(CastOp::AddrSpaceCast),
            ty,
            Flags::empty(),
            &[value],
            Location::default(),
        )
    };
    let specific = cast(parameter, Type::ptr(space));
    let generic = cast(specific, Type::PTR);
    for instruction in body.all_instructions().collect::<Vec<_>>() {
        body.operands_mut(instruction)
            .iter_mut()
            .filter(|operand| **operand == parameter)
            .for_each(|operand| *operand = generic);
    }
    let entry = body.entry();
    body.instructions_mut(entry).splice(0..0, [specific, generic]);
}
