//! What metadata says of a body's loads and stores. A hint may always be dropped, so an
//! instruction that a pass creates has none unless the pass copies them.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, Value};

/// The place of an access's type in a `!tbaa` tree: hashes of the names from the root down, and
/// zeros after the last. Names with one hash only look more alike than they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypePath {
    /// The root's hash. It is wide, because types under different roots may alias.
    pub root: u64,
    /// The levels below the root.
    pub levels: [u16; 4],
}

impl TypePath {
    /// Whether both types are in one tree, and neither is above the other.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        let mut levels = self.levels.iter().zip(&other.levels);
        self.root == other.root && levels.any(|(&a, &b)| a != b && a != 0 && b != 0)
    }
}

/// An access's part in one domain of `noalias` scopes, with a bit for each scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scopes {
    /// The domain's number within the body.
    pub domain: u32,
    /// `!alias.scope`
    pub own: u32,
    /// `!noalias`
    pub apart: u32,
}

impl Scopes {
    /// The bit that all scopes past the first 31 share. Nothing is apart from it.
    pub const UNNUMBERED: u32 = 1 << 31;

    fn excludes(&self, other: &Self) -> bool {
        other.own != 0 && other.own & !(self.apart & !Self::UNNUMBERED) == 0
    }
}

/// The hints of one access.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint {
    /// `!tbaa`
    pub type_path: TypePath,
    /// `!range`, as inclusive unsigned bounds. A load of anything else gives poison.
    pub range: Option<(u64, u64)>,
    /// At most [`Hint::DOMAINS`] entries.
    pub scopes: SmallVec<[Scopes; Self::DOMAINS]>,
}

impl Hint {
    /// How many domains an access keeps.
    pub const DOMAINS: usize = 3;

    /// Adds to the access's scopes, unless it is in too many domains already.
    pub fn add_scopes(&mut self, more: Scopes) {
        if let Some(known) = self.scopes.iter_mut().find(|known| known.domain == more.domain) {
            known.own |= more.own;
            known.apart |= more.apart;
        } else if self.scopes.len() < Self::DOMAINS {
            self.scopes.push(more);
        }
    }
}

/// The hints of a body.
///
/// A domain of scopes holds for one run of its region, such as an inlined call. If that region
/// starts in a cycle, the domain *repeats*, and says nothing of accesses in different trips.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// For each access, one more than the index of its hint; 0 if it has none.
    places: SecondaryMap<Value, u32>,
    hints: Vec<Hint>,
    /// For each domain, whether it repeats.
    repeats: Vec<bool>,
    /// Where the regions of some domains start, until [`Hints::settle`].
    starts: Vec<(Block, Range<u32>)>,
    /// The number and the scopes of each domain that a reader has named.
    named: FxHashMap<u64, (u32, SmallVec<[u64; 4]>)>,
}

impl Hints {
    /// The hints of an access, if it has any.
    #[inline]
    pub fn get(&self, access: Value) -> Option<&Hint> {
        self.hints.get((self.places[access] as usize).wrapping_sub(1))
    }

    /// The hints of an access, to change.
    pub fn entry(&mut self, access: Value) -> &mut Hint {
        let place = &mut self.places[access];
        if *place == 0 {
            self.hints.push(Hint::default());
            *place = self.hints.len() as u32;
        }
        &mut self.hints[*place as usize - 1]
    }

    /// Gives `copy` the hints of `original`.
    #[inline]
    pub fn copy(&mut self, original: Value, copy: Value) {
        if let Some(hint) = self.get(original).cloned() {
            *self.entry(copy) = hint;
        }
    }

    /// Whether two accesses are promised to touch different memory.
    pub fn are_apart(&self, a: Value, b: Value, in_one_trip: bool) -> bool {
        let (Some(a), Some(b)) = (self.get(a), self.get(b)) else { return false };
        let are_apart = |ours: &Scopes, theirs: &Scopes| {
            ours.domain == theirs.domain
                && (in_one_trip || !self.repeats(ours.domain))
                && (ours.excludes(theirs) || theirs.excludes(ours))
        };
        a.type_path.is_apart_from(&b.type_path)
            || a.scopes.iter().any(|ours| b.scopes.iter().any(|theirs| are_apart(ours, theirs)))
    }
}

/// Domains.
impl Hints {
    /// How many domains there are.
    pub fn domain_count(&self) -> u32 {
        self.repeats.len() as u32
    }

    /// Whether a domain holds only within one trip.
    pub fn repeats(&self, domain: u32) -> bool {
        !self.starts.is_empty() || self.repeats[domain as usize]
    }

    /// A new domain.
    pub fn add_domain(&mut self, repeats: bool) -> u32 {
        self.repeats.push(repeats);
        self.domain_count() - 1
    }

    /// The domain and the bit of a scope, given any keys that tell a reader's nodes apart.
    pub fn named_scope(&mut self, domain: u64, scope: u64) -> (u32, u32) {
        let (number, scopes) = self.named.entry(domain).or_insert_with(|| {
            self.repeats.push(false);
            (self.repeats.len() as u32 - 1, SmallVec::new())
        });
        if scopes.len() < Scopes::UNNUMBERED.ilog2() as usize && !scopes.contains(&scope) {
            scopes.push(scope);
        }
        let index = scopes.iter().position(|&known| known == scope);
        (*number, index.map_or(Scopes::UNNUMBERED, |index| 1 << index))
    }

    /// Notes that the regions of `domains` start in `block`.
    pub fn start(&mut self, block: Block, domains: Range<u32>) {
        if !domains.is_empty() && self.starts.last() != Some(&(block, domains.clone())) {
            self.starts.push((block, domains));
        }
    }

    /// Whether [`Hints::settle`] has work to do.
    pub fn is_unsettled(&self) -> bool {
        !self.starts.is_empty()
    }

    /// Works out which domains repeat, while the blocks are still those that were noted.
    pub fn settle(&mut self, may_repeat: impl Fn(Block) -> bool) {
        let mut ranges = std::mem::take(&mut self.starts);
        ranges.retain(|start| may_repeat(start.0));
        ranges.dedup_by(|a, b| a.1 == b.1);
        for (_, domains) in ranges {
            let end = domains.end.min(self.domain_count());
            self.repeats[domains.start as usize..end as usize].fill(true);
        }
    }

    /// Moves an access from each repeating domain to the one that `renamed` gives, or out of it.
    pub fn rename_repeating(
        &mut self,
        access: Value,
        mut renamed: impl FnMut(&mut Self, u32) -> Option<u32>,
    ) {
        let Some(mut scopes) = self.get(access).map(|hint| hint.scopes.clone()) else { return };
        scopes.retain(|scopes| {
            !self.repeats(scopes.domain)
                || renamed(self, scopes.domain).map(|new| scopes.domain = new).is_some()
        });
        self.entry(access).scopes = scopes;
    }
}
