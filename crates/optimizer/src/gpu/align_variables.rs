//! Raises the alignment of internal variables, so that their accesses can be wide. XLA gives its
//! shared tiles the alignment of one element.
//!
//! The padding must not push a kernel past what ptxas allows, in whatever order it lays them out.

use ptxc_ir::{AddressSpace, Align, EntityRef, EntitySet, Linkage, Module, SymbolId};

use crate::Level;
use crate::runner::{ModulePass, Outcome, Runner};

pub(crate) const PASS: ModulePass = ModulePass { name: "align-variables", run };

const WIDEST_ACCESS: u64 = 16;
/// The static shared memory of a kernel, and the constant memory of a module.
const SHARED_BYTES: u64 = 48 << 10;
const CONSTANT_BYTES: u64 = 64 << 10;
/// How many references are followed in all, for each that the module has.
const VISITS_PER_REFERENCE: usize = 16;

fn run(runner: &mut Runner) -> Outcome {
    let module = &mut *runner.module;
    if runner.options.level == Level::O0 {
        return Ok(());
    }
    let all = || module.context.symbols.keys();
    let is_constant_tight = padded_size(module, all(), AddressSpace::CONSTANT) > CONSTANT_BYTES;
    let in_tight_kernels = match padded_size(module, all(), AddressSpace::SHARED) {
        ..=SHARED_BYTES => Some(EntitySet::new()),
        _ => used_by_tight_kernels(module),
    };
    let context = &mut module.context;
    for (id, symbol) in context.symbols.iter_mut() {
        if symbol.linkage == Linkage::Internal
            && let Some(variable) = symbol.as_variable_mut()
            && variable.handle.is_none()
            && let size @ 1.. = context.types.size(variable.ty)
        {
            let is_tight = match variable.space {
                AddressSpace::CONSTANT => is_constant_tight,
                AddressSpace::SHARED => {
                    in_tight_kernels.as_ref().is_none_or(|set| set.contains(id))
                }
                _ => false,
            };
            if !is_tight {
                variable.align = variable.align.max(Align::of_offset(size | WIDEST_ACCESS));
            }
        }
    }
    Ok(())
}

/// The most that the variables of `space` among `symbols` take once they are all aligned.
fn padded_size(
    module: &Module,
    symbols: impl Iterator<Item = SymbolId>,
    space: AddressSpace,
) -> u64 {
    let context = &module.context;
    let variables = symbols.filter_map(|id| context.symbols[id].as_variable());
    let sizes = variables.filter(|variable| variable.space == space).map(|variable| {
        let gap = variable.align.bytes().saturating_sub(WIDEST_ACCESS);
        context.types.size(variable.ty).next_multiple_of(WIDEST_ACCESS) + gap
    });
    sizes.fold(0, u64::saturating_add)
}

/// All that is reached from kernels without room for padding; `None` if finding out takes too long.
fn used_by_tight_kernels(module: &Module) -> Option<EntitySet<SymbolId>> {
    let symbols = &module.context.symbols;
    let mut references = vec![Vec::new(); symbols.len()];
    for (id, list) in symbols.keys().zip(&mut references) {
        match module.body(id) {
            // No pass has run yet, so next to none of these is out of use.
            Some(body) => list.extend(body.addresses().map(|(_, other)| other)),
            None => module.for_each_reference(id, |other| list.push(other)),
        }
    }
    let mut budget = VISITS_PER_REFERENCE * references.iter().map(Vec::len).sum::<usize>();
    let (mut tight, mut reached_from) = (EntitySet::new(), vec![None; symbols.len()]);
    for kernel in symbols.keys().filter(|&id| symbols[id].is_kernel()) {
        let (mut reached, mut next) = (vec![kernel], 0);
        while let Some(id) = reached.get(next) {
            let others = &references[id.index()];
            budget = budget.checked_sub(others.len())?;
            reached.extend(
                others
                    .iter()
                    .filter(|other| reached_from[other.index()].replace(kernel) != Some(kernel)),
            );
            next += 1;
        }
        if padded_size(module, reached.iter().copied(), AddressSpace::SHARED) > SHARED_BYTES {
            tight.extend(reached);
        }
    }
    Some(tight)
}
