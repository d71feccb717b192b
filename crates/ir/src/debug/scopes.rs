//! The inlined calls and lexical blocks that the instructions of one body stand in.

use std::sync::Arc;

use crate::{DebugId, Location, limits};

/// A function of the user's program.
#[derive(Clone, Debug)]
pub struct SourceFunction {
    /// Its linkage name, or else its plain one.
    pub name: Arc<str>,
    /// The line on which its body opens.
    pub opening: Location,
    /// Its subprogram, in a debug build.
    pub node: Option<DebugId>,
}

/// A call that has been replaced with its callee.
#[derive(Clone, Debug)]
pub struct InlinedCall {
    /// The callee's [name](SourceFunction::name).
    pub callee: Arc<str>,
    /// Where the call stood.
    pub site: Location,
}

/// An inlined call or, in a debug build, a lexical block.
#[derive(Clone, Debug)]
pub struct SourceScope {
    /// The scope around it, which has a lower number.
    pub parent: u32,
    /// The block's node, or the callee's subprogram.
    pub node: Option<DebugId>,
    /// `None` for a block.
    pub call: Option<InlinedCall>,
    frame: u32,
    /// How many scopes, and how many inlined calls, it is or lies in.
    depth: u32,
    call_depth: u32,
}

/// The tree of a body's scopes. Number 0 is the function itself.
#[derive(Clone, Debug, Default)]
pub struct SourceScopes {
    /// What the body was made from, if that is known.
    pub function: Option<SourceFunction>,
    inner: Vec<SourceScope>,
}

impl SourceScopes {
    /// How many scopes there are, the function included.
    pub fn count(&self) -> usize {
        self.inner.len() + 1
    }

    /// Any scope but the function's own.
    #[inline]
    pub fn get(&self, scope: u32) -> Option<&SourceScope> {
        self.inner.get((scope as usize).checked_sub(1)?)
    }

    /// The node of any scope.
    pub fn node(&self, scope: u32) -> Option<DebugId> {
        self.get(scope).map_or_else(|| self.function.as_ref()?.node, |scope| scope.node)
    }

    /// The innermost inlined call that `scope` is or lies in; else 0.
    #[inline]
    pub fn frame(&self, scope: u32) -> u32 {
        self.get(scope).map_or(0, |scope| scope.frame)
    }

    /// Adds a lexical block. Past [`limits::NESTING`], its parent stands for it.
    pub fn add_block(&mut self, parent: u32, node: Option<DebugId>) -> u32 {
        let (depth, call_depth) = self.depths(parent);
        if depth >= limits::NESTING {
            return parent;
        }
        let frame = self.frame(parent);
        self.inner.push(SourceScope {
            parent,
            node,
            call: None,
            frame,
            depth: depth + 1,
            call_depth,
        });
        self.inner.len() as u32
    }

    /// Adds an inlined call, unless it lies in [`limits::NESTING`] others.
    pub fn add_call(&mut self, call: InlinedCall, node: Option<DebugId>) -> Option<u32> {
        let (parent, frame) = (call.site.scope, self.count() as u32);
        let (depth, call_depth) = self.depths(parent);
        (call_depth < limits::NESTING).then(|| {
            let (call, depth, call_depth) = (Some(call), depth + 1, call_depth + 1);
            self.inner.push(SourceScope { parent, node, call, frame, depth, call_depth });
            frame
        })
    }

    fn depths(&self, scope: u32) -> (u32, u32) {
        self.get(scope).map_or((0, 0), |scope| (scope.depth, scope.call_depth))
    }

    /// The locations that the tree holds, to restate their files.
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let sites = self.inner.iter_mut().filter_map(|scope| Some(&mut scope.call.as_mut()?.site));
        self.function.iter_mut().map(|function| &mut function.opening).chain(sites)
    }

    /// The nodes that the tree names, to renumber them.
    pub fn nodes_mut(&mut self) -> impl Iterator<Item = &mut DebugId> {
        let own = self.function.iter_mut().flat_map(|function| &mut function.node);
        own.chain(self.inner.iter_mut().flat_map(|scope| &mut scope.node))
    }
}
