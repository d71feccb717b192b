//! Addresses outside their objects, which are defined as long as nothing is accessed through them.

use super::{Generator, Known};
use crate::program::{Op, Operand};
use crate::types::{I8, I32, I64, POINTER, SHARED, Type};

impl Generator {
    /// The address of `memory[index]`, perhaps generic, and perhaps by way of an address below or
    /// above the array. `index` is below `length`, a power of two.
    pub(super) fn indirect_element(
        &mut self,
        memory: &Operand,
        element: Type,
        index: Operand,
        length: usize,
    ) -> Operand {
        let mut base = memory.clone();
        if base.ty == Type::Pointer(SHARED) && self.percent(50) {
            base = self.emit(Op::Cast("addrspacecast"), &POINTER, [base]);
        }
        let (address, ty) = (Op::Address(element), base.ty.clone());
        let index = match self.rng.u32(..6) {
            0 => {
                let mirrored = self.with_number("xor", index, length as i64 - 1);
                self.binary("sub", Operand::splat(&mirrored.ty, length - 1), mirrored)
            }
            1 => {
                let steps = self.detour(&index.ty);
                base = self.emit(address.clone(), &ty, [base, steps.clone()]);
                self.binary("sub", index, steps)
            }
            _ => index,
        };
        let index = if self.percent(50) { self.convert(index, &I64) } else { index };
        self.emit(address, &ty, [base, index])
    }

    /// A number of steps that probably leads out of an object.
    fn detour(&mut self, ty: &Type) -> Operand {
        let steps = self.one_of(&[-1, -1, -4, -1024, 1024, 4096]);
        if self.percent(40) {
            return Operand::splat(ty, steps);
        }
        let some = self.variable(ty);
        let some = self.with_number("and", some, 7);
        self.binary("sub", Operand::splat(ty, steps), some)
    }

    /// Steps a generic pointer out of its object, hides where it points, and steps back in.
    pub(super) fn stray_pointer(&mut self) {
        let shared =
            self.known(|known| known.operand.ty == Type::Pointer(SHARED) && known.room > 8);
        let Some(Known { operand: base, room }) = shared.or_else(|| self.pointer(8)) else {
            return;
        };
        let generic = match base.ty == POINTER {
            true => base,
            false => self.emit(Op::Cast("addrspacecast"), &POINTER, [base]),
        };
        let (element, ty) = (Op::Address(self.one_of(&[I8, I32])), self.one_of(&[I32, I64]));
        let steps = self.detour(&ty);
        let mut outside = self.emit(element.clone(), &POINTER, [generic, steps.clone()]);
        if self.percent(70) {
            let other = self.pointer_of(&POINTER, room);
            let other = self.emit(element.clone(), &POINTER, [other, steps.clone()]);
            let condition = self.condition();
            outside = self.select(condition, outside, other);
        }
        let back = self.binary("sub", Operand::splat(&ty, 0), steps);
        let inside = self.emit(element, &POINTER, [outside, back]);
        self.define(Op::Load, &I32, [inside.clone()]);
        self.keep_pointer(inside, room);
    }

    /// A load past the end of the newest object, under a condition that never holds.
    pub(super) fn guarded_overrun(&mut self) {
        let newest = self.body.scope.iter().rfind(|known| known.room > 0).cloned();
        let Some(Known { operand: base, room }) = newest else { return };
        let (lanes, shift) = (self.emit(Op::ThreadIndex, &I32, []), self.variable(&I32));
        // No square leaves 2 when it is divided by 4.
        let some = self.binary("xor", lanes, shift);
        let square = self.binary("mul", some.clone(), some);
        let rest = self.with_number("and", square, 3);
        let never = self.compare("eq", rest, Operand::splat(&I32, 2));
        let (yes, no) = self.branch(never);
        self.join(vec![yes]);
        let distance = room.next_multiple_of(4) + self.one_of(&[0, 4, 64, 1 << 16]);
        let address = self.offset(&base, distance);
        let beyond = self.emit(Op::Load, &I32, [address]);
        let (yes, after) = (self.leave(), self.new_block());
        let result = self.add_parameter(after, &I32);
        self.connect(yes, after, &[beyond], &[]);
        self.connect(no, after, &[Operand::splat(&I32, 7)], &[]);
        self.body.current = after;
        self.keep(result);
    }
}
