//! What a module says about its symbols from the outside: annotations, LLVM's special variables
//! and chains of aliases.

use ptxc_ir::{
    Align, Context, Function, FunctionAttributes, Handle, Initializer, Linkage, ParameterFlags,
    Refusal, Signature, SymbolId, SymbolKind, Type, Variable, limits,
};
use ptxc_kernel_metadata::Axis;

/// The number of the `ptx_kernel` calling convention.
pub(crate) const KERNEL_CONVENTION: u32 = 71;

pub(crate) const NO_APPENDING: Refusal =
    Refusal::always_unsupported("PTX has no `appending` linkage");
pub(crate) const NO_IFUNC: Refusal =
    Refusal::always_unsupported("`ifunc` needs a dynamic loader, which GPUs lack");
pub(crate) const NO_THREAD_LOCAL: Refusal =
    Refusal::always_unsupported("PTX has no thread-local variables");
pub(crate) const NO_PREFIX_DATA: Refusal =
    Refusal::always_unsupported("PTX cannot place data beside a function's code");
pub(crate) const NOT_AN_ALIASEE: &str = "an alias must stand for a symbol plus an offset";

pub(crate) fn linkage(keyword: &[u8]) -> Option<Linkage> {
    Some(match keyword {
        b"external" => Linkage::External,
        b"internal" | b"private" => Linkage::Internal,
        b"weak" => Linkage::Weak,
        b"weak_odr" => Linkage::WeakOdr,
        b"linkonce" => Linkage::LinkOnce,
        b"linkonce_odr" => Linkage::LinkOnceOdr,
        b"common" => Linkage::Common,
        b"available_externally" => Linkage::AvailableExternally,
        b"extern_weak" => Linkage::ExternWeak,
        _ => return None,
    })
}

/// A name as text. One that is not UTF-8 is escaped, so that different names stay different.
pub(crate) fn symbol_name(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), str::to_owned)
}

/// Applies one key and value of `!nvvm.annotations`. Unknown keys are ignored.
pub(crate) fn annotate(
    context: &mut Context,
    id: SymbolId,
    key: &[u8],
    value: u64,
) -> Result<(), String> {
    let value = u32::try_from(value).map_err(|_| format!("the annotation {value} is too large"));
    match (&mut context.symbols[id].kind, key) {
        (SymbolKind::Variable(variable), b"texture") => variable.handle = Some(Handle::Texture),
        (SymbolKind::Variable(variable), b"surface") => variable.handle = Some(Handle::Surface),
        (SymbolKind::Variable(variable), b"sampler") => variable.handle = Some(Handle::Sampler),
        (SymbolKind::Variable(variable), b"managed") => variable.managed = value? != 0,
        (SymbolKind::Function(function), b"align") => {
            let signature = function.signature;
            let mut signature = context.signature(signature).clone();
            set_stack_align(&mut signature, value?)?;
            let signature = context.intern_signature(&signature);
            if let Some(function) = context.symbols[id].as_function_mut() {
                function.signature = signature;
            }
        }
        (SymbolKind::Function(function), _) => annotate_function(function, key, value)?,
        _ => {}
    }
    Ok(())
}

fn annotate_function(
    function: &mut Function,
    key: &[u8],
    value: Result<u32, String>,
) -> Result<(), String> {
    let metadata = function.metadata.clone();
    let (stem, axis) = match key {
        [stem @ .., b'x'] => (stem, Axis::X),
        [stem @ .., b'y'] => (stem, Axis::Y),
        [stem @ .., b'z'] => (stem, Axis::Z),
        _ => (&[][..], Axis::X),
    };
    match (key, stem) {
        (b"kernel", _) if value != Ok(0) => function.attributes |= FunctionAttributes::KERNEL,
        (b"grid_constant", _) => {
            let parameter = function.parameters.get_mut((value? as usize).wrapping_sub(1));
            parameter.ok_or(NO_SUCH_PARAMETER)?.flags |= ParameterFlags::GRID_CONSTANT;
        }
        (b"minctasm", _) => function.metadata = metadata.with_minnctapersm(value?),
        (b"maxnreg", _) => function.metadata = metadata.with_maxnreg(value?),
        (b"maxclusterrank" | b"cluster_max_blocks", _) => {
            function.metadata = metadata.with_maxclusterrank(value?);
        }
        (_, b"reqntid") => function.metadata = metadata.with_reqntid_axis(axis, value?),
        (_, b"maxntid") => function.metadata = metadata.with_maxntid_axis(axis, value?),
        (_, b"cluster_dim_") => function.metadata = metadata.with_cluster_dim_axis(axis, value?),
        _ => {}
    }
    Ok(())
}

const NO_SUCH_PARAMETER: &str = "the annotation names a parameter that the function lacks";

/// Applies an entry of an `align` annotation or of `!callalign`: the alignment in the low half,
/// and in the high half 0 for the result or a parameter's number from 1.
pub(crate) fn set_stack_align(signature: &mut Signature, entry: u32) -> Result<(), String> {
    let target = match entry as usize >> 16 {
        0 => &mut signature.result,
        number => signature.parameters.get_mut(number - 1).ok_or(NO_SUCH_PARAMETER)?,
    };
    let align = Align::new((entry & 0xffff).into());
    target.stack_align = Some(align.ok_or("the alignment is not a power of two")?);
    Ok(())
}

/// What the symbol `id` becomes. A variable called `llvm.*` is not memory of the program.
pub(crate) fn define_variable(
    context: &mut Context,
    id: SymbolId,
    variable: Variable,
) -> SymbolKind {
    if !context.symbols[id].name.starts_with("llvm.") {
        return SymbolKind::Variable(variable);
    }
    let name = context.symbols[id].name.clone();
    special_variable(context, &name, variable.ty, &variable.initializer.unwrap_or_default());
    SymbolKind::Removed
}

fn special_variable(context: &mut Context, name: &str, ty: Type, image: &Initializer) {
    let stride = context.types.member(ty, 0).map_or(1, |(entry, _)| context.types.size(entry));
    // Each entry is a priority, a function and, unused here, associated data.
    let structors = (image.relocations.iter())
        .filter(|relocation| relocation.offset.checked_rem(stride) == Some(8))
        .map(|function| (image.read(function.offset - 8, 4) as u32, function.symbol));
    match name {
        "llvm.global_ctors" => context.constructors.extend(structors),
        "llvm.global_dtors" => context.destructors.extend(structors),
        "llvm.used" | "llvm.compiler.used" => {
            for relocation in &image.relocations {
                context.symbols[relocation.symbol].used = true;
            }
        }
        _ => {}
    }
}

/// Points an alias at the function or variable that its chain of aliases ends in.
pub(crate) fn resolve_alias(context: &mut Context, alias: SymbolId) -> Result<(), Refusal> {
    let (mut target, mut offset) = (alias, 0i64);
    for _ in 0..=limits::NESTING {
        let SymbolKind::Alias { target: next, offset: step } = context.symbols[target].kind else {
            if target != alias {
                context.symbols[alias].kind = SymbolKind::Alias { target, offset };
            }
            return Ok(());
        };
        (target, offset) = (next, offset.wrapping_add(step));
    }
    Err(Refusal::limit(format!(
        "aliases form a cycle, or a chain past the limit of {}",
        limits::NESTING
    )))
}
