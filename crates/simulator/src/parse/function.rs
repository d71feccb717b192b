//! Kernels and functions: signatures, directives and the statements of their bodies.

use super::declaration::{Declarator, Specifiers};
use super::lexer::{Token, Tokens};
use super::scope::{Scopes, Shape, Symbol};
use super::{Builder, Linkage, Parser};
use crate::decode;
use crate::error::{ErrorKind, Result, fail};
use crate::memory::Space;
use crate::program::{CALL_AREA, Function, KernelDirectives, Layout, Op, Variable};

/// No access needs more alignment, and nothing can take a call argument's address.
const CALL_AREA_ALIGN: u32 = 32;

type Formals<'a> = Vec<(Specifiers, Declarator<'a>)>;

impl<'a> Parser<'a> {
    pub(super) fn function(
        &mut self,
        mut scopes: Scopes<'a>,
        linkage: Linkage,
    ) -> Result<Scopes<'a>> {
        let line = self.tokens.line();
        self.program.sources.mark(line, (self.texts, 0), 0);
        let is_kernel = self.tokens.eat_dotted() == Some("entry");
        if self.tokens.peek() == Token::Dotted("attribute") {
            self.tokens.advance();
            self.tokens.attribute()?;
        }
        let results = self.formals()?;
        let name = self.tokens.name()?;
        let parameters = self.formals()?;
        let directives = self.function_directives()?;
        let index = self.declare_function(&mut scopes, name, linkage)?;
        if !self.tokens.eat(b'{') {
            self.tokens.eat(b';');
            return Ok(scopes);
        }
        let prevails =
            self.prevails(name, linkage, !self.program.functions[index].ops.is_empty())?;

        let mut builder = Builder::new(scopes, self.fuse);
        builder.scopes.open()?;
        builder.function.results = declare_formals(&mut builder, &results)?;
        builder.function.parameters = declare_formals(&mut builder, &parameters)?;
        self.body(&mut builder)?;
        builder.scopes.close(&mut builder.function.labels);
        if let Some(unresolved) = builder.scopes.current.label_uses.first() {
            let message = format!("label `{}` is not defined", unresolved.name);
            return Err(ErrorKind::InvalidPtx.error(message).at_line(unresolved.line));
        }
        let (name, kernel) = (name.to_owned(), is_kernel.then_some(directives));
        self.program.has_non_coherent_loads |= builder.has_non_coherent_loads;
        self.program.has_wide_barriers |= builder.has_wide_barriers;
        if prevails {
            self.program.functions[index] = Function { name, line, kernel, ..builder.function };
        }
        Ok(builder.scopes)
    }

    fn declare_function(
        &mut self,
        scopes: &mut Scopes<'a>,
        name: &'a str,
        linkage: Linkage,
    ) -> Result<usize> {
        let index = match self.earlier(scopes, name, linkage) {
            Some(Symbol::Function(index)) => index,
            Some(_) => fail!(InvalidPtx, "`{name}` is declared twice"),
            None => {
                let function = Function { name: name.to_owned(), ..Function::default() };
                self.program.functions.push(function);
                self.program.functions.len() - 1
            }
        };
        self.program.has_wide_barriers |= name == "cudaCGSynchronize";
        self.bind(scopes, name, Symbol::Function(index), linkage);
        Ok(index)
    }

    fn formals(&mut self) -> Result<Formals<'a>> {
        if !self.tokens.eat(b'(') {
            return Ok(Vec::new());
        }
        self.tokens.list_until(b')', |tokens| {
            let specifiers = tokens.specifiers()?;
            Ok((specifiers, tokens.declarator(specifiers)?))
        })
    }

    fn function_directives(&mut self) -> Result<KernelDirectives> {
        let mut directives = KernelDirectives::default();
        while let Token::Dotted(word) = self.tokens.peek() {
            let tokens = &mut self.tokens;
            match word {
                "reqntid" => directives.required_block = Some(extents(tokens)?),
                "maxntid" => directives.largest_block = Some(extents(tokens)?),
                "reqnctapercluster" => directives.required_cluster = Some(extents(tokens)?),
                "maxclusterrank" => directives.largest_cluster = Some(extents(tokens)?[0]),
                "maxnreg" => directives.most_registers = Some(extents(tokens)?[0]),
                "minnctapersm" | "maxnctapersm" | "abi_preserve" | "abi_preserve_control" => {
                    _ = extents(tokens)?
                }
                "explicitcluster" | "blocksareclusters" | "noreturn" => {
                    directives.needs_cluster |= word == "explicitcluster";
                    directives.blocks_are_clusters |= word == "blocksareclusters";
                    tokens.advance();
                }
                "pragma" => tokens.skip_past(b';')?,
                _ => break,
            }
        }
        Ok(directives)
    }

    /// Reads statements up to the brace that closes the function.
    fn body(&mut self, builder: &mut Builder<'a>) -> Result<()> {
        let outside = builder.scopes.depth();
        let mut call_area_size = 0;
        builder.scopes.open()?;
        while builder.scopes.depth() > outside {
            builder.line = self.tokens.line();
            self.statement(builder).map_err(|error| error.at_line(builder.line))?;
            call_area_size = call_area_size.max(builder.scopes.current.call_area_used);
        }
        builder.emit(Op::Return);
        builder.end_instruction();
        if call_area_size > 0 {
            let layout = Layout { size: Some(call_area_size), align: CALL_AREA_ALIGN };
            builder.function.locals.push(Variable { slot: CALL_AREA, layout, in_register: false });
        }
        Ok(())
    }

    fn statement(&mut self, builder: &mut Builder<'a>) -> Result<()> {
        match self.tokens.peek() {
            Token::Punctuation(symbol @ (b'{' | b'}' | b';')) => {
                self.tokens.advance();
                match symbol {
                    b'{' => builder.scopes.open()?,
                    b'}' => builder.scopes.close(&mut builder.function.labels),
                    _ => {}
                }
                Ok(())
            }
            Token::Dotted("global" | "const" | "shared") => {
                self.statics(&mut builder.scopes, Linkage::Internal)
            }
            Token::Dotted("extern") => {
                self.tokens.advance();
                self.statics(&mut builder.scopes, Linkage::External)
            }
            Token::Dotted("reg" | "local" | "param") => {
                let specifiers = self.tokens.specifiers()?;
                let variables =
                    self.tokens.list_until(b';', |tokens| tokens.declarator(specifiers))?;
                variables
                    .iter()
                    .try_for_each(|variable| declare_in_body(builder, specifiers, variable))
            }
            Token::Dotted(_) => self.directive(),
            Token::Name(name) if self.tokens.peek_second() == Token::Punctuation(b':') => {
                self.tokens.advance();
                self.tokens.advance();
                self.labelled(builder, name)
            }
            _ => decode::instruction(builder, &self.tokens.instruction()?),
        }
    }

    fn labelled(&mut self, builder: &mut Builder<'a>, name: &'a str) -> Result<()> {
        match self.tokens.peek() {
            // A call is checked against the function that it really reaches.
            Token::Dotted("callprototype" | "calltargets") => self.tokens.skip_past(b';')?,
            Token::Dotted("branchtargets") => {
                self.tokens.advance();
                let first = builder.function.labels.len() as u32;
                let labels =
                    self.tokens.list_until(b';', |t| Ok(builder.label_named(t.name()?)))?;
                builder
                    .scopes
                    .current
                    .branch_tables
                    .insert(name, first..first + labels.len() as u32);
            }
            _ => {
                let position = builder.position();
                if builder.scopes.current.labels.insert(name, position).is_some() {
                    fail!(InvalidPtx, "label `{name}` is defined twice");
                }
                // Another path joins here, on which the registers may hold other values.
                builder.products = builder.products.take().map(|_| Default::default());
            }
        }
        Ok(())
    }
}

/// Reads a directive and its one to three numbers.
fn extents(tokens: &mut Tokens) -> Result<[u32; 3]> {
    tokens.advance();
    match tokens.separated(Tokens::count)?[..] {
        [x] => Ok([x, 1, 1]),
        [x, y] => Ok([x, y, 1]),
        [x, y, z] => Ok([x, y, z]),
        _ => fail!(InvalidPtx, "a directive has more than three dimensions"),
    }
}

fn shape(specifiers: Specifiers) -> Shape {
    match specifiers.element.bits() {
        128 => Shape { element_bits: 64, elements: 2 * specifiers.vector_length },
        element_bits => Shape { element_bits, elements: specifiers.vector_length },
    }
}

fn declare_formals<'a>(builder: &mut Builder<'a>, formals: &Formals<'a>) -> Result<Vec<Variable>> {
    let declare = |(specifiers, variable): &(Specifiers, Declarator<'a>)| match specifiers.space {
        Some(Space::Param) => declare_framed(builder, Space::Param, variable),
        None if shape(*specifiers).elements == 1 => {
            let register = builder.new_register(shape(*specifiers));
            builder.scopes.declare(variable.name, Symbol::Register(register))?;
            let layout = Layout { size: Some(specifiers.element.bytes()), align: 1 };
            Ok(Variable { slot: register.slot, layout, in_register: true })
        }
        _ => fail!(Unsupported, "`{}` is neither a `.param` nor a scalar `.reg`", variable.name),
    };
    formals.iter().map(declare).collect()
}

fn declare_framed<'a>(
    builder: &mut Builder<'a>,
    space: Space,
    variable: &Declarator<'a>,
) -> Result<Variable> {
    let slot = builder.new_slot();
    builder.scopes.declare(variable.name, Symbol::Framed { space, slot })?;
    Ok(Variable { slot, layout: variable.layout, in_register: false })
}

fn declare_in_body<'a>(
    builder: &mut Builder<'a>,
    specifiers: Specifiers,
    variable: &Declarator<'a>,
) -> Result<()> {
    let name = variable.name;
    match (specifiers.space, variable.family_size) {
        (None, Some(size)) => {
            builder.scopes.current.families.insert(name, (size, shape(specifiers)));
            Ok(())
        }
        (None, None) => {
            let register = builder.new_register(shape(specifiers));
            builder.scopes.declare(name, Symbol::Register(register))
        }
        (Some(_), Some(_)) => fail!(Unsupported, "`{name}<N>` is supported only for registers"),
        (Some(Space::Param), None) => {
            let used = &mut builder.scopes.current.call_area_used;
            let size = variable.layout.size.unwrap_or(0);
            let offset = used.checked_next_multiple_of(variable.layout.align).unwrap_or(u32::MAX);
            *used = offset.saturating_add(size);
            builder.scopes.declare(name, Symbol::Argument { offset, size })
        }
        (Some(space), None) => {
            let local = declare_framed(builder, space, variable)?;
            builder.function.locals.push(local);
            Ok(())
        }
    }
}
