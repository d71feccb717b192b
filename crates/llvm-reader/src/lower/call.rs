//! Calls of functions, intrinsics and inline assembly.

use ptxc_ir::{
    AbiType, AsmId, Extension, Flags, Intrinsic, IntrinsicName, Op, Refusal, Signature,
    SignatureId, Type, Value,
};
use smallvec::SmallVec;

use super::attributes::ValueAttributes;
use super::{IntrinsicCallee, Lowering};

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Function(Value),
    Intrinsic(IntrinsicCallee),
    Asm(AsmId, Flags),
}

impl Callee {
    /// Those of `llvm.assume` are only hints. Any other would change what the call means.
    pub fn check_operand_bundles(self) -> Result<(), Refusal> {
        const ASSUME: IntrinsicName = IntrinsicName::Operation(Intrinsic::Assume);
        match self {
            Self::Intrinsic(IntrinsicCallee::Generic(ASSUME)) => Ok(()),
            _ => Err(Refusal::unsupported("NVPTX does not support operand bundles on this call")),
        }
    }

    /// Whether the strings among its arguments of type `metadata` matter.
    #[inline]
    pub fn reads_metadata(self) -> bool {
        matches!(self, Self::Intrinsic(IntrinsicCallee::Constrained(_)))
    }
}

/// The arguments of a call, in buffers that every call reuses.
#[derive(Default)]
pub(crate) struct CallScratch {
    /// Without those of type `metadata`.
    pub arguments: Vec<Value>,
    /// One for each argument.
    pub attributes: Vec<ValueAttributes>,
    /// See [`Callee::reads_metadata`].
    pub strings: Vec<Vec<u8>>,
    abi_types: Vec<AbiType>,
}

impl CallScratch {
    #[inline]
    pub fn clear(&mut self) {
        self.arguments.clear();
        self.attributes.clear();
        self.strings.clear();
    }
}

/// What a call states beside its callee and its arguments.
pub(crate) struct CallSite {
    pub result: Type,
    pub result_attributes: ValueAttributes,
    pub variadic_after: Option<u32>,
    pub flags: Flags,
}

/// Everything about a call but its callee.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub result: Type,
    pub result_attributes: ValueAttributes,
    pub arguments: &'a [Value],
    pub attributes: &'a [ValueAttributes],
    pub strings: &'a [Vec<u8>],
    pub variadic_after: Option<u32>,
    pub flags: Flags,
}

impl Lowering<'_> {
    /// The call's result. It need not be a new instruction.
    #[inline]
    pub fn any_call(
        &mut self,
        callee: Callee,
        CallSite { result, result_attributes, variadic_after, flags }: CallSite,
        CallScratch { arguments, attributes, strings, abi_types }: &mut CallScratch,
    ) -> Result<Value, Refusal> {
        let call = Call {
            result,
            result_attributes,
            arguments,
            attributes,
            strings,
            variadic_after,
            flags,
        };
        match callee {
            Callee::Function(function) => Ok(self.call(function, &call, abi_types)),
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, &call),
            Callee::Asm(asm, effects) => {
                let kept = Flags::CONVERGENT | Flags::NO_READS | Flags::NO_WRITES;
                Ok(self.builder.append(Op::Asm(asm), result, flags & kept | effects, arguments))
            }
        }
    }

    fn call(&mut self, callee: Value, call: &Call, scratch: &mut Vec<AbiType>) -> Value {
        let types = &self.context.types;
        let arguments = call.arguments.iter().zip(call.attributes);
        scratch.clear();
        scratch
            .extend(arguments.map(|(&value, stated)| stated.abi_type(self.type_of(value), types)));
        let mut signature = Signature {
            result: call.result_attributes.abi_type(call.result, types),
            parameters: std::mem::take(scratch),
            variadic_after: call.variadic_after,
        };
        let id = self.complete_signature(callee, &mut signature);
        *scratch = signature.parameters;

        let mut operands = SmallVec::<[Value; 16]>::from_slice(&[callee]);
        operands.extend_from_slice(call.arguments);
        self.builder.append(Op::Call(id), call.result, call.flags, &operands)
    }

    /// Adds what a direct callee states, since LLVM does not make calls repeat it, and interns.
    fn complete_signature(&mut self, callee: Value, call: &mut Signature) -> SignatureId {
        if let Op::Address { symbol, offset: 0 } = self.builder.body[callee].op
            && let Some(function) = self.context.symbols[symbol].as_function()
            && let declared = self.context.signature(function.signature)
            && declared.accepts(call)
        {
            inherit(&mut call.result, &declared.result);
            call.parameters.iter_mut().zip(&declared.parameters).for_each(|(a, b)| inherit(a, b));
            if call == declared {
                return function.signature;
            }
        }
        self.context.intern_signature(call)
    }
}

fn inherit(passed: &mut AbiType, declared: &AbiType) {
    if declared.extension != Extension::None {
        passed.extension = declared.extension;
    }
    passed.by_value = declared.by_value.or(passed.by_value);
    passed.stack_align = declared.stack_align.or(passed.stack_align);
}
