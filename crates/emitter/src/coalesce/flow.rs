//! The basic blocks of a body's statements.

use std::ops::Range;

use crate::body::Statement;
use crate::{Body, Opcode, Operand};

pub(super) struct Flow {
    /// The first statement of each block, and then the number of statements.
    starts: Vec<usize>,
    /// Each edge as its target and its source, in order.
    edges: Vec<(usize, usize)>,
    /// The first edge to each block, and then the number of edges.
    first_edges: Vec<usize>,
    /// How many backward branches pass over each block.
    depths: Vec<i32>,
}

impl Flow {
    pub fn new(body: &Body) -> Self {
        let (mut starts, mut edges, mut branches) = (vec![0], Vec::new(), Vec::new());
        let mut homes = vec![None; body.label_count as usize];
        for (index, statement) in body.statements.iter().enumerate() {
            let block = starts.len() - 1;
            let (operands, may_go_on) = match *statement {
                Statement::Label(label) => {
                    if starts[block] != index {
                        edges.push((block + 1, block));
                        starts.push(index);
                    }
                    if let Some(home) = homes.get_mut(label.0 as usize) {
                        *home = Some(starts.len() - 1);
                    }
                    continue;
                }
                Statement::Instruction { guard, mnemonic, operands }
                    if matches!(mnemonic.opcode, Opcode::Bra | Opcode::Ret | Opcode::Exit) =>
                {
                    (operands, guard.is_some())
                }
                Statement::BranchTable(operands) => (operands, false),
                _ => continue,
            };
            for operand in &body.operands[operands.range()] {
                if let Operand::Label(label) = operand {
                    branches.push((label.0 as usize, block));
                }
            }
            edges.extend(may_go_on.then_some((block + 1, block)));
            starts.push(index + 1);
        }
        edges.extend(
            branches.into_iter().filter_map(|(label, from)| Some(((*homes.get(label)?)?, from))),
        );
        edges.sort_unstable();
        edges.dedup();
        starts.push(body.statements.len());

        let mut depths = vec![0; starts.len()];
        for &(to, from) in edges.iter().filter(|(to, from)| to <= from) {
            depths[to] += 1;
            depths[from + 1] -= 1;
        }
        (1..depths.len()).for_each(|block| depths[block] += depths[block - 1]);
        let mut first_edges = vec![0; starts.len()];
        edges.iter().for_each(|&(to, _)| first_edges[to + 1] += 1);
        (1..first_edges.len()).for_each(|block| first_edges[block] += first_edges[block - 1]);
        Self { starts, edges, first_edges, depths }
    }

    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn statements(&self, block: usize) -> Range<usize> {
        self.starts[block]..self.starts[block + 1]
    }

    pub fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.edges[self.first_edges[block]..self.first_edges[block + 1]].iter().map(|edge| edge.1)
    }

    pub fn depth_at(&self, statement: usize) -> i32 {
        self.depths[self.starts.partition_point(|&start| start <= statement) - 1]
    }
}
