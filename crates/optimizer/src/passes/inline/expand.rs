//! Replacing the calls in one function with copies of their callees.

use ptxc_ir::{
    Block, Body, Builder, EntityRef, Flags, IntPredicate, Intrinsic, Location, Op, ParameterFlags,
    SymbolId, Type, Unroll, Value,
};
use smallvec::SmallVec;

use super::frames::Frames;
use super::policy::{self, Permission};
use super::restrict::{self, ScopesOfCall};
use super::{Callee, Callees};
use crate::cfg;
use crate::copy::Importer;
use crate::unit::Unit;

struct Expander<'a, 'u> {
    unit: &'u mut Unit<'a>,
    callees: &'u Callees<'u>,
    /// The blocks that may hold calls to inline.
    pending: Vec<Block>,
    /// What is left of the block being rewritten, last first.
    rest: Vec<Value>,
    /// The stack objects to add to the frame.
    frame: Vec<Value>,
    growth: u32,
    changed: bool,
}

/// Says whether any call was inlined.
pub(super) fn run(unit: &mut Unit, callees: &Callees) -> bool {
    let pending = unit.body.blocks().rev().collect();
    let mut expander = Expander {
        unit,
        callees,
        pending,
        rest: Vec::new(),
        frame: Vec::new(),
        growth: 0,
        changed: false,
    };
    // For a block that was split, the part that has its terminator.
    let mut last_parts = Vec::new();
    while let Some(block) = expander.pending.pop() {
        let last = expander.rewrite(block);
        if last != block {
            last_parts.resize(last_parts.len().max(block.index() + 1), None);
            last_parts[block.index()] = Some(last);
        }
    }
    let Expander { frame, changed, .. } = expander;
    if changed {
        let body = &mut *unit.body;
        body.instructions_mut(body.entry()).splice(..0, frame);
        cfg::rename_all_predecessors(body, |from| last_parts.get(from.index()).copied().flatten());
        body.resolve_aliases();
        unit.edges_changed();
        unit.settle_scopes();
        crate::passes::unreachable::run(unit);
    }
    changed
}

impl<'u> Expander<'_, 'u> {
    /// Returns the block that ends up with the terminator.
    fn rewrite(&mut self, mut block: Block) -> Block {
        let body = &mut *self.unit.body;
        if !body.instructions(block).iter().any(|&value| matches!(body[value].op, Op::Call(_))) {
            return block;
        }
        let is_cold = body[body.terminator(block)].op == Op::Unreachable && block != body.entry();
        let first = block;
        self.rest.extend(body.instructions_mut(block).drain(..).rev());
        while let Some(value) = self.rest.pop() {
            match self.chosen_callee(value, is_cold) {
                Some((id, callee)) => block = self.expand(block, value, id, callee),
                None if block != first && self.is_in_frame(value, first) => self.frame.push(value),
                None => {
                    self.drop_unused_arguments(value);
                    self.unit.body.instructions_mut(block).push(value);
                }
            }
        }
        block
    }

    /// What a call that stays passes in vain need not be computed.
    fn drop_unused_arguments(&mut self, call: Value) {
        let body = &mut *self.unit.body;
        let state = body.direct_callee(call).and_then(|id| self.callees.states.get(id.index()));
        let Some(&Callee::Finished { unused_parameters, .. }) = state else { return };
        for index in (1..body.operands(call).len().min(64))
            .filter(|index| unused_parameters >> (index - 1) & 1 == 1)
        {
            let argument = body.operands(call)[index];
            if !body[argument].op.is_undefined() {
                body.operands_mut(call)[index] = body.constant(Op::Poison, body[argument].ty);
                self.changed = true;
            }
        }
    }

    /// Such an object stays in the entry block, though a call before it has split that.
    fn is_in_frame(&self, value: Value, home: Block) -> bool {
        let body = &*self.unit.body;
        let is_object = matches!(body[value].op, Op::Alloca { .. });
        is_object && home == body.entry() && body.operands(value).is_empty()
    }

    fn chosen_callee(&mut self, call: Value, is_cold: bool) -> Option<(SymbolId, &'u Body)> {
        let Unit { context, options, id: caller, .. } = *self.unit;
        let body = &*self.unit.body;
        let id = body.direct_callee(call)?;
        let callee = self.callees.bodies.get(id.index())?.as_ref()?;
        let size = match self.callees.states[id.index()] {
            Callee::Absorbed => return Some((id, callee)),
            Callee::Finished { size, .. } => size?,
            Callee::Waiting => return None,
        };
        let limit = match policy::permission(context, options, caller, body, call) {
            Permission::Always if size <= policy::FORCED_SIZE => policy::FORCED_GROWTH,
            Permission::IfWorthIt if policy::is_worth_it(context, body, call, size, is_cold) => {
                policy::GROWTH
            }
            _ => return None,
        };
        // A body no larger than its call takes nothing from the budget.
        let growth = size.saturating_sub(crate::analysis::cost(body, call));
        self.growth =
            self.growth.checked_add(growth).filter(|&total| growth == 0 || total <= limit)?;
        Some((id, callee))
    }

    /// Returns the block in which the code after the call continues.
    fn expand(&mut self, block: Block, call: Value, id: SymbolId, callee: &Body) -> Block {
        self.changed = true;
        let is_absorbed = self.callees.states[id.index()] == Callee::Absorbed;
        let arguments = self.arguments(block, call, id);
        self.keep_non_null(block, call, id);
        let body = &mut *self.unit.body;
        let location = body.location(call);
        let frames = Frames::new(&callee.scopes, &self.unit.context.symbols[id].name, location);
        let mut importer = Importer::new(callee, &arguments, Some(frames));
        let function = self.unit.context.symbols[id].as_function();
        let scopes = ScopesOfCall {
            block,
            first_domain: body.hints.domain_count(),
            restricted: function.map_or(0, restrict::restricted),
        };
        let is_straight = callee[callee.terminator(callee.entry())].op == Op::Return;
        if is_straight {
            let mut copies = importer.straight(body);
            scopes.add(body, callee, &importer);
            if let Some(&result) = copies.pop().and_then(|last| body.operands(last).first()) {
                body.replace(call, result);
            }
            let is_object = |value: &mut Value| matches!(body[*value].op, Op::Alloca { .. });
            let objects: Vec<_> = copies.extract_if(.., is_object).collect();
            copies.extend(bound_lifetimes(body, block, &objects, location));
            self.frame.extend(objects);
            // The calls in a body that has had its own turn have been decided on.
            if is_absorbed {
                self.rest.extend(copies.iter().rev());
            } else {
                body.instructions_mut(block).append(&mut copies);
            }
            return block;
        }
        let blocks = importer.blocks(body);
        scopes.add(body, callee, &importer);
        let mut entry = std::mem::take(body.instructions_mut(blocks[0]));
        let objects: Vec<_> =
            entry.extract_if(.., |value| matches!(body[*value].op, Op::Alloca { .. })).collect();
        *body.instructions_mut(blocks[0]) = entry;
        self.rest.extend(bound_lifetimes(body, block, &objects, location));
        self.frame.extend(objects);
        Builder { body, block, location }.jump(blocks[0]);
        if is_absorbed {
            self.pending.extend(blocks.iter().rev());
        }
        join_returns(self.unit.body, &blocks, call, location)
    }

    /// A Rust kernel's raw pointers become references in a call, and its iterators test those for null.
    fn keep_non_null(&mut self, block: Block, call: Value, id: SymbolId) {
        let (caller, body) = (self.unit.function, &mut *self.unit.body);
        let Some(callee) = self.unit.context.symbols[id].as_function() else { return };
        let promise = ParameterFlags::NON_NULL | ParameterFlags::NO_UNDEF;
        for (index, stated) in callee.parameters.iter().enumerate() {
            if stated.flags.contains(promise)
                && let Some(&argument) = body.operands(call).get(1 + index)
                && let (Op::Parameter(own), Type::PTR) = (body[argument].op, body[argument].ty)
                && !caller.parameter(own as usize).flags.contains(ParameterFlags::NON_NULL)
                && caller.is_kernel()
            {
                let mut builder = Builder { location: body.location(call), body, block };
                let null = builder.body.zero(Type::PTR);
                let condition = builder.icmp(IntPredicate::Ne, argument, null);
                builder.intrinsic(Intrinsic::Assume, Type::VOID, &[condition]);
            }
        }
    }

    /// The call's arguments, with a copy on the stack for each that is passed by value.
    fn arguments(&mut self, block: Block, call: Value, id: SymbolId) -> SmallVec<[Value; 8]> {
        let (context, body) = (self.unit.context, &mut *self.unit.body);
        body.resolve_operands(call);
        let mut arguments = SmallVec::from_slice(&body.operands(call)[1..]);
        let declared =
            context.symbols[id].as_function().map(|callee| context.signature(callee.signature));
        for (argument, parameter) in
            arguments.iter_mut().zip(declared.iter().flat_map(|s| &s.parameters))
        {
            let Some(object) = parameter.by_value else { continue };
            let (size, align, location) =
                (context.types.size(object.ty), object.align, body.location(call));
            let copy = body.create(
                Op::Alloca { size, align },
                parameter.ty,
                Flags::empty(),
                &[],
                location,
            );
            let operands = [copy, *argument, body.bits(Type::I64, size)];
            let op = Op::MemCopy { destination: align, source: align, may_overlap: false };
            self.rest.extend(bound_lifetimes(body, block, &[copy], location));
            Builder { body, block, location }.plain(op, Type::VOID, &operands);
            self.frame.push(copy);
            *argument = copy;
        }
        arguments
    }
}

/// Starts the lifetimes of a callee's objects at the end of `block`, so that they can share memory
/// with those of other calls. Returns the markers that end them.
fn bound_lifetimes(
    body: &mut Body,
    block: Block,
    objects: &[Value],
    location: Location,
) -> Vec<Value> {
    let mut ends = Vec::new();
    for &object in objects {
        // A scalar is about to become a value.
        if matches!(body[object].op, Op::Alloca { size: 9.., .. }) {
            Builder { body, block, location }.intrinsic(
                Intrinsic::LifetimeStart,
                Type::VOID,
                &[object],
            );
            let end = Op::Intrinsic(Intrinsic::LifetimeEnd);
            ends.push(body.create(end, Type::VOID, Flags::empty(), &[object], location));
        }
    }
    ends
}

/// Turns the returns among `blocks` into jumps to a new block, whose phi stands for `call`.
fn join_returns(body: &mut Body, blocks: &[Block], call: Value, location: Location) -> Block {
    let after = body.add_block();
    let (mut exits, mut results) = (SmallVec::<[Block; 4]>::new(), SmallVec::<[Value; 4]>::new());
    for &block in blocks {
        let terminator = body.terminator(block);
        if body[terminator].op == Op::Return {
            exits.push(block);
            results.extend_from_slice(body.operands(terminator));
            body[terminator].op = Op::Jump(after, Unroll::Default);
            body.set_operands(terminator, &[]);
        }
    }
    let ty = body[call].ty;
    let result = match results[..] {
        [] => body.constant(Op::Poison, ty),
        [only] => only,
        _ => Builder { body, block: after, location }.phi(ty, &exits, &results),
    };
    body.replace(call, result);
    after
}
