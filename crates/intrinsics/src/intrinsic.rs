//! Finding an intrinsic by name, and checking and lowering calls to it.

use std::borrow::Cow;
use std::ops::Range;

use ptxc_kernel_metadata::Requirement;

use crate::form::Form;
use crate::row::{Constants, Family, Row, Signature};
use crate::table::{NEWER, families};
use crate::{Effects, Error, Operand, Slot, SpecialRegister, pattern, template};

const PREFIX: &str = "llvm.nvvm.";

/// One `llvm.nvvm.*` intrinsic.
#[derive(Clone, Debug)]
pub struct Intrinsic {
    name: Box<str>,
    row: &'static Row,
    effects: Effects,
    special_register: Option<SpecialRegister>,
    form: Form,
}

/// The PTX for one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lowering<'a> {
    /// Statements in the style of LLVM's inline assembly, one to a line, and possibly none.
    ///
    /// `$N` is slot N, counting results and then arguments; a constant may be printed there as an
    /// immediate. `${N:r}` is the same slot in a register.
    pub template: Cow<'a, str>,
    /// The targets that have these instructions.
    pub requirement: Requirement,
}

/// How a PTX module samples textures. Its `.target` directive picks one mode for all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureMode {
    /// The default: a texture brings its own sampler.
    Unified,
    /// `texmode_independent`: samplers are objects of their own.
    Independent,
}

/// The intrinsic called `name`, which starts with `llvm.nvvm.` and may have overload suffixes.
pub fn lookup(name: &str) -> Option<Intrinsic> {
    let stem = name.strip_prefix(PREFIX)?;
    let (family, row, choices) = rows()
        .find_map(|(family, row)| Some((family, row, pattern::matches(row.pattern, stem)?)))?;
    let mut form = row.form(stem, &choices)?;
    if family.constants == Constants::InRegisters {
        form.put_constants_in_registers();
    }
    Some(Intrinsic {
        name: name.into(),
        row,
        effects: row.effects.unwrap_or(family.effects),
        special_register: SpecialRegister::read_by(stem),
        form,
    })
}

/// Every name that [`lookup`] knows, without the overload suffixes of pointers.
pub fn names() -> impl Iterator<Item = String> {
    rows().flat_map(|(_, row)| pattern::names(row.pattern)).map(|stem| format!("{PREFIX}{stem}"))
}

/// Those of [`names`] that LLVM 22 lacks.
pub fn newer_names() -> impl Iterator<Item = String> {
    let rows = NEWER.iter().flat_map(|family| family.rows);
    rows.flat_map(|row| pattern::names(row.pattern)).map(|stem| format!("{PREFIX}{stem}"))
}

fn rows() -> impl Iterator<Item = (&'static Family, &'static Row)> {
    families().flat_map(|family| family.rows.iter().map(move |row| (family, row)))
}

impl Intrinsic {
    /// The name that it was looked up by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a call does besides computing its results.
    pub fn effects(&self) -> Effects {
        self.effects
    }

    /// The part of the launch's geometry that it reads, if any.
    pub fn special_register(&self) -> Option<SpecialRegister> {
        self.special_register
    }

    /// The values that its result can have in any launch, where that says more than the type.
    pub fn result_range(&self) -> Option<Range<u64>> {
        self.special_register.map(SpecialRegister::range)
    }

    /// The mode that the module must be in, if the intrinsic samples a texture.
    pub fn texture_mode(&self) -> Option<TextureMode> {
        self.form.texture_mode
    }

    /// The types of its results; several make a struct.
    pub fn results(&self) -> &[Operand] {
        &self.form.results
    }

    /// The types of its arguments.
    pub fn arguments(&self) -> &[Operand] {
        &self.form.arguments
    }

    /// Checks the number, classes and address spaces of a call's slots, but not their constants.
    pub fn check_signature(&self, results: &[Slot], arguments: &[Slot]) -> Result<(), Error> {
        let fits = fit(self.results(), results) && fit(self.arguments(), arguments);
        if fits || self.is_refused() { Ok(()) } else { Err(self.wrong_type()) }
    }

    /// Checks all that no optimisation can change: the signature, and the immediate arguments.
    pub fn check_call(&self, results: &[Slot], arguments: &[Slot]) -> Result<(), Error> {
        self.check_signature(results, arguments)?;
        self.check_constants(arguments, |operand| matches!(operand, Operand::Immediate(..)))
    }

    /// Whether LLVM declares it, but no call of it can be compiled.
    pub fn is_refused(&self) -> bool {
        matches!(self.row.signature, Signature::Refused { .. })
    }

    /// The error for a call of another type.
    pub fn wrong_type(&self) -> Error {
        Error::Signature { name: self.name.to_string(), signature: self.signature() }
    }

    /// The PTX for a call with these slots. It allocates only if the text depends on them.
    pub fn lower(&self, results: &[Slot], arguments: &[Slot]) -> Result<Lowering<'_>, Error> {
        let name = || self.name.to_string();
        if let Signature::Refused { reason } = self.row.signature {
            return Err(Error::Refused { name: name(), reason });
        }
        self.check_signature(results, arguments)?;
        self.check_constants(arguments, |_| true)?;

        let mut template = Cow::Borrowed(self.form.template.as_str());
        if template::depends_on_call(&template) {
            let filled = template::fill_call(&template, results, arguments);
            template = filled.ok_or_else(|| Error::PointerSizes { name: name() })?.into();
        }
        Ok(Lowering { requirement: self.row.requirement_of(&template), template })
    }

    fn check_constants(
        &self,
        arguments: &[Slot],
        is_checked: fn(Operand) -> bool,
    ) -> Result<(), Error> {
        // An operand with bounds has one slot.
        let mut first_slot = 0;
        for (index, &operand) in self.arguments().iter().enumerate() {
            let Some(slot) = arguments.get(first_slot) else { break };
            if let Some(bounds) =
                operand.broken_bounds(slot.unsigned()).filter(|_| is_checked(operand))
            {
                let name = self.name.to_string();
                return Err(Error::Constant { name, position: index + 1, bounds });
            }
            first_slot += operand.slots().1;
        }
        Ok(())
    }

    fn signature(&self) -> String {
        let list = |operands: &[Operand]| {
            operands.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ")
        };
        let (results, arguments) = (list(self.results()), list(self.arguments()));
        match self.results().len() {
            0 => format!("void ({arguments})"),
            1 => format!("{results} ({arguments})"),
            _ => format!("{{ {results} }} ({arguments})"),
        }
    }
}

fn fit(operands: &[Operand], mut slots: &[Slot]) -> bool {
    let takes_its_slots = |operand: &Operand| {
        let own = slots.split_off(..operand.slots().1);
        own.is_some_and(|own| own.iter().all(|&slot| operand.fits(slot)))
    };
    operands.iter().all(takes_its_slots) && slots.is_empty()
}
