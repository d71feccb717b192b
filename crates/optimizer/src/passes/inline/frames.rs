//! Puts the locations of an inlined body into the scopes of its caller.

use std::sync::Arc;

use ptxc_ir::Location;
use ptxc_ir::debug::{InlinedCall, SourceScopes};
use rustc_hash::FxHashMap;

/// The scopes of one inlined call. Each is copied when an instruction first names it, so that
/// those of code which is gone do not multiply from caller to caller.
pub(crate) struct Frames<'a> {
    callee: &'a SourceScopes,
    /// The callee's name in the IR, for when it has no other.
    symbol: &'a str,
    call: Location,
    /// `None` for a scope that nests too deeply.
    copies: FxHashMap<u32, Option<u32>>,
}

impl<'a> Frames<'a> {
    pub fn new(callee: &'a SourceScopes, symbol: &'a str, call: Location) -> Self {
        Self { callee, symbol, call, copies: FxHashMap::default() }
    }

    /// What a location of the callee becomes; `None` if it nests too deeply.
    #[inline]
    pub fn location(&mut self, caller: &mut SourceScopes, own: Location) -> Option<Location> {
        Some(Location { scope: self.scope(caller, own.scope)?, ..own })
    }

    /// For an instruction that has no line, or cannot keep it.
    #[inline]
    pub fn at_call(&self, own: Location) -> Location {
        Location { position: own.position, ..self.call }
    }

    /// The recursion is as deep as scopes nest.
    fn scope(&mut self, caller: &mut SourceScopes, number: u32) -> Option<u32> {
        if let Some(&known) = self.copies.get(&number) {
            return known;
        }
        let node = self.callee.node(number);
        let copy = match self.callee.get(number) {
            None => {
                let name = self.callee.function.as_ref().map(|function| function.name.clone());
                let callee = name.unwrap_or_else(|| Arc::from(self.symbol));
                caller.add_call(InlinedCall { callee, site: self.call }, node)
            }
            Some(scope) => self.scope(caller, scope.parent).and_then(|parent| match &scope.call {
                None => Some(caller.add_block(parent, node)),
                Some(call) => {
                    let site = Location { scope: parent, ..call.site };
                    caller.add_call(InlinedCall { site, ..call.clone() }, node)
                }
            }),
        };
        self.copies.insert(number, copy);
        copy
    }
}
