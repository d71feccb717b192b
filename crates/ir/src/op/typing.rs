//! Checks an instruction's types against its row, and the longer rules that rows refer to.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Access, CastOp, Instruction, Op};
use crate::print::TypeName;
use crate::{Intrinsic, SignatureId, Type, Value};

pub(super) fn is_int(ty: Type) -> bool {
    ty.int_bits().is_some()
}

pub(super) fn is_ptr(ty: Type) -> bool {
    ty.address_space().is_some()
}

pub(super) fn mask_of(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

impl Instruction<'_> {
    /// Checks the instruction, whose operands have these types, in a function that returns `returned`.
    #[inline]
    pub fn check_types(self, operands: &[Type], returned: Type) -> Result<(), String> {
        let node = &self.body[self.value];
        if !operands.contains(&Type::VOID) && node.op.fits(self, node.ty, operands, returned) {
            return Ok(());
        }
        let name = |&ty: &Type| TypeName(&self.context.types, ty).to_string();
        let operands: Vec<_> = operands.iter().map(name).collect();
        Err(format!(
            "`{}` cannot take ({}) and give {}",
            node.op.name(),
            operands.join(", "),
            name(&node.ty)
        ))
    }

    pub(super) fn member(self, aggregate: Type, index: u32) -> Option<Type> {
        self.context.types.member(aggregate, index.into()).map(|member| member.0)
    }

    /// Whether a type can be accessed in this way.
    pub(super) fn suits(self, access: Access, ty: Type) -> bool {
        let is_whole = |bits: u32| bits >= 8 && bits.is_power_of_two();
        !access.is_atomic() || is_whole(self.context.types.bits(ty))
    }

    /// Whether a shuffle's mask is a constant that names only so many lanes.
    pub(super) fn picks_lanes_below(self, limit: u32) -> bool {
        let mask = self.body.operands(self.value)[2];
        let node = &self.body[mask];
        let picks_a_lane =
            |lane| self.body.shuffle_source(mask, lane).is_none_or(|source| source < limit);
        (node.op.is_constant() && node.ty.is_vector() && node.ty.element() == Type::I32)
            && (0..node.ty.lanes()).all(picks_a_lane)
    }

    pub(super) fn has_distinct_cases(self) -> bool {
        let mut seen = FxHashSet::default();
        let is_new_constant = |&case: &Value| match self.body[case].op {
            Op::Bits(_) => seen.insert(case),
            op => op == Op::Wide,
        };
        self.body.operands(self.value)[1..].iter().all(is_new_constant)
    }

    pub(super) fn fits_intrinsic(self, intrinsic: Intrinsic, ty: Type, arguments: &[Type]) -> bool {
        let mut call = SmallVec::<[Type; 8]>::from_slice(&[ty]);
        call.extend_from_slice(arguments);
        intrinsic.overloads(&self.context.types, &call).is_some()
    }

    pub(super) fn fits_signature(self, id: SignatureId, ty: Type, arguments: &[Type]) -> bool {
        let signature = self.context.signature(id);
        let mut parameters = signature.parameters.iter();
        signature.result.ty == ty
            && parameters.clone().map(|parameter| parameter.ty).eq(arguments.iter().copied())
            && parameters.all(|parameter| parameter.by_value.is_none() || is_ptr(parameter.ty))
    }

    pub(super) fn converts(self, op: CastOp, from: Type, to: Type) -> bool {
        let types = &self.context.types;
        let (from_bits, to_bits) = (types.element_bits(from), types.element_bits(to));
        let ints = from.has_int_lanes() && to.has_int_lanes();
        let floats = from.has_float_lanes() && to.has_float_lanes();
        let lanes_fit = match op {
            CastOp::Trunc => ints && from_bits > to_bits,
            CastOp::ZExt | CastOp::SExt => ints && from_bits < to_bits,
            CastOp::FpTrunc => floats && from_bits > to_bits,
            CastOp::FpExt => floats && from_bits < to_bits,
            CastOp::FpToUi | CastOp::FpToSi => from.has_float_lanes() && to.has_int_lanes(),
            CastOp::UiToFp | CastOp::SiToFp => from.has_int_lanes() && to.has_float_lanes(),
            CastOp::PtrToInt => from.has_ptr_lanes() && to.has_int_lanes(),
            CastOp::IntToPtr => from.has_int_lanes() && to.has_ptr_lanes(),
            CastOp::AddrSpaceCast => from.has_ptr_lanes() && to.has_ptr_lanes(),
            CastOp::Bitcast => {
                let involves_pointers = from.has_ptr_lanes() || to.has_ptr_lanes();
                return (from_bits > 0 && types.bits(from) == types.bits(to))
                    && (!involves_pointers || from.element() == to.element());
            }
        };
        lanes_fit && mask_of(from) == mask_of(to)
    }
}
