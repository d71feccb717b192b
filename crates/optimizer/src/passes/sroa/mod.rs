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
use crate::duplicate::Detached;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "sroa", run: promote };

/// How many levels of pointers to pointers one run gets through.
const ROUNDS: usize = 8;

/// For a pass that has sent values through the stack.
pub(crate) fn run(unit: &mut Unit) -> bool {
    unit.uses_changed();
    promote(unit)
}

/// The same for one that has only detached blocks, which spares a look at the other objects.
pub(crate) fn restore(unit: &mut Unit, detached: Detached) {
    let flow = unit.flow();
    promote_once(unit, &mut Survey::of_detached(unit.context, unit.body, &flow, detached));
}

fn promote(unit: &mut Unit) -> bool {
    let mut changed = false;
    for _ in 0..ROUNDS {
        if !unit.has_stack_objects() || !promotes_any(&unit.survey()) {
            break;
        }
        let mut survey = unit.take_survey();
        if !promote_once(unit, &mut survey) {
            break;
        }
        changed = true;
        if !survey.frees_an_address(unit.body) {
            break;
        }
    }
    changed
}

fn promote_once(unit: &mut Unit, survey: &mut Survey) -> bool {
    let flow = unit.flow();
    let slots = slots::Slots::new(unit.context, unit.body, survey);
    let phis = phis::place(unit.body, &flow, survey, &slots);
    let changes = promotes_any(survey);
    if changes {
        rename::run(unit, &flow, survey, &slots, &phis);
    }
    changes
}

fn promotes_any(survey: &Survey) -> bool {
    survey.objects.iter().any(StackObject::is_promoted)
}
