//! The attributes of functions, calls, parameters and results.

use ptxc_ir::{
    AbiType, Align, ByValue, Context, Extension, Flags, Function, FunctionAttributes,
    ParameterFacts, ParameterFlags, Refusal, Type, Types, ValueRange,
};
use ptxc_kernel_metadata::{Error, KernelMetadata, PtxVersion};

pub(crate) const UNPASSABLE: Refusal =
    Refusal::always_unsupported("NVPTX cannot pass an argument this way");

/// What is stated about a parameter, an argument or a result.
#[derive(Clone, Copy, Default)]
pub(crate) struct ValueAttributes {
    pub flags: ParameterFlags,
    pub extension: Extension,
    pub by_value: Option<Type>,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
    pub dereferenceable: u32,
    pub range: Option<ValueRange>,
}

impl ValueAttributes {
    /// Applies an attribute without arguments, if it is one that a value can have.
    #[inline]
    pub fn keyword(&mut self, keyword: &[u8]) -> bool {
        match keyword {
            b"noalias" => self.flags |= ParameterFlags::NO_ALIAS,
            b"readonly" | b"readnone" => self.flags |= ParameterFlags::READ_ONLY,
            b"nocapture" => self.flags |= ParameterFlags::NO_CAPTURE,
            b"nonnull" => self.flags |= ParameterFlags::NON_NULL,
            b"noundef" => self.flags |= ParameterFlags::NO_UNDEF,
            b"zeroext" => self.extension = Extension::Zero,
            b"signext" => self.extension = Extension::Sign,
            b"writeonly"
            | b"writable"
            | b"returned"
            | b"immarg"
            | b"inreg"
            | b"noext"
            | b"nofree"
            | b"nest"
            | b"sret"
            | b"byref"
            | b"elementtype"
            | b"nofpclass"
            | b"initializes"
            | b"dereferenceable_or_null"
            | b"dead_on_unwind"
            | b"dead_on_return"
            | b"allocptr"
            | b"allocalign"
            | b"swiftself"
            | b"swiftasync" => {}
            _ => return false,
        }
        true
    }

    pub fn string(&mut self, key: &[u8]) {
        if key == b"nvvm.grid_constant" {
            self.flags |= ParameterFlags::GRID_CONSTANT;
        }
    }

    #[inline]
    pub fn abi_type(&self, ty: Type, types: &Types) -> AbiType {
        let by_value = |ty| ByValue { ty, align: self.align.unwrap_or_else(|| types.align(ty)) };
        let Self { extension, stack_align, .. } = *self;
        AbiType { ty, extension, by_value: self.by_value.map(by_value), stack_align }
    }

    pub fn facts(&self) -> ParameterFacts {
        let Self { flags, dereferenceable, .. } = *self;
        ParameterFacts { flags, align: self.align.unwrap_or_default(), dereferenceable }
    }
}

/// The values from `low` up to but without `high`, of an `i32`.
pub(crate) fn value_range(low: u32, high: u32) -> ValueRange {
    let max = high.wrapping_sub(1);
    if low <= max { ValueRange { min: low, max } } else { ValueRange::FULL }
}

/// The meaning of a function attribute without arguments that matter; empty for most.
pub(crate) fn function_keyword(keyword: &[u8]) -> Option<FunctionAttributes> {
    use FunctionAttributes as A;
    Some(match keyword {
        b"alwaysinline" => A::ALWAYS_INLINE,
        b"inlinehint" => A::INLINE_HINT,
        b"noinline" => A::NO_INLINE,
        b"optnone" => A::OPT_NONE,
        b"optsize" | b"minsize" => A::OPT_SIZE,
        b"cold" => A::COLD,
        b"noreturn" => A::NO_RETURN,
        b"willreturn" => A::WILL_RETURN,
        b"convergent" => A::CONVERGENT,
        b"noduplicate" => A::NO_DUPLICATE,
        b"null_pointer_is_valid" => A::NULL_IS_VALID,
        b"readnone" => A::NO_READS | A::NO_WRITES,
        b"readonly" => A::NO_WRITES,
        b"writeonly" => A::NO_READS,
        b"argmemonly" => A::ARGUMENT_MEMORY_ONLY,
        b"nounwind"
        | b"nocallback"
        | b"nofree"
        | b"nosync"
        | b"norecurse"
        | b"mustprogress"
        | b"speculatable"
        | b"nocreateundeforpoison"
        | b"nodivergencesource"
        | b"nomerge"
        | b"builtin"
        | b"nobuiltin"
        | b"hot"
        | b"optdebug"
        | b"uwtable"
        | b"strictfp"
        | b"allocsize"
        | b"allockind"
        | b"alignstack"
        | b"vscale_range"
        | b"nonlazybind"
        | b"inaccessiblememonly"
        | b"inaccessiblemem_or_argmemonly"
        | b"noimplicitfloat"
        | b"noredzone"
        | b"noprofile"
        | b"skipprofile"
        | b"nooutline"
        | b"nocf_check"
        | b"jumptable"
        | b"ssp"
        | b"sspreq"
        | b"sspstrong"
        | b"safestack"
        | b"shadowcallstack"
        | b"speculative_load_hardening"
        | b"optforfuzzing"
        | b"disable_sanitizer_instrumentation"
        | b"fn_ret_thunk_extern" => A::empty(),
        _ if keyword.starts_with(b"sanitize_") || keyword.starts_with(b"nosanitize_") => A::empty(),
        _ => return None,
    })
}

/// The meaning of a `memory` attribute. `elsewhere` is memory that no argument points to.
pub(crate) fn memory_effects(reads: bool, writes: bool, elsewhere: bool) -> FunctionAttributes {
    let mut promises = FunctionAttributes::empty();
    promises.set(FunctionAttributes::NO_READS, !reads);
    promises.set(FunctionAttributes::NO_WRITES, !writes);
    promises.set(FunctionAttributes::ARGUMENT_MEMORY_ONLY, (reads || writes) && !elsewhere);
    promises
}

/// What a call's function attributes say of that call alone.
pub(crate) fn call_flags(attributes: FunctionAttributes) -> Flags {
    [
        (FunctionAttributes::CONVERGENT, Flags::CONVERGENT),
        (FunctionAttributes::NO_READS, Flags::NO_READS),
        (FunctionAttributes::NO_WRITES, Flags::NO_WRITES),
        (FunctionAttributes::NO_INLINE, Flags::NO_INLINE),
        (FunctionAttributes::ALWAYS_INLINE, Flags::ALWAYS_INLINE),
    ]
    .into_iter()
    .filter_map(|(attribute, flag)| attributes.contains(attribute).then_some(flag))
    .collect()
}

/// The function attributes of one group, or of one function.
#[derive(Clone, Default)]
pub(crate) struct AttributeGroup {
    pub flags: FunctionAttributes,
    /// Whether denormal results of every type are flushed, and of `float` alone, which wins.
    pub flush_denormals: Option<bool>,
    pub flush_f32_denormals: Option<bool>,
    bounds: KernelMetadata,
}

impl AttributeGroup {
    pub fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.flush_denormals = other.flush_denormals.or(self.flush_denormals);
        self.flush_f32_denormals = other.flush_f32_denormals.or(self.flush_f32_denormals);
        override_bounds(&mut self.bounds, &other.bounds);
    }

    /// Takes in `"key"="value"`. What it says of the target goes straight to `context`.
    pub fn string(&mut self, key: &[u8], value: &str, context: &mut Context) -> Result<(), String> {
        let flushes = || Some(value.starts_with("preserve-sign"));
        match key {
            [b'n', b'v', b'v', b'm', b'.', name @ ..] => {
                match self.bounds.clone().with_attribute(&String::from_utf8_lossy(name), value) {
                    Ok(bounds) => self.bounds = bounds,
                    Err(Error::UnknownAttribute { .. }) => {}
                    Err(error) => return Err(error.to_string()),
                }
            }
            b"denormal-fp-math" => self.flush_denormals = flushes(),
            b"denormal-fp-math-f32" => self.flush_f32_denormals = flushes(),
            b"nvptx-f32ftz" if value == "true" => self.flush_f32_denormals = Some(true),
            b"unsafe-fp-math" if value == "true" => {
                self.flags |= FunctionAttributes::UNSAFE_FP_MATH
            }
            b"null-pointer-is-valid" if value == "true" => {
                self.flags |= FunctionAttributes::NULL_IS_VALID;
            }
            b"target-cpu" => context.sm = context.sm.or(value.parse().ok()),
            b"target-features" => context.ptx_version = context.ptx_version.max(ptx_version(value)),
            _ => {}
        }
        Ok(())
    }

    pub fn apply(&self, function: &mut Function) {
        function.attributes |= self.flags;
        if self.flush_f32_denormals.or(self.flush_denormals) == Some(true) {
            function.attributes |= FunctionAttributes::FLUSH_F32_DENORMALS;
        }
        override_bounds(&mut function.metadata, &self.bounds);
    }
}

fn override_bounds(bounds: &mut KernelMetadata, stated: &KernelMetadata) {
    if !stated.is_empty() {
        *bounds = std::mem::take(bounds).with_overrides(stated);
    }
}

/// The highest `+ptxNN` in a list of features.
fn ptx_version(features: &str) -> Option<PtxVersion> {
    let numbers =
        features.split(',').filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok());
    numbers.map(|number: u8| PtxVersion::new(number / 10, number % 10)).max()
}
