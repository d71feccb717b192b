//! In a debug build, stops describing variables by their addresses, since optimised code does not
//! keep that memory current. A stack object that is only loaded and stored is described by the
//! values that are stored in it, and any other variable has no location.

use ptxc_ir::{Block, Body, EntityRef, Flags, Intrinsic, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "track-variables", run };

/// With more variables in one object, its stores would be followed by too many records.
const VARIABLES_PER_OBJECT: usize = 8;

fn run(unit: &mut Unit) -> bool {
    let (debug, body) = (&unit.context.debug, &mut *unit.body);
    if debug.units.is_empty() {
        return false;
    }
    let is_declaration =
        |&value: &Value| matches!(body[value].op, Op::Bind { is_address: true, .. });
    let declarations: Vec<_> = body.all_instructions().filter(is_declaration).collect();
    let mut objects = FxHashMap::<Value, Vec<Value>>::default();
    for &declaration in &declarations {
        let Op::Bind { variable, expression, .. } = body[declaration].op else { continue };
        let address = body.operands(declaration)[0];
        if matches!(body[address].op, Op::Alloca { .. }) && debug.expression(expression).is_plain()
        {
            objects.entry(address).or_default().push(declaration);
        }
        body[declaration].op = Op::Bind { variable, expression, is_address: false };
        body.operands_mut(declaration)[0] = body.constant(Op::Poison, Type::I32);
    }
    objects.retain(|_, variables| variables.len() <= VARIABLES_PER_OBJECT);
    for value in body.all_instructions() {
        for (index, operand) in body.operands(value).iter().enumerate() {
            if !is_visible_access(body[value].op, index) {
                objects.remove(operand);
            }
        }
    }
    if !objects.is_empty() {
        follow_stores(body, &objects);
    }
    !declarations.is_empty()
}

fn is_visible_access(op: Op, operand: usize) -> bool {
    use Intrinsic::{LifetimeEnd, LifetimeStart};
    operand == 0
        && matches!(op, Op::Load(_) | Op::Store(_) | Op::Intrinsic(LifetimeStart | LifetimeEnd))
}

/// Each store takes the place of the declaration, which may come after the first.
fn follow_stores(body: &mut Body, objects: &FxHashMap<Value, Vec<Value>>) {
    let replaced: rustc_hash::FxHashSet<_> = objects.values().flatten().collect();
    for block in (0..body.block_count()).map(Block::new) {
        for value in std::mem::take(body.instructions_mut(block)) {
            if !replaced.contains(&value) {
                body.instructions_mut(block).push(value);
            }
            let (Op::Store(_), &[address, stored]) = (body[value].op, body.operands(value)) else {
                continue;
            };
            for &declaration in objects.get(&address).into_iter().flatten() {
                let (op, location) = (body[declaration].op, body.location(declaration));
                let record = body.create(op, Type::VOID, Flags::empty(), &[stored], location);
                body.instructions_mut(block).push(record);
            }
        }
    }
}
