//! Debug information about variables, from the calls of older releases.

use ptxc_ir::Workers;
use ptxc_llvm_reader::{Detail, read_with};

const TEXT: &[u8] = include_bytes!("samples/variables-14.ll");
const BITCODE: &[u8] = include_bytes!("samples/variables-14.bc");

fn printed(bytes: &[u8], detail: Detail) -> Option<String> {
    let (module, _) = read_with("test", bytes, detail, Workers::default()).ok()?;
    ptxc_ir::verify(&module).ok().map(|()| module.to_string())
}

/// With `N` for the number of each node, since the readers meet them in different orders.
fn sorted_lines(text: &str) -> Vec<String> {
    let unnumbered = |line: &str| {
        let pieces = line.split('!').map(|piece| piece.trim_start_matches(char::is_numeric));
        pieces.collect::<Vec<_>>().join("N")
    };
    let mut lines: Vec<_> = text.lines().map(unnumbered).collect();
    lines.sort();
    lines
}

#[test]
fn text_and_bitcode_describe_the_same_variables() {
    let [text, bitcode] = [TEXT, BITCODE].map(|input| printed(input, Detail::Everything).unwrap());
    assert_eq!(sorted_lines(&text), sorted_lines(&bitcode));
    for wanted in ["#dbg_declare(ptr %v1", "#dbg_value(i32 %v2", "(4096, 16, 16)", "count: 2"] {
        assert!(bitcode.contains(wanted), "{wanted} is not in {bitcode}");
    }
}

#[test]
fn lines_alone_take_no_node() {
    for input in [TEXT, BITCODE] {
        let (module, _) = ptxc_llvm_reader::read("test", input).unwrap();
        assert!(module.context.debug.nodes.is_empty() && module.context.debug.has_unread_variables);
        assert!(module.to_string().contains("inlinedAt") && !module.to_string().contains("#dbg"));
    }
}

#[test]
fn damaged_bitcode_causes_no_panic() {
    let damaged = |bit: usize| {
        let mut bytes = BITCODE.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        printed(&bytes, Detail::Everything)
    };
    assert!((0..8 * BITCODE.len()).map(damaged).filter(Option::is_none).count() > 100);
}
