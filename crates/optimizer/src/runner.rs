//! Running passes over a module: in parallel, verified on request, and stopping on request.

use ptxc_ir::{Diagnostic, EntityRef, Module, Position, SymbolId, Workers, verify};

use crate::pipeline::{FUNCTION_PASSES, MODULE_PASSES};
use crate::unit::Unit;
use crate::{Options, pass_names};

/// Why a pipeline ends early.
pub(crate) enum Halt {
    /// The pass that [`Options::stop_after`] names has run.
    Stopped,
    Failed(Diagnostic),
}

pub(crate) type Outcome<T = ()> = Result<T, Halt>;

/// A pass over the whole module.
pub(crate) struct ModulePass {
    pub name: &'static str,
    pub run: fn(&mut Runner) -> Outcome,
}

/// A module on its way through the pipeline.
pub(crate) struct Runner<'a> {
    pub module: &'a mut Module,
    pub options: &'a Options,
    pub workers: Workers<'a>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Runner<'a> {
    /// Refuses options that name a pass which does not exist.
    pub fn new(
        module: &'a mut Module,
        options: &'a Options,
        workers: Workers<'a>,
    ) -> Result<Self, Diagnostic> {
        let mut named = options.passes.iter().flatten().chain(&options.stop_after);
        if let Some(unknown) = named.find(|name| !pass_names().any(|known| known == *name)) {
            let known = pass_names().collect::<Vec<_>>().join(", ");
            let message = format!("there is no pass `{unknown}`; the passes are {known}");
            return Err(Diagnostic::error(Position::UNKNOWN, message));
        }
        Ok(Self { module, options, workers, diagnostics: Vec::new() })
    }

    pub fn run(&mut self, pass: &ModulePass) -> Outcome {
        self.options.timings.time(pass.name, || (pass.run)(self))?;
        after_pass(self.options, pass.name, || verify(self.module))
    }

    /// Runs the pass with this name.
    pub fn named(&mut self, name: &str) -> Outcome {
        if let Some(pass) = FUNCTION_PASSES.iter().find(|pass| pass.name == name) {
            return self.each_function(|unit| unit.run(pass).map(drop));
        }
        MODULE_PASSES.iter().filter(|pass| pass.name == name).try_for_each(|pass| self.run(pass))
    }

    /// Runs `stage` on every function.
    pub fn each_function(&mut self, stage: impl Fn(&mut Unit) -> Outcome + Sync) -> Outcome {
        let (context, options) = (&self.module.context, self.options);
        let bodies = self.module.bodies.iter_mut().enumerate();
        let reports = self.workers.map(
            bodies.filter_map(|(index, body)| Some((SymbolId::new(index), body.as_mut()?))),
            |(), (id, body)| {
                let mut unit = Unit::new(context, options, id, body)?;
                Some((stage(&mut unit), unit.diagnostics))
            },
        );
        self.gather(reports.into_iter().flatten())
    }

    /// Keeps the diagnostics of a stage's functions, and returns the first error among them.
    pub fn gather(&mut self, reports: impl Iterator<Item = (Outcome, Vec<Diagnostic>)>) -> Outcome {
        let mut overall = Ok(());
        for (outcome, diagnostics) in reports {
            self.diagnostics.extend(diagnostics);
            match outcome {
                Err(Halt::Failed(_)) => return outcome,
                _ => overall = overall.and(outcome),
            }
        }
        overall
    }

    pub fn finish(self, outcome: Outcome) -> Result<Vec<Diagnostic>, Diagnostic> {
        match outcome {
            Ok(()) | Err(Halt::Stopped) => Ok(self.diagnostics),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

/// Verifies and stops as the options ask.
pub(crate) fn after_pass(
    options: &Options,
    name: &str,
    verify: impl FnOnce() -> Result<(), Diagnostic>,
) -> Outcome {
    if options.verify_each {
        verify().map_err(|mut error| {
            error.message = format!("after the pass `{name}`: {}", error.message);
            Halt::Failed(error)
        })?;
    }
    if options.stop_after.as_deref() == Some(name) { Err(Halt::Stopped) } else { Ok(()) }
}
