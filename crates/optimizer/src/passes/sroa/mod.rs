//! Turns stack objects into values.
//!
//! An object whose accesses all have constant offsets is cut at each of their ends. Each piece is a
//! slot, and the slots are put into SSA form in one walk down the dominator tree. An object that is
//! never read has no slots at all.

mod bytes;
mod phis;
mod rename;
mod slots;

use crate::analysis::survey::{StackObject, Survey};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "sroa", run: promote };

/// How many levels of pointers to pointers one run gets through.
const ROUNDS: usize = 8;

/// For a pass that has sent values through the stack.
pub(crate) fn run(unit: &mut Unit) -> bool {
    unit.uses_changed();
    promote(unit)
}

fn promote(unit: &mut Unit) -> bool {
    let promotes_any = |survey: &Survey| survey.objects.iter().any(StackObject::is_promoted);
    let mut changed = false;
    for _ in 0..ROUNDS {
        if !unit.has_stack_objects() || !promotes_any(&unit.survey()) {
            break;
        }
        let (flow, mut survey) = (unit.flow(), unit.take_survey());
        let slots = slots::Slots::new(unit.context, unit.body, &mut survey);
        let phis = phis::place(unit.body, &flow, &mut survey, &slots);
        if !promotes_any(&survey) {
            break;
        }
        changed = true;
        rename::run(unit, &flow, &survey, &slots, &phis);
        if !survey.frees_an_address(unit.body) {
            break;
        }
    }
    changed
}
