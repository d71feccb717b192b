//! The resolved form that the parser makes and the machine runs.
//!
//! Every operand is a slot in the function's frame: constants, special registers and the addresses
//! of variables get slots too, filled on entry. An instruction becomes one or more [`Op`]s, each of
//! which runs for all the lanes of a warp that stand at it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::fragment::MultiplyAdd;
use crate::memory::{GlobalMemory, Purpose, Segment, Space};
use crate::source::Sources;
use crate::special::Special;
use crate::types::Type;

pub const WARP_SIZE: usize = 32;

/// An index into a frame's registers.
pub type Slot = u32;
/// Always holds zero.
pub const ZERO: Slot = 0;
/// Takes results that nothing reads.
pub const SINK: Slot = 1;
/// The carry flag, `CC.CF`.
pub const CARRY: Slot = 2;
/// The address of the stack object that holds the `.param` variables of call sites.
pub const CALL_AREA: Slot = 3;

/// An index into [`Function::labels`].
pub type Label = u32;

pub struct Program {
    pub functions: Vec<Function>,
    /// Functions whose address stands in an initialiser, which any kernel may therefore call.
    pub escaped_functions: Vec<usize>,
    pub shared_variables: Vec<Layout>,
    /// The layout of constant memory, whose bytes lie in global memory for the host to write.
    pub constants: Segment,
    pub constant_storage: u64,
    /// Where the host finds each global and constant variable.
    pub variables: FxHashMap<String, Range<u64>>,
    pub allocations: Vec<u64>,
    pub sources: Sources,
    /// The `.target` of each linked text.
    pub targets: Vec<String>,
    pub has_non_coherent_loads: bool,
    /// Whether threads may wait for those of other blocks.
    pub has_wide_barriers: bool,
}

impl Program {
    pub fn new() -> Self {
        Self {
            functions: Vec::new(),
            escaped_functions: Vec::new(),
            shared_variables: Vec::new(),
            constants: Segment::new(Space::Const),
            constant_storage: 0,
            variables: FxHashMap::default(),
            allocations: Vec::new(),
            sources: Sources::default(),
            targets: Vec::new(),
            has_non_coherent_loads: false,
            has_wide_barriers: false,
        }
    }

    pub fn release(&self, memory: &mut GlobalMemory) {
        // The host may have freed a variable already, as if it were a buffer.
        self.allocations.iter().for_each(|&address| _ = memory.free(address));
    }

    pub fn kernels(&self) -> impl Iterator<Item = (&Function, &KernelDirectives)> {
        self.functions.iter().filter_map(|function| Some((function, function.kernel.as_ref()?)))
    }

    /// A kernel, and every function that it may call.
    pub fn reachable_from<'p>(&'p self, kernel: &'p Function) -> Vec<&'p Function> {
        let mut reached = vec![false; self.functions.len()];
        let (mut functions, mut pending) = (vec![kernel], self.escaped_functions.clone());
        pending.extend(&kernel.references);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                let function = &self.functions[index];
                pending.extend(function.references.iter().chain(&function.alias_of));
                functions.push(function);
            }
        }
        functions
    }

    /// The shared variables that a kernel can reach, each with its index, in order.
    pub fn shared_variables_of(&self, kernel: &Function) -> Vec<(usize, Layout)> {
        let uses = self.reachable_from(kernel).into_iter().flat_map(|f| &f.shared_variables);
        let mut indices: Vec<usize> = uses.map(|&(_, index)| index).collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| (index, self.shared_variables[index])).collect()
    }
}

/// A variable's size and alignment. Dynamic shared memory and variadic arguments have no size.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: Option<u32>,
    pub align: u32,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The line of the function's header.
    pub line: u32,
    /// Present for a kernel.
    pub kernel: Option<KernelDirectives>,
    pub alias_of: Option<usize>,
    pub parameters: Vec<Variable>,
    pub results: Vec<Variable>,
    pub locals: Vec<Variable>,
    /// Empty if the function is only declared.
    pub ops: Vec<Op>,
    /// The PTX line of each op.
    pub lines: Vec<u32>,
    /// How many instructions start before each op, and before the end.
    pub instructions_before: Vec<u32>,
    /// The op that each label stands before.
    pub labels: Vec<u32>,
    /// What a new frame starts with: constants, and garbage.
    pub initial_registers: Vec<u64>,
    pub specials: Vec<(Slot, Special)>,
    pub shared_variables: Vec<(Slot, usize)>,
    /// The functions that this one calls or takes the address of.
    pub references: Vec<usize>,
    pub has_atomics: bool,
    pub uses_reserved_shared: bool,
}

#[derive(Default)]
pub struct KernelDirectives {
    pub required_block: Option<[u32; 3]>,
    pub largest_block: Option<[u32; 3]>,
    pub required_cluster: Option<[u32; 3]>,
    pub largest_cluster: Option<u32>,
    pub most_registers: Option<u32>,
    pub needs_cluster: bool,
    pub blocks_are_clusters: bool,
}

/// A parameter, result or local variable. Its slot holds its address, or else its value.
#[derive(Clone, Copy)]
pub struct Variable {
    pub slot: Slot,
    pub layout: Layout,
    pub in_register: bool,
}

/// Updates a frame's registers, for the lanes of a mask.
pub type Computation = Box<dyn Fn(&mut [Lanes], u32) + Send + Sync>;

pub enum Op {
    Compute(Computation),
    Move {
        target: Slot,
        source: Slot,
    },
    Load {
        access: Access,
        signed: bool,
        targets: Box<[Slot]>,
    },
    Store {
        access: Access,
        sources: Box<[Slot]>,
    },
    Branch {
        predicate: Slot,
        when: bool,
        label: Label,
    },
    BranchIndexed {
        index: Slot,
        labels: Range<Label>,
    },
    /// Each lane in turn runs the ops up to the label, which are straight code, without a break.
    OneByOne {
        end: Label,
    },
    Call(Box<Call>),
    Return,
    Exit,
    Yield,
    Fail(Error),
    Clock {
        target: Slot,
    },
    Alloca {
        target: Slot,
        size: Slot,
        align: u32,
    },
    StackSave {
        target: Slot,
    },
    StackRestore {
        source: Slot,
    },
    CopyAsync(Box<CopyAsync>),
    CommitCopies,
    WaitForCopies {
        groups_left_pending: u64,
    },
    BulkCopy(Box<BulkCopy>),
    CommitBulkCopies,
    WaitForBulkCopies {
        groups_left_pending: u64,
    },
    LandCopies {
        mbarrier: Address,
    },
    Fence,
    ActiveMask {
        target: Slot,
    },
    Collective(Box<Collective>),
    Barrier(Box<Barrier>),
    ClusterArrive,
    ClusterWait,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Slot,
    pub offset: u64,
}

impl Address {
    pub fn plus(self, offset: u64) -> Self {
        Self { offset: self.offset.wrapping_add(offset), ..self }
    }
}

/// What an access means to other threads. It matters only for races, and for spinning.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Ordering {
    /// Atomic or volatile. Two such accesses do not race.
    pub strong: bool,
    pub acquires: bool,
    pub releases: bool,
    /// Part of an `atom.cas`.
    pub compares: bool,
}

impl Ordering {
    pub const WEAK: Self =
        Self { strong: false, acquires: false, releases: false, compares: false };
}

#[derive(Clone, Copy)]
pub struct Access {
    pub address: Address,
    pub element_bytes: u8,
    pub purpose: Purpose,
    pub ordering: Ordering,
}

pub struct Call {
    /// Holds the address of the function.
    pub callee: Slot,
    pub arguments: Vec<Place>,
    pub results: Vec<Place>,
}

/// Where an argument or a result lies. A constant is a register without a size.
#[derive(Clone, Copy)]
pub enum Place {
    Register { slot: Slot, size: Option<u32> },
    Stack { base: Slot, offset: u32, size: u32 },
}

pub struct CopyAsync {
    pub to: Address,
    pub from: Address,
    pub size: usize,
    /// Holds how many bytes are read; the rest are zeros.
    pub read_size: Slot,
}

pub struct BulkCopy {
    pub data: BulkData,
    pub reduction: Option<&'static str>,
    /// Counts the bytes. Without one, the copy joins the thread's next group.
    pub mbarrier: Option<Address>,
    /// Holds a mask of the ranks that each get the data.
    pub multicast: Option<Slot>,
}

pub enum BulkData {
    Range { to: Address, from: Address, size: Slot, element: Option<Type> },
    Registers { to: Address, sources: Vec<Slot>, element: Type },
    Tensor { map: Address, corner: Vec<Slot>, shared: Address, loads: bool },
}

/// One register across a warp.
pub type Lanes = [u64; WARP_SIZE];
/// Computes output registers from the mask of the lanes that take part and their input registers.
pub type Exchange = Box<dyn Fn(u32, &[Lanes], &mut [Lanes]) + Send + Sync>;

/// An operation for which lanes of a warp meet.
pub struct Collective {
    /// Lanes at different instructions meet if the mnemonics are equal.
    pub mnemonic: String,
    /// Holds the member mask. Without one, the whole warp must meet at this very instruction.
    pub mask: Option<Slot>,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    pub action: Action,
}

pub enum Action {
    Exchange(Exchange),
    /// Orders the members' accesses to memory.
    Meet,
    StartProduct(Product),
    CommitProducts,
    WaitForProducts {
        groups_left_pending: u64,
    },
}

/// One warp's part of a `wgmma`.
#[derive(Clone, Copy)]
pub struct Product {
    pub sum: MultiplyAdd,
    pub a_is_in_registers: bool,
    /// For A and B.
    pub transposed: [bool; 2],
    pub negated: bool,
}

pub struct Barrier {
    pub id: Slot,
    pub thread_count: Option<Slot>,
    pub waits: bool,
    pub aligned: bool,
    pub reduction: Option<Reduction>,
}

pub struct Reduction {
    pub target: Slot,
    pub predicate: Slot,
    /// Takes the number of true predicates and the number of threads.
    pub combine: fn(u32, u32) -> u32,
}

/// The lanes of a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % WARP_SIZE);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The mask of those members for which something holds.
#[inline]
pub fn lanes_where(members: u32, holds: impl Fn(usize) -> bool) -> u32 {
    if members == u32::MAX {
        return (0..WARP_SIZE).fold(0, |mask, lane| mask | u32::from(holds(lane)) << lane);
    }
    lanes(members).fold(0, |mask, lane| mask | u32::from(holds(lane)) << lane)
}

#[inline]
pub fn write_lanes(register: &mut Lanes, values: &Lanes, mask: u32) {
    if mask == u32::MAX {
        *register = *values;
    } else {
        lanes(mask).for_each(|lane| register[lane] = values[lane]);
    }
}

/// An arbitrary but repeatable value, for what the ISA leaves undefined.
pub fn garbage(seed: u64) -> u64 {
    let mixed = seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ (mixed >> 29)
}
