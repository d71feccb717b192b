//! Polynomials in values, and the code that computes them.

use ptxc_ir::{BinaryOp, Builder, CastOp, Type, Value};
use smallvec::SmallVec;

/// The most terms in a sum, and factors in a term.
const TERMS: usize = 8;
const FACTORS: usize = 3;

/// A value as a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Factor {
    pub value: Value,
    pub is_unsigned: bool,
}

/// A product of values, in order. The empty one is 1.
pub(crate) type Product = SmallVec<[Factor; 2]>;

/// Multiples of distinct products, in order. Arithmetic gives `None` where a sum would get too long
/// or a coefficient overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sum {
    terms: SmallVec<[(Product, i64); 3]>,
}

impl Sum {
    pub fn term(product: Product, coefficient: i64) -> Self {
        let mut sum = Self::default();
        if coefficient != 0 {
            sum.terms.push((product, coefficient));
        }
        sum
    }

    pub fn constant(number: i64) -> Self {
        Self::term(Product::new(), number)
    }

    pub fn of(factor: Factor) -> Self {
        Self::term(Product::from_slice(&[factor]), 1)
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn terms(&self) -> &[(Product, i64)] {
        &self.terms
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.terms[..] {
            [] => Some(0),
            [(product, number)] if product.is_empty() => Some(*number),
            _ => None,
        }
    }

    /// Removes the multiple of `product`, and returns its coefficient.
    pub fn take(&mut self, product: &[Factor]) -> i64 {
        let place = self.terms.iter().position(|term| term.0[..] == *product);
        place.map_or(0, |place| self.terms.remove(place).1)
    }

    pub fn plus(self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, 1)
    }

    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, -1)
    }

    fn plus_multiple(mut self, other: &Self, factor: i64) -> Option<Self> {
        for (product, coefficient) in &other.terms {
            self.add(product, coefficient.checked_mul(factor)?)?;
        }
        (self.terms.len() <= TERMS).then_some(self)
    }

    fn add(&mut self, product: &[Factor], coefficient: i64) -> Option<()> {
        match self.terms.binary_search_by(|term| term.0[..].cmp(product)) {
            Ok(place) => match self.terms[place].1.checked_add(coefficient)? {
                0 => drop(self.terms.remove(place)),
                total => self.terms[place].1 = total,
            },
            Err(_) if coefficient == 0 => {}
            Err(place) => self.terms.insert(place, (Product::from_slice(product), coefficient)),
        }
        Some(())
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut total = Self::default();
        if let Some(factor) = other.as_constant() {
            return total.plus_multiple(self, factor);
        }
        for (ours, a) in &self.terms {
            for (theirs, b) in &other.terms {
                let mut product: Product = ours.iter().chain(theirs).copied().collect();
                product.sort_unstable();
                total.add(&product, a.checked_mul(*b)?)?;
                (product.len() <= FACTORS && total.terms.len() <= TERMS).then_some(())?;
            }
        }
        Some(total)
    }

    /// `None` unless `divisor` divides every coefficient.
    pub fn divided_by(mut self, divisor: i64) -> Option<Self> {
        for (_, coefficient) in &mut self.terms {
            (coefficient.checked_rem(divisor)? == 0).then_some(())?;
            *coefficient /= divisor;
        }
        Some(self)
    }

    /// The sum's low bits, as an integer of type `ty`.
    pub fn emit(&self, builder: &mut Builder, ty: Type) -> Value {
        let mut total = None;
        // The constant comes last, where the other passes look for it.
        for (product, coefficient) in self.terms.iter().rev() {
            let is_subtracted = *coefficient == -1 && total.is_some() && !product.is_empty();
            let term = multiple(builder, product, if is_subtracted { 1 } else { *coefficient }, ty);
            let op = if is_subtracted { BinaryOp::Sub } else { BinaryOp::Add };
            total = Some(total.map_or(term, |total| builder.binary(op, total, term)));
        }
        total.unwrap_or_else(|| builder.constant(ty, 0))
    }

    /// The address this many bytes past `base`.
    pub fn emit_past(&self, builder: &mut Builder, base: Value) -> Value {
        self.terms.iter().rev().fold(base, |address, (product, coefficient)| {
            match index(builder, product, *coefficient) {
                Some((index, scale)) => builder.ptr_add(address, index, scale),
                None => builder.offset(address, *coefficient),
            }
        })
    }

    /// The sum as an index and a scale, so that adding it to an address is one instruction.
    pub fn emit_index(&self, builder: &mut Builder) -> (Value, u64) {
        match &self.terms[..] {
            [(product, coefficient)] => index(builder, product, *coefficient),
            _ => None,
        }
        .unwrap_or_else(|| (self.emit(builder, Type::I64), 1))
    }
}

/// `None` for a constant.
fn index(builder: &mut Builder, product: &[Factor], coefficient: i64) -> Option<(Value, u64)> {
    let is_scale = (1..1 << 30).contains(&coefficient);
    Some(match product {
        [] => return None,
        // An address extends its index's sign by itself.
        [only] if is_scale && !only.is_unsigned && builder.body[only.value].ty == Type::I32 => {
            (only.value, coefficient as u64)
        }
        _ if is_scale => (multiple(builder, product, 1, Type::I64), coefficient as u64),
        _ => (multiple(builder, product, coefficient, Type::I64), 1),
    })
}

fn multiple(builder: &mut Builder, product: &[Factor], coefficient: i64, ty: Type) -> Value {
    let mut total = None;
    for &Factor { value, is_unsigned } in product {
        let factor = match is_unsigned {
            _ if builder.body[value].ty.has_ptr_lanes() => {
                builder.cast(CastOp::PtrToInt, value, ty)
            }
            true => builder.resize(CastOp::ZExt, value, ty),
            false => builder.resize(CastOp::SExt, value, ty),
        };
        total = Some(total.map_or(factor, |total| builder.binary(BinaryOp::Mul, total, factor)));
    }
    match total {
        None => builder.constant(ty, coefficient as u64),
        Some(total) if coefficient == 1 => total,
        Some(total) => builder.binary_constant(BinaryOp::Mul, total, coefficient as u64),
    }
}
