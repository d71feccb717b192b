//! Strength reduction: an address that moves by the same amount in each trip becomes a pointer that
//! is stepped.
//!
//! ptxas cannot do this for 64-bit addresses, because only the IR knows that their indices do not
//! wrap. It can for the other spaces, whose addresses have 32 bits in the machine.

use std::collections::BTreeMap;

use ptxc_ir::{AddressSpace, BinaryOp, Body, Builder, CastOp, EntityRef, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::countdown::Countdown;
use super::evolution::{Evolution, Recurrence};
use super::{Homes, Shape, batch, innermost_loops, normalize, unroll_policy};
use crate::analysis::Object;
use crate::analysis::Reading;
use crate::analysis::sum::{Product, Sum};
use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "step-pointers", run };

/// The most pointers that a loop gains. Each holds two registers throughout.
const POINTERS: usize = 12;
/// The same for those whose step takes 64 bits. Stepping an index and scaling it is no slower, and
/// holds one register.
const COSTLY_POINTERS: usize = 4;
/// How far up an address its steady part is looked for.
const DEPTH: usize = 4;

/// Addresses that differ only by constants, and by parts of their step.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stream {
    /// That of a pointer, or `i32` for indices that may wrap and are stepped in place of addresses.
    ty: Type,
    /// `None` for indices, and for addresses that are made from integers.
    base: Option<Value>,
    start: Sum,
    step: Sum,
}

/// An address that is `phase` times the step's product, and `offset` bytes, past its stream.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    phase: i64,
    offset: i64,
    address: Value,
}

/// What is stepped where the step of an address takes 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stepping {
    Addresses,
    Indices,
}

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let homes = Homes::new(unit.body, &flow);
    let mut plans = Vec::new();
    // An outer loop's pointers would hold registers that the inner loop needs for its loads.
    for shape in innermost_loops(unit.body, &flow) {
        let mut evolution = Evolution::new(&unit.context.types, &flow, &homes, shape);
        let mut streams = streams(unit, &mut evolution, Stepping::Addresses);
        if costly_pointers(unit.body, &streams) > COSTLY_POINTERS {
            streams = self::streams(unit, &mut evolution, Stepping::Indices);
        }
        if !streams.is_empty() {
            let is_batched = batch::is_candidate(unit, &flow, &homes, &shape);
            let is_left_to_ptxas = !is_batched
                && unroll_policy::is_short(unit, &flow, &shape)
                && Countdown::of(&mut evolution, unit.body, shape.latch).is_some();
            let is_unrolled = is_batched || is_left_to_ptxas;
            streams.retain(|stream, members| {
                pays(unit.body, &evolution, stream, members, is_unrolled)
            });
            plans.extend((streams.len() <= POINTERS).then_some((shape, streams, is_left_to_ptxas)));
        }
    }
    let mut replacements = Vec::new();
    for (shape, streams, is_left_to_ptxas) in &plans {
        let mut stepper = Stepper {
            body: unit.body,
            shape,
            is_left_to_ptxas: *is_left_to_ptxas,
            leaders: Vec::new(),
            replacements: &mut replacements,
        };
        streams.iter().for_each(|(stream, members)| stepper.add(stream, members));
    }
    replacements.iter().for_each(|&(old, new)| unit.body.replace(old, new));
    unit.body.resolve_aliases();
    !replacements.is_empty()
}

/// The streams that the accesses in the loop's own blocks follow, each with its members in order.
fn streams(
    unit: &Unit,
    evolution: &mut Evolution,
    stepping: Stepping,
) -> BTreeMap<Stream, Vec<Member>> {
    let body = &*unit.body;
    let (loops, this) = (evolution.flow.loops(), evolution.shape.this);
    let mut streams = BTreeMap::<Stream, Vec<Member>>::new();
    for block in loops.own_blocks(this) {
        for &access in body.instructions(block) {
            let addresses = match body[access].op {
                Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) => &body.operands(access)[..1],
                Op::MemCopy { .. } => &body.operands(access)[..2],
                _ => continue,
            };
            for (stream, member) in addresses
                .iter()
                .filter(|&&address| has_64_bits(unit, address))
                .filter_map(|&address| choose_place(body, evolution, address, stepping))
            {
                streams.entry(stream).or_default().push(member);
            }
        }
    }
    for members in streams.values_mut() {
        members.sort_unstable();
        members.dedup();
    }
    streams
}

/// A by-value parameter does not, and a kernel reads one in place only by an index.
fn has_64_bits(unit: &Unit, address: Value) -> bool {
    let passed = &unit.context.signature(unit.function.signature).parameters;
    match unit.body[address].ty.address_space() {
        Some(AddressSpace::GENERIC) => {
            !matches!(Object::of(unit.body, address), Object::Parameter(value) if passed[value.index()].by_value.is_some())
        }
        space => space == Some(AddressSpace::GLOBAL),
    }
}

fn has_cheap_step(body: &Body, stream: &Stream) -> bool {
    stream.ty == Type::I32
        || stream.step.as_constant().is_some()
        || is_one_multiply(body, &stream.step)
}

/// How many streams with a step of 64 bits would need a phi of their own.
fn costly_pointers(body: &Body, streams: &BTreeMap<Stream, Vec<Member>>) -> usize {
    let mut leaders: Vec<&Stream> = Vec::new();
    for stream in streams.keys().filter(|stream| !has_cheap_step(body, stream)).take(4 * POINTERS) {
        if leaders.iter().all(|leader| gap_between(body, leader, stream).is_none()) {
            leaders.push(stream);
        }
    }
    leaders.len()
}

/// How far `stream` lies past `leader`, if one instruction can add that.
fn gap_between(body: &Body, leader: &Stream, stream: &Stream) -> Option<Sum> {
    ((leader.ty, leader.base, &leader.step) == (stream.ty, stream.base, &stream.step))
        .then_some(())?;
    let gap = stream.start.clone().minus(&leader.start).filter(|gap| is_one_multiply(body, gap))?;
    // A factor that only the leader has may be poison.
    stream.start.terms().iter().any(|term| term.0 == gap.terms()[0].0).then_some(gap)
}

fn choose_place(
    body: &Body,
    evolution: &mut Evolution,
    address: Value,
    stepping: Stepping,
) -> Option<(Stream, Member)> {
    match place(body, evolution, address) {
        Some(whole) if stepping == Stepping::Addresses || has_cheap_step(body, &whole.0) => {
            Some(whole)
        }
        whole => place_index(body, evolution, address).or(whole),
    }
}

fn place(body: &Body, evolution: &mut Evolution, address: Value) -> Option<(Stream, Member)> {
    let ty = body[address].ty;
    let is_step = |value: &Value| {
        body[*value].ty == ty && matches!(body[*value].op, Op::PtrAdd { .. } | Op::Cast(_))
    };
    let (address, Recurrence { mut start, step }) =
        std::iter::successors(Some(address), |&address| body.operands(address).first().copied())
            .take(DEPTH)
            .take_while(is_step)
            .find_map(|address| Some((address, evolution.of(body, address, Reading::Wrapping)?)))?;

    let base = start.terms().iter().find_map(|(product, coefficient)| match product[..] {
        [only] if body[only.value].ty == ty && *coefficient == 1 => Some(only),
        _ => None,
    });
    let base = base.inspect(|&base| _ = start.take(&[base])).map(|base| base.value);
    member_of(evolution, Stream { ty, base, start, step }, address)
}

fn place_index(body: &Body, evolution: &mut Evolution, address: Value) -> Option<(Stream, Member)> {
    let (Op::PtrAdd { .. }, &[_, mut index]) = (body[address].op, body.operands(address)) else {
        return None;
    };
    if let Op::Cast(CastOp::SExt | CastOp::ZExt) = body[index].op {
        index = body.operands(index)[0];
    }
    // A constant stays with the flags that let it move out of the index.
    if let (Op::Binary(BinaryOp::Add | BinaryOp::Or), &[rest, constant]) =
        (body[index].op, body.operands(index))
        && body.as_bits(constant).is_some()
    {
        index = rest;
    }
    (body[index].ty == Type::I32 && !body[index].op.is_phi()).then_some(())?;
    let Recurrence { start, step } = evolution.of(body, index, Reading::Wrapping)?;
    varying_product(&step)?;
    member_of(evolution, Stream { ty: Type::I32, base: None, start, step }, index)
}

/// Splits what tells `address` from its neighbours off the stream that it follows by itself.
fn member_of(
    evolution: &Evolution,
    mut stream: Stream,
    address: Value,
) -> Option<(Stream, Member)> {
    let own_loop = evolution.flow.loops().innermost(evolution.homes.of(address)?);
    let offset = stream.start.take(&[]);
    let phase = varying_product(&stream.step).map_or(0, |product| stream.start.take(product));
    let is_near = offset.unsigned_abs().max(phase.unsigned_abs()) < 1 << 30;
    (own_loop == Some(evolution.shape.this) && !stream.step.is_zero() && is_near)
        .then_some((stream, Member { phase, offset, address }))
}

/// The product that a step is a multiple of, unless it is a constant.
fn varying_product(step: &Sum) -> Option<&Product> {
    match step.terms() {
        [(product, _)] if !product.is_empty() => Some(product),
        _ => None,
    }
}

/// Whether one instruction adds `bytes` to an address.
fn is_one_multiply(body: &Body, bytes: &Sum) -> bool {
    matches!(bytes.terms(), [(product, scale)] if scale.unsigned_abs() > 1
        && matches!(product[..], [only] if body[only.value].ty == Type::I32))
}

/// Whether stepping takes fewer instructions in each trip than computing does.
fn pays(
    body: &Body,
    evolution: &Evolution,
    stream: &Stream,
    members: &[Member],
    is_unrolled: bool,
) -> bool {
    let phases = || members.chunk_by(|a, b| a.phase == b.phase);
    // Addresses a constant apart share their work either way.
    let cheapest =
        |phase: &[Member]| phase.iter().map(|member| work(body, evolution, member.address)).min();
    let computing: u32 = phases().filter_map(cheapest).sum();
    if stream.ty == Type::I32 {
        return computing > phases().count() as u32 && (is_unrolled || phases().count() > 1);
    }
    let each = match varying_product(&stream.step) {
        // Copies of the body reach their addresses by constant offsets.
        None if is_unrolled && stream.step.as_constant().is_some() => 0,
        _ if is_one_multiply(body, &stream.step) => 1,
        _ => 2,
    };
    let stepping = each * phases().count() as u32;
    computing > stepping
        || computing == stepping && each > 0 && (is_unrolled || stream.step.as_constant().is_some())
}

/// The machine instructions between the loop's phis and an address.
fn work(body: &Body, evolution: &Evolution, address: Value) -> u32 {
    let (mut pending, mut seen, mut total) = (vec![address], FxHashSet::default(), 0);
    while let Some(value) = pending.pop() {
        let (node, operands) = (body[value], body.operands(value));
        if node.op.is_phi() || !evolution.is_inside(value) || !seen.insert(value) {
            continue;
        }
        let is_wide = |value: Value| {
            body[value].ty == Type::I64
                && !matches!(body[value].op, Op::Cast(CastOp::SExt | CastOp::ZExt))
        };
        let by_constant = operands.last().is_some_and(|&last| body.as_bits(last).is_some());
        total += match node.op {
            Op::PtrAdd { .. } | Op::Binary(BinaryOp::Add | BinaryOp::Or) if by_constant => 0,
            Op::PtrAdd { scale } => 1 + u32::from(scale == 1 || is_wide(operands[1])),
            Op::Binary(BinaryOp::Mul) if operands.iter().any(|&operand| is_wide(operand)) => 3,
            Op::Binary(_) => 1 + u32::from(node.ty == Type::I64),
            _ => 0,
        };
        pending.extend_from_slice(operands);
    }
    total
}

/// Adds the streams of one loop to it.
struct Stepper<'a> {
    body: &'a mut Body,
    shape: &'a Shape,
    /// Whether ptxas unrolls the loop, and would then compute each gap in every copy.
    is_left_to_ptxas: bool,
    /// Each stream that has a phi, with its first phase.
    leaders: Vec<(&'a Stream, i64, Value)>,
    replacements: &'a mut Vec<(Value, Value)>,
}

/// An index and its scale.
type Stride = (Value, u64);

impl<'a> Stepper<'a> {
    /// The first phase gets a phi, or follows another stream's. Later phases follow it in a chain.
    fn add(&mut self, stream: &'a Stream, members: &[Member]) {
        let (first, last) = (members[0].phase, members[members.len() - 1].phase);
        let product = varying_product(&stream.step).cloned().unwrap_or_default();
        let phases = |count: i64| Sum::term(product.clone(), count);
        let leader = self.leader_of(stream, first);
        let (phi, mut gap) =
            leader.clone().unwrap_or_else(|| (self.phi(stream, &phases(first)), Sum::default()));
        let (mut pointer, mut phase) = (phi, first);
        let mut code = Vec::new();
        for members in members.chunk_by(|a, b| a.phase == b.phase) {
            if members[0].phase != phase {
                gap = phases(members[0].phase - phase);
            }
            code.push((members, (!gap.is_zero()).then(|| self.stride(stream, &gap))));
            phase = members[0].phase;
        }
        cfg::after_phis(self.body, self.shape.header, |builder| {
            for (members, stride) in code {
                builder.location = builder.body.location(members[0].address);
                pointer = stride.map_or(pointer, |stride| advance(builder, pointer, stride));
                for member in members {
                    let offset = builder.constant(
                        if stream.ty == Type::I32 { Type::I32 } else { Type::I64 },
                        member.offset as u64,
                    );
                    let new = if member.offset == 0 {
                        pointer
                    } else {
                        advance(builder, pointer, (offset, 1))
                    };
                    self.replacements.push((member.address, new));
                }
            }
        });
        if leader.is_none() {
            let rest = stream.step.terms()[0]
                .1
                .checked_sub(last - first)
                .filter(|&rest| rest > 0 && !product.is_empty());
            let (from, step) =
                rest.map_or_else(|| (phi, stream.step.clone()), |rest| (pointer, phases(rest)));
            let stride = self.stride(stream, &step);
            let next = cfg::before_terminator(self.body, self.shape.latch, |builder| {
                advance(builder, from, stride)
            });
            cfg::add_incoming(self.body, phi, [(self.shape.latch, next)]);
            self.leaders.push((stream, first, phi));
        }
    }

    /// The phi of a stream that is one instruction away, and that distance. It spares two registers.
    fn leader_of(&self, stream: &Stream, phase: i64) -> Option<(Value, Sum)> {
        let has_free_offsets = self.is_left_to_ptxas && stream.step.as_constant().is_some();
        (stream.ty != Type::I32 && !has_free_offsets).then_some(())?;
        let mut in_phase = self.leaders.iter().filter(|leader| leader.1 == phase);
        in_phase.find_map(|&(leader, _, phi)| Some((phi, gap_between(self.body, leader, stream)?)))
    }

    fn phi(&mut self, stream: &Stream, phase: &Sum) -> Value {
        let start =
            cfg::before_terminator(self.body, self.shape.preheader, |builder| match stream.base {
                Some(base) => {
                    let start = stream.start.emit_past(builder, base);
                    phase.emit_past(builder, start)
                }
                None => {
                    let ty = if stream.ty == Type::I32 { Type::I32 } else { Type::I64 };
                    let [start, phase] = [&stream.start, phase].map(|sum| sum.emit(builder, ty));
                    let start = builder.binary(BinaryOp::Add, start, phase);
                    builder.cast(CastOp::IntToPtr, start, stream.ty)
                }
            });
        let from = self.shape.preheader;
        cfg::after_phis(self.body, self.shape.header, |builder| {
            builder.phi(builder.body[start].ty, &[from], &[start])
        })
    }

    fn stride(&mut self, stream: &Stream, amount: &Sum) -> Stride {
        cfg::before_terminator(self.body, self.shape.preheader, |builder| match stream.ty {
            Type::I32 => (amount.emit(builder, Type::I32), 1),
            _ => amount.emit_index(builder),
        })
    }
}

fn advance(builder: &mut Builder, from: Value, (index, scale): Stride) -> Value {
    match builder.body[from].ty {
        Type::I32 => builder.binary(BinaryOp::Add, from, index),
        _ => builder.ptr_add(from, index, scale),
    }
}
