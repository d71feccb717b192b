//! The grammar and ptxas must agree on every form, and on every small change to one.

use std::collections::{BTreeMap, BTreeSet};

use ptxc_kernel_metadata::{KernelMetadata, PtxVersion, Sm, Target};
use ptxc_test_support::assemble_relocatable;

use super::Checker;
use super::operand::Expected;
use crate::grammar::{Form, Words};
use crate::*;

/// A function that has one of everything an operand can name, and the instructions to try in it.
struct Trial {
    module: Module,
    function: Symbol,
    body: Body,
    /// Registers, literals and addresses, of which a valid instruction can always be made.
    plain: Vec<Operand>,
    /// The other scalar operands.
    unusual: Vec<Operand>,
    vectors: Vec<Operand>,
    start: usize,
}

impl Trial {
    fn new(target: Target) -> Self {
        let mut module = Module::new(target);
        let bytes = [Parameter::bytes(64, 32)];
        let function =
            module.declare_kernel("k", Linkage::Visible, bytes, &KernelMetadata::new()).unwrap();
        let mut body = Body::new();
        let label = body.label();
        body.allocate(64, 32);
        body.place(label);
        let has_128 = target.has(ptxc_kernel_metadata::Features::REGISTERS_128);
        let classes = &RegisterClass::ALL[..4 + usize::from(has_128)];
        let registers: Vec<Operand> = classes.iter().map(|&of| body.register(of).into()).collect();
        let [_, half, word, long, ..] = registers[..] else { unreachable!() };

        let mut names = vec![Operand::from(Name::Frame), Name::Parameter(0).into()];
        for space in [StateSpace::Global, StateSpace::Shared, StateSpace::Const] {
            let variable = Variable::array(space, Type::B8, 64).with_align(32);
            names.push(module.declare_variable("v", Linkage::Visible, variable).into());
        }
        let mut plain = registers.clone();
        plain.extend([long.at(0), 4.into(), label.into()]);
        let mut unusual = vec![1.5f32.into(), 1.5f64.into(), registers[0].at(0)];
        unusual.extend([-1, 0, 3, 16, 64, 255, 256].map(Operand::Integer));
        unusual.extend(names.iter().flat_map(|&name| [name, name.at(0)]));
        use SpecialRegister::{Clock64, LaneId, TidX};
        unusual.extend([TidX, LaneId, Clock64].map(Operand::from));

        let mut vectors = Vec::new();
        for lanes in [1, 2, 4, 8] {
            vectors.extend([half, word, long].map(|each| body.vector(vec![each; lanes])));
        }
        for pair in [[half, word], [half, 1.into()], [word, 1.into()], [long, 1.into()]] {
            vectors.push(body.vector(pair));
        }
        let start = body.statements.len();
        Self { module, function, body, plain, unusual, vectors, start }
    }

    /// Operands that suit the form's slots under these modifiers.
    fn operands(&self, form: &Form, words: &[Modifier]) -> Vec<Operand> {
        let checker = Checker::new(&self.module, self.function, &self.body).unwrap();
        let choose = |&slot| {
            let expected = Expected::new(slot, Words(words));
            let mut all = self.plain.iter().chain(&self.vectors).chain(&self.unusual).copied();
            all.find(|&each| checker.admits(&expected, each)).unwrap_or(self.plain[2])
        };
        form.operands.iter().map(choose).collect()
    }

    fn push(&mut self, opcode: Opcode, words: &[Modifier], operands: &[Operand]) {
        if words.len() <= 7 {
            let mnemonic = words.iter().fold(Mnemonic::from(opcode), |all, &word| all.with(word));
            self.body.push(mnemonic, operands);
        }
    }

    fn push_suited(&mut self, opcode: Opcode, form: &Form, words: &[Modifier]) {
        self.push(opcode, words, &self.operands(form, words));
    }

    /// The instructions on which the two disagree. Without `is_thorough`, ptxas stops after its own
    /// checks and makes no machine code.
    fn disagreements(mut self, is_thorough: bool) -> String {
        let mut checker = Checker::new(&self.module, self.function, &self.body).unwrap();
        checker.place_label(0).unwrap();
        let mut ours = BTreeMap::new();
        for index in self.start..self.body.statements.len() {
            let text = print::statement(&self.module, self.function, &self.body, index).unwrap();
            ours.insert(text, checker.statement(index));
        }
        self.body.statements.truncate(self.start);
        self.body.assembly("HERE", []).unwrap();
        self.module.define(self.module.render(self.function, &self.body).unwrap());
        let frame = self.module.to_string();

        let mut disagreements = Vec::new();
        for accepts in [true, false] {
            let ours = ours.iter().filter(|(_, verdict)| verdict.is_ok() == accepts);
            let (lines, verdicts): (Vec<&str>, Vec<_>) =
                ours.map(|(line, verdict)| (line.as_str(), verdict)).unzip();
            let refused = refusals(&frame, &lines, is_thorough);
            for (line, verdict) in lines.iter().zip(verdicts) {
                match (verdict, refused.get(line)) {
                    (Ok(()), Some(why)) => disagreements.push(format!("{line}; // ptxas: {why}")),
                    (Err(why), None) if !is_departure(line, why) => {
                        disagreements.push(format!("{line}; // we: {why}"));
                    }
                    _ => {}
                }
            }
        }
        assert!(ours.values().any(Result::is_ok) && ours.values().any(Result::is_err));
        disagreements.iter().map(|each| format!("{}: {each}\n", self.module.target)).collect()
    }
}

/// What ptxas lets through although PTX's manual rules it out. docs/emitter.md lists the kinds.
fn is_departure(line: &str, why: &str) -> bool {
    let mnemonic = line.split(' ').next().unwrap();
    let has = |word: &str| mnemonic.split('.').any(|each| each == word);
    let is = |opcodes: &[&str]| opcodes.iter().any(|opcode| line.starts_with(opcode));
    let stray_type = ["pred", "texref", "surfref", "samplerref"].into_iter().any(has);
    [
        line.contains("0f") && why.contains("an `f64` literal"),
        stray_type && why.contains("has no form for"),
        why.contains("is given twice"),
        is(&["bar."]) && (has("any") || has("all")),
        is(&["addc.", "subc."]) && (has("sat") || has("u16") || has("s16")),
        is(&["atom."]) && (has("b32") || has("b128")) && why.contains("takes 3 operands, not 4"),
        // Only the making of machine code refuses it.
        is(&["cvta."]) && has("u32"),
        is(&["cvt."]) && why.contains("from a byte") && !line.contains(", %"),
        is(&["setp."]) && has("bf16x2") && line.ends_with("%p1"),
        is(&["sub.", "neg."]) && (has("u16x2") || has("s16x2")),
        // ptxas 13 refuses it.
        is(&["fence."]) && why.contains("needs sm_90 and PTX 8.6"),
        is(&["vote."]) && why.contains("needs `.all`"),
        is(&["mov."]) && why.contains("operand 2 must be a vector"),
        is(&["red."]) && line.contains("[__local_depot"),
        // A vector or an integer for a bfloat.
        (has("bf16") || has("bf16x2"))
            && why.contains("must be a")
            && !has("v2")
            && line.contains('{'),
        has("f32") && has("bf16") && !is(&["cvt."]) && why.contains("must be a 16-bit register"),
    ]
    .contains(&true)
}

/// ptxas's reason for each of the lines that it refuses in the place of `HERE`.
fn refusals<'a>(frame: &str, lines: &[&'a str], is_thorough: bool) -> BTreeMap<&'a str, String> {
    let (before, after) = frame.split_once("HERE").unwrap();
    let first_line = before.lines().count();
    let stopper = if is_thorough { "" } else { "add.u32 0;" };
    let mut refused = BTreeMap::new();
    // Code after a branch would be dead, and ptxas slows down on long blocks.
    let is_last =
        |line: &&str| ["bra", "ret", "exit", "trap"].iter().any(|op| line.starts_with(op));
    let (last, first): (Vec<_>, Vec<_>) = lines.iter().copied().partition(is_last);
    let mut pending: Vec<_> =
        first.chunks(2000).chain(last.chunks(2000)).map(<[_]>::to_vec).collect();
    while let Some(mut batch) = pending.pop() {
        let text: String = batch.iter().flat_map(|&line| [line, ";\n"]).collect();
        let Err(log) = assemble_relocatable(&format!("{before}{text}{stopper}{after}")) else {
            continue;
        };
        let error = |line: &str| {
            let (number, message) = line.split_once(", line ")?.1.split_once("; ")?;
            let index = number.parse::<usize>().ok()?.checked_sub(first_line)?;
            (!message.starts_with("warning") && !message.starts_with("info"))
                .then(|| (index, message.to_owned()))
        };
        let errors: BTreeMap<_, _> = log.lines().filter_map(error).collect();
        let reached_end = !is_thorough && errors.contains_key(&batch.len());
        let count = batch.len();
        refused.extend(errors.into_iter().filter_map(|(at, why)| Some((*batch.get(at)?, why))));
        batch.retain(|line| !refused.contains_key(line));
        match batch.len() {
            _ if reached_end => {}
            0 => {}
            left if left < count => pending.push(batch),
            1 => _ = refused.insert(batch[0], log.replace('\n', " ")),
            left => pending.extend([batch.split_off(left / 2), batch]),
        }
    }
    refused
}

fn forms() -> impl Iterator<Item = (Opcode, &'static Form)> {
    Opcode::ALL.into_iter().flat_map(|opcode| opcode.row().forms.iter().map(move |f| (opcode, f)))
}

/// Every way to take one of each.
fn product(choices: impl IntoIterator<Item = Vec<Option<Modifier>>>) -> Vec<Vec<Modifier>> {
    choices.into_iter().fold(vec![Vec::new()], |heads, choice| {
        let extend = |head: &Vec<_>, word| head.iter().copied().chain(word).collect();
        heads.iter().flat_map(|head| choice.iter().map(move |&word| extend(head, word))).collect()
    })
}

#[derive(Clone, Copy)]
enum Take {
    First,
    All,
}

/// The form's spellings, with the first or all of its modifiers, and of its types.
fn spellings(form: &Form, modifiers: Take, types: Take) -> Vec<Vec<Modifier>> {
    let some = |words: &[Modifier]| words.iter().copied().map(Some).collect::<Vec<_>>();
    let cut = |take, mut all: Vec<_>| {
        all.truncate(if matches!(take, Take::First) { 1 } else { usize::MAX });
        all
    };
    let required = form.required.iter().map(|choice| some(choice));
    let optional = form.optional.iter().map(|choice| [vec![None], some(choice)].concat());
    let typed = form.types.iter().filter(|each| !each.is_empty());
    let typed = typed.map(|each| cut(types, each.iter().map(|&ty| Some(ty.into())).collect()));
    product(required.chain(optional).map(|choice| cut(modifiers, choice)).chain(typed))
}

fn target(sm: &str, ptx: &str) -> Target {
    Target::new(sm.parse().unwrap(), ptx.parse().unwrap()).unwrap()
}

fn blackwell() -> Trial {
    Trial::new(target("sm_100a", "8.8"))
}

/// Targets for ptxas 12.9 and for ptxas 13.3, and whether to make machine code.
fn with_both_assemblers() -> [(Trial, bool); 2] {
    [(blackwell(), true), (Trial::new(target("sm_120a", "9.3")), false)]
}

#[test]
fn every_spelling_of_every_form() {
    let mut disagreements = String::new();
    for (mut trial, is_thorough) in with_both_assemblers() {
        for (opcode, form) in forms() {
            for words in spellings(form, Take::All, Take::All) {
                trial.push_suited(opcode, form, &words);
            }
        }
        disagreements += &trial.disagreements(is_thorough);
    }
    assert!(disagreements.is_empty(), "{disagreements}");
}

#[test]
fn a_modifier_more_or_less_or_another() {
    let vocabulary = Modifier::ALL;
    let mut disagreements = String::new();
    for (mut trial, is_thorough) in with_both_assemblers() {
        for (opcode, form) in forms() {
            for words in spellings(form, Take::First, Take::All) {
                for &word in &vocabulary {
                    trial.push_suited(opcode, form, &[&words[..], &[word]].concat());
                }
            }
            for words in spellings(form, Take::First, Take::First) {
                for place in 0..words.len() {
                    let (before, after) = (&words[..place], &words[place + 1..]);
                    trial.push_suited(opcode, form, &[before, after].concat());
                    for &word in &vocabulary {
                        trial.push_suited(opcode, form, &[before, &[word], after].concat());
                    }
                }
                trial.push_suited(opcode, form, &words.iter().rev().copied().collect::<Vec<_>>());
            }
        }
        disagreements += &trial.disagreements(is_thorough);
    }
    assert!(disagreements.is_empty(), "{disagreements}");
}

#[test]
fn an_operand_more_or_less_or_another() {
    let mut trial = blackwell();
    let vocabulary = [&trial.plain[..], &trial.unusual, &trial.vectors].concat();
    for (opcode, form) in forms() {
        let mut all = spellings(form, Take::First, Take::All);
        let shapes =
            |words: &Vec<_>| (Words(words).space().map(StateSpace::as_str), Words(words).lanes());
        let mut seen = BTreeSet::new();
        let varied = spellings(form, Take::All, Take::First).into_iter();
        all.extend(varied.filter(|words| seen.insert(shapes(words))));
        for words in all {
            let operands = trial.operands(form, &words);
            trial.push(opcode, &words, &[&operands[..], &[trial.plain[2]]].concat());
            trial.push(opcode, &words, &operands[..operands.len().saturating_sub(1)]);
            // ptxas gives up on the whole file at a short address of global memory.
            let is_short = !matches!(Words(&words).space(), None | Some(StateSpace::Global));
            let short_address = is_short.then_some(trial.plain[2].at(8));
            for place in 0..operands.len() {
                for &other in vocabulary.iter().chain(&short_address) {
                    let mut changed = operands.clone();
                    changed[place] = other;
                    trial.push(opcode, &words, &changed);
                }
            }
        }
    }
    let disagreements = trial.disagreements(true);
    assert!(disagreements.is_empty(), "{disagreements}");
}

/// Each architecture that brought something new, with its first version and with PTX 8.8, and each
/// version between on the newest of them that it knows.
fn boundaries() -> Vec<Target> {
    let architectures = [50, 52, 53, 60, 61, 70, 75, 80, 90, 100, 120].map(Sm::new);
    let newest_for = |ptx: u8| {
        let ptx = PtxVersion::new(ptx / 10, ptx % 10);
        architectures.iter().rev().find_map(|&sm| Target::new(sm, ptx).ok())
    };
    let recent = architectures.map(|sm| Target::new(sm, PtxVersion::new(8, 8)).unwrap());
    let beyond = [("sm_120a", "9.0"), ("sm_120a", "9.1"), ("sm_120f", "9.2"), ("sm_120", "9.3")];
    let others = [("sm_100a", "8.6"), ("sm_103f", "9.3"), ("sm_75", "9.1")];
    let named = beyond.into_iter().chain(others).map(|(sm, ptx)| target(sm, ptx));
    (40..88).filter_map(newest_for).chain(recent).chain(named).collect()
}

#[test]
fn each_form_on_the_targets_around_its_first() {
    let mut disagreements = String::new();
    for target in boundaries() {
        let mut trial = Trial::new(target);
        for (opcode, form) in forms() {
            let types = match opcode {
                Opcode::Ld | Opcode::St | Opcode::Atom | Opcode::Red => Take::First,
                _ => Take::All,
            };
            let by_type = spellings(form, Take::First, Take::All);
            for words in by_type.into_iter().chain(spellings(form, Take::All, types)) {
                trial.push_suited(opcode, form, &words);
            }
        }
        for register in SpecialRegister::ALL {
            for (result, ty) in
                [Type::Pred, Type::U16, Type::U32, Type::U64].into_iter().enumerate()
            {
                trial.push(Opcode::Mov, &[ty.into()], &[trial.plain[result], register.into()]);
            }
        }
        disagreements += &trial.disagreements(false);
    }
    assert!(disagreements.is_empty(), "{disagreements}");
}
