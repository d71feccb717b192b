//! The code of one function: what its values compute, and where they stand.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut, Range};
use std::slice;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::DominatorTree;
use crate::census::Census;
use crate::debug::SourceScopes;
use crate::{Block, BlockList, Flags, Hints, Op, Position, SymbolId, Type, Value};

/// A value's definition.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// What it is.
    pub op: Op,
    /// Its type; `void` for an instruction without a result.
    pub ty: Type,
    /// Its flags.
    pub flags: Flags,
    first_operand: u32,
    operand_count: u32,
}

impl Node {
    #[inline]
    fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }

    #[inline]
    fn block_range(&self, list: BlockList) -> Range<usize> {
        list.0 as usize..list.0 as usize + self.operand_count as usize
    }
}

/// A constant without operands in two words, which are quicker to hash and compare than an [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ConstantKey {
    ty: Type,
    kind: u32,
    bits: u64,
}

impl ConstantKey {
    #[inline(always)]
    fn new(op: Op, ty: Type) -> Self {
        let (kind, bits) = match op {
            Op::Bits(bits) => (0, bits),
            Op::Zero => (1, 0),
            Op::Undef => (2, 0),
            Op::Address { symbol, offset } => (4 + symbol.as_u32(), offset as u64),
            _ => {
                debug_assert_eq!(op, Op::Poison);
                (3, 0)
            }
        };
        Self { ty, kind, bits }
    }
}

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// Its place in the IR, for messages.
    pub position: Position,
    /// Its line in the user's program; 0 if there is no line information.
    pub line: u32,
    /// The column on that line, or 0.
    pub column: u16,
    /// The index of that line's file in [`Context::files`](crate::Context::files).
    pub file: u16,
    /// The inlined call or block that it stands in, among its body's [`SourceScopes`].
    pub scope: u32,
}

/// A function's code.
///
/// Values live in one arena, parameters first, and are never removed from it: an instruction is
/// deleted by leaving it out of its block. Equal scalar constants are one value. There are no use
/// lists: [`Body::replace`] records an alias, and [`Body::resolve_aliases`] applies them all.
///
/// Block 0 is the entry and has no predecessor. A block without instructions has been deleted.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// What metadata says of its loads and stores.
    pub hints: Hints,
    /// The scopes that its locations name.
    pub scopes: SourceScopes,
    nodes: PrimaryMap<Value, Node>,
    locations: Vec<Location>,
    operands: Vec<Value>,
    block_lists: Vec<Block>,
    blocks: PrimaryMap<Block, Vec<Value>>,
    constants: FxHashMap<ConstantKey, Value>,
    addresses: Vec<Value>,
    census: Census,
    parameter_count: u32,
    has_aliases: bool,
}

impl Index<Value> for Body {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl IndexMut<Value> for Body {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}

/// Values and operands.
impl Body {
    /// A body with these parameters and no block yet.
    pub fn new(parameters: impl IntoIterator<Item = Type>) -> Self {
        let mut body = Self::default();
        for ty in parameters {
            let op = Op::Parameter(body.parameter_count);
            body.create(op, ty, Flags::empty(), &[], Location::default());
            body.parameter_count += 1;
        }
        body
    }

    /// Makes room for about `values` more values.
    pub fn reserve(&mut self, values: usize) {
        self.nodes.reserve(values);
        self.locations.reserve(values);
        self.operands.reserve(2 * values);
    }

    /// The parameters, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.parameter_count).map(Value::from_u32)
    }

    /// The size of the arena, for dense side tables.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every value in the arena, deleted ones included.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        self.nodes.keys()
    }

    /// Adds an instruction that stands in no block yet.
    #[inline]
    pub fn create(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        operands: &[Value],
        location: Location,
    ) -> Value {
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        self.locations.push(location);
        self.census.add(op);
        self.nodes.push(Node { op, ty, flags, first_operand, operand_count: operands.len() as u32 })
    }

    /// Whether any of `ops` may be in use, for a pass to spare itself a search. It is a hint: an
    /// operation that was put in another's place can be missed.
    pub fn may_contain(&self, ops: impl IntoIterator<Item = Op>) -> bool {
        ops.into_iter().any(|op| self.census.may_contain(op))
    }

    /// A value's operands.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self.nodes[value].operand_range()]
    }

    /// Calls `visit` with each operand, perhaps more than once; without any, with `value` itself.
    /// Up to two take no branch, where a loop's end would be mispredicted for most instructions.
    #[inline(always)]
    pub fn visit_operands(&self, value: Value, mut visit: impl FnMut(Value)) {
        let (start, count) = (self[value].first_operand as usize, self[value].operand_count);
        if let (..=2, Some(&[first, second])) = (count, self.operands.get(start..start + 2)) {
            let first = select_unpredictable(count > 0, first, value);
            visit(first);
            visit(select_unpredictable(count > 1, second, first));
        } else if count == 0 {
            visit(value);
        } else {
            self.operands(value).iter().copied().for_each(visit);
        }
    }

    /// Whether `test` holds for any value that [`Body::visit_operands`] visits.
    #[inline(always)]
    pub fn any_operand(&self, value: Value, test: impl Fn(Value) -> bool) -> bool {
        let mut holds = false;
        self.visit_operands(value, |operand| holds |= test(operand));
        holds
    }

    /// A value's operands, to change.
    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.operands[self.nodes[value].operand_range()]
    }

    /// Gives `value` other operands. For a phi or a switch, see [`Body::set_incoming`].
    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        let node = &mut self.nodes[value];
        let fits = operands.len() <= node.operand_count as usize;
        node.operand_count = operands.len() as u32;
        if fits {
            self.operands[node.operand_range()].copy_from_slice(operands);
        } else {
            node.first_operand = self.operands.len() as u32;
            self.operands.extend_from_slice(operands);
        }
    }

    /// Where an instruction comes from.
    #[inline]
    pub fn location(&self, value: Value) -> Location {
        self.locations[value.index()]
    }

    /// Where an instruction comes from, to change.
    #[inline]
    pub fn location_mut(&mut self, value: Value) -> &mut Location {
        &mut self.locations[value.index()]
    }

    /// Lets `change` restate every value in the tables of another module.
    pub fn renumber<E>(
        &mut self,
        mut change: impl FnMut(&mut Node, &mut Location) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut values = self.nodes.values_mut().zip(&mut self.locations);
        values.try_for_each(|(node, location)| change(node, location))?;
        let mut constants: Vec<Value> = self.constants.drain().map(|(_, value)| value).collect();
        constants.sort_unstable();
        for value in constants {
            let node = self.nodes[value];
            self.constants.entry(ConstantKey::new(node.op, node.ty)).or_insert(value);
        }
        Ok(())
    }

    /// Notes an `llvm.experimental.noalias.scope.decl`, which may be about any of the scopes.
    pub fn declare_scopes(&mut self, block: Block) {
        self.hints.start(block, 0..u32::MAX);
    }

    /// The function that `call` names directly.
    #[inline]
    pub fn direct_callee(&self, call: Value) -> Option<SymbolId> {
        let Op::Call(_) = self[call].op else { return None };
        match self[self.resolve(self.operands(call)[0])].op {
            Op::Address { symbol, offset: 0 } => Some(symbol),
            _ => None,
        }
    }
}

/// Constants.
impl Body {
    /// The constant `op`, which has no operands: `Bits`, `Zero`, `Undef`, `Poison` or `Address`.
    #[inline]
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        let known = self.constants.get(&ConstantKey::new(op, ty)).copied();
        known.unwrap_or_else(|| self.add_constant(op, ty))
    }

    #[inline(never)]
    fn add_constant(&mut self, op: Op, ty: Type) -> Value {
        let value = self.create(op, ty, Flags::empty(), &[], Location::default());
        self.constants.insert(ConstantKey::new(op, ty), value);
        if let Op::Address { .. } = op {
            self.addresses.push(value);
        }
        value
    }

    /// The constants that are addresses, with their symbols. Some may no longer be in use.
    pub fn addresses(&self) -> impl Iterator<Item = (Value, SymbolId)> {
        self.addresses.iter().filter_map(|&value| match self[value].op {
            Op::Address { symbol, .. } => Some((value, symbol)),
            _ => None,
        })
    }

    /// Drops the addresses of symbols that are gone for good from [`Body::addresses`].
    pub(crate) fn forget_addresses(&mut self, is_gone: impl Fn(SymbolId) -> bool) {
        let is_kept = |op| matches!(op, Op::Address { symbol, .. } if !is_gone(symbol));
        self.addresses.retain(|&value| is_kept(self.nodes[value].op));
    }

    /// The scalar with these low bits, truncated or zero-extended to its type.
    /// The caller keeps a 32-bit pointer within its width.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        match ty.int_bits().or(ty.float_type().map(|format| format.bits())).unwrap_or(64) {
            width @ ..=64 => self.constant(Op::Bits(bits & u64::MAX >> (64 - width)), ty),
            _ => self.wide(ty, &[bits]),
        }
    }

    /// The integer or `fp128` with these limbs, lowest first, truncated or zero-extended.
    pub fn wide(&mut self, ty: Type, limbs: &[u64]) -> Value {
        let width = ty.int_bits().unwrap_or(128);
        let limb = |index: u32| limbs.get(index as usize).copied().unwrap_or(0);
        if width <= 64 {
            return self.bits(ty, limb(0));
        }
        let limbs: SmallVec<[Value; 4]> = (0..width.div_ceil(64))
            .map(|index| {
                let unused = (64 * (index + 1)).saturating_sub(width);
                self.constant(Op::Bits(limb(index) & u64::MAX >> unused), Type::I64)
            })
            .collect();
        self.create(Op::Wide, ty, Flags::empty(), &limbs, Location::default())
    }

    /// The value of any type whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Value {
        if ty.is_scalar() { self.bits(ty, 0) } else { self.constant(Op::Zero, ty) }
    }

    /// The vector or aggregate of these constants.
    pub fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        self.create(Op::Aggregate, ty, Flags::empty(), members, Location::default())
    }

    /// The scalar `constant` in every lane of `ty`; itself if `ty` is a scalar.
    pub fn splat(&mut self, ty: Type, constant: Value) -> Value {
        if !ty.is_vector() {
            return constant;
        }
        self.aggregate(ty, &SmallVec::<[Value; 8]>::from_elem(constant, ty.lanes() as usize))
    }

    /// The bits of a scalar constant of at most 64 bits.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        if let Op::Bits(bits) = self[value].op { Some(bits) } else { None }
    }

    /// An integer constant of at most 64 bits, sign-extended.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let bits = self.as_bits(value)?;
        let unused = 64 - self[value].ty.int_bits()?;
        Some((bits << unused) as i64 >> unused)
    }

    /// The bytes that an address computation adds, if its index is a constant.
    #[inline]
    pub fn constant_step(&self, address: Value) -> Option<i64> {
        let Op::PtrAdd { scale } = self[address].op else { return None };
        Some(self.as_signed(self.operands(address)[1])?.wrapping_mul(scale as i64))
    }

    /// The lane that a shuffle `mask` picks for `lane`; `None` where that is undefined.
    pub fn shuffle_source(&self, mask: Value, lane: u32) -> Option<u32> {
        match self[mask].op {
            Op::Zero => Some(0),
            Op::Aggregate => Some(self.as_bits(self.operands(mask)[lane as usize])? as u32),
            _ => None,
        }
    }
}

/// Replacing values.
impl Body {
    /// Makes every use of the instruction `old` mean `new`, and deletes `old`.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        // Only unreachable code can define a value as itself.
        let new = if new == old { self.constant(Op::Poison, self[old].ty) } else { new };
        let node = &mut self.nodes[old];
        node.op = Op::Alias(new);
        node.operand_count = 0;
        self.has_aliases = true;
    }

    /// What `value` has been replaced with, or itself.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Alias(next) = self.nodes[value].op {
            value = next;
        }
        value
    }

    /// Applies the replacements so far to the operands of `value`.
    #[inline(always)]
    pub fn resolve_operands(&mut self, value: Value) {
        if self.has_aliases
            && self.any_operand(value, |operand| matches!(self[operand].op, Op::Alias(_)))
        {
            self.replace_operands(value);
        }
    }

    #[inline(never)]
    fn replace_operands(&mut self, value: Value) {
        for operand in &mut self.operands[self.nodes[value].operand_range()] {
            *operand = resolve_and_shorten(&mut self.nodes, *operand);
        }
    }

    /// Applies all replacements, and takes replaced instructions out of their blocks.
    pub fn resolve_aliases(&mut self) {
        if self.has_aliases {
            self.blocks.keys().for_each(|block| self.resolve_block(block));
            self.has_aliases = false;
        }
    }

    /// The same, after a walk down `tree` that has seen to everything but the operands of phis.
    pub fn resolve_aliases_after_walk(&mut self, tree: &DominatorTree) {
        if !self.has_aliases {
            return;
        }
        for block in self.blocks.keys() {
            for index in 0..self.phis(block).len() {
                self.resolve_operands(self.blocks[block][index]);
            }
            if !self.blocks[block].is_empty() && tree.subtree(block).is_empty() {
                self.resolve_block(block);
            }
        }
        self.has_aliases = false;
    }

    fn resolve_block(&mut self, block: Block) {
        let (mut instructions, mut kept) = (std::mem::take(&mut self.blocks[block]), 0);
        for index in 0..instructions.len() {
            let value = instructions[index];
            self.resolve_operands(value);
            instructions[kept] = value;
            kept += usize::from(!matches!(self[value].op, Op::Alias(_)));
        }
        instructions.truncate(kept);
        self.blocks[block] = instructions;
    }
}

/// Like [`Body::resolve`], and shortens the chain so that the next look-up is quick.
fn resolve_and_shorten(nodes: &mut PrimaryMap<Value, Node>, mut value: Value) -> Value {
    let mut end = value;
    while let Op::Alias(next) = nodes[end].op {
        end = next;
    }
    while let Op::Alias(next) = &mut nodes[value].op {
        value = std::mem::replace(next, end);
    }
    end
}

/// Blocks and edges.
impl Body {
    /// The entry block.
    #[inline]
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// Adds an empty block.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(Vec::new())
    }

    /// The number of blocks ever added, for dense side tables.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks that have not been deleted, reachable or not.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks.keys().filter(|&block| !self.blocks[block].is_empty())
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn instructions(&self, block: Block) -> &[Value] {
        &self.blocks[block]
    }

    /// A block's instructions, to change. To rewrite a block, take the list and push a new one.
    #[inline]
    pub fn instructions_mut(&mut self, block: Block) -> &mut Vec<Value> {
        &mut self.blocks[block]
    }

    /// How many instructions stand in blocks.
    pub fn instruction_count(&self) -> usize {
        self.blocks.values().map(Vec::len).sum()
    }

    /// Every instruction, block by block.
    pub fn all_instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flatten().copied()
    }

    /// The phis that a block starts with.
    #[inline]
    pub fn phis(&self, block: Block) -> &[Value] {
        let instructions = self.instructions(block);
        let count = instructions.iter().take_while(|&&value| self[value].op.is_phi()).count();
        &instructions[..count]
    }

    /// The last instruction of a block that has not been deleted.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        let instructions = self.instructions(block);
        instructions[instructions.len() - 1]
    }

    /// Where a block branches to, with a repeat for each further edge to the same block.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        match self.instructions(block).last() {
            Some(&last) if !self[last].op.is_phi() => self.blocks_of(last),
            _ => &[],
        }
    }

    /// Stores the blocks of a new phi or switch, one for each of its operands.
    pub fn block_list(&mut self, blocks: &[Block]) -> BlockList {
        let list = BlockList(self.block_lists.len() as u32);
        self.block_lists.extend_from_slice(blocks);
        list
    }

    /// The targets of a terminator, or the incoming blocks of a phi.
    #[inline]
    pub fn blocks_of(&self, value: Value) -> &[Block] {
        let node = &self.nodes[value];
        match &node.op {
            Op::Jump(target, _) => slice::from_ref(target),
            Op::Branch(targets, _) => targets,
            Op::Switch(list) | Op::Phi(list) => &self.block_lists[node.block_range(*list)],
            _ => &[],
        }
    }

    /// The targets of a terminator, or the incoming blocks of a phi, to change.
    #[inline]
    pub fn blocks_of_mut(&mut self, value: Value) -> &mut [Block] {
        let node = &mut self.nodes[value];
        if let Op::Switch(list) | Op::Phi(list) = node.op {
            return &mut self.block_lists[node.block_range(list)];
        }
        match &mut node.op {
            Op::Jump(target, _) => slice::from_mut(target),
            Op::Branch(targets, _) => targets,
            _ => &mut [],
        }
    }

    /// Each block of a phi or a switch with its operand.
    #[inline]
    pub fn incoming(&self, value: Value) -> impl ExactSizeIterator<Item = (Block, Value)> {
        self.blocks_of(value).iter().copied().zip(self.operands(value).iter().copied())
    }

    /// Gives a phi or a switch other blocks and operands, equally many.
    pub fn set_incoming(&mut self, value: Value, blocks: &[Block], operands: &[Value]) {
        debug_assert_eq!(blocks.len(), operands.len());
        let new_list = self.block_list(blocks);
        if let Op::Phi(list) | Op::Switch(list) = &mut self.nodes[value].op {
            *list = new_list;
        }
        self.set_operands(value, operands);
    }

    /// Drops the entries of a phi or a switch that `keep` refuses.
    pub fn retain_incoming(&mut self, value: Value, mut keep: impl FnMut(Block, Value) -> bool) {
        let mut kept = 0;
        for index in 0..self.blocks_of(value).len() {
            let (block, operand) = (self.blocks_of(value)[index], self.operands(value)[index]);
            if keep(block, operand) {
                self.blocks_of_mut(value)[kept] = block;
                self.operands_mut(value)[kept] = operand;
                kept += 1;
            }
        }
        self.nodes[value].operand_count = kept as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_is_half_a_cache_line() {
        assert_eq!(size_of::<Node>(), 32);
    }

    #[test]
    fn visits_every_operand_and_none_of_a_neighbour() {
        let mut body = Body::new([Type::I32; 5]);
        let (all, place): (Vec<_>, _) = (body.parameters().collect(), Location::default());
        for count in [2, 0, 1, 3, 4, 2, 1, 0] {
            body.create(Op::Return, Type::VOID, Flags::empty(), &all[5 - count..], place);
        }
        for value in body.values() {
            let mut visited = Vec::new();
            body.visit_operands(value, |operand| visited.push(operand));
            visited.dedup();
            match body.operands(value) {
                [] => assert_eq!(visited, [value]),
                operands => assert_eq!(visited, operands),
            }
        }
    }

    #[test]
    fn scalar_constants_are_truncated_and_shared() {
        let mut body = Body::default();
        let minus_one = body.bits(Type::I8, u64::MAX);
        assert_eq!(body.bits(Type::I8, 255), minus_one);
        assert_ne!(body.bits(Type::I16, 255), minus_one);
        assert_eq!(body.as_signed(minus_one), Some(-1));

        let wide = body.wide(Type::int(70), &[u64::MAX, u64::MAX]);
        assert_eq!(body.as_bits(body.operands(wide)[1]), Some(63));
    }
}
