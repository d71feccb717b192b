//! Finding an instruction that computes the same as another.

use std::hash::{Hash, Hasher};

use ptxc_ir::{Block, Body, EntityRef, Op, Type, Value};
use rustc_hash::FxHasher;

#[derive(Clone, Copy)]
struct Entry {
    /// 0 if the entry is empty.
    hash: u32,
    value: Value,
    block: Block,
}

/// An open-addressed table of pure instructions and their blocks, for a walk down the dominator
/// tree. Nothing is removed on leaving a block: an entry that no longer dominates the walk never will
/// again, and its place is reused.
pub(crate) struct Numbering {
    entries: Vec<Entry>,
    used: usize,
}

/// Where a computation belongs in the table, until the next search.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    index: usize,
    hash: u32,
}

impl Numbering {
    /// A table with room for about `count` instructions.
    pub fn new(count: usize) -> Self {
        let empty = Entry { hash: 0, value: Value::new(0), block: Block::new(0) };
        Self { entries: vec![empty; (2 * count + 8).next_power_of_two()], used: 0 }
    }

    /// The place of an instruction with this operation, type and operands, in this order.
    #[inline]
    pub fn find_equal(&mut self, body: &Body, op: Op, ty: Type, operands: &[Value]) -> Place {
        self.find(op, ty, operands, |other| {
            (body[other].op, body[other].ty) == (op, ty) && body.operands(other).iter().eq(operands)
        })
    }

    /// The place of the first instruction that `suits`, among those that may compute the same.
    #[inline(always)]
    pub fn find(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        suits: impl Fn(Value) -> bool,
    ) -> Place {
        if self.used * 2 >= self.entries.len() {
            self.grow();
        }
        let (hash, mask) = (hash(op, ty, operands), self.entries.len() - 1);
        let mut index = hash as usize & mask;
        while let entry @ Entry { hash: 1.., .. } = self.entries[index]
            && !(entry.hash == hash && suits(entry.value))
        {
            index = (index + 1) & mask;
        }
        Place { index, hash }
    }

    /// The instruction that a search has found, and its block.
    #[inline]
    pub fn get(&self, place: Place) -> Option<(Value, Block)> {
        let entry = self.entries[place.index];
        (entry.hash != 0).then_some((entry.value, entry.block))
    }

    #[inline]
    pub fn set(&mut self, place: Place, value: Value, block: Block) {
        let entry = &mut self.entries[place.index];
        self.used += usize::from(entry.hash == 0);
        *entry = Entry { hash: place.hash, value, block };
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(&mut self.entries, Self::new(2 * self.used).entries);
        let mask = self.entries.len() - 1;
        for entry in old.into_iter().filter(|entry| entry.hash != 0) {
            let mut index = entry.hash as usize & mask;
            while self.entries[index].hash != 0 {
                index = (index + 1) & mask;
            }
            self.entries[index] = entry;
        }
    }
}

/// Never 0, and the same for both orders of a binary operation's operands.
#[inline(always)]
fn hash(op: Op, ty: Type, operands: &[Value]) -> u32 {
    let mut hasher = FxHasher::default();
    match (op, operands) {
        (Op::Binary(op), &[a, b]) => (op, a.min(b), a.max(b)).hash(&mut hasher),
        (Op::PtrAdd { scale }, &[base, index]) => (scale, base, index).hash(&mut hasher),
        (Op::Cast(op), &[from]) => (op, ty, from).hash(&mut hasher),
        (Op::ICmp(predicate), &[a, b]) => (a, b, predicate).hash(&mut hasher),
        _ => {
            (op, ty).hash(&mut hasher);
            operands.iter().for_each(|operand| operand.hash(&mut hasher));
        }
    }
    hasher.finish() as u32 | 1 << 31
}
