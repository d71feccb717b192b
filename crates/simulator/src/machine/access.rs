//! Finds the bytes that an access names, or the fault that it is.

use crate::error::{Error, ErrorKind, Result, fail};
use crate::memory::{DeviceMemory, Purpose, RANK_FIELD, RANK_SHIFT, Segment, Space, rank_of};
use crate::program::Program;
use crate::race::Location;
use crate::special::Position;

pub struct LaunchMemory<'m> {
    pub device: &'m mut DeviceMemory,
    pub program: &'m Program,
    pub parameters: Segment,
    /// The shared memory of each running block.
    pub shared: Vec<Segment>,
}

/// The memory that one thread sees.
pub struct View<'t, 'm> {
    pub launch: &'t mut LaunchMemory<'m>,
    pub stack: &'t mut Segment,
    pub position: &'t Position,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub space: Space,
    pub address: u64,
}

impl Pointer {
    pub fn generic(address: u64) -> Self {
        Self { space: Space::Generic, address }
    }

    pub fn plus(self, offset: u64) -> Self {
        Self { address: self.address.wrapping_add(offset), ..self }
    }

    /// The space that the pointer leads into, and the address there.
    #[inline]
    fn resolve(self) -> (Space, u64) {
        let address = self.address & self.space.address_mask();
        match self.space {
            Space::Generic => Space::of_generic(address),
            // The parameters of a device function lie on the stack.
            Space::Param if Space::Local.range().contains(&address) => (Space::Local, address),
            space => (space, address),
        }
    }

    /// The same offset in the shared memory of the block of a given rank.
    pub fn in_block(self, rank: u64) -> Self {
        let address = self.resolve().1 & !RANK_FIELD | (rank + 1) << RANK_SHIFT;
        Self { space: Space::ClusterShared, address }
    }

    /// The pointer as any thread of the cluster would write it.
    pub fn absolute(self, position: &Position) -> Self {
        match self.resolve() {
            (Space::Shared | Space::ClusterShared, address) => {
                self.in_block(rank_of(address, position.rank.into()))
            }
            _ => self,
        }
    }

    /// Where the pointer leads, if other threads can write there.
    pub fn location(self, position: &Position) -> Option<Location> {
        match self.resolve() {
            (Space::Global, address) => Some(Location::Global(address)),
            (Space::Shared | Space::ClusterShared, address) => Some(Location::Shared {
                block: position.first_block() + rank_of(address, position.rank.into()) as u32,
                address: (address & !RANK_FIELD) as u32,
            }),
            _ => None,
        }
    }
}

impl LaunchMemory<'_> {
    /// The bytes within one object, outside the stack.
    #[inline]
    fn get(
        &mut self,
        position: &Position,
        space: Space,
        address: u64,
        size: usize,
    ) -> Option<&mut [u8]> {
        match space {
            Space::Generic | Space::Global => self.device.global.get(address, size),
            Space::Shared | Space::ClusterShared => {
                let rank = rank_of(address, position.rank.into());
                let is_reachable = space.range().contains(&address)
                    && (rank == u64::from(position.rank)
                        || (space == Space::ClusterShared && rank < u64::from(position.ranks)));
                let block =
                    (position.first_block() as usize + rank as usize).min(self.shared.len() - 1);
                self.shared[block].get(address & !RANK_FIELD, size).filter(|_| is_reachable)
            }
            Space::Const => {
                let offset = self.program.constants.offset(address, size)?;
                self.device.global.get(self.program.constant_storage + offset as u64, size)
            }
            Space::Param => self.parameters.get(address, size),
            Space::Local => None,
        }
    }

    fn watches_coherence(&self, space: Space, purpose: Purpose) -> bool {
        space == Space::Global && purpose != Purpose::Read && self.program.has_non_coherent_loads
    }

    /// The bytes that several accesses of `size` bytes lie in, if none of them faults.
    #[inline]
    pub fn span(
        &mut self,
        position: &Position,
        start: Pointer,
        length: usize,
        purpose: Purpose,
        offsets: &[u32],
        size: usize,
    ) -> Option<&mut [u8]> {
        let (space, address) = start.resolve();
        if self.watches_coherence(space, purpose) {
            let (global, writes) = (&mut self.device.global, purpose != Purpose::NonCoherentRead);
            global.get(address, length)?;
            global.stays_coherent(address, offsets, size, writes).then_some(())?;
        }
        self.get(position, space, address, length).filter(|_| allows(space, purpose))
    }
}

impl View<'_, '_> {
    /// `size` is a power of two, to which the address must be aligned.
    #[inline]
    pub fn bytes(&mut self, pointer: Pointer, size: usize, purpose: Purpose) -> Result<&mut [u8]> {
        let (space, address) = pointer.resolve();
        if address & (size as u64 - 1) != 0 && allows(space, purpose) {
            fail!(Misaligned, "misaligned {size}-byte {space} {purpose} at {address:#x}");
        }
        self.unaligned_bytes(pointer, size, purpose)
    }

    #[inline]
    pub fn unaligned_bytes(
        &mut self,
        pointer: Pointer,
        size: usize,
        purpose: Purpose,
    ) -> Result<&mut [u8]> {
        let (space, address) = pointer.resolve();
        if !allows(space, purpose) {
            fail!(WrongStateSpace, "{purpose} at {address:#x} of {space} memory, which forbids it");
        }
        if space == Space::Local {
            return self.stack.get(address, size).ok_or_else(|| outside(pointer, size, purpose));
        }
        if space == Space::Global && self.launch.device.global.get(address, size).is_none() {
            let elsewhere =
                Space::describe(pointer.address).is_some() && !space.range().contains(&address);
            return Err(if elsewhere {
                outside(pointer, size, purpose)
            } else {
                self.launch.device.global.out_of_bounds(address, size, purpose)
            });
        }
        let own_rank = self.position.rank.into();
        if space == Space::Shared
            && space.range().contains(&address)
            && rank_of(address, own_rank) != own_rank
        {
            fail!(WrongStateSpace, "`.shared::cta` {purpose} in the memory of another block");
        }
        self.launch.span(self.position, pointer, size, purpose, &[0], size).ok_or_else(|| {
            if space != Space::Global {
                return outside(pointer, size, purpose);
            }
            ErrorKind::NonCoherentLoad.error(format!(
                "the launch both writes {address:#x} and reads it with a non-coherent load"
            ))
        })
    }
}

#[inline]
fn allows(space: Space, purpose: Purpose) -> bool {
    let shared = matches!(space, Space::Shared | Space::ClusterShared);
    match purpose {
        Purpose::Read => true,
        Purpose::NonCoherentRead => space == Space::Global,
        Purpose::Write => !matches!(space, Space::Const | Space::Param),
        Purpose::Atomic => shared || space == Space::Global,
        Purpose::SharedOnly => shared,
    }
}

/// The fault of an access that lies in no object.
#[cold]
fn outside(pointer: Pointer, size: usize, purpose: Purpose) -> Error {
    let (space, address) = pointer.resolve();
    let Pointer { space: stated, address: given } = pointer;
    match Space::describe(given).filter(|_| !space.range().contains(&address)) {
        Some(_) if given == 0 => {
            ErrorKind::OutOfBounds.error(format!("{stated} {purpose} through a null pointer"))
        }
        Some(what) => ErrorKind::WrongStateSpace
            .error(format!("{stated} {purpose} at {given:#x}, which is {what}")),
        None => ErrorKind::OutOfBounds
            .error(format!("out-of-bounds {size}-byte {space} {purpose} at {address:#x}")),
    }
}
