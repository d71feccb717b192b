//! A simulated GPU: one memory, shared by any number of modules.

use std::fmt;
use std::ops::{DerefMut, Range};

use crate::error::Result;
use crate::launch::Launch;
use crate::memory::{DeviceMemory, UNINITIALISED};
use crate::module::Module;
use crate::options::Options;
use crate::{machine, parse};

/// As the CUDA driver aligns its buffers.
const BUFFER_ALIGN: u32 = 256;

/// A device whose buffers every module loaded on it can use. For one module, a
/// [`Simulator`](crate::Simulator) is shorter.
pub struct Gpu {
    memory: DeviceMemory,
    options: Options,
    instructions: u64,
}

impl Gpu {
    /// A device with nothing on it.
    pub fn new(options: &Options) -> Self {
        let memory = DeviceMemory::new(options.memory_limit);
        Self { memory, options: options.clone(), instructions: 0 }
    }

    /// Links PTX texts into one module, and places its variables. Errors count lines through all
    /// the texts, in order.
    pub fn load(&mut self, texts: &[&str]) -> Result<Module> {
        // libNVVM and NVRTC count a terminating NUL as part of their output.
        let texts = texts.iter().map(|text| text.trim_matches(['\0', '\u{feff}']));
        let ptx = texts.collect::<Vec<_>>().join("\n");
        let program = parse::program(&ptx, &mut self.memory.global, self.options.fuse)
            .map_err(|error| error.quoting(&ptx, |_| None))?;
        Ok(Module { program, ptx })
    }

    /// Frees the variables of a module.
    pub fn unload(&mut self, module: Module) {
        module.program.release(&mut self.memory.global);
    }

    /// Runs a kernel of a module that this device loaded, to its end or to the first fault.
    pub fn launch(&mut self, module: &Module, launch: &Launch) -> Result<()> {
        let Module { program, ptx } = module;
        self.instructions += machine::run(program, &mut self.memory, launch, &self.options)
            .map_err(|error| error.quoting(ptx, |line| program.sources.find(line)))?;
        Ok(())
    }

    /// Makes an uninitialised buffer. Returns its address, a multiple of 256.
    pub fn allocate(&mut self, size: usize) -> Result<u64> {
        self.memory.global.allocate(size, UNINITIALISED, BUFFER_ALIGN)
    }

    /// Lets kernels use the host's memory at `address`, which lies below 2⁴⁸ and overlaps no other
    /// mapping. The device holds `memory` until the address is freed.
    pub fn map(
        &mut self,
        address: u64,
        memory: impl DerefMut<Target = [u8]> + Send + Sync + 'static,
    ) -> Result<()> {
        self.memory.global.map(address, Box::new(memory))
    }

    /// Frees a buffer, or ends a mapping. Later accesses to it fault.
    pub fn free(&mut self, address: u64) -> Result<()> {
        self.memory.global.free(address)
    }

    /// The buffer, mapping or variable that holds an address.
    pub fn allocation_at(&self, address: u64) -> Option<Range<u64>> {
        self.memory.global.allocation_at(address)
    }

    /// Memory to read, which must lie within one allocation.
    pub fn bytes(&self, address: u64, size: usize) -> Result<&[u8]> {
        self.memory.global.read(address, size)
    }

    /// Memory to write, which must lie within one allocation.
    pub fn bytes_mut(&mut self, address: u64, size: usize) -> Result<&mut [u8]> {
        self.memory.global.write(address, size)
    }

    /// How many bytes can still be allocated.
    pub fn available_bytes(&self) -> u64 {
        self.memory.global.available_bytes()
    }

    /// What kernels have printed with `vprintf`, since it was last taken.
    pub fn printed(&self) -> &str {
        &self.memory.printed
    }

    /// Takes what kernels have printed.
    pub fn take_printed(&mut self) -> String {
        std::mem::take(&mut self.memory.printed)
    }

    /// How many instructions the finished launches have executed, counted for each thread.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").finish_non_exhaustive()
    }
}
