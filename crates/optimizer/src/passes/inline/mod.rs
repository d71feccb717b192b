//! Inlining from the leaves of the call graph up, simplifying each function before its callers.
//!
//! A function that is called once has no turn of its own: its caller takes it in as it is, with the
//! calls in it. A chain of such functions is therefore copied once, not once for each link.
//!
//! The functions that only a pointer leads to come last, if they are still needed by then. Most of
//! what a Rust panic would format is not.

pub(crate) mod call_graph;
mod expand;
pub(crate) mod frames;
mod policy;
mod restrict;
mod summary;

use call_graph::CallGraph;
use policy::Permission;
use ptxc_ir::{Body, EntityRef, Linkage, Module, SymbolId, verify_body};
use summary::Summary;

use crate::Level;
use crate::passes::dead_symbols;
use crate::runner::{ModulePass, Outcome, Runner, after_pass};
use crate::unit::Unit;

pub(crate) const PASS: ModulePass =
    ModulePass { name: "inline", run: |runner| bottom_up(runner, false, |_, _| Ok(())).map(drop) };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Callee {
    /// It has not had its turn yet.
    Waiting,
    /// It goes into its only caller.
    Absorbed,
    Finished {
        /// `None` if it cannot be inlined.
        size: Option<u32>,
        /// One bit for each of the first parameters.
        unused_parameters: u64,
    },
}

/// What a round of inlining has done.
pub(crate) struct Round {
    pub has_inlined: bool,
    /// Whether a function is left that another round might inline.
    pub calls_remain: bool,
}

struct Callees<'a> {
    bodies: &'a [Option<Body>],
    states: &'a [Callee],
}

/// Whether a function has `noalias` parameters whose promise outlives inlining.
pub(crate) fn has_restricted_parameters(function: &ptxc_ir::Function) -> bool {
    restrict::restricted(function) != 0 && !function.is_kernel()
}

/// Inlines into each function and then runs `then` on it, with whether anything was inlined.
pub(crate) fn bottom_up(
    runner: &mut Runner,
    is_first_round: bool,
    then: impl Fn(&mut Unit, bool) -> Outcome + Sync,
) -> Outcome<Round> {
    let graph = CallGraph::new(runner.module, runner.workers);
    let mut states = vec![Callee::Waiting; runner.module.bodies.len()];
    make_odr_functions_private(runner, &graph);
    let (mut outcome, mut has_inlined) = (Ok(()), false);
    let called = graph.called_from_roots(runner.module);
    let (first, last): (Vec<_>, Vec<_>) = graph.order.iter().partition(|&&id| called.contains(id));
    let [first, last] =
        [first, last].map(|group| waves(runner, &graph, &group, &mut states, is_first_round));
    for (index, wave) in first.iter().chain(&last).enumerate() {
        if index == first.len() {
            dead_symbols::run(runner)?;
        }
        let module = &mut *runner.module;
        let taken: Vec<_> =
            wave.iter().filter_map(|&id| Some((id, module.body_mut(id).take()?))).collect();
        let (context, options) = (&module.context, runner.options);
        let callees = Callees { bodies: &module.bodies, states: &states };
        let finished = runner.workers.map(taken.into_iter(), |(), (id, mut body)| {
            let (mut summary, mut inlined) = (None, false);
            let report = Unit::new(context, options, id, &mut body).map(|mut unit| {
                inlined = !graph[id].mentions.is_empty()
                    && options.timings.time(PASS.name, || expand::run(&mut unit, &callees));
                let checked =
                    after_pass(options, PASS.name, || verify_body(context, id, unit.body));
                let outcome = checked.and_then(|()| then(&mut unit, inlined));
                summary = (!graph[id].calls.is_empty()).then(|| Summary::of(&mut unit, &graph[id]));
                (outcome, unit.diagnostics)
            });
            (id, summary, body, inlined, report)
        });
        let mut reports = Vec::new();
        for (id, summary, body, inlined, report) in finished {
            has_inlined |= inlined;
            if let Some((summary, function)) =
                summary.zip(module.context.symbols[id].as_function_mut())
            {
                states[id.index()] = summary.apply(function);
            }
            *module.body_mut(id) = Some(body);
            reports.extend(report);
        }
        // After a stop, the callers still have to take in what has been marked as absorbed.
        outcome = outcome.and(runner.gather(reports.into_iter()));
    }
    runner.module.remove_symbols(|id| states.get(id.index()) == Some(&Callee::Absorbed));
    let is_mentioned =
        |&id: &SymbolId| graph[id].references > 0 && states[id.index()] != Callee::Absorbed;
    outcome.map(|()| Round { has_inlined, calls_remain: graph.order.iter().any(is_mentioned) })
}

/// No other module can count on a `linkonce_odr` function being here. Once the linker cannot replace
/// it, callers can rely on what this copy does.
fn make_odr_functions_private(runner: &mut Runner, graph: &CallGraph) {
    let module = &mut *runner.module;
    for &id in graph.order.iter().filter(|_| runner.options.level > Level::O0) {
        if module.context.symbols[id].linkage == Linkage::LinkOnceOdr
            && graph.is_only_called(module, id)
        {
            module.context.symbols[id].linkage = Linkage::Internal;
        }
    }
}

/// Those of `functions` that have a turn, in groups that depend only on earlier groups.
fn waves(
    runner: &Runner,
    graph: &CallGraph,
    functions: &[SymbolId],
    states: &mut [Callee],
    is_first_round: bool,
) -> Vec<Vec<SymbolId>> {
    let module = &*runner.module;
    let mut waves: Vec<Vec<SymbolId>> = Vec::new();
    // The first wave in which each function can be inlined.
    let mut ready_in = vec![0; states.len()];
    for &id in functions {
        let wave =
            graph[id].mentions.iter().map(|other| ready_in[other.index()]).max().unwrap_or(0);
        let is_absorbed = match graph[id].calls[..] {
            [(caller, call)] if graph.is_only_called(module, id) && !graph[id].closes_cycle => {
                let permission =
                    |body| policy::permission(&module.context, runner.options, caller, body, call);
                !(is_first_round && needs_own_turn(module, graph, caller, id))
                    && module.body(caller).is_some_and(|body| permission(body) != Permission::Never)
                    && module.body(id).and_then(policy::size).is_some()
            }
            _ => false,
        };
        ready_in[id.index()] = wave + usize::from(!is_absorbed);
        if is_absorbed {
            states[id.index()] = Callee::Absorbed;
        } else {
            waves.resize(waves.len().max(wave + 1), Vec::new());
            waves[wave].push(id);
        }
    }
    waves
}

/// A Rust kernel hands its slices to one function. What `noalias` says of them reaches only the
/// accesses that are in that function when it is inlined, so its iterators must go in first.
fn needs_own_turn(module: &Module, graph: &CallGraph, caller: SymbolId, id: SymbolId) -> bool {
    let symbols = &module.context.symbols;
    symbols[caller].is_kernel()
        && !graph[id].mentions.is_empty()
        && symbols[id].as_function().is_some_and(has_restricted_parameters)
}
