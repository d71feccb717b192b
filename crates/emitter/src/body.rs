//! The statements of one function.

use std::ops::Range;

use crate::{
    File, InlinedFunction, Label, Mnemonic, Operand, Register, RegisterClass, Signature, Vector,
};

/// The condition under which an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    // A `Register` would bring its padding into every statement.
    pub(crate) number: u32,
    class: RegisterClass,
    pub(crate) negated: bool,
}

impl Guard {
    /// `@%p`
    pub const fn when(predicate: Register) -> Self {
        Self { number: predicate.number, class: predicate.class, negated: false }
    }

    /// `@!%p`
    pub const fn unless(predicate: Register) -> Self {
        Self { negated: true, ..Self::when(predicate) }
    }

    #[inline]
    pub(crate) const fn predicate(self) -> Register {
        Register { class: self.class, number: self.number }
    }
}

/// A run of a body's operands or text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub start: u32,
    pub end: u32,
}

impl Run {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Statement {
    Instruction {
        guard: Option<Guard>,
        mnemonic: Mnemonic,
        operands: Run,
    },
    Label(Label),
    Location {
        file: File,
        line: u32,
        column: u32,
    },
    /// An index into the body's inlined locations.
    InlinedLocation(u32),
    NoUnroll,
    /// The index, then the labels.
    BranchTable(Run),
    /// Opens the scope of the call with this signature index.
    OpenCall(u32),
    /// The indices of a signature and an operand.
    Call {
        signature: u32,
        callee: u32,
    },
    CloseCall,
    /// A piece of assembly text, and the operand that follows it.
    Text(Run, Option<u32>),
    Removed,
}

// Each clean-up reads them all.
const _: () = assert!(size_of::<Statement>() == 24);

#[derive(Clone, Copy, Debug)]
pub(crate) struct InlinedLocation {
    pub place: (File, u32, u32),
    pub function: InlinedFunction,
    pub call: (File, u32, u32),
}

/// The code of a function. It belongs to no module, so bodies can be filled in parallel.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub(crate) statements: Vec<Statement>,
    pub(crate) operands: Vec<Operand>,
    pub(crate) text: String,
    pub(crate) signatures: Vec<Signature>,
    pub(crate) inlined_functions: Vec<String>,
    pub(crate) inlined_locations: Vec<InlinedLocation>,
    /// The registers and labels that debug information names.
    pub(crate) kept: Vec<Operand>,
    pub(crate) register_counts: [u32; RegisterClass::ALL.len()],
    pub(crate) label_count: u32,
    pub(crate) frame_size: u64,
    /// Zero while the function has no frame.
    pub(crate) frame_align: u64,
}

impl Body {
    /// An empty body.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empties the body, keeping its memory for the next function.
    pub fn clear(&mut self) {
        self.statements.clear();
        self.operands.clear();
        self.text.clear();
        self.signatures.clear();
        self.inlined_functions.clear();
        self.inlined_locations.clear();
        self.kept.clear();
        self.register_counts.fill(0);
        (self.label_count, self.frame_size, self.frame_align) = (0, 0, 0);
    }

    /// For ptxc's own code generator: makes room for about so many more instructions.
    #[doc(hidden)]
    pub fn reserve(&mut self, instructions: usize) {
        self.statements.reserve(instructions);
        self.operands.reserve(3 * instructions);
    }

    /// A new register.
    #[inline]
    pub fn register(&mut self, class: RegisterClass) -> Register {
        self.register_counts[class as usize] += 1;
        Register { class, number: self.register_counts[class as usize] }
    }

    /// A new label, to be [placed](Body::place) once.
    #[inline]
    pub fn label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// Reserves local memory and returns its offset in [`Name::Frame`](crate::Name::Frame).
    pub fn allocate(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.frame_size.checked_next_multiple_of(align.max(1)).unwrap_or(u64::MAX);
        self.frame_size = offset.saturating_add(size);
        self.frame_align = self.frame_align.max(align).max(1);
        offset
    }

    /// Groups operands in braces, for a vector access or for `mov` to pack or unpack.
    #[inline]
    pub fn vector(&mut self, elements: impl AsRef<[Operand]>) -> Operand {
        let Run { start, end } = self.store(elements.as_ref());
        Operand::Vector(Vector { start, length: end - start })
    }

    #[inline]
    pub(crate) fn store(&mut self, operands: &[Operand]) -> Run {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        Run { start, end: self.operands.len() as u32 }
    }

    /// Appends an instruction. Its destination is its first operand.
    #[inline]
    pub fn push(&mut self, mnemonic: impl Into<Mnemonic>, operands: impl AsRef<[Operand]>) {
        let operands = self.store(operands.as_ref());
        let mnemonic = mnemonic.into();
        self.statements.push(Statement::Instruction { guard: None, mnemonic, operands });
    }

    /// Appends an instruction that runs only where `guard` holds.
    pub fn push_guarded(
        &mut self,
        guard: Guard,
        mnemonic: impl Into<Mnemonic>,
        operands: impl AsRef<[Operand]>,
    ) {
        let operands = self.store(operands.as_ref());
        let mnemonic = mnemonic.into();
        self.statements.push(Statement::Instruction { guard: Some(guard), mnemonic, operands });
    }

    /// Makes `label` name the next instruction.
    pub fn place(&mut self, label: Label) {
        self.statements.push(Statement::Label(label));
    }

    /// Says which source line the following instructions come from: `.loc`.
    pub fn location(&mut self, file: File, line: u32, column: u32) {
        self.statements.push(Statement::Location { file, line, column });
    }

    /// Adds a name for [`Body::inlined_location`].
    pub fn inlined_function(&mut self, linkage_name: &str) -> InlinedFunction {
        self.inlined_functions.push(linkage_name.to_owned());
        InlinedFunction(self.inlined_functions.len() as u32 - 1)
    }

    /// Like [`Body::location`], for the file, line and column of code that comes from `function`.
    /// ptxas finds the calls around `call` in the latest location with that place. Needs PTX 7.2.
    pub fn inlined_location(
        &mut self,
        place: (File, u32, u32),
        function: InlinedFunction,
        call: (File, u32, u32),
    ) {
        self.statements.push(Statement::InlinedLocation(self.inlined_locations.len() as u32));
        self.inlined_locations.push(InlinedLocation { place, function, call });
    }

    /// Says that debug information names a register or a label, so that no clean-up removes or
    /// renames it.
    pub fn keep(&mut self, operand: impl Into<Operand>) {
        self.kept.push(operand.into());
    }

    /// Keeps ptxas from unrolling the loop whose first label was just placed.
    pub fn no_unroll(&mut self) {
        self.statements.push(Statement::NoUnroll);
    }

    /// Branches to `targets[index]`: `brx.idx`. The index must be in range.
    pub fn branch_table(&mut self, index: Register, targets: impl IntoIterator<Item = Label>) {
        let start = self.store(&[index.into()]).start;
        self.operands.extend(targets.into_iter().map(Operand::Label));
        self.statements
            .push(Statement::BranchTable(Run { start, end: self.operands.len() as u32 }));
    }

    /// Opens a scope that declares [`Name::Argument`](crate::Name::Argument) and
    /// [`Name::CallResult`](crate::Name::CallResult) for one call. Store the arguments,
    /// [`call`](Body::call), load the result, and [`close_call`](Body::close_call).
    pub fn open_call(&mut self, signature: Signature) {
        self.statements.push(Statement::OpenCall(self.signatures.len() as u32));
        self.signatures.push(signature);
    }

    /// Makes the call that is open, to a function's name or to the address in a register.
    pub fn call(&mut self, callee: impl Into<Operand>) {
        let signature = (self.signatures.len() as u32).wrapping_sub(1);
        let callee = self.store(&[callee.into()]).start;
        self.statements.push(Statement::Call { signature, callee });
    }

    /// Closes the scope of a call.
    pub fn close_call(&mut self) {
        self.statements.push(Statement::CloseCall);
    }
}
