//! Rules for addresses, loads and stores. No rule here creates a write.

use ptxc_ir::{Align, Block, CastOp, Effects, Flags, Intrinsic, Op, SecondaryMap, Type, Value};

use super::Simplifier;
use super::history::Version;
use crate::analysis::alias::Region;
use crate::analysis::{low_bits, sign_extend, split_constant_offset};
use crate::fold;
use crate::unit::Unit;

/// No access needs more alignment than this, in bits.
const USEFUL_ALIGNMENT: u32 = 5;

/// A load or store, after which its address is known to hold `contents`.
#[derive(Clone, Copy)]
struct Access {
    instruction: Value,
    contents: Value,
    block: Block,
    version: Version,
    reads: u32,
    /// The access to the same address before this one, as in [`Accesses::latest`].
    shadowed: u32,
}

pub(super) struct Accesses {
    /// For each address, one more than the index of its last access; 0 for none.
    latest: SecondaryMap<Value, u32>,
    all: Vec<Access>,
}

impl Accesses {
    pub fn new(unit: &Unit) -> Self {
        Self { latest: unit.value_table(), all: Vec::new() }
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn pointer_add(
        &mut self,
        value: Value,
        base: Value,
        index: Value,
        scale: u64,
    ) -> Option<Value> {
        let (ty, flags) = (self.body[value].ty, self.body[value].flags);
        let width = self.facts.width(ty)?;
        if scale == 0 {
            return Some(base);
        }
        if flags.contains(Flags::IN_BOUNDS)
            && self.fact(index).is_some_and(|fact| fact.is_non_negative())
        {
            self.body[value].flags |= Flags::NO_UNSIGNED_WRAP;
        }
        let steps = self.body.as_signed(index)?;
        let offset = sign_extend((steps as u64).wrapping_mul(scale), width);
        let (inner, inner_offset) = split_constant_offset(self.body, base);
        let total = |start: i64| sign_extend(start.wrapping_add(offset) as u64, width);
        let is_canonical = scale == 1 && self.body[index].ty == Type::I64;
        Some(match self.body[base].op {
            _ if offset == 0 => base,
            Op::Address { symbol, offset } => {
                self.body.constant(Op::Address { symbol, offset: total(offset) }, ty)
            }
            Op::Bits(bits) => self.body.bits(ty, total(bits as i64) as u64 & low_bits(width)),
            _ if inner == base && is_canonical => return None,
            _ => {
                let both =
                    flags & self.body[base].flags & (Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
                let bytes = self.body.bits(Type::I64, total(inner_offset) as u64);
                let flags = if inner == base { flags } else { both };
                self.emit(Op::PtrAdd { scale: 1 }, ty, flags, &[inner, bytes])
            }
        })
    }

    /// Raises the alignment of an access to what is known, and drops one that does nothing.
    pub(super) fn memory(&mut self, value: Value) -> Option<Value> {
        let (node, operands) = (self.body[value], self.body.operands(value));
        let known = |index: usize| {
            let zeros = self.fact(operands[index]).map_or(0, |fact| fact.trailing_zeros());
            Align::of_offset(1 << zeros.min(USEFUL_ALIGNMENT))
        };
        let mut op = node.op;
        let does_nothing = match &mut op {
            Op::Load(access) | Op::Store(access) => {
                access.align = access.align.max(known(0));
                let stored = operands.get(1).filter(|_| !access.is_atomic());
                stored.is_some_and(|&stored| self.body[stored].op.is_undefined())
            }
            Op::MemCopy { destination, source, .. } => {
                (*destination, *source) = (known(0).max(*destination), known(1).max(*source));
                operands[0] == operands[1] || self.body.as_bits(operands[2]) == Some(0)
            }
            Op::MemSet(align) => {
                *align = known(0).max(*align);
                self.body.as_bits(operands[2]) == Some(0)
            }
            _ => false,
        };
        let address = operands[0];
        self.body[value].op = op;
        match op {
            _ if node.flags.contains(Flags::VOLATILE) => None,
            Op::Load(access) => {
                if !access.is_atomic() && self.is_in_constant_table(address) {
                    self.body[value].flags |= Flags::INVARIANT;
                }
                fold::memory::load(self.context, self.body, address, node.ty)
            }
            _ if does_nothing => Some(self.nothing()),
            Op::MemCopy { destination, source, may_overlap: true } => {
                self.move_of_one_word(value, destination, source)
            }
            _ => None,
        }
    }

    /// Rust swaps two elements so. A load and a store can be forwarded, where the move cannot.
    fn move_of_one_word(&mut self, copy: Value, written: Align, read: Align) -> Option<Value> {
        let &[to, from, length] = self.body.operands(copy) else { return None };
        let bytes = self.body.as_bits(length).filter(|&bytes| bytes.is_power_of_two())?;
        (bytes <= written.min(read).bytes().min(8)).then_some(())?;
        let (load, store) =
            (Op::Load(ptxc_ir::Access::plain(read)), Op::Store(ptxc_ir::Access::plain(written)));
        let word = self.emit(load, Type::int(8 * bytes as u32), Flags::empty(), &[from]);
        Some(self.emit(store, Type::VOID, Flags::empty(), &[to, word]))
    }

    fn is_in_constant_table(&self, address: Value) -> bool {
        let (element, _) = split_constant_offset(self.body, address);
        let (Op::PtrAdd { .. }, &[table, _]) = (self.body[element].op, self.body.operands(element))
        else {
            return false;
        };
        matches!(self.body[table].op, Op::Address { symbol, .. } if fold::memory::fixed_contents(self.context, symbol).is_some())
    }

    /// Records an instruction with effects, or gives what stands for it if it is redundant.
    pub(super) fn access(&mut self, value: Value, effects: Effects) -> Option<Value> {
        let is_plain = !effects.contains(Effects::SIDE_EFFECTS);
        match self.body[value].op {
            Op::Load(_) if is_plain => self.load(value),
            Op::Store(_) if is_plain => self.store(value),
            Op::Intrinsic(Intrinsic::Assume) => {
                self.assume(self.body.operands(value)[0], true);
                None
            }
            _ => {
                if effects.contains(Effects::WRITES_MEMORY) {
                    self.history.write(value);
                }
                self.history.reads += 1;
                None
            }
        }
    }

    fn load(&mut self, load: Value) -> Option<Value> {
        let (types, ty) = (&self.context.types, self.body[load].ty);
        let can_become = |from: Type| {
            let is_plain = |ty: Type| ty.has_int_lanes() || ty.has_float_lanes();
            from == ty || is_plain(from) && is_plain(ty) && types.bits(from) == types.bits(ty)
        };
        if let Some(earlier) = self.last_access(load)
            && can_become(self.body[earlier.contents].ty)
            && self.is_no_more_poisonous(earlier.contents, load)
            && (self.has(load, Flags::INVARIANT) || self.still_holds(&earlier, load))
        {
            self.record(load, earlier.contents);
            return Some(self.cast(CastOp::Bitcast, earlier.contents, ty));
        }
        self.history.reads += 1;
        self.record(load, load);
        None
    }

    /// A load outside its stated range gives poison, where one that states none would not.
    fn is_no_more_poisonous(&self, earlier: Value, load: Value) -> bool {
        let range = |value| self.body.hints.get(value).and_then(|hint| hint.range);
        range(earlier).is_none_or(|stated| range(load) == Some(stated))
    }

    fn store(&mut self, store: Value) -> Option<Value> {
        let stored = self.body.operands(store)[1];
        if let Some(earlier) = self.last_access(store) {
            if earlier.contents == stored && self.still_holds(&earlier, store) {
                return Some(self.nothing());
            }
            let is_overwritten = matches!(self.body[earlier.instruction].op, Op::Store(_))
                && (earlier.block, earlier.reads) == (self.block, self.history.reads)
                && self.body[earlier.contents].ty == self.body[stored].ty;
            if is_overwritten {
                let nothing = self.nothing();
                self.body.replace(earlier.instruction, nothing);
                (self.changed, self.has_dead_stores) = (true, true);
            }
        }
        self.history.write(store);
        self.record(store, stored);
        None
    }

    fn still_holds(&mut self, earlier: &Access, access: Value) -> bool {
        earlier.version == self.history.now || {
            let mut region = Region::accessed_by(self.context, self.body, access);
            // A store may give memory back the type that another has taken from it.
            region.access = region.access.filter(|_| matches!(self.body[access].op, Op::Load(_)));
            self.is_unchanged(earlier.version, &region)
        }
    }

    /// The last load or store of the same address that dominates `access`.
    fn last_access(&mut self, access: Value) -> Option<Access> {
        let (address, accesses) = (self.body.operands(access)[0], &mut self.history.accesses);
        loop {
            let last = accesses.all[accesses.latest[address].checked_sub(1)? as usize];
            if self.flow.dominators().dominates(last.block, self.block) {
                return Some(last);
            }
            accesses.latest[address] = last.shadowed;
        }
    }

    fn record(&mut self, instruction: Value, contents: Value) {
        let (address, history) = (self.body.operands(instruction)[0], &mut self.history);
        let (block, version, reads) = (self.block, history.now, history.reads);
        let shadowed = history.accesses.latest[address];
        history.accesses.all.push(Access {
            instruction,
            contents,
            block,
            version,
            reads,
            shadowed,
        });
        history.accesses.latest[address] = history.accesses.all.len() as u32;
    }
}
