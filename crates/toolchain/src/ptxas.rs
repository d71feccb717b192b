//! Runs ptxas.

use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{fs, io};

use crate::log::Log;
use crate::{Diagnostic, Error, KernelResources};

/// How hard ptxas optimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum OptLevel {
    O0 = 0,
    O1 = 1,
    O2 = 2,
    O3 = 3,
}

/// What to ask of ptxas. The target is the PTX's own.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct AssembleOptions {
    /// By default `-O3`, the level of the driver's JIT, or `-O0` for PTX marked `debug`.
    pub opt_level: Option<OptLevel>,
    /// Makes an object for nvlink, which may leave symbols undefined.
    pub relocatable: bool,
    /// Keeps the PTX's `.loc` directives as a line table.
    pub line_info: bool,
}

/// What ptxas made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assembled {
    /// The ELF file.
    pub cubin: Vec<u8>,
    /// Each kernel's resources, sorted by name.
    pub kernels: Vec<KernelResources>,
    /// Warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// NVIDIA's assembler.
#[derive(Clone, Debug)]
pub struct Ptxas {
    path: PathBuf,
}

impl Ptxas {
    /// The program at `path`. [`Search::ptxas`](crate::Search::ptxas) finds one instead.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Where the program is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Assembles `ptx` for the chip that its `.target` names, and with `-g` if that says `debug`.
    pub fn assemble(&self, ptx: &str, options: AssembleOptions) -> Result<Assembled, Error> {
        let mut target_words = directive(ptx, ".target");
        let target = target_words.next().ok_or(Error::NoTarget)?;
        let is_debug = target_words.any(|word| word == "debug");
        let level = match (options.opt_level, is_debug) {
            (None | Some(OptLevel::O0), true) => OptLevel::O0,
            (Some(_), true) => return Err(Error::OptimizedDebug),
            (level, false) => level.unwrap_or(OptLevel::O3),
        };
        let mut flags = vec![format!("--gpu-name={target}"), format!("-O{}", level as u8)];
        flags.extend(options.relocatable.then(|| "--compile-only".to_owned()));
        flags.extend(is_debug.then(|| "--device-debug".to_owned()));
        flags.extend((options.line_info && !is_debug).then(|| "--generate-line-info".to_owned()));

        let (outcome, mut log) = self
            .run(ptx, &flags)
            .map_err(|source| Error::Io { ptxas: self.path.clone(), source })?;
        if options.relocatable {
            // Each function stands alone in the log, after whichever kernel came before it.
            log.kernels.iter_mut().for_each(|kernel| kernel.callee_frames.clear());
        }
        match outcome {
            Ok(cubin) => {
                Ok(Assembled { cubin, kernels: log.kernels, diagnostics: log.diagnostics })
            }
            Err(status) => Err(self.explain(status, log.diagnostics, target)),
        }
    }

    fn run(&self, ptx: &str, flags: &[String]) -> io::Result<(Result<Vec<u8>, ExitStatus>, Log)> {
        // Fixed names in a folder of their own keep temporary paths out of the log and the cubin.
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("module.ptx"), ptx)?;
        let output = Command::new(path::absolute(&self.path)?)
            .current_dir(folder.path())
            .args(flags)
            .args(["--verbose", "module.ptx", "--output-file", "module.cubin"])
            .output()?;
        let log = Log::parse(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        if !output.status.success() {
            return Ok((Err(output.status), log));
        }
        Ok((Ok(fs::read(folder.path().join("module.cubin"))?), log))
    }

    fn explain(&self, status: ExitStatus, diagnostics: Vec<Diagnostic>, target: &str) -> Error {
        let ptxas = self.path.clone();
        for Diagnostic { message, .. } in &diagnostics {
            if let Some(versions) = message.strip_prefix("Unsupported .version ")
                && let Some((needed, highest)) = versions.split_once("; current version is ")
            {
                let highest = highest.trim_matches('\'').to_owned();
                return Error::TooOld { ptxas, needed: needed.to_owned(), highest };
            }
            if message.ends_with("is not defined for option 'gpu-name'") {
                return Error::UnknownTarget { ptxas, target: target.to_owned() };
            }
        }
        Error::Rejected { status, diagnostics }
    }
}

/// The words that follow the first directive called `name`.
fn directive<'a>(ptx: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    let operands = ptx.lines().find_map(|line| line.trim_start().strip_prefix(name));
    let before_comment = operands.and_then(|operands| operands.split('/').next());
    before_comment.unwrap_or_default().split([' ', '\t', ',']).filter(|word| !word.is_empty())
}
