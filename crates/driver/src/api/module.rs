//! Modules, libraries and links. A library is its own module, and a kernel its own function.

use std::collections::HashMap;
use std::ffi::{CString, c_char, c_void};

use ptxc_kernel_metadata::Sm;
use ptxc_simulator::Module;

use super::{Out, offer, put, put_text, slice, string};
use crate::image;
use crate::state::{Driver, Function, Handle, Loaded, with_context, with_driver};
use crate::status::{Result, Status};

/// Each log's `CUjit_option`. The option for its size follows it.
const INFO_LOG: u32 = 3;
const ERROR_LOG: u32 = 5;
const EAGER_LOADING: u32 = 1;

/// The options of a call that compiles. Only the logs matter here.
#[derive(Clone, Copy)]
struct JitOptions<'a> {
    names: &'a [u32],
    values: &'a [*mut c_char],
}

impl JitOptions<'_> {
    const NONE: Self = Self { names: &[], values: &[] };

    /// # Safety
    /// Both arrays have `count` elements, and each log has the size that they give.
    unsafe fn new(count: u32, names: *const u32, values: *const *mut c_char) -> Result<Self> {
        // SAFETY: the caller says so.
        unsafe {
            Ok(Self {
                names: slice(names, count as usize)?,
                values: slice(values, count as usize)?,
            })
        }
    }

    fn log(self, option: u32, text: &str) {
        let value = |option| Some(self.values[self.names.iter().position(|&name| name == option)?]);
        if let Some((buffer, size)) = value(option).zip(value(option + 1)) {
            // SAFETY: `new` was promised this.
            _ = unsafe { put_text(buffer, size.addr() as u32 as usize, text) };
        }
    }
}

impl Driver {
    fn compile(&mut self, ptx: &str) -> Result<Module, String> {
        let (module, chip) =
            (self.gpu.load(&[ptx]).map_err(|e| e.to_string())?, self.settings.arch.sm());
        let mut targets = module.targets().filter_map(|name| name.parse::<Sm>().ok());
        let Some(target) = targets.find(|&target| !target.runs_on(chip)) else {
            drop(targets);
            return Ok(module);
        };
        drop(targets);
        self.gpu.unload(module);
        Err(format!("PTX for {target} does not run on the simulated {chip}; see `--arch`"))
    }

    fn load(
        &mut self,
        out: Out<Handle>,
        ptx: &str,
        context: Option<Handle>,
        options: JitOptions,
    ) -> Result {
        let handle = self.new_handle();
        options.log(INFO_LOG, "");
        options.log(ERROR_LOG, "");
        let module = self.compile(ptx).map_err(|message| {
            options.log(ERROR_LOG, &message);
            Status::INVALID_PTX.because(message)
        })?;
        self.modules.insert(handle, Loaded { module, context, functions: HashMap::new() });
        put(out, handle)
    }

    fn function_named(&mut self, module: Handle, name: String) -> Result<Handle> {
        let fresh = self.new_handle();
        let loaded = self.modules.get_mut(&module).ok_or(Status::INVALID_HANDLE)?;
        loaded.module.kernels().find(|kernel| kernel.name() == name).ok_or(Status::NOT_FOUND)?;
        let c_name = CString::new(name.as_str()).or(Err(Status::NOT_FOUND))?;
        let handle = *loaded.functions.entry(name).or_insert(fresh);
        let function = Function { module, name: c_name, attributes: HashMap::new() };
        self.functions.entry(handle).or_insert(function);
        Ok(handle)
    }
}

fn load_module(module: Out<Handle>, ptx: &str, options: JitOptions) -> Result {
    with_context(|driver, context| driver.load(module, ptx, Some(context), options))
}

fn read_file(path: &str) -> Result<String> {
    let failure = |error| Status::FILE_NOT_FOUND.because(format!("cannot read {path}: {error}"));
    image::text_of(&std::fs::read(path).map_err(failure)?)
}

fn put_variable(address: Out<u64>, size: Out<u64>, module: Handle, name: &str) -> Result {
    let range = with_driver(|driver| Ok(driver.module(module)?.variable(name)))?;
    let range = range.ok_or(Status::NOT_FOUND)?;
    offer(address, range.start);
    offer(size, range.end - range.start);
    Ok(())
}

fn put_kernel_count(count: Out<u32>, module: Handle) -> Result {
    with_driver(|driver| put(count, driver.module(module)?.kernels().count() as u32))
}

fn with_link<T>(link: Handle, work: impl FnOnce(&mut String) -> Result<T>) -> Result<T> {
    with_driver(|driver| work(driver.links.get_mut(&link).ok_or(Status::INVALID_HANDLE)?))
}

fn add_to_link(link: Handle, ptx: &str) -> Result {
    with_link(link, |texts| {
        texts.extend([ptx.trim_start_matches('\u{feff}'), "\n"]);
        Ok(())
    })
}

exports! {
    fn cuModuleLoad(module: Out<Handle>, path: *const c_char) {
        load_module(module, &read_file(&unsafe { string(path) }?)?, JitOptions::NONE)
    }

    fn cuModuleLoadData(module: Out<Handle>, data: *const c_char) {
        load_module(module, &unsafe { image::text_at(data) }?, JitOptions::NONE)
    }

    fn cuModuleLoadFatBinary(module: Out<Handle>, data: *const c_char) {
        load_module(module, &unsafe { image::text_at(data) }?, JitOptions::NONE)
    }

    fn cuModuleLoadDataEx(
        module: Out<Handle>,
        data: *const c_char,
        count: u32,
        names: *const u32,
        values: *const *mut c_char,
    ) {
        unsafe { load_module(module, &image::text_at(data)?, JitOptions::new(count, names, values)?) }
    }

    fn cuModuleUnload(module: Handle) {
        with_driver(|driver| driver.unload(module))
    }

    fn cuModuleGetFunction(function: Out<Handle>, module: Handle, name: *const c_char) {
        with_driver(|driver| put(function, driver.function_named(module, unsafe { string(name) }?)?))
    }

    fn cuModuleGetFunctionCount(count: Out<u32>, module: Handle) {
        put_kernel_count(count, module)
    }

    fn cuModuleGetGlobal_v2(address: Out<u64>, size: Out<u64>, module: Handle, name: *const c_char) {
        put_variable(address, size, module, &unsafe { string(name) }?)
    }

    fn cuModuleGetLoadingMode(mode: Out<u32>) {
        put(mode, EAGER_LOADING)
    }

    fn cuLibraryLoadData(
        library: Out<Handle>,
        data: *const c_char,
        names: *const u32,
        values: *const *mut c_char,
        count: u32,
    ) {
        let (ptx, options) = unsafe { (image::text_at(data)?, JitOptions::new(count, names, values)?) };
        with_driver(|driver| driver.load(library, &ptx, None, options))
    }

    fn cuLibraryLoadFromFile(
        library: Out<Handle>,
        path: *const c_char,
        names: *const u32,
        values: *const *mut c_char,
        count: u32,
    ) {
        let (ptx, options) = unsafe { (read_file(&string(path)?)?, JitOptions::new(count, names, values)?) };
        with_driver(|driver| driver.load(library, &ptx, None, options))
    }

    fn cuLibraryUnload(library: Handle) {
        with_driver(|driver| driver.unload(library))
    }

    fn cuLibraryGetKernel(kernel: Out<Handle>, library: Handle, name: *const c_char) {
        with_driver(|driver| put(kernel, driver.function_named(library, unsafe { string(name) }?)?))
    }

    fn cuLibraryGetKernelCount(count: Out<u32>, library: Handle) {
        put_kernel_count(count, library)
    }

    fn cuLibraryGetModule(module: Out<Handle>, library: Handle) {
        with_driver(|driver| driver.module(library).and_then(|_| put(module, library)))
    }

    fn cuLibraryGetGlobal(address: Out<u64>, size: Out<u64>, library: Handle, name: *const c_char) {
        put_variable(address, size, library, &unsafe { string(name) }?)
    }

    // What a link gives in the place of a cubin is its texts, one after another.
    fn cuLinkCreate_v2(count: u32, names: *const u32, values: *const *mut c_char, link: Out<Handle>) {
        let options = unsafe { JitOptions::new(count, names, values) }?;
        options.log(INFO_LOG, "");
        options.log(ERROR_LOG, "");
        with_context(|driver, _| {
            let handle = driver.new_handle();
            put(link, handle).map(|()| _ = driver.links.insert(handle, String::new()))
        })
    }

    fn cuLinkAddData_v2(link: Handle, _kind: u32, data: *const u8, size: usize) {
        add_to_link(link, &image::text_of(unsafe { slice(data, size) }?)?)
    }

    fn cuLinkAddFile_v2(link: Handle, _kind: u32, path: *const c_char) {
        add_to_link(link, &read_file(&unsafe { string(path) }?)?)
    }

    fn cuLinkComplete(link: Handle, data: Out<*const c_void>, size: Out<usize>) {
        let ptx = with_link(link, |texts| Ok(texts.clone()))?;
        with_driver(|driver| {
            let module = driver.compile(&ptx).map_err(|message| Status::INVALID_PTX.because(message))?;
            driver.gpu.unload(module);
            Ok(())
        })?;
        with_link(link, |texts| {
            texts.push('\0');
            offer(size, texts.len());
            put(data, texts.as_ptr().cast())
        })
    }

    fn cuLinkDestroy(link: Handle) {
        with_driver(|driver| driver.links.remove(&link).map(drop).ok_or(Status::INVALID_HANDLE.into()))
    }
}
