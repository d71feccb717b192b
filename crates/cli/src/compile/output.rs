//! Writes the result so that a failure leaves what was there.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces a file whole, through any symbolic link. Devices and pipes are written in place.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    let is_dangling_link = old.is_none() && path.is_symlink();
    if path.starts_with("/dev")
        || is_dangling_link
        || old.as_ref().is_some_and(|old| !old.is_file())
    {
        return fs::write(path, contents);
    }
    let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let create = |path: &Path| fs::File::create_new(path);
    let mut new = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    new.as_file_mut().write_all(contents)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// Whether both paths lead to one regular file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}
