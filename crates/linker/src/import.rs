//! Takes from libraries what a module uses but does not define.

use std::collections::VecDeque;

use ptxc_ir::{
    AddressSpace, Diagnostic, ErrorKind, Linkage, Module, Refusal, Symbol, SymbolId, SymbolKind,
    Workers,
};
use rustc_hash::FxHashMap;

use crate::Library;
use crate::merge::check_same_kind;
use crate::translate::{Placement, Translator};

/// Defines each used declaration that one of `libraries` has, from the first that has it, and so
/// on for what those definitions use. Returns the new definitions, which are all internal.
///
/// Messages about imported code point at the declaration that asked for it.
pub fn import(
    module: &mut Module,
    libraries: &[&Library],
    workers: Workers,
) -> Result<Vec<SymbolId>, Diagnostic> {
    let is_offered = |name: &str| libraries.iter().any(|library| library.find(name).is_some());
    let wanted = used_declarations(module, is_offered, workers);
    import_wanted(module, libraries, &wanted)
}

/// Like [`import`], but `libdevice` is asked for the library only if the module calls into it.
/// Its error says why there is none.
pub fn import_libdevice<'a>(
    module: &mut Module,
    libdevice: impl FnOnce() -> Result<&'a Library, String>,
    workers: Workers,
) -> Result<Vec<SymbolId>, Diagnostic> {
    // Names like `__nv_isGlobal_impl` are ptxas's to define.
    let is_in_libdevice = |name: &str| name.starts_with("__nv_") && !name.ends_with("_impl");
    let wanted = used_declarations(module, is_in_libdevice, workers);
    let Some(&first) = wanted.first() else { return Ok(Vec::new()) };
    let library = libdevice().map_err(|reason| {
        let Symbol { name, position, .. } = &module.context.symbols[first];
        Diagnostic::error(
            *position,
            Refusal::new(
                ErrorKind::MissingTool,
                format!("`{name}` comes from NVIDIA's libdevice, but {reason}"),
            ),
        )
    })?;
    import_wanted(module, &[library], &wanted)
}

fn is_declaration(module: &Module, id: SymbolId) -> bool {
    !module.is_defined(id) && !matches!(module.context.symbols[id].kind, SymbolKind::Removed)
}

fn used_declarations(
    module: &Module,
    is_offered: impl Fn(&str) -> bool,
    workers: Workers,
) -> Vec<SymbolId> {
    let mut declarations: Vec<_> = (module.context.symbols.iter())
        .filter(|&(id, symbol)| is_declaration(module, id) && is_offered(&symbol.name))
        .map(|(id, _)| id)
        .collect();
    if !declarations.is_empty() {
        let live = module.live_symbols(workers);
        declarations.retain(|&id| live.contains(id));
    }
    declarations
}

fn import_wanted(
    module: &mut Module,
    libraries: &[&Library],
    wanted: &[SymbolId],
) -> Result<Vec<SymbolId>, Diagnostic> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let visible = (module.context.symbols.iter())
        .filter(|(_, symbol)| symbol.linkage != Linkage::Internal)
        .filter(|(_, symbol)| !matches!(symbol.kind, SymbolKind::Removed))
        .map(|(id, symbol)| (symbol.name.clone(), id))
        .collect();
    let mut importer = Importer {
        module,
        libraries,
        visible,
        symbols: vec![FxHashMap::default(); libraries.len()],
        pending: VecDeque::new(),
    };
    wanted.iter().for_each(|&id| importer.request(id));
    let mut imported = Vec::new();
    while let Some(job) = importer.pending.pop_front() {
        importer.run(job).map_err(|reason| {
            let Symbol { name, position, .. } = &importer.module.context.symbols[job.to];
            let library = libraries[job.library].name();
            Diagnostic::error(
                *position,
                reason.within(format!("cannot take `@{name}` from {library}")),
            )
        })?;
        imported.push(job.to);
    }
    Ok(imported)
}

/// A definition to copy.
#[derive(Clone, Copy)]
struct Job {
    library: usize,
    from: SymbolId,
    to: SymbolId,
}

struct Importer<'a> {
    module: &'a mut Module,
    libraries: &'a [&'a Library],
    /// The module's symbols that bind by name, which includes those imported so far.
    visible: FxHashMap<String, SymbolId>,
    /// For each library, what its symbols become.
    symbols: Vec<FxHashMap<SymbolId, SymbolId>>,
    pending: VecDeque<Job>,
}

impl Importer<'_> {
    /// Plans to define the visible symbol `to`, unless that is done, planned or impossible.
    fn request(&mut self, to: SymbolId) {
        let is_defined = self.module.is_defined(to);
        let symbol = &mut self.module.context.symbols[to];
        if is_defined || symbol.linkage == Linkage::Internal {
            return;
        }
        let mut offers = self.libraries.iter().enumerate().filter_map(|(index, library)| {
            Some(Job { library: index, from: library.find(&symbol.name)?, to })
        });
        if let Some(job) = offers.next() {
            symbol.linkage = Linkage::Internal;
            self.pending.push_back(job);
        }
    }

    fn run(&mut self, Job { library, from, to }: Job) -> Result<(), Refusal> {
        let mut contents = self.libraries[library].lock();
        let source = contents.load(from)?;
        self.check_fit(source, from, to)?;
        let mut references = Vec::new();
        source.for_each_reference(from, |id| references.push(id));
        let mut declarations = Vec::new();
        for id in references {
            if !self.symbols[library].contains_key(&id) {
                let bound = self.bind(library, source, id, to, &mut declarations)?;
                self.symbols[library].insert(id, bound);
            }
        }

        let placement = Placement::At(self.module.context.symbols[to].position);
        let (target, symbols) = (&mut self.module.context, &self.symbols[library]);
        let mut translator = Translator::new(&source.context, target, symbols, placement);
        declarations.into_iter().try_for_each(|id| translator.define(id, symbols[&id]))?;
        translator.define(from, to)?;
        if let Some(mut body) = source.body(from).cloned() {
            translator.body(&mut body)?;
            *self.module.body_mut(to) = Some(body);
        }
        Ok(())
    }

    fn check_fit(&self, source: &Module, from: SymbolId, to: SymbolId) -> Result<(), Refusal> {
        let (ours, theirs) = (&self.module.context, &source.context);
        let is_short_only_there = |&space: &AddressSpace| {
            theirs.types.layout().pointer_bits(space) < ours.types.layout().pointer_bits(space)
        };
        if let Some(space) = AddressSpace::MAY_BE_SHORT.into_iter().find(is_short_only_there) {
            return Err(
                format!("only its data layout has short pointers in space {}", space.0).into()
            );
        }
        match ours.symbols[to].kind {
            SymbolKind::Removed => Ok(()),
            _ => Ok(check_same_kind((ours, to), (theirs, from), "the library")?),
        }
    }

    /// The module's symbol for the library's `id`, which the definition of `user` mentions.
    /// One that no library defines is added to `declarations`.
    fn bind(
        &mut self,
        library: usize,
        source: &Module,
        id: SymbolId,
        user: SymbolId,
        declarations: &mut Vec<SymbolId>,
    ) -> Result<SymbolId, Refusal> {
        let Symbol { name, linkage, .. } = &source.context.symbols[id];
        if let Some(&known) = self.visible.get(name).filter(|_| *linkage != Linkage::Internal) {
            self.check_fit(source, id, known)?;
            self.request(known);
            return Ok(known);
        }
        let symbols = &mut self.module.context.symbols;
        let position = symbols[user].position;
        let to =
            symbols.push(Symbol { position, ..Symbol::new(name, *linkage, SymbolKind::Removed) });
        if *linkage == Linkage::Internal {
            self.pending.push_back(Job { library, from: id, to });
            return Ok(to);
        }
        self.visible.insert(name.clone(), to);
        self.request(to);
        if self.module.context.symbols[to].linkage != Linkage::Internal {
            declarations.push(id);
        }
        Ok(to)
    }
}
