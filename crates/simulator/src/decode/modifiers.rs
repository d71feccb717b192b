//! Taking an instruction's modifiers, in whatever order they stand.

use super::Decoder;
use crate::error::Result;
use crate::float::Rounding;
use crate::memory::Space;
use crate::program::Ordering;
use crate::types::Type;

impl<'a> Decoder<'a, '_> {
    /// Takes the first modifier that `meaning` knows.
    pub(super) fn take<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, found) = modifiers.find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    pub(super) fn flag(&mut self, name: &str) -> bool {
        self.one_of(&[name]).is_some()
    }

    pub(super) fn required_flag(&mut self, name: &str) -> Result<()> {
        self.required_one_of(&[name]).map(drop)
    }

    pub(super) fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take(|word| names.contains(&word).then_some(word))
    }

    pub(super) fn required_one_of(&mut self, names: &[&str]) -> Result<&'a str> {
        self.one_of(names).ok_or_else(|| self.unsupported())
    }

    /// Takes the next type, which may be `.b128`.
    pub(super) fn any_type(&mut self) -> Result<Type> {
        self.take(Type::parse).ok_or_else(|| self.unsupported())
    }

    /// Takes the next type, which fits one slot.
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = self.any_type()?;
        self.require(ty.bits() <= 64).map(|()| ty)
    }

    pub(super) fn space(&mut self) -> Space {
        self.take(Space::parse).unwrap_or(Space::Generic)
    }

    pub(super) fn vector_length(&mut self) -> usize {
        let length = |word| match word {
            "v2" => Some(2),
            "v4" => Some(4),
            "v8" => Some(8),
            _ => None,
        };
        self.take(length).unwrap_or(1)
    }

    /// Takes `.rn` and its kin, or with the suffix "i", `.rni` and its kin.
    pub(super) fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Rounding::NearestEven),
            "rz" => Some(Rounding::TowardZero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    pub(super) fn required_rounding(&mut self, suffix: &str) -> Result<Rounding> {
        self.rounding(suffix).ok_or_else(|| self.unsupported())
    }

    /// Takes an ordering and a scope. Every scope counts as the widest, and every strong load as
    /// an acquire, since compilers and libraries count on a GPU being that lenient.
    pub(super) fn ordering(&mut self) -> Ordering {
        let stated = self.one_of(&["weak", "volatile", "relaxed", "acquire", "release", "acq_rel"]);
        self.one_of(&["cta", "cluster", "gpu", "sys"]);
        self.flag("mmio");
        let strong = stated.is_some_and(|word| word != "weak");
        let releases = matches!(stated, Some("release" | "acq_rel"));
        Ordering { strong, acquires: strong, releases, compares: false }
    }

    pub(super) fn skip_ordering(&mut self) {
        self.ordering();
    }

    /// Drops cache hints. Call it last: a cache policy is the last operand.
    pub(super) fn skip_cache_hints(&mut self) -> Result<()> {
        if self.flag("L2::cache_hint") {
            self.optional_source(Type::B64)?;
        }
        self.one_of(&["ca", "cg", "cs", "lu", "cv", "wb", "wt"]);
        self.modifiers.retain(|word| !word.starts_with("L1::") && !word.starts_with("L2::"));
        Ok(())
    }

    /// Drops all that is left of an instruction, where it cannot change a result.
    pub(super) fn skip_rest(&mut self) {
        self.modifiers.clear();
        self.operands = &[];
    }
}
