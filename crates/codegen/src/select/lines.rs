//! `.loc` directives, with the calls that their code was inlined at.

use std::sync::Arc;

use ptxc_emitter::{File, InlinedFunction};
use ptxc_ir::{Location, Position};
use ptxc_kernel_metadata::Features;
use rustc_hash::FxHashMap;

use super::Selector;

type Place = (File, u32, u32);

#[derive(Default)]
pub(super) struct Lines {
    /// The last location in this block.
    pub last: Location,
    /// The inlined call that each place was last stated in. `inlined_at` names only a place, and
    /// ptxas takes the calls around that from its latest `.loc`.
    frames: FxHashMap<Place, u32>,
    names: FxHashMap<Arc<str>, InlinedFunction>,
}

impl Selector<'_> {
    #[inline]
    pub fn mark_line(&mut self, location: Location) {
        let line = Location { position: Position::UNKNOWN, ..location };
        if line.line != 0 && line != self.lines.last {
            self.lines.last = line;
            if let Some(recorder) = &mut self.recorder {
                recorder.enter_scope(line.scope, self.out);
            }
            self.state_line(line);
        }
    }

    fn place_of(&self, at: Location) -> Option<Place> {
        Some((*self.declarations.files.get(usize::from(at.file))?, at.line, at.column.into()))
    }

    /// The recursion is as deep as inlined calls nest.
    fn state_line(&mut self, location: Location) {
        let Some(place @ (file, line, column)) = self.place_of(location) else { return };
        let scopes = &self.body.scopes;
        let frame = scopes.frame(location.scope);
        if let Some(call) = scopes.get(frame).and_then(|scope| scope.call.as_ref())
            && let Some(site) = self.place_of(call.site)
            // As in libNVVM, a debug build leaves inlined calls to its DWARF.
            && self.context.debug.units.is_empty()
            && self.needs.uses(Features::INLINED_AT)
        {
            if self.lines.frames.get(&site) != Some(&scopes.frame(call.site.scope)) {
                self.state_line(call.site);
            }
            let name = self.lines.names.get(&call.callee).copied().unwrap_or_else(|| {
                let name = self.out.inlined_function(&call.callee);
                self.lines.names.insert(call.callee.clone(), name);
                name
            });
            self.out.inlined_location(place, name, site);
        } else {
            self.out.location(file, line, column);
        }
        if scopes.count() > 1 {
            self.lines.frames.insert(place, frame);
        }
    }
}
