//! The C functions, under the names and with the layouts of CUDA 12.9's `cuda.h`.
//!
//! Each is unsafe in one way: its pointers must be as NVIDIA's documentation asks.

#![expect(unsafe_code, reason = "this is a C interface")]

/// Exports functions whose bodies return a `Result`, and a `find` that looks them up by name.
macro_rules! exports {
    ($(fn $name:ident($($parameter:ident: $ty:ty),* $(,)?) $body:block)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($parameter: $ty),*) -> $crate::status::Status {
                $crate::status::report(stringify!($name), || $body)
            }
        )*

        pub fn find(name: &str) -> Option<*const ()> {
            match name {
                $(stringify!($name) => Some($name as *const ()),)*
                _ => None,
            }
        }
    };
}

mod context;
mod copy;
mod device;
mod function;
mod launch;
mod memory;
mod module;
mod runtime;
mod stream;
mod tensor_map;
mod unsupported;
mod virtual_memory;

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ptr;

pub use virtual_memory::VirtualMemory;

use crate::state;
use crate::status::{self, Result, Status, require};

const VERSION: i32 = 12090;

/// Where `cuGetProcAddress` gives another form than the one that `cuda.h` gives a plain name:
/// the name, the first version, and the form. Later versions come first.
const REVISIONS: [(&str, i32, &str); 9] = [
    ("cuCtxCreate", 12050, "cuCtxCreate_v4"),
    ("cuCtxCreate", 11040, "cuCtxCreate_v3"),
    ("cuGetProcAddress", 12000, "cuGetProcAddress_v2"),
    ("cuGetProcAddress", 0, "cuGetProcAddress"),
    ("cuStreamGetCtx", 12050, "cuStreamGetCtx_v2"),
    ("cuStreamGetCtx", 0, "cuStreamGetCtx"),
    ("cuStreamGetCaptureInfo", 12030, "cuStreamGetCaptureInfo_v3"),
    ("cuCtxGetDevice", 13000, "cuCtxGetDevice_v2"),
    ("cuCtxSynchronize", 13000, "cuCtxSynchronize_v2"),
];

/// Where a function puts a result.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

fn put<T>(out: Out<T>, value: T) -> Result {
    out.ok_or(Status::INVALID_VALUE)?.write(value);
    Ok(())
}

/// For a result that the caller need not ask for.
fn offer<T>(out: Out<T>, value: T) {
    _ = put(out, value);
}

/// # Safety
/// `text` is null, or ends in NUL.
unsafe fn string(text: *const c_char) -> Result<String> {
    require(!text.is_null())?;
    // SAFETY: the caller says so.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `start` is null, or points to `count` elements.
unsafe fn slice<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    require(count == 0 || !start.is_null())?;
    // SAFETY: the caller says so.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } })
}

/// Writes as much of a text as fits, with its NUL.
///
/// # Safety
/// `buffer` is null, or has room for `size` bytes.
unsafe fn put_text(buffer: *mut c_char, size: usize, text: &str) -> Result {
    require(!buffer.is_null() && size > 0)?;
    let length = text.len().min(size - 1);
    // SAFETY: at most `size` bytes are written.
    unsafe {
        buffer.copy_from(text.as_ptr().cast(), length);
        buffer.add(length).write(0);
    }
    Ok(())
}

fn address_of(name: &str, version: i32) -> Option<*const ()> {
    let files = [
        find,
        context::find,
        copy::find,
        device::find,
        function::find,
        launch::find,
        memory::find,
        module::find,
        runtime::find,
        stream::find,
        tensor_map::find,
        unsupported::find,
        virtual_memory::find,
    ];
    let exported = |name: &str| files.iter().find_map(|find| find(name));
    match REVISIONS.iter().find(|&&(plain, since, _)| plain == name && version >= since) {
        Some((.., form)) => exported(form),
        None => exported(&format!("{name}_v2")).or_else(|| exported(name)),
    }
}

/// The message of this thread's latest failure, or null. The Python package adds it to exceptions.
#[unsafe(no_mangle)]
extern "C" fn ptxcSimulatorMessage() -> *const c_char {
    status::latest_message().map_or(ptr::null(), CStr::as_ptr)
}

fn put_or_null(out: Out<*const c_char>, text: Option<&'static CStr>) -> Result {
    put(out, text.map_or(ptr::null(), CStr::as_ptr))?;
    require(text.is_some())
}

exports! {
    // For the Python package.
    fn ptxcSimulatorConfigure(flags: *const c_char) {
        state::configure(&unsafe { string(flags) }?).map(drop)
    }

    fn cuInit(flags: u32) {
        require(flags == 0).and_then(|()| state::initialise())
    }

    fn cuDriverGetVersion(version: Out<i32>) {
        put(version, VERSION)
    }

    fn cuGetErrorName(status: Status, name: Out<*const c_char>) {
        put_or_null(name, status.name())
    }

    fn cuGetErrorString(status: Status, text: Out<*const c_char>) {
        put_or_null(text, status.description())
    }

    fn cuGetProcAddress(name: *const c_char, function: Out<*const ()>, version: i32, _flags: u64) {
        let found = address_of(&unsafe { string(name) }?, version);
        put(function, found.unwrap_or(ptr::null()))?;
        found.map(drop).ok_or(Status::NOT_FOUND.into())
    }

    fn cuGetProcAddress_v2(
        name: *const c_char,
        function: Out<*const ()>,
        version: i32,
        _flags: u64,
        is_missing: Out<u32>,
    ) {
        let found = address_of(&unsafe { string(name) }?, version);
        offer(is_missing, found.is_none().into());
        put(function, found.unwrap_or(ptr::null()))
    }

    // NVIDIA's libraries ask for undocumented tables, and go on without them.
    fn cuGetExportTable(table: Out<*const ()>, _id: usize) {
        put(table, ptr::null()).and(Err(Status::NOT_SUPPORTED.into()))
    }

    // There is no profiler to tell.
    fn cuProfilerStart() {
        Ok(())
    }

    fn cuProfilerStop() {
        Ok(())
    }
}
