//! Reads the text of LLVM 7 to 23 and of libNVVM's users, and the bitcode of LLVM 7 to 22 and of
//! libdevice, into a [`Module`].
//!
//! This crate is internal to ptxc: its interface changes between releases.
//!
//! Old spellings end here. Typed pointers, constant expressions, `!nvvm.annotations` and retired
//! intrinsics all become what [`ptxc_ir`] has, so that no later stage knows them.
//!
//! ```
//! let text = "define ptx_kernel void @k(i32* %p) {\n store i32 1, i32* %p\n ret void\n}";
//! let (module, warnings) = ptxc_llvm_reader::read("k.ll", text.as_bytes())?;
//! assert_eq!((module.definitions().count(), warnings.len()), (1, 0));
//!
//! let error = ptxc_llvm_reader::read("k.ll", text.replace("%p\n", "%q\n").as_bytes()).unwrap_err();
//! assert_eq!(error.to_string(), "k.ll:2:20: `%q` is never defined");
//! # Ok::<(), ptxc_llvm_reader::Error>(())
//! ```

mod bitcode;
mod budget;
mod error;
mod format;
mod lazy;
mod lower;
mod text;

pub use error::Error;
pub use lazy::LazyModule;
use ptxc_ir::{Diagnostic, Module, Refusal, Source, Workers};

/// How much of the debug information is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Lines and inlined calls.
    Lines,
    /// Everything if a compile unit describes variables, and else lines.
    VariablesIfAny,
    /// All that there is.
    Everything,
}

/// Reads one module, with the warnings that it draws. `name` is what messages call the input.
///
/// Names and the types written beside operands are checked here. Whether instructions are well
/// formed is left to [`ptxc_ir::verify`], which must run before the module is compiled.
pub fn read(name: &str, bytes: &[u8]) -> Result<(Module, Vec<Diagnostic>), Error> {
    read_with(name, bytes, Detail::Lines, Workers::default())
}

/// Like [`read`], and shares out the functions of a large text, with the same result.
pub fn read_with(
    name: &str,
    bytes: &[u8],
    detail: Detail,
    workers: Workers,
) -> Result<(Module, Vec<Diagnostic>), Error> {
    let length = u32::try_from(bytes.len()).ok().filter(|&length| length < u32::MAX);
    let length = length.ok_or_else(|| {
        Error::whole(name, Refusal::limit("the input is past the limit of 4 GiB"))
    })?;
    if let Some(message) = format::refusal(bytes) {
        return Err(Error::whole(name, message));
    }
    let parsed = if bitcode::is_bitcode(bytes) {
        bitcode::parse(bytes, detail)
    } else {
        text::parse(bytes, detail, workers)
    };
    let (mut module, warnings) = parsed.map_err(|fault| Error::new(name, bytes, fault.into()))?;
    module.context.sources.push(Source { name: name.to_owned(), length });
    Ok((module, warnings))
}
