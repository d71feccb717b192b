//! Rewrites the symbols that PTX has no direct form for into ones that it has.

use std::collections::VecDeque;

use ptxc_ir::{
    Body, Builder, Diagnostic, Function, FunctionAttributes, Linkage, Module, Op, Position,
    Refusal, SecondaryMap, Severity, Signature, Symbol, SymbolId, SymbolKind, Type, Value, Workers,
};
use ptxc_kernel_metadata::{Features, KernelMetadata, Target};

pub(crate) fn prepare(
    module: &mut Module,
    target: Target,
    workers: Workers,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    drop_available_externally(module);
    copy_aliased_functions(module, target);
    add_structor_kernels(module, diagnostics);
    copy_called_kernels(module, workers)
}

/// The symbol behind an alias and the offset into it; any other symbol itself.
pub(crate) fn resolve_alias(
    symbols: &ptxc_ir::PrimaryMap<SymbolId, Symbol>,
    id: SymbolId,
) -> (SymbolId, i64) {
    match symbols[id].kind {
        SymbolKind::Alias { target, offset } => (target, offset),
        _ => (id, 0),
    }
}

fn drop_available_externally(module: &mut Module) {
    for id in module.context.symbols.keys() {
        let symbol = &mut module.context.symbols[id];
        if symbol.linkage == Linkage::AvailableExternally {
            symbol.linkage = Linkage::External;
            if let Some(variable) = symbol.as_variable_mut() {
                variable.initializer = None;
            }
            *module.body_mut(id) = None;
        }
    }
}

/// `.alias` takes neither a kernel nor a weak function, so such an alias becomes a copy.
fn copy_aliased_functions(module: &mut Module, target: Target) {
    for id in module.context.symbols.keys() {
        let symbols = &module.context.symbols;
        let SymbolKind::Alias { target: original, offset: 0 } = symbols[id].kind else { continue };
        let has_directive = target.has(Features::ALIAS)
            && !symbols[original].is_kernel()
            && matches!(symbols[original].linkage, Linkage::External | Linkage::Internal)
            && !symbols[id].linkage.is_interposable();
        if module.is_root(id) && !has_directive && module.body(original).is_some() {
            module.context.symbols[id].kind = symbols[original].kind.clone();
            *module.body_mut(id) = module.body(original).cloned();
        }
    }
}

/// Nothing runs constructors when a module is loaded, so they get kernels, under LLVM's names.
fn add_structor_kernels(module: &mut Module, diagnostics: &mut Vec<Diagnostic>) {
    let mut constructors = std::mem::take(&mut module.context.constructors);
    let mut destructors = std::mem::take(&mut module.context.destructors);
    constructors.sort_by_key(|&(priority, _)| priority);
    destructors.sort_by_key(|&(priority, _)| priority);
    destructors.reverse();
    for (name, what, when, functions) in [
        ("nvptx$device$init", "constructors", "before any other kernel", constructors),
        ("nvptx$device$fini", "destructors", "after all other kernels", destructors),
    ] {
        if functions.is_empty() {
            continue;
        }
        let signature = module.context.intern_signature(&Signature::plain(Type::VOID, &[]));
        let mut body = Body::new([]);
        let entry = body.add_block();
        let mut builder = Builder::new(&mut body, entry);
        for (_, symbol) in functions {
            let callee = builder.body.constant(Op::Address { symbol, offset: 0 }, Type::PTR);
            builder.call(signature, Type::VOID, callee, &[]);
        }
        builder.ret(None);

        let kernel = Function {
            attributes: FunctionAttributes::KERNEL,
            metadata: KernelMetadata::new().with_maxntid(1),
            ..Function::new(signature)
        };
        let id = module.context.symbols.push(Symbol::new(
            name,
            Linkage::WeakOdr,
            SymbolKind::Function(kernel),
        ));
        *module.body_mut(id) = Some(body);
        let message = format!("global {what} run when you launch `{name}` with one thread, {when}");
        diagnostics.push(Diagnostic::new(Severity::Warning, Position::UNKNOWN, message));
    }
}

/// An `.entry` cannot be called, so its callers get a copy that is a device function.
///
/// Run this before an optimiser that takes a kernel's arguments to come from the host.
pub fn copy_called_kernels(module: &mut Module, workers: Workers) -> Result<(), Diagnostic> {
    let mut copies = SecondaryMap::<SymbolId, Option<SymbolId>>::new();
    let symbols = &module.context.symbols;
    let callers = module.definitions_where(workers, |_, body| {
        body.addresses().any(|(_, symbol)| symbols[resolve_alias(symbols, symbol).0].is_kernel())
    });
    let mut callers = VecDeque::from(callers);
    while let Some(caller) = callers.pop_front() {
        let Some(body) = module.body(caller) else { continue };
        for (call, kernel, position) in kernel_calls(module, body).collect::<Vec<_>>() {
            let symbol = match copies[kernel] {
                Some(copy) => copy,
                None => {
                    let copy = device_copy(module, kernel, position)?;
                    callers.push_back(copy);
                    copy
                }
            };
            copies[kernel] = Some(symbol);
            if let Some(body) = module.body_mut(caller) {
                body.operands_mut(call)[0] =
                    body.constant(Op::Address { symbol, offset: 0 }, Type::PTR);
            }
        }
    }
    Ok(())
}

fn kernel_calls(module: &Module, body: &Body) -> impl Iterator<Item = (Value, SymbolId, Position)> {
    let symbols = &module.context.symbols;
    (body.all_instructions())
        .filter_map(|call| Some((call, resolve_alias(symbols, body.direct_callee(call)?).0)))
        .filter(|&(_, callee)| symbols[callee].is_kernel())
        .map(|(call, kernel)| (call, kernel, body.location(call).position))
}

fn device_copy(
    module: &mut Module,
    kernel: SymbolId,
    call: Position,
) -> Result<SymbolId, Diagnostic> {
    let mut symbol = module.context.symbols[kernel].clone();
    let Some(body) = module.body(kernel).cloned() else {
        let name = symbol.name.escape_debug();
        let message =
            format!("the kernel `@{name}` can only be called where it is defined; link its module");
        return Err(Diagnostic::error(call, Refusal::unsupported(message)));
    };
    symbol.name += "$device";
    (symbol.linkage, symbol.used) = (Linkage::Internal, false);
    if let Some(function) = symbol.as_function_mut() {
        function.attributes.remove(FunctionAttributes::KERNEL);
        function.metadata = KernelMetadata::new();
    }
    let copy = module.context.symbols.push(symbol);
    *module.body_mut(copy) = Some(body);
    Ok(copy)
}
