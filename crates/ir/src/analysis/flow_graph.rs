//! Which blocks can be reached, in what order, and from where.

use cranelift_entity::EntityRef;

use crate::{Block, Body};

const UNREACHED: u32 = u32::MAX;

/// The reachable blocks of a body and their predecessors.
#[derive(Clone, Debug, Default)]
pub struct FlowGraph {
    order: Vec<Block>,
    rank: Vec<u32>,
    /// The blocks in depth-first preorder, each with the index of its parent in this list.
    pub(super) spanning_tree: Vec<(Block, u32)>,
    /// The run of `predecessors` that belongs to each block.
    runs: Vec<(u32, u32)>,
    predecessors: Vec<Block>,
}

impl FlowGraph {
    /// Walks `body` from its entry.
    pub fn new(body: &Body) -> Self {
        let mut graph = Self {
            rank: vec![UNREACHED; body.block_count()],
            runs: vec![(0, 0); body.block_count()],
            ..Self::default()
        };
        // Fetched in a row, the terminators miss the cache together.
        let successors: Vec<_> =
            (0..body.block_count()).map(|index| body.successors(Block::new(index))).collect();
        graph.search(body.entry(), &successors);
        graph.collect_predecessors(&successors);
        graph
    }

    /// Visits the last successor first, so that the order follows the text of structured code.
    fn search(&mut self, entry: Block, successors: &[&[Block]]) {
        self.order.reserve(successors.len());
        self.spanning_tree.reserve(successors.len());
        self.spanning_tree.push((entry, 0));
        self.rank[entry.index()] = 0;
        let mut stack = Vec::with_capacity(successors.len());
        stack.push((0, successors[entry.index()]));
        while let Some((index, rest)) = stack.last_mut() {
            let index = *index;
            let Some(&next) = rest.split_off_last() else {
                self.order.push(self.spanning_tree[index as usize].0);
                stack.pop();
                continue;
            };
            self.runs[next.index()].1 += 1;
            if self.rank[next.index()] == UNREACHED {
                self.rank[next.index()] = 0;
                stack.push((self.spanning_tree.len() as u32, successors[next.index()]));
                self.spanning_tree.push((next, index));
            }
        }
        self.order.reverse();
        for (rank, block) in self.order.iter().enumerate() {
            self.rank[block.index()] = rank as u32;
        }
    }

    /// Expects each run to hold the block's number of incoming edges as its end.
    fn collect_predecessors(&mut self, successors: &[&[Block]]) {
        let mut edges = 0;
        for run in &mut self.runs {
            edges += std::mem::replace(run, (edges, edges)).1;
        }
        self.predecessors = vec![Block::new(0); edges as usize];
        for &block in &self.order {
            for successor in successors[block.index()] {
                let (start, end) = &mut self.runs[successor.index()];
                if start == end || self.predecessors[*end as usize - 1] != block {
                    self.predecessors[*end as usize] = block;
                    *end += 1;
                }
            }
        }
    }

    /// The reachable blocks in reverse postorder: each comes after all that dominate it.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's index in [`FlowGraph::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block.index()] != UNREACHED
    }

    /// The distinct reachable blocks that branch to `block`, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let (start, end) = self.runs[block.index()];
        &self.predecessors[start as usize..end as usize]
    }

    /// The number of blocks in the body, reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.rank.len()
    }
}
