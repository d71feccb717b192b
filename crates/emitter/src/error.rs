//! What the emitter refuses.

/// A declaration, body or piece of assembly that cannot be printed as PTX.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The launch bounds contradict each other or the target.
    #[error(transparent)]
    LaunchBounds(#[from] ptxc_kernel_metadata::Error),
    /// A `$` in assembly text names no operand.
    #[error("`{escape}` in inline assembly names no operand; write `$$` for a dollar sign")]
    #[non_exhaustive]
    AssemblyOperand {
        /// The text from the `$` on.
        escape: String,
    },
    /// Assembly text holds a character that ptxas refuses even in a string.
    #[error("inline assembly holds {character:?} outside a comment, and PTX is ASCII text")]
    #[non_exhaustive]
    AssemblyCharacter {
        /// The first such character.
        character: char,
    },
    /// An initialiser that PTX cannot express.
    #[error("the initialiser of `{variable}` {problem}")]
    #[non_exhaustive]
    Initializer {
        /// The variable's name in the PTX.
        variable: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The interface was used in a way that its documentation rules out.
    #[error("misuse of the PTX emitter: {0}")]
    Misuse(&'static str),
    /// A statement breaks a rule of PTX, or the target lacks it.
    #[error("in `{function}`, statement {position}, `{statement}`: {problem}")]
    #[non_exhaustive]
    Statement {
        /// The function's name in the PTX.
        function: String,
        /// Where it stands among the body's instructions, labels and other statements, from 1.
        position: usize,
        /// The statement as PTX.
        statement: String,
        /// The rule that it breaks.
        problem: String,
    },
    /// A function or variable is declared or defined as PTX does not allow.
    #[error("`{name}` {problem}")]
    #[non_exhaustive]
    Declaration {
        /// Its name in the PTX.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
}
