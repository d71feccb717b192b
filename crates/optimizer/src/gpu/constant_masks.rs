//! Turns a masked load or store whose mask is constant into plain accesses of its lanes, which
//! `vectorize` merges again as far as it may.

use ptxc_ir::{Access, Align, Body, Flags, Intrinsic, Op, Type, Types, Value};

use super::rewrite::Rewriter;
use crate::unit::{FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "constant-masks", run };

struct MaskedAccess {
    is_store: bool,
    address: Value,
    align: Align,
    /// What is stored, or what the lanes get that are not loaded.
    data: Value,
    enabled_lanes: Vec<u64>,
}

fn run(unit: &mut Unit) -> bool {
    let (types, body) = (&unit.context.types, &*unit.body);
    if !body.may_contain([Intrinsic::MaskedLoad, Intrinsic::MaskedStore].map(Op::Intrinsic))
        || !body.all_instructions().any(|value| masked_access(types, body, value).is_some())
    {
        return false;
    }
    let flow = unit.flow();
    Rewriter::run(unit.body, flow.dominators(), |rewriter, value| {
        let MaskedAccess { is_store, address, align, mut data, enabled_lanes } =
            masked_access(types, rewriter.body, value)?;
        let (ty, pointer) = (rewriter.body[data].ty, rewriter.body[address].ty);
        for lane in enabled_lanes {
            let bytes = lane * types.store_size(ty.element());
            let access = Access::plain(align.at_offset(bytes));
            let (index, bytes) =
                (rewriter.body.bits(Type::I32, lane), rewriter.body.bits(Type::I64, bytes));
            let mut append =
                |op, ty, operands: &[Value]| rewriter.append(op, ty, Flags::empty(), operands);
            let address = append(Op::PtrAdd { scale: 1 }, pointer, &[address, bytes]);
            if is_store {
                let element = append(Op::ExtractElement, ty.element(), &[data, index]);
                append(Op::Store(access), Type::VOID, &[address, element]);
            } else {
                let element = append(Op::Load(access), ty.element(), &[address]);
                data = append(Op::InsertElement, ty, &[data, element, index]);
            }
        }
        Some(if is_store { rewriter.body.constant(Op::Poison, Type::VOID) } else { data })
    })
}

fn masked_access(types: &Types, body: &Body, value: Value) -> Option<MaskedAccess> {
    let Op::Intrinsic(intrinsic) = body[value].op else { return None };
    let ((Intrinsic::MaskedLoad, &[address, align, mask, data])
    | (Intrinsic::MaskedStore, &[data, address, align, mask])) = (intrinsic, body.operands(value))
    else {
        return None;
    };
    types.element_bits(body[data].ty).is_multiple_of(8).then_some(())?;
    let mut enabled_lanes = Vec::new();
    matches!(body[mask].op, Op::Zero | Op::Aggregate).then_some(())?;
    for (lane, &bit) in (0..).zip(body.operands(mask)) {
        enabled_lanes.extend((body.as_bits(bit)? == 1).then_some(lane));
    }
    let align = body.as_bits(align).and_then(Align::new).unwrap_or(Align::ONE);
    let is_store = intrinsic == Intrinsic::MaskedStore;
    Some(MaskedAccess { is_store, address, align, data, enabled_lanes })
}
