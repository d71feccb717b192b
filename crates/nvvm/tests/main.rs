//! The interface as libNVVM's callers use it.

use std::fs;
use std::path::Path;
use std::process::Command;

use nvvm::{Program, Status};
use ptxc_simulator::{Case, Simulator};
use ptxc_test_support::{assemble, fixtures, libdevice};

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs a C++ compiler"]
fn with_cpp_a_client_compiles_an_xla_module() {
    // Cargo leaves the libraries beside this test.
    let (test, scratch) = (std::env::current_exe().unwrap(), tempfile::tempdir().unwrap());
    let (client, case) = (scratch.path().join("client"), fixtures().join("xla/softmax-f32"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The loader asks for the SONAME.
    fs::copy(test.with_file_name("libnvvm.so"), scratch.path().join("libnvvm.so.4")).unwrap();
    for library in ["libnvvm.a", "libnvvm.so"] {
        stdout_of(
            Command::new("c++")
                .current_dir(source)
                .args(["-Wall", "-Werror", "-Iinclude", "tests/client.cpp"])
                .arg(test.with_file_name(library))
                .args(["-pthread", "-ldl", "-o"])
                .arg(&client),
        );
        let mut run = Command::new(&client);
        run.env("LD_LIBRARY_PATH", scratch.path());
        let ptx = stdout_of(run.arg(case.join("raw.ll")).arg(libdevice()));
        assert!(ptx.contains(".target sm_80") && ptx.contains("div.full.f32"), "{ptx}");
        assemble(&ptx).unwrap();
        let report = Case::load(&case).unwrap().run(&mut Simulator::new(&ptx).unwrap()).unwrap();
        assert!(report.passed(), "{report}");
    }
}

#[track_caller]
fn compile(ir: &str, library: &str, options: &[&str]) -> String {
    let mut program = Program::default();
    program.add_module(ir.as_bytes(), "test.ll", false);
    if !library.is_empty() {
        program.add_module(library.as_bytes(), "library", true);
    }
    assert_eq!(program.compile(options), Status::Success, "{}", program.log());
    program.ptx().to_owned()
}

#[test]
fn an_option_lowers_the_version_that_inline_assembly_gets() {
    let ir = r#"define i32 @f() {
        %mask = call i32 asm sideeffect "activemask.b32 $0;", "=r"()
        ret i32 %mask
    }"#;
    assert!(compile(ir, "", &["-arch=compute_80"]).contains(".version 8.8\n"));
    let lowered = compile(ir, "", &["-arch=compute_80", "-ptx-version=7.8"]);
    assert!(lowered.contains(".version 7.8\n"), "{lowered}");
    assemble(&lowered).unwrap();
}

#[test]
fn tuning_options_are_accepted() {
    let ir = "define i32 @f() { %a = alloca i32\n store i32 7, ptr %a\n %n = load i32, ptr %a\n ret i32 %n }";
    for option in ["-opt=1", "-opt=2", "-maxreg=40", "-Ofast-compile=0", "-Ofast-compile=max"] {
        assert!(!compile(ir, "", &[option]).contains(".local"), "{option}");
    }
}

#[test]
fn a_kept_library_serves_only_the_same_bytes() {
    let ir = "declare i32 @answer()\n define i32 @f() { %n = call i32 @answer()\n ret i32 %n }";
    for answer in [4201, 4202, 4201, 4203, 4204, 4205, 4206, 4202] {
        let ptx = compile(ir, &format!("define i32 @answer() {{ ret i32 {answer} }}"), &[]);
        assert!(ptx.contains(&answer.to_string()), "{ptx}");
    }
}

#[test]
fn only_a_plain_atomic_update_is_relaxed_and_an_option_keeps_that_too() {
    let ptx = |ordering: &str, options: &[&str]| {
        let ir = format!(
            "define i32 @f(ptr %p) {{ %old = atomicrmw add ptr %p, i32 1 {ordering}\n ret i32 %old }}"
        );
        compile(&ir, "", &[&["-arch=compute_80"], options].concat())
    };
    assert!(ptx("seq_cst", &[]).contains("atom.add.u32"));
    assert!(ptx("acquire", &[]).contains("atom.acquire.sys"));
    assert!(ptx("seq_cst", &["-relaxed-atomics=0"]).contains("fence.sc.sys"));
}

#[test]
fn without_an_option_a_function_flushes_as_its_attribute_says() {
    let ir = r#"define float @f(float %x) "denormal-fp-math-f32"="preserve-sign" {
        %square = fmul float %x, %x
        ret float %square
    }"#;
    assert!(compile(ir, "", &[]).contains(".ftz"));
    assert!(!compile(ir, "", &["-ftz=0"]).contains(".ftz"));
}
