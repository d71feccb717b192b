//! The C interface of ptxc.
//!
//! `include/ptxc.h`, which is generated from this source, is the interface that releases keep. The
//! Rust items here are internal to ptxc.
#![expect(unsafe_code, reason = "a foreign interface")]

mod compile;
mod options;
mod outcome;
mod settings;

use std::ffi::{CStr, CString, c_char};

pub use settings::apply_setting;

/// The number in the shared library's SONAME. Under one number, releases only add: functions,
/// settings, enumerators, and members at the end of the structs that ptxc hands out one at a time.
pub const PTXC_ABI_VERSION: u32 = 1;

/// The release of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn ptxc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A name in the IR may hold a zero, which C cannot: it is spelled as LLVM does.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\00")).unwrap_or_default()
}

/// # Safety
/// `text` is a C string that outlives the result.
unsafe fn borrow<'a>(text: *const c_char) -> std::borrow::Cow<'a, str> {
    unsafe { CStr::from_ptr(text) }.to_string_lossy()
}

/// # Safety
/// `count` is 0, or `items` points to so many that outlive the result.
unsafe fn slice<'a, T>(items: *const T, count: usize) -> &'a [T] {
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(items, count) } }
}
