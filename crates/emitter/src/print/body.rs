//! Prints a function's definition. Most of a module's text comes from here, so it avoids `fmt`.

use std::fmt::Write;

use super::{number, parameter};
use crate::body::{Run, Statement};
use crate::module::{Entry, Kind};
use crate::{
    Body, Definition, Error, File, Guard, Mnemonic, Module, Name, Operand, Register, RegisterClass,
    Signature, Symbol, names,
};

/// About the length of a line, to size the text in one go.
const BYTES_PER_STATEMENT: usize = 32;

pub(crate) fn function(
    module: &Module,
    function: Symbol,
    body: &Body,
) -> Result<Definition, Error> {
    let entry = module.entry(function)?;
    let Kind::Function(signature, _) = &entry.kind else {
        return Err(Error::Misuse("only a function has a body"));
    };
    let mut out = String::with_capacity(256 + body.statements.len() * BYTES_PER_STATEMENT);
    module.header(&mut out, entry, signature);
    let (header_length, references) = (out.len(), Vec::new());
    let mut printer = Printer { module, function, entry, body, out, references, misuse: None };
    printer.declarations();
    for (index, statement) in body.statements.iter().enumerate() {
        printer.statement(index, statement);
    }
    printer.out.push_str("}\n");
    let Printer { out: text, references, misuse, .. } = printer;
    match misuse {
        Some(misuse) => Err(Error::Misuse(misuse)),
        None => Ok(Definition {
            function,
            text,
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
    let (entry, out, references) = (module.entry(function)?, String::new(), Vec::new());
    let mut printer = Printer { module, function, entry, body, out, references, misuse: None };
    printer.statement(index, &body.statements[index]);
    let words: Vec<_> = printer.out.split_whitespace().collect();
    Ok(words.join(" ").trim_end_matches(';').to_owned())
}

struct Printer<'a> {
    module: &'a Module,
    function: Symbol,
    entry: &'a Entry,
    body: &'a Body,
    out: String,
    references: Vec<Symbol>,
    misuse: Option<&'static str>,
}

impl Printer<'_> {
    #[inline]
    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// One of our own names.
    fn own(&mut self, stem: &str, index: impl itoa::Integer) {
        self.text(stem);
        number(&mut self.out, index);
        self.out.push_str(&self.module.names.own_suffix);
    }

    fn place(&mut self, prefix: &str, (file, line, column): (File, u32, u32)) {
        for (before, value) in [(prefix, file.0), (" ", line), (" ", column)] {
            self.text(before);
            number(&mut self.out, value);
        }
    }

    fn declarations(&mut self) {
        self.text("{\n");
        let start = self.out.len();
        if self.body.frame_align > 0 {
            _ = write!(self.out, "\t.local .align {} .b8 \t", self.body.frame_align);
            self.name(Name::Frame);
            _ = writeln!(self.out, "[{}];", self.body.frame_size.max(1));
        }
        for (class, count) in RegisterClass::ALL.into_iter().zip(self.body.register_counts) {
            if count > 0 {
                self.out.extend(["\t.reg ", class.ty().as_str(), " \t", class.prefix(), "<"]);
                number(&mut self.out, count + 1);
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
            Statement::Instruction { guard, ref mnemonic, operands } => {
                self.instruction(guard, mnemonic, operands);
            }
            Statement::Label(label) => {
                self.operand(label.into());
                self.text(":\n");
            }
            Statement::Location { file, line, column } => {
                self.place("\t.loc\t", (file, line, column));
                self.text("\n");
            }
            Statement::InlinedLocation { place, function, call } => {
                self.place("\t.loc\t", place);
                self.out.extend([", function_name ", names::STRING]);
                number(&mut self.out, self.function.index());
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
                self.out.push_str(&self.body.text[text.range()]);
                if let Some(operand) = operand {
                    self.operand(self.body.operands[operand as usize]);
                }
            }
            Statement::Removed => {}
        }
    }

    #[inline]
    fn instruction(&mut self, guard: Option<Guard>, mnemonic: &Mnemonic, operands: Run) {
        self.text("\t");
        if let Some(guard) = guard {
            self.text(if guard.negated { "@!" } else { "@" });
            self.register(guard.predicate);
            self.text(" ");
        }
        self.text(mnemonic.opcode.as_str());
        match mnemonic.modifiers() {
            Some(modifiers) => modifiers.iter().for_each(|modifier| self.text(modifier.as_str())),
            None => self.misuse = Some("an instruction has more than seven modifiers"),
        }
        if let [first, rest @ ..] = &self.body.operands[operands.range()] {
            self.text(" \t");
            self.operand(*first);
            for &operand in rest {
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
        self.list(&operands[1..], |printer, &label| printer.operand(label));
        self.text(";\n\tbrx.idx \t");
        self.operand(operands[0]);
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
                |printer: &mut Self, each| parameter(&mut printer.out, each, |out| out.push('_'));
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
        self.operand(callee);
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

    #[inline]
    fn register(&mut self, register: Register) {
        self.text(register.class.prefix());
        number(&mut self.out, register.number);
    }

    #[inline]
    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Register(register) => self.register(register),
            Operand::Vector(vector) => {
                let range = vector.start as usize..(vector.start + vector.length) as usize;
                let elements = self.body.operands.get(range).unwrap_or_default();
                self.text("{");
                self.list(elements, |printer, &element| printer.single_operand(element));
                self.text("}");
            }
            _ => self.single_operand(operand),
        }
    }

    fn single_operand(&mut self, operand: Operand) {
        match operand {
            Operand::Register(register) => self.register(register),
            Operand::Integer(integer) => number(&mut self.out, integer),
            Operand::F32(bits) => self.hexadecimal("0f", bits.into(), 8),
            Operand::F64(bits) => self.hexadecimal("0d", bits, 16),
            Operand::Special(register) => self.text(register.as_str()),
            Operand::Name(name) => self.name(name),
            Operand::Indirect(register, offset) => {
                self.memory(offset, |printer| printer.register(register))
            }
            Operand::Direct(name, offset) => self.memory(offset, |printer| printer.name(name)),
            Operand::Label(label) => {
                self.text(names::LABEL);
                number(&mut self.out, self.function.index());
                self.own("_", label.0);
            }
            Operand::Sink => self.text("_"),
            Operand::Vector(_) => self.misuse = Some("vectors cannot nest"),
        }
    }

    fn hexadecimal(&mut self, prefix: &str, bits: u64, digits: u32) {
        self.text(prefix);
        let digit =
            |place: u32| char::from(b"0123456789ABCDEF"[(bits >> (4 * place)) as usize & 15]);
        self.out.extend((0..digits).rev().map(digit));
    }

    #[inline]
    fn memory(&mut self, offset: i32, base: impl FnOnce(&mut Self)) {
        self.text("[");
        base(self);
        if offset != 0 {
            self.text("+");
            number(&mut self.out, offset);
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
                self.out.push_str(&self.entry.name);
                self.own(names::PARAMETER, index);
            }
            Name::Result => self.own(names::RESULT, 0),
            Name::Argument(index) => self.own(names::ARGUMENT, index),
            Name::CallResult => self.own(names::CALL_RESULT, 0),
            Name::Frame => self.own(names::FRAME, self.function.index()),
        }
    }
}
