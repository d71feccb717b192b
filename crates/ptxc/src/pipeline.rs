//! The stages of a compilation, in order.

use ptxc_ir::{Diagnostic, Module, Position, Severity, Timings};
use ptxc_kernel_metadata::{PtxVersion, Requirement, Target};
use ptxc_llvm_reader::Detail;

use crate::diagnostic::Reporter;
use crate::threads::Crew;
use crate::{
    Atomics, Compiled, Division, Error, Input, OptLevel, OptimizedIr, Options, SquareRoot, Threads,
};

/// Where libNVVM passes a `half` as llc does.
const LIBNVVM_AS_LLC: Requirement = Requirement::new(100, PtxVersion::new(8, 6));

/// Links the inputs in order, optimises them and prints PTX.
pub fn compile<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    options: &Options,
) -> Result<Compiled, Error> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    let mut reporter = Reporter::new(&inputs);
    let (crew, clocks) = (Crew::new(&options.threads), Clocks::new(options));
    let optimized = optimized_module(&inputs, options, &crew, &clocks, &mut reporter);
    let result = optimized.and_then(|(module, codegen)| {
        let workers = crew.workers_for(&module);
        let mut output =
            clocks.stages.time("generate", || ptxc_codegen::generate(module, &codegen, workers))?;
        reporter.extend(std::mem::take(&mut output.diagnostics));
        Ok(output)
    });
    reporter.extend(clocks.remarks(options));
    reporter.finish(result).map(|(output, diagnostics)| Compiled::new(output, diagnostics))
}

/// Like [`compile`], but stops before code generation.
pub fn compile_to_ir<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    options: &Options,
) -> Result<OptimizedIr, Error> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    let mut reporter = Reporter::new(&inputs);
    let (crew, clocks) = (Crew::new(&options.threads), Clocks::new(options));
    let result = optimized_module(&inputs, options, &crew, &clocks, &mut reporter);
    reporter.extend(clocks.remarks(options));
    reporter
        .finish(result)
        .map(|((module, _), diagnostics)| OptimizedIr { text: module.to_string(), diagnostics })
}

/// Checks that each input is well-formed IR, and returns the warnings that reading it draws.
pub fn verify<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
) -> Result<Vec<crate::Diagnostic>, Error> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    let mut reporter = Reporter::new(&inputs);
    let result = read(&inputs, Detail::VariablesIfAny, &Crew::new(&Threads::Off), &mut reporter);
    reporter.finish(result).map(|(_, warnings)| warnings)
}

struct Clocks {
    stages: Timings,
    passes: Timings,
}

impl Clocks {
    fn new(options: &Options) -> Self {
        Self { stages: Timings::new(options.timings), passes: Timings::new(options.timings) }
    }

    fn remarks(&self, options: &Options) -> impl Iterator<Item = Diagnostic> {
        let tables = [("stage", &self.stages), ("pass", &self.passes)];
        tables.into_iter().filter(|_| options.timings).map(|(what, timings)| {
            Diagnostic::new(
                Severity::Remark,
                Position::UNKNOWN,
                format!("time of each {what}:{timings}"),
            )
        })
    }
}

/// The module as the code generator takes it, and the options that it is to be given.
fn optimized_module(
    inputs: &[Input],
    options: &Options,
    crew: &Crew,
    Clocks { stages, passes }: &Clocks,
    reporter: &mut Reporter,
) -> Result<(Module, ptxc_codegen::Options), Diagnostic> {
    if inputs.is_empty() {
        return Err(Diagnostic::error(Position::UNKNOWN, "there is no input"));
    }
    let detail = match (options.debug, options.opt_level) {
        (true, _) => Detail::Everything,
        (false, OptLevel::O0) => Detail::VariablesIfAny,
        (false, _) => Detail::Lines,
    };
    let modules = stages.time("read", || read(inputs, detail, crew, reporter))?;
    let mut module = stages.time("link", || ptxc_linker::link(modules))?;
    reporter.extend(missing_debug_information(&module, options));
    crate::launch_bounds::apply(&mut module, options)?;
    let codegen = codegen_options(&module, options)?;
    if !codegen.target.sm().is_known() {
        let message = format!(
            "{} is newer than the targets that ptxc knows, and is compiled like them",
            codegen.target.sm()
        );
        reporter.add(Diagnostic::warning(Position::UNKNOWN, message));
    }
    let workers = crew.workers_for(&module);
    let reflect = stages
        .time("link", || crate::linking::complete(&mut module, options, codegen.target, workers))?;
    let workers = crew.workers_for(&module);
    ptxc_codegen::copy_called_kernels(&mut module, workers)?;
    let mut optimizer = optimizer_options(options, codegen.target);
    (optimizer.reflect, optimizer.timings) = (reflect, passes.clone());
    reporter.extend(
        stages.time("optimise", || ptxc_optimizer::optimize(&mut module, &optimizer, workers))?,
    );
    Ok((module, codegen))
}

fn missing_debug_information(module: &Module, options: &Options) -> Option<Diagnostic> {
    let (severity, message) = match &module.context.debug {
        debug if debug.has_unread_variables => (
            Severity::Warning,
            "debug information about variables is left out, and lines are kept; \
             -g or -O0 keeps all of it, and turns ptxas's optimiser off",
        ),
        debug if options.debug && debug.units.is_empty() => {
            (Severity::Note, "-g has no effect, since no input has debug information")
        }
        _ => return None,
    };
    Some(Diagnostic::new(severity, Position::UNKNOWN, message))
}

fn optimizer_options(options: &Options, target: Target) -> ptxc_optimizer::Options {
    use ptxc_optimizer::Level;
    let mut optimizer = ptxc_optimizer::Options::new(target);
    optimizer.level = match options.opt_level {
        OptLevel::O0 => Level::O0,
        OptLevel::O1 => Level::O1,
        OptLevel::O2 => Level::O2,
        OptLevel::O3 => Level::O3,
    };
    optimizer.verify_each = cfg!(debug_assertions);
    optimizer.remarks = options.remarks;
    optimizer.passes = options.passes.clone();
    optimizer.stop_after = options.stop_after.clone();
    optimizer
}

fn read(
    inputs: &[Input],
    detail: Detail,
    crew: &Crew,
    reporter: &mut Reporter,
) -> Result<Vec<Module>, Diagnostic> {
    let read_one = |(index, input): (usize, &Input)| {
        if let Some(built) = input.built {
            return Ok(built.ir.clone());
        }
        let (module, warnings) = ptxc_llvm_reader::read_with(
            input.name,
            input.bytes,
            detail,
            crew.workers_to_read(input.bytes),
        )
        .map_err(|error| reporter.within_input(index, error.into_diagnostic()))?;
        for warning in warnings {
            reporter.add(reporter.within_input(index, warning));
        }
        let workers = crew.workers_for(&module);
        let verdicts = workers.map(module.definitions(), |(), (id, body)| {
            ptxc_ir::verify_body(&module.context, id, body)
        });
        verdicts
            .into_iter()
            .collect::<Result<(), _>>()
            .and_then(|()| ptxc_ir::verify_expansion(&module, workers))
            .map_err(|error| reporter.within_input(index, error))?;
        Ok(module)
    };
    inputs.iter().enumerate().map(read_one).collect()
}

/// Without a version to hold to, code is selected for the newest and the header states what it needs.
fn codegen_options(
    module: &Module,
    options: &Options,
) -> Result<ptxc_codegen::Options, Diagnostic> {
    let sm = module.context.sm.filter(|_| options.prefers_modules_sm).unwrap_or(options.sm);
    let stated = module
        .context
        .ptx_version
        .filter(|&version| Target::new(sm, version).is_ok() && sm.is_known());
    let version = options.ptx_version.or(stated);
    let target = match version {
        None if !sm.is_known() => sm.to_string().parse(),
        _ => Target::new(sm, version.unwrap_or(PtxVersion::LATEST)),
    };
    let target = target.map_err(|error| Diagnostic::error(Position::UNKNOWN, error.to_string()))?;
    Ok(ptxc_codegen::Options {
        lower_version: version.is_none(),
        is_optimized: options.opt_level > OptLevel::O0,
        convention: match options.libnvvm_calls && LIBNVVM_AS_LLC.lowest_ptx(sm).is_none() {
            true => ptxc_codegen::Convention::HalfAsWord,
            false => ptxc_codegen::Convention::HalfAsBytes,
        },
        relaxing: match options.atomics {
            Atomics::Ordered => ptxc_codegen::Relaxing::Nothing,
            Atomics::RelaxPlain => ptxc_codegen::Relaxing::Plain,
            Atomics::RelaxAll => ptxc_codegen::Relaxing::Everything,
        },
        division: options.division.map(|division| match division {
            Division::Exact => ptxc_codegen::Division::Exact,
            Division::ExactWithDenormals => ptxc_codegen::Division::ExactWithDenormals,
            Division::Full => ptxc_codegen::Division::FullRange,
            Division::Approximate => ptxc_codegen::Division::Approximate,
        }),
        approximate_square_root: options.square_root.map(|root| root == SquareRoot::Approximate),
        ..ptxc_codegen::Options::new(target)
    })
}
