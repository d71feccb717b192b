//! What this crate refuses.

use crate::{Directive, PtxVersion, Sm, Target};

/// A target that does not exist, or launch bounds that cannot be honoured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not spelled like an architecture.
    #[error("{text:?} is not a target; write it like sm_80, sm_90a or sm_100f")]
    #[non_exhaustive]
    InvalidSm {
        /// What was given.
        text: String,
    },
    /// The architecture is too old, or never existed.
    #[error("{sm} is not supported; the known targets are {}", known_targets())]
    #[non_exhaustive]
    UnsupportedSm {
        /// What was given.
        sm: Sm,
    },
    /// The text is not spelled like a PTX version.
    #[error("{text:?} is not a PTX version; write it like 8.7")]
    #[non_exhaustive]
    InvalidPtxVersion {
        /// What was given.
        text: String,
    },
    /// NVIDIA's numbering skipped this version.
    #[error("there is no PTX version {ptx}; the next one is {}.0", ptx.major() + 1)]
    #[non_exhaustive]
    NoSuchPtxVersion {
        /// What was given.
        ptx: PtxVersion,
    },
    /// The PTX version is older than the architecture.
    #[error("{sm} needs PTX {lowest} or later, not {ptx}")]
    #[non_exhaustive]
    PtxVersionTooLow {
        /// The architecture.
        sm: Sm,
        /// What was given.
        ptx: PtxVersion,
        /// The first version that names the architecture.
        lowest: PtxVersion,
    },
    /// The architecture is unknown, so its lowest PTX version is too.
    #[error("{sm} is not a known target; to use it all the same, give a PTX version")]
    #[non_exhaustive]
    PtxVersionNeeded {
        /// The architecture.
        sm: Sm,
    },
    /// More than three extents were given.
    #[error("a block or cluster has at most 3 dimensions, not {count}")]
    #[non_exhaustive]
    TooManyDimensions {
        /// How many were given.
        count: usize,
    },
    /// An exact bound exceeds an upper bound.
    #[error("`{exact}` exceeds `{upper}`, so no launch can meet both; change or remove one")]
    #[non_exhaustive]
    Contradiction {
        /// `.reqntid` or `.reqnctapercluster`.
        exact: Directive,
        /// `.maxntid` or `.maxclusterrank`.
        upper: Directive,
    },
    /// The target lacks a directive that changes what a launch means.
    #[error(
        "`{directive}` needs {}, and the target is {target}; it changes what the grid means, \
         so it cannot be left out",
        directive.requirement()
    )]
    #[non_exhaustive]
    UnsupportedDirective {
        /// The directive.
        directive: Directive,
        /// The target that lacks it.
        target: Target,
    },
    /// `blocksareclusters` was given without the shapes that it needs.
    #[error("`.blocksareclusters` needs the exact shapes of the block (reqntid) and the cluster")]
    #[non_exhaustive]
    BlocksAreClustersWithoutShapes,
    /// No launch bound has this name.
    #[error("{name:?} is not a launch bound; they are {}", crate::metadata::attribute_names())]
    #[non_exhaustive]
    UnknownAttribute {
        /// What was given.
        name: String,
    },
    /// The value does not fit the launch bound.
    #[error("\"{value}\" is not a valid value of \"nvvm.{name}\"")]
    #[non_exhaustive]
    InvalidAttribute {
        /// The bound.
        name: String,
        /// What was given.
        value: String,
    },
}

fn known_targets() -> String {
    Sm::known().map(|sm| sm.to_string()).collect::<Vec<_>>().join(", ")
}
