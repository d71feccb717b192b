//! The one owner of names: makes users' names legal and unique, and keeps ours clear of them.

use std::fmt::Write;

use rustc_hash::FxHashSet;

/// Words that ptxas takes for its own, found by trying them.
const RESERVED: [&str; 6] = ["WARP_SZ", "function_name", "inlined_at", "A7", "__UFT", "__UDT"];

/// The start of the names of the routines that ptxas links in.
const RESERVED_PREFIX: &str = "__cuda_sm";

/// Whether PTX can use `name` as it is.
///
/// Other names are rewritten: `.` becomes `_$_`, as in llc, any other foreign byte becomes `$` and
/// two hexadecimal digits, and `_$` goes in front of a result that is still not legal. A name that is
/// taken gets `$1`, `$2` and so on at its end.
pub fn is_identifier(name: &str) -> bool {
    let legal_start = match name.as_bytes() {
        [b'_' | b'$', _, ..] => true,
        [first, ..] => first.is_ascii_alphabetic(),
        [] => false,
    };
    legal_start
        && name.bytes().all(is_name_byte)
        && !RESERVED.contains(&name)
        && !name.starts_with(RESERVED_PREFIX)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn legalize(name: &str) -> String {
    if is_identifier(name) {
        return name.to_owned();
    }
    let mut legal = String::with_capacity(name.len() + 8);
    for byte in name.bytes() {
        match byte {
            b'.' => legal.push_str("_$_"),
            _ if is_name_byte(byte) => legal.push(byte.into()),
            _ => _ = write!(legal, "${byte:02X}"),
        }
    }
    if is_identifier(&legal) { legal } else { format!("_${legal}") }
}

// What the printer's own names start with, or for a parameter, hold. Each ends in a number.
pub(crate) const PARAMETER: &str = "_param_";
pub(crate) const RESULT: &str = "func_retval";
pub(crate) const ARGUMENT: &str = "param";
pub(crate) const CALL_RESULT: &str = "retval";
pub(crate) const FRAME: &str = "__local_depot";
pub(crate) const PROTOTYPE: &str = "prototype_";
pub(crate) const LABEL: &str = "$L__BB";
pub(crate) const STRING: &str = "$L__info_string";
pub(crate) const BRANCH_TABLE: &str = "$L_brx_";

/// The names given out so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    taken: FxHashSet<String>,
    /// The last number tried for a name that was taken.
    collisions: u64,
    /// Dollar signs that end each of the printer's own names, so that none shadows a user's.
    pub own_suffix: String,
}

impl Names {
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = legalize(wanted);
        let length = name.len();
        while !self.taken.insert(name.clone()) {
            self.collisions += 1;
            name.truncate(length);
            _ = write!(name, "${}", self.collisions);
        }
        let stem = name.trim_end_matches('$');
        let dollars = name.len() - stem.len();
        if dollars >= self.own_suffix.len() && looks_like_ours(stem) {
            self.own_suffix = "$".repeat(dollars + 1);
        }
        name
    }
}

fn looks_like_ours(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < name.len()
        && (stem.ends_with(PARAMETER)
            || stem.starts_with(LABEL)
            || stem.starts_with(STRING)
            || [RESULT, ARGUMENT, CALL_RESULT, FRAME, PROTOTYPE, BRANCH_TABLE].contains(&stem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_becomes_legal_and_unique() {
        let mut names = Names::default();
        for (wanted, given) in [
            ("plain_1$", "plain_1$"),
            ("a.b", "a_$_b"),
            ("a_$_b", "a_$_b$1"),
            ("é f", "$C3$A9$20f"),
            ("%tid", "$25tid"),
            ("7up", "_$7up"),
            ("_", "_$_"),
            ("", "_$"),
            ("WARP_SZ", "_$WARP_SZ"),
        ] {
            assert_eq!(names.claim(wanted), given);
            assert!(is_identifier(given));
        }
        assert_eq!(names.own_suffix, "");
    }

    #[test]
    fn our_names_step_aside() {
        let mut names = Names::default();
        assert_eq!(names.claim("param0"), "param0");
        assert_eq!(names.own_suffix, "$");
        assert_eq!(names.claim("k_param_1$"), "k_param_1$");
        assert_eq!(names.own_suffix, "$$");
    }
}
