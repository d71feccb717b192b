//! Exchanges between the lanes of a warp.

use super::Decoder;
use crate::error::Result;
use crate::float::{Format, Rounding, extremum};
use crate::program::{Action, Collective, Lanes, Op, Slot, garbage, lanes, lanes_where};
use crate::reduction::integer_combiner;
use crate::types::Type;

impl Decoder<'_, '_> {
    pub(super) fn emit_collective(
        &mut self,
        mask: Option<Slot>,
        inputs: &[Slot],
        outputs: &[Slot],
        exchange: impl Fn(u32, &[Lanes], &mut [Lanes]) + Send + Sync + 'static,
    ) {
        self.emit_action(mask, inputs, outputs, Action::Exchange(Box::new(exchange)));
    }

    pub(super) fn emit_action(
        &mut self,
        mask: Option<Slot>,
        inputs: &[Slot],
        outputs: &[Slot],
        action: Action,
    ) {
        self.emit(Op::Collective(Box::new(Collective {
            mnemonic: self.instruction.mnemonic(),
            mask,
            inputs: inputs.to_vec(),
            outputs: outputs.to_vec(),
            action,
        })));
    }

    /// Finishes a `.sync` instruction, whose last operand is the member mask.
    fn masked(
        &mut self,
        inputs: &[Slot],
        outputs: &[Slot],
        exchange: impl Fn(u32, &[Lanes], &mut [Lanes]) + Send + Sync + 'static,
    ) -> Result<()> {
        self.required_flag("sync")?;
        let mask = self.source(Type::B32)?;
        self.emit_collective(Some(mask), inputs, outputs, exchange);
        Ok(())
    }

    pub(super) fn synchronise_warp(&mut self) -> Result<()> {
        self.required_flag("sync")?;
        let mask = self.source(Type::B32)?;
        self.emit_action(Some(mask), &[], &[], Action::Meet);
        Ok(())
    }

    pub(super) fn active_mask(&mut self) -> Result<()> {
        self.required_flag("b32")?;
        let target = self.target(Type::B32)?;
        self.emit(Op::ActiveMask { target });
        Ok(())
    }

    pub(super) fn shuffle(&mut self) -> Result<()> {
        self.required_flag("b32")?;
        let mode = self.required_one_of(&["up", "down", "bfly", "idx"])?;
        let source_lane: fn(i64, i64, i64) -> i64 = match mode {
            "up" => |lane, b, _| lane - b,
            "down" => |lane, b, _| lane + b,
            "bfly" => |lane, b, _| lane ^ b,
            _ => |lane, b, segment_mask| lane & segment_mask | b & !segment_mask,
        };
        let upwards = mode == "up";
        let outputs = self.target_and_predicate(Type::B32)?;
        let inputs = self.sources([Type::B32; 3])?;
        self.masked(&inputs, &outputs, move |members, inputs, outputs| {
            for lane in lanes(members) {
                let (b, c) = (inputs[1][lane] as i64 & 31, inputs[2][lane] as i64);
                let segment_mask = c >> 8 & 31;
                let bound = lane as i64 & segment_mask | c & 31 & !segment_mask;
                let source = source_lane(lane as i64, b, segment_mask);
                let in_range = if upwards { source >= bound } else { source <= bound };
                let source = if in_range { source as usize } else { lane };
                let takes_part = members >> source & 1 == 1;
                outputs[0][lane] =
                    if takes_part { inputs[0][source] } else { garbage(source as u64) };
                outputs[1][lane] = in_range.into();
            }
        })
    }

    pub(super) fn vote(&mut self) -> Result<()> {
        let verdict: fn(u32, u32) -> u32 =
            match self.required_one_of(&["all", "any", "uni", "ballot"])? {
                "all" => |ayes, members| (ayes == members).into(),
                "any" => |ayes, _| (ayes != 0).into(),
                "uni" => |ayes, members| (ayes == 0 || ayes == members).into(),
                _ => |ayes, _| ayes,
            };
        let ty = self.ty()?;
        let (target, predicate) = (self.target(ty)?, self.source(Type::PRED)?);
        self.masked(&[predicate], &[target], move |members, inputs, outputs| {
            let ayes = lanes_where(members, |lane| inputs[0][lane] & 1 == 1);
            outputs[0].fill(verdict(ayes, members).into());
        })
    }

    pub(super) fn match_values(&mut self) -> Result<()> {
        let (needs_all, ty) = (self.required_one_of(&["any", "all"])? == "all", self.ty()?);
        let (outputs, value) = (self.target_and_predicate(Type::B32)?, self.source(ty)?);
        self.masked(&[value], &outputs, move |members, inputs, outputs| {
            let values = inputs[0].map(|value| ty.truncate(value));
            for lane in lanes(members) {
                let peers = lanes_where(members, |peer| values[peer] == values[lane]);
                outputs[0][lane] = if needs_all && peers != members { 0 } else { peers.into() };
                outputs[1][lane] = (peers == members).into();
            }
        })
    }

    pub(super) fn reduce(&mut self) -> Result<()> {
        let operation = self.required_one_of(&["add", "min", "max", "and", "or", "xor"])?;
        let ty = self.ty()?;
        let (target, value) = (self.target(ty)?, self.source(ty)?);
        if ty.format().is_none() {
            let combine = integer_combiner(operation);
            return self.masked(&[value], &[target], move |members, inputs, outputs| {
                let values = lanes(members).map(|lane| ty.integer(inputs[0][lane]));
                outputs[0].fill(values.reduce(combine).unwrap_or(0) as u64);
            });
        }
        self.require(ty == Type::F32 && matches!(operation, "min" | "max"))?;
        let (is_max, keeps_nan) = (operation == "max", self.flag("NaN"));
        let cleared = if self.flag("abs") { Format::F32.sign_bit() } else { 0 };
        self.masked(&[value], &[target], move |members, inputs, outputs| {
            let values = lanes(members).map(|lane| Format::F32.decode(inputs[0][lane] & !cleared));
            let result = values.reduce(|a, b| extremum(a, b, is_max, keeps_nan)).unwrap_or(0.0);
            outputs[0].fill(Format::F32.encode(result, Rounding::NearestEven));
        })
    }

    pub(super) fn elect(&mut self) -> Result<()> {
        let outputs = self.target_and_predicate(Type::B32)?;
        self.masked(&[], &outputs, |members, _, outputs| {
            let leader = members.trailing_zeros() as usize;
            outputs[0].fill(leader as u64);
            outputs[1] = std::array::from_fn(|lane| (lane == leader).into());
        })
    }
}
