//! `wgmma`.

use super::Decoder;
use super::operands::Role;
use crate::error::Result;
use crate::float::Rounding;
use crate::fragment::{Matrix, MultiplyAdd, Shape};
use crate::parse::Operand;
use crate::program::{Action, Product};
use crate::types::Type;

/// Every dense shape has 32 bytes along k.
const K_BITS: usize = 256;

impl Decoder<'_, '_> {
    pub(super) fn wgmma(&mut self) -> Result<()> {
        self.require_whole_warp()?;
        let action =
            match self.required_one_of(&["fence", "commit_group", "wait_group", "mma_async"])? {
                "fence" => Action::Meet,
                "commit_group" => Action::CommitProducts,
                "wait_group" => Action::WaitForProducts { groups_left_pending: self.immediate()? },
                _ => return self.start_product(),
            };
        self.emit_action(None, &[], &[], action);
        Ok(())
    }

    fn start_product(&mut self) -> Result<()> {
        let (shape, [d, a, b]) = (self.shape()?, [self.ty()?, self.ty()?, self.ty()?]);
        let fills_k = |element: Type| shape.k * element.bits() as usize == K_BITS;
        self.require(!self.modifiers.contains(&"sp") && a.bits() >= 8 && d.bits() <= 32)?;
        self.require(shape.m == 64 && shape.n % 8 == 0 && fills_k(a) && fills_k(b))?;
        let one_warp = Shape { m: 16, ..shape };
        let accumulator = self.fragment(Matrix::Accumulator, one_warp, d)?;
        let sum = MultiplyAdd {
            d: accumulator,
            a: self.fragment(Matrix::A, one_warp, a)?,
            b: self.fragment(Matrix::B, one_warp, b)?,
            c: accumulator,
            rounding: Rounding::NearestEven,
            saturates: d.format().is_none() && self.flag("satfinite"),
        };
        let outputs = self.fragment_registers(Role::Target, accumulator)?;
        let a_is_in_registers = matches!(self.operands.first(), Some(Operand::List(_)));
        let a_inputs = if a_is_in_registers {
            self.fragment_registers(Role::Source, sum.a)?
        } else {
            vec![self.source(Type::B64)?]
        };
        let (b_descriptor, accumulates) = (self.source(Type::B64)?, self.source(Type::PRED)?);
        let negated =
            a.format().is_some() && self.switch(1, u64::MAX)? != self.switch(1, u64::MAX)?;
        let transposes = a.bits() == 16;
        let transposed = [
            transposes && !a_is_in_registers && self.switch(0, 1)?,
            transposes && self.switch(0, 1)?,
        ];
        let inputs = [&[accumulates, b_descriptor], &outputs[..], &a_inputs].concat();
        let product = Product { sum, a_is_in_registers, transposed, negated };
        self.emit_action(None, &inputs, &outputs, Action::StartProduct(product));
        Ok(())
    }

    /// Takes a constant that has one of two values.
    fn switch(&mut self, off: u64, on: u64) -> Result<bool> {
        match self.immediate()? {
            value if value == off || value == on => Ok(value == on),
            _ => Err(self.invalid("a scale is 1 or -1, and a transposition 0 or 1")),
        }
    }
}
