//! Where slots need phis: at the iterated dominance frontiers of their writes.

use ptxc_ir::{Block, Body, EntityRef, Flags, Location, Op, Value};
use smallvec::SmallVec;

use super::slots::Slots;
use crate::analysis::survey::{Obstacle, Survey};
use crate::unit::Flow;

/// For each block, its new phis and their slots. They stand in no block yet.
pub(super) type Phis = Vec<Vec<(usize, Value)>>;

/// `None` if they are past the budget, as in a very deep nest of loops.
type Frontiers = Option<Vec<SmallVec<[Block; 4]>>>;

/// How many entries of phis and of frontiers a function may have. Both can be quadratic in its size.
const BUDGET: usize = 1 << 20;
const BUDGET_PER_BLOCK: usize = 32;

#[derive(Clone, Default)]
struct Usage {
    /// A block that writes the slot before all other accesses, or else the entry. The slot is dead
    /// outside what this block dominates.
    home: Option<Block>,
    written_in: SmallVec<[Block; 4]>,
    is_read_across_blocks: bool,
    /// The highest rank of a block that reads it.
    last_read: u32,
}

/// Objects whose phis are past the budget are left in memory.
pub(super) fn place(body: &mut Body, flow: &Flow, survey: &mut Survey, slots: &Slots) -> Phis {
    let mut phis = vec![Vec::new(); body.block_count()];
    if flow.graph.order().len() == 1 || slots.all.is_empty() {
        return phis;
    }
    let usages = usages(body, flow, survey, slots);
    let mut search = Search::new(body, flow);
    for (index, object) in survey.objects.iter_mut().enumerate() {
        if slots.of_object(index).try_for_each(|slot| search.run(slot, &usages[slot])).is_none() {
            object.obstruct(Obstacle::TooLarge, object.address);
            search.found.clear();
        }
        for (slot, join) in search.found.drain(..) {
            phis[join.index()].push((slot, new_phi(body, flow, join, slots.all[slot].ty)));
        }
    }
    phis
}

struct Search<'a> {
    flow: &'a Flow,
    frontiers: Option<Frontiers>,
    /// For each block, the last slot that got a phi there.
    last_slot: Vec<usize>,
    /// See [`earliest_reached`].
    earliest: Vec<u32>,
    pending: Vec<Block>,
    found: Vec<(usize, Block)>,
    budget: usize,
}

impl<'a> Search<'a> {
    fn new(body: &Body, flow: &'a Flow) -> Self {
        // What earlier runs made counts too.
        let phis = flow.graph.order().iter().flat_map(|&block| body.phis(block));
        let entries: usize = phis.map(|&phi| body.operands(phi).len()).sum();
        Self {
            flow,
            frontiers: None,
            last_slot: vec![usize::MAX; body.block_count()],
            earliest: earliest_reached(flow),
            pending: Vec::new(),
            found: Vec::new(),
            budget: (BUDGET + BUDGET_PER_BLOCK * flow.graph.order().len()).saturating_sub(entries),
        }
    }

    /// Adds the blocks where `slot` needs a phi to `found`. `None` once the budget is spent.
    fn run(&mut self, slot: usize, usage: &Usage) -> Option<()> {
        let Some(home) = usage.home.filter(|_| usage.is_read_across_blocks) else {
            return Some(());
        };
        let Self { flow, frontiers, last_slot, earliest, pending, found, budget } = self;
        pending.clear();
        pending.extend(usage.written_in.iter().filter(|&&block| block != home));
        while let Some(block) = pending.pop() {
            let frontiers = frontiers.get_or_insert_with(|| dominance_frontiers(flow, *budget));
            for &join in &frontiers.as_ref()?[block.index()] {
                *budget = budget.checked_sub(1)?;
                if last_slot[join.index()] != slot
                    && join != home
                    && earliest[flow.graph.rank(join) as usize] <= usage.last_read
                    && flow.dominators().dominates(home, join)
                {
                    *budget = budget.checked_sub(flow.graph.predecessors(join).len())?;
                    last_slot[join.index()] = slot;
                    found.push((slot, join));
                    pending.push(join);
                }
            }
        }
        Some(())
    }
}

/// For each rank, one that no way from that block goes below. A slot whose reads all lie below it is
/// dead there, which spares an exit that many tests share a phi for each slot.
fn earliest_reached(flow: &Flow) -> Vec<u32> {
    let order = flow.graph.order();
    let (mut earliest, mut start, mut end) = (Vec::with_capacity(order.len()), 0, 0);
    for (rank, &block) in (0..).zip(order) {
        if rank > end {
            start = rank;
        }
        let last = flow.graph.predecessors(block).last();
        end = end.max(last.map_or(0, |&from| flow.graph.rank(from)));
        earliest.push(start);
    }
    earliest
}

/// The renaming fills in the blocks and operands.
fn new_phi(body: &mut Body, flow: &Flow, block: Block, ty: ptxc_ir::Type) -> Value {
    let predecessors = flow.graph.predecessors(block);
    let operands = SmallVec::<[Value; 8]>::from_elem(Value::new(0), predecessors.len());
    let op = Op::Phi(body.block_list(predecessors));
    body.create(op, ty, Flags::empty(), &operands, Location::default())
}

fn usages(body: &Body, flow: &Flow, survey: &Survey, slots: &Slots) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); slots.all.len()];
    for access in &survey.accesses {
        // Storing an aggregate writes its padding too, so no slot in the range is left out.
        for usage in &mut usages[slots.covering(access.place, access.size)] {
            usage.home = Some(match usage.home {
                None if access.is_write => access.block,
                Some(home) if flow.dominators().dominates(home, access.block) => home,
                _ => body.entry(),
            });
            if !access.is_write {
                usage.last_read = usage.last_read.max(flow.graph.rank(access.block));
            }
            if usage.written_in.last() != Some(&access.block) {
                usage.written_in.extend(access.is_write.then_some(access.block));
                usage.is_read_across_blocks |= !access.is_write;
            }
        }
    }
    usages
}

fn dominance_frontiers(flow: &Flow, mut budget: usize) -> Frontiers {
    let mut frontiers = vec![SmallVec::new(); flow.graph.block_count()];
    for &join in flow.graph.order() {
        let top = flow.dominators().parent(join);
        for &predecessor in flow.graph.predecessors(join) {
            let mut next = Some(predecessor);
            while let Some(block) =
                next.filter(|block| next != top && frontiers[block.index()].last() != Some(&join))
            {
                budget = budget.checked_sub(1)?;
                frontiers[block.index()].push(join);
                next = flow.dominators().parent(block);
            }
        }
    }
    Some(frontiers)
}
