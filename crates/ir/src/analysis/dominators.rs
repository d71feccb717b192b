//! The dominator tree, by the semi-NCA algorithm of Georgiadis, Tarjan and Werneck.

use cranelift_entity::EntityRef;

use super::FlowGraph;
use crate::Block;

#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    parent: Option<Block>,
    /// The subtree's run in the preorder; empty for an unreachable block.
    start: u32,
    size: u32,
}

/// Which blocks lie on every path to which others.
#[derive(Clone, Debug, Default)]
pub struct DominatorTree {
    nodes: Vec<TreeNode>,
    preorder: Vec<Block>,
}

impl DominatorTree {
    /// The tree of the reachable blocks.
    pub fn new(graph: &FlowGraph) -> Self {
        let mut nodes = vec![TreeNode::default(); graph.block_count()];
        for (&(block, _), parent) in
            graph.spanning_tree.iter().zip(immediate_dominators(graph)).skip(1)
        {
            nodes[block.index()].parent = Some(graph.spanning_tree[parent as usize].0);
        }
        for block in graph.order().iter().rev() {
            nodes[block.index()].size += 1;
            let TreeNode { parent, size, .. } = nodes[block.index()];
            if let Some(parent) = parent {
                nodes[parent.index()].size += size;
            }
        }
        let mut preorder = graph.order().to_vec();
        let mut next_child = vec![0; nodes.len()];
        for &block in graph.order() {
            let node = &mut nodes[block.index()];
            if let Some(parent) = node.parent {
                node.start = next_child[parent.index()];
                next_child[parent.index()] += node.size;
            }
            next_child[block.index()] = node.start + 1;
            preorder[node.start as usize] = block;
        }
        Self { nodes, preorder }
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// Whether every path to the reachable `block` passes `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let above = &self.nodes[dominator.index()];
        self.nodes[block.index()].start.wrapping_sub(above.start) < above.size
    }

    /// The reachable blocks, each followed by all that it dominates; siblings in reverse postorder.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A reachable block's index in [`DominatorTree::preorder`].
    #[inline]
    pub fn preorder_index(&self, block: Block) -> u32 {
        self.nodes[block.index()].start
    }

    /// `block` and all that it dominates, in preorder.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block.index()];
        &self.preorder[node.start as usize..][..node.size as usize]
    }

    /// The blocks that `block` immediately dominates.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.nodes[child.index()].size as usize..];
            Some(child)
        })
    }
}

/// Works on, and returns, indices into the graph's spanning tree.
fn immediate_dominators(graph: &FlowGraph) -> Vec<u32> {
    let tree = &graph.spanning_tree;
    let mut index_of = vec![0; graph.block_count()];
    for (index, (block, _)) in tree.iter().enumerate() {
        index_of[block.index()] = index as u32;
    }
    let mut dominators: Vec<u32> = tree.iter().map(|&(_, parent)| parent).collect();
    let mut ancestors = dominators.clone();
    let mut semi: Vec<u32> = (0..tree.len() as u32).collect();
    // The lowest semidominator on the compressed path from a node up to its ancestor.
    let mut lowest = semi.clone();
    let mut path = Vec::new();
    for node in (1..tree.len()).rev() {
        let predecessors = graph.predecessors(tree[node].0);
        if predecessors.len() == 1 {
            (semi[node], lowest[node]) = (dominators[node], dominators[node]);
            continue;
        }
        for predecessor in predecessors {
            let from = index_of[predecessor.index()] as usize;
            let mut top = from;
            while ancestors[top] as usize > node {
                path.push(top);
                top = ancestors[top] as usize;
            }
            while let Some(below) = path.pop() {
                lowest[below] = lowest[below].min(lowest[top]);
                ancestors[below] = ancestors[top];
                top = below;
            }
            semi[node] = semi[node].min(lowest[from]);
        }
        lowest[node] = semi[node];
    }
    for node in 1..tree.len() {
        while dominators[node] > semi[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    dominators
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, Builder, Type};

    fn reaches_without(body: &Body, target: Block, avoided: Block) -> bool {
        let mut seen = vec![avoided];
        let mut pending = vec![body.entry()];
        while let Some(block) = pending.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                pending.extend(body.successors(block));
            }
        }
        seen[1..].contains(&target)
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut state = 1u32;
        for size in (2..14).cycle().take(600) {
            let mut body = Body::new([Type::I1]);
            let condition = body.parameters().next().unwrap();
            let blocks: Vec<_> = (0..size).map(|_| body.add_block()).collect();
            let mut pick = || {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                blocks[1 + (state >> 16) as usize % (size - 1)]
            };
            for &block in &blocks {
                Builder::new(&mut body, block).branch(condition, pick(), pick());
            }
            let graph = FlowGraph::new(&body);
            let tree = DominatorTree::new(&graph);
            for &above in graph.order() {
                for &below in graph.order() {
                    assert_eq!(tree.dominates(above, below), !reaches_without(&body, below, above));
                }
                let leads_back = |&from: &Block| graph.rank(from) >= graph.rank(above);
                assert_eq!(
                    graph.is_cycle_header(above),
                    graph.predecessors(above).iter().any(leads_back)
                );
                assert!(tree.children(above).all(|child| tree.parent(child) == Some(above)));
            }
        }
    }
}
