//! The SSA form that ptxc's reader, optimiser and code generator share.
//!
//! This crate is internal to ptxc: its interface changes between releases.
//!
//! The IR keeps LLVM's meaning, with everything that depends on memory layout settled when it is
//! read: `getelementptr` becomes [`Op::PtrAdd`], stack objects and initialisers are plain bytes, and
//! aggregates are indexed one level at a time.
//!
//! A [`Module`] is a [`Context`], which function passes only read, and one [`Body`] for each defined
//! function. Constants belong to the body that uses them, and scalar and vector types need no
//! table, so bodies can be rewritten in parallel.

pub mod analysis;
mod bits;
mod body;
mod builder;
mod census;
pub mod debug;
mod diagnostic;
mod entities;
mod flags;
mod fork;
mod hints;
mod initializer;
mod intrinsic;
mod layout;
pub mod limits;
mod module;
mod op;
mod parallel;
mod print;
mod signature;
mod symbol;
mod timings;
mod types;
mod verify;

pub use bits::{low_bits, sign_extend};
pub use body::{Body, Location, Node};
pub use builder::Builder;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use diagnostic::{Diagnostic, ErrorKind, Position, Refusal, Severity, Source};
pub use entities::{AsmId, Block, BlockList, DebugId, NvvmId, SignatureId, SymbolId, Value};
pub use flags::Flags;
pub use fork::Renumbering;
pub use hints::{Hint, Hints, Scopes, TypePath};
pub use initializer::{Initializer, Relocation};
pub use intrinsic::{Intrinsic, IntrinsicName};
pub use layout::{AddressSpace, Align, DataLayout};
pub use module::{Context, InlineAsm, Module, SourceFile};
pub use op::{
    Access, BinaryOp, CastOp, FloatPredicate, IntPredicate, Op, Ordering, RmwOp, Scope, Unroll,
    ValueRange,
};
pub use parallel::{ThreadPool, Workers};
pub use print::TypeName;
pub use ptxc_intrinsics::Effects;
pub use signature::{AbiType, ByValue, Extension, Signature};
pub use symbol::{
    Function, FunctionAttributes, Handle, Linkage, ParameterFacts, ParameterFlags, Symbol,
    SymbolKind, Variable,
};
pub use timings::Timings;
pub use types::{Aggregate, FloatType, Kind, Type, Types};
pub use verify::{verify, verify_body, verify_expansion};
