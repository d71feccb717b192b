//! `ptxc simulate`: finds the simulated driver, and runs a command on it.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use ptxc_driver::Simulate;

const LIBRARY: &str = "libptxc_driver.so";

pub fn run(arguments: &Simulate) -> Result<ExitCode> {
    Ok(arguments.run(&library()?)?.into())
}

fn library() -> Result<PathBuf> {
    let command = env::current_exe()?;
    // Cargo leaves the library in `deps` when it builds only the command.
    let places = ["deps", ".", "../lib"].map(|folder| command.with_file_name(folder).join(LIBRARY));
    places.into_iter().find_map(|path| path.canonicalize().ok()).with_context(|| {
        format!(
            "{LIBRARY} is not beside {}; `cargo build --release -p ptxc-driver` makes it, and the \
             Python package's `ptxc simulate` needs none",
            command.display()
        )
    })
}
