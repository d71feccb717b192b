//! Carrying out a [`Plan`], in the function and at its calls.

use ptxc_ir::{
    Align, Block, Body, Builder, Context, EntityRef, Flags, FunctionAttributes, Linkage, Module,
    Op, SignatureId, SymbolId, Type, Value,
};

use super::plan::{COPY_ALIGN, Passing, Plan};
use crate::cfg;
use crate::copy::Importer;

#[derive(Clone)]
pub(super) struct Callee {
    pub plan: Plan,
    /// The function itself, or its private copy.
    pub target: SymbolId,
    pub signature: SignatureId,
}

/// Rewrites the calls in `caller`. `callees` is indexed by the function that a call names.
pub(super) fn calls(module: &mut Module, caller: SymbolId, callees: &[Option<Callee>]) {
    let (context, Some(body)) = (&module.context, &mut module.bodies[caller.index()]) else {
        return;
    };
    for block in (0..body.block_count()).map(Block::new) {
        for value in std::mem::take(body.instructions_mut(block)) {
            match body.direct_callee(value).and_then(|id| callees.get(id.index())?.as_ref()) {
                Some(callee) => call(
                    context,
                    &mut Builder { location: body.location(value), body, block },
                    value,
                    callee,
                ),
                None => body.instructions_mut(block).push(value),
            }
        }
    }
    body.resolve_aliases();
}

fn call(context: &Context, builder: &mut Builder, old: Value, callee: &Callee) {
    let (plan, old_operands) = (&callee.plan, builder.body.operands(old).to_vec());
    let arguments = &old_operands[1..];
    let mut operands =
        vec![builder.body.constant(Op::Address { symbol: callee.target, offset: 0 }, Type::PTR)];
    for ((passing, &argument), old) in
        plan.parameters.iter().zip(arguments).zip(&plan.old.parameters)
    {
        match passing {
            Passing::AsBefore => operands.push(argument),
            Passing::Constant(_) => {}
            Passing::Fields { fields, .. } => operands.extend(fields.iter().map(|field| {
                let address = builder.offset(argument, field.offset.into());
                let align = old.by_value.map_or(Align::ONE, |object| object.align);
                builder.load(field.ty, address, align.at_offset(field.offset.into()))
            })),
        }
    }
    let (ty, flags) = (context.signature(callee.signature).result.ty, builder.body[old].flags);
    let new = builder.append(
        Op::Call(callee.signature),
        ty,
        flags & (Flags::NO_INLINE | Flags::CONVERGENT),
        &operands,
    );
    let mut result = new;
    for (member, (parameter, field)) in (u32::from(plan.keeps_result)..).zip(plan.returned_fields())
    {
        let value = builder.plain(Op::ExtractValue(member), field.ty, &[new]);
        let address = builder.offset(arguments[parameter], field.offset.into());
        builder.store(address, value, Align::ONE);
    }
    if plan.keeps_result && ty != plan.old.result.ty {
        result = builder.plain(Op::ExtractValue(0), plan.old.result.ty, &[new]);
    }
    builder.body.replace(old, result);
}

/// Gives the function its new signature: a new entry block takes the arguments in, and each return
/// collects the results.
pub(super) fn definition(module: &mut Module, callee: &Callee) {
    let Some(old) = module.body_mut(callee.target).take() else { return };
    let (plan, signature) = (&callee.plan, module.context.signature(callee.signature));
    let mut body = Body::new(signature.parameters.iter().map(|parameter| parameter.ty));
    let (entry, mut parameters) = (body.add_block(), body.parameters());
    let mut builder = Builder::new(&mut body, entry);
    let mut facts = Vec::new();
    let function = module.context.symbols[callee.target].as_function();
    let mut stand_in = |(index, passing): (usize, &Passing)| match passing {
        Passing::AsBefore => {
            facts.push(function.map(|function| function.parameter(index)).unwrap_or_default());
            parameters.next()
        }
        Passing::Constant(op) => Some(builder.body.constant(*op, plan.old.parameters[index].ty)),
        Passing::Fields { fields, size } => {
            let copy = builder.plain(Op::Alloca { size: *size, align: COPY_ALIGN }, Type::PTR, &[]);
            for (field, value) in fields.iter().zip(&mut parameters) {
                let address = builder.offset(copy, field.offset.into());
                builder.store(address, value, Align::ONE);
                facts.push(Default::default());
            }
            Some(copy)
        }
    };
    let arguments: Vec<_> = plan.parameters.iter().enumerate().filter_map(&mut stand_in).collect();
    let blocks = Importer::new(&old, &arguments, None).blocks(&mut body);
    for &block in &blocks {
        if body[body.terminator(block)].op == Op::Return {
            collect_results(&mut body, block, plan, &arguments, signature.result.ty);
        }
    }
    // The old entry's stack objects must stay in the entry.
    let code = std::mem::take(body.instructions_mut(blocks[0]));
    body.instructions_mut(entry).extend(code);
    crate::cfg::rename_all_predecessors(&mut body, |from| (from == blocks[0]).then_some(entry));
    *module.body_mut(callee.target) = Some(body);
    module.context.symbols[callee.target].linkage = Linkage::Internal;
    if let Some(function) = module.context.symbols[callee.target].as_function_mut() {
        (function.signature, function.parameters) = (callee.signature, facts);
        // It may now reach a global that used to be an argument.
        function.attributes.remove(FunctionAttributes::ARGUMENT_MEMORY_ONLY);
    }
}

fn collect_results(body: &mut Body, block: Block, plan: &Plan, arguments: &[Value], ty: Type) {
    let old = body.terminator(block);
    let mut result = body.operands(old).first().copied().filter(|_| plan.keeps_result);
    let mut builder = cfg::reopen(body, block);
    if plan.returned_fields().next().is_some() {
        let load = |(parameter, field): (usize, super::plan::Field)| {
            let address = builder.offset(arguments[parameter], field.offset.into());
            builder.load(field.ty, address, Align::ONE)
        };
        let members: Vec<_> = result.into_iter().chain(plan.returned_fields().map(load)).collect();
        let empty = builder.body.constant(Op::Poison, ty);
        let insert =
            |all, (index, member)| builder.plain(Op::InsertValue(index), ty, &[all, member]);
        result = Some((0..).zip(members).fold(empty, insert));
    }
    builder.ret(result);
}
