//! Declares a module's live symbols and files in PTX.

use ptxc_emitter::{self as ptx, StateSpace, StoredAddress};
use ptxc_intrinsics::TextureMode;
use ptxc_ir::{
    AddressSpace, Diagnostic, Function, FunctionAttributes, Handle, Initializer, Linkage, Module,
    Position, Refusal, SecondaryMap, Severity, SourceFile, SymbolId, SymbolKind, Type, Types,
    Variable, Workers,
};
use ptxc_kernel_metadata::{Features, Target};

use rustc_hash::FxHashMap;

use crate::constraint::{self, Constraint};
use crate::needs::Needs;
use crate::prepare::resolve_alias;
use crate::{Convention, Kernel, Options, abi};

/// Functions that the driver supplies to every module.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// A PTX module without function bodies, and how the IR's symbols map to it.
pub(crate) struct Declarations {
    pub module: ptx::Module,
    /// `None` for a symbol that the output does not need.
    pub symbols: SecondaryMap<SymbolId, Option<ptx::Symbol>>,
    /// By their index in the IR.
    pub files: Vec<ptx::File>,
    files_by_path: FxHashMap<String, ptx::File>,
    /// Of each piece of inline assembly.
    pub constraints: Vec<Vec<Constraint>>,
    pub needs: Needs,
    convention: Convention,
    pub kernels: Vec<(SymbolId, Kernel)>,
    pub undefined: Vec<String>,
    pub renamed: Vec<(String, String)>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Declarations {
    pub fn new(
        source: &Module,
        &Options { target, convention, .. }: &Options,
        workers: Workers,
        diagnostics: Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let context = &source.context;
        let mut this = Self {
            module: ptx::Module::new(target),
            files: Vec::new(),
            files_by_path: FxHashMap::default(),
            symbols: SecondaryMap::new(),
            constraints: (context.all_asm())
                .map(|asm| constraint::spellings(&asm.constraints).map(Constraint::new).collect())
                .collect(),
            needs: Needs::new(target),
            convention,
            kernels: Vec::new(),
            undefined: Vec::new(),
            renamed: Vec::new(),
            diagnostics,
        };
        this.files = context.files.iter().map(|file| this.file(file)).collect();
        if !context.module_asm.is_empty() {
            this.needs.note_assembly();
            let added = this.module.assembly(context.module_asm.trim_end());
            added.map_err(|error| Diagnostic::error(Position::UNKNOWN, refusal(error)))?;
        }

        let mut live: Vec<_> = source.live_symbols(workers).iter().collect();
        // Symbols whose names others rely on choose first. An alias follows what it stands for.
        live.sort_by_cached_key(|&id| {
            let symbol = &context.symbols[id];
            let is_alias = matches!(symbol.kind, SymbolKind::Alias { .. });
            (is_alias, !(is_visible(symbol) && ptx::is_identifier(&symbol.name)))
        });
        for step in [Self::declare, Self::initialize] {
            for &id in &live {
                let position = context.symbols[id].position;
                step(&mut this, source, id)
                    .map_err(|message| Diagnostic::error(position, message))?;
            }
        }
        Ok(this)
    }

    pub fn file(&mut self, file: &SourceFile) -> ptx::File {
        *self.files_by_path.entry(path(file)).or_insert_with_key(|path| self.module.file(path))
    }

    fn declare(&mut self, source: &Module, id: SymbolId) -> Result<(), Refusal> {
        let symbol = &source.context.symbols[id];
        let shown = symbol.name.escape_debug();
        let linkage = linkage(source, id);
        let declared = match &symbol.kind {
            SymbolKind::Function(function) if function.is_kernel() => {
                self.kernel(source, id, function)
            }
            SymbolKind::Function(function) => Ok(self.device_function(source, id, function)),
            SymbolKind::Variable(variable) => self.variable(source, id, variable),
            SymbolKind::Alias { .. } if !source.is_root(id) => return Ok(()),
            &SymbolKind::Alias { target, offset } => match self.symbols[target] {
                Some(function) if offset == 0 && source.body(target).is_some() => {
                    self.needs.uses(Features::ALIAS);
                    self.module.declare_alias(&symbol.name, linkage, function).map_err(refusal)
                }
                _ => {
                    let message =
                        format!("`@{shown}` is not exported: PTX has aliases only of functions");
                    self.diagnostics.push(Diagnostic::warning(symbol.position, message));
                    return Ok(());
                }
            },
            SymbolKind::Removed => Err(Refusal::unsupported("it is used, but has no place in PTX")),
        };
        let declared =
            declared.map_err(|problem| problem.within(format!("cannot compile `@{shown}`")))?;
        self.symbols[id] = Some(declared);

        let name = self.module.name(declared).unwrap_or_default();
        if is_visible(symbol) && name != symbol.name {
            let message =
                format!("`@{shown}` is named `{name}` in the PTX, which cannot take its own name");
            self.diagnostics.push(Diagnostic::warning(symbol.position, message));
            self.renamed.push((symbol.name.clone(), name.to_owned()));
        }
        let is_dynamic_shared = source.context.symbol_space(id) == AddressSpace::SHARED;
        if linkage == ptx::Linkage::Extern
            && !is_dynamic_shared
            && !DRIVER_FUNCTIONS.contains(&name)
        {
            self.undefined.push(name.to_owned());
        }
        Ok(())
    }

    fn kernel(
        &mut self,
        source: &Module,
        id: SymbolId,
        function: &Function,
    ) -> Result<ptx::Symbol, Refusal> {
        let (context, symbol) = (&source.context, &source.context.symbols[id]);
        let signature = context.signature(function.signature);
        if signature.result.ty != Type::VOID || signature.variadic_after.is_some() {
            return Err("a kernel returns `void` and takes a fixed number of arguments".into());
        }
        let parameters: Vec<_> = (signature.parameters.iter().enumerate())
            .map(|(index, &abi)| {
                (abi, abi::kernel_parameter(&context.types, abi, function.parameter(index).align))
            })
            .collect();
        let declared = parameters.iter().map(|&(_, parameter)| parameter);
        self.check_parameter_bytes(declared.clone())?;
        let kernel = (self.module.declare_kernel(
            &symbol.name,
            linkage(source, id),
            declared,
            &function.metadata,
        ))
        .map_err(refusal)?;

        if let (Some(name), Some(bounds)) =
            (self.module.name(kernel), self.module.launch_bounds(kernel))
            && source.is_defined(id)
        {
            self.needs.require(bounds.requirement(), "a launch bound")?;
            self.diagnostics.extend(bounds.notes().iter().map(|note| {
                let severity = if note.is_warning() { Severity::Warning } else { Severity::Note };
                Diagnostic::new(severity, symbol.position, format!("in kernel `{name}`, {note}"))
            }));
            let (source_name, name, bounds) =
                (symbol.name.clone(), name.to_owned(), bounds.clone());
            self.kernels.push((
                id,
                Kernel { source_name, name, parameters, bounds, has_bounded_stack: true },
            ));
        }
        Ok(kernel)
    }

    fn check_parameter_bytes(
        &mut self,
        parameters: impl Iterator<Item = ptx::Parameter>,
    ) -> Result<(), Refusal> {
        let target = self.module.target();
        let bytes =
            parameters.fold(0u64, |end, each| end.next_multiple_of(each.align()) + each.size());
        let limit = target.max_kernel_parameter_bytes();
        if bytes > limit.into() {
            return Err(Refusal::limit(format!(
                "its parameters take {bytes} bytes, and {target} allows {limit}; pass a pointer"
            )));
        }
        let oldest =
            target.sm().lowest_ptx().and_then(|version| Target::new(target.sm(), version).ok());
        if oldest.is_some_and(|oldest| bytes > oldest.max_kernel_parameter_bytes().into()) {
            self.needs.uses(Features::LARGE_KERNEL_PARAMETERS);
        }
        Ok(())
    }

    fn device_function(
        &mut self,
        source: &Module,
        id: SymbolId,
        function: &Function,
    ) -> ptx::Symbol {
        let (context, symbol) = (&source.context, &source.context.symbols[id]);
        if !function.metadata.is_empty() {
            let message = format!(
                "`@{}` is not a kernel, so its launch bounds are left out",
                symbol.name.escape_debug()
            );
            self.diagnostics.push(Diagnostic::warning(symbol.position, message));
        }
        let mut signature = abi::device_signature(
            &context.types,
            self.convention,
            context.signature(function.signature),
        );
        if function.attributes.contains(FunctionAttributes::NO_RETURN)
            && self.needs.uses(Features::NORETURN)
        {
            signature = signature.never_returning();
        }
        self.module.declare_function(&symbol.name, linkage(source, id), signature)
    }

    fn variable(
        &mut self,
        source: &Module,
        id: SymbolId,
        variable: &Variable,
    ) -> Result<ptx::Symbol, Refusal> {
        let space = match variable.space {
            AddressSpace::GENERIC | AddressSpace::GLOBAL => StateSpace::Global,
            AddressSpace::SHARED => StateSpace::Shared,
            AddressSpace::CONSTANT => StateSpace::Const,
            other => {
                return Err(Refusal::unsupported(format!(
                    "PTX has variables in address spaces 0, 1, 3 and 4, not in {}",
                    other.0
                )));
            }
        };
        let mut declaration = match variable.handle {
            Some(Handle::Texture) => ptx::Variable::scalar(StateSpace::Global, ptx::Type::TexRef),
            Some(Handle::Surface) => ptx::Variable::scalar(StateSpace::Global, ptx::Type::SurfRef),
            Some(Handle::Sampler) => {
                self.needs.note_texture_mode(TextureMode::Independent);
                ptx::Variable::scalar(StateSpace::Global, ptx::Type::SamplerRef)
            }
            None => self.storage(&source.context.types, space, variable)?,
        };
        if variable.managed && space == StateSpace::Global {
            self.needs.require(Features::MANAGED_VARIABLES.requirement(), "managed memory")?;
            declaration = declaration.with_managed(true);
        }
        let linkage = match linkage(source, id) {
            ptx::Linkage::Common
                if space != StateSpace::Global || !self.needs.uses(Features::COMMON_LINKAGE) =>
            {
                ptx::Linkage::Weak
            }
            linkage => linkage,
        };
        Ok(self.module.declare_variable(&source.context.symbols[id].name, linkage, declaration))
    }

    /// Picks the element type that can spell the variable's contents.
    fn storage(
        &mut self,
        types: &Types,
        space: StateSpace,
        variable: &Variable,
    ) -> Result<ptx::Variable, Refusal> {
        let size = types.size(variable.ty);
        let addresses = variable.initializer.as_ref().map_or(&[][..], |image| &image.relocations);
        let in_whole_words =
            addresses.iter().all(|address| address.size == 8 && address.offset % 8 == 0);
        let (declaration, element_size) =
            if addresses.is_empty() && !(variable.ty.is_scalar() && size <= 8) {
                (ptx::Variable::array(space, ptx::Type::B8, size), 1)
            } else if in_whole_words && variable.ty.is_scalar() && size <= 8 {
                (ptx::Variable::scalar(space, abi::scalar_type(types, variable.ty)), size)
            } else if in_whole_words && size.is_multiple_of(8) {
                (ptx::Variable::array(space, ptx::Type::U64, size / 8), 8)
            } else {
                let what = "an address that is not a whole, aligned word of an initialiser";
                self.needs.require(Features::INITIALIZER_MASKS.requirement(), what)?;
                (ptx::Variable::array(space, ptx::Type::U8, size), 1)
            };
        Ok(declaration.with_align(variable.align.bytes().max(element_size)))
    }

    fn initialize(&mut self, source: &Module, id: SymbolId) -> Result<(), Refusal> {
        let variable =
            source.context.symbols[id].as_variable().filter(|variable| variable.handle.is_none());
        let image = variable.and_then(|variable| variable.initializer.as_ref());
        let (Some(symbol), Some(image)) =
            (self.symbols[id], image.filter(|image| !image.is_zero()))
        else {
            return Ok(());
        };
        let addresses = self.stored_addresses(source, image).ok_or_else(|| {
            let name = source.context.symbols[id].name.escape_debug();
            Refusal::unsupported(format!(
                "the initialiser of `@{name}` casts an address to a space that it is not in"
            ))
        })?;
        self.module.initialize(symbol, &image.bytes[..], addresses).map_err(refusal)
    }

    fn stored_addresses(&self, source: &Module, image: &Initializer) -> Option<Vec<StoredAddress>> {
        let stored = image.relocations.iter().map(|relocation| {
            let (target, offset) = resolve_alias(&source.context.symbols, relocation.symbol);
            let generic = relocation.space == AddressSpace::GENERIC;
            let address =
                StoredAddress::new(relocation.offset, relocation.size, self.symbols[target]?)
                    .with_addend(relocation.addend.wrapping_add(offset))
                    .with_generic(generic);
            (generic || relocation.space == home_space(&source.context.symbols[target]))
                .then_some(address)
        });
        stored.collect()
    }
}

/// The address space that a symbol's PTX name is an address in.
pub(crate) fn home_space(symbol: &ptxc_ir::Symbol) -> AddressSpace {
    match symbol.as_variable() {
        Some(variable) if variable.handle.is_some() => variable.space,
        Some(variable) if variable.space == AddressSpace::GENERIC => AddressSpace::GLOBAL,
        Some(variable) => variable.space,
        None => AddressSpace::GENERIC,
    }
}

/// Whether anything outside the module finds the symbol by name.
fn is_visible(symbol: &ptxc_ir::Symbol) -> bool {
    symbol.linkage != Linkage::Internal || symbol.is_kernel()
}

fn linkage(source: &Module, id: SymbolId) -> ptx::Linkage {
    match source.context.symbols[id].linkage {
        _ if !source.is_defined(id) => ptx::Linkage::Extern,
        Linkage::External => ptx::Linkage::Visible,
        Linkage::Internal => ptx::Linkage::Internal,
        Linkage::Common => ptx::Linkage::Common,
        _ => ptx::Linkage::Weak,
    }
}

/// The file may be on another system, so this does not go through `std::path`.
fn path(file: &SourceFile) -> String {
    let is_absolute = file.name.starts_with(['/', '\\']) || file.name.get(1..2) == Some(":");
    if is_absolute || file.directory.is_empty() {
        return file.name.clone();
    }
    format!("{}/{}", file.directory.trim_end_matches('/'), file.name)
}

/// Contradictory bounds and malformed assembly are the input's fault; the rest is what PTX lacks.
pub(crate) fn refusal(error: ptx::Error) -> Refusal {
    use ptxc_kernel_metadata::Error::UnsupportedDirective;
    match &error {
        ptx::Error::LaunchBounds(UnsupportedDirective { .. }) => {
            Refusal::unsupported(error.to_string())
        }
        ptx::Error::LaunchBounds(_) | ptx::Error::AssemblyOperand { .. } => {
            error.to_string().into()
        }
        _ => Refusal::unsupported(error.to_string()),
    }
}
