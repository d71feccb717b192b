//! The records of debug nodes, and those that give instructions lines and variables their values.

use std::borrow::Cow;

use ptxc_ir::debug::{Field, Kind};
use ptxc_ir::{Location, Value};

use super::Decoder;
use super::constant::Meaning;
use super::metadata::Node;
use super::record::{self, pick, signed};
use crate::error::Result;
use crate::lower::debug::{self, Binding, BindingKind, DebugMetadata, DebugState, Fields, Raw};

pub(super) const VALUE_RECORD: u32 = 61;
const DECLARE_RECORD: u32 = 62;
const SIMPLE_VALUE_RECORD: u32 = 64;
const LABEL_RECORD: u32 = 65;
pub(super) const LAST_RECORD: u32 = 66;

/// The kind of node that a record of the metadata block makes.
pub(super) fn kind_of(code: u32) -> Option<Kind> {
    Some(match code {
        7 => Kind::Location,
        13 => Kind::Subrange,
        14 => Kind::Enumerator,
        15 => Kind::BasicType,
        16 => Kind::File,
        17 => Kind::DerivedType,
        18 => Kind::CompositeType,
        19 => Kind::SubroutineType,
        20 => Kind::Unit,
        21 => Kind::Subprogram,
        22 => Kind::Block,
        23 => Kind::BlockFile,
        24 => Kind::Namespace,
        25 => Kind::TypeParameter,
        26 => Kind::ValueParameter,
        27 => Kind::Global,
        28 => Kind::Local,
        29 => Kind::Expression,
        31 => Kind::Import,
        37 => Kind::PlacedGlobal,
        _ => return None,
    })
}

/// Whether line tables need nodes of this kind.
pub(super) fn is_about_lines(kind: Kind) -> bool {
    kind <= Kind::Unit
}

/// What an operand of a node's record holds.
#[derive(Clone, Copy)]
enum Slot {
    Skip,
    Number(Field),
    /// A number whose lowest bit is its sign.
    Signed(Field),
    /// The same, of which only so many bits count.
    Narrow(Field, u64),
    /// A number plus one, or 0 for none.
    Optional(Field),
    /// A node or a string: its index plus one, or 0 for none.
    Reference(Field),
    /// The index of a node.
    Index(Field),
}

/// The operands after the first, whose bits say whether the node is distinct, and which of its
/// layouts the record has.
#[rustfmt::skip]
fn layout(kind: Kind, operands: &[u64]) -> Vec<Slot> {
    use Field::*;
    use Slot::{Index, Number as N, Optional, Narrow, Reference as R, Signed, Skip};
    let bits = operands.first().copied().unwrap_or(0);
    // From LLVM 21 on, sizes and offsets are constants among the metadata.
    let size = |bit: u64, field| if bits & bit == 0 { N(field) } else { R(field) };
    let of_type = |bit| [
        N(Tag), R(Name), R(File), N(Line), R(Scope), R(BaseType),
        size(bit, Size), Skip, size(bit, Offset), N(Flags),
    ];
    let of_symbol = [R(Scope), R(Name), R(LinkageName), R(File), N(Line), R(Type)];
    match kind {
        Kind::Location => vec![N(Line), N(Column), Index(Scope), R(InlinedAt)],
        Kind::BlockFile => vec![R(Scope), R(File)],
        Kind::Block => vec![R(Scope), R(File), N(Line), N(Column)],
        Kind::Subprogram if bits & 4 == 0 => [&of_symbol[..], &[
            N(IsLocal), N(IsDefinition), N(ScopeLine), Skip, Skip, N(VirtualIndex), N(Flags), Skip,
            R(Unit), R(TemplateParameters), R(Declaration), R(RetainedNodes),
        ]].concat(),
        Kind::Subprogram => [&of_symbol[..], &[
            N(ScopeLine), Skip, N(SubprogramFlags), N(VirtualIndex), N(Flags),
            R(Unit), R(TemplateParameters), R(Declaration), R(RetainedNodes),
        ]].concat(),
        Kind::File => vec![R(Filename), R(Directory)],
        Kind::Unit => vec![
            N(Language), R(File), R(Producer), Skip, Skip, Skip, Skip, N(EmissionKind),
            R(Enums), R(RetainedTypes), Skip, R(Globals), R(Imports),
        ],
        Kind::Namespace => vec![R(Scope), R(Name)],
        Kind::Import => vec![N(Tag), R(Scope), R(Entity), N(Line), R(Name), R(File)],
        Kind::BasicType => vec![N(Tag), R(Name), size(2, Size), Skip, N(Encoding), N(Flags)],
        Kind::DerivedType => [&of_type(2)[..], &[R(ExtraData), Optional(AddressClass)]].concat(),
        Kind::CompositeType => [&of_type(4)[..], &[
            R(Elements), Skip, Skip, R(TemplateParameters), Skip, R(Discriminator),
        ]].concat(),
        Kind::SubroutineType => vec![N(Flags), R(Types)],
        Kind::Subrange => match bits >> 1 {
            0 => vec![N(Count), Signed(LowerBound)],
            1 => vec![R(Count), Signed(LowerBound)],
            _ => vec![R(Count), R(LowerBound)],
        },
        Kind::Enumerator if bits & 4 == 0 => vec![Signed(Value), R(Name)],
        Kind::Enumerator if let [_, width @ 1..=64, _, _] = *operands && bits & 2 == 0 => {
            vec![Skip, R(Name), Narrow(Value, width)]
        }
        Kind::Enumerator if operands.len() == 4 => vec![Skip, R(Name), Signed(Value)],
        Kind::Enumerator => vec![Skip, R(Name)],
        Kind::TypeParameter => vec![R(Name), R(Type)],
        Kind::ValueParameter if operands.len() == 5 => vec![N(Tag), R(Name), R(Type), R(Value)],
        Kind::ValueParameter => vec![N(Tag), R(Name), R(Type), Skip, R(Value)],
        Kind::Local => vec![R(Scope), R(Name), R(File), N(Line), R(Type), N(Argument), N(Flags)],
        Kind::Global => [&of_symbol[..], &[
            N(IsLocal), N(IsDefinition), R(Declaration),
            if bits >> 1 < 2 { Skip } else { R(TemplateParameters) },
        ]].concat(),
        Kind::PlacedGlobal => vec![R(Variable), R(Expression)],
        Kind::Expression => Vec::new(),
    }
}

impl DebugMetadata<'static> for Decoder {
    #[inline]
    fn debug_state(&mut self) -> &mut DebugState<u64> {
        &mut self.debug
    }

    fn spend(&mut self, amount: usize) -> Result<()> {
        Ok(self.budget.spend(amount)?)
    }

    fn kind(&mut self, node: u64) -> Option<Kind> {
        self.debug_node(node).map(|(kind, _)| kind)
    }

    fn fields(&mut self, node: u64, only_lines: bool) -> Result<Fields<'static, u64>> {
        let mut fields = Fields(Default::default());
        let Some((kind, operands)) = self.debug_node(node) else { return Ok(fields) };
        let second_bit = Raw::Number(operands.first().map_or(0, |bits| bits >> 1 & 1));
        let slots: Vec<_> =
            layout(kind, operands).into_iter().zip(operands.iter().skip(1).copied()).collect();
        match kind {
            Kind::Enumerator => fields.0.push((Field::IsUnsigned, second_bit)),
            Kind::Namespace => fields.0.push((Field::ExportSymbols, second_bit)),
            _ => {}
        }
        for (slot, operand) in slots {
            fields.0.extend(match (slot, operand.checked_sub(1)) {
                (Slot::Number(field), _) => Some((field, Raw::Number(operand))),
                (Slot::Signed(field), _) => Some((field, Raw::Number(signed(operand)))),
                (Slot::Narrow(field, bits), _) => {
                    let number = (signed(operand) << (64 - bits)) as i64 >> (64 - bits);
                    Some((field, Raw::Number(number as u64)))
                }
                (Slot::Optional(field), Some(number)) => Some((field, Raw::Number(number))),
                (Slot::Index(field), _) => Some((field, Raw::Node(operand))),
                (Slot::Reference(field), Some(index))
                    if !only_lines || field <= Field::Directory =>
                {
                    self.referenced(index)?.map(|value| (field, value))
                }
                _ => None,
            });
        }
        Ok(fields)
    }

    fn operations(&mut self, node: u64) -> Result<Vec<u64>> {
        let operands = self.debug_node(node).and_then(|(_, operands)| operands.get(1..));
        let operations = operands.unwrap_or_default().to_vec();
        self.spend(operations.len()).map(|()| operations)
    }
}

impl Decoder {
    fn debug_node(&self, node: u64) -> Option<(Kind, &[u64])> {
        let &Node::Debug(kind, record) = self.metadata.nodes.get(node as usize)? else {
            return None;
        };
        Some((kind, self.pool.operands(record)))
    }

    fn referenced(&mut self, index: u64) -> Result<Option<Raw<'static, u64>>> {
        if let Some(text) = self.metadata.text(index) {
            self.budget.spend(text.len() / 8)?;
            return Ok(Some(Raw::Text(Cow::Owned(text.to_vec()))));
        }
        let Node::Value { id, .. } = pick(&self.metadata.nodes, index, "metadata node")? else {
            return Ok(Some(Raw::Node(index)));
        };
        let integer = self.integer_constant(id)?;
        Ok(integer.and_then(|value| {
            Some(Raw::Constant(self.body.as_signed(value)?, self.type_of(value).int_bits()?))
        }))
    }

    /// `[line, column, scope, inlined call]`
    pub(super) fn debug_location(&mut self, operands: [u64; 4]) -> Result<Location> {
        let [line, column, scope, inlined_at] = operands;
        self.locals.last_inlined_at = inlined_at.checked_sub(1);
        let Some(scope) = scope.checked_sub(1) else { return Ok(Location::default()) };
        debug::location_of(self, [line, column], scope, self.locals.last_inlined_at)
    }

    /// A record follows the instruction that it stands before.
    pub(super) fn debug_record(&mut self, code: u32, mut fields: record::Fields) -> Result<()> {
        let Some((block, first)) = self.locals.record_place.filter(|_| code != LABEL_RECORD) else {
            return Ok(());
        };
        let instruction = self.body.instructions_mut(block).split_off(first);
        self.spend(instruction.len())?;
        let [location, variable, expression] = fields.array()?;
        let (kind, operand) = match code {
            SIMPLE_VALUE_RECORD => (BindingKind::Value, Some(self.operand(&mut fields)?)),
            VALUE_RECORD => (BindingKind::Value, self.wrapped_value(fields.next()?)?),
            DECLARE_RECORD => (BindingKind::Address, self.wrapped_value(fields.next()?)?),
            _ => (BindingKind::Unknown, None),
        };
        let inlined_at = self.fields(location, true)?.node(Field::InlinedAt);
        debug::bind(self, Binding { kind, operand, variable, expression }, inlined_at)?;
        self.locals.record_place = Some((block, self.body.instructions(block).len()));
        self.body.instructions_mut(block).extend(instruction);
        Ok(())
    }

    /// The arguments of `llvm.dbg.value` or its kin. The call waits for its location.
    pub(super) fn debug_call(
        &mut self,
        kind: BindingKind,
        mut fields: record::Fields,
    ) -> Result<()> {
        let [operand, variable, expression] = fields.array()?.map(|at| self.absolute(at).into());
        let operand = self.wrapped_value(operand)?;
        self.locals.waiting_binding = Some(Binding { kind, operand, variable, expression });
        Ok(())
    }

    fn wrapped_value(&mut self, node: u64) -> Result<Option<Value>> {
        let Some(&Node::Value { ty, id }) = self.metadata.nodes.get(node as usize) else {
            return Ok(None);
        };
        let meaning = self.values.get(id as usize).map(|slot| slot.meaning);
        if matches!(meaning, Some(Meaning::Special(_) | Meaning::Intrinsic(_))) {
            return Ok(None);
        }
        let ty = self.value_type(ty)?;
        self.value(id as u32, ty).map(Some)
    }
}
