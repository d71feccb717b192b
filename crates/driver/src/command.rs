//! `ptxc simulate`: runs a command with this library in the place of NVIDIA's driver.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use clap::{Parser, ValueEnum};

use crate::settings::{self, Settings};

/// Python runs this at its start. It then runs the file of that name which this one hides.
const SITE_CUSTOMIZE: &str = include_str!("sitecustomize.py");

#[derive(Clone, Copy, ValueEnum)]
enum Compiler {
    /// ptxc, in the place of libNVVM and of LLVM's code generator
    Ptxc,
    /// Whatever the frontend uses by itself
    Frontend,
}

/// Run a command on a simulated GPU
#[derive(Parser)]
#[command(name = "ptxc simulate")]
pub struct Simulate {
    #[command(flatten)]
    settings: Settings,
    /// Who compiles the kernels of Numba and Triton
    #[arg(long, default_value = "ptxc")]
    compiler: Compiler,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Simulate {
    /// Reads the arguments that follow `ptxc simulate`, or ends the process with their usage.
    pub fn from_arguments(arguments: impl IntoIterator<Item = OsString>) -> Self {
        use clap::{CommandFactory, FromArgMatches};
        let matches = Self::command().no_binary_name(true).get_matches_from(arguments);
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    /// Runs the command with `library`, a file that exports this crate's C functions. Returns its
    /// exit status, as a shell would.
    #[cfg(target_os = "linux")]
    pub fn run(&self, library: &Path) -> io::Result<u8> {
        use std::os::unix::process::ExitStatusExt;

        let folder = tempfile::Builder::new().prefix("ptxc-simulate-").tempdir()?;
        for name in ["libcuda.so", "libcuda.so.1"] {
            std::os::unix::fs::symlink(library, folder.path().join(name))?;
        }
        fs::write(folder.path().join("sitecustomize.py"), SITE_CUSTOMIZE)?;
        let mut command = Command::new(&self.command[0]);
        for variable in ["LD_LIBRARY_PATH", "PYTHONPATH"] {
            let old = env::var_os(variable).filter(|old| !old.is_empty());
            let folders = old.iter().flat_map(env::split_paths);
            let new = env::join_paths(std::iter::once(folder.path().to_owned()).chain(folders));
            command.env(variable, new.map_err(io::Error::other)?);
        }
        let compiler = if matches!(self.compiler, Compiler::Ptxc) { "ptxc" } else { "frontend" };
        command
            .args(&self.command[1..])
            .env(settings::VARIABLE, self.settings.to_flags())
            .env("PTXC_SIMULATOR_LIBRARY", library)
            .env("PTXC_SIMULATOR_COMPILER", compiler);
        let status = command.status().map_err(|error| {
            let name = self.command[0].display();
            io::Error::new(error.kind(), format!("cannot run {name}: {error}"))
        })?;
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }

    /// Refuses, since the library takes the driver's place only on Linux.
    #[cfg(not(target_os = "linux"))]
    pub fn run(&self, _library: &Path) -> io::Result<u8> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the simulated driver needs Linux"))
    }
}
