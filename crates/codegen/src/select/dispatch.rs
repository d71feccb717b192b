//! Sends each operation to the code that selects it. The matches on operations and on intrinsics
//! have no wildcard arm, so a new one does not compile until it is selected.

use ptxc_emitter::RegisterClass::{B32, B64};
use ptxc_emitter::{Opcode, SpecialRegister, Type as Ptx};
use ptxc_ir::{BinaryOp, Block, CastOp, Flags, FloatType, Intrinsic, Op, Type, Value};
use ptxc_kernel_metadata::Features;

use super::Selector;
use super::float::FloatOp;
use super::integer::Narrow;
use super::val::{Typed, Val, Vals};

fn float_of(ty: Type) -> FloatType {
    ty.element().float_type().unwrap_or(FloatType::F32)
}

impl Selector<'_> {
    /// The first `N` operands of an instruction; undefined past its last.
    #[inline(always)]
    pub fn inputs<const N: usize>(&mut self, value: Value) -> [Typed; N] {
        let operands = self.body.operands(value);
        let mut inputs = [Typed { val: Val::Undefined, ty: Type::I32 }; N];
        for (index, input) in inputs.iter_mut().enumerate() {
            if let Some(&operand) = operands.get(index) {
                input.ty = self.body[operand].ty;
                input.val = self.val(operand);
            }
        }
        inputs
    }

    /// Puts an `i1` into a predicate now, so that its uses need not.
    #[inline]
    pub fn settle(&mut self, val: Val, ty: Type) -> Val {
        if ty == Type::I1 && val.constant().is_none() { self.predicate(val).into() } else { val }
    }

    /// Refuses an operation that should have become a call before code generation.
    #[cold]
    pub fn lacks_routine(&mut self, what: &str) -> Val {
        self.refuse(format!("PTX has no instruction for {what}, and ptxc has no routine for it"))
    }

    pub fn instruction(&mut self, block: Block, value: Value) -> Val {
        let node = self.body[value];
        let (ty, operands) = (node.ty, self.body.operands(value));
        match node.op {
            Op::Binary(op) => self.binary(value, op),
            Op::FNeg => {
                let inputs = self.inputs::<1>(value);
                self.float_map(FloatOp::Neg, node.flags, inputs)
            }
            Op::ICmp(predicate) => {
                let inputs = self.inputs(value);
                let bits = self.types.element_bits(inputs[0].ty);
                self.map_lanes(ty, inputs, |this, [a, b]| this.int_compare(predicate, bits, a, b))
            }
            Op::FCmp(predicate) => {
                let inputs = self.inputs(value);
                self.map_lanes(ty, inputs, |this, [a, b]| {
                    this.float_compare(predicate, float_of(inputs[0].ty), a, b)
                })
            }
            Op::Cast(CastOp::Trunc) if let Some(half) = self.upper_half(operands[0], ty) => half,
            Op::Cast(op) => {
                let source = self.typed(operands[0]);
                self.cast(op, source, ty)
            }
            Op::Select => {
                let [condition, if_true, if_false] = self.inputs(value);
                self.select(condition, if_true, if_false)
            }
            Op::Freeze => {
                let val = self.val(operands[0]);
                self.freeze(val)
            }
            Op::PtrAdd { scale } => self.ptr_add(value, scale),
            Op::ExtractElement => {
                let [vector, index] = self.inputs(value);
                self.note_extraction(operands[0]);
                self.extract_element(vector, index)
            }
            Op::InsertElement => {
                let (element, index) = (self.val(operands[1]), self.typed(operands[2]));
                self.insert_element(operands[0], element, index)
            }
            Op::Shuffle => {
                let [first, second] = self.inputs(value);
                self.shuffle(first, second, operands[2])
            }
            Op::ExtractValue(index) => {
                let aggregate = self.val(operands[0]);
                self.note_extraction(operands[0]);
                self.part(aggregate, index)
            }
            Op::InsertValue(index) => {
                let member = self.val(operands[1]);
                self.insert(operands[0], self.types.member_count(ty) as u32, index, member)
            }
            Op::Alloca { .. } => self.alloca(value, self.layout.runs_once(block)),
            Op::Load(access) => {
                let address = self.typed(operands[0]);
                let memory = self.memory(address, access.align, node.flags);
                if access.is_atomic() {
                    self.atomic_transfer(memory, access, ty, None)
                } else {
                    self.load(memory, ty)
                }
            }
            Op::AtomicRmw(..) | Op::CmpXchg { .. } => self.atomic_update(value),
            Op::VaArg => {
                let list = self.typed(operands[0]);
                self.next_argument(list, ty)
            }
            Op::Intrinsic(intrinsic) => self.intrinsic(value, intrinsic),
            // Unlike its kin, this one leaves its precision and `.ftz` to the options.
            Op::Nvvm(id, _) if self.context.nvvm_name(id) == "llvm.nvvm.sqrt.f" => {
                let number = self.val(operands[0]);
                self.float_unary(Intrinsic::Sqrt, node.flags, FloatType::F32, number)
            }
            Op::Nvvm(id, _) => self.nvvm_intrinsic(value, id),
            Op::Asm(id) => self.inline_assembly(value, id),
            Op::Call(signature) => self.call(value, signature),
            Op::Store(access) => self.statement(|this| {
                let [address, stored] = this.inputs(value);
                let memory = this.writable_memory(address, access.align, node.flags);
                if access.is_atomic() {
                    this.atomic_transfer(memory, access, stored.ty, Some(stored.val));
                } else {
                    this.store(memory, stored);
                }
            }),
            Op::Bind { .. } => self.statement(|this| this.bind(value)),
            Op::Fence(ordering, scope) => self.statement(|this| this.fence(ordering, scope)),
            Op::MemCopy { .. } | Op::MemSet(_) => {
                self.statement(|this| this.block_operation(value))
            }
            Op::Jump(..) | Op::Branch(..) | Op::Switch(_) => {
                self.statement(|this| this.branch(block, value))
            }
            Op::Return => self.statement(|this| this.ret(operands.first().copied())),
            // Falling into the next block would show ptxas an edge that changes where threads reconverge.
            Op::Unreachable => self.statement(|this| this.out.push(Opcode::Exit, [])),
            // Branches write the phis, and the others stand in no block.
            Op::Phi(_)
            | Op::Parameter(_)
            | Op::Alias(_)
            | Op::Bits(_)
            | Op::Wide
            | Op::Zero
            | Op::Undef
            | Op::Poison
            | Op::Aggregate
            | Op::Address { .. } => self.refuse(format!("`{}` cannot stand here", node.op.name())),
        }
    }

    /// Selects something that has no result.
    #[inline]
    fn statement(&mut self, select: impl FnOnce(&mut Self)) -> Val {
        select(self);
        Val::Undefined
    }

    fn binary(&mut self, value: Value, op: BinaryOp) -> Val {
        let node = self.body[value];
        let (ty, bits) = (node.ty, self.types.element_bits(node.ty));
        if let Some(product) =
            self.widening_product(value, op).or_else(|| self.multiply_add(value, op))
        {
            return product;
        }
        // The most common of all instructions.
        if let (true, &[a, b]) = (ty.int_bits().is_some(), self.body.operands(value)) {
            let (a, b) = (self.val(a), self.val(b));
            return self.int_binary(op, bits, a, b);
        }
        let inputs = self.inputs(value);
        if op == BinaryOp::FMul
            && let Some(pairs) = self.unsummed_product(value, &inputs)
        {
            return pairs;
        }
        match op {
            BinaryOp::FAdd => self.float_map(FloatOp::Add, node.flags, inputs),
            BinaryOp::FSub => self.float_map(FloatOp::Sub, node.flags, inputs),
            BinaryOp::FMul => self.float_map(FloatOp::Mul, node.flags, inputs),
            BinaryOp::FDiv => self.map_lanes(ty, inputs, |this, [a, b]| {
                this.float_divide(node.flags, float_of(ty), a, b)
            }),
            BinaryOp::FRem => self.lacks_routine("`frem`"),

            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
                if ty.is_vector() && self.prefers_words(&inputs) =>
            {
                self.map_words(inputs, |this, [a, b]| this.int_binary(op, 32, a, b))
            }
            BinaryOp::Add
                if bits == 16
                    && self.prefers_words(&inputs)
                    && self.needs.uses(Features::PACKED_I16) =>
            {
                self.map_words(inputs, |this, words| {
                    let registers = words.map(|word| Val::from(this.register(word, B32)));
                    this.compute(Opcode::Add.with(Ptx::S16x2), B32, registers)
                })
            }
            BinaryOp::Add
            | BinaryOp::Sub
            | BinaryOp::Mul
            | BinaryOp::UDiv
            | BinaryOp::SDiv
            | BinaryOp::URem
            | BinaryOp::SRem
            | BinaryOp::Shl
            | BinaryOp::LShr
            | BinaryOp::AShr
            | BinaryOp::And
            | BinaryOp::Or
            | BinaryOp::Xor => {
                self.map_lanes(ty, inputs, |this, [a, b]| this.int_binary(op, bits, a, b))
            }
        }
    }

    /// A product, or shift by a constant, of values that fit half its width.
    #[inline]
    fn widening_product(&mut self, value: Value, op: BinaryOp) -> Option<Val> {
        let operands = self.body.operands(value);
        let right = match op {
            BinaryOp::Mul if self.body[value].ty == Type::I128 => {
                return self.signed_wide_product(operands[0], operands[1]);
            }
            _ if self.body[value].ty != Type::I64 => return None,
            BinaryOp::Mul => self.narrow_source(operands[1])?,
            BinaryOp::Shl => Narrow::constant(
                1 << self.body.as_bits(operands[1]).filter(|&amount| amount < 31)?,
            )?,
            _ => return None,
        };
        let left = self.narrow_source(operands[0])?;
        self.multiply_wide(left, right)
    }

    /// `trunc(x >> 16)` of a word, which many instructions read in place.
    fn upper_half(&mut self, shifted: Value, ty: Type) -> Option<Val> {
        let (node, &[word, amount]) = (self.body[shifted], self.body.operands(shifted)) else {
            return None;
        };
        let body = self.body;
        let is_half_a_word = |&amount: &Value| body.as_bits(amount) == Some(16);
        let amounts =
            if body[amount].op == Op::Aggregate { body.operands(amount) } else { &[amount] };
        let shape = (ty.element(), node.op, node.ty.element());
        if shape != (Type::I16, Op::Binary(BinaryOp::LShr), Type::I32)
            || !amounts.iter().all(is_half_a_word)
        {
            return None;
        }
        let words = self.typed(word);
        Some(self.map_lanes(ty, [words], |this, [word]| Val::Field(this.register(word, B32), 16)))
    }

    fn cast(&mut self, op: CastOp, source: Typed, ty: Type) -> Val {
        let (from, to) = (self.types.element_bits(source.ty), self.types.element_bits(ty));
        let space = |ty: Type| ty.element().address_space().unwrap_or_default();
        match op {
            CastOp::Bitcast => self.bitcast(source, ty),
            CastOp::FpTrunc | CastOp::FpExt => self.convert_floats(source, ty),
            CastOp::FpToUi | CastOp::FpToSi => self.map_lanes(ty, [source], |this, [val]| {
                this.float_to_int(val, float_of(source.ty), to, op == CastOp::FpToSi)
            }),
            CastOp::UiToFp | CastOp::SiToFp => self.map_lanes(ty, [source], |this, [val]| {
                this.int_to_float(val, from, op == CastOp::SiToFp, float_of(ty))
            }),
            CastOp::AddrSpaceCast => self.map_lanes(ty, [source], |this, [val]| {
                this.cast_address(val, space(source.ty), space(ty))
            }),
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr => {
                self.map_lanes(ty, [source], |this, [val]| {
                    let val = if let Val::Pointer(pointer) = val {
                        this.compute_address(pointer).into()
                    } else {
                        val
                    };
                    this.resize(val, from, to, op == CastOp::SExt)
                })
            }
        }
    }

    fn intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Val {
        use Intrinsic::*;
        let (ty, flags) = (self.body[value].ty, self.body[value].flags);
        let [a, b, c] = self.inputs(value);
        let (bits, result_bits, float) =
            (self.types.element_bits(a.ty), self.types.element_bits(ty), float_of(a.ty));
        let nan_wins = matches!(intrinsic, Minimum | Maximum) && !flags.contains(Flags::NO_NANS);
        match intrinsic {
            Abs | SMin | SMax | UMin | UMax | BitReverse | ByteSwap | CountOnes | LeadingZeros
            | TrailingZeros | FunnelLeft | FunnelRight | SAddSat | UAddSat | SSubSat | USubSat
            | SShlSat | UShlSat | SMulFix | UMulFix | SMulFixSat | UMulFixSat => {
                self.map_lanes(ty, [a, b, c], |this, lanes| {
                    this.int_intrinsic(intrinsic, bits, lanes)
                })
            }
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow
            | UMulOverflow => {
                let pairs = self.map_lanes(a.ty, [a, b, c], |this, lanes| {
                    this.int_intrinsic(intrinsic, bits, lanes)
                });
                let pairs = Typed { val: pairs, ty: a.ty };
                let members = [0, 1].map(|member| {
                    self.map_lanes(a.ty, [pairs], |this, [pair]| this.part(pair, member))
                });
                self.list(&members)
            }
            SCmp | UCmp => self.map_lanes(ty, [a, b], |this, [a, b]| {
                this.three_way_compare(intrinsic == SCmp, bits, result_bits, a, b)
            }),

            CarrylessMultiply | DepositBits | ExtractBits | FillPattern => {
                self.lacks_routine(&format!("`llvm.{}`", intrinsic.name()))
            }

            ArithmeticFence => a.val,
            FAbs => self.float_map(FloatOp::Abs, flags, [a]),
            MinNum | MinimumNum | Minimum => {
                self.float_map(FloatOp::Extreme(Opcode::Min, nan_wins), flags, [a, b])
            }
            MaxNum | MaximumNum | Maximum => {
                self.float_map(FloatOp::Extreme(Opcode::Max, nan_wins), flags, [a, b])
            }
            Fma | FMulAdd => self.float_map(FloatOp::Fma, flags, [a, b, c]),
            CopySign => self.map_lanes(ty, [a, b], |this, [magnitude, sign]| {
                this.copy_sign(float, magnitude, sign)
            }),
            Sqrt | Floor | Ceil | Trunc | Round | RoundEven | Canonicalize | Sin | Cos | Exp2
            | Log2 | Tanh => self
                .map_lanes(ty, [a], |this, [val]| this.float_unary(intrinsic, flags, float, val)),
            IsFpClass => match b.val.constant() {
                Some(classes) => {
                    self.map_lanes(ty, [a], |this, [val]| this.classify(float, val, classes))
                }
                None => self.refuse("`llvm.is.fpclass` needs a constant mask"),
            },
            FpToSiSat | FpToUiSat => self.map_lanes(ty, [a], |this, [val]| {
                this.float_to_int_saturating(val, float, result_bits, intrinsic == FpToSiSat)
            }),
            LRound | LRint => self.map_lanes(ty, [a], |this, [val]| {
                let val = if intrinsic == LRound {
                    this.float_unary(Round, flags, float, val)
                } else {
                    val
                };
                this.float_to_nearest_int(val, float, result_bits)
            }),
            Tan | Asin | Acos | Atan | Sinh | Cosh | Exp | Exp10 | Log | Log10 | Atan2 | Pow
            | PowI | Ldexp | Frexp | Modf | SinCos | SinCosPi => {
                self.lacks_routine(&format!("`llvm.{}` on {}", intrinsic.name(), float.name()))
            }

            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax
            | ReduceUMin | ReduceUMax | ReduceFMin | ReduceFMax | ReduceFMinimum
            | ReduceFMaximum => self.reduce(intrinsic, flags, None, a),
            ReduceFAdd | ReduceFMul => self.reduce(intrinsic, flags, Some(a.val), b),

            MaskedLoad | MaskedGather | MaskedStore | MaskedScatter => {
                self.masked_access(intrinsic, self.body.operands(value))
            }
            PtrMask => self.map_lanes(ty, [a, b], |this, [pointer, mask]| {
                let mask = this.resize(mask, this.types.element_bits(b.ty), bits, true);
                this.int_binary(BinaryOp::And, bits, pointer, mask)
            }),
            StackSave => self.save_stack(ty),
            IsConstant => {
                Val::Constant(self.body[self.body.operands(value)[0]].op.is_constant().into())
            }
            CycleCounter | SteadyCounter => {
                let counter = if intrinsic == CycleCounter {
                    SpecialRegister::Clock64
                } else {
                    SpecialRegister::GlobalTimer
                };
                self.emit(Opcode::Mov.with(Ptx::U64), B64, &[counter.into()]).into()
            }
            StackRestore => self.statement(|this| this.restore_stack(a.val, a.ty)),
            VaStart => self.statement(|this| this.set_argument_list(a, this.variadic_arguments)),
            VaCopy => self.statement(|this| {
                let next = this.argument_list(b);
                this.set_argument_list(a, next);
            }),
            // ptxas takes `trap` for an instruction that execution goes on from.
            Trap => self.statement(|this| {
                this.out.push(Opcode::Trap, []);
                this.out.push(Opcode::Exit, []);
            }),
            DebugTrap => self.statement(|this| this.out.push(Opcode::Brkpt, [])),
            LifetimeStart | LifetimeEnd | Assume => Val::Undefined,
        }
    }

    /// Combines a vector's lanes: in order from `start`, or as a tree where the order is free.
    fn reduce(
        &mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        start: Option<Val>,
        vector: Typed,
    ) -> Val {
        use Intrinsic::*;
        let (bits, float) = (self.types.element_bits(vector.ty), float_of(vector.ty));
        let combine = |this: &mut Self, a: Val, b: Val| match intrinsic {
            ReduceAdd => this.int_binary(BinaryOp::Add, bits, a, b),
            ReduceMul => this.int_binary(BinaryOp::Mul, bits, a, b),
            ReduceAnd => this.int_binary(BinaryOp::And, bits, a, b),
            ReduceOr => this.int_binary(BinaryOp::Or, bits, a, b),
            ReduceXor => this.int_binary(BinaryOp::Xor, bits, a, b),
            ReduceSMin | ReduceSMax => this.int_extreme(bits, true, intrinsic == ReduceSMax, a, b),
            ReduceUMin | ReduceUMax => this.int_extreme(bits, false, intrinsic == ReduceUMax, a, b),
            ReduceFAdd => this.float_op(FloatOp::Add, flags, float, &[a, b]),
            ReduceFMul => this.float_op(FloatOp::Mul, flags, float, &[a, b]),
            _ => {
                let opcode = if matches!(intrinsic, ReduceFMin | ReduceFMinimum) {
                    Opcode::Min
                } else {
                    Opcode::Max
                };
                let nan_wins = matches!(intrinsic, ReduceFMinimum | ReduceFMaximum);
                this.float_op(FloatOp::Extreme(opcode, nan_wins), flags, float, &[a, b])
            }
        };
        let mut lanes: Vals = (0..vector.ty.lanes()).map(|lane| self.lane(vector, lane)).collect();
        while lanes.len() > 1 && (start.is_none() || flags.contains(Flags::REASSOCIATE)) {
            lanes = lanes
                .chunks(2)
                .map(|pair| pair[1..].iter().fold(pair[0], |a, &b| combine(self, a, b)))
                .collect();
        }
        start.into_iter().chain(lanes).reduce(|a, b| combine(self, a, b)).unwrap_or(Val::Undefined)
    }
}
