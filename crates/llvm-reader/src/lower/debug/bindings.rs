//! `dbg.declare`, `dbg.value` and their kin, as records or as calls.

use ptxc_ir::analysis::{DominatorTree, FlowGraph};
use ptxc_ir::debug::{Datum, Expression, Field, Kind, Node};
use ptxc_ir::{Body, Context, Location, Op, SecondaryMap, Type, Value};

use super::{DebugMetadata, lines, nodes};
use crate::error::Result;

/// What a record says about its variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BindingKind {
    Address,
    Value,
    /// It has changed in a way that ptxc does not follow.
    Unknown,
}

impl BindingKind {
    /// From what follows `#dbg_` or `llvm.dbg.`; `None` for what is about no variable.
    pub fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"declare" => Some(Self::Address),
            b"value" => Some(Self::Value),
            b"assign" | b"addr" | b"declare_value" => Some(Self::Unknown),
            _ => None,
        }
    }
}

pub(crate) struct Binding<Node> {
    pub kind: BindingKind,
    /// `None` for anything but one value.
    pub operand: Option<Value>,
    pub variable: Node,
    pub expression: Node,
}

/// Appends an [`Op::Bind`], whose location is the variable's scope within the call `inlined_at`.
pub(crate) fn bind<'a, M: DebugMetadata<'a>>(
    reader: &mut M,
    Binding { kind, operand, variable, expression }: Binding<M::Node>,
    inlined_at: Option<M::Node>,
) -> Result<()> {
    if reader.kind(variable) != Some(Kind::Local) {
        return Ok(());
    }
    let Some(scope) = reader.fields(variable, true)?.node(Field::Scope) else { return Ok(()) };
    let (Some(scope), _) = lines::instance(reader, scope, inlined_at, 0)? else { return Ok(()) };
    let Some(variable) = nodes::number(reader, variable) else { return Ok(()) };
    let mut operations = reader.operations(expression)?;

    let mut destination = reader.destination();
    let meaning = Expression::new(&operations);
    let operand = operand.filter(|&operand| match kind {
        BindingKind::Address => {
            meaning.steps.is_some() && destination.type_of(operand).address_space().is_some()
        }
        BindingKind::Value => meaning.is_plain(),
        BindingKind::Unknown => false,
    });
    if operand.is_none() {
        let part =
            |bits: std::ops::Range<u64>| [Expression::FRAGMENT, bits.start, bits.end - bits.start];
        operations = meaning.fragment.into_iter().flat_map(part).collect();
    }
    let expression = (!operations.is_empty()).then(|| {
        let fields = vec![(Field::Expression, Datum::Operations(operations))];
        destination.context.debug.nodes.push(Node { kind: Kind::Expression, fields })
    });
    let is_address = kind == BindingKind::Address && operand.is_some();
    let builder = &mut destination.builder;
    let operand = operand.unwrap_or_else(|| builder.body.constant(Op::Poison, Type::I32));
    builder.location =
        Location { position: builder.location.position, scope, ..Default::default() };
    builder.plain(Op::Bind { variable, expression, is_address }, Type::VOID, &[operand]);
    Ok(())
}

/// LLVM lets a record name a value that does not reach it. Nor may one make a symbol needed.
pub(super) fn drop_unusable_operands(context: &Context, body: &mut Body) {
    let is_binding = |body: &Body, value| matches!(body[value].op, Op::Bind { .. });
    if !body.all_instructions().any(|value| is_binding(body, value)) {
        return;
    }
    let graph = FlowGraph::new(body);
    let dominators = DominatorTree::new(&graph);
    // A block follows those that dominate it, so each value that reaches a record has been seen.
    let mut homes = SecondaryMap::<Value, Option<ptxc_ir::Block>>::new();
    for &block in graph.order() {
        for index in 0..body.instructions(block).len() {
            let value = body.instructions(block)[index];
            if is_binding(body, value) {
                let operand = body.operands(value)[0];
                let is_usable = match body[operand].op {
                    op if op.is_instruction() => {
                        homes[operand].is_some_and(|home| dominators.dominates(home, block))
                    }
                    _ => names_only_defined_variables(context, body, operand),
                };
                if !is_usable {
                    body.operands_mut(value)[0] = body.constant(Op::Poison, body[operand].ty);
                }
            }
            homes[value] = Some(block);
        }
    }
}

/// The recursion is as deep as constants nest.
fn names_only_defined_variables(context: &Context, body: &Body, constant: Value) -> bool {
    match body[constant].op {
        Op::Address { symbol, .. } => {
            context.symbols[symbol].as_variable().is_some_and(|variable| {
                variable.initializer.is_some() || variable.space == ptxc_ir::AddressSpace::SHARED
            })
        }
        _ => (body.operands(constant).iter())
            .all(|&member| names_only_defined_variables(context, body, member)),
    }
}
