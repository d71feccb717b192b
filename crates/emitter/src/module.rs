//! A PTX module: its target, symbols and files.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

use ptxc_kernel_metadata::{Features, KernelMetadata, Resolved, Target};

use crate::assembly::clean_comments;
use crate::check::{self, Need};
use crate::names::Names;
use crate::{
    Body, Error, Linkage, Parameter, Signature, StateSpace, StoredAddress, Type, Variable, print,
};

/// A function or variable of one [`Module`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbol {
    index: u32,
    module: u32,
}

/// Tells modules apart. It is kept out of hashes and of all that is printed, so no output depends on it.
static MODULES_MADE: AtomicU32 = AtomicU32::new(0);

impl Symbol {
    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.index as usize
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Symbol").field(&self.index).finish()
    }
}

/// A source file of one [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct File(pub(crate) u32);

impl File {
    /// The number that `.file` gives it, and that DWARF knows it by.
    pub const fn number(self) -> u32 {
        self.0
    }
}

/// A function's body as text, from [`Module::render`].
#[derive(Clone, Debug)]
pub struct Definition {
    pub(crate) function: Symbol,
    pub(crate) text: String,
    /// Where the directives go, which depend on the target that is printed.
    pub(crate) header_length: usize,
    pub(crate) needs: Vec<Need>,
    /// The functions that the text names.
    pub(crate) references: Vec<Symbol>,
    pub(crate) inlined_functions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub linkage: Linkage,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Function(Signature, Option<Box<Kernel>>),
    Alias(Signature, Symbol),
    Variable(Variable, Contents),
}

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub metadata: KernelMetadata,
    pub resolved: Resolved,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub bytes: Vec<u8>,
    pub addresses: Vec<StoredAddress>,
}

/// A PTX module. [`Module::to_ptx`] checks and prints it; its [`Display`](fmt::Display) only prints.
///
/// A symbol keeps the name it asks for if that [is an identifier](crate::is_identifier) and still
/// free, so declare first those whose names matter.
#[derive(Clone, Debug)]
pub struct Module {
    /// A clone keeps it, so that the symbols declared so far serve both.
    identity: u32,
    pub(crate) target: Target,
    pub(crate) names: Names,
    pub(crate) entries: Vec<Entry>,
    pub(crate) definitions: Vec<Definition>,
    pub(crate) files: Vec<String>,
    pub(crate) assembly: String,
    pub(crate) independent_samplers: bool,
    pub(crate) debug_sections: String,
    pub(crate) is_debug: bool,
}

impl Module {
    /// An empty module.
    pub fn new(target: Target) -> Self {
        Self {
            identity: MODULES_MADE.fetch_add(1, Ordering::Relaxed),
            target,
            names: Names::default(),
            entries: Vec::new(),
            definitions: Vec::new(),
            files: Vec::new(),
            assembly: String::new(),
            independent_samplers: false,
            debug_sections: String::new(),
            is_debug: false,
        }
    }

    /// The target in the module's header.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Changes the header, for example to the lowest PTX version that the code turned out to need.
    /// Launch bounds are resolved again. If the new target cannot take them, or lacks something that
    /// was rendered, [`to_ptx`](Self::to_ptx) says so.
    pub fn set_target(&mut self, target: Target) {
        self.target = target;
        for entry in &mut self.entries {
            if let Kind::Function(_, Some(kernel)) = &mut entry.kind
                && let Ok(resolved) = kernel.metadata.resolve(target)
            {
                kernel.resolved = resolved;
            }
        }
    }

    /// Makes samplers objects of their own instead of parts of textures: `texmode_independent`.
    pub fn use_independent_samplers(&mut self) {
        self.independent_samplers = true;
    }

    fn declare(&mut self, name: &str, linkage: Linkage, kind: Kind) -> Symbol {
        self.entries.push(Entry { name: self.names.claim(name), linkage, kind });
        Symbol { index: self.entries.len() as u32 - 1, module: self.identity }
    }

    /// Declares a kernel, with those of its launch bounds that the target can take.
    pub fn declare_kernel(
        &mut self,
        name: &str,
        linkage: Linkage,
        parameters: impl IntoIterator<Item = Parameter>,
        metadata: &KernelMetadata,
    ) -> Result<Symbol, Error> {
        let kernel =
            Kernel { resolved: metadata.resolve(self.target)?, metadata: metadata.clone() };
        let kind = Kind::Function(Signature::new(parameters, None), Some(Box::new(kernel)));
        Ok(self.declare(name, linkage, kind))
    }

    /// Declares a device function.
    pub fn declare_function(
        &mut self,
        name: &str,
        linkage: Linkage,
        signature: Signature,
    ) -> Symbol {
        self.declare(name, linkage, Kind::Function(signature, None))
    }

    /// Declares another name for a device function that this module defines and that is not weak.
    pub fn declare_alias(
        &mut self,
        name: &str,
        linkage: Linkage,
        function: Symbol,
    ) -> Result<Symbol, Error> {
        match self.entry(function)? {
            Entry {
                kind: Kind::Function(signature, None),
                linkage: Linkage::Internal | Linkage::Visible,
                ..
            } if self.target.has(Features::ALIAS) => {
                Ok(self.declare(name, linkage, Kind::Alias(signature.clone(), function)))
            }
            _ => {
                Err(Error::Misuse("`.alias` needs PTX 6.3 and a device function that is not weak"))
            }
        }
    }

    /// Declares a variable.
    pub fn declare_variable(&mut self, name: &str, linkage: Linkage, variable: Variable) -> Symbol {
        self.declare(name, linkage, Kind::Variable(variable, Contents::default()))
    }

    /// Gives a variable its leading little-endian `bytes`, with `addresses` in order of offset laid
    /// over them. Variables may point at each other in a cycle, but PTX can declare only a visible
    /// one ahead, so an internal variable that closes a cycle is printed as visible.
    pub fn initialize(
        &mut self,
        symbol: Symbol,
        bytes: impl Into<Vec<u8>>,
        addresses: impl Into<Vec<StoredAddress>>,
    ) -> Result<(), Error> {
        let contents = Contents { bytes: bytes.into(), addresses: addresses.into() };
        let entry = self.entry(symbol)?;
        let Kind::Variable(variable, _) = entry.kind else {
            return Err(Error::Misuse("only a variable can be initialised"));
        };
        self.check_contents(variable, entry.linkage, &contents)
            .map_err(|problem| Error::Initializer { variable: entry.name.clone(), problem })?;
        self.entries[symbol.index()].kind = Kind::Variable(variable, contents);
        Ok(())
    }

    fn check_contents(
        &self,
        variable: Variable,
        linkage: Linkage,
        contents: &Contents,
    ) -> Result<(), &'static str> {
        let holds_data = |space| matches!(space, StateSpace::Global | StateSpace::Const);
        let element = u64::from(variable.element.size());
        let size = element.saturating_mul(variable.length.unwrap_or(1));
        if !holds_data(variable.space) || linkage == Linkage::Extern || !(1..=8).contains(&element)
        {
            return Err("cannot be kept: only a definition in global or constant memory has one");
        }
        let mut end = 0;
        for address in &contents.addresses {
            let fills_element = address.size == element && address.offset % element == 0;
            if address.offset < end
                || address.size > 8
                || !(fills_element || variable.element == Type::U8)
            {
                return Err("holds an address that does not fit the variable's elements");
            }
            end = address.offset.saturating_add(address.size);
            match self.find(address.symbol).map(|entry| &entry.kind) {
                Some(Kind::Variable(target, _)) if holds_data(target.space) => {}
                Some(Kind::Function(..) | Kind::Alias(..)) if address.addend == 0 => {}
                _ => return Err("holds an address that is only known at run time"),
            }
        }
        if end.max(contents.bytes.len() as u64) > size {
            Err("is larger than the variable")
        } else {
            Ok(())
        }
    }

    /// Adds a source file for [`Body::location`]: `.file`.
    pub fn file(&mut self, path: &str) -> File {
        self.files.push(path.to_owned());
        File(self.files.len() as u32)
    }

    /// Adds lines of PTX at module scope, ahead of all declarations.
    pub fn assembly(&mut self, text: &str) -> Result<(), Error> {
        self.assembly += &clean_comments(text)?;
        self.assembly.push('\n');
        Ok(())
    }

    /// Checks `body` against the rules of PTX and the module's target, and prints it as that of
    /// `function`. This only reads the module, so threads can share it.
    ///
    /// # Errors
    /// [`Error::Statement`] names the first statement that is wrong, and the rule that it breaks.
    /// Of assembly text, only the operands' existence is checked.
    pub fn render(&self, function: Symbol, body: &Body) -> Result<Definition, Error> {
        let needs = check::function(self, function, body)?;
        Ok(Definition { needs, ..print::function(self, function, body)? })
    }

    /// For ptxc's own code generator, whose tests make the check.
    #[doc(hidden)]
    pub fn render_unchecked(&self, function: Symbol, body: &Body) -> Result<Definition, Error> {
        print::function(self, function, body)
    }

    /// Adds a function's definition, after those added so far.
    pub fn define(&mut self, definition: Definition) {
        self.definitions.push(definition);
    }

    /// The PTX text.
    ///
    /// # Errors
    /// If a declaration breaks a rule of PTX, a function is defined twice or not at all, or
    /// [`set_target`](Self::set_target) has taken away something that the module needs.
    pub fn to_ptx(&self) -> Result<String, Error> {
        check::module(self)?;
        Ok(self.to_ptx_unchecked())
    }

    /// For ptxc's own code generator, whose tests make the check.
    #[doc(hidden)]
    pub fn to_ptx_unchecked(&self) -> String {
        let code: usize = self.definitions.iter().map(|definition| definition.text.len()).sum();
        // With room for the declarations, in most modules.
        let mut text = String::with_capacity(code + code / 8);
        _ = write!(text, "{self}");
        text
    }

    /// The name that a symbol has in the PTX; `None` for a symbol of another module.
    pub fn name(&self, symbol: Symbol) -> Option<&str> {
        Some(&self.find(symbol)?.name)
    }

    /// A kernel's directives, and the notes on what was left out.
    pub fn launch_bounds(&self, kernel: Symbol) -> Option<&Resolved> {
        match &self.find(kernel)?.kind {
            Kind::Function(_, Some(kernel)) => Some(&kernel.resolved),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn find(&self, symbol: Symbol) -> Option<&Entry> {
        self.entries.get(symbol.index()).filter(|_| symbol.module == self.identity)
    }

    pub(crate) fn entry(&self, symbol: Symbol) -> Result<&Entry, Error> {
        self.find(symbol).ok_or(Error::Misuse("a symbol belongs to another module"))
    }
}
