//! Reads what `ptxas --verbose` prints.

use std::fmt;

/// How serious a message of ptxas is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Severity {
    Warning,
    Error,
}

/// One message of ptxas.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stopped the assembly.
    pub severity: Severity,
    /// The line of the PTX that it is about, counted from 1.
    pub line: Option<u32>,
    /// ptxas's words.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "PTX line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// What a kernel needs of the hardware. In relocatable code, linking can add to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelResources {
    /// The kernel's name in the PTX.
    pub name: String,
    /// 32-bit registers for each thread.
    pub registers: u32,
    /// Local memory for each thread.
    pub stack_bytes: u32,
    /// Bytes that the code stores because registers ran out.
    pub spill_store_bytes: u32,
    /// Bytes that it loads back.
    pub spill_load_bytes: u32,
    /// Static shared memory for each block.
    pub shared_bytes: u32,
    /// Named barriers.
    pub barriers: u32,
    /// The functions that it may call and that have a frame, each with its bytes of stack.
    /// ptxas does not list them for relocatable code.
    pub callee_frames: Vec<(String, u32)>,
}

impl KernelResources {
    /// Takes the figures from a line such as `Used 6 registers, used 1 barriers, 400 bytes smem`.
    fn record(&mut self, figures: &str) {
        for figure in figures.split(',') {
            let figure = figure.trim_start_matches(|c: char| !c.is_ascii_digit());
            let Some((amount, unit)) = figure.split_once(' ') else { continue };
            let field = match unit {
                "registers" => &mut self.registers,
                "barriers" => &mut self.barriers,
                "bytes stack frame" | "bytes cumulative stack size" => &mut self.stack_bytes,
                "bytes spill stores" => &mut self.spill_store_bytes,
                "bytes spill loads" => &mut self.spill_load_bytes,
                "bytes smem" => &mut self.shared_bytes,
                _ => continue,
            };
            *field = amount.parse().unwrap_or(*field);
        }
    }
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) kernels: Vec<KernelResources>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The function that figures describe, if it is not the last kernel.
    callee: Option<String>,
}

impl Log {
    pub(crate) fn parse(text: &str) -> Self {
        let mut log = Self::default();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match line.strip_prefix("ptxas").and_then(|line| line.split_once(": ")) {
                Some((origin, message)) => log.message(origin.trim(), message.trim()),
                None if line.contains("bytes stack frame") => log.figures(line),
                None => log.diagnose(Severity::Warning, "", line.trim()),
            }
        }
        log.kernels.sort_by(|a, b| a.name.cmp(&b.name));
        log
    }

    /// `origin` is `info`, or like `module.ptx, line 6; warning`.
    fn message(&mut self, origin: &str, message: &str) {
        if origin.ends_with("error") || origin.ends_with("fatal") {
            if message != "Ptx assembly aborted due to errors" {
                self.diagnose(Severity::Error, origin, message);
            }
        } else if origin != "info" || message.contains("Performance Loss") {
            self.diagnose(Severity::Warning, origin, message);
        } else if let Some(quoted) = message.strip_prefix("Compiling entry function '") {
            let name = quoted.split('\'').next().unwrap_or(quoted).to_owned();
            self.kernels.push(KernelResources { name, ..KernelResources::default() });
        } else if let Some(name) = message.strip_prefix("Function properties for ") {
            let is_kernel = self.kernels.last().is_some_and(|kernel| kernel.name == name);
            self.callee = (!is_kernel).then(|| name.to_owned());
        } else if message.starts_with("Used ") {
            self.figures(message);
        }
    }

    fn figures(&mut self, figures: &str) {
        let Some(kernel) = self.kernels.last_mut() else { return };
        let Some(name) = &self.callee else { return kernel.record(figures) };
        let mut callee = KernelResources::default();
        callee.record(figures);
        if callee.stack_bytes > 0 {
            kernel.callee_frames.push((name.clone(), callee.stack_bytes));
        }
    }

    fn diagnose(&mut self, severity: Severity, origin: &str, message: &str) {
        let line = origin.split_once(", line ").and_then(|(_, rest)| rest.split(';').next());
        let line = line.and_then(|digits| digits.parse().ok());
        self.diagnostics.push(Diagnostic { severity, line, message: message.to_owned() });
    }
}
