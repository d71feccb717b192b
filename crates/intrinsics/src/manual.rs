//! The table as a page of the manual.

use ptxc_kernel_metadata::Requirement;

use crate::pattern;
use crate::row::{Family, Row, Signature};
use crate::table::families;

const INTRODUCTION: &str = "\
# Intrinsics

The `llvm.nvvm.*` intrinsics that ptxc compiles, with the lowest target for each, and [those it refuses](#refused).
This page is generated from the table in `crates/intrinsics`: `UPDATE_DOCS=1 cargo test -p ptxc-intrinsics manual`.

- Names are given without `llvm.nvvm.` and without pointer suffixes such as `.p3`. Braces expand as in a shell.
- An empty requirement means every target. A call that the target lacks is an error that names the requirement.
- \"With `.x`\" gives the requirement where the name or a constant argument puts that text in the PTX.
- `sm_90` includes every later target. `sm_100a` is that target alone. `sm_100f` includes the `a` and `f` targets of its
  family (sm_100, sm_103). `sm_101` is also `sm_110`, its name since PTX 9.0.
- `llvm.nvvm.reflect` is folded to a constant. Retired and libNVVM-only names that have a modern equivalent, such as
  `ldg.global.*`, `atomic.load.*`, `rotate.*`, `shfl.sync.i32` and `vote.sync`, are rewritten on reading, and not listed.
- So are the forms of LLVM 23 and 24: `fadd`, `fmul` and `fma` with a rounding argument, tensor reductions with an
  operation argument, names overloaded on a pointer or a 16-bit mask, and arguments added since LLVM 22, which must be 0.
- A call is checked against its intrinsic's type when its module is read, at every optimisation level.
";

/// The Markdown of `docs/intrinsics.md`.
pub fn manual() -> String {
    let mut page = INTRODUCTION.to_owned();
    page.extend(families().map(section));
    page.push_str("\n## Refused\n\n| intrinsics | why |\n| --- | --- |\n");
    for row in families().flat_map(|family| family.rows) {
        if let Signature::Refused { reason } = row.signature {
            page.push_str(&format!("| {} | {reason} |\n", names(row)));
        }
    }
    page
}

/// A table with one line for each distinct requirement in the family.
fn section(family: &Family) -> String {
    let mut lines: Vec<(String, Vec<String>)> = Vec::new();
    for row in family.rows.iter().filter(|row| !matches!(row.signature, Signature::Refused { .. }))
    {
        let needs = needs(row);
        match lines.iter_mut().find(|(other, _)| *other == needs) {
            Some((_, rows)) => rows.push(names(row)),
            None => lines.push((needs, vec![names(row)])),
        }
    }
    let mut text = format!("\n## {}\n\n| intrinsics | needs |\n| --- | --- |\n", family.title);
    text.extend(lines.iter().map(|(needs, rows)| format!("| {} | {needs} |\n", rows.join("<br>"))));
    text
}

fn names(row: &Row) -> String {
    format!("`{}`", pattern::outline(row.pattern))
}

fn needs(row: &Row) -> String {
    let usual = (row.requirement != Requirement::NONE).then(|| row.requirement.to_string());
    let exceptions = row.exceptions.iter().map(|(text, needs)| format!("with `{text}`: {needs}"));
    usual.into_iter().chain(exceptions).collect::<Vec<_>>().join("<br>")
}
