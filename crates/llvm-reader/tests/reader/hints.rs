//! What attributes, bundles and attachments promise, in both encodings.

use ptxc_ir::{Module, Op};

use crate::try_read;

fn in_both_encodings() -> [Module; 2] {
    let text = include_bytes!("samples/hints-22.ll");
    let bitcode = include_bytes!("samples/hints-22.bc");
    [&text[..], &bitcode[..]].map(|bytes| try_read("hints", bytes).unwrap())
}

#[test]
fn bundles_become_conditions_and_null_stays_valid() {
    for module in in_both_encodings() {
        let printed = module.to_string();
        for part in [" null_pointer_is_valid", ", 15\n", "icmp ne ptr %v1, null"] {
            assert!(printed.contains(part), "no `{part}` in:\n{printed}");
        }
    }
}

#[test]
fn scopes_keep_accesses_apart_and_declarations_are_noted() {
    for module in in_both_encodings() {
        let [scoped, declared] = [0, 1].map(|index| module.definitions().nth(index).unwrap().1);
        let is_access = |&value: &_| matches!(scoped[value].op, Op::Load(_) | Op::Store(_));
        let accesses: Vec<_> = scoped.all_instructions().filter(is_access).collect();
        assert!(scoped.hints.are_apart(accesses[0], accesses[1], false));
        assert!(!scoped.hints.are_apart(accesses[0], accesses[2], true));
        assert!(!scoped.hints.is_unsettled() && declared.hints.is_unsettled());
    }
}
