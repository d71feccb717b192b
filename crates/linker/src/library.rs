//! A module that many compilations take definitions from.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ptxc_ir::{EntitySet, Linkage, Module, Refusal, SymbolId, verify_body};
use ptxc_llvm_reader::{Error, LazyModule};
use rustc_hash::FxHashMap;

/// LLVM text or bitcode, read once and shared between threads. A function's body is decoded and
/// verified when a compilation first needs it.
pub struct Library {
    name: String,
    visible: FxHashMap<String, SymbolId>,
    contents: Mutex<Contents>,
}

pub(crate) struct Contents {
    lazy: LazyModule,
    verified: EntitySet<SymbolId>,
}

impl Library {
    /// Reads a library's symbols. `name` is what messages call it.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let lazy = LazyModule::open(name, bytes)?;
        let visible = (lazy.module().context.symbols.iter())
            .filter(|&(id, symbol)| symbol.linkage != Linkage::Internal && lazy.is_defined(id))
            .map(|(id, symbol)| (symbol.name.clone(), id))
            .collect();
        let contents = Mutex::new(Contents { lazy, verified: EntitySet::new() });
        Ok(Self { name: name.to_owned(), visible, contents })
    }

    /// Whether this is NVIDIA's libdevice, going by the names of its definitions.
    pub fn is_libdevice(&self) -> bool {
        2 * self.visible.keys().filter(|name| name.starts_with("__nv_")).count()
            > self.visible.len()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The visible definition called `name`.
    pub(crate) fn find(&self, name: &str) -> Option<SymbolId> {
        self.visible.get(name).copied()
    }

    /// The tables only grow, so they are sound even after a panic elsewhere.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    /// The module, in which the definition of `id` is now whole and well formed.
    pub fn load(&mut self, id: SymbolId) -> Result<&Module, Refusal> {
        self.lazy.load(id).map_err(Error::into_diagnostic)?;
        let module = self.lazy.module();
        if let Some(body) = module.body(id).filter(|_| !self.verified.contains(id)) {
            verify_body(&module.context, id, body)?;
            self.verified.insert(id);
        }
        Ok(module)
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library").field("name", &self.name).finish_non_exhaustive()
    }
}
