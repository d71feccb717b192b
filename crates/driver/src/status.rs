//! `CUresult`, and the message that goes with a failure.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ptxc_simulator::ErrorKind;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(u32);

macro_rules! statuses {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        impl Status {
            $(pub const $name: Self = Self($code);)*

            /// The name and the description, each ending in NUL.
            fn texts(self) -> Option<[&'static str; 2]> {
                match self {
                    Self::SUCCESS => Some(["CUDA_SUCCESS\0", "no error\0"]),
                    $(Self::$name => {
                        Some([concat!("CUDA_ERROR_", stringify!($name), "\0"), concat!($text, "\0")])
                    })*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    INVALID_VALUE = 1, "an argument is not valid";
    OUT_OF_MEMORY = 2, "out of memory";
    NOT_INITIALIZED = 3, "cuInit has not succeeded";
    NO_DEVICE = 100, "no device is visible";
    INVALID_DEVICE = 101, "there is no such device";
    INVALID_IMAGE = 200, "the image is not valid";
    INVALID_CONTEXT = 201, "the context is not valid";
    NO_BINARY_FOR_GPU = 209, "the image holds nothing that this device runs";
    UNSUPPORTED_LIMIT = 215, "the device has no such limit";
    INVALID_PTX = 218, "the PTX is not valid";
    FILE_NOT_FOUND = 301, "the file cannot be read";
    INVALID_HANDLE = 400, "the handle is not valid";
    NOT_FOUND = 500, "there is no symbol of that name";
    ILLEGAL_ADDRESS = 700, "a kernel accessed an illegal address";
    LAUNCH_OUT_OF_RESOURCES = 701, "the launch needs too many resources";
    LAUNCH_TIMEOUT = 702, "the launch did not finish";
    CONTEXT_IS_DESTROYED = 709, "the current context is destroyed";
    ASSERT = 710, "a kernel failed an assertion";
    HOST_MEMORY_ALREADY_REGISTERED = 712, "the memory is registered already";
    HOST_MEMORY_NOT_REGISTERED = 713, "the memory is not registered";
    ILLEGAL_INSTRUCTION = 715, "a kernel reached an illegal instruction";
    MISALIGNED_ADDRESS = 716, "a kernel accessed a misaligned address";
    INVALID_ADDRESS_SPACE = 717, "a kernel used an address in the wrong space";
    INVALID_PC = 718, "a kernel made an invalid call";
    LAUNCH_FAILED = 719, "a kernel faulted";
    COOPERATIVE_LAUNCH_TOO_LARGE = 720, "the blocks cannot all run at once";
    NOT_SUPPORTED = 801, "the simulator does not implement this";
    INVALID_CLUSTER_SIZE = 912, "the cluster size is not valid";
    UNKNOWN = 999, "an internal error of the simulator";
}

impl Status {
    pub const SUCCESS: Self = Self(0);

    pub fn name(self) -> Option<&'static CStr> {
        CStr::from_bytes_with_nul(self.texts()?[0].as_bytes()).ok()
    }

    /// The message of this thread's latest failure, if it had this status; or else a general one.
    pub fn description(self) -> Option<&'static CStr> {
        let latest = LATEST.with_borrow_mut(|latest| match latest {
            Some(latest) if latest.status == self => Some(latest.text()),
            _ => None,
        });
        latest.or_else(|| CStr::from_bytes_with_nul(self.texts()?[1].as_bytes()).ok())
    }

    pub fn because(self, message: impl ToString) -> Failure {
        Failure { status: self, message: Some(message.to_string()) }
    }
}

/// A failure has a message unless callers provoke it in the normal course of things.
pub struct Failure {
    status: Status,
    message: Option<String>,
}

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self { status, message: None }
    }
}

pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Status::INVALID_VALUE.into()) }
}

/// What a GPU would report for a launch that the simulator stopped.
pub fn fault(error: ptxc_simulator::Error) -> Failure {
    let status = match error.kind() {
        ErrorKind::InvalidLaunch => Status::INVALID_VALUE,
        ErrorKind::InvalidPtx => Status::ILLEGAL_INSTRUCTION,
        ErrorKind::Unsupported => Status::NOT_SUPPORTED,
        ErrorKind::OutOfBounds => Status::ILLEGAL_ADDRESS,
        ErrorKind::Misaligned => Status::MISALIGNED_ADDRESS,
        ErrorKind::WrongStateSpace => Status::INVALID_ADDRESS_SPACE,
        ErrorKind::InvalidCall => Status::INVALID_PC,
        ErrorKind::Deadlock | ErrorKind::StepLimit => Status::LAUNCH_TIMEOUT,
        ErrorKind::ResourceLimit => Status::LAUNCH_OUT_OF_RESOURCES,
        ErrorKind::Trap if error.to_string().contains(": assertion `") => Status::ASSERT,
        _ => Status::LAUNCH_FAILED,
    };
    status.because(error)
}

struct Latest {
    status: Status,
    message: String,
    text: Option<&'static CStr>,
}

impl Latest {
    /// Callers may keep the pointer for ever, so a message that is asked for is never freed.
    fn text(&mut self) -> &'static CStr {
        let text = || CString::new(self.message.replace('\0', " ")).unwrap_or_default();
        self.text.get_or_insert_with(|| Box::leak(text().into_boxed_c_str()))
    }
}

thread_local! {
    static LATEST: RefCell<Option<Latest>> = const { RefCell::new(None) };
}

/// The message of this thread's latest failure, if it had one.
pub fn latest_message() -> Option<&'static CStr> {
    LATEST.with_borrow_mut(|latest| latest.as_mut().map(Latest::text))
}

/// Runs the body of a C function. Most callers show only a status, so a message is printed too.
pub fn report(function: &str, body: impl FnOnce() -> Result) -> Status {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let Err(Failure { status, message }) = outcome.unwrap_or(Err(Status::UNKNOWN.into())) else {
        return Status::SUCCESS;
    };
    let message = message.map(|message| format!("{function}: {message}"));
    if let Some(message) = &message {
        _ = writeln!(io::stderr(), "ptxc simulator: {message}");
    }
    // Libraries call the driver from their destructors, when the thread's storage may be gone.
    let latest = message.map(|message| Latest { status, message, text: None });
    _ = LATEST.try_with(|slot| slot.replace(latest));
    status
}
