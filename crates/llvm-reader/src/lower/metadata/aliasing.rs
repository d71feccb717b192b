//! `!tbaa`, `!alias.scope` and `!noalias`. A node of a form that is not understood gives no hint.

use std::hash::BuildHasher;

use ptxc_ir::{Scopes, TypePath, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Metadata, Operand};
use crate::error::Result;

/// The deepest tree of types, and the longest list of scopes, that is read.
const DEEPEST_TYPE: usize = 32;
const LONGEST_LIST: usize = 64;

/// The keys of each scope's domain, and of the scope.
type ScopeList = SmallVec<[(u64, u64); 4]>;

/// The nodes that have been read, by their keys.
#[derive(Clone, Default)]
pub(crate) struct AliasCache {
    paths: FxHashMap<u64, Option<TypePath>>,
    lists: FxHashMap<u64, ScopeList>,
}

pub(super) fn attach_type<'a, M: Metadata<'a>>(
    reader: &mut M,
    tag: M::Node,
    access: Value,
) -> Result<()> {
    let path = match reader.alias_cache().paths.get(&M::key(tag)) {
        Some(&known) => known,
        None => {
            let path = type_path(reader, tag)?;
            reader.alias_cache().paths.insert(M::key(tag), path);
            path
        }
    };
    if let Some(path) = path {
        reader.destination().builder.body.hints.entry(access).type_path = path;
    }
    Ok(())
}

/// Only the type that is accessed counts, not the struct that it is a member of.
fn type_path<'a, M: Metadata<'a>>(reader: &mut M, tag: M::Node) -> Result<Option<TypePath>> {
    let mut node = match reader.tuple(tag)?[..] {
        [Operand::Node(_), Operand::Node(accessed), ..] => accessed,
        _ => tag,
    };
    let mut hashes = SmallVec::<[u64; 4]>::new();
    while hashes.len() < DEEPEST_TYPE {
        match &reader.tuple(node)?[..] {
            [Operand::Text(name)] => {
                let mut path = TypePath { root: FxBuildHasher.hash_one(name), levels: [0; 4] };
                for (level, &hash) in path.levels.iter_mut().zip(hashes.iter().rev()) {
                    *level = (hash as u16).max(1);
                }
                return Ok(Some(path));
            }
            [Operand::Text(name), Operand::Node(parent), rest @ ..] if rest.len() <= 1 => {
                hashes.push(FxBuildHasher.hash_one(name));
                node = *parent;
            }
            _ => break,
        }
    }
    Ok(None)
}

/// `is_own` tells `!alias.scope` from `!noalias`.
pub(super) fn attach_scopes<'a, M: Metadata<'a>>(
    reader: &mut M,
    list: M::Node,
    access: Value,
    is_own: bool,
) -> Result<()> {
    let scopes = match reader.alias_cache().lists.get(&M::key(list)) {
        Some(known) => known.clone(),
        None => {
            let scopes = scope_list(reader, list)?;
            reader.alias_cache().lists.insert(M::key(list), scopes.clone());
            scopes
        }
    };
    let hints = &mut reader.destination().builder.body.hints;
    for (domain, scope) in scopes {
        let (domain, bit) = hints.named_scope(domain, scope);
        let (own, apart) = if is_own { (bit, 0) } else { (0, bit) };
        hints.entry(access).add_scopes(Scopes { domain, own, apart });
    }
    Ok(())
}

/// All of the list or nothing, since a part of an `!alias.scope` would promise more than the whole.
fn scope_list<'a, M: Metadata<'a>>(reader: &mut M, list: M::Node) -> Result<ScopeList> {
    let scopes = reader.child_nodes(list)?;
    let mut keys = ScopeList::new();
    for &scope in scopes.iter().filter(|_| scopes.len() <= LONGEST_LIST) {
        match reader.tuple(scope)?[..] {
            [Operand::Node(_) | Operand::Text(_), Operand::Node(domain), ..] => {
                keys.push((M::key(domain), M::key(scope)));
            }
            _ => return Ok(ScopeList::new()),
        }
    }
    Ok(keys)
}
