//! Copies of a context, in which several threads can make bodies at once.
//!
//! Joining the forks in order gives every entry the index that it would have had if one thread had
//! done their work in that order.

use cranelift_entity::EntityRef;

use crate::{
    Aggregate, AsmId, Body, Context, Location, NvvmId, Op, SignatureId, Symbol, SymbolKind, Type,
    Variable,
};

/// Where the entries of a fork stand in the context that it was joined to.
#[derive(Debug, Default)]
pub struct Renumbering {
    aggregates: Vec<Type>,
    signatures: Vec<SignatureId>,
    assembly: Vec<AsmId>,
    nvvm: Vec<NvvmId>,
    files: Vec<u16>,
}

impl Context {
    /// A copy of the tables that bodies refer to. Its variables have no initialisers.
    pub fn fork(&self) -> Self {
        let declaration = |symbol: &Symbol| match &symbol.kind {
            SymbolKind::Variable(variable) => Symbol {
                name: symbol.name.clone(),
                kind: SymbolKind::Variable(Variable { initializer: None, ..*variable }),
                ..*symbol
            },
            _ => symbol.clone(),
        };
        Self {
            types: self.types.clone(),
            symbols: self.symbols.values().map(declaration).collect(),
            files: self.files.clone(),
            signatures: self.signatures.clone(),
            assembly: self.assembly.clone(),
            nvvm: self.nvvm.clone(),
            ..Self::default()
        }
    }

    /// Takes in what has been added to a [`Context::fork`], whose symbols must be unchanged.
    /// `None` if a table grows past its limit.
    pub fn join(&mut self, fork: &Self) -> Option<Renumbering> {
        let mut new = Renumbering::default();
        for (_, aggregate) in fork.types.aggregates() {
            let mut aggregate = aggregate.clone();
            match &mut aggregate {
                Aggregate::Array { element, .. } => new.change(element),
                Aggregate::Struct { members, .. } => members.iter_mut().for_each(|m| new.change(m)),
            }
            new.aggregates.push(self.types.intern(aggregate).ok()?);
        }
        for signature in &fork.signatures {
            let mut signature = signature.clone();
            for abi in signature.parameters.iter_mut().chain([&mut signature.result]) {
                new.change(&mut abi.ty);
                abi.by_value.iter_mut().for_each(|object| new.change(&mut object.ty));
            }
            new.signatures.push(self.intern_signature(&signature));
        }
        new.assembly.extend(fork.all_asm().map(|asm| self.intern_asm(asm)));
        for name in fork.nvvm.keys() {
            new.nvvm.push(self.intern_nvvm(name)?);
        }
        for file in &fork.files {
            new.files.push(self.files.insert_full(file.clone()).0.try_into().ok()?);
        }
        self.sm = self.sm.or(fork.sm);
        self.ptx_version = self.ptx_version.max(fork.ptx_version);
        Some(new)
    }
}

impl Renumbering {
    /// Restates a body that was made in the fork.
    pub fn apply(&self, body: &mut Body) {
        let Ok(()) = body.renumber(|node, location| {
            self.change(&mut node.ty);
            match &mut node.op {
                Op::Call(id) => *id = self.signatures[id.index()],
                Op::Asm(id) => *id = self.assembly[id.index()],
                Op::Nvvm(id, _) => *id = self.nvvm[id.index()],
                _ => {}
            }
            self.change_file(location);
            Ok::<_, std::convert::Infallible>(())
        });
        body.scopes.locations_mut().for_each(|location| self.change_file(location));
    }

    /// Whether every entry has kept its index.
    pub fn changes_nothing(&self) -> bool {
        fn counts_up(indices: impl Iterator<Item = usize>) -> bool {
            indices.enumerate().all(|(old, new)| old == new)
        }
        counts_up(self.aggregates.iter().filter_map(|ty| ty.aggregate_index()))
            && counts_up(self.signatures.iter().map(|id| id.index()))
            && counts_up(self.assembly.iter().map(|id| id.index()))
            && counts_up(self.nvvm.iter().map(|id| id.index()))
            && counts_up(self.files.iter().map(|&file| file.into()))
    }

    #[inline]
    fn change_file(&self, location: &mut Location) {
        if location.line != 0 {
            location.file = self.files[usize::from(location.file)];
        }
    }

    #[inline]
    fn change(&self, ty: &mut Type) {
        if let Some(index) = ty.aggregate_index() {
            *ty = self.aggregates[index];
        }
    }
}
