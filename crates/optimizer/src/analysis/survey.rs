//! How each stack object, and on request each pointer parameter, is used.

use ptxc_ir::{
    Block, Body, CastOp, Context, EntityRef, Flags, Intrinsic, Op, ParameterFlags, Type, Value,
};

use crate::duplicate::Detached;
use crate::unit::Flow;

/// The largest object that becomes values, in bytes.
pub(crate) const OBJECT_BYTES: u64 = 4096;
/// The largest scalar or vector that is cut up.
const VALUE_BYTES: u64 = 1024;

/// What keeps an object in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    TooLarge,
    VariableOffset,
    /// Passed by value, which reads it where it is.
    Copied,
    /// From here on, the object matters even if no load reads it.
    Volatile,
    Compared,
    /// Passed to a function that does not keep it.
    Lent,
    Merged,
    Stored,
    Passed,
    Escapes,
}

#[derive(Clone)]
pub(crate) struct StackObject {
    /// The `alloca` or the parameter.
    pub address: Value,
    pub is_parameter: bool,
    pub size: u64,
    /// The worst one, with the instruction that it comes from.
    pub obstacle: Option<(Obstacle, Value)>,
    pub is_read: bool,
    /// How many instructions write it directly, and the last of them.
    pub writes: u32,
    pub last_write: Option<Value>,
    /// Whether its address may be kept, so that something can reach it by another way.
    pub is_captured: bool,
    /// How many leading bytes no access with a variable offset or length can reach.
    pub fixed_bytes: u64,
    /// Whether an access lies wholly past its end.
    pub reaches_outside: bool,
    pub shape: Shape,
}

/// The types that an object is accessed with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Unused,
    /// Always this scalar or vector, at the start.
    Uniform(Type),
    Mixed,
}

impl StackObject {
    pub fn is_promoted(&self) -> bool {
        !self.is_parameter
            && self
                .obstacle
                .is_none_or(|(obstacle, _)| !self.is_read && obstacle < Obstacle::Volatile)
    }

    pub fn obstruct(&mut self, obstacle: Obstacle, cause: Value) {
        self.is_captured |= obstacle > Obstacle::Lent;
        self.is_read |= obstacle == Obstacle::Copied;
        if self.obstacle.is_none_or(|(worst, _)| worst < obstacle) {
            self.obstacle = Some((obstacle, cause));
        }
    }
}

/// Where in a stack object an address points.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub object: u32,
    /// [`Place::VARIABLE`] unless it is a constant.
    pub offset: i32,
}

impl Place {
    const VARIABLE: i32 = i32::MIN;
    const NONE: Self = Self { object: u32::MAX, offset: 0 };

    pub fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.saturating_add(bytes as i32), ..self }
    }
}

/// One side of a load, store, copy, fill or lifetime marker.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Access {
    pub instruction: Value,
    pub block: Block,
    pub place: Place,
    pub size: u64,
    pub is_write: bool,
}

#[derive(Clone)]
pub(crate) struct Survey {
    pub objects: Vec<StackObject>,
    /// In dominator preorder; the source of a copy comes before its destination.
    pub accesses: Vec<Access>,
    places: Vec<Place>,
    /// The addresses that stores take as their value, with where those stores go.
    stored_addresses: Vec<Value>,
}

impl Survey {
    /// `parameters`, with their sizes, become the first objects.
    pub fn new(context: &Context, body: &Body, flow: &Flow, parameters: &[(Value, u64)]) -> Self {
        Self::of_those(context, body, flow, parameters, |_| true)
    }

    /// Only the objects that [`detach`](crate::duplicate::detach) has made.
    pub fn of_detached(context: &Context, body: &Body, flow: &Flow, detached: Detached) -> Self {
        Self::of_those(context, body, flow, &[], |value| detached.is_newer(value))
    }

    fn of_those(
        context: &Context,
        body: &Body,
        flow: &Flow,
        parameters: &[(Value, u64)],
        is_surveyed: impl Fn(Value) -> bool,
    ) -> Self {
        let instructions =
            |block| body.instructions(block).iter().copied().filter(|&value| is_surveyed(value));
        let places = vec![Place::NONE; body.value_count()];
        let mut survey = Self {
            objects: Vec::new(),
            accesses: Vec::new(),
            places,
            stored_addresses: Vec::new(),
        };
        parameters.iter().for_each(|&(parameter, size)| survey.add_object(parameter, size));
        survey.objects.iter_mut().for_each(|object| object.is_parameter = true);
        for value in instructions(body.entry()) {
            if let Op::Alloca { size, .. } = body[value].op
                && body.operands(value).is_empty()
            {
                survey.add_object(value, size);
            }
        }
        for &block in flow.dominators().preorder() {
            for value in instructions(block) {
                if body
                    .any_operand(value, |operand| survey.places[operand.index()].object != u32::MAX)
                {
                    survey.visit(context, body, block, value);
                }
            }
        }
        // The walk came to these phis before it came to their operands.
        for &block in flow.graph.order().iter().filter(|&&block| flow.is_cycle_header(block)) {
            body.phis(block)
                .iter()
                .for_each(|&phi| survey.obstruct(body.operands(phi), Obstacle::Merged, phi));
        }
        survey
    }

    /// Whether both know the same of each object's accesses. New flags may narrow its fixed bytes.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let gist = |object: &StackObject| (object.address, object.obstacle, object.is_captured);
        self.objects.iter().map(gist).eq(other.objects.iter().map(gist))
            && self.accesses == other.accesses
    }

    #[inline]
    pub fn place(&self, address: Value) -> Option<Place> {
        self.places.get(address.index()).copied().filter(|place| place.object != u32::MAX)
    }

    /// Like [`Survey::place`], for objects that become values.
    #[inline]
    pub fn promoted_place(&self, address: Value) -> Option<Place> {
        self.place(address).filter(|place| self.objects[place.object as usize].is_promoted())
    }

    /// Whether the address of an object was stored in one that has become values since.
    pub fn frees_an_address(&self, body: &Body) -> bool {
        self.stored_addresses
            .iter()
            .any(|&store| self.promoted_place(body.operands(store)[0]).is_some())
    }

    fn add_object(&mut self, alloca: Value, size: u64) {
        self.places[alloca.index()] = Place { object: self.objects.len() as u32, offset: 0 };
        let obstacle = (size > OBJECT_BYTES).then_some((Obstacle::TooLarge, alloca));
        self.objects.push(StackObject {
            address: alloca,
            is_parameter: false,
            size,
            obstacle,
            is_read: false,
            writes: 0,
            last_write: None,
            is_captured: false,
            fixed_bytes: size,
            reaches_outside: false,
            shape: Shape::Unused,
        });
    }

    #[inline(never)]
    fn visit(&mut self, context: &Context, body: &Body, block: Block, value: Value) {
        let (node, operands) = (&body[value], body.operands(value));
        let access = |is_write, size| Access {
            instruction: value,
            block,
            place: Place::NONE,
            size,
            is_write,
        };
        let is_volatile = node.flags.contains(Flags::VOLATILE);
        match node.op {
            Op::PtrAdd { scale } if node.ty.is_scalar() => {
                let base = self.places[operands[0].index()];
                let offset = body
                    .as_signed(operands[1])
                    .filter(|_| base.offset != Place::VARIABLE)
                    .and_then(|steps| {
                        i32::try_from(
                            i128::from(steps) * i128::from(scale) + i128::from(base.offset),
                        )
                        .ok()
                    });
                if offset.is_none() {
                    let is_forward = node.flags.contains(Flags::NO_UNSIGNED_WRAP)
                        || body.as_signed(operands[1]).is_some_and(|steps| steps >= 0);
                    self.vary_from(if is_forward { base } else { Place { offset: 0, ..base } });
                }
                self.places[value.index()] =
                    Place { offset: offset.unwrap_or(Place::VARIABLE), ..base };
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                self.places[value.index()] = self.places[operands[0].index()]
            }
            Op::Load(how) | Op::Store(how) => {
                let stored = operands.get(1).copied();
                if stored.is_some_and(|stored| self.place(stored).is_some()) {
                    self.obstruct(&operands[1..], Obstacle::Stored, value);
                    self.stored_addresses.push(value);
                }
                let ty = body[stored.unwrap_or(value)].ty;
                let size = context.types.store_size(ty);
                if is_volatile || how.is_atomic() {
                    self.obstruct(&operands[..1], Obstacle::Volatile, value);
                } else if size > VALUE_BYTES && !ty.is_aggregate() {
                    self.obstruct(&operands[..1], Obstacle::TooLarge, value);
                }
                self.add_access(operands[0], access(stored.is_some(), size), Some(ty));
            }
            Op::MemCopy { .. } | Op::MemSet(_) => {
                let size = body.as_bits(operands[2]);
                if is_volatile {
                    self.obstruct(operands, Obstacle::Volatile, value);
                } else if size.is_none() {
                    self.obstruct(operands, Obstacle::VariableOffset, value);
                    for &operand in operands {
                        self.place(operand).into_iter().for_each(|place| self.vary_from(place));
                    }
                }
                self.add_access(operands[1], access(false, size.unwrap_or(0)), Some(Type::VOID));
                self.add_access(operands[0], access(true, size.unwrap_or(0)), Some(Type::VOID));
            }
            Op::Intrinsic(Intrinsic::LifetimeStart) => {
                let place = self.places[operands[0].index()];
                if place.offset == 0 {
                    self.add_access(
                        operands[0],
                        access(true, self.objects[place.object as usize].size),
                        None,
                    );
                }
            }
            Op::Alloca { .. } | Op::Intrinsic(Intrinsic::LifetimeEnd) => {}
            Op::ICmp(_) => self.obstruct(operands, Obstacle::Compared, value),
            Op::Phi(_) | Op::Select => self.obstruct(operands, Obstacle::Merged, value),
            Op::Call(_) => {
                for index in 0..operands.len() {
                    let obstacle = match index.checked_sub(1) {
                        Some(argument) if is_passed_by_value(context, body, value, argument) => {
                            Obstacle::Copied
                        }
                        Some(argument) if is_only_lent(context, body, value, argument) => {
                            Obstacle::Lent
                        }
                        _ => Obstacle::Passed,
                    };
                    self.obstruct(&operands[index..=index], obstacle, value);
                }
            }
            Op::Asm(_) | Op::Nvvm(..) => self.obstruct(operands, Obstacle::Passed, value),
            _ => self.obstruct(operands, Obstacle::Escapes, value),
        }
    }

    /// `ty` is `void` for raw bytes, and `None` for a lifetime marker.
    fn add_access(&mut self, address: Value, access: Access, ty: Option<Type>) {
        let Some(place) = self.place(address) else { return };
        let object = &mut self.objects[place.object as usize];
        object.is_read |= !access.is_write;
        if access.is_write && ty.is_some() {
            (object.writes, object.last_write) = (object.writes + 1, Some(access.instruction));
        }
        let (start, size) = (i128::from(place.offset), i128::from(object.size));
        let end = start + i128::from(access.size);
        if place.offset == Place::VARIABLE || start < 0 || start < size && size < end {
            object.obstruct(Obstacle::VariableOffset, access.instruction);
            return self.vary_from(place);
        }
        // An access past the end never runs. It finds no slots.
        object.reaches_outside |= start >= size;
        if start < size {
            object.shape = match (object.shape, ty) {
                (shape, None) => shape,
                (_, Some(ty)) if start > 0 || !(ty.is_scalar() || ty.is_vector()) => Shape::Mixed,
                (Shape::Unused, Some(ty)) => Shape::Uniform(ty),
                (shape, Some(ty)) => {
                    if shape == Shape::Uniform(ty) {
                        shape
                    } else {
                        Shape::Mixed
                    }
                }
            };
            self.accesses.push(Access { place, ..access });
        }
    }

    /// Notes that anything from `place` on may be accessed. A variable place has been noted before.
    fn vary_from(&mut self, place: Place) {
        let object = &mut self.objects[place.object as usize];
        if place.offset != Place::VARIABLE {
            object.fixed_bytes = object.fixed_bytes.min(place.offset.max(0) as u64);
        }
    }

    fn obstruct(&mut self, operands: &[Value], obstacle: Obstacle, cause: Value) {
        for &operand in operands {
            if let Some(place) = self.place(operand) {
                self.objects[place.object as usize].obstruct(obstacle, cause);
            }
        }
    }
}

fn is_passed_by_value(context: &Context, body: &Body, call: Value, index: usize) -> bool {
    matches!(body[call].op, Op::Call(id) if context.signature(id).parameters[index].by_value.is_some())
}

/// Whether a call lets go of the pointer that is its argument `index` by the time it returns.
fn is_only_lent(context: &Context, body: &Body, call: Value, index: usize) -> bool {
    let callee = body.direct_callee(call).and_then(|id| context.symbols[id].as_function());
    callee.is_some_and(|callee| callee.parameter(index).flags.contains(ParameterFlags::NO_CAPTURE))
}
