//! Derives `(i + c) * 64 + x` from an earlier `i * 64 + x`, with one addition. The trips of an
//! unrolled loop compute their indices like this, and where those may wrap, no address takes the
//! constant off them.

use ptxc_ir::{BinaryOp, Block, Body, Flags, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rewrite::Rewriter;
use crate::analysis::{Reading, Term};
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "neighbouring-sums", run };

/// How many definitions deep a sum is followed.
const DEPTH: u32 = 3;

fn run(unit: &mut Unit) -> bool {
    let flow = unit.flow();
    if !flow.has_cycles() {
        return false;
    }
    let mut earlier = FxHashMap::<Terms, (Value, i64, Block)>::default();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| {
        let (body, block) = (&*rewriter.body, rewriter.block());
        let is_sum = (body[value].op, body[value].ty) == (Op::Binary(BinaryOp::Add), Type::I32)
            && body.as_bits(body.operands(value)[1]).is_none();
        let this = is_sum.then(|| flow.loops().innermost(block))??;
        let (mut terms, mut offset) = (Terms::new(), 0);
        add_terms(body, (value, 1), DEPTH, &mut terms, &mut offset);
        terms.sort_unstable();
        let own = (value, offset, block);
        let entry = earlier.entry(terms).or_insert(own);
        if !rewriter.is_below(entry.2) || flow.loops().innermost(entry.2) != Some(this) {
            *entry = own;
        }
        let (first, first_offset, _) = Some(*entry).filter(|entry| entry.1 != offset)?;
        drop_promises(rewriter.body, first, DEPTH);
        let gap = rewriter.body.bits(Type::I32, offset.wrapping_sub(first_offset) as u64);
        Some(rewriter.append(Op::Binary(BinaryOp::Add), Type::I32, Flags::empty(), &[first, gap]))
    })
}

/// Values with their factors.
type Terms = SmallVec<[(Value, i64); 4]>;

fn term(body: &Body, value: Value, depth: u32) -> Term {
    match Term::of(body, value, Reading::Wrapping) {
        term @ Term::Constant(_) => term,
        term @ (Term::Sum(..) | Term::Multiple(..)) if depth > 0 => term,
        _ => Term::Opaque,
    }
}

fn add_terms(
    body: &Body,
    (value, factor): (Value, i64),
    depth: u32,
    terms: &mut Terms,
    offset: &mut i64,
) {
    match term(body, value, depth) {
        Term::Constant(number) => *offset = offset.wrapping_add(number.wrapping_mul(factor)),
        Term::Sum(left, right) => {
            add_terms(body, (left, factor), depth - 1, terms, offset);
            add_terms(body, (right, factor), depth - 1, terms, offset);
        }
        Term::Multiple(part, by) => {
            add_terms(body, (part, factor.wrapping_mul(by)), depth - 1, terms, offset)
        }
        _ => terms.push((value, factor)),
    }
}

/// Makes a sum wrap rather than be poison, since its neighbour need not overflow where it does.
fn drop_promises(body: &mut Body, value: Value, depth: u32) {
    match term(body, value, depth) {
        Term::Sum(left, right) => {
            body[value].op = Op::Binary(BinaryOp::Add);
            drop_promises(body, left, depth - 1);
            drop_promises(body, right, depth - 1);
        }
        Term::Multiple(part, _) => drop_promises(body, part, depth - 1),
        _ => return,
    }
    body[value].flags = Flags::empty();
}
