//! Indices into the arenas of a module and a function body.

use cranelift_entity::entity_impl;

/// A parameter, constant or instruction of one [`Body`](crate::Body).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%v");

/// A basic block of one [`Body`](crate::Body).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A function, variable or alias of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

/// An interned [`Signature`](crate::Signature).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

/// An interned piece of [`InlineAsm`](crate::InlineAsm).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

/// An `llvm.nvvm.*` intrinsic that a module uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NvvmId(u32);
entity_impl!(NvvmId, "nvvm");

/// A node of a module's [debug information](crate::debug).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DebugId(u32);
entity_impl!(DebugId, "!");

/// The blocks of a phi or a switch: a run in its body's pool, as long as its operand list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockList(pub(crate) u32);
