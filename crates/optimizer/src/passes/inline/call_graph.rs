//! Which functions refer to which, and an order that puts callees first.

use ptxc_ir::{EntityRef, EntitySet, Module, SymbolId, Value, Workers};

#[derive(Clone, Default)]
pub(crate) struct Node {
    /// The defined functions that it mentions, with repeats.
    pub mentions: Vec<SymbolId>,
    /// How often a defined function is mentioned, by instructions and initialisers.
    pub references: u32,
    /// The direct calls of it, with their functions.
    pub calls: Vec<(SymbolId, Value)>,
    /// Whether it is on a cycle of mentions.
    pub is_recursive: bool,
    /// Whether it is mentioned by itself or by a function before it in the order. Every cycle has
    /// such a function, and the cycle's other members can go into it.
    pub closes_cycle: bool,
}

pub(crate) struct CallGraph {
    nodes: Vec<Node>,
    /// The defined functions, each after those that it mentions, cycles aside.
    pub order: Vec<SymbolId>,
}

impl std::ops::Index<SymbolId> for CallGraph {
    type Output = Node;

    fn index(&self, id: SymbolId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl CallGraph {
    pub fn new(module: &Module, workers: Workers) -> Self {
        let context = &module.context;
        let mut nodes = vec![Node::default(); context.symbols.len()];
        let has_callees = module.definitions().nth(1).is_some()
            || module.definitions().any(|(id, _)| !context.symbols[id].is_kernel());
        let searched = context.symbols.keys().filter(|_| has_callees);
        let found = workers.map(searched, |(), id| {
            let mut references = Vec::new();
            let is_function = |(_, other)| module.body(other).is_some();
            if module.body(id).is_none_or(|body| body.addresses().any(is_function)) {
                module.for_each_reference(id, |other| references.push(other));
            }
            let body = module.body(id).filter(|_| !references.is_empty());
            let calls = body.map_or_else(Vec::new, |body| {
                let call = |value| Some((value, body.direct_callee(value)?));
                body.all_instructions().filter_map(call).collect()
            });
            (id, references, calls)
        });
        for (id, mut references, calls) in found {
            references.iter().for_each(|other| nodes[other.index()].references += 1);
            references.retain(|&other| module.body(other).is_some());
            if !references.is_empty() {
                for (call, callee) in calls {
                    nodes[callee.index()].calls.push((id, call));
                }
            }
            nodes[id.index()].mentions = references;
        }
        for (_, id) in context.constructors.iter().chain(&context.destructors) {
            nodes[id.index()].references += 1;
        }
        let mut graph = Self { nodes, order: Vec::new() };
        graph.find_cycles(module);
        graph
    }

    /// Whether direct calls are all that can reach a function.
    pub fn is_only_called(&self, module: &Module, id: SymbolId) -> bool {
        !module.is_root(id) && self[id].references as usize == self[id].calls.len()
    }

    /// The roots, and what direct calls lead to from them. Calls that close a cycle are not followed.
    pub fn called_from_roots(&self, module: &Module) -> EntitySet<SymbolId> {
        let mut called = EntitySet::with_capacity(self.nodes.len());
        for &id in self.order.iter().rev() {
            if module.is_root(id) || self[id].calls.iter().any(|call| called.contains(call.0)) {
                called.insert(id);
            }
        }
        called
    }

    /// Tarjan's algorithm for strongly connected components.
    fn find_cycles(&mut self, module: &Module) {
        const DONE: usize = usize::MAX;
        // For a function on `open`, one more than the lowest index there that it reaches.
        let mut lowest = vec![0; self.nodes.len()];
        let (mut open, mut path) = (Vec::new(), Vec::new());
        let mut is_on_path = vec![false; self.nodes.len()];
        // Starting from outside makes the function through which a cycle is entered close it.
        let all = || module.definitions().map(|(id, _)| id);
        for root in all().filter(|&id| module.is_root(id)).chain(all()) {
            let mut next = Some(root);
            loop {
                if let Some(id) = next.take().filter(|id| lowest[id.index()] == 0) {
                    open.push(id);
                    is_on_path[id.index()] = true;
                    lowest[id.index()] = open.len();
                    path.push((id, open.len(), 0));
                }
                let Some((id, place, seen)) = path.last_mut() else { break };
                match self.nodes[id.index()].mentions.get(*seen) {
                    Some(&other) if lowest[other.index()] == 0 => next = Some(other),
                    Some(&other) => {
                        self.nodes[id.index()].is_recursive |= lowest[other.index()] != DONE;
                        lowest[id.index()] = lowest[id.index()].min(lowest[other.index()]);
                        self.nodes[other.index()].closes_cycle |= is_on_path[other.index()];
                        *seen += 1;
                    }
                    None => {
                        if lowest[id.index()] == *place {
                            open.drain(*place - 1..)
                                .for_each(|member| lowest[member.index()] = DONE);
                        }
                        is_on_path[id.index()] = false;
                        self.order.push(*id);
                        path.pop();
                    }
                }
            }
        }
    }
}
