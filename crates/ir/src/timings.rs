//! Where the time of a compilation goes.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
struct Row {
    name: &'static str,
    elapsed: Duration,
    runs: u32,
}

/// Elapsed times by name, summed over threads. Clones share them, and the default measures nothing.
#[derive(Clone, Debug, Default)]
pub struct Timings(Option<Arc<Mutex<Vec<Row>>>>);

impl Timings {
    /// Timings that measure if `is_on`.
    pub fn new(is_on: bool) -> Self {
        Self(is_on.then(Arc::default))
    }

    /// Runs `work`, and adds its time to that of `name`.
    #[inline]
    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = self.0.as_ref().map(|rows| (rows, Instant::now()));
        let result = work();
        if let Some((rows, start)) = start {
            add(rows, Row { name, elapsed: start.elapsed(), runs: 1 });
        }
        result
    }
}

fn add(rows: &Mutex<Vec<Row>>, more: Row) {
    let mut rows = rows.lock().unwrap_or_else(PoisonError::into_inner);
    match rows.iter_mut().find(|row| row.name == more.name) {
        Some(row) => (row.elapsed, row.runs) = (row.elapsed + more.elapsed, row.runs + more.runs),
        None => rows.push(more),
    }
}

/// A line for each name, the longest time first.
impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(rows) = &self.0 else { return Ok(()) };
        let mut rows = rows.lock().unwrap_or_else(PoisonError::into_inner).clone();
        rows.sort_by_key(|row| std::cmp::Reverse(row.elapsed));
        rows.iter().try_for_each(|Row { name, elapsed, runs }| {
            write!(f, "\n{name:20} {:10.3} ms {runs:7} x", elapsed.as_secs_f64() * 1e3)
        })
    }
}
