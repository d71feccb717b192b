//! The table, a file to a topic.
//!
//! A row has a [pattern](crate::pattern) of names, a signature and a PTX
//! [template](crate::template). rustfmt is kept off the rows, which it would spread over many lines.

mod arithmetic;
mod barrier;
mod cluster;
mod conversion;
mod copy;
mod fragment;
mod matrix;
mod memory;
mod newer;
mod tensor_memory;
mod texture;
mod thread;
mod vocabulary;
mod warp;

use crate::row::Family;

pub(crate) fn families() -> impl Iterator<Item = &'static Family> {
    FAMILIES.iter().chain(NEWER)
}

/// What LLVM has added since release 22.
pub(crate) static NEWER: &[Family] = &[newer::NEWER];

/// Lookup goes through these in order, so the most used come first.
static FAMILIES: &[Family] = &[
    thread::SPECIAL_REGISTERS,
    barrier::BARRIERS,
    warp::WARP,
    arithmetic::FLOAT,
    arithmetic::HALF,
    arithmetic::INTEGER,
    conversion::CONVERSIONS,
    conversion::NARROW_FLOATS,
    thread::CONTROL,
    memory::ATOMICS,
    memory::LOADS_AND_ADDRESSES,
    memory::CACHES,
    barrier::FENCES,
    barrier::MEMORY_BARRIERS,
    cluster::CLUSTERS,
    copy::COPIES,
    copy::TENSOR_COPIES,
    copy::TENSOR_MAPS,
    matrix::TRANSFERS,
    matrix::MULTIPLICATIONS,
    tensor_memory::TENSOR_MEMORY,
    texture::TEXTURES,
    texture::SURFACES,
];
