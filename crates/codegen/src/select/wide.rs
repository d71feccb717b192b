//! Integers of more than 64 bits, as lists of 64-bit limbs.
//!
//! The bits of the top limb that lie past the integer's width are unknown.

use std::ops::Range;

use ptxc_emitter::RegisterClass::B64;
use ptxc_emitter::{Opcode, Type as Ptx};
use ptxc_ir::{BinaryOp, CastOp, IntPredicate, Op, Value};
use ptxc_kernel_metadata::{PtxVersion, Requirement};

use super::Selector;
use super::val::{Val, Vals, low_bits};

const CARRY_OF_64_BITS: Requirement = Requirement::new(50, PtxVersion::new(4, 3));

impl Selector<'_> {
    /// The constant of any width in which exactly the bits of `range` are set.
    pub fn ones(&mut self, bits: u32, range: Range<u32>) -> Val {
        let limb = |start: u32| {
            let below = |bit: u32| low_bits(bit.saturating_sub(start).min(64));
            Val::Constant(below(range.end) & !below(range.start))
        };
        if bits <= 64 {
            return limb(0);
        }
        let limbs: Vals = (0..bits).step_by(64).map(limb).collect();
        self.list(&limbs)
    }

    pub fn limbs(&self, val: Val, bits: u32) -> Vals {
        (0..bits.div_ceil(64)).map(|index| self.part(val, index)).collect()
    }

    /// The limbs, with zeros or the sign filling the top one.
    pub fn extended_limbs(&mut self, val: Val, bits: u32, signed: bool) -> Vals {
        let mut limbs = self.limbs(val, bits);
        if let Some(top) = limbs.last_mut().filter(|_| !bits.is_multiple_of(64)) {
            *top = self.extend_within(top.narrowed(), bits % 64, signed, B64);
        }
        limbs
    }

    pub fn map_limbs<const N: usize>(
        &mut self,
        bits: u32,
        inputs: [Val; N],
        mut each: impl FnMut(&mut Self, [Val; N]) -> Val,
    ) -> Val {
        let limbs: Vals = (0..bits.div_ceil(64))
            .map(|index| each(self, inputs.map(|val| self.part(val, index))))
            .collect();
        self.list(&limbs)
    }

    /// The limb that continues `top` upward.
    fn fill(&mut self, top: Val, signed: bool) -> Val {
        if signed { self.int_binary_constant(BinaryOp::AShr, 64, top, 63) } else { Val::ZERO }
    }

    pub fn resize_wide(&mut self, val: Val, from: u32, to: u32, signed: bool) -> Val {
        if to <= 64 {
            return self.resize(self.part(val, 0), 64, to, signed);
        }
        let mut limbs = match from {
            ..=64 => Vals::from_elem(self.resize(val, from, 64, signed), 1),
            _ if to < from => self.limbs(val, to),
            _ => self.extended_limbs(val, from, signed),
        };
        let fill = self.fill(limbs[limbs.len() - 1], signed);
        limbs.resize(to.div_ceil(64) as usize, fill);
        self.list(&limbs)
    }

    pub fn wide_binary(&mut self, op: BinaryOp, bits: u32, left: Val, right: Val) -> Val {
        use BinaryOp::*;
        let limbs = match op {
            And | Or | Xor => {
                return self
                    .map_limbs(bits, [left, right], |this, [a, b]| this.int_binary(op, 64, a, b));
            }
            Add | Sub => self.carry_chain(op, &self.limbs(left, bits), &self.limbs(right, bits)),
            Mul => self.wide_multiply(&self.limbs(left, bits), &self.limbs(right, bits)),
            Shl | LShr | AShr => self.wide_shift(op, bits, left, self.part(right, 0)),
            _ => return self.lacks_routine(&format!("`{}` on i{bits}", op.keyword())),
        };
        self.list(&limbs)
    }

    /// Adds or subtracts. Limbs below the first that can carry need no instruction.
    fn carry_chain(&mut self, op: BinaryOp, left: &[Val], right: &[Val]) -> Vals {
        let cannot_carry =
            |&(&a, &b): &(&Val, &Val)| b == Val::ZERO || (a == Val::ZERO && op == BinaryOp::Add);
        let first = left.iter().zip(right).take_while(cannot_carry).count();
        if first + 1 < left.len()
            && let Err(problem) = self.needs.require(CARRY_OF_64_BITS, "arithmetic past 64 bits")
        {
            self.refuse_with(problem);
        }
        let [start, middle, end] = match op {
            BinaryOp::Add => [Opcode::AddCc, Opcode::AddcCc, Opcode::Addc],
            _ => [Opcode::SubCc, Opcode::SubcCc, Opcode::Subc],
        };
        let each = |index: usize| {
            let opcode = match (index == first, index + 1 == left.len()) {
                (false, false) if index > first => middle,
                (false, true) if index > first => end,
                (true, false) => start,
                _ => return self.int_binary(op, 64, left[index], right[index]),
            };
            self.compute(opcode.with(Ptx::S64), B64, [left[index], right[index]])
        };
        (0..left.len()).map(each).collect()
    }

    /// An `i128` product of two sign-extended `i64`, which takes two instructions instead of four.
    pub fn signed_wide_product(&mut self, left: Value, right: Value) -> Option<Val> {
        let body = self.body;
        let is_extended = |value: Value| match (body[value].op, body.operands(value)) {
            (Op::Cast(CastOp::SExt), &[source]) => body[source].ty.int_bits() <= Some(64),
            (Op::Wide, &[low, high]) => {
                body.as_signed(low).map(|low| low >> 63) == body.as_signed(high)
            }
            _ => false,
        };
        if !is_extended(left) || !is_extended(right) {
            return None;
        }
        let factors = [left, right].map(|factor| {
            let limbs = self.val(factor);
            self.part(limbs, 0)
        });
        let halves = [Opcode::MulLo, Opcode::MulHi]
            .map(|opcode| self.compute(opcode.with(Ptx::S64), B64, factors));
        Some(self.list(&halves))
    }

    /// Long multiplication: each limb of `left` adds a row of low halves and a row of high halves.
    fn wide_multiply(&mut self, left: &[Val], right: &[Val]) -> Vals {
        let count = left.len();
        let mut sum = Vals::from_elem(Val::ZERO, count);
        for (place, &factor) in left.iter().enumerate() {
            for (opcode, start) in [(Opcode::MulLo, place), (Opcode::MulHi, place + 1)] {
                let mut row = Vals::from_elem(Val::ZERO, count);
                for (slot, &other) in row[start..].iter_mut().zip(right) {
                    if factor != Val::ZERO && other != Val::ZERO {
                        *slot = self.compute(opcode.with(Ptx::U64), B64, [factor, other]);
                    }
                }
                sum = self.carry_chain(BinaryOp::Add, &sum, &row);
            }
        }
        sum
    }

    /// Moves whole limbs first, then the remaining bits. A left shift works on the limbs reversed.
    fn wide_shift(&mut self, op: BinaryOp, bits: u32, value: Val, amount: Val) -> Vals {
        use BinaryOp::{AShr, And, LShr, Or, Shl, Sub};
        let mut limbs = if op == Shl {
            self.limbs(value, bits)
        } else {
            self.extended_limbs(value, bits, op == AShr)
        };
        let fill = self.fill(limbs[limbs.len() - 1], op == AShr);
        if op == Shl {
            limbs.reverse();
        }
        let amount = self.resize(amount, 64, 32, false);
        let at = |limbs: &[Val], index: usize| limbs.get(index).copied().unwrap_or(fill);
        for step in
            (0..).map(|power| 1usize << power).take_while(|&step| step < bits.div_ceil(64) as usize)
        {
            let moves = match amount.constant() {
                Some(amount) => Val::Constant(u64::from(amount & (64 * step as u64) != 0)),
                None => {
                    let bit = self.int_binary_constant(And, 32, amount, 64 * step as u64);
                    self.int_compare(IntPredicate::Ne, 32, bit, Val::ZERO)
                }
            };
            for index in 0..limbs.len() {
                limbs[index] = self.choose(64, moves, at(&limbs, index + step), limbs[index]);
            }
        }
        // PTX gives zero for a shift by 64, which is what the neighbour adds when `rest` is zero.
        let (rest, back) = match amount.constant() {
            Some(amount) => (Val::Constant(amount % 64), Val::Constant(64 - amount % 64)),
            None => {
                let rest = self.int_binary_constant(And, 32, amount, 63);
                (rest, self.int_binary(Sub, 32, Val::Constant(64), rest))
            }
        };
        let (toward, away) = if op == Shl { (Shl, LShr) } else { (LShr, Shl) };
        for index in (0..limbs.len()).filter(|_| rest != Val::ZERO) {
            limbs[index] = match limbs.get(index + 1) {
                Some(&neighbour) => {
                    let own = self.int_binary(toward, 64, limbs[index], rest);
                    let carried = self.int_binary(away, 64, neighbour, back);
                    self.int_binary(Or, 64, own, carried)
                }
                None => self.int_binary(op, 64, limbs[index], rest),
            };
        }
        if op == Shl {
            limbs.reverse();
        }
        limbs
    }

    pub fn wide_compare(
        &mut self,
        predicate: IntPredicate,
        bits: u32,
        left: Val,
        right: Val,
    ) -> Val {
        let [left, right] =
            [left, right].map(|val| self.extended_limbs(val, bits, predicate.is_signed()));
        let mut result = self.int_compare(predicate.unsigned(), 64, left[0], right[0]);
        for index in 1..left.len() {
            let here = if index + 1 == left.len() { predicate } else { predicate.unsigned() };
            let decides = self.int_compare(here, 64, left[index], right[index]);
            result = match predicate {
                IntPredicate::Eq => self.int_binary(BinaryOp::And, 1, result, decides),
                IntPredicate::Ne => self.int_binary(BinaryOp::Or, 1, result, decides),
                _ => {
                    let tie = self.int_compare(IntPredicate::Eq, 64, left[index], right[index]);
                    self.choose(1, tie, result, decides)
                }
            };
        }
        result
    }
}
