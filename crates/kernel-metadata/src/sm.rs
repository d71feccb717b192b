//! GPU architectures.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Limits, PtxVersion};

/// Every architecture that this release knows, with the first PTX version that names it.
const KNOWN: &[(Sm, PtxVersion)] = &[
    (Sm::new(50), PtxVersion::new(4, 0)),
    (Sm::new(52), PtxVersion::new(4, 1)),
    (Sm::new(53), PtxVersion::new(4, 2)),
    (Sm::new(60), PtxVersion::new(5, 0)),
    (Sm::new(61), PtxVersion::new(5, 0)),
    (Sm::new(62), PtxVersion::new(5, 0)),
    (Sm::new(70), PtxVersion::new(5, 1)),
    (Sm::new(72), PtxVersion::new(6, 1)),
    (Sm::new(75), PtxVersion::new(6, 3)),
    (Sm::new(80), PtxVersion::new(7, 0)),
    (Sm::new(86), PtxVersion::new(7, 1)),
    (Sm::new(87), PtxVersion::new(7, 4)),
    (Sm::new(88), PtxVersion::new(9, 0)),
    (Sm::new(89), PtxVersion::new(7, 8)),
    (Sm::new(90), PtxVersion::new(7, 8)),
    (Sm::architecture(90), PtxVersion::new(8, 0)),
    (Sm::new(100), PtxVersion::new(8, 6)),
    (Sm::architecture(100), PtxVersion::new(8, 6)),
    (Sm::family(100), PtxVersion::new(8, 8)),
    (Sm::new(101), PtxVersion::new(8, 6)),
    (Sm::architecture(101), PtxVersion::new(8, 6)),
    (Sm::family(101), PtxVersion::new(8, 8)),
    (Sm::new(103), PtxVersion::new(8, 8)),
    (Sm::architecture(103), PtxVersion::new(8, 8)),
    (Sm::family(103), PtxVersion::new(8, 8)),
    (Sm::new(110), PtxVersion::new(9, 0)),
    (Sm::architecture(110), PtxVersion::new(9, 0)),
    (Sm::family(110), PtxVersion::new(9, 0)),
    (Sm::new(120), PtxVersion::new(8, 7)),
    (Sm::architecture(120), PtxVersion::new(8, 7)),
    (Sm::family(120), PtxVersion::new(8, 8)),
    (Sm::new(121), PtxVersion::new(8, 8)),
    (Sm::architecture(121), PtxVersion::new(8, 8)),
    (Sm::family(121), PtxVersion::new(8, 8)),
];

/// From here on NVIDIA has also filled gaps in its numbering, so any unknown number may be a new GPU.
const FIRST_OPEN_NUMBER: u16 = 100;

/// A GPU architecture, such as `sm_80`, `sm_90a` or `sm_100f`.
///
/// There is no ordering, because a higher number does not imply every feature of a lower one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sm {
    number: u16,
    suffix: Option<Suffix>,
}

/// The letter after an architecture's number, which trades portability for more instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Suffix {
    /// `a`: the code runs on this architecture alone.
    Architecture,
    /// `f`: the code runs on this architecture and later ones of its family.
    Family,
}

impl Sm {
    /// `sm_90` for 90. [`Target::new`](crate::Target::new) checks that there is such a GPU.
    pub const fn new(number: u16) -> Self {
        Self { number, suffix: None }
    }

    /// `sm_90a` for 90.
    pub const fn architecture(number: u16) -> Self {
        Self { number, suffix: Some(Suffix::Architecture) }
    }

    /// `sm_100f` for 100.
    pub const fn family(number: u16) -> Self {
        Self { number, suffix: Some(Suffix::Family) }
    }

    /// Every architecture that this release knows, by rising number.
    pub fn known() -> impl ExactSizeIterator<Item = Self> + Clone {
        KNOWN.iter().map(|&(sm, _)| sm)
    }

    /// Whether this is one of [`Sm::known`], and not a newer one that is taken on trust.
    pub fn is_known(self) -> bool {
        self.lowest_ptx().is_some()
    }

    /// The 90 of `sm_90a`.
    pub const fn number(self) -> u16 {
        self.number
    }

    /// The `a` of `sm_90a`.
    pub const fn suffix(self) -> Option<Suffix> {
        self.suffix
    }

    /// The first PTX version that names this architecture, if it [is known](Sm::is_known).
    pub fn lowest_ptx(self) -> Option<PtxVersion> {
        KNOWN.iter().find(|&&(sm, _)| sm == self).map(|&(_, ptx)| ptx)
    }

    /// What one multiprocessor can hold, if the architecture [is known](Sm::is_known).
    pub fn limits(self) -> Option<Limits> {
        Limits::of(self.chip()).filter(|_| self.is_known())
    }

    /// Whether PTX for this target runs on a GPU of the architecture `gpu`, whose suffix does not count.
    pub fn runs_on(self, gpu: Self) -> bool {
        Self::architecture(gpu.number).includes(self)
    }

    /// Whether this architecture has all the instructions of `other`.
    pub(crate) fn includes(self, other: Self) -> bool {
        match other.suffix {
            None => self.number >= other.number,
            Some(Suffix::Architecture) => {
                self.suffix == other.suffix && self.chip() == other.chip()
            }
            Some(Suffix::Family) => {
                let same_family = self.chip() / 10 == other.chip() / 10;
                self.suffix.is_some() && same_family && self.chip() >= other.chip()
            }
        }
    }

    /// Refuses what is neither known nor possibly newer.
    pub(crate) fn validate(self) -> Result<Self, Error> {
        if self.is_known() || (FIRST_OPEN_NUMBER..1000).contains(&self.number) {
            Ok(self)
        } else {
            Err(Error::UnsupportedSm { sm: self })
        }
    }

    /// The number under its current name: PTX 9.0 renamed `sm_101` to `sm_110`.
    fn chip(self) -> u16 {
        if self.number == 101 { 110 } else { self.number }
    }
}

impl FromStr for Sm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = || Error::InvalidSm { text: text.to_owned() };
        let name = text.strip_prefix("sm_").ok_or_else(invalid)?;
        let digits = name.trim_end_matches(|c: char| !c.is_ascii_digit());
        let number = digits.parse().map_err(|_| invalid())?;
        let sm = match &name[digits.len()..] {
            "" => Self::new(number),
            "a" => Self::architecture(number),
            "f" => Self::family(number),
            _ => return Err(invalid()),
        };
        sm.validate()
    }
}

impl fmt::Display for Sm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            None => "",
            Some(Suffix::Architecture) => "a",
            Some(Suffix::Family) => "f",
        };
        f.pad(&format!("sm_{}{suffix}", self.number))
    }
}
