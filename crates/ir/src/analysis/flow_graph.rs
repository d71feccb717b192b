//! Which blocks can be reached, in what order, and from where.

use cranelift_entity::EntityRef;

use crate::{Block, Body};

const UNREACHED: u32 = u32::MAX;
/// The rank of the blocks that the search is below.
const ON_PATH: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug)]
struct BlockData {
    rank: u32,
    /// Its run of the graph's `predecessors`.
    start: u32,
    end: u32,
    is_cycle_header: bool,
}

/// The reachable blocks of a body and their predecessors.
#[derive(Clone, Debug, Default)]
pub struct FlowGraph {
    order: Vec<Block>,
    blocks: Vec<BlockData>,
    /// The blocks in depth-first preorder, each with the index of its parent in this list.
    pub(super) spanning_tree: Vec<(Block, u32)>,
    predecessors: Vec<Block>,
    has_cycles: bool,
}

impl FlowGraph {
    /// Walks `body` from its entry.
    pub fn new(body: &Body) -> Self {
        let unreached = BlockData { rank: UNREACHED, start: 0, end: 0, is_cycle_header: false };
        let mut graph = Self { blocks: vec![unreached; body.block_count()], ..Self::default() };
        // Fetched in a row, the terminators miss the cache together.
        let successors: Vec<_> =
            (0..body.block_count()).map(|index| body.successors(Block::new(index))).collect();
        graph.search(body.entry(), &successors);
        graph.collect_predecessors(&successors);
        graph
    }

    /// Visits the last successor first, so that the order follows the text of structured code.
    fn search(&mut self, entry: Block, successors: &[&[Block]]) {
        let Self { order, blocks, spanning_tree, has_cycles, .. } = self;
        order.reserve(successors.len());
        spanning_tree.reserve(successors.len());
        spanning_tree.push((entry, 0));
        blocks[entry.index()].rank = ON_PATH;
        let mut path = Vec::with_capacity(successors.len());
        let (mut block, mut index, mut rest) = (entry, 0, successors[entry.index()]);
        loop {
            let Some(&next) = rest.split_off_last() else {
                order.push(block);
                blocks[block.index()].rank = 0;
                let Some(above) = path.pop() else { break };
                (block, index, rest) = above;
                continue;
            };
            let data = &mut blocks[next.index()];
            data.end += 1;
            data.is_cycle_header |= data.rank == ON_PATH;
            *has_cycles |= data.is_cycle_header;
            if data.rank == UNREACHED {
                data.rank = ON_PATH;
                path.push((block, index, rest));
                spanning_tree.push((next, index));
                (block, index, rest) =
                    (next, spanning_tree.len() as u32 - 1, successors[next.index()]);
            }
        }
        order.reverse();
    }

    /// Expects each block to hold its number of incoming edges as its end.
    fn collect_predecessors(&mut self, successors: &[&[Block]]) {
        let mut edges = 0;
        for (rank, block) in (0..).zip(&self.order) {
            let data = &mut self.blocks[block.index()];
            (data.rank, data.start) = (rank, edges);
            edges += std::mem::replace(&mut data.end, edges);
        }
        self.predecessors = vec![Block::new(0); edges as usize];
        for &block in &self.order {
            for successor in successors[block.index()] {
                let BlockData { start, end, .. } = &mut self.blocks[successor.index()];
                if start == end || self.predecessors[*end as usize - 1] != block {
                    self.predecessors[*end as usize] = block;
                    *end += 1;
                }
            }
        }
    }

    /// Whether an edge leads to `block` against the order.
    #[inline]
    pub fn is_cycle_header(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cycle_header
    }

    /// Whether any edge does.
    #[inline]
    pub fn has_cycles(&self) -> bool {
        self.has_cycles
    }

    /// The reachable blocks in reverse postorder: each comes after all that dominate it.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's index in [`FlowGraph::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.blocks[block.index()].rank
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHED
    }

    /// The distinct reachable blocks that branch to `block`, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let BlockData { start, end, .. } = self.blocks[block.index()];
        &self.predecessors[start as usize..end as usize]
    }

    /// The number of blocks in the body, reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }
}
