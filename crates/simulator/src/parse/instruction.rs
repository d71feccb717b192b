//! The syntax of an instruction, whatever its opcode.

use super::constant::Literal;
use super::lexer::{Token, Tokens};
use crate::error::{Result, fail};

pub struct Instruction<'a> {
    /// The predicate, and the value for which the instruction runs.
    pub guard: Option<(&'a str, bool)>,
    pub opcode: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

pub enum Operand<'a> {
    Name(&'a str),
    /// `%tid.x`
    Component(&'a str, usize),
    /// `table+4`
    Displaced(&'a str, u64),
    /// `!%p`
    Negated(&'a str),
    /// `%r|%p`
    Pair(&'a str, &'a str),
    Literal(Literal),
    /// `[%rd+4]`
    Address(Option<&'a str>, u64),
    /// `[map, {%r1, %r2}]`, as an address and what follows it.
    Indexed(Vec<Operand<'a>>),
    /// `{%r1, %r2}`, or the parenthesised lists of a call.
    List(Vec<Operand<'a>>),
    /// A form that only unsupported instructions use.
    Other,
}

impl Instruction<'_> {
    pub fn mnemonic(&self) -> String {
        self.modifiers.iter().fold(self.opcode.to_owned(), |text, modifier| text + "." + modifier)
    }
}

impl<'a> Tokens<'a> {
    pub fn instruction(&mut self) -> Result<Instruction<'a>> {
        let mut guard = None;
        if self.eat(b'@') {
            let when = !self.eat(b'!');
            guard = Some((self.name()?, when));
        }
        let opcode = self.name()?;
        let modifiers = std::iter::from_fn(|| self.eat_dotted()).collect();
        let operands = self.list_until(b';', |tokens| tokens.operand(opcode == "call"))?;
        Ok(Instruction { guard, opcode, modifiers, operands })
    }

    fn operand(&mut self, in_call: bool) -> Result<Operand<'a>> {
        if in_call && self.eat(b'(') {
            self.list_until(b')', Self::simple_operand).map(Operand::List)
        } else if self.eat(b'{') {
            let elements = self.list_until(b'}', Self::simple_operand)?;
            if self.eat(b'|') {
                self.name().map(|_| Operand::Other)
            } else {
                Ok(Operand::List(elements))
            }
        } else if self.eat(b'[') {
            self.address()
        } else {
            self.simple_operand()
        }
    }

    fn address(&mut self) -> Result<Operand<'a>> {
        let address = match self.peek() {
            Token::Name(_) => Operand::Address(Some(self.name()?), self.offset()?),
            _ => Operand::Address(None, self.integer()?),
        };
        if self.eat(b',') {
            let part = |tokens: &mut Self| match tokens.eat(b'{') {
                true => tokens.list_until(b'}', Self::simple_operand).map(Operand::List),
                false => tokens.simple_operand(),
            };
            let rest = self.list_until(b']', part)?;
            return Ok(Operand::Indexed(std::iter::once(address).chain(rest).collect()));
        }
        self.expect(b']')?;
        Ok(if self.eat_dotted().is_some() { Operand::Other } else { address })
    }

    fn simple_operand(&mut self) -> Result<Operand<'a>> {
        if self.at(b'-') && matches!(self.peek_second(), Token::Name(_)) {
            self.advance();
            return self.simple_operand().map(|_| Operand::Other);
        }
        if self.at_constant() {
            return self.constant().map(Operand::Literal);
        }
        if self.eat(b'!') {
            return self.name().map(Operand::Negated);
        }
        let name = self.name()?;
        if let Some(selector) = self.eat_dotted() {
            return Ok(match selector {
                "x" | "r" => Operand::Component(name, 0),
                "y" | "g" => Operand::Component(name, 1),
                "z" | "b" => Operand::Component(name, 2),
                "w" | "a" => Operand::Component(name, 3),
                _ if selector.starts_with(['b', 'h']) => Operand::Other,
                _ => fail!(InvalidPtx, "`.{selector}` is not a vector component"),
            });
        }
        Ok(if self.eat(b'|') {
            Operand::Pair(name, self.name()?)
        } else if self.eat(b'[') {
            self.skip_past(b']').map(|()| Operand::Other)?
        } else if self.at(b'+') || self.at(b'-') {
            Operand::Displaced(name, self.offset()?)
        } else {
            Operand::Name(name)
        })
    }
}
