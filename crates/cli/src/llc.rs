//! llc's spellings, so that a build script can swap the program's name.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

/// The hidden flag that says llc's spellings were used.
const LIKE_LLC: &str = "--like-llc";

/// Flags with a value that mean nothing for PTX.
const IGNORED: [&str; 3] = ["relocation-model", "code-model", "frame-pointer"];

/// Rewrites llc's flags as ours, and leaves the others alone.
pub fn translate(arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, String> {
    let mut arguments = arguments.peekable();
    let mut words: Vec<_> = arguments.next().into_iter().collect();
    let mut like_llc = words
        .iter()
        .any(|program| Path::new(program).file_stem().is_some_and(|name| name == "llc"));
    while let Some(argument) = arguments.next_if(|argument| argument != "--") {
        let flag = argument.to_str().and_then(|text| text.strip_prefix('-')).unwrap_or_default();
        let (name, attached) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let value = || attached.map(str::to_owned).or_else(|| arguments.next()?.into_string().ok());
        match ours(name, attached, value)? {
            Some(flags) => {
                words.extend(flags.into_iter().map(OsString::from));
                like_llc = true;
            }
            None if is_long_with_one_dash(name) && !is_subcommand(words.get(1)) => {
                return Err(format!("unexpected argument '-{name}' found"));
            }
            None => words.push(argument),
        }
    }
    words.extend(like_llc.then(|| LIKE_LLC.into()));
    Ok(words.into_iter().chain(arguments).collect())
}

/// Whether clap would take a long flag for short ones. `name` has lost one dash.
fn is_long_with_one_dash(name: &str) -> bool {
    match name.as_bytes() {
        [b'o', ..] => name.contains('-') && !name.contains(['.', '/', '\\']),
        [first, second, ..] => first.is_ascii_alphabetic() && second.is_ascii_alphabetic(),
        _ => false,
    }
}

fn is_subcommand(word: Option<&OsString>) -> bool {
    word.is_some_and(|word| crate::CommandLine::command().find_subcommand(word).is_some())
}

/// Our flags for one of llc's, whose `name` has lost one dash; `None` if it is not llc's.
fn ours(
    name: &str,
    attached: Option<&str>,
    value: impl FnOnce() -> Option<String>,
) -> Result<Option<Vec<String>>, String> {
    let bare = name.strip_prefix('-').unwrap_or(name);
    let value = || value().ok_or_else(|| format!("-{bare} needs a value"));
    let choice = |value: &str, flag: &str, choices: &[(&str, &str)]| match choices
        .iter()
        .find(|choice| choice.0 == value)
    {
        Some((_, meaning)) => Ok(vec![format!("--{flag}={meaning}")]),
        None => Err(format!("-{bare} does not take {value:?}")),
    };
    let switch = || match attached {
        None | Some("1" | "true") => Ok(true),
        Some("0" | "false") => Ok(false),
        Some(other) => Err(format!("-{bare} does not take {other:?}")),
    };
    Ok(Some(match bare {
        // With two dashes, these are ours as well.
        "fp-contract" | "version" | "help" if bare != name => return Ok(None),
        "version" | "help" => vec![format!("--{bare}")],
        "fp-contract" => vec![format!("--fp-contract={}", value()?)],
        "O0" | "O1" | "O2" | "O3" if bare != name => vec![name.to_owned()],
        "mcpu" => vec![format!("--target={}", value()?)],
        "mattr" => value()?
            .split(',')
            .filter(|each| !each.is_empty())
            .map(attribute)
            .collect::<Result<_, _>>()?,
        "march" | "mtriple" => match value()? {
            target if target.split('-').next() == Some("nvptx64") => Vec::new(),
            target => return Err(format!("ptxc compiles for nvptx64, not for {target:?}")),
        },
        "filetype" => choice(&value()?, "emit", &[("asm", "ptx")])?,
        "nvvm-reflect-add" => {
            value()?.split(',').map(|answer| format!("--reflect={answer}")).collect()
        }
        "nvptx-prec-divf32" => choice(
            &value()?,
            "division",
            &[("0", "approx"), ("1", "full"), ("2", "exact"), ("3", "exact-with-denormals")],
        )?,
        "nvptx-fma-level" => {
            choice(&value()?, "fp-contract", &[("0", "off"), ("1", "fast"), ("2", "fast")])?
        }
        "nvptx-prec-sqrtf32" => {
            vec![format!("--sqrt={}", if switch()? { "exact" } else { "approx" })]
        }
        // llc gives these modes only to functions that state none, and PTX has only the first.
        "denormal-fp-math" | "denormal-fp-math-f32" => match value()?.as_str() {
            "preserve-sign" => vec!["--ftz=true".to_owned()],
            "ieee" | "positive-zero" | "dynamic" => Vec::new(),
            other => return Err(format!("-{bare} does not take {other:?}")),
        },
        "nvptx-f32ftz" => vec![format!("--ftz={}", switch()?)],
        // The frontends that pass this say the same in their data layout, which we follow.
        "nvptx-short-ptr" => switch().map(|_| Vec::new())?,
        "asm-verbose" | "verify-machineinstrs" => Vec::new(),
        _ if IGNORED.contains(&bare) => value().map(|_| Vec::new())?,
        _ => return Ok(None),
    }))
}

/// One entry of `-mattr`.
fn attribute(feature: &str) -> Result<String, String> {
    match feature.strip_prefix("+ptx").and_then(|number| number.parse::<u16>().ok()) {
        Some(number) => Ok(format!("--ptx-version={}.{}", number / 10, number % 10)),
        None if feature.starts_with("+sm_") => Ok(format!("--target={}", &feature[1..])),
        None => Err(format!("-mattr takes +ptxNN and +sm_NN, not {feature:?}")),
    }
}
