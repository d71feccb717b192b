//! Prints how many million instructions a second each case runs: `speed CASE_DIR FILE.ptx ...`.

use std::error::Error;
use std::time::{Duration, Instant};

use ptxc_simulator::{Case, Device, Launch, Simulator};

/// The best of several runs is taken, since other work on the machine only ever adds time.
const RUNS: usize = 5;

struct Timed {
    simulator: Simulator,
    in_launches: Duration,
}

impl Device for Timed {
    type Error = ptxc_simulator::Error;

    fn upload(&mut self, bytes: &[u8]) -> Result<u64, Self::Error> {
        self.simulator.upload(bytes)
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), Self::Error> {
        let start = Instant::now();
        self.simulator.launch(launch).map(|()| self.in_launches += start.elapsed())
    }

    fn download(&mut self, address: u64, size: usize) -> Result<Vec<u8>, Self::Error> {
        self.simulator.download(address, size)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    for [folder, ptx_file] in arguments.as_chunks().0 {
        let (case, ptx) = (Case::load(folder)?, std::fs::read_to_string(ptx_file)?);
        if !case.is_runnable() {
            continue;
        }
        let (mut best, mut instructions) = (Duration::MAX, 0);
        for _ in 0..RUNS {
            let mut device =
                Timed { simulator: Simulator::new(&ptx)?, in_launches: Duration::ZERO };
            let report = case.run(&mut device)?;
            if !report.passed() {
                return Err(format!("{folder}: {report}").into());
            }
            (best, instructions) = (best.min(device.in_launches), device.simulator.instructions());
        }
        println!("{:.0}\t{instructions}\t{folder}", instructions as f64 / best.as_secs_f64() / 1e6);
    }
    Ok(())
}
