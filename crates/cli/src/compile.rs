//! The main job: IR files in, PTX out.

mod output;

use std::fs;
use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Parser, ValueEnum};
use ptxc::{
    Atomics, Diagnostic, Input, KernelMetadata, OptLevel, Options, PtxVersion, Severity, Sm,
    Target, Threads,
};

/// The target for a caller of llc that names none, unless the module does.
const LLCS_DEFAULT_TARGET: Sm = Sm::new(75);

#[derive(Args)]
pub struct Arguments {
    /// LLVM IR, as text or bitcode. Several are linked in order; - is standard input
    #[arg(value_name = "INPUT", required_unless_present = "like_llc")]
    inputs: Vec<PathBuf>,
    /// The GPU architecture, such as sm_90 (see `ptxc targets`)
    #[arg(long, value_name = "SM")]
    target: Option<Sm>,
    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The PTX version, such as 8.7 [default: the module's +ptxNN, else the lowest that it and the
    /// target need, and at least 8.8 if it has inline assembly]
    #[arg(long, value_name = "VERSION")]
    ptx_version: Option<PtxVersion>,
    /// The optimisation level, for ptxas too [default: 3]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    opt_level: Option<u8>,
    /// Print the input's debug information as DWARF, which turns ptxas's optimiser off [default:
    /// only at -O0, if the input describes its variables]
    #[arg(short = 'g', long)]
    debug: bool,
    /// Drop the ordering and scope of atomicrmw, as llc 22 does [default: false, and with llc's
    /// spellings plain]
    #[arg(long, value_name = "WHICH", value_enum, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    relaxed_atomics: Option<Relaxed>,
    /// Launch bounds, such as 'reqntid=128 maxnreg=64', for kernels that state none; or with
    /// 'KERNEL:' in front, over that kernel's own (repeatable)
    #[arg(long, value_name = "[KERNEL:]BOUNDS", value_parser = parse_bounds)]
    launch_bounds: Vec<(Option<String>, KernelMetadata)>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Ptx)]
    emit: Emit,
    /// Show notes, such as which launch directives the target lacks
    #[arg(long)]
    notes: bool,
    /// Say which objects stay in local memory, and why
    #[arg(long)]
    remarks: bool,
    /// Show the time of each stage and pass
    #[arg(long)]
    timings: bool,
    /// Run just these optimiser passes (for debugging; names change between releases)
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    passes: Option<Vec<String>>,
    /// Stop optimising after this pass (for debugging)
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// The most threads to use [default: one for each core]
    #[arg(short = 'j', value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Set when llc's spellings were used
    #[arg(long, hide = true)]
    like_llc: bool,
    #[command(flatten)]
    linking: crate::linking::Arguments,
    #[command(flatten)]
    floating_point: crate::floating_point::Arguments,
    #[command(flatten)]
    assembling: crate::assembling::Arguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// PTX text
    Ptx,
    /// The linked and optimised module, as LLVM IR text
    Ir,
    /// Machine code, from NVIDIA's ptxas
    Cubin,
}

#[derive(Clone, Copy, ValueEnum)]
enum Relaxed {
    /// Of every update that is one instruction
    True,
    /// Only of those that look like CUDA's atomicAdd: seq_cst or monotonic, without a scope
    Plain,
    /// Of none
    False,
}

fn parse_bounds(text: &str) -> Result<(Option<String>, KernelMetadata)> {
    let (kernel, bounds) =
        text.rsplit_once(':').map_or((None, text), |(name, rest)| (Some(name), rest));
    Ok((kernel.map(str::to_owned), bounds.parse()?))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let output = arguments.output.as_deref().filter(|&path| !is_standard_stream(path));
    let mut read = arguments.inputs.iter().chain(arguments.linking.libdevice());
    if let Some(input) = read.find(|input| output.is_some_and(|to| output::is_same_file(to, input)))
    {
        crate::wrong_usage(format!("-o would overwrite the input {}", input.display()));
    }
    let standard_input = [PathBuf::from("-")];
    let files =
        read_all(if arguments.inputs.is_empty() { &standard_input } else { &arguments.inputs })?;
    // rustc's linker gives llc a bitcode file and no flag that would show what it takes us for.
    let is_bitcode = files.iter().all(|(_, bytes)| bytes.starts_with(b"BC"));
    if arguments.target.is_none() && !arguments.like_llc && !is_bitcode {
        crate::wrong_usage("--target <SM> is required; `ptxc targets` lists them");
    }
    let (inputs, options) =
        (files.iter().map(|(name, bytes)| Input::new(name, bytes)), arguments.options());
    if arguments.emit == Emit::Ir {
        let optimized = ptxc::compile_to_ir(inputs, &options)?;
        arguments.show(optimized.diagnostics());
        return arguments.write(optimized.text().as_bytes());
    }
    let compiled = ptxc::compile(inputs, &options)?;
    arguments.show(compiled.diagnostics());
    let cubin =
        arguments.assembling.run(&compiled, arguments.opt_level, arguments.emit == Emit::Cubin)?;
    arguments.write(cubin.as_deref().unwrap_or(compiled.ptx().as_bytes()))?;
    // The process is about to end, which is quicker than freeing each kernel's description.
    std::mem::forget(compiled);
    Ok(())
}

/// Compiles files as the command does when it is given only a target and a PTX version.
pub fn with_defaults(files: &[PathBuf], target: &str, ptx_version: &str) -> Result<String> {
    Target::new(target.parse()?, ptx_version.parse()?)?;
    let flags = ["ptxc", "--target", target, "--ptx-version", ptx_version, "--"].map(Path::new);
    let words = flags.into_iter().chain(files.iter().map(PathBuf::as_path));
    let options = crate::CommandLine::try_parse_from(words)?.compile.options();
    let files = read_all(files)?;
    let inputs = files.iter().map(|(name, bytes)| Input::new(name, bytes));
    Ok(ptxc::compile(inputs, &options)?.into_ptx())
}

impl Arguments {
    fn options(&self) -> Options {
        let sm = self.target.unwrap_or(LLCS_DEFAULT_TARGET);
        let target = match self.ptx_version {
            Some(version) => Target::new(sm, version),
            None => sm.to_string().parse(),
        };
        if let (Some(_), Err(error)) = (self.target, target) {
            crate::wrong_usage(error);
        }
        let levels = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3];
        let options = self.floating_point.apply(self.linking.apply(Options::new(sm)));
        let options =
            self.launch_bounds.iter().cloned().fold(options, |options, entry| match entry {
                (Some(kernel), bounds) => options.with_launch_bounds(kernel, bounds),
                (None, bounds) => options.with_default_launch_bounds(bounds),
            });
        options
            .with_target_from_module(self.target.is_none())
            .with_ptx_version(self.ptx_version)
            .with_opt_level(levels[usize::from(self.opt_level.unwrap_or(3))])
            .with_atomics(match self.relaxed_atomics.or(self.like_llc.then_some(Relaxed::Plain)) {
                Some(Relaxed::True) => Atomics::RelaxAll,
                Some(Relaxed::Plain) => Atomics::RelaxPlain,
                Some(Relaxed::False) | None => Atomics::Ordered,
            })
            .with_debug(self.debug)
            .with_remarks(self.remarks)
            .with_timings(self.timings)
            .with_passes(self.passes.clone())
            .with_stop_after(self.stop_after.clone())
            .with_threads(self.threads.map_or(Threads::Automatic, Threads::AtMost))
    }

    fn show(&self, diagnostics: &[Diagnostic]) {
        // Julia compiles everything with full debug information, and shows any output as a warning.
        let is_routine = |each: &Diagnostic| {
            each.severity() == Severity::Note
                || (self.like_llc && each.message().starts_with("debug information"))
        };
        for diagnostic in diagnostics.iter().filter(|each| self.notes || !is_routine(each)) {
            _ = writeln!(io::stderr(), "{diagnostic}");
        }
    }

    /// Nothing touches the output before this, so a failed run leaves it as it was.
    fn write(&self, result: &[u8]) -> Result<()> {
        match self.output.as_deref().filter(|&path| !is_standard_stream(path)) {
            Some(path) => output::replace(path, result)
                .with_context(|| format!("cannot write {}", path.display())),
            None => Ok(io::stdout().write_all(result)?),
        }
    }
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

fn display_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// The name and contents of each input.
fn read_all(paths: &[PathBuf]) -> Result<Vec<(String, Vec<u8>)>> {
    paths.iter().map(|path| Ok((display_name(path), read(path)?))).collect()
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if is_standard_stream(path) {
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    read.with_context(|| format!("cannot read {}", display_name(path)))
}
