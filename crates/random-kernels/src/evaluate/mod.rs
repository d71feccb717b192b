//! Runs a program by LLVM's rules, sharing no code with the compiler.
//!
//! The evaluator is also what makes a program well defined. It deletes each instruction whose
//! behaviour is undefined in some thread, and withdraws the flags and alignments that do not hold.

mod access;
mod float;
mod integer;
mod memory;
mod pure;
mod warp;

use std::cmp::Ordering;

pub use memory::Byte;
use memory::Memory;

use crate::program::{Flags, Function, Instruction, Op, Operand, Program, Register, Source};
use crate::value::Value;

/// A program that runs for longer than this in one thread is given up.
const STEPS_PER_THREAD: usize = 4000;

/// What a program leaves behind.
pub struct Outcome {
    /// The bytes of each global.
    pub globals: Vec<Vec<Byte>>,
    /// For each thread, the last value of each register.
    pub registers: Vec<Vec<Option<Value>>>,
}

/// Repairs `program` until it is well defined, and runs it. `None` if no repair helps.
pub fn settle(program: &mut Program) -> Option<Outcome> {
    loop {
        let mut machine = Machine::new(program);
        match machine.launch() {
            Err(Stop::Hopeless) => return None,
            Err(Stop::Undefined(instruction)) => {
                let (register, one) = (instruction.register, Operand::splat(&instruction.ty, 1));
                program.replace(register, &one);
            }
            Ok(threads) => {
                let Machine { memory, claims, .. } = machine;
                let registers = threads.into_iter().map(|thread| thread.registers).collect();
                for instruction in program.instructions_mut() {
                    let Claims { broken, align } = claims[instruction.register];
                    instruction.flags -= broken;
                    instruction.align = instruction.align.min(align);
                }
                let globals = memory.objects.into_iter().take(program.globals.len());
                return Some(Outcome { globals: globals.map(|g| g.bytes).collect(), registers });
            }
        }
    }
}

enum Stop<'p> {
    Undefined(&'p Instruction),
    /// The program runs too long, or branches on poison.
    Hopeless,
}

/// What an instruction may claim, given every time that it has run.
#[derive(Clone, Copy)]
pub struct Claims {
    broken: Flags,
    align: usize,
}

#[derive(Clone, Copy, Default)]
struct Position {
    block: usize,
    next: usize,
}

/// A call that has not returned.
struct Frame<'p> {
    call: &'p Instruction,
    callee: &'p Function,
    back: Position,
    /// How many stack objects the thread had before the call.
    older_objects: usize,
}

struct Thread<'p> {
    /// No function is recursive, so one set serves them all.
    registers: Vec<Option<Value>>,
    position: Position,
    frames: Vec<Frame<'p>>,
    stack_objects: Vec<usize>,
    waits_at: Option<&'p Instruction>,
    has_returned: bool,
    steps: usize,
}

impl Thread<'_> {
    fn get<'a>(&'a self, operand: &'a Operand) -> &'a Value {
        match &operand.source {
            Source::Constant(value) => value,
            Source::Register(register) => {
                self.registers[*register].as_ref().expect("definitions dominate their uses")
            }
        }
    }

    /// Whether all that the instruction computes with is neither `undef` nor `poison`.
    fn has_operands_for(&self, instruction: &Instruction) -> bool {
        let operands = &instruction.operands[..];
        let needed = match instruction.op {
            Op::InsertMember(_) | Op::ExtractMember(_) | Op::Shuffle(_) => &[],
            Op::InsertLane | Op::ExtractLane => &operands[operands.len() - 1..],
            Op::Select if !operands[0].ty.is_vector() => &operands[..1],
            _ => operands,
        };
        needed.iter().all(|operand| self.get(operand).is_set())
    }

    /// The calls that led to where the thread is.
    fn calls(&self) -> impl Iterator<Item = Register> {
        self.frames.iter().map(|frame| frame.call.register)
    }

    fn get_all(&self, operands: &[Operand]) -> Vec<Value> {
        operands.iter().map(|operand| self.get(operand).clone()).collect()
    }
}

struct Machine<'p> {
    program: &'p Program,
    memory: Memory,
    claims: Vec<Claims>,
}

impl<'p> Machine<'p> {
    fn new(program: &'p Program) -> Self {
        let claims = vec![Claims { broken: Flags::empty(), align: usize::MAX }; program.registers];
        Self { program, memory: Memory::new(&program.globals), claims }
    }

    fn launch(&mut self) -> Result<Vec<Thread<'p>>, Stop<'p>> {
        let mut threads = Vec::new();
        loop {
            for index in 0..self.program.threads {
                self.memory.thread = index as u8;
                if index == threads.len() {
                    threads.push(self.start_thread());
                }
                self.resume(&mut threads[index])?;
            }
            let Some(instruction) = threads.iter().find_map(|thread| thread.waits_at) else {
                return Ok(threads);
            };
            if !warp::release_all(&mut threads, &mut self.memory)? {
                return Err(Stop::Undefined(instruction));
            }
        }
    }

    fn start_thread(&mut self) -> Thread<'p> {
        let mut thread = Thread {
            registers: vec![None; self.program.registers],
            position: Position::default(),
            frames: Vec::new(),
            stack_objects: Vec::new(),
            waits_at: None,
            has_returned: false,
            steps: 0,
        };
        self.bind(&mut thread, self.program.kernel(), self.program.arguments.clone())
            .expect("the kernel's arguments are valid");
        thread
    }

    fn bind(&mut self, thread: &mut Thread, function: &Function, values: Vec<Value>) -> Option<()> {
        for (parameter, mut value) in function.parameters().iter().zip(values) {
            if let Some(ty) = &parameter.byval {
                let Value::Pointer(original) = value else { return None };
                let copy = self.memory.allocate(ty.size(), ty.align());
                let is_aligned = self.memory.alignment(original) >= ty.align();
                self.memory.copy(copy, original, ty.size()).filter(|()| is_aligned)?;
                thread.stack_objects.push(copy.object);
                value = Value::Pointer(copy);
            }
            thread.registers[parameter.register] = Some(value);
        }
        Some(())
    }

    /// Runs a thread until it waits for others or ends.
    fn resume(&mut self, thread: &mut Thread<'p>) -> Result<(), Stop<'p>> {
        while !thread.has_returned && thread.waits_at.is_none() {
            let function = thread.frames.last().map_or(self.program.kernel(), |frame| frame.callee);
            thread.steps += 1;
            if thread.steps > STEPS_PER_THREAD {
                return Err(Stop::Hopeless);
            }
            let block = &function.blocks[thread.position.block];
            if let Some(instruction) = block.instructions.get(thread.position.next) {
                thread.position.next += 1;
                if !thread.has_operands_for(instruction) {
                    return Err(Stop::Undefined(instruction));
                } else if instruction.op.joins_threads() {
                    thread.waits_at = Some(instruction);
                } else if instruction.op == Op::Call {
                    self.enter(thread, instruction).ok_or(Stop::Undefined(instruction))?;
                } else {
                    let result = self.execute(thread, instruction)?;
                    thread.registers[instruction.register] = Some(result);
                }
                continue;
            }
            let exit = &block.exit;
            let operand = exit.operand.as_ref().map_or(&Value::Null, |operand| thread.get(operand));
            if !exit.cases.is_empty() && !operand.is_set() {
                return Err(Stop::Hopeless);
            }
            let case = exit.cases.iter().position(|case| case == operand);
            let Some(edge) = exit.edges.get(case.map_or(0, |case| case + 1)) else {
                let result = operand.clone();
                self.leave(thread, result);
                continue;
            };
            let values = thread.get_all(&edge.arguments);
            for (phi, value) in function.blocks[edge.target].parameters.iter().zip(values) {
                thread.registers[phi.register] = Some(value);
            }
            thread.position = Position { block: edge.target, next: 0 };
        }
        Ok(())
    }

    fn execute(
        &mut self,
        thread: &mut Thread<'p>,
        inst: &'p Instruction,
    ) -> Result<Value, Stop<'p>> {
        let x: Vec<_> = inst.operands.iter().map(|operand| thread.get(operand)).collect();
        let claims = &mut self.claims[inst.register];
        let result = match &inst.op {
            Op::ThreadIndex => Some(Value::from_int(self.memory.thread)),
            Op::Alloca(ty) => {
                let start = self.memory.allocate(ty.size(), inst.align);
                thread.stack_objects.push(start.object);
                Some(Value::Pointer(start))
            }
            // An address outside its object has no counterpart in another space.
            Op::Cast("addrspacecast") => match *x[0] {
                Value::Pointer(at) if !self.memory.is_in_bounds(at) => None,
                _ => Some(x[0].clone()),
            },
            Op::Address(_) | Op::Load | Op::Store | Op::Copy(_) | Op::Fill | Op::Lifetime(_) => {
                self.memory.execute(inst, &x, claims)
            }
            Op::Atomic { .. } | Op::CompareExchange => self.memory.execute(inst, &x, claims),
            _ => pure::evaluate(inst, &x, &mut claims.broken),
        };
        result.ok_or(Stop::Undefined(inst))
    }

    fn enter(&mut self, thread: &mut Thread<'p>, call: &'p Instruction) -> Option<()> {
        let &Value::Function(callee) = thread.get(&call.operands[0]) else { return None };
        let (callee, arguments) =
            (&self.program.functions[callee], thread.get_all(&call.operands[1..]));
        let (back, older_objects) =
            (std::mem::take(&mut thread.position), thread.stack_objects.len());
        thread.frames.push(Frame { call, callee, back, older_objects });
        self.bind(thread, callee, arguments)
    }

    fn leave(&mut self, thread: &mut Thread<'p>, result: Value) {
        let Some(frame) = thread.frames.pop() else {
            thread.has_returned = true;
            return;
        };
        for object in thread.stack_objects.drain(frame.older_objects..) {
            self.memory.objects[object].is_live = false;
        }
        thread.position = frame.back;
        thread.registers[frame.call.register] = Some(result);
    }
}

/// Whether a relation such as `lt` holds between two operands in this order.
fn holds(relation: &str, order: Ordering) -> bool {
    match relation {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => unreachable!("{relation} is no relation"),
    }
}
