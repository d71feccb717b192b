//! Loads and stores of any type, in the widest accesses that the alignment allows.

use ptxc_emitter::RegisterClass::{B16, B32, B64};
use ptxc_emitter::{Mnemonic, Modifier, Name, Opcode, Operand, RegisterClass, Type as Ptx};
use ptxc_ir::{AddressSpace, Align, BinaryOp, Flags, Type};
use ptxc_kernel_metadata::Features;
use smallvec::SmallVec;

use super::Selector;
use super::pointer::{Base, Pointer};
use super::val::{Typed, Upper, Val, Vals};

/// A place in memory, and how to access it.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub pointer: Pointer,
    pub align: Align,
    /// `VOLATILE`, `INVARIANT` and `READ_SIGNED` count.
    pub flags: Flags,
    /// The semantics and scope of an atomic access.
    pub ordering: Option<[Modifier; 2]>,
}

impl Memory {
    pub fn new(pointer: Pointer, align: Align) -> Self {
        Self { pointer, align, flags: Flags::empty(), ordering: None }
    }

    /// The start of something in `.param` space.
    pub fn parameter(name: Name, align: u64) -> Self {
        Self::new(Pointer::named(name, AddressSpace::PARAMETER), Align::of_offset(align))
    }

    /// The place `offset` bytes on, within one value.
    pub fn at(self, offset: u64) -> Self {
        let pointer = Pointer { offset: self.pointer.offset + offset as i32, ..self.pointer };
        Self { pointer, align: self.align.at_offset(offset), ..self }
    }

    pub fn operand(self) -> Operand {
        Operand::from(self.pointer.base).at(self.pointer.offset)
    }

    /// Whether another thread can write here. PTX has no volatile or atomic access elsewhere.
    pub fn is_shared_between_threads(self) -> bool {
        !matches!(
            self.pointer.space,
            AddressSpace::LOCAL | AddressSpace::CONSTANT | AddressSpace::PARAMETER
        )
    }
}

/// One instruction's share of an access: `count` registers of `size` bytes each.
#[derive(Clone, Copy)]
struct Piece {
    offset: u64,
    size: u64,
    count: u64,
}

fn memory_type(size: u64) -> Ptx {
    match size {
        1 => Ptx::B8,
        2 => Ptx::B16,
        4 => Ptx::B32,
        _ => Ptx::B64,
    }
}

fn register_class(size: u64) -> RegisterClass {
    if size == 8 { B64 } else { B32 }
}

impl Selector<'_> {
    /// The memory that a pointer leads to.
    pub fn memory(&mut self, address: Typed, align: Align, flags: Flags) -> Memory {
        let mut pointer = self.pointer(address.val, address.ty.address_space().unwrap_or_default());
        // The name of a function is no operand for `ld`.
        if pointer.space == AddressSpace::GENERIC && matches!(pointer.base, Base::Name(_)) {
            pointer = Pointer::in_register(self.compute_address(pointer), AddressSpace::GENERIC);
        }
        Memory { flags, ..Memory::new(pointer, align) }
    }

    /// The memory that a store goes to. One to constant memory can only be in code that never runs.
    pub fn writable_memory(&mut self, address: Typed, align: Align, flags: Flags) -> Memory {
        let mut memory = self.memory(address, align, flags);
        if matches!(memory.pointer.space, AddressSpace::CONSTANT | AddressSpace::PARAMETER) {
            if !memory.pointer.as_generic {
                self.refuse(format!("address space {} cannot be written", memory.pointer.space.0));
            }
            memory.pointer =
                Pointer::in_register(self.compute_address(memory.pointer), AddressSpace::GENERIC);
        }
        memory
    }

    /// `ld` or `st` with all modifiers but the vector length and type.
    pub fn access(&mut self, opcode: Opcode, memory: Memory) -> Mnemonic {
        let (is_volatile, space) = (memory.flags.contains(Flags::VOLATILE), memory.pointer.space);
        let head = match memory.ordering {
            _ if !memory.is_shared_between_threads() => opcode.into(),
            Some([semantics, scope]) => opcode.with(semantics).with(scope),
            None => opcode.maybe(is_volatile.then_some(Modifier::Volatile)),
        };
        let is_read_only =
            memory.flags.contains(Flags::INVARIANT) && !is_volatile && memory.ordering.is_none();
        let non_coherent = opcode == Opcode::Ld && is_read_only && space == AddressSpace::GLOBAL;
        head.maybe(self.state_space(space)).maybe(non_coherent.then_some(Modifier::Nc))
    }

    /// Cuts `bytes` into accesses of registers of `unit` bytes, or of less where nothing else fits.
    fn pieces(&mut self, memory: Memory, bytes: u64, unit: u64) -> SmallVec<[Piece; 4]> {
        let is_roomy =
            bytes.min(memory.align.bytes()) >= 32 && memory.pointer.space == AddressSpace::GLOBAL;
        let widest = if is_roomy && self.needs.uses(Features::ACCESS_256) { 32 } else { 16 };
        let mut pieces = SmallVec::new();
        let mut offset = 0;
        while offset < bytes {
            let total = memory
                .align
                .at_offset(offset)
                .bytes()
                .min(1 << (bytes - offset).ilog2())
                .min(widest);
            pieces.push(Piece { offset, size: total.min(unit), count: total.div_ceil(unit) });
            offset += total;
        }
        pieces
    }

    fn transfer(&mut self, opcode: Opcode, memory: Memory, piece: Piece, registers: &[Operand]) {
        let (data, length) = match *registers {
            [single] => (single, None),
            [_, _] => (self.out.vector(registers), Some(Modifier::V2)),
            [_, _, _, _] => (self.out.vector(registers), Some(Modifier::V4)),
            _ => (self.out.vector(registers), Some(Modifier::V8)),
        };
        let ty = match piece.size {
            1 if memory.flags.contains(Flags::READ_SIGNED) => Ptx::S8,
            2 if memory.flags.contains(Flags::READ_SIGNED) => Ptx::S16,
            size => memory_type(size),
        };
        let mnemonic = self.access(opcode, memory).maybe(length).with(ty);
        let address = memory.at(piece.offset).operand();
        self.out
            .push(mnemonic, if opcode == Opcode::Ld { [data, address] } else { [address, data] });
    }

    /// Loads `bytes` as words, or with a `unit` of 8 as 64-bit values.
    fn load_units(&mut self, memory: Memory, bytes: u64, unit: u64) -> Vals {
        let mut units = Vals::new();
        for piece in self.pieces(memory, bytes, unit) {
            let registers: SmallVec<[_; 8]> =
                (0..piece.count).map(|_| self.out.register(register_class(unit))).collect();
            let operands: SmallVec<[_; 8]> =
                registers.iter().map(|&register| register.into()).collect();
            self.transfer(Opcode::Ld, memory, piece, &operands);
            match (units.last_mut(), piece.offset % 4) {
                (Some(word), byte @ 1..) => {
                    let moved =
                        self.int_binary_constant(BinaryOp::Shl, 32, registers[0].into(), 8 * byte);
                    *word = self.int_binary(BinaryOp::Or, 32, *word, moved);
                }
                _ => units.extend(registers.into_iter().map(Val::from)),
            }
        }
        units
    }

    /// Stores the first `bytes` of words, or with a `unit` of 8 of 64-bit values.
    fn store_units(&mut self, memory: Memory, units: &[Val], bytes: u64, unit: u64) {
        for piece in self.pieces(memory, bytes, unit) {
            let operand = |index: u64| {
                let val = match piece.size {
                    4 | 8 => units[(piece.offset / unit + index) as usize],
                    _ => self.field(units, 8 * piece.offset as u32, 8 * piece.size as u32),
                };
                let is_half = piece.size < 4
                    && matches!(val, Val::Register(register, _) if register.class() == B16);
                self.operand(val, if is_half { B16 } else { register_class(unit) })
            };
            let operands: SmallVec<[_; 8]> = (0..piece.count).map(operand).collect();
            self.transfer(Opcode::St, memory, piece, &operands);
        }
    }

    pub fn load_words(&mut self, memory: Memory, bytes: u64) -> Vals {
        self.load_units(memory, bytes, 4)
    }

    pub fn store_words(&mut self, memory: Memory, words: &[Val], bytes: u64) {
        self.store_units(memory, words, bytes, 4);
    }

    /// Whether a value is made of 64-bit parts that can be accessed whole.
    fn has_wide_units(&self, memory: Memory, ty: Type) -> bool {
        let bits = self.types.element_bits(ty);
        memory.align.bytes() >= 8 && (bits == 64 || (ty.is_scalar() && bits.is_multiple_of(64)))
    }

    /// Whether a vector's lanes are whole bytes that cannot be accessed together.
    fn goes_by_lane(&self, memory: Memory, ty: Type) -> bool {
        let bits = u64::from(self.types.element_bits(ty));
        ty.is_vector()
            && bits.is_multiple_of(8)
            && (ty.lanes() == 1 || memory.align.bytes() <= bits / 8)
    }

    /// The parts of a value that are accessed one by one, with their offsets; `None` if it goes whole.
    fn separate_parts(&self, memory: Memory, ty: Type) -> Option<SmallVec<[(Type, u64); 4]>> {
        if ty.is_aggregate() {
            return Some(self.types.members(ty).collect());
        }
        let lane =
            |index: u32| (ty.element(), u64::from(index) * self.types.store_size(ty.element()));
        self.goes_by_lane(memory, ty).then(|| (0..ty.lanes()).map(lane).collect())
    }

    pub fn load(&mut self, mut memory: Memory, ty: Type) -> Val {
        let bytes = self.types.store_size(ty);
        let is_whole =
            ty.is_scalar() && matches!(bytes, 1 | 2 | 4 | 8) && bytes <= memory.align.bytes();
        if !(is_whole && matches!(ty, Type::I8 | Type::I16)) {
            memory.flags.remove(Flags::READ_SIGNED);
        }
        if is_whole {
            let class =
                if matches!(ty, Type::F16 | Type::BF16) { B16 } else { register_class(bytes) };
            let register = self.out.register(class);
            self.transfer(
                Opcode::Ld,
                memory,
                Piece { offset: 0, size: bytes, count: 1 },
                &[register.into()],
            );
            let fills_bytes = u64::from(self.types.bits(ty)) == 8 * bytes;
            let upper =
                if memory.flags.contains(Flags::READ_SIGNED) { Upper::Sign } else { Upper::Zero };
            return Val::Register(register, if fills_bytes { upper } else { Upper::Unknown });
        }
        if bytes == 0 {
            return Val::Undefined;
        }
        let parts = match self.separate_parts(memory, ty) {
            Some(parts) => {
                parts.into_iter().map(|(ty, offset)| self.load(memory.at(offset), ty)).collect()
            }
            None if self.has_wide_units(memory, ty) => self.load_units(memory, bytes, 8),
            None => {
                let words = self.load_words(memory, bytes);
                return self.assemble(&words, ty);
            }
        };
        self.list(&parts)
    }

    pub fn store(&mut self, memory: Memory, value: Typed) {
        let (ty, bytes) = (value.ty, self.types.store_size(value.ty));
        if bytes == 0 {
            return;
        }
        if ty.is_scalar() && matches!(self.types.bits(ty), 32 | 64) && bytes <= memory.align.bytes()
        {
            let operand = self.operand(value.val, register_class(bytes));
            self.transfer(
                Opcode::St,
                memory,
                Piece { offset: 0, size: bytes, count: 1 },
                &[operand],
            );
        } else if let Some(parts) = self.separate_parts(memory, ty) {
            for (index, (part_ty, offset)) in (0..).zip(parts) {
                let val = if ty.is_vector() {
                    self.lane(value, index)
                } else {
                    self.part(value.val, index)
                };
                self.store(memory.at(offset), Typed { val, ty: part_ty });
            }
        } else if self.has_wide_units(memory, ty) {
            let parts = if ty.is_scalar() && bytes == 8 {
                Vals::from_elem(value.val, 1)
            } else {
                self.limbs(value.val, 8 * bytes as u32)
            };
            self.store_units(memory, &parts, bytes, 8);
        } else {
            let (bits, mut words) = (self.types.bits(ty), self.words(value));
            // As in LLVM, the spare bits of the last byte are zero.
            if let Some(last) = words.last_mut().filter(|_| !bits.is_multiple_of(8)) {
                *last = self.extend(last.narrowed(), bits % 32, false);
            }
            self.store_words(memory, &words, bytes);
        }
    }
}
