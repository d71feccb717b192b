//! Branches whose ways do nearly the same.

use super::Generator;
use super::control::{DEEPEST, Path};
use crate::program::{Op, Operand};
use crate::types::{I1, I8, I32, I64, Type};
use crate::value::Value;

impl Generator {
    /// A switch that only chooses a value, mostly a small constant.
    pub(super) fn table_switch(&mut self) {
        let (ty, result) = (self.one_of(&[I8, I32, I64]), self.one_of(&[I1, I8, I32, I64]));
        let (lowest, span) = (self.one_of(&[0, 0, -3, 120, -128]), self.one_of(&[4, 8, 16, 64]));
        let some = self.variable(&ty);
        let offset = self.with_number("and", some, 2 * span - 1);
        let tested = self.with_number("add", offset, lowest - span / 2);
        let numbers: Vec<_> = (lowest..lowest + span).filter(|_| self.rng.u8(..4) > 0).collect();
        let cases = numbers.iter().map(|&number| Value::splat(&ty, number)).collect();
        let (largest, other) = (self.one_of(&[1, 3, 200, 70000]), self.variable(&result));
        let ways = self.fork(Some(tested), cases);
        self.meet(ways, &result, |this| match this.rng.u8(..50) {
            0 => other.clone(),
            _ => Operand::splat(&result, this.rng.u32(..=largest)),
        });
    }

    /// Each way loads and stores, often in the same places.
    pub(super) fn alike_ways(&mut self) {
        let Some(base) = self.pointer(16).filter(|_| self.body.depth < DEEPEST) else { return };
        let places =
            [self.index_below(4), self.index_below(4)].map(|index| self.convert(index, &I32));
        let steps: Vec<_> =
            (0..self.rng.usize(1..=3)).map(|_| (self.rng.bool(), self.rng.usize(..2))).collect();
        let (condition, first) = (self.condition(), self.variable(&I32));
        let (yes, no) = self.branch(condition);
        self.meet(vec![yes, no], &I32, |this| {
            let mut value = first.clone();
            for &(stores, place) in &steps {
                let operands =
                    [base.operand.clone(), places[place ^ usize::from(this.percent(30))].clone()];
                let address = this.emit(Op::Address(I32), &base.operand.ty, operands);
                if stores != this.percent(10) {
                    this.emit(Op::Store, &Type::Void, [address, value.clone()]);
                } else {
                    value = this.emit(Op::Load, &I32, [address]);
                }
                let instructions = &mut this.body.blocks[this.body.current].instructions;
                instructions.last_mut().expect("it was just added").align = 4;
                if this.percent(40) {
                    let number = this.rng.i64(1..9);
                    value = this.with_number("xor", value, number);
                }
            }
            value
        });
    }

    /// Joins `ways`, each with the value that `choose` makes on it.
    fn meet(&mut self, ways: Vec<Path>, ty: &Type, mut choose: impl FnMut(&mut Self) -> Operand) {
        let (scope, after) = (self.body.scope.clone(), self.new_block());
        let chosen = self.add_parameter(after, ty);
        for way in ways {
            self.join(vec![way]);
            let (value, end) = (choose(self), self.leave());
            self.connect(end, after, &[value], &[]);
        }
        (self.body.current, self.body.scope) = (after, scope);
        self.keep(chosen);
    }

    /// Walks an array with a pointer to the best element so far.
    pub(super) fn best_element(&mut self) {
        let Some(base) = self.pointer(32).filter(|_| self.body.depth < DEEPEST - 1) else { return };
        let (ty, count) = (base.operand.ty.clone(), self.variable(&I32));
        let last = self.with_number("and", count, 7);
        let (entry, header) = (self.leave(), self.new_block());
        let (index, best) = (self.add_parameter(header, &I32), self.add_parameter(header, &ty));
        self.connect(entry, header, &[Operand::splat(&I32, 0), base.operand.clone()], &[]);
        self.body.current = header;
        let place = self.emit(Op::Address(I32), &ty, [base.operand, index.clone()]);
        let [old, new] =
            [&best, &place].map(|address| self.emit(Op::Load, &I32, [address.clone()]));
        let is_better = self.compare("ult", old.clone(), new);
        let best = self.select(is_better, place, best);
        if self.percent(30) {
            self.store_something();
        }
        let (next, goes_on) =
            (self.with_number("add", index.clone(), 1), self.compare("ult", index, last));
        let (back, exit) = self.branch(goes_on);
        self.connect(back, header, &[next, best], &[]);
        self.join(vec![exit]);
        self.keep(old);
    }
}
