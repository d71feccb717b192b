//! Compiling: the flags, llc's spellings, the exit status and the output file.

use std::fs::{self, File};
use std::process::Command;

use ptxc_test_support::{cuda_home, fixtures};

const KERNEL: &str = r#"
define ptx_kernel void @k(ptr %p, float %x) "nvvm.reqntid"="128" "nvvm.maxclusterrank"="2" "target-cpu"="sm_86" {
  %old = atomicrmw fadd ptr %p, float %x seq_cst
  %quotient = fdiv float %old, %x
  %root = call float @llvm.sqrt.f32(float %quotient)
  %product = fmul float %root, %x
  %sum = fadd float %product, %x
  store float %sum, ptr %p
  ret void
}"#;

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
    /// What the file `out`, which starts as `old`, holds afterwards.
    out: Vec<u8>,
}

/// Runs the command in a folder that holds `ir` as `in.ll`, which is also its standard input.
fn ptxc(ir: &str, arguments: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let [input, out] = ["in.ll", "out"].map(|name| folder.path().join(name));
    fs::write(&input, ir).unwrap();
    fs::write(&out, "old").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptxc"));
    command.current_dir(&folder).env("CUDA_HOME", cuda_home()).stdin(File::open(input).unwrap());
    let output = command.args(arguments.split_whitespace()).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr, out: fs::read(out).unwrap() }
}

#[track_caller]
fn printed(arguments: &str) -> String {
    let outcome = ptxc(KERNEL, arguments);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{arguments}");
    outcome.stdout
}

#[test]
fn success_is_quiet_and_notes_come_on_request() {
    let ptx = printed("in.ll --target sm_80");
    assert_eq!(printed("- --target sm_80 -o -"), ptx);
    let to_file = ptxc(KERNEL, "in.ll --target sm_80 -o out --notes");
    assert_eq!((to_file.out, to_file.stdout), (ptx.into_bytes(), String::new()));
    assert!(
        to_file.stderr.starts_with("note: in.ll:2:24: in kernel `k`, `.maxclusterrank 2`"),
        "{}",
        to_file.stderr
    );
    assert!(printed("in.ll --target sm_80 --emit ir").contains("define ptx_kernel void @k("));
    assert!(
        printed("targets")
            .lines()
            .any(|line| line.starts_with("sm_90    7.8") && line.contains("clusters"))
    );
}

#[test]
fn a_failure_has_its_status_and_leaves_the_output_alone() {
    for (ir, arguments, status, message) in [
        ("define", "in.ll --target sm_80", 1, "error: in.ll:1:7: "),
        (KERNEL, "missing.ll --target sm_80", 1, "error: cannot read missing.ll: "),
        (KERNEL, "in.ll --target sm_80 --emit cubin --ptxas ./missing", 1, "error: "),
        (KERNEL, "in.ll", 2, "error: --target <SM> is required"),
        (KERNEL, "in.ll --target sm_8", 2, "error: invalid value"),
        (KERNEL, "in.ll --target sm_90 --ptx-version 7.0", 2, "error: sm_90 needs PTX 7.8"),
        (KERNEL, "in.ll -march=amdgcn", 2, "error: ptxc compiles for nvptx64"),
        (KERNEL, "in.ll -march=nvptx", 2, "error: ptxc compiles for nvptx64"),
        (KERNEL, "in.ll -mtriple=nvptx-nvidia-cuda", 2, "error: ptxc compiles for nvptx64"),
        (KERNEL, "in.ll -nvptx-sched4reg", 2, "error: unexpected argument '-nvptx-sched4reg'"),
        (KERNEL, "in.ll -opaque-pointers", 2, "error: unexpected argument '-opaque-pointers'"),
        (KERNEL, "./out --target sm_80", 2, "error: -o would overwrite the input ./out"),
        (KERNEL, "in.ll -filetype=obj", 2, "error: -filetype does not take"),
    ] {
        let outcome = ptxc(ir, &format!("{arguments} -o out"));
        assert_eq!((outcome.status, &outcome.out[..]), (status, &b"old"[..]), "{arguments}");
        assert!(outcome.stderr.starts_with(message), "{arguments}: {}", outcome.stderr);
    }
}

#[test]
fn llcs_spellings_mean_ours() {
    for (llcs, ours) in [
        (
            "in.ll -mcpu=sm_90 -mattr=+ptx83 -march=nvptx64 -filetype=asm",
            "--target sm_90 --ptx-version 8.3",
        ),
        (
            "--mcpu sm_80 --mattr +ptx70,+sm_80 -mtriple nvptx64-nvidia-cuda -O=0",
            "--target sm_80 --ptx-version 7.0 -O0",
        ),
        (
            "in.ll -fp-contract fast -nvptx-short-ptr --relocation-model=pic",
            "--target sm_86 --fp-contract fast",
        ),
        (
            "in.ll -nvptx-prec-divf32=1 -nvptx-prec-sqrtf32=0",
            "--target sm_86 --division full --sqrt approx",
        ),
        (
            "in.ll -nvptx-prec-divf32=3 -denormal-fp-math-f32=preserve-sign",
            "--target sm_86 --division exact-with-denormals --ftz",
        ),
        ("in.ll -denormal-fp-math-f32 ieee", "--target sm_86"),
        (
            "in.ll -nvptx-fma-level 2 --nvvm-reflect-add A=1,B=2",
            "--target sm_86 --fp-contract fast",
        ),
    ] {
        assert_eq!(
            printed(llcs),
            printed(&format!("in.ll --relaxed-atomics=plain {ours}")),
            "{llcs}"
        );
    }
    assert!(printed("in.ll --target sm_86 --fp-contract=fast").contains("fence.sc"));
    assert!(printed("in.ll -mcpu=sm_86 --relaxed-atomics=false").contains("fence.sc"));
    let acquiring = KERNEL.replace("seq_cst", "acquire");
    assert!(ptxc(&acquiring, "in.ll -mcpu=sm_86").stdout.contains("atom.acquire"));
    assert!(ptxc(&acquiring, "in.ll -mcpu=sm_86 --relaxed-atomics").stdout.contains("atom.global"));
    assert!(
        ptxc("define void @f() { ret void }", "-filetype=asm").stdout.contains(".target sm_75")
    );
    assert!(printed("-version").contains("LLVM version 22"));
}

#[test]
fn cubins_are_whole_or_relocatable() {
    const ELF_TYPE: usize = 16;
    let (relocatable, executable) = (1, 2);
    assert_eq!(ptxc(KERNEL, "in.ll --target sm_80 --emit cubin -o out").out[ELF_TYPE], executable);
    let caller = "declare void @g()\n define ptx_kernel void @k() { call void @g() ret void }";
    assert!(
        ptxc(caller, "in.ll --target sm_80 --emit cubin -o out")
            .stderr
            .contains("`g` is not defined")
    );
    assert_eq!(
        ptxc(caller, "in.ll --target sm_80 --emit cubin --relocatable -o out").out[ELF_TYPE],
        relocatable
    );
    let too_new = ptxc(KERNEL, "in.ll --target sm_80 --ptx-version 9.0 --emit cubin -o out");
    assert!(too_new.status == 1 && too_new.stderr.contains("too old"), "{}", too_new.stderr);
}

#[test]
fn the_report_names_what_limits_occupancy() {
    let tile = "@tile = addrspace(3) global [10000 x float] undef
        define ptx_kernel void @tiled(i32 %i) \"nvvm.maxntid\"=\"64\" \"nvvm.maxclusterrank\"=\"2\" {
          %slot = getelementptr float, ptr addrspace(3) @tile, i32 %i
          store volatile float 0.0, ptr addrspace(3) %slot
          ret void
        }";
    insta::assert_snapshot!(ptxc(tile, "in.ll --target sm_80 --report -o out").stderr);
}

#[test]
fn the_readmes_module_needs_no_cuda() {
    let ir = fs::read_to_string(fixtures().join("xla/gather/raw.ll")).unwrap();
    let outcome = ptxc(&ir, "in.ll --target sm_90 --libdevice missing.bc");
    ptxc_test_support::assemble(&outcome.stdout).unwrap();
}

#[test]
fn the_report_shows_recursion_and_the_limit_on_barriers() {
    let ir = "define void @again(ptr %p) noinline {
          %slot = alloca [50 x i32]
          call void @again(ptr %slot)
          store volatile i32 0, ptr %p
          ret void
        }
        define ptx_kernel void @k(ptr %p) \"nvvm.reqntid\"=\"64\" {
          call void @again(ptr %p)
          call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 15)
          ret void
        }";
    let report = ptxc(ir, "in.ll --target sm_90 --report -o out").stderr;
    for expected in
        ["and unbounded", "bytes for each call of again", "4 blocks of 64", "limited by barriers"]
    {
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_midway_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out"), "old").unwrap();
    let outcome = Command::new("sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 1; exec "$0" "$1" --target sm_90 -o out"#])
        .arg(env!("CARGO_BIN_EXE_ptxc"))
        .arg(fixtures().join("xla/gather/raw.ll"))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(outcome.stderr.starts_with(b"error: cannot write out"), "{outcome:?}");
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn launch_bounds_can_be_given() {
    let ir = "define ptx_kernel void @a() { ret void }\n define ptx_kernel void @b() { ret void }";
    let ptx =
        ptxc(ir, "in.ll --target sm_80 --launch-bounds maxntid=64 --launch-bounds b:reqntid=32")
            .stdout;
    let (a, b) = ptx.split_once(".entry b").unwrap();
    assert!(a.contains(".maxntid 64") && b.contains(".reqntid 32"), "{ptx}");
    assert_eq!(ptxc(ir, "in.ll --target sm_80 --launch-bounds threads=3").status, 2);
}

#[test]
fn a_debug_build_keeps_its_dwarf_in_the_cubin() {
    let ir = fs::read_to_string(fixtures().join("debug/rustc.ll")).unwrap();
    for (flags, is_debug) in [("-O0", true), ("-g", true), ("-g -O3", true), ("-O3", false)] {
        let outcome = ptxc(&ir, &format!("in.ll --target sm_80 --emit cubin -o out {flags}"));
        assert_eq!(
            (outcome.status, outcome.stderr.is_empty()),
            (0, is_debug),
            "{}",
            outcome.stderr
        );
        let names_a_member = outcome.out.windows(7).any(|bytes| bytes == b"radius\0");
        assert_eq!(names_a_member, is_debug, "{flags}");
    }
    assert_eq!(ptxc(&ir, "in.ll -mcpu=sm_80").stderr, "");
    assert!(ptxc(&ir, "in.ll -mcpu=sm_80 --notes").stderr.contains("variables is left out"));
}

#[test]
fn timings_name_stages_and_passes_and_leave_the_ptx_alone() {
    let timed = ptxc(KERNEL, "in.ll --target sm_90 --timings");
    assert_eq!(timed.stdout, ptxc(KERNEL, "in.ll --target sm_90").stdout);
    for name in ["read", "link", "optimise", "generate", "simplify", "dead-symbols"] {
        let mut rows = timed.stderr.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        assert!(rows.any(|row| matches!(row[..], [first, _, "ms", ..] if first == name)), "{name}");
    }
}
