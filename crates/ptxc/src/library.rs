//! Modules that give definitions on demand.

use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::diagnostic::Reporter;
use crate::{Error, Input};

/// A module from which a compilation takes only what it uses, such as NVIDIA's libdevice.
///
/// It is read once, and clones share it, also between threads.
#[derive(Clone, Debug)]
pub struct Library(pub(crate) Arc<ptxc_linker::Library>);

impl Library {
    /// Reads LLVM text or bitcode. `name` is what diagnostics call it.
    pub fn new(name: &str, contents: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let library = ptxc_linker::Library::new(name, contents.into()).map_err(|error| {
            let message = error.to_string();
            ptxc_ir::Diagnostic {
                message,
                position: ptxc_ir::Position::UNKNOWN,
                ..error.into_diagnostic()
            }
        });
        let no_inputs: &[Input] = &[];
        Ok(Self(Arc::new(Reporter::new(no_inputs).finish(library)?.0)))
    }
}

/// Where libdevice comes from. Clones share it, so it is looked for and read once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Libdevice {
    /// Without one, the CUDA installation is searched.
    path: Option<Arc<Path>>,
    loaded: Arc<OnceLock<Library>>,
}

impl Libdevice {
    pub fn at(path: &Path) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    pub fn given(library: Library) -> Self {
        Self { path: None, loaded: Arc::new(library.into()) }
    }

    pub fn get(&self) -> Result<&ptxc_linker::Library, String> {
        if let Some(library) = self.loaded.get() {
            return Ok(&library.0);
        }
        let path = match &self.path {
            Some(path) => path.to_path_buf(),
            None => {
                ptxc_toolchain::Search::from_environment().libdevice().map_err(|e| e.to_string())?
            }
        };
        let name = path.display().to_string();
        let bytes = fs::read(&path).map_err(|error| format!("{name} cannot be read: {error}"))?;
        let library = ptxc_linker::Library::new(&name, bytes).map_err(|error| error.to_string())?;
        Ok(&self.loaded.get_or_init(|| Library(Arc::new(library))).0)
    }
}
