//! Splits the fixed fields off a stack object that ends in an array with a variable index, so that
//! they can become values. An iterator over an array is such an object: a position, then the items.

use ptxc_ir::{Align, Builder, Flags, Intrinsic, Op, Value};

use crate::analysis::survey::{Access, Obstacle, StackObject};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "split-objects", run };

fn run(unit: &mut Unit) -> bool {
    if !unit.has_stack_objects() {
        return false;
    }
    let (survey, body) = (unit.survey(), &mut *unit.body);
    let is_splittable = |object: &StackObject| {
        !object.is_parameter && matches!(object.obstacle, Some((Obstacle::VariableOffset, _)))
    };
    let mut cuts: Vec<u64> = survey
        .objects
        .iter()
        .map(|object| if is_splittable(object) { object.fixed_bytes } else { 0 })
        .collect();
    let is_marker =
        |access: &Access| body[access.instruction].op == Op::Intrinsic(Intrinsic::LifetimeStart);
    let mut accesses: Vec<_> = survey.accesses.iter().filter(|access| !is_marker(access)).collect();
    for access in &accesses {
        let (cut, start) = (&mut cuts[access.place.object as usize], access.place.offset as u64);
        if start < *cut && *cut < start + access.size {
            *cut = 0;
        }
    }
    accesses.retain(|access| (access.place.offset as u64) < cuts[access.place.object as usize]);
    if accesses.is_empty() {
        return false;
    }
    let entry = body.entry();
    let old_entry = std::mem::take(body.instructions_mut(entry));
    let mut builder = Builder::new(body, entry);
    let mut heads: Vec<Option<Value>> = vec![None; cuts.len()];
    for access in accesses {
        let (index, instruction) = (access.place.object as usize, access.instruction);
        let whole = builder.body[survey.objects[index].address];
        let align = if let Op::Alloca { align, .. } = whole.op { align } else { Align::ONE };
        let head = *heads[index].get_or_insert_with(|| {
            builder.append(Op::Alloca { size: cuts[index], align }, whole.ty, Flags::empty(), &[])
        });
        let is_source =
            !access.is_write && matches!(builder.body[instruction].op, Op::MemCopy { .. });
        let address = builder.offset(head, access.place.offset.into());
        builder.body.operands_mut(instruction)[usize::from(is_source)] = address;
    }
    body.instructions_mut(entry).extend(old_entry);
    true
}
