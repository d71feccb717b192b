//! Branches, switches, loops and irreducible tangles.

use super::{Generator, Known};
use crate::program::{Block, Edge, Exit, Op, Operand};
use crate::types::{I1, I32, Type};
use crate::value::Value;

pub const DEEPEST: usize = 3;

/// An edge whose target does not exist yet.
pub struct Path {
    pub block: usize,
    edge: usize,
    pub scope: Vec<Known>,
}

impl Generator {
    /// Ends the current block with one more edge than cases, and returns them, the default first.
    pub(super) fn fork(&mut self, selector: Option<Operand>, cases: Vec<Value>) -> Vec<Path> {
        self.mark_used(selector.as_slice());
        let (block, count) = (self.body.current, cases.len() + 1);
        let edges = vec![Edge { target: usize::MAX, arguments: Vec::new() }; count];
        self.body.blocks[block].exit = Exit { operand: selector, cases, edges, ..Exit::default() };
        (0..count).map(|edge| Path { block, edge, scope: self.body.scope.clone() }).collect()
    }

    pub(super) fn leave(&mut self) -> Path {
        self.fork(None, Vec::new()).remove(0)
    }

    /// The paths for true and for false.
    pub(super) fn branch(&mut self, condition: Operand) -> (Path, Path) {
        let mut paths = self.fork(Some(condition), vec![Value::from_int(true)]);
        (paths.remove(1), paths.remove(0))
    }

    pub(super) fn new_block(&mut self) -> usize {
        self.body.blocks.push(Block::default());
        self.body.blocks.len() - 1
    }

    /// Aims `path` at `target`, and gives values to the phis: first `fixed`, then some like `carried`.
    pub(super) fn connect(
        &mut self,
        path: Path,
        target: usize,
        fixed: &[Operand],
        carried: &[Known],
    ) {
        (self.body.current, self.body.scope) = (path.block, path.scope);
        let edges = &self.body.blocks[path.block].exit.edges;
        // Edges between the same two blocks must agree.
        let twin =
            edges.iter().find(|edge| edge.target == target).map(|edge| edge.arguments.clone());
        let arguments = twin.unwrap_or_else(|| {
            fixed.iter().cloned().chain(carried.iter().map(|like| self.value_like(like))).collect()
        });
        self.body.blocks[path.block].exit.edges[path.edge] = Edge { target, arguments };
    }

    pub(super) fn value_like(&mut self, like: &Known) -> Operand {
        let ty = &like.operand.ty;
        match ty.is_pointer() {
            true => self.pointer_of(ty, like.room),
            false if *ty != I1 && self.percent(4) => self.unset(ty),
            false if self.percent(20) => self.constant(ty),
            false => self.variable(ty),
        }
    }

    /// Gives `block` phis with the types of some recent values of `scope`.
    pub(super) fn add_phis(&mut self, block: usize, scope: &[Known]) -> Vec<Known> {
        let count = self.rng.usize(..=3).min(scope.len());
        let new_phi = |_| {
            let like = self.one_of(&scope[scope.len().saturating_sub(5)..]);
            let ty = match like.operand.ty.is_pointer() {
                true => crate::types::POINTER,
                false => like.operand.ty,
            };
            Known { operand: self.add_parameter(block, &ty), room: like.room }
        };
        (0..count).map(new_phi).collect()
    }

    /// Goes on in a new block in which all `paths` meet.
    pub(super) fn join(&mut self, paths: Vec<Path>) {
        let block = self.new_block();
        let is_in =
            |known: &Known, path: &Path| path.scope.iter().any(|k| k.operand == known.operand);
        let mut scope = paths[0].scope.clone();
        scope.retain(|known| paths[1..].iter().all(|path| is_in(known, path)));
        let model = &paths[self.rng.usize(..paths.len())].scope;
        let phis = if paths.len() > 1 { self.add_phis(block, model) } else { Vec::new() };
        paths.into_iter().for_each(|path| self.connect(path, block, &[], &phis));
        scope.extend(phis);
        (self.body.current, self.body.scope) = (block, scope);
    }

    /// Puts statements on a path.
    fn arm(&mut self, entries: Vec<Path>) -> Path {
        self.join(entries);
        self.nested_statements();
        self.leave()
    }

    pub(super) fn conditional(&mut self) {
        if self.body.depth >= DEEPEST {
            return;
        }
        let condition = self.condition();
        let (team, [ayes, noes]) = (self.body.team.clone(), self.split_team(&condition));
        let (yes, mut no) = self.branch(condition.clone());
        self.body.team = ayes;
        self.join(vec![yes]);
        if self.percent(5) {
            self.emit(Op::Assume, &Type::Void, [condition]);
        }
        self.nested_statements();
        let yes = self.leave();
        if self.percent(55) {
            self.body.team = noes;
            no = self.arm(vec![no]);
        }
        self.body.team = team;
        self.join(vec![yes, no]);
    }

    /// Two branches on one condition with a call of the whole block between them, which jump
    /// threading must not copy.
    pub(super) fn call_between_guards(&mut self) {
        if !self.is_whole_block() || self.body.depth >= DEEPEST {
            return;
        }
        let condition = self.condition();
        self.store_if(condition.clone());
        self.collective_call();
        self.store_if(condition);
    }

    fn store_if(&mut self, condition: Operand) {
        let team = self.scatter_team();
        let (yes, no) = self.branch(condition);
        self.join(vec![yes]);
        self.store_something();
        let yes = self.leave();
        self.body.team = team;
        self.join(vec![yes, no]);
    }

    pub(super) fn switch(&mut self) {
        if self.body.depth >= DEEPEST {
            return;
        }
        let ty = self.scalar_integer_type();
        let (value, mask, base) =
            (self.variable(&ty), self.one_of(&[3, 7, 15]), self.one_of(&[0, 0, -2, 125]));
        let selector = self.with_number("and", value, mask);
        let selector = if base == 0 { selector } else { self.with_number("add", selector, base) };
        let mut cases = Vec::new();
        for _ in 0..self.one_of(&[1, 2, 3, 5, 12]) {
            let near = Value::splat(&ty, base + self.rng.i64(0..=mask));
            let case = if self.percent(90) { near } else { self.constant_value(&ty) };
            if !cases.contains(&case) {
                cases.push(case);
            }
        }
        self.keep(selector.clone());
        let (team, mut ends, mut entries) = (self.scatter_team(), Vec::new(), Vec::new());
        for path in self.fork(Some(selector), cases) {
            match self.rng.u32(..10) {
                0 => ends.push(path),
                1..3 => entries.push(path),
                choice => {
                    entries.push(path);
                    let end = self.arm(std::mem::take(&mut entries));
                    if choice == 3 { entries.push(end) } else { ends.push(end) }
                }
            }
        }
        self.body.team = team;
        ends.extend(entries);
        self.join(ends);
    }

    /// Ends the thread unless `passes` holds.
    pub(super) fn check(&mut self, passes: Operand) {
        let (rest, failure) = self.branch(passes);
        self.join(vec![failure]);
        self.body.blocks[self.body.current].exit.is_failure = true;
        self.join(vec![rest]);
    }

    /// A `break`, `continue` or `return`.
    pub(super) fn early_exit(&mut self) {
        if self.body.exits.is_empty() {
            return;
        }
        let condition = self.condition();
        let (mut exit, mut rest) = self.branch(condition);
        if self.percent(50) {
            (exit, rest) = (rest, exit);
        }
        let level = self.rng.usize(..self.body.exits.len());
        self.body.exits[level].push(exit);
        self.join(vec![rest]);
    }

    /// A cycle of blocks that can be entered at each of them, and runs until its fuel is spent.
    pub(super) fn tangle(&mut self) {
        if self.body.depth >= DEEPEST - 1 {
            return;
        }
        let (team, fuel, count) = (self.scatter_team(), self.rng.u32(1..8), self.rng.usize(2..=3));
        let selector = self.index_below(4);
        let cases = (1..count).map(|case| Value::splat(&selector.ty, case)).collect();
        let entries = self.fork(Some(selector), cases);
        let scope = self.body.scope.clone();
        let mut nodes = Vec::new();
        for entry in entries {
            let block = self.new_block();
            let (left, phis) = (self.add_parameter(block, &I32), self.add_phis(block, &scope));
            self.connect(entry, block, &[Operand::splat(&I32, fuel)], &phis);
            nodes.push((block, left, phis));
        }
        let mut exits = Vec::new();
        for (index, (block, left, phis)) in nodes.iter().enumerate() {
            (self.body.current, self.body.scope) = (*block, [&scope[..], phis].concat());
            self.nested_statements();
            let left = self.with_number("sub", left.clone(), 1);
            let is_spent = self.compare("eq", left.clone(), Operand::splat(&I32, 0));
            let (exit, onward) = self.branch(is_spent);
            exits.push(exit);
            self.join(vec![onward]);
            let condition = self.variable(&I1);
            let (yes, no) = self.branch(condition);
            for (path, next) in [(yes, (index + 1) % count), (no, self.rng.usize(..count))] {
                self.connect(path, nodes[next].0, std::slice::from_ref(&left), &nodes[next].2);
            }
        }
        self.body.team = team;
        self.join(exits);
    }
}
