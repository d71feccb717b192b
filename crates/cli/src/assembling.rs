//! The flags that run ptxas.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use ptxc::Compiled;
use ptxc_toolchain::{AssembleOptions, OptLevel, Ptxas, Search};

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Machine code")]
pub struct Arguments {
    /// NVIDIA's ptxas [default: found by CUDA_HOME, on PATH, in conda or in NVIDIA's wheels]
    #[arg(long, value_name = "FILE")]
    ptxas: Option<PathBuf>,
    /// Make the cubin an object for nvlink, which may leave symbols undefined
    #[arg(long)]
    relocatable: bool,
    /// Show each kernel's directives, resources and occupancy, on standard error
    #[arg(long)]
    report: bool,
}

impl Arguments {
    /// Runs ptxas if a cubin or a report is wanted, and returns the cubin if that is.
    pub fn run(
        &self,
        compiled: &Compiled,
        opt_level: Option<u8>,
        wants_cubin: bool,
    ) -> Result<Option<Vec<u8>>> {
        if !wants_cubin && !self.report {
            return Ok(None);
        }
        let undefined = compiled.undefined_symbols().next();
        if let Some(name) = undefined.filter(|_| wants_cubin && !self.relocatable) {
            bail!("`{name}` is not defined; add the input that defines it, or pass --relocatable");
        }
        let ptxas = self
            .ptxas
            .as_ref()
            .map_or_else(|| Search::from_environment().ptxas(), |path| Ok(Ptxas::new(path)))?;
        let levels = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3];
        let mut options = AssembleOptions::default();
        options.opt_level =
            opt_level.filter(|_| !compiled.is_debug()).map(|level| levels[usize::from(level)]);
        options.relocatable = self.relocatable || undefined.is_some();
        options.line_info = compiled.ptx().contains("\n.file\t");
        let assembled = ptxas.assemble(compiled.ptx(), options)?;
        let errors = &mut io::stderr().lock();
        for diagnostic in &assembled.diagnostics {
            _ = writeln!(errors, "ptxas: {diagnostic}");
        }
        if self.report {
            crate::report::print(errors, compiled, &assembled, options.relocatable)?;
        }
        Ok(wants_cubin.then_some(assembled.cubin))
    }
}
