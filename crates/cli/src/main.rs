//! The `ptxc` command.

mod assembling;
mod compile;
mod floating_point;
mod linking;
mod llc;
mod report;
mod run;
mod simulate;
mod targets;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

/// A compile is short and touches all of its memory for the first time. Huge pages and quicker
/// small allocations take a sixth off it.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tools that drive llc look for the words `LLVM version`, to learn which IR they may write.
const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), "\nReads the IR of LLVM version 22.1.0 and earlier");

/// Compiles LLVM IR to PTX.
#[derive(Parser)]
#[command(
    name = "ptxc",
    version = VERSION,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
#[command(disable_help_subcommand = true, args_override_self = true)]
#[command(after_help = "llc's spellings, such as -mcpu and -mattr, work too.\n\
                  Exit status: 0 on success, 1 for input that is refused, 2 for wrong usage.")]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Run a case folder, and compare its results with the expected ones
    Run(run::Arguments),
    /// Run a command, such as a Numba or Triton program, on a simulated GPU
    Simulate(ptxc_driver::Simulate),
    /// List the targets, their lowest PTX versions and their features
    Targets,
}

/// Ends the process as clap does for a mistake that it finds itself.
fn wrong_usage(problem: impl Display) -> ! {
    CommandLine::command().error(ErrorKind::ValueValidation, problem).exit()
}

fn main() -> ExitCode {
    // The flags of a simulated command are its own, whatever they look like.
    let words = if std::env::args_os().nth(1).is_some_and(|word| word == "simulate") {
        std::env::args_os().collect()
    } else {
        llc::translate(std::env::args_os()).unwrap_or_else(|problem| wrong_usage(problem))
    };
    let arguments = CommandLine::parse_from(words);
    let result = match arguments.command {
        None => compile::run(&arguments.compile),
        Some(Command::Run(arguments)) => run::run(&arguments),
        Some(Command::Simulate(arguments)) => match simulate::run(&arguments) {
            Ok(status) => return status,
            Err(error) => Err(error),
        },
        Some(Command::Targets) => targets::run(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        // The reader has seen all that it wanted, as with `| head`.
        return ExitCode::SUCCESS;
    }
    _ = match error.downcast_ref::<ptxc::Error>() {
        Some(refusal) => writeln!(io::stderr(), "{refusal}"),
        None => writeln!(io::stderr(), "error: {error:#}"),
    };
    ExitCode::FAILURE
}
