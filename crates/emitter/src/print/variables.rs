//! Prints a module's variables, each after those whose addresses it holds.

use std::fmt::Write;

use super::linkage;
use crate::module::{Contents, Entry, Kind};
use crate::{Linkage, Module, StoredAddress, Type, Variable};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    /// Those it points at are being printed.
    Started,
    /// One of those points back, so it has been declared ahead.
    DeclaredAhead,
    Printed,
}

pub(super) fn all(module: &Module) -> String {
    let variable = |index: usize| match &module.entries[index].kind {
        Kind::Variable(variable, contents) => Some((&module.entries[index], variable, contents)),
        _ => None,
    };
    let mut out = String::new();
    let mut progress = vec![Progress::Waiting; module.entries.len()];
    // Each entry is a variable and how many of its addresses have been followed.
    let mut stack: Vec<_> = (0..module.entries.len()).rev().map(|index| (index, 0)).collect();
    while let Some((index, followed)) = stack.pop() {
        let Some((entry, variable, contents)) = variable(index) else { continue };
        match (followed, progress[index]) {
            (0, Progress::Waiting) => progress[index] = Progress::Started,
            (0, Progress::Started) => {
                declaration(&mut out, entry, Linkage::Extern, variable);
                out.push_str(";\n");
                progress[index] = Progress::DeclaredAhead;
                continue;
            }
            (0, _) => continue,
            _ => {}
        }
        if let Some(address) = contents.addresses.get(followed) {
            stack.extend([(index, followed + 1), (address.symbol.index(), 0)]);
            continue;
        }
        let must_be_visible =
            progress[index] == Progress::DeclaredAhead && entry.linkage == Linkage::Internal;
        declaration(
            &mut out,
            entry,
            if must_be_visible { Linkage::Visible } else { entry.linkage },
            variable,
        );
        initializer(&mut out, module, variable, contents);
        out.push_str(";\n");
        progress[index] = Progress::Printed;
    }
    out
}

fn declaration(out: &mut String, entry: &Entry, visibility: Linkage, variable: &Variable) {
    out.extend([linkage(visibility), variable.space.as_str(), " "]);
    if variable.managed {
        out.push_str(".attribute(.managed) ");
    }
    if variable.element.size() > 0 {
        _ = write!(out, ".align {} ", variable.align);
    }
    out.extend([variable.element.as_str(), " ", &entry.name]);
    match variable.length {
        Some(0) if entry.linkage == Linkage::Extern => out.push_str("[]"),
        Some(length) => _ = write!(out, "[{}]", length.max(1)),
        None => {}
    }
}

/// Leaves out trailing zeros, which PTX supplies.
fn initializer(out: &mut String, module: &Module, variable: &Variable, contents: &Contents) {
    let data_end =
        contents.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last as u64 + 1);
    let end = contents.addresses.last().map_or(0, |last| last.offset + last.size).max(data_end);
    if end == 0 {
        return;
    }
    let (open, close) = if variable.length.is_some() { (" = {", "}") } else { (" = ", "") };
    let size = variable.element.size() as usize;
    let mut addresses = contents.addresses.iter().peekable();
    for offset in (0..end).step_by(size) {
        out.push_str(if offset == 0 { open } else { ", " });
        addresses.next_if(|address| address.offset + address.size <= offset);
        match addresses.peek().filter(|address| address.offset <= offset) {
            Some(address) if size == 1 => {
                _ = write!(out, "0x{:X}(", 0xffu64 << (8 * (offset - address.offset)));
                stored_address(out, module, address);
                out.push(')');
            }
            Some(address) => stored_address(out, module, address),
            None => {
                let bytes = contents.bytes.iter().skip(offset as usize).take(size);
                let bits = bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                match variable.element {
                    Type::F32 => _ = write!(out, "0f{bits:08X}"),
                    Type::F64 => _ = write!(out, "0d{bits:016X}"),
                    _ => number(out, bits),
                }
            }
        }
    }
    out.push_str(close);
}

fn stored_address(out: &mut String, module: &Module, address: &StoredAddress) {
    let entry = &module.entries[address.symbol.index()];
    if address.generic && matches!(entry.kind, Kind::Variable(..)) {
        out.extend(["generic(", &entry.name, ")"]);
    } else {
        out.push_str(&entry.name);
    }
    // ptxas reads `name+-8`, but not `name-8`.
    if address.addend != 0 {
        out.push('+');
        number(out, address.addend);
    }
}

fn number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}
