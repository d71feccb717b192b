//! `switch`, as one chain of comparisons or one indexed branch.
//!
//! It is never a tree whose leaves branch to the cases: where two subtrees share a target, ptxas 12.9
//! and 13.2 can leave out a `BREAK`, and a divergent warp never reconverges.

use ptxc_emitter::Label;
use ptxc_emitter::RegisterClass::B32;
use ptxc_ir::{BinaryOp, IntPredicate, Type, Value};
use ptxc_kernel_metadata::Features;

use crate::select::Selector;
use crate::select::val::{Typed, Val};

/// With at least this many cases, filling at least a quarter of their range, the value is the index.
const FEWEST_TABLE_CASES: usize = 8;
/// With at least this many scattered cases, a binary search finds the index.
const FEWEST_SEARCHED_CASES: usize = 16;
/// The search ends in runs of at most this many cases, and selects among them.
const LONGEST_RUN: usize = 4;

impl Selector<'_> {
    pub(super) fn switch(
        &mut self,
        tested: Value,
        cases: impl Iterator<Item = (Value, Label)>,
        default: Label,
    ) {
        let (body, tested) = (self.body, self.typed(tested));
        let bits = self.types.bits(tested.ty);
        if bits > 64 {
            for (case, label) in cases {
                let case = self.val(case);
                self.branch_on(IntPredicate::Eq, bits, tested.val, case, label);
            }
            return self.jump(default);
        }
        let mut cases: Vec<_> =
            cases.filter_map(|(case, label)| Some((body.as_bits(case)?, label))).collect();
        cases.sort_unstable_by_key(|&(case, _)| case);
        let (tested, bits) = (self.extend(tested.val, bits, false), bits.next_multiple_of(32));

        let span = cases.last().map_or(0, |last| last.0 - cases[0].0);
        let is_dense = cases.len() >= FEWEST_TABLE_CASES && span < 4 * cases.len() as u64;
        let wants_table = is_dense || cases.len() >= FEWEST_SEARCHED_CASES;
        if !(wants_table && self.needs.uses(Features::BRANCH_TABLE)) {
            for &(case, label) in &cases {
                self.branch_on(IntPredicate::Eq, bits, tested, Val::Constant(case), label);
            }
            self.jump(default);
        } else if is_dense {
            self.branch_by_value(bits, tested, &cases, default);
        } else {
            let index = self.search(bits, tested, &cases);
            let index = self.register(index, B32);
            self.out.branch_table(index, cases.iter().map(|case| case.1).chain([default]));
        }
    }

    fn branch_on(
        &mut self,
        predicate: IntPredicate,
        bits: u32,
        left: Val,
        right: Val,
        label: Label,
    ) {
        let holds = self.int_compare(predicate, bits, left, right);
        self.branch_if(holds, true, label);
    }

    fn branch_by_value(&mut self, bits: u32, tested: Val, cases: &[(u64, Label)], default: Label) {
        let (first, last) = (cases[0].0, cases[cases.len() - 1].0);
        let index = self.int_binary_constant(BinaryOp::Sub, bits, tested, first);
        self.branch_on(IntPredicate::Ugt, bits, index, Val::Constant(last - first), default);
        let mut table = vec![default; (last - first) as usize + 1];
        cases.iter().for_each(|&(case, label)| table[(case - first) as usize] = label);
        let index = self.register(index, B32);
        self.out.branch_table(index, table);
    }

    /// The position of `tested` among the sorted cases, or else their count.
    fn search(&mut self, bits: u32, tested: Val, cases: &[(u64, Label)]) -> Val {
        let (found, done) = (self.allocate(Type::I32), self.out.label());
        let mut pending = vec![(None, 0..cases.len())];
        while let Some((label, run)) = pending.pop() {
            label.into_iter().for_each(|label| self.out.place(label));
            if run.len() > LONGEST_RUN {
                let (middle, upper) = (run.start.midpoint(run.end), self.out.label());
                let pivot = Val::Constant(cases[middle].0);
                self.branch_on(IntPredicate::Uge, bits, tested, pivot, upper);
                pending.extend([(Some(upper), middle..run.end), (None, run.start..middle)]);
                continue;
            }
            let val = run.fold(Val::Constant(cases.len() as u64), |otherwise, index| {
                let case = Val::Constant(cases[index].0);
                let is_equal = self.int_compare(IntPredicate::Eq, bits, tested, case);
                self.choose(32, is_equal, Val::Constant(index as u64), otherwise)
            });
            self.assign(found, Typed { val, ty: Type::I32 });
            self.jump(done);
        }
        self.out.place(done);
        found
    }
}
