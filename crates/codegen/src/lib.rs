//! Turns ptxc's IR into PTX.
//!
//! This crate is internal to ptxc: its interface changes between releases.
//!
//! [`generate`] rewrites what PTX cannot say about symbols, declares them all, and then selects each
//! function's instructions in one pass. There is no separate legaliser: a value that does not fit a
//! register is a list of values that do, so each operation is written once for every type.

mod abi;
mod constraint;
mod declare;
mod dwarf;
mod needs;
mod prepare;
mod select;
mod stack;

pub use ptxc_emitter::Parameter;
use ptxc_intrinsics::TextureMode;
use ptxc_ir::{AbiType, Diagnostic, EntityRef, Module, Position, Refusal, SymbolId, Workers};
use ptxc_kernel_metadata::{Features, Resolved, Target};

pub use crate::abi::Convention;
use crate::declare::Declarations;
pub use crate::prepare::copy_called_kernels;
use crate::select::Scratch;

/// Every test holds the output against the emitter's grammar. Release builds save the time, which
/// docs/emitter.md gives.
const CHECKS_OUTPUT: bool = cfg!(debug_assertions);

/// How `fdiv` on `float` is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Division {
    /// `div.rn.f32`, as IEEE 754 asks.
    Exact,
    /// The same, and without `.ftz` even where the function flushes denormals.
    ExactWithDenormals,
    /// `div.full.f32`: within 2 units in the last place.
    FullRange,
    /// `div.approx.f32`: as that, but only for divisors below 2^126.
    Approximate,
}

/// Which `atomicrmw` lose their ordering and scope. Only those that are one `atom` ever do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relaxing {
    /// None.
    Nothing,
    /// Those that look like CUDA's `atomicAdd`: `seq_cst` or `monotonic`, without a scope.
    Plain,
    /// All, as in llc 22.
    Everything,
}

/// What the code generator is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The target. Its PTX version is the highest that may be used.
    pub target: Target,
    /// Whether the header states the lowest PTX version that the code needs, instead of the target's.
    pub lower_version: bool,
    /// How device functions are called.
    pub convention: Convention,
    /// Which atomic updates are relaxed.
    pub relaxing: Relaxing,
    /// How `float` division is computed. Without a choice, each instruction's flags decide.
    pub division: Option<Division>,
    /// Whether a `float` square root is `sqrt.approx`. Without a choice, the same.
    pub approximate_square_root: Option<bool>,
    /// Whether the module has been optimised, which debug information has to allow for.
    pub is_optimized: bool,
}

impl Options {
    /// Exact arithmetic and ordered atomics on exactly this target.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            lower_version: false,
            convention: Convention::HalfAsBytes,
            relaxing: Relaxing::Nothing,
            division: None,
            approximate_square_root: None,
            is_optimized: true,
        }
    }
}

/// A kernel of the output.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name in the IR.
    pub source_name: String,
    /// Its name in the PTX.
    pub name: String,
    /// Its parameters, as the IR and the PTX declare them.
    pub parameters: Vec<(AbiType, Parameter)>,
    /// Its directives.
    pub bounds: Resolved,
    /// Whether it can reach no recursion, and no stack object of a run-time size.
    pub has_bounded_stack: bool,
}

/// PTX, and what a caller needs to know about it.
#[derive(Clone, Debug)]
pub struct Output {
    /// The text.
    pub ptx: String,
    /// The target in its header.
    pub target: Target,
    /// Whether it holds DWARF, and its header says `debug`.
    pub is_debug: bool,
    /// The kernels that it defines.
    pub kernels: Vec<Kernel>,
    /// The PTX names of symbols that another module must define.
    pub undefined: Vec<String>,
    /// Visible symbols whose IR name PTX cannot take, with their PTX name.
    pub renamed: Vec<(String, String)>,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles a verified module in which no operation needs a library routine.
pub fn generate(
    mut module: Module,
    options: &Options,
    workers: Workers,
) -> Result<Output, Diagnostic> {
    // Inlining and unrolling may have multiplied what the input had.
    ptxc_ir::verify_expansion(&module, workers)?;
    let mut diagnostics = Vec::new();
    prepare::prepare(&mut module, options.target, workers, &mut diagnostics)?;
    let mut declarations = Declarations::new(&module, options, workers, diagnostics)?;

    let mut calls = stack::CallGraph::new(&module, workers);
    let Module { context, bodies } = module;
    let live_bodies = bodies.into_iter().enumerate().filter_map(|(index, body)| {
        let id = SymbolId::new(index);
        Some((id, declarations.symbols[id]?, body?))
    });
    let definitions = workers.map(live_bodies, |scratch: &mut Scratch, (id, symbol, body)| {
        let (needs, facts) =
            select::function(&context, &declarations, options, id, &body, scratch)?;
        let rendered = match CHECKS_OUTPUT {
            true => declarations.module.render(symbol, &scratch.out),
            false => declarations.module.render_unchecked(symbol, &scratch.out),
        };
        match rendered {
            Ok(definition) => Ok((id, definition, needs, facts.map(|facts| (symbol, facts)))),
            Err(error) => {
                Err(Diagnostic::error(context.symbols[id].position, declare::refusal(error)))
            }
        }
    });
    let mut described = Vec::new();
    for entry in definitions {
        let (id, definition, needs, facts) = entry?;
        described.extend(facts);
        if needs.has_used(Features::DYNAMIC_ALLOCA) {
            calls.note_growing_frame(id);
        }
        declarations.module.define(definition);
        declarations.needs.merge(needs);
    }
    let is_debug = !context.debug.units.is_empty();
    if is_debug {
        dwarf::describe(&context, &mut declarations, &described)
            .map_err(|refusal| Diagnostic::error(Position::UNKNOWN, refusal))?;
    }

    let Declarations { module: mut ptx, needs, kernels, undefined, renamed, diagnostics, .. } =
        declarations;
    let unbounded = calls.unbounded();
    let kernels = kernels
        .into_iter()
        .map(|(id, kernel)| Kernel { has_bounded_stack: !unbounded.contains(id), ..kernel })
        .collect();
    let refuse = |problem: &dyn std::fmt::Display| {
        Diagnostic::error(Position::UNKNOWN, Refusal::unsupported(problem.to_string()))
    };
    if needs.texture_mode().map_err(|problem| refuse(&problem))? == TextureMode::Independent {
        ptx.use_independent_samplers();
    }
    if options.lower_version {
        let lowest = Target::new(options.target.sm(), needs.lowest_version());
        ptx.set_target(lowest.map_err(|error| refuse(&error))?);
    }
    let text = if CHECKS_OUTPUT { ptx.to_ptx() } else { Ok(ptx.to_ptx_unchecked()) };
    Ok(Output {
        ptx: text.map_err(|error| refuse(&error))?,
        target: ptx.target(),
        is_debug,
        kernels,
        undefined,
        renamed,
        diagnostics,
    })
}
