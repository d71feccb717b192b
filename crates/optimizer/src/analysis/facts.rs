//! The [`Fact`] of each value of a function.

use ptxc_intrinsics::SpecialRegister;
use ptxc_ir::{
    AddressSpace, Align, BinaryOp, Block, Body, CastOp, Context, EntityRef, Flags, Function,
    FunctionAttributes, Intrinsic, Linkage, NvvmId, Op, ParameterFlags, SymbolId, Type, Value,
    ValueRange,
};

use super::carried::Carried;
use super::{Fact, induction, low_bits};
use crate::unit::{Flow, Unit};

/// Every window of the generic address space is aligned to far more than this many bits.
const BITS_KEPT_BY_SPACE_CAST: u32 = 10;

/// A handle on the fact that a value had, to put it back.
#[derive(Clone, Copy)]
pub(crate) struct Saved(u32);

/// Known bits and ranges of scalar integers and pointers of at most 64 bits.
pub(crate) struct Facts<'a> {
    context: &'a Context,
    function: &'a Function,
    /// For each value, one more than the index of its fact, times two, plus one if that leaves only
    /// one number; 0 if nothing is known.
    slots: Vec<u32>,
    facts: Vec<Fact>,
}

impl<'a> Facts<'a> {
    /// The facts that hold wherever a value is defined, without regard to branches: those of the
    /// `wanted` values, and of all that they are drawn from.
    pub fn behind(unit: &mut Unit<'a>, wanted: Vec<Value>) -> Self {
        let flow = unit.flow();
        let is_needed = sources(unit.body, &flow, wanted);
        let (mut facts, body) = (Self::of_parameters(unit), &*unit.body);
        for &block in flow.graph.order() {
            for &value in body.instructions(block).iter().filter(|value| is_needed[value.index()]) {
                let fact = match body[value].op {
                    Op::Phi(_) => facts.of_phi(body, &flow, block, value),
                    _ => facts.derive(body, value).map(|derived| derived.0),
                };
                fact.into_iter().for_each(|fact| facts.define(value, fact));
            }
        }
        facts
    }

    /// A table that knows only constants and parameters.
    pub fn of_parameters(unit: &Unit<'a>) -> Self {
        let (context, function, body) = (unit.context, unit.function, &*unit.body);
        let slots = vec![0; body.value_count()];
        let facts = Vec::with_capacity(body.instruction_count());
        let mut facts = Self { context, function, slots, facts };
        let passed = &context.signature(function.signature).parameters;
        for (index, value) in body.parameters().enumerate() {
            let (stated, by_value) = (function.parameter(index), passed[index].by_value);
            if body[value].ty.address_space().is_some() {
                let align = by_value.map_or(stated.align, |object| object.align);
                let non_null = stated.flags.contains(ParameterFlags::NON_NULL)
                    || facts.has_nothing_at_null(body[value].ty) && stated.dereferenceable > 0;
                facts.define(value, facts.pointer(body[value].ty, align, non_null));
            }
        }
        facts
    }

    /// Whether no object that a pointer of this type can lead to has the address 0.
    pub fn has_nothing_at_null(&self, ty: Type) -> bool {
        ty == Type::PTR && !self.function.attributes.contains(FunctionAttributes::NULL_IS_VALID)
    }

    /// The width of a type that can have facts.
    #[inline]
    pub fn width(&self, ty: Type) -> Option<u32> {
        match ty.int_bits() {
            Some(width) => (width <= 64).then_some(width),
            None => Some(self.context.types.layout().pointer_bits(ty.address_space()?)),
        }
    }

    /// What is known of `value`; `None` if its type can have no facts.
    #[inline(always)]
    pub fn of(&self, body: &Body, value: Value) -> Option<Fact> {
        if let Some(&slot @ 1..) = self.slots.get(value.index()) {
            return Some(self.facts[slot as usize / 2 - 1]);
        }
        let node = &body[value];
        let width = self.width(node.ty)?;
        Some(match node.op {
            Op::Bits(bits) => Fact::exactly(bits, width),
            Op::Address { symbol, offset } => self.address(symbol, offset, node.ty),
            _ => Fact::unknown(width),
        })
    }

    /// Whether a value that is no constant is known to equal one.
    #[inline(always)]
    pub fn is_constant(&self, value: Value) -> bool {
        self.slots.get(value.index()).is_some_and(|slot| slot % 2 == 1)
    }

    /// Records the fact of a value that had none.
    #[inline]
    pub fn define(&mut self, value: Value, fact: Fact) {
        if !fact.is_unknown() {
            self.replace(value, fact);
        }
    }

    /// Gives `value` another fact, until [`Facts::restore`].
    #[inline]
    pub fn replace(&mut self, value: Value, fact: Fact) -> Saved {
        if self.slots.len() <= value.index() {
            self.slots.resize(value.index() + 64, 0);
        }
        self.facts.push(fact);
        let slot = 2 * self.facts.len() as u32 + u32::from(fact.constant().is_some());
        Saved(std::mem::replace(&mut self.slots[value.index()], slot))
    }

    pub fn restore(&mut self, value: Value, saved: Saved) {
        self.slots[value.index()] = saved.0;
    }

    /// The fact of a phi in `block`, once those of all earlier blocks are known.
    pub fn of_phi(&self, body: &Body, flow: &Flow, block: Block, phi: Value) -> Option<Fact> {
        self.width(body[phi].ty)?;
        if flow.is_cycle_header(block) {
            let counted = induction::fact(self, body, flow, block, phi);
            let Some(width @ 2..) = body[phi].ty.int_bits() else { return counted };
            let carried = Carried { facts: self, body, flow, header: block };
            return Some(carried.improve(phi, counted.unwrap_or(Fact::unknown(width))));
        }
        // An `undef` entry has no fact, since a later pass may give it any value.
        let mut incoming = body.operands(phi).iter().filter_map(|&value| self.of(body, value));
        let first = incoming.next()?;
        Some(incoming.fold(first, |all, fact| all.union(&fact)))
    }

    /// The fact of an instruction other than a phi, and the flags that its operands prove.
    #[inline(always)]
    pub fn derive(&self, body: &Body, value: Value) -> Option<(Fact, Flags)> {
        let (node, operands) = (&body[value], body.operands(value));
        let width = self.width(node.ty)?;
        let operand = |index: usize| self.of(body, operands[index]);
        let fact = match node.op {
            Op::Binary(op) => return Some(operand(0)?.binary(op, node.flags, &operand(1)?)),
            Op::ICmp(predicate) => {
                Fact::exactly(operand(0)?.compare(predicate, &operand(1)?)?.into(), 1)
            }
            Op::Cast(op) => return Self::cast(op, node.flags, operand(0)?, width),
            Op::Select => operand(1)?.union(&operand(2)?),
            Op::PtrAdd { scale } => {
                let base = operand(0)?;
                let stays_non_null =
                    node.flags.contains(Flags::IN_BOUNDS) && self.has_nothing_at_null(node.ty);
                let umin = (base.umin > 0 && stays_non_null).into();
                Fact { umin, ..base.offset_bits(&operand(1)?, scale) }
            }
            Op::Alloca { align, .. } => self.pointer(node.ty, align, node.ty == Type::PTR),
            Op::Intrinsic(Intrinsic::PtrMask) => {
                operand(0)?
                    .binary(
                        BinaryOp::And,
                        Flags::empty(),
                        &operand(1).filter(|mask| mask.width == width)?,
                    )
                    .0
            }
            Op::Intrinsic(Intrinsic::SCmp | Intrinsic::UCmp) => Fact::signed(-1, 1, width),
            Op::Intrinsic(intrinsic) if node.ty == body[*operands.first()?].ty => {
                operand(0)?.intrinsic(intrinsic, &operand(1.min(operands.len() - 1))?)
            }
            Op::Load(_) => {
                let (min, max) = body.hints.get(value)?.range?;
                Fact::unsigned(min, max, width)
            }
            Op::Nvvm(id, range) if width == 32 => self.special_register(id, range),
            _ => return None,
        };
        Some((fact, Flags::empty()))
    }

    fn cast(op: CastOp, flags: Flags, mut from: Fact, width: u32) -> Option<(Fact, Flags)> {
        let mut proved = Flags::empty();
        let fact = match op {
            CastOp::ZExt => {
                proved.set(Flags::NON_NEGATIVE, from.is_non_negative());
                if flags.contains(Flags::NON_NEGATIVE) {
                    from = Fact { smin: from.smin.max(0), ..from }.tightened();
                }
                from.resized(op, width)
            }
            CastOp::Trunc | CastOp::SExt => from.resized(op, width),
            CastOp::PtrToInt | CastOp::IntToPtr if width == from.width => from,
            CastOp::PtrToInt | CastOp::IntToPtr if width > from.width => {
                from.resized(CastOp::ZExt, width)
            }
            CastOp::PtrToInt | CastOp::IntToPtr => from.resized(CastOp::Trunc, width),
            CastOp::AddrSpaceCast => {
                let kept = low_bits(BITS_KEPT_BY_SPACE_CAST);
                Fact { zeros: from.zeros & kept, ones: from.ones & kept, ..Fact::unknown(width) }
            }
            _ => return None,
        };
        Some((fact, proved))
    }

    fn pointer(&self, ty: Type, align: Align, non_null: bool) -> Fact {
        let unknown = Fact::unknown(self.context.types.bits(ty));
        let zeros = (align.bytes() - 1) & unknown.mask() >> 1;
        Fact { zeros, umin: non_null.into(), ..unknown }
    }

    #[inline(never)]
    fn address(&self, id: SymbolId, offset: i64, ty: Type) -> Fact {
        let symbol = &self.context.symbols[id];
        let variable = symbol.as_variable();
        let align = variable.map_or(Align::ONE, |variable| variable.align.at_offset(offset as u64));
        let size = variable.map_or(0, |variable| self.context.types.size(variable.ty));
        // Address 0 is valid in the other spaces.
        let non_null =
            matches!(ty.address_space(), Some(AddressSpace::GENERIC | AddressSpace::GLOBAL))
                && symbol.linkage != Linkage::ExternWeak
                && offset as u64 <= size;
        self.pointer(ty, align, non_null)
    }

    /// The range of a 32-bit result, from the call, the intrinsic and the kernel's launch bounds.
    fn special_register(&self, id: NvvmId, stated: ValueRange) -> Fact {
        let intrinsic = self.context.nvvm(id);
        let (mut min, mut max) = (u64::from(stated.min), u64::from(stated.max));
        if let Some(range) = intrinsic.result_range() {
            (min, max) = (min.max(range.start), max.min(range.end - 1));
        }
        if let Some(register @ (SpecialRegister::Tid(axis) | SpecialRegister::Ntid(axis))) =
            intrinsic.special_register().filter(|_| self.function.is_kernel())
        {
            let metadata = &self.function.metadata;
            let exact = metadata.reqntid().map(|block| u64::from(block.get(axis)));
            // `maxntid` bounds only the product of the extents.
            let most =
                exact.or(metadata.maxntid().map(|block| block.product())).unwrap_or(u64::MAX);
            match register {
                SpecialRegister::Tid(_) => max = max.min(most.saturating_sub(1)),
                _ => (min, max) = (min.max(exact.unwrap_or(0)), max.min(most)),
            }
        }
        Fact::unsigned(min, max, 32)
    }
}

/// Marks the `pending` values, their operands at any depth, and the tests of the loops that carry any.
fn sources(body: &Body, flow: &Flow, mut pending: Vec<Value>) -> Vec<bool> {
    let mut is_needed = vec![false; body.value_count()];
    let mut headers = flow.graph.order().iter().rev().filter(|&&block| flow.is_cycle_header(block));
    loop {
        while let Some(value) = pending.pop() {
            let is_opaque = matches!(body[value].op, Op::Load(_) | Op::Call(_) | Op::Asm(_))
                || body[value].ty.has_float_lanes();
            if !std::mem::replace(&mut is_needed[value.index()], true) && !is_opaque {
                pending.extend(body.operands(value).iter().filter(|v| !is_needed[v.index()]));
            }
        }
        let carries =
            |&&header: &&Block| body.phis(header).iter().any(|phi| is_needed[phi.index()]);
        let Some(&header) = headers.find(carries) else { return is_needed };
        pending.extend(induction::tests(body, flow, header));
    }
}
