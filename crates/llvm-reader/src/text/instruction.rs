//! Opcodes, computations and control flow.

use ptxc_ir::{
    BinaryOp, Block, CastOp, Flags, FloatPredicate, IntPredicate, Op, Type, Unroll, Value,
};
use smallvec::SmallVec;

use super::Parser;
use super::glossary::Glossary;
use crate::error::{At, Fault, Result};
use crate::lower::unsupported_instruction;

#[derive(Clone, Copy)]
pub(super) enum Opcode {
    Binary(BinaryOp),
    Cast(CastOp),
    FNeg,
    Freeze,
    ICmp,
    FCmp,
    Select,
    GetElementPtr,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,
    Alloca,
    Load,
    Store,
    AtomicRmw,
    CmpXchg,
    Fence,
    VaArg,
    TailCall,
    Call,
    Invoke,
    LandingPad,
    Resume,
    Phi,
    Br,
    Switch,
    Ret,
    Unreachable,
    /// An instruction that has no meaning on a GPU.
    Unsupported,
}

impl Opcode {
    pub fn named(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"fneg" => Self::FNeg,
            b"freeze" => Self::Freeze,
            b"icmp" => Self::ICmp,
            b"fcmp" => Self::FCmp,
            b"select" => Self::Select,
            b"getelementptr" => Self::GetElementPtr,
            b"extractelement" => Self::ExtractElement,
            b"insertelement" => Self::InsertElement,
            b"shufflevector" => Self::ShuffleVector,
            b"extractvalue" => Self::ExtractValue,
            b"insertvalue" => Self::InsertValue,
            b"alloca" => Self::Alloca,
            b"load" => Self::Load,
            b"store" => Self::Store,
            b"atomicrmw" => Self::AtomicRmw,
            b"cmpxchg" => Self::CmpXchg,
            b"fence" => Self::Fence,
            b"va_arg" => Self::VaArg,
            b"tail" | b"musttail" | b"notail" => Self::TailCall,
            b"call" => Self::Call,
            b"invoke" => Self::Invoke,
            b"landingpad" => Self::LandingPad,
            b"resume" => Self::Resume,
            b"phi" => Self::Phi,
            b"br" => Self::Br,
            b"switch" => Self::Switch,
            b"ret" => Self::Ret,
            b"unreachable" => Self::Unreachable,
            b"ptrtoaddr" => Self::Cast(CastOp::PtrToInt),
            b"indirectbr" | b"callbr" | b"catchswitch" | b"catchpad" | b"catchret"
            | b"cleanuppad" | b"cleanupret" => Self::Unsupported,
            _ => {
                let word = str::from_utf8(word).ok()?;
                let binary = BinaryOp::from_keyword(word).map(Self::Binary);
                return binary.or_else(|| CastOp::from_keyword(word).map(Self::Cast));
            }
        })
    }
}

fn flag(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nuw" => Flags::NO_UNSIGNED_WRAP,
        b"nsw" | b"nusw" => Flags::NO_SIGNED_WRAP,
        b"inbounds" => Flags::IN_BOUNDS | Flags::NO_SIGNED_WRAP,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NON_NEGATIVE,
        b"samesign" => Flags::SAME_SIGN,
        b"nnan" => Flags::NO_NANS,
        b"ninf" => Flags::NO_INFINITIES,
        b"nsz" => Flags::NO_SIGNED_ZEROS,
        b"arcp" => Flags::RECIPROCAL,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::APPROXIMATE,
        b"reassoc" => Flags::REASSOCIATE,
        b"fast" => Flags::FAST_MATH,
        _ => return None,
    })
}

/// The words that most instructions are made of.
pub(super) struct Keywords {
    pub opcodes: Glossary<Opcode>,
    flags: Glossary<Flags>,
    int_predicates: Glossary<IntPredicate>,
}

impl Keywords {
    pub fn new() -> Self {
        Self {
            opcodes: Glossary::new(Opcode::named),
            flags: Glossary::new(flag),
            int_predicates: Glossary::new(|word| {
                IntPredicate::from_keyword(str::from_utf8(word).ok()?)
            }),
        }
    }
}

impl Parser<'_> {
    /// Reads an instruction without its attachments. The result may be an existing value, as that
    /// of a cast between typed pointers is.
    pub(super) fn instruction(&mut self) -> Result<Value> {
        let start = self.scanner;
        let opcode = self.keywords.opcodes.eat(&mut self.scanner);
        match opcode.ok_or_else(|| start.expected("an instruction"))? {
            Opcode::Alloca => self.alloca(),
            Opcode::Load => self.load(),
            Opcode::Store => self.store(),
            Opcode::AtomicRmw => self.atomic_rmw(),
            Opcode::CmpXchg => self.compare_exchange(),
            Opcode::Fence => self.fence(),
            Opcode::VaArg => self.va_arg(),
            Opcode::TailCall => {
                self.scanner.expect_word("call")?;
                self.call()
            }
            Opcode::Call => self.call(),
            Opcode::Invoke => self.invoke(),
            Opcode::LandingPad => self.landing_pad(),
            Opcode::Resume => {
                self.operand()?;
                Ok(self.builder().plain(Op::Unreachable, Type::VOID, &[]))
            }
            Opcode::Phi => self.phi(),
            Opcode::Br => self.branch(),
            Opcode::Switch => self.switch(),
            Opcode::Ret => self.ret(),
            Opcode::Unreachable => Ok(self.builder().plain(Op::Unreachable, Type::VOID, &[])),
            Opcode::Unsupported => {
                let word = String::from_utf8_lossy(start.peek_word());
                Err(start.fault(unsupported_instruction(&word)))
            }
            opcode => self.computation(opcode, false),
        }
    }

    #[inline(always)]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while !self.scanner.peek_second().is_ascii_digit()
            && let Some(flag) = self.keywords.flags.eat(&mut self.scanner)
        {
            flags |= flag;
        }
        flags
    }

    /// What follows the opcode of an instruction that can also be a constant expression, which
    /// has its operands in parentheses and a type on each.
    pub(super) fn computation(&mut self, opcode: Opcode, is_constant: bool) -> Result<Value> {
        let offset = self.scanner.offset();
        let flags = self.flags();
        let comparison = match opcode {
            Opcode::ICmp => {
                let predicate = self.keywords.int_predicates.eat(&mut self.scanner);
                Some(Op::ICmp(predicate.ok_or_else(|| self.scanner.expected("a predicate"))?))
            }
            Opcode::FCmp => {
                Some(Op::FCmp(self.scanner.keyword(FloatPredicate::from_keyword, "a predicate")?))
            }
            _ => None,
        };
        if is_constant {
            if self.scanner.peek_word() == b"inrange" {
                self.scanner.skip_keyword()?;
            }
            self.scanner.expect(b'(')?;
        }
        let value = match (opcode, comparison) {
            (Opcode::Binary(op), _) => {
                let operands = self.operand_pair(is_constant)?;
                self.like_operand(Op::Binary(op), flags, &operands, 0)
            }
            (_, Some(op)) => {
                let operands = self.operand_pair(is_constant)?;
                let ty = self.body[operands[0]].ty.with_element(Type::I1);
                self.builder().append(op, ty, flags, &operands)
            }
            (Opcode::Cast(op), _) => self.cast(op, flags, is_constant)?,
            (Opcode::GetElementPtr, _) => self.get_element_pointer(flags)?,
            _ => self.rearrangement(opcode, flags, offset)?,
        };
        if is_constant {
            self.scanner.expect(b')')?;
        }
        Ok(value)
    }

    fn rearrangement(&mut self, opcode: Opcode, flags: Flags, offset: usize) -> Result<Value> {
        Ok(match opcode {
            Opcode::FNeg | Opcode::Freeze => {
                let op = if matches!(opcode, Opcode::FNeg) { Op::FNeg } else { Op::Freeze };
                let operands = self.operands::<1>()?;
                self.like_operand(op, flags, &operands, 0)
            }
            Opcode::Select => {
                let operands = self.operands::<3>()?;
                self.like_operand(Op::Select, flags, &operands, 1)
            }
            Opcode::ExtractElement => {
                let operands = self.operands::<2>()?;
                let ty = self.body[operands[0]].ty.element();
                self.builder().plain(Op::ExtractElement, ty, &operands)
            }
            Opcode::InsertElement => {
                let operands = self.operands::<3>()?;
                self.like_operand(Op::InsertElement, Flags::empty(), &operands, 0)
            }
            Opcode::ShuffleVector => {
                let operands = self.operands()?;
                self.lowering().shuffle(operands).at(offset)?
            }
            Opcode::ExtractValue => {
                let ([aggregate], path) = (self.operands()?, self.member_path()?);
                self.lowering().extract_value(aggregate, &path).at(offset)?
            }
            Opcode::InsertValue => {
                let ([aggregate, member], path) = (self.operands()?, self.member_path()?);
                self.lowering().insert_value(aggregate, member, &path).at(offset)?
            }
            _ => return Err(Fault::at(offset, "this instruction cannot be a constant")),
        })
    }

    /// Appends an instruction whose type is that of the operand with the index `model`.
    #[inline(always)]
    fn like_operand(&mut self, op: Op, flags: Flags, operands: &[Value], model: usize) -> Value {
        let ty = self.body[operands[model]].ty;
        self.builder().append(op, ty, flags, operands)
    }

    #[inline(always)]
    fn operand_pair(&mut self, is_constant: bool) -> Result<[Value; 2]> {
        if is_constant {
            return self.operands();
        }
        let ty = self.value_type()?;
        let left = self.value(ty)?;
        self.scanner.expect(b',')?;
        Ok([left, self.value(ty)?])
    }

    fn member_path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        self.scanner.expect(b',')?;
        let mut path = SmallVec::from_slice(&[self.scanner.number()?]);
        while self.scanner.eat_operand_comma() {
            path.push(self.scanner.number()?);
        }
        Ok(path)
    }

    fn cast(&mut self, op: CastOp, flags: Flags, is_constant: bool) -> Result<Value> {
        if op == CastOp::AddrSpaceCast {
            self.scanner.eat_word("nonnull");
        }
        let value = self.operand()?;
        self.scanner.expect_word("to")?;
        let ty = self.value_type()?;
        Ok(if op == CastOp::Bitcast {
            self.lowering().reinterpret(value, ty)
        } else if is_constant {
            self.lowering().constant_cast(op, value, ty)
        } else {
            self.builder().append(Op::Cast(op), ty, flags, &[value])
        })
    }

    fn get_element_pointer(&mut self, flags: Flags) -> Result<Value> {
        let offset = self.scanner.offset();
        let element = self.value_type()?;
        self.scanner.expect(b',')?;
        let base = self.operand()?;
        let mut indices = SmallVec::<[Value; 4]>::new();
        while self.scanner.eat_operand_comma() {
            self.scanner.eat_word("inrange");
            indices.push(self.operand()?);
        }
        self.lowering().get_element_pointer(element, base, &indices, flags).at(offset)
    }

    fn phi(&mut self) -> Result<Value> {
        let flags = self.flags();
        let ty = self.value_type()?;
        let (mut blocks, mut values) =
            (SmallVec::<[Block; 8]>::new(), SmallVec::<[Value; 8]>::new());
        let mut has_more = self.scanner.peek() == b'[';
        while has_more {
            self.scanner.expect(b'[')?;
            values.push(self.value(ty)?);
            self.scanner.expect(b',')?;
            blocks.push(self.label()?);
            self.scanner.expect(b']')?;
            has_more = self.scanner.eat_operand_comma();
        }
        let op = Op::Phi(self.body.block_list(&blocks));
        Ok(self.append_with_labels(op, ty, flags, &values))
    }

    fn target_label(&mut self) -> Result<Block> {
        self.scanner.expect_word("label")?;
        self.label()
    }

    fn branch(&mut self) -> Result<Value> {
        if self.scanner.eat_word("label") {
            let op = Op::Jump(self.label()?, Unroll::Default);
            return Ok(self.append_with_labels(op, Type::VOID, Flags::empty(), &[]));
        }
        let condition = self.operand()?;
        self.scanner.expect(b',')?;
        let if_true = self.target_label()?;
        self.scanner.expect(b',')?;
        let op = Op::Branch([if_true, self.target_label()?], Unroll::Default);
        Ok(self.append_with_labels(op, Type::VOID, Flags::empty(), &[condition]))
    }

    fn switch(&mut self) -> Result<Value> {
        let (mut values, mut blocks) = (Vec::new(), Vec::new());
        while values.is_empty() || !self.scanner.eat(b']') {
            values.push(self.operand()?);
            self.scanner.expect(b',')?;
            blocks.push(self.target_label()?);
            if values.len() == 1 {
                self.scanner.expect(b'[')?;
            }
        }
        let op = Op::Switch(self.body.block_list(&blocks));
        Ok(self.append_with_labels(op, Type::VOID, Flags::empty(), &values))
    }

    fn ret(&mut self) -> Result<Value> {
        let value = match self.ty()? {
            Type::VOID => None,
            ty => Some(self.value(ty)?),
        };
        Ok(self.builder().ret(value))
    }

    /// Nothing throws on a GPU. The edge to the handler stays, never taken, for its phis' sake.
    fn invoke(&mut self) -> Result<Value> {
        let result = self.call()?;
        self.scanner.expect_word("to")?;
        let next = self.target_label()?;
        self.scanner.expect_word("unwind")?;
        let op = Op::Branch([next, self.target_label()?], Unroll::Default);
        let always = self.body.bits(Type::I1, 1);
        self.append_with_labels(op, Type::VOID, Flags::empty(), &[always]);
        Ok(result)
    }

    fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.scanner.eat_word("cleanup");
        while self.scanner.eat_word("catch") || self.scanner.eat_word("filter") {
            self.operand()?;
        }
        Ok(self.body.constant(Op::Poison, ty))
    }
}
