//! Locations: their files, and the inlined calls and blocks that they stand in.

use std::sync::Arc;

use ptxc_ir::debug::{Field, InlinedCall, Kind, SourceFunction};
use ptxc_ir::{Location, Refusal, SourceFile, limits};
use rustc_hash::FxHashMap;

use super::{DebugMetadata, bindings, nodes};
use crate::error::{Fault, Result};

/// What lines need to know about a scope's node.
#[derive(Clone)]
struct Scope<Node> {
    file: Option<u16>,
    role: Role<Node>,
}

#[derive(Clone)]
enum Role<Node> {
    /// With its name and its opening line.
    Function(Arc<str>, u32),
    /// With its parent, and whether it is a lexical block and not only a change of file.
    Inner(Node, bool),
    Unknown,
}

#[derive(Clone)]
pub(super) struct Cache<Node> {
    scopes: FxHashMap<u64, Scope<Node>>,
    files: FxHashMap<u64, u16>,
    /// The rest is about the body being read. `None` stands for what nests too deeply.
    locations: FxHashMap<u64, Option<Location>>,
    /// By scope and inlined call.
    instances: FxHashMap<(u64, Option<u64>), Instance>,
}

/// A scope's number in the body, and its file.
type Instance = (Option<u32>, Option<u16>);

impl<Node> Default for Cache<Node> {
    fn default() -> Self {
        let (scopes, files, locations, instances) = Default::default();
        Self { scopes, files, locations, instances }
    }
}

impl<Node> Cache<Node> {
    pub fn forget(&mut self, key: u64) {
        self.scopes.remove(&key);
        self.files.remove(&key);
    }

    /// New tables, since emptying a large one for each small function would take long.
    pub fn forget_body(&mut self) {
        (self.locations, self.instances) = Default::default();
    }
}

/// The location that a `!DILocation` gives.
#[inline]
pub(crate) fn location<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    node: M::Node,
) -> Result<Location> {
    if !reader.debug_state().wants_lines {
        return Ok(Location::default());
    }
    Ok(nested_location(reader, node, 0)?.unwrap_or_default())
}

/// The same, from the fields of one.
pub(crate) fn location_of<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    place: [u64; 2],
    scope: M::Node,
    inlined_at: Option<M::Node>,
) -> Result<Location> {
    if !reader.debug_state().wants_lines {
        return Ok(Location::default());
    }
    Ok(placed(reader, place, scope, inlined_at, 0)?.unwrap_or_default())
}

#[inline]
fn nested_location<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    node: M::Node,
    depth: u32,
) -> Result<Option<Location>> {
    if let Some(&known) = reader.debug_state().lines.locations.get(&M::key(node)) {
        return Ok(known);
    }
    let (place, scope, inlined_at) = {
        let fields = reader.fields(node, true)?;
        let place = [Field::Line, Field::Column].map(|field| fields.number(field));
        (place, fields.node(Field::Scope), fields.node(Field::InlinedAt))
    };
    let Some(scope) = scope else { return Ok(None) };
    let location = placed(reader, place, scope, inlined_at, depth)?;
    reader.debug_state().lines.locations.insert(M::key(node), location);
    Ok(location)
}

/// A line counts only together with its file.
fn placed<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    [line, column]: [u64; 2],
    scope: M::Node,
    inlined_at: Option<M::Node>,
    depth: u32,
) -> Result<Option<Location>> {
    let (scope, file) = instance(reader, scope, inlined_at, depth)?;
    Ok(scope.map(|scope| match (file, u32::try_from(line)) {
        (Some(file), Ok(line @ 1..)) => {
            let column = column.try_into().unwrap_or(0);
            Location { line, column, file, scope, ..Location::default() }
        }
        _ => Location { scope, ..Location::default() },
    }))
}

/// What a scope is within an inlined call. The recursion is as deep as such calls nest.
pub(super) fn instance<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    node: M::Node,
    inlined_at: Option<M::Node>,
    depth: u32,
) -> Result<Instance> {
    let key = |node| (M::key(node), inlined_at.map(M::key));
    let (mut node, mut inner) = (node, Vec::new());
    let (mut number, mut file) = loop {
        let cache = &reader.debug_state().lines;
        if let Some(&known) = cache.instances.get(&key(node)) {
            break known;
        }
        // More steps than there are scopes have gone round a cycle.
        if depth > limits::NESTING || inner.len() > cache.scopes.len() {
            break (None, None);
        }
        let Scope { file, role } = scope(reader, node)?;
        let number = match role {
            Role::Inner(parent, is_block) => {
                inner.push((std::mem::replace(&mut node, parent), file, is_block));
                continue;
            }
            Role::Function(name, line) => {
                let opening = file.map(|file| Location { line, file, ..Location::default() });
                let (opening, node) = (opening.unwrap_or_default(), nodes::number(reader, node));
                enter(reader, SourceFunction { name, opening, node }, inlined_at, depth)?
            }
            Role::Unknown => Some(0),
        };
        reader.debug_state().lines.instances.insert(key(node), (number, file));
        break (number, file);
    };
    reader.spend(inner.len())?;
    for (node, own_file, is_block) in inner.into_iter().rev() {
        if let Some(outer) = number.filter(|_| is_block)
            && let Some(block) = nodes::number(reader, node)
        {
            number = Some(reader.destination().builder.body.scopes.add_block(outer, Some(block)));
        }
        file = own_file.or(file);
        reader.debug_state().lines.instances.insert(key(node), (number, file));
    }
    Ok((number, file))
}

/// The scope of an inlined function, or of the body's own.
fn enter<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    function: SourceFunction,
    inlined_at: Option<M::Node>,
    depth: u32,
) -> Result<Option<u32>> {
    let Some(call) = inlined_at else {
        reader.destination().builder.body.scopes.function.get_or_insert(function);
        return Ok(Some(0));
    };
    let Some(site) = nested_location(reader, call, depth + 1)? else { return Ok(None) };
    let call = InlinedCall { callee: function.name, site };
    Ok(reader.destination().builder.body.scopes.add_call(call, function.node))
}

#[inline(never)]
fn scope<'a, M: DebugMetadata<'a>>(reader: &mut M, node: M::Node) -> Result<Scope<M::Node>> {
    if let Some(known) = reader.debug_state().lines.scopes.get(&M::key(node)) {
        return Ok(known.clone());
    }
    let (kind, fields) = (reader.kind(node), reader.fields(node, true)?);
    let role = match (kind, fields.node(Field::Scope)) {
        (Some(Kind::Subprogram), _) => {
            let name = Some(fields.text(Field::LinkageName)).filter(|name| !name.is_empty());
            let line = [Field::ScopeLine, Field::Line].map(|field| fields.number(field) as u32);
            let name = name.unwrap_or_else(|| fields.text(Field::Name));
            Role::Function(name.into(), if line[0] == 0 { line[1] } else { line[0] })
        }
        (Some(kind @ (Kind::Block | Kind::BlockFile)), Some(parent)) => {
            Role::Inner(parent, kind == Kind::Block)
        }
        _ => Role::Unknown,
    };
    let file = fields.node(Field::File).map(|node| file(reader, node)).transpose()?;
    let scope = Scope { file, role };
    reader.debug_state().lines.scopes.insert(M::key(node), scope.clone());
    Ok(scope)
}

fn file<'a, M: DebugMetadata<'a>>(reader: &mut M, node: M::Node) -> Result<u16> {
    if let Some(&known) = reader.debug_state().lines.files.get(&M::key(node)) {
        return Ok(known);
    }
    let fields = reader.fields(node, true)?;
    let [directory, name] = [Field::Directory, Field::Filename].map(|at| fields.text(at).into());
    let index = reader.destination().context.files.insert_full(SourceFile { directory, name }).0;
    let index = index.try_into().map_err(|_| {
        Fault::from(Refusal::limit("line information is past the limit of 65536 files"))
    })?;
    reader.debug_state().lines.files.insert(M::key(node), index);
    Ok(index)
}

/// Completes the debug information of a body whose blocks and values are all known.
/// `subprogram` is the function's own `!dbg`.
pub(crate) fn finish_body<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    subprogram: Option<M::Node>,
) -> Result<()> {
    if let Some(node) = subprogram.filter(|_| reader.debug_state().wants_lines) {
        instance(reader, node, None, 0)?;
    }
    reader.debug_state().lines.forget_body();
    if reader.debug_state().keeps_nodes {
        nodes::read_numbered(reader)?;
        let destination = reader.destination();
        bindings::drop_unusable_operands(destination.context, destination.builder.body);
    }
    Ok(())
}
