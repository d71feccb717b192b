//! Addresses, and accesses to memory.

use ptxc_ir::{self as ir, Flags, Op};

use super::{AtomicOp, FunctionBuilder, Ordering, Owner, Scope, Type, Value};

/// A set of accesses, from [`FunctionBuilder::alias_scope`], that others can be promised to avoid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasScope(Owner, u64);

/// How a load, store, copy or fill accesses memory. The default promises only the alignment of an
/// array of its type, which for a copy or fill is one byte.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Access {
    alignment: Option<u64>,
    flags: Flags,
    atomic: Option<(Ordering, Scope)>,
    own_scopes: Vec<AliasScope>,
    avoided_scopes: Vec<AliasScope>,
}

impl Access {
    /// A plain access.
    pub fn new() -> Self {
        Self::default()
    }

    /// The address is a multiple of `bytes`, which may be more or less than its type needs.
    pub fn aligned(self, bytes: u64) -> Self {
        Self { alignment: Some(bytes), ..self }
    }

    /// The access is never removed, merged or repeated.
    pub fn volatile(self) -> Self {
        Self { flags: self.flags | Flags::VOLATILE, ..self }
    }

    /// A load of memory that nothing writes during the launch, as with `!invariant.load`.
    pub fn invariant(self) -> Self {
        Self { flags: self.flags | Flags::INVARIANT, ..self }
    }

    /// An atomic load or store.
    pub fn atomic(self, ordering: Ordering, scope: Scope) -> Self {
        Self { atomic: Some((ordering, scope)), ..self }
    }

    /// Puts the access in a scope, as `!alias.scope` does.
    pub fn within(mut self, scope: AliasScope) -> Self {
        self.own_scopes.push(scope);
        self
    }

    /// Promises, as `!noalias` does, that during one call of the function this access touches no byte
    /// of another whose scopes are all among those named here.
    pub fn apart_from(mut self, scope: AliasScope) -> Self {
        self.avoided_scopes.push(scope);
        self
    }
}

/// Memory. Unless an [`Access`] says otherwise, an address must be aligned as an array of its type is.
impl FunctionBuilder<'_> {
    /// A new scope for this function's accesses. Promises to avoid those past the 31st are dropped.
    pub fn alias_scope(&mut self) -> AliasScope {
        self.alias_scopes += 1;
        AliasScope(self.owner, self.alias_scopes)
    }

    #[track_caller]
    fn resolve(&mut self, ty: Type, access: &Access) -> ir::Access {
        let plain = ir::Access::plain(match access.alignment {
            Some(bytes) => self.module.align(bytes),
            None => self.context().types.align(ty.0),
        });
        access.atomic.map_or(plain, |(ordering, scope)| ir::Access {
            ordering: ordering.inner(),
            scope: scope.inner(),
            ..plain
        })
    }

    #[track_caller]
    fn atomic_access(&mut self, ty: Type, ordering: Ordering, scope: Scope) -> ir::Access {
        self.resolve(ty, &Access::new().atomic(ordering, scope))
    }

    #[track_caller]
    fn append_access(&mut self, op: Op, ty: Type, operands: &[Value], access: &Access) -> Value {
        let is_plain_load = matches!(op, Op::Load(load) if !load.is_atomic())
            && !access.flags.contains(Flags::VOLATILE);
        if access.flags.contains(Flags::INVARIANT) && !is_plain_load {
            self.refuse("only a load that is neither volatile nor atomic can be invariant");
        }
        if access.atomic.is_some() && !matches!(op, Op::Load(_) | Op::Store(_)) {
            self.refuse("a copy or fill cannot be atomic");
        }
        let value = self.append(op, ty.0, operands);
        self.body[value.1].flags = access.flags;
        for (scopes, is_own) in [(&access.own_scopes, true), (&access.avoided_scopes, false)] {
            for &AliasScope(owner, scope) in scopes {
                if owner != self.owner {
                    self.refuse("an alias scope belongs to another function");
                }
                let (domain, bit) = self.body.hints.named_scope(0, scope);
                let (own, apart) = if is_own { (bit, 0) } else { (0, bit) };
                self.body.hints.entry(value.1).add_scopes(ir::Scopes { domain, own, apart });
            }
        }
        value
    }

    /// The address of the element with this signed index, in the array that `base` points into.
    #[track_caller]
    pub fn element(&mut self, element: Type, base: Value, index: Value) -> Value {
        let scale = self.context().types.size(element.0);
        let address = self.append(Op::PtrAdd { scale }, self.type_of(base).0, &[base, index]);
        self.body[address.1].flags = Flags::IN_BOUNDS | Flags::NO_SIGNED_WRAP;
        address
    }

    /// Reads memory.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.load_with(ty, address, &Access::new())
    }

    /// Reads memory in a given way.
    #[track_caller]
    pub fn load_with(&mut self, ty: Type, address: Value, access: &Access) -> Value {
        let op = Op::Load(self.resolve(ty, access));
        self.append_access(op, ty, &[address], access)
    }

    /// Writes memory.
    #[track_caller]
    pub fn store(&mut self, address: Value, value: Value) {
        self.store_with(address, value, &Access::new());
    }

    /// Writes memory in a given way.
    #[track_caller]
    pub fn store_with(&mut self, address: Value, value: Value, access: &Access) {
        let op = Op::Store(self.resolve(self.type_of(value), access));
        self.append_access(op, Type::VOID, &[address, value], access);
    }

    /// `memcpy`: the two ranges are the same or apart. `access` holds for both.
    #[track_caller]
    pub fn copy(&mut self, to: Value, from: Value, bytes: Value, access: &Access) {
        self.append_copy([to, from, bytes], access, false);
    }

    /// `memmove`: the two ranges may overlap. `access` holds for both.
    #[track_caller]
    pub fn copy_overlapping(&mut self, to: Value, from: Value, bytes: Value, access: &Access) {
        self.append_copy([to, from, bytes], access, true);
    }

    #[track_caller]
    fn append_copy(&mut self, operands: [Value; 3], access: &Access, may_overlap: bool) {
        let align = self.resolve(Type::I8, access).align;
        let op = Op::MemCopy { destination: align, source: align, may_overlap };
        self.append_access(op, Type::VOID, &operands, access);
    }

    /// `memset`: writes an `I8` so many times.
    #[track_caller]
    pub fn fill(&mut self, to: Value, byte: Value, bytes: Value, access: &Access) {
        let op = Op::MemSet(self.resolve(Type::I8, access).align);
        self.append_access(op, Type::VOID, &[to, byte, bytes], access);
    }

    /// Updates memory atomically, and gives what was there before.
    #[track_caller]
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        address: Value,
        operand: Value,
        ordering: Ordering,
        scope: Scope,
    ) -> Value {
        let ty = self.type_of(operand);
        let access = self.atomic_access(ty, ordering, scope);
        self.append(Op::AtomicRmw(op.inner(), access), ty.0, &[address, operand])
    }

    /// Writes `new` if memory holds `expected`, atomically, and gives what was there before.
    #[track_caller]
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
        scope: Scope,
    ) -> Value {
        let ty = self.type_of(new);
        let access = self.atomic_access(ty, ordering, scope);
        let op = Op::CmpXchg { access, failure: ir::Ordering::Monotonic };
        let pair = self.module.structure(&[ty, Type::BOOL]);
        let both = self.append(op, pair, &[address, expected, new]);
        self.append(Op::ExtractValue(0), ty.0, &[both])
    }

    /// Orders this thread's accesses before and after it.
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        self.append(Op::Fence(ordering.inner(), scope.inner()), ir::Type::VOID, &[]);
    }
}
