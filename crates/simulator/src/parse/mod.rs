//! Turns PTX text into a [`Program`] in one pass. This file reads the top level.
//!
//! Each `.version` starts another text, which sees of those before only what they made visible.

mod builder;
mod constant;
mod declaration;
mod function;
mod instruction;
mod lexer;
mod scope;
mod statics;

pub use builder::Builder;
pub use constant::Literal;
pub use instruction::{Instruction, Operand};
use lexer::{Token, Tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use scope::Scopes;
pub use scope::{Register, Symbol};

use crate::error::{Result, fail};
use crate::memory::{GlobalMemory, Space};
use crate::program::Program;

/// Keeps every index of the resolved form within 32 bits.
const MAX_TEXT_BYTES: usize = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
enum Linkage {
    Internal,
    External,
    Visible,
    Weak,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    program: Program,
    memory: &'a mut GlobalMemory,
    /// The names that texts share.
    linked: FxHashMap<&'a str, Symbol>,
    /// Those whose definition gives way to another.
    weak: FxHashSet<&'a str>,
    /// The name, address and size of each constant variable.
    constants: Vec<(&'a str, u64, u32)>,
    texts: usize,
    fuse: bool,
}

/// Returns the code, and places its variables in `memory`.
pub fn program(text: &str, memory: &mut GlobalMemory, fuse: bool) -> Result<Program> {
    if text.len() > MAX_TEXT_BYTES {
        fail!(ResourceLimit, "the PTX text is longer than {MAX_TEXT_BYTES} bytes");
    }
    let mut parser = Parser {
        tokens: Tokens::new(text)?,
        program: Program::new(),
        memory,
        linked: FxHashMap::default(),
        weak: FxHashSet::default(),
        constants: Vec::new(),
        texts: 0,
        fuse,
    };
    parser.texts().inspect_err(|_| parser.program.release(parser.memory))?;
    Ok(parser.program)
}

impl<'a> Parser<'a> {
    fn texts(&mut self) -> Result<()> {
        if self.tokens.peek() != Token::Dotted("version") {
            return Err(self.tokens.unexpected("`.version`, which starts every PTX module"));
        }
        let mut scopes = Scopes::default();
        while self.tokens.peek() != Token::End {
            let line = self.tokens.line();
            scopes = self.top_level_item(scopes).map_err(|error| error.at_line(line))?;
        }
        self.place_constants()
    }

    fn place_constants(&mut self) -> Result<()> {
        let program = &mut self.program;
        let contents = program.constants.contents();
        program.constant_storage = self.memory.allocate(contents.len(), 0, 256)?;
        program.allocations.push(program.constant_storage);
        self.memory.write(program.constant_storage, contents.len())?.copy_from_slice(contents);
        for &(name, address, size) in &self.constants {
            let start = program.constant_storage + (address - Space::Const.range().start);
            program.variables.insert(name.to_owned(), start..start + u64::from(size));
        }
        Ok(())
    }

    fn top_level_item(&mut self, mut scopes: Scopes<'a>) -> Result<Scopes<'a>> {
        let linkage = match self.tokens.peek() {
            Token::Dotted("extern") => Linkage::External,
            Token::Dotted("visible") => Linkage::Visible,
            Token::Dotted("weak" | "common") => Linkage::Weak,
            _ => Linkage::Internal,
        };
        if linkage != Linkage::Internal {
            self.tokens.advance();
        }
        match self.tokens.peek() {
            Token::Dotted("entry" | "func") => return self.function(scopes, linkage),
            Token::Dotted("global" | "const" | "shared") => self.statics(&mut scopes, linkage)?,
            Token::Dotted("alias") => self.alias(&scopes)?,
            Token::Dotted("version") => {
                (scopes, self.texts) = (Scopes::default(), self.texts + 1);
                self.directive()?;
            }
            _ => self.directive()?,
        }
        Ok(scopes)
    }

    /// What a name that is being declared means so far, in this text or in those before it.
    fn earlier(&self, scopes: &Scopes<'a>, name: &str, linkage: Linkage) -> Option<Symbol> {
        let linked = self.linked.get(name).filter(|_| linkage != Linkage::Internal);
        linked.or(scopes.current.symbols.get(name)).copied()
    }

    fn bind(&mut self, scopes: &mut Scopes<'a>, name: &'a str, symbol: Symbol, linkage: Linkage) {
        scopes.current.symbols.insert(name, symbol);
        if linkage != Linkage::Internal {
            self.linked.insert(name, symbol);
        }
    }

    /// Whether a definition counts, given whether the name has one already.
    fn prevails(&mut self, name: &'a str, linkage: Linkage, is_defined: bool) -> Result<bool> {
        match linkage {
            Linkage::Weak if is_defined => return Ok(false),
            Linkage::Weak => _ = self.weak.insert(name),
            Linkage::Visible if self.weak.remove(name) => {}
            _ if is_defined => fail!(InvalidPtx, "`{name}` is defined twice"),
            _ => {}
        }
        Ok(true)
    }

    /// Reads a directive that has no effect on how a kernel runs.
    fn directive(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let Some(directive) = tokens.eat_dotted() else {
            return Err(tokens.unexpected("a directive"));
        };
        match directive {
            "version" => _ = tokens.constant()?,
            "target" => self.program.targets.push(tokens.separated(Tokens::name)?[0].to_owned()),
            "address_size" if tokens.count()? == 64 => {}
            "address_size" => fail!(Unsupported, "only `.address_size 64` is supported"),
            "pragma" => tokens.skip_past(b';')?,
            "section" => tokens.skip_past(b'}')?,
            "file" | "loc" => self.source_position()?,
            _ => fail!(InvalidPtx, "unknown directive `.{directive}`"),
        }
        Ok(())
    }

    /// Reads the operands of `.file` or `.loc`, which no semicolon ends.
    fn source_position(&mut self) -> Result<()> {
        let (ptx_line, file) = (self.tokens.line(), (self.texts, self.tokens.count()?));
        match self.tokens.peek() {
            Token::String(name) => self.program.sources.name_file(file, name),
            _ => self.program.sources.mark(ptx_line, file, self.tokens.count()?),
        }
        loop {
            match self.tokens.peek() {
                Token::Number(_) | Token::String(_) | Token::Punctuation(b',' | b'+') => {}
                Token::Name("inlined_at") => {}
                Token::Name("function_name") => self.tokens.advance(),
                _ => return Ok(()),
            }
            self.tokens.advance();
        }
    }

    fn alias(&mut self, scopes: &Scopes<'a>) -> Result<()> {
        self.tokens.advance();
        let functions = self.tokens.list_until(b';', |tokens| {
            let name = tokens.name()?;
            match scopes.current.symbols.get(name) {
                Some(&Symbol::Function(index)) => Ok(index),
                _ => fail!(InvalidPtx, "`{name}` is not a declared function"),
            }
        })?;
        let [alias, aliasee] = functions[..] else {
            fail!(InvalidPtx, "`.alias` takes two functions")
        };
        self.program.functions[alias].alias_of = Some(aliasee);
        Ok(())
    }
}
