//! Debug information. Its nodes keep LLVM's kinds and fields, and are read only for a debug build.

mod expression;
mod scopes;

use cranelift_entity::{EntityRef, PrimaryMap};
pub use expression::{Expression, Step};
pub use scopes::{InlinedCall, SourceFunction, SourceScope, SourceScopes};

use crate::{DebugId, SymbolId};

/// An enum whose variants LLVM's text spells.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant),*
        }

        impl $name {
            /// LLVM's spelling.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            /// The variant that LLVM spells so.
            #[inline]
            pub fn named(word: &[u8]) -> Option<Self> {
                $(if word == $word.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

spelled! {
    /// The kinds of node that are kept.
    Kind {
        Location = "DILocation", BlockFile = "DILexicalBlockFile", Block = "DILexicalBlock",
        Subprogram = "DISubprogram", File = "DIFile", Unit = "DICompileUnit",
        Namespace = "DINamespace", Import = "DIImportedEntity",
        BasicType = "DIBasicType", DerivedType = "DIDerivedType", CompositeType = "DICompositeType",
        SubroutineType = "DISubroutineType", Subrange = "DISubrange", Enumerator = "DIEnumerator",
        TypeParameter = "DITemplateTypeParameter", ValueParameter = "DITemplateValueParameter",
        Local = "DILocalVariable", Global = "DIGlobalVariable",
        PlacedGlobal = "DIGlobalVariableExpression", Expression = "DIExpression",
    }
}

spelled! {
    /// The fields that are kept. The first are those of a location, which is read most often.
    Field {
        Line = "line", Column = "column", Scope = "scope", InlinedAt = "inlinedAt",
        File = "file", Name = "name", LinkageName = "linkageName", ScopeLine = "scopeLine",
        Filename = "filename", Directory = "directory",
        Language = "language", Producer = "producer", EmissionKind = "emissionKind",
        Enums = "enums", RetainedTypes = "retainedTypes", Globals = "globals", Imports = "imports",
        Tag = "tag", Type = "type", BaseType = "baseType", Size = "size", Offset = "offset",
        Encoding = "encoding", Flags = "flags", ExtraData = "extraData",
        AddressClass = "dwarfAddressSpace", Elements = "elements", Types = "types",
        TemplateParameters = "templateParams", Discriminator = "discriminator",
        SubprogramFlags = "spFlags", VirtualIndex = "virtualIndex", Unit = "unit",
        Declaration = "declaration", RetainedNodes = "retainedNodes", Entity = "entity",
        Count = "count", LowerBound = "lowerBound", Value = "value", Argument = "arg",
        IsUnsigned = "isUnsigned", IsLocal = "isLocal", IsDefinition = "isDefinition",
        ExportSymbols = "exportSymbols", Variable = "var", Expression = "expr",
    }
}

/// The bits of [`Field::Flags`] that are kept, with their names after `DIFlag`.
#[expect(missing_docs, reason = "they are LLVM's")]
pub mod flags {
    pub const ACCESS: u64 = 3;
    pub const DECLARATION: u64 = 1 << 2;
    pub const VIRTUAL: u64 = 1 << 5;
    pub const ARTIFICIAL: u64 = 1 << 6;
    pub const PROTOTYPED: u64 = 1 << 8;
    pub const VECTOR: u64 = 1 << 11;
    pub const STATIC_MEMBER: u64 = 1 << 12;
    pub const BIT_FIELD: u64 = 1 << 19;
    pub const BY_VALUE: u64 = 1 << 22;
    pub const BY_REFERENCE: u64 = 1 << 23;
    pub const ENUM_CLASS: u64 = 1 << 24;
    pub const NAMES: &[(&str, u64)] = &[
        ("Private", 1),
        ("Protected", 2),
        ("Public", 3),
        ("FwdDecl", DECLARATION),
        ("Virtual", VIRTUAL),
        ("Artificial", ARTIFICIAL),
        ("Prototyped", PROTOTYPED),
        ("Vector", VECTOR),
        ("StaticMember", STATIC_MEMBER),
        ("BitField", BIT_FIELD),
        ("TypePassByValue", BY_VALUE),
        ("TypePassByReference", BY_REFERENCE),
        ("EnumClass", ENUM_CLASS),
    ];
}

/// The same for [`Field::SubprogramFlags`], after `DISPFlag`.
#[expect(missing_docs, reason = "they are LLVM's")]
pub mod subprogram_flags {
    pub const VIRTUALITY: u64 = 3;
    pub const LOCAL: u64 = 4;
    pub const DEFINITION: u64 = 8;
    pub const NAMES: &[(&str, u64)] =
        &[("Virtual", 1), ("PureVirtual", 2), ("LocalToUnit", LOCAL), ("Definition", DEFINITION)];
}

/// The value of a field.
#[derive(Clone, Debug)]
pub enum Datum {
    /// A number, flags, a truth value or a DWARF constant. A signed one is in two's complement.
    Number(u64),
    /// A constant of this many bits, sign-extended.
    Constant(i64, u32),
    /// A string without a zero in it.
    Text(Box<str>),
    /// Another node.
    Node(DebugId),
    /// A tuple of nodes. `None` stands for `void` among types.
    List(Vec<Option<DebugId>>),
    /// The operations of a `DIExpression`.
    Operations(Vec<u64>),
}

/// One node. Nothing has checked that its fields fit its kind, or that it is in no cycle.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it describes.
    pub kind: Kind,
    /// The fields that are stated, sorted.
    pub fields: Vec<(Field, Datum)>,
}

impl Node {
    /// A field, if it is stated.
    pub fn get(&self, field: Field) -> Option<&Datum> {
        self.fields.iter().find(|entry| entry.0 == field).map(|entry| &entry.1)
    }

    /// A number, or 0.
    pub fn number(&self, field: Field) -> u64 {
        if let Some(&Datum::Number(number)) = self.get(field) { number } else { 0 }
    }

    /// A string, or an empty one.
    pub fn text(&self, field: Field) -> &str {
        if let Some(Datum::Text(text)) = self.get(field) { text } else { "" }
    }

    /// The node that a field names.
    pub fn node(&self, field: Field) -> Option<DebugId> {
        if let Some(&Datum::Node(node)) = self.get(field) { Some(node) } else { None }
    }

    /// A tuple, or an empty one.
    pub fn list(&self, field: Field) -> &[Option<DebugId>] {
        if let Some(Datum::List(list)) = self.get(field) { list } else { &[] }
    }

    /// The nodes of a tuple.
    pub fn nodes(&self, field: Field) -> impl Iterator<Item = DebugId> {
        self.list(field).iter().flatten().copied()
    }

    /// The operations of a [`Kind::Expression`] or a [`Kind::PlacedGlobal`].
    pub fn operations(&self) -> &[u64] {
        if let Some(Datum::Operations(all)) = self.get(Field::Expression) { all } else { &[] }
    }
}

/// What a module says about the program that it was made from, beyond lines.
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// Every node but the locations.
    pub nodes: PrimaryMap<DebugId, Node>,
    /// The compile units. There are some only in a debug build.
    pub units: Vec<DebugId>,
    /// The variable that each [`Kind::PlacedGlobal`] is attached to.
    pub placed: Vec<(DebugId, SymbolId)>,
    /// Whether an input describes variables, and that was not read.
    pub has_unread_variables: bool,
}

impl DebugInfo {
    /// Adds another module's information, whose node numbers grow by the number of nodes so far.
    pub fn append(&mut self, other: Self, symbol: impl Fn(SymbolId) -> SymbolId) {
        let base = self.nodes.len();
        let shift = |id: &mut DebugId| *id = DebugId::new(id.index() + base);
        let Self { nodes, mut units, placed, has_unread_variables } = other;
        for (_, mut node) in nodes {
            for (_, datum) in &mut node.fields {
                match datum {
                    Datum::Node(id) => shift(id),
                    Datum::List(ids) => ids.iter_mut().flatten().for_each(shift),
                    _ => {}
                }
            }
            self.nodes.push(node);
        }
        units.iter_mut().for_each(shift);
        self.units.append(&mut units);
        for (mut node, variable) in placed {
            shift(&mut node);
            self.placed.push((node, symbol(variable)));
        }
        self.has_unread_variables |= has_unread_variables;
    }

    /// What the expression of an [`Op::Bind`](crate::Op::Bind) means.
    pub fn expression(&self, node: Option<DebugId>) -> Expression {
        Expression::new(node.map_or(&[], |node| self.nodes[node].operations()))
    }
}
