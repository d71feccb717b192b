//! Integer operations at any width. Those past 64 bits go to `wide`, which builds on these.

use ptxc_emitter::RegisterClass::{B16, B32, B64, Pred};
use ptxc_emitter::{Comparison, Opcode, Operand, RegisterClass, Type as Ptx};
use ptxc_ir::{BinaryOp, CastOp, Flags, IntPredicate, Op, Type, Value};

use super::Selector;
use super::val::{Upper, Val, int_class, int_type, low_bits, sign_extend};

/// A 64-bit factor that is known to fit 32 bits in one or both readings.
#[derive(Clone, Copy)]
pub(super) struct Narrow {
    val: Val,
    bits: u32,
    signed: bool,
    unsigned: bool,
}

impl Narrow {
    pub fn signed(val: Val, bits: u32) -> Option<Self> {
        (bits <= 32).then_some(Self { val, bits, signed: true, unsigned: false })
    }

    pub fn constant(number: u64) -> Option<Self> {
        let (signed, unsigned) =
            (i32::try_from(number as i64).is_ok(), u32::try_from(number).is_ok());
        (signed || unsigned).then_some(Self {
            val: Val::Constant(number),
            bits: 32,
            signed,
            unsigned,
        })
    }
}

/// Whether the bits of `val` above `bits` are as `upper` says.
fn has_upper(val: Val, bits: u32, upper: Upper) -> bool {
    match val {
        Val::Register(register, _) if register.class() == Pred => upper == Upper::Zero,
        Val::Register(register, known) => {
            known == upper && (upper == Upper::Zero || register.class() != B16)
        }
        Val::Constant(number) => upper == Upper::Zero && number & !low_bits(bits) == 0,
        _ => false,
    }
}

impl Selector<'_> {
    /// An integer of at most 64 bits, with zeros or its sign filling the register it is computed in.
    #[inline]
    pub fn extend(&mut self, val: Val, bits: u32, signed: bool) -> Val {
        let class = int_class(bits);
        if bits == class.bits() { val } else { self.extend_within(val, bits, signed, class) }
    }

    pub fn extend_within(
        &mut self,
        val: Val,
        bits: u32,
        signed: bool,
        class: RegisterClass,
    ) -> Val {
        let (upper, ty) = (if signed { Upper::Sign } else { Upper::Zero }, int_type(class, signed));
        let number = |number: u32| Operand::from(i64::from(number));
        if let Some(constant) = val.constant() {
            let extended =
                if signed { sign_extend(constant, bits) as u64 } else { constant & low_bits(bits) };
            return Val::Constant(extended & low_bits(class.bits()));
        }
        let register = match val {
            Val::Register(flag, _) if flag.class() == Pred => {
                let one = if signed { -1 } else { 1 };
                self.emit(
                    Opcode::Selp.with(class.ty()),
                    class,
                    &[one.into(), 0.into(), flag.into()],
                )
            }
            Val::Register(half, _) if half.class() == B16 && bits == 16 => {
                self.emit(Opcode::Cvt.with(ty).with(int_type(B16, signed)), class, &[half.into()])
            }
            Val::Field(word, shift) if shift + bits == 32 => {
                self.emit(Opcode::Shr.with(ty), B32, &[word.into(), number(shift)])
            }
            // `bfe` takes ptxas two instructions here. A selector's top bit repeats the byte's sign.
            Val::Field(word, shift) if signed && bits == 8 && shift.is_multiple_of(8) => {
                let byte = self.permute(word.into(), Val::ZERO, 0x8880 | (0x1111 * (shift / 8)));
                self.register(byte, B32)
            }
            Val::Field(word, shift) => {
                let word = self.register(word.into(), B32);
                self.emit(Opcode::Bfe.with(ty), B32, &[word.into(), number(shift), number(bits)])
            }
            _ if bits == class.bits() || has_upper(val, bits, upper) => self.register(val, class),
            _ => {
                let source = self.operand(val, class);
                match (signed, bits) {
                    (false, _) => self.emit(
                        Opcode::And.with(class.ty()),
                        class,
                        &[source, (low_bits(bits) as i64).into()],
                    ),
                    (true, 8) => self.emit(Opcode::Cvt.with(ty).with(Ptx::S8), class, &[source]),
                    (true, 16) => self.emit(Opcode::Cvt.with(ty).with(Ptx::S16), class, &[source]),
                    (true, _) => {
                        self.emit(Opcode::Bfe.with(ty), class, &[source, number(0), number(bits)])
                    }
                }
            }
        };
        Val::Register(register, upper)
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, val: Val, from: u32, to: u32, signed: bool) -> Val {
        if from == to {
            return val;
        }
        if from > 64 || to > 64 {
            return self.resize_wide(val, from, to, signed);
        }
        if to < from {
            return match val.constant() {
                Some(number) => Val::Constant(number & low_bits(to)),
                None if int_class(from) == int_class(to) && !matches!(val, Val::Pointer(_)) => {
                    val.narrowed()
                }
                None => self.register(val, int_class(to)).into(),
            };
        }
        let extended = self.extend(val, from, signed);
        let upper = if signed { Upper::Sign } else { Upper::Zero };
        match extended.constant() {
            Some(number) if signed => {
                Val::Constant(sign_extend(number, from) as u64 & low_bits(to))
            }
            Some(number) => Val::Constant(number & low_bits(from)),
            None if int_class(from) == int_class(to) => extended,
            None => {
                let (cvt, source) =
                    (Opcode::Cvt.with(int_type(B64, signed)), self.operand(extended, B32));
                Val::Register(self.emit(cvt.with(int_type(B32, signed)), B64, &[source]), upper)
            }
        }
    }

    /// A sum as `mad`, if it alone uses the product just before it. Given the two apart, ptxas
    /// takes a common factor out of them, and then needs two instructions.
    pub fn multiply_add(&mut self, sum: Value, op: BinaryOp) -> Option<Val> {
        let (body, product) = (self.body, self.previous.filter(|_| op == BinaryOp::Add)?);
        (body[product].op == Op::Binary(BinaryOp::Mul) && body[sum].ty == Type::I32)
            .then_some(())?;
        let side = body.operands(sum).iter().position(|&operand| operand == product)?;
        (self.options.is_optimized && *self.use_count(product) == 1).then_some(())?;
        let [a, b] = self.inputs(product).map(|factor| factor.val);
        let addend = self.val(body.operands(sum)[1 - side]);
        Some(self.compute(Opcode::MadLo.with(Ptx::S32), B32, [a, b, addend]))
    }

    /// `left op right`
    pub fn int_binary(&mut self, op: BinaryOp, bits: u32, left: Val, right: Val) -> Val {
        use BinaryOp::*;
        match (op, left, right) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Val::ZERO) => return left,
            (Add | Or | Xor, Val::ZERO, _) => return right,
            (And | Mul | Shl | LShr | AShr, Val::ZERO, _) | (And | Mul, _, Val::ZERO) => {
                return Val::ZERO;
            }
            _ if bits > 64 => return self.wide_binary(op, bits, left, right),
            _ => {}
        }
        let class = int_class(bits);
        let arithmetic = |opcode: Opcode| opcode.with(int_type(class, true));
        match op {
            And | Or | Xor => self.bitwise(op, bits, left, right),
            Add | Sub if bits == 1 => self.bitwise(Xor, bits, left, right),
            Add => self.compute(arithmetic(Opcode::Add), class, [left, right]),
            Sub if left == Val::ZERO => self.compute(arithmetic(Opcode::Neg), class, [right]),
            Sub => self.compute(arithmetic(Opcode::Sub), class, [left, right]),
            Mul => self.compute(arithmetic(Opcode::MulLo), class, [left, right]),
            Shl | LShr | AShr => self.shift(op, bits, left, right),
            UDiv | SDiv => self.extended_binary(Opcode::Div, bits, op == SDiv, left, right),
            _ => self.extended_binary(Opcode::Rem, bits, op == SRem, left, right),
        }
    }

    /// An instruction that reads the whole of both registers.
    pub fn extended_binary(
        &mut self,
        opcode: Opcode,
        bits: u32,
        signed: bool,
        left: Val,
        right: Val,
    ) -> Val {
        let class = int_class(bits);
        let mut operands = [left, right].map(|val| self.extend(val, bits, signed));
        // ptxas refuses a literal zero divisor, which dead code may hold.
        if operands[1].constant() == Some(0) && matches!(opcode, Opcode::Div | Opcode::Rem) {
            operands[1] = self.register(operands[1], class).into();
        }
        let result = self.compute(opcode.with(int_type(class, signed)), class, operands);
        result.with_upper(if signed { Upper::Sign } else { Upper::Zero })
    }

    fn bitwise(&mut self, op: BinaryOp, bits: u32, left: Val, right: Val) -> Val {
        let class = if bits == 1 { Pred } else { int_class(bits) };
        let all_ones = Val::Constant(low_bits(bits));
        let opcode = match op {
            BinaryOp::Xor if right == all_ones && bits == class.bits() => {
                return self.compute(Opcode::Not.with(class.ty()), class, [left]);
            }
            BinaryOp::And if right == all_ones => return left,
            BinaryOp::And => Opcode::And,
            BinaryOp::Or => Opcode::Or,
            _ => Opcode::Xor,
        };
        let clean = [left, right].map(|val| has_upper(val, bits, Upper::Zero));
        let is_clean =
            if op == BinaryOp::And { clean[0] || clean[1] } else { clean[0] && clean[1] };
        let result = self.compute(opcode.with(class.ty()), class, [left, right]);
        result.with_upper(if is_clean { Upper::Zero } else { Upper::Unknown })
    }

    fn shift(&mut self, op: BinaryOp, bits: u32, value: Val, amount: Val) -> Val {
        let (class, signed) = (int_class(bits), op == BinaryOp::AShr);
        let amount = self.resize(amount, bits, 32, false);
        let amount = self.operand(amount, B32);
        let (mnemonic, value, upper) = match op {
            BinaryOp::Shl => (Opcode::Shl.with(class.ty()), value, Upper::Unknown),
            _ => {
                let upper = if signed { Upper::Sign } else { Upper::Zero };
                (Opcode::Shr.with(int_type(class, signed)), self.extend(value, bits, signed), upper)
            }
        };
        let value = self.operand(value, class);
        Val::Register(self.emit(mnemonic, class, &[value, amount]), upper)
    }

    /// `value op number`
    pub fn int_binary_constant(&mut self, op: BinaryOp, bits: u32, value: Val, number: u64) -> Val {
        self.int_binary(op, bits, value, Val::Constant(number))
    }

    pub fn not(&mut self, bits: u32, value: Val) -> Val {
        let ones = self.ones(bits, 0..bits);
        self.int_binary(BinaryOp::Xor, bits, value, ones)
    }

    /// Compares integers, or pointers as wide.
    pub fn int_compare(
        &mut self,
        predicate: IntPredicate,
        bits: u32,
        left: Val,
        right: Val,
    ) -> Val {
        use IntPredicate::*;
        if bits > 64 {
            return self.wide_compare(predicate, bits, left, right);
        }
        if bits == 1 && predicate.is_equality() {
            let differ = self.int_binary(BinaryOp::Xor, 1, left, right);
            return if predicate == Ne { differ } else { self.not(1, differ) };
        }
        let class = int_class(bits);
        let signed = predicate.is_signed()
            || (predicate.is_equality() && has_upper(left, bits, Upper::Sign));
        let comparison = match predicate {
            Eq => Comparison::Eq,
            Ne => Comparison::Ne,
            Ugt | Sgt => Comparison::Gt,
            Uge | Sge => Comparison::Ge,
            Ult | Slt => Comparison::Lt,
            Ule | Sle => Comparison::Le,
        };
        let operands = [left, right].map(|val| {
            let extended = self.extend(val, bits, signed);
            self.operand(extended, class)
        });
        let ty = if predicate.is_equality() { class.ty() } else { int_type(class, signed) };
        self.emit(Opcode::Setp.with(comparison).with(ty), Pred, &operands).into()
    }

    /// `condition ? if_true : if_false` on any scalar of this width.
    pub fn choose(&mut self, bits: u32, condition: Val, if_true: Val, if_false: Val) -> Val {
        let is_half = |val| matches!(val, Val::Register(register, _) if register.class() == B16);
        match (condition.constant(), if_true, if_false) {
            (Some(holds), ..) => return if holds & 1 == 1 { if_true } else { if_false },
            (_, _, Val::Undefined) => return if_true,
            (_, Val::Undefined, _) => return if_false,
            _ if if_true == if_false => return if_true,
            _ if bits == 1 => return self.choose_flag(condition, if_true, if_false),
            _ if bits > 64 => {
                return self.map_limbs(bits, [if_true, if_false], |this, [a, b]| {
                    this.choose(64, condition, a, b)
                });
            }
            _ => {}
        }
        let class = if bits == 16 && (is_half(if_true) || is_half(if_false)) {
            B16
        } else {
            int_class(bits)
        };
        let shared =
            |upper: &Upper| [if_true, if_false].iter().all(|&val| has_upper(val, bits, *upper));
        let upper = [Upper::Zero, Upper::Sign].into_iter().find(shared).unwrap_or(Upper::Unknown);
        let operands = [
            self.operand(if_true, class),
            self.operand(if_false, class),
            self.predicate(condition).into(),
        ];
        Val::Register(self.emit(Opcode::Selp.with(class.ty()), class, &operands), upper)
    }

    fn choose_flag(&mut self, condition: Val, if_true: Val, if_false: Val) -> Val {
        if if_true == Val::ONE {
            return self.int_binary(BinaryOp::Or, 1, condition, if_false);
        }
        let otherwise = self.not(1, condition);
        if if_false == Val::ONE {
            return self.int_binary(BinaryOp::Or, 1, otherwise, if_true);
        }
        let first = self.int_binary(BinaryOp::And, 1, condition, if_true);
        let second = self.int_binary(BinaryOp::And, 1, otherwise, if_false);
        self.int_binary(BinaryOp::Or, 1, first, second)
    }

    /// A scalar `i64` as the narrower value that it extends.
    pub fn narrow_source(&mut self, value: Value) -> Option<Narrow> {
        let node = self.body[value];
        match node.op {
            Op::Bits(number) => Narrow::constant(number),
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) => {
                let source = self.typed(self.body.operands(value)[0]);
                let bits = source.ty.int_bits().filter(|&bits| bits <= 32)?;
                let signed = op == CastOp::SExt || node.flags.contains(Flags::NON_NEGATIVE);
                Some(Narrow { val: source.val, bits, signed, unsigned: op == CastOp::ZExt })
            }
            _ => None,
        }
    }

    /// `mul.wide`, if both factors fit the same reading.
    pub fn multiply_wide(&mut self, left: Narrow, right: Narrow) -> Option<Val> {
        let signed = !(left.unsigned && right.unsigned);
        if signed && !(left.signed && right.signed) {
            return None;
        }
        let factors = [left, right].map(|factor| {
            let extended = self.extend(factor.val, factor.bits, signed);
            self.operand(extended, B32)
        });
        Some(self.emit(Opcode::MulWide.with(int_type(B32, signed)), B64, &factors).into())
    }
}
