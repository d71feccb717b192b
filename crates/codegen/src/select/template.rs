//! Turns an intrinsic's PTX into a typed instruction, which the emitter can check and clean up.

use std::rc::Rc;

use ptxc_emitter::{self as ptx, Mnemonic, Operand, SpecialRegister};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The templates met so far, each taken apart once.
#[derive(Default)]
pub(super) struct Templates(FxHashMap<String, Rc<Template>>);

pub(super) struct Template {
    /// The slots that are written `${N:r}`.
    pub forced: Vec<usize>,
    /// `None` unless it is one instruction, all of whose words the emitter has.
    instruction: Option<(Mnemonic, Vec<Pattern>)>,
}

#[derive(Clone, Copy)]
enum Pattern {
    Slot(usize),
    /// The memory that a slot points to.
    Memory(usize),
    Fixed(Operand),
}

impl Templates {
    pub fn get(&mut self, text: &str) -> Rc<Template> {
        self.0.get(text).cloned().unwrap_or_else(|| {
            self.0.entry(text.to_owned()).or_insert(Rc::new(Template::new(text))).clone()
        })
    }
}

impl Template {
    fn new(text: &str) -> Self {
        let forced = text.split("${").skip(1);
        let forced = forced.filter_map(|rest| rest.split_once(":r}")?.0.parse().ok()).collect();
        // A template of several lines may declare registers, which only text can name.
        Self { forced, instruction: instruction(text).filter(|_| !text.contains('\n')) }
    }

    /// Appends the instruction with these `slots`, or returns `None` if it can only be text.
    pub fn append(&self, out: &mut ptx::Body, slots: &[Operand]) -> Option<()> {
        let (mnemonic, patterns) = self.instruction.as_ref()?;
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for &pattern in patterns {
            operands.push(match pattern {
                Pattern::Slot(index) => *slots.get(index)?,
                Pattern::Memory(index) => slots.get(index)?.at(0),
                Pattern::Fixed(operand) => operand,
            });
        }
        out.push(*mnemonic, &operands);
        Some(())
    }
}

fn instruction(statement: &str) -> Option<(Mnemonic, Vec<Pattern>)> {
    let statement = statement.strip_suffix(';')?;
    let (mnemonic, operands) = statement.split_once(' ').unwrap_or((statement, ""));
    let mnemonic = Mnemonic::from_spelling(mnemonic)?;
    let operands = operands.split_terminator(',').map(|text| pattern(text.trim_start()));
    Some((mnemonic, operands.collect::<Option<_>>()?))
}

fn pattern(text: &str) -> Option<Pattern> {
    let slot = |text: &str| {
        let forced = text.strip_prefix("${").and_then(|rest| rest.strip_suffix(":r}"));
        forced.or(text.strip_prefix('$'))?.parse().ok()
    };
    match text.as_bytes() {
        [b'$', ..] => slot(text).map(Pattern::Slot),
        [b'[', .., b']'] => slot(&text[1..text.len() - 1]).map(Pattern::Memory),
        [b'%', ..] => Some(Pattern::Fixed(SpecialRegister::from_spelling(text)?.into())),
        _ => Some(Pattern::Fixed(Operand::Integer(text.parse().ok()?))),
    }
}
