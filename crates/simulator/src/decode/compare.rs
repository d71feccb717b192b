//! Comparison and selection.

use super::Decoder;
use super::float::Mode;
use crate::error::Result;
use crate::float::{Format, Rounding};
use crate::program::{SINK, Slot};
use crate::types::{Class, Type};

// A comparison is the set of outcomes for which it holds.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// Has no branch, since lanes differ at random.
#[inline]
fn holds<T: PartialOrd>(outcomes: u8, a: T, b: T) -> u64 {
    let (less, equal, greater) = (a < b, a == b, a > b);
    let found =
        [(LESS, less), (EQUAL, equal), (GREATER, greater), (UNORDERED, !(less | equal | greater))];
    found
        .into_iter()
        .fold(false, |any, (outcome, is)| any | (is & (outcomes & outcome != 0)))
        .into()
}

fn outcomes_named(name: &str, ty: Type) -> Option<u8> {
    let ordered = |name| match name {
        "eq" => Some(EQUAL),
        "ne" => Some(LESS | GREATER),
        _ if ty.class == Class::Bits => None,
        "lt" => Some(LESS),
        "le" => Some(LESS | EQUAL),
        "gt" => Some(GREATER),
        "ge" => Some(GREATER | EQUAL),
        _ => None,
    };
    ordered(name).or_else(|| match (ty.class, name) {
        (Class::Unsigned, "lo") => ordered("lt"),
        (Class::Unsigned, "ls") => ordered("le"),
        (Class::Unsigned, "hi") => ordered("gt"),
        (Class::Unsigned, "hs") => ordered("ge"),
        (Class::Float(_), "num") => Some(LESS | EQUAL | GREATER),
        (Class::Float(_), "nan") => Some(UNORDERED),
        (Class::Float(_), _) => Some(ordered(name.strip_suffix('u')?)? | UNORDERED),
        _ => None,
    })
}

impl Decoder<'_, '_> {
    /// Takes a comparison and two operands. Leaves 0 or 1 in each lane of `target`.
    fn emit_comparison(&mut self, ty: Type, target: Slot) -> Result<()> {
        let holds_for =
            self.take(|name| outcomes_named(name, ty)).ok_or_else(|| self.unsupported())?;
        let sources = self.sources([ty; 2])?;
        if let Some(format) = ty.format() {
            let mode = Mode::new(format, self.flag("ftz"));
            self.emit_float(
                ty,
                mode,
                target,
                sources,
                #[inline(always)]
                move |mode, [a, b]| holds(holds_for, mode.read(a), mode.read(b)),
            );
        } else {
            self.emit_lanewise(ty, target, sources, move |[a, b]| {
                holds(holds_for, ty.rank(a), ty.rank(b))
            });
        }
        Ok(())
    }

    /// Compares, and combines the outcome with the optional last operand. Returns the result for
    /// the low lane, and that for the high lane or else for the complement.
    fn combined_comparison(&mut self, ty: Type) -> Result<[Slot; 2]> {
        let operation = self.one_of(&["and", "or", "xor"]);
        let outcomes = self.temporary();
        self.emit_comparison(ty, outcomes)?;
        let second = self
            .derive([outcomes], move |[t]| if ty.is_packed() { t >> ty.lane_bits() } else { !t });
        let combine: fn([u64; 2]) -> u64 = match operation {
            None => return Ok([outcomes, second]),
            Some("and") => |[a, b]| a & b,
            Some("or") => |[a, b]| a | b,
            Some(_) => |[a, b]| a ^ b,
        };
        let other = self.source(Type::PRED)?;
        Ok([outcomes, second].map(|outcome| self.derive([outcome, other], combine)))
    }

    pub(super) fn set_predicate(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let [first, second] = self.target_and_predicate(Type::PRED)?;
        if second == SINK && self.operands.len() == 2 {
            return self.emit_comparison(ty, first);
        }
        let results = self.combined_comparison(ty)?;
        self.emit_move(first, results[0]);
        self.emit_move(second, results[1]);
        Ok(())
    }

    pub(super) fn set(&mut self) -> Result<()> {
        let (result, ty) = (self.ty()?, self.ty()?);
        let target = self.target(result)?;
        let results = self.combined_comparison(ty)?;
        let truth =
            result.format().map_or(u64::MAX, |format| format.encode(1.0, Rounding::NearestEven));
        self.emit_compute(target, results, move |[low, high]| {
            let (low, high) = ((low & 1) * truth, (high & 1) * truth);
            if ty.is_packed() { ty.pack(low, high) } else { low }
        });
        Ok(())
    }

    pub(super) fn select(&mut self) -> Result<()> {
        let ty = self.ty()?;
        self.compute(ty, [ty, ty, Type::PRED], |[a, b, p]| b ^ (a ^ b) & (p & 1).wrapping_neg())
    }

    pub(super) fn select_by_sign(&mut self) -> Result<()> {
        let (ty, selector) = (self.ty()?, self.ty()?);
        let inputs = [ty, ty, selector];
        if selector == Type::S32 {
            return self.compute(ty, inputs, |[a, b, c]| if c as i32 >= 0 { a } else { b });
        }
        self.require(selector == Type::F32)?;
        let mode = Mode::new(Format::F32, self.flag("ftz"));
        self.compute(ty, inputs, move |[a, b, c]| if mode.read(c) >= 0.0 { a } else { b })
    }

    pub(super) fn test_class(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let format = self.arithmetic_format(ty)?;
        let classes = ["finite", "infinite", "number", "notanumber", "normal", "subnormal"];
        let test: fn(f64, bool) -> bool = match self.required_one_of(&classes)? {
            "finite" => |value, _| value.is_finite(),
            "infinite" => |value, _| value.is_infinite(),
            "number" => |value, _| !value.is_nan(),
            "notanumber" => |value, _| value.is_nan(),
            // The ISA counts zeros as normal.
            "normal" => |value, subnormal| value.is_finite() && !subnormal,
            _ => |_, subnormal| subnormal,
        };
        self.compute(Type::PRED, [ty], move |[a]| {
            test(format.decode(a), format.is_subnormal(a)).into()
        })
    }
}
