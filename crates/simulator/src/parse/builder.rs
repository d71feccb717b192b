//! A function under construction: its slots, labels and ops.

use rustc_hash::FxHashMap;

use super::scope::{LabelUse, Register, Scopes, Shape, Symbol};
use crate::decode::Product;
use crate::memory::function_address;
use crate::program::{CALL_AREA, Function, Label, Op, Slot, ZERO, garbage};
use crate::special::Special;

pub struct Builder<'a> {
    pub function: Function,
    pub scopes: Scopes<'a>,
    /// The line of the statement at hand.
    pub line: u32,
    /// The registers known to hold a product that may be fused; none when fusing is off.
    pub products: Option<FxHashMap<Slot, Product>>,
    pub has_non_coherent_loads: bool,
    pub has_wide_barriers: bool,
    constants: FxHashMap<u64, Slot>,
    specials: FxHashMap<(&'a str, Option<usize>), Slot>,
    shared_variables: FxHashMap<usize, Slot>,
    temporaries: Vec<Slot>,
}

impl<'a> Builder<'a> {
    pub fn new(scopes: Scopes<'a>, fuse: bool) -> Self {
        let mut initial_registers: Vec<u64> = (0..=CALL_AREA.into()).map(garbage).collect();
        initial_registers[ZERO as usize] = 0;
        Self {
            function: Function {
                initial_registers,
                instructions_before: vec![0],
                ..Function::default()
            },
            scopes,
            line: 0,
            products: fuse.then(FxHashMap::default),
            has_non_coherent_loads: false,
            has_wide_barriers: false,
            constants: FxHashMap::default(),
            specials: FxHashMap::default(),
            shared_variables: FxHashMap::default(),
            temporaries: Vec::new(),
        }
    }

    pub fn emit(&mut self, op: Op) {
        self.function.ops.push(op);
        self.function.lines.push(self.line);
    }

    /// Counts the ops since the last call as one instruction.
    pub fn end_instruction(&mut self) {
        let counts = &mut self.function.instructions_before;
        counts.resize(self.function.ops.len() + 1, counts[counts.len() - 1] + 1);
    }

    /// Where the next op will stand.
    pub fn position(&self) -> u32 {
        self.function.ops.len() as u32
    }

    pub fn new_slot(&mut self) -> Slot {
        new_slot(&mut self.function)
    }

    pub fn new_register(&mut self, shape: Shape) -> Register {
        new_register(&mut self.function, shape)
    }

    /// A slot that every instruction may use for its own ends.
    pub fn temporary(&mut self, index: usize) -> Slot {
        while self.temporaries.len() <= index {
            self.temporaries.push(new_slot(&mut self.function));
        }
        self.temporaries[index]
    }

    pub fn constant(&mut self, value: u64) -> Slot {
        *self.constants.entry(value).or_insert_with(|| {
            let slot = new_slot(&mut self.function);
            self.function.initial_registers[slot as usize] = value;
            slot
        })
    }

    pub fn special(&mut self, name: &'a str, component: Option<usize>) -> Option<Slot> {
        let special = Special::find(name, component)?;
        self.function.uses_reserved_shared |= name.starts_with("%reserved_smem");
        Some(*self.specials.entry((name, component)).or_insert_with(|| {
            let slot = new_slot(&mut self.function);
            self.function.specials.push((slot, special));
            slot
        }))
    }

    pub fn shared_address(&mut self, variable: usize) -> Slot {
        *self.shared_variables.entry(variable).or_insert_with(|| {
            let slot = new_slot(&mut self.function);
            self.function.shared_variables.push((slot, variable));
            slot
        })
    }

    pub fn function_address(&mut self, index: usize) -> Slot {
        self.function.references.push(index);
        self.constant(function_address(index))
    }

    pub fn find(&mut self, name: &'a str) -> Option<Symbol> {
        self.scopes.find(name, |shape| new_register(&mut self.function, shape))
    }

    pub fn new_label(&mut self) -> Label {
        self.function.labels.push(0);
        self.function.labels.len() as Label - 1
    }

    /// Makes a label stand before the next op.
    pub fn place(&mut self, label: Label) {
        self.function.labels[label as usize] = self.position();
    }

    /// A label that is resolved when the scope that defines `name` closes.
    pub fn label_named(&mut self, name: &'a str) -> Label {
        let label = self.new_label();
        self.scopes.current.label_uses.push(LabelUse { name, label, line: self.line });
        label
    }
}

fn new_slot(function: &mut Function) -> Slot {
    let slot = function.initial_registers.len() as Slot;
    function.initial_registers.push(garbage(slot.into()));
    slot
}

fn new_register(function: &mut Function, shape: Shape) -> Register {
    let slot = new_slot(function);
    for _ in 1..shape.elements {
        new_slot(function);
    }
    Register { slot, shape }
}
