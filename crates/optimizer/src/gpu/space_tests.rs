//! Answers `llvm.nvvm.isspacep.*` for pointers whose space is known, in time for the paths that
//! this rules out to be removed.

use ptxc_intrinsics::Meaning;
use ptxc_ir::{AddressSpace, Body, Context, Op, Type, Value};

use super::origins::Origins;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "space-tests", run };

fn run(unit: &mut Unit) -> bool {
    let (context, body) = (unit.context, &*unit.body);
    if !context.all_nvvm().any(|(_, row)| row.meaning().and_then(tested_space).is_some()) {
        return false;
    }
    let tests: Vec<_> = body
        .all_instructions()
        .filter_map(|value| Some((value, asked_space(context, body, value)?)))
        .collect();
    if tests.is_empty() {
        return false;
    }
    let flow = unit.flow();
    let body = &mut *unit.body;
    let origins = Origins::new(context, unit.function, body, flow.graph.order());
    let mut changed = false;
    for (test, asked) in tests {
        // Constant memory lies inside the global window, and a cluster's may be this block's.
        if let Some(space @ (AddressSpace::GLOBAL | AddressSpace::SHARED | AddressSpace::LOCAL)) =
            origins.specific_space(body, body.operands(test)[0])
        {
            let answer = body.bits(Type::I1, (space == asked).into());
            body.replace(test, answer);
            changed = true;
        }
    }
    body.resolve_aliases();
    changed
}

fn asked_space(context: &Context, body: &Body, value: Value) -> Option<AddressSpace> {
    let (Op::Nvvm(id, _), Type::I1) = (body[value].op, body[value].ty) else { return None };
    tested_space(context.nvvm(id).meaning()?)
}

fn tested_space(meaning: Meaning) -> Option<AddressSpace> {
    match meaning {
        Meaning::IsGlobal => Some(AddressSpace::GLOBAL),
        Meaning::IsShared => Some(AddressSpace::SHARED),
        Meaning::IsLocal => Some(AddressSpace::LOCAL),
        _ => None,
    }
}
