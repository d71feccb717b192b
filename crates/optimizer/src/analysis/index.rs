//! Taking an index apart, as far as the widening on its way into an address allows.

use ptxc_ir::{BinaryOp, Body, CastOp, Flags, Op, Value};

/// Which number a value's bits stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reading {
    /// Any with the same low bits.
    Wrapping,
    Signed,
    Unsigned,
}

impl Reading {
    /// Whether an operation on numbers, read in this way, gives the number that arithmetic does.
    pub fn is_exact(self, body: &Body, value: Value) -> bool {
        let flags = body[value].flags;
        match (body[value].op, self) {
            (Op::Binary(BinaryOp::Or), _) => flags.contains(Flags::DISJOINT),
            (_, Self::Wrapping) => true,
            (Op::PtrAdd { .. }, _) => self == Self::Unsigned && flags.contains(Flags::IN_BOUNDS),
            (_, Self::Signed) => flags.contains(Flags::NO_SIGNED_WRAP),
            (_, Self::Unsigned) => flags.contains(Flags::NO_UNSIGNED_WRAP),
        }
    }

    /// The low 64 bits of a constant's number.
    pub fn constant(self, body: &Body, value: Value) -> Option<i64> {
        match self {
            Self::Unsigned => body.as_bits(value).map(|bits| bits as i64),
            _ => body.as_signed(value),
        }
    }
}

/// The last step of an expression, if its operands can be read as the whole is.
pub(crate) enum Term {
    Constant(i64),
    Sum(Value, Value),
    Difference(Value, Value),
    Multiple(Value, i64),
    /// The same number as a narrower value, which is read in this way.
    Widened(Value, Reading),
    Opaque,
}

impl Term {
    pub fn of(body: &Body, value: Value, reading: Reading) -> Self {
        let (node, operands) = (body[value], body.operands(value));
        let multiple = |factor| Self::Multiple(operands[0], factor);
        match node.op {
            Op::Bits(_) => reading.constant(body, value).map_or(Self::Opaque, Self::Constant),
            Op::Binary(op) if reading.is_exact(body, value) => match op {
                BinaryOp::Add | BinaryOp::Or => Self::Sum(operands[0], operands[1]),
                BinaryOp::Sub => Self::Difference(operands[0], operands[1]),
                BinaryOp::Mul => reading.constant(body, operands[1]).map_or(Self::Opaque, multiple),
                BinaryOp::Shl => match body.as_bits(operands[1]) {
                    Some(amount @ ..31) => multiple(1 << amount),
                    _ => Self::Opaque,
                },
                _ => Self::Opaque,
            },
            Op::Cast(CastOp::SExt) if reading != Reading::Unsigned => {
                Self::Widened(operands[0], Reading::Signed)
            }
            Op::Cast(CastOp::ZExt) => {
                // A number that is not negative widens alike either way, so take the one that its
                // sum allows.
                let no_wrap = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
                let is_signed = node.flags.contains(Flags::NON_NEGATIVE)
                    && body[operands[0]].flags & no_wrap == Flags::NO_SIGNED_WRAP;
                let inner = if is_signed { Reading::Signed } else { Reading::Unsigned };
                Self::Widened(operands[0], inner)
            }
            _ => Self::Opaque,
        }
    }
}
