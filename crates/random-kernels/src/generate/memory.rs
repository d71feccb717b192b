//! Pointers, stack objects, tables and accesses.

use super::{Generator, Known};
use crate::program::{Global, Op, Operand, Storage};
use crate::types::{CONSTANT, DOUBLE, GENERIC, GLOBAL, I1, I8, I32, I64, POINTER, Type};
use crate::value::Value;

const ATOMICS: &[&str] = &[
    "add",
    "and",
    "or",
    "xor",
    "min",
    "max",
    "umin",
    "umax",
    "sub",
    "xchg",
    "nand",
    "uinc_wrap",
    "udec_wrap",
];
/// The first of [`ATOMICS`] give the same result in any order. Each has a counter of its own.
pub const COMMUTING_ATOMICS: usize = 8;

impl Generator {
    pub(super) fn pointer(&mut self, room: usize) -> Option<Known> {
        self.known(|known| known.operand.ty.is_pointer() && known.room >= room)
    }

    /// A pointer of this type with so much room, or null if there is none.
    pub(super) fn pointer_of(&mut self, ty: &Type, room: usize) -> Operand {
        let fits = |other: &Type| other == ty || (*ty == POINTER && other.is_pointer());
        match self.known(|known| fits(&known.operand.ty) && known.room >= room) {
            Some(known) if known.operand.ty == *ty => known.operand,
            Some(known) => self.emit(Op::Cast("addrspacecast"), ty, [known.operand]),
            None => Operand::constant(ty, Value::Null),
        }
    }

    /// A value from 0 up to `count`, often with a constant part.
    pub(super) fn index_below(&mut self, count: usize) -> Operand {
        let ty = self.one_of(&[I8, Type::Int(16), I32, I32, I32, I64]);
        let span = 1 << self.rng.u32(..=count.min(128).ilog2()).max(count.min(2).ilog2());
        let value = self.variable(&ty);
        let mut index = match self.percent(80) {
            true => self.with_number("and", value, span as i64 - 1),
            false => self.with_number("urem", value, span as i64),
        };
        let mut shift = self.rng.usize(..=count.min(128) - span) as i64;
        if self.percent(20) {
            // The sum wraps in the narrow type, so its constant may not move into the address.
            let detour = self.one_of(&[-1, -2, i64::MAX >> (64 - ty.bits())]);
            index = self.with_number("add", index, detour);
            index = self.emit(Op::Freeze, &ty, [index]);
            shift = shift.wrapping_sub(detour);
        }
        if shift != 0 {
            let name = if shift % span as i64 == 0 { self.one_of(&["add", "or"]) } else { "add" };
            index = self.with_number(name, index, shift);
        }
        if self.percent(50) { self.convert(index, &I64) } else { index }
    }

    /// The address of a `ty` somewhere behind `base`.
    fn place(&mut self, base: &Known, ty: &Type) -> Operand {
        let (pointer, count) = (base.operand.clone(), (base.room / ty.size()).max(1));
        let index = match self.rng.u32(..10) {
            0..2 => return pointer,
            2 => {
                let bytes = self.rng.usize(..=base.room.saturating_sub(ty.size()));
                return self.offset(&pointer, bytes);
            }
            3..7 => Operand::splat(&I32, self.rng.usize(..count.min(6))),
            _ => self.index_below(count),
        };
        match self.percent(50) {
            true => self.emit(Op::Address(ty.clone()), &base.operand.ty, [pointer, index]),
            false => {
                let operands = [pointer, Operand::splat(&I64, 0), index];
                self.emit(Op::Address(ty.clone().array(count)), &base.operand.ty, operands)
            }
        }
    }

    /// Loads a new value from a constant place, if there is one for this type.
    pub(super) fn fresh_load(&mut self, ty: &Type) -> Option<Operand> {
        let base = self.pointer(ty.size()).filter(|_| ty.bits().is_multiple_of(8))?;
        let element = self.rng.usize(..base.room / ty.size());
        let address = self.offset(&base.operand, element * ty.size());
        Some(self.emit(Op::Load, ty, [address]))
    }

    pub(super) fn load_something(&mut self) {
        let Some(base) = self.pointer(1) else { return };
        let ty =
            Some(self.aggregate_type(1)).filter(|ty| ty.size() <= base.room && self.percent(10));
        let ty = ty.unwrap_or_else(|| self.memory_type(base.room));
        let address = self.place(&base, &ty);
        self.define(Op::Load, &ty, [address]);
    }

    pub(super) fn store_something(&mut self) {
        let Some(base) = self.pointer(1) else { return };
        let ty = self.memory_type(base.room);
        let address = self.place(&base, &ty);
        self.store(address, &ty);
    }

    fn store(&mut self, address: Operand, ty: &Type) {
        let value = self.operand(ty);
        let value = if self.percent(40) { self.without_nan(value) } else { value };
        self.emit(Op::Store, &Type::Void, [address, value]);
    }

    /// A run of accesses that could be merged, with some between them that may forbid it.
    pub(super) fn neighbouring_accesses(&mut self) {
        let Some(base) = self.pointer(8) else { return };
        let mut ty = self.memory_type(base.room / 2);
        let (size, count) = (ty.size(), self.one_of(&[2, 3, 4, 4, 8]).min(base.room / ty.size()));
        let start = self.place(&base, &ty.clone().array(count));
        let mut order: Vec<_> = (0..count).collect();
        if self.percent(30) {
            self.rng.shuffle(&mut order);
        }
        let store_chance = self.one_of(&[0, 0, 100, 100, 50]);
        for element in order {
            let address = self.offset(&start, element * size);
            match self.percent(store_chance) {
                true => self.store(address, &ty),
                false => _ = self.define(Op::Load, &ty, [address]),
            }
            match self.rng.u32(..16) {
                0..2 => self.store_something(),
                2 => self.load_something(),
                3 => ty = self.memory_type(size),
                _ => {}
            }
        }
    }

    pub(super) fn new_pointer(&mut self) {
        let Some(Known { operand: base, mut room }) = self.pointer(8) else { return };
        let pointer = match self.rng.u32(..8) {
            0..2 => {
                let bytes = self.one_of(&[1, 2, 4, 4, 8, 16]).min(room / 2);
                room -= bytes;
                self.offset(&base, bytes)
            }
            2..4 => {
                let element =
                    Type::Int(self.one_of(&[8, 32, 32, 64, 128]).min(8 << (room / 4).ilog2()));
                let index = self.index_below(3);
                room -= 2 * element.size();
                self.emit(Op::Address(element), &base.ty.clone(), [base, index])
            }
            4 => {
                let other = self.offset(&base, 4);
                let (predicate, any) = (self.one_of(&["eq", "ne", "ult", "uge"]), self.condition());
                let either = self.select(any, base.clone(), other.clone());
                let operands = [either, self.one_of(&[base, other])];
                self.define(Op::Compare(predicate), &I1, operands);
                return;
            }
            5 => {
                let (slot, generic) = (self.alloca(&POINTER), self.pointer_of(&POINTER, room));
                self.emit(Op::Store, &Type::Void, [slot.clone(), generic]);
                self.emit(Op::Load, &POINTER, [slot])
            }
            _ => {
                let ty = self.one_of(&[base.ty, POINTER]);
                let (yes, no) = (self.pointer_of(&ty, room), self.pointer_of(&ty, room));
                let condition = self.condition();
                self.select(condition, yes, no)
            }
        };
        self.keep_pointer(pointer, room);
    }

    pub(super) fn block_operation(&mut self) {
        let (Some(to), Some(from)) = (self.pointer(2), self.pointer(2)) else { return };
        let most = self.one_of(&[2, 3, 4, 7, 8, 12, 16, 24, 32, 48]).min(to.room).min(from.room);
        let size = match self.percent(25) {
            true => {
                let size = self.index_below(most + 1);
                self.convert(size, &I64)
            }
            false => Operand::splat(&self.one_of(&[I32, I64]), most),
        };
        let chunk = I8.array(most);
        let may_overlap = to.operand == from.operand || self.percent(40);
        let (to, from) = (self.place(&to, &chunk), self.place(&from, &chunk));
        let (op, source) = match self.percent(30) {
            true => (Op::Fill, self.operand(&I8)),
            false => (Op::Copy(if may_overlap { "memmove" } else { "memcpy" }), from),
        };
        self.emit(op, &Type::Void, [to, source, size]);
    }

    pub(super) fn alloca(&mut self, ty: &Type) -> Operand {
        let current = std::mem::replace(&mut self.body.current, 0);
        let object = self.emit(Op::Alloca(ty.clone()), &POINTER, []);
        let instruction = self.body.blocks[0].instructions.last_mut().expect("it was just added");
        instruction.align = instruction.align.max(ty.align());
        self.body.current = current;
        object
    }

    pub(super) fn stack_object(&mut self) {
        let ty = match self.rng.u32(..5) {
            0 => self.number_type(),
            1..3 => self.aggregate_type(1),
            _ => self.memory_type(8).array(self.one_of(&[2, 3, 4, 4, 8, 16])),
        };
        let object = self.alloca(&ty);
        if !ty.bits().is_multiple_of(8) {
            // The last byte has unspecified bits, so only the type itself is stored and loaded.
            self.store(object.clone(), &ty);
            self.define(Op::Load, &ty, [object]);
            return;
        }
        let (has_markers, first) = (self.percent(40), self.body.scope.len());
        if has_markers {
            self.emit(Op::Lifetime("start"), &Type::Void, [object.clone()]);
        }
        self.initialize(&object, &ty);
        self.keep_pointer(object.clone(), ty.size());
        for _ in 0..self.rng.u32(1..4) {
            self.member_access(&object, &ty);
            self.statements(1);
        }
        if has_markers {
            self.emit(Op::Lifetime("end"), &Type::Void, [object]);
            let inner = self.body.scope.split_off(first.min(self.body.scope.len()));
            self.body
                .scope
                .extend(inner.into_iter().filter(|known| !known.operand.ty.is_pointer()));
        }
    }

    pub(super) fn initialize(&mut self, object: &Operand, ty: &Type) {
        let size = Operand::splat(&I64, ty.size());
        let (op, source) = match self.pointer(ty.size()).filter(|_| self.percent(60)) {
            Some(source) => (Op::Copy("memcpy"), source.operand),
            None => (Op::Fill, self.operand(&I8)),
        };
        self.emit(op, &Type::Void, [object.clone(), source, size]);
        if ty.count() <= 4 && self.percent(25) {
            self.store(object.clone(), ty);
        }
    }

    /// The address and type of a member, reached through the fields and elements of `whole`.
    fn member(&mut self, object: &Operand, whole: &Type) -> (Operand, Type) {
        let (mut operands, mut ty) = (vec![object.clone(), Operand::splat(&I32, 0)], whole);
        while ty.is_aggregate() {
            let index = self.rng.usize(..ty.count());
            operands.push(match matches!(ty, Type::Array(..)) && self.percent(40) {
                true => self.index_below(ty.count()),
                false => Operand::splat(&I32, index),
            });
            ty = ty.member(index);
        }
        (self.emit(Op::Address(whole.clone()), &object.ty, operands), ty.clone())
    }

    pub(super) fn member_access(&mut self, object: &Operand, whole: &Type) {
        let (address, ty) = self.member(object, whole);
        if self.percent(50) {
            self.store(address, &ty);
        }
        let (address, ty) = self.member(object, whole);
        self.define(Op::Load, &ty, [address]);
    }

    pub(super) fn table_lookup(&mut self) {
        let element = if self.percent(30) { self.aggregate_type(0) } else { self.memory_type(16) };
        let (ty, space) =
            (element.array(self.rng.usize(1..=8)), self.one_of(&[GENERIC, GLOBAL, CONSTANT]));
        let storage = Storage::Variable { space, initializer: Some(self.constant_value(&ty)) };
        let table =
            Operand::constant(&Type::Pointer(space), Value::start_of(self.program.globals.len()));
        let align = ty.align().max(self.one_of(&[1, 16]));
        self.program.globals.push(Global { ty: ty.clone(), align, is_constant: true, storage });
        let (address, member) = self.member(&table, &ty);
        self.define(Op::Load, &member, [address]);
        let other = self.memory_type(ty.size());
        let address = self.place(&Known { operand: table, room: ty.size() }, &other);
        self.define(Op::Load, &other, [address]);
    }

    pub(super) fn atomic_operation(&mut self) {
        let ordering = self.one_of(&["monotonic", "seq_cst", "syncscope(\"block\") acq_rel"]);
        if let Some(team) = self.body.team.as_ref().filter(|_| self.rng.bool()) {
            let (counters, counter) = (team.counters.clone(), self.rng.usize(..COMMUTING_ATOMICS));
            let operands = [self.offset(&counters, counter * 4), self.operand(&I32)];
            self.emit(Op::Atomic { name: ATOMICS[counter], ordering }, &I32, operands);
            return;
        }
        let Some(base) = self.pointer(8) else { return };
        let ty = self.one_of(&[I8, Type::Int(16), I32, I32, I64, Type::Float(DOUBLE)]);
        let (address, value) = (self.place(&base, &ty), self.operand(&ty));
        if ty.has_int_lanes() && self.percent(25) {
            let present = self.emit(Op::Load, &ty, [address.clone()]);
            let (condition, other) = (self.condition(), self.operand(&ty));
            let operands = [address, self.select(condition, present, other), value];
            let pair =
                self.emit(Op::CompareExchange, &Type::Struct([ty.clone(), I1].into()), operands);
            self.define(Op::ExtractMember(0), &ty, [pair.clone()]);
            self.define(Op::ExtractMember(1), &I1, [pair]);
        } else {
            let name =
                self.one_of(if ty.has_int_lanes() { ATOMICS } else { &["fadd", "fsub", "xchg"] });
            self.define(Op::Atomic { name, ordering }, &ty, [address, value]);
        }
    }
}
