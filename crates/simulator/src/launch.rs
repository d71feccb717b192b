//! The description of one kernel launch.

/// A primitive number that can be a kernel argument or the element of a buffer.
///
/// Pass `f16` and `bf16` values as their bits, in a `u16`.
pub trait Scalar: sealed::LittleEndian {}

mod sealed {
    pub trait LittleEndian: Copy {
        fn append_to(self, bytes: &mut Vec<u8>);
        fn read_all(bytes: &[u8]) -> Vec<Self>;
    }
}

macro_rules! scalars {
    ($($scalar:ty)*) => {$(
        impl Scalar for $scalar {}

        impl sealed::LittleEndian for $scalar {
            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn read_all(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().copied().map(Self::from_le_bytes).collect()
            }
        }
    )*};
}
scalars!(i8 u8 i16 u16 i32 u32 i64 u64 i128 u128 f32 f64);

pub(crate) fn to_bytes<T: Scalar>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(values));
    values.iter().for_each(|value| value.append_to(&mut bytes));
    bytes
}

/// A kernel's name, the shape of its grid, and its arguments.
#[derive(Clone, Debug)]
pub struct Launch {
    kernel: String,
    grid: [u32; 3],
    block: [u32; 3],
    cluster: Option<[u32; 3]>,
    shared_bytes: u32,
    cooperative: bool,
    arguments: Vec<Vec<u8>>,
}

impl Launch {
    /// A launch of one block of one thread, with no arguments.
    pub fn new(kernel: impl Into<String>) -> Self {
        Self {
            kernel: kernel.into(),
            grid: [1; 3],
            block: [1; 3],
            cluster: None,
            shared_bytes: 0,
            cooperative: false,
            arguments: Vec::new(),
        }
    }

    /// Sets the size of the grid, in blocks.
    #[must_use]
    pub fn with_grid(self, grid: [u32; 3]) -> Self {
        Self { grid, ..self }
    }

    /// Sets the size of a block, in threads.
    #[must_use]
    pub fn with_block(self, block: [u32; 3]) -> Self {
        Self { block, ..self }
    }

    /// Sets the size of a cluster, in blocks.
    #[must_use]
    pub fn with_cluster(self, cluster: [u32; 3]) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    /// Sets the size of each block's dynamic shared memory.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Sets whether all blocks run at the same time, so that the whole grid can synchronise.
    #[must_use]
    pub fn with_cooperation(self, cooperative: bool) -> Self {
        Self { cooperative, ..self }
    }

    /// Adds the next argument: a number, or the address of a buffer.
    #[must_use]
    pub fn with_argument(self, value: impl Scalar) -> Self {
        self.with_argument_bytes(to_bytes(&[value]))
    }

    /// Adds the next argument as raw bytes, as for a struct passed by value.
    #[must_use]
    pub fn with_argument_bytes(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.arguments.push(bytes.into());
        self
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// The size of the grid, in blocks.
    pub fn grid(&self) -> [u32; 3] {
        self.grid
    }

    /// The size of a block, in threads.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// The size of a cluster, in blocks, if the launch gives one.
    pub fn cluster(&self) -> Option<[u32; 3]> {
        self.cluster
    }

    /// The size of each block's dynamic shared memory.
    pub fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// Whether all blocks run at the same time.
    pub fn is_cooperative(&self) -> bool {
        self.cooperative
    }

    /// The bytes of each argument.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.arguments.iter().map(Vec::as_slice)
    }
}
