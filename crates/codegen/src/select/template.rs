//! Turns an intrinsic's PTX into a typed instruction, which the emitter can check and clean up.

use ptxc_emitter::{Mnemonic, Operand, SpecialRegister};
use smallvec::SmallVec;

/// The instruction that `statement` spells with these `slots`, if the emitter has all its words.
pub(super) fn typed_instruction(
    statement: &str,
    slots: &[Operand],
) -> Option<(Mnemonic, SmallVec<[Operand; 8]>)> {
    let statement = statement.strip_suffix(';')?;
    let (mnemonic, operands) = statement.split_once(' ').unwrap_or((statement, ""));
    let mnemonic = Mnemonic::from_spelling(mnemonic)?;
    let operands = operands.split_terminator(',').map(|text| operand(text.trim_start(), slots));
    Some((mnemonic, operands.collect::<Option<_>>()?))
}

fn operand(text: &str, slots: &[Operand]) -> Option<Operand> {
    let slot = |text: &str| {
        let forced = text.strip_prefix("${").and_then(|rest| rest.strip_suffix(":r}"));
        slots.get(forced.or(text.strip_prefix('$'))?.parse::<usize>().ok()?).copied()
    };
    match text.as_bytes() {
        [b'$', ..] => slot(text),
        [b'[', .., b']'] => Some(slot(&text[1..text.len() - 1])?.at(0)),
        [b'%', ..] => SpecialRegister::from_spelling(text).map(Operand::from),
        _ => text.parse().ok().map(Operand::Integer),
    }
}
