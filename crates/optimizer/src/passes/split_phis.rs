//! Gives each member of an aggregate a phi of its own, so that the other passes can see it.

use ptxc_ir::{Block, Body, EntityRef, Op, Types, Value};

use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "split-phis", run };

/// The most scalars in a phi that is split, and the most of them times its entries.
const PIECES: u64 = 128;
const ENTRIES: u64 = 1024;

fn run(unit: &mut Unit) -> bool {
    let (types, body) = (&unit.context.types, &mut *unit.body);
    let mut changed = false;
    for block in (0..body.block_count()).map(Block::new) {
        let is_split = |&phi: &Value| {
            body[phi].ty.is_aggregate() && {
                let pieces = types.pieces(body[phi].ty).max(types.member_count(body[phi].ty));
                pieces <= PIECES && pieces * body.operands(phi).len() as u64 <= ENTRIES
            }
        };
        let chosen: Vec<_> = body.phis(block).iter().copied().filter(is_split).collect();
        if !chosen.is_empty() {
            split(body, types, block, &chosen);
            changed = true;
        }
    }
    body.resolve_aliases();
    changed
}

fn split(body: &mut Body, types: &Types, block: Block, phis: &[Value]) {
    // For each phi and member, its entries.
    let mut entries = Vec::new();
    for &phi in phis {
        let incoming: Vec<_> = body.incoming(phi).collect();
        for (index, (ty, _)) in (0..).zip(types.members(body[phi].ty)) {
            let extract = |&(from, whole): &(Block, Value)| {
                cfg::before_terminator(body, from, |builder| {
                    builder.plain(Op::ExtractValue(index), ty, &[whole])
                })
            };
            entries.push((phi, ty, incoming.iter().map(extract).collect::<Vec<_>>()));
        }
    }
    let wholes = cfg::after_phis(body, block, |builder| {
        let new_phi = |(phi, ty, values): (Value, _, Vec<Value>)| {
            let from = builder.body.blocks_of(phi).to_vec();
            builder.phi(ty, &from, &values)
        };
        let mut members = entries.into_iter().map(new_phi).collect::<Vec<_>>().into_iter();
        let rebuild = |&phi: &Value| {
            let ty = builder.body[phi].ty;
            let empty = builder.body.constant(Op::Poison, ty);
            (0..types.member_count(ty) as u32).zip(&mut members).fold(
                empty,
                |whole, (index, member)| {
                    builder.plain(Op::InsertValue(index), ty, &[whole, member])
                },
            )
        };
        phis.iter().map(rebuild).collect::<Vec<_>>()
    });
    phis.iter().zip(wholes).for_each(|(&phi, whole)| body.replace(phi, whole));
}
