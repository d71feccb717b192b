//! Each template has the opcode, modifiers and operand order that llc prints.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::process::Command;

use ptxc_intrinsics::{Operand, Scalar, Slot, SlotClass, names, newer_names};
use ptxc_kernel_metadata::{PtxVersion, Target};
use rayon::prelude::*;

use crate::calls::{self, Call};
use crate::explained::EXPLAINED;

#[test]
#[ignore = "needs LLVM 22"]
fn with_llvm_every_name_is_in_the_table() {
    let library = std::fs::read(llvm_library()).unwrap();
    let strings = library.split(|&byte| byte == 0).filter(|text| text.starts_with(b"llvm.nvvm."));
    let theirs: BTreeSet<_> = strings.map(String::from_utf8_lossy).collect();
    assert!(theirs.len() > 2500, "found only {} names", theirs.len());

    // LLVM lists an overloaded intrinsic without its type.
    let without_type = |name: String| {
        let (stem, last) = name.rsplit_once('.')?;
        ["i32", "f32"].contains(&last).then(|| stem.to_owned())
    };
    let ours: BTreeSet<_> = names().chain(names().filter_map(without_type)).collect();
    let missing: Vec<_> = theirs.iter().filter(|name| !ours.contains(name.as_ref())).collect();
    assert_eq!(missing, ["llvm.nvvm.reflect"], "the optimiser folds `reflect`");
}

#[test]
#[ignore = "needs LLVM 22"]
fn with_llvm_templates_are_what_llc_prints() {
    let mut by_gpu: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let newer: BTreeSet<_> = newer_names().collect();
    let is_in_llvm_22 =
        |call: &Call| !has_old_cluster_pointer(call) && !newer.contains(call.intrinsic.name());
    for call in calls::all().into_iter().filter(is_in_llvm_22) {
        by_gpu.entry(gpu_for(&call)).or_default().push(call);
    }
    let batches: Vec<_> = by_gpu.values().flat_map(|calls| calls.chunks(64)).collect();
    let printed: Vec<_> =
        batches.par_iter().flat_map_iter(|batch| batch.iter().zip(llc_prints(batch))).collect();

    let (mut used, mut differences) = (BTreeSet::new(), String::new());
    let (mut identical, mut explained) = (0, 0);
    for (call, mut theirs) in printed {
        let name = call.intrinsic.name().trim_start_matches("llvm.nvvm.");
        let mut ours = statements(&call.render(|number, slot, _| match slot.constant {
            Some(value) => value.to_string(),
            None => format!("${number}"),
        }));
        if ours == theirs {
            identical += 1;
            continue;
        }
        let rules = EXPLAINED.iter().enumerate().filter(|(_, (start, _))| name.starts_with(start));
        for (index, (_, explanation)) in rules {
            if explanation.apply(&mut ours, &mut theirs) {
                used.insert(index);
            }
        }
        explained += 1;
        if ours != theirs {
            writeln!(differences, "{name}\n  ours: {ours}\n  llc:  {theirs}").unwrap();
        }
    }
    assert!(differences.is_empty(), "{differences}");
    let unused: Vec<_> = (0..).zip(EXPLAINED).filter(|(index, _)| !used.contains(index)).collect();
    assert!(unused.is_empty(), "these explain nothing: {unused:?}");
    println!("{identical} calls are identical, and {explained} differ as explained");
}

/// The shared library that llc is linked with.
fn llvm_library() -> String {
    let output = Command::new("sh").args(["-c", "ldd $(command -v llc-22)"]).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    listing.split_whitespace().find(|word| word.contains("/libLLVM")).unwrap().to_owned()
}

/// Whether the call passes a block's shared address for a cluster's, as IR did before LLVM 21.
fn has_old_cluster_pointer(call: &Call) -> bool {
    let is_old = |&(operand, slot): &(Operand, Slot)| {
        matches!(operand, Operand::Pointer([7, ..])) && slot.address_space == Some(3)
    };
    call.operands.iter().any(is_old)
}

fn gpu_for(call: &Call) -> &'static str {
    let requirement = call.lowering().requirement;
    let is_met = |gpu: &&str| {
        requirement.is_met_by(Target::new(gpu.parse().unwrap(), PtxVersion::new(9, 0)).unwrap())
    };
    ["sm_90a", "sm_100a", "sm_120a", "sm_103a", "sm_60"].into_iter().find(is_met).unwrap()
}

/// llc's statements for each call, or its error. It stops at the first, so a failing batch is split.
fn llc_prints(calls: &[Call]) -> Vec<String> {
    let module = tempfile::NamedTempFile::new().unwrap();
    let functions: String = calls.iter().enumerate().map(function).collect();
    std::fs::write(&module, functions).unwrap();
    let output = Command::new("llc-22")
        .args(["-mtriple=nvptx64", "-mattr=+ptx90", "-mcpu", gpu_for(&calls[0]), "-o", "-"])
        .arg(module.path())
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .output()
        .expect("llc-22 is installed");
    match calls {
        _ if output.status.success() => {
            let bodies = str::from_utf8(&output.stdout).unwrap().split("// %bb.0:").skip(1);
            let printed: Vec<_> = bodies.map(with_slot_numbers).collect();
            assert_eq!(printed.len(), calls.len());
            printed
        }
        [_] => vec![String::from_utf8_lossy(&output.stderr).lines().next().unwrap().to_owned()],
        _ => calls.chunks(calls.len().div_ceil(2)).flat_map(llc_prints).collect(),
    }
}

/// A function that makes the call. Inline assembly prints which register each slot is in.
fn function((index, call): (usize, &Call)) -> String {
    let mut slot = calls::slots(call.results()).len();
    let mut body = String::new();
    let mut arguments = Vec::new();
    for &(operand, value) in call.arguments() {
        let name = value
            .constant
            .map_or_else(|| define(&mut body, operand, value, slot), |bits| bits.to_string());
        arguments.push(format!("{} {name}", type_of(operand, value)));
        slot += operand.slots().1;
    }

    let types: Vec<_> =
        call.results().iter().map(|&(operand, slot)| type_of(operand, slot)).collect();
    let (assign, returned) = match &types[..] {
        [] => ("", "void".to_owned()),
        [only] => ("%result = ", only.clone()),
        _ => ("%result = ", format!("{{{}}}", types.join(", "))),
    };
    writeln!(body, "{assign}call {returned} @{}({})", call.intrinsic.name(), arguments.join(", "))
        .unwrap();

    let mut slot = 0;
    for (member, &(operand, value)) in call.results().iter().enumerate() {
        let mut name = "%result".to_owned();
        if types.len() > 1 {
            name = format!("%member{member}");
            writeln!(body, "{name} = extractvalue {returned} %result, {member}").unwrap();
        }
        consume(&mut body, operand, value, slot, &name);
        slot += operand.slots().1;
    }
    format!("define void @f{index}() {{\n{body}ret void\n}}\n")
}

/// Makes a value out of the slots from `first` on, and returns its name.
fn define(body: &mut String, operand: Operand, value: Slot, first: usize) -> String {
    let (whole, part, code) =
        (type_of(operand, value), part_type(operand, value), constraint(value));
    let mut name = "poison".to_owned();
    for (lane, slot) in (first..first + operand.slots().1).enumerate() {
        writeln!(body, r#"%s{slot} = call {part} asm sideeffect "// slot {slot} $0", "={code}"()"#)
            .unwrap();
        if whole == part {
            return format!("%s{slot}");
        }
        writeln!(body, "%v{slot} = insertelement {whole} {name}, {part} %s{slot}, i32 {lane}")
            .unwrap();
        name = format!("%v{slot}");
    }
    name
}

/// Takes the value `name` apart into the slots from `first` on.
fn consume(body: &mut String, operand: Operand, value: Slot, first: usize, name: &str) {
    let (whole, part, code) =
        (type_of(operand, value), part_type(operand, value), constraint(value));
    for (lane, slot) in (first..first + operand.slots().1).enumerate() {
        let mut piece = name.to_owned();
        if whole != part {
            piece = format!("%s{slot}");
            writeln!(body, "{piece} = extractelement {whole} {name}, i32 {lane}").unwrap();
        }
        writeln!(body, r#"call void asm sideeffect "// slot {slot} $0", "{code}"({part} {piece})"#)
            .unwrap();
    }
}

fn type_of(operand: Operand, value: Slot) -> String {
    value.address_space.map_or(operand.to_string(), |space| format!("ptr addrspace({space})"))
}

/// The type of one slot of the operand.
fn part_type(operand: Operand, value: Slot) -> String {
    match operand {
        Operand::Value(scalar, _) if operand.slots().1 > 1 => Scalar::to_string(&scalar),
        _ => type_of(operand, value),
    }
}

fn constraint(value: Slot) -> char {
    match value.class {
        SlotClass::Predicate => 'b',
        SlotClass::B16 => 'h',
        SlotClass::B32 => 'r',
        SlotClass::B64 => 'l',
        SlotClass::B128 => 'q',
    }
}

/// The statements of a function that llc printed, with `$N` for the register of slot N.
fn with_slot_numbers(body: &str) -> String {
    let body = body.split("// -- End function").next().unwrap();
    let marks =
        body.lines().filter_map(|line| line.trim().strip_prefix("// slot ")?.split_once(' '));
    let slots: HashMap<_, _> =
        marks.map(|(slot, register)| (register, format!("${slot}"))).collect();
    let code: Vec<_> = body.lines().map(|line| line.split("//").next().unwrap()).collect();
    let code = code.join("\n").replace("ret;", "");
    statements(&replace_words(&code, |word| slots.get(word).cloned()))
}

/// The statements on one line, without scopes or optional spaces, with temporaries numbered in order.
fn statements(ptx: &str) -> String {
    let mut temporaries = Vec::new();
    let mut kept = Vec::new();
    for statement in ptx.split(';').map(|text| text.trim_start_matches(['{', '}', ' ', '\t', '\n']))
    {
        let words: Vec<_> = statement.split_whitespace().collect();
        match &words[..] {
            [] => {}
            [".reg", _type, names @ ..] => {
                temporaries.extend(names.iter().map(|name| name.trim_matches(',')))
            }
            [opcode, operands @ ..] => kept.push(format!("{opcode} {};", operands.concat())),
        }
    }
    let mut numbers = HashMap::new();
    replace_words(&kept.join(" "), |word| {
        let is_register =
            ["%r", "%rs", "%rd", "%p"].contains(&word.trim_end_matches(char::is_numeric));
        (is_register || temporaries.contains(&word)).then(|| {
            let next = numbers.len();
            format!("t{}", numbers.entry(word.to_owned()).or_insert(next))
        })
    })
}

fn replace_words(text: &str, mut replacement: impl FnMut(&str) -> Option<String>) -> String {
    let is_separator = |c: char| !(c.is_ascii_alphanumeric() || "%_".contains(c));
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        replacement(word).unwrap_or_else(|| word.to_owned()) + &piece[word.len()..]
    };
    text.split_inclusive(is_separator).map(replace).collect()
}
