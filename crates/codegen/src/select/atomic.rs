//! Atomic accesses and fences, following the mapping in the PTX ABI for C++ atomics.
//!
//! Before sm_70 an ordering becomes `membar` around a volatile access. An update that PTX lacks
//! becomes a loop around `atom.cas`.

use ptxc_emitter::RegisterClass::{B16, B32, B64, B128, Pred};
use ptxc_emitter::{Modifier, Opcode, Operand, RegisterClass, StateSpace, Type as Ptx};
use ptxc_ir::{
    Access, AddressSpace, Align, BinaryOp, Flags, IntPredicate, Op, Ordering, RmwOp, Scope, Type,
    Value,
};
use ptxc_kernel_metadata::Features;
use smallvec::SmallVec;

use super::Selector;
use super::float::FloatOp;
use super::memory::Memory;
use super::pointer::Pointer;
use super::val::{Typed, Val, int_class, int_type, low_bits};
use crate::Relaxing;

/// What an atomic instruction does to the value in memory.
#[derive(Clone, Copy)]
enum Update {
    Apply(RmwOp, Typed),
    Swap { expected: Typed, new: Typed },
}

impl Update {
    fn ty(self) -> Type {
        let (Self::Apply(_, operand) | Self::Swap { new: operand, .. }) = self;
        operand.ty
    }
}

fn class_for(bits: u32) -> RegisterClass {
    match bits {
        ..=16 => B16,
        17..=32 => B32,
        33..=64 => B64,
        _ => B128,
    }
}

impl Selector<'_> {
    /// A wider scope stands in for one that the target lacks.
    fn scope(&mut self, scope: Scope) -> Modifier {
        match scope {
            Scope::Thread | Scope::Block => Modifier::Cta,
            Scope::Cluster if self.needs.uses(Features::CLUSTERS) => Modifier::Cluster,
            Scope::Cluster | Scope::Device => Modifier::Gpu,
            Scope::System => Modifier::Sys,
        }
    }

    /// Only its block, or its cluster where there are any, can see shared memory.
    fn scope_of_access(&mut self, memory: Memory, scope: Scope) -> Modifier {
        let has_clusters = self.options.target.has(Features::CLUSTERS);
        self.scope(match memory.pointer.space {
            AddressSpace::SHARED if !has_clusters => Scope::Block,
            AddressSpace::SHARED | AddressSpace::SHARED_CLUSTER => scope.min(Scope::Cluster),
            _ => scope,
        })
    }

    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        if scope == Scope::Thread {
            return;
        }
        let scope = self.scope(scope);
        if self.needs.uses(Features::MEMORY_ORDERING) {
            let semantics =
                if ordering == Ordering::SeqCst { Modifier::Sc } else { Modifier::AcqRel };
            self.out.push(Opcode::Fence.with(semantics).with(scope), []);
        } else {
            self.out.push(
                Opcode::Membar.with(if scope == Modifier::Gpu { Modifier::Gl } else { scope }),
                [],
            );
        }
    }

    /// Runs `access` between the fences that it needs, with the semantics left for it to carry.
    fn ordered(
        &mut self,
        atomic: Access,
        is_volatile: bool,
        access: impl FnOnce(&mut Self, Option<Modifier>) -> Val,
    ) -> Val {
        let Access { ordering, scope, .. } = atomic;
        // ptxas merges and drops all loads and stores but `.volatile` ones, which take no semantics.
        let has_semantics = !is_volatile && self.needs.uses(Features::MEMORY_ORDERING);
        if ordering == Ordering::SeqCst || (ordering.releases() && !has_semantics) {
            self.fence(ordering, scope);
        }
        let semantics = match ordering {
            _ if scope == Scope::Thread => Modifier::Relaxed,
            Ordering::Acquire | Ordering::SeqCst => Modifier::Acquire,
            Ordering::Release => Modifier::Release,
            Ordering::AcqRel => Modifier::AcqRel,
            _ => Modifier::Relaxed,
        };
        let result = access(self, has_semantics.then_some(semantics));
        if ordering.acquires() && !has_semantics {
            self.fence(ordering, scope);
        }
        result
    }

    fn check_atomic(&mut self, ty: Type, align: Align) -> u32 {
        let bits = self.types.bits(ty);
        if bits > 128 {
            self.refuse(format!("PTX has no atomic access of {bits} bits"));
        } else if align.bytes() * 8 < bits.into() {
            self.refuse(format!(
                "an atomic access of {bits} bits must be aligned to its size, not to {align}"
            ));
        } else if bits == 128 {
            self.require(Features::ATOMIC_128, "a 128-bit atomic access");
        }
        bits.min(128)
    }

    /// An atomic load, or with `stored` an atomic store.
    pub fn atomic_transfer(
        &mut self,
        mut memory: Memory,
        access: Access,
        ty: Type,
        stored: Option<Val>,
    ) -> Val {
        let bits = self.check_atomic(ty, access.align);
        let integer = Type::int(bits);
        self.ordered(access, memory.flags.contains(Flags::VOLATILE), |this, semantics| {
            // After its fence, a sequentially consistent store needs nothing more.
            let is_fenced_store = stored.is_some() && semantics == Some(Modifier::Acquire);
            let semantics = if is_fenced_store { Some(Modifier::Relaxed) } else { semantics };
            memory.ordering =
                semantics.map(|semantics| [semantics, this.scope_of_access(memory, access.scope)]);
            memory.flags = Flags::VOLATILE;
            let whole = (bits == 128 && memory.is_shared_between_threads()).then_some(Ptx::B128);
            match (stored.map(|val| Typed { val, ty }), whole) {
                (None, None) => {
                    let val = this.load(memory, integer);
                    return this.bitcast(Typed { val, ty: integer }, ty);
                }
                (None, Some(whole)) => {
                    let load = this.access(Opcode::Ld, memory).with(whole);
                    let register = this.emit(load, B128, &[memory.operand()]);
                    return this.unpack(register, ty);
                }
                (Some(value), None) => {
                    let val = this.bitcast(value, integer);
                    this.store(memory, Typed { val, ty: integer });
                }
                (Some(value), Some(whole)) => {
                    let (store, register) =
                        (this.access(Opcode::St, memory).with(whole), this.pack(value, B128));
                    this.out.push(store, [memory.operand(), register.into()]);
                }
            }
            Val::Undefined
        })
    }

    /// `atomicrmw` and `cmpxchg`
    pub fn atomic_update(&mut self, value: Value) -> Val {
        let (node, operands) = (self.body[value], self.body.operands(value));
        let (address, operand) = (self.typed(operands[0]), self.typed(operands[1]));
        let (update, access) = match node.op {
            Op::AtomicRmw(op, access) => (Update::Apply(op, operand), access),
            Op::CmpXchg { mut access, failure } => {
                access.ordering = match (access.ordering, failure) {
                    (_, Ordering::SeqCst) => Ordering::SeqCst,
                    (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                    (Ordering::Monotonic, Ordering::Acquire) => Ordering::Acquire,
                    (success, _) => success,
                };
                (Update::Swap { expected: operand, new: self.typed(operands[2]) }, access)
            }
            _ => return Val::Undefined,
        };
        let bits = self.check_atomic(operand.ty, access.align);
        let memory = self.writable_memory(address, access.align, Flags::empty());
        let old = if self.is_relaxed(update, access, node.flags) {
            self.update_anywhere(memory, update, [None; 2])
        } else {
            self.ordered(access, false, |this, semantics| {
                let scope = this
                    .needs
                    .uses(Features::SCOPED_ATOMICS)
                    .then(|| this.scope_of_access(memory, access.scope));
                this.update_anywhere(memory, update, [semantics, scope])
            })
        };
        match update {
            Update::Apply(..) => old,
            Update::Swap { .. } => {
                let swapped = self.int_compare(IntPredicate::Eq, bits, old, operand.val);
                self.list(&[old, swapped])
            }
        }
    }

    fn is_relaxed(&mut self, update: Update, access: Access, flags: Flags) -> bool {
        let Update::Apply(op, operand) = update else { return false };
        let is_plain = matches!(access.ordering, Ordering::Monotonic | Ordering::SeqCst)
            && access.scope == Scope::System
            && !flags.contains(Flags::VOLATILE);
        let is_wanted = match self.options.relaxing {
            Relaxing::Nothing => false,
            Relaxing::Plain => is_plain,
            Relaxing::Everything => true,
        };
        let op = if op == RmwOp::Sub { RmwOp::Add } else { op };
        is_wanted
            && self.types.bits(operand.ty) <= 64
            && self.native_update(op, operand.ty).is_some()
    }

    /// `atom` cannot reach the stack, which no other thread can either.
    fn update_anywhere(
        &mut self,
        memory: Memory,
        update: Update,
        ordering: [Option<Modifier>; 2],
    ) -> Val {
        let ty = update.ty();
        match memory.pointer.space {
            AddressSpace::LOCAL => self.update_privately(memory, update),
            AddressSpace::GENERIC if self.stack_is_reachable => {
                let address = self.compute_address(memory.pointer);
                let is_local =
                    self.emit(Opcode::IsSpacep.with(StateSpace::Local), Pred, &[address.into()]);
                let old = self.allocate(ty);
                self.either(is_local.into(), |this, is_local| {
                    let val = if is_local {
                        this.update_privately(memory, update)
                    } else {
                        this.update_shared(memory, update, ordering)
                    };
                    this.assign(old, Typed { val, ty });
                });
                old
            }
            _ => self.update_shared(memory, update, ordering),
        }
    }

    fn update_privately(&mut self, memory: Memory, update: Update) -> Val {
        let ty = update.ty();
        let old = self.load(memory, ty);
        let val = self.updated(update, Typed { val: old, ty });
        self.store(memory, Typed { val, ty });
        old
    }

    fn update_shared(
        &mut self,
        memory: Memory,
        update: Update,
        ordering: [Option<Modifier>; 2],
    ) -> Val {
        let (ty, bits) = (update.ty(), self.types.bits(update.ty()));
        let (operation, operands): (_, SmallVec<[Typed; 2]>) = match update {
            Update::Swap { expected, new } => (
                (bits >= 32).then(|| (Modifier::Cas, class_for(bits).ty())),
                [expected, new].into(),
            ),
            Update::Apply(RmwOp::Sub, operand) => {
                let val = self.int_binary(BinaryOp::Sub, bits, Val::ZERO, operand.val);
                return self.update_shared(
                    memory,
                    Update::Apply(RmwOp::Add, Typed { val, ty }),
                    ordering,
                );
            }
            Update::Apply(op, operand) => {
                (self.native_update(op, ty), SmallVec::from_elem(operand, 1))
            }
        };
        match operation {
            Some(operation) => self.atom(memory, ordering, operation, &operands),
            None => self.compare_and_swap_loop(memory, update, ordering),
        }
    }

    fn native_update(&mut self, op: RmwOp, ty: Type) -> Option<(Modifier, Ptx)> {
        let bits = self.types.bits(ty);
        let class = class_for(bits);
        let (unsigned, signed) = (int_type(class, false), int_type(class, true));
        let add = |this: &mut Self, features, ty| {
            this.needs.uses(features).then_some((Modifier::Add, ty))
        };
        match (op, bits) {
            (RmwOp::FAdd, _) => match (ty.element(), ty.lanes()) {
                (Type::F32, 1) => Some((Modifier::Add, Ptx::F32)),
                (Type::F64, 1) => add(self, Features::ATOMIC_ADD_F64, Ptx::F64),
                (Type::F16, 1) => add(self, Features::ATOMIC_ADD_F16, Ptx::F16),
                (Type::F16, 2) => add(self, Features::ATOMIC_ADD_F16, Ptx::F16x2),
                (Type::BF16, 1) => add(self, Features::ATOMIC_ADD_BF16, Ptx::BF16),
                (Type::BF16, 2) => add(self, Features::ATOMIC_ADD_BF16, Ptx::BF16x2),
                _ => None,
            },
            (RmwOp::Xchg, 32..) => Some((Modifier::Exch, class.ty())),
            (RmwOp::Add, 32 | 64) => Some((Modifier::Add, unsigned)),
            (RmwOp::And, 32 | 64) => Some((Modifier::And, class.ty())),
            (RmwOp::Or, 32 | 64) => Some((Modifier::Or, class.ty())),
            (RmwOp::Xor, 32 | 64) => Some((Modifier::Xor, class.ty())),
            (RmwOp::Max, 32 | 64) => Some((Modifier::Max, signed)),
            (RmwOp::Min, 32 | 64) => Some((Modifier::Min, signed)),
            (RmwOp::UMax, 32 | 64) => Some((Modifier::Max, unsigned)),
            (RmwOp::UMin, 32 | 64) => Some((Modifier::Min, unsigned)),
            (RmwOp::UIncWrap, 32) => Some((Modifier::Inc, unsigned)),
            (RmwOp::UDecWrap, 32) => Some((Modifier::Dec, unsigned)),
            _ => None,
        }
    }

    fn atom(
        &mut self,
        memory: Memory,
        [semantics, scope]: [Option<Modifier>; 2],
        (operation, ty): (Modifier, Ptx),
        operands: &[Typed],
    ) -> Val {
        let class = class_for(8 * ty.size());
        let keeps_denormals = matches!(ty, Ptx::F16 | Ptx::F16x2 | Ptx::BF16 | Ptx::BF16x2);
        let head = Opcode::Atom
            .maybe(semantics)
            .maybe(scope)
            .maybe(self.state_space(memory.pointer.space));
        let mut sources = SmallVec::<[Operand; 3]>::from_elem(memory.operand(), 1);
        sources.extend(operands.iter().map(|&operand| match operand.val {
            Val::Constant(_) if matches!(operand.ty, Type::I32 | Type::I64) => {
                self.operand(operand.val, class)
            }
            _ => self.pack(operand, class).into(),
        }));
        let old = self.emit(
            head.with(operation).maybe(keeps_denormals.then_some(Modifier::NoFtz)).with(ty),
            class,
            &sources,
        );
        self.unpack(old, operands[0].ty)
    }

    /// Swaps the word that holds the value until no other thread has come between.
    fn compare_and_swap_loop(
        &mut self,
        memory: Memory,
        update: Update,
        ordering: [Option<Modifier>; 2],
    ) -> Val {
        let (ty, bits) = (update.ty(), self.types.bits(update.ty()));
        let (word_bits, integer) = (bits.max(32), Type::int(bits));
        let word = |val| Typed { val, ty: Type::int(word_bits) };
        let (memory, shift) =
            if bits < 32 { self.enclosing_word(memory) } else { (memory, Val::ZERO) };

        let seen = self.allocate(Type::int(word_bits));
        let guess = self.load(Memory { flags: Flags::VOLATILE, ..memory }, Type::int(word_bits));
        self.assign(seen, word(guess));
        let again = self.out.label();
        self.out.place(again);
        let moved = self.int_binary(BinaryOp::LShr, word_bits, seen, shift);
        let field = self.resize(moved, word_bits, bits, false);
        let old = self.bitcast(Typed { val: field, ty: integer }, ty);
        let new = self.updated(update, Typed { val: old, ty });
        let mut new = self.bitcast(Typed { val: new, ty }, integer);
        if bits < 32 {
            let operands = [new, seen, shift, Val::Constant(bits.into())];
            new = self.compute(Opcode::Bfi.with(Ptx::B32), B32, operands);
        }
        let found = self.atom(
            memory,
            ordering,
            (Modifier::Cas, class_for(word_bits).ty()),
            &[word(seen), word(new)],
        );
        let overtaken = self.int_compare(IntPredicate::Ne, word_bits, found, seen);
        self.assign(seen, word(found));
        self.branch_if(overtaken, true, again);
        old
    }

    /// The aligned word around a narrow value, and how many bits up in it the value starts.
    fn enclosing_word(&mut self, memory: Memory) -> (Memory, Val) {
        if memory.align.bytes() >= 4 {
            return (memory, Val::ZERO);
        }
        let address = self.compute_address(Pointer { as_generic: false, ..memory.pointer });
        let bits = address.class().bits();
        let start =
            self.int_binary_constant(BinaryOp::And, bits, address.into(), low_bits(bits) - 3);
        let pointer =
            Pointer::in_register(self.register(start, int_class(bits)), memory.pointer.space);
        let byte = self.int_binary_constant(BinaryOp::And, 32, address.into(), 3);
        (
            Memory::new(pointer, Align::of_offset(4)),
            self.int_binary_constant(BinaryOp::Shl, 32, byte, 3),
        )
    }

    /// The value that replaces `old`.
    fn updated(&mut self, update: Update, old: Typed) -> Val {
        use IntPredicate::{Eq, Uge, Ugt};
        let bits = self.types.bits(old.ty);
        let (op, operand) = match update {
            Update::Apply(op, operand) => (op, operand),
            Update::Swap { expected, new } => {
                let matches = self.int_compare(Eq, bits, old.val, expected.val);
                return self.choose(bits, matches, new.val, old.val);
            }
        };
        let (a, b) = (old.val, operand.val);
        let float = |this: &mut Self, op| this.float_map(op, Flags::empty(), [old, operand]);
        match op {
            RmwOp::Xchg => b,
            RmwOp::Add => self.int_binary(BinaryOp::Add, bits, a, b),
            RmwOp::Sub => self.int_binary(BinaryOp::Sub, bits, a, b),
            RmwOp::And => self.int_binary(BinaryOp::And, bits, a, b),
            RmwOp::Or => self.int_binary(BinaryOp::Or, bits, a, b),
            RmwOp::Xor => self.int_binary(BinaryOp::Xor, bits, a, b),
            RmwOp::Nand => {
                let both = self.int_binary(BinaryOp::And, bits, a, b);
                self.not(bits, both)
            }
            RmwOp::Max | RmwOp::Min => self.int_extreme(bits, true, op == RmwOp::Max, a, b),
            RmwOp::UMax | RmwOp::UMin => self.int_extreme(bits, false, op == RmwOp::UMax, a, b),
            RmwOp::FAdd => float(self, FloatOp::Add),
            RmwOp::FSub => float(self, FloatOp::Sub),
            RmwOp::FMax | RmwOp::FMaximum => {
                float(self, FloatOp::Extreme(Opcode::Max, op == RmwOp::FMaximum))
            }
            RmwOp::FMin | RmwOp::FMinimum => {
                float(self, FloatOp::Extreme(Opcode::Min, op == RmwOp::FMinimum))
            }
            RmwOp::UIncWrap => {
                let (wraps, next) = (
                    self.int_compare(Uge, bits, a, b),
                    self.int_binary(BinaryOp::Add, bits, a, Val::ONE),
                );
                self.choose(bits, wraps, Val::ZERO, next)
            }
            RmwOp::UDecWrap => {
                let (is_zero, is_past) =
                    (self.int_compare(Eq, bits, a, Val::ZERO), self.int_compare(Ugt, bits, a, b));
                let wraps = self.int_binary(BinaryOp::Or, 1, is_zero, is_past);
                let previous = self.int_binary(BinaryOp::Sub, bits, a, Val::ONE);
                self.choose(bits, wraps, b, previous)
            }
            RmwOp::USubCond | RmwOp::USubSat => {
                let (fits, difference) =
                    (self.int_compare(Uge, bits, a, b), self.int_binary(BinaryOp::Sub, bits, a, b));
                self.choose(
                    bits,
                    fits,
                    difference,
                    if op == RmwOp::USubCond { a } else { Val::ZERO },
                )
            }
        }
    }
}
