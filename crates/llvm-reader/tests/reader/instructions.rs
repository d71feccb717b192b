//! Names, addresses and attachments inside a function.

use crate::{assert_prints, assert_reads_as, function, read};

#[test]
fn unnamed_values_and_blocks_take_the_next_number() {
    assert_reads_as(
        "define i32 @f(i32, i32 %x) {
           add i32 %0, %x
           call void @llvm.donothing()
           br label %3
         ; <label>:3:
           %4000000000 = add i32 %2, 1
           ret i32 %4000000000
         }",
        "define i32 @f(i32 %a, i32 %b) { %c = add i32 %a, %b br label %add add: %d = add i32 %c, 1 ret i32 %d }",
    );
}

#[test]
fn blocks_keep_their_order_and_a_phi_has_one_entry_for_each() {
    let text = function(
        "switch i32 %i, label %last [i32 1, label %last  i32 2, label %\"a b\"]
         \"a b\":
           %again = phi i32 [0, %0], [%next, %\"a b\"]
           %next = add i32 %again, 1
           br i1 %c, label %\"a b\", label %last
         last:
           %x = phi i32 [%i, %0], [%next, %\"a b\"], [%i, %0]",
    );
    assert_prints(&text, &["b1:\n  %v5 = phi i32 [ 0, %b0 ], [ %v6, %b1 ]"]);
    let module = read(&text);
    let (_, body) = module.definitions().next().unwrap();
    let last = body.blocks().next_back().unwrap();
    assert_eq!(body.operands(body.phis(last)[0]).len(), 2);
}

#[test]
fn getelementptr_steps_through_types_defined_later() {
    let types = "%outer = type { i8, [5 x %inner] }\n%inner = type { i16, double, [2 x %outer]* }";
    assert_reads_as(
        &(function("getelementptr inbounds %outer, ptr %p, i8 -1, i32 1, i32 %i, i32 2") + types),
        &function(
            "%a = getelementptr inbounds i8, ptr %p, i64 -120
             %b = getelementptr inbounds [24 x i8], ptr %a, i32 %i
             getelementptr inbounds i8, ptr %b, i64 16",
        ),
    );
}

#[test]
fn a_vector_index_makes_a_vector_of_pointers() {
    assert_prints(
        &function("getelementptr { i8, i32 }, ptr %p, i32 0, <2 x i32> splat (i32 1)"),
        &["%v5 = getelementptr i8, ptr %v0, i64 4", "getelementptr [0 x i8], ptr %v5, <2 x i32>"],
    );
}

#[test]
fn nested_members_are_reached_one_level_at_a_time() {
    assert_reads_as(
        &function("%x = insertvalue { i8, [2 x i32] } undef, i32 %i, 1, 0"),
        &function(
            "%a = extractvalue { i8, [2 x i32] } undef, 1
             %b = insertvalue [2 x i32] %a, i32 %i, 0
             %x = insertvalue { i8, [2 x i32] } undef, [2 x i32] %b, 1",
        ),
    );
}

#[test]
fn memory_instructions_keep_what_they_state_and_default_the_rest() {
    assert_prints(
        &function(
            "alloca { i8 }, i32 3
             load double, ptr %p, !invariant.load !{}
             store atomic volatile i32 %i, ptr %p syncscope(\"block\") release, align 8
             cmpxchg weak ptr %p, i64 0, i64 %l acq_rel acquire",
        ),
        &[
            "alloca [3 x i8], align 8",
            "load double, ptr %v0, align 8, !invariant.load",
            "store atomic volatile i32 %v1, ptr %v0 syncscope(\"block\") release, align 8",
            "cmpxchg ptr %v0, i64 0, i64 %v2 acq_rel acquire, align 8",
        ],
    );
}

#[test]
fn ranges_are_kept_unless_they_wrap() {
    let tid = |range: &str| function(&format!("call {range} i32 @llvm.nvvm.read.ptx.sreg.tid.x()"));
    let attached = |range: &str| tid("").replace("x()", &format!("x(), !range !{{{range}}}"));
    assert_prints(&tid("range(i32 1, 128)"), &["!{i32 1, i32 128}"]);
    assert_reads_as(&attached("i32 1, i32 4, i32 9, i32 128"), &tid("range(i32 1, 128)"));
    assert_reads_as(&attached("i32 -4, i32 4"), &tid(""));
}

#[test]
fn loops_keep_their_unrolling() {
    for (property, kept) in
        [("count\", i32 4", "count\", i32 4"), ("count\", i32 1", "disable"), ("full\"", "full")]
    {
        let text = function("br label %l\nl: br i1 %c, label %l, label %e, !llvm.loop !0\ne:")
            .replace("%l, float", "%long, float")
            + &format!(
                "!0 = distinct !{{!0, !1, !{{!\"llvm.loop.unroll.{property}}}}}\n!1 = !{{!\"other\"}}"
            );
        assert_prints(&text, &[&format!("llvm.loop.unroll.{kept}")]);
    }
}

#[test]
fn lines_are_read_without_the_variables() {
    let text = function(
        "  #dbg_value(i32 %i, !9, !DIExpression(DW_OP_deref), !3)
           call void @llvm.dbg.value(metadata i32 %i, metadata !9, metadata !DIExpression()), !dbg !3
           store i32 %i, ptr %p, !dbg !3",
    ) + r#"!llvm.dbg.cu = !{!0}
        !0 = distinct !DICompileUnit(file: !1, emissionKind: FullDebug)
        !1 = !DIFile(directory: "d)", filename: "na\C3\AFve.cu")
        !2 = distinct !DISubprogram(scope: null, file: !1, flags: DIFlagA | DIFlagB)
        !3 = !DILocation(column: 7, line: 12, scope: !DILexicalBlock(scope: !2))"#;
    assert_prints(&text, &["line: 12, column: 7", r#"filename: "na\C3\AFve.cu", directory: "d)""#]);
    assert_reads_as(&text.replace("FullDebug", "NoDebug"), &function("store i32 %i, ptr %p"));
}

#[test]
fn an_invoke_never_unwinds() {
    assert_prints(
        "declare i32 @g()
         define i32 @f() personality ptr @g {
           %r = invoke i32 @g() to label %ok unwind label %pad
         ok: ret i32 %r
         pad: %e = landingpad { ptr, i32 } cleanup
           resume { ptr, i32 } %e
         }",
        &["%v0 = call i32 @g()\n  br i1 true, label %b1, label %b2"],
    );
}
