//! Operations on numbers and vectors.

use ptxc_ir::{self as ir, Op};

use super::{BinaryOp, CastOp, FloatCondition, FunctionBuilder, IntCondition, Type, Value};

/// Arithmetic.
impl FunctionBuilder<'_> {
    /// `left op right`
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.append(Op::Binary(op.inner()), self.type_of(left).0, &[left, right])
    }

    /// A floating-point number with its sign flipped.
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.append(Op::FNeg, self.type_of(value).0, &[value])
    }

    /// Compares integers or pointers, lane by lane in vectors.
    #[track_caller]
    pub fn icmp(&mut self, condition: IntCondition, left: Value, right: Value) -> Value {
        self.append(
            Op::ICmp(condition.inner()),
            self.type_of(left).0.with_element(ir::Type::I1),
            &[left, right],
        )
    }

    /// Compares floating-point numbers, lane by lane in vectors.
    #[track_caller]
    pub fn fcmp(&mut self, condition: FloatCondition, left: Value, right: Value) -> Value {
        self.append(
            Op::FCmp(condition.inner()),
            self.type_of(left).0.with_element(ir::Type::I1),
            &[left, right],
        )
    }

    /// Converts a value.
    #[track_caller]
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.append(Op::Cast(op.inner()), to.0, &[value])
    }

    /// `condition ? if_true : if_false`
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.append(Op::Select, self.type_of(if_true).0, &[condition, if_true, if_false])
    }

    /// One lane of a vector.
    #[track_caller]
    pub fn extract_lane(&mut self, vector: Value, lane: Value) -> Value {
        self.append(Op::ExtractElement, self.type_of(vector).0.element(), &[vector, lane])
    }

    /// A vector with one lane replaced.
    #[track_caller]
    pub fn insert_lane(&mut self, vector: Value, lane: Value, element: Value) -> Value {
        self.append(Op::InsertElement, self.type_of(vector).0, &[vector, element, lane])
    }

    /// A vector of the given lanes, where those of `second` are numbered after those of `first`.
    #[track_caller]
    pub fn shuffle(&mut self, first: Value, second: Value, lanes: &[u32]) -> Value {
        let Some(mask) = u32::try_from(lanes.len()).ok().and_then(|count| Type::I32.vector(count))
        else {
            return self.refuse(&format!("a vector cannot have {} lanes", lanes.len()));
        };
        let operands = self.type_of(first).0;
        if !operands.is_vector() || lanes.iter().any(|&lane| lane >= 2 * operands.lanes()) {
            return self.refuse("a shuffle names a lane that is not in its two vectors");
        }
        let ty = mask.0.with_element(operands.element());
        let lanes: Vec<_> =
            lanes.iter().map(|&lane| self.body.bits(ir::Type::I32, lane.into())).collect();
        let mask = Value(self.owner, self.body.aggregate(mask.0, &lanes));
        self.append(Op::Shuffle, ty, &[first, second, mask])
    }

    /// The value or, where that is poison, one that is arbitrary but the same for every use.
    #[track_caller]
    pub fn freeze(&mut self, value: Value) -> Value {
        self.append(Op::Freeze, self.type_of(value).0, &[value])
    }
}
