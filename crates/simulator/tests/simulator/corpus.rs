//! What the simulator's trust rests on: llc's PTX must give each case's expected results.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ptxc_simulator::{Case, Error, ErrorKind, Options, Report, Schedule, Simulator};
use ptxc_test_support::{files_below, shared};

fn llc(ir: &Path, case: &Case) -> String {
    let mut command = Command::new("llc-22");
    command.args(["-O3", "-mtriple=nvptx64-nvidia-cuda", "-o", "-"]).arg(ir);
    command.arg(format!("-mcpu={}", case.target()));
    command.arg(format!("-mattr=+ptx{}", case.ptx_version().replace('.', "")));
    if fs::read_to_string(ir).unwrap().contains("p3:32") {
        command.arg("-nvptx-short-ptr");
    }
    let output = command.output().expect("llc-22 is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each runnable case, with llc's PTX.
fn cases(frontends: &[&str]) -> Vec<(PathBuf, Case, String)> {
    let files =
        frontends.iter().flat_map(|name| files_below(&shared().join("corpus").join(name), "ll"));
    let cases = files.filter(|path| path.ends_with("opt.ll")).filter_map(|ir| {
        let case = Some(Case::load(ir.parent()?).unwrap()).filter(Case::is_runnable)?;
        let ptx = llc(&ir, &case);
        Some((ir, case, ptx))
    });
    cases.collect()
}

fn run(case: &Case, ptx: &str, options: &Options) -> Result<Report, Error> {
    case.run(&mut Simulator::with_options(ptx, options)?)
}

#[test]
#[ignore = "needs the shared corpus and LLVM 22"]
fn with_corpus_llvm_ptx_gives_the_expected_results() {
    // LLVM 22 cannot read `triton-next`, and `reports` holds what it is known to get wrong.
    let cases = cases(&["clang", "numba", "rustc", "triton", "xla"]);
    let settings = [
        Options::default().with_fusing(true),
        Options::default().with_race_detection(true),
        Options::default().with_schedule(Schedule::Seeded(1)),
    ];
    let mut failures = Vec::new();
    for (ir, case, ptx) in &cases {
        for options in &settings {
            match run(case, ptx, options) {
                Ok(report) if report.passed() => {}
                Ok(report) => failures.push(format!("{}, {options:?}: {report}", ir.display())),
                Err(error) => failures.push(format!("{}, {options:?}: {error}", ir.display())),
            }
        }
    }
    println!("{} cases", cases.len());
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}

/// Not every barrier is needed on every input, so the first few are each taken out in turn.
#[test]
#[ignore = "needs the shared corpus and LLVM 22"]
fn with_corpus_a_missing_barrier_is_a_race() {
    let options = Options::default().with_race_detection(true);
    let (mut reported, mut unnoticed) = (0, Vec::new());
    for (ir, case, ptx) in cases(&["clang", "numba", "rustc", "triton", "xla"]) {
        let barriers: Vec<usize> =
            ptx.match_indices("bar.sync").map(|(at, _)| at).take(4).collect();
        let mut outcomes = barriers
            .iter()
            .map(|&at| run(&case, &format!("{}//{}", &ptx[..at], &ptx[at..]), &options));
        if outcomes.any(|outcome| outcome.is_err_and(|error| error.kind() == ErrorKind::DataRace)) {
            reported += 1;
        } else if !barriers.is_empty() {
            unnoticed.push(ir);
        }
    }
    println!("a race is reported in {reported} cases, and in none of {unnoticed:#?}");
    assert!(reported >= 10 && unnoticed.len() * 4 < reported);
}
