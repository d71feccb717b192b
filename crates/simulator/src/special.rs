//! Special registers that stay the same for a thread's whole life.

use std::array;

use crate::program::WARP_SIZE;

/// What a GPU sets aside in each block's shared memory for NVIDIA's libraries.
pub const RESERVED_SHARED_BYTES: u32 = 1024;

/// The shape of a launch.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub explicit_cluster: bool,
    pub dynamic_shared_bytes: u32,
    pub total_shared_bytes: u32,
    pub reserved_shared: u32,
    /// What cooperative groups synchronise a grid with; null unless the launch is cooperative.
    pub grid_workspace: u64,
}

impl Geometry {
    /// The size of the grid, in clusters.
    pub fn clusters(&self) -> [u32; 3] {
        array::from_fn(|axis| self.grid[axis] / self.cluster[axis])
    }
}

/// The number of points in a box, or `u64::MAX` if there are more.
pub fn volume(size: [u32; 3]) -> u64 {
    size.iter().fold(1, |product, &extent| product.saturating_mul(extent.into()))
}

/// The `index`th point of a box, with x running fastest.
pub fn point(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// The inverse of [`point`].
pub fn index_of(point: [u32; 3], size: [u32; 3]) -> u64 {
    (0..3).rfold(0, |index, axis| index * u64::from(size[axis]) + u64::from(point[axis]))
}

/// Where a thread stands in its launch.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub block: [u32; 3],
    /// The block's index in its cluster.
    pub rank: u32,
    /// How many blocks the cluster has.
    pub ranks: u32,
    pub thread: [u32; 3],
    /// The thread's index in its block.
    pub index: u32,
    /// The indices of the block and the thread among those that run at the same time.
    pub running_block: u32,
    pub running_thread: u32,
}

impl Position {
    /// The `running_block` of the cluster's first block.
    pub fn first_block(&self) -> u32 {
        self.running_block - self.rank
    }

    pub fn lane(&self) -> u32 {
        self.index % WARP_SIZE as u32
    }

    fn lanes_below(&self) -> u32 {
        (1 << self.lane()) - 1
    }

    fn lanes_above(&self) -> u32 {
        !1 << self.lane()
    }
}

type Reader<T> = fn(&Geometry, &Position) -> T;

#[derive(Clone, Copy)]
pub enum Special {
    Scalar(Reader<u32>),
    Component(Reader<[u32; 3]>, usize),
}

impl Special {
    /// Finds a register such as `%laneid`, or a component of one such as `%tid`.
    pub fn find(name: &str, component: Option<usize>) -> Option<Self> {
        match component {
            Some(axis @ 0..3) => Self::find_vector(name).map(|read| Self::Component(read, axis)),
            Some(_) => Self::find_vector(name).map(|_| Self::Scalar(|_, _| 0)),
            None => Self::find_scalar(name).map(Self::Scalar),
        }
    }

    fn find_vector(name: &str) -> Option<Reader<[u32; 3]>> {
        Some(match name {
            "%tid" => |_, at| at.thread,
            "%ntid" => |launch, _| launch.block,
            "%ctaid" => |_, at| at.block,
            "%nctaid" => |launch, _| launch.grid,
            "%clusterid" => |launch, at| array::from_fn(|i| at.block[i] / launch.cluster[i]),
            "%nclusterid" => |launch, _| launch.clusters(),
            "%cluster_ctaid" => |launch, at| point(at.rank.into(), launch.cluster),
            "%cluster_nctaid" => |launch, _| launch.cluster,
            _ => return None,
        })
    }

    fn find_scalar(name: &str) -> Option<Reader<u32>> {
        Some(match name {
            "%laneid" => |_, at| at.lane(),
            "%warpid" => |_, at| at.index / WARP_SIZE as u32,
            "%nwarpid" => |_, _| 64,
            "%smid" | "%cluster_ctarank" => |_, at| at.rank,
            "%nsmid" | "%cluster_nctarank" => |launch, _| volume(launch.cluster) as u32,
            "%gridid" => |_, _| 1,
            "%is_explicit_cluster" => |launch, _| launch.explicit_cluster.into(),
            "%lanemask_eq" => |_, at| 1 << at.lane(),
            "%lanemask_lt" => |_, at| at.lanes_below(),
            "%lanemask_ge" => |_, at| !at.lanes_below(),
            "%lanemask_gt" => |_, at| at.lanes_above(),
            "%lanemask_le" => |_, at| !at.lanes_above(),
            "%dynamic_smem_size" => |launch, _| launch.dynamic_shared_bytes,
            "%total_smem_size" | "%aggr_smem_size" => |launch, _| launch.total_shared_bytes,
            "%reserved_smem_offset_begin" | "%reserved_smem_offset_0" => {
                |launch, _| launch.reserved_shared
            }
            "%reserved_smem_offset_1" => {
                |launch, _| launch.reserved_shared + RESERVED_SHARED_BYTES / 2
            }
            "%reserved_smem_offset_end" => {
                |launch, _| launch.reserved_shared + RESERVED_SHARED_BYTES
            }
            "%reserved_smem_offset_cap" => |_, _| RESERVED_SHARED_BYTES,
            "%envreg1" => |launch, _| (launch.grid_workspace >> 32) as u32,
            "%envreg2" => |launch, _| launch.grid_workspace as u32,
            "%current_graph_exec" => |_, _| 0,
            _ => return None,
        })
    }

    pub fn read(self, geometry: &Geometry, position: &Position) -> u32 {
        match self {
            Self::Scalar(read) => read(geometry, position),
            Self::Component(read, axis) => read(geometry, position)[axis],
        }
    }
}
