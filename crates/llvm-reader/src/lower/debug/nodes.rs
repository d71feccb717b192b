//! Copies the nodes of a debug build into the module, without recursion.

use ptxc_ir::DebugId;
use ptxc_ir::debug::{Datum, Field, Kind, Node, flags, subprogram_flags};

use super::{DebugMetadata, Fields, Raw, text};
use crate::error::Result;
use crate::lower::metadata::Operand;

/// The number of a node in the module. Its fields follow in [`read_numbered`].
pub(super) fn number<'a, M: DebugMetadata<'a>>(reader: &mut M, node: M::Node) -> Option<DebugId> {
    let state = reader.debug_state();
    if !state.keeps_nodes {
        return None;
    }
    if let Some(&known) = state.numbers.get(&M::key(node)) {
        return Some(known);
    }
    let kind =
        reader.kind(node).filter(|&kind| !matches!(kind, Kind::Location | Kind::Expression))?;
    let id = reader.destination().context.debug.nodes.push(Node { kind, fields: Vec::new() });
    let state = reader.debug_state();
    state.numbers.insert(M::key(node), id);
    state.unread.push((node, id));
    Some(id)
}

/// Reads the fields of every node that has been given a number, and of all that those name.
pub(super) fn read_numbered<'a, M: DebugMetadata<'a>>(reader: &mut M) -> Result<()> {
    while let Some((node, id)) = reader.debug_state().unread.pop() {
        let kind = reader.destination().context.debug.nodes[id].kind;
        let mut stated = reader.fields(node, false)?;
        if kind == Kind::Subprogram {
            gather_flags(&mut stated);
        }
        stated.0.sort_by_key(|entry| entry.0);
        stated.0.dedup_by_key(|entry| entry.0);
        let mut fields = Vec::new();
        for (field, raw) in stated.0 {
            fields.extend(datum(reader, kind, field, raw)?.map(|datum| (field, datum)));
        }
        reader.destination().context.debug.nodes[id].fields = fields;
    }
    Ok(())
}

/// Before LLVM 8, each flag of a subprogram was a field.
fn gather_flags<Node: Copy>(fields: &mut Fields<Node>) {
    if fields.get(Field::SubprogramFlags).is_none() {
        let is_definition = !matches!(fields.get(Field::IsDefinition), Some(Raw::Number(0)));
        let is_local = fields.number(Field::IsLocal) != 0;
        let bits = u64::from(is_definition) * subprogram_flags::DEFINITION
            + u64::from(is_local) * subprogram_flags::LOCAL;
        fields.0.push((Field::SubprogramFlags, Raw::Number(bits)));
    }
    fields.0.retain(|entry| !matches!(entry.0, Field::IsDefinition | Field::IsLocal));
}

/// `None` where the field says no more than its absence does.
fn datum<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    kind: Kind,
    field: Field,
    raw: Raw<'a, M::Node>,
) -> Result<Option<Datum>> {
    use Field::*;
    let known = |names: &[(&str, u64)]| names.iter().fold(0, |all, name| all | name.1);
    let is_base_type = matches!(raw, Raw::Number(tag) if tag == gimli::DW_TAG_base_type.0.into());
    let unless_zero = |number: u64| (number != 0).then_some(Datum::Number(number));
    Ok(match (field, raw) {
        (Discriminator, Raw::Number(_)) | (Count, Raw::Number(u64::MAX) | Raw::Constant(-1, _)) => {
            None
        }
        (Tag, _) if kind == Kind::BasicType && is_base_type => None,
        (Flags, Raw::Number(bits)) if kind != Kind::Unit => unless_zero(bits & known(flags::NAMES)),
        (Flags, _) | (Size | Offset | Count | LowerBound, Raw::Node(_)) => None,
        (SubprogramFlags, Raw::Number(bits)) => unless_zero(bits & known(subprogram_flags::NAMES)),
        (Count | Value | AddressClass | IsDefinition, Raw::Number(number)) => {
            Some(Datum::Number(number))
        }
        (Count, Raw::Constant(number, _)) => Some(Datum::Number(number as u64)),
        (Size | Offset | LowerBound, Raw::Constant(number, _)) => unless_zero(number as u64),
        (_, Raw::Number(number)) => unless_zero(number),
        (_, Raw::Constant(number, bits)) => Some(Datum::Constant(number, bits)),
        (Value, Raw::Text(_)) => None,
        (_, Raw::Text(bytes)) => (!bytes.is_empty()).then(|| Datum::Text(text(&bytes).into())),
        (Expression, Raw::Node(node)) => Some(Datum::Operations(reader.operations(node)?)),
        (_, Raw::Node(node)) if reader.kind(node).is_some() => {
            number(reader, node).map(Datum::Node)
        }
        (_, Raw::Node(tuple)) => list(reader, field, tuple)?,
    })
}

fn list<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    field: Field,
    tuple: M::Node,
) -> Result<Option<Datum>> {
    let mut nodes = Vec::new();
    for operand in reader.tuple(tuple)? {
        let node = match operand {
            // Numba wraps the discriminant of a variant in a tuple.
            Operand::Integer(number, ty) if field == Field::ExtraData => {
                return Ok(ty.int_bits().map(|bits| Datum::Constant(number, bits)));
            }
            Operand::Node(node) => number(reader, node),
            _ => None,
        };
        nodes.extend((node.is_some() || field == Field::Types).then_some(node));
    }
    Ok((!nodes.is_empty()).then_some(Datum::List(nodes)))
}
