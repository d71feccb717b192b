//! What can be asked of a loaded module.

use std::fmt;
use std::ops::Range;

use crate::program::{Function, KernelDirectives, Program};
use crate::special::volume;

/// Linked PTX, whose variables lie on the [`Gpu`](crate::Gpu) that loaded it.
pub struct Module {
    pub(crate) program: Program,
    pub(crate) ptx: String,
}

impl Module {
    /// The kernels, in the order of their declarations.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let program = &self.program;
        program.kernels().map(move |(function, directives)| Kernel {
            program,
            function,
            directives,
        })
    }

    /// Where a global or constant variable lies in the device's memory.
    pub fn variable(&self, name: &str) -> Option<Range<u64>> {
        self.program.variables.get(name).cloned()
    }

    /// The size of all constant variables.
    pub fn constant_bytes(&self) -> u32 {
        self.program.constants.object_bytes()
    }

    /// The architecture that each text's `.target` names, such as `sm_90a`.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.program.targets.iter().map(String::as_str)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels()).finish()
    }
}

/// The parameters and attributes of a kernel, as its PTX states them.
#[derive(Clone, Copy)]
pub struct Kernel<'m> {
    program: &'m Program,
    function: &'m Function,
    directives: &'m KernelDirectives,
}

impl<'m> Kernel<'m> {
    /// The kernel's name.
    pub fn name(self) -> &'m str {
        &self.function.name
    }

    /// The layout of each parameter.
    pub fn parameters(self) -> impl Iterator<Item = std::alloc::Layout> + 'm {
        self.function.parameters.iter().filter_map(|parameter| {
            let size = parameter.layout.size.unwrap_or(0);
            std::alloc::Layout::from_size_align(size as usize, parameter.layout.align as usize).ok()
        })
    }

    /// The size of the shared variables that the kernel can reach, without dynamic shared memory.
    pub fn shared_bytes(self) -> u64 {
        let variables = self.program.shared_variables_of(self.function);
        variables.iter().filter_map(|(_, layout)| layout.size).map(u64::from).sum()
    }

    /// The size of the local variables of the kernel, and of each function that it can reach.
    pub fn local_bytes(self) -> u64 {
        let functions = self.program.reachable_from(self.function);
        let variables = functions.iter().flat_map(|function| &function.locals);
        variables.filter_map(|variable| variable.layout.size).map(u64::from).sum()
    }

    /// The most threads in a block, if `.reqntid` or `.maxntid` limits them.
    pub fn max_threads(self) -> Option<u64> {
        self.directives.required_block.or(self.directives.largest_block).map(volume)
    }

    /// The value of `.maxnreg`.
    pub fn max_registers(self) -> Option<u32> {
        self.directives.most_registers
    }

    /// The value of `.reqnctapercluster`.
    pub fn required_cluster(self) -> Option<[u32; 3]> {
        self.directives.required_cluster
    }
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
