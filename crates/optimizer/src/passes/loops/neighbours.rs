//! Keeps one of a loop's phis that stay a constant apart, and derives the others from it. A tile's
//! indices and pointers are carried like this, each in a register of its own.
//!
//! Phis that enter a constant apart are first taken to stay so. Groups are then split, until the
//! values that come round the loop agree with that.

use ptxc_ir::{BinaryOp, Body, Flags, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Shape, normalize};
use crate::analysis::{Reading, Term};
use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "neighbouring-phis", run };

/// How many additions are looked through, and how often groups are split.
const DEPTH: usize = 4;
const ROUNDS: usize = 8;

/// `base + step + offset`, which wraps.
#[derive(Default)]
struct Sum {
    base: Option<Value>,
    /// One addition of something that is not constant.
    step: Option<(Op, Value)>,
    offset: i64,
    /// The instructions that do the adding.
    additions: SmallVec<[Value; DEPTH]>,
}

struct Carried {
    phi: Value,
    first: Sum,
    next: Sum,
}

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let (body, mut replacements) = (&mut *unit.body, Vec::new());
    for this in flow.loops().loops() {
        let Some(shape) = Shape::of(body, &flow, this) else { continue };
        let carried = |&phi: &Value| {
            let ty = body[phi].ty;
            (matches!(ty, Type::I32 | Type::I64) || ty.address_space().is_some()).then_some(())?;
            let sum = |from| Sum::of(body, cfg::incoming_value(body, phi, from)?);
            Some(Carried { phi, first: sum(shape.preheader)?, next: sum(shape.latch)? })
        };
        let phis: Vec<_> = body.phis(shape.header).iter().filter_map(carried).collect();
        let Some(leaders) = leaders(body, &phis) else { continue };
        for (member, leader) in phis.iter().zip(leaders.into_iter().map(|index| &phis[index])) {
            if member.phi != leader.phi {
                leader.drop_promises(body);
                let gap = member.first.offset.wrapping_sub(leader.first.offset);
                let derived = cfg::after_phis(body, shape.header, |builder| {
                    match builder.body[leader.phi].ty.address_space() {
                        Some(_) => builder.offset(leader.phi, gap),
                        None => builder.binary_constant(BinaryOp::Add, leader.phi, gap as u64),
                    }
                });
                replacements.push((member.phi, derived));
            }
        }
    }
    replacements.iter().for_each(|&(old, new)| body.replace(old, new));
    body.resolve_aliases();
    !replacements.is_empty()
}

/// For each phi, the index of the first that it keeps its distance from; `None` if that is none's.
fn leaders(body: &Body, phis: &[Carried]) -> Option<Vec<usize>> {
    let mut leaders =
        groups(phis.iter().map(|each| (body[each.phi].ty, each.first.base, each.first.step)))?;
    let places: FxHashMap<_, _> =
        phis.iter().enumerate().map(|(index, each)| (each.phi, index)).collect();
    for _ in 0..ROUNDS {
        let split =
            groups(phis.iter().zip(&leaders).map(|(Carried { first, next, .. }, &leader)| {
                let (mut base, mut offset) = (next.base, next.offset.wrapping_sub(first.offset));
                if let Some(&source) = base.and_then(|base| places.get(&base)) {
                    base = Some(phis[leaders[source]].phi);
                    offset = offset.wrapping_add(phis[source].first.offset);
                }
                (leader, base, next.step, offset)
            }))?;
        if split == leaders {
            return Some(leaders);
        }
        leaders = split;
    }
    None
}

/// For each key, the index of the first that is equal; `None` if all differ.
fn groups<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> Option<Vec<usize>> {
    let mut firsts = FxHashMap::default();
    let leaders: Vec<_> =
        keys.enumerate().map(|(index, key)| *firsts.entry(key).or_insert(index)).collect();
    (firsts.len() < leaders.len()).then_some(leaders)
}

impl Sum {
    /// `None` if it is undefined.
    fn of(body: &Body, mut value: Value) -> Option<Self> {
        let mut sum = Self::default();
        for _ in 0..DEPTH {
            let (left, right) = match (Term::of(body, value, Reading::Wrapping), body[value].op) {
                (Term::Constant(number), _) => {
                    return Some(Self { offset: sum.offset.wrapping_add(number), ..sum });
                }
                (Term::Sum(left, right), _) => (left, right),
                (_, Op::PtrAdd { .. }) => (body.operands(value)[0], body.operands(value)[1]),
                _ => break,
            };
            let (op, constant) = match body[value].op {
                op @ Op::PtrAdd { .. } => (op, body.constant_step(value)),
                _ => (Op::Binary(BinaryOp::Add), body.as_signed(right)),
            };
            match constant {
                Some(constant) => sum.offset = sum.offset.wrapping_add(constant),
                None if sum.step.is_none() => sum.step = Some((op, right)),
                None => break,
            }
            sum.additions.push(value);
            value = left;
        }
        (!body[value].op.is_undefined()).then_some(Self { base: Some(value), ..sum })
    }
}

impl Carried {
    /// Makes it wrap rather than be poison, since its neighbours need not overflow where it does.
    fn drop_promises(&self, body: &mut Body) {
        for &addition in self.first.additions.iter().chain(&self.next.additions) {
            if let Op::Binary(op) = &mut body[addition].op {
                *op = BinaryOp::Add;
            }
            body[addition].flags = Flags::empty();
        }
    }
}
