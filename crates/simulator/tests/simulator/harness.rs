//! Wraps a few instructions in a kernel.

use ptxc_simulator::{Error, Launch, Options, Schedule, Simulator};

pub const HEADER: &str = ".version 8.8\n.target sm_100a\n.address_size 64\n";
pub const SCHEDULES: [Schedule; 3] =
    [Schedule::Lockstep, Schedule::Independent, Schedule::Seeded(1)];

/// A kernel `k` with the registers `%p`, `%b`, `%h`, `%r`, `%d` and `%q` (1 to 128 bits). `%t` is
/// the thread's index in the grid, and `%out` points to a word for each thread, which ends up
/// holding the thread's `%d0`.
#[derive(Clone)]
pub struct Kernel {
    pub ptx: String,
    launch: Launch,
    options: Options,
}

impl Kernel {
    pub fn new(body: &str) -> Self {
        Self::with_declarations("", body)
    }

    pub fn with_declarations(declarations: &str, body: &str) -> Self {
        let ptx = format!(
            "{HEADER}{declarations}
            .entry k(.param .u64 out) {{
                .reg .pred %p<4>; .reg .b8 %b<2>; .reg .b16 %h<4>; .reg .b32 %r<16>, %t;
                .reg .b64 %d<8>, %out; .reg .b128 %q<3>;
                mov.u32 %r13, %ctaid.x; mov.u32 %r14, %ntid.x; mov.u32 %t, %tid.x;
                mad.lo.u32 %t, %r13, %r14, %t;
                ld.param.u64 %out, [out];
                {{ {body} }}
                mad.wide.u32 %out, %t, 8, %out;
                st.global.u64 [%out], %d0;
            }}"
        );
        Self {
            ptx,
            launch: Launch::new("k"),
            options: Options::default().with_step_limit(5_000_000),
        }
    }

    pub fn launched(self, change: impl FnOnce(Launch) -> Launch) -> Self {
        Self { launch: change(self.launch), ..self }
    }

    pub fn threads(self, count: u32) -> Self {
        self.launched(|launch| launch.with_block([count, 1, 1]))
    }

    pub fn configured(self, change: impl FnOnce(Options) -> Options) -> Self {
        Self { options: change(self.options), ..self }
    }

    pub fn fused(self) -> Self {
        self.configured(|options| options.with_fusing(true))
    }

    pub fn watched(self) -> Self {
        self.configured(|options| options.with_race_detection(true))
    }

    /// Returns each thread's `%d0`, and what was printed.
    pub fn try_run(&self) -> Result<(Vec<u64>, String), Error> {
        let count = (self.launch.block()[0] * self.launch.grid()[0].min(16)) as usize;
        let mut simulator = Simulator::with_options(&self.ptx, &self.options)?;
        let out = simulator.allocate(&vec![0u64; count])?;
        simulator.launch(&self.launch.clone().with_argument(out))?;
        Ok((simulator.read(out, count)?, simulator.printed().to_owned()))
    }

    pub fn run(&self) -> Vec<u64> {
        self.try_run().unwrap_or_else(|error| panic!("{error}")).0
    }

    /// Checks each thread's `%d0` against a function of its index, under each kind of schedule.
    #[track_caller]
    pub fn expect(&self, expected: impl Fn(u64) -> u64) {
        for schedule in SCHEDULES {
            let options = self.options.clone().with_schedule(schedule);
            let results = Self { options, ..self.clone() }.run();
            let expected: Vec<u64> = (0..results.len() as u64).map(&expected).collect();
            assert_eq!(results, expected, "{schedule:?}");
        }
    }
}

/// Runs each snippet, and compares the register that its last instruction writes first.
/// ptxas must accept the snippets too, so that they are known to be real PTX.
#[track_caller]
pub fn check(rows: &[(&str, u64)]) {
    let mut failures = Vec::new();
    for &(snippet, expected) in rows {
        let last = snippet.rsplit(';').next().unwrap();
        let register = &last[last.find('%').unwrap()..][..3];
        let widen = match &register[..2] {
            "%p" => format!("selp.u64 %d0, 1, 0, {register};"),
            "%b" => format!("cvt.u64.u8 %d0, {register};"),
            "%h" => format!("cvt.u64.u16 %d0, {register};"),
            "%r" => format!("cvt.u64.u32 %d0, {register};"),
            _ => format!("mov.b64 %d0, {register};"),
        };
        match Kernel::new(&format!("{snippet}; {widen}")).try_run() {
            Ok((results, _)) if results[0] == expected => {}
            Ok((results, _)) => {
                failures.push(format!("{snippet}: {:#x}, not {expected:#x}", results[0]))
            }
            Err(error) => failures.push(format!("{snippet}: {error}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let all: String = rows.iter().map(|(snippet, _)| format!("{{ {snippet}; }}\n")).collect();
    ptxc_test_support::assemble(&Kernel::new(&all).ptx).unwrap();
}

/// Repeatable pseudo-random numbers (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }
}
