//! Prints a module as text that LLVM 22 accepts. This is for people and tests, so it is not fast.

mod debug;
mod instruction;
mod metadata;
mod spelling;

use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;
use ptxc_kernel_metadata::KernelMetadata;
use rustc_hash::FxHashMap;

use self::instruction::BodyPrinter;
use self::metadata::Metadata;
pub use self::spelling::TypeName;
use self::spelling::{Speller, list, quoted};
use crate::{
    AbiType, AddressSpace, DebugId, EntityRef, Extension, Function, FunctionAttributes, Handle,
    Initializer, Linkage, Module, ParameterFlags, SymbolId, SymbolKind, Type, Variable,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer {
            module: self,
            speller: Speller::new(&self.context),
            metadata: Metadata::new(&self.context),
            placed: self.context.debug.placed.iter().map(|&(node, id)| (id, node)).collect(),
            intrinsics: IndexMap::new(),
        };
        printer.print(f)
    }
}

struct Printer<'a> {
    module: &'a Module,
    speller: Speller<'a>,
    metadata: Metadata,
    /// The `!dbg` of each variable.
    placed: FxHashMap<SymbolId, DebugId>,
    /// The declaration of each intrinsic called so far, by name.
    intrinsics: IndexMap<String, String>,
}

impl Printer<'_> {
    fn print(mut self, f: &mut Formatter<'_>) -> fmt::Result {
        let context = &self.module.context;
        writeln!(f, "target datalayout = \"{}\"", context.types.layout())?;
        writeln!(f, "target triple = \"nvptx64-nvidia-cuda\"")?;
        for line in context.module_asm.lines() {
            writeln!(f, "module asm {}", quoted(line))?;
        }
        for (id, symbol) in &context.symbols {
            match &symbol.kind {
                SymbolKind::Variable(variable) => self.variable(f, id, variable)?,
                &SymbolKind::Alias { target, offset } => self.alias(f, id, target, offset)?,
                SymbolKind::Function(_) | SymbolKind::Removed => {}
            }
        }
        self.symbol_lists(f)?;
        for (id, symbol) in &context.symbols {
            if let Some(function) = symbol.as_function() {
                self.function(f, id, function)?;
            }
        }
        for declaration in self.intrinsics.values() {
            writeln!(f, "\n{declaration}")?;
        }
        self.metadata.finish(context, f)
    }

    /// The linkage and a space, or nothing where LLVM wants none.
    fn linkage(&self, id: SymbolId) -> String {
        let symbol = &self.module.context.symbols[id];
        let implied = self.module.is_defined(id) || symbol.as_function().is_some();
        match symbol.linkage {
            Linkage::External if implied => String::new(),
            linkage => format!("{} ", linkage.keyword()),
        }
    }

    fn variable(
        &mut self,
        f: &mut Formatter<'_>,
        id: SymbolId,
        variable: &Variable,
    ) -> fmt::Result {
        let name = self.speller.name(id);
        write!(f, "{name} = {}", self.linkage(id))?;
        if variable.space != AddressSpace::GENERIC {
            write!(f, "addrspace({}) ", variable.space.0)?;
        }
        if variable.externally_initialized {
            f.write_str("externally_initialized ")?;
        }
        let contents = match &variable.initializer {
            Some(initializer) => self.initializer(variable.ty, initializer),
            None => self.speller.ty(variable.ty).to_string(),
        };
        let kind = if variable.constant { "constant" } else { "global" };
        let debug = self.placed.get(&id).map(|node| format!(", !dbg !{}", node.index()));
        writeln!(f, "{kind} {contents}, align {}{}", variable.align, debug.unwrap_or_default())?;

        let handle = variable.handle.map(|handle| match handle {
            Handle::Texture => "texture",
            Handle::Surface => "surface",
            Handle::Sampler => "sampler",
        });
        for annotation in handle.into_iter().chain(variable.managed.then_some("managed")) {
            let ty = self.speller.ty(Type::ptr(variable.space));
            let node = self.metadata.node(format!("!{{{ty} {name}, !\"{annotation}\", i32 1}}"));
            self.metadata.annotations.push(node);
        }
        Ok(())
    }

    /// A type and a constant with the same memory image as `image`.
    fn initializer(&self, ty: Type, image: &Initializer) -> String {
        let size = self.module.context.types.size(ty);
        if image.is_zero() {
            return format!("{} zeroinitializer", self.speller.ty(ty));
        }
        if ty.is_scalar() && size <= 8 && image.relocations.is_empty() {
            return format!(
                "{} {}",
                self.speller.ty(ty),
                self.speller.scalar(ty, image.read(0, size))
            );
        }
        match &self.pieces(image, size)[..] {
            [(ty, constant)] => format!("{ty} {constant}"),
            pieces => {
                let types = list(pieces.iter().map(|(ty, _)| ty));
                let members = list(pieces.iter().map(|(ty, constant)| format!("{ty} {constant}")));
                format!("<{{ {types} }}> <{{ {members} }}>")
            }
        }
    }

    /// Cuts an image into typed strings, runs of zeros and addresses.
    fn pieces(&self, image: &Initializer, size: u64) -> Vec<(String, String)> {
        let types = &self.module.context.types;
        let data = |start: u64, end: u64| {
            let stored = image.bytes.get(start as usize..image.bytes.len().min(end as usize));
            let stored = stored.unwrap_or_default();
            let text =
                &stored[..stored.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
            let zeros = end - start - text.len() as u64;
            [(text.len() as u64, format!("c{}", quoted(text))), (zeros, "zeroinitializer".into())]
                .into_iter()
                .filter(|(length, _)| *length > 0)
                .map(|(length, constant)| (format!("[{length} x i8]"), constant))
        };
        let (mut pieces, mut done) = (Vec::new(), 0);
        for relocation in &image.relocations {
            pieces.extend(data(done, relocation.offset));
            let pointer = Type::ptr(relocation.space);
            let ty = self.speller.ty(pointer).to_string();
            let address =
                self.speller.address(relocation.symbol, relocation.addend, relocation.space);
            pieces.push(match u32::from(relocation.size) * 8 {
                bits if bits == types.bits(pointer) => (ty, address),
                bits => (format!("i{bits}"), format!("ptrtoint ({ty} {address} to i{bits})")),
            });
            done = relocation.offset + u64::from(relocation.size);
        }
        pieces.extend(data(done, size));
        pieces
    }

    fn alias(
        &self,
        f: &mut Formatter<'_>,
        id: SymbolId,
        target: SymbolId,
        offset: i64,
    ) -> fmt::Result {
        let context = &self.module.context;
        let space = context.symbol_space(target);
        let ty = if context.symbols[target].as_function().is_some() { "void ()" } else { "i8" };
        write!(f, "{} = {}alias {ty}, ", self.speller.name(id), self.linkage(id))?;
        if offset == 0 {
            write!(f, "{} ", self.speller.ty(Type::ptr(space)))?;
        }
        writeln!(f, "{}", self.speller.address(target, offset, space))
    }

    /// `llvm.used`, `llvm.global_ctors` and `llvm.global_dtors`.
    fn symbol_lists(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let context = &self.module.context;
        let pointer = |id| format!("ptr {}", self.speller.address(id, 0, AddressSpace::GENERIC));
        let used = context.symbols.iter().filter(|(_, symbol)| symbol.used);
        let structors = |entries: &[(u32, SymbolId)]| -> Vec<_> {
            let entry = |&(priority, id): &(u32, SymbolId)| {
                format!("{{ i32, ptr, ptr }} {{ i32 {priority}, {}, ptr null }}", pointer(id))
            };
            entries.iter().map(entry).collect()
        };
        for (name, ty, entries) in [
            ("used", "ptr", used.map(|(id, _)| pointer(id)).collect()),
            ("global_ctors", "{ i32, ptr, ptr }", structors(&context.constructors)),
            ("global_dtors", "{ i32, ptr, ptr }", structors(&context.destructors)),
        ] {
            if !entries.is_empty() {
                let (length, entries) = (entries.len(), list(&entries));
                writeln!(f, "@llvm.{name} = appending global [{length} x {ty}] [{entries}]")?;
            }
        }
        Ok(())
    }

    fn result(&self, abi: AbiType) -> String {
        format!("{} {}", abi_attributes(abi), self.speller.ty(abi.ty)).trim_start().to_owned()
    }

    fn parameter(&self, abi: AbiType) -> String {
        let by_value = abi
            .by_value
            .map(|object| format!(" byval({}) align {}", self.speller.ty(object.ty), object.align));
        format!(
            "{}{}{}",
            self.speller.ty(abi.ty),
            abi_attributes(abi),
            by_value.unwrap_or_default()
        )
    }

    fn function(
        &mut self,
        f: &mut Formatter<'_>,
        id: SymbolId,
        function: &Function,
    ) -> fmt::Result {
        let context = &self.module.context;
        let (signature, body) = (context.signature(function.signature), self.module.body(id));
        let mut parameters = Vec::new();
        for (index, &abi) in signature.parameters.iter().enumerate() {
            let name = body.map_or(String::new(), |_| format!(" %v{index}"));
            parameters.push(self.parameter(abi) + &parameter_facts(function, index, abi) + &name);
        }
        parameters.extend(signature.variadic_after.map(|_| "...".into()));
        write!(
            f,
            "\n{} {}{}{} {}({}){}{}",
            if body.is_some() { "define" } else { "declare" },
            self.linkage(id),
            if function.is_kernel() { "ptx_kernel " } else { "" },
            self.result(signature.result),
            self.speller.name(id),
            list(&parameters),
            function_attributes(function.attributes),
            launch_bounds(&function.metadata),
        )?;
        let Some(body) = body else { return writeln!(f) };
        if let Some(version) = context.ptx_version {
            write!(f, " \"target-features\"=\"+ptx{}{}\"", version.major(), version.minor())?;
        }
        let scopes = self.metadata.scopes(context, self.speller.name(id), body);
        if let Some(subprogram) = scopes.first() {
            write!(f, " !dbg !{}", subprogram.node())?;
        }
        writeln!(f, " {{")?;
        BodyPrinter::new(self, body).print(f, &scopes)?;
        writeln!(f, "}}")
    }
}

fn abi_attributes(abi: AbiType) -> String {
    let extension = match abi.extension {
        Extension::None => "",
        Extension::Zero => " zeroext",
        Extension::Sign => " signext",
    };
    abi.stack_align.map_or(extension.into(), |align| format!("{extension} alignstack({align})"))
}

fn parameter_facts(function: &Function, index: usize, abi: AbiType) -> String {
    let facts = function.parameter(index);
    let mut text: String = [
        (ParameterFlags::NO_ALIAS, " noalias"),
        (ParameterFlags::READ_ONLY, " readonly"),
        (ParameterFlags::NO_CAPTURE, " captures(none)"),
        (ParameterFlags::NON_NULL, " nonnull"),
        (ParameterFlags::GRID_CONSTANT, " \"nvvm.grid_constant\""),
    ]
    .into_iter()
    .filter_map(|(flag, keyword)| facts.flags.contains(flag).then_some(keyword))
    .collect();
    if facts.align.bytes() > 1 && abi.by_value.is_none() {
        text += &format!(" align {}", facts.align);
    }
    if facts.dereferenceable > 0 {
        text += &format!(" dereferenceable({})", facts.dereferenceable);
    }
    text
}

fn function_attributes(attributes: FunctionAttributes) -> String {
    use FunctionAttributes as A;
    let text: String = [
        (A::ALWAYS_INLINE, " alwaysinline"),
        (A::COLD, " cold"),
        (A::CONVERGENT, " convergent"),
        (A::INLINE_HINT, " inlinehint"),
        (A::NO_DUPLICATE, " noduplicate"),
        (A::NO_INLINE, " noinline"),
        (A::NO_RETURN, " noreturn"),
        (A::NULL_IS_VALID, " null_pointer_is_valid"),
        (A::OPT_NONE, " optnone"),
        (A::OPT_SIZE, " optsize"),
        (A::WILL_RETURN, " willreturn"),
        (A::FLUSH_F32_DENORMALS, " \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\""),
        (A::UNSAFE_FP_MATH, " \"unsafe-fp-math\"=\"true\""),
    ]
    .into_iter()
    .filter_map(|(attribute, keyword)| attributes.contains(attribute).then_some(keyword))
    .collect();
    let place = if attributes.contains(A::ARGUMENT_MEMORY_ONLY) { "argmem: " } else { "" };
    match (attributes.contains(A::NO_READS), attributes.contains(A::NO_WRITES)) {
        (true, true) => format!("{text} memory(none)"),
        (true, false) => format!("{text} memory({place}write)"),
        (false, true) => format!("{text} memory({place}read)"),
        (false, false) if place.is_empty() => text,
        (false, false) => format!("{text} memory({place}readwrite)"),
    }
}

fn launch_bounds(metadata: &KernelMetadata) -> String {
    let spell = |(name, value): (&str, String)| match &*value {
        "" => format!(" \"nvvm.{name}\""),
        _ => format!(" \"nvvm.{name}\"=\"{value}\""),
    };
    metadata.attributes().map(spell).collect()
}
