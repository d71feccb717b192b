//! Tensor maps. NVIDIA leaves their 128 bytes opaque, so the layout here is the simulator's own.

use crate::error::{Result, fail};
use crate::memory::read_element;
use crate::types::Type;

const MAX_RANK: usize = 5;
const MAX_BOX_EXTENT: u64 = 256;
const MAX_ELEMENT_STRIDE: u64 = 8;
/// Addresses and strides are multiples of this, and swizzling moves pieces of this size.
pub const CHUNK_BYTES: u64 = 16;

/// A field of a map, as `tensormap.replace` names it.
#[derive(Clone, Copy)]
pub struct Field {
    pub offset: usize,
    pub bytes: usize,
    /// How many values it has: one, or one for each dimension.
    pub count: usize,
}

const fn field(offset: usize, bytes: usize, count: usize) -> Field {
    Field { offset, bytes, count }
}

const ADDRESS: Field = field(0, 8, 1);
// Triton and CUTLASS clear a bit of bytes 8 to 16, to work around a fault of NVIDIA's driver.
const STRIDE: Field = field(16, 8, MAX_RANK);
const EXTENT: Field = field(56, 4, MAX_RANK);
const BOX_EXTENT: Field = field(76, 4, MAX_RANK);
const ELEMENT_STRIDE: Field = field(96, 4, MAX_RANK);
const LAST_DIMENSION: Field = field(116, 1, 1);
const ELEMENT_TYPE: Field = field(117, 1, 1);
const INTERLEAVE: Field = field(118, 1, 1);
const SWIZZLE: Field = field(119, 1, 1);
const ATOMICITY: Field = field(120, 1, 1);
const FILL: Field = field(121, 1, 1);

/// In the order of `tensormap.replace`'s `.elemtype`.
const ELEMENT_TYPES: [&str; 13] =
    ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32", "f64", "bf16", "tf32", "tf32"];

impl Field {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global_address" => ADDRESS,
            "global_stride" => STRIDE,
            "global_dim" => EXTENT,
            "box_dim" => BOX_EXTENT,
            "element_stride" => ELEMENT_STRIDE,
            "rank" => LAST_DIMENSION,
            "elemtype" => ELEMENT_TYPE,
            "interleave_layout" => INTERLEAVE,
            "swizzle_mode" => SWIZZLE,
            "swizzle_atomicity" => ATOMICITY,
            "fill_mode" => FILL,
            _ => return None,
        })
    }
}

/// The description of a tiled tensor that `cp.async.bulk.tensor` reads: what
/// `cuTensorMapEncodeTiled` makes for a GPU.
///
/// Its settings are numbered as for PTX's `tensormap.replace`.
#[derive(Clone, Debug)]
pub struct TensorMap {
    bytes: [u8; Self::BYTES],
    dimensions_given: usize,
}

/// A part of a box: where it lies in the box's dense bytes, and in the tensor if it is within bounds.
pub struct Piece {
    pub offset: u64,
    pub address: Option<u64>,
    pub size: usize,
}

impl TensorMap {
    /// The size of a map in memory.
    pub const BYTES: usize = 128;

    /// A map of the tensor at an address, as yet without dimensions.
    pub fn new(address: u64, element_type: u8) -> Self {
        Self::from_bytes([0; Self::BYTES]).with(ADDRESS, 0, address).with(
            ELEMENT_TYPE,
            0,
            element_type.into(),
        )
    }

    /// Adds a dimension, innermost first. `stride` is in bytes, and is ignored for the first.
    #[must_use]
    pub fn with_dimension(mut self, extent: u32, stride: u64, box_extent: u32, step: u32) -> Self {
        let index = self.dimensions_given;
        self.dimensions_given += 1;
        if index >= MAX_RANK {
            return self.with(LAST_DIMENSION, 0, MAX_RANK as u64);
        }
        self.with(LAST_DIMENSION, 0, index as u64)
            .with(EXTENT, index, extent.into())
            .with(BOX_EXTENT, index, box_extent.into())
            .with(ELEMENT_STRIDE, index, step.into())
            .with(STRIDE, index.saturating_sub(1), stride)
    }

    /// Sets the swizzle: 0 for none, and 1, 2 or 3 for 32, 64 or 128 bytes.
    #[must_use]
    pub fn with_swizzle(self, mode: u8) -> Self {
        self.with(SWIZZLE, 0, mode.into())
    }

    /// Whether elements outside the tensor read as NaN, and not as zero.
    #[must_use]
    pub fn with_nan_fill(self, fills_with_nan: bool) -> Self {
        self.with(FILL, 0, fills_with_nan.into())
    }

    /// The bytes that a kernel takes, if a GPU would accept the map.
    pub fn to_bytes(&self) -> Result<[u8; Self::BYTES]> {
        self.check().map(|_| self.bytes)
    }

    pub(crate) fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        Self { bytes, dimensions_given: 0 }
    }

    fn with(mut self, field: Field, index: usize, value: u64) -> Self {
        self.bytes[field.offset + index * field.bytes..][..field.bytes]
            .copy_from_slice(&value.to_le_bytes()[..field.bytes]);
        self
    }

    fn get(&self, field: Field, index: usize) -> u64 {
        read_element(&self.bytes[field.offset + index * field.bytes..][..field.bytes])
    }

    pub(crate) fn rank(&self) -> usize {
        self.get(LAST_DIMENSION, 0) as usize + 1
    }

    /// The width of the swizzle pattern, which is one chunk if there is none.
    pub(crate) fn swizzle_bytes(&self) -> u64 {
        CHUNK_BYTES << self.get(SWIZZLE, 0)
    }

    /// What each 16 bits outside the tensor read as. The NaN is one in every format.
    pub(crate) fn fill(&self) -> u16 {
        if self.get(FILL, 0) == 0 { 0 } else { 0x7FF7 }
    }

    /// Returns the type of the elements.
    pub(crate) fn check(&self) -> Result<Type> {
        let name = ELEMENT_TYPES.get(self.get(ELEMENT_TYPE, 0) as usize);
        let plain = self.get(INTERLEAVE, 0) == 0 && self.get(ATOMICITY, 0) == 0;
        let Some(element) =
            name.and_then(|name| Type::parse(name)).filter(|_| plain && self.get(SWIZZLE, 0) <= 3)
        else {
            fail!(Unsupported, "a tensor map's type, interleaving or swizzle is not implemented");
        };
        let rank = self.rank();
        let is_valid = |index| {
            self.get(EXTENT, index) > 0
                && (1..=MAX_BOX_EXTENT).contains(&self.get(BOX_EXTENT, index))
                && (1..=MAX_ELEMENT_STRIDE).contains(&self.get(ELEMENT_STRIDE, index))
        };
        if rank > MAX_RANK || !(0..rank).all(is_valid) {
            fail!(UndefinedBehavior, "a tensor map's rank, extents or steps are out of range");
        }
        let row_bytes = self.get(BOX_EXTENT, 0) * u64::from(element.bytes());
        let strides = (1..rank).map(|index| self.get(STRIDE, index - 1));
        if strides.chain([self.get(ADDRESS, 0), row_bytes]).any(|n| n % CHUNK_BYTES != 0) {
            fail!(Misaligned, "a tensor map's address, strides and rows are multiples of 16 bytes");
        }
        match self.swizzle_bytes() {
            CHUNK_BYTES => Ok(element),
            width if width == row_bytes => Ok(element),
            width if width < row_bytes => {
                fail!(UndefinedBehavior, "a box's rows are wider than its {width}-byte swizzle")
            }
            _ => fail!(Unsupported, "a box whose rows are narrower than its swizzle"),
        }
    }

    /// How many rows the box has along each dimension after the first.
    fn box_rows(&self) -> impl Iterator<Item = (usize, u64)> {
        (1..self.rank()).map(|index| {
            (index, self.get(BOX_EXTENT, index).div_ceil(self.get(ELEMENT_STRIDE, index)))
        })
    }

    pub(crate) fn box_bytes(&self, element: Type) -> u64 {
        let rows: u64 = self.box_rows().map(|(_, count)| count).product();
        rows * self.get(BOX_EXTENT, 0) * u64::from(element.bytes())
    }

    /// Cuts the box at a corner into pieces that each lie within a chunk.
    pub(crate) fn pieces(&self, element: Type, corner: &[i32]) -> Vec<Piece> {
        let element_bytes = i64::from(element.bytes());
        let row_bytes = self.get(BOX_EXTENT, 0) * element_bytes as u64;
        let extent_bytes = self.get(EXTENT, 0) as i64 * element_bytes;
        let mut pieces = Vec::new();
        for row in 0..self.box_bytes(element) / row_bytes {
            let (mut rest, mut start) = (row, Some(self.get(ADDRESS, 0)));
            for (index, count) in self.box_rows() {
                let step = rest % count * self.get(ELEMENT_STRIDE, index);
                let position = step.wrapping_add_signed(corner[index].into());
                let distance = position.wrapping_mul(self.get(STRIDE, index - 1));
                start = start.filter(|_| position < self.get(EXTENT, index));
                (rest, start) = (rest / count, start.map(|start| start.wrapping_add(distance)));
            }
            let mut done = 0;
            while done < row_bytes {
                let position = i64::from(corner[0]) * element_bytes + done as i64;
                let inside = (0..extent_bytes).contains(&position);
                let edge = if inside { extent_bytes - position } else { -position };
                let in_chunk = CHUNK_BYTES - done % CHUNK_BYTES;
                let size = if edge > 0 { in_chunk.min(edge as u64) } else { in_chunk };
                let address = start.filter(|_| inside).map(|at| at.wrapping_add_signed(position));
                pieces.push(Piece { offset: row * row_bytes + done, address, size: size as usize });
                done += size;
            }
        }
        pieces
    }
}

/// Where a shared address lands in a swizzle pattern of the given width, which repeats every eight
/// lines of 128 bytes and starts at line `first_line`.
pub fn swizzle(address: u64, width: u64, first_line: u64) -> u64 {
    let line = (address >> 7).wrapping_sub(first_line);
    address ^ ((line & (width / CHUNK_BYTES - 1)) * CHUNK_BYTES)
}
