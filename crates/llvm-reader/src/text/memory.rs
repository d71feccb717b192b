//! Instructions that access memory.

use ptxc_ir::{Access, AddressSpace, Align, Flags, Op, Ordering, RmwOp, Scope, Type, Value};

use super::Parser;
use crate::error::{At, Result};
use crate::lower::{NEWER_UPDATES, scope_named};

impl Parser<'_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let offset = self.scanner.offset();
        let object = self.value_type()?;
        let (mut count, mut align, mut space) = (None, None, AddressSpace::GENERIC);
        while self.scanner.eat_operand_comma() {
            if self.scanner.eat_word("align") {
                align = Some(self.alignment()?);
            } else if self.scanner.eat_word("addrspace") {
                space = self.address_space()?;
            } else {
                count = Some(self.operand()?);
            }
        }
        self.lowering().alloca(object, count, align, Type::ptr(space)).at(offset)
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let is_atomic = self.scanner.eat_word("atomic");
        let (flags, is_elementwise) = self.qualifiers(is_atomic);
        let ty = self.value_type()?;
        self.scanner.expect(b',')?;
        let address = self.operand()?;
        let access = self.access(ty, is_atomic)?;
        if is_elementwise {
            return Ok(self.lowering().elementwise(Op::Load, (access, flags), (address, None), ty));
        }
        Ok(self.builder().append(Op::Load(access), ty, flags, &[address]))
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let is_atomic = self.scanner.eat_word("atomic");
        let (flags, is_elementwise) = self.qualifiers(is_atomic);
        let [value, address] = self.operands()?;
        let ty = self.body[value].ty;
        let access = self.access(ty, is_atomic)?;
        if is_elementwise {
            return Ok(self.lowering().elementwise(
                Op::Store,
                (access, flags),
                (address, Some(value)),
                ty,
            ));
        }
        Ok(self.builder().append(Op::Store(access), Type::VOID, flags, &[address, value]))
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let (flags, is_elementwise) = self.qualifiers(true);
        let newer = |word: &str| NEWER_UPDATES.iter().find(|new| new.0 == word).map(|new| new.1);
        let named = |word: &str| RmwOp::from_keyword(word).or_else(|| newer(word));
        let op = self.scanner.keyword(named, "an atomic operation")?;
        let operands = self.operands::<2>()?;
        let ty = self.body[operands[1]].ty;
        let access = self.access(ty, true)?;
        if is_elementwise {
            let (update, operands) =
                (|access| Op::AtomicRmw(op, access), (operands[0], Some(operands[1])));
            return Ok(self.lowering().elementwise(update, (access, flags), operands, ty));
        }
        Ok(self.builder().append(Op::AtomicRmw(op, access), ty, flags, &operands))
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        let offset = self.scanner.offset();
        self.scanner.eat_word("weak");
        let flags = self.volatility();
        let operands = self.operands::<3>()?;
        let ty = self.body[operands[1]].ty;
        let (scope, ordering, failure) = (self.scope()?, self.ordering()?, self.ordering()?);
        let access = Access { align: self.access_alignment(ty)?, ordering, scope };
        let result = self.module.context.types.intern_struct(&[ty, Type::I1]).at(offset)?;
        Ok(self.builder().append(Op::CmpXchg { access, failure }, result, flags, &operands))
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let (scope, ordering) = (self.scope()?, self.ordering()?);
        Ok(self.builder().plain(Op::Fence(ordering, scope), Type::VOID, &[]))
    }

    pub(super) fn va_arg(&mut self) -> Result<Value> {
        let list = self.operand()?;
        self.scanner.expect(b',')?;
        let ty = self.value_type()?;
        Ok(self.builder().plain(Op::VaArg, ty, &[list]))
    }

    /// `volatile`, and whether LLVM 23's `elementwise` follows.
    #[inline]
    fn qualifiers(&mut self, is_atomic: bool) -> (Flags, bool) {
        (self.volatility(), is_atomic && self.scanner.eat_word("elementwise"))
    }

    #[inline]
    fn volatility(&mut self) -> Flags {
        if self.scanner.eat_word("volatile") { Flags::VOLATILE } else { Flags::empty() }
    }

    #[inline]
    fn access(&mut self, ty: Type, is_atomic: bool) -> Result<Access> {
        if !is_atomic {
            return self.access_alignment(ty).map(Access::plain);
        }
        let (scope, ordering) = (self.scope()?, self.ordering()?);
        Ok(Access { align: self.access_alignment(ty)?, ordering, scope })
    }

    #[inline]
    fn access_alignment(&mut self, ty: Type) -> Result<Align> {
        if !self.scanner.eat_operand_comma() {
            return Ok(self.module.context.types.align(ty));
        }
        self.scanner.expect_word("align")?;
        self.alignment()
    }

    /// The `N` or `(N)` after `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let start = self.scanner;
        let bytes = if start.peek() == b'(' {
            self.scanner.parenthesized_number()
        } else {
            self.scanner.number()
        };
        Align::new(bytes?)
            .ok_or_else(|| start.fault("an alignment must be a power of two up to 2^32"))
    }

    fn scope(&mut self) -> Result<Scope> {
        if !self.scanner.eat_word("syncscope") {
            return Ok(Scope::System);
        }
        self.scanner.expect(b'(')?;
        let start = self.scanner;
        let name = self.scanner.utf8_string()?;
        self.scanner.expect(b')')?;
        scope_named(&name).at(start.offset())
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let atomic =
            |word: &str| Ordering::from_keyword(word).filter(|&o| o != Ordering::NotAtomic);
        self.scanner.keyword(atomic, "a memory ordering")
    }
}
