//! Keeps lazily added modules between programs.
//!
//! libNVVM's callers add libdevice to every program, and reading it takes longer than compiling a
//! small kernel. The interface has no object that outlives a program, so the process keeps it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use ptxc::{Error, Library};

const KEPT: usize = 4;

struct Entry {
    name: String,
    bytes: Vec<u8>,
    library: Library,
}

static RECENT: Mutex<VecDeque<Arc<Entry>>> = Mutex::new(VecDeque::new());

/// The library with exactly this name and these bytes.
pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Library, Error> {
    let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let entries = recent().clone();
    let known = entries.into_iter().find(|entry| entry.name == name && entry.bytes == bytes);
    let entry = match known {
        Some(entry) => entry,
        None => {
            let library = Library::new(name, bytes)?;
            Arc::new(Entry { name: name.to_owned(), bytes: bytes.to_owned(), library })
        }
    };
    let mut recent = recent();
    recent.retain(|other| !Arc::ptr_eq(other, &entry));
    recent.truncate(KEPT - 1);
    recent.push_front(entry.clone());
    Ok(entry.library.clone())
}
