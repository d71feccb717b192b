//! Every `.ll` file under `tests/files`, with its snapshot beside it. Comments say what to do:
//!
//! - `; passes: a, b` runs these passes. Without it, all of `-O3` runs.
//! - `; target: sm_90` in place of sm_80.
//! - `; threads: 32` in place of one.
//! - `; run: 5 -1 => 10 11` launches `@k` with a pointer to the words 0, 1, 2 and so on, and then
//!   these `i32` arguments. Memory must then start with the words after the arrow, and all of it
//!   must be as the unoptimised kernel leaves it.

use std::path::Path;

use ptxc_ir::Workers;
use ptxc_kernel_metadata::{PtxVersion, Target};
use ptxc_optimizer::{Level, Options};
use ptxc_simulator::{Launch, Simulator};

use crate::{optimized_with, options, try_optimize};

const WORDS: i32 = 4096;

fn directives<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    text.lines()
        .filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn numbers(list: &str) -> Vec<i32> {
    list.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

fn stated_options(text: &str) -> Options {
    let mut options = options();
    options.passes = directives(text, "passes")
        .next()
        .map(|names| names.split(", ").map(String::from).collect());
    if let Some(sm) = directives(text, "target").next() {
        options.target = Target::new(sm.parse().unwrap(), PtxVersion::new(8, 8)).unwrap();
    }
    options
}

fn memory_after(text: &str, options: &Options, arguments: &[i32]) -> Vec<i32> {
    let (module, _) = try_optimize(text, options).unwrap();
    let codegen = ptxc_codegen::Options::new(options.target);
    let ptx = ptxc_codegen::generate(module, &codegen, Workers::default()).unwrap().ptx;
    let mut simulator = Simulator::new(&ptx).unwrap();
    let memory = simulator.allocate(&(0..WORDS).collect::<Vec<_>>()).unwrap();
    let threads = directives(text, "threads").next().map_or(1, |count| count.parse().unwrap());
    let launch = Launch::new("k").with_block([threads, 1, 1]).with_argument(memory);
    let launch = arguments.iter().fold(launch, |launch, &argument| launch.with_argument(argument));
    simulator.launch(&launch).unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    simulator.read(memory, WORDS as usize).unwrap()
}

fn check(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap();
    let options = stated_options(&text);
    let unoptimized = &mut options.clone();
    (unoptimized.level, unoptimized.passes) = (Level::O0, None);
    for run in directives(&text, "run") {
        let (arguments, expected) = run.split_once("=>").expect("a run has its results");
        let (arguments, expected) = (numbers(arguments), numbers(expected));
        let memory = memory_after(&text, &options, &arguments);
        assert_eq!(memory[..expected.len()], expected, "{}: {run}", path.display());
        let is_same = memory == memory_after(&text, unoptimized, &arguments);
        assert!(is_same, "{}: {run}: differs from -O0", path.display());
    }
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(path.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.remove_snapshot_suffix();
    settings.remove_input_file();
    let name = path.file_stem().unwrap().to_str().unwrap();
    settings.bind(|| insta::assert_snapshot!(name, optimized_with(&text, &options)));
}

#[test]
fn files() {
    insta::glob!("../files", "**/*.ll", check);
}
