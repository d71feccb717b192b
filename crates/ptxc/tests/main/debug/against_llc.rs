//! What `llvm-dwarfdump` finds in the cubin, beside what it finds in that of llc's PTX.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use ptxc::Input;

use super::{PROGRAMS, linked, modules, unoptimized};
use crate::support::options;

/// The output of one of LLVM's tools, which must have nothing to complain of.
fn llvm(tool: &str, flags: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_ref()).unwrap();
    let output = Command::new(format!("{tool}-22")).args(flags).arg(file.path()).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    let is_about_cudas_relocations = |line: &str| line.contains("failed to compute relocation");
    let is_content = output.status.success() && complaints.lines().all(is_about_cudas_relocations);
    assert!(is_content, "{tool}: {complaints}");
    output.stdout
}

const COMPARED: &str = "name MIPS_linkage_name abstract_origin type byte_size encoding count \
    data_member_location bit_size bit_offset const_value discr_value call_line decl_line";

/// A line for each entry, with its tag and the attributes that are compared.
fn entries(ptx: &str) -> BTreeSet<String> {
    let cubin = ptxc_test_support::cubin(ptx, &["-g", "--compile-only"]).unwrap().0;
    let dump = String::from_utf8(llvm("llvm-dwarfdump", &["--debug-info"], cubin)).unwrap();
    let entry = |text: &str| {
        let attribute = |name: &str| {
            let value = text.split_once(&format!("DW_AT_{name}\t("))?.1.lines().next()?;
            let value = value.strip_suffix(')')?;
            let value = match (value.split_once(" \""), value.strip_prefix("0x")) {
                (Some((_, named)), Some(_)) => named.to_owned(),
                (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?.to_string(),
                _ => value.to_owned(),
            };
            Some(format!(" {name}={}", value.trim_matches('"')))
        };
        // llc leaves out what a declaration has said, and the class of what is in a list.
        let described = attribute("specification")
            .unwrap_or_else(|| COMPARED.split(' ').filter_map(attribute).collect());
        let class = attribute("address_class").unwrap_or_default();
        let class = if class.is_empty() && text.contains("DW_OP_regx") { REGISTER } else { &class };
        format!("{}{described}{class}", text.lines().next().unwrap())
    };
    dump.split(" DW_TAG_").skip(1).map(entry).collect()
}

const REGISTER: &str = " address_class=2";

/// A kernel's struct is copied to its frame, as in libNVVM. llc keeps an address in a register.
fn with_our_class(entry: String) -> String {
    if entry.contains("name=given ") { entry.replace(REGISTER, " address_class=6") } else { entry }
}

#[test]
#[ignore = "needs LLVM 22"]
fn with_llvm_the_cubin_has_the_functions_variables_and_types_of_llcs() {
    for module in PROGRAMS.into_iter().flat_map(|(_, prefix)| modules(prefix)) {
        let theirs = llvm("llc", &["-O0", "-mcpu=sm_80", "-mattr=+ptx80", "-o", "-"], &module);
        let theirs = entries(str::from_utf8(&theirs).unwrap());
        let theirs: BTreeSet<_> = theirs.into_iter().map(with_our_class).collect();
        let ours = entries(&linked(&[&module], &unoptimized()));
        let (missing, extra): (Vec<_>, Vec<_>) =
            (theirs.difference(&ours).collect(), ours.difference(&theirs).collect());
        assert!(
            ours.len() > 3 && missing.is_empty() && extra.is_empty(),
            "{missing:#?}\n{extra:#?}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn with_llvm_bitcode_gives_the_dwarf_of_its_text() {
    for module in PROGRAMS
        .into_iter()
        .chain([("", "clang-optimized.")])
        .flat_map(|(_, prefix)| modules(prefix))
    {
        let bitcode = llvm("llvm-as", &["-o", "-"], &module);
        let text = llvm("llvm-dis", &["-o", "-"], &bitcode);
        let ptx = linked(&[bitcode], &unoptimized());
        assert!(ptx.contains(".debug_info") && ptx == linked(&[text], &unoptimized()));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn with_llvm_printed_debug_information_is_valid() {
    for (_, prefix) in PROGRAMS.into_iter().chain([("", "clang-optimized.")]) {
        let modules: Vec<_> = modules(prefix).iter().map(|ir| ir.replace(" optnone", "")).collect();
        for options in [unoptimized(), options("sm_80").with_debug(true), options("sm_80")] {
            let inputs = modules.iter().map(|module| Input::new("test.ll", module));
            llvm("llvm-as", &["-o", "-"], ptxc::compile_to_ir(inputs, &options).unwrap().text());
        }
    }
}
