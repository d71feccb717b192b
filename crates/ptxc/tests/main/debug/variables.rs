//! What a debugger shows of variables, and when a build has them.

use ptxc::{Input, OptLevel, Options, Severity};

use super::debugger::{Debugger, UNKNOWN};
use super::{PROGRAMS, debug_cubin, folder, linked, modules, unoptimized};
use crate::support::{compile, machine_code, options};

/// Each variable in the "stop" comments of `source` that `ptx` reaches: the expected and the shown.
fn shown(source: &str, ptx: &str) -> Vec<(String, String)> {
    debug_cubin(ptx);
    let (debugger, mut all) = (Debugger::new(ptx), Vec::new());
    for (line, text) in (1..).zip(source.lines()) {
        let Some((visit, wanted)) =
            text.split_once(" stop ").and_then(|(_, rest)| rest.split_once(": "))
        else {
            continue;
        };
        let names: Vec<_> =
            wanted.split("; ").map(|each| each.split(" = ").next().unwrap()).collect();
        let values = debugger.show(line, visit.parse().unwrap(), &names).into_iter().flatten();
        let found = names.iter().zip(values).map(|(name, value)| format!("{name} = {value}"));
        all.extend(wanted.split("; ").map(str::to_owned).zip(found));
    }
    all
}

fn source(name: &str) -> String {
    std::fs::read_to_string(folder().join(name)).unwrap()
}

#[test]
fn without_optimization_every_variable_shows_its_value() {
    let mut count = 0;
    for (name, prefix) in PROGRAMS {
        for (expected, found) in shown(&source(name), &linked(&modules(prefix), &unoptimized())) {
            assert_eq!(found, expected, "in {prefix}");
            count += 1;
        }
    }
    let stated = ["kernels.cu", "kernels.rs", "kernels.py"].map(source).concat();
    let stops = stated.lines().filter_map(|line| line.split_once(" stop ")?.1.split_once(": "));
    assert_eq!(count, stops.map(|(_, wanted)| wanted.split("; ").count()).sum::<usize>());
}

/// Whether `found` is `expected`, with anything left unknown.
fn is_true_as_far_as_known(expected: &str, found: &str) -> bool {
    let (expected, found) = (expected.split([',', ' ']), found.split([',', ' ']));
    let is_wholly_unknown = found.clone().nth(2) == Some(UNKNOWN);
    is_wholly_unknown || expected.zip(found).all(|(a, b)| a == b || b.contains(UNKNOWN))
}

#[test]
fn optimized_code_shows_the_true_value_or_none() {
    let optimized_first = [("kernels.cu", "clang-optimized.")];
    for (name, prefix) in PROGRAMS.into_iter().chain(optimized_first) {
        let freed = |ir: &String| ir.replace(" optnone", "").replace(" noinline", "");
        let modules: Vec<_> = modules(prefix).iter().map(freed).collect();
        for level in [OptLevel::O0, OptLevel::O1, OptLevel::O3] {
            let options = options("sm_80").with_opt_level(level).with_debug(true);
            let all = shown(&source(name), &linked(&modules, &options));
            for (expected, found) in &all {
                assert!(is_true_as_far_as_known(expected, found), "{found} in {prefix}, {level:?}");
            }
            let known = all.iter().filter(|(expected, found)| expected == found).count();
            assert!(4 * known >= all.len().max(1), "{all:#?} in {prefix}, {level:?}");
        }
    }
}

/// A kernel with the `int` variable `x`, in which each `STOP n` is on line `n`.
fn with_x(code: &str) -> String {
    let stop = |line| {
        format!(
            "call void asm sideeffect \"// here\", \"\"(), !dbg !DILocation(line: {line}, scope: !2)"
        )
    };
    let code = (1..=9)
        .fold(code.to_owned(), |code, line| code.replace(&format!("STOP {line}"), &stop(line)));
    format!(
        "define ptx_kernel void @k(ptr %out, i64 %wide) !dbg !2 {{
           %three = trunc i64 %wide to i32
           {code}
           ret void
         }}
         !llvm.dbg.cu = !{{!0}}
         !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
         !1 = !DIFile(filename: \"k.c\", directory: \"\")
         !2 = distinct !DISubprogram(name: \"k\", file: !1, line: 1, unit: !0)
         !3 = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)
         !4 = !DILocalVariable(name: \"x\", scope: !2, type: !3)
         !5 = !DILocation(line: 1, scope: !2)"
    )
}

/// What `x` shows on the first visit to each of the first `lines` lines that is reached.
fn x_at_lines(code: &str, lines: usize, options: &Options) -> Vec<String> {
    let ptx = linked(&[with_x(code)], &options.clone().with_debug(true));
    debug_cubin(&ptx);
    let debugger = Debugger::new(&ptx);
    (1..=lines).filter_map(|line| debugger.show(line, 1, &["x"])).flatten().collect()
}

#[test]
fn a_value_that_is_lost_on_one_path_is_not_shown_after_the_paths_meet() {
    let code = "STOP 1
        #dbg_value(i32 %three, !4, !DIExpression(), !5)
        STOP 2
        %is_three = icmp eq i32 %three, 3
        br i1 %is_three, label %lose, label %meet
      lose:
        #dbg_value(i32 poison, !4, !DIExpression(), !5)
        store volatile i32 0, ptr %out
        br label %meet
      meet:
        STOP 3
        #dbg_value(i32 7, !4, !DIExpression(), !5)
        STOP 4";
    for options in [unoptimized(), options("sm_80")] {
        assert_eq!(x_at_lines(code, 4, &options), ["?", "3", "?", "7"]);
    }
}

#[test]
fn a_record_that_is_not_followed_ends_the_last_value() {
    for record in [
        "#dbg_value(i32 %three, !4, !DIExpression(DW_OP_constu, 2, DW_OP_mul, DW_OP_stack_value), !5)",
        "#dbg_value(ptr %out, !4, !DIExpression(DW_OP_deref), !5)",
        "#dbg_value(!DIArgList(i32 1, i32 %three), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !5)",
        "#dbg_value(!{}, !4, !DIExpression(), !5)",
        "#dbg_value(i32 %later, !4, !DIExpression(), !5)",
        "#dbg_value(i16 1, !4, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !5)",
        "#dbg_assign(i32 1, !4, !DIExpression(), distinct !DIAssignID(), ptr %out, !DIExpression(), !5)",
    ] {
        let code = format!(
            "call void @llvm.dbg.value(metadata i32 %three, metadata !4, metadata !DIExpression()), !dbg !5
             STOP 1
             {record}
             STOP 2
             %later = add i32 %three, 1"
        );
        assert_eq!(x_at_lines(&code, 2, &unoptimized()), ["3", "?"], "{record}");
    }
}

#[test]
fn optimized_memory_is_followed_only_if_all_stores_to_it_are_seen() {
    let code = |address: &str| {
        format!(
            "%x = alloca i32
             #dbg_declare(ptr %x, !4, !DIExpression(), !5)
             store i32 1, ptr %x
             STOP 1
             %other = getelementptr i8, ptr %x, i32 0
             store i32 %three, ptr {address}
             STOP 2"
        )
    };
    assert_eq!(x_at_lines(&code("%other"), 2, &unoptimized()), ["1", "3"]);
    assert_eq!(x_at_lines(&code("%x"), 2, &options("sm_80")), ["1", "3"]);
    assert_eq!(
        x_at_lines(&code("%out").replace("i32 0", "i32 %three"), 2, &options("sm_80")),
        ["?", "?"]
    );
}

/// `.nv_debug_info_reg_sass` has a record for each stretch in which a machine register holds one
/// of the PTX's.
#[test]
fn ptxas_keeps_a_value_that_nothing_reads_until_it_is_overwritten() {
    let store = "store volatile i32 0, ptr %out, !dbg !5\n".repeat(8);
    let code = format!(
        "#dbg_value(i32 1, !4, !DIExpression(), !5)\n{store}#dbg_value(i32 2, !4, !DIExpression(), !5)"
    );
    let ptx = linked(&[with_x(&code)], &unoptimized());
    let home = ptx.lines().find_map(|line| line.strip_prefix("\tmov.b32 \t")?.strip_suffix(", 1;"));
    let (cubin, name) = (debug_cubin(&ptx), format!("\0{}\0", home.unwrap()));
    let records = cubin.windows(name.len() + 12).filter_map(|at| at.strip_prefix(name.as_bytes()));
    let length = |record: &[u8]| {
        let [_, start, end] = [0, 1, 2].map(|word| u32::from_le_bytes(record.as_chunks().0[word]));
        end.saturating_sub(start)
    };
    let machine_registers = records.filter(|record| record[3] == 5);
    assert!(machine_registers.map(length).sum::<u32>() >= 8 * 16);
}

#[test]
fn only_a_debug_build_has_the_debug_target() {
    let full =
        with_x("#dbg_value(i32 %three, !4, !DIExpression(), !5)\n store i32 1, ptr %out, !dbg !5");
    let (lines, none) =
        (full.replace("FullDebug", "LineTablesOnly"), full.replace("FullDebug", "NoDebug"));
    let (asked, optimized) = (options("sm_80").with_debug(true), options("sm_80"));
    for (ir, options, is_debug, said) in [
        (&full, &unoptimized(), true, None),
        (&full, &asked, true, None),
        (&full, &optimized, false, Some(Severity::Warning)),
        (&lines, &unoptimized(), false, None),
        (&lines, &asked, true, None),
        (&none, &asked, false, Some(Severity::Note)),
    ] {
        let compiled = compile(ir, options);
        assert_eq!(compiled.is_debug(), is_debug);
        assert_eq!(compiled.ptx().contains(".target sm_80, debug\n"), is_debug);
        assert_eq!(compiled.ptx().contains(".debug_info"), is_debug);
        assert_eq!(compiled.diagnostics().first().map(|each| each.severity()), said);
    }
}

#[test]
fn otherwise_debug_information_leaves_the_machine_code_alone() {
    for prefix in ["clang.", "clang-optimized.", "rustc.", "numba-calls"] {
        let build = |emission: &str| {
            let stated = |ir: &String| ir.replace("FullDebug", emission).replace(" optnone", "");
            machine_code(&linked(
                &modules(prefix).iter().map(stated).collect::<Vec<_>>(),
                &options("sm_80"),
            ))
        };
        assert!(build("FullDebug") == build("NoDebug"), "{prefix}");
    }
}

#[test]
fn printed_ir_keeps_the_variables() {
    for (name, prefix) in PROGRAMS {
        let modules = modules(prefix);
        let inputs = modules.iter().map(|module| Input::new("test.ll", module));
        let printed = ptxc::compile_to_ir(inputs, &unoptimized()).unwrap();
        let all = shown(&source(name), &linked(&[printed.text()], &unoptimized()));
        assert!(
            !all.is_empty() && all.iter().all(|(expected, found)| expected == found),
            "{all:#?}"
        );
    }
}

#[test]
fn nodes_that_name_the_wrong_nodes_cause_no_panic() {
    let (ir, mut noise) = (&modules("clang-optimized.")[0], crate::support::noise());
    let pieces: Vec<_> = ir.split(": !").collect();
    let node_count = ir.matches("\n!").count() as u128 - 8;
    for _ in 0..40 {
        let mut damaged = pieces[0].to_owned();
        for (piece, random) in pieces[1..].iter().zip(&mut noise) {
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            damaged += &match random % 12 {
                0 if rest.len() < piece.len() => format!(": !{}{rest}", (random >> 8) % node_count),
                _ => format!(": !{piece}"),
            };
        }
        let options = options("sm_80").with_debug(true);
        assert!(compile(&damaged, &options).is_debug());
        ptxc::compile_to_ir([Input::new("test.ll", &damaged)], &options).unwrap();
    }
}
