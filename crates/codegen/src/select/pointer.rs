//! Addresses. A constant offset and a cast to a generic pointer wait until a use needs them, so
//! that loads and stores can take the offset and name the state space.
//!
//! `cvta` keeps only 32 bits of an address outside global memory, so it is given none but an address
//! inside its object: what the IR casts, or a step from there that is `inbounds`.

use ptxc_emitter::RegisterClass::B64;
use ptxc_emitter::{Name, Opcode, Operand, Register, RegisterClass, StateSpace, Type as Ptx};
use ptxc_ir::{AddressSpace, Align, BinaryOp, Flags, Op, Refusal, SymbolId, Type, Value};
use ptxc_kernel_metadata::Features;

use super::Selector;
use super::integer::Narrow;
use super::val::{Val, int_class, int_type, sign_extend};
use crate::abi::state_space;
use crate::declare::home_space;
use crate::prepare::resolve_alias;

/// Offsets stay below this, so that one within a value can be added without overflow.
const OFFSET_LIMIT: i64 = 1 << 30;
/// ptxas merges stores into a dynamic `alloca` as if it had this alignment.
const DYNAMIC_ALIGN: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Register(Register),
    Name(Name),
}

impl From<Base> for Operand {
    fn from(base: Base) -> Self {
        match base {
            Base::Register(register) => register.into(),
            Base::Name(name) => name.into(),
        }
    }
}

/// `base + offset`, in `space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pointer {
    pub base: Base,
    pub offset: i32,
    pub space: AddressSpace,
    /// Whether the value is the generic address of that place in another space.
    pub as_generic: bool,
}

impl Pointer {
    pub fn named(name: Name, space: AddressSpace) -> Self {
        Self { base: Base::Name(name), offset: 0, space, as_generic: false }
    }

    pub fn in_register(register: Register, space: AddressSpace) -> Self {
        Self { base: Base::Register(register), offset: 0, space, as_generic: false }
    }
}

/// Whether a space's generic addresses differ from its own.
fn has_window(space: AddressSpace) -> bool {
    space != AddressSpace::GLOBAL
}

impl Selector<'_> {
    pub fn pointer_class(&self, space: AddressSpace) -> RegisterClass {
        int_class(self.types.layout().pointer_bits(space))
    }

    /// Any value of a pointer type as a [`Pointer`].
    pub fn pointer(&mut self, val: Val, space: AddressSpace) -> Pointer {
        match val {
            Val::Pointer(pointer) => pointer,
            _ => Pointer::in_register(self.register(val, self.pointer_class(space)), space),
        }
    }

    /// The state space that an instruction names for `space`.
    pub fn state_space(&mut self, space: AddressSpace) -> Option<StateSpace> {
        let found = state_space(space);
        if found == Some(StateSpace::SharedCluster) {
            self.require(Features::CLUSTERS, "address space 7");
        } else if found.is_none() && space != AddressSpace::GENERIC {
            self.refuse(format!(
                "PTX cannot load from, store to or cast address space {}",
                space.0
            ));
        }
        found
    }

    fn base_register(&mut self, pointer: Pointer) -> Register {
        let class = self.pointer_class(pointer.space);
        match pointer.base {
            Base::Register(register) => register,
            Base::Name(name) => self.shared_bases.get(&name).copied().unwrap_or_else(|| {
                self.emit(Opcode::Mov.with(int_type(class, false)), class, &[name.into()])
            }),
        }
    }

    /// Takes the address of each shared variable once: from sm_90 on, that reads a special register.
    pub fn load_shared_bases(&mut self) {
        for (_, symbol) in self.body.addresses() {
            if home_space(&self.context.symbols[symbol]) == AddressSpace::SHARED
                && let Some(symbol) = self.declarations.symbols[symbol]
            {
                let name = Name::Symbol(symbol);
                let register = self.base_register(Pointer::named(name, AddressSpace::SHARED));
                self.shared_bases.insert(name, register);
            }
        }
    }

    /// Computes what has been put off.
    pub fn compute_address(&mut self, pointer: Pointer) -> Register {
        let mut base = self.base_register(pointer);
        if pointer.as_generic {
            let anchor = self.anchors.get(&base).copied();
            let inside =
                anchor.map_or(base, |base| self.base_register(Pointer { base, ..pointer }));
            let wide = self.register(inside.into(), B64);
            let mut generic = self.convert_address(Opcode::Cvta, pointer.space, wide).into();
            if anchor.is_some() {
                let distance = self.int_binary(BinaryOp::Sub, 64, base.into(), inside.into());
                generic = self.int_binary(BinaryOp::Add, 64, generic, distance);
            }
            base = self.register(generic, B64);
        }
        let sum = self.int_binary_constant(
            BinaryOp::Add,
            base.class().bits(),
            base.into(),
            pointer.offset as u64,
        );
        self.register(sum, base.class())
    }

    /// `cvta` takes only 64-bit addresses.
    fn convert_address(
        &mut self,
        opcode: Opcode,
        space: AddressSpace,
        address: Register,
    ) -> Register {
        if space == AddressSpace::PARAMETER {
            self.require(Features::GRID_CONSTANT, "the generic address of a kernel parameter");
        }
        let mnemonic = opcode.maybe(self.state_space(space)).with(Ptx::U64);
        self.emit(mnemonic, B64, &[address.into()])
    }

    pub fn cast_address(&mut self, val: Val, from: AddressSpace, to: AddressSpace) -> Val {
        if from == to || val == Val::Undefined {
            return val;
        }
        let pointer = self.pointer(val, from);
        if pointer.space == to {
            return Val::Pointer(Pointer { as_generic: false, ..pointer });
        }
        let as_generic = pointer.space != AddressSpace::GENERIC;
        let pointer = match pointer.base {
            // Only the whole address is known to be inside its object.
            Base::Register(base)
                if as_generic
                    && !pointer.as_generic
                    && has_window(pointer.space)
                    && !self.anchors.contains_key(&base) =>
            {
                self.without_offset(pointer)
            }
            _ => pointer,
        };
        let generic = Pointer { as_generic, ..pointer };
        if to == AddressSpace::GENERIC {
            return Val::Pointer(generic);
        }
        let generic = self.compute_address(generic);
        let specific = self.convert_address(Opcode::CvtaTo, to, generic);
        self.register(specific.into(), self.pointer_class(to)).into()
    }

    /// The same address, with the offset added to the base.
    pub fn without_offset(&mut self, pointer: Pointer) -> Pointer {
        if pointer.offset == 0 {
            return pointer;
        }
        let base = Base::Register(self.compute_address(Pointer { as_generic: false, ..pointer }));
        Pointer { base, offset: 0, ..pointer }
    }

    /// `pointer` as a value of the pointer type `ty`.
    pub fn pointer_as(&mut self, pointer: Pointer, ty: Type) -> Val {
        let from = if pointer.as_generic { AddressSpace::GENERIC } else { pointer.space };
        self.cast_address(Val::Pointer(pointer), from, ty.address_space().unwrap_or_default())
    }

    pub fn address_of(&mut self, symbol: SymbolId, offset: i64, ty: Type) -> Val {
        let (id, alias_offset) = resolve_alias(&self.context.symbols, symbol);
        let Some(symbol) = self.declarations.symbols[id] else { return Val::Undefined };
        let start = Pointer::named(Name::Symbol(symbol), home_space(&self.context.symbols[id]));
        let pointer = self.add_offset(start, offset.wrapping_add(alias_offset));
        self.pointer_as(pointer, ty)
    }

    pub fn add_offset(&mut self, pointer: Pointer, offset: i64) -> Pointer {
        let total = offset.wrapping_add(pointer.offset.into());
        if total.unsigned_abs() < OFFSET_LIMIT as u64 {
            return Pointer { offset: total as i32, ..pointer };
        }
        let pointer = self.ready_for_arithmetic(pointer, Flags::empty());
        self.add_bytes(pointer, Val::Constant(offset as u64))
    }

    /// Adds an integer as wide as the pointer's base.
    pub fn add_bytes(&mut self, pointer: Pointer, bytes: Val) -> Pointer {
        let needs_care = pointer.as_generic && has_window(pointer.space);
        let is_short = self.pointer_class(pointer.space) != B64;
        // A short base cannot say how far below its object it is, so it stays inside.
        let pointer = if needs_care && is_short { self.without_offset(pointer) } else { pointer };
        let base = self.base_register(pointer);
        let sum = self.int_binary(BinaryOp::Add, base.class().bits(), base.into(), bytes);
        let sum = self.register(sum, base.class());
        if needs_care && !is_short && sum != base {
            let anchor = self.anchors.get(&base).copied().unwrap_or(pointer.base);
            self.anchors.insert(sum, anchor);
        }
        Pointer { base: Base::Register(sum), ..pointer }
    }

    /// Arithmetic on a short base matches that on its generic address only within an object.
    fn ready_for_arithmetic(&mut self, pointer: Pointer, flags: Flags) -> Pointer {
        let is_short =
            self.pointer_class(pointer.space) != B64 && pointer.space != AddressSpace::PARAMETER;
        if pointer.as_generic && is_short && !flags.contains(Flags::IN_BOUNDS) {
            return Pointer::in_register(self.compute_address(pointer), AddressSpace::GENERIC);
        }
        pointer
    }

    pub fn ptr_add(&mut self, value: Value, scale: u64) -> Val {
        let (node, operands) = (self.body[value], self.body.operands(value));
        let (base, index) = (self.typed(operands[0]), self.typed(operands[1]));
        let space = node.ty.element().address_space().unwrap_or_default();
        let index_bits = self.types.element_bits(index.ty);
        let extended = if index.ty == Type::I64 { self.narrow_source(operands[1]) } else { None };
        self.map_lanes(node.ty, [base, index], |this, [base, index]| {
            let pointer = this.pointer(base, space);
            if let Some(index) = index.constant().filter(|_| index_bits <= 64) {
                let offset = sign_extend(index, index_bits).wrapping_mul(scale as i64);
                return Val::Pointer(this.add_offset(pointer, offset));
            }
            let pointer = this.ready_for_arithmetic(pointer, node.flags);
            let bits = this.pointer_class(pointer.space).bits();
            let narrow =
                extended.or(Narrow::signed(index, index_bits)).filter(|_| bits == 64 && scale > 1);
            let product = narrow
                .zip(Narrow::constant(scale))
                .and_then(|(index, scale)| this.multiply_wide(index, scale));
            let bytes = product.unwrap_or_else(|| {
                let index = this.resize(index, index_bits, bits, true);
                this.scale(bits, index, scale)
            });
            Val::Pointer(this.add_bytes(pointer, bytes))
        })
    }

    pub fn scale(&mut self, bits: u32, index: Val, scale: u64) -> Val {
        if scale.is_power_of_two() {
            self.int_binary_constant(BinaryOp::Shl, bits, index, scale.trailing_zeros().into())
        } else {
            self.int_binary_constant(BinaryOp::Mul, bits, index, scale)
        }
    }

    /// Reserves a fixed part of the frame.
    pub fn frame_slot(&mut self, size: u64, align: Align) -> Pointer {
        // Distinct objects have distinct addresses, even empty ones.
        let offset = self.out.allocate(size.max(1), align.bytes());
        if offset.saturating_add(size) >= OFFSET_LIMIT as u64 {
            self.refuse_with(Refusal::limit(format!(
                "its stack frame is larger than the limit of {OFFSET_LIMIT} bytes"
            )));
            return Pointer::named(Name::Frame, AddressSpace::LOCAL);
        }
        Pointer { offset: offset as i32, ..Pointer::named(Name::Frame, AddressSpace::LOCAL) }
    }

    /// A stack object. It is a fixed part of the frame if it is made at most once and its size is known.
    pub fn alloca(&mut self, value: Value, runs_once: bool) -> Val {
        let node = self.body[value];
        let Op::Alloca { size, align } = node.op else { return Val::Undefined };
        if !matches!(node.ty.address_space(), Some(AddressSpace::GENERIC | AddressSpace::LOCAL)) {
            return self.refuse("`alloca` gives a pointer in address space 0 or 5");
        }
        let count = self.body.operands(value).first().map_or(Val::ONE, |&count| {
            let count = self.typed(count);
            self.resize(count.val, self.types.bits(count.ty), 64, false)
        });
        let pointer = match count.constant() {
            Some(count) if runs_once => self.frame_slot(size.saturating_mul(count), align),
            _ => {
                self.require(
                    Features::DYNAMIC_ALLOCA,
                    "an `alloca` in a loop or of a run-time size",
                );
                let bytes = count.constant().map_or_else(
                    || self.scale(64, count, size),
                    |count| Val::Constant(count.wrapping_mul(size)),
                );
                let operands =
                    [self.operand(bytes, B64), (align.bytes().max(DYNAMIC_ALIGN) as i64).into()];
                let address = self.emit(Opcode::Alloca.with(Ptx::U64), B64, &operands);
                self.pointer(address.into(), AddressSpace::LOCAL)
            }
        };
        self.pointer_as(pointer, node.ty)
    }

    /// `llvm.stacksave`. Without dynamic `alloca` there is nothing to give back.
    pub fn save_stack(&mut self, ty: Type) -> Val {
        if !self.layout.has_dynamic_stack || !self.needs.uses(Features::DYNAMIC_ALLOCA) {
            return Val::ZERO;
        }
        let top = self.emit(Opcode::StackSave.with(Ptx::U64), B64, &[]);
        let top = self.pointer(top.into(), AddressSpace::LOCAL);
        self.pointer_as(top, ty)
    }

    pub fn restore_stack(&mut self, saved: Val, ty: Type) {
        if self.layout.has_dynamic_stack && self.needs.uses(Features::DYNAMIC_ALLOCA) {
            let local = self.cast_address(
                saved,
                ty.address_space().unwrap_or_default(),
                AddressSpace::LOCAL,
            );
            let top = self.register(local, B64);
            self.out.push(Opcode::StackRestore.with(Ptx::U64), [top.into()]);
        }
    }
}
