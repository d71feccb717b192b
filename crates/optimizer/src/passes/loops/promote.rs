//! Keeps a place in memory that every trip of a loop writes in a register, and stores it afterwards.
//! Where the stores have to stay, the register still spares the loads.

use ptxc_ir::{Access, Block, Body, Builder, Effects, EntityRef, Flags, Op, Type, Value};

use super::hazards::Hazards;
use super::{Homes, Shape, funnel, normalize};
use crate::analysis::alias::{Aliases, Region};
use crate::cfg;
use crate::passes::sroa;
use crate::unit::{Flow, FunctionPass, Unit};

pub(crate) const PASS: FunctionPass = FunctionPass { name: "promote-in-loops", run };

/// The most ways out of a loop, each of which gets a store.
const EXITS: usize = 4;
/// The most stores after which a place is read again.
const CLOBBERS: usize = 2;

struct Promotion {
    /// An access that runs whenever the loop does.
    model: Value,
    accesses: Vec<Value>,
    keeps_stores: bool,
    /// Stores that only some trips make, and after which the place must be read again.
    clobbers: Vec<Value>,
}

fn run(unit: &mut Unit) -> bool {
    let Some(flow) = normalize(unit) else { return false };
    let (loops, homes) = (flow.loops(), Homes::new(unit.body, &flow));
    let (mut aliases, mut plans) = (None, Vec::new());
    let mut is_blocked = vec![false; loops.loops().len()];
    for this in loops.loops() {
        if !is_blocked[this.index()]
            && let Some(shape) = Shape::of(unit.body, &flow, this)
            && let Some(hazards) =
                Hazards::of(unit, &flow, &shape).filter(|hazards| hazards.exits.len() <= EXITS)
            && !shape.exits_to_wide_phis(unit.body, &flow)
        {
            let mut promotions: Vec<Promotion> = Vec::new();
            let writes = |&access: &Value| matches!(unit.body[access].op, Op::Store(_));
            let mut models: Vec<_> = (hazards.accesses.iter().zip(&hazards.blocks))
                .filter(|&(&access, &block)| {
                    matches!(unit.body[access].op, Op::Load(_) | Op::Store(_))
                        && !homes.is_in(&flow, this, unit.body.operands(access)[0])
                        && hazards.always_runs(&flow, block)
                })
                .map(|entry| *entry.0)
                .collect();
            models.sort_by_key(|model| !writes(model));
            for model in models {
                if !promotions.iter().any(|promotion| promotion.accesses.contains(&model)) {
                    let aliases = aliases.get_or_insert_with(|| Aliases::new(unit));
                    let is_rare = |block| {
                        loops.innermost(block) == Some(this)
                            && !flow.dominators().dominates(block, shape.latch)
                    };
                    promotions.extend(promotion(unit, aliases, &hazards, is_rare, model));
                }
            }
            is_blocked[this.index()] = !promotions.is_empty();
            plans.extend((!promotions.is_empty()).then_some((shape, hazards, promotions)));
        }
        if let Some(parent) = loops.parent(this) {
            is_blocked[parent.index()] |= is_blocked[this.index()];
        }
    }
    if plans.is_empty() {
        return false;
    }
    let frame: Vec<_> = plans
        .iter()
        .flat_map(|(shape, hazards, promotions)| apply(unit, &flow, shape, hazards, promotions))
        .collect();
    unit.body.instructions_mut(unit.body.entry()).splice(..0, frame);
    unit.edges_changed();
    sroa::run(unit);
    true
}

/// `None` if what `model` accesses may change in other ways than plain stores, or nothing is gained.
fn promotion(
    unit: &Unit,
    aliases: &Aliases,
    hazards: &Hazards,
    is_rare: impl Fn(Block) -> bool,
    model: Value,
) -> Option<Promotion> {
    let (context, body) = (unit.context, &*unit.body);
    let key = |access: Value| (body.operands(access)[0], accessed_type(body, access));
    let writes = |&access: &Value| matches!(body[access].op, Op::Store(_));
    let region = Region::accessed_by(context, body, model);
    let (mut accesses, mut clobbers, mut keeps_stores) = (Vec::new(), Vec::new(), !writes(&model));
    for (&access, &block) in hazards.accesses.iter().zip(&hazards.blocks) {
        let is_plain = matches!(body[access].op, Op::Load(_) | Op::Store(_))
            && !context.effects(body, access).contains(Effects::SIDE_EFFECTS);
        if is_plain && key(access) == key(model) {
            accesses.push(access);
        } else if access == model || aliases.may_write(body, access, &region) {
            (is_plain && is_rare(block) && clobbers.len() < CLOBBERS)
                .then(|| clobbers.push(access))?;
            keeps_stores = true;
        } else {
            keeps_stores = keeps_stores || aliases.may_read(body, access, &region);
        }
    }
    let changes = accesses.iter().any(writes) || !clobbers.is_empty();
    let saves = !keeps_stores || !accesses.iter().all(writes);
    (changes && saves && !key(model).1.is_aggregate()).then_some(Promotion {
        model,
        accesses,
        keeps_stores,
        clobbers,
    })
}

fn accessed_type(body: &Body, access: Value) -> Type {
    body[*body.operands(access).get(1).unwrap_or(&access)].ty
}

/// Points the accesses at new stack objects, which it returns.
fn apply(
    unit: &mut Unit,
    flow: &Flow,
    shape: &Shape,
    hazards: &Hazards,
    promotions: &[Promotion],
) -> Vec<Value> {
    let (types, body) = (&unit.context.types, &mut *unit.body);
    let mut landings = Vec::new();
    for &exit in &hazards.exits {
        let mut targets = body.successors(exit).to_vec();
        targets.retain(|&target| !flow.loops().contains(shape.this, target));
        targets.sort_unstable();
        targets.dedup();
        landings.extend(
            targets.into_iter().map(|target| funnel(body, target, &[exit], |from| from == exit)),
        );
    }
    let promote = |promotion: &Promotion| {
        let Promotion { model, ref accesses, keeps_stores, ref clobbers } = *promotion;
        let (Op::Load(Access { align, .. }) | Op::Store(Access { align, .. })) = body[model].op
        else {
            return None;
        };
        let (address, ty, location) =
            (body.operands(model)[0], accessed_type(body, model), body.location(model));
        let object = body.create(
            Op::Alloca { size: types.size(ty), align },
            Type::PTR,
            Flags::empty(),
            &[],
            location,
        );
        let copy = |builder: &mut Builder, from, to| {
            builder.location = location;
            let contents = builder.load(ty, from, align);
            builder.store(to, contents, align);
        };
        cfg::before_terminator(body, shape.preheader, |builder| copy(builder, address, object));
        for &landing in landings.iter().filter(|_| !keeps_stores) {
            cfg::before_terminator(body, landing, |builder| copy(builder, object, address));
        }
        for (&access, &block) in hazards.accesses.iter().zip(&hazards.blocks) {
            if clobbers.contains(&access) {
                cfg::after(body, block, access, |builder| copy(builder, address, object));
            } else if accesses.contains(&access) {
                match (body[access].op, body.operands(access)) {
                    (Op::Store(_), &[_, stored]) if keeps_stores => {
                        cfg::after(body, block, access, |builder| {
                            builder.store(object, stored, align)
                        });
                    }
                    _ => body.operands_mut(access)[0] = object,
                }
            }
        }
        Some(object)
    };
    promotions.iter().filter_map(promote).collect()
}
