//! Where each pointer of a function points: its address space, and whether that memory can change.

use ptxc_ir::{
    AddressSpace, Block, Body, CastOp, Context, EntityRef, EntitySet, Flags, Function,
    FunctionAttributes, Intrinsic, Op, ParameterFlags, SymbolKind, Type, Value,
};

use super::exposure;
use crate::analysis::split_constant_offset;

/// Real code settles in a round for each level of loop nesting. Past this, phis are given up on.
const MOST_ROUNDS: usize = 6;

/// What is known of the memory that a value points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin {
    /// Generic if unknown. `PARAMETER` stands for a kernel's `byval` object.
    pub space: AddressSpace,
    /// Whether the launch never writes it.
    pub read_only: bool,
    /// Whether the address is certain to lie in its object, or just past it. Only then do its
    /// generic and specific forms convert into each other: `cvta` keeps 32 bits.
    pub is_inside: bool,
}

impl Origin {
    const UNKNOWN: Self = Self::writable(AddressSpace::GENERIC);

    const fn writable(space: AddressSpace) -> Self {
        Self { space, read_only: false, is_inside: true }
    }

    /// Whether a cast between the generic and the specific form keeps the address.
    pub fn converts(self) -> bool {
        self.is_inside || self.space == AddressSpace::GLOBAL
    }

    fn meet(self, other: Self) -> Self {
        let space = if self.space == other.space { self.space } else { AddressSpace::GENERIC };
        Self {
            space,
            read_only: self.read_only && other.read_only,
            is_inside: self.is_inside && other.is_inside,
        }
    }
}

/// The origin of every pointer in a body.
pub(super) struct Origins<'a> {
    context: &'a Context,
    function: &'a Function,
    /// The instructions that take or give a pointer, in the order of their blocks.
    pub instructions: Vec<Value>,
    /// `None` for a value that is undefined, or not reached yet.
    origins: Vec<Option<Origin>>,
    /// The pointers that something may be written through.
    written: EntitySet<Value>,
    /// The origin of a pointer that is loaded, or made from an integer.
    stranger: Origin,
}

/// The operands that a pointer instruction takes its target from.
#[inline]
pub(super) fn sources(body: &Body, value: Value) -> &[Value] {
    let operands = body.operands(value);
    match body[value].op {
        _ if body[value].ty.address_space().is_none() => &[],
        Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast) => &operands[..1],
        Op::Select => &operands[1..],
        Op::Phi(_) => operands,
        _ => &[],
    }
}

impl<'a> Origins<'a> {
    /// `order` lists the reachable blocks, each after those that dominate it.
    pub fn new(context: &'a Context, function: &'a Function, body: &Body, order: &[Block]) -> Self {
        let has_pointers = |value: Value| body[value].ty.has_ptr_lanes();
        let mut instructions = Vec::new();
        for &value in order.iter().flat_map(|&block| body.instructions(block)) {
            if has_pointers(value) | body.any_operand(value, has_pointers) {
                instructions.push(value);
            }
        }
        let written = if function.is_kernel() {
            written_pointers(body, &instructions)
        } else {
            EntitySet::new()
        };
        let stranger = Origin::writable(AddressSpace::GLOBAL);
        let mut this =
            Self { context, function, instructions, origins: Vec::new(), written, stranger };
        if exposure::may_pay(function, body, &this.instructions) {
            this.settle(body);
            if !exposure::exposes_other_spaces(context, body, &this) {
                return this;
            }
        }
        this.stranger = Origin::UNKNOWN;
        this.settle(body);
        this
    }

    fn settle(&mut self, body: &Body) {
        self.origins = vec![None; body.value_count()];
        for parameter in body.parameters() {
            self.origins[parameter.index()] = Some(self.of_parameter(body, parameter));
        }
        let is_pointer = |&value: &Value| body[value].ty.address_space().is_some();
        let pointers: Vec<_> = self.instructions.iter().copied().filter(is_pointer).collect();
        let has_phis = pointers.iter().any(|&value| body[value].op.is_phi());
        for round in 1..=MOST_ROUNDS {
            let mut changed = false;
            for &value in &pointers {
                let origin = match body[value].op {
                    Op::Phi(_) if round == MOST_ROUNDS => Some(Origin {
                        is_inside: false,
                        ..Origin::writable(space_of(body[value].ty))
                    }),
                    _ => self.of_instruction(body, value),
                };
                changed |= std::mem::replace(&mut self.origins[value.index()], origin) != origin;
            }
            if !changed || !has_phis {
                break;
            }
        }
    }

    /// `None` for an undefined pointer, which may be taken to point anywhere.
    pub fn get(&self, body: &Body, value: Value) -> Option<Origin> {
        match body[value].op {
            Op::Undef | Op::Poison => None,
            Op::Address { symbol, offset } => Some(match &self.context.symbols[symbol].kind {
                SymbolKind::Variable(variable) if variable.handle.is_none() => {
                    let home = if variable.space == AddressSpace::GENERIC {
                        AddressSpace::GLOBAL
                    } else {
                        variable.space
                    };
                    // An array that is only declared has any length.
                    let size =
                        variable.initializer.as_ref().map(|_| self.context.types.size(variable.ty));
                    let is_inside = offset >= 0 && size.is_none_or(|size| offset as u64 <= size);
                    within(
                        body[value].ty,
                        Origin { space: home, read_only: variable.constant, is_inside },
                    )
                }
                _ => Origin::writable(space_of(body[value].ty)),
            }),
            op if op.is_constant() => Some(Origin::writable(space_of(body[value].ty))),
            _ => self.origins.get(value.index()).copied().unwrap_or(Some(Origin::UNKNOWN)),
        }
    }

    /// The space that a generic pointer is known to point into, if a pointer type can name it.
    pub fn specific_space(&self, body: &Body, value: Value) -> Option<AddressSpace> {
        let space = self.get(body, value)?.space;
        (space != AddressSpace::GENERIC && space != AddressSpace::PARAMETER).then_some(space)
    }

    /// See [`Origin::converts`].
    pub fn converts(&self, body: &Body, value: Value) -> bool {
        self.get(body, value).is_none_or(Origin::converts)
    }

    /// The host can only pass the address of global memory.
    fn of_parameter(&self, body: &Body, parameter: Value) -> Origin {
        let ty = body[parameter].ty;
        if !self.function.is_kernel() {
            return Origin::writable(space_of(ty));
        }
        let flags = self.function.parameter(parameter.index()).flags;
        let only_read = flags.intersects(ParameterFlags::READ_ONLY | ParameterFlags::GRID_CONSTANT)
            || !self.written.contains(parameter);
        if self.context.signature(self.function.signature).parameters[parameter.index()]
            .by_value
            .is_some()
        {
            return within(
                ty,
                Origin { read_only: only_read, ..Origin::writable(AddressSpace::PARAMETER) },
            );
        }
        // ptxas would move an `ld.global.nc` above the wait.
        let read_only = only_read
            && flags.contains(ParameterFlags::NO_ALIAS)
            && !self.function.attributes.contains(FunctionAttributes::WAITS_FOR_GRID);
        within(ty, Origin { read_only, ..Origin::writable(AddressSpace::GLOBAL) })
    }

    fn of_instruction(&self, body: &Body, value: Value) -> Option<Origin> {
        let node = body[value];
        let origin = match (node.op, sources(body, value)) {
            (Op::Alloca { .. }, _) => Origin::writable(AddressSpace::LOCAL),
            (_, []) if self.comes_from_host(body, value) => Origin::writable(AddressSpace::GLOBAL),
            (_, []) if exposure::is_stranger(body, value) => self.stranger,
            (_, []) => Origin::UNKNOWN,
            (_, sources) => {
                sources.iter().filter_map(|&source| self.get(body, source)).reduce(Origin::meet)?
            }
        };
        let is_inside = match node.op {
            Op::PtrAdd { .. } => origin.is_inside && stays_inside(body, value),
            _ => origin.is_inside,
        };
        Some(within(node.ty, Origin { is_inside, ..origin }))
    }

    /// Whether a value is a part of a kernel's arguments.
    fn comes_from_host(&self, body: &Body, mut value: Value) -> bool {
        let is_from_host =
            |origin: Origin| origin.space == AddressSpace::PARAMETER && origin.read_only;
        for _ in 0..4 {
            match body[value].op {
                Op::Parameter(_) => return self.function.is_kernel(),
                Op::Load(_) => {
                    return self.get(body, body.operands(value)[0]).is_some_and(is_from_host);
                }
                Op::ExtractValue(_) | Op::Cast(CastOp::IntToPtr) => value = body.operands(value)[0],
                _ => break,
            }
        }
        false
    }
}

/// Whether a step from an address in an object leads to another one in it.
fn stays_inside(body: &Body, step: Value) -> bool {
    let (base, offset) = split_constant_offset(body, step);
    body[step].flags.contains(Flags::IN_BOUNDS)
        || matches!(body[base].op, Op::Alloca { size, .. } if offset as u64 <= size)
}

fn space_of(ty: Type) -> AddressSpace {
    ty.address_space().unwrap_or_default()
}

/// A type that names a space overrides what was worked out.
fn within(ty: Type, origin: Origin) -> Origin {
    match space_of(ty) {
        AddressSpace::GENERIC => origin,
        space => Origin { space, ..origin },
    }
}

/// The pointers that are stored through or go out of sight, and all that those derive from.
fn written_pointers(body: &Body, instructions: &[Value]) -> EntitySet<Value> {
    let mut written = EntitySet::with_capacity(body.value_count());
    let mut pending = Vec::new();
    let is_pointer = |operand: Value| body[operand].ty.has_ptr_lanes();
    for &value in instructions {
        let operands = body.operands(value);
        let exposed = match body[value].op {
            Op::Load(_) | Op::ICmp(_) | Op::Intrinsic(Intrinsic::Assume) => &[],
            Op::MemCopy { .. } => &operands[..1],
            _ if !sources(body, value).is_empty() => &[],
            _ => operands,
        };
        pending.extend(
            exposed.iter().filter(|&&operand| is_pointer(operand) && written.insert(operand)),
        );
    }
    while let Some(pointer) = pending.pop() {
        pending.extend(sources(body, pointer).iter().filter(|&&source| written.insert(source)));
    }
    written
}
