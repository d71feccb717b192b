//! Copying blocks within one function.
//!
//! Before blocks are copied, [`detach`] sends the values that leave them through the stack. Copies
//! can then be wired in freely, and `sroa::restore` brings back the SSA form.

use ptxc_ir::{
    Access, Block, Body, Builder, Context, Effects, EntityRef, Flags, FunctionAttributes, Op,
    SecondaryMap, Type, Unroll, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfg;
use crate::unit::Unit;

/// Whether a copy of an instruction may stand on another path.
pub(crate) fn may_copy_to_other_path(context: &Context, body: &Body, value: Value) -> bool {
    !context.effects(body, value).contains(Effects::CONVERGENT) && may_copy(context, body, value)
}

/// Whether an instruction may be copied at all.
pub(crate) fn may_copy(context: &Context, body: &Body, value: Value) -> bool {
    let callee = body.direct_callee(value).and_then(|id| context.symbols[id].as_function());
    callee.is_none_or(|callee| !callee.attributes.contains(FunctionAttributes::NO_DUPLICATE))
}

/// The stack objects that [`detach`] has made. Only instructions from then on use them.
#[derive(Clone, Copy)]
pub(crate) struct Detached {
    value_count: usize,
}

impl Detached {
    #[inline]
    pub fn is_newer(self, value: Value) -> bool {
        value.index() >= self.value_count
    }
}

/// Makes each value that is used outside its group of blocks pass through a stack object. A phi
/// uses its operands in its predecessors.
pub(crate) fn detach<'g>(unit: &mut Unit, groups: impl Iterator<Item = &'g [Block]>) -> Detached {
    let detached = Detached { value_count: unit.body.value_count() };
    let (types, body) = (&unit.context.types, &mut *unit.body);
    let (mut block_groups, mut value_groups) =
        (vec![0; body.block_count()], vec![0; body.value_count()]);
    for (group, block) in
        (1u32..).zip(groups).flat_map(|(n, blocks)| blocks.iter().map(move |&b| (n, b)))
    {
        block_groups[block.index()] = group;
        body.instructions(block).iter().for_each(|value| value_groups[value.index()] = group);
    }
    let mut objects = SecondaryMap::<Value, Option<Value>>::new();
    let (mut frame, mut at_ends) = (Vec::new(), Vec::new());
    let mut reload = |body: &mut Body, value: Value, user: Block| {
        let group = value_groups[value.index()];
        if group == 0 || group == block_groups[user.index()] {
            return None;
        }
        let (ty, location) = (body[value].ty, body.location(value));
        let (size, align) = (types.size(ty), types.align(ty));
        let object = *objects[value].get_or_insert_with(|| {
            frame.push(body.create(
                Op::Alloca { size, align },
                Type::PTR,
                Flags::empty(),
                &[],
                location,
            ));
            frame[frame.len() - 1]
        });
        Some(body.create(Op::Load(Access::plain(align)), ty, Flags::empty(), &[object], location))
    };
    let mut instructions = Vec::new();
    for block in (0..body.block_count()).map(Block::new) {
        let is_grouped = |operand: Value| value_groups[operand.index()] != 0;
        if !body.instructions(block).iter().any(|&value| body.any_operand(value, is_grouped)) {
            continue;
        }
        instructions.append(body.instructions_mut(block));
        for value in instructions.drain(..) {
            let is_phi = body[value].op.is_phi();
            for index in 0..body.operands(value).len() {
                let user = if is_phi { body.blocks_of(value)[index] } else { block };
                let Some(load) = reload(body, body.operands(value)[index], user) else { continue };
                body.operands_mut(value)[index] = load;
                if is_phi {
                    at_ends.push((user, load))
                } else {
                    body.instructions_mut(block).push(load)
                }
            }
            body.instructions_mut(block).push(value);
        }
    }
    for block in
        (0..body.block_count()).map(Block::new).filter(|block| block_groups[block.index()] != 0)
    {
        let stored: SmallVec<[_; 8]> = body
            .instructions(block)
            .iter()
            .filter_map(|&value| Some((objects[value]?, value)))
            .collect();
        let terminator = body.instructions_mut(block).pop();
        for (object, value) in stored {
            let align = types.align(body[value].ty);
            Builder { location: body.location(value), body, block }.store(object, value, align);
        }
        body.instructions_mut(block).extend(terminator);
    }
    at_ends
        .into_iter()
        .for_each(|(block, load)| cfg::append_before_terminator(body, block, [load]));
    body.instructions_mut(body.entry()).splice(..0, frame);
    detached
}

/// A copy of an instruction that stands in no block yet.
pub(crate) fn unplaced_copy(body: &mut Body, original: Value) -> Value {
    let node = body[original];
    let operands = SmallVec::<[Value; 8]>::from_slice(body.operands(original));
    let copy = body.create(node.op, node.ty, node.flags, &operands, body.location(original));
    match node.op {
        Op::Phi(_) | Op::Switch(_) => {
            let blocks = SmallVec::<[Block; 8]>::from_slice(body.blocks_of(original));
            body.set_incoming(copy, &blocks, &operands);
        }
        Op::Load(_) | Op::Store(_) => body.hints.copy(original, copy),
        _ => {}
    }
    copy
}

/// Gives the accesses in `blocks`, one trip of a loop, repeating `noalias` domains of their own.
pub(crate) fn separate_scopes(body: &mut Body, blocks: impl Iterator<Item = Block>) {
    if body.hints.domain_count() == 0 {
        return;
    }
    let accesses: Vec<_> = blocks.flat_map(|block| body.instructions(block)).copied().collect();
    separate_scopes_of(body, &accesses);
}

/// The same for some instructions.
pub(crate) fn separate_scopes_of(body: &mut Body, instructions: &[Value]) {
    let mut fresh = FxHashMap::default();
    for &value in instructions {
        body.hints.rename_repeating(value, |hints, old| {
            Some(*fresh.entry(old).or_insert_with(|| hints.add_domain(true)))
        });
    }
}

/// The latest copy of each value.
#[derive(Default)]
pub(crate) struct Copies {
    values: SecondaryMap<Value, Option<Value>>,
    copied: Vec<Value>,
}

impl Copies {
    /// The copy of `value`, or itself if it has none.
    #[inline]
    pub fn of(&self, value: Value) -> Value {
        self.values[value].unwrap_or(value)
    }

    pub fn set(&mut self, original: Value, copy: Value) {
        if self.values[original].replace(copy).is_none() {
            self.copied.push(original);
        }
    }

    pub fn clear(&mut self) {
        self.copied.drain(..).for_each(|original| self.values[original] = None);
    }

    /// Lets the phis of `block` stand for what they get from `from`, all at once.
    pub fn enter(&mut self, body: &Body, from: Block, block: Block) {
        let incoming = |&phi: &Value| Some((phi, self.of(cfg::incoming_value(body, phi, from)?)));
        let values: SmallVec<[_; 8]> = body.phis(block).iter().filter_map(incoming).collect();
        values.into_iter().for_each(|(phi, value)| self.set(phi, value));
    }

    /// Appends a copy of `original` to `block`. Its operands and blocks are still the original's.
    pub fn append_verbatim(&mut self, body: &mut Body, block: Block, original: Value) -> Value {
        let copy = unplaced_copy(body, original);
        body.instructions_mut(block).push(copy);
        self.set(original, copy);
        copy
    }

    pub fn rename_operands(&self, body: &mut Body, value: Value) {
        body.operands_mut(value).iter_mut().for_each(|operand| *operand = self.of(*operand));
    }

    /// Gives `from` its own copy of `path`, a run of detached blocks that it leads into, as one
    /// block. The copy jumps to `target`, or without one branches as the path's last block does.
    pub fn copy_path(
        &mut self,
        body: &mut Body,
        from: Block,
        path: &[Block],
        target: Option<Block>,
    ) {
        self.clear();
        let (copy, mut last) = (body.add_block(), from);
        for &block in path {
            self.enter(body, last, block);
            for index in body.phis(block).len()..body.instructions(block).len() - 1 {
                let value = self.append_verbatim(body, copy, body.instructions(block)[index]);
                self.rename_operands(body, value);
            }
            last = block;
        }
        let terminator = body.terminator(last);
        let location = body.location(terminator);
        let branch = match target {
            Some(target) => Builder { body, block: copy, location }.jump(target),
            None => self.append_verbatim(body, copy, terminator),
        };
        self.rename_operands(body, branch);
        cfg::set_unroll(body, branch, Unroll::Default);
        let mut successors = SmallVec::<[Block; 2]>::from_slice(body.successors(copy));
        successors.sort_unstable();
        successors.dedup();
        for successor in successors {
            for index in 0..body.phis(successor).len() {
                let phi = body.instructions(successor)[index];
                let value =
                    cfg::incoming_value(body, phi, last).map(|value| (copy, self.of(value)));
                cfg::add_incoming(body, phi, value);
            }
        }
        cfg::retarget(body, from, path[0], copy);
        cfg::retain_predecessors(body, path[0], |other| other != from);
    }
}
