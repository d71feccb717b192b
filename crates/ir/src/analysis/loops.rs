//! Natural loops and how they nest. A cycle with several entries is not a loop here.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{DominatorTree, FlowGraph};
use crate::Block;

/// A natural loop. An inner loop has a lower index than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Copy, Debug)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// The loop's run in the forest's order.
    start: u32,
    size: u32,
}

/// The loops of a body.
#[derive(Clone, Debug, Default)]
pub struct LoopForest {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<Option<Loop>>,
    order: Vec<Block>,
    rank: Vec<u32>,
}

impl LoopForest {
    /// Finds the loops among the reachable blocks.
    pub fn new(graph: &FlowGraph, dominators: &DominatorTree) -> Self {
        let mut forest = Self {
            loops: PrimaryMap::new(),
            innermost: vec![None; graph.block_count()],
            order: graph.order().to_vec(),
            rank: vec![u32::MAX; graph.block_count()],
        };
        forest.discover(graph, dominators);
        forest.arrange(graph);
        forest
    }

    /// Walks back from each loop's latches, inner loops first, stepping over those already found.
    fn discover(&mut self, graph: &FlowGraph, dominators: &DominatorTree) {
        let mut outermost = PrimaryMap::<Loop, Loop>::new();
        let mut pending: Vec<Block> = Vec::new();
        for &header in graph.order().iter().rev().filter(|&&block| graph.is_cycle_header(block)) {
            let is_latch = |block: &&Block| dominators.dominates(header, **block);
            pending.extend(graph.predecessors(header).iter().filter(is_latch));
            if pending.is_empty() {
                continue;
            }
            let this =
                self.loops.push(LoopData { header, parent: None, depth: 1, start: 0, size: 1 });
            outermost.push(this);
            self.innermost[header.index()] = Some(this);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = self.innermost[block.index()] else {
                    self.innermost[block.index()] = Some(this);
                    self.loops[this].size += 1;
                    pending.extend(graph.predecessors(block));
                    continue;
                };
                while outermost[inner] != inner {
                    inner = std::mem::replace(&mut outermost[inner], this);
                }
                if inner != this {
                    outermost[inner] = this;
                    self.loops[inner].parent = Some(this);
                    self.loops[this].size += self.loops[inner].size;
                    pending.extend(graph.predecessors(self.loops[inner].header));
                }
            }
        }
    }

    /// Orders the blocks so that each loop is one run.
    fn arrange(&mut self, graph: &FlowGraph) {
        // The next free place in each loop, and last the one outside all loops.
        let outside = self.loops.len();
        let mut next = vec![0; outside + 1];
        for &block in graph.order() {
            let innermost = self.innermost[block.index()];
            if let Some(this) = innermost.filter(|&this| self.loops[this].header == block) {
                let parent = self.loops[this].parent;
                let place = &mut next[parent.map_or(outside, Loop::index)];
                self.loops[this].start = *place;
                *place += self.loops[this].size;
                self.loops[this].depth += parent.map_or(0, |parent| self.loops[parent].depth);
                next[this.index()] = self.loops[this].start;
            }
            let place = &mut next[innermost.map_or(outside, Loop::index)];
            self.order[*place as usize] = block;
            self.rank[block.index()] = *place;
            *place += 1;
        }
    }

    /// Every loop, each before the loops around it.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The reachable blocks in a reverse postorder that keeps the blocks of each loop together.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()]
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.loops[this].depth)
    }

    /// The one block through which a loop is entered.
    #[inline]
    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    /// The loop directly around this one.
    #[inline]
    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    /// The blocks of a loop and of those inside it, in order, the header first.
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let data = &self.loops[this];
        &self.order[data.start as usize..][..data.size as usize]
    }

    /// The blocks of a loop that are in no loop inside it, in order.
    pub fn own_blocks(&self, this: Loop) -> impl Iterator<Item = Block> {
        let mut rest = self.blocks(this);
        std::iter::from_fn(move || {
            while let Some(inner) = self.innermost(*rest.first()?).filter(|&inner| inner != this) {
                rest = &rest[self.loops[inner].size as usize..];
            }
            rest.split_off_first().copied()
        })
    }

    /// Whether `block` is in this loop or one inside it. A block newer than the forest is not.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        let data = &self.loops[this];
        self.rank.get(block.index()).is_some_and(|rank| rank.wrapping_sub(data.start) < data.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, Builder, Type};

    #[test]
    fn nested_loops_are_runs_and_irreducible_cycles_are_not_loops() {
        let mut body = Body::new([Type::I1]);
        let condition = body.parameters().next().unwrap();
        let blocks: [Block; 8] = std::array::from_fn(|_| body.add_block());
        let [entry, outer, inner, latch, fork, left, right, exit] = blocks;
        for (block, if_true, if_false) in [
            (entry, outer, outer),
            (outer, fork, inner),
            (inner, inner, latch),
            (latch, outer, outer),
            (fork, left, right),
            (left, right, exit),
            (right, left, exit),
        ] {
            Builder::new(&mut body, block).branch(condition, if_true, if_false);
        }
        Builder::new(&mut body, exit).ret(None);

        let graph = FlowGraph::new(&body);
        let forest = LoopForest::new(&graph, &DominatorTree::new(&graph));
        let runs: Vec<_> = forest.loops().map(|this| forest.blocks(this)).collect();
        assert_eq!(runs, [&[inner][..], &[outer, inner, latch]]);
        assert_eq!(blocks.map(|block| forest.depth(block)), [0, 1, 2, 1, 0, 0, 0, 0]);
        assert_eq!(forest.order()[4], fork);
    }
}
