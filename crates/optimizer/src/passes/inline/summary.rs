//! What callers can learn from a function that has had its turn.

use ptxc_ir::{
    AddressSpace, Body, Context, Effects, EntityRef, Function, FunctionAttributes as Attributes,
    Intrinsic, Linkage, Op, ParameterFlags, Value,
};

use super::call_graph::Node;
use super::{Callee, policy};
use crate::analysis::Object;
use crate::analysis::survey::Survey;
use crate::fold::memory::fixed_contents;
use crate::unit::Unit;

#[derive(Default)]
pub(super) struct Summary {
    size: Option<u32>,
    unused_parameters: u64,
    uncaptured_parameters: Vec<usize>,
    gained: Attributes,
    lost: Attributes,
}

/// How far the memory lies that an instruction touches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// Nothing that a caller can see change.
    Frame,
    Arguments,
    Anywhere,
}

fn reach(context: &Context, body: &Body, value: Value, effects: Effects) -> Reach {
    let operands = body.operands(value);
    let addresses = match body[value].op {
        _ if !effects.intersects(Effects::READS_MEMORY | Effects::WRITES_MEMORY) => &[],
        _ if !effects.contains(Effects::ARGUMENT_MEMORY_ONLY) => return Reach::Anywhere,
        Op::Load(_) | Op::Store(_) | Op::MemSet(_) => &operands[..1],
        Op::MemCopy { .. } => &operands[..2],
        Op::Call(_) => &operands[1..],
        _ => return Reach::Anywhere,
    };
    let of = |&address: &Value| match Object::of(body, address) {
        Object::Stack(_) => Reach::Frame,
        Object::Symbol(id) if fixed_contents(context, id).is_some() => Reach::Frame,
        Object::Symbol(id) if context.symbol_space(id) == AddressSpace::CONSTANT => Reach::Frame,
        Object::Parameter(_) if body[address].ty.is_scalar() => Reach::Arguments,
        _ => Reach::Anywhere,
    };
    let pointers = addresses.iter().filter(|&&address| body[address].ty.has_ptr_lanes());
    pointers.map(of).max().unwrap_or(Reach::Frame)
}

impl Summary {
    pub fn of(unit: &mut Unit, node: &Node) -> Self {
        let size = policy::size(unit.body).filter(|_| !node.closes_cycle);
        let mut summary = Self { size, ..Self::default() };
        let linkage = unit.context.symbols[unit.id].linkage;
        if unit.may_optimize() && !linkage.is_interposable() {
            summary.find_uncaptured_parameters(unit);
        }
        // Another copy of an ODR function may still do what this one has optimised away.
        if unit.may_optimize() && matches!(linkage, Linkage::Internal | Linkage::External) {
            summary.find_effects(unit, node.is_recursive);
            summary.find_unused_parameters(unit);
        }
        summary
    }

    pub fn apply(self, function: &mut Function) -> Callee {
        function.attributes = (function.attributes | self.gained) - self.lost;
        for index in self.uncaptured_parameters {
            let count = function.parameters.len().max(index + 1);
            function.parameters.resize(count, Default::default());
            function.parameters[index].flags |= ParameterFlags::NO_CAPTURE;
        }
        Callee::Finished { size: self.size, unused_parameters: self.unused_parameters }
    }

    fn find_effects(&mut self, unit: &mut Unit, is_recursive: bool) {
        let may_loop = is_recursive || unit.flow().has_cycles();
        let (context, body) = (unit.context, &*unit.body);
        let (mut effects, mut returns) = (Effects::empty(), false);
        let mut only_arguments = true;
        for value in body.all_instructions() {
            match body[value].op {
                Op::Return => returns = true,
                Op::Intrinsic(
                    Intrinsic::Assume | Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd,
                ) => {}
                op if op.is_terminator() => {}
                _ => {
                    let own = context.effects(body, value);
                    match reach(context, body, value, own) {
                        Reach::Frame => {
                            effects |= own - Effects::READS_MEMORY - Effects::WRITES_MEMORY
                        }
                        reach => {
                            effects |= own;
                            only_arguments &= reach == Reach::Arguments;
                        }
                    }
                }
            }
        }
        let passed = &context.signature(unit.function.signature).parameters;
        // The call itself reads what it passes by value.
        let reads = effects.contains(Effects::READS_MEMORY)
            || passed.iter().any(|entry| entry.by_value.is_some());
        let is_quiet = !effects.intersects(Effects::SIDE_EFFECTS | Effects::NO_RETURN);
        self.gained.set(Attributes::NO_READS, is_quiet && !reads);
        self.gained
            .set(Attributes::NO_WRITES, is_quiet && !effects.contains(Effects::WRITES_MEMORY));
        self.gained.set(Attributes::WILL_RETURN, is_quiet && returns && !may_loop);
        self.gained.set(Attributes::ARGUMENT_MEMORY_ONLY, is_quiet && only_arguments);
        self.lost.set(Attributes::CONVERGENT, !effects.contains(Effects::CONVERGENT));
    }

    fn find_unused_parameters(&mut self, unit: &Unit) {
        let (context, body) = (unit.context, &*unit.body);
        let passed = &context.signature(unit.function.signature).parameters;
        let is_plain =
            |index: &usize| passed.get(*index).is_some_and(|entry| entry.by_value.is_none());
        self.unused_parameters = (0..64).filter(is_plain).fold(0, |mask, index| mask | 1 << index);
        for user in body.all_instructions() {
            body.visit_operands(user, |operand| {
                self.unused_parameters &= !1u64.unbounded_shl(operand.index() as u32);
            });
            if self.unused_parameters == 0 {
                break;
            }
        }
    }

    fn find_uncaptured_parameters(&mut self, unit: &mut Unit) {
        let flow = unit.flow();
        let (context, body) = (unit.context, &*unit.body);
        let pointers = body.parameters().filter(|&value| body[value].ty.address_space().is_some());
        let pointers: Vec<_> = pointers.map(|value| (value, 0)).collect();
        if !pointers.is_empty() {
            let survey = Survey::new(context, body, &flow, &pointers);
            let uncaptured =
                survey.objects[..pointers.len()].iter().filter(|object| !object.is_captured);
            self.uncaptured_parameters = uncaptured.map(|object| object.address.index()).collect();
        }
    }
}
