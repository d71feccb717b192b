//! What tiled kernels do to several neighbours at once, and near misses of that.

use super::Generator;
use super::control::DEEPEST;
use crate::program::{Flags, Op, Operand};
use crate::types::{BFLOAT, FLOAT, HALF, I8, I32, I64, POINTER, Type};

impl Generator {
    /// The same steps on each lane of some vectors, with results that stay apart.
    pub(super) fn twin_lanes(&mut self) {
        let formats = [HALF, BFLOAT, FLOAT].map(Type::Float);
        let ty = self.one_of(&formats).vector(self.one_of(&[2, 3, 4]));
        let mut lanes = self.lanes_of(&ty);
        for _ in 0..self.rng.usize(1..=4) {
            let (lane, name) = (lanes[0].ty.clone(), self.one_of(&["fadd", "fsub", "fmul"]));
            let others = match self.rng.u32(..5) {
                0 => {
                    let to = self.one_of(&formats);
                    lanes = lanes.into_iter().map(|value| self.convert(value, &to)).collect();
                    continue;
                }
                1 => vec![self.operand(&lane); lanes.len()],
                2 => lanes.iter().rev().cloned().collect(),
                _ => self.lanes_of(&ty.with_lane(lane)),
            };
            let mut order: Vec<_> = (0..lanes.len()).collect();
            self.rng.shuffle(&mut order);
            for index in order {
                let operands = [lanes[index].clone(), others[index].clone()];
                lanes[index] = self.emit(Op::Binary(name), &operands[0].ty.clone(), operands);
                // Only instructions with equal flags are twins.
                let block = &mut self.body.blocks[self.body.current];
                block.instructions.last_mut().expect("it was just added").flags = Flags::empty();
                if self.percent(20) {
                    self.observe(lanes[index].clone());
                }
            }
        }
        lanes.into_iter().for_each(|value| _ = self.keep(value));
    }

    fn lanes_of(&mut self, ty: &Type) -> Vec<Operand> {
        let vector = self.variable(ty);
        let operands = |index| [vector.clone(), Operand::splat(&I32, index)];
        (0..ty.count())
            .map(|index| self.emit(Op::ExtractLane, ty.lane(), operands(index)))
            .collect()
    }

    /// Loads one column of several rows.
    pub(super) fn tile_column(&mut self) {
        let Some(base) = self.pointer(64) else { return };
        let (ty, column) = (base.operand.ty.clone(), self.index_below(4));
        for _ in 0..self.rng.usize(2..=4) {
            let operands = [base.operand.clone(), self.index_below(4)];
            let row = self.emit(Op::Address(I32.array(4)), &ty, operands);
            let address = self.emit(Op::Address(I32), &ty, [row, column.clone()]);
            self.define(Op::Load, &I32, [address]);
        }
    }

    /// A loop whose phis start a constant apart, and mostly stay so.
    pub(super) fn tile_loop(&mut self) {
        if self.body.depth >= DEEPEST - 1 {
            return;
        }
        let ty = self.one_of(&[I32, I64, POINTER]);
        let (start, step) = match self.pointer(96) {
            Some(_) if ty == POINTER => (self.pointer_of(&ty, 96), self.index_below(8)),
            _ if ty == POINTER => return,
            _ => (self.variable(&ty), self.operand(&ty)),
        };
        let gaps: Vec<_> = (0..self.rng.usize(2..=5)).map(|_| self.rng.i64(0..8)).collect();
        let mut starts: Vec<_> =
            gaps.iter().map(|&gap| self.moved(&start, Operand::splat(&step.ty, gap))).collect();
        // A tile's sums crowd the loop, and so change what is done with the code around it.
        let sums = self.one_of(&[I32, I64.vector(16)]);
        starts.push(self.constant(&sums));
        let trips = self.variable(&I32);
        starts.push(self.with_number("and", trips, 3));
        let (entry, header) = (self.leave(), self.new_block());
        let phis: Vec<_> =
            starts.iter().map(|start| self.add_parameter(header, &start.ty)).collect();
        self.connect(entry, header, &starts, &[]);
        self.body.current = header;
        self.body.depth += 1;
        let [phis @ .., sums, left] = &phis[..] else { unreachable!("both were added") };
        let mut nexts = Vec::new();
        for (index, phi) in phis.iter().enumerate() {
            let seen =
                if ty == POINTER { self.emit(Op::Load, &I8, [phi.clone()]) } else { phi.clone() };
            self.observe(seen);
            let source = if self.percent(60) { index } else { self.rng.usize(..phis.len()) };
            let next = self.moved(&phis[source], step.clone());
            let gap = gaps[index] - gaps[source] + i64::from(self.percent(12));
            nexts.push(if gap == 0 {
                next
            } else {
                self.moved(&next, Operand::splat(&step.ty, gap))
            });
        }
        self.body.depth -= 1;
        let more = self.with_number("mul", sums.clone(), 3);
        nexts.push(self.keep(more));
        nexts.push(self.with_number("add", left.clone(), -1));
        let goes_on = self.compare("ne", left.clone(), Operand::splat(&I32, 0));
        let (back, exit) = self.branch(goes_on);
        self.connect(back, header, &nexts, &[]);
        self.join(vec![exit]);
    }

    fn moved(&mut self, value: &Operand, distance: Operand) -> Operand {
        match value.ty.is_pointer() {
            true => self.emit(Op::Address(I8), &value.ty, [value.clone(), distance]),
            false => self.binary("add", value.clone(), distance),
        }
    }
}
