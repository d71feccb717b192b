//! Takes an address from an earlier one that is a whole number of strides away: `a[(y + 1) * w + x]`
//! from `a[y * w + x]`. That is one multiply-add, where the index alone took one or more.
//!
//! ptxas cannot do this itself, because only the IR knows that the indices do not wrap. Both
//! addresses are accessed, so neither is poison.

use std::hash::BuildHasher;

use ptxc_ir::{AddressSpace, BinaryOp, Block, Body, CastOp, Flags, Op, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::rewrite::Rewriter;
use crate::analysis::sum::{Factor, Product, Sum};
use crate::analysis::{Reading, split_constant_offset};
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "strides", run };

/// How many definitions deep an index is followed.
const DEPTH: u32 = 5;
/// No scale or offset is made this large.
const FURTHEST: u64 = 1 << 30;

/// An address that has been accessed, and is `bytes` past `base`.
struct Anchor {
    address: Value,
    block: Block,
    base: Value,
    bytes: Sum,
}

#[derive(Default)]
struct Anchors {
    all: Vec<Anchor>,
    /// The first anchor for each hash of a base and its terms, all or all but one.
    by_terms: FxHashMap<u64, usize>,
}

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    let (mut anchors, mut changed) = (Anchors::default(), false);
    Rewriter::run(unit.body, flow.dominators(), |rewriter, access| {
        if matches!(rewriter.body[access].op, Op::Load(_) | Op::Store(_)) {
            let old = rewriter.body.operands(access)[0];
            let new = anchors.derive(rewriter, &flow, old)?;
            rewriter.body.operands_mut(access)[0] = new;
            changed |= new != old;
        }
        None
    });
    changed
}

impl Anchors {
    /// The best form of `address`, which becomes an anchor in turn.
    fn derive(&mut self, rewriter: &mut Rewriter, flow: &Flow, address: Value) -> Option<Value> {
        let (base, bytes) = take_apart(rewriter.body, address)?;
        let block = rewriter.block();
        let is_at_hand = |anchor: &Anchor| {
            anchor.base == base
                && flow.dominators().dominates(anchor.block, block)
                && flow.loops().innermost(anchor.block) == flow.loops().innermost(block)
        };
        let mut nearest: Option<(Value, Gap)> = None;
        for key in keys(rewriter.body, base, &bytes) {
            let index = self.by_terms.entry(key).or_insert(self.all.len());
            let Some(anchor) = self.all.get(*index).filter(|anchor| is_at_hand(anchor)) else {
                *index = self.all.len();
                continue;
            };
            if nearest.is_none() {
                nearest = Gap::between(rewriter.body, &anchor.bytes, &bytes)
                    .map(|gap| (anchor.address, gap));
            }
        }
        let address = nearest.map_or(address, |(from, gap)| gap.add(rewriter, from));
        self.all.push(Anchor { address, block, base, bytes });
        Some(address)
    }
}

/// What lies between two addresses, if one instruction adds it.
struct Gap {
    strides: Option<(Value, i64)>,
    offset: i64,
}

impl Gap {
    fn between(body: &Body, from: &Sum, to: &Sum) -> Option<Self> {
        let mut gap = to.clone().minus(from)?;
        let is_near = gap.terms().iter().all(|term| term.1.unsigned_abs() < FURTHEST);
        let offset = gap.take(&[]);
        let strides = match gap.terms() {
            [] => None,
            [(product, count)] => Some((stride(body, product)?, *count)),
            _ => return None,
        };
        is_near.then_some(Self { strides, offset })
    }

    fn add(&self, rewriter: &mut Rewriter, mut address: Value) -> Value {
        let (ty, none) = (rewriter.body[address].ty, Flags::empty());
        if let Some((stride, count)) = self.strides {
            let (index, scale) = if count > 0 {
                (stride, count as u64)
            } else {
                let wide = rewriter.pure(Op::Cast(CastOp::SExt), Type::I64, none, &[stride]);
                let count = rewriter.body.bits(Type::I64, count as u64);
                (rewriter.pure(Op::Binary(BinaryOp::Mul), Type::I64, none, &[wide, count]), 1)
            };
            address = rewriter.pure(Op::PtrAdd { scale }, ty, none, &[address, index]);
        }
        if self.offset == 0 {
            return address;
        }
        let offset = rewriter.body.bits(Type::I64, self.offset as u64);
        rewriter.pure(Op::PtrAdd { scale: 1 }, ty, none, &[address, offset])
    }
}

fn stride(body: &Body, product: &Product) -> Option<Value> {
    matches!(product[..], [only] if body[only.value].ty == Type::I32).then(|| product[0].value)
}

/// Addresses that are a [`Gap`] apart have a key in common. The first key is for no stride.
fn keys(body: &Body, base: Value, bytes: &Sum) -> impl Iterator<Item = u64> {
    let terms = || bytes.terms().iter().filter(|term| !term.0.is_empty());
    let hash = |term| FxBuildHasher.hash_one(term);
    let all = terms().map(hash).fold(FxBuildHasher.hash_one(base), u64::wrapping_add);
    let strides = terms().filter(|term| stride(body, &term.0).is_some());
    [all].into_iter().chain(strides.map(move |term| all.wrapping_sub(hash(term))))
}

/// The base of a 64-bit address with an index, and how far past it the address lies.
fn take_apart(body: &Body, address: Value) -> Option<(Value, Sum)> {
    let is_wide = [Type::PTR, Type::ptr(AddressSpace::GLOBAL)].contains(&body[address].ty);
    let (indexed, offset) = is_wide.then(|| split_constant_offset(body, address))?;
    let (Op::PtrAdd { scale }, &[base, index]) = (body[indexed].op, body.operands(indexed)) else {
        return None;
    };
    let reading = match body[index].ty {
        Type::I64 => Reading::Wrapping,
        Type::I32 => Reading::Signed,
        _ => return None,
    };
    let bytes =
        number(body, index, reading, DEPTH).times(&Sum::constant(scale.try_into().ok()?))?;
    Some((base, bytes.plus(&Sum::constant(offset))?))
}

/// An integer as a polynomial in signed numbers.
fn number(body: &Body, value: Value, reading: Reading, depth: u32) -> Sum {
    let (node, operands) = (body[value], body.operands(value));
    let operand = |index: usize, reading| number(body, operands[index], reading, depth - 1);
    let derived = match node.op {
        Op::Bits(_) => body.as_signed(value).map(Sum::constant),
        _ if depth == 0 => None,
        Op::Cast(CastOp::SExt) => Some(operand(0, Reading::Signed)),
        Op::Cast(CastOp::ZExt) if node.flags.contains(Flags::NON_NEGATIVE) => {
            Some(operand(0, Reading::Signed))
        }
        Op::Binary(op) if reading.is_exact(body, value) => match op {
            BinaryOp::Add | BinaryOp::Or => operand(0, reading).plus(&operand(1, reading)),
            BinaryOp::Sub => operand(0, reading).minus(&operand(1, reading)),
            BinaryOp::Mul => operand(0, reading).times(&operand(1, reading)),
            BinaryOp::Shl => (body.as_bits(operands[1]).filter(|&amount| amount < 31))
                .and_then(|amount| operand(0, reading).times(&Sum::constant(1 << amount))),
            _ => None,
        },
        _ => None,
    };
    derived.unwrap_or_else(|| Sum::of(Factor { value, is_unsigned: false }))
}
