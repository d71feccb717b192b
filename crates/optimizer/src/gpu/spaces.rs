//! Gives each generic pointer the address space that it is known to point into, and marks loads of
//! memory that the launch never writes, which become `ld.global.nc`.
//!
//! Address arithmetic, phis and selects change their type in place. Uses that need the generic
//! address get a cast. Only an address that may lie outside its object is computed twice, since a
//! cast would not bring it back.

use ptxc_ir::{AddressSpace, Block, Body, CastOp, Context, EntityRef, Flags, Op, Type, Value};

use super::origins::{Origins, sources};
use crate::duplicate;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "address-spaces", run };

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (order, body) = (flow.graph.order(), &mut *unit.body);
    let origins = Origins::new(unit.context, unit.function, body, order);
    let twins = vec![None; body.value_count()];
    let mut pass = Specializer {
        context: unit.context,
        body,
        origins,
        twins,
        unfinished: Vec::new(),
        changed: false,
    };

    let instructions = std::mem::take(&mut pass.origins.instructions);
    let retyped: Vec<_> =
        instructions.iter().filter_map(|&value| Some((value, pass.new_space(value)?))).collect();
    for &value in &instructions {
        if sources(pass.body, value).is_empty() || pass.new_space(value).is_none() {
            pass.rewrite_operands(value);
        }
    }
    pass.finish_copies();
    for &(value, _) in &retyped {
        pass.rewrite_operands(value);
    }
    for &(value, space) in &retyped {
        pass.body[value].ty = Type::ptr(space);
    }
    pass.place_casts();
    pass.body.resolve_aliases();
    pass.changed || !retyped.is_empty()
}

struct Specializer<'a> {
    context: &'a Context,
    body: &'a mut Body,
    origins: Origins<'a>,
    /// For a value that changes type, its cast back to generic; for any other, its cast away from it.
    twins: Vec<Option<Value>>,
    /// The generic copies that still have their originals' operands.
    unfinished: Vec<Value>,
    changed: bool,
}

impl Specializer<'_> {
    /// The space of a generic pointer, if it is known.
    fn known_space(&self, value: Value) -> Option<AddressSpace> {
        if self.body[value].ty == Type::PTR {
            self.origins.specific_space(self.body, value)
        } else {
            None
        }
    }

    /// The space that an instruction's own type changes to.
    fn new_space(&self, value: Value) -> Option<AddressSpace> {
        let passes_pointers_on =
            matches!(self.body[value].op, Op::PtrAdd { .. } | Op::Select | Op::Phi(_));
        if passes_pointers_on { self.known_space(value) } else { None }
    }

    fn twin(&mut self, value: Value, ty: Type) -> Value {
        let (location, body) = (self.body.location(value), &mut *self.body);
        self.changed = true;
        *self.twins[value.index()].get_or_insert_with(|| {
            body.create(Op::Cast(CastOp::AddrSpaceCast), ty, Flags::empty(), &[value], location)
        })
    }

    /// The generic form of a value, once those that change their type have done so.
    fn generic(&mut self, value: Value) -> Value {
        if self.new_space(value).is_none() {
            return value;
        }
        if self.twins[value.index()].is_none() && !self.origins.converts(self.body, value) {
            let copy = duplicate::unplaced_copy(self.body, value);
            self.twins[value.index()] = Some(copy);
            self.unfinished.push(copy);
        }
        self.twin(value, Type::PTR)
    }

    fn finish_copies(&mut self) {
        while let Some(copy) = self.unfinished.pop() {
            for index in 0..self.body.operands(copy).len() {
                let operand = self.body.resolve(self.body.operands(copy)[index]);
                self.body.operands_mut(copy)[index] = self.generic(operand);
            }
        }
    }

    /// A generic pointer into `space`, as a pointer of that space.
    fn specific(&mut self, value: Value, space: AddressSpace) -> Value {
        let ty = Type::ptr(space);
        self.changed = true;
        match self.body[value].op {
            op if op.is_constant() => self.body.constant(op, ty),
            Op::Cast(CastOp::AddrSpaceCast) if self.body[self.body.operands(value)[0]].ty == ty => {
                self.body.operands(value)[0]
            }
            _ if self.new_space(value).is_some() => value,
            _ => self.twin(value, ty),
        }
    }

    fn rewrite_operands(&mut self, value: Value) {
        let node = self.body[value];
        let first = self.body.operands(value).first().copied();
        let read = match node.op {
            Op::Load(_) => first,
            Op::MemCopy { .. } => Some(self.body.operands(value)[1]),
            _ => None,
        };
        if read.is_some_and(|address| self.is_invariant(value, address)) {
            self.body[value].flags |= Flags::INVARIANT;
        }
        if let Some(result) = first.and_then(|pointer| self.folded(value, pointer)) {
            self.body.replace(value, result);
            self.changed = true;
            return;
        }
        for index in 0..self.body.operands(value).len() {
            let operand = self.body.operands(value)[index];
            if self.body[operand].ty != Type::PTR {
                continue;
            }
            self.body.operands_mut(value)[index] =
                match self.space_for_operand(value, index, operand) {
                    Some(space) => self.specific(operand, space),
                    None => self.generic(operand),
                };
        }
    }

    fn is_invariant(&self, load: Value, address: Value) -> bool {
        let origin = self.origins.get(self.body, address);
        !self.context.must_execute(self.body, load)
            && origin.is_some_and(|origin| origin.read_only && origin.space == AddressSpace::GLOBAL)
    }

    /// The result of a cast of a pointer to the space that it is known to be in.
    fn folded(&mut self, value: Value, pointer: Value) -> Option<Value> {
        let (node, space) = (self.body[value], self.known_space(pointer)?);
        (node.op == Op::Cast(CastOp::AddrSpaceCast) && node.ty == Type::ptr(space))
            .then(|| self.specific(pointer, space))
    }

    /// The space that the generic pointer `operand` is to be given to `user` in.
    fn space_for_operand(&self, user: Value, index: usize, operand: Value) -> Option<AddressSpace> {
        let known = self.known_space(operand);
        match (self.body[user].op, index) {
            _ if !sources(self.body, user).is_empty() => self.new_space(user),
            (Op::Load(_), _) | (Op::MemCopy { .. }, 1) => known,
            (
                Op::Store(_)
                | Op::AtomicRmw(..)
                | Op::CmpXchg { .. }
                | Op::MemCopy { .. }
                | Op::MemSet(_),
                0,
            ) => known.filter(|&space| space != AddressSpace::CONSTANT),
            (Op::ICmp(_), _) => {
                // The first operand may have been rewritten already.
                let other = self.body.operands(user)[1 - index];
                let space = self.body[other]
                    .ty
                    .address_space()
                    .filter(|&space| space != AddressSpace::GENERIC);
                let both_convert =
                    [operand, other].iter().all(|&each| self.origins.converts(self.body, each));
                known.filter(|_| known == space.or(self.known_space(other)) && both_convert)
            }
            _ => None,
        }
    }

    /// Puts each new cast after the value that it casts.
    fn place_casts(&mut self) {
        let twin_of = |value: &Value| self.twins[value.index()];
        if !self.twins.iter().any(Option::is_some) {
            return;
        }
        let mut waiting: Vec<_> =
            self.body.parameters().filter_map(|parameter| twin_of(&parameter)).collect();
        for block in (0..self.body.block_count()).map(Block::new) {
            if waiting.is_empty()
                && !self.body.instructions(block).iter().any(|value| twin_of(value).is_some())
            {
                continue;
            }
            let old = std::mem::take(self.body.instructions_mut(block));
            let mut new = Vec::with_capacity(old.len() + waiting.len() + 4);
            for value in old {
                if !self.body[value].op.is_phi() {
                    new.append(&mut waiting);
                }
                new.push(value);
                match twin_of(&value) {
                    Some(twin) if self.body[twin].op.is_phi() => new.push(twin),
                    twin => waiting.extend(twin),
                }
            }
            *self.body.instructions_mut(block) = new;
        }
    }
}
