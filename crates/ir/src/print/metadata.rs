//! The numbered metadata nodes of a printed module.

use std::fmt::{self, Formatter};

use indexmap::IndexSet;

use super::spelling::{list, quoted};
use crate::{Context, DebugId, EntityRef, EntitySet, Unroll};

/// Collects nodes as they are mentioned; equal ones get one number.
#[derive(Default)]
pub(super) struct Metadata {
    nodes: IndexSet<String>,
    /// The module's debug nodes keep their numbers, and so come first.
    first_number: usize,
    /// The compile unit of functions that have only lines.
    pub unit_of_lines: Option<usize>,
    /// The subprograms that a function has taken.
    pub attached: EntitySet<DebugId>,
    pub annotations: Vec<usize>,
}

impl Metadata {
    pub fn new(context: &Context) -> Self {
        Self { first_number: context.debug.nodes.len(), ..Self::default() }
    }

    pub fn node(&mut self, text: String) -> usize {
        self.first_number + self.nodes.insert_full(text).0
    }

    /// The `!llvm.loop` node for a request, if there is one.
    pub fn unroll(&mut self, unroll: Unroll) -> Option<usize> {
        let request = match unroll {
            Unroll::Default | Unroll::Rare => return None,
            Unroll::Disable => "disable\"".into(),
            Unroll::Enable => "enable\"".into(),
            Unroll::Full => "full\"".into(),
            Unroll::Count(count) => format!("count\", i32 {count}"),
        };
        let request = self.node(format!("!{{!\"llvm.loop.unroll.{request}}}"));
        let own_number = self.first_number + self.nodes.len();
        Some(self.node(format!("distinct !{{!{own_number}, !{request}}}")))
    }

    /// Prints the named lists, then every node.
    pub fn finish(mut self, context: &Context, f: &mut Formatter<'_>) -> fmt::Result {
        let mut flags = context.flags.clone();
        // LLVM's verifier asks more of other flags than their value, and none affects the PTX.
        flags.retain(|name, _| name.starts_with("nvvm"));
        let units = context.debug.units.iter().map(|unit| unit.index());
        let units: Vec<_> = units.chain(self.unit_of_lines).collect();
        if !units.is_empty() {
            flags.insert("Debug Info Version".into(), 3);
        }
        let flags: Vec<_> = (flags.iter())
            .map(|(name, value)| self.node(format!("!{{i32 4, !{}, i32 {value}}}", quoted(name))))
            .collect();
        if !self.nodes.is_empty() {
            writeln!(f)?;
        }
        for (name, nodes) in [
            ("llvm.module.flags", &flags[..]),
            ("llvm.dbg.cu", &units[..]),
            ("nvvm.annotations", &self.annotations[..]),
        ] {
            if !nodes.is_empty() {
                writeln!(f, "!{name} = !{{{}}}", list(nodes.iter().map(|id| format!("!{id}"))))?;
            }
        }
        for (id, node) in &context.debug.nodes {
            writeln!(f, "!{} = {node}", id.index())?;
        }
        (self.first_number..)
            .zip(&self.nodes)
            .try_for_each(|(number, text)| writeln!(f, "!{number} = {text}"))
    }
}
