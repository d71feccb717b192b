//! Drops instructions whose results nobody reads, and labels that nothing branches to.

use crate::body::Statement;
use crate::grammar::Effect;
use crate::mnemonic::word_table;
use crate::{Body, Mnemonic, Modifier, Opcode, Operand, Register, StateSpace};

/// How often each register and label is read.
struct Uses {
    /// Where each class's registers start in `counts`, after the labels.
    first_of_class: [u32; 5],
    counts: Vec<i32>,
}

impl Uses {
    #[inline]
    fn of(&mut self, register: Register) -> Option<&mut i32> {
        self.counts
            .get_mut((self.first_of_class[register.class as usize] + register.number) as usize)
    }

    #[inline(always)]
    fn add(&mut self, body: &Body, operands: &[Operand], change: i32) {
        for operand in operands {
            match *operand {
                Operand::Register(register) | Operand::Indirect(register, _) => {
                    self.of(register).into_iter().for_each(|count| *count += change)
                }
                Operand::Label(_) | Operand::Vector(_) => self.add_other(body, operand, change),
                _ => {}
            }
        }
    }

    /// Out of line, so that the common operands take no jump through a table.
    #[inline(never)]
    fn add_other(&mut self, body: &Body, operand: &Operand, change: i32) {
        if let Operand::Label(label) = operand {
            self.counts.get_mut(label.0 as usize).into_iter().for_each(|count| *count += change);
        }
        elements(body, operand).iter().for_each(|element| self.add_element(element, change));
    }

    fn add_element(&mut self, element: &Operand, change: i32) {
        if let Operand::Register(register) = *element {
            self.of(register).into_iter().for_each(|count| *count += change);
        }
    }

    #[inline]
    fn is_read(&mut self, operand: &Operand) -> bool {
        match *operand {
            Operand::Register(register) => self.of(register).is_none_or(|count| *count > 0),
            _ => !matches!(operand, Operand::Sink),
        }
    }
}

/// The elements of a vector; any other operand alone.
#[inline]
pub(crate) fn elements<'a>(body: &'a Body, operand: &'a Operand) -> &'a [Operand] {
    match *operand {
        Operand::Vector(vector) => {
            let start = vector.start as usize;
            body.operands.get(start..start + vector.length as usize).unwrap_or_default()
        }
        _ => std::slice::from_ref(operand),
    }
}

const EFFECTS: [Effect; Opcode::COUNT] = word_table!(Opcode, |opcode| opcode.row().effect);

/// Whether an instruction does nothing but write its first operand.
#[inline]
pub(crate) fn only_writes_result(mnemonic: Mnemonic, operands: &[Operand]) -> bool {
    match EFFECTS[mnemonic.opcode_index()] {
        Effect::None => !matches!(operands, [] | [_, Operand::Special(_)]),
        Effect::Reads => {
            let parameter = Modifier::from(StateSpace::Param).index();
            !operands.is_empty()
                && !mnemonic.has_overflowed()
                && mnemonic.modifier_indices().any(|index| index == parameter)
        }
        Effect::Other => false,
    }
}

impl Body {
    /// Removes arithmetic, moves and parameter loads whose results nothing reads, and labels that
    /// nothing names. This lets a code generator convert values before it knows that they are needed.
    pub fn remove_unused(&mut self) {
        let mut uses = self.count_uses();
        let mut statements = std::mem::take(&mut self.statements);
        for statement in statements.iter_mut().rev() {
            match *statement {
                Statement::Instruction { guard: None, mnemonic, operands } => {
                    let operands = &self.operands[operands.range()];
                    if only_writes_result(mnemonic, operands)
                        && !elements(self, &operands[0]).iter().any(|result| uses.is_read(result))
                    {
                        uses.add(self, &operands[1..], -1);
                        *statement = Statement::Removed;
                    }
                }
                Statement::Label(label) if uses.counts.get(label.0 as usize) == Some(&0) => {
                    *statement = Statement::Removed;
                }
                _ => {}
            }
        }
        self.statements = statements;
    }

    fn count_uses(&self) -> Uses {
        let mut total = self.label_count;
        let first_of_class = self.register_counts.map(|count| {
            total += count + 1;
            total - count - 1
        });
        let mut uses = Uses { first_of_class, counts: vec![0; total as usize] };
        uses.add(self, &self.kept, 1);
        for statement in &self.statements {
            match *statement {
                Statement::Instruction { guard, mnemonic, operands } => {
                    let operands = &self.operands[operands.range()];
                    let written = usize::from(only_writes_result(mnemonic, operands));
                    uses.add(self, &operands[written..], 1);
                    if let Some(guard) = guard {
                        uses.add(self, &[guard.predicate().into()], 1);
                    }
                }
                Statement::BranchTable(operands) => {
                    uses.add(self, &self.operands[operands.range()], 1)
                }
                Statement::Call { callee: index, .. } | Statement::Text(_, Some(index)) => {
                    uses.add(self, &[self.operands[index as usize]], 1)
                }
                _ => {}
            }
        }
        uses
    }
}
