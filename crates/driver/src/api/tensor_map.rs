//! Tensor maps.

use ptxc_simulator::{ErrorKind, TensorMap};

use super::{Out, put, slice};
use crate::status::{Status, require};

/// PTX's number for each `CUtensorMapDataType`.
const ELEMENT_TYPES: [u8; 13] = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12];

exports! {
    fn cuTensorMapEncodeTiled(
        out: Out<[u8; TensorMap::BYTES]>,
        element_type: u32,
        rank: u32,
        address: u64,
        extents: *const u64,
        strides: *const u64,
        box_extents: *const u32,
        steps: *const u32,
        interleave: u32,
        swizzle: u32,
        _promotion: u32,
        fill: u32,
    ) {
        require((1..=5).contains(&rank) && fill <= 1)?;
        let rank = rank as usize;
        let (extents, strides, box_extents, steps) = unsafe {
            (slice(extents, rank)?, slice(strides, rank - 1)?, slice(box_extents, rank)?, slice(steps, rank)?)
        };
        let Some(&element_type) = ELEMENT_TYPES.get(element_type as usize).filter(|_| interleave == 0) else {
            return Err(Status::NOT_SUPPORTED.because("a packed or interleaved tensor"));
        };
        let mut map = TensorMap::new(address, element_type).with_nan_fill(fill == 1);
        for index in 0..rank {
            let extent = extents[index].try_into().or(Err(Status::INVALID_VALUE))?;
            let stride = index.checked_sub(1).map_or(0, |outer| strides[outer]);
            map = map.with_dimension(extent, stride, box_extents[index], steps[index]);
        }
        let bytes = map.with_swizzle(swizzle.try_into().unwrap_or(u8::MAX)).to_bytes();
        put(out, bytes.map_err(|error| match error.kind() {
            ErrorKind::Unsupported => Status::NOT_SUPPORTED.because(error),
            _ => Status::INVALID_VALUE.because(error),
        })?)
    }
}
