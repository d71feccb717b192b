//! In a debug build, records which code each scope covers and where each variable is.

mod ranges;
mod variables;

use std::ops::Range;

use ptxc_emitter::{self as ptx, Label};
use ptxc_ir::{Body, DebugId};
use rustc_hash::FxHashMap;

use self::variables::Variable;
use super::Selector;
use crate::dwarf::{FunctionFacts, Local};

/// A place in the code is the index of a label among the `marks`.
pub(super) struct Recorder {
    /// In the order of the text.
    marks: Vec<Label>,
    /// The place of each block so far, by rank.
    block_starts: Vec<usize>,
    /// The scope of the last instruction that had a line.
    open_scope: u32,
    /// From the first instruction of each scope to its last: DWARF 2 has no lists of ranges.
    extents: Vec<Option<Range<usize>>>,
    variables: Vec<Variable>,
    /// By scope and node.
    variable_indices: FxHashMap<(u32, DebugId), usize>,
}

impl Recorder {
    /// `None` for a function that the DWARF does not describe.
    pub fn new(body: &Body) -> Option<Self> {
        body.scopes.node(0).map(|_| Self {
            marks: Vec::new(),
            block_starts: Vec::new(),
            open_scope: 0,
            extents: vec![None; body.scopes.count()],
            variables: Vec::new(),
            variable_indices: FxHashMap::default(),
        })
    }

    /// The place of the next instruction.
    pub fn mark(&mut self, out: &mut ptx::Body) -> usize {
        let label = out.label();
        out.place(label);
        self.marks.push(label);
        self.marks.len() - 1
    }

    pub fn start_block(&mut self, label: Label) {
        self.block_starts.push(self.marks.len());
        self.marks.push(label);
    }

    pub fn enter_scope(&mut self, scope: u32, out: &mut ptx::Body) {
        if scope != self.open_scope {
            let here = self.mark(out);
            self.close_scope(here);
            self.extents[scope as usize].get_or_insert(here..here);
            self.open_scope = scope;
        }
    }

    fn close_scope(&mut self, here: usize) {
        self.extents[self.open_scope as usize].iter_mut().for_each(|extent| extent.end = here);
    }
}

impl Selector<'_> {
    /// What the DWARF is to say about the function, once all its code is selected.
    pub fn finish_recording(&mut self) -> Option<FunctionFacts> {
        let mut recorder = self.recorder.take()?;
        let end = recorder.mark(self.out);
        recorder.close_scope(end);
        let Recorder { marks, block_starts, mut extents, variables, .. } = recorder;
        let scopes = &self.body.scopes;
        for number in (1..extents.len()).rev() {
            if let (Some(inner), Some(scope)) = (extents[number].clone(), scopes.get(number as u32))
            {
                let outer = extents[scope.parent as usize].get_or_insert(inner.clone());
                *outer = outer.start.min(inner.start)..outer.end.max(inner.end);
            }
        }
        extents[0] = Some(0..end);

        let flow = ranges::Flow::new(self.body, self.layout, &block_starts, end, variables.len());
        let is_optimized =
            self.options.is_optimized && !self.has_attribute(ptxc_ir::FunctionAttributes::OPT_NONE);
        let mut labels = |range: Range<usize>| {
            let labels = [marks[range.start], marks[range.end]];
            labels.into_iter().for_each(|label| self.out.keep(label));
            labels
        };
        let locals = variables.iter().map(|variable| Local {
            scope: variable.scope,
            node: variable.node,
            place: variable.place(&flow, is_optimized, &mut labels),
        });
        Some(FunctionFacts {
            locals: locals.collect(),
            extents: extents.into_iter().map(|extent| extent.map(&mut labels)).collect(),
            scopes: scopes.clone(),
        })
    }
}
