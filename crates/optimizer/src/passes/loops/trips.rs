//! Copying whole trips of a detached loop.

use ptxc_ir::{Block, Body, EntityRef, Op, SecondaryMap, Value};

use super::Shape;
use crate::analysis::cost;
use crate::cfg;
use crate::duplicate::{self, Copies};
use crate::unit::{Flow, Unit};

/// Whether a loop may be copied to another path, and costs no more than `most`.
pub(super) fn may_copy(unit: &Unit, flow: &Flow, shape: &Shape, most: u32) -> bool {
    let (context, body) = (unit.context, &*unit.body);
    let all = || flow.loops().blocks(shape.this).iter().flat_map(|&block| body.instructions(block));
    let is_plain = |&value: &Value| {
        !matches!(body[value].op, Op::Asm(_))
            && duplicate::may_copy_to_other_path(context, body, value)
    };
    // Many instructions cost nothing but compile time.
    all().nth(4 * most as usize).is_none()
        && all().all(is_plain)
        && all().map(|&value| cost(body, value)).sum::<u32>() <= most
        && !shape.exits_to_wide_phis(body, flow)
}

/// A phi after the loop.
struct Output {
    phi: Value,
    from_loop: Vec<(Block, Value)>,
    from_copies: Vec<(Block, Value)>,
}

pub(super) struct TripCopier<'a> {
    flow: &'a Flow,
    /// The latest copy of each value and block.
    pub values: Copies,
    blocks: SecondaryMap<Block, Option<Block>>,
    outputs: Vec<Output>,
}

impl<'a> TripCopier<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self { flow, values: Copies::default(), blocks: SecondaryMap::new(), outputs: Vec::new() }
    }

    /// Turns to a loop.
    pub fn start(&mut self, body: &mut Body, shape: &Shape) {
        let loops = self.flow.loops();
        self.values.clear();
        duplicate::separate_scopes(body, loops.blocks(shape.this).iter().copied());
        let is_inside = |block| loops.contains(shape.this, block);
        let targets = loops.blocks(shape.this).iter().flat_map(|&block| body.successors(block));
        let mut exits: Vec<Block> = targets.copied().filter(|&target| !is_inside(target)).collect();
        exits.sort_unstable();
        exits.dedup();
        let output = |&phi: &Value| {
            let from_loop = body.incoming(phi).filter(|entry| is_inside(entry.0)).collect();
            Output { phi, from_loop, from_copies: Vec::new() }
        };
        self.outputs = exits.iter().flat_map(|&exit| body.phis(exit)).map(output).collect();
    }

    /// The latest copy of a block of the loop.
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].unwrap_or(original)
    }

    /// Copies the loop's blocks once. The copy loops to itself, and in place of the header's phis it
    /// has the latest copies of what they get from `from`.
    pub fn copy(&mut self, body: &mut Body, shape: &Shape, from: Block) {
        self.values.enter(body, from, shape.header);
        self.copy_blocks(body, shape, body.phis(shape.header).len());
    }

    /// Copies the loop with its header's phis, which name the same preheader.
    pub fn copy_loop(&mut self, body: &mut Body, shape: &Shape) {
        self.copy_blocks(body, shape, 0);
    }

    fn copy_blocks(&mut self, body: &mut Body, shape: &Shape, skipped_phis: usize) {
        let loops = self.flow.loops();
        let first_copy = body.block_count();
        for &block in loops.blocks(shape.this) {
            let copy = body.add_block();
            self.blocks[block] = Some(copy);
            let skipped = if block == shape.header { skipped_phis } else { 0 };
            for index in skipped..body.instructions(block).len() {
                self.values.append_verbatim(body, copy, body.instructions(block)[index]);
            }
        }
        let copies = (first_copy..body.block_count()).map(Block::new);
        duplicate::separate_scopes(body, copies.clone());
        for copy in copies {
            for index in 0..body.instructions(copy).len() {
                let value = body.instructions(copy)[index];
                self.values.rename_operands(body, value);
                let named = body.blocks_of_mut(value).iter_mut();
                named
                    .filter(|block| loops.contains(shape.this, **block))
                    .for_each(|block| *block = self.block(*block));
            }
        }
        for Output { from_loop, from_copies, .. } in &mut self.outputs {
            let copy = |&(from, value): &(Block, Value)| {
                (self.blocks[from].unwrap_or(from), self.values.of(value))
            };
            from_copies.extend(from_loop.iter().map(copy));
        }
    }

    /// Gives the phis after the loop their entries from all copies.
    pub fn finish(&mut self, body: &mut Body) {
        for output in self.outputs.drain(..) {
            cfg::add_incoming(body, output.phi, output.from_copies);
        }
    }
}
