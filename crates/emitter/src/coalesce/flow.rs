//! The basic blocks of a body's statements.

use std::ops::Range;

use crate::body::Statement;
use crate::{Body, Opcode, Operand};

pub(super) struct Flow {
    /// The first statement of each block, and then the number of statements.
    starts: Vec<u32>,
    /// The sources of the edges, by target.
    sources: Vec<u32>,
    /// The first edge to each block, and then the number of edges.
    first_edges: Vec<u32>,
    /// How many backward branches pass over each block.
    depths: Vec<i32>,
}

/// Whether a statement starts or ends a block.
#[inline]
pub(super) fn is_boundary(statement: &Statement) -> bool {
    match statement {
        Statement::Instruction { mnemonic, .. } => {
            [Opcode::Bra, Opcode::Ret, Opcode::Exit].into_iter().any(|opcode| mnemonic.is(opcode))
        }
        _ => matches!(statement, Statement::Label(_) | Statement::BranchTable(_)),
    }
}

impl Flow {
    /// `boundaries` are the indices of the statements that [`is_boundary`] holds for.
    pub fn new(body: &Body, boundaries: &[u32]) -> Self {
        let (mut starts, mut exits) = (vec![0], Vec::new());
        let mut homes = vec![None; body.label_count as usize];
        for &index in boundaries {
            match body.statements[index as usize] {
                Statement::Label(label) => {
                    if starts.last() != Some(&index) {
                        exits.push((&[][..], true));
                        starts.push(index);
                    }
                    if let Some(home) = homes.get_mut(label.0 as usize) {
                        *home = Some(starts.len() as u32 - 1);
                    }
                    continue;
                }
                Statement::Instruction { guard, operands, .. } => {
                    exits.push((&body.operands[operands.range()], guard.is_some()))
                }
                Statement::BranchTable(operands) => {
                    exits.push((&body.operands[operands.range()], false))
                }
                _ => continue,
            }
            starts.push(index + 1);
        }
        starts.push(body.statements.len() as u32);

        let (mut edges, mut last_sources) = (Vec::new(), vec![u32::MAX; starts.len()]);
        for (from, (operands, may_go_on)) in (0..).zip(exits) {
            let targets = operands.iter().filter_map(|operand| match operand {
                Operand::Label(label) => *homes.get(label.0 as usize)?,
                _ => None,
            });
            for to in targets.chain(may_go_on.then_some(from + 1)) {
                if std::mem::replace(&mut last_sources[to as usize], from) != from {
                    edges.push((to, from));
                }
            }
        }
        Self::with_edges(starts, &edges)
    }

    /// Each edge is its target and its source.
    fn with_edges(starts: Vec<u32>, edges: &[(u32, u32)]) -> Self {
        let (mut depths, mut first_edges) = (vec![0; starts.len()], vec![0; starts.len()]);
        for &(to, from) in edges {
            first_edges[to as usize] += 1;
            if to <= from {
                depths[to as usize] += 1;
                depths[from as usize + 1] -= 1;
            }
        }
        for block in 1..starts.len() {
            depths[block] += depths[block - 1];
            first_edges[block] += first_edges[block - 1];
        }
        let mut sources = vec![0; edges.len()];
        for &(to, from) in edges.iter().rev() {
            first_edges[to as usize] -= 1;
            sources[first_edges[to as usize] as usize] = from;
        }
        Self { starts, sources, first_edges, depths }
    }

    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn statements(&self, block: usize) -> Range<usize> {
        self.starts[block] as usize..self.starts[block + 1] as usize
    }

    #[inline]
    pub fn predecessors(&self, block: usize) -> &[u32] {
        &self.sources[self.first_edges[block] as usize..self.first_edges[block + 1] as usize]
    }

    /// Gives the loop depth of each statement that it is asked about, in ascending order.
    pub fn depths(&self) -> impl FnMut(u32) -> i32 {
        let mut block = 0;
        move |statement| {
            while self.starts[block + 1] <= statement {
                block += 1;
            }
            self.depths[block]
        }
    }
}
