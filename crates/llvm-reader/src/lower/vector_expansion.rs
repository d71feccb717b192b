//! Vector intrinsics that are written out as shuffles, reductions and operations on lanes.

use ptxc_ir::{
    Access, Align, BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Type, Value, limits,
};

use super::expansion::Expansion;
use super::{Call, Lowering};

/// Looks up a name without `llvm.`, `experimental.` and type suffixes.
pub(super) fn named(stem: &str) -> Option<Expansion> {
    let is_numbered = |prefix| matches!(stem.strip_prefix(prefix).map(str::parse), Some(Ok(2..=8)));
    Some(match stem {
        _ if is_numbered("vector.interleave") => interleave,
        _ if is_numbered("vector.deinterleave") => deinterleave,
        "vector.extract" => extract,
        "vector.insert" => insert,
        "vector.reverse" => |this, call| {
            let &[vector] = call.arguments else { return None };
            this.pick_lanes([vector; 2], (0..call.result.lanes()).rev())
        },
        "vector.splice" | "vector.splice.left" => |this, call| splice(this, call, false),
        "vector.splice.right" => |this, call| splice(this, call, true),
        "stepvector" => |this, call| this.lane_numbers(call.result),
        "get.active.lane.mask" => active_lanes,
        "cttz.elts" => |this, call| {
            let first = this.first_set_lane(*call.arguments.first()?)?;
            Some(this.builder.resize(CastOp::ZExt, first, call.result))
        },
        "vector.extract.last.active" => last_active,
        "vector.compress" => compress,
        "vector.match" => any_matches,
        "vector.partial.reduce.add" => |this, call| partial_sums(this, call, BinaryOp::Add),
        "vector.partial.reduce.fadd" => |this, call| partial_sums(this, call, BinaryOp::FAdd),
        "masked.expandload" => expanding_load,
        "masked.compressstore" => compressing_store,
        "masked.udiv" => |this, call| masked_division(this, call, BinaryOp::UDiv),
        "masked.sdiv" => |this, call| masked_division(this, call, BinaryOp::SDiv),
        "masked.urem" => |this, call| masked_division(this, call, BinaryOp::URem),
        "masked.srem" => |this, call| masked_division(this, call, BinaryOp::SRem),
        _ => return None,
    })
}

fn interleave(this: &mut Lowering, call: &Call) -> Option<Value> {
    let (count, lanes) = (call.arguments.len() as u32, call.result.lanes());
    let mut whole = this.builder.body.constant(Op::Poison, call.result);
    for (index, &part) in (0..).zip(call.arguments) {
        (this.type_of(part).lanes() * count == lanes).then_some(())?;
        whole = this.blend(whole, part, |lane| (lane % count == index).then_some(lane / count))?;
    }
    Some(whole)
}

fn deinterleave(this: &mut Lowering, call: &Call) -> Option<Value> {
    let (&[vector], count @ 2..=8) = (call.arguments, this.context.types.member_count(call.result))
    else {
        return None;
    };
    let (lanes, mut parts) =
        (this.type_of(vector).lanes(), this.builder.body.constant(Op::Poison, call.result));
    for index in 0..count as u32 {
        let part = this.pick_lanes([vector; 2], (index..lanes).step_by(count as usize))?;
        parts = this.builder.plain(Op::InsertValue(index), call.result, &[parts, part]);
    }
    Some(parts)
}

fn extract(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[vector, first] = call.arguments else { return None };
    let lanes = this.run_of_lanes(vector, first, call.result.lanes())?;
    this.pick_lanes([vector; 2], lanes)
}

fn insert(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[vector, part, first] = call.arguments else { return None };
    let lanes = this.run_of_lanes(vector, first, this.type_of(part).lanes())?;
    this.blend(vector, part, |lane| lanes.contains(&lane).then(|| lane - lanes.start))
}

/// The lanes of two vectors in a row, from an offset on. One that is negative or `from_the_middle`
/// counts back from the second vector's start.
fn splice(this: &mut Lowering, call: &Call, from_the_middle: bool) -> Option<Value> {
    let (&[first, second, offset], lanes) = (call.arguments, call.result.lanes()) else {
        return None;
    };
    if let Some(offset) = this.builder.body.as_signed(offset) {
        let distance = u32::try_from(offset.unsigned_abs()).ok().filter(|&d| d <= lanes)?;
        let start = if from_the_middle || offset < 0 { lanes - distance } else { distance };
        return this.pick_lanes([first, second], start..start + lanes);
    }
    let both = this.pick_lanes([first, second], 0..2 * lanes)?;
    let (builder, middle) = (&mut this.builder, u64::from(lanes));
    let middle = builder.body.bits(Type::I32, middle);
    let start =
        if from_the_middle { builder.binary(BinaryOp::Sub, middle, offset) } else { offset };
    let poison = builder.body.constant(Op::Poison, call.result);
    Some((0..lanes).fold(poison, |result, lane| {
        let index = builder.binary_constant(BinaryOp::Add, start, lane.into());
        let element = builder.plain(Op::ExtractElement, call.result.element(), &[both, index]);
        builder.insert_lane(result, lane, element)
    }))
}

/// `base + lane < limit`, where the sum does not wrap.
fn active_lanes(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[base, limit] = call.arguments else { return None };
    let ty = this.type_of(base);
    let wide = Type::int(ty.int_bits()?.max(32));
    let rest = this.builder.intrinsic(Intrinsic::USubSat, ty, &[limit, base]);
    let rest = this.builder.cast(CastOp::ZExt, rest, wide);
    let numbers = this.lane_numbers(call.result.with_element(wide))?;
    let rest = this.broadcast(rest, call.result.lanes())?;
    Some(this.builder.icmp(IntPredicate::Ult, numbers, rest))
}

fn last_active(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[vector, mask, otherwise] = call.arguments else { return None };
    Some((0..this.type_of(vector).lanes()).fold(otherwise, |last, lane| {
        let [element, is_active] = [vector, mask].map(|each| this.builder.extract_lane(each, lane));
        this.builder.select(is_active, element, last)
    }))
}

fn compress(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[vector, mask, others] = call.arguments else { return None };
    let (ranks, builder) = (this.ranks(mask)?, &mut this.builder);
    Some((0..call.result.lanes()).fold(others, |result, lane| {
        let [element, is_active, rank] =
            [vector, mask, ranks].map(|each| builder.extract_lane(each, lane));
        let placed = builder.plain(Op::InsertElement, call.result, &[result, element, rank]);
        builder.select(is_active, placed, result)
    }))
}

fn any_matches(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[vector, needles, mask] = call.arguments else { return None };
    let mut found = this.builder.body.zero(call.result);
    for lane in 0..this.type_of(needles).lanes() {
        let needle = this.builder.extract_lane(needles, lane);
        let needle = this.broadcast(needle, call.result.lanes())?;
        let is_equal = this.builder.icmp(IntPredicate::Eq, vector, needle);
        found = this.builder.binary(BinaryOp::Or, found, is_equal);
    }
    Some(this.builder.binary(BinaryOp::And, found, mask))
}

fn partial_sums(this: &mut Lowering, call: &Call, add: BinaryOp) -> Option<Value> {
    let (&[start, terms], lanes) = (call.arguments, call.result.lanes()) else { return None };
    let count = Some(this.type_of(terms).lanes()).filter(|count| count.is_multiple_of(lanes))?;
    (0..count).step_by(lanes as usize).try_fold(start, |sums, first| {
        let part = this.pick_lanes([terms; 2], first..first + lanes)?;
        Some(this.builder.binary(add, sums, part))
    })
}

fn expanding_load(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[start, mask, others] = call.arguments else { return None };
    let align = call.attributes[0].align.unwrap_or_default();
    let [addresses, align] = this.consecutive_places(start, align, mask, call.result)?;
    let operands = [addresses, align, mask, others];
    Some(this.builder.intrinsic(Intrinsic::MaskedGather, call.result, &operands))
}

fn compressing_store(this: &mut Lowering, call: &Call) -> Option<Value> {
    let &[data, start, mask] = call.arguments else { return None };
    let align = call.attributes[1].align.unwrap_or_default();
    let [addresses, align] = this.consecutive_places(start, align, mask, this.type_of(data))?;
    let operands = [data, addresses, align, mask];
    Some(this.builder.intrinsic(Intrinsic::MaskedScatter, Type::VOID, &operands))
}

fn masked_division(this: &mut Lowering, call: &Call, op: BinaryOp) -> Option<Value> {
    let &[dividend, divisor, mask] = call.arguments else { return None };
    let one = call.result.has_int_lanes().then(|| this.builder.constant(call.result, 1))?;
    let divisor = this.builder.select(mask, divisor, one);
    Some(this.builder.binary(op, dividend, divisor))
}

impl Lowering<'_> {
    /// A shuffle of two vectors.
    fn pick_lanes(&mut self, from: [Value; 2], lanes: impl Iterator<Item = u32>) -> Option<Value> {
        let body = &mut *self.builder.body;
        let lanes: Vec<_> = lanes.map(|lane| body.bits(Type::I32, lane.into())).collect();
        let count = Some(lanes.len() as u32).filter(|n| (1..=limits::VECTOR_LANES).contains(n))?;
        let mask = body.aggregate(Type::vector(Type::I32, count), &lanes);
        self.shuffle([from[0], from[1], mask]).ok()
    }

    /// `whole`, with the lanes of `part` that `source` names for some of its own.
    fn blend(
        &mut self,
        whole: Value,
        part: Value,
        source: impl Fn(u32) -> Option<u32>,
    ) -> Option<Value> {
        let lanes = self.type_of(whole).lanes();
        let spread =
            self.pick_lanes([part; 2], (0..lanes).map(|lane| source(lane).unwrap_or(0)))?;
        let choice = |lane| if source(lane).is_some() { lanes + lane } else { lane };
        self.pick_lanes([whole, spread], (0..lanes).map(choice))
    }

    /// `count` lanes from the constant `first` on, if `vector` has them.
    fn run_of_lanes(
        &self,
        vector: Value,
        first: Value,
        count: u32,
    ) -> Option<std::ops::Range<u32>> {
        let first = u32::try_from(self.builder.body.as_bits(first)?).ok()?;
        let end = first.checked_add(count).filter(|&end| end <= self.type_of(vector).lanes())?;
        Some(first..end)
    }

    fn lane_numbers(&mut self, ty: Type) -> Option<Value> {
        let body = &mut *self.builder.body;
        (ty.is_vector() && ty.has_int_lanes()).then(|| {
            let numbers: Vec<_> =
                (0..ty.lanes()).map(|n| body.bits(ty.element(), n.into())).collect();
            body.aggregate(ty, &numbers)
        })
    }

    fn broadcast(&mut self, scalar: Value, lanes: u32) -> Option<Value> {
        let ty = Some(self.type_of(scalar)).filter(|ty| ty.is_scalar())?;
        let poison = self.builder.body.constant(Op::Poison, Type::vector(ty, 1));
        let single = self.builder.insert_lane(poison, 0, scalar);
        self.pick_lanes([single; 2], (0..lanes).map(|_| 0))
    }

    /// The number of the first lane that is not zero, or else the count of lanes, as an `i32`.
    fn first_set_lane(&mut self, vector: Value) -> Option<Value> {
        let ty = Some(self.type_of(vector)).filter(|ty| ty.is_vector())?;
        let (numbers, builder) =
            (self.lane_numbers(ty.with_element(Type::I32))?, &mut self.builder);
        let zero = builder.body.zero(ty);
        let is_set = builder.icmp(IntPredicate::Ne, vector, zero);
        let count = builder.constant(ty.with_element(Type::I32), ty.lanes().into());
        let candidates = builder.select(is_set, numbers, count);
        Some(builder.intrinsic(Intrinsic::ReduceUMin, Type::I32, &[candidates]))
    }

    /// For each lane of `mask`, how many before it are set.
    fn ranks(&mut self, mask: Value) -> Option<Value> {
        let ty = Some(self.type_of(mask)).filter(|ty| ty.is_vector())?;
        let builder = &mut self.builder;
        let mut ranks = builder.body.zero(ty.with_element(Type::I32));
        let mut count = builder.body.zero(Type::I32);
        for lane in 1..ty.lanes() {
            let is_set = builder.extract_lane(mask, lane - 1);
            let step = builder.cast(CastOp::ZExt, is_set, Type::I32);
            count = builder.binary(BinaryOp::Add, count, step);
            ranks = builder.insert_lane(ranks, lane, count);
        }
        Some(ranks)
    }

    /// The addresses at which the active lanes of a `ty` lie side by side, and their alignment.
    fn consecutive_places(
        &mut self,
        start: Value,
        align: Align,
        mask: Value,
        ty: Type,
    ) -> Option<[Value; 2]> {
        let (ranks, scale) = (self.ranks(mask)?, self.context.types.size(ty.element()));
        let pointers = ty.with_element(Type::ptr(self.type_of(start).address_space()?));
        let addresses = self.builder.plain(Op::PtrAdd { scale }, pointers, &[start, ranks]);
        Some([addresses, self.builder.body.bits(Type::I32, align.at_offset(scale).bytes())])
    }

    /// An atomic load, store or update marked `elementwise`: one for each lane. `data` is what a
    /// store or an update takes.
    pub fn elementwise(
        &mut self,
        op: impl Fn(Access) -> Op,
        (access, flags): (Access, Flags),
        (address, data): (Value, Option<Value>),
        ty: Type,
    ) -> Value {
        let is_store = matches!(op(access), Op::Store(_));
        let stride = self.context.types.size(ty.element());
        let builder = &mut self.builder;
        let mut result = builder.body.constant(Op::Poison, ty);
        for lane in 0..ty.lanes() {
            let offset = u64::from(lane) * stride;
            let op = op(Access { align: access.align.at_offset(offset), ..access });
            let mut operands = vec![builder.offset(address, offset as i64)];
            operands.extend(data.map(|data| builder.extract_lane(data, lane)));
            result = if is_store {
                builder.append(op, Type::VOID, flags, &operands)
            } else {
                let old = builder.append(op, ty.element(), flags, &operands);
                builder.insert_lane(result, lane, old)
            };
        }
        result
    }
}
