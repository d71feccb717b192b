//! Where the threads of a warp may come together from different ways.
//!
//! The answers only guide choices between equivalent forms of code, so they may err either way.

use ptxc_intrinsics::SpecialRegister;
use ptxc_ir::{AddressSpace, Block, Body, Context, Effects, EntityRef, Op, Value};

use crate::analysis::Object;
use crate::unit::{Flow, Unit};

/// Each sweep carries divergence once around every loop.
const SWEEPS: usize = 3;

pub(crate) struct Uniformity {
    /// The values that may differ among threads that run together.
    varies: Vec<bool>,
    /// For each block, one more than the rank of the last branch up to its end that may split a
    /// warp; 0 if there is none.
    last_split: Vec<u32>,
}

impl Uniformity {
    pub fn new(unit: &Unit, flow: &Flow) -> Self {
        let body = &*unit.body;
        let mut this = Self {
            varies: vec![false; body.value_count()],
            last_split: vec![0; body.block_count()],
        };
        this.varies[..body.parameters().len()].fill(!unit.function.is_kernel());
        let mut uniform = Vec::new();
        let mut ends = Vec::with_capacity(flow.graph.order().len());
        for &block in flow.graph.order() {
            let is_divergent = this.is_divergent(flow, block);
            for &value in body.instructions(block) {
                let varies = this.inherits(body, value, is_divergent)
                    || is_source(unit.context, body, value);
                this.varies[value.index()] = varies;
                uniform.extend((!varies).then_some(value));
            }
            this.leave(body, flow, block);
            ends.push(uniform.len());
        }
        for _ in (1..SWEEPS).filter(|_| flow.has_cycles()) {
            let mut start = 0;
            for (&block, &end) in flow.graph.order().iter().zip(&ends) {
                let is_divergent = start < end && this.is_divergent(flow, block);
                for &value in &uniform[std::mem::replace(&mut start, end)..end] {
                    this.varies[value.index()] = this.inherits(body, value, is_divergent);
                }
                this.leave(body, flow, block);
            }
        }
        this
    }

    /// Whether threads that run together may have different values.
    pub fn varies(&self, value: Value) -> bool {
        self.varies[value.index()]
    }

    /// Whether threads may reach `join` by different edges, or a loop's header in different trips.
    pub fn is_divergent(&self, flow: &Flow, join: Block) -> bool {
        let fork = flow.dominators().parent(join).map_or(0, |fork| flow.graph.rank(fork));
        flow.graph.predecessors(join).iter().any(|from| self.last_split[from.index()] > fork)
    }

    /// Whether a value varies because of its operands, or of the ways into its block.
    #[inline]
    fn inherits(&self, body: &Body, value: Value, is_divergent: bool) -> bool {
        is_divergent & body[value].op.is_phi()
            | body.any_operand(value, |operand| self.varies[operand.index()])
    }

    fn leave(&mut self, body: &Body, flow: &Flow, block: Block) {
        let earlier = flow.graph.predecessors(block).iter().copied();
        let earlier = earlier.filter(|&from| !flow.is_back_edge(from, block));
        self.last_split[block.index()] = if self.varies[body.terminator(block).index()] {
            flow.graph.rank(block) + 1
        } else {
            earlier.map(|from| self.last_split[from.index()]).max().unwrap_or(0)
        };
    }
}

/// Whether threads may get different results from the same operands.
fn is_source(context: &Context, body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Nvvm(id, _) => match context.nvvm(id).special_register() {
            Some(register) => matches!(register, SpecialRegister::Tid(_) | SpecialRegister::Laneid),
            None => {
                body.operands(value).is_empty() || context.effects(body, value) != Effects::empty()
            }
        },
        Op::Load(_) => {
            let address = body.operands(value)[0];
            let may_be_local = matches!(
                body[address].ty.address_space(),
                Some(AddressSpace::GENERIC | AddressSpace::LOCAL)
            );
            may_be_local
                && !matches!(Object::of(body, address), Object::Parameter(_) | Object::Symbol(_))
        }
        Op::Call(_) | Op::Asm(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::VaArg => true,
        _ => false,
    }
}
