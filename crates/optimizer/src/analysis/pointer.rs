//! Taking an address apart: the object that it points into, and where in it.

use ptxc_ir::{AddressSpace, BinaryOp, Body, CastOp, Flags, Op, SymbolId, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Reading, Term};

/// How many definitions one look at an address follows.
const STEPS: usize = 24;

/// What an address is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Object {
    Stack(Value),
    Parameter(Value),
    Symbol(SymbolId),
    /// Any object whose address has been stored, passed on, converted or merged with another.
    Escaped,
    /// The search was too long.
    Unknown,
}

impl Object {
    /// Looks through offsets, casts, and phis and selects that stay within one object.
    pub fn of(body: &Body, address: Value) -> Self {
        let mut pending: SmallVec<[Value; 8]> = smallvec![address];
        let mut merges = SmallVec::<[Value; 8]>::new();
        let mut found = None;
        for _ in 0..STEPS {
            let Some(value) = pending.pop() else { return found.unwrap_or(Self::Unknown) };
            let value = body.resolve(value);
            let operands = body.operands(value);
            let object = match body[value].op {
                Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast) => {
                    pending.push(operands[0]);
                    continue;
                }
                Op::Phi(_) | Op::Select if merges.contains(&value) => continue,
                op @ (Op::Phi(_) | Op::Select) if operands.len() <= STEPS => {
                    merges.push(value);
                    pending.extend_from_slice(&operands[usize::from(op == Op::Select)..]);
                    continue;
                }
                Op::Alloca { .. } => Self::Stack(value),
                Op::Parameter(_) => Self::Parameter(value),
                Op::Address { symbol, .. } => Self::Symbol(symbol),
                _ => Self::Escaped,
            };
            if *found.get_or_insert(object) != object {
                return Self::Escaped;
            }
        }
        Self::Unknown
    }
}

/// An address as `base + index * scale + offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub object: Object,
    /// The address space, or the generic one if it is not known.
    pub space: AddressSpace,
    /// `None` for the start of the symbol that `object` is.
    base: Option<Value>,
    index: Option<Index>,
    offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Index {
    value: Value,
    scale: u64,
    zero_extended: bool,
}

impl Pointer {
    pub fn of(body: &Body, address: Value) -> Self {
        let mut base = body.resolve(address);
        let (mut space, mut index, mut offset) = (AddressSpace::GENERIC, None, 0i64);
        for _ in 0..STEPS {
            if space == AddressSpace::GENERIC {
                space = body[base].ty.address_space().unwrap_or_default();
            }
            match (body[base].op, body.operands(base)) {
                (Op::Cast(CastOp::AddrSpaceCast), _) => {}
                (Op::PtrAdd { scale }, &[_, count]) => {
                    let count = body.resolve(count);
                    let steps = match body.as_signed(count) {
                        Some(steps) => steps,
                        None if index.is_some() => break,
                        None => {
                            let (variable, steps) = Index::split(body, count, scale);
                            index = Some(variable);
                            steps
                        }
                    };
                    offset = offset.wrapping_add(steps.wrapping_mul(scale as i64));
                }
                (Op::Address { symbol, offset: start }, _) => {
                    let (object, offset) = (Object::Symbol(symbol), offset.wrapping_add(start));
                    return Self { object, space, base: None, index, offset };
                }
                _ => break,
            }
            base = body.resolve(body.operands(base)[0]);
        }
        Self { object: Object::of(body, base), space, base: Some(base), index, offset }
    }

    /// Whether `size` bytes here end before `other`, which has the same base, whatever the indices are.
    pub fn ends_before(&self, body: &Body, size: u64, other: &Self) -> bool {
        let furthest = |pointer: &Self| pointer.index.map_or(Some(0), |index| index.furthest(body));
        (self.object, self.base) == (other.object, other.base)
            && i32::try_from(other.offset.wrapping_sub(self.offset)).is_ok_and(|distance| {
                furthest(self).zip(furthest(other)).is_some_and(|(reach, _)| {
                    i128::from(reach) + i128::from(size) <= distance.into()
                })
            })
    }

    /// How many bytes `other` lies past `self`, if that is constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let distance = other.offset.wrapping_sub(self.offset);
        // A pointer of 32 bits would wrap around at a longer distance.
        ((self.object, self.base, self.index) == (other.object, other.base, other.index)
            && i32::try_from(distance).is_ok())
        .then_some(distance)
    }
}

impl Index {
    /// The most bytes that it adds, if a mask or a remainder keeps it small and not negative.
    fn furthest(self, body: &Body) -> Option<u32> {
        let bound = |value: Value| {
            let Op::Binary(op @ (BinaryOp::And | BinaryOp::URem)) = body[value].op else {
                return None;
            };
            let constant = body.as_signed(body.resolve(body.operands(value)[1]))?;
            u64::try_from(constant).ok()?.checked_sub((op == BinaryOp::URem).into())
        };
        let most = match (body[self.value].op, body.operands(self.value)) {
            // Rotating a loop leaves a copy of its test on each way in.
            (Op::Phi(_), &[first, next]) => {
                bound(body.resolve(first))?.max(bound(body.resolve(next))?)
            }
            _ => bound(self.value)?,
        };
        most.checked_mul(self.scale).filter(|&bytes| bytes < 1 << 30).map(|bytes| bytes as u32)
    }

    /// `value` as a variable and a constant added to it.
    fn split(body: &Body, value: Value, scale: u64) -> (Self, i64) {
        let outer = if body[value].ty == Type::I64 { Reading::Wrapping } else { Reading::Signed };
        let (value, reading) = match Term::of(body, value, outer) {
            // Both ways to widen a number that is not negative must give one index.
            Term::Widened(narrow, _) if body[value].flags.contains(Flags::NON_NEGATIVE) => {
                (body.resolve(narrow), Reading::Signed)
            }
            Term::Widened(narrow, inner) => (body.resolve(narrow), inner),
            _ => (value, outer),
        };
        let (value, constant) = match Term::of(body, value, reading) {
            Term::Sum(rest, last) if let Some(constant) = reading.constant(body, last) => {
                (body.resolve(rest), constant)
            }
            _ => (value, 0),
        };
        (Self { value, scale, zero_extended: reading == Reading::Unsigned }, constant)
    }
}

/// `address` as another value of its type, and a constant number of bytes past it.
pub(crate) fn split_constant_offset(body: &Body, address: Value) -> (Value, i64) {
    body.constant_step(address).map_or((address, 0), |bytes| (body.operands(address)[0], bytes))
}
