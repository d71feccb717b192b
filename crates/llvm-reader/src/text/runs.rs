//! Reading the bodies of functions on several threads, each a run of neighbours.

use ptxc_ir::{Module, Workers};

use super::Parser;
use super::symbols::Definition;
use crate::error::Result;

/// Less text than this is read sooner than a thread is started and its tables are copied.
const BYTES_PER_RUN: usize = 64 << 10;

impl<'a> Parser<'a> {
    /// The module, its warnings and any error are the same for every number of threads.
    pub(super) fn function_bodies(
        &mut self,
        definitions: &[Definition<'a>],
        workers: Workers,
    ) -> Result<()> {
        let runs = split(definitions, workers.count());
        // The nodes of a debug build are numbered as they are met.
        if runs.len() > 1
            && !self.debug.keeps_nodes()
            && self.read_in_forks(&runs, workers).is_some()
        {
            return Ok(());
        }
        definitions.iter().try_for_each(|definition| self.function_body(definition))
    }

    /// `None` after any failure. A fork has only a share of the budget, so one thread has to say
    /// what is wrong, if anything.
    fn read_in_forks(&mut self, runs: &[&[Definition<'a>]], workers: Workers) -> Option<()> {
        let forks = workers.map(runs.iter(), |(), run| {
            let mut fork = self.fork(runs.len());
            run.iter().try_for_each(|definition| fork.function_body(definition)).ok()?;
            // Freeing the symbols is work that this thread can do.
            fork.module.context.symbols.clear();
            Some((fork.module, fork.warnings))
        });
        let (mut modules, warnings): (Vec<Module>, Vec<_>) =
            forks.into_iter().collect::<Option<_>>()?;
        let join = |fork: &Module| self.module.context.join(&fork.context);
        let renumberings: Vec<_> = modules.iter().map(join).collect::<Option<_>>()?;

        let outdated = (modules.iter_mut().zip(&renumberings))
            .filter(|(_, renumbering)| !renumbering.changes_nothing())
            .flat_map(|(fork, renumbering)| {
                fork.bodies.iter_mut().flatten().map(move |body| (body, renumbering))
            });
        let outdated: Vec<_> = outdated.collect();
        workers.map(outdated.into_iter(), |(), (body, renumbering)| renumbering.apply(body));

        for (run, fork) in runs.iter().zip(&mut modules) {
            for &Definition { id, .. } in *run {
                *self.module.body_mut(id) = fork.body_mut(id).take();
            }
        }
        // Each fork warns once of what it meets, and so may repeat another.
        let mut known = rustc_hash::FxHashSet::default();
        let warnings = warnings.into_iter().flatten();
        self.warnings.extend(warnings.filter(|warning| known.insert(warning.message.clone())));
        Some(())
    }

    /// One of `count` parsers that know all that this one does about the module.
    fn fork(&self, count: usize) -> Self {
        Self {
            scanner: self.scanner,
            module: Module { context: self.module.context.fork(), bodies: Vec::new() },
            unknown_attributes: self.unknown_attributes.clone(),
            budget: self.budget.share(count),
            globals: self.globals.clone(),
            named_types: self.named_types.clone(),
            group_numbers: self.group_numbers.clone(),
            attribute_groups: self.attribute_groups.clone(),
            nodes: self.nodes.clone(),
            debug: self.debug.clone(),
            ..Self::new(b"", crate::Detail::Lines)
        }
    }
}

/// Up to `most` runs of about equal length.
fn split<'d, 'a>(definitions: &'d [Definition<'a>], most: usize) -> Vec<&'d [Definition<'a>]> {
    let total: usize = definitions.iter().map(|definition| definition.body.len()).sum();
    let length = total / most.min(total / BYTES_PER_RUN).max(1) + 1;
    let mut before = 0;
    let is_same_run = |first: &Definition, second: &Definition| {
        let start = before;
        before += first.body.len();
        // A function belongs to the run that its middle is in.
        (start + first.body.len() / 2) / length == (before + second.body.len() / 2) / length
    };
    definitions.chunk_by(is_same_run).collect()
}
