//! A kernel with its functions, variables and launch: what is generated, printed and evaluated.

use num_bigint::BigInt;

use crate::types::Type;
use crate::value::Value;

/// Names an instruction or a parameter. Numbers are unique in the whole program.
pub type Register = usize;

#[derive(Clone, Default)]
pub struct Program {
    pub globals: Vec<Global>,
    /// The last is the kernel. A function calls only those before it.
    pub functions: Vec<Function>,
    pub arguments: Vec<Value>,
    pub threads: usize,
    pub registers: usize,
    pub has_short_pointers: bool,
}

#[derive(Clone)]
pub struct Global {
    pub ty: Type,
    pub align: usize,
    pub is_constant: bool,
    pub storage: Storage,
}

#[derive(Clone)]
pub enum Storage {
    /// Memory of the host's, which the kernel reaches through an argument.
    Buffer(Vec<u8>),
    Variable {
        space: u32,
        initializer: Option<Value>,
    },
}

#[derive(Clone)]
pub struct Function {
    pub linkage: &'static str,
    pub attributes: &'static str,
    pub result: Type,
    pub is_deleted: bool,
    /// The parameters of the first block are the function's.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub parameters: Vec<Parameter>,
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

#[derive(Clone)]
pub struct Parameter {
    pub register: Register,
    pub ty: Type,
    pub attributes: &'static str,
    pub byval: Option<Type>,
}

/// A terminator. It returns `operand` if it has no edges. Otherwise it takes the edge after the
/// first for the case that equals `operand`, or else the first.
#[derive(Clone, Default)]
pub struct Exit {
    pub operand: Option<Operand>,
    pub cases: Vec<Value>,
    pub edges: Vec<Edge>,
    pub loop_hint: Option<&'static str>,
    /// Whether the kernel's return is spelled as a panic is: a call that never comes back.
    pub is_failure: bool,
}

#[derive(Clone)]
pub struct Edge {
    pub target: usize,
    pub arguments: Vec<Operand>,
}

#[derive(Clone)]
pub struct Instruction {
    pub register: Register,
    pub ty: Type,
    pub op: Op,
    pub operands: Vec<Operand>,
    pub flags: Flags,
    /// What an access claims of its addresses, or what a stack object is given.
    pub align: usize,
}

/// Operations carry their names in LLVM's text.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Binary(&'static str),
    Negate,
    Compare(&'static str),
    Cast(&'static str),
    Select,
    Freeze,
    /// An intrinsic that works lane by lane.
    Intrinsic(&'static str),
    WithOverflow(&'static str),
    Reduce(&'static str),
    ExtractLane,
    InsertLane,
    Shuffle(Vec<usize>),
    ExtractMember(usize),
    InsertMember(usize),
    Assume,
    Alloca(Type),
    Lifetime(&'static str),
    Address(Type),
    Load,
    Store,
    Copy(&'static str),
    Fill,
    Atomic {
        name: &'static str,
        ordering: &'static str,
    },
    CompareExchange,
    /// The first operand is the callee.
    Call,
    ThreadIndex,
    Barrier,
    WarpShuffle(&'static str),
    Vote(&'static str),
}

bitflags::bitflags! {
    /// Promises that an instruction makes. The evaluator withdraws those that a thread breaks.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Flags: u16 {
        const INBOUNDS = 1;
        const NUW = 1 << 1;
        const NSW = 1 << 2;
        const EXACT = 1 << 3;
        const DISJOINT = 1 << 4;
        const NNEG = 1 << 5;
        const SAMESIGN = 1 << 6;
        const NNAN = 1 << 7;
        const NINF = 1 << 8;
        const VOLATILE = 1 << 9;
        /// The last argument of `abs`, `ctlz` and `cttz`.
        const EDGE_IS_POISON = 1 << 10;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Register(Register),
    Constant(Value),
}

impl Operand {
    pub fn constant(ty: &Type, value: Value) -> Self {
        Self { ty: ty.clone(), source: Source::Constant(value) }
    }

    pub fn splat(ty: &Type, number: impl Into<BigInt>) -> Self {
        Self::constant(ty, Value::splat(ty, number))
    }

    pub fn of(ty: &Type, register: Register) -> Self {
        Self { ty: ty.clone(), source: Source::Register(register) }
    }

    pub fn register(&self) -> Option<Register> {
        if let Source::Register(register) = self.source { Some(register) } else { None }
    }
}

impl Op {
    /// Whether the instruction matters even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        use Op::*;
        self.joins_threads()
            || matches!(self, Store | Copy(_) | Fill | Atomic { .. } | CompareExchange)
            || matches!(self, Assume | Lifetime(_) | Call)
    }

    pub fn joins_threads(&self) -> bool {
        matches!(self, Self::Barrier | Self::WarpShuffle(_) | Self::Vote(_))
    }
}

impl Function {
    pub fn parameters(&self) -> &[Parameter] {
        &self.blocks[0].parameters
    }

    /// Every edge to `target`, with the block that it leaves.
    pub fn edges_to(&self, target: usize) -> impl Iterator<Item = (usize, &Edge)> {
        let blocks = self.blocks.iter().enumerate();
        let edges =
            blocks.flat_map(|(from, block)| block.exit.edges.iter().map(move |e| (from, e)));
        edges.filter(move |(_, edge)| edge.target == target)
    }
}

impl Program {
    pub fn kernel(&self) -> &Function {
        self.functions.last().expect("a program has a kernel")
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().flat_map(|f| &f.blocks).flat_map(|block| &block.instructions)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.functions.iter_mut().flat_map(|function| &mut function.blocks)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks_mut().flat_map(|block| &mut block.instructions)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.blocks_mut().flat_map(|Block { instructions, exit, .. }| {
            let arguments = exit.edges.iter_mut().flat_map(|edge| &mut edge.arguments);
            let operands = instructions.iter_mut().flat_map(|inst| &mut inst.operands);
            operands.chain(&mut exit.operand).chain(arguments)
        })
    }

    /// Deletes an instruction or a phi, and gives its users `replacement` instead.
    pub fn replace(&mut self, register: Register, replacement: &Operand) {
        for operand in self.operands_mut().filter(|operand| operand.register() == Some(register)) {
            *operand = replacement.clone();
        }
        for function in &mut self.functions {
            for target in 0..function.blocks.len() {
                let block = &mut function.blocks[target];
                block.instructions.retain(|instruction| instruction.register != register);
                if let Some(phi) = block.parameters.iter().position(|p| p.register == register) {
                    block.parameters.remove(phi);
                    let edges = function.blocks.iter_mut().flat_map(|block| &mut block.exit.edges);
                    for edge in edges.filter(|edge| edge.target == target) {
                        edge.arguments.remove(phi);
                    }
                }
            }
        }
    }
}
