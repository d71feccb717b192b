//! Branches, calls, the stack and barriers.

use super::Decoder;
use crate::error::{ErrorKind, Result};
use crate::parse::{Literal, Operand, Symbol};
use crate::program::{Barrier, CALL_AREA, Call, Op, Place, Reduction, Slot, ZERO};
use crate::types::Type;

/// The ISA guarantees this much to every `alloca`.
const FRAME_ALIGN: u64 = 8;

impl<'a> Decoder<'a, '_> {
    pub(super) fn branch(&mut self, guard: Option<(Slot, bool)>) -> Result<()> {
        self.flag("uni");
        let (predicate, when) = guard.unwrap_or((ZERO, false));
        let name = self.name()?;
        let label = self.builder.label_named(name);
        self.emit(Op::Branch { predicate, when, label });
        Ok(())
    }

    pub(super) fn branch_indexed(&mut self) -> Result<()> {
        self.required_flag("idx")?;
        self.flag("uni");
        let (index, table) = (self.source(Type::U32)?, self.name()?);
        let Some(labels) =
            self.builder.scopes.innermost(|scope| scope.branch_tables.get(table).cloned())
        else {
            return Err(self.invalid(&format!("`{table}` is not a list of branch targets")));
        };
        self.emit(Op::BranchIndexed { index, labels });
        Ok(())
    }

    /// The instructions that have no operand which matters.
    pub(super) fn simple_control(&mut self) -> Result<()> {
        match self.instruction.opcode {
            "ret" => self.emit(Op::Return),
            "exit" => self.emit(Op::Exit),
            "nanosleep" => self.emit(Op::Yield),
            opcode @ ("trap" | "brkpt") => {
                let error = ErrorKind::Trap.error(format!("the kernel executed `{opcode}`"));
                self.emit(Op::Fail(error));
            }
            "fence" | "membar" => self.emit(Op::Fence),
            "prefetch" | "prefetchu" | "applypriority" | "discard" | "pmevent"
            | "griddepcontrol" | "setmaxnreg" => {}
            _ => return Err(self.unsupported()),
        }
        self.skip_rest();
        Ok(())
    }

    pub(super) fn call(&mut self) -> Result<()> {
        self.flag("uni");
        let results = self.places()?;
        for &place in &results {
            match place {
                Place::Register { size: None, .. } => {
                    return Err(self.invalid("a constant cannot take a result"));
                }
                Place::Register { slot, .. } => self.written.push(slot),
                Place::Stack { .. } => {}
            }
        }
        let callee = self.source(Type::B64)?;
        let arguments = self.places()?;
        if !self.operands.is_empty() {
            let _prototype = self.name()?;
        }
        self.emit(Op::Call(Box::new(Call { callee, arguments, results })));
        Ok(())
    }

    /// Takes a parenthesised list, if one comes next.
    fn places(&mut self) -> Result<Vec<Place>> {
        let Some(Operand::List(operands)) = self.operands.first() else { return Ok(Vec::new()) };
        self.operand()?;
        operands.iter().map(|operand| self.place(operand)).collect()
    }

    fn place(&mut self, operand: &Operand<'a>) -> Result<Place> {
        let symbol = match *operand {
            Operand::Name(name) => self.builder.find(name),
            Operand::Literal(literal @ (Literal::Integer(_) | Literal::Single(_))) => {
                let slot = self.builder.constant(literal.bits(Type::B64)?);
                return Ok(Place::Register { slot, size: None });
            }
            _ => None,
        };
        match symbol {
            Some(Symbol::Argument { offset, size }) => {
                Ok(Place::Stack { base: CALL_AREA, offset, size })
            }
            Some(Symbol::Register(register)) if register.shape.elements == 1 => {
                let size = Some(register.shape.element_bits.div_ceil(8));
                Ok(Place::Register { slot: register.slot, size })
            }
            _ => {
                Err(self.invalid("it takes registers, constants and `.param` variables of its own"))
            }
        }
    }

    pub(super) fn stack(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let op = match self.instruction.opcode {
            "stacksave" => Op::StackSave { target: self.target(ty)? },
            "stackrestore" => Op::StackRestore { source: self.source(ty)? },
            _ => {
                let (target, size) = (self.target(ty)?, self.source(ty)?);
                let size = self.derive([size], move |[size]| ty.truncate(size));
                let align = if self.operands.is_empty() { FRAME_ALIGN } else { self.immediate()? };
                if !align.is_power_of_two() || align > 1 << 23 {
                    return Err(self.invalid("its alignment must be a power of two up to 2^23"));
                }
                Op::Alloca { target, size, align: align.max(FRAME_ALIGN) as u32 }
            }
        };
        self.emit(op);
        Ok(())
    }

    pub(super) fn barrier(&mut self) -> Result<()> {
        if self.flag("warp") {
            return self.synchronise_warp();
        }
        let aligned = self.flag("aligned") || self.instruction.opcode == "bar";
        if self.flag("cluster") {
            let arrives = self.required_one_of(&["arrive", "wait"])? == "arrive";
            self.builder.has_wide_barriers = true;
            self.emit(if arrives { Op::ClusterArrive } else { Op::ClusterWait });
            self.skip_ordering();
            return Ok(());
        }
        self.flag("cta");
        let operation = self.required_one_of(&["sync", "arrive", "red"])?;
        let target =
            (operation == "red").then(|| self.ty().and_then(|ty| self.target(ty))).transpose()?;
        let id = self.source(Type::U32)?;
        let has_count = self.operands.len() > usize::from(target.is_some());
        let thread_count = has_count.then(|| self.source(Type::U32)).transpose()?;
        let reduction = target.map(|target| self.barrier_reduction(target)).transpose()?;
        let waits = operation != "arrive";
        self.emit(Op::Barrier(Box::new(Barrier { id, thread_count, waits, aligned, reduction })));
        Ok(())
    }

    fn barrier_reduction(&mut self, target: Slot) -> Result<Reduction> {
        let combine: fn(u32, u32) -> u32 = match self.required_one_of(&["popc", "and", "or"])? {
            "popc" => |votes, _| votes,
            "and" => |votes, threads| (votes == threads).into(),
            _ => |votes, _| (votes > 0).into(),
        };
        Ok(Reduction { target, predicate: self.source(Type::PRED)?, combine })
    }
}
