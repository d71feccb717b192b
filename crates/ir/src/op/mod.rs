//! What a value is: a parameter, a constant, or one of the operations. Each has one row.

mod effects;
mod typing;
mod vocabulary;

use effects::{ANY_MEMORY, ORDERED, PURE, READS, WRITES};
use typing::{is_int, is_ptr, mask_of};
pub use vocabulary::{
    Access, BinaryOp, CastOp, FloatPredicate, IntPredicate, Ordering, RmwOp, Scope, Unroll,
    ValueRange,
};

use crate::{
    Align, AsmId, Block, BlockList, Body, Context, DebugId, Effects, Intrinsic, NvvmId,
    SignatureId, SymbolId, Type, Value, limits,
};

const VOID: Type = Type::VOID;

/// An instruction, with all that its row may ask about.
#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    pub value: Value,
}

/// Defines [`Op`]. A row has a variant and its name; an instruction's goes on with its effects, a
/// pattern for the types of its operands, and what must hold of those and of its own type.
macro_rules! operations {
    (
        |$it:ident, $ty:ident, $returned:ident|
        stand_ins { $($(#[$a:meta])* $stand_in:ident($inner:ty) = $stand_in_name:literal;)* }
        constants {
            $($(#[$b:meta])* $constant:ident $(($bits:ty))? $({ $($part:ident: $part_ty:ty),* })?
                = $constant_name:literal;)*
        }
        instructions {
            $($(#[$c:meta])* $op:ident $(($($field:ident: $field_ty:ty),*))?
                $({ $($named:ident: $named_ty:ty),* })?
                = $name:expr, $effects:expr, $operands:pat => $rule:expr;)*
        }
        terminators {
            $($(#[$d:meta])* $end:ident $(($($end_ty:ty),*))?
                = $end_name:literal, $end_operands:pat => $end_rule:expr;)*
        }
    ) => {
        /// What a value is. Operands are listed in brackets.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "each variant's comment covers its fields")]
        pub enum Op {
            $($(#[$a])* $stand_in($inner),)*
            $($(#[$b])* $constant $(($bits))? $({ $($part: $part_ty),* })?,)*
            $($(#[$c])* $op $(($($field_ty),*))? $({ $($named: $named_ty),* })?,)*
            $($(#[$d])* $end $(($($end_ty),*))?,)*
        }

        #[expect(unused_variables, reason = "each column of a row needs only some fields")]
        impl Op {
            /// The opcode that LLVM gives this, or else a word for it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$stand_in(_) => $stand_in_name,)*
                    $(Self::$constant { .. } => $constant_name,)*
                    $(Self::$op $(($($field),*))? $({ $($named),* })? => $name,)*
                    $(Self::$end { .. } => $end_name,)*
                }
            }

            /// Whether this is a constant. Constants stand in no block.
            #[inline]
            pub fn is_constant(self) -> bool {
                matches!(self, $(Self::$constant { .. })|*)
            }

            /// Whether this stands in a block.
            #[inline]
            pub fn is_instruction(self) -> bool {
                matches!(self, $(Self::$op { .. })|*) || self.is_terminator()
            }

            /// Whether this ends a block.
            #[inline]
            pub fn is_terminator(self) -> bool {
                matches!(self, $(Self::$end { .. })|*)
            }

            #[inline]
            fn effects(self, $it: Instruction) -> Effects {
                match self {
                    $(Self::$stand_in(_))|* | $(Self::$constant { .. })|* => PURE,
                    $(Self::$op $(($($field),*))? $({ $($named),* })? => $effects,)*
                    $(Self::$end { .. })|* => Effects::SIDE_EFFECTS,
                }
            }

            #[inline]
            fn fits(self, $it: Instruction, $ty: Type, operands: &[Type], $returned: Type) -> bool {
                match self {
                    $(Self::$stand_in(_))|* | $(Self::$constant { .. })|* => false,
                    $(Self::$op $(($($field),*))? $({ $($named),* })? => {
                        matches!(*operands, $operands if $rule)
                    })*
                    $(Self::$end { .. } => {
                        $ty == VOID && matches!(*operands, $end_operands if $end_rule)
                    })*
                }
            }
        }
    };
}

operations! {
    |it, ty, returned|

    stand_ins {
        /// The function's parameter with this index.
        Parameter(u32) = "parameter";
        /// Stands for another value until [`Body::resolve_aliases`].
        Alias(Value) = "alias";
    }

    constants {
        /// An integer, floating-point number or pointer of at most 64 bits, zero-extended.
        Bits(u64) = "constant";
        /// An integer or floating-point number of over 64 bits: \[`i64` constants, lowest first\].
        Wide = "constant";
        /// A vector or aggregate of zeros.
        Zero = "zeroinitializer";
        /// `undef`
        Undef = "undef";
        /// `poison`
        Poison = "poison";
        /// A constant vector or aggregate: \[constant members\].
        Aggregate = "constant";
        /// A symbol's address plus a byte offset, cast to the address space of the value's type.
        Address { symbol: SymbolId, offset: i64 } = "constant";
    }

    instructions {
        /// \[left, right\]
        Binary(op: BinaryOp) = op.keyword(), PURE, [left, right] =>
            left == ty && right == ty
                && if op.is_float() { ty.has_float_lanes() } else { ty.has_int_lanes() };
        /// \[number\]
        FNeg = "fneg", PURE, [number] => number == ty && ty.has_float_lanes();
        /// \[left, right\]
        ICmp(predicate: IntPredicate) = "icmp", PURE, [left, right] =>
            left == right && (left.has_int_lanes() || left.has_ptr_lanes()) && ty == mask_of(left);
        /// \[left, right\]
        FCmp(predicate: FloatPredicate) = "fcmp", PURE, [left, right] =>
            left == right && left.has_float_lanes() && ty == mask_of(left);
        /// \[value\]
        Cast(op: CastOp) = op.keyword(), PURE, [from] => it.converts(op, from, ty);
        /// \[condition, if true, if false\]
        Select = "select", PURE, [condition, if_true, if_false] =>
            (condition == Type::I1 || condition == mask_of(ty)) && if_true == ty && if_false == ty;
        /// \[value\]
        Freeze = "freeze", PURE, [operand] => operand == ty;
        /// \[base, index\]: `base + index * scale`, with the index sign-extended or truncated to the
        /// pointer's width. For a vector of pointers, either operand may be a scalar.
        PtrAdd { scale: u64 } = "getelementptr", PURE, [base, index] =>
            ty.has_ptr_lanes() && (base == ty || base == ty.element())
                && index.has_int_lanes() && (index.is_scalar() || mask_of(index) == mask_of(ty));

        /// \[vector, index\]
        ExtractElement = "extractelement", PURE, [vector, index] =>
            vector.is_vector() && vector.element() == ty && is_int(index);
        /// \[vector, element, index\]
        InsertElement = "insertelement", PURE, [vector, element, index] =>
            vector == ty && ty.is_vector() && element == ty.element() && is_int(index);
        /// \[first, second, constant vector of `i32`\]
        Shuffle = "shufflevector", PURE, [first, second, mask] =>
            first == second && first.is_vector() && ty == mask.with_element(first.element())
                && it.picks_lanes_below(2 * first.lanes());
        /// \[aggregate\]
        ExtractValue(index: u32) = "extractvalue", PURE, [aggregate] =>
            it.member(aggregate, index) == Some(ty);
        /// \[aggregate, member\]
        InsertValue(index: u32) = "insertvalue", PURE, [aggregate, new] =>
            aggregate == ty && it.member(ty, index) == Some(new);

        /// `size` bytes of stack, or with \[count\] that many times as much. Without a count and in
        /// the entry block, it is a fixed part of the frame.
        Alloca { size: u64, align: Align } = "alloca", PURE, ref count =>
            is_ptr(ty) && size <= limits::OBJECT_BYTES
                && count.len() <= 1 && count.iter().copied().all(is_int);
        /// \[address\]
        Load(access: Access) = "load", it.access(READS, access.is_atomic()), [address] =>
            is_ptr(address) && ty != VOID && it.suits(access, ty)
                && !matches!(access.ordering, Ordering::Release | Ordering::AcqRel);
        /// \[address, value\]
        Store(access: Access) = "store", it.access(WRITES, access.is_atomic()), [address, stored] =>
            is_ptr(address) && ty == VOID && it.suits(access, stored)
                && !matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel);
        /// \[address, operand\]
        AtomicRmw(op: RmwOp, access: Access) = "atomicrmw", ORDERED, [address, operand] =>
            is_ptr(address) && operand == ty && access.is_atomic() && it.suits(access, ty)
                && (op == RmwOp::Xchg || if op.is_float() { ty.has_float_lanes() } else { is_int(ty) });
        /// \[address, expected, new\], giving `{ old, i1 }`.
        CmpXchg { access: Access, failure: Ordering } = "cmpxchg", ORDERED, [address, expected, new] =>
            is_ptr(address) && expected == new && (is_int(new) || is_ptr(new))
                && access.is_atomic() && it.suits(access, new)
                && it.context.types.members(ty).map(|member| member.0).eq([new, Type::I1]);
        /// A fence.
        Fence(ordering: Ordering, scope: Scope) = "fence", ORDERED, [] =>
            ty == VOID && (ordering.acquires() || ordering.releases());
        /// \[destination, source, bytes\]: `llvm.memmove` if they `may_overlap`, else `llvm.memcpy`.
        MemCopy { destination: Align, source: Align, may_overlap: bool } =
            if may_overlap { "memmove" } else { "memcpy" }, it.access(ANY_MEMORY, false),
            [to, from, bytes] => ty == VOID && is_ptr(to) && is_ptr(from) && is_int(bytes);
        /// \[destination, `i8`, bytes\]
        MemSet(align: Align) = "memset", it.access(WRITES, false), [to, Type::I8, bytes] =>
            ty == VOID && is_ptr(to) && is_int(bytes);
        /// \[address of a `va_list`\]
        VaArg = "va_arg", ORDERED, [list] => is_ptr(list) && ty != VOID;

        /// \[value or address\] of the user's `variable` from here on, in a debug build; poison if
        /// that is unknown. A debugger that stops here reads memory too.
        Bind { variable: DebugId, expression: Option<DebugId>, is_address: bool } =
            if is_address { "dbg_declare" } else { "dbg_value" }, READS | Effects::SIDE_EFFECTS,
            [operand] => ty == VOID && (!is_address || is_ptr(operand));

        /// \[arguments\] of a target-independent intrinsic.
        Intrinsic(intrinsic: Intrinsic) = intrinsic.name(), intrinsic.effects(), ref arguments =>
            it.fits_intrinsic(intrinsic, ty, arguments);
        /// \[arguments\] of an `llvm.nvvm.*` intrinsic, and what the call says of its result. The
        /// verifier holds the call against the intrinsic's own row.
        Nvvm(id: NvvmId, range: ValueRange) = "call", it.context.nvvm(id).effects(), [..] => true;
        /// \[inputs\] of inline assembly. The code generator holds them against its constraints.
        Asm(id: AsmId) = "call", it.assembly_effects(), [..] => true;
        /// \[callee, arguments\]
        Call(signature: SignatureId) = "call", it.call_effects(), [callee, ref arguments @ ..] =>
            is_ptr(callee) && it.fits_signature(signature, ty, arguments);
        /// \[one value for each distinct predecessor\]. Phis come first in their block.
        Phi(blocks: BlockList) = "phi", PURE, ref incoming =>
            ty != VOID && incoming.iter().all(|&operand| operand == ty);
    }

    terminators {
        /// An unconditional branch.
        Jump(Block, Unroll) = "br", [] => true;
        /// \[condition\], going to the first block if it holds.
        Branch([Block; 2], Unroll) = "br", [condition] => condition == Type::I1;
        /// \[value, constant cases\], with the default as the first block.
        Switch(BlockList) = "switch", [tested, ref cases @ ..] =>
            is_int(tested) && cases.iter().all(|&case| case == tested) && it.has_distinct_cases();
        /// \[value\], unless the function returns `void`.
        Return = "ret", ref value =>
            if returned == VOID { value.is_empty() } else { value == [returned] };
        /// `unreachable`
        Unreachable = "unreachable", [] => true;
    }
}

impl Op {
    /// Whether this is `undef` or `poison`.
    #[inline]
    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Undef | Self::Poison)
    }

    /// Whether this is a phi.
    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Self::Phi(_))
    }

    /// The unrolling that a branch asks for.
    pub fn unroll(self) -> Unroll {
        match self {
            Self::Jump(_, unroll) | Self::Branch(_, unroll) => unroll,
            _ => Unroll::Default,
        }
    }
}
