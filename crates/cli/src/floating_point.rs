//! The flags about floating point.

use clap::{Args, ValueEnum};
use ptxc::{FpContract, Options};

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Floating point")]
pub struct Arguments {
    /// When a multiplication and an addition may be fused
    #[arg(long, value_name = "MODE", value_enum, default_value_t = Contract::FastHonorPragmas)]
    fp_contract: Contract,
    /// Flush float denormals to zero [default: as each function's attributes say]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ftz: Option<bool>,
    /// The precision of float division [default: exact, unless an instruction's flags allow less]
    #[arg(long, value_name = "MODE", value_enum)]
    division: Option<Division>,
    /// The precision of float square roots [default: as for division, but approx in libdevice]
    #[arg(long, value_name = "MODE", value_enum)]
    sqrt: Option<SquareRoot>,
    /// Have __nvvm_reflect answer N for NAME (repeatable)
    #[arg(long, value_name = "NAME=N", value_parser = parse_answer)]
    reflect: Vec<(String, i32)>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Contract {
    /// Only an explicit fma
    Off,
    /// Where the IR's contract flags or llvm.fmuladd permit it
    On,
    /// Everywhere but in libdevice
    Fast,
    /// The same as on
    FastHonorPragmas,
}

#[derive(Clone, Copy, ValueEnum)]
enum Division {
    /// Correctly rounded
    Exact,
    /// As exact, and denormals are never flushed
    ExactWithDenormals,
    /// Within 2 units in the last place
    Full,
    /// As full, but only for divisors from 2^-126 to 2^126
    Approx,
}

#[derive(Clone, Copy, ValueEnum)]
enum SquareRoot {
    /// Correctly rounded
    Exact,
    /// The hardware's approximation
    Approx,
}

fn parse_answer(text: &str) -> Result<(String, i32), &'static str> {
    let answer =
        text.split_once('=').and_then(|(name, number)| Some((name.into(), number.parse().ok()?)));
    answer.ok_or("expected a name and an integer, as in __CUDA_FTZ=1")
}

impl Arguments {
    pub fn apply(&self, options: Options) -> Options {
        let options = options
            .with_flush_to_zero(self.ftz)
            .with_fp_contract(match self.fp_contract {
                Contract::Off => FpContract::Off,
                Contract::On => FpContract::On,
                Contract::Fast => FpContract::Fast,
                Contract::FastHonorPragmas => FpContract::FastHonorPragmas,
            })
            .with_square_root(self.sqrt.map(|root| match root {
                SquareRoot::Exact => ptxc::SquareRoot::Exact,
                SquareRoot::Approx => ptxc::SquareRoot::Approximate,
            }));
        let options = match self.division {
            None => options,
            Some(Division::Exact) => options.with_division(ptxc::Division::Exact),
            Some(Division::ExactWithDenormals) => {
                options.with_division(ptxc::Division::ExactWithDenormals)
            }
            Some(Division::Full) => options.with_division(ptxc::Division::Full),
            Some(Division::Approx) => options.with_division(ptxc::Division::Approximate),
        };
        self.reflect
            .iter()
            .fold(options, |options, (name, answer)| options.with_reflect(name, *answer))
    }
}
