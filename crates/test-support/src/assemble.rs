//! Asks the real ptxas for its verdict on PTX text.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// Assembles `ptx` for its own `.target`. Either side of the result is ptxas's `-v` log.
pub fn assemble(ptx: &str) -> Result<String, String> {
    cubin(ptx, &[]).map(|(_, log)| log)
}

/// Like [`assemble`], as relocatable code, which may leave symbols undefined.
pub fn assemble_relocatable(ptx: &str) -> Result<String, String> {
    cubin(ptx, &["--compile-only"]).map(|(_, log)| log)
}

/// The ptxas that knows the `.target` and `.version` of `ptx`: 12.9 if it does, else 13.3.
pub fn ptxas_for(ptx: &str) -> PathBuf {
    let is_ptx_9 = directive(ptx, ".version").is_some_and(|version| version.starts_with("9."));
    let is_new_target =
        directive(ptx, ".target").is_some_and(|sm| sm == "sm_88" || sm.starts_with("sm_110"));
    let home = if is_ptx_9 || is_new_target { crate::cuda_13_home() } else { crate::cuda_home() };
    home.join("bin/ptxas")
}

/// What ptxas makes of `ptx` with these further flags, and its log.
pub fn cubin(ptx: &str, flags: &[&str]) -> Result<(Vec<u8>, String), String> {
    let target = directive(ptx, ".target").ok_or("the PTX has no .target directive")?;
    let ptxas = ptxas_for(ptx);
    let chip = if ptxas.starts_with(crate::cuda_home()) { target } else { cuda_13_chip(target) };
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    fs::write(folder.path().join("module.ptx"), ptx).expect("a temporary file can be written");
    let output = Command::new(&ptxas)
        .current_dir(folder.path())
        .args(["-v", "-arch", chip, "module.ptx", "-o", "module.cubin"])
        .args(flags)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {}: {error}", ptxas.display()));
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        return Err(format!("{log}ptxas: {}", output.status));
    }
    Ok((fs::read(folder.path().join("module.cubin")).expect("ptxas has written it"), log))
}

/// CUDA 13 dropped some chips, but assembles their PTX for a later one.
fn cuda_13_chip(target: &str) -> &str {
    match target {
        "sm_50" | "sm_52" | "sm_53" | "sm_60" | "sm_61" | "sm_62" | "sm_70" | "sm_72" => "sm_75",
        "sm_101" => "sm_103",
        "sm_101a" => "sm_110a",
        "sm_101f" => "sm_110f",
        _ => target,
    }
}

fn directive<'a>(ptx: &'a str, name: &str) -> Option<&'a str> {
    let operands = ptx.lines().find_map(|line| line.trim_start().strip_prefix(name))?;
    operands.split([' ', '\t', ',']).find(|word| !word.is_empty())
}
