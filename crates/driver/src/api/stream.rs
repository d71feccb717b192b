//! Streams and events. All earlier work is always done.

use std::ffi::c_void;
use std::time::Instant;

use super::{Out, offer, put};
use crate::state::{Driver, Event, Handle, Stream, with_context, with_driver};
use crate::status::{Result, Status, require};

const EVENT_DISABLE_TIMING: u32 = 2;

type StreamCallback = unsafe extern "C" fn(Handle, Status, *mut c_void);
type HostFunction = unsafe extern "C" fn(*mut c_void);

fn create(stream: Out<Handle>, flags: u32, priority: i32) -> Result {
    with_context(|driver, context| {
        let handle = driver.new_handle();
        require(flags <= 1).and_then(|()| put(stream, handle))?;
        driver.streams.insert(handle, Stream { context, flags, priority });
        Ok(())
    })
}

fn context_of(stream: Handle) -> Result<Handle> {
    with_driver(|driver| driver.context_of(stream))
}

/// The default streams have zero for every property.
fn property<T: Default>(stream: Handle, get: impl FnOnce(&Stream) -> T) -> Result<T> {
    with_driver(|driver| {
        driver.context_of(stream)?;
        Ok(driver.streams.get(&stream).map(get).unwrap_or_default())
    })
}

fn event(driver: &mut Driver, event: Handle) -> Result<&mut Event> {
    Ok(driver.events.get_mut(&event).ok_or(Status::INVALID_HANDLE)?)
}

fn check_event(handle: Handle) -> Result {
    with_driver(|driver| event(driver, handle).map(drop))
}

fn record(handle: Handle, stream: Handle) -> Result {
    with_driver(|driver| {
        driver.context_of(stream)?;
        event(driver, handle).map(|event| event.recorded = Some(Instant::now()))
    })
}

fn elapsed(milliseconds: Out<f32>, start: Handle, end: Handle) -> Result {
    let time = |handle| {
        with_driver(|driver| {
            let event = event(driver, handle)?;
            Ok(event.recorded.filter(|_| event.is_timed).ok_or(Status::INVALID_HANDLE)?)
        })
    };
    let (start, end) = (time(start)?, time(end)?);
    put(milliseconds, ((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
}

/// No stream is ever being captured.
fn put_capture_status(stream: Handle, status: Out<u32>) -> Result {
    context_of(stream).and_then(|_| put(status, 0))
}

exports! {
    fn cuStreamCreate(stream: Out<Handle>, flags: u32) {
        create(stream, flags, 0)
    }

    fn cuStreamCreateWithPriority(stream: Out<Handle>, flags: u32, priority: i32) {
        create(stream, flags, priority)
    }

    fn cuStreamDestroy_v2(stream: Handle) {
        with_driver(|driver| driver.streams.remove(&stream).map(drop).ok_or(Status::INVALID_HANDLE.into()))
    }

    fn cuStreamSynchronize(stream: Handle) {
        context_of(stream).map(drop)
    }

    fn cuStreamQuery(stream: Handle) {
        context_of(stream).map(drop)
    }

    fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) {
        context_of(stream).and_then(|_| check_event(event))
    }

    fn cuStreamGetCtx(stream: Handle, context: Out<Handle>) {
        put(context, context_of(stream)?)
    }

    fn cuStreamGetCtx_v2(stream: Handle, context: Out<Handle>, green_context: Out<Handle>) {
        offer(context, context_of(stream)?);
        offer(green_context, 0);
        Ok(())
    }

    fn cuStreamGetDevice(stream: Handle, device: Out<i32>) {
        context_of(stream).and_then(|_| put(device, 0))
    }

    fn cuStreamGetId(stream: Handle, id: Out<u64>) {
        context_of(stream).and_then(|_| put(id, stream as u64))
    }

    fn cuStreamGetFlags(stream: Handle, flags: Out<u32>) {
        put(flags, property(stream, |stream| stream.flags)?)
    }

    fn cuStreamGetPriority(stream: Handle, priority: Out<i32>) {
        put(priority, property(stream, |stream| stream.priority)?)
    }

    fn cuStreamIsCapturing(stream: Handle, status: Out<u32>) {
        put_capture_status(stream, status)
    }

    fn cuStreamGetCaptureInfo_v2(stream: Handle, status: Out<u32>) {
        put_capture_status(stream, status)
    }

    fn cuStreamGetCaptureInfo_v3(stream: Handle, status: Out<u32>) {
        put_capture_status(stream, status)
    }

    fn cuStreamAddCallback(stream: Handle, callback: Option<StreamCallback>, data: *mut c_void, flags: u32) {
        let callback = callback.filter(|_| flags == 0).ok_or(Status::INVALID_VALUE)?;
        context_of(stream).map(|_| unsafe { callback(stream, Status::SUCCESS, data) })
    }

    fn cuLaunchHostFunc(stream: Handle, function: Option<HostFunction>, data: *mut c_void) {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        context_of(stream).map(|_| unsafe { function(data) })
    }

    fn cuEventCreate(event: Out<Handle>, flags: u32) {
        with_context(|driver, _| {
            let (handle, is_timed) = (driver.new_handle(), flags & EVENT_DISABLE_TIMING == 0);
            put(event, handle)?;
            driver.events.insert(handle, Event { is_timed, recorded: None });
            Ok(())
        })
    }

    fn cuEventDestroy_v2(event: Handle) {
        with_driver(|driver| driver.events.remove(&event).map(drop).ok_or(Status::INVALID_HANDLE.into()))
    }

    fn cuEventRecord(event: Handle, stream: Handle) {
        record(event, stream)
    }

    fn cuEventRecordWithFlags(event: Handle, stream: Handle, _flags: u32) {
        record(event, stream)
    }

    fn cuEventQuery(event: Handle) {
        check_event(event)
    }

    fn cuEventSynchronize(event: Handle) {
        check_event(event)
    }

    fn cuEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) {
        elapsed(milliseconds, start, end)
    }

    fn cuEventElapsedTime_v2(milliseconds: Out<f32>, start: Handle, end: Handle) {
        elapsed(milliseconds, start, end)
    }
}
