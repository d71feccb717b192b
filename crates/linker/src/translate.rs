//! Restates definitions of one module in the tables of another.

use ptxc_ir::{
    AbiType, Aggregate, Body, ByValue, Context, DebugId, EntityRef, Location, Node, Op, Position,
    Refusal, Signature, SignatureId, SymbolId, SymbolKind, Type,
};
use rustc_hash::FxHashMap;

/// What the positions of translated code become.
#[derive(Clone, Copy)]
pub(crate) enum Placement {
    /// They move past the sources that come before their own.
    Shifted(u32),
    /// They all point at one place, as their own source is not the module's.
    At(Position),
}

impl Placement {
    pub fn apply(self, position: Position) -> Position {
        match self {
            Self::Shifted(bytes) => position.shifted(bytes),
            Self::At(place) => place,
        }
    }
}

/// Entries are added to the target as they are met, so the result does not depend on what else
/// the source's tables hold.
pub(crate) struct Translator<'a> {
    source: &'a Context,
    target: &'a mut Context,
    /// The target's symbol for each of the source's that is mentioned.
    symbols: &'a FxHashMap<SymbolId, SymbolId>,
    placement: Placement,
    aggregates: FxHashMap<Type, Type>,
    signatures: FxHashMap<SignatureId, SignatureId>,
    files: FxHashMap<u16, u16>,
    /// Where the source's debug nodes are going to start in the target.
    first_debug_node: usize,
}

impl<'a> Translator<'a> {
    pub fn new(
        source: &'a Context,
        target: &'a mut Context,
        symbols: &'a FxHashMap<SymbolId, SymbolId>,
        placement: Placement,
    ) -> Self {
        let (aggregates, signatures, files) = Default::default();
        let first_debug_node = target.debug.nodes.len();
        Self { source, target, symbols, placement, aggregates, signatures, files, first_debug_node }
    }

    /// Gives the target's symbol `to` the meaning that `from` has in the source.
    pub fn define(&mut self, from: SymbolId, to: SymbolId) -> Result<(), Refusal> {
        let mut kind = self.source.symbols[from].kind.clone();
        match &mut kind {
            SymbolKind::Function(function) => {
                function.signature = self.signature(function.signature)?;
            }
            SymbolKind::Variable(variable) => {
                variable.ty = self.stored_type(variable.ty)?;
                for relocation in variable.initializer.iter_mut().flat_map(|i| &mut i.relocations) {
                    relocation.symbol = self.symbols[&relocation.symbol];
                }
            }
            SymbolKind::Alias { target, .. } => *target = self.symbols[target],
            SymbolKind::Removed => {}
        }
        self.target.symbols[to].kind = kind;
        Ok(())
    }

    pub fn body(&mut self, body: &mut Body) -> Result<(), Refusal> {
        body.scopes.locations_mut().try_for_each(|location| self.location(location))?;
        body.scopes.nodes_mut().for_each(|node| self.debug_node(node));
        body.renumber(|node, location| {
            self.node(node)?;
            self.location(location)
        })
    }

    #[inline]
    fn node(&mut self, node: &mut Node) -> Result<(), Refusal> {
        node.ty = self.ty(node.ty)?;
        match &mut node.op {
            Op::Address { symbol, .. } => match self.symbols.get(symbol) {
                Some(&known) => *symbol = known,
                // No instruction uses this constant.
                None => node.op = Op::Poison,
            },
            Op::Bits(bits) if node.ty.has_ptr_lanes() => {
                *bits &= u64::MAX >> (64 - self.target.types.bits(node.ty));
            }
            Op::Bind { variable, expression, .. } => {
                expression.iter_mut().chain([variable]).for_each(|node| self.debug_node(node));
            }
            Op::Call(signature) => *signature = self.signature(*signature)?,
            Op::Asm(asm) => *asm = self.target.intern_asm(self.source.asm(*asm)),
            Op::Nvvm(id, _) => {
                let name = self.source.nvvm_name(*id);
                *id = self.target.intern_nvvm(name).ok_or("an intrinsic is unknown")?;
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn location(&mut self, location: &mut Location) -> Result<(), Refusal> {
        location.position = self.placement.apply(location.position);
        if location.line == 0 {
            return Ok(());
        }
        if !self.files.contains_key(&location.file) {
            let file = self.source.files[usize::from(location.file)].clone();
            let index = u16::try_from(self.target.files.insert_full(file).0);
            let index = index
                .map_err(|_| Refusal::limit("line information is past the limit of 65536 files"))?;
            self.files.insert(location.file, index);
        }
        location.file = self.files[&location.file];
        Ok(())
    }

    fn debug_node(&self, node: &mut DebugId) {
        *node = DebugId::new(self.first_debug_node + node.index());
    }

    /// Offsets were settled when the source was read, so a type in memory must keep its size.
    fn stored_type(&mut self, ty: Type) -> Result<Type, Refusal> {
        let translated = self.ty(ty)?;
        if self.source.types.size(ty) != self.target.types.size(translated) {
            return Err(self.layout_conflict().into());
        }
        Ok(translated)
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> Result<Type, Refusal> {
        match self.source.types.aggregate(ty) {
            None => Ok(ty),
            Some(aggregate) => self.aggregate(ty, aggregate),
        }
    }

    /// The recursion is as deep as types nest.
    fn aggregate(&mut self, ty: Type, aggregate: &Aggregate) -> Result<Type, Refusal> {
        if let Some(&known) = self.aggregates.get(&ty) {
            return Ok(known);
        }
        let mut aggregate = aggregate.clone();
        let members = match &mut aggregate {
            Aggregate::Array { element, .. } => std::slice::from_mut(element),
            Aggregate::Struct { members, .. } => members,
        };
        let distinct_members = members.len();
        for member in members {
            *member = self.stored_type(*member)?;
        }
        let translated = self.target.types.intern(aggregate)?;
        let pairs = self.source.types.members(ty).zip(self.target.types.members(translated));
        if pairs.take(distinct_members).any(|(old, new)| old.1 != new.1) {
            return Err(self.layout_conflict().into());
        }
        self.aggregates.insert(ty, translated);
        Ok(translated)
    }

    fn layout_conflict(&self) -> String {
        let (ours, theirs) = (self.source.types.layout(), self.target.types.layout());
        format!(
            "a type is laid out differently under the data layouts `{ours}` and `{theirs}`; \
             give all modules the same `target datalayout`"
        )
    }

    fn signature(&mut self, id: SignatureId) -> Result<SignatureId, Refusal> {
        if let Some(&known) = self.signatures.get(&id) {
            return Ok(known);
        }
        let old = self.source.signature(id);
        let parameters = old.parameters.iter().map(|&parameter| self.abi_type(parameter));
        let signature = Signature {
            parameters: parameters.collect::<Result<_, _>>()?,
            result: self.abi_type(old.result)?,
            variadic_after: old.variadic_after,
        };
        let translated = self.target.intern_signature(&signature);
        self.signatures.insert(id, translated);
        Ok(translated)
    }

    fn abi_type(&mut self, old: AbiType) -> Result<AbiType, Refusal> {
        let by_value = match old.by_value {
            Some(object) => Some(ByValue { ty: self.stored_type(object.ty)?, ..object }),
            None => None,
        };
        Ok(AbiType { ty: self.ty(old.ty)?, by_value, ..old })
    }
}
