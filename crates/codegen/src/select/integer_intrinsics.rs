//! LLVM's integer intrinsics, each written once for every width.

use ptxc_emitter::RegisterClass::B32;
use ptxc_emitter::{Modifier, Opcode, Type as Ptx};
use ptxc_ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, URem, Xor};
use ptxc_ir::IntPredicate::{Eq, Ne, Sge, Sgt, Slt, Ugt, Ult};
use ptxc_ir::Intrinsic;

use super::Selector;
use super::val::{Upper, Val, int_class, int_type, low_bits};

impl Selector<'_> {
    /// One lane of an intrinsic on integers of this width. Operands that it lacks are undefined.
    pub fn int_intrinsic(&mut self, intrinsic: Intrinsic, bits: u32, [a, b, c]: [Val; 3]) -> Val {
        use Intrinsic::*;
        match intrinsic {
            Abs => self.int_abs(bits, a),
            SMin | SMax | UMin | UMax => self.int_extreme(
                bits,
                matches!(intrinsic, SMin | SMax),
                matches!(intrinsic, SMax | UMax),
                a,
                b,
            ),
            CountOnes | LeadingZeros | TrailingZeros => {
                let count = self.count_bits(intrinsic, bits, a);
                self.resize(count, 32, bits, false).with_upper(Upper::Zero)
            }
            BitReverse | ByteSwap => self.reverse(intrinsic, bits, a),
            FunnelLeft | FunnelRight => self.funnel_shift(intrinsic == FunnelLeft, bits, a, b, c),
            SAddSat | UAddSat | SSubSat | USubSat => self.saturating(intrinsic, bits, a, b),
            SShlSat | UShlSat => self.saturating_shift(intrinsic == SShlSat, bits, a, b),
            SMulFix | UMulFix | SMulFixSat | UMulFixSat => {
                self.fixed_point_multiply(intrinsic, bits, a, b, c)
            }
            _ => {
                let pair = self.with_overflow(intrinsic, bits, a, b);
                self.list(&pair)
            }
        }
    }

    fn is_negative(&mut self, bits: u32, value: Val) -> Val {
        self.int_compare(Slt, bits, value, Val::ZERO)
    }

    fn int_abs(&mut self, bits: u32, value: Val) -> Val {
        if bits <= 64 {
            let (class, extended) = (int_class(bits), self.extend(value, bits, true));
            return self
                .compute(Opcode::Abs.with(int_type(class, true)), class, [extended])
                .with_upper(Upper::Zero);
        }
        let (negative, negated) =
            (self.is_negative(bits, value), self.int_binary(Sub, bits, Val::ZERO, value));
        self.choose(bits, negative, negated, value)
    }

    /// The larger or the smaller of two integers.
    pub fn int_extreme(&mut self, bits: u32, signed: bool, larger: bool, a: Val, b: Val) -> Val {
        if bits <= 64 {
            return self.extended_binary(
                if larger { Opcode::Max } else { Opcode::Min },
                bits,
                signed,
                a,
                b,
            );
        }
        let less = self.int_compare(if signed { Slt } else { Ult }, bits, a, b);
        if larger { self.choose(bits, less, b, a) } else { self.choose(bits, less, a, b) }
    }

    /// `llvm.scmp` and `llvm.ucmp`.
    pub fn three_way_compare(
        &mut self,
        signed: bool,
        bits: u32,
        result_bits: u32,
        a: Val,
        b: Val,
    ) -> Val {
        let [less, greater] = if signed { [Slt, Sgt] } else { [Ult, Ugt] }
            .map(|test| self.int_compare(test, bits, a, b));
        let (not_less, minus_one) =
            (self.resize(greater, 1, result_bits, false), self.ones(result_bits, 0..result_bits));
        self.choose(result_bits, less, minus_one, not_less)
    }

    /// Gives an `i32`.
    fn count_bits(&mut self, intrinsic: Intrinsic, bits: u32, value: Val) -> Val {
        if bits > 64 {
            return self.count_wide_bits(intrinsic, bits, value);
        }
        let class = int_class(bits);
        let (opcode, counted, excess) = match intrinsic {
            Intrinsic::CountOnes => (Opcode::Popc, self.extend(value, bits, false), 0),
            Intrinsic::LeadingZeros => {
                (Opcode::Clz, self.extend(value, bits, false), class.bits() - bits)
            }
            // ptxas takes ten instructions to count leading zeros in two words.
            _ if bits == 64 => {
                let borrowed = self.int_binary_constant(Add, 64, value, u64::MAX);
                let inverse = self.int_binary_constant(Xor, 64, value, u64::MAX);
                (Opcode::Popc, self.int_binary(And, 64, borrowed, inverse), 0)
            }
            _ => {
                let stop = self.ones(class.bits(), bits..class.bits());
                let stopped = self.int_binary(Or, class.bits(), value, stop);
                (Opcode::Clz, self.compute(Opcode::Brev.with(class.ty()), class, [stopped]), 0)
            }
        };
        let counted = self.operand(counted, class);
        let count = self.emit(opcode.with(class.ty()), B32, &[counted]);
        self.int_binary_constant(Sub, 32, count.into(), excess.into())
    }

    fn count_wide_bits(&mut self, intrinsic: Intrinsic, bits: u32, value: Val) -> Val {
        let limb = |index: u32| {
            let width = (bits - 64 * index).min(64);
            (width, self.resize(self.part(value, index), 64, width, false))
        };
        let mut limbs: Vec<_> = (0..bits.div_ceil(64)).map(limb).collect();
        // The limb where counting starts comes last, and overrides the others unless it is zero.
        if intrinsic == Intrinsic::TrailingZeros {
            limbs.reverse();
        }
        limbs.into_iter().fold(Val::ZERO, |beyond, (width, limb)| {
            let own = self.count_bits(intrinsic, width, limb);
            let both = self.int_binary(Add, 32, own, beyond);
            if intrinsic == Intrinsic::CountOnes {
                return both;
            }
            let is_zero = self.int_compare(Eq, width, limb, Val::ZERO);
            self.choose(32, is_zero, both, own)
        })
    }

    /// Reverses whole words, then shifts out what lay past the integer's width.
    fn reverse(&mut self, intrinsic: Intrinsic, bits: u32, value: Val) -> Val {
        let whole = bits.next_multiple_of(32);
        let mut words = self.scalar_words(value, bits);
        words.reverse();
        for word in &mut words {
            *word = match intrinsic {
                Intrinsic::BitReverse => self.compute(Opcode::Brev.with(Ptx::B32), B32, [*word]),
                _ => self.permute(*word, Val::ZERO, 0x0123),
            };
        }
        self.field(&words, whole - bits, bits)
    }

    fn funnel_shift(&mut self, left: bool, bits: u32, high: Val, low: Val, amount: Val) -> Val {
        if bits == 32 {
            let opcode = if left { Opcode::ShfL } else { Opcode::ShfR };
            return self.compute(
                opcode.with(Modifier::Wrap).with(Ptx::B32),
                B32,
                [low, high, amount],
            );
        }
        if bits == 64 {
            return self.funnel_shift_64(left, high, low, amount);
        }
        let amount = self.shift_remainder(bits, amount);
        let [high, low, amount] = [(high, bits), (low, bits), (amount, 32)]
            .map(|(val, from)| self.resize(val, from, 2 * bits, false));
        let high = self.int_binary_constant(Shl, 2 * bits, high, bits.into());
        let joined = self.int_binary(Or, 2 * bits, high, low);
        let shifted = self.int_binary(if left { Shl } else { LShr }, 2 * bits, joined, amount);
        let result =
            self.int_binary_constant(LShr, 2 * bits, shifted, if left { bits.into() } else { 0 });
        self.resize(result, 2 * bits, bits, false)
    }

    /// Picks three of the four words by bit 5 of the amount, and shifts across them.
    fn funnel_shift_64(&mut self, left: bool, high: Val, low: Val, amount: Val) -> Val {
        let words = [self.scalar_words(low, 64), self.scalar_words(high, 64)].concat();
        let amount = self.resize(amount, 64, 32, false);
        let upper_three = match amount.constant() {
            Some(amount) => Val::Constant(u64::from((amount & 32 == 0) == left)),
            None => {
                let bit = self.int_binary_constant(And, 32, amount, 32);
                self.int_compare(if left { Eq } else { Ne }, 32, bit, Val::ZERO)
            }
        };
        let picked =
            [0, 1, 2].map(|index| self.choose(32, upper_three, words[index + 1], words[index]));
        let result = [0, 1]
            .map(|index| self.funnel_shift(left, 32, picked[index + 1], picked[index], amount));
        self.field(&result, 0, 64)
    }

    /// `amount % bits` as an `i32`, worked out a word at a time.
    fn shift_remainder(&mut self, bits: u32, amount: Val) -> Val {
        if let Some(amount) = amount.constant() {
            return Val::Constant((amount & low_bits(bits.min(64))) % u64::from(bits));
        }
        if bits.is_power_of_two() {
            let low = self.resize(amount, bits, 32, false);
            return self.int_binary_constant(And, 32, low, (bits - 1).into());
        }
        let whole = bits.next_multiple_of(32);
        let extended = self.resize(amount, bits, whole, false);
        self.scalar_words(extended, whole).into_iter().rev().fold(Val::ZERO, |rest, word| {
            let number = self.field(&[word, rest], 0, 64);
            let remainder = self.int_binary_constant(URem, 64, number, bits.into());
            self.resize(remainder, 64, 32, false)
        })
    }

    /// The wrapped result, and whether it wrapped.
    fn with_overflow(&mut self, intrinsic: Intrinsic, bits: u32, a: Val, b: Val) -> [Val; 2] {
        use Intrinsic::*;
        let op = match intrinsic {
            SAddOverflow | UAddOverflow => Add,
            SSubOverflow | USubOverflow => Sub,
            _ => return self.multiply_with_overflow(intrinsic == SMulOverflow, bits, a, b),
        };
        let result = self.int_binary(op, bits, a, b);
        let wrapped = match intrinsic {
            UAddOverflow => self.int_compare(Ult, bits, result, a),
            USubOverflow => self.int_compare(Ult, bits, a, b),
            _ => {
                let fell = self.int_compare(Slt, bits, result, a);
                let should_fall =
                    self.int_compare(if op == Add { Slt } else { Sgt }, bits, b, Val::ZERO);
                self.int_binary(Xor, 1, fell, should_fall)
            }
        };
        [result, wrapped]
    }

    fn multiply_with_overflow(&mut self, signed: bool, bits: u32, a: Val, b: Val) -> [Val; 2] {
        if bits == 32 || bits == 64 {
            let low = self.int_binary(Mul, bits, a, b);
            let high = self.extended_binary(Opcode::MulHi, bits, signed, a, b);
            let expected = if signed {
                self.int_binary_constant(AShr, bits, low, (bits - 1).into())
            } else {
                Val::ZERO
            };
            return [low, self.int_compare(Ne, bits, high, expected)];
        }
        let product = self.double_width_product(signed, bits, a, b);
        self.narrow_checked(signed, product, 2 * bits, bits)
    }

    fn double_width_product(&mut self, signed: bool, bits: u32, a: Val, b: Val) -> Val {
        let [a, b] = [a, b].map(|factor| self.resize(factor, bits, 2 * bits, signed));
        self.int_binary(Mul, 2 * bits, a, b)
    }

    /// `value` truncated, and whether that changed it.
    fn narrow_checked(&mut self, signed: bool, value: Val, from: u32, to: u32) -> [Val; 2] {
        let narrow = self.resize(value, from, to, signed);
        let back = self.resize(narrow, to, from, signed);
        [narrow, self.int_compare(Ne, from, back, value)]
    }

    /// The bound that a result of this sign saturates to.
    fn saturation_bound(&mut self, signed: bool, bits: u32, negative: Val) -> Val {
        if !signed {
            return self.ones(bits, 0..bits);
        }
        let (lowest, highest) = (self.ones(bits, bits - 1..bits), self.ones(bits, 0..bits - 1));
        self.choose(bits, negative, lowest, highest)
    }

    fn saturating(&mut self, intrinsic: Intrinsic, bits: u32, a: Val, b: Val) -> Val {
        use Intrinsic::*;
        match intrinsic {
            USubSat => {
                let larger = self.int_extreme(bits, false, true, a, b);
                self.int_binary(Sub, bits, larger, b)
            }
            UAddSat => {
                let room = self.not(bits, b);
                let smaller = self.int_extreme(bits, false, false, a, room);
                self.int_binary(Add, bits, smaller, b)
            }
            _ if bits < 32 => {
                let [a, b] = [a, b].map(|val| self.extend(val, bits, true));
                let exact = self.int_binary(if intrinsic == SAddSat { Add } else { Sub }, 32, a, b);
                self.clamp(exact, 32, bits, true)
            }
            _ => {
                let checked = if intrinsic == SAddSat { SAddOverflow } else { SSubOverflow };
                let [result, wrapped] = self.with_overflow(checked, bits, a, b);
                let negative = self.int_compare(Sge, bits, result, Val::ZERO);
                let bound = self.saturation_bound(true, bits, negative);
                self.choose(bits, wrapped, bound, result)
            }
        }
    }

    /// The nearest number of `to` bits.
    pub fn clamp(&mut self, value: Val, from: u32, to: u32, signed: bool) -> Val {
        if from == to {
            return value;
        }
        let highest = self.ones(from, 0..to - u32::from(signed));
        let mut clamped = self.int_extreme(from, signed, false, value, highest);
        if signed {
            let lowest = self.ones(from, to - 1..from);
            clamped = self.int_extreme(from, true, true, clamped, lowest);
        }
        self.resize(clamped, from, to, signed).with_upper(if signed {
            Upper::Sign
        } else {
            Upper::Zero
        })
    }

    fn saturating_shift(&mut self, signed: bool, bits: u32, value: Val, amount: Val) -> Val {
        let shifted = self.int_binary(Shl, bits, value, amount);
        let back = self.int_binary(if signed { AShr } else { LShr }, bits, shifted, amount);
        let (lost_bits, negative) =
            (self.int_compare(Ne, bits, back, value), self.is_negative(bits, value));
        let bound = self.saturation_bound(signed, bits, negative);
        self.choose(bits, lost_bits, bound, shifted)
    }

    fn fixed_point_multiply(
        &mut self,
        intrinsic: Intrinsic,
        bits: u32,
        a: Val,
        b: Val,
        scale: Val,
    ) -> Val {
        let signed = matches!(intrinsic, Intrinsic::SMulFix | Intrinsic::SMulFixSat);
        let (product, scale) = (
            self.double_width_product(signed, bits, a, b),
            self.resize(scale, 32, 2 * bits, false),
        );
        let scaled = self.int_binary(if signed { AShr } else { LShr }, 2 * bits, product, scale);
        match intrinsic {
            Intrinsic::SMulFix | Intrinsic::UMulFix => self.resize(scaled, 2 * bits, bits, signed),
            _ => self.clamp(scaled, 2 * bits, bits, signed),
        }
    }
}
