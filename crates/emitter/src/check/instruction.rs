//! Finds the form of an instruction in its opcode's row, or says why none fits.

use std::fmt::{self, Display};

use ptxc_kernel_metadata::{Features, Requirement};
use smallvec::SmallVec;

use super::operand::Expected;
use super::{Checker, Problem};
use crate::grammar::{Choice, Form, Words};
use crate::{Guard, Mnemonic, Modifier, Name, Operand, RegisterClass, Type};

/// Why a form does not fit. Of all forms, the one that gets furthest down this list is reported.
enum Misfit {
    Types,
    Foreign(Modifier),
    Twice(Modifier, Modifier),
    Missing(Choice),
    Rule(&'static str),
    Count(usize),
    Operand(usize, Expected),
}

impl Misfit {
    fn progress(&self) -> usize {
        match self {
            Self::Types => 0,
            Self::Foreign(_) => 1,
            Self::Twice(..) => 2,
            Self::Missing(_) => 3,
            Self::Rule(_) => 4,
            Self::Count(_) => 5,
            Self::Operand(index, _) => 6 + index,
        }
    }
}

impl Checker<'_> {
    pub(super) fn instruction(
        &mut self,
        guard: Option<Guard>,
        mnemonic: &Mnemonic,
        operands: &[Operand],
    ) -> Result<(), Problem> {
        if mnemonic.has_overflowed() {
            return Err("it has more than seven modifiers".into());
        }
        let modifiers: SmallVec<[Modifier; 7]> = mnemonic.modifiers().collect();
        let words = Words(&modifiers);
        operands.iter().try_for_each(|&operand| self.exists(operand))?;
        if let Some(guard) = guard {
            self.guard(guard, operands)?;
        }
        let mut best = Misfit::Types;
        for form in mnemonic.opcode().row().forms {
            match self.fit(form, words, operands) {
                Ok(further) => {
                    let features: Features = words.0.iter().map(|word| word.features()).collect();
                    for requirement in [further, form.requirement, features.requirement()] {
                        self.require(requirement, format_args!("`{mnemonic}`"))?;
                    }
                    return Ok(());
                }
                Err(misfit) if misfit.progress() > best.progress() => best = misfit,
                Err(_) => {}
            }
        }
        Err(explain(&best, mnemonic, words, operands.len()))
    }

    fn guard(&mut self, guard: Guard, operands: &[Operand]) -> Result<(), Problem> {
        self.exists(guard.predicate().into())?;
        if guard.predicate().class != RegisterClass::Pred {
            return Err("a guard must be a predicate register".into());
        }
        let is_of_call = |operand: &Operand| {
            matches!(operand, Operand::Direct(Name::Argument(_) | Name::CallResult, _))
        };
        if operands.iter().any(is_of_call) {
            return Err("an access to a call's argument or result cannot have a guard".into());
        }
        Ok(())
    }

    /// What the form's rule needs of the target.
    fn fit(&self, form: &Form, words: Words, operands: &[Operand]) -> Result<Requirement, Misfit> {
        if !has_types(form, words) {
            return Err(Misfit::Types);
        }
        let choices = || form.required.iter().chain(form.optional);
        let is_known = |word: &&Modifier| {
            matches!(word, Modifier::Type(_)) || choices().any(|choice| choice.contains(word))
        };
        if let Some(&word) = words.0.iter().find(|word| !is_known(word)) {
            return Err(Misfit::Foreign(word));
        }
        for choice in choices() {
            let mut chosen = words.0.iter().filter(|word| choice.contains(word));
            if let (Some(&first), Some(&second)) = (chosen.next(), chosen.next()) {
                return Err(Misfit::Twice(first, second));
            }
        }
        if let Some(choice) = form.required.iter().find(|choice| !words.has_any(choice)) {
            return Err(Misfit::Missing(choice));
        }
        let further =
            form.rule.map_or(Ok(Requirement::NONE), |rule| rule(words)).map_err(Misfit::Rule)?;
        if operands.len() != form.operands.len() {
            return Err(Misfit::Count(form.operands.len()));
        }
        for (index, (&slot, &operand)) in form.operands.iter().zip(operands).enumerate() {
            let expected = Expected::new(slot, words);
            if !self.admits(&expected, operand) {
                return Err(Misfit::Operand(index, expected));
            }
        }
        let is_vector = |operand: &&Operand| matches!(operand, Operand::Vector(_));
        if words.lanes() == 1 && operands.iter().filter(is_vector).count() > 1 {
            return Err(Misfit::Rule("only one side can be a vector"));
        }
        Ok(further)
    }
}

fn has_types(form: &Form, words: Words) -> bool {
    let mut given = words.types();
    form.types.iter().all(|types| given.next().map_or(types.is_empty(), |ty| types.contains(&ty)))
        && given.next().is_none()
}

fn explain(misfit: &Misfit, mnemonic: &Mnemonic, words: Words, count: usize) -> Problem {
    let opcode = mnemonic.opcode().as_str();
    let types: String = words.types().map(Type::as_str).collect();
    match misfit {
        Misfit::Types => {
            let forms = mnemonic.opcode().row().forms;
            let (mut known, arity) = (Vec::new(), words.types().count());
            for &ty in forms.iter().flat_map(|form| form.types[0]) {
                if !known.contains(&ty.into()) {
                    known.push(ty.into());
                }
            }
            if known.is_empty() {
                format!("`{opcode}` takes no type")
            } else if arity < 2 && forms.iter().all(|form| !form.types[1].is_empty()) {
                format!("`{opcode}` needs two types: the result's, then the source's")
            } else if arity == 0 {
                format!("`{opcode}` needs a type: {}", alternatives(&known))
            } else if arity == 1 {
                format!("`{opcode}` has no form for `{types}`, only for {}", alternatives(&known))
            } else {
                format!("`{opcode}` has no form for `{types}`")
            }
        }
        Misfit::Foreign(word) if !takes_alone(mnemonic, words, *word) => {
            format!("`{opcode}{types}` does not take `{}`", word.as_str())
        }
        Misfit::Foreign(_) => format!("no form of `{opcode}{types}` has these modifiers together"),
        Misfit::Twice(first, second) if first == second => {
            format!("`{}` is given twice", first.as_str())
        }
        Misfit::Twice(first, second) => {
            format!("`{}` and `{}` exclude each other", first.as_str(), second.as_str())
        }
        Misfit::Missing(choice) => format!("`{mnemonic}` needs {}", alternatives(choice)),
        Misfit::Rule(rule) => (*rule).to_owned(),
        Misfit::Count(1) => format!("`{mnemonic}` takes 1 operand, not {count}"),
        Misfit::Count(expected) => format!("`{mnemonic}` takes {expected} operands, not {count}"),
        Misfit::Operand(index, expected) => format!("operand {} must be {expected}", index + 1),
    }
}

/// Whether some form with the instruction's types has `word`.
fn takes_alone(mnemonic: &Mnemonic, words: Words, word: Modifier) -> bool {
    let forms = mnemonic.opcode().row().forms.iter().filter(|form| has_types(form, words));
    let mut choices = forms.flat_map(|form| form.required.iter().chain(form.optional));
    choices.any(|choice| choice.contains(&word))
}

fn alternatives(words: &[Modifier]) -> impl Display {
    fmt::from_fn(move |f| {
        one_of(f, &words.iter().map(|word| format!("`{}`", word.as_str())).collect::<Vec<_>>())
    })
}

/// Writes `a, b or c`.
pub(super) fn one_of(f: &mut fmt::Formatter<'_>, items: &[String]) -> fmt::Result {
    match items {
        [] => Ok(()),
        [only] => f.write_str(only),
        [most @ .., last] => write!(f, "{} or {last}", most.join(", ")),
    }
}
