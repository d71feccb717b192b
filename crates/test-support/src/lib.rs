//! What the tests of every crate share: NVIDIA's ptxas and libdevice, and the paths of test data.
//!
//! The first use installs NVIDIA's wheels with pip into the workspace's `target/nvidia`. Anything
//! missing is a panic that says why, so that no test passes by skipping.

mod assemble;
mod wheel;

use std::path::{Path, PathBuf};

pub use assemble::{assemble, assemble_relocatable, cubin, ptxas_for};

/// A CUDA 12.9 folder that holds `bin/ptxas` and libdevice.
pub fn cuda_home() -> PathBuf {
    wheel::CUDA_12.install()
}

/// A CUDA 13.3 folder that holds `bin/ptxas` and `bin/nvlink`, but no libdevice.
pub fn cuda_13_home() -> PathBuf {
    wheel::CUDA_13.install()
}

/// NVIDIA's `libdevice.10.bc`.
pub fn libdevice() -> PathBuf {
    cuda_home().join("nvvm/libdevice/libdevice.10.bc")
}

/// The workspace's `fixtures` folder.
pub fn fixtures() -> PathBuf {
    workspace().join("fixtures")
}

/// The `shared` folder beside the workspace, with the full corpus and LLVM's test inputs.
///
/// # Panics
/// If it is absent. Tests that call this are ignored by default and named `with_corpus_*`.
pub fn shared() -> PathBuf {
    let shared = workspace().join("../shared");
    assert!(shared.is_dir(), "this test needs the corpus at {}", shared.display());
    shared
}

/// Every file below `folder` whose name ends in `.extension`, sorted.
///
/// # Panics
/// If there is none, since a test that loops over them would check nothing.
pub fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        if let Ok(entries) = path.read_dir() {
            pending.extend(entries.map(|entry| entry.expect("the folder can be listed").path()));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    assert!(!files.is_empty(), "no .{extension} file below {}", folder.display());
    files.sort();
    files
}

fn workspace() -> &'static Path {
    let manifest_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest_folder.ancestors().nth(2).expect("this crate lies in crates/")
}
