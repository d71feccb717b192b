//! Prints a function's definition. Most of a module's text comes from here, so it avoids `fmt`.

use super::parameter;
use super::text::{Short, Text};
use crate::body::{InlinedLocation, Run, Statement};
use crate::mnemonic::word_table;
use crate::module::{Entry, Kind};
use crate::unused::elements;
use crate::{
    Body, Definition, Error, File, Guard, Mnemonic, Modifier, Module, Name, Opcode, Operand,
    Register, RegisterClass, Signature, Symbol, names,
};

/// About the length of a line, to size the text in one go.
const BYTES_PER_STATEMENT: usize = 32;

static OPCODES: [Short; Opcode::COUNT] = word_table!(Opcode, |word| Short::new(word.as_str()));
static MODIFIERS: [Short; Modifier::COUNT] =
    word_table!(Modifier, |word| Short::new(word.as_str()));
static PREFIXES: [Short; RegisterClass::ALL.len()] =
    word_table!(RegisterClass, |class| Short::new(class.prefix()));

pub(crate) fn function(
    module: &Module,
    function: Symbol,
    body: &Body,
) -> Result<Definition, Error> {
    let entry = module.entry(function)?;
    let Kind::Function(signature, _) = &entry.kind else {
        return Err(Error::Misuse("only a function has a body"));
    };
    let mut out = Text::with_capacity(256 + body.statements.len() * BYTES_PER_STATEMENT);
    module.header(&mut out, entry, signature);
    let (header_length, references) = (out.len(), Vec::new());
    let mut printer = Printer { module, function, entry, body, out, references, misuse: None };
    printer.declarations();
    for (index, statement) in body.statements.iter().enumerate() {
        printer.statement(index, statement);
    }
    printer.out.push("}\n");
    let Printer { out: text, references, misuse, .. } = printer;
    match misuse {
        Some(misuse) => Err(Error::Misuse(misuse)),
        None => Ok(Definition {
            function,
            text: text.into_string(),
            header_length,
            needs: Vec::new(),
            references,
            inlined_functions: body.inlined_functions.clone(),
        }),
    }
}

/// One statement on one line, for a message.
pub(crate) fn statement(
    module: &Module,
    function: Symbol,
    body: &Body,
    index: usize,
) -> Result<String, Error> {
    let (entry, out, references) = (module.entry(function)?, Text::default(), Vec::new());
    let mut printer = Printer { module, function, entry, body, out, references, misuse: None };
    printer.statement(index, &body.statements[index]);
    let line = printer.out.into_string();
    let words: Vec<_> = line.split_whitespace().collect();
    Ok(words.join(" ").trim_end_matches(';').to_owned())
}

struct Printer<'a> {
    module: &'a Module,
    function: Symbol,
    entry: &'a Entry,
    body: &'a Body,
    out: Text,
    references: Vec<Symbol>,
    misuse: Option<&'static str>,
}

impl Printer<'_> {
    #[inline(always)]
    fn text(&mut self, text: &str) {
        self.out.push(text);
    }

    /// One of our own names.
    #[inline]
    fn own(&mut self, stem: &str, index: impl itoa::Integer + TryInto<u32>) {
        self.text(stem);
        self.out.number(index);
        if !self.module.names.own_suffix.is_empty() {
            self.text(&self.module.names.own_suffix);
        }
    }

    #[inline]
    fn place(&mut self, prefix: &str, (file, line, column): (File, u32, u32)) {
        self.text(prefix);
        self.out.number(file.0);
        for value in [line, column] {
            self.text(" ");
            self.out.number(value);
        }
    }

    fn declarations(&mut self) {
        self.text("{\n");
        let start = self.out.len();
        if self.body.frame_align > 0 {
            self.text(&format!("\t.local .align {} .b8 \t", self.body.frame_align));
            self.name(Name::Frame);
            self.text(&format!("[{}];\n", self.body.frame_size.max(1)));
        }
        for (class, count) in RegisterClass::ALL.into_iter().zip(self.body.register_counts) {
            if count > 0 {
                self.out.extend(["\t.reg ", class.ty().as_str(), " \t", class.prefix(), "<"]);
                self.out.number(count + 1);
                self.text(">;\n");
            }
        }
        if self.out.len() > start {
            self.text("\n");
        }
    }

    #[inline]
    fn statement(&mut self, index: usize, statement: &Statement) {
        match *statement {
            Statement::Instruction { guard, mnemonic, operands } => {
                self.instruction(guard, mnemonic, operands);
            }
            Statement::Label(label) => {
                self.any_operand(&label.into());
                self.text(":\n");
            }
            Statement::Location { file, line, column } => {
                self.place("\t.loc\t", (file, line, column));
                self.text("\n");
            }
            Statement::InlinedLocation(location) => {
                let InlinedLocation { place, function, call } =
                    self.body.inlined_locations[location as usize];
                self.place("\t.loc\t", place);
                self.out.extend([", function_name ", names::STRING]);
                self.out.number(self.function.index());
                self.own("_", function.0);
                self.place(", inlined_at ", call);
                self.text("\n");
            }
            Statement::NoUnroll => self.text("\t.pragma \"nounroll\";\n"),
            Statement::BranchTable(operands) => self.branch_table(index, operands),
            Statement::OpenCall(signature) => {
                self.open_call(&self.body.signatures[signature as usize])
            }
            Statement::Call { signature, callee } => {
                let callee = self.body.operands[callee as usize];
                match self.body.signatures.get(signature as usize) {
                    Some(signature) => self.call(index, signature, callee),
                    None => {
                        self.call(index, &Signature::default(), callee);
                        self.misuse = Some("a call was made before it was opened");
                    }
                }
            }
            Statement::CloseCall => self.text("\t}\n"),
            Statement::Text(text, operand) => {
                self.out.push(&self.body.text[text.range()]);
                if let Some(operand) = operand {
                    self.operand(&self.body.operands[operand as usize]);
                }
            }
            Statement::Removed => {}
        }
    }

    #[inline]
    fn instruction(&mut self, guard: Option<Guard>, mnemonic: Mnemonic, operands: Run) {
        self.text("\t");
        if let Some(guard) = guard {
            self.text(if guard.negated { "@!" } else { "@" });
            self.register(guard.predicate());
            self.text(" ");
        }
        self.out.short(&OPCODES[mnemonic.opcode_index()]);
        if mnemonic.has_overflowed() {
            self.misuse = Some("an instruction has more than seven modifiers");
        } else {
            mnemonic.modifier_indices().for_each(|index| self.out.short(&MODIFIERS[index]));
        }
        if let [first, rest @ ..] = &self.body.operands[operands.range()] {
            self.text(" \t");
            self.operand(first);
            for operand in rest {
                self.text(", ");
                self.operand(operand);
            }
        }
        self.text(";\n");
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
        }
    }

    fn branch_table(&mut self, index: usize, operands: Run) {
        let operands = &self.body.operands[operands.range()];
        self.text("\t");
        self.own(names::BRANCH_TABLE, index);
        self.text(": .branchtargets ");
        self.list(&operands[1..], Self::any_operand);
        self.text(";\n\tbrx.idx \t");
        self.any_operand(&operands[0]);
        self.text(", ");
        self.own(names::BRANCH_TABLE, index);
        self.text(";\n");
    }

    fn open_call(&mut self, signature: &Signature) {
        let suffix = &self.module.names.own_suffix;
        let arguments = signature
            .parameters
            .iter()
            .enumerate()
            .map(|(index, each)| (names::ARGUMENT, index, each));
        self.text("\t{\n");
        for (stem, index, &each) in
            arguments.chain(signature.result.iter().map(|each| (names::CALL_RESULT, 0, each)))
        {
            self.text("\t");
            parameter(&mut self.out, each, |out| {
                out.extend([stem, itoa::Buffer::new().format(index), suffix])
            });
            self.text(";\n");
        }
    }

    fn call(&mut self, index: usize, signature: &Signature, callee: Operand) {
        let is_direct = matches!(callee, Operand::Name(_));
        if !is_direct {
            let unnamed =
                |printer: &mut Self, each| parameter(&mut printer.out, each, |out| out.push("_"));
            self.text("\t");
            self.own(names::PROTOTYPE, index);
            self.text(": .callprototype (");
            self.list(signature.result, unnamed);
            self.text(") _ (");
            self.list(signature.parameters.iter().copied(), unnamed);
            self.text(");\n");
        }
        self.text(if is_direct { "\tcall.uni " } else { "\tcall " });
        if signature.result.is_some() {
            self.text("(");
            self.name(Name::CallResult);
            self.text("), ");
        }
        self.any_operand(&callee);
        self.text(", (");
        self.list(0..signature.parameters.len() as u32, |printer, index| {
            printer.name(Name::Argument(index))
        });
        self.text(")");
        if !is_direct {
            self.text(", ");
            self.own(names::PROTOTYPE, index);
        }
        self.text(";\n");
    }

    #[inline(always)]
    fn register(&mut self, register: Register) {
        self.out.short(&PREFIXES[register.class.index()]);
        self.out.number(register.number);
    }

    #[inline(always)]
    fn operand(&mut self, operand: &Operand) {
        match *operand {
            Operand::Register(register) => self.register(register),
            _ => self.any_operand(operand),
        }
    }

    fn any_operand(&mut self, operand: &Operand) {
        match *operand {
            Operand::Register(register) => self.register(register),
            Operand::Integer(integer) => self.out.number(integer),
            Operand::F32(bits) => {
                self.text("0f");
                self.out.hexadecimal(bits);
            }
            Operand::F64(bits) => {
                self.text("0d");
                self.out.hexadecimal((bits >> 32) as u32);
                self.out.hexadecimal(bits as u32);
            }
            Operand::Special(register) => self.text(register.as_str()),
            Operand::Name(name) => self.name(name),
            Operand::Indirect(register, offset) => {
                self.memory(offset, |printer| printer.register(register))
            }
            Operand::Direct(name, offset) => self.memory(offset, |printer| printer.name(name)),
            Operand::Label(label) => {
                self.text(names::LABEL);
                self.out.number(self.function.index());
                self.own("_", label.0);
            }
            Operand::Sink => self.text("_"),
            Operand::Vector(_) => {
                self.text("{");
                self.list(elements(self.body, operand), |printer, element| match element {
                    Operand::Vector(_) => printer.misuse = Some("vectors cannot nest"),
                    _ => printer.operand(element),
                });
                self.text("}");
            }
        }
    }

    #[inline]
    fn memory(&mut self, offset: i32, base: impl FnOnce(&mut Self)) {
        self.text("[");
        base(self);
        if offset != 0 {
            self.text("+");
            self.out.number(offset);
        }
        self.text("]");
    }

    fn name(&mut self, name: Name) {
        match name {
            Name::Symbol(symbol) => match self.module.find(symbol) {
                Some(entry) => {
                    self.text(&entry.name);
                    if !matches!(entry.kind, Kind::Variable(..)) {
                        self.references.push(symbol);
                    }
                }
                None => {
                    self.text("?");
                    self.misuse = Some("a symbol belongs to another module");
                }
            },
            Name::Parameter(index) => {
                self.out.push(&self.entry.name);
                self.own(names::PARAMETER, index);
            }
            Name::Result => self.own(names::RESULT, 0),
            Name::Argument(index) => self.own(names::ARGUMENT, index),
            Name::CallResult => self.own(names::CALL_RESULT, 0),
            Name::Frame => self.own(names::FRAME, self.function.index()),
        }
    }
}
