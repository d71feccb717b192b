//! Marks the internal variables that nothing writes as constant, such as libdevice's tables.

use ptxc_ir::{
    AddressSpace, Body, CastOp, Context, EntityRef, Flags, Linkage, Op, Symbol, SymbolId, Value,
};

use crate::Level;
use crate::runner::{ModulePass, Outcome, Runner};
use crate::unit::Flow;

pub(crate) const PASS: ModulePass = ModulePass { name: "constant-variables", run };

/// The most names that assembly is searched for.
const NAMES: usize = 64;

fn run(runner: &mut Runner) -> Outcome {
    let module = &mut *runner.module;
    let mut is_unwritten: Vec<bool> = module.context.symbols.values().map(is_candidate).collect();
    if runner.options.level == Level::O0
        || !is_unwritten.contains(&true)
        || may_assembly_name(&module.context, &is_unwritten)
    {
        return Ok(());
    }
    for id in module.context.symbols.keys() {
        match module.body(id) {
            Some(body) => strike_written(body, &mut is_unwritten),
            None => module.for_each_reference(id, |other| is_unwritten[other.index()] = false),
        }
    }
    let symbols = module.context.symbols.values_mut().zip(is_unwritten);
    symbols
        .filter(|entry| entry.1)
        .filter_map(|entry| entry.0.as_variable_mut())
        .for_each(|variable| variable.constant = true);
    Ok(())
}

/// Assembly can reach a variable through its name alone.
fn may_assembly_name(context: &Context, is_candidate: &[bool]) -> bool {
    let candidates = context.symbols.values().zip(is_candidate).filter(|entry| *entry.1);
    let names: Vec<_> = candidates.map(|entry| &entry.0.name).take(NAMES + 1).collect();
    let mut texts = context.all_asm().map(|asm| &asm.template).chain([&context.module_asm]);
    texts.any(|text| {
        !text.is_empty() && (names.len() > NAMES || names.iter().any(|name| text.contains(*name)))
    })
}

fn is_candidate(symbol: &Symbol) -> bool {
    symbol.linkage == Linkage::Internal
        && !symbol.used
        && symbol.as_variable().is_some_and(|variable| {
            matches!(
                variable.space,
                AddressSpace::GENERIC | AddressSpace::GLOBAL | AddressSpace::CONSTANT
            ) && !(variable.constant || variable.externally_initialized || variable.managed)
                && variable.handle.is_none()
                && variable.initializer.is_some()
        })
}

/// Clears the entry of each symbol whose address is used for anything but plain loads.
fn strike_written(body: &Body, is_unwritten: &mut [bool]) {
    if !body.addresses().any(|(_, symbol)| is_unwritten[symbol.index()]) {
        return;
    }
    let mut roots: Vec<Option<SymbolId>> = vec![None; body.value_count()];
    for value in body.values() {
        match body[value].op {
            Op::Address { symbol, .. } => roots[value.index()] = Some(symbol),
            Op::Aggregate => strike(body.operands(value), &roots, is_unwritten),
            _ => {}
        }
    }
    let flow = Flow::new(body);
    let instructions =
        || flow.graph.order().iter().flat_map(|&block| body.instructions(block)).copied();
    for value in instructions().filter(|&value| is_derivation(body, value)) {
        roots[value.index()] = roots[body.operands(value)[0].index()];
    }
    for value in instructions().filter(|&value| !is_derivation(body, value)) {
        let operands = match body[value].op {
            _ if body[value].flags.contains(Flags::VOLATILE) => body.operands(value),
            Op::Load(access) if !access.is_atomic() => &[],
            Op::MemCopy { .. } => &body.operands(value)[..1],
            _ => body.operands(value),
        };
        strike(operands, &roots, is_unwritten);
    }
}

fn is_derivation(body: &Body, value: Value) -> bool {
    matches!(body[value].op, Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast))
}

fn strike(operands: &[Value], roots: &[Option<SymbolId>], is_unwritten: &mut [bool]) {
    operands
        .iter()
        .filter_map(|operand| roots[operand.index()])
        .for_each(|symbol| is_unwritten[symbol.index()] = false);
}
