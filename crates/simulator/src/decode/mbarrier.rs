//! The `mbarrier` instructions.

use super::{Decoder, Pure};
use crate::error::Result;
use crate::mbarrier::{self, arrive};
use crate::memory::{Purpose, UNINITIALISED};
use crate::program::{Address, Op, Ordering, SINK, Slot, ZERO};
use crate::types::Type;

const SIGNALS: Ordering = Ordering { strong: true, releases: true, ..Ordering::WEAK };
const WAITS: Ordering = Ordering { strong: true, acquires: true, ..Ordering::WEAK };

impl Decoder<'_, '_> {
    pub(super) fn mbarrier(&mut self) -> Result<()> {
        self.required_flag("b64")?;
        self.skip_ordering();
        if let Some(operation) = self.one_of(&["arrive", "arrive_drop"]) {
            return self.arrive(operation == "arrive_drop");
        }
        if self.one_of(&["test_wait", "try_wait"]).is_some() {
            return self.test_phase();
        }
        if self.flag("pending_count") {
            return self.compute(Type::U32, [Type::B64], |[state]| mbarrier::pending(state));
        }
        let operation = self.required_one_of(&["init", "inval", "expect_tx", "complete_tx"])?;
        let address = self.mbarrier_address()?;
        let count = if operation == "inval" { ZERO } else { self.source(Type::U32)? };
        let update: fn([u64; 3]) -> u64 = match operation {
            "init" => |[_, count, _]| mbarrier::initial(count),
            "inval" => |_| u64::from_le_bytes([UNINITIALISED; 8]),
            "expect_tx" => |[old, count, _]| arrive(old, 0, count, false),
            _ => |[old, count, _]| mbarrier::complete_transactions(old, count),
        };
        let ordering = if operation.ends_with("_tx") { SIGNALS } else { Ordering::WEAK };
        self.update_mbarrier(address, ordering, [count, ZERO], update);
        Ok(())
    }

    fn mbarrier_address(&mut self) -> Result<Address> {
        let space = self.space();
        self.address(space, 8)
    }

    /// Replaces the state by a function of it and two operands, and returns the old state.
    fn update_mbarrier(
        &mut self,
        address: Address,
        ordering: Ordering,
        [a, b]: [Slot; 2],
        update: impl Pure<3>,
    ) -> Slot {
        let old = self.temporary();
        self.one_by_one(|this| {
            this.emit_load(address, Type::B64, Purpose::SharedOnly, ordering, &[old]);
            let new = this.derive([old, a, b], update);
            this.emit_store(address, Type::B64, Purpose::SharedOnly, ordering, &[new]);
        });
        old
    }

    fn arrive(&mut self, drops_out: bool) -> Result<()> {
        self.flag("noComplete");
        let target = if self.operands.len() > 1 { self.target(Type::B64)? } else { SINK };
        let (address, one) = (self.mbarrier_address()?, self.builder.constant(1));
        let counts = if self.flag("expect_tx") {
            [one, self.source(Type::U32)?]
        } else {
            [self.optional_source(Type::U32)?.unwrap_or(one), ZERO]
        };
        let old =
            self.update_mbarrier(address, SIGNALS, counts, move |[old, arrivals, transactions]| {
                arrive(old, arrivals, transactions, drops_out)
            });
        self.emit_move(target, old);
        Ok(())
    }

    fn test_phase(&mut self) -> Result<()> {
        let (target, address) = (self.target(Type::PRED)?, self.mbarrier_address()?);
        let parity = if self.flag("parity") {
            self.source(Type::U32)?
        } else {
            let state = self.source(Type::B64)?;
            self.derive([state], |[state]| mbarrier::parity(state))
        };
        let _time_limit = self.optional_source(Type::U32)?;
        let current = self.temporary();
        self.emit(Op::LandCopies { mbarrier: address });
        self.emit_load(address, Type::B64, Purpose::SharedOnly, WAITS, &[current]);
        self.emit_compute(target, [current, parity], |[current, parity]| {
            mbarrier::parity(current) ^ parity
        });
        self.guarded(target, false, |this| this.emit(Op::Yield));
        Ok(())
    }

    /// `cp.async.mbarrier.arrive`: the thread's copies complete at once.
    pub(super) fn arrive_after_copies(&mut self) -> Result<()> {
        self.required_flag("arrive")?;
        self.required_flag("b64")?;
        let (arrivals, address) = (u64::from(self.flag("noinc")), self.mbarrier_address()?);
        self.emit_wait_for_all_copies();
        self.update_mbarrier(address, SIGNALS, [ZERO; 2], move |[old, _, _]| {
            arrive(old, arrivals, 0, false)
        });
        Ok(())
    }
}
