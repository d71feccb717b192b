//! Debug information, however it was encoded. Lines are always read, and the rest on request.
//!
//! A field that does not fit its node is passed over: it says nothing about what the code computes.

mod bindings;
mod lines;
mod nodes;

use std::borrow::Cow;

pub(crate) use bindings::{Binding, BindingKind, bind};
pub(crate) use lines::{finish_body, location, location_of};
use ptxc_ir::debug::{Field, Kind};
use ptxc_ir::{DebugId, SymbolId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::metadata::Metadata;
use crate::Detail;
use crate::error::Result;

/// A field's value, as the input has it.
#[derive(Clone)]
pub(crate) enum Raw<'a, Node> {
    Number(u64),
    /// Sign-extended, with its width.
    Constant(i64, u32),
    Text(Cow<'a, [u8]>),
    Node(Node),
}

/// The fields of a node that are stated and kept.
pub(crate) struct Fields<'a, Node>(pub SmallVec<[(Field, Raw<'a, Node>); 6]>);

impl<'a, Node: Copy> Fields<'a, Node> {
    #[inline]
    fn get(&self, field: Field) -> Option<&Raw<'a, Node>> {
        self.0.iter().find(|entry| entry.0 == field).map(|entry| &entry.1)
    }

    #[inline]
    fn number(&self, field: Field) -> u64 {
        if let Some(&Raw::Number(number)) = self.get(field) { number } else { 0 }
    }

    #[inline]
    pub fn node(&self, field: Field) -> Option<Node> {
        if let Some(&Raw::Node(node)) = self.get(field) { Some(node) } else { None }
    }

    fn text(&self, field: Field) -> Cow<'_, str> {
        if let Some(Raw::Text(bytes)) = self.get(field) { text(bytes) } else { "".into() }
    }
}

/// DWARF ends a string at its first zero.
fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}

/// A reader's access to debug nodes.
pub(crate) trait DebugMetadata<'a>: Metadata<'a> {
    fn debug_state(&mut self) -> &mut DebugState<Self::Node>;
    /// Counts work against the input's budget.
    fn spend(&mut self, amount: usize) -> Result<()>;
    /// `None` for a tuple, and for a kind of node that is not kept.
    fn kind(&mut self, node: Self::Node) -> Option<Kind>;
    /// The fields of a node; with `only_lines`, at least those up to [`Field::Directory`].
    fn fields(&mut self, node: Self::Node, only_lines: bool) -> Result<Fields<'a, Self::Node>>;
    /// The operations of a `DIExpression`.
    fn operations(&mut self, node: Self::Node) -> Result<Vec<u64>>;
}

/// What has been read of the debug information. Nodes are known by their keys.
#[derive(Clone)]
pub(crate) struct DebugState<Node> {
    detail: Detail,
    /// False if there are compile units, and all of them ask for nothing.
    wants_lines: bool,
    /// Whether this is a debug build, which keeps the nodes.
    keeps_nodes: bool,
    lines: lines::Cache<Node>,
    numbers: FxHashMap<u64, DebugId>,
    /// The nodes that have a number, but no fields yet.
    unread: Vec<(Node, DebugId)>,
    /// The `!dbg` attachments of variables.
    pub attached: Vec<(SymbolId, Node)>,
}

impl<Node> DebugState<Node> {
    pub fn new(detail: Detail) -> Self {
        Self {
            detail,
            wants_lines: true,
            keeps_nodes: false,
            lines: lines::Cache::default(),
            numbers: FxHashMap::default(),
            unread: Vec::new(),
            attached: Vec::new(),
        }
    }

    pub fn may_keep_nodes(&self) -> bool {
        self.detail != Detail::Lines
    }

    #[inline]
    pub fn keeps_nodes(&self) -> bool {
        self.keeps_nodes
    }

    /// Forgets nodes whose keys are going to be used again.
    pub fn forget(&mut self, keys: std::ops::Range<u64>) {
        self.unread.clear();
        self.lines.forget_body();
        for key in keys {
            self.numbers.remove(&key);
            self.lines.forget(key);
        }
    }
}

/// Reads `!llvm.dbg.cu`, which decides how much else is read.
pub(crate) fn compile_units<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    units: &[M::Node],
) -> Result<()> {
    const NOTHING: u64 = 0;
    const EVERYTHING: u64 = 1;
    let (mut wanted, mut has_variables) = (Vec::new(), false);
    for &unit in units {
        let emission = reader.fields(unit, false)?.number(Field::EmissionKind);
        wanted.extend((emission != NOTHING).then_some(unit));
        has_variables |= emission == EVERYTHING;
    }
    let state = reader.debug_state();
    state.wants_lines = units.is_empty() || !wanted.is_empty();
    state.keeps_nodes = match state.detail {
        Detail::Lines => false,
        Detail::VariablesIfAny => has_variables,
        Detail::Everything => !wanted.is_empty(),
    };
    if !state.keeps_nodes {
        reader.destination().context.debug.has_unread_variables |= has_variables;
        return Ok(());
    }
    let attached = std::mem::take(&mut state.attached);
    for unit in wanted {
        let unit = nodes::number(reader, unit);
        reader.destination().context.debug.units.extend(unit);
    }
    for (symbol, node) in attached {
        if reader.kind(node) == Some(Kind::PlacedGlobal) {
            let placed = nodes::number(reader, node).map(|node| (node, symbol));
            reader.destination().context.debug.placed.extend(placed);
        }
    }
    nodes::read_numbered(reader)
}
