//! Patterns, each of which stands for a finite set of names.
//!
//! - `{a|b|}` is a choice, here of `a`, `b` or nothing. Choices are numbered from 0.
//! - `{i=s32|ui=u32}` is a choice whose alternatives PTX spells differently from the name.
//! - A final `*` allows the overload suffixes of pointers, such as `.p3` or `.p0f32`.
//! - A final `..` allows any further parts. Only refused rows have it.

/// The PTX spelling of each choice that `name` makes, if it matches `pattern`.
pub(crate) fn matches(pattern: &'static str, name: &str) -> Option<Vec<&'static str>> {
    let mut choices = Vec::new();
    matches_rest(pattern, name, &mut choices).then_some(choices)
}

/// Recurses once for each choice in the pattern, however long the name is.
fn matches_rest(pattern: &'static str, name: &str, choices: &mut Vec<&'static str>) -> bool {
    if let Some(stem) = pattern.strip_suffix("..").filter(|stem| !stem.contains('{')) {
        return name
            .strip_prefix(stem)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    }
    let common = pattern
        .bytes()
        .zip(name.bytes())
        .take_while(|&(expected, found)| expected == found && !matches!(expected, b'{' | b'*'));
    let common = common.count();
    let (pattern, name) = (&pattern[common..], &name[common..]);

    let Some(choice) = pattern.strip_prefix('{') else {
        let is_pointer_suffix = matches!(name.as_bytes(), [] | [b'.', b'p', b'0'..=b'9', ..]);
        return (pattern.is_empty() && name.is_empty()) || (pattern == "*" && is_pointer_suffix);
    };
    let Some((choice, pattern)) = choice.split_once('}') else { return false };
    alternatives(choice).any(|(spelling, ptx)| {
        let Some(name) = name.strip_prefix(spelling) else { return false };
        choices.push(ptx);
        let is_match = matches_rest(pattern, name, choices);
        if !is_match {
            choices.pop();
        }
        is_match
    })
}

/// Every name that `pattern` matches, without pointer suffixes.
pub(crate) fn names(pattern: &str) -> Vec<String> {
    pieces(pattern).fold(vec![String::new()], |stems, spellings| {
        stems
            .iter()
            .flat_map(|stem| spellings.iter().map(move |end| format!("{stem}{end}")))
            .collect()
    })
}

/// The pattern for a reader of the manual: without PTX spellings, and with commas as in a shell.
pub(crate) fn outline(pattern: &str) -> String {
    let outline_piece = |spellings: Vec<&str>| match spellings[..] {
        [only] => only.to_owned(),
        _ => format!("{{{}}}", spellings.join(",")),
    };
    let rest = if pattern.ends_with("..") { "…" } else { "" };
    pieces(pattern).map(outline_piece).collect::<String>() + rest
}

/// The spellings of each choice, and of each stretch of fixed text between them.
fn pieces(pattern: &str) -> impl Iterator<Item = Vec<&str>> {
    let pieces = pattern.trim_end_matches(['*', '.']).split(['{', '}']);
    pieces.map(|piece| alternatives(piece).map(|(spelling, _)| spelling).collect())
}

/// Each alternative as the name spells it and as PTX does.
fn alternatives(choice: &str) -> impl Iterator<Item = (&str, &str)> {
    choice.split('|').map(|each| each.split_once('=').unwrap_or((each, each)))
}
