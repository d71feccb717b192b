//! DWARF 2, with the address classes and register names of NVIDIA's PTX interoperability guide.
//!
//! ptxas reads it: it turns an address in a function's frame into an offset from the stack pointer,
//! and keeps alive the registers that location lists name.

#![expect(non_upper_case_globals, reason = "DWARF's constants keep their names")]

mod entries;
mod functions;
mod locations;
mod sections;

use std::ops::Range;

use gimli::write::Address;
use ptxc_emitter::{self as ptx, DebugData, Label, Register};
use ptxc_ir::debug::{Field, SourceScopes, Step};
use ptxc_ir::{Context, DebugId, Refusal};

use self::entries::UnitWriter;
use crate::declare::Declarations;

/// What selection has found out about a function.
pub(crate) struct FunctionFacts {
    pub scopes: SourceScopes,
    /// The labels around each scope that has code.
    pub extents: Vec<Option<[Label; 2]>>,
    pub locals: Vec<Local>,
}

/// A variable or parameter in one of a function's scopes.
pub(crate) struct Local {
    pub scope: u32,
    pub node: DebugId,
    pub place: Place,
}

/// Where a variable is. Its pieces are in order and do not overlap.
pub(crate) enum Place {
    Nowhere,
    Always(Vec<Piece>),
    Ranges(Vec<([Label; 2], Vec<Piece>)>),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Piece {
    /// These may reach past the end of the variable.
    pub bits: Range<u64>,
    pub home: Home,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Home {
    /// In memory, these steps from the start of the frame.
    Frame(Vec<Step>),
    Register(Register),
    /// In memory, these steps from the generic address in a register.
    Behind(Register, Vec<Step>),
}

/// The addresses that only ptxas knows, under the numbers that `gimli` has for them.
#[derive(Default)]
struct Addresses(Vec<DebugData<'static>>);

impl Addresses {
    fn add(&mut self, address: DebugData<'static>) -> Address {
        self.0.push(address);
        Address::Symbol { symbol: self.0.len() - 1, addend: 0 }
    }
}

/// Adds the DWARF of a debug build to its PTX module. The compile units become one, since `gimli`
/// gives each a table of abbreviations, and ptxas fails on a second table.
pub(crate) fn describe(
    context: &Context,
    declarations: &mut Declarations,
    functions: &[(ptx::Symbol, FunctionFacts)],
) -> Result<(), Refusal> {
    let debug = &context.debug;
    let units = || debug.units.iter().map(|&unit| &debug.nodes[unit]);
    let placed = debug.placed.iter().copied().collect();
    let mut writer = UnitWriter::new(context, declarations);
    units().take(1).for_each(|first| writer.name_after(first));
    writer.functions(functions);
    for unit in units() {
        writer.globals(unit, &placed);
        for list in [Field::Enums, Field::RetainedTypes, Field::Imports] {
            unit.nodes(list).for_each(|node| _ = writer.entry(node));
        }
    }
    let (unit, addresses) = writer.finish();
    sections::print(unit, &addresses, &mut declarations.module)
}
