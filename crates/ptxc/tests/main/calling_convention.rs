//! Visible functions pass values as llc's do, so the two compilers' code can call each other.

use std::process::Command;

use crate::support::{LEVELS, assembled, compile, noise, options, run};

/// Each type, with the attribute that it is passed with.
const TYPES: [(&str, &str); 16] = [
    ("i1", "zeroext"),
    ("i8", "signext"),
    ("i16", "zeroext"),
    ("i32", ""),
    ("i64", ""),
    ("i128", ""),
    ("half", ""),
    ("float", ""),
    ("double", ""),
    ("ptr", ""),
    ("<2 x half>", ""),
    ("<4 x i8>", ""),
    ("<3 x float>", ""),
    ("<2 x double>", ""),
    ("{ i8, i32, double }", ""),
    ("[3 x i16]", ""),
];

/// `pickN` returns its third argument, which it also stores. `last` reads a `byval` struct's end.
fn callees() -> String {
    let pick = |(index, (ty, how)): (usize, &(&str, &str))| {
        format!(
            "define {how} {ty} @pick{index}(i8 %pad, ptr %out, {ty} {how} %value) noinline {{
               store {ty} %value, ptr %out
               ret {ty} %value
             }}\n"
        )
    };
    TYPES.iter().enumerate().map(pick).collect::<String>()
        + "define i16 @last(ptr byval({ i64, i8, i16 }) align 8 %object) noinline {
             %field = getelementptr i8, ptr %object, i32 10
             %value = load i16, ptr %field
             ret i16 %value
           }\n"
}

/// Each type has 96 bytes: its input, the callee's copy, and the result.
fn caller() -> String {
    let mut ir = "define ptx_kernel void @k(ptr %p) {\n".to_owned();
    for (index, (ty, how)) in TYPES.iter().enumerate() {
        for (name, offset) in [("in", 0), ("seen", 32), ("out", 64)] {
            ir += &format!(
                "%{name}{index} = getelementptr i8, ptr %p, i32 {}\n",
                96 * index + offset
            );
        }
        ir += &format!(
            "%value{index} = load {ty}, ptr %in{index}
             %result{index} = call {how} {ty} @pick{index}(i8 1, ptr %seen{index}, {ty} {how} %value{index})
             store {ty} %result{index}, ptr %out{index}\n"
        );
    }
    ir + "%end = call i16 @last(ptr byval({ i64, i8, i16 }) align 8 %in5)\n store i16 %end, ptr %p\n ret void\n}\n"
}

fn declarations() -> String {
    let header = |line: &str| {
        Some(format!("declare{}\n", line.trim().strip_prefix("define")?.strip_suffix('{')?))
    };
    callees().lines().filter_map(header).collect()
}

fn memory() -> Vec<u8> {
    let mut bytes: Vec<_> =
        noise().take(96 * TYPES.len()).map(|number| number as u8 & 0xbf).collect();
    bytes[0] = 1;
    bytes
}

/// What the program gives with every call inlined, so with no convention in play.
fn expected() -> Vec<u8> {
    run(
        compile(&(callees().replace("noinline", "alwaysinline") + &caller()), &options("sm_80"))
            .ptx(),
        1,
        &memory(),
    )
}

#[test]
fn every_kind_of_value_survives_a_call() {
    assert_ne!(expected(), memory());
    for level in LEVELS {
        assert_eq!(
            run(
                &assembled(&(callees() + &caller()), &options("sm_80").with_opt_level(level)),
                1,
                &memory()
            ),
            expected()
        );
    }
}

#[test]
fn variadic_arguments_keep_their_alignment() {
    let ir = "define double @second(i32 %count, ...) noinline {
        %list = alloca ptr
        call void @llvm.va_start.p0(ptr %list)
        %first = va_arg ptr %list, i32
        %value = va_arg ptr %list, double
        ret double %value
    }
    define ptx_kernel void @k(ptr %p) {
        %value = call double (i32, ...) @second(i32 2, i32 5, double 2.5)
        store double %value, ptr %p
        ret void
    }";
    assert_eq!(run(&assembled(ir, &options("sm_80")), 1, &[0; 8]), 2.5f64.to_le_bytes());
}

#[test]
fn relocatable_objects_link() {
    let (folder, bin) =
        (tempfile::tempdir().unwrap(), ptxc_test_support::cuda_13_home().join("bin"));
    let run_tool = |tool: &str, arguments: &[&str]| {
        let output = Command::new(bin.join(tool))
            .current_dir(&folder)
            .arg("-arch=sm_80")
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    let shared_by_both =
        "@count = common addrspace(1) global i32 0\n define weak void @hook() { ret void }\n";
    for (name, ir, undefined) in
        [("caller", declarations() + &caller(), TYPES.len() + 1), ("callees", callees(), 0)]
    {
        let compiled = compile(&(ir + shared_by_both), &options("sm_80"));
        assert_eq!(compiled.undefined_symbols().len(), undefined);
        std::fs::write(folder.path().join(format!("{name}.ptx")), compiled.ptx()).unwrap();
        run_tool("ptxas", &["-c", &format!("{name}.ptx"), "-o", &format!("{name}.cubin")]);
    }
    run_tool("nvlink", &["caller.cubin", "callees.cubin", "-o", "linked.cubin"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn with_llvm_each_compiler_can_call_the_other() {
    let llc = |ir: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, ir).unwrap();
        let arguments = ["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80", "-o", "-"];
        String::from_utf8(
            Command::new("llc-22").args(arguments).arg(file.path()).output().unwrap().stdout,
        )
        .unwrap()
    };
    let ours = |ir: &str| compile(ir, &options("sm_80")).into_ptx();
    let caller = declarations() + &caller();
    for (callees, caller) in [(llc(&callees()), ours(&caller)), (ours(&callees()), llc(&caller))] {
        let joined = callees + &caller[caller.find(".visible .entry").unwrap()..];
        // ptxas checks each call's parameters against the callee's declaration.
        ptxc_test_support::assemble(&joined).unwrap();
        assert_eq!(run(&joined, 1, &memory()), expected());
    }
}

#[test]
fn libnvvms_calls_pass_a_half_in_a_word() {
    use crate::support::{assembled, evaluate, options, pointwise};
    let ir = pointwise("half", "half", "%r = call half @second(half %a, half %b)")
        + "define half @second(half %a, half %b) noinline { ret half %b }";
    for (sm, declaration) in [("sm_90", ".b32 second_param_1"), ("sm_100", ".b8 second_param_1[2]")]
    {
        let ptx = assembled(&ir, &options(sm).with_libnvvm_calls(true));
        assert!(ptx.contains(declaration), "{ptx}");
        assert_eq!(evaluate(&ptx, &[[1, 0x3c00, 0]]), [0x3c00]);
    }
}
