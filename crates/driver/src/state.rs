//! Everything that the driver keeps between calls.
//!
//! Work is done within the call that asks for it, so streams and events only need to exist.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use ptxc_simulator::{Gpu, Kernel, Module};

use crate::api::VirtualMemory;
use crate::settings::Settings;
use crate::status::{Result, Status};

/// A context, module, function, stream, event or link. No number is used twice.
pub type Handle = usize;

/// Below this are the null, legacy and per-thread streams.
const FIRST_HANDLE: Handle = 0x1000;
pub const PRIMARY_CONTEXT: Handle = FIRST_HANDLE;

#[derive(Clone, Copy, PartialEq)]
pub enum MemoryKind {
    Device,
    Managed,
    Pinned,
    Registered,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub kind: MemoryKind,
    pub context: Handle,
    pub id: Handle,
    pub flags: u32,
}

#[derive(Default)]
pub struct Context {
    pub flags: u32,
    pub limits: HashMap<u32, usize>,
}

pub struct Loaded {
    pub module: Module,
    /// None for a library, which outlives contexts.
    pub context: Option<Handle>,
    pub functions: HashMap<String, Handle>,
}

pub struct Function {
    pub module: Handle,
    pub name: CString,
    /// The attributes that have been set.
    pub attributes: HashMap<u32, i32>,
}

pub struct Stream {
    pub context: Handle,
    pub flags: u32,
    pub priority: i32,
}

pub struct Event {
    pub is_timed: bool,
    pub recorded: Option<Instant>,
}

pub struct Driver {
    pub settings: &'static Settings,
    pub gpu: Gpu,
    pub contexts: HashMap<Handle, Context>,
    pub primary_users: usize,
    pub primary_flags: u32,
    pub allocations: BTreeMap<u64, Allocation>,
    pub virtual_memory: VirtualMemory,
    pub modules: HashMap<Handle, Loaded>,
    pub functions: HashMap<Handle, Function>,
    pub streams: HashMap<Handle, Stream>,
    pub events: HashMap<Handle, Event>,
    /// The PTX of each link so far.
    pub links: HashMap<Handle, String>,
    last_handle: Handle,
}

static DRIVER: Mutex<Option<Driver>> = Mutex::new(None);
static SETTINGS: OnceLock<Settings> = OnceLock::new();
/// The process that called `cuInit`, or zero.
static PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static CONTEXT_STACK: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

/// As with NVIDIA's driver, nothing works in a process that was forked after `cuInit`.
fn lock() -> Result<MutexGuard<'static, Option<Driver>>> {
    if ![0, process::id()].contains(&PROCESS.load(Ordering::Relaxed)) {
        return Err(Status::NOT_INITIALIZED.into());
    }
    Ok(DRIVER.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The settings: those of the environment, and then `flags`. The first call fixes them.
pub fn configure(flags: &str) -> Result<&'static Settings> {
    let wanted = Settings::from_environment(flags).map_err(|e| Status::INVALID_VALUE.because(e))?;
    let settings = SETTINGS.get_or_init(|| wanted.clone());
    if !flags.is_empty() && settings.to_flags() != wanted.to_flags() {
        let message = format!("the simulator is already running, with {}", settings.to_flags());
        return Err(Status::INVALID_VALUE.because(message));
    }
    Ok(settings)
}

pub fn initialise() -> Result {
    let mut driver = lock()?;
    if driver.is_some() {
        return Ok(());
    }
    let visible = std::env::var("CUDA_VISIBLE_DEVICES");
    if visible.is_ok_and(|devices| devices.is_empty() || devices.starts_with('-')) {
        return Err(Status::NO_DEVICE.into());
    }
    let settings = configure("")?;
    PROCESS.store(process::id(), Ordering::Relaxed);
    *driver = Some(Driver {
        gpu: Gpu::new(&settings.options()),
        settings,
        contexts: HashMap::new(),
        primary_users: 0,
        primary_flags: 0,
        allocations: BTreeMap::new(),
        virtual_memory: VirtualMemory::default(),
        modules: HashMap::new(),
        functions: HashMap::new(),
        streams: HashMap::new(),
        events: HashMap::new(),
        links: HashMap::new(),
        last_handle: FIRST_HANDLE,
    });
    Ok(())
}

pub fn with_driver<T>(work: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
    work(lock()?.as_mut().ok_or(Status::NOT_INITIALIZED)?)
}

/// For the calls that need a current context.
pub fn with_context<T>(work: impl FnOnce(&mut Driver, Handle) -> Result<T>) -> Result<T> {
    with_driver(|driver| {
        let context = driver.current_context()?;
        work(driver, context)
    })
}

pub fn with_stack<T>(work: impl FnOnce(&mut Vec<Handle>) -> T) -> Result<T> {
    let outcome = CONTEXT_STACK.try_with(|stack| work(&mut stack.borrow_mut()));
    outcome.or(Err(Status::INVALID_CONTEXT.into()))
}

impl Driver {
    pub fn new_handle(&mut self) -> Handle {
        self.last_handle += 16;
        self.last_handle
    }

    pub fn current_context(&self) -> Result<Handle> {
        match with_stack(|stack| stack.last().copied())? {
            Some(context) if self.contexts.contains_key(&context) => Ok(context),
            Some(_) => Err(Status::CONTEXT_IS_DESTROYED.into()),
            None => Err(Status::INVALID_CONTEXT.into()),
        }
    }

    /// The context that work on a stream belongs to.
    pub fn context_of(&self, stream: Handle) -> Result<Handle> {
        if stream < FIRST_HANDLE {
            return self.current_context();
        }
        Ok(self.streams.get(&stream).ok_or(Status::INVALID_HANDLE)?.context)
    }

    /// Frees all that a context holds.
    pub fn empty_context(&mut self, context: Handle) {
        let owned = self.allocations.extract_if(.., |_, allocation| allocation.context == context);
        owned.for_each(|(address, _)| _ = self.gpu.free(address));
        self.streams.retain(|_, stream| stream.context != context);
        let owned = self.modules.iter().filter(|(_, loaded)| loaded.context == Some(context));
        for module in owned.map(|(&handle, _)| handle).collect::<Vec<_>>() {
            _ = self.unload(module);
        }
    }

    pub fn unload(&mut self, module: Handle) -> Result {
        let loaded = self.modules.remove(&module).ok_or(Status::INVALID_HANDLE)?;
        loaded.functions.values().for_each(|function| _ = self.functions.remove(function));
        self.gpu.unload(loaded.module);
        Ok(())
    }

    pub fn module(&self, module: Handle) -> Result<&Module> {
        Ok(&self.modules.get(&module).ok_or(Status::INVALID_HANDLE)?.module)
    }

    pub fn function(&self, function: Handle) -> Result<(&Function, Kernel<'_>)> {
        let function = self.functions.get(&function).ok_or(Status::INVALID_HANDLE)?;
        let mut kernels = self.module(function.module)?.kernels();
        let kernel = kernels.find(|kernel| kernel.name().as_bytes() == function.name.as_bytes());
        Ok((function, kernel.ok_or(Status::INVALID_HANDLE)?))
    }
}
