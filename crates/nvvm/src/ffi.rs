//! The C functions. `include/nvvm.h` says what each asks of its caller.
#![expect(unsafe_code, reason = "a foreign interface")]

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::{ptr, slice};

use crate::{IR_VERSION, LLVM_VERSION, Program, Status, VERSION, options};

/// What an `nvvmProgram` points to. The lock lets threads share one.
type Handle = Mutex<Program>;

/// Runs `call` on a program. A panic would be a bug in ptxc, and must not unwind into C.
fn with_program(handle: Option<&Handle>, call: impl FnOnce(&mut Program) -> Status) -> Status {
    let Some(handle) = handle else { return Status::InvalidProgram };
    let program = &mut handle.lock().unwrap_or_else(PoisonError::into_inner);
    catch_unwind(AssertUnwindSafe(|| call(program))).unwrap_or_else(|_| {
        program.conclude(Err((Status::Compilation, "error: internal fault in ptxc\n".into())))
    })
}

/// # Safety
/// `text` is null or a C string that outlives the result.
unsafe fn string<'a>(text: *const c_char) -> Cow<'a, str> {
    if text.is_null() { "".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
}

/// # Safety
/// `words` is null or points to `count` C strings.
unsafe fn with_options(
    handle: Option<&Handle>,
    count: c_int,
    words: *const *const c_char,
    call: impl FnOnce(&mut Program, &[Cow<str>]) -> Status,
) -> Status {
    with_program(handle, |program| match usize::try_from(count) {
        Ok(count) if count == 0 || !words.is_null() => call(
            program,
            &(0..count).map(|index| unsafe { string(*words.add(index)) }).collect::<Vec<_>>(),
        ),
        _ => Status::InvalidOption,
    })
}

/// # Safety
/// `bytes` is null or points to `size` bytes, and `name` is null or a C string.
unsafe fn add_module(
    handle: Option<&Handle>,
    bytes: *const u8,
    size: usize,
    name: *const c_char,
    is_lazy: bool,
) -> Status {
    with_program(handle, |program| {
        if bytes.is_null() {
            return Status::InvalidInput;
        }
        unsafe { program.add_module(slice::from_raw_parts(bytes, size), &string(name), is_lazy) };
        Status::Success
    })
}

/// # Safety
/// `size` is null or can be written.
unsafe fn give_size(text: &str, size: *mut usize) -> Status {
    if size.is_null() {
        return Status::InvalidInput;
    }
    unsafe { size.write(text.len() + 1) };
    Status::Success
}

/// # Safety
/// `buffer` is null or has room for `text` and a terminator.
unsafe fn give_text(text: &str, buffer: *mut u8) -> Status {
    if buffer.is_null() {
        return Status::InvalidInput;
    }
    unsafe {
        ptr::copy_nonoverlapping(text.as_ptr(), buffer, text.len());
        buffer.add(text.len()).write(0);
    }
    Status::Success
}

/// # Safety
/// Each place is null or can be written.
unsafe fn give_numbers<const N: usize>(numbers: [i32; N], places: [*mut c_int; N]) -> Status {
    for (number, place) in numbers.into_iter().zip(places).filter(|(_, place)| !place.is_null()) {
        unsafe { place.write(number) };
    }
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn nvvmGetErrorString(status: c_int) -> *const c_char {
    Status::NAMES.get(status as usize).unwrap_or(&c"<unknown>").as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmVersion(major: *mut c_int, minor: *mut c_int) -> Status {
    unsafe { give_numbers(VERSION, [major, minor]) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmIRVersion(
    major: *mut c_int,
    minor: *mut c_int,
    debug_major: *mut c_int,
    debug_minor: *mut c_int,
) -> Status {
    unsafe { give_numbers(IR_VERSION, [major, minor, debug_major, debug_minor]) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmLLVMVersion(architecture: *const c_char, major: *mut c_int) -> Status {
    if major.is_null()
        || options::parse(&[format!("-arch={}", unsafe { string(architecture) })]).is_err()
    {
        return Status::InvalidInput;
    }
    unsafe { give_numbers([LLVM_VERSION], [major]) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmCreateProgram(place: *mut Option<Box<Handle>>) -> Status {
    if place.is_null() {
        return Status::InvalidProgram;
    }
    unsafe { place.write(Some(Box::default())) };
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn nvvmDestroyProgram(place: Option<&mut Option<Box<Handle>>>) -> Status {
    place.and_then(Option::take).map_or(Status::InvalidProgram, |_| Status::Success)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmAddModuleToProgram(
    handle: Option<&Handle>,
    bytes: *const u8,
    size: usize,
    name: *const c_char,
) -> Status {
    unsafe { add_module(handle, bytes, size, name, false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmLazyAddModuleToProgram(
    handle: Option<&Handle>,
    bytes: *const u8,
    size: usize,
    name: *const c_char,
) -> Status {
    unsafe { add_module(handle, bytes, size, name, true) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmCompileProgram(
    handle: Option<&Handle>,
    count: c_int,
    words: *const *const c_char,
) -> Status {
    unsafe { with_options(handle, count, words, |program, options| program.compile(options)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmVerifyProgram(
    handle: Option<&Handle>,
    count: c_int,
    words: *const *const c_char,
) -> Status {
    unsafe { with_options(handle, count, words, |program, options| program.verify(options)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmGetCompiledResultSize(
    handle: Option<&Handle>,
    size: *mut usize,
) -> Status {
    with_program(handle, |program| unsafe { give_size(program.ptx(), size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmGetCompiledResult(handle: Option<&Handle>, buffer: *mut u8) -> Status {
    with_program(handle, |program| unsafe { give_text(program.ptx(), buffer) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmGetProgramLogSize(handle: Option<&Handle>, size: *mut usize) -> Status {
    with_program(handle, |program| unsafe { give_size(program.log(), size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmGetProgramLog(handle: Option<&Handle>, buffer: *mut u8) -> Status {
    with_program(handle, |program| unsafe { give_text(program.log(), buffer) })
}
