//! Says why each stack object that is left stays in local memory.

use ptxc_ir::{Diagnostic, Op, Severity, Value};

use crate::analysis::survey::{OBJECT_BYTES, Obstacle, Survey};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "remarks", run };

fn run(unit: &mut Unit) -> bool {
    if !unit.options.remarks {
        return false;
    }
    let flow = unit.flow();
    let body = &*unit.body;
    let survey = Survey::new(unit.context, body, &flow, &[]);
    let name = unit.context.symbols[unit.id].name.escape_debug();
    let mut remarks = Vec::new();
    for value in body.all_instructions() {
        let Op::Alloca { size, .. } = body[value].op else { continue };
        let object = survey.place(value).map(|place| &survey.objects[place.object as usize]);
        let (what, why) = match object.map(|object| object.obstacle) {
            None => ("an object".to_owned(), "it is allocated while the function runs".to_owned()),
            Some(Some(obstacle)) if unit.may_optimize() => {
                (format!("an object of {size} bytes"), reason(unit, obstacle))
            }
            Some(_) => {
                (format!("an object of {size} bytes"), "the function is not optimised".to_owned())
            }
        };
        let message = format!("in `@{name}`, {what} stays in local memory because {why}");
        remarks.push(Diagnostic::new(Severity::Remark, body.location(value).position, message));
    }
    unit.diagnostics.append(&mut remarks);
    false
}

fn reason(unit: &Unit, (obstacle, cause): (Obstacle, Value)) -> String {
    let body = &*unit.body;
    let reason = match (obstacle, body.direct_callee(cause)) {
        (Obstacle::Copied | Obstacle::Lent | Obstacle::Passed, Some(callee)) => {
            format!(
                "its address is passed to `@{}`, which is not inlined",
                unit.context.symbols[callee].name.escape_debug()
            )
        }
        (Obstacle::Copied | Obstacle::Lent | Obstacle::Passed, None) => {
            "its address is passed to an indirect call, an intrinsic or inline assembly".into()
        }
        (Obstacle::TooLarge, _) => {
            format!("it is too large for registers (at most {OBJECT_BYTES} bytes are tried)")
        }
        (Obstacle::VariableOffset, _) => {
            "it is accessed at an offset or with a length that is not constant".into()
        }
        (Obstacle::Volatile, _) => "an access to it is volatile or atomic".into(),
        (Obstacle::Compared, _) => "its address is compared".into(),
        (Obstacle::Merged, _) => {
            "a pointer chooses between addresses in it, or steps through it".into()
        }
        (Obstacle::Stored, _) => "its address is stored in memory".into(),
        (Obstacle::Escapes, _) => format!("`{}` takes its address", body[cause].op.name()),
    };
    match body.location(cause).line {
        0 => reason,
        line => format!("{reason} (line {line})"),
    }
}
