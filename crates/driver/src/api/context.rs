//! Contexts. They own resources, but share one memory.

use super::device::with_device;
use super::{Out, offer, put};
use crate::state::{
    Context, Driver, Handle, PRIMARY_CONTEXT, with_context, with_driver, with_stack,
};
use crate::status::{Result, Status, require};

/// The first values of the stack size, the `printf` buffer and the heap.
const LIMITS: [usize; 3] = [1024, 1 << 20, 8 << 20];
const HEAP_LIMIT: u32 = 2;

fn create(context: Out<Handle>, flags: u32, device: i32) -> Result {
    with_device(device, |driver| {
        let handle = driver.new_handle();
        put(context, handle)?;
        driver.contexts.insert(handle, Context { flags, ..Context::default() });
        with_stack(|stack| stack.push(handle))
    })
}

fn check(driver: &Driver, context: Handle) -> Result {
    driver.contexts.get(&context).map(drop).ok_or(Status::INVALID_CONTEXT.into())
}

fn current<T>(work: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
    with_context(|driver, context| work(driver.contexts.entry(context).or_default()))
}

exports! {
    fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: i32) {
        with_device(device, |driver| {
            put(context, PRIMARY_CONTEXT)?;
            driver.primary_users += 1;
            driver.contexts.entry(PRIMARY_CONTEXT).or_default().flags = driver.primary_flags;
            Ok(())
        })
    }

    fn cuDevicePrimaryCtxRelease_v2(device: i32) {
        with_device(device, |driver| {
            driver.primary_users = driver.primary_users.checked_sub(1).ok_or(Status::INVALID_CONTEXT)?;
            if driver.primary_users == 0 {
                driver.empty_context(PRIMARY_CONTEXT);
                driver.contexts.remove(&PRIMARY_CONTEXT);
            }
            Ok(())
        })
    }

    fn cuDevicePrimaryCtxReset_v2(device: i32) {
        with_device(device, |driver| {
            driver.empty_context(PRIMARY_CONTEXT);
            Ok(())
        })
    }

    fn cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32) {
        with_device(device, |driver| {
            driver.primary_flags = flags;
            Ok(())
        })
    }

    fn cuDevicePrimaryCtxGetState(device: i32, flags: Out<u32>, is_active: Out<i32>) {
        with_device(device, |driver| {
            put(flags, driver.primary_flags).and(put(is_active, (driver.primary_users > 0).into()))
        })
    }

    fn cuCtxCreate_v2(context: Out<Handle>, flags: u32, device: i32) {
        create(context, flags, device)
    }

    fn cuCtxCreate_v3(context: Out<Handle>, _affinities: usize, count: i32, flags: u32, device: i32) {
        require(count == 0).and_then(|()| create(context, flags, device))
    }

    fn cuCtxCreate_v4(context: Out<Handle>, _parameters: usize, flags: u32, device: i32) {
        create(context, flags, device)
    }

    fn cuCtxDestroy_v2(context: Handle) {
        with_driver(|driver| {
            if context == PRIMARY_CONTEXT || driver.contexts.remove(&context).is_none() {
                return Err(Status::INVALID_CONTEXT.into());
            }
            driver.empty_context(context);
            with_stack(|stack| _ = stack.pop_if(|top| *top == context))
        })
    }

    fn cuCtxGetCurrent(context: Out<Handle>) {
        with_driver(|_| put(context, with_stack(|stack| stack.last().copied())?.unwrap_or(0)))
    }

    fn cuCtxSetCurrent(context: Handle) {
        with_driver(|driver| if context == 0 { Ok(()) } else { check(driver, context) })?;
        with_stack(|stack| {
            stack.pop();
            stack.extend(Some(context).filter(|&context| context != 0));
        })
    }

    fn cuCtxPushCurrent_v2(context: Handle) {
        with_driver(|driver| check(driver, context))?;
        with_stack(|stack| stack.push(context))
    }

    fn cuCtxPopCurrent_v2(context: Out<Handle>) {
        offer(context, with_driver(|_| with_stack(Vec::pop))?.ok_or(Status::INVALID_CONTEXT)?);
        Ok(())
    }

    fn cuCtxGetDevice(device: Out<i32>) {
        current(|_| put(device, 0))
    }

    fn cuCtxGetFlags(flags: Out<u32>) {
        current(|context| put(flags, context.flags))
    }

    fn cuCtxGetId(context: Handle, id: Out<u64>) {
        with_driver(|driver| {
            let context = if context == 0 { driver.current_context()? } else { context };
            check(driver, context).and_then(|()| put(id, context as u64))
        })
    }

    fn cuCtxGetApiVersion(_context: Handle, version: Out<u32>) {
        with_driver(|_| put(version, 3020))
    }

    fn cuCtxSynchronize() {
        current(|_| Ok(()))
    }

    fn cuCtxGetLimit(value: Out<usize>, limit: u32) {
        let first = LIMITS.get(limit as usize).ok_or(Status::UNSUPPORTED_LIMIT)?;
        current(|context| put(value, *context.limits.get(&limit).unwrap_or(first)))
    }

    fn cuCtxSetLimit(limit: u32, value: usize) {
        let first = *LIMITS.get(limit as usize).ok_or(Status::UNSUPPORTED_LIMIT)?;
        if limit == HEAP_LIMIT && value > first {
            return Err(Status::NOT_SUPPORTED.because("the simulator's heap is 8 MiB"));
        }
        current(|context| {
            context.limits.insert(limit, value);
            Ok(())
        })
    }

    fn cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) {
        offer(least, 0);
        offer(greatest, -5);
        current(|_| Ok(()))
    }

    // There is no cache to configure.
    fn cuCtxSetCacheConfig(_preference: u32) {
        current(|_| Ok(()))
    }
}
