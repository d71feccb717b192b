//! The front door: a parsed module together with its device memory.

use std::fmt;

use crate::error::{Error, Result};
use crate::launch::{Launch, Scalar, to_bytes};
use crate::{Device, Gpu, Module, Options};

/// A PTX module loaded on a simulated GPU. Buffers and module variables last from launch to launch.
pub struct Simulator {
    gpu: Gpu,
    module: Module,
}

impl Simulator {
    /// Loads PTX text with the default options.
    ///
    /// An instruction that is ill-typed or not implemented is an error only when a thread reaches it.
    pub fn new(ptx: &str) -> Result<Self> {
        Self::with_options(ptx, &Options::default())
    }

    /// Loads PTX text.
    pub fn with_options(ptx: &str, options: &Options) -> Result<Self> {
        let mut gpu = Gpu::new(options);
        Ok(Self { module: gpu.load(&[ptx])?, gpu })
    }

    /// Copies `contents` to a new buffer in global memory. Returns its address, a multiple of 256.
    pub fn allocate<T: Scalar>(&mut self, contents: &[T]) -> Result<u64> {
        let address = self.gpu.allocate(size_of_val(contents))?;
        self.gpu.bytes_mut(address, size_of_val(contents))?.copy_from_slice(&to_bytes(contents));
        Ok(address)
    }

    /// Runs a kernel to its end, or to the first fault.
    pub fn launch(&mut self, launch: &Launch) -> Result<()> {
        self.gpu.launch(&self.module, launch)
    }

    /// Reads `count` elements of global memory.
    pub fn read<T: Scalar>(&self, address: u64, count: usize) -> Result<Vec<T>> {
        self.gpu.bytes(address, count.saturating_mul(size_of::<T>())).map(T::read_all)
    }

    /// Everything that kernels have printed with `vprintf`.
    pub fn printed(&self) -> &str {
        self.gpu.printed()
    }

    /// How many instructions the finished launches have executed, counted for each thread.
    pub fn instructions(&self) -> u64 {
        self.gpu.instructions()
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").finish_non_exhaustive()
    }
}

impl Device for Simulator {
    type Error = Error;

    fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        self.allocate(bytes)
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        Simulator::launch(self, launch)
    }

    fn download(&mut self, address: u64, size: usize) -> Result<Vec<u8>> {
        self.read(address, size)
    }
}
