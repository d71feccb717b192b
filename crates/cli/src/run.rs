//! `ptxc run`: runs a case folder on the simulator or on a GPU.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use ptxc_driver::Checks;
use ptxc_simulator::{Case, Device, Launch, Options, Report, Simulator};
use ptxc_toolchain::{Gpu, GpuError, GpuLaunch};

#[derive(Args)]
pub struct Arguments {
    /// A folder with a case.json
    #[arg(value_name = "CASE_DIR")]
    case: PathBuf,
    /// The PTX to run [default: the case's opt.ll, or else its raw.ll files, compiled]
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
    /// Run on the first GPU, through the CUDA driver, and not on the simulator
    #[arg(long, conflicts_with_all = ["races", "schedule", "fuse"])]
    gpu: bool,
    /// Print the median time of each launch on the GPU
    #[arg(long, requires = "gpu")]
    time: bool,
    #[command(flatten)]
    checks: Checks,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let case = Case::load(&arguments.case)?;
    ensure!(case.is_runnable(), "{} has no launches to run", arguments.case.display());
    let ptx = match &arguments.ptx {
        Some(path) => {
            let bytes =
                fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            String::from_utf8_lossy(&bytes).into_owned()
        }
        None => crate::compile::with_defaults(
            &ir_files(&arguments.case)?,
            case.target(),
            case.ptx_version(),
        )?,
    };
    let report = if arguments.gpu {
        case.run(&mut GpuDevice { gpu: Gpu::load(&ptx)?, times: None })?
    } else {
        simulate(&case, &ptx, &arguments.checks.options())?
    };
    ensure!(report.passed(), "{report}");
    if arguments.time { print_times(&case, &ptx) } else { Ok(()) }
}

fn ir_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let optimised = folder.join("opt.ll");
    if optimised.exists() {
        return Ok(vec![optimised]);
    }
    let names = std::iter::once("raw.ll".to_owned()).chain((1..).map(|n| format!("raw.{n}.ll")));
    let files: Vec<_> =
        names.map(|name| folder.join(name)).take_while(|path| path.exists()).collect();
    ensure!(!files.is_empty(), "{} has neither opt.ll nor raw.ll; give --ptx", folder.display());
    Ok(files)
}

fn simulate(case: &Case, ptx: &str, options: &Options) -> Result<Report> {
    let mut simulator = Simulator::with_options(ptx, options)?;
    let report = case.run(&mut simulator);
    // A closed pipe must not hide the verdict.
    _ = io::stdout().write_all(simulator.printed().as_bytes());
    Ok(report?)
}

/// Runs the case again, on a module of its own, since repeated launches may change its variables.
fn print_times(case: &Case, ptx: &str) -> Result<()> {
    let mut device = GpuDevice { gpu: Gpu::load(ptx)?, times: Some(Vec::new()) };
    _ = case.run(&mut device)?;
    for (kernel, microseconds) in device.times.into_iter().flatten() {
        writeln!(io::stdout(), "{kernel}\t{microseconds:.1} us")?;
    }
    Ok(())
}

struct GpuDevice {
    gpu: Gpu,
    /// Each launch's kernel and median time in microseconds, if launches are timed.
    times: Option<Vec<(String, f64)>>,
}

impl Device for GpuDevice {
    type Error = GpuError;

    fn upload(&mut self, bytes: &[u8]) -> Result<u64, GpuError> {
        self.gpu.upload(bytes)
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), GpuError> {
        let launch = GpuLaunch {
            kernel: launch.kernel(),
            grid: launch.grid(),
            block: launch.block(),
            cluster: launch.cluster(),
            shared_bytes: launch.shared_bytes(),
            arguments: launch.arguments().collect(),
        };
        let Some(times) = &mut self.times else { return self.gpu.launch(&launch).map(drop) };
        times.push((launch.kernel.to_owned(), self.gpu.median_time(&launch)?.as_secs_f64() * 1e6));
        Ok(())
    }

    fn download(&mut self, address: u64, size: usize) -> Result<Vec<u8>, GpuError> {
        self.gpu.download(address, size)
    }
}
