//! A module: shared tables, and the function bodies that refer to them.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};
use indexmap::{IndexMap, IndexSet};
use ptxc_kernel_metadata::{PtxVersion, Sm};
use rustc_hash::FxBuildHasher;

use smallvec::SmallVec;

use crate::{
    AddressSpace, AsmId, Body, NvvmId, Op, Signature, SignatureId, Source, Symbol, SymbolId,
    SymbolKind, Types, Value, Workers,
};

/// A piece of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The text, with LLVM's `$0` operands.
    pub template: String,
    /// LLVM's constraint string, such as `=r,l,~{memory}`.
    pub constraints: String,
}

/// A file of the user's program, named by line information.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// The directory that a relative name starts from; may be empty.
    pub directory: String,
    /// The file's name.
    pub name: String,
}

/// Everything in a module but its function bodies.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// Aggregate types and the data layout.
    pub types: Types,
    /// Functions, variables and aliases.
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    /// The inputs that [`Position`](crate::Position)s point into.
    pub sources: Vec<Source>,
    /// The files that [`Location`](crate::Location)s name; at most 65,536.
    pub files: IndexSet<SourceFile, FxBuildHasher>,
    /// Types, variables and the like, in a debug build.
    pub debug: crate::debug::DebugInfo,
    /// The module flags that have an integer value, such as `nvvm-reflect-ftz`.
    pub flags: IndexMap<String, i64, FxBuildHasher>,
    /// `module asm`, each line ended.
    pub module_asm: String,
    /// `llvm.global_ctors`, with priorities.
    pub constructors: Vec<(u32, SymbolId)>,
    /// `llvm.global_dtors`, with priorities.
    pub destructors: Vec<(u32, SymbolId)>,
    /// The first `"target-cpu"` among the functions' attributes.
    pub sm: Option<Sm>,
    /// The highest `+ptxNN` among the functions' `"target-features"`.
    pub ptx_version: Option<PtxVersion>,
    pub(crate) signatures: IndexSet<Signature, FxBuildHasher>,
    pub(crate) assembly: IndexSet<InlineAsm, FxBuildHasher>,
    pub(crate) nvvm: IndexMap<String, ptxc_intrinsics::Intrinsic, FxBuildHasher>,
}

impl Context {
    /// The index of `signature`, which is copied only if it is new.
    pub fn intern_signature(&mut self, signature: &Signature) -> SignatureId {
        let known = self.signatures.get_index_of(signature);
        SignatureId::new(known.unwrap_or_else(|| self.signatures.insert_full(signature.clone()).0))
    }

    /// An interned signature.
    #[inline]
    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.index()]
    }

    /// The index of `asm`, which is copied only if it is new.
    pub fn intern_asm(&mut self, asm: &InlineAsm) -> AsmId {
        let known = self.assembly.get_index_of(asm);
        AsmId::new(known.unwrap_or_else(|| self.assembly.insert_full(asm.clone()).0))
    }

    /// An interned piece of inline assembly.
    #[inline]
    pub fn asm(&self, id: AsmId) -> &InlineAsm {
        &self.assembly[id.index()]
    }

    /// Every interned piece of inline assembly, in order of index.
    pub fn all_asm(&self) -> impl ExactSizeIterator<Item = &InlineAsm> {
        self.assembly.iter()
    }

    /// The index of the `llvm.nvvm.*` intrinsic with this full name, if there is one.
    pub fn intern_nvvm(&mut self, name: &str) -> Option<NvvmId> {
        self.find_nvvm(name).or_else(|| {
            let intrinsic = ptxc_intrinsics::lookup(name)?;
            Some(NvvmId::new(self.nvvm.insert_full(name.to_owned(), intrinsic).0))
        })
    }

    /// The index of an `llvm.nvvm.*` intrinsic that has been interned.
    pub fn find_nvvm(&self, name: &str) -> Option<NvvmId> {
        self.nvvm.get_index_of(name).map(NvvmId::new)
    }

    /// An interned `llvm.nvvm.*` intrinsic.
    #[inline]
    pub fn nvvm(&self, id: NvvmId) -> &ptxc_intrinsics::Intrinsic {
        &self.nvvm[id.index()]
    }

    /// Every interned `llvm.nvvm.*` intrinsic, with its full name.
    pub fn all_nvvm(&self) -> impl Iterator<Item = (&String, &ptxc_intrinsics::Intrinsic)> {
        self.nvvm.iter()
    }

    /// The full name that an `llvm.nvvm.*` intrinsic was interned under.
    pub fn nvvm_name(&self, id: NvvmId) -> &str {
        self.nvvm.get_index(id.index()).map_or("", |(name, _)| name)
    }

    /// The address space that a symbol is declared in.
    pub fn symbol_space(&self, id: SymbolId) -> AddressSpace {
        let id = match self.symbols[id].kind {
            SymbolKind::Alias { target, .. } => target,
            _ => id,
        };
        self.symbols[id].as_variable().map_or(AddressSpace::GENERIC, |variable| variable.space)
    }
}

/// A unit of compilation.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The tables that bodies refer to.
    pub context: Context,
    /// The body of each defined function, by the index of its symbol. May be shorter than the symbols.
    pub bodies: Vec<Option<Body>>,
}

/// Fewer symbols than this are searched sooner than another thread wakes.
const WIDE_FRONTIER: usize = 8;

impl Module {
    /// The body of a defined function.
    #[inline]
    pub fn body(&self, id: SymbolId) -> Option<&Body> {
        self.bodies.get(id.index())?.as_ref()
    }

    /// The place of a function's body, to fill, change or take.
    pub fn body_mut(&mut self, id: SymbolId) -> &mut Option<Body> {
        if self.bodies.len() <= id.index() {
            self.bodies.resize_with(id.index() + 1, || None);
        }
        &mut self.bodies[id.index()]
    }

    /// Every defined function, in order.
    pub fn definitions(&self) -> impl Iterator<Item = (SymbolId, &Body)> {
        let bodies = self.bodies.iter().enumerate();
        bodies.filter_map(|(index, body)| Some((SymbolId::new(index), body.as_ref()?)))
    }

    /// The functions whose bodies pass `test`, in order.
    pub fn definitions_where(
        &self,
        workers: Workers,
        test: impl Fn(SymbolId, &Body) -> bool + Sync,
    ) -> Vec<SymbolId> {
        let verdicts =
            workers.map(self.definitions(), |(), (id, body)| test(id, body).then_some(id));
        verdicts.into_iter().flatten().collect()
    }

    /// Whether a symbol has a body, an initialiser or a target.
    pub fn is_defined(&self, id: SymbolId) -> bool {
        match &self.context.symbols[id].kind {
            SymbolKind::Function(_) => self.body(id).is_some(),
            SymbolKind::Variable(variable) => variable.initializer.is_some(),
            SymbolKind::Alias { .. } => true,
            SymbolKind::Removed => false,
        }
    }

    /// Calls `visit` with each symbol that the definition of `id` mentions, with repeats.
    pub fn for_each_reference(&self, id: SymbolId, mut visit: impl FnMut(SymbolId)) {
        match &self.context.symbols[id].kind {
            SymbolKind::Function(_) => {
                let body = self.body(id).filter(|body| body.addresses().next().is_some());
                let Some(body) = body else { return };
                body.all_instructions().for_each(|user| visit_references(body, user, &mut visit));
            }
            SymbolKind::Variable(variable) => {
                let relocations = variable.initializer.iter().flat_map(|image| &image.relocations);
                relocations.for_each(|relocation| visit(relocation.symbol));
            }
            SymbolKind::Alias { target, .. } => visit(*target),
            SymbolKind::Removed => {}
        }
    }

    /// Removes the symbols that no instruction or initialiser which stays refers to any more.
    pub fn remove_symbols(&mut self, is_dead: impl Fn(SymbolId) -> bool) {
        for (id, symbol) in self.context.symbols.iter_mut().filter(|(id, _)| is_dead(*id)) {
            symbol.kind = SymbolKind::Removed;
            if let Some(body) = self.bodies.get_mut(id.index()) {
                *body = None;
            }
        }
        self.bodies.iter_mut().flatten().for_each(|body| body.forget_addresses(&is_dead));
    }

    /// Whether a symbol belongs in the output even if nothing refers to it.
    pub fn is_root(&self, id: SymbolId) -> bool {
        let symbol = &self.context.symbols[id];
        self.is_defined(id)
            && (symbol.used || symbol.is_kernel() || !symbol.linkage.is_discardable())
    }

    /// The roots, constructors and destructors, and all that they refer to.
    pub fn live_symbols(&self, workers: Workers) -> EntitySet<SymbolId> {
        let context = &self.context;
        let roots = context.symbols.keys().filter(|&id| self.is_root(id));
        let structors =
            context.constructors.iter().chain(&context.destructors).map(|entry| entry.1);
        let mut live = EntitySet::with_capacity(context.symbols.len());
        let mut pending: Vec<_> = roots.chain(structors).filter(|&id| live.insert(id)).collect();
        while !pending.is_empty() {
            let workers = if pending.len() < WIDE_FRONTIER { Workers(None) } else { workers };
            let found = workers.map(pending.iter(), |(), &id| self.references_outside(id, &live));
            pending.clear();
            pending.extend(found.into_iter().flatten().filter(|&id| live.insert(id)));
        }
        live
    }

    /// What the definition of `id` mentions; it may leave out those that are `known`.
    fn references_outside(
        &self,
        id: SymbolId,
        known: &EntitySet<SymbolId>,
    ) -> SmallVec<[SymbolId; 4]> {
        let mut found = SmallVec::new();
        let Some(body) = self.body(id) else {
            self.for_each_reference(id, |other| found.push(other));
            return found;
        };
        let named = body.addresses().map(|(_, symbol)| symbol);
        let mut sought: SmallVec<[_; 8]> = named.filter(|&other| !known.contains(other)).collect();
        sought.sort_unstable();
        sought.dedup();
        let mut is_found = SmallVec::<[bool; 16]>::from_elem(false, sought.len());
        for instruction in body.all_instructions() {
            if found.len() == sought.len() {
                break;
            }
            visit_references(body, instruction, &mut |other| {
                if let Ok(index) = sought.binary_search(&other)
                    && !std::mem::replace(&mut is_found[index], true)
                {
                    found.push(other);
                }
            });
        }
        found
    }
}

#[inline(always)]
fn visit_references(body: &Body, user: Value, visit: &mut impl FnMut(SymbolId)) {
    let may_refer = |operand| matches!(body[operand].op, Op::Address { .. } | Op::Aggregate);
    if body.any_operand(user, may_refer) {
        visit_addresses(body, user, visit);
    }
}

/// The recursion is as deep as constants nest.
fn visit_addresses(body: &Body, user: Value, visit: &mut impl FnMut(SymbolId)) {
    for &operand in body.operands(user) {
        match body[operand].op {
            Op::Address { symbol, .. } => visit(symbol),
            Op::Aggregate => visit_addresses(body, operand, visit),
            _ => {}
        }
    }
}
