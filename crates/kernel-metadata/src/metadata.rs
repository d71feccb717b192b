//! What a frontend states about a kernel's launches.

use std::str::FromStr;

use crate::{Axis, Dimensions, Error, Resolved, Target, resolve};

/// A kernel's launch bounds, the same for every target.
///
/// Zero means "not given" everywhere but in [`with_cluster_dim`](Self::with_cluster_dim). Nothing
/// is checked until [`resolve`](Self::resolve).
///
/// ```
/// use ptxc_kernel_metadata::KernelMetadata;
///
/// let metadata = KernelMetadata::new().with_maxntid([16, 16]).with_minnctapersm(2);
/// let resolved = metadata.resolve("sm_80".parse()?)?;
/// assert_eq!(resolved.to_string(), ".maxntid 16, 16, 1\n.minnctapersm 2\n");
/// # Ok::<(), ptxc_kernel_metadata::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelMetadata {
    reqntid: Dimensions,
    maxntid: Dimensions,
    minnctapersm: u32,
    maxnreg: u32,
    maxclusterrank: u32,
    cluster_dim: Option<Dimensions>,
    blocksareclusters: bool,
}

impl KernelMetadata {
    /// No bounds at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every launch has blocks of exactly this shape.
    #[must_use]
    pub fn with_reqntid(self, block: impl Into<Dimensions>) -> Self {
        Self { reqntid: block.into(), ..self }
    }

    /// Sets one extent of [`with_reqntid`](Self::with_reqntid), as a `reqntidy` annotation does.
    #[must_use]
    pub fn with_reqntid_axis(self, axis: Axis, extent: u32) -> Self {
        Self { reqntid: self.reqntid.with(axis, extent), ..self }
    }

    /// No block has more threads than the *product* of these extents, whatever its shape.
    #[must_use]
    pub fn with_maxntid(self, block: impl Into<Dimensions>) -> Self {
        Self { maxntid: block.into(), ..self }
    }

    /// Sets one extent of [`with_maxntid`](Self::with_maxntid), as a `maxntidy` annotation does.
    #[must_use]
    pub fn with_maxntid_axis(self, axis: Axis, extent: u32) -> Self {
        Self { maxntid: self.maxntid.with(axis, extent), ..self }
    }

    /// Asks ptxas to use so few registers that this many blocks fit on one multiprocessor.
    #[must_use]
    pub fn with_minnctapersm(self, blocks: u32) -> Self {
        Self { minnctapersm: blocks, ..self }
    }

    /// Asks ptxas to use at most this many registers per thread.
    #[must_use]
    pub fn with_maxnreg(self, registers: u32) -> Self {
        Self { maxnreg: registers, ..self }
    }

    /// No cluster has more than this many blocks.
    #[must_use]
    pub fn with_maxclusterrank(self, blocks: u32) -> Self {
        Self { maxclusterrank: blocks, ..self }
    }

    /// Every launch has clusters of exactly this shape. If all extents are zero, every launch has
    /// clusters, of a shape that it chooses.
    #[must_use]
    pub fn with_cluster_dim(self, cluster: impl Into<Dimensions>) -> Self {
        Self { cluster_dim: Some(cluster.into()), ..self }
    }

    /// Sets one extent of [`with_cluster_dim`](Self::with_cluster_dim), as a `cluster_dim_y`
    /// annotation does.
    #[must_use]
    pub fn with_cluster_dim_axis(self, axis: Axis, extent: u32) -> Self {
        Self { cluster_dim: Some(self.cluster_dim.unwrap_or_default().with(axis, extent)), ..self }
    }

    /// Whether the launch's grid counts clusters instead of blocks. This needs the exact shapes of
    /// both the block and the cluster.
    #[must_use]
    pub fn with_blocksareclusters(self, blocksareclusters: bool) -> Self {
        Self { blocksareclusters, ..self }
    }

    /// The exact shape of a block.
    pub fn reqntid(&self) -> Option<Dimensions> {
        self.reqntid.given()
    }

    /// The extents whose product bounds the threads in a block.
    pub fn maxntid(&self) -> Option<Dimensions> {
        self.maxntid.given()
    }

    /// The blocks that should fit on one multiprocessor.
    pub fn minnctapersm(&self) -> Option<u32> {
        given(self.minnctapersm)
    }

    /// The most registers per thread.
    pub fn maxnreg(&self) -> Option<u32> {
        given(self.maxnreg)
    }

    /// The most blocks in a cluster.
    pub fn maxclusterrank(&self) -> Option<u32> {
        given(self.maxclusterrank)
    }

    /// The exact shape of a cluster.
    pub fn cluster_dim(&self) -> Option<Dimensions> {
        self.cluster_dim?.given()
    }

    /// Whether every launch has clusters, of a [stated shape](Self::cluster_dim) or not.
    pub fn explicitcluster(&self) -> bool {
        self.cluster_dim.is_some()
    }

    /// Whether the launch's grid counts clusters instead of blocks.
    pub fn blocksareclusters(&self) -> bool {
        self.blocksareclusters
    }

    /// Whether nothing is stated.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Sets a bound as LLVM's function attribute `"nvvm.NAME"="VALUE"` does.
    ///
    /// ```
    /// use ptxc_kernel_metadata::KernelMetadata;
    ///
    /// let metadata = KernelMetadata::new().with_attribute("reqntid", "32,4")?;
    /// assert_eq!(metadata, KernelMetadata::new().with_reqntid([32, 4]));
    /// assert!(metadata.attributes().eq([("reqntid", "32,4,1".to_owned())]));
    /// # Ok::<(), ptxc_kernel_metadata::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no bound has that name, or the value does not fit it.
    pub fn with_attribute(self, name: &str, value: &str) -> Result<Self, Error> {
        let row = ATTRIBUTES.iter().find(|row| row.0 == name);
        let (_, form) = row.ok_or_else(|| Error::UnknownAttribute { name: name.to_owned() })?;
        let stated = match *form {
            Form::Shape(_, set) => parse_dimensions(value).map(|shape| set(self, shape)),
            Form::Number(_, set) => parse_number(value).map(|number| set(self, number)),
            Form::Flag(_, set) => Some(set(self, true)),
        };
        stated.ok_or_else(|| Error::InvalidAttribute {
            name: name.to_owned(),
            value: value.to_owned(),
        })
    }

    /// What is stated, as the names and values that [`with_attribute`](Self::with_attribute) takes.
    pub fn attributes(&self) -> impl Iterator<Item = (&'static str, String)> {
        ATTRIBUTES.iter().filter_map(|&(name, ref form)| {
            let value = match *form {
                Form::Shape(get, _) => get(self).map(|shape| match shape.given() {
                    Some(shape) => shape.to_array().map(|extent| extent.to_string()).join(","),
                    None => "0".to_owned(),
                }),
                Form::Number(get, _) => get(self).map(|number| number.to_string()),
                Form::Flag(get, _) => get(self).then(String::new),
            };
            Some((name, value?))
        })
    }

    /// Takes over every bound that `other` states, and keeps the rest.
    #[must_use]
    pub fn with_overrides(self, other: &Self) -> Self {
        ATTRIBUTES.iter().fold(self, |this, (_, form)| match *form {
            Form::Shape(get, set) => get(other).into_iter().fold(this, set),
            Form::Number(get, set) => get(other).into_iter().fold(this, set),
            Form::Flag(get, set) => get(other).then_some(true).into_iter().fold(this, set),
        })
    }

    /// The directives to print on `target`, with notes on what is left out or will not work.
    ///
    /// # Errors
    /// If an exact bound exceeds an upper bound, or `blocksareclusters` cannot be honoured.
    pub fn resolve(&self, target: Target) -> Result<Resolved, Error> {
        resolve::resolve(self, target)
    }
}

/// Reads attributes with spaces between them, such as `reqntid=32,4 maxnreg=64`.
impl FromStr for KernelMetadata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.split_whitespace().try_fold(Self::new(), |metadata, word| {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            metadata.with_attribute(name, value)
        })
    }
}

/// What a bound holds, with its getter and its setter.
enum Form {
    Shape(
        fn(&KernelMetadata) -> Option<Dimensions>,
        fn(KernelMetadata, Dimensions) -> KernelMetadata,
    ),
    Number(fn(&KernelMetadata) -> Option<u32>, fn(KernelMetadata, u32) -> KernelMetadata),
    Flag(fn(&KernelMetadata) -> bool, fn(KernelMetadata, bool) -> KernelMetadata),
}

/// Each bound under LLVM's name. The reader, the printer and every interface go through this.
const ATTRIBUTES: &[(&str, Form)] = {
    use KernelMetadata as M;
    &[
        ("reqntid", Form::Shape(M::reqntid, M::with_reqntid)),
        ("maxntid", Form::Shape(M::maxntid, M::with_maxntid)),
        ("minctasm", Form::Number(M::minnctapersm, M::with_minnctapersm)),
        ("maxnreg", Form::Number(M::maxnreg, M::with_maxnreg)),
        ("maxclusterrank", Form::Number(M::maxclusterrank, M::with_maxclusterrank)),
        ("cluster_dim", Form::Shape(|this| this.cluster_dim, M::with_cluster_dim)),
        ("blocksareclusters", Form::Flag(M::blocksareclusters, M::with_blocksareclusters)),
    ]
};

pub(crate) fn attribute_names() -> String {
    ATTRIBUTES.iter().map(|row| row.0).collect::<Vec<_>>().join(", ")
}

fn parse_number(text: &str) -> Option<u32> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    }
}

fn parse_dimensions(text: &str) -> Option<Dimensions> {
    let extents: Vec<u32> = text.split_terminator(',').map(parse_number).collect::<Option<_>>()?;
    Dimensions::try_from(&extents[..]).ok()
}

fn given(value: u32) -> Option<u32> {
    (value != 0).then_some(value)
}
