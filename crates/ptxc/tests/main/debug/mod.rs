//! Debug information: variables, types, and inlined calls.

mod against_llc;
mod debugger;
mod lines;
mod variables;

use std::fs;
use std::path::PathBuf;

use ptxc::{Input, OptLevel, Options};

use crate::support::options;

/// The source of each program in `fixtures/debug`, and what the names of its modules start with.
const PROGRAMS: [(&str, &str); 5] = [
    ("kernels.cu", "clang."),
    ("kernels.rs", "rustc."),
    ("kernels.py", "numba-scalars"),
    ("kernels.py", "numba-arrays"),
    ("kernels.py", "numba-calls"),
];

fn folder() -> PathBuf {
    ptxc_test_support::fixtures().join("debug")
}

fn modules(prefix: &str) -> Vec<String> {
    let files = ptxc_test_support::files_below(&folder(), "ll").into_iter();
    let wanted =
        files.filter(|file| file.file_name().unwrap().to_str().unwrap().starts_with(prefix));
    wanted.map(|file| fs::read_to_string(file).unwrap()).collect()
}

fn unoptimized() -> Options {
    options("sm_80").with_opt_level(OptLevel::O0)
}

#[track_caller]
fn linked(modules: &[impl AsRef<[u8]>], options: &Options) -> String {
    let inputs = modules.iter().map(|module| Input::new("test.ll", module.as_ref()));
    ptxc::compile(inputs, options).unwrap_or_else(|error| panic!("{error}")).into_ptx()
}

/// The cubin of a debug build, which must draw no warning.
#[track_caller]
fn debug_cubin(ptx: &str) -> Vec<u8> {
    let (cubin, log) = ptxc_test_support::cubin(ptx, &["-g"]).unwrap_or_else(|log| panic!("{log}"));
    assert!(!log.contains("warning") && !log.contains("skipping"), "{log}");
    cubin
}
