//! Settles which of two equal pieces of memory a function works on.
//!
//! An object that is only ever a copy of a constant or of a by-value parameter gives way to its
//! source. A by-value parameter that is written gets a copy, if `sroa` can then turn that into values.

use ptxc_ir::{Align, Block, Builder, CastOp, EntityRef, Intrinsic, Op, Type, Value};

use crate::analysis::survey::{Obstacle, StackObject, Survey};
use crate::analysis::{is_readable, split_constant_offset};
use crate::fold;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "stack-copies", run };

fn run(unit: &mut Unit) -> bool {
    let (entry, by_value) = (unit.body.entry(), unit.by_value_parameters().collect::<Vec<_>>());
    if by_value.is_empty() && !unit.has_stack_objects() {
        return false;
    }
    let survey = unit.survey();
    let (parameters, objects) = survey.objects.split_at(by_value.len());
    let elided: Vec<_> = objects
        .iter()
        .filter_map(|object| Some((object, source_of(unit, object, parameters)?)))
        .collect();
    let written = parameters
        .iter()
        .zip(&by_value)
        .filter(|(object, _)| object.writes > 0 && object.obstacle.is_none());
    let written: Vec<_> = written.map(|(object, entry)| (object, entry.1.align)).collect();
    if elided.is_empty() && written.is_empty() {
        return false;
    }

    let old_entry = std::mem::take(unit.body.instructions_mut(entry));
    let mut builder = Builder::new(unit.body, entry);
    let mut stand_ins = vec![None; survey.objects.len()];
    for (object, (base, offset)) in elided {
        let source = builder.offset(base, offset);
        let source = builder.cast(CastOp::AddrSpaceCast, source, builder.body[object.address].ty);
        stand_ins[survey.place(object.address).map_or(0, |place| place.object as usize)] =
            Some(source);
    }
    for &(object, align) in &written {
        stand_ins[survey.place(object.address).map_or(0, |place| place.object as usize)] =
            Some(copy_of(&mut builder, object, align));
    }
    let prologue = std::mem::replace(unit.body.instructions_mut(entry), old_entry);
    for block in (0..unit.body.block_count()).map(Block::new) {
        let mut instructions = std::mem::take(unit.body.instructions_mut(block));
        instructions.retain(|&value| redirect(unit, &survey, &stand_ins, by_value.len(), value));
        *unit.body.instructions_mut(block) = instructions;
    }
    unit.body.instructions_mut(entry).splice(..0, prologue);
    true
}

/// Puts the stand-ins into the operands of an instruction, and says whether it stays.
fn redirect(
    unit: &mut Unit,
    survey: &Survey,
    stand_ins: &[Option<Value>],
    parameters: usize,
    value: Value,
) -> bool {
    let body = &mut *unit.body;
    let is_elided = |address| {
        survey.place(address).is_some_and(|place| {
            place.object as usize >= parameters && stand_ins[place.object as usize].is_some()
        })
    };
    if let Op::MemCopy { .. } | Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) =
        body[value].op
        && is_elided(body.operands(value)[0])
    {
        return false;
    }
    for operand in body.operands_mut(value) {
        let object = survey.place(*operand).map(|place| place.object as usize);
        let object = object.filter(|&object| survey.objects[object].address == *operand);
        *operand = object.and_then(|object| stand_ins[object]).unwrap_or(*operand);
    }
    true
}

/// The unchanging memory that all of `object` is a copy of.
fn source_of(
    unit: &Unit,
    object: &StackObject,
    parameters: &[StackObject],
) -> Option<(Value, i64)> {
    let body = &*unit.body;
    let is_only_accessed =
        |object: &StackObject| object.obstacle.is_none_or(|(worst, _)| worst <= Obstacle::Copied);
    let copy = object.last_write.filter(|_| object.writes == 1 && is_only_accessed(object))?;
    let (Op::MemCopy { .. }, Op::Alloca { align, .. }, &[destination, source, length]) =
        (body[copy].op, body[object.address].op, body.operands(copy))
    else {
        return None;
    };
    let (base, offset) = split_constant_offset(body, source);
    let is_unchanging = match body[base].op {
        Op::Address { symbol, .. } => fold::memory::fixed_contents(unit.context, symbol).is_some(),
        _ => parameters
            .iter()
            .any(|other| other.address == base && other.writes == 0 && is_only_accessed(other)),
    };
    let is_whole = destination == object.address && body.as_bits(length) == Some(object.size);
    (is_unchanging
        && is_whole
        && body[destination].ty == Type::PTR
        && is_readable(unit, (source, 0), object.size, align))
    .then_some((base, offset))
}

fn copy_of(builder: &mut Builder, parameter: &StackObject, align: Align) -> Value {
    let copy = builder.plain(
        Op::Alloca { size: parameter.size, align },
        builder.body[parameter.address].ty,
        &[],
    );
    let length = builder.constant(Type::I64, parameter.size);
    let op = Op::MemCopy { destination: align, source: align, may_overlap: false };
    builder.plain(op, Type::VOID, &[copy, parameter.address, length]);
    copy
}
