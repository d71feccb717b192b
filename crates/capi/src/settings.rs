//! Options by name, for C and Python.

use std::fmt::Display;
use std::str::FromStr;

use ptxc::{
    Atomics, Division, FpContract, KernelMetadata, OptLevel, Options, PtxVersion, SquareRoot,
    Threads,
};

/// `options` with one setting changed, or what is wrong with it. `ptxc.h` lists the settings.
pub fn apply_setting(options: Options, name: &str, value: &str) -> Result<Options, String> {
    let setting = Setting { name, value };
    let truth = || setting.choice(&[("false", false), ("true", true)]);
    Ok(match name {
        "target" => options.with_sm(setting.parsed()?),
        "target-from-module" => options.with_target_from_module(truth()?),
        "ptx-version" => options.with_ptx_version(setting.parsed::<PtxVersion>()?),
        "opt-level" => options.with_opt_level(setting.choice(&[
            ("0", OptLevel::O0),
            ("1", OptLevel::O1),
            ("2", OptLevel::O2),
            ("3", OptLevel::O3),
        ])?),
        "fp-contract" => options.with_fp_contract(setting.choice(&[
            ("off", FpContract::Off),
            ("on", FpContract::On),
            ("fast", FpContract::Fast),
            ("fast-honor-pragmas", FpContract::FastHonorPragmas),
        ])?),
        "ftz" => options.with_flush_to_zero(truth()?),
        "division" => options.with_division(setting.choice(&[
            ("exact", Division::Exact),
            ("exact-with-denormals", Division::ExactWithDenormals),
            ("full", Division::Full),
            ("approx", Division::Approximate),
        ])?),
        "sqrt" => options.with_square_root(
            setting.choice(&[("exact", SquareRoot::Exact), ("approx", SquareRoot::Approximate)])?,
        ),
        "atomics" => options.with_atomics(setting.choice(&[
            ("ordered", Atomics::Ordered),
            ("relax-plain", Atomics::RelaxPlain),
            ("relax-all", Atomics::RelaxAll),
        ])?),
        "libnvvm-calls" => options.with_libnvvm_calls(truth()?),
        "reflect" => {
            let (key, answer) = value.rsplit_once('=').ok_or("reflect takes NAME=NUMBER")?;
            options.with_reflect(key, Setting { name, value: answer }.parsed()?)
        }
        "launch-bounds" => {
            let (kernel, bounds) = value.rsplit_once(':').unzip();
            let bounds: KernelMetadata =
                Setting { name, value: bounds.unwrap_or(value) }.parsed()?;
            match kernel {
                Some(kernel) => options.with_launch_bounds(kernel, bounds),
                None => options.with_default_launch_bounds(bounds),
            }
        }
        "libdevice" => options.with_libdevice_path(value),
        "exports" => options.with_exports(value.lines()),
        "threads" => options.with_threads(match value {
            "auto" => Threads::Automatic,
            _ => Threads::AtMost(setting.parsed()?),
        }),
        "debug" => options.with_debug(truth()?),
        "remarks" => options.with_remarks(truth()?),
        _ => return Err(format!("there is no setting {name:?}")),
    })
}

#[derive(Clone, Copy)]
struct Setting<'a> {
    name: &'a str,
    value: &'a str,
}

impl Setting<'_> {
    fn parsed<T: FromStr<Err: Display>>(self) -> Result<T, String> {
        self.value
            .parse()
            .map_err(|error| format!("{} cannot be {:?}: {error}", self.name, self.value))
    }

    fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, String> {
        let Self { name, value } = self;
        choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            format!("{name} must be one of {}, not {value:?}", names.join(", "))
        })
    }
}
