//! Target-independent intrinsics that are written out in the IR's other operations.

use ptxc_ir::{Align, BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Type, Value, limits};

use super::{Call, Lowering};

/// Appends what a call means; `None` if its arguments do not fit. The verifier checks the rest.
pub(crate) type Expansion = fn(&mut Lowering, &Call) -> Option<Value>;

/// Looks up a name without `llvm.`.
pub(super) fn named(name: &str) -> Option<Expansion> {
    let name = name.strip_prefix("experimental.").unwrap_or(name);
    let mut stems = std::iter::successors(Some(name), |stem| Some(stem.rsplit_once('.')?.0));
    stems.find_map(|stem| scalar(stem).or_else(|| super::vector_expansion::named(stem)))
}

fn scalar(stem: &str) -> Option<Expansion> {
    Some(match stem {
        // Checks stay in, and without link-time optimisation every type test passes.
        "allow.runtime.check"
        | "allow.ubsan.check"
        | "type.test"
        | "public.type.test"
        | "widenable.condition" => |this, _| Some(this.builder.body.bits(Type::I1, 1)),
        // To nearest, which is the only mode.
        "get.rounding" | "flt.rounds" => |this, _| Some(this.builder.body.bits(Type::I32, 1)),
        // Null stands for an address that cannot be told.
        "frameaddress" | "returnaddress" => {
            |this, call| call.result.address_space().map(|_| this.builder.body.zero(call.result))
        }
        "noalias.scope.decl" => |this, call| {
            this.builder.body.declare_scopes(this.builder.block);
            Some(this.builder.body.constant(Op::Poison, call.result))
        },
        "objectsize" => object_size,
        "load.relative" => load_relative,
        "memset.pattern" => fill_with_pattern,
        "convert.from.fp16" => from_half_bits,
        "convert.to.fp16" => to_half_bits,
        "smulh" => |this, call| high_product(this, call, CastOp::SExt),
        "umulh" => |this, call| high_product(this, call, CastOp::ZExt),
        "sdiv.fix" => |this, call| fixed_point_quotient(this, call, CastOp::SExt, false),
        "udiv.fix" => |this, call| fixed_point_quotient(this, call, CastOp::ZExt, false),
        "sdiv.fix.sat" => |this, call| fixed_point_quotient(this, call, CastOp::SExt, true),
        "udiv.fix.sat" => |this, call| fixed_point_quotient(this, call, CastOp::ZExt, true),
        _ => return None,
    })
}

/// It may always answer that it does not know.
fn object_size(this: &mut Lowering, call: &Call) -> Option<Value> {
    let body = &mut *this.builder.body;
    let wants_minimum = body.as_bits(*call.arguments.get(1)?)? != 0;
    call.result.int_bits().map(|_| body.bits(call.result, if wants_minimum { 0 } else { u64::MAX }))
}

fn load_relative(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[table, offset] = call.arguments else { return None };
    let entry = this.builder.ptr_add(table, offset, 1);
    let distance = this.builder.load(Type::I32, entry, Align::of_offset(4));
    Some(this.builder.ptr_add(table, distance, 1))
}

fn fill_with_pattern(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[start, pattern, count, is_volatile] = call.arguments else { return None };
    let (types, ty) = (&this.context.types, this.type_of(pattern));
    let bits = Some(types.bits(ty)).filter(|bits| (1..=limits::INTEGER_BITS).contains(bits))?;
    let stride = this.builder.body.bits(Type::I64, types.size(ty));
    let operands = [
        this.builder.cast(CastOp::AddrSpaceCast, start, Type::PTR),
        this.reinterpret(pattern, Type::int(bits)),
        this.builder.resize(CastOp::ZExt, count, Type::I64),
        stride,
        is_volatile,
    ];
    Some(this.builder.intrinsic(Intrinsic::FillPattern, Type::VOID, &operands))
}

pub(super) fn from_half_bits(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[bits] = call.arguments else { return None };
    let half = this.builder.cast(CastOp::Bitcast, bits, Type::F16);
    Some(this.builder.cast(CastOp::FpExt, half, call.result))
}

fn to_half_bits(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[number] = call.arguments else { return None };
    let half = this.builder.cast(CastOp::FpTrunc, number, Type::F16);
    Some(this.builder.cast(CastOp::Bitcast, half, call.result))
}

/// The width of `ty`'s lanes, and the type whose lanes have twice as many bits and `extra` more.
fn doubled(ty: Type, extra: u32) -> Option<(u32, Type)> {
    let bits = ty.element().int_bits().filter(|bits| 2 * bits + extra <= limits::INTEGER_BITS)?;
    Some((bits, ty.with_element(Type::int(2 * bits + extra))))
}

fn high_product(this: &mut Lowering, call: &Call, extension: CastOp) -> Option<Value> {
    let (&[left, right], (bits, wide)) = (call.arguments, doubled(call.result, 0)?) else {
        return None;
    };
    let sign = if extension == CastOp::ZExt { "u" } else { "" };
    let native = [(Type::I16, "s"), (Type::I32, "i"), (Type::I64, "ll")];
    if let Some((_, suffix)) = native.iter().find(|entry| entry.0 == call.result) {
        return this.nvvm(&format!("mulhi.{sign}{suffix}"), call.result, call.arguments);
    }
    let builder = &mut this.builder;
    let [left, right] = [left, right].map(|factor| builder.cast(extension, factor, wide));
    let product = builder.binary(BinaryOp::Mul, left, right);
    let high = builder.binary_constant(BinaryOp::LShr, product, bits.into());
    Some(builder.cast(CastOp::Trunc, high, call.result))
}

/// LLVM leaves the rounding open, and its backends round down.
fn fixed_point_quotient(
    this: &mut Lowering,
    call: &Call,
    extension: CastOp,
    saturates: bool,
) -> Option<Value> {
    let (&[left, right, scale], (bits, wide)) = (call.arguments, doubled(call.result, 2)?) else {
        return None;
    };
    let builder = &mut this.builder;
    let scale = builder.body.as_bits(scale).filter(|&scale| scale <= bits.into())?;
    let [left, right] = [left, right].map(|number| builder.cast(extension, number, wide));
    let left = builder.binary_constant(BinaryOp::Shl, left, scale);
    let [quotient, remainder] =
        [BinaryOp::SDiv, BinaryOp::SRem].map(|op| builder.binary(op, left, right));
    let (zero, signs) = (builder.constant(wide, 0), builder.binary(BinaryOp::Xor, left, right));
    let is_negative = builder.icmp(IntPredicate::Slt, signs, zero);
    let is_inexact = builder.icmp(IntPredicate::Ne, remainder, zero);
    let is_too_high = builder.binary(BinaryOp::And, is_negative, is_inexact);
    let correction = builder.cast(CastOp::SExt, is_too_high, wide);
    let mut quotient = builder.binary(BinaryOp::Add, quotient, correction);
    if saturates {
        let (one, is_signed) = (builder.constant(wide, 1), extension == CastOp::SExt);
        let limit =
            builder.binary_constant(BinaryOp::Shl, one, (bits - u32::from(is_signed)).into());
        let highest = builder.binary(BinaryOp::Sub, limit, one);
        let lowest = builder.binary(BinaryOp::Sub, zero, limit);
        quotient = builder.intrinsic(Intrinsic::SMin, wide, &[quotient, highest]);
        quotient = builder.intrinsic(Intrinsic::SMax, wide, &[quotient, lowest]);
    }
    Some(builder.cast(CastOp::Trunc, quotient, call.result))
}

impl Lowering<'_> {
    /// A `bitcast`, which since LLVM 23's byte types may also go to or from pointers.
    pub fn reinterpret(&mut self, mut value: Value, to: Type) -> Value {
        let (types, from) = (&self.context.types, self.type_of(value));
        let as_integers = |ty: Type| ty.with_element(Type::int(types.element_bits(ty)));
        match (from.has_ptr_lanes(), to.has_ptr_lanes()) {
            (true, false) => value = self.builder.cast(CastOp::PtrToInt, value, as_integers(from)),
            (false, true) => {
                let address = self.builder.cast(CastOp::Bitcast, value, as_integers(to));
                return self.builder.cast(CastOp::IntToPtr, address, to);
            }
            _ => {}
        }
        self.builder.cast(CastOp::Bitcast, value, to)
    }

    /// Turns an operand bundle of `llvm.assume` into a condition, if it is one that is of use.
    pub fn assume_bundle(&mut self, tag: &[u8], operands: &[Value]) {
        let builder = &mut self.builder;
        let Some((&pointer, rest)) = operands.split_first() else { return };
        let ty = builder.body[pointer].ty;
        let constants: Option<Vec<_>> =
            rest.iter().map(|&each| builder.body.as_bits(each)).collect();
        let condition = match (tag, constants.as_deref()) {
            _ if ty.address_space().is_none() => return,
            (b"nonnull", Some([])) => {
                let null = builder.body.zero(ty);
                builder.icmp(IntPredicate::Ne, pointer, null)
            }
            (b"align", Some(&[align, ref offset @ ..])) if align.is_power_of_two() => {
                let start =
                    builder.offset(pointer, offset.first().map_or(0, |o| o.wrapping_neg() as i64));
                let address = builder.cast(CastOp::PtrToInt, start, Type::I64);
                let low_bits = builder.binary_constant(BinaryOp::And, address, align - 1);
                let zero = builder.body.zero(Type::I64);
                builder.icmp(IntPredicate::Eq, low_bits, zero)
            }
            _ => return,
        };
        builder.append(Op::Intrinsic(Intrinsic::Assume), Type::VOID, Flags::empty(), &[condition]);
    }

    /// Whether [`Lowering::assume_bundle`] has any use for this tag.
    pub fn is_useful_bundle(tag: &[u8]) -> bool {
        matches!(tag, b"align" | b"nonnull")
    }
}
