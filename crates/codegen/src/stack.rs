//! Finds the functions whose need of stack has no bound, which ptxas's figures do not show.

use ptxc_ir::{EntityRef, EntitySet, Module, Op, SecondaryMap, SymbolId, Workers};

/// Who calls whom. An indirect call goes to a node after the last symbol, which calls every function
/// whose address is taken.
pub(crate) struct CallGraph {
    callers: SecondaryMap<SymbolId, Vec<SymbolId>>,
    /// For each function, how many of its calls are not yet known to be bounded.
    open_calls: SecondaryMap<SymbolId, usize>,
    indirect: SymbolId,
}

impl CallGraph {
    pub fn new(module: &Module, workers: Workers) -> Self {
        let symbols = &module.context.symbols;
        let indirect = SymbolId::new(symbols.len());
        let mut graph =
            Self { callers: SecondaryMap::new(), open_calls: SecondaryMap::new(), indirect };
        if module.definitions().all(|(id, _)| symbols[id].is_kernel()) {
            return graph;
        }
        let calls = workers.map(module.definitions(), |(), (id, body)| {
            let calls =
                body.all_instructions().filter(|&call| matches!(body[call].op, Op::Call(_)));
            (id, calls.map(|call| body.direct_callee(call).unwrap_or(indirect)).collect::<Vec<_>>())
        });
        for (caller, callees) in calls {
            for callee in callees {
                graph.add_call(caller, callee);
            }
        }
        if !graph.callers[indirect].is_empty() {
            let mut mentions = SecondaryMap::<SymbolId, usize>::new();
            symbols.keys().for_each(|user| module.for_each_reference(user, |id| mentions[id] += 1));
            for id in symbols.keys().filter(|&id| !symbols[id].is_kernel()) {
                if mentions[id] > graph.callers[id].len() {
                    graph.add_call(indirect, id);
                }
            }
        }
        for (id, symbol) in symbols.iter() {
            if let ptxc_ir::SymbolKind::Alias { target, .. } = symbol.kind {
                graph.add_call(id, target);
            }
        }
        graph
    }

    fn add_call(&mut self, caller: SymbolId, callee: SymbolId) {
        self.callers[callee].push(caller);
        self.open_calls[caller] += 1;
    }

    /// Notes a function with a stack object of a run-time size.
    pub fn note_growing_frame(&mut self, id: SymbolId) {
        self.open_calls[id] += 1;
    }

    /// The functions that can reach a cycle of calls or a growing frame.
    pub fn unbounded(mut self) -> EntitySet<SymbolId> {
        let all = (0..=self.indirect.index()).map(SymbolId::new);
        let mut bounded: Vec<_> = all.clone().filter(|&id| self.open_calls[id] == 0).collect();
        while let Some(callee) = bounded.pop() {
            for &caller in &self.callers[callee] {
                self.open_calls[caller] -= 1;
                bounded.extend((self.open_calls[caller] == 0).then_some(caller));
            }
        }
        let mut unbounded = EntitySet::new();
        unbounded.extend(all.filter(|&id| self.open_calls[id] > 0));
        unbounded
    }
}
