//! Replaces a switch that only chooses values by arithmetic, so that a warp stays together. Small
//! constants are packed into a few words and shifted out, and other values are selected one by one.

use ptxc_ir::{
    BinaryOp, Block, Body, Builder, CastOp, IntPredicate, Intrinsic, Op, Type, Unroll, Value,
};

use super::unreachable;
use crate::analysis::low_bits;
use crate::cfg;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "switch-tables", run };

const CASES: usize = 256;
/// The most selects that stand for one switch.
const SELECTS: usize = 16;

/// What one phi gets, by default and then in each case.
struct Column {
    phi: Value,
    values: Vec<Value>,
    table: Option<Table>,
}

/// Entries of `width` bits for the numbers from `lowest` on. The last, at `span`, is the default.
struct Table {
    lowest: i64,
    span: u64,
    width: u32,
    words: Vec<u32>,
}

fn run(unit: &mut Unit) -> bool {
    let (flow, mut changed) = (unit.flow(), false);
    for &block in flow.graph.order() {
        changed |= replace(unit.body, &flow, block).is_some();
    }
    if changed {
        unit.edges_changed();
        unreachable::run(unit);
    }
    changed
}

fn replace(body: &mut Body, flow: &Flow, block: Block) -> Option<()> {
    let switch = body.terminator(block);
    let (Op::Switch(_), &[tested, ref cases @ ..]) = (body[switch].op, body.operands(switch))
    else {
        return None;
    };
    // For each way, the block that it ends in and the one that it comes from there.
    let way = |&target: &Block| match body.instructions(target) {
        &[only] if let Op::Jump(next, Unroll::Default) = body[only].op => (next, target),
        _ => (target, block),
    };
    (cases.len() <= CASES && body[tested].ty.int_bits()? <= 64).then_some(())?;
    let ways: Vec<_> = body.blocks_of(switch).iter().map(way).collect();
    let (join, cases) = (ways[0].0, cases.to_vec());
    let is_simple = ways.iter().all(|way| way.0 == join)
        && flow.graph.predecessors(join).len() <= 2 * CASES
        && body.phis(join).len() <= SELECTS
        && !flow.is_cycle_header(join);
    is_simple.then_some(())?;
    let column = |&phi: &Value| {
        let values: Option<Vec<_>> =
            ways.iter().map(|way| cfg::incoming_value(body, phi, way.1)).collect();
        let table = Table::of(body, &cases, values.as_ref()?);
        Some(Column { phi, values: values?, table })
    };
    let columns: Vec<_> = body.phis(join).iter().map(column).collect::<Option<_>>()?;
    (columns.iter().map(Column::selects).sum::<usize>() <= SELECTS).then_some(())?;
    let mut builder = cfg::reopen(body, block);
    for Column { phi, values, table } in columns {
        let ty = builder.body[phi].ty;
        let chosen = match table {
            Some(table) => table.look_up(&mut builder, tested, ty),
            None => select(&mut builder, tested, &cases, &values),
        };
        builder.body.retain_incoming(phi, |from, _| from != block);
        cfg::add_incoming(builder.body, phi, [(block, chosen)]);
    }
    builder.jump(join);
    Some(())
}

fn exceptions(values: &[Value]) -> usize {
    values.iter().filter(|&&value| value != values[0]).count()
}

fn select(builder: &mut Builder, tested: Value, cases: &[Value], values: &[Value]) -> Value {
    let exceptions = cases.iter().zip(&values[1..]).filter(|entry| *entry.1 != values[0]);
    exceptions.fold(values[0], |otherwise, (&case, &value)| {
        let holds = builder.icmp(IntPredicate::Eq, tested, case);
        builder.select(holds, value, otherwise)
    })
}

impl Column {
    fn selects(&self) -> usize {
        self.table.as_ref().map_or(exceptions(&self.values), |table| table.words.len())
    }
}

impl Table {
    /// `None` unless the values are small integers, and a table is shorter than selects.
    fn of(body: &Body, cases: &[Value], values: &[Value]) -> Option<Self> {
        body[values[0]].ty.int_bits()?;
        let entries: Vec<u64> =
            values.iter().map(|&value| body.as_bits(value)).collect::<Option<_>>()?;
        let numbers: Vec<i64> =
            cases.iter().map(|&case| body.as_signed(case)).collect::<Option<_>>()?;
        let lowest = *numbers.iter().min()?;
        let span = numbers.iter().max()?.abs_diff(lowest).checked_add(1)?;
        let width = (64 - entries.iter().max()?.leading_zeros()).next_power_of_two();
        let count = span.checked_mul(width.into())? / 32 + 1;
        (width < 32 && count + 1 < exceptions(values) as u64).then_some(())?;
        let mut all = vec![entries[0]; span as usize + 1];
        for (number, &entry) in numbers.iter().zip(&entries[1..]) {
            all[number.abs_diff(lowest) as usize] = entry;
        }
        let word = |entries: &[u64]| {
            entries.iter().rev().fold(0, |word, &entry| word << width | entry as u32)
        };
        let words = all.chunks((32 / width) as usize).map(word).collect();
        Some(Self { lowest, span, width, words })
    }

    fn look_up(&self, builder: &mut Builder, tested: Value, ty: Type) -> Value {
        let offset = builder.binary_constant(BinaryOp::Sub, tested, self.lowest as u64);
        let wide =
            if builder.body[tested].ty.int_bits() > Some(32) { Type::I64 } else { Type::I32 };
        let operands =
            [builder.resize(CastOp::ZExt, offset, wide), builder.constant(wide, self.span)];
        let index = builder.intrinsic(Intrinsic::UMin, wide, &operands);
        let index = builder.resize(CastOp::ZExt, index, Type::I32);
        let place = builder.binary_constant(BinaryOp::Mul, index, self.width.into());
        let mut word = builder.constant(Type::I32, self.words[0].into());
        for (number, &later) in (1..).zip(&self.words[1..]) {
            let [start, later] =
                [32 * number, later.into()].map(|bits| builder.constant(Type::I32, bits));
            let is_reached = builder.icmp(IntPredicate::Uge, place, start);
            word = builder.select(is_reached, later, word);
        }
        let shift = builder.binary_constant(BinaryOp::And, place, 31);
        let shifted = builder.binary(BinaryOp::LShr, word, shift);
        let entry = builder.binary_constant(BinaryOp::And, shifted, low_bits(self.width));
        builder.resize(CastOp::ZExt, entry, ty)
    }
}
