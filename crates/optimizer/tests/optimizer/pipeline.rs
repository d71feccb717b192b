//! Levels, options and limits of the pipeline as a whole.

use std::fmt::Write;

use ptxc_optimizer::Level;

use crate::{optimized_with, options, try_optimize};

const HELPERS: &str = "
    define internal i32 @forced(i32 %x) alwaysinline {
      ret i32 %x
    }
    define internal i32 @ordinary(i32 %x) {
      ret i32 %x
    }
    define i32 @caller(i32 %x) ATTRIBUTES {
      %slot = alloca i32
      %a = call i32 @forced(i32 %x)
      %b = call i32 @ordinary(i32 %a)
      store i32 %b, ptr %slot
      %r = load i32, ptr %slot
      ret i32 %r
    }";

/// Whether `@forced`, `@ordinary` and the stack slot are left.
fn left_of_helpers(level: Level, attributes: &str) -> [bool; 3] {
    let mut options = options();
    options.level = level;
    let text = optimized_with(&HELPERS.replace("ATTRIBUTES", attributes), &options);
    ["@forced", "@ordinary", "alloca"].map(|word| text.contains(word))
}

#[test]
fn without_optimisation_only_alwaysinline_is_inlined() {
    assert_eq!(left_of_helpers(Level::O0, ""), [false, true, true]);
    assert_eq!(left_of_helpers(Level::O3, "noinline optnone"), [false, true, true]);
    assert_eq!(left_of_helpers(Level::O1, ""), [false; 3]);
}

#[test]
fn the_pipeline_stops_where_asked_and_refuses_unknown_names() {
    let (text, mut options) = (HELPERS.replace("ATTRIBUTES", ""), options());
    options.stop_after = Some("inline".into());
    let stopped = optimized_with(&text, &options);
    assert!(stopped.contains("alloca") && !stopped.contains("call "), "{stopped}");

    options.stop_after = Some("mem2reg".into());
    assert!(try_optimize(&text, &options).unwrap_err().message.contains("no pass `mem2reg`"));
}

#[test]
fn remarks_say_why_an_object_stays_in_memory() {
    let text = "
        declare void @fill(ptr)
        define i32 @f(i32 %i) {
          %passed = alloca [2 x i32]
          %indexed = alloca [8 x i32]
          call void @fill(ptr %passed)
          store i32 1, ptr %indexed
          %p = getelementptr i32, ptr %indexed, i32 %i
          %r = load i32, ptr %p
          ret i32 %r
        }";
    let mut options = options();
    options.remarks = true;
    let remarks: Vec<_> =
        try_optimize(text, &options).unwrap().1.into_iter().map(|remark| remark.message).collect();
    insta::assert_snapshot!(remarks.join("\n"));
}

fn instruction_count(text: &str) -> usize {
    let (module, _) = try_optimize(text, &options()).unwrap();
    module.definitions().map(|(_, body)| body.all_instructions().count()).sum()
}

#[test]
fn inlining_that_would_double_at_each_level_is_bounded() {
    let mut text =
        "define internal void @f0(ptr %p) {\n store volatile i8 0, ptr %p\n ret void\n}\n"
            .to_owned();
    for level in 1..=40 {
        let (linkage, call) = (
            if level == 40 { "" } else { "internal" },
            format!("call void @f{}(ptr %p)", level - 1),
        );
        writeln!(
            text,
            "define {linkage} void @f{level}(ptr %p) {{\n {call}\n {call}\n ret void\n}}"
        )
        .unwrap();
    }
    assert!(instruction_count(&text) < 10_000);
}

#[test]
fn unrolling_that_would_double_at_each_level_is_bounded() {
    const DEPTH: usize = 40;
    let mut text = "define void @f(ptr %p) {\nhead0:\n br label %head1\n".to_owned();
    for n in 1..=DEPTH {
        let (outer, inner) = (n - 1, n + 1);
        writeln!(text, "head{n}:\n %i{n} = phi i32 [0, %head{outer}], [%next{n}, %tail{n}]\n br label %head{inner}").unwrap();
        writeln!(
            text,
            "tail{n}:\n %next{n} = add i32 %i{n}, 1\n %more{n} = icmp ne i32 %next{n}, 2"
        )
        .unwrap();
        writeln!(text, " br i1 %more{n}, label %head{n}, label %tail{outer}").unwrap();
    }
    writeln!(
        text,
        "head{}:\n store volatile i8 0, ptr %p\n br label %tail{DEPTH}\ntail0:\n ret void\n}}",
        DEPTH + 1
    )
    .unwrap();
    assert!(instruction_count(&text) < 2_000);
}

#[test]
fn functions_behind_pointers_are_optimised_if_they_are_still_needed() {
    let module = |name: &str| {
        format!(
            "define internal i32 @{name}_helper(i32 %x) {{
               %sum = add i32 %x, 20
               ret i32 %sum
             }}
             define internal i32 @{name}() {{
               %result = call i32 @{name}_helper(i32 22)
               ret i32 %result
             }}"
        )
    };
    let kernel = "define ptx_kernel void @k(ptr %out) {
                    store ptr @needless, ptr %out
                    store ptr @needed, ptr %out
                    ret void
                  }";
    let text = [&module("needed"), &module("needless"), kernel].join("\n");
    let code = optimized_with(&text, &options());
    assert!(code.contains("ret i32 42"), "{code}");
    assert!(!code.contains("needless") && !code.contains("helper"), "{code}");
}
