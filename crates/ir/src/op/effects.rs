//! What an instruction does besides giving its result.

use super::Instruction;
use crate::{Body, Context, Effects, Flags, FunctionAttributes, Op, Value};

pub(super) const PURE: Effects = Effects::empty();
pub(super) const READS: Effects = Effects::READS_MEMORY;
pub(super) const WRITES: Effects = Effects::WRITES_MEMORY;
pub(super) const ANY_MEMORY: Effects = READS.union(WRITES);
pub(super) const ORDERED: Effects = ANY_MEMORY.union(Effects::SIDE_EFFECTS);

impl Context {
    /// The effects of an instruction. One without any can still be unsafe to speculate: a division,
    /// a call, a phi or a stack object.
    #[inline(always)]
    pub fn effects(&self, body: &Body, value: Value) -> Effects {
        use Op::*;
        match body[value].op {
            // Most instructions are spared a call and a jump through a table.
            Binary(_) | FNeg | ICmp(_) | FCmp(_) | Cast(_) | Select | Freeze | PtrAdd { .. } => {
                PURE
            }
            ExtractElement | InsertElement | Shuffle | ExtractValue(_) | InsertValue(_) => PURE,
            _ => self.effects_by_row(body, value),
        }
    }

    #[inline(never)]
    fn effects_by_row(&self, body: &Body, value: Value) -> Effects {
        body[value].op.effects(Instruction { context: self, body, value })
    }

    /// Whether an instruction must stay even if its result is unused.
    #[inline]
    pub fn must_execute(&self, body: &Body, value: Value) -> bool {
        self.effects(body, value)
            .intersects(Effects::WRITES_MEMORY | Effects::SIDE_EFFECTS | Effects::NO_RETURN)
    }
}

impl Instruction<'_> {
    #[inline]
    pub(super) fn access(self, plain: Effects, is_atomic: bool) -> Effects {
        if is_atomic || self.body[self.value].flags.contains(Flags::VOLATILE) {
            ORDERED
        } else {
            plain | Effects::ARGUMENT_MEMORY_ONLY
        }
    }

    /// Frontends other than clang do not mark assembly as convergent, so all with side effects may be.
    pub(super) fn assembly_effects(self) -> Effects {
        let flags = self.body[self.value].flags;
        let mut effects = memory_effects(flags);
        effects.set(Effects::SIDE_EFFECTS, flags.contains(Flags::SIDE_EFFECTS));
        effects.set(Effects::CONVERGENT, flags.intersects(Flags::SIDE_EFFECTS | Flags::CONVERGENT));
        effects
    }

    #[inline(never)]
    pub(super) fn call_effects(self) -> Effects {
        use FunctionAttributes as Attributes;
        let Self { context, body, value: call } = self;
        let callee = body.direct_callee(call).and_then(|id| context.symbols[id].as_function());
        // Any function may be behind a pointer, a convergent one included.
        let attributes = callee.map_or(Attributes::CONVERGENT, |function| function.attributes);
        let mut effects = memory_effects(body[call].flags);
        for (attribute, effect) in [
            (Attributes::NO_READS, Effects::READS_MEMORY),
            (Attributes::NO_WRITES, Effects::WRITES_MEMORY),
        ] {
            if attributes.contains(attribute) {
                effects.remove(effect);
            }
        }
        for (attribute, effect) in [
            (Attributes::CONVERGENT, Effects::CONVERGENT),
            (Attributes::NO_RETURN, Effects::NO_RETURN),
            (Attributes::ARGUMENT_MEMORY_ONLY, Effects::ARGUMENT_MEMORY_ONLY),
        ] {
            if attributes.contains(attribute) {
                effects.insert(effect);
            }
        }
        if effects.contains(Effects::WRITES_MEMORY) || !attributes.contains(Attributes::WILL_RETURN)
        {
            effects.insert(Effects::SIDE_EFFECTS);
        }
        effects
    }
}

fn memory_effects(flags: Flags) -> Effects {
    let mut effects = Effects::empty();
    effects.set(Effects::READS_MEMORY, !flags.contains(Flags::NO_READS));
    effects.set(Effects::WRITES_MEMORY, !flags.contains(Flags::NO_WRITES));
    effects.set(Effects::CONVERGENT, flags.contains(Flags::CONVERGENT));
    effects
}
