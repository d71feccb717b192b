//! The metadata that matters: annotations, module flags, and some attachments of instructions.

mod aliasing;

use std::borrow::Cow;

pub(crate) use aliasing::AliasCache;

use ptxc_ir::{Body, Flags, Op, SymbolId, Type, Unroll, Value, ValueRange};
use smallvec::SmallVec;

use super::attributes::value_range;
use super::{Lowering, globals};
use crate::error::{Fault, Result};

/// A member of a tuple.
pub(crate) enum Operand<'a, Node> {
    Text(Cow<'a, [u8]>),
    /// Sign-extended, with its type.
    Integer(i64, Type),
    Symbol(SymbolId),
    Node(Node),
    Other,
}

impl<Node> Operand<'_, Node> {
    pub fn of_constant(body: &Body, value: Value) -> Self {
        match (body[value].op, body.as_signed(value)) {
            (_, Some(number)) => Self::Integer(number, body[value].ty),
            (Op::Address { symbol, offset: 0 }, _) => Self::Symbol(symbol),
            _ => Self::Other,
        }
    }

    fn unsigned(&self) -> Option<u64> {
        let &Self::Integer(number, ty) = self else { return None };
        Some(number as u64 & u64::MAX >> (64 - ty.int_bits()?))
    }
}

pub(crate) type Tuple<'a, Node> = SmallVec<[Operand<'a, Node>; 4]>;

/// The kinds of attachment that ptxc acts on, apart from `!dbg`.
#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    InvariantLoad,
    Range,
    Loop,
    CallAlignments,
    AccessType,
    OwnScopes,
    OtherScopes,
}

impl Attachment {
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"invariant.load" => Self::InvariantLoad,
            b"range" => Self::Range,
            b"llvm.loop" => Self::Loop,
            b"callalign" => Self::CallAlignments,
            b"tbaa" => Self::AccessType,
            b"alias.scope" => Self::OwnScopes,
            b"noalias" => Self::OtherScopes,
            _ => return None,
        })
    }

    /// Whether it says anything that is kept about this instruction.
    #[inline]
    pub fn applies_to(self, body: &Body, value: Value) -> bool {
        let instruction = &body[value];
        match (self, instruction.op) {
            (Self::Range, Op::Nvvm(..)) => instruction.ty == Type::I32,
            (Self::Range, Op::Load(_)) => instruction.ty.int_bits().is_some_and(|bits| bits <= 64),
            // Most accesses in unoptimised code are to scalars that are about to become values.
            (
                Self::AccessType | Self::OwnScopes | Self::OtherScopes,
                Op::Load(_) | Op::Store(_),
            ) => !matches!(body[body.operands(value)[0]].op, Op::Alloca { .. }),
            (Self::InvariantLoad, Op::Load(_))
            | (Self::Loop, Op::Jump(..) | Op::Branch(..))
            | (Self::CallAlignments, Op::Call(_)) => true,
            _ => false,
        }
    }
}

/// The list of named metadata that holds the compile units.
pub(crate) const COMPILE_UNITS: &[u8] = b"llvm.dbg.cu";

/// Whether the list of named metadata called `name` is read.
pub(crate) fn is_known_list(name: &[u8]) -> bool {
    matches!(name, b"nvvm.annotations" | b"llvm.module.flags" | COMPILE_UNITS)
}

/// A reader's access to nodes, and on top of that what they mean.
pub(crate) trait Metadata<'a>: Sized {
    type Node: Copy + PartialEq;

    /// A number that no other node has.
    fn key(node: Self::Node) -> u64;

    fn alias_cache(&mut self) -> &mut AliasCache;

    /// The members of a tuple. Any other kind of node has none.
    fn tuple(&mut self, node: Self::Node) -> Result<Tuple<'a, Self::Node>>;
    fn destination(&mut self) -> Lowering<'_>;
    fn fault(node: Self::Node, message: String) -> Fault;

    /// The nodes among the members of a tuple.
    fn child_nodes(&mut self, node: Self::Node) -> Result<SmallVec<[Self::Node; 4]>> {
        let child = |operand| if let Operand::Node(node) = operand { Some(node) } else { None };
        Ok(self.tuple(node)?.into_iter().filter_map(child).collect())
    }

    fn integers(&mut self, node: Self::Node) -> Result<SmallVec<[u64; 4]>> {
        Ok(self.tuple(node)?.iter().filter_map(Operand::unsigned).collect())
    }

    fn named_list_entry(&mut self, list: &[u8], node: Self::Node) -> Result<()> {
        match list {
            b"nvvm.annotations" => self.annotation(node),
            b"llvm.module.flags" => self.module_flag(node),
            _ => Ok(()),
        }
    }

    /// `!{symbol, key, value, key, value, ...}`
    fn annotation(&mut self, node: Self::Node) -> Result<()> {
        let tuple = self.tuple(node)?;
        let [Operand::Symbol(symbol), pairs @ ..] = &tuple[..] else { return Ok(()) };
        for pair in pairs.chunks_exact(2) {
            let (key, values) = match pair {
                [Operand::Text(key), Operand::Node(list)] => (key, self.integers(*list)?),
                [Operand::Text(key), value] => (key, value.unsigned().into_iter().collect()),
                _ => continue,
            };
            for value in values {
                globals::annotate(self.destination().context, *symbol, key, value)
                    .map_err(|message| Self::fault(node, message))?;
            }
        }
        Ok(())
    }

    /// `!{behaviour, key, value}`
    fn module_flag(&mut self, node: Self::Node) -> Result<()> {
        if let [_, Operand::Text(key), Operand::Integer(value, ty)] = &self.tuple(node)?[..] {
            let value = if *ty == Type::I1 { value & 1 } else { *value };
            self.destination()
                .context
                .flags
                .insert(String::from_utf8_lossy(key).into_owned(), value);
        }
        Ok(())
    }

    fn attach(&mut self, kind: Attachment, node: Self::Node, instruction: Value) -> Result<()> {
        let mut changed = self.destination().builder.body[instruction];
        match (kind, &mut changed.op) {
            (Attachment::InvariantLoad, Op::Load(_)) => changed.flags |= Flags::INVARIANT,
            (Attachment::AccessType, _) => aliasing::attach_type(self, node, instruction)?,
            (Attachment::OwnScopes, _) => aliasing::attach_scopes(self, node, instruction, true)?,
            (Attachment::OtherScopes, _) => {
                aliasing::attach_scopes(self, node, instruction, false)?
            }
            (Attachment::Range, Op::Load(_)) => {
                let range = self.loaded_range(node, changed.ty)?;
                self.destination().builder.body.hints.entry(instruction).range = range;
            }
            (Attachment::Range, Op::Nvvm(_, stated)) if changed.ty == Type::I32 => {
                let ValueRange { min, max } = self.range(node)?;
                let both = ValueRange { min: min.max(stated.min), max: max.min(stated.max) };
                *stated = if both.min <= both.max { both } else { *stated };
            }
            (Attachment::Loop, Op::Jump(_, unroll) | Op::Branch(_, unroll)) => {
                *unroll = self.unroll(node)?;
            }
            (Attachment::CallAlignments, Op::Call(id)) => {
                let mut signature = self.destination().context.signature(*id).clone();
                for entry in self.integers(node)? {
                    globals::set_stack_align(&mut signature, entry as u32)
                        .map_err(|message| Self::fault(node, message))?;
                }
                *id = self.destination().context.intern_signature(&signature);
            }
            _ => {}
        }
        self.destination().builder.body[instruction] = changed;
        Ok(())
    }

    /// The hull of the intervals of a `!range`.
    fn range(&mut self, node: Self::Node) -> Result<ValueRange> {
        let bounds = self.integers(node)?;
        let hull = (bounds.chunks_exact(2))
            .map(|interval| value_range(interval[0] as u32, interval[1] as u32))
            .reduce(|a, b| ValueRange { min: a.min.min(b.min), max: a.max.max(b.max) });
        Ok(hull.unwrap_or(ValueRange::FULL))
    }

    /// The same for a load of any width, unless an interval wraps.
    fn loaded_range(&mut self, node: Self::Node, ty: Type) -> Result<Option<(u64, u64)>> {
        let mask = u64::MAX >> (64 - ty.int_bits().unwrap_or(64));
        let bounds = self.integers(node)?;
        let intervals =
            bounds.chunks_exact(2).map(|ends| (ends[0], ends[1].wrapping_sub(1) & mask));
        let hull = intervals.clone().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        Ok(hull.filter(|_| intervals.clone().all(|(min, max)| min <= max)))
    }

    fn unroll(&mut self, node: Self::Node) -> Result<Unroll> {
        let mut unroll = Unroll::Default;
        for property in self.child_nodes(node)?.into_iter().filter(|&child| child != node) {
            let [Operand::Text(key), values @ ..] = &self.tuple(property)?[..] else { continue };
            unroll = match (&key[..], values.first().and_then(Operand::unsigned)) {
                (b"llvm.loop.unroll.disable", _) | (b"llvm.loop.unroll.count", Some(1)) => {
                    return Ok(Unroll::Disable);
                }
                (b"llvm.loop.unroll.count", Some(count @ 2..)) => {
                    Unroll::Count(count.try_into().unwrap_or(u16::MAX))
                }
                (b"llvm.loop.unroll.full", _) => Unroll::Full,
                (b"llvm.loop.unroll.enable", _) if unroll == Unroll::Default => Unroll::Enable,
                _ => unroll,
            };
        }
        Ok(unroll)
    }
}
