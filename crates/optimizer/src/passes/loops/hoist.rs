//! Moves what is the same in every trip of a loop in front of it.

use ptxc_ir::{Block, EntityRef, Flags, Op, Type, Value};

use super::hazards::Hazards;
use super::{Homes, Shape, normalize};
use crate::analysis::alias::{Aliases, Region};
use crate::analysis::{is_safe_to_load, is_speculatable};
use crate::cfg;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "hoist", run };

/// Out of how many loops an instruction moves.
const LEVELS: usize = 6;

struct Hoister<'a, 'u> {
    unit: &'u mut Unit<'a>,
    flow: &'u Flow,
    aliases: Option<Aliases<'a>>,
    homes: Homes,
    has_inner_loop: Vec<bool>,
    /// For each loop that has been looked at, its hazards unless there are too many.
    hazards: Vec<Option<Option<Hazards>>>,
}

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let loops = flow.loops();
    let (homes, hazards) = (Homes::new(unit.body, &flow), loops.loops().map(|_| None).collect());
    let mut has_inner_loop = vec![false; loops.loops().len()];
    loops
        .loops()
        .filter_map(|this| loops.parent(this))
        .for_each(|outer| has_inner_loop[outer.index()] = true);
    let mut hoister = Hoister { unit, flow: &flow, aliases: None, homes, has_inner_loop, hazards };
    let mut changed = false;
    for &block in loops.order().iter().filter(|&&block| loops.innermost(block).is_some()) {
        let mut moves = Vec::new();
        for index in 0..hoister.unit.body.instructions(block).len() {
            let value = hoister.unit.body.instructions(block)[index];
            let home = hoister.outermost_home(value, block);
            hoister.homes.0[value.index()] = Some(home);
            moves.extend((home != block).then_some((home, value)));
        }
        if !moves.is_empty() {
            let body = &mut *hoister.unit.body;
            body.instructions_mut(block).retain(|&value| hoister.homes.of(value) == Some(block));
            moves
                .into_iter()
                .for_each(|(home, value)| cfg::append_before_terminator(body, home, [value]));
            changed = true;
        }
    }
    changed
}

impl Hoister<'_, '_> {
    fn outermost_home(&mut self, value: Value, mut block: Block) -> Block {
        let flow = self.flow;
        for _ in 0..LEVELS {
            let body = &*self.unit.body;
            let Some(this) = flow.loops().innermost(block) else { break };
            if body.operands(value).iter().any(|&operand| self.homes.is_in(flow, this, operand)) {
                break;
            }
            // There are seven predicate registers, and an inner loop needs them to overlap its loads.
            if body[value].ty == Type::I1 && self.has_inner_loop[this.index()] {
                break;
            }
            let Some(shape) = Shape::of(body, flow, this) else { break };
            if !is_speculatable(self.unit.context, body, value)
                && !self.may_leave(value, block, &shape)
            {
                break;
            }
            block = shape.preheader;
        }
        block
    }

    /// For a load or a division, which can fault.
    fn may_leave(&mut self, value: Value, block: Block, shape: &Shape) -> bool {
        let (context, node) = (self.unit.context, self.unit.body[value]);
        let is_load = match node.op {
            Op::Load(access) if !access.is_atomic() && !node.flags.contains(Flags::VOLATILE) => {
                true
            }
            Op::Binary(_) => false,
            _ => return false,
        };
        let aliases = self.aliases.get_or_insert_with(|| Aliases::new(self.unit));
        let (body, flow) = (&*self.unit.body, self.flow);
        let hazards = self.hazards[shape.this.index()]
            .get_or_insert_with(|| Hazards::of(self.unit, flow, shape));
        let Some(hazards) = hazards else { return false };
        let always_runs = hazards.always_runs(flow, block);
        if !is_load {
            return always_runs;
        }
        let region = Region::accessed_by(context, body, value);
        (always_runs || is_safe_to_load(self.unit, value))
            && (node.flags.contains(Flags::INVARIANT)
                || !hazards.accesses.iter().any(|&write| aliases.may_write(body, write, &region)))
    }
}
