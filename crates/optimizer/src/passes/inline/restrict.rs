//! Keeps what a callee's `noalias` parameters promise, as scopes on its loads and stores.

use ptxc_ir::{Block, Body, EntityRef, Function, Op, ParameterFlags, Scopes, Value};

use crate::analysis::Object;
use crate::copy::Importer;

/// One bit for each of the first parameters that is `noalias`.
pub(super) fn restricted(function: &Function) -> u32 {
    let parameters = function.parameters.iter().take(Scopes::UNNUMBERED.ilog2() as usize);
    let is_restricted = parameters.map(|facts| facts.flags.contains(ParameterFlags::NO_ALIAS));
    is_restricted.rev().fold(0, |bits, is_set| bits << 1 | u32::from(is_set))
}

/// A call that is being inlined.
pub(super) struct ScopesOfCall {
    pub block: Block,
    /// The first of the domains that come with the callee.
    pub first_domain: u32,
    /// See [`restricted`].
    pub restricted: u32,
}

impl ScopesOfCall {
    /// To be called once `importer` has copied `callee` into `body`.
    pub fn add(&self, body: &mut Body, callee: &Body, importer: &Importer) {
        let domain = body.hints.domain_count();
        let mut is_used = false;
        for access in callee.all_instructions().take_while(|_| self.restricted != 0) {
            if let Some(scopes) = scopes(callee, self.restricted, domain, access)
                && let Some(copy) = importer.copy_of(access)
            {
                let hint = body.hints.entry(copy);
                // The outermost domain is the likeliest to hold across trips.
                hint.scopes.truncate(ptxc_ir::Hint::DOMAINS - 1);
                hint.add_scopes(scopes);
                is_used = true;
            }
        }
        if is_used {
            body.hints.add_domain(false);
        }
        body.hints.start(self.block, self.first_domain..body.hints.domain_count());
    }
}

/// What an instruction of `callee` is based on and apart from, in `domain`.
fn scopes(callee: &Body, restricted: u32, domain: u32, access: Value) -> Option<Scopes> {
    let (Op::Load(_) | Op::Store(_)) = callee[access].op else { return None };
    let own = match Object::of(callee, callee.operands(access)[0]) {
        Object::Parameter(parameter) => restricted & 1u32.unbounded_shl(parameter.index() as u32),
        Object::Symbol(_) => 0,
        Object::Stack(_) | Object::Escaped | Object::Unknown => return None,
    };
    Some(Scopes { domain, own, apart: restricted & !own })
}
