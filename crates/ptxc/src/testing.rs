//! For a frontend's tests: ptxas's verdict on PTX, so that a snapshot pins only text that assembles.
//!
//! ```no_run
//! # let ptx = String::new();
//! let ptxas = ptxc::testing::Ptxas::find()?;
//! insta::assert_snapshot!(ptxas.vouch(&ptx));
//! # Ok::<(), ptxc::testing::Error>(())
//! ```
//!
//! Nothing else in this crate runs ptxas.

use std::fmt;
use std::path::PathBuf;

use ptxc_toolchain::{AssembleOptions, Search};

/// NVIDIA's assembler. It needs no GPU.
#[derive(Clone, Debug)]
pub struct Ptxas(ptxc_toolchain::Ptxas);

/// ptxas is missing, or it refused the PTX.
pub struct Error(ptxc_toolchain::Error);

impl Ptxas {
    /// The one that the `ptxc` command would run, such as that in `CUDA_HOME`.
    ///
    /// # Errors
    /// If there is none.
    pub fn find() -> Result<Self, Error> {
        Search::from_environment().ptxas().map(Self).map_err(Error)
    }

    /// The program at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(ptxc_toolchain::Ptxas::new(path))
    }

    /// Assembles `ptx` for its own `.target`, as relocatable code, which may leave symbols undefined.
    ///
    /// # Errors
    /// With ptxas's messages, if it refuses the text or cannot be run.
    pub fn check(&self, ptx: &str) -> Result<(), Error> {
        let mut options = AssembleOptions::default();
        options.relocatable = true;
        self.0.assemble(ptx, options).map(drop).map_err(Error)
    }

    /// Hands `ptx` back if ptxas accepts it.
    ///
    /// # Panics
    /// As an assertion does, where [`check`](Self::check) gives an error.
    #[track_caller]
    pub fn vouch<'a>(&self, ptx: &'a str) -> &'a str {
        match self.check(ptx) {
            Ok(()) => ptx,
            Err(error) => panic!("{error}\n{ptx}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The message, which is what a test that returns the error shows.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl std::error::Error for Error {}
