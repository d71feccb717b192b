//! Numbers of any width in a `u64`.

/// The lowest `count` bits, at most all.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    1u64.unbounded_shl(count).wrapping_sub(1)
}

/// The low `width` bits, read as signed.
#[inline]
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
