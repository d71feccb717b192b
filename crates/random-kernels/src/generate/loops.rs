//! Counted loops, and the arrays that they walk.

use super::control::{DEEPEST, Path};
use super::{Generator, Known};
use crate::program::{Op, Operand};
use crate::types::{I8, I32, I64, Type};
use crate::value::Value;

const LOOP_HINTS: &[&str] = &[
    r#"!"llvm.loop.unroll.disable""#,
    r#"!"llvm.loop.unroll.enable""#,
    r#"!"llvm.loop.unroll.full""#,
    r#"!"llvm.loop.unroll.count", i32 2"#,
    r#"!"llvm.loop.unroll.count", i32 3"#,
    r#"!"llvm.loop.unroll.count", i32 4"#,
    r#"!"llvm.loop.unroll.count", i32 8"#,
    r#"!"llvm.loop.unroll.runtime.disable""#,
];

/// How a loop counts.
struct Counter {
    start: Operand,
    step: i64,
    end: Operand,
    /// The loop goes on while this holds of the counter and the end.
    predicate: &'static str,
    is_uniform: bool,
}

/// An array whose index is `counter * scale + bias`.
struct Walk {
    base: Operand,
    element: Type,
    scale: Operand,
    bias: Operand,
    is_writable: bool,
}

impl Generator {
    fn counter(&mut self) -> Counter {
        let ty = self.one_of(&[I8, Type::Int(16), I32, I32, I32, I64]);
        let (step, is_uniform) =
            (self.one_of(&[1, 1, 1, 1, 2, 3, 32, -1, -1, -4]), self.percent(50));
        let largest = i64::MAX >> (64 - ty.bits());
        let first = self.one_of(&[0, 0, 0, 0, 1, 8, -3, largest - 4]);
        let predicate = self.predicate_for(step);
        let mut start = Operand::splat(&ty, first);
        if is_uniform {
            let trips = self.one_of(&[1, 2, 2, 3, 4, 4, 5, 8, 17]);
            let end = Operand::splat(&ty, first.wrapping_add(trips * step));
            return Counter { start, step, end, predicate, is_uniform };
        }
        if self.percent(30) {
            start = self.variable(&ty);
        }
        let value = self.variable(&ty);
        let trips = self.with_number("and", value, 7);
        let trips = self.with_number("add", trips, (predicate == "ne").into());
        let distance = self.with_number("mul", trips, step);
        let mut end = self.binary("add", start.clone(), distance);
        if matches!(predicate, "slt" | "sle" | "ult" | "ule") && self.percent(40) {
            // A lower end only shortens the loop.
            let minimum = if predicate.starts_with('s') { "smin" } else { "umin" };
            let cap = Operand::splat(&ty, self.rng.u32(..7));
            end = self.emit(Op::Intrinsic(minimum), &ty, [end, cap]);
        }
        Counter { start, step, end, predicate, is_uniform }
    }

    pub(super) fn counted_loop(&mut self) {
        if self.body.depth >= DEEPEST - 1 {
            return;
        }
        let Counter { start, step, end, predicate, is_uniform } = self.counter();
        let has_exits = self.percent(40);
        let team =
            if is_uniform && !has_exits { self.body.team.clone() } else { self.scatter_team() };
        let walked = self.pointer(48).filter(|_| self.percent(35));
        let (entry, header) = (self.leave(), self.new_block());
        let counter = self.add_parameter(header, &start.ty);
        let cursor = walked.as_ref().map(|base| self.add_parameter(header, &base.operand.ty));
        let mut scope = entry.scope.clone();
        let carried = self.add_phis(header, &scope);
        let starts: Vec<_> = [start].into_iter().chain(walked.map(|base| base.operand)).collect();
        self.connect(entry, header, &starts, &carried);
        scope.extend(carried.iter().cloned());
        (self.body.current, self.body.scope) = (header, scope);
        self.keep(counter.clone());
        if let Some(cursor) = &cursor {
            self.keep_pointer(cursor.clone(), 16);
        }

        let (tests_first, mut breaks) = (self.percent(40), Vec::new());
        if tests_first {
            let goes_on = self.compare(predicate, counter.clone(), end.clone());
            let (body, exit) = self.branch(goes_on);
            breaks.push(exit);
            self.join(vec![body]);
        }
        breaks.extend(self.loop_body(&counter, &carried, has_exits));
        let next = self.with_number("add", counter, step);
        self.keep(next.clone());
        let stride = self.one_of(&[1, 2, 4, 4]);
        let mut nexts = vec![next.clone()];
        nexts.extend(cursor.map(|cursor| self.offset(&cursor, stride)));
        let back = if tests_first {
            self.leave()
        } else {
            let goes_on = self.compare(predicate, next, end);
            let (back, exit) = self.branch(goes_on);
            breaks.push(exit);
            back
        };
        self.maybe_hint(&back);
        self.connect(back, header, &nexts, &carried);
        self.body.team = team;
        self.join(breaks);
    }

    /// Returns the breaks.
    fn loop_body(&mut self, counter: &Operand, carried: &[Known], has_exits: bool) -> Vec<Path> {
        let hidden = (!has_exits).then(|| std::mem::take(&mut self.body.exits));
        if has_exits {
            self.body.exits.extend([Vec::new(), Vec::new()]);
            self.early_exit();
        }
        if let Some(base) = self.pointer(48).filter(|_| self.percent(50)) {
            let index = if self.percent(50) {
                self.with_number("and", counter.clone(), 7)
            } else {
                counter.clone()
            };
            let element =
                self.emit(Op::Address(I32), &base.operand.ty.clone(), [base.operand, index]);
            self.keep_pointer(element, 8);
            self.load_something();
        }
        self.nested_statements();
        for Known { operand, .. } in carried.iter().filter(|known| known.operand.ty.has_int_lanes())
        {
            let (name, other) =
                (self.one_of(&["add", "add", "xor", "mul", "sub"]), self.operand(&operand.ty));
            self.define(Op::Binary(name), &operand.ty, [operand.clone(), other]);
        }
        if let Some(hidden) = hidden {
            self.body.exits = hidden;
            return Vec::new();
        }
        let mut continues = self.body.exits.pop().expect("the loop added it");
        continues.push(self.leave());
        self.join(continues);
        self.body.exits.pop().expect("the loop added it")
    }

    fn predicate_for(&mut self, step: i64) -> &'static str {
        match step > 0 {
            true => self.one_of(&["ne", "ne", "slt", "slt", "ult", "sle", "ule"]),
            false => self.one_of(&["ne", "ne", "sgt", "sgt", "ugt", "sge", "uge"]),
        }
    }

    fn maybe_hint(&mut self, back: &Path) {
        self.body.blocks[back.block].exit.loop_hint =
            Some(self.one_of(LOOP_HINTS)).filter(|_| self.percent(40));
    }

    /// A number of trips that only the run knows, its upper bound, and whether it is uniform.
    fn run_time_trips(&mut self, ty: &Type) -> (Operand, i64, bool) {
        let Some((count, value)) = self.body.count.clone().filter(|_| self.percent(70)) else {
            let (value, mask) = (self.variable(ty), self.one_of(&[3, 7, 15]));
            return (self.with_number("and", value, mask), mask, false);
        };
        let count = self.convert(count, ty);
        if self.percent(50) {
            return (count, value, true);
        }
        let extra = self.variable(ty);
        let extra = self.with_number("and", extra, 3);
        (self.binary("add", count, extra), value + 3, false)
    }

    /// A counter with a run-time bound, which may wrap, and the most trips that it makes.
    fn run_time_counter(&mut self) -> (Counter, i64) {
        let ty = self.one_of(&[I8, Type::Int(16), I32, I32, I32, I32, I32, I64, I64, I64]);
        let step: i64 = self.one_of(&[1, 1, 1, 1, 1, 2, 3, 4, 128, -1, -1, -1, -2, -3]);
        let (trips, most, mut is_uniform) = self.run_time_trips(&ty);
        let mut distance =
            if step.abs() == 1 { trips } else { self.with_number("mul", trips, step.abs()) };
        let predicate = self.predicate_for(step);
        if predicate != "ne" && step.abs() > 1 && self.percent(60) {
            // The counter steps over its end.
            let short = self.rng.i64(1..step.abs());
            distance = self.with_number("sub", distance, short);
        }
        let (largest, near) = (i64::MAX >> (64 - ty.bits()), self.rng.i64(0..16));
        let low = match self.rng.u32(..10) {
            0..5 => Operand::splat(&ty, self.one_of(&[0, 0, 0, 1])),
            5..7 => Operand::splat(&ty, self.one_of(&[-near, largest - near, near])),
            choice => {
                is_uniform = false;
                let thread = self.emit(Op::ThreadIndex, &I32, []);
                let thread = self.convert(thread, &ty);
                let shift = self.one_of(&[-near, largest - near]);
                if choice == 7 { self.with_number("add", thread, shift) } else { thread }
            }
        };
        let high = self.binary("add", low.clone(), distance);
        let (start, end) = if step > 0 { (low, high) } else { (high, low) };
        (Counter { start, step, end, predicate, is_uniform }, most + 1)
    }

    /// Picks an array in which the loop's accesses, and two elements after each, should stay.
    fn walk(&mut self, counter: &Counter, trips: i64) -> Option<Walk> {
        let input = self.body.input.clone().filter(|_| self.percent(45));
        let is_writable = input.is_none();
        let Known { operand: base, room } = input.or_else(|| self.pointer(32))?;
        let (ty, mut scale) = (&counter.start.ty, self.one_of(&[1, 1, 1, 1, 1, 2, 3, -1, -1, -2]));
        let span = |scale: i64| (trips - 1) * (scale * counter.step).abs() + 3;
        if span(scale) > room as i64 {
            scale = if span(1) > room as i64 { 0 } else { scale.signum() };
        }
        let length = span(scale);
        let element = self.memory_type((room / length as usize).min(16));
        let spare = ((room / element.size()) as i64 - length).max(0);
        let first = self.one_of(&[0, 0, 1, spare]).min(spare)
            + if scale * counter.step < 0 { length - 3 } else { 0 };
        let mut scale = Operand::splat(ty, scale);
        if let Some((count, value)) = self.body.count.clone().filter(|_| self.percent(25)) {
            // The same stride, known only at run time.
            let zero = self.with_number("sub", count, value);
            let zero = self.convert(zero, ty);
            scale = self.binary("add", zero, scale);
        }
        let origin = self.binary("mul", counter.start.clone(), scale.clone());
        let bias = self.binary("sub", Operand::splat(ty, first), origin);
        Some(Walk { base, element, scale, bias, is_writable })
    }

    /// The address of the element for this trip, or of a neighbour.
    fn element_of(&mut self, walk: &Walk, counter: &Operand) -> Operand {
        let mut terms = [counter, &walk.scale, &walk.bias].map(Operand::clone);
        if self.percent(20) {
            let cast = self.one_of(&["sext", "sext", "zext"]);
            terms = terms.map(|term| match term.ty == I64 {
                true => term,
                false => self.emit(Op::Cast(cast), &I64, [term]),
            });
        }
        let [counter, scale, bias] = terms;
        let product = self.binary("mul", counter, scale);
        let (mut base, ahead) = (walk.base.clone(), self.one_of(&[0, 0, 1, 2]));
        let element = Op::Address(walk.element.clone());
        let mut index = if self.percent(20) {
            base = self.emit(element.clone(), &walk.base.ty, [base, bias]);
            product
        } else {
            self.binary("add", product, bias)
        };
        if self.percent(60) {
            index = self.convert_index(index, ahead);
        }
        self.emit(element, &walk.base.ty, [base, index])
    }

    /// Widens an index, and adds to it before or after that.
    fn convert_index(&mut self, index: Operand, ahead: i64) -> Operand {
        if self.percent(50) {
            let index = self.with_number("add", index, ahead);
            return self.convert(index, &I64);
        }
        let index = self.convert(index, &I64);
        self.with_number("add", index, ahead)
    }

    /// A loop like those of real kernels: it reads and writes arrays at affine indices, and sums up.
    pub(super) fn array_loop(&mut self) {
        if self.body.depth >= DEEPEST - 1 {
            return;
        }
        let (counter, trips) = self.run_time_counter();
        let walks: Vec<_> =
            (0..self.rng.u32(1..=3)).filter_map(|_| self.walk(&counter, trips)).collect();
        let Counter { start, step, end, predicate, is_uniform } = counter;
        let team = if is_uniform { self.body.team.clone() } else { self.scatter_team() };
        let sum_type = if self.percent(25) { self.float_type() } else { self.integer_type() };
        let sum_type = sum_type.lane().clone();
        let mut starts = vec![start.clone(), self.operand(&sum_type)];
        let bumped = walks.first().filter(|_| self.percent(30));
        starts.extend(bumped.map(|walk| self.element_of(walk, &start)));

        // Each way out of the loop, with the values that leave by it.
        let mut exits = Vec::new();
        let (tests_first, hidden) = (self.percent(35), std::mem::take(&mut self.body.exits));
        if !tests_first && (predicate == "ne" || self.percent(85)) {
            exits.push((self.leave_unless(predicate, &start, &end), starts.clone()));
        }
        let (entry, header, outer) = (self.leave(), self.new_block(), self.body.scope.clone());
        let phis: Vec<_> = starts.iter().map(|like| self.add_parameter(header, &like.ty)).collect();
        self.connect(entry, header, &starts, &[]);
        self.body.current = header;
        let counter = self.keep(phis[0].clone());
        if tests_first {
            exits.push((self.leave_unless(predicate, &counter, &end), phis.clone()));
        }

        let mut sum = self.keep(phis[1].clone());
        let mut nexts = Vec::new();
        if let Some(walk) = bumped {
            sum = self.visit(walk, phis[2].clone(), sum);
            let stride = self.with_number("mul", walk.scale.clone(), step);
            let operands = [phis[2].clone(), stride];
            nexts.push(self.emit(Op::Address(walk.element.clone()), &walk.base.ty, operands));
        }
        for _ in 0..if self.body.may_fail { self.rng.u32(1..=2) } else { 0 } {
            self.bounds_check(&counter, (&start, step), trips);
        }
        if !is_uniform && self.percent(20) {
            // A second limit.
            let trips = self.rng.i64(0..=trips);
            let distance = self.at_run_time(&start.ty, trips * step);
            let limit = self.binary("add", start.clone(), distance);
            let stays = self.predicate_for(step);
            exits.push((self.leave_unless(stays, &counter, &limit), phis.clone()));
        }
        if self.percent(20) {
            let index = self.wrapped_index(&counter);
            sum = self.accumulate(sum, index);
        }
        if self.percent(20) {
            self.optional_step(&sum);
        }
        for walk in &walks {
            for _ in 0..self.one_of(&[1, 1, 1, 2]) {
                let address = self.element_of(walk, &counter);
                sum = self.visit(walk, address, sum);
            }
        }
        if self.percent(20) {
            let wide = self.convert(counter.clone(), &I64);
            let high = self.with_number("lshr", wide, 7);
            sum = self.accumulate(sum, high);
        }
        if self.percent(25) {
            self.nested_statements();
        }
        let next = match self.percent(80) {
            true if self.body.may_fail && self.percent(30) => {
                let step = self.at_run_time(&counter.ty, step);
                self.binary("add", counter.clone(), step)
            }
            true => self.with_number("add", counter.clone(), step),
            false => self.with_number("sub", counter.clone(), -step),
        };
        nexts.splice(..0, [next.clone(), sum]);
        if !is_uniform && self.percent(15) {
            let condition = self.condition();
            let (exit, rest) = self.branch(condition);
            exits.push((exit, phis.clone()));
            self.join(vec![rest]);
        }
        let back = if tests_first {
            self.leave()
        } else {
            let goes_on = self.compare(predicate, next, end);
            let (back, exit) = self.branch(goes_on);
            exits.push((exit, if self.percent(70) { nexts.clone() } else { phis.clone() }));
            back
        };
        self.maybe_hint(&back);
        self.connect(back, header, &nexts, &[]);

        let after = self.new_block();
        let results: Vec<_> =
            starts.iter().map(|like| self.add_parameter(after, &like.ty)).collect();
        exits.into_iter().for_each(|(path, values)| self.connect(path, after, &values, &[]));
        (self.body.current, self.body.scope) = (after, outer);
        (self.body.team, self.body.exits) = (team, hidden);
        if self.percent(40) {
            let last = self.keep(results[0].clone());
            self.observe(last);
        }
        if let Some(walk) = bumped.filter(|_| self.percent(50)) {
            self.define(Op::Load, &walk.element, [results[2].clone()]);
        }
        let sum = self.keep(results[1].clone());
        self.observe(sum);
    }

    /// Checks an index that moves with `counter` against a bound that it may just reach.
    fn bounds_check(&mut self, counter: &Operand, (start, step): (&Operand, i64), trips: i64) {
        let scale = self.one_of(&[1, 1, 1, 2, -1, -3, 1 << 29, i64::MIN >> 1]);
        let span = scale.wrapping_mul(step).wrapping_mul(self.rng.i64(0..=trips));
        let first =
            self.one_of(&[0, 1, -2]) + self.one_of(&[0, span.saturating_neg().clamp(0, 1 << 62)]);
        let bound = first.wrapping_add(span.max(0)).wrapping_add(self.one_of(&[-1, 0, 1, 2, 999]));
        let [scale, bound] = [scale, bound].map(|number| self.at_run_time(&counter.ty, number));
        let gone = self.binary("sub", counter.clone(), start.clone());
        let product = self.binary("mul", gone, scale);
        let index = self.with_number("add", product, first);
        let index = if self.percent(25) { counter.clone() } else { index };
        let passes = match self.rng.u32(..4) {
            0 => self.compare("ule", index, bound),
            1 => self.compare("ugt", bound, index),
            _ => self.compare("ult", index, bound),
        };
        self.check(passes);
    }

    /// An index near `counter` that counts from the end if it is negative, as in Python.
    fn wrapped_index(&mut self, counter: &Operand) -> Operand {
        let shift = self.one_of(&[0, 0, 1, -1, -5]);
        let index = self.with_number("add", counter.clone(), shift);
        let is_negative = self.compare("slt", index.clone(), Operand::splat(&counter.ty, 0));
        let wide = self.convert(index, &I64);
        let from_end = self.with_number("add", wide.clone(), 100);
        self.emit(Op::Select, &I64, [is_negative, from_end, wide])
    }

    /// `number`, or often the same as something that only the run knows.
    fn at_run_time(&mut self, ty: &Type, number: i64) -> Operand {
        let Some((count, value)) = self.body.count.clone().filter(|_| self.percent(50)) else {
            return Operand::splat(ty, number);
        };
        let zero = self.with_number("sub", count, value);
        let zero = self.convert(zero, ty);
        self.with_number("add", zero, number)
    }

    /// A branch on a launch parameter, around a store.
    fn optional_step(&mut self, sum: &Operand) {
        let Some((count, value)) = self.body.count.clone() else { return };
        let near = value + self.rng.i64(-1..=1);
        let paths = if self.percent(50) {
            let is_on = self.compare("sge", count, Operand::splat(&I32, near));
            <[Path; 2]>::from(self.branch(is_on)).into()
        } else {
            self.fork(Some(count), [near, near + 2].map(|case| Value::splat(&I32, case)).into())
        };
        let mut ends = Vec::new();
        for path in paths {
            self.join(vec![path]);
            if self.percent(70) {
                self.observe(sum.clone());
            }
            ends.push(self.leave());
        }
        self.join(ends);
    }

    /// Goes on if the comparison holds, and returns the other path.
    fn leave_unless(&mut self, predicate: &'static str, a: &Operand, b: &Operand) -> Path {
        let goes_on = self.compare(predicate, a.clone(), b.clone());
        let (body, exit) = self.branch(goes_on);
        self.join(vec![body]);
        exit
    }

    /// Adds an element to the sum, writes it, or does both.
    fn visit(&mut self, walk: &Walk, address: Operand, mut sum: Operand) -> Operand {
        let writes = walk.is_writable && self.percent(45);
        if !writes || self.percent(50) {
            let element = self.define(Op::Load, &walk.element, [address.clone()]);
            sum = self.accumulate(sum, element);
        }
        if writes {
            let value = match walk.element.is_vector() {
                true => self.variable(&walk.element),
                false => self.convert(sum.clone(), &walk.element),
            };
            let value = self.without_nan(value);
            self.emit(Op::Store, &Type::Void, [address, value]);
        }
        sum
    }

    /// Mixes a term into a sum, often so that the order of the terms shows.
    fn accumulate(&mut self, mut sum: Operand, mut term: Operand) -> Operand {
        if term.ty.is_vector() {
            let lane = Operand::splat(&I32, self.rng.usize(..term.ty.count()));
            term = self.emit(Op::ExtractLane, &term.ty.lane().clone(), [term, lane]);
        }
        let term = self.convert(term, &sum.ty);
        if sum.ty.has_float_lanes() {
            return self.binary("fadd", sum, term);
        } else if self.percent(50) {
            sum = self.with_number("mul", sum, 3);
        }
        self.binary("add", sum, term)
    }
}
