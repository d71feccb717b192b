//! `ptxc run` and `ptxc simulate`

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const MANIFEST: &str = r#"{ "sm": "sm_90", "ptx": "8.0",
    "buffers": { "sum": { "type": "u32", "count": 1, "expect": "sum.bin" } },
    "launches": [ { "kernel": "add", "grid": [2, 1, 1], "block": [1, 3, 1], "cluster": [2, 1, 1],
        "shared_bytes": 65536, "args": [ { "buffer": "sum" }, { "u32": 7 } ] } ] }"#;

const IR: &str = "define ptx_kernel void @add(ptr %sum, i32 %amount) {
    store i32 %amount, ptr %sum
    ret void
}";

const PTX: &str = ".version 8.0\n.target sm_90\n.address_size 64
.entry add(.param .u64 sum, .param .u32 amount) { .reg .b64 p; .reg .b32 x;
    ld.param.u64 p, [sum]; ld.param.u32 x, [amount]; red.add.u32 [p], x; }";

/// A case that expects its word to end as 7, with `add.ptx`, in which every thread adds 7.
fn case() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("case.json", MANIFEST), ("raw.ll", IR), ("add.ptx", PTX), ("sum.bin", "\x07\0\0\0")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn run(case: &TempDir, flags: &[&str], environment: &[(&str, &str)]) -> (i32, String, String) {
    ptxc(case, &[&["run", "."], flags].concat(), environment)
}

/// Returns the exit status, standard output and standard error.
fn ptxc(case: &TempDir, words: &[&str], environment: &[(&str, &str)]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptxc"));
    command.current_dir(case).args(words).envs(environment.iter().copied());
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

#[test]
fn compiles_the_case_when_no_ptx_is_given() {
    assert_eq!(run(&case(), &["--fuse"], &[]), (0, String::new(), String::new()));
}

#[test]
fn shows_the_first_mismatches() {
    let (status, _, errors) = run(&case(), &["--ptx", "add.ptx"], &[]);
    let expected =
        "error: 1 of 1 elements differ\n  sum[0]: got 42 (0x0000002a), expected 7 (0x00000007)\n";
    assert_eq!((status, errors.as_str()), (1, expected));
}

#[test]
fn says_plainly_that_there_is_no_gpu() {
    let (status, _, errors) = run(&case(), &["--gpu"], &[("CUDA_VISIBLE_DEVICES", "-1")]);
    assert!(
        status == 1 && (errors.contains("no CUDA driver") || errors.contains("no GPU")),
        "{errors}"
    );
}

#[test]
fn finds_races_when_asked() {
    let case = case();
    let ptx = PTX.replace("red.add.u32 [p], x;", "st.u32 [p], x; ld.u32 x, [p];");
    fs::write(case.path().join("racy.ptx"), ptx).unwrap();
    assert_eq!(run(&case, &["--ptx", "racy.ptx", "--schedule", "5"], &[]).0, 0);
    assert!(run(&case, &["--ptx", "racy.ptx", "--races"], &[]).2.contains("data race"));
}

#[cfg(target_os = "linux")]
#[test]
fn drives_the_simulated_cuda_driver() {
    let case = case();
    let run_on = |arch, flags: &[&str]| {
        let before = ["simulate", "--arch", arch, "--", env!("CARGO_BIN_EXE_ptxc")];
        ptxc(&case, &[&before, &["run", ".", "--gpu"][..], flags].concat(), &[])
    };
    assert_eq!(run_on("sm_90", &[]), (0, String::new(), String::new()));
    let (status, times, _) = run_on("sm_90", &["--time"]);
    assert!(status == 0 && times.starts_with("add\t") && times.ends_with(" us\n"), "{times}");

    // Every thread of the grid adds, and the block's dimensions and the cluster arrive in order.
    let ptx = PTX.replace("red.add", "mad.lo.u32 x, x, %cluster_nctaid.x, %ntid.y; red.add");
    fs::write(case.path().join("shape.ptx"), ptx).unwrap();
    fs::write(case.path().join("past.ptx"), PTX.replace("[p]", "[p+4]")).unwrap();
    for (arch, ptx, message) in [
        ("sm_90", "shape.ptx", "got 102 "),
        ("sm_90", "past.ptx", "ILLEGAL_ADDRESS (cuLaunchKernelEx: out-of-bounds 4-byte"),
        ("sm_90", "raw.ll", "refused the PTX"),
        ("sm_80", "add.ptx", "PTX for sm_90 does not run on the simulated sm_80"),
    ] {
        let (status, _, errors) = run_on(arch, &["--ptx", ptx]);
        assert!(status == 1 && errors.contains(message), "{errors}");
    }
    fs::write(case.path().join("case.json"), MANIFEST.replace(r#""u32": 7"#, r#""u8": 7"#))
        .unwrap();
    assert!(run_on("sm_90", &[]).2.contains("[8, 4] bytes, but the launch gives [8, 1]"));
}

#[cfg(target_os = "linux")]
#[test]
fn simulate_passes_on_the_exit_status() {
    let simulate = |words: &[&str]| ptxc(&case(), &[&["simulate"], words].concat(), &[]);
    assert_eq!(
        simulate(&["--", "sh", "-c", "echo $0; exit 7", "-O3"]),
        (7, "-O3\n".into(), "".into())
    );
    assert!(simulate(&["no-such-command"]).2.contains("cannot run no-such-command"));
    assert_eq!(simulate(&["--arch", "sm_81", "true"]).0, 2);
}
