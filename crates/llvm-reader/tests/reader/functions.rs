//! Attributes, annotations and the target.

use ptxc_ir::{AddressSpace, Type};

use crate::{assert_prints, assert_reads_as, read, warnings};

#[test]
fn launch_bounds_come_from_attributes_annotations_or_both() {
    let plain = r#"define ptx_kernel void @k() "nvvm.reqntid"="32,4,1" "nvvm.minctasm"="2"
                   "nvvm.maxnreg"="64" "nvvm.cluster_dim"="1,1,2" { ret void }"#;
    assert_prints(plain, &["ptx_kernel", "32,4,1", "\"2\"", "\"64\"", "1,1,2"]);
    assert_reads_as(
        r#"define void @k() #0 #1 { ret void }
           attributes #0 = { "nvvm.reqntid"="32" }
           attributes #1 = { "nvvm.maxnreg"="64" }
           !nvvm.annotations = !{!0, !1, !2}
           !0 = !{void ()* @k, !"kernel", i32 1, !"reqntidy", i32 4, !"unknown", i64 -1}
           !1 = !{ptr @k, !"minctasm", i32 2, !"cluster_dim_z", i32 2}
           !2 = !{null, !"align", i32 8}"#,
        plain,
    );
}

#[test]
fn annotations_reach_parameters_and_variables() {
    assert_prints(
        r#"@t = addrspace(1) global i64 0
           define ptx_kernel void @k(i32 %n, { i64 }* byval %s) { ret void }
           define { float } @f({ float } %x) { %r = call { float } @f({ float } %x) ret { float } %r }
           !nvvm.annotations = !{!0, !1, !2}
           !0 = !{ptr @k, !"grid_constant", !{i32 2}}
           !1 = !{ptr @f, !"align", i32 16, !"align", i32 65544}
           !2 = !{ptr addrspace(1) @t, !"texture", i32 1}"#,
        &[
            "byval({ i64 }) align 8 \"nvvm.grid_constant\" %v1",
            "call alignstack(16) { float } @f({ float } alignstack(8) %v0)",
            "!\"texture\"",
        ],
    );
}

#[test]
fn old_and_new_attributes_mean_the_same() {
    let declare = |attributes: &str| format!("declare void @f(ptr {attributes}");
    for (text, plain) in [
        ("captures(none))", "nocapture)"),
        ("captures(address, ret: provenance) nofpclass(nan) noundef)", ")"),
        (") memory(none)", ") readnone"),
        (") memory(argmem: read)", ") argmemonly readonly"),
        (") memory(read, argmem: write)", ")"),
        (") memory(inaccessiblemem: write)", ") writeonly"),
        (") denormal_fpenv(float: preservesign|ieee)", r#") "denormal-fp-math"="preserve-sign""#),
        (r#") "denormal-fp-math-f32"="ieee" "denormal-fp-math"="preserve-sign""#, ")"),
    ] {
        assert_reads_as(&declare(text), &declare(plain));
    }
    assert_prints(
        &declare(r#") "nvptx-f32ftz"="true" readonly"#),
        &["preserve-sign", "memory(read)"],
    );
}

#[test]
fn an_unknown_keyword_attribute_is_one_warning() {
    let text = r#"define novel void @f(ptr shiny(1, 2) %p) shiny "any"="thing" #0 {
                    call novel void @f(ptr shiny null) shiny, !novel !0
                    ret void
                  }
                  attributes #0 = { shiny alignstack=8 }"#;
    assert_reads_as(text, "define void @f(ptr %p) { call void @f(ptr null) ret void }");
    assert_eq!(
        warnings(text),
        ["the unknown attribute `shiny` is ignored", "the unknown attribute `novel` is ignored"]
    );
}

#[test]
fn calls_inherit_how_the_callee_takes_its_arguments() {
    assert_prints(
        "declare void @g(i8 signext, ...)
         define void @f() { call void (i8, ...) @g(i8 1, double 2.0) ret void }",
        &["call void (i8, ...) @g(i8 signext 1, double"],
    );
}

#[test]
fn the_target_is_taken_from_the_module() {
    let context = read(
        r#"target datalayout = "e-p3:32:32-i64:64-v16:16-n16:32:64"
           declare void @f() "target-cpu"="sm_90a" "target-features"="+ptx80,+sm_90a,+ptx87"
           !llvm.module.flags = !{!0}
           !0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}"#,
    )
    .context;
    assert_eq!(context.sm.unwrap().to_string(), "sm_90a");
    assert_eq!(context.ptx_version.unwrap().to_string(), "8.7");
    assert_eq!(context.flags["nvvm-reflect-ftz"], 1);
    assert_eq!(context.types.size(Type::ptr(AddressSpace::SHARED)), 4);
    assert_eq!(context.types.align(Type::I128).bytes(), 8);
}

#[test]
fn a_32_bit_module_is_read_as_64_bit_with_one_warning() {
    let text = "target datalayout = \"e-p:32:32\"\ntarget triple = \"nvptx-nvidia-cuda\"";
    assert_eq!(read(text).context.types.size(Type::PTR), 8);
    let [warning] = &warnings(text)[..] else { panic!() };
    assert!(warning.contains("compiled with 64-bit pointers"));
}

#[test]
fn a_module_summary_is_passed_over() {
    let summary = "^0 = module: (path: \"k.bc\", hash: (1, 2, 3, 4, 5))
        ^1 = gv: (name: \"test\", summaries: (function: (module: ^0, insts: 1)))
        ^2 = blockcount: 0";
    crate::assert_reads_as(&(crate::function("") + summary), &crate::function(""));
}
