//! libNVVM's compiler options.

use ptxc::{Atomics, Division, FpContract, OptLevel, Options, PtxVersion, Sm, SquareRoot};

/// What libNVVM compiles for without `-arch`.
const DEFAULT_SM: Sm = Sm::new(52);

/// The options that `words` ask for, or what is wrong with one of them.
pub(crate) fn parse(words: &[impl AsRef<str>]) -> Result<Options, String> {
    let words = words.iter().map(AsRef::as_ref);
    let architecture = words.clone().rev().find_map(|word| word.strip_prefix("-arch="));
    let sm = architecture.map_or(Ok(DEFAULT_SM), |name| {
        let sm = name
            .strip_prefix("compute_")
            .and_then(|number| format!("sm_{number}").parse::<Sm>().ok());
        sm.filter(|sm| sm.is_known())
            .ok_or_else(|| format!("-arch={name} is an unsupported option"))
    })?;
    let defaults = Options::new(sm)
        .with_libnvvm_calls(true)
        .with_atomics(Atomics::RelaxPlain)
        .with_division(Division::Exact)
        .with_fp_contract(FpContract::Fast)
        .with_square_root(SquareRoot::Exact);
    words.into_iter().try_fold(defaults, |options, word| {
        Ok(match word.split_once('=').unwrap_or((word, "")) {
            ("-arch", _) if word.contains('=') => options,
            ("-g", "") => options.with_debug(true),
            // Line information comes from the IR, and jump tables are ours to choose.
            ("-generate-line-info", "") => options,
            ("-jump-table-density", percent) if matches!(percent.parse(), Ok(0..=101u8)) => options,
            // libNVVM prints no `.maxnreg` for the first, and the second only saves it time.
            ("-maxreg", registers) if registers.parse::<u32>().is_ok() => options,
            ("-Ofast-compile", "0" | "min" | "mid" | "max") => options,
            ("-opt", "0") => options.with_opt_level(OptLevel::O0),
            ("-opt", "1") => options.with_opt_level(OptLevel::O1),
            ("-opt", "2") => options.with_opt_level(OptLevel::O2),
            ("-opt", "3") => options.with_opt_level(OptLevel::O3),
            ("-ftz", flush @ ("0" | "1")) => options.with_flush_to_zero(flush == "1"),
            ("-fma", "0") => options.with_fp_contract(FpContract::Off),
            ("-fma", "1") => options.with_fp_contract(FpContract::Fast),
            ("-prec-div", "0") => options.with_division(Division::Full),
            ("-prec-div", "1") => options.with_division(Division::Exact),
            ("-prec-sqrt", "0") => options.with_square_root(SquareRoot::Approximate),
            ("-prec-sqrt", "1") => options.with_square_root(SquareRoot::Exact),
            ("-ptx-version", version) => options.with_ptx_version(
                version.parse::<PtxVersion>().map_err(|error| format!("{word}: {error}"))?,
            ),
            ("-relaxed-atomics", "0") => options.with_atomics(Atomics::Ordered),
            ("-relaxed-atomics", "1") => options.with_atomics(Atomics::RelaxPlain),
            ("-gen-lto", "") => {
                return Err("-gen-lto is an unsupported option: ptxc makes PTX, not LTO IR".into());
            }
            _ => return Err(format!("{word} is an unsupported option")),
        })
    })
}
