//! Variables that outlive a call: global, constant and shared.

use super::constant::Literal;
use super::declaration::{Declarator, Specifiers};
use super::lexer::{Token, Tokens};
use super::scope::{Scopes, Symbol};
use super::{Linkage, Parser};
use crate::error::{Result, fail};
use crate::memory::{Space, function_address};
use crate::program::Layout;
use crate::types::Type;

impl<'a> Parser<'a> {
    pub(super) fn statics(&mut self, scopes: &mut Scopes<'a>, linkage: Linkage) -> Result<()> {
        let specifiers = self.tokens.specifiers()?;
        loop {
            let variable = self.tokens.declarator(specifiers)?;
            if let Some(space @ (Space::Global | Space::Const)) = specifiers.space {
                self.static_variable(scopes, space, specifiers, &variable, linkage)?;
            } else {
                self.shared_variable(scopes, &variable, linkage)?;
            }
            if !self.tokens.eat(b',') {
                return self.tokens.expect(b';');
            }
        }
    }

    fn shared_variable(
        &mut self,
        scopes: &mut Scopes<'a>,
        variable: &Declarator<'a>,
        linkage: Linkage,
    ) -> Result<()> {
        let (name, external) = (variable.name, linkage == Linkage::External);
        let index = match self.earlier(scopes, name, linkage) {
            Some(Symbol::Shared(index)) => index,
            Some(_) => fail!(InvalidPtx, "`{name}` is declared twice"),
            None => {
                self.program.shared_variables.push(Layout { size: None, ..variable.layout });
                self.program.shared_variables.len() - 1
            }
        };
        let Layout { size, align } = self.program.shared_variables[index];
        let defines = !external && self.prevails(name, linkage, size.is_some())?;
        self.program.shared_variables[index] = Layout {
            size: if defines { variable.layout.size } else { size },
            align: align.max(variable.layout.align),
        };
        self.bind(scopes, name, Symbol::Shared(index), linkage);
        Ok(())
    }

    fn static_variable(
        &mut self,
        scopes: &mut Scopes<'a>,
        space: Space,
        specifiers: Specifiers,
        variable: &Declarator<'a>,
        linkage: Linkage,
    ) -> Result<()> {
        let (name, Layout { size, align }) = (variable.name, variable.layout);
        let (declared_at, is_defined) = match self.earlier(scopes, name, linkage) {
            Some(Symbol::Static { space: earlier, address, defined }) if earlier == space => {
                (Some(address), defined)
            }
            Some(_) => fail!(InvalidPtx, "`{name}` is declared twice"),
            None => (None, false),
        };
        let defines = linkage != Linkage::External && self.prevails(name, linkage, is_defined)?;
        let address = match declared_at {
            Some(address) => address,
            None if space == Space::Global => {
                let address = self.memory.allocate(0, 0, align)?;
                self.program.allocations.push(address);
                address
            }
            None => self.program.constants.next_address(align),
        };
        let defined = is_defined || defines;
        self.bind(scopes, name, Symbol::Static { space, address, defined }, linkage);

        let element_bytes = specifiers.element.bytes();
        let (elements, size) = if self.tokens.eat(b'=') {
            let escaped = &mut self.program.escaped_functions;
            self.tokens.initialiser(variable, element_bytes, |tokens| {
                initial_value(tokens, scopes, escaped, specifiers.element)
            })?
        } else {
            (Vec::new(), size.unwrap_or(0))
        };
        if space == Space::Const && declared_at.is_none() {
            self.program.constants.push(size.into(), align)?;
        }
        if !defines {
            return Ok(());
        }
        if space == Space::Const {
            self.constants.push((name, address, size));
        } else {
            self.program.variables.insert(name.to_owned(), address..address + u64::from(size));
        }
        let bytes = self.define(space, address, size)?;
        for (offset, value) in elements {
            let value = &u128::from(value).to_le_bytes()[..element_bytes as usize];
            bytes[offset as usize..][..value.len()].copy_from_slice(value);
        }
        Ok(())
    }

    /// The zeroed storage of a variable.
    fn define(&mut self, space: Space, address: u64, size: u32) -> Result<&mut [u8]> {
        if space == Space::Global {
            return self.memory.define(address, size);
        }
        let Some(bytes) = self.program.constants.get(address, size as usize) else {
            fail!(Unsupported, "a constant variable is larger than its `.extern` declaration");
        };
        bytes.fill(0);
        Ok(bytes)
    }
}

/// Reads a constant or an address, perhaps inside a byte mask such as `0xFF00(table)`.
fn initial_value(
    tokens: &mut Tokens,
    scopes: &Scopes,
    escaped_functions: &mut Vec<usize>,
    ty: Type,
) -> Result<u64> {
    let mut mask = None;
    if matches!(tokens.peek(), Token::Number(_)) && tokens.peek_second() == Token::Punctuation(b'(')
    {
        mask = Some(tokens.integer()?);
        tokens.advance();
    }
    let value = if tokens.at_constant() {
        match tokens.constant()? {
            // Half-precision variables are initialised by their bits.
            Literal::Integer(bits) if ty.lane_bits() == 16 => bits,
            literal => literal.bits(ty)?,
        }
    } else {
        symbol_address(tokens, scopes, escaped_functions)?.wrapping_add(tokens.offset()?)
    };
    let Some(mask) = mask else { return Ok(value) };
    tokens.expect(b')')?;
    Ok((value & mask).unbounded_shr(mask.trailing_zeros()))
}

fn symbol_address(
    tokens: &mut Tokens,
    scopes: &Scopes,
    escaped_functions: &mut Vec<usize>,
) -> Result<u64> {
    let mut name = tokens.name()?;
    let generic = name == "generic" && tokens.eat(b'(');
    if generic {
        name = tokens.name()?;
        tokens.expect(b')')?;
    }
    match scopes.innermost(|scope| scope.symbols.get(name).copied()) {
        Some(Symbol::Static { space, address, .. }) if generic => Ok(address + space.window()),
        Some(Symbol::Static { address, .. }) => Ok(address),
        Some(Symbol::Function(index)) => {
            escaped_functions.push(index);
            Ok(function_address(index))
        }
        _ => fail!(InvalidPtx, "`{name}` is no declared function, global variable or constant"),
    }
}
