//! The updates of `atom`, `red`, and the copies that reduce.

use crate::float::{Format, Rounding, extremum};
use crate::types::Type;

pub const OPERATIONS: [&str; 8] = ["add", "min", "max", "and", "or", "xor", "inc", "dec"];

#[derive(Clone, Copy)]
enum Kind {
    Integer(fn(i128, i128) -> i128),
    Sum(Format),
    Extremum { format: Format, is_max: bool },
}

#[derive(Clone, Copy)]
pub struct Reducer {
    pub ty: Type,
    kind: Kind,
}

impl Reducer {
    pub fn new(operation: &str, ty: Type) -> Option<Self> {
        let kind = match (ty.format(), operation) {
            (None, _) => Kind::Integer(integer_combiner(operation)),
            (Some(format), "add") => Kind::Sum(format),
            (Some(format), "min" | "max") => Kind::Extremum { format, is_max: operation == "max" },
            _ => return None,
        };
        Some(Self { ty, kind })
    }

    /// Combines one lane. `flushes` says whether an `f32` sum flushes subnormal numbers.
    pub fn apply(self, old: u64, operand: u64, flushes: bool) -> u64 {
        const NEAREST: Rounding = Rounding::NearestEven;
        match self.kind {
            Kind::Integer(combine) => {
                combine(self.ty.integer(old), self.ty.integer(operand)) as u64
            }
            Kind::Extremum { format, is_max } => {
                let value = extremum(format.decode(old), format.decode(operand), is_max, false);
                format.encode(value, NEAREST)
            }
            Kind::Sum(format) => {
                let flush =
                    |bits| if flushes && format == Format::F32 { format.flush(bits) } else { bits };
                flush(format.add(format.decode(flush(old)), format.decode(flush(operand)), NEAREST))
            }
        }
    }
}

pub fn integer_combiner(operation: &str) -> fn(i128, i128) -> i128 {
    match operation {
        "add" => |a, b| a + b,
        "min" => i128::min,
        "max" => i128::max,
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        "xor" => |a, b| a ^ b,
        "inc" => |old, limit| if old >= limit { 0 } else { old + 1 },
        _ => |old, limit| if old == 0 || old > limit { limit } else { old - 1 },
    }
}
