//! What resolving has to say about bounds that it accepts.

use std::fmt;

use crate::{Directive, Limits, Sm};

/// A remark on one bound: it was left out, ptxas will ignore it, or no launch can meet it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub(crate) directive: Directive,
    pub(crate) reason: Reason,
}

/// Why a [`Note`] was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The bound is left out, because this architecture or the PTX version lacks it.
    TargetLacksIt(Sm),
    /// The bound is left out, because this exact one implies it.
    ImpliedBy(Directive),
    /// The bound is left out, because ptxas cannot count so many threads.
    OverflowsPtxas,
    /// No GPU launches a block of so many threads.
    TooManyThreads,
    /// No GPU launches a block with such a z extent.
    BlockTooDeep,
    /// No GPU launches a cluster of so many blocks.
    ClusterTooLarge,
    /// ptxas ignores the bound, because nothing bounds the threads in a block.
    NoThreadBound,
    /// ptxas ignores the bound, because a multiprocessor holds fewer blocks.
    #[non_exhaustive]
    TooManyResidentBlocks {
        /// The architecture.
        sm: Sm,
        /// The blocks that a multiprocessor holds.
        limit: u32,
    },
    /// ptxas ignores the bound, because a multiprocessor holds fewer threads.
    #[non_exhaustive]
    TooManyResidentThreads {
        /// The architecture.
        sm: Sm,
        /// The threads that a multiprocessor holds.
        limit: u32,
        /// The threads asked for, in whole warps.
        threads: u64,
    },
    /// ptxas raises the bound.
    #[non_exhaustive]
    TooFewRegisters {
        /// What it becomes.
        lowest: u32,
    },
    /// ptxas ignores the bound, because no thread has so many registers.
    TooManyRegisters,
}

impl Note {
    /// The bound that the note is about.
    pub fn directive(&self) -> Directive {
        self.directive
    }

    /// Why the note was made.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// Whether the bound is probably a mistake. Other notes report business as usual, such as a
    /// cluster bound on a GPU without clusters.
    pub fn is_warning(&self) -> bool {
        !matches!(self.reason, Reason::TargetLacksIt(_) | Reason::ImpliedBy(_))
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const THREADS: u32 = Limits::THREADS_PER_BLOCK;
        const REGISTERS: u32 = Limits::REGISTERS_PER_THREAD;
        const BLOCKS: u32 = Limits::BLOCKS_PER_CLUSTER;

        write!(f, "`{}` ", self.directive)?;
        match self.reason {
            Reason::TargetLacksIt(sm) => {
                let requirement = self.directive.requirement();
                write!(f, "is left out: it needs {requirement}, and the target is {sm}")
            }
            Reason::ImpliedBy(exact) => write!(f, "is left out: `{exact}` implies it"),
            Reason::OverflowsPtxas => {
                write!(
                    f,
                    "is left out: it overflows ptxas, and a block has at most {THREADS} threads"
                )
            }
            Reason::TooManyThreads => {
                write!(f, "is more than any GPU can launch: a block has at most {THREADS} threads")
            }
            Reason::BlockTooDeep => {
                let [_, _, depth] = Limits::BLOCK_DIMENSIONS.to_array();
                write!(f, "is more than any GPU can launch: a block's z extent is at most {depth}")
            }
            Reason::ClusterTooLarge => {
                write!(f, "is more than any GPU can launch: a cluster has at most {BLOCKS} blocks")
            }
            Reason::NoThreadBound => f.write_str("is ignored by ptxas without reqntid or maxntid"),
            Reason::TooManyResidentBlocks { sm, limit } => {
                write!(f, "is ignored by ptxas: a multiprocessor of {sm} holds {limit} blocks")
            }
            Reason::TooManyResidentThreads { sm, limit, threads } => write!(
                f,
                "is ignored by ptxas: it asks for {threads} threads in whole warps, \
                 and a multiprocessor of {sm} holds {limit}"
            ),
            Reason::TooFewRegisters { lowest } => write!(f, "is raised to {lowest} by ptxas"),
            Reason::TooManyRegisters => {
                write!(f, "is ignored by ptxas: a thread has at most {REGISTERS} registers")
            }
        }
    }
}
