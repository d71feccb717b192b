//! Gives each function the attributes that follow from what it may call, at any depth.
//!
//! NVVM IR marks nothing `convergent`, and a module can be linked from IR that does and IR that
//! does not. So whatever has no body here is taken to hold a barrier, and to wait for another grid.

use ptxc_ir::{
    Body, Context, Effects, EntityRef, FunctionAttributes as Attributes, Module, Op, SymbolId,
};

use crate::runner::{ModulePass, Outcome, Runner};

pub(crate) const PASS: ModulePass = ModulePass { name: "inherit-attributes", run };

const INHERITED: Attributes = Attributes::CONVERGENT.union(Attributes::WAITS_FOR_GRID);
const GRID_WAIT: &str = "griddepcontrol.wait";
/// What the driver supplies, and is known to do neither.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

fn run(runner: &mut Runner) -> Outcome {
    let module = &mut *runner.module;
    let context = &module.context;
    let may_wait = context.all_asm().any(|asm| asm.template.contains(GRID_WAIT))
        || context.all_nvvm().any(|(name, _)| name.contains(GRID_WAIT));
    let surveys = runner
        .workers
        .map(module.definitions(), |(), (id, body)| (id, survey(context, body, may_wait)));
    let mut callers = vec![Vec::new(); module.context.symbols.len()];
    let unknown = module.context.symbols.keys().filter(|&id| is_unknown(module, id));
    let mut pending: Vec<_> = unknown.map(|id| (id, INHERITED)).collect();
    for (id, (own, callees)) in surveys {
        pending.push((id, own));
        callees.into_iter().for_each(|callee| callers[callee.index()].push(id));
    }
    let mut passed_on = vec![Attributes::empty(); callers.len()];
    while let Some((id, more)) = pending.pop() {
        let Some(function) = module.context.symbols[id].as_function_mut() else { continue };
        function.attributes |= more;
        let new = (function.attributes & INHERITED) - passed_on[id.index()];
        if !new.is_empty() {
            passed_on[id.index()] |= new;
            pending.extend(callers[id.index()].iter().map(|&caller| (caller, new)));
        }
    }
    spread_valid_null(&mut module.context);
    Ok(())
}

fn is_unknown(module: &Module, id: SymbolId) -> bool {
    let symbol = &module.context.symbols[id];
    symbol.linkage.is_interposable()
        || module.body(id).is_none() && !SYSTEM_CALLS.contains(&symbol.name.as_str())
}

/// What a body does itself, and the functions that it calls by name.
fn survey(context: &Context, body: &Body, may_wait: bool) -> (Attributes, Vec<SymbolId>) {
    let (mut own, mut callees) = (Attributes::empty(), Vec::new());
    for value in body.all_instructions() {
        let text = match body[value].op {
            Op::Nvvm(id, _) => context.nvvm_name(id),
            Op::Asm(id) => &context.asm(id).template,
            Op::Call(_) => {
                let callee = body.direct_callee(value);
                match callee.filter(|&id| context.symbols[id].as_function().is_some()) {
                    Some(callee) => callees.push(callee),
                    None => own |= INHERITED,
                }
                ""
            }
            _ => continue,
        };
        if context.effects(body, value).contains(Effects::CONVERGENT) {
            own |= Attributes::CONVERGENT;
        }
        if may_wait && text.contains(GRID_WAIT) {
            own |= Attributes::WAITS_FOR_GRID;
        }
    }
    (own, callees)
}

/// Code for which null is valid may be inlined anywhere, and may hand that address to anyone.
fn spread_valid_null(context: &mut Context) {
    let mut functions = context.symbols.values().filter_map(|symbol| symbol.as_function());
    if functions.any(|function| function.attributes.contains(Attributes::NULL_IS_VALID)) {
        let functions = context.symbols.values_mut().filter_map(|symbol| symbol.as_function_mut());
        functions.for_each(|function| function.attributes |= Attributes::NULL_IS_VALID);
    }
}
