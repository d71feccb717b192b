//! Prints debug information: its nodes, and the scopes and locations of a body.

use std::fmt::{self, Display, Formatter};

use super::metadata::Metadata;
use super::spelling::{list, quoted};
use crate::debug::{Datum, Field, Kind, Node, subprogram_flags};
use crate::{Body, Context, DebugId, EntityRef, Location};

/// The nodes that a location in one scope of a body names.
#[derive(Clone, Copy)]
pub(super) struct PrintedScope {
    node: usize,
    inlined_at: Option<usize>,
}

impl Metadata {
    /// The scopes of the function with this unique name; none if it has no line information.
    pub fn scopes(&mut self, context: &Context, name: &str, body: &Body) -> Vec<PrintedScope> {
        let function = body.scopes.function.as_ref();
        let mut lines = (function.map(|function| function.opening).into_iter())
            .chain(body.all_instructions().map(|value| body.location(value)));
        let Some(first) = lines.find(|at| at.line != 0) else { return Vec::new() };
        // LLVM lets only one function have a subprogram, so a copy of that function goes without.
        let node = match body.scopes.node(0) {
            Some(node) if self.attached.insert(node) => node.index(),
            Some(_) => return Vec::new(),
            None => self.subprogram(context, name, function.map(|own| &*own.name), first),
        };
        let mut printed = vec![PrintedScope { node, inlined_at: None }];
        for scope in (1..).map_while(|number| body.scopes.get(number)) {
            let (outer, own) = (printed[scope.parent as usize], scope.node.map(DebugId::index));
            printed.push(match &scope.call {
                None => PrintedScope { node: own.unwrap_or(outer.node), ..outer },
                Some(call) => PrintedScope {
                    node: own.unwrap_or_else(|| {
                        self.subprogram(context, &call.callee, None, Location { line: 0, ..first })
                    }),
                    inlined_at: Some(self.location(context, &printed, call.site)),
                },
            });
        }
        printed
    }

    fn file(&mut self, context: &Context, index: u16) -> usize {
        let file = &context.files[usize::from(index)];
        let (name, directory) = (quoted(&file.name), quoted(&file.directory));
        self.node(format!("!DIFile(filename: {name}, directory: {directory})"))
    }

    /// A subprogram for a function that has only lines.
    fn subprogram(
        &mut self,
        context: &Context,
        name: &str,
        linkage_name: Option<&str>,
        opening: Location,
    ) -> usize {
        let file = self.file(context, opening.file);
        let unit = self.unit_of_lines.unwrap_or_else(|| {
            self.node(format!(
                "distinct !DICompileUnit(language: DW_LANG_C, file: !{file}, \
                 emissionKind: DebugDirectivesOnly)"
            ))
        });
        self.unit_of_lines = Some(unit);
        let ty = self.node("!DISubroutineType(types: null)".into());
        self.node(format!(
            "distinct !DISubprogram(name: {}, linkageName: {}, file: !{file}, scopeLine: {}, \
             type: !{ty}, spFlags: DISPFlagDefinition, unit: !{unit})",
            quoted(name),
            quoted(linkage_name.filter(|stated| !stated.is_empty()).unwrap_or(name)),
            opening.line,
        ))
    }

    pub fn location(&mut self, context: &Context, scopes: &[PrintedScope], at: Location) -> usize {
        let PrintedScope { node: mut scope, inlined_at } = scopes[at.scope as usize];
        if at.line != 0 {
            let file = self.file(context, at.file);
            scope = self.node(format!(
                "!DILexicalBlockFile(scope: !{scope}, file: !{file}, discriminator: 0)"
            ));
        }
        let call = inlined_at.map(|call| format!(", inlinedAt: !{call}")).unwrap_or_default();
        let Location { line, column, .. } = at;
        self.node(format!("!DILocation(line: {line}, column: {column}, scope: !{scope}{call})"))
    }
}

impl PrintedScope {
    pub fn node(self) -> usize {
        self.node
    }
}

pub(super) fn expression(operations: &[u64]) -> String {
    format!("!DIExpression({})", list(operations))
}

/// The fields that LLVM wants stated, with the value that they have when they are left out here.
fn required(kind: Kind) -> &'static [(Field, &'static str)] {
    match kind {
        Kind::BlockFile => &[(Field::Discriminator, "0")],
        Kind::File => &[(Field::Filename, "\"\""), (Field::Directory, "\"\"")],
        Kind::Unit => &[(Field::Language, "DW_LANG_C")],
        Kind::Subprogram => &[(Field::SubprogramFlags, "0")],
        Kind::Namespace | Kind::Import => &[(Field::Scope, "null")],
        Kind::DerivedType => &[(Field::BaseType, "null")],
        Kind::SubroutineType => &[(Field::Types, "null")],
        Kind::Subrange => &[(Field::Count, "-1")],
        Kind::Enumerator => &[(Field::Value, "0")],
        Kind::TypeParameter => &[(Field::Type, "null")],
        Kind::ValueParameter => &[(Field::Value, "null")],
        Kind::PlacedGlobal => &[(Field::Expression, "!DIExpression()")],
        _ => &[],
    }
}

impl Node {
    fn spell(&self, field: Field, datum: &Datum) -> String {
        use Field::*;
        match (datum, field) {
            (Datum::Number(number), IsUnsigned | IsLocal | IsDefinition | ExportSymbols) => {
                (*number != 0).to_string()
            }
            (&Datum::Number(number), Count | LowerBound | Value)
                if self.number(IsUnsigned) == 0 =>
            {
                (number as i64).to_string()
            }
            (Datum::Number(number), _) => number.to_string(),
            (Datum::Constant(number, bits), _) => format!("i{bits} {number}"),
            (Datum::Text(text), _) => quoted(&**text).to_string(),
            (Datum::Node(node), _) => format!("!{}", node.index()),
            (Datum::List(nodes), _) => {
                let spell = |node: &Option<DebugId>| {
                    node.map_or("null".into(), |node| format!("!{}", node.index()))
                };
                format!("!{{{}}}", list(nodes.iter().map(spell)))
            }
            (Datum::Operations(operations), _) => expression(operations),
        }
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_distinct = match self.kind {
            Kind::Expression => return f.write_str(&expression(self.operations())),
            Kind::Unit | Kind::Block | Kind::Global | Kind::CompositeType => true,
            _ => self.number(Field::SubprogramFlags) & subprogram_flags::DEFINITION != 0,
        };
        let stated = self.fields.iter().map(|(field, datum)| (*field, self.spell(*field, datum)));
        let implied = (required(self.kind).iter())
            .filter(|(field, _)| self.get(*field).is_none())
            .map(|&(field, text)| (field, text.to_owned()));
        let fields = stated.chain(implied).map(|(field, text)| format!("{}: {text}", field.word()));
        let distinct = if is_distinct { "distinct " } else { "" };
        write!(f, "{distinct}!{}({})", self.kind.word(), list(fields))
    }
}
