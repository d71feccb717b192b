//! Draws a random program.
//!
//! The generator guards most operations that could be undefined, but need not guard all: the
//! evaluator deletes the rest if they go wrong. What stays unguarded tests that nothing is speculated.

mod arithmetic;
mod builder;
mod calls;
mod choices;
mod control;
mod idioms;
mod kernel;
mod loops;
mod memory;
mod pick;
mod stray;
mod tiles;
mod vectors;
mod warp;

use fastrand::Rng;

pub use kernel::{COUNTERS, OUTPUT_WINDOW};

use crate::program::{Block, Operand, Program, Register};
use crate::types::Type;

type Statement = fn(&mut Generator);

/// Each kind of statement with its usual weight. A program leaves some kinds out and favours others.
const STATEMENTS: &[(u32, Statement)] = &[
    (10, Generator::integer_operation),
    (4, Generator::integer_intrinsic),
    (14, Generator::integer_idiom),
    (6, Generator::integer_tree),
    (5, Generator::float_operation),
    (3, Generator::float_idiom),
    (6, Generator::conversion),
    (3, Generator::selection),
    (2, Generator::repetition),
    (5, Generator::vector_operation),
    (1, Generator::twin_lanes),
    (2, Generator::aggregate_operation),
    (5, Generator::load_something),
    (5, Generator::store_something),
    (3, Generator::neighbouring_accesses),
    (1, Generator::tile_column),
    (3, Generator::new_pointer),
    (2, Generator::stray_pointer),
    (1, Generator::guarded_overrun),
    (2, Generator::block_operation),
    (3, Generator::stack_object),
    (1, Generator::table_lookup),
    (1, Generator::atomic_operation),
    (4, Generator::conditional),
    (1, Generator::switch),
    (1, Generator::table_switch),
    (2, Generator::alike_ways),
    (1, Generator::best_element),
    (3, Generator::counted_loop),
    (3, Generator::array_loop),
    (1, Generator::tile_loop),
    (2, Generator::early_exit),
    (1, Generator::tangle),
    (3, Generator::call),
    (2, Generator::warp_operation),
    (1, Generator::exchange),
    (1, Generator::call_between_guards),
];

pub fn program(rng: Rng) -> Program {
    let mut generator = Generator { rng, ..Generator::default() };
    generator.choose_style();
    generator.kernel();
    generator.program
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    program: Program,
    /// The weight of each of [`STATEMENTS`] in this program.
    weights: Vec<u32>,
    /// A few types, so that values meet others of their type.
    integers: Vec<Type>,
    floats: Vec<Type>,
    vectors: Vec<Type>,
    /// Recent constants, to be used again.
    numbers: Vec<num_bigint::BigInt>,
    is_used: Vec<bool>,
    next_output: usize,
    /// For each helper function, the room behind each of its pointer parameters.
    signatures: Vec<calls::Signature>,
    body: Body,
}

/// The function under construction.
#[derive(Default)]
struct Body {
    blocks: Vec<Block>,
    current: usize,
    /// The values that dominate the current block, oldest first.
    scope: Vec<Known>,
    /// How many more statements there may be.
    budget: usize,
    depth: usize,
    /// This thread's part of the output buffer.
    output: Option<Operand>,
    /// For each place that an early exit may go to, the exits so far.
    exits: Vec<Vec<control::Path>>,
    team: Option<warp::Team>,
    /// Whether a thread may end here, since no other will wait for it.
    may_fail: bool,
    /// The buffer that the launch never writes, with its size.
    input: Option<Known>,
    /// A parameter that is the same in all threads, with the value that it will have.
    count: Option<(Operand, i64)>,
}

/// A value that later code may use.
#[derive(Clone)]
struct Known {
    operand: Operand,
    /// For a pointer, how many bytes can be accessed from it.
    room: usize,
}

impl Generator {
    fn new_register(&mut self) -> Register {
        self.is_used.push(false);
        self.program.registers += 1;
        self.program.registers - 1
    }

    fn choose_style(&mut self) {
        for &(weight, _) in STATEMENTS {
            let factor = self.one_of(&[0, 1, 1, 1, 1, 4]);
            self.weights.push(weight * factor);
        }
        self.weights[0] += 1;
        self.choose_types();
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let Some(budget) = self.body.budget.checked_sub(1) else { return };
            self.body.budget = budget;
            let mut ticket = self.rng.u32(..self.weights.iter().sum::<u32>());
            let mut kind = 0;
            while let Some(rest) = ticket.checked_sub(self.weights[kind]) {
                (ticket, kind) = (rest, kind + 1);
            }
            STATEMENTS[kind].1(self);
        }
    }

    /// A few statements inside some construct.
    fn nested_statements(&mut self) {
        let first = self.body.scope.len();
        let count = self.one_of(&[0, 1, 1, 2, 2, 3, 4, 6]);
        self.body.depth += 1;
        self.statements(count);
        self.body.depth -= 1;
        // Branches without stores are the ones that become selects.
        if self.percent(60) {
            self.observe_unused(first);
        }
    }
}
