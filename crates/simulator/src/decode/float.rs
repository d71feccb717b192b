//! Floating-point arithmetic, and the fusing of products into sums.

use super::Decoder;
use crate::error::Result;
use crate::float::{Format, Rounding, extremum};
use crate::program::Slot;
use crate::types::Type;

const NEAREST: Rounding = Rounding::NearestEven;

/// How an instruction reads its operands and finishes its result.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub format: Format,
    pub rounding: Rounding,
    pub flush: bool,
    pub saturate: bool,
    pub relu: bool,
}

impl Mode {
    const SINGLE: Self = Self::new(Format::F32, false);
    const DOUBLE: Self = Self::new(Format::F64, false);

    pub const fn new(format: Format, flush: bool) -> Self {
        Self { format, rounding: NEAREST, flush, saturate: false, relu: false }
    }

    #[inline(always)]
    fn flushed(self, bits: u64) -> u64 {
        if self.flush { self.format.flush(bits) } else { bits }
    }

    #[inline(always)]
    pub fn read(self, register: u64) -> f64 {
        self.format.decode(self.flushed(register))
    }

    #[inline(always)]
    pub fn finish(self, bits: u64) -> u64 {
        let bits = self.flushed(bits);
        if self.saturate || self.relu { self.clamped(bits) } else { bits }
    }

    fn clamped(self, bits: u64) -> u64 {
        match self.format.decode(bits) {
            value if value.is_nan() && self.saturate => 0,
            value if value <= 0.0 => 0,
            value if value > 1.0 && self.saturate => self.format.encode(1.0, NEAREST),
            _ => bits,
        }
    }

    #[inline(always)]
    fn fused(self, [a, b, c]: [u64; 3]) -> u64 {
        let (a, b, c) = (self.read(a), self.read(b), self.read(c));
        self.finish(self.format.fused_multiply_add(a, b, c, self.rounding))
    }

    #[inline(always)]
    fn sum(self, [a, b]: [u64; 2]) -> u64 {
        self.finish(self.format.add(self.read(a), self.read(b), self.rounding))
    }

    #[inline(always)]
    fn difference(self, [a, b]: [u64; 2]) -> u64 {
        self.sum([a, b ^ self.format.sign_bit()])
    }

    #[inline(always)]
    fn product(self, [a, b]: [u64; 2]) -> u64 {
        self.finish(self.format.multiply(self.read(a), self.read(b), self.rounding))
    }

    #[inline(always)]
    fn quotient(self, [a, b]: [u64; 2]) -> u64 {
        self.finish(self.format.divide(self.read(a), self.read(b), self.rounding))
    }

    #[inline(always)]
    fn reciprocal(self, [a]: [u64; 1]) -> u64 {
        self.finish(self.format.divide(1.0, self.read(a), self.rounding))
    }

    #[inline(always)]
    fn root(self, [a]: [u64; 1]) -> u64 {
        self.finish(self.format.square_root(self.read(a), self.rounding))
    }
}

/// A function of a mode and `N` registers. It has to be inlined to be fast.
pub(super) trait InMode<const N: usize>:
    Fn(Mode, [u64; N]) -> u64 + Send + Sync + 'static
{
}

impl<const N: usize, F: Fn(Mode, [u64; N]) -> u64 + Send + Sync + 'static> InMode<N> for F {}

/// Copies of the factors of a `mul` without a rounding modifier.
#[derive(Clone, Copy)]
pub struct Product {
    factors: [Slot; 2],
    negated: bool,
    ty: Type,
    flush: bool,
}

impl Decoder<'_, '_> {
    pub(super) fn float_arithmetic(&mut self, ty: Type) -> Result<()> {
        let format = self.arithmetic_format(ty)?;
        let mode = Mode::new(format, self.flag("ftz"));
        // `add.f32.f16` and its kin read their operands differently.
        self.require(self.modifiers.iter().all(|word| Type::parse(word).is_none()))?;
        let (opcode, sign) = (self.instruction.opcode, format.sign_bit());
        let approximate = self.flag("approx");
        match opcode {
            _ if approximate => self.approximate(ty, mode),
            "add" | "sub" | "mul" | "fma" | "mad" => {
                let mode = Mode { saturate: self.flag("sat"), relu: self.flag("relu"), ..mode };
                self.multiply_or_add(ty, mode)
            }
            "abs" => self.lanewise(ty, move |[a]| mode.flushed(a) & !sign),
            "neg" => self.negate(ty, mode),
            "copysign" => self.lanewise(ty, move |[a, b]| a & sign | b & !sign),
            "min" | "max" => self.float_extremum(ty, mode),
            "div" if self.flag("full") => self.in_mode(ty, mode, Mode::quotient),
            "div" => self.rounded(ty, mode, Mode::quotient),
            "rcp" => self.rounded(ty, mode, Mode::reciprocal),
            "sqrt" => self.rounded(ty, mode, Mode::root),
            _ => Err(self.unsupported()),
        }
    }

    /// Like `emit_lanewise`. The two common modes get code of their own, in which they are constants.
    pub(super) fn emit_float<const N: usize>(
        &mut self,
        ty: Type,
        mode: Mode,
        target: Slot,
        inputs: [Slot; N],
        function: impl InMode<N>,
    ) {
        match mode {
            Mode::SINGLE if !ty.is_packed() => self.emit_compute(
                target,
                inputs,
                #[inline(always)]
                move |values| function(Mode::SINGLE, values),
            ),
            Mode::DOUBLE => self.emit_compute(
                target,
                inputs,
                #[inline(always)]
                move |values| function(Mode::DOUBLE, values),
            ),
            _ => self.emit_lanewise(ty, target, inputs, move |values| function(mode, values)),
        }
    }

    fn in_mode<const N: usize>(
        &mut self,
        ty: Type,
        mode: Mode,
        function: impl InMode<N>,
    ) -> Result<()> {
        let (target, sources) = (self.target(ty)?, self.sources([ty; N])?);
        self.emit_float(ty, mode, target, sources, function);
        Ok(())
    }

    /// Decodes an instruction that must state its rounding.
    fn rounded<const N: usize>(
        &mut self,
        ty: Type,
        mode: Mode,
        function: impl InMode<N>,
    ) -> Result<()> {
        let mode = Mode { rounding: self.required_rounding("")?, ..mode };
        self.in_mode(ty, mode, function)
    }

    /// The format of a type that has arithmetic, and not only conversions.
    pub(super) fn arithmetic_format(&self, ty: Type) -> Result<Format> {
        let format = ty.format().filter(|&format| ty.lane_bits() >= 16 && format != Format::TF32);
        format.ok_or_else(|| self.unsupported())
    }

    fn multiply_or_add(&mut self, ty: Type, mode: Mode) -> Result<()> {
        let opcode = self.instruction.opcode;
        if let "fma" | "mad" = opcode {
            return self.rounded(ty, mode, Mode::fused);
        }
        let stated_rounding = self.rounding("");
        let mode = Mode { rounding: stated_rounding.unwrap_or(NEAREST), ..mode };
        let may_fuse = stated_rounding.is_none() && self.builder.products.is_some();
        let (target, sources) = (self.target(ty)?, self.sources([ty; 2])?);
        match opcode {
            "mul" => {
                if may_fuse && !mode.saturate {
                    self.remember_product(target, sources, ty, mode);
                }
                self.emit_float(ty, mode, target, sources, Mode::product);
            }
            _ if may_fuse && self.emit_fused(target, sources, ty, mode) => {}
            "add" => self.emit_float(ty, mode, target, sources, Mode::sum),
            _ => self.emit_float(ty, mode, target, sources, Mode::difference),
        }
        Ok(())
    }

    fn remember_product(&mut self, target: Slot, sources: [Slot; 2], ty: Type, mode: Mode) {
        let factors = sources.map(|source| {
            let copy = self.builder.new_slot();
            self.emit_move(copy, source);
            copy
        });
        self.product = Some((target, Product { factors, negated: false, ty, flush: mode.flush }));
    }

    pub(super) fn product_in(&self, slot: Slot) -> Option<Product> {
        self.builder.products.as_ref()?.get(&slot).copied()
    }

    /// Emits a sum as one fused operation, if one of its terms is a suitable product.
    fn emit_fused(&mut self, target: Slot, terms: [Slot; 2], ty: Type, mode: Mode) -> bool {
        let suits = |product: &Product| product.ty == ty && product.flush == mode.flush;
        let fusable = |index: usize| Some((index, self.product_in(terms[index]).filter(suits)?));
        let Some((index, product)) = fusable(0).or_else(|| fusable(1)) else { return false };
        let negated = [false, self.instruction.opcode == "sub"];
        let flip = |negated| if negated { mode.format.sign_bit() } else { 0 };
        let product_flip = flip(negated[index] != product.negated);
        let addend_flip = flip(negated[1 - index]);
        let [a, b] = product.factors;
        self.emit_lanewise(ty, target, [a, b, terms[1 - index]], move |[a, b, c]| {
            mode.fused([a ^ product_flip, b, c ^ addend_flip])
        });
        true
    }

    fn negate(&mut self, ty: Type, mode: Mode) -> Result<()> {
        let (target, source) = (self.target(ty)?, self.source(ty)?);
        let product = self
            .product_in(source)
            .filter(|product| product.ty == ty && product.flush == mode.flush);
        self.product =
            product.map(|product| (target, Product { negated: !product.negated, ..product }));
        self.emit_lanewise(ty, target, [source], move |[a]| {
            mode.flushed(a) ^ mode.format.sign_bit()
        });
        Ok(())
    }

    fn float_extremum(&mut self, ty: Type, mode: Mode) -> Result<()> {
        let (is_max, keeps_nan) = (self.instruction.opcode == "max", self.flag("NaN"));
        let sign = mode.format.sign_bit();
        let cleared = if self.flag("abs") { sign } else { 0 };
        let xored = if self.flag("xorsign") { sign } else { 0 };
        let (target, [first, second]) = (self.target(ty)?, self.sources([ty; 2])?);
        let emit = |this: &mut Self, target, inputs| {
            this.emit_float(
                ty,
                mode,
                target,
                inputs,
                #[inline(always)]
                move |mode, [a, b]| {
                    let value = extremum(
                        mode.read(a & !cleared),
                        mode.read(b & !cleared),
                        is_max,
                        keeps_nan,
                    );
                    mode.format.encode(value, NEAREST)
                        | if value.is_nan() { 0 } else { (a ^ b) & xored }
                },
            )
        };
        match self.optional_source(ty)? {
            Some(third) => {
                let partial = self.temporary();
                emit(self, partial, [first, second]);
                emit(self, target, [partial, third]);
            }
            None => emit(self, target, [first, second]),
        }
        Ok(())
    }

    /// Approximate instructions give the nearest result, which is within every error bound.
    fn approximate(&mut self, ty: Type, mode: Mode) -> Result<()> {
        let finish = move |value| mode.finish(mode.format.encode(value, NEAREST));
        let function: fn(f64) -> f64 = match self.instruction.opcode {
            "div" => {
                // The ISA defines this as a * (1 / b), where a subnormal 1 / b is zero.
                let divide =
                    |a: f64, b: f64| if b.abs() > 2f64.powi(126) { a * (0.0 / b) } else { a / b };
                self.require(ty == Type::F32)?;
                return self.lanewise(ty, move |[a, b]| finish(divide(mode.read(a), mode.read(b))));
            }
            "rcp" => f64::recip,
            "sqrt" => f64::sqrt,
            "rsqrt" => |x| x.sqrt().recip(),
            "sin" => f64::sin,
            "cos" => f64::cos,
            "lg2" => f64::log2,
            "ex2" => f64::exp2,
            "tanh" => f64::tanh,
            _ => return Err(self.unsupported()),
        };
        // The `.ftz.f64` forms work on the upper word alone.
        let kept = if mode.flush && mode.format == Format::F64 { u64::MAX << 32 } else { u64::MAX };
        self.lanewise(ty, move |[a]| finish(function(mode.read(a & kept))) & kept)
    }
}
