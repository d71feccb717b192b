//! Line tables, and the calls that code was inlined at.

use std::collections::HashMap;

use ptxc::Input;

use crate::support::{assembled, compile, options};

/// The function and line of each `st`, and the lines of the calls around it, read as ptxas does.
fn stores(ptx: &str) -> Vec<String> {
    let name = |label: &str| {
        let data = ptx.split_once(&format!("\n{label}:")).unwrap().1.split_once(".b8 ").unwrap().1;
        let bytes = data.split([',', '\n']).map(|byte| byte.parse::<u8>().unwrap());
        bytes.take_while(|&byte| byte != 0).map(char::from).collect::<String>()
    };
    let (mut stacks, mut current, mut all) = (HashMap::new(), String::new(), Vec::new());
    for line in ptx.lines().map(str::trim) {
        if let Some(fields) = line.strip_prefix(".loc\t") {
            let fields: Vec<_> = fields.split(", ").collect();
            current = fields[0].split(' ').nth(1).unwrap().to_owned();
            if let [_, function, call] = fields[..] {
                let function = name(function.strip_prefix("function_name ").unwrap());
                let outer = &stacks[call.strip_prefix("inlined_at ").unwrap()];
                current = format!("{function}:{current} < {outer}");
            }
            stacks.insert(fields[0], current.clone());
        } else if line.starts_with("st.") {
            all.push(current.clone());
        }
    }
    all
}

/// `inner` was inlined into `middle` by the frontend, and `middle` is called twice.
const NESTED: &str = r#"
    define internal void @middle(ptr %p) !dbg !3 {
      store volatile i32 1, ptr %p, !dbg !DILocation(line: 31, scope: !4, inlinedAt: !5)
      store volatile i32 2, ptr %p, !dbg !DILocation(line: 22, scope: !3)
      call void @without_lines(ptr %p), !dbg !DILocation(line: 23, scope: !3)
      ret void
    }
    define internal void @without_lines(ptr %p) {
      store volatile i32 3, ptr %p
      ret void
    }
    define ptx_kernel void @k(ptr %p) !dbg !2 {
      call void @middle(ptr %p), !dbg !DILocation(line: 11, scope: !2)
      call void @middle(ptr %p), !dbg !DILocation(line: 12, scope: !2)
      store volatile i32 4, ptr %p, !dbg !DILocation(line: 13, scope: !2)
      ret void
    }
    !llvm.dbg.cu = !{!0}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: DebugDirectivesOnly)
    !1 = !DIFile(filename: "k.c", directory: "")
    !2 = distinct !DISubprogram(name: "k", file: !1, line: 9, scopeLine: 10, unit: !0)
    !3 = distinct !DISubprogram(name: "middle", file: !1, line: 20, unit: !0)
    !4 = distinct !DISubprogram(name: "inner", linkageName: "_Z5inner", file: !1, line: 30, unit: !0)
    !5 = distinct !DILocation(line: 21, scope: !3)"#;

#[test]
fn a_line_names_the_calls_that_the_frontend_and_ptxc_inlined() {
    let of_call = |line| {
        let stacks = ["_Z5inner:31 < middle:21", "middle:22", "middle:23"];
        stacks.map(|stack| format!("{stack} < {line}"))
    };
    let expected = [&of_call(11)[..], &of_call(12), &["13".to_owned()]].concat();
    let ptx = assembled(NESTED, &options("sm_80"));
    assert_eq!(stores(&ptx), expected);
    assert!(ptx.contains(".version 7.2\n") && !ptx.contains("debug\n"), "{ptx}");
    assert!(ptx.contains("\n\t.loc\t1 10 0\n\tld.param"), "{ptx}");

    let printed = ptxc::compile_to_ir([Input::new("test.ll", NESTED)], &options("sm_80")).unwrap();
    assert_eq!(stores(&assembled(printed.text(), &options("sm_80"))), expected);
}

#[test]
fn an_older_ptx_version_keeps_the_innermost_line() {
    let options = options("sm_80").with_ptx_version(ptxc::PtxVersion::new(7, 1));
    assert_eq!(stores(&assembled(NESTED, &options)), ["31", "22", "23", "31", "22", "23", "13"]);
}

#[test]
fn scopes_do_not_multiply_with_calls_or_nest_without_end() {
    let mut ir = String::from(NESTED).replace("call void @middle", "call void @f0");
    for level in 0..400 {
        let (at, next) = (format!("!dbg !DILocation(line: 40, scope: !{})", level + 10), level + 1);
        ir += &format!(
            "\ndefine internal void @f{level}(ptr %p) !dbg !{0} {{
               call void @f{next}(ptr null), {at}
               call void @f{next}(ptr %p), {at}
               ret void
             }}
             !{0} = distinct !DISubprogram(name: \"f{level}\", file: !1, unit: !0)",
            level + 10
        );
    }
    ir += "\ndefine internal void @f400(ptr %p) {
        %is_null = icmp eq ptr %p, null
        br i1 %is_null, label %done, label %store
      store:
        store volatile i32 0, ptr %p
        br label %done
      done:
        ret void
      }";
    let stacks = stores(compile(&ir, &options("sm_80")).ptx());
    assert_eq!(stacks.len(), 3);
    assert!(stacks[0].ends_with("f1:40 < f0:40 < 11") && stacks[0].matches('<').count() <= 128);
}
