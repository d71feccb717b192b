//! The entries of functions that have code: their inlined calls, blocks and variables.

use gimli::constants::*;
use gimli::write::{AttributeValue as Value, Expression};
use ptxc_emitter::{self as ptx, DebugData, Label};
use ptxc_ir::debug::{Field, InlinedCall, Kind};
use ptxc_ir::{DebugId, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{Entry, UnitWriter};
use super::{FunctionFacts, Place};

impl UnitWriter<'_> {
    pub fn functions(&mut self, functions: &[(ptx::Symbol, FunctionFacts)]) {
        // Every function comes before any contents, since it may be the scope of a type.
        let entries: Vec<_> =
            functions.iter().map(|(symbol, facts)| self.function(*symbol, facts)).collect();
        for ((symbol, facts), entry) in functions.iter().zip(entries) {
            entry.into_iter().for_each(|entry| self.contents(entry, *symbol, facts));
        }
    }

    fn function(&mut self, symbol: ptx::Symbol, facts: &FunctionFacts) -> Option<Entry> {
        let node = facts.scopes.node(0)?;
        let parent = self.scope_entry(node);
        let entry = self.add_node(parent, node);
        self.entries.insert(node, entry);
        self.set_extent(entry, symbol, facts.extents[0]?);
        let mut frame_base = Expression::new();
        frame_base.op(DW_OP_call_frame_cfa);
        self.set(entry, DW_AT_frame_base, Value::Exprloc(frame_base));
        // The PTX may have had to rename the function.
        let name = self.declarations.module.name(symbol)?.to_owned();
        if name != self.node(node).text(Field::Name)
            || !self.node(node).text(Field::LinkageName).is_empty()
        {
            self.set_text(entry, DW_AT_MIPS_linkage_name, &name);
        }
        Some(entry)
    }

    fn set_extent(&mut self, entry: Entry, function: ptx::Symbol, labels: [Label; 2]) {
        for (name, label) in [DW_AT_low_pc, DW_AT_high_pc].into_iter().zip(labels) {
            let address = self.addresses.add(DebugData::Label(function, label));
            self.set(entry, name, Value::Address(address));
        }
    }

    fn contents(&mut self, function: Entry, symbol: ptx::Symbol, facts: &FunctionFacts) {
        let mut entries = Vec::new();
        for (number, variables) in (0..).zip(self.variables_by_scope(facts)) {
            let entry = match (facts.scopes.get(number), facts.extents[number as usize]) {
                (None, _) => function,
                (Some(scope), None) => {
                    entries.push(entries[scope.parent as usize]);
                    continue;
                }
                (Some(scope), Some(extent)) => {
                    let parent = entries[scope.parent as usize];
                    let own = match (&scope.call, scope.node) {
                        (Some(call), Some(callee)) => Some(self.inlined_call(parent, call, callee)),
                        _ if variables.is_empty() => None,
                        _ => Some(self.add(parent, DW_TAG_lexical_block)),
                    };
                    own.into_iter().for_each(|own| self.set_extent(own, symbol, extent));
                    own.unwrap_or(parent)
                }
            };
            entries.push(entry);
            let frame = facts.scopes.frame(number);
            let callee = facts.scopes.node(frame).filter(|_| frame != 0);
            for (node, place) in variables {
                let variable = match callee {
                    Some(callee) => self.inlined_variable(entry, node, callee),
                    None => self.add_node(entry, node),
                };
                self.set_place(variable, self.node(node), symbol, place);
            }
        }
    }

    /// Parameters come first and in order. Variables that have no record are among them.
    fn variables_by_scope<'f>(&self, facts: &'f FunctionFacts) -> Vec<Vec<(DebugId, &'f Place)>> {
        let scopes = &facts.scopes;
        let mut variables = vec![Vec::new(); scopes.count()];
        let mut known = FxHashSet::default();
        for local in &facts.locals {
            variables[local.scope as usize].push((local.node, &local.place));
            known.insert((scopes.frame(local.scope), local.node));
        }
        let with_code =
            (0..scopes.count() as u32).filter(|&at| facts.extents[at as usize].is_some());
        let numbers: FxHashMap<_, _> =
            with_code.clone().map(|at| ((scopes.frame(at), scopes.node(at)), at)).collect();
        for frame in with_code.filter(|&at| scopes.frame(at) == at) {
            let subprogram = scopes.node(frame).map(|node| self.node(node));
            for node in subprogram.iter().flat_map(|node| node.nodes(Field::RetainedNodes)) {
                if self.node(node).kind == Kind::Local
                    && let Some(&scope) = numbers.get(&(frame, self.lexical_scope(node)))
                    && known.insert((frame, node))
                {
                    variables[scope as usize].push((node, &Place::Nowhere));
                }
            }
        }
        for variables in &mut variables {
            variables
                .sort_by_key(|&(node, _)| self.node(node).number(Field::Argument).wrapping_sub(1));
        }
        variables
    }

    fn lexical_scope(&self, variable: DebugId) -> Option<DebugId> {
        let outer = |&node: &DebugId| self.node(node).node(Field::Scope);
        let mut scopes =
            std::iter::successors(outer(&variable), outer).take(limits::NESTING as usize);
        scopes.find(|&node| self.node(node).kind != Kind::BlockFile)
    }

    fn inlined_call(&mut self, parent: Entry, call: &InlinedCall, callee: DebugId) -> Entry {
        let (origin, entry) = (self.origin(callee), self.add(parent, DW_TAG_inlined_subroutine));
        self.set(entry, DW_AT_abstract_origin, Value::UnitRef(origin.id));
        if let Some(file) = self.declarations.files.get(usize::from(call.site.file)) {
            self.set_number(entry, DW_AT_call_file, file.number().into());
            self.set(entry, DW_AT_call_line, Value::Udata(call.site.line.into()));
            self.set_number(entry, DW_AT_call_column, call.site.column.into());
        }
        entry
    }

    /// What the inlined copies of a function have in common.
    fn origin(&mut self, function: DebugId) -> Entry {
        self.entry(function);
        self.origins.get(&function).copied().unwrap_or_else(|| {
            let parent = self.scope_entry(function);
            let entry = self.add_node(parent, function);
            self.set(entry, DW_AT_inline, Value::Data1(DW_INL_inlined.0));
            self.origins.insert(function, entry);
            entry
        })
    }

    fn inlined_variable(&mut self, parent: Entry, node: DebugId, callee: DebugId) -> Entry {
        let origin = self.origins.get(&node).copied().unwrap_or_else(|| {
            let function = self.origin(callee);
            let entry = self.add_node(function, node);
            self.origins.insert(node, entry);
            entry
        });
        let entry = self.add(parent, self.unit.get(origin.id).tag());
        self.set(entry, DW_AT_abstract_origin, Value::UnitRef(origin.id));
        entry
    }
}
