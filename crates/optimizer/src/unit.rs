//! What a function pass works on.

use std::cell::OnceCell;
use std::rc::Rc;

use ptxc_ir::analysis::{DominatorTree, FlowGraph, LoopForest};
use ptxc_ir::{
    Block, Body, ByValue, Context, Diagnostic, EntityRef, Function, FunctionAttributes, Op,
    SecondaryMap, SymbolId, Value, verify_body,
};

use crate::Options;
use crate::analysis::survey::Survey;
use crate::runner::{Halt, Outcome, after_pass};

/// How many instructions are read again for the sake of one that has changed.
const INSTRUCTIONS_PER_CHANGE: usize = 50;

#[derive(Clone, Copy)]
pub(crate) struct Size {
    instructions: usize,
    values: usize,
}

/// A pass over one function. `run` says whether it changed anything. It leaves no aliases, and
/// calls [`Unit::edges_changed`] if it changed an edge.
pub(crate) struct FunctionPass {
    pub name: &'static str,
    pub run: fn(&mut Unit) -> bool,
}

/// One function, with all that a pass may know about it.
pub(crate) struct Unit<'a> {
    pub context: &'a Context,
    pub options: &'a Options,
    pub id: SymbolId,
    pub function: &'a Function,
    pub body: &'a mut Body,
    /// Remarks and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// Set by a pass that refuses the function.
    pub error: Option<Diagnostic>,
    flow: Option<Rc<Flow>>,
    survey: Option<Rc<Survey>>,
}

impl<'a> Unit<'a> {
    /// `None` unless `id` is a function.
    pub fn new(
        context: &'a Context,
        options: &'a Options,
        id: SymbolId,
        body: &'a mut Body,
    ) -> Option<Self> {
        let function = context.symbols[id].as_function()?;
        let (diagnostics, flow, survey) = (Vec::new(), None, None);
        let mut unit =
            Self { context, options, id, function, body, diagnostics, error: None, flow, survey };
        unit.settle_scopes();
        Some(unit)
    }

    /// Works out which of the new `noalias` domains start in a cycle.
    pub fn settle_scopes(&mut self) {
        if self.body.hints.is_unsettled() {
            let flow = self.flow();
            let is_irreducible = flow.is_irreducible();
            let has_cycles = flow.has_cycles();
            self.body
                .hints
                .settle(|block| is_irreducible || has_cycles && flow.loops().depth(block) > 0);
        }
    }

    /// Runs a pass, and says whether it changed anything.
    pub fn run(&mut self, pass: &FunctionPass) -> Outcome<bool> {
        let changed = self.options.timings.time(pass.name, || (pass.run)(self));
        if changed {
            self.survey = None;
        }
        debug_assert!(self.is_survey_current(), "`{}` hid a change", pass.name);
        if let Some(error) = self.error.take() {
            return Err(Halt::Failed(error));
        }
        after_pass(self.options, pass.name, || verify_body(self.context, self.id, self.body))?;
        Ok(changed)
    }

    fn is_survey_current(&self) -> bool {
        self.survey
            .as_ref()
            .zip(self.flow.as_ref())
            .is_none_or(|(survey, flow)| survey.agrees_with(&self.fresh_survey(flow)))
    }

    /// Whether the level and the function's attributes allow more than the passes that must run.
    pub fn may_optimize(&self) -> bool {
        self.options.level > crate::Level::O0
            && !self.function.attributes.contains(FunctionAttributes::OPT_NONE)
    }

    /// Whether a pass that starts at `level` may copy code without being asked to.
    pub fn may_grow_from(&self, level: crate::Level) -> bool {
        self.options.level >= level
            && !self.function.attributes.contains(FunctionAttributes::OPT_SIZE)
    }

    /// The function's size now, for [`Unit::has_changed_much`].
    pub fn size(&self) -> Size {
        Size { instructions: self.body.instruction_count(), values: self.body.value_count() }
    }

    /// Whether enough instructions have come and gone to be worth reading all the others again.
    pub fn has_changed_much(&self, before: Size) -> bool {
        let now = self.size();
        let is_new = |value: &Value| value.index() >= before.values;
        let made = self.body.all_instructions().filter(is_new).count();
        let removed = (before.instructions + made).saturating_sub(now.instructions);
        (1 + made + removed) * INSTRUCTIONS_PER_CHANGE >= now.instructions
    }

    /// A side table that has room for the values so far, and grows for others.
    pub fn value_table<T: Clone + Default>(&self) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.body.value_count());
        table
    }

    /// The parameters that point to a copy of the caller's object.
    pub fn by_value_parameters(&self) -> impl Iterator<Item = (Value, ByValue)> + use<'a> {
        let passed = &self.context.signature(self.function.signature).parameters;
        self.body
            .parameters()
            .zip(passed)
            .filter_map(|(value, entry)| Some((value, entry.by_value?)))
    }

    /// Whether the frame has a fixed part.
    pub fn has_stack_objects(&self) -> bool {
        let entry = self.body.instructions(self.body.entry());
        entry.iter().any(|&value| matches!(self.body[value].op, Op::Alloca { .. }))
    }

    /// The analyses of the control flow, which last until an edge changes.
    pub fn flow(&mut self) -> Rc<Flow> {
        Rc::clone(self.flow.get_or_insert_with(|| Rc::new(Flow::new(self.body))))
    }

    /// Drops the analyses of the control flow.
    pub fn edges_changed(&mut self) {
        (self.flow, self.survey) = (None, None);
    }

    /// The uses of the by-value parameters and the stack objects. They last until a pass says that it
    /// has changed something, so a pass asks before its first change.
    pub fn survey(&mut self) -> Rc<Survey> {
        let flow = self.flow();
        let survey = self.survey.take().unwrap_or_else(|| Rc::new(self.fresh_survey(&flow)));
        Rc::clone(self.survey.insert(survey))
    }

    fn fresh_survey(&self, flow: &Flow) -> Survey {
        let size = |(value, object): (Value, ByValue)| (value, self.context.types.size(object.ty));
        let parameters: Vec<_> = self.by_value_parameters().map(size).collect();
        Survey::new(self.context, self.body, flow, &parameters)
    }

    /// The same, for a pass that is about to change those uses.
    pub fn take_survey(&mut self) -> Survey {
        let survey = self.survey();
        self.survey = None;
        Rc::unwrap_or_clone(survey)
    }

    /// Drops the survey in the midst of a pass.
    pub fn uses_changed(&mut self) {
        self.survey = None;
    }
}

/// The flow graph, and the analyses that are built from it when first asked for.
pub(crate) struct Flow {
    pub graph: FlowGraph,
    dominators: OnceCell<DominatorTree>,
    loops: OnceCell<LoopForest>,
}

impl Flow {
    pub fn new(body: &Body) -> Self {
        Self { graph: FlowGraph::new(body), dominators: OnceCell::new(), loops: OnceCell::new() }
    }

    /// Whether the edge leads against the order of the blocks, and so closes a cycle.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.graph.rank(from) >= self.graph.rank(to)
    }

    /// Whether a back edge leads to `block`: it starts a loop, or a cycle with several entries.
    #[inline]
    pub fn is_cycle_header(&self, block: Block) -> bool {
        self.graph.is_cycle_header(block)
    }

    pub fn has_cycles(&self) -> bool {
        self.graph.has_cycles()
    }

    /// Whether some cycle has several entries.
    pub fn is_irreducible(&self) -> bool {
        self.has_cycles() && self.graph.order().iter().any(|&block| self.is_tangled(block))
    }

    /// Whether `block` starts a cycle that has other entries too.
    pub fn is_tangled(&self, block: Block) -> bool {
        let is_stray = |&from: &Block| {
            self.is_back_edge(from, block) && !self.dominators().dominates(block, from)
        };
        self.is_cycle_header(block) && self.graph.predecessors(block).iter().any(is_stray)
    }

    pub fn dominators(&self) -> &DominatorTree {
        self.dominators.get_or_init(|| DominatorTree::new(&self.graph))
    }

    pub fn loops(&self) -> &LoopForest {
        self.loops.get_or_init(|| LoopForest::new(&self.graph, self.dominators()))
    }
}
