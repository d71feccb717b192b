//! Real frontend IR and the kernels modelled on bug reports: they assemble and give their results.

use std::fs;
use std::path::Path;

use ptxc::{Input, OptLevel, Options, PtxVersion};
use ptxc_simulator::{Case, Simulator};
use ptxc_test_support::{assemble, files_below, fixtures};

use crate::support::{LEVELS, options};

fn compile_case(folder: &Path, level: OptLevel) -> (Case, String) {
    let case = Case::load(folder).unwrap();
    let mut paths = files_below(folder, "ll");
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    let modules: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let version: PtxVersion = case.ptx_version().parse().unwrap();
    let options: Options = options(case.target()).with_ptx_version(version).with_opt_level(level);
    let compiled = ptxc::compile(modules.iter().map(|bytes| Input::new("raw.ll", bytes)), &options);
    let ptx = compiled.unwrap_or_else(|error| panic!("{}: {error}", folder.display())).into_ptx();
    assemble(&ptx).unwrap_or_else(|log| panic!("{}: {log}", folder.display()));
    (case, ptx)
}

fn check_all(frontend: &str) {
    let manifests = files_below(&fixtures().join(frontend), "json");
    assert!(!manifests.is_empty());
    for (folder, level) in manifests
        .iter()
        .flat_map(|manifest| LEVELS.map(|level| (manifest.parent().unwrap(), level)))
    {
        let (case, ptx) = compile_case(folder, level);
        let watched = ptxc_simulator::Options::default().with_race_detection(true);
        let report = Simulator::with_options(&ptx, &watched)
            .and_then(|mut simulator| case.run(&mut simulator));
        let report =
            report.unwrap_or_else(|error| panic!("{} at {level:?}: {error}", folder.display()));
        assert!(report.passed(), "{} at {level:?}: {report}", folder.display());
    }
}

#[test]
fn xla() {
    check_all("xla");
}

#[test]
fn numba() {
    check_all("numba");
}

#[test]
fn reports() {
    check_all("reports");
}

#[test]
fn faults() {
    check_all("faults");
}

#[test]
fn what_llc_takes_compiles_and_assembles() {
    for (name, expected) in [
        ("asm_constraint_space.ll", "add.s32"),
        ("asm_struct_operand.ll", "mbarrier.arrive"),
        ("fp8_third_operand.ll", "cvt.rn.satfinite.e4m3x2.f32"),
        ("llvm_24.bc", "atom.relaxed.sys.add.f32"),
        ("llvm_24.ll", "atom.relaxed.sys.add.f32"),
        ("nvvm_fadd.ll", "add.rz.f32"),
        ("shared_padding.ll", ".shared"),
        ("void_declared_as_pointer.ll", "fma.rn.f64"),
        ("zig_align_zero.bc", ".entry"),
    ] {
        let bytes = fs::read(fixtures().join("faults/ir").join(name)).unwrap();
        for level in LEVELS {
            let options = options("sm_90a").with_opt_level(level);
            let compiled = ptxc::compile([Input::new(name, &bytes)], &options);
            let compiled = compiled.unwrap_or_else(|error| panic!("{error}"));
            let ptx = compiled.ptx();
            assemble(ptx).unwrap_or_else(|log| panic!("{name}: {log}"));
            assert!(compiled.diagnostics().is_empty(), "{name}");
            assert!(ptx.contains(expected) && !ptx.contains(".callprototype"), "{name}: {ptx}");
        }
    }
}

#[test]
fn whole_modules() {
    for case in [
        "xla/gather",
        "reports/ordered_atomic_add",
        "reports/global_cycle",
        "reports/names_the_backend_uses",
    ] {
        insta::assert_snapshot!(
            case.replace('/', "_"),
            compile_case(&fixtures().join(case), OptLevel::O3).1
        );
    }
}

/// A snapshot that was edited, or accepted by mistake, still has to get past ptxas.
#[test]
fn every_ptx_snapshot_in_the_project_assembles() {
    let snapshots = files_below(&fixtures().join("../crates"), "snap");
    let texts: Vec<_> =
        snapshots.iter().map(|path| (path, fs::read_to_string(path).unwrap())).collect();
    let modules: Vec<_> = texts
        .iter()
        .filter_map(|(path, text)| Some((path, &text[text.find("\n.version ")?..])))
        .collect();
    assert!(modules.len() > 6);
    for (path, ptx) in modules {
        ptxc_test_support::assemble_relocatable(ptx)
            .unwrap_or_else(|log| panic!("{}: {log}", path.display()));
    }
}
