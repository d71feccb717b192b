//! The one device, and what it says of itself.

use std::ffi::c_char;

use ptxc_kernel_metadata::Limits;

use super::{Out, put, put_text};
use crate::settings::Chip;
use crate::state::{Driver, with_driver};
use crate::status::{Result, Status};

/// Few, so that a grid that is sized to fill the GPU stays small.
pub const MULTIPROCESSORS: u32 = 4;
/// What a kernel may use without opting in to more.
pub const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
const LAST_ATTRIBUTE: u32 = 143;
const UUID: [u8; 16] = *b"ptxc simulator 0";

pub fn with_device<T>(device: i32, work: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
    with_driver(
        |driver| if device == 0 { work(driver) } else { Err(Status::INVALID_DEVICE.into()) },
    )
}

fn attribute(chip: Chip, attribute: u32) -> Option<u32> {
    let (limits, number) = (chip.limits, u32::from(chip.sm().number()));
    Some(match attribute {
        1..=3 => Limits::THREADS_PER_BLOCK, // threads in a block, and along x and y
        4 => 64,                            // threads along z
        5 | 11 => i32::MAX as u32,          // blocks along x; pitch
        6 | 7 => 65535,                     // blocks along y and z
        8 => DEFAULT_SHARED_BYTES,
        9 => 64 << 10, // constant memory
        10 => Limits::WARP_SIZE,
        12 | 82 => limits.registers_per_sm(),
        13 | 36 => 1_000_000, // clock rates, in kHz
        14 | 51 => 512,       // texture alignments
        16 => MULTIPROCESSORS,
        37 => 256,     // memory bus width
        38 => 4 << 20, // L2 cache
        39 => limits.threads_per_sm(),
        75 => number / 10,
        76 => number % 10,
        81 => limits.shared_memory_per_sm(),
        97 => limits.shared_memory_per_block(),
        106 => limits.blocks_per_sm(),
        111 => limits.shared_memory_taken_by(0), // reserved
        120 | 127 => chip.has_clusters().into(), // clusters; tensor maps
        // Mapped, managed, registered and virtual memory, priorities, cooperative launches.
        19 | 41 | 78 | 83 | 89 | 91 | 95 | 99 | 102 => 1,
        0..=LAST_ATTRIBUTE => 0,
        _ => return None,
    })
}

exports! {
    fn cuDeviceGetCount(count: Out<i32>) {
        with_driver(|_| put(count, 1))
    }

    fn cuDeviceGet(device: Out<i32>, ordinal: i32) {
        with_device(ordinal, |_| put(device, 0))
    }

    fn cuDeviceGetName(name: *mut c_char, size: i32, device: i32) {
        let sm = with_device(device, |driver| Ok(driver.settings.arch.sm()))?;
        unsafe { put_text(name, size.max(0) as usize, &format!("ptxc simulator ({sm})")) }
    }

    fn cuDeviceGetPCIBusId(id: *mut c_char, size: i32, device: i32) {
        with_device(device, |_| unsafe { put_text(id, size.max(0) as usize, "0000:00:00.0") })
    }

    fn cuDeviceGetUuid(uuid: Out<[u8; 16]>, device: i32) {
        with_device(device, |_| put(uuid, UUID))
    }

    fn cuDeviceGetUuid_v2(uuid: Out<[u8; 16]>, device: i32) {
        with_device(device, |_| put(uuid, UUID))
    }

    fn cuDeviceTotalMem_v2(bytes: Out<u64>, device: i32) {
        with_device(device, |driver| put(bytes, driver.settings.memory_bytes()))
    }

    fn cuDeviceGetAttribute(value: Out<u32>, which: u32, device: i32) {
        with_device(device, |driver| {
            put(value, attribute(driver.settings.arch, which).ok_or(Status::INVALID_VALUE)?)
        })
    }

    fn cuDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, device: i32) {
        let number = with_device(device, |driver| Ok(i32::from(driver.settings.arch.sm().number())))?;
        put(major, number / 10).and(put(minor, number % 10))
    }

    fn cuDeviceCanAccessPeer(can: Out<i32>, device: i32, peer: i32) {
        with_device(device | peer, |_| put(can, 0))
    }
}
