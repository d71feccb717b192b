//! What `.file` and `.loc` say about where each PTX line came from.

use rustc_hash::FxHashMap;

/// A linked text's index, and the number that its `.file` directive gives.
pub type FileId = (usize, u32);

#[derive(Default)]
pub struct Sources {
    files: FxHashMap<FileId, String>,
    /// From each PTX line on, a file and a line in it. Line 0 is no position.
    positions: Vec<(u32, FileId, u32)>,
}

impl Sources {
    pub fn name_file(&mut self, file: FileId, name: &str) {
        self.files.insert(file, name.to_owned());
    }

    pub fn mark(&mut self, ptx_line: u32, file: FileId, line: u32) {
        self.positions.push((ptx_line, file, line));
    }

    /// Returns `file:line`.
    pub fn find(&self, ptx_line: u32) -> Option<String> {
        let index = self.positions.partition_point(|&(start, ..)| start <= ptx_line);
        let (_, file, line) = self.positions[index.checked_sub(1)?];
        self.files.get(&file).filter(|_| line > 0).map(|name| format!("{name}:{line}"))
    }
}
