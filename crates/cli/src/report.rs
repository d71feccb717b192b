//! `--report`: what each kernel was given, what it takes, and how many of its blocks fit.

use std::io::{self, Write};

use ptxc::metadata::Directive;
use ptxc::{Compiled, Kernel, Sm};
use ptxc_toolchain::{Assembled, BlockDemand, KernelResources, Occupancy};

/// The block size that occupancy is shown for when a kernel states none.
const USUAL_THREADS: u32 = 256;

pub fn print(
    out: &mut impl Write,
    compiled: &Compiled,
    assembled: &Assembled,
    is_relocatable: bool,
) -> io::Result<()> {
    for kernel in compiled.kernels() {
        writeln!(out, "{} on {}", kernel.name(), compiled.target().sm())?;
        let resources = assembled.kernels.iter().find(|each| each.name == kernel.name());
        let bounds = kernel.launch_bounds();
        let mut rows: Vec<_> = bounds
            .directives()
            .iter()
            .map(|directive| ("directive", directive.to_string()))
            .collect();
        rows.extend(
            bounds
                .notes()
                .iter()
                .map(|note| (if note.is_warning() { "warning" } else { "note" }, note.to_string())),
        );
        if let Some(resources) = resources {
            let KernelResources {
                registers,
                stack_bytes,
                spill_store_bytes,
                spill_load_bytes,
                shared_bytes,
                ..
            } = resources;
            let beyond = match (kernel.has_bounded_stack(), is_relocatable) {
                (false, _) => {
                    ", and unbounded beyond that: recursion, or an `alloca` of a run-time size"
                }
                (true, true) => ", and what its callees add when it is linked",
                (true, false) => "",
            };
            rows.push(("registers", registers.to_string()));
            rows.push(("stack", format!("{stack_bytes} bytes{beyond}")));
            rows.extend(resources.callee_frames.iter().map(|(name, bytes)| {
                ("callee's stack", format!("{bytes} bytes for each call of {name}"))
            }));
            rows.extend([
                ("spills", format!("{spill_store_bytes} bytes stored, {spill_load_bytes} loaded")),
                ("shared memory", format!("{shared_bytes} bytes, and any that a launch adds")),
            ]);
            rows.extend(
                occupancy(compiled.target().sm(), kernel, resources)
                    .map(|text| ("occupancy", text)),
            );
        }
        rows.iter().try_for_each(|(label, text)| writeln!(out, "  {label:<15}{text}"))?;
    }
    Ok(())
}

fn occupancy(sm: Sm, kernel: &Kernel, resources: &KernelResources) -> Option<String> {
    let stated = kernel.launch_bounds().directives().iter().find_map(|directive| match directive {
        Directive::Reqntid(block) | Directive::Maxntid(block) => {
            u32::try_from(block.product()).ok()
        }
        _ => None,
    });
    let threads = stated.unwrap_or(USUAL_THREADS);
    let demand = BlockDemand {
        threads,
        registers: resources.registers,
        shared_bytes: resources.shared_bytes,
        barriers: resources.barriers,
    };
    let occupancy = Occupancy::of(sm, demand)?;
    Some(format!(
        "{:.0}%: {} blocks of {threads} threads{} on a multiprocessor, limited by {}",
        100.0 * occupancy.fraction(),
        occupancy.blocks,
        if stated.is_some() { "" } else { " (assumed)" },
        occupancy.limit,
    ))
}
