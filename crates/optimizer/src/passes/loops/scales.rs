//! Multiplies a fixed index into shared memory by its scale before the loop in which only the base
//! changes, as it does between two buffers. An access can then add the two by itself.

use ptxc_ir::{AddressSpace, BinaryOp, CastOp, Op};
use rustc_hash::FxHashMap;

use super::{Homes, Shape, normalize};
use crate::cfg;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "hoist-scales", run };

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let (types, body) = (&unit.context.types, &mut *unit.body);
    let (homes, mut products) = (Homes::new(body, &flow), FxHashMap::default());
    for this in flow.loops().loops() {
        let Some(shape) = Shape::of(body, &flow, this) else { continue };
        for block in flow.loops().own_blocks(this) {
            for place in 0..body.instructions(block).len() {
                let address = body.instructions(block)[place];
                if let (Op::PtrAdd { scale: scale @ 2.. }, &[base, index]) =
                    (body[address].op, body.operands(address))
                    && body[address].ty.address_space() == Some(AddressSpace::SHARED)
                    && homes.is_in(&flow, this, base)
                    && !homes.is_in(&flow, this, index)
                    && !body[index].op.is_constant()
                {
                    let bytes = *products.entry((this, index, scale)).or_insert_with(|| {
                        cfg::before_terminator(body, shape.preheader, |builder| {
                            let ty = types.index_type(AddressSpace::SHARED);
                            let wide = builder.resize(CastOp::SExt, index, ty);
                            builder.binary_constant(BinaryOp::Mul, wide, scale)
                        })
                    });
                    body[address].op = Op::PtrAdd { scale: 1 };
                    body.operands_mut(address)[1] = bytes;
                }
            }
        }
    }
    !products.is_empty()
}
