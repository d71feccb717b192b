//! Joins whole modules by LLVM's linkage rules.

use ptxc_ir::{
    AddressSpace, Context, Diagnostic, EntityRef, FunctionAttributes, Linkage, Module, Position,
    Symbol, SymbolId, SymbolKind, Types,
};
use rustc_hash::FxHashMap;

use crate::translate::{Placement, Translator};

/// Links `modules` in order. Positions in the result, and in an error, count through the sources
/// of all of them.
pub fn link(mut modules: Vec<Module>) -> Result<Module, Diagnostic> {
    if modules.len() <= 1 {
        return Ok(modules.pop().unwrap_or_default());
    }
    let mut linked = Module::default();
    linked.context.types = common_types(&modules);
    let mut resolution = Resolution::default();
    let mut shifts = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        shifts.push(Position::span(&linked.context.sources));
        resolution.add(&modules, index, shifts[index], &mut linked.context)?;
        linked.context.sources.extend_from_slice(&module.context.sources);
    }
    resolution.check_aliases(&modules, &linked.context)?;
    for (index, module) in modules.iter_mut().enumerate() {
        resolution.move_definitions(module, index, shifts[index], &mut linked)?;
    }
    for (index, module) in modules.iter().enumerate() {
        add_module_wide(&module.context, &resolution.symbols[index], &mut linked.context);
    }
    Ok(linked)
}

/// The first module's layout, with each pointer short that is short in any module: a short pointer
/// fits where a long one was planned, but not the reverse.
fn common_types(modules: &[Module]) -> Types {
    let mut layout = *modules[0].context.types.layout();
    for space in AddressSpace::MAY_BE_SHORT {
        if modules.iter().any(|module| module.context.types.layout().pointer_bits(space) == 32) {
            layout.shorten_pointers(space);
        }
    }
    Types::new(layout)
}

/// A symbol of one of the inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    module: usize,
    id: SymbolId,
}

#[derive(Default)]
struct Resolution {
    visible: FxHashMap<String, SymbolId>,
    /// For each linked symbol, the one among its namesakes that counts.
    winners: FxHashMap<SymbolId, Origin>,
    /// For each input, what its symbols become.
    symbols: Vec<FxHashMap<SymbolId, SymbolId>>,
}

impl Resolution {
    fn add(
        &mut self,
        modules: &[Module],
        index: usize,
        shift: u32,
        linked: &mut Context,
    ) -> Result<(), Diagnostic> {
        let mut symbols = FxHashMap::default();
        for (id, symbol) in modules[index].context.symbols.iter() {
            let origin = Origin { module: index, id };
            let position = symbol.position.shifted(shift);
            let is_visible =
                symbol.linkage != Linkage::Internal && !matches!(symbol.kind, SymbolKind::Removed);
            let known = self.visible.get(&symbol.name).copied().filter(|_| is_visible);
            let target = known.unwrap_or_else(|| {
                linked.symbols.push(Symbol::new(&symbol.name, symbol.linkage, SymbolKind::Removed))
            });
            let wins = match known {
                Some(known) => replaces(modules, origin, self.winners[&known])
                    .map_err(|message| Diagnostic::error(position, message))?,
                None => true,
            };
            if is_visible && known.is_none() {
                self.visible.insert(symbol.name.clone(), target);
            }
            let merged = &mut linked.symbols[target];
            merged.used |= symbol.used;
            if wins {
                (merged.linkage, merged.position) = (symbol.linkage, position);
                self.winners.insert(target, origin);
            }
            symbols.insert(id, target);
        }
        self.symbols.push(symbols);
        Ok(())
    }

    /// An alias names one definition, so that definition must stay or give way to its equal.
    fn check_aliases(&self, modules: &[Module], linked: &Context) -> Result<(), Diagnostic> {
        for (id, alias) in linked.symbols.iter() {
            let origin = self.winners[&id];
            let symbols = &modules[origin.module].context.symbols;
            let SymbolKind::Alias { target, .. } = symbols[origin.id].kind else { continue };
            let winner = self.winners[&self.symbols[origin.module][&target]];
            let winner_kind = &modules[winner.module].context.symbols[winner.id].kind;
            if winner.module != origin.module
                && (symbols[target].linkage.is_interposable()
                    || matches!(winner_kind, SymbolKind::Alias { .. }))
            {
                let (name, target) = (&alias.name, &symbols[target].name);
                let message =
                    format!("`@{name}` is an alias of `@{target}`, which another module replaces");
                return Err(Diagnostic::error(alias.position, message));
            }
        }
        Ok(())
    }

    fn move_definitions(
        &self,
        module: &mut Module,
        index: usize,
        shift: u32,
        linked: &mut Module,
    ) -> Result<(), Diagnostic> {
        let (symbols, placement) = (&self.symbols[index], Placement::Shifted(shift));
        let mut translator =
            Translator::new(&module.context, &mut linked.context, symbols, placement);
        let mut bodies = Vec::new();
        for (id, symbol) in module.context.symbols.iter() {
            if self.winners[&symbols[&id]] != (Origin { module: index, id }) {
                continue;
            }
            let refuse = |message| Diagnostic::error(placement.apply(symbol.position), message);
            translator.define(id, symbols[&id]).map_err(refuse)?;
            if let Some(mut body) = module.bodies.get_mut(id.index()).and_then(Option::take) {
                translator.body(&mut body).map_err(refuse)?;
                bodies.push((symbols[&id], body));
            }
        }
        linked.context.debug.append(std::mem::take(&mut module.context.debug), |id| symbols[&id]);
        for (id, body) in bodies {
            *linked.body_mut(id) = Some(body);
        }
        Ok(())
    }
}

/// How firmly a symbol holds its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    WeakDeclaration,
    Declaration,
    AvailableExternally,
    LinkOnce,
    Weak,
    /// The largest wins.
    Common(u64),
    Strong,
}

fn strength(module: &Module, id: SymbolId) -> Strength {
    let symbol = &module.context.symbols[id];
    match symbol.linkage {
        Linkage::ExternWeak => Strength::WeakDeclaration,
        _ if !module.is_defined(id) => Strength::Declaration,
        Linkage::AvailableExternally => Strength::AvailableExternally,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Strength::LinkOnce,
        Linkage::Weak | Linkage::WeakOdr => Strength::Weak,
        Linkage::Common => {
            Strength::Common(symbol.as_variable().map_or(0, |v| module.context.types.size(v.ty)))
        }
        Linkage::External | Linkage::Internal => Strength::Strong,
    }
}

/// Whether `new` takes the place of its namesake `old`.
fn replaces(modules: &[Module], new: Origin, old: Origin) -> Result<bool, String> {
    let (new_module, old_module) = (&modules[new.module], &modules[old.module]);
    let name = &new_module.context.symbols[new.id].name;
    let other = old_module.context.sources.first().map_or("another module", |source| &source.name);
    check_same_kind((&new_module.context, new.id), (&old_module.context, old.id), other)?;
    match (strength(new_module, new.id), strength(old_module, old.id)) {
        (Strength::Strong, Strength::Strong) => {
            Err(format!("`@{name}` is defined both here and in {other}"))
        }
        (new, old) => Ok(new > old),
    }
}

/// Namesakes must both be functions, or variables in the same memory. `other` holds the second.
pub(crate) fn check_same_kind(
    here: (&Context, SymbolId),
    there: (&Context, SymbolId),
    other: &str,
) -> Result<(), String> {
    let [ours, theirs] = [here, there].map(|(context, id)| {
        let id = match context.symbols[id].kind {
            SymbolKind::Alias { target, .. } => target,
            _ => id,
        };
        context.symbols[id].as_variable().map(|variable| variable.space.max(AddressSpace::GLOBAL))
    });
    if ours == theirs {
        return Ok(());
    }
    let [ours, theirs] = [ours, theirs].map(|space| match space {
        Some(space) => format!("a variable in address space {}", space.0),
        None => "a function".to_owned(),
    });
    Err(format!("`@{}` is {ours} here, but {theirs} in {other}", here.0.symbols[here.1].name))
}

/// Takes over what a module says beside its definitions.
fn add_module_wide(from: &Context, symbols: &FxHashMap<SymbolId, SymbolId>, linked: &mut Context) {
    let translate = |&(priority, function): &(u32, SymbolId)| (priority, symbols[&function]);
    linked.constructors.extend(from.constructors.iter().map(translate));
    linked.destructors.extend(from.destructors.iter().map(translate));
    linked.module_asm += &from.module_asm;
    linked.sm = linked.sm.or(from.sm);
    linked.ptx_version = linked.ptx_version.max(from.ptx_version);
    for (name, &value) in &from.flags {
        linked.flags.entry(name.clone()).or_insert(value);
    }
    // An annotation makes a kernel even if it stands beside a declaration.
    for (id, symbol) in from.symbols.iter() {
        if let Some(annotated) = symbol.as_function().filter(|function| function.is_kernel())
            && let Some(function) = linked.symbols[symbols[&id]].as_function_mut()
            && !function.is_kernel()
        {
            function.attributes |= FunctionAttributes::KERNEL;
            function.metadata = annotated.metadata.clone();
        }
    }
}
