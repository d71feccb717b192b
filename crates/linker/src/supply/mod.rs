//! Turns the operations that PTX lacks into calls, of libdevice or of routines of our own.

mod call;
mod recipe;
mod template;

use ptxc_ir::{
    Block, Body, Builder, Context, Diagnostic, Flags, FunctionAttributes, Linkage, Module,
    Position, Signature, SymbolId, Type, Workers,
};
use rustc_hash::FxHashMap;

use self::call::Caller;
use self::recipe::{has_approximation, may_need_recipe, recipe};
use crate::{Library, import};

/// Replaces what PTX lacks, and defines the routines that this and the module's calls of the C
/// library need. Returns those definitions. Calls of libdevice are left to be linked.
///
/// `has_tanh` says whether the target has `tanh.approx`.
pub fn supply_routines(
    module: &mut Module,
    has_tanh: bool,
    workers: Workers,
) -> Result<Vec<SymbolId>, Diagnostic> {
    let mut supplier = Supplier { has_tanh, functions: None };
    let context = &module.context;
    let mut unscanned = module.definitions_where(workers, |_, body| {
        let is_lacking = |value| recipe(&context.types, body, value, has_tanh).is_some();
        may_need_recipe(&context.types, body, has_tanh) && body.all_instructions().any(is_lacking)
    });
    let mut supplied = Vec::new();
    // Routines use such operations themselves, though never in a cycle.
    loop {
        for id in unscanned {
            let Some(mut body) = module.body_mut(id).take() else { continue };
            supplier.rewrite(&mut module.context, id, &mut body)?;
            *module.body_mut(id) = Some(body);
        }
        unscanned = define_routines(module, workers)?;
        if unscanned.is_empty() {
            return Ok(supplied);
        }
        supplied.extend(&unscanned);
    }
}

struct Supplier {
    has_tanh: bool,
    /// The module's visible functions and the routines so far; listed when first needed.
    functions: Option<FxHashMap<String, SymbolId>>,
}

impl Supplier {
    fn rewrite(
        &mut self,
        context: &mut Context,
        id: SymbolId,
        body: &mut Body,
    ) -> Result<(), Diagnostic> {
        let attributes = context.symbols[id].as_function().map(|function| function.attributes);
        if attributes.unwrap_or_default().contains(FunctionAttributes::UNSAFE_FP_MATH) {
            // The permission must stay with the instruction when the function is inlined.
            for value in body.values() {
                if has_approximation(body[value].op, body[value].ty, self.has_tanh) {
                    body[value].flags |= Flags::APPROXIMATE;
                }
            }
        }
        let is_lacking = |&value: &_| recipe(&context.types, body, value, self.has_tanh).is_some();
        let blocks: Vec<_> = body
            .blocks()
            .filter(|&block| body.instructions(block).iter().any(is_lacking))
            .collect();
        if !blocks.is_empty() {
            // Unreachable code has not been verified.
            let graph = ptxc_ir::analysis::FlowGraph::new(body);
            for block in blocks {
                self.rewrite_block(context, body, block, graph.is_reachable(block))?;
            }
            body.resolve_aliases();
        }
        Ok(())
    }

    fn rewrite_block(
        &mut self,
        context: &mut Context,
        body: &mut Body,
        block: Block,
        is_reachable: bool,
    ) -> Result<(), Diagnostic> {
        let functions = self.functions.get_or_insert_with(|| {
            (context.symbols.iter())
                .filter(|(_, symbol)| symbol.linkage != Linkage::Internal)
                .filter(|(_, symbol)| symbol.name.starts_with("__nv_"))
                .map(|(id, symbol)| (symbol.name.clone(), id))
                .collect()
        });
        for value in std::mem::take(body.instructions_mut(block)) {
            let recipe = recipe(&context.types, body, value, self.has_tanh);
            let Some(recipe) = recipe.filter(|_| is_reachable) else {
                body.instructions_mut(block).push(value);
                continue;
            };
            let location = body.location(value);
            let mut caller =
                Caller { context, builder: Builder { body, block, location }, functions };
            let result = caller.expand(value, &recipe);
            body.replace(value, result.map_err(|why| Diagnostic::error(location.position, why))?);
        }
        Ok(())
    }
}

/// Defines the routines that the module declares and uses.
fn define_routines(module: &mut Module, workers: Workers) -> Result<Vec<SymbolId>, Diagnostic> {
    let context = &module.context;
    let names: Vec<String> = (context.symbols.iter())
        .filter(|&(id, symbol)| {
            let Some(function) = symbol.as_function() else { return false };
            let fits =
                |expected: Signature| expected.accepts(context.signature(function.signature));
            !module.is_defined(id)
                && (symbol.name.starts_with(template::PREFIX)
                    || c_signature(&symbol.name).is_some_and(fits))
        })
        .map(|(_, symbol)| symbol.name.clone())
        .collect();
    let text = template::module_text(names);
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let text = format!("target datalayout = \"{}\"\n{text}", context.types.layout());
    let library = Library::new("ptxc's routines", text.into())
        .map_err(|error| Diagnostic::error(Position::UNKNOWN, error.to_string()))?;
    import(module, &[&library], workers)
}

/// The type of a routine of the C or C++ library. A namesake of another type is left alone.
fn c_signature(name: &str) -> Option<Signature> {
    let (pointer, int, size) = (Type::PTR, Type::I32, Type::I64);
    Some(match name {
        "memcpy" | "memmove" => Signature::plain(pointer, &[pointer, pointer, size]),
        "memset" | "memchr" => Signature::plain(pointer, &[pointer, int, size]),
        "memcmp" | "bcmp" | "strncmp" => Signature::plain(int, &[pointer, pointer, size]),
        "strcmp" => Signature::plain(int, &[pointer, pointer]),
        "strnlen" => Signature::plain(size, &[pointer, size]),
        "strlen" => Signature::plain(size, &[pointer]),
        "__cxa_pure_virtual" | "__cxa_deleted_virtual" => Signature::plain(Type::VOID, &[]),
        _ => return None,
    })
}
