//! Multiplies a fixed index into shared memory by its scale before the loop in which only the base
//! changes, as it does between two buffers. An access can then add the two by itself.

use ptxc_ir::{AddressSpace, BinaryOp, CastOp, Op, Type};
use rustc_hash::FxHashMap;

use super::{Homes, Shape, normalize};
use crate::analysis::Facts;
use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "hoist-scales", run };

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let (homes, mut found) = (Homes::new(unit.body, &flow), Vec::new());
    let body = &*unit.body;
    for shape in flow.loops().loops().filter_map(|this| Shape::of(body, &flow, this)) {
        for &address in
            flow.loops().own_blocks(shape.this).flat_map(|block| body.instructions(block))
        {
            if let (Op::PtrAdd { scale: scale @ 2.. }, &[base, index]) =
                (body[address].op, body.operands(address))
                && body[address].ty.address_space() == Some(AddressSpace::SHARED)
                && body[index].ty == Type::I32
                && homes.is_in(&flow, shape.this, base)
                && !homes.is_in(&flow, shape.this, index)
            {
                found.push((shape.preheader, address, index, scale));
            }
        }
    }
    if found.is_empty() {
        return false;
    }
    let facts = Facts::behind(unit, found.iter().map(|&(_, _, index, _)| index).collect());
    let (body, mut products) = (&mut *unit.body, FxHashMap::default());
    for (preheader, address, index, scale) in found {
        // ptxas would undo a widening multiplication.
        let room = 31u32.checked_sub(scale.ilog2()).filter(|&room| room > 0);
        if facts.of(body, index).zip(room).is_some_and(|(fact, room)| fact.fits_signed(room)) {
            body.operands_mut(address)[1] =
                *products.entry((preheader, index, scale)).or_insert_with(|| {
                    cfg::before_terminator(body, preheader, |builder| {
                        let bytes = builder.binary_constant(BinaryOp::Mul, index, scale);
                        builder.cast(
                            CastOp::SExt,
                            bytes,
                            unit.context.types.index_type(AddressSpace::SHARED),
                        )
                    })
                });
            body[address].op = Op::PtrAdd { scale: 1 };
        }
    }
    !products.is_empty()
}
