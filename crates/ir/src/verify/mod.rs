//! Checks that a module is well formed, so that later stages can rely on it.

mod nvvm;
mod size;

use cranelift_entity::EntityRef;

use crate::analysis::{DominatorTree, FlowGraph};
use crate::op::Instruction;
use crate::{Block, Body, Context, Diagnostic, Module, Op, Refusal, SymbolId, Type, Value};

pub use size::verify_expansion;

/// Checks every function of a module.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    module.definitions().try_for_each(|(id, body)| verify_body(&module.context, id, body))?;
    verify_expansion(module, crate::Workers::default())
}

/// Checks the body of the function `id`. Unreachable blocks need only end in a terminator.
pub fn verify_body(context: &Context, id: SymbolId, body: &Body) -> Result<(), Diagnostic> {
    let symbol = &context.symbols[id];
    let report = |(value, problem): Problem| {
        let position = value.map(|value| body.location(value).position);
        let position = position.filter(|position| position.offset().is_some());
        Diagnostic::error(
            position.unwrap_or(symbol.position),
            problem.within(format!("invalid IR in `@{}`", symbol.name.escape_debug())),
        )
    };
    let Some(function) = symbol.as_function() else {
        return Err(report((None, "only a function can have a body".into())));
    };
    let signature = context.signature(function.signature);
    let declared = signature.parameters.iter().map(|parameter| parameter.ty);
    if !body.parameters().map(|value| body[value].ty).eq(declared) {
        return Err(report((None, "the body's parameters differ from the signature's".into())));
    }
    let places = check_blocks(body).map_err(report)?;
    let graph = FlowGraph::new(body);
    let dominators = DominatorTree::new(&graph);
    let result = signature.result.ty;
    Verifier { context, body, result, graph, dominators, places }.run().map_err(report)
}

type Problem = (Option<Value>, Refusal);

/// An instruction's block and its index there.
type Place = Option<(Block, u32)>;

/// Checks the shape of each block, and finds the place of each instruction.
fn check_blocks(body: &Body) -> Result<Vec<Place>, Problem> {
    if body.block_count() == 0 || body.instructions(body.entry()).is_empty() {
        return Err((None, "the function has no entry block".into()));
    }
    let mut places = vec![None; body.value_count()];
    for block in body.blocks() {
        let instructions = body.instructions(block);
        let phi_count = body.phis(block).len();
        for (index, &value) in instructions.iter().enumerate() {
            let op = body[value].op;
            let problem = if !op.is_instruction() {
                "a block holds a value that is not an instruction"
            } else if places[value.index()].replace((block, index as u32)).is_some() {
                "an instruction stands in two places"
            } else if op.is_terminator() != (index + 1 == instructions.len()) {
                "a block must end in its only terminator"
            } else if op.is_phi() && index >= phi_count {
                "a phi must come before the other instructions of its block"
            } else {
                continue;
            };
            return Err((Some(value), problem.into()));
        }
        if body.successors(block).contains(&body.entry()) {
            return Err((Some(body.terminator(block)), "a branch leads to the entry block".into()));
        }
    }
    Ok(places)
}

struct Verifier<'a> {
    context: &'a Context,
    body: &'a Body,
    result: Type,
    graph: FlowGraph,
    dominators: DominatorTree,
    places: Vec<Place>,
}

impl Verifier<'_> {
    fn run(&self) -> Result<(), Problem> {
        let mut last_phi = vec![None; self.body.block_count()];
        let mut operand_types = Vec::new();
        for &block in self.graph.order() {
            if self.body.instructions(block).is_empty() {
                let branch = self.body.terminator(self.graph.predecessors(block)[0]);
                return Err((Some(branch), "a branch leads to an empty block".into()));
            }
            for (index, &value) in self.body.instructions(block).iter().enumerate() {
                let is_phi = self.body[value].op.is_phi();
                let report = |problem: &'static str| (Some(value), problem.into());
                if is_phi {
                    self.check_phi(block, value, &mut last_phi).map_err(report)?;
                }
                operand_types.clear();
                let mut are_scalars = true;
                for &operand in self.body.operands(value) {
                    if !is_phi {
                        self.check_use(operand, block, index as u32).map_err(report)?;
                    }
                    are_scalars &= self.body[operand].ty.is_scalar();
                    operand_types.push(self.body[operand].ty);
                }
                self.check_types(value, &operand_types, are_scalars)
                    .map_err(|problem| (Some(value), problem))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_types(
        &self,
        value: Value,
        operands: &[Type],
        are_scalars: bool,
    ) -> Result<(), Refusal> {
        let (context, body, types) = (self.context, self.body, &self.context.types);
        size::check_value(types, body[value].ty)?;
        if !are_scalars {
            operands.iter().try_for_each(|&ty| size::check_value(types, ty))?;
        }
        Instruction { context, body, value }.check_types(operands, self.result)?;
        let Op::Nvvm(id, _) = body[value].op else { return Ok(()) };
        Ok(nvvm::check(types, body, context.nvvm(id), value)?)
    }

    #[inline]
    fn check_use(&self, operand: Value, block: Block, index: u32) -> Result<(), &'static str> {
        let available = match self.places[operand.index()] {
            Some((home, place)) if home == block => place < index,
            Some((home, _)) => self.dominators.dominates(home, block),
            None => {
                self.body[operand].op.is_constant()
                    || operand.index() < self.body.parameters().len()
            }
        };
        if available { Ok(()) } else { Err("an operand is not defined on every path to its use") }
    }

    /// `last_phi` holds, for each block, the last phi seen to name it.
    fn check_phi(
        &self,
        block: Block,
        phi: Value,
        last_phi: &mut [Option<Value>],
    ) -> Result<(), &'static str> {
        let mut reachable_entries = 0;
        for (from, operand) in self.body.incoming(phi) {
            if last_phi[from.index()].replace(phi) == Some(phi) {
                return Err("a phi names a block twice");
            }
            if self.graph.is_reachable(from) {
                reachable_entries += 1;
                self.check_use(operand, from, u32::MAX)?;
            }
        }
        let predecessors = self.graph.predecessors(block);
        let complete = predecessors.iter().all(|from| last_phi[from.index()] == Some(phi));
        if !complete || reachable_entries != predecessors.len() || predecessors.is_empty() {
            return Err("a phi needs exactly one entry for each predecessor of its block");
        }
        Ok(())
    }
}
