//! Finds the PTX in what a program hands over as a module.
//!
//! The simulator cannot run machine code. So that ptxas can still see every kernel, a cubin may
//! carry its PTX after its end: the padding of its ELF identification then holds `PTX` and the
//! text's 32-bit offset.

#![expect(unsafe_code, reason = "an image comes as a pointer, without a size")]

use std::ffi::{CStr, c_char};

use crate::status::{Result, Status, require};

const ELF: &[u8] = b"\x7fELF";
const FATBINS: [&[u8]; 2] = [&0xBA55_ED50_u32.to_le_bytes(), &0x4662_43B1_u32.to_le_bytes()];
const IDENTIFICATION_BYTES: usize = 16;

/// Where the text starts, given an image's first bytes.
fn offset_of_text(start: &[u8]) -> Result<usize> {
    let machine_code = |what| {
        Status::NO_BINARY_FOR_GPU.because(format!(
            "the simulator runs PTX, and this is a {what}. Numba needs `ptxc.simulator.numba()`, \
             and kernels that it has cached without that need compiling again"
        ))
    };
    match start {
        [0x7f, b'E', b'L', b'F', _, _, _, _, _, b'P', b'T', b'X', a, b, c, d, ..] => {
            Ok(u32::from_le_bytes([*a, *b, *c, *d]) as usize)
        }
        _ if start.starts_with(ELF) => Err(machine_code("cubin")),
        _ if FATBINS.iter().any(|magic| start.starts_with(magic)) => Err(machine_code("fatbin")),
        _ => Ok(0),
    }
}

pub fn text_of(image: &[u8]) -> Result<String> {
    let text = image.get(offset_of_text(image)?..).ok_or(Status::INVALID_IMAGE)?;
    Ok(String::from_utf8_lossy(text).trim_end_matches('\0').to_owned())
}

/// # Safety
/// `image` is null, or points to a cubin, a fatbin, or text that ends in NUL.
pub unsafe fn text_at(image: *const c_char) -> Result<String> {
    require(!image.is_null())?;
    // SAFETY: both binary formats hold a NUL too, and an ELF file starts with its identification.
    unsafe {
        let mut start = CStr::from_ptr(image).to_bytes();
        if start.starts_with(ELF) {
            start = std::slice::from_raw_parts(image.cast(), IDENTIFICATION_BYTES);
        }
        Ok(CStr::from_ptr(image.add(offset_of_text(start)?)).to_string_lossy().into_owned())
    }
}
