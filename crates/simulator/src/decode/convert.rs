//! `cvt`.

use super::Decoder;
use super::float::Mode;
use super::operands::{Role, Width};
use crate::error::Result;
use crate::float::{Format, Rounding};
use crate::program::{Slot, ZERO};
use crate::types::Type;

impl Decoder<'_, '_> {
    pub(super) fn convert(&mut self) -> Result<()> {
        if self.flag("pack") {
            return self.convert_and_pack();
        }
        let (to, from) = (self.ty()?, self.ty()?);
        let target = self.scalar(Role::Target, to, Width::AtLeast)?;
        let source = self.scalar(Role::Source, from, Width::AtLeast)?;
        // `.ftz` concerns single precision alone, on whichever side it stands.
        let (flush, saturate) = (self.flag("ftz"), self.flag("sat"));
        let mode = |format| Mode { saturate, ..Mode::new(format, flush && format == Format::F32) };
        match (to.format().map(mode), from.format().map(mode)) {
            (Some(output), Some(input)) => {
                self.convert_float([target, source], (to, output), (from, input))?
            }
            _ if to.is_packed() || from.is_packed() => return Err(self.unsupported()),
            (None, None) if saturate => {
                self.emit_compute(target, [source], move |[a]| to.saturate(from.integer(a)))
            }
            (None, None) => {
                self.emit_compute(target, [source], move |[a]| to.extend(from.extend(a)))
            }
            (Some(output), None) => {
                let rounding = self.required_rounding("")?;
                self.emit_compute(target, [source], move |[a]| {
                    output.finish(output.format.encode_integer(from.integer(a), rounding))
                });
            }
            (None, Some(input)) => {
                let rounding = self.required_rounding("i")?;
                // The ISA gives NaN the value zero only if neither type has 64 bits.
                let top_bit = to.integer(1 << (to.bits() - 1)) as u64;
                let nan = if from.bits().max(to.bits()) == 64 { top_bit } else { 0 };
                self.emit_compute(target, [source], move |[a]| match input.read(a) {
                    value if value.is_nan() => nan,
                    value => to.saturate(rounding.to_integer(value) as i128),
                });
            }
        }
        Ok(())
    }

    fn convert_float(
        &mut self,
        [target, source]: [Slot; 2],
        (to, output): (Type, Mode),
        (from, input): (Type, Mode),
    ) -> Result<()> {
        let output = Mode { relu: self.flag("relu"), ..output };
        let to_integer = self.rounding("i");
        let rounding =
            if self.flag("rna") { Some(Rounding::NearestAway) } else { self.rounding("") };
        self.require(rounding.is_some() || to.lane_bits() >= from.lane_bits())?;
        let rounding = rounding.unwrap_or(Rounding::NearestEven);
        let stays_finite = self.flag("satfinite");
        let convert = move |register| {
            let value = input.read(register);
            let value = to_integer.map_or(value, |direction| direction.to_integer(value));
            let bits = output.finish(output.format.encode(value, rounding));
            if stays_finite { output.format.clamp_to_finite(bits) } else { bits }
        };
        match (to.is_packed(), from.is_packed()) {
            (false, false) => self.emit_compute(target, [source], move |[a]| convert(a)),
            (true, true) => self.emit_compute(target, [source], move |[a]| {
                to.pack(convert(a), convert(a >> from.lane_bits()))
            }),
            (true, false) => {
                let low = self.source(from)?;
                self.emit_compute(target, [low, source], move |[low, high]| {
                    to.pack(convert(low), convert(high))
                });
            }
            (false, true) => return Err(self.unsupported()),
        }
        Ok(())
    }

    fn convert_and_pack(&mut self) -> Result<()> {
        self.required_flag("sat")?;
        let (to, from) = (self.ty()?, self.ty()?);
        self.require(from == Type::S32 && to.bits() <= 16)?;
        let (target, [high, low]) = (self.target(Type::B32)?, self.sources([from; 2])?);
        let rest = if self.flag("b32") { self.source(Type::B32)? } else { ZERO };
        self.emit_compute(target, [low, high, rest], move |[low, high, rest]| {
            let narrow = |value| to.saturate(from.integer(value));
            to.pack(narrow(low), narrow(high)) | rest << (2 * to.bits())
        });
        Ok(())
    }
}
