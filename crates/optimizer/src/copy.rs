//! Copying instructions from one body into another.

use ptxc_ir::{Block, Body, EntityRef, Location, Op, Type, Value};
use smallvec::SmallVec;

use crate::passes::inline::frames::Frames;

/// Makes one copy of a body's code.
pub(crate) struct Importer<'a> {
    source: &'a Body,
    copies: Vec<Option<Value>>,
    /// What is added to the number of each `noalias` domain.
    first_domain: u32,
    /// `None` if the copy takes the place of the source, instead of going into a caller.
    frames: Option<Frames<'a>>,
}

impl<'a> Importer<'a> {
    /// `arguments` stand for the parameters of `source`.
    pub fn new(source: &'a Body, arguments: &[Value], frames: Option<Frames<'a>>) -> Self {
        let mut copies = vec![None; source.value_count()];
        copies.iter_mut().zip(arguments).for_each(|(copy, &argument)| *copy = Some(argument));
        Self { source, copies, first_domain: 0, frames }
    }

    /// The copy of an instruction.
    pub fn copy_of(&self, original: Value) -> Option<Value> {
        self.copies[original.index()]
    }

    fn add_domains(&mut self, target: &mut Body) {
        self.first_domain = target.hints.domain_count();
        for domain in 0..self.source.hints.domain_count() {
            target.hints.add_domain(self.source.hints.repeats(domain));
        }
    }

    /// Copies the entry block of a body that has no other, without placing the copies.
    pub fn straight(&mut self, target: &mut Body) -> Vec<Value> {
        self.add_domains(target);
        let originals = self.source.instructions(self.source.entry()).iter();
        let copy = |&original: &Value| {
            let copy = self.instruction(target, original);
            self.rename_operands(target, copy);
            copy
        };
        originals.map(copy).collect()
    }

    /// Copies every block, and returns the copies, the entry first.
    pub fn blocks(&mut self, target: &mut Body) -> Vec<Block> {
        self.add_domains(target);
        let source = self.source;
        if self.frames.is_none() {
            target.scopes = source.scopes.clone();
        }
        let mut renamed = vec![source.entry(); source.block_count()];
        let mut blocks = Vec::new();
        for original in source.blocks() {
            let block = target.add_block();
            let copies =
                source.instructions(original).iter().map(|&value| self.instruction(target, value));
            *target.instructions_mut(block) = copies.collect();
            renamed[original.index()] = block;
            blocks.push(block);
        }
        for &block in &blocks {
            for index in 0..target.instructions(block).len() {
                let copy = target.instructions(block)[index];
                self.rename_operands(target, copy);
                target
                    .blocks_of_mut(copy)
                    .iter_mut()
                    .for_each(|block| *block = renamed[block.index()]);
            }
        }
        blocks
    }

    /// The copy still names the source's values and blocks.
    #[inline]
    fn instruction(&mut self, target: &mut Body, original: Value) -> Value {
        let (source, node) = (self.source, &self.source[original]);
        let op = match node.op {
            Op::Phi(_) => Op::Phi(target.block_list(source.blocks_of(original))),
            Op::Switch(_) => Op::Switch(target.block_list(source.blocks_of(original))),
            op => op,
        };
        let own = source.location(original);
        let is_binding = matches!(op, Op::Bind { .. });
        let location = match &mut self.frames {
            None => own,
            Some(frames) if own.line == 0 && !is_binding => frames.at_call(own),
            Some(frames) => match frames.location(&mut target.scopes, own) {
                Some(location) => location,
                None if is_binding => return self.nothing(target, original),
                None => frames.at_call(own),
            },
        };
        let copy = target.create(op, node.ty, node.flags, source.operands(original), location);
        if let Op::Load(_) | Op::Store(_) = op
            && let Some(hint) = source.hints.get(original)
        {
            let copied = target.hints.entry(copy);
            copied.clone_from(hint);
            copied.scopes.iter_mut().for_each(|scopes| scopes.domain += self.first_domain);
        }
        self.copies[original.index()] = Some(copy);
        copy
    }

    /// A copy that is already deleted, for a variable whose scope is not kept.
    #[cold]
    fn nothing(&mut self, target: &mut Body, original: Value) -> Value {
        let (node, void) = (self.source[original], target.constant(Op::Poison, Type::VOID));
        let copy = target.create(node.op, node.ty, node.flags, &[], Location::default());
        target.replace(copy, void);
        copy
    }

    #[inline]
    fn rename_operands(&mut self, target: &mut Body, copy: Value) {
        for index in 0..target.operands(copy).len() {
            let original = target.operands(copy)[index];
            let renamed =
                self.copies[original.index()].unwrap_or_else(|| self.constant(target, original));
            target.operands_mut(copy)[index] = renamed;
        }
    }

    /// The recursion is as deep as constants nest.
    fn constant(&mut self, target: &mut Body, original: Value) -> Value {
        let (source, node) = (self.source, &self.source[original]);
        let copy = if let Op::Aggregate | Op::Wide = node.op {
            let member = |&member: &Value| {
                self.copies[member.index()].unwrap_or_else(|| self.constant(target, member))
            };
            let members: SmallVec<[Value; 8]> =
                source.operands(original).iter().map(member).collect();
            target.create(node.op, node.ty, node.flags, &members, Location::default())
        } else {
            target.constant(node.op, node.ty)
        };
        self.copies[original.index()] = Some(copy);
        copy
    }
}
