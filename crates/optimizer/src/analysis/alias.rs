//! Whether two accesses can touch the same memory.

use ptxc_ir::{
    AbiType, AddressSpace, Body, Context, Effects, EntityRef, EntitySet, Function, Op,
    ParameterFlags, SymbolId, Value,
};

use super::{Object, Pointer};
use crate::unit::Unit;

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub pointer: Pointer,
    /// `None` for anywhere in the object, before the pointer as well.
    pub size: Option<u64>,
    /// The load or store whose hints apply.
    pub access: Option<Value>,
    /// Whether it is compared only with accesses in its own trip of every loop.
    pub in_one_trip: bool,
}

impl Region {
    /// What a load reads or a store writes.
    pub fn accessed_by(context: &Context, body: &Body, access: Value) -> Self {
        let operands = body.operands(access);
        let ty = body[operands.get(1).copied().unwrap_or(access)].ty;
        let (pointer, size) = (Pointer::of(body, operands[0]), Some(context.types.store_size(ty)));
        Self { pointer, size, access: Some(access), in_one_trip: false }
    }

    /// The same, for questions that cross no back edge.
    pub fn in_one_trip(self) -> Self {
        Self { in_one_trip: true, ..self }
    }
}

/// Answers for one function. They compare values as they are in one iteration of any loop.
pub(crate) struct Aliases<'a> {
    context: &'a Context,
    function: &'a Function,
    /// The stack objects that are reached only through the operands of an instruction.
    private: EntitySet<Value>,
}

impl<'a> Aliases<'a> {
    pub fn new(unit: &mut Unit<'a>) -> Self {
        Self { context: unit.context, function: unit.function, private: private_objects(unit) }
    }

    /// Whether `instruction` can change what a thread reads from `region`.
    pub fn may_write(&self, body: &Body, instruction: Value, region: &Region) -> bool {
        self.may_access(body, instruction, Effects::WRITES_MEMORY, region)
            && !self.is_constant(&region.pointer)
    }

    /// The same for a plain store to `written`.
    pub fn may_change(&self, body: &Body, written: &Region, region: &Region) -> bool {
        self.may_overlap(body, written, region) && !self.is_constant(&region.pointer)
    }

    /// Whether `instruction` can read `region`, or let another thread do so.
    pub fn may_read(&self, body: &Body, instruction: Value, region: &Region) -> bool {
        self.may_access(body, instruction, Effects::READS_MEMORY, region)
    }

    fn may_access(&self, body: &Body, instruction: Value, how: Effects, region: &Region) -> bool {
        let effects = self.context.effects(body, instruction);
        if !effects.contains(how) {
            return false;
        }
        if !effects.contains(Effects::ARGUMENT_MEMORY_ONLY)
            && !self.is_private(region.pointer.object)
        {
            return true;
        }
        let operands = body.operands(instruction);
        let touches = |address: Value, size| {
            let pointer = Pointer::of(body, address);
            self.may_overlap(
                body,
                &Region { pointer, size, access: None, in_one_trip: false },
                region,
            )
        };
        match body[instruction].op {
            Op::Load(_) | Op::Store(_) => self.may_overlap(
                body,
                &Region::accessed_by(self.context, body, instruction),
                region,
            ),
            Op::MemCopy { .. } | Op::MemSet(_) => {
                let size = body.as_bits(operands[2]);
                let side = usize::from(how == Effects::READS_MEMORY);
                !body[operands[side]].ty.has_ptr_lanes() || touches(operands[side], size)
            }
            op => operands.iter().skip(matches!(op, Op::Call(_)).into()).any(|&operand| {
                let ty = body[operand].ty;
                ty.has_ptr_lanes() && (ty.is_vector() || touches(operand, None))
            }),
        }
    }

    fn may_overlap(&self, body: &Body, a: &Region, b: &Region) -> bool {
        if let (Some(distance), Some(a_size), Some(b_size)) =
            (a.pointer.distance_to(&b.pointer), a.size, b.size)
        {
            return distance.unsigned_abs() < if distance >= 0 { a_size } else { b_size };
        }
        let is_before = |a: &Region, b: &Region| {
            a.size
                .zip(b.size)
                .is_some_and(|(size, _)| a.pointer.ends_before(body, size, &b.pointer))
        };
        if is_before(a, b) || is_before(b, a) {
            return false;
        }
        if a.access
            .zip(b.access)
            .is_some_and(|pair| body.hints.are_apart(pair.0, pair.1, b.in_one_trip))
        {
            return false;
        }
        let (a, b) = (&a.pointer, &b.pointer);
        !(spaces_are_apart(self.space(a), self.space(b))
            || self.objects_are_apart(a.object, b.object)
            || self.objects_are_apart(b.object, a.object))
    }

    /// Whether nothing writes there while a kernel runs.
    pub fn is_constant(&self, pointer: &Pointer) -> bool {
        let variable = |id: SymbolId| self.context.symbols[id].as_variable();
        self.space(pointer) == AddressSpace::CONSTANT
            || matches!(pointer.object, Object::Symbol(id) if variable(id).is_some_and(|v| v.constant))
    }

    pub fn is_private(&self, object: Object) -> bool {
        matches!(object, Object::Stack(value) if self.private.contains(value))
    }

    fn space(&self, pointer: &Pointer) -> AddressSpace {
        match pointer.object {
            _ if pointer.space != AddressSpace::GENERIC => pointer.space,
            Object::Stack(_) => AddressSpace::LOCAL,
            Object::Symbol(id) => self.context.symbol_space(id),
            Object::Parameter(value) => match self.parameter(value).ty.address_space() {
                Some(AddressSpace::GENERIC)
                    if self.function.is_kernel() && !self.is_by_value(value) =>
                {
                    AddressSpace::GLOBAL
                }
                stated => stated.unwrap_or_default(),
            },
            _ => AddressSpace::GENERIC,
        }
    }

    fn parameter(&self, parameter: Value) -> &AbiType {
        &self.context.signature(self.function.signature).parameters[parameter.index()]
    }

    fn is_by_value(&self, parameter: Value) -> bool {
        self.parameter(parameter).by_value.is_some()
    }

    /// The reasons that `a` gives; the caller also asks the other way round.
    fn objects_are_apart(&self, a: Object, b: Object) -> bool {
        match (a, b) {
            _ if a == b => false,
            (_, Object::Unknown) => false,
            (_, Object::Escaped) => self.is_private(a),
            (Object::Stack(_), _) => true,
            (Object::Parameter(value), _) => {
                self.function.parameter(value.index()).flags.contains(ParameterFlags::NO_ALIAS)
                    || self.is_by_value(value)
            }
            (Object::Symbol(a), Object::Symbol(b)) => {
                let [a, b] = [a, b].map(|id| self.context.symbols[id].as_variable());
                // All shared arrays that are only declared, or have no size, are the same memory.
                let is_dynamic = |variable: &ptxc_ir::Variable| {
                    variable.space == AddressSpace::SHARED
                        && (variable.initializer.is_none()
                            || self.context.types.size(variable.ty) == 0)
                };
                a.zip(b).is_some_and(|(a, b)| !(is_dynamic(a) && is_dynamic(b)))
            }
            _ => false,
        }
    }
}

fn spaces_are_apart(a: AddressSpace, b: AddressSpace) -> bool {
    let memory = |space| match space {
        AddressSpace::GLOBAL | AddressSpace::SHARED | AddressSpace::LOCAL => Some(space),
        AddressSpace::SHARED_CLUSTER => Some(AddressSpace::SHARED),
        _ => None,
    };
    memory(a).zip(memory(b)).is_some_and(|(a, b)| a != b)
}

fn private_objects(unit: &mut Unit) -> EntitySet<Value> {
    let mut private = EntitySet::new();
    if unit.has_stack_objects() {
        let survey = unit.survey();
        private.extend(
            survey.objects.iter().filter(|object| !object.is_captured).map(|object| object.address),
        );
    }
    private
}
