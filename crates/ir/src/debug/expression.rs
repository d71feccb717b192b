//! What a `DIExpression` means, as far as ptxc follows it.

use std::ops::Range;

const DEREF: u64 = 0x06;
const CONSTU: u64 = 0x10;
const CONSTS: u64 = 0x11;
const SWAP: u64 = 0x16;
const XDEREF: u64 = 0x18;
const PLUS: u64 = 0x22;
const PLUS_UCONST: u64 = 0x23;
const STACK_VALUE: u64 = 0x9f;

/// One move from an address towards a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Load the pointer that is there.
    Follow,
    /// Go on by this many bytes.
    Add(u64),
}

/// How a variable follows from the operand of its record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expression {
    /// The bits of the variable that it is about; `None` for all.
    pub fragment: Option<Range<u64>>,
    /// `None` if it computes anything else.
    pub steps: Option<Vec<Step>>,
    /// The value of a variable that needs no operand.
    pub constant: Option<u64>,
}

impl Expression {
    /// The number of `DW_OP_LLVM_fragment`.
    pub const FRAGMENT: u64 = 0x1000;

    /// Interprets LLVM's operations. An address class among them is passed over, since the
    /// operand's own space is known.
    pub fn new(mut operations: &[u64]) -> Self {
        let mut meaning = Self::default();
        let (mut steps, mut is_understood) = (Vec::new(), true);
        while let [operation, rest @ ..] = operations {
            operations = match *operations {
                [Self::FRAGMENT, start, length] => {
                    meaning.fragment = Some(start..start.saturating_add(length));
                    &[]
                }
                [CONSTU, _, SWAP, XDEREF, ref rest @ ..] => rest,
                [CONSTU | CONSTS, value, STACK_VALUE] if steps.is_empty() && is_understood => {
                    (meaning.constant, is_understood) = (Some(value), false);
                    &[]
                }
                [PLUS_UCONST, bytes, ref rest @ ..] | [CONSTU, bytes, PLUS, ref rest @ ..] => {
                    steps.push(Step::Add(bytes));
                    rest
                }
                [DEREF, ..] => {
                    steps.push(Step::Follow);
                    rest
                }
                [STACK_VALUE, ..] if steps.is_empty() => rest,
                _ => {
                    is_understood = false;
                    rest.get(argument_count(*operation)..).unwrap_or_default()
                }
            };
        }
        Self { steps: is_understood.then_some(steps), ..meaning }
    }

    /// Whether it leaves the operand as it is.
    pub fn is_plain(&self) -> bool {
        self.steps.as_ref().is_some_and(Vec::is_empty)
    }
}

/// How many numbers follow an operation.
fn argument_count(operation: u64) -> usize {
    match operation {
        // `bregx`; LLVM's `fragment`, `convert` and `extract_bits`.
        0x92 | 0x1000 | 0x1001 | 0x1006 | 0x1007 => 2,
        // `breg`, `regx` and `deref_size`; LLVM's `tag_offset`, `entry_value` and `arg`.
        CONSTU | CONSTS | PLUS_UCONST | 0x70..=0x90 | 0x94 | 0x1002 | 0x1003 | 0x1005 => 1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_is_not_taken_for_an_operation() {
        let shifted = Expression::new(&[CONSTU, Expression::FRAGMENT, 0x1c, STACK_VALUE]);
        assert_eq!((shifted.fragment, shifted.steps), (None, None));
        let part = Expression::new(&[CONSTU, 3, 0x1c, STACK_VALUE, Expression::FRAGMENT, 32, 8]);
        assert_eq!((part.fragment, part.steps), (Some(32..40), None));
        let captured = Expression::new(&[DEREF, PLUS_UCONST, 6]);
        assert_eq!(captured.steps, Some(vec![Step::Follow, Step::Add(6)]));
    }
}
