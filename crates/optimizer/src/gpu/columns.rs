//! Adds a column to a pointer once for all the rows of a tile: `(p + row) + column` becomes
//! `(p + column) + row`, which saves a multiply-add in each row but the first.

use ptxc_ir::{Block, Body, EntityRef, Flags, Op, Value};
use rustc_hash::FxHashMap;

use super::rewrite::Rewriter;
use crate::analysis::use_counts;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "shared-columns", run };

/// The base and index of a scalar address whose index is not constant.
fn indexed(body: &Body, address: Value) -> Option<(Value, Value)> {
    let (Op::PtrAdd { .. }, &[base, index]) = (body[address].op, body.operands(address)) else {
        return None;
    };
    (body[address].ty.is_scalar() && !body[index].op.is_constant()).then_some((base, index))
}

fn run(unit: &mut Unit) -> bool {
    let body = &*unit.body;
    let mut rows = FxHashMap::<(Block, Value, Value, Op), Vec<Value>>::default();
    let mut homes = unit.value_table();
    for block in body.blocks() {
        for &address in body.instructions(block) {
            let Some((row, column)) = indexed(body, address) else { continue };
            homes[address] = Some(block);
            // A row from another block may have been hoisted out of a loop.
            if homes[row] == Some(block) {
                let key = (block, body.operands(row)[0], column, body[address].op);
                rows.entry(key).or_default().push(address);
            }
        }
    }
    rows.retain(|_, addresses| addresses.len() > 1);
    if rows.is_empty() {
        return false;
    }
    let (uses, mut is_chosen) = (use_counts(body), unit.value_table());
    for mut addresses in rows.into_values() {
        addresses.retain(|&address| uses[body.operands(address)[0].index()] == 1);
        addresses.iter().for_each(|&address| is_chosen[address] = addresses.len() > 1);
    }
    let flow = unit.flow();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, address| {
        let (row, column) = indexed(rewriter.body, address).filter(|_| is_chosen[address])?;
        let ((base, index), node) = (indexed(rewriter.body, row)?, rewriter.body[address]);
        let start = rewriter.pure(node.op, node.ty, Flags::empty(), &[base, column]);
        Some(rewriter.append(rewriter.body[row].op, node.ty, Flags::empty(), &[start, index]))
    })
}
