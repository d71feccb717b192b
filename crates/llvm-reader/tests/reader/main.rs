//! The reader, judged by what the IR printer shows of its result.

mod bad_input;
mod bitcode;
mod constants;
mod functions;
mod hints;
mod instructions;
mod real_inputs;
mod threads;
mod upgrades;
mod variables;

use ptxc_ir::Module;

/// Reads and verifies, or says why not.
fn try_read(name: &str, bytes: &[u8]) -> Result<Module, String> {
    let (module, _) = ptxc_llvm_reader::read(name, bytes).map_err(|error| error.to_string())?;
    ptxc_ir::verify(&module).map_err(|error| {
        let before = &bytes[..error.position.offset().unwrap_or(0) as usize];
        format!("{name}:{}: {error}", before.split(|&byte| byte == b'\n').count())
    })?;
    Ok(module)
}

fn read(text: &str) -> Module {
    try_read("test.ll", text.as_bytes()).unwrap_or_else(|why| panic!("{why}"))
}

fn warnings(text: &str) -> Vec<String> {
    let (_, warnings) = ptxc_llvm_reader::read("test.ll", text.as_bytes()).unwrap();
    warnings.into_iter().map(|warning| warning.message).collect()
}

/// Checks that `text` means what `plain`, written in today's simplest spelling, does.
#[track_caller]
fn assert_reads_as(text: &str, plain: &str) {
    let (found, expected) = (read(text).to_string(), read(plain).to_string());
    assert!(found == expected, "found:\n{found}\nexpected:\n{expected}");
}

/// Checks that the printed module holds each of `parts`, and that it reads back unchanged.
#[track_caller]
fn assert_prints(text: &str, parts: &[&str]) {
    let printed = read(text).to_string();
    for part in parts {
        assert!(printed.contains(part), "no `{part}` in:\n{printed}");
    }
    assert_reads_as(&printed, text);
}

/// A function around `code`, with parameters `%p`, `%i`, `%l`, `%f` and `%c`.
fn function(code: &str) -> String {
    format!("define void @test(ptr %p, i32 %i, i64 %l, float %f, i1 %c) {{\n{code}\nret void\n}}\n")
}
