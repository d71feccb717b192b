//! Where variables are, as DWARF's expressions and CUDA's address classes.

use gimli::constants::*;
use gimli::write::{AttributeValue as Value, Expression, Location, LocationList};
use ptxc_emitter::{self as ptx, DebugData, Register};
use ptxc_ir::debug::{self, Field, Node, Step};
use ptxc_ir::{AddressSpace, DebugId, SymbolId};
use rustc_hash::FxHashMap;

use super::entries::{Entry, UnitWriter};
use super::{Home, Piece, Place};

/// As in llc, whatever is found through a register has the class of registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AddressClass {
    Register = 2,
    Constant = 4,
    Global = 5,
    Local = 6,
    Shared = 8,
    Generic = 12,
}

impl<'a> UnitWriter<'a> {
    /// `placed` has the symbol of each global's expression.
    pub fn globals(&mut self, unit: &Node, placed: &FxHashMap<DebugId, SymbolId>) {
        for id in unit.nodes(Field::Globals) {
            let Some(variable) = self.node(id).node(Field::Variable) else { continue };
            let (entry, node) = (self.entry(variable), self.node(variable));
            let expression = debug::Expression::new(self.node(id).operations());
            if let Some(number) = expression.constant {
                self.set(entry, DW_AT_const_value, self.constant(node, number as i64, 64));
            } else if let (Some(steps), None) = (expression.steps, expression.fragment)
                && let Some((symbol, class)) = placed.get(&id).and_then(|&id| self.storage(id))
            {
                let mut location = Expression::new();
                location.op_addr(self.addresses.add(DebugData::Variable(symbol)));
                add_steps(&mut location, &steps);
                self.set_location(entry, class, Value::Exprloc(location));
            }
        }
    }

    /// `None` for a variable that is not in the PTX, or is no memory.
    fn storage(&self, id: SymbolId) -> Option<(ptx::Symbol, AddressClass)> {
        self.context.symbols[id].as_variable().filter(|variable| variable.handle.is_none())?;
        let class = match self.context.symbol_space(id) {
            AddressSpace::GENERIC => AddressClass::Generic,
            AddressSpace::SHARED => AddressClass::Shared,
            AddressSpace::CONSTANT => AddressClass::Constant,
            _ => AddressClass::Global,
        };
        Some((self.declarations.symbols[id]?, class))
    }

    fn set_location(&mut self, entry: Entry, class: AddressClass, location: Value) {
        self.set(entry, DW_AT_address_class, Value::Data1(class as u8));
        self.set(entry, DW_AT_location, location);
    }

    pub fn set_place(
        &mut self,
        entry: Entry,
        node: &'a Node,
        function: ptx::Symbol,
        place: &Place,
    ) {
        let bits = self.type_bits(node);
        match place {
            Place::Nowhere => {}
            Place::Always(pieces) => {
                if let Some((class, location)) = self.expression(function, pieces, bits) {
                    self.set_location(entry, class, Value::Exprloc(location));
                }
            }
            Place::Ranges(ranges) => {
                let (mut list, mut widest) = (Vec::new(), None);
                for (labels, pieces) in ranges {
                    let Some((class, data)) = self.expression(function, pieces, bits) else {
                        continue;
                    };
                    let [begin, end] =
                        labels.map(|label| self.addresses.add(DebugData::Label(function, label)));
                    list.push(Location::StartEnd { begin, end, data });
                    widest = widest.max(Some(class));
                }
                if let Some(class) = widest {
                    let list = self.unit.locations.add(LocationList(list));
                    self.set_location(entry, class, Value::LocationListRef(list));
                }
            }
        }
    }

    /// The location of a variable of `size` bits; `None` if no piece can be stated.
    fn expression(
        &mut self,
        function: ptx::Symbol,
        pieces: &[Piece],
        size: Option<u64>,
    ) -> Option<(AddressClass, Expression)> {
        let mut out = Expression::new();
        if let [Piece { bits, home }, rest @ ..] = pieces
            && bits.start == 0
            && size.map_or(rest.is_empty(), |size| bits.end >= size)
        {
            return Some((self.add_home(&mut out, function, home)?, out));
        }
        let (size, mut done, mut widest) = (size?, 0, None);
        for Piece { bits, home } in pieces {
            let end = bits.end.min(size);
            if (done..end).contains(&bits.start) && (bits.start | end) % 8 == 0 {
                // A piece without a location is unknown.
                add_piece(&mut out, bits.start - done);
                widest = widest.max(self.add_home(&mut out, function, home));
                add_piece(&mut out, end - bits.start);
                done = end;
            }
        }
        add_piece(&mut out, size - done);
        Some((widest?, out))
    }

    fn add_home(
        &mut self,
        out: &mut Expression,
        function: ptx::Symbol,
        home: &Home,
    ) -> Option<AddressClass> {
        Some(match home {
            Home::Frame(steps) => {
                out.op_addr(self.addresses.add(DebugData::Frame(function)));
                add_steps(out, steps);
                AddressClass::Local
            }
            Home::Register(register) => {
                add_register(out, DW_OP_regx, *register)?;
                AddressClass::Register
            }
            Home::Behind(register, steps) => {
                add_register(out, DW_OP_bregx, *register)?;
                add_byte(out, 0);
                add_steps(out, steps);
                AddressClass::Register
            }
        })
    }
}

fn add_piece(out: &mut Expression, bits: u64) {
    if bits >= 8 {
        out.op_piece(bits / 8);
    }
}

fn add_steps(out: &mut Expression, steps: &[Step]) {
    for step in steps {
        match *step {
            Step::Follow => out.op_deref(),
            Step::Add(bytes) => out.op_plus_uconst(bytes),
        }
    }
}

/// A register's number is its name, read as a big-endian integer of at most 64 bits.
fn add_register(out: &mut Expression, operation: DwOp, register: Register) -> Option<()> {
    let name = Some(register.to_string()).filter(|name| name.len() <= 8)?;
    let number = name.bytes().fold(0, |number, letter| number << 8 | u64::from(letter));
    out.op(operation);
    gimli::leb128::write::Leb128::unsigned(number)
        .bytes()
        .iter()
        .for_each(|&byte| add_byte(out, byte));
    Some(())
}

/// `gimli`'s own register numbers have only 16 bits.
fn add_byte(out: &mut Expression, byte: u8) {
    out.op(DwOp(byte));
}
