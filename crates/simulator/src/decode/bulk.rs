//! Bulk and tensor copies, asynchronous stores, and the writing of tensor maps.

use super::Decoder;
use super::operands::{Role, Width};
use crate::error::Result;
use crate::memory::{Purpose, Space};
use crate::parse::Operand;
use crate::program::{Address, BulkCopy, BulkData, Op, Ordering, Slot};
use crate::reduction::OPERATIONS;
use crate::tensor_map::{Field, TensorMap};
use crate::types::{Class, Type};

const SIGNALS: &str = "mbarrier::complete_tx::bytes";

impl Decoder<'_, '_> {
    /// `cp.async.bulk` and `cp.reduce.async.bulk`.
    pub(super) fn bulk_copy(&mut self) -> Result<()> {
        match self.one_of(&["commit_group", "wait_group", "prefetch"]) {
            Some("commit_group") => self.emit(Op::CommitBulkCopies),
            Some("wait_group") => {
                self.flag("read");
                let groups_left_pending = self.immediate()?;
                self.emit(Op::WaitForBulkCopies { groups_left_pending });
            }
            Some(_) => self.skip_rest(),
            None => self.start_bulk_copy()?,
        }
        Ok(())
    }

    fn start_bulk_copy(&mut self) -> Result<()> {
        let reduction = self.flag("reduce").then(|| self.reduction()).transpose()?;
        let (to, from) = (self.space(), self.space());
        let data = if self.flag("tensor") {
            self.tensor_box(to, from)?
        } else {
            let element = reduction.map(|_| self.ty()).transpose()?;
            let (to, from) = (self.address(to, 0)?, self.address(from, 0)?);
            BulkData::Range { to, from, size: self.source(Type::U32)?, element }
        };
        let signals = self.required_one_of(&[SIGNALS, "bulk_group"])? == SIGNALS;
        self.require(signals == (to != Space::Global))?;
        let mbarrier = signals.then(|| self.address(to, 8)).transpose()?;
        let multicast = self.flag("multicast::cluster");
        let multicast =
            multicast.then(|| self.source(Type::scalar(Class::Bits, 16))).transpose()?;
        self.flag("cta_group::1");
        self.flag("noftz");
        self.emit(Op::BulkCopy(Box::new(BulkCopy { data, reduction, mbarrier, multicast })));
        self.skip_cache_hints()
    }

    fn reduction(&mut self) -> Result<&'static str> {
        let known = self.take(|word| OPERATIONS.into_iter().find(|&known| known == word));
        known.ok_or_else(|| self.unsupported())
    }

    fn tensor_box(&mut self, to: Space, from: Space) -> Result<BulkData> {
        self.flag("tile");
        let rank = self.required_one_of(&["1d", "2d", "3d", "4d", "5d"])?.as_bytes()[0] - b'0';
        let loads = from == Space::Global;
        let ((map, corner), shared) = if loads {
            let shared = self.address(to, 0)?;
            (self.map_and_corner(rank.into())?, shared)
        } else {
            (self.map_and_corner(rank.into())?, self.address(from, 0)?)
        };
        Ok(BulkData::Tensor { map, corner, shared, loads })
    }

    /// Takes `[map, {x, y}]`.
    fn map_and_corner(&mut self, rank: usize) -> Result<(Address, Vec<Slot>)> {
        let Operand::Indexed(parts) = self.operand()? else {
            return Err(self.invalid("an operand must be a tensor map with coordinates"));
        };
        let rest = std::mem::replace(&mut self.operands, parts);
        let map = self.address(Space::Generic, TensorMap::BYTES)?;
        let corner = self.vector(Role::Source, Type::B32, rank, Width::Exact)?;
        self.require(self.operands.is_empty())?;
        self.operands = rest;
        Ok((map, corner))
    }

    /// `st.async` and `red.async` to the shared memory of a cluster.
    pub(super) fn store_async(&mut self) -> Result<()> {
        self.required_flag(SIGNALS)?;
        self.skip_ordering();
        let reduction = (self.instruction.opcode == "red").then(|| self.reduction()).transpose()?;
        let (space, (element, length)) = (self.space(), self.access_shape()?);
        self.require(length * element.bytes() as usize <= 16)?;
        let to = self.address(space, 0)?;
        let sources = self.vector(Role::Source, element, length, Width::Exact)?;
        let (data, mbarrier) =
            (BulkData::Registers { to, sources, element }, self.address(space, 8)?);
        let copy = BulkCopy { data, reduction, mbarrier: Some(mbarrier), multicast: None };
        self.emit(Op::BulkCopy(Box::new(copy)));
        Ok(())
    }

    pub(super) fn tensor_map(&mut self) -> Result<()> {
        if self.flag("cp_fenceproxy") {
            return self.publish_tensor_map();
        }
        ["replace", "tile", "b1024"].into_iter().try_for_each(|name| self.required_flag(name))?;
        let field = self.take(Field::named).ok_or_else(|| self.unsupported())?;
        let (space, ty) = (self.space(), self.ty()?);
        let map = self.address(space, TensorMap::BYTES)?;
        let index = if field.count > 1 { self.immediate()? } else { 0 };
        if index >= field.count as u64 {
            return Err(self.invalid("a tensor has at most five dimensions"));
        }
        let (value, stored) = (self.source(ty)?, Type::scalar(Class::Bits, 8 * field.bytes as u8));
        let address = map.plus(field.offset as u64 + index * field.bytes as u64);
        self.emit_store(address, stored, Purpose::Write, Ordering::WEAK, &[value]);
        Ok(())
    }

    fn publish_tensor_map(&mut self) -> Result<()> {
        self.require_whole_warp()?;
        self.required_flag("tensormap::generic")?;
        self.skip_ordering();
        let (to, from) = (self.space(), self.space());
        let (to, from) = (self.address(to, 0)?, self.address(from, 0)?);
        if self.immediate()? != TensorMap::BYTES as u64 {
            return Err(self.invalid("it copies 128 bytes"));
        }
        let (lane, words) = (self.special("%laneid", None)?, self.temporaries(2));
        let is_first = self.derive([lane], |[lane]| (lane == 0).into());
        self.emit_warp_meeting();
        self.guarded(is_first, true, |this| {
            for offset in (0..TensorMap::BYTES as u64).step_by(16) {
                this.emit_load(from.plus(offset), Type::B64, Purpose::Read, Ordering::WEAK, &words);
                this.emit_store(to.plus(offset), Type::B64, Purpose::Write, Ordering::WEAK, &words);
            }
        });
        self.emit_warp_meeting();
        Ok(())
    }
}
