//! Gives a variadic function whose calls are all in sight a plain signature.
//!
//! Its callers lay the further arguments out in a stack object, as the calling convention does, and
//! pass its address. The function can then be inlined, and its `va_list` can become a register.

use ptxc_ir::{
    Align, Block, Body, Builder, Context, EntityRef, Flags, Intrinsic, Module, Op, ParameterFacts,
    SignatureId, SymbolId, Type, Types, Value,
};

use crate::Level;
use crate::copy::Importer;
use crate::passes::inline::call_graph::CallGraph;
use crate::runner::{ModulePass, Outcome, Runner};

pub(crate) const PASS: ModulePass = ModulePass { name: "variadics", run };

/// The alignment of the arguments' object, and so the most that one of them may have.
const ALIGN: Align = Align::of_offset(16);

fn run(runner: &mut Runner) -> Outcome {
    let module = &mut *runner.module;
    let variadic: Vec<_> = module
        .definitions()
        .map(|entry| entry.0)
        .filter(|&id| fixed_count(&module.context, id).is_some())
        .collect();
    if variadic.is_empty() || runner.options.level == Level::O0 {
        return Ok(());
    }
    let graph = CallGraph::new(module, runner.workers);
    let mut signatures = vec![None; module.context.symbols.len()];
    let is_changeable = |&id: &SymbolId| {
        graph.is_only_called(module, id)
            && graph[id].calls.iter().all(|&call| is_plain(module, id, call))
    };
    for id in variadic.into_iter().filter(is_changeable).collect::<Vec<_>>() {
        signatures[id.index()] = define(module, id);
    }
    for body in module.bodies.iter_mut().flatten() {
        rewrite_calls(&module.context, body, &signatures);
    }
    Ok(())
}

fn fixed_count(context: &Context, id: SymbolId) -> Option<u32> {
    context.signature(context.symbols[id].as_function()?.signature).variadic_after
}

/// Whether a call fits its callee, and passes only numbers and pointers after the `...`.
fn is_plain(module: &Module, callee: SymbolId, (caller, call): (SymbolId, Value)) -> bool {
    let context = &module.context;
    let (Some(function), Some(Op::Call(passed))) =
        (context.symbols[callee].as_function(), module.body(caller).map(|body| body[call].op))
    else {
        return false;
    };
    let (declared, passed) = (context.signature(function.signature), context.signature(passed));
    declared.accepts(passed)
        && passed.parameters[declared.fixed_parameters().len()..].iter().all(|argument| {
            argument.by_value.is_none()
                && argument.ty.is_scalar()
                && context.types.align(argument.ty) <= ALIGN
        })
}

/// Changes the function itself, and returns its new signature.
fn define(module: &mut Module, id: SymbolId) -> Option<SignatureId> {
    let mut signature =
        module.context.signature(module.context.symbols[id].as_function()?.signature).clone();
    signature.parameters.truncate(signature.variadic_after.take()? as usize);
    signature.parameters.push(Type::PTR.into());
    let mut body = Body::new(signature.parameters.iter().map(|parameter| parameter.ty));
    let parameters: Vec<_> = body.parameters().collect();
    let (&further, fixed) = parameters.split_last()?;
    for block in Importer::new(module.body(id)?, fixed, None).blocks(&mut body) {
        for value in std::mem::take(body.instructions_mut(block)) {
            let builder = &mut Builder { location: body.location(value), body: &mut body, block };
            lower(builder, &module.context.types, value, further);
        }
    }
    body.resolve_aliases();
    *module.body_mut(id) = Some(body);
    let signature = module.context.intern_signature(&signature);
    let function = module.context.symbols[id].as_function_mut()?;
    function.signature = signature;
    function.attributes.remove(ptxc_ir::FunctionAttributes::NO_READS);
    function.parameters.resize(fixed.len(), ParameterFacts::default());
    function.parameters.push(ParameterFacts { align: ALIGN, ..ParameterFacts::default() });
    Some(signature)
}

/// Appends an instruction, or the accesses that it makes to a `va_list`.
fn lower(builder: &mut Builder, types: &Types, value: Value, further: Value) {
    let (node, list_align) = (builder.body[value], types.align(Type::PTR));
    match (node.op, builder.body.operands(value)) {
        (Op::Intrinsic(Intrinsic::VaStart), &[list]) => {
            _ = builder.store(list, further, list_align)
        }
        (Op::Intrinsic(Intrinsic::VaCopy), &[to, from]) => {
            let next = builder.load(Type::PTR, from, list_align);
            builder.store(to, next, list_align);
        }
        (Op::VaArg, &[list]) => {
            let align = types.align(node.ty);
            let next = builder.load(Type::PTR, list, list_align);
            let past = builder.offset(next, align.bytes() as i64 - 1);
            let mask = builder.constant(Type::I64, align.bytes().wrapping_neg());
            let argument = builder.intrinsic(Intrinsic::PtrMask, Type::PTR, &[past, mask]);
            let after = builder.offset(argument, types.size(node.ty) as i64);
            builder.store(list, after, list_align);
            let loaded = builder.load(node.ty, argument, align);
            builder.body.replace(value, loaded);
        }
        _ => builder.body.instructions_mut(builder.block).push(value),
    }
}

/// `signatures` has the new one of each function that has changed.
fn rewrite_calls(context: &Context, body: &mut Body, signatures: &[Option<SignatureId>]) {
    let mut frame = Vec::new();
    for block in (0..body.block_count()).map(Block::new) {
        for value in std::mem::take(body.instructions_mut(block)) {
            if let Some(signature) = body.direct_callee(value).and_then(|id| signatures[id.index()])
            {
                let mut operands = body.operands(value).to_vec();
                let further = operands.split_off(context.signature(signature).parameters.len());
                let object = lay_out(
                    &mut Builder { location: body.location(value), body, block },
                    &context.types,
                    &further,
                );
                operands.push(object);
                frame.push(object);
                body.set_operands(value, &operands);
                body[value].op = Op::Call(signature);
                body[value].flags.remove(Flags::NO_READS);
            }
            body.instructions_mut(block).push(value);
        }
    }
    body.instructions_mut(body.entry()).splice(..0, frame);
}

/// Stores each argument at its own alignment, in an object that stands in no block yet.
fn lay_out(builder: &mut Builder, types: &Types, arguments: &[Value]) -> Value {
    let alloca = |size| Op::Alloca { size, align: ALIGN };
    let object = builder.body.create(alloca(0), Type::PTR, Flags::empty(), &[], builder.location);
    let mut size = 0;
    for &argument in arguments {
        let ty = builder.body[argument].ty;
        size = types.align(ty).round_up(size);
        let address = builder.offset(object, size as i64);
        builder.store(address, argument, types.align(ty));
        size += types.size(ty);
    }
    builder.body[object].op = alloca(size);
    object
}
