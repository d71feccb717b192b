//! `wgmma`. Each warp of the four computes its own 16 rows.
//!
//! Until the wait, an accumulator holds a token in place of its value. A `mov` copies the token, as
//! ptxas would make the copy wait; any other use of it sees a NaN.

use super::Context;
use super::access::Pointer;
use super::copies::Groups;
use super::warp::Warp;
use crate::error::{Result, fail};
use crate::fragment::Fragment;
use crate::memory::{Purpose, Space, read_element};
use crate::program::{Lanes, Ordering, Product, WARP_SIZE};
use crate::race::Effect;
use crate::tensor_map::{CHUNK_BYTES, swizzle};

const WARPS_PER_GROUP: u32 = 4;
/// Bits 32 to 48 of a token number its product, and the lowest eight its register.
const TOKEN: u64 = 0xA5C3_0000_7FFF_7F00;
const TOKEN_MASK: u64 = 0xFFFF_0000_FFFF_FF00;

struct Pending {
    id: u16,
    results: Vec<Lanes>,
    /// The chunks of shared memory that it reads, which must stay as they are until the wait.
    operands: Vec<(Pointer, u128)>,
}

#[derive(Default)]
pub struct PendingProducts {
    groups: Groups<Pending>,
    started: u16,
}

impl PendingProducts {
    pub fn commit(&mut self) {
        self.groups.commit();
    }
}

impl Pending {
    /// The value that a register stands for, if it holds a token of this product.
    fn value_of(&self, register: &Lanes) -> Option<&Lanes> {
        let token = register[0];
        let is_ours = token & TOKEN_MASK == TOKEN && (token >> 32) as u16 == self.id;
        self.results.get(token as u8 as usize).filter(|_| is_ours)
    }
}

/// Where a matrix lies in shared memory.
struct Descriptor {
    start: u64,
    leading_bytes: u64,
    stride_bytes: u64,
    first_line: u64,
    /// The width of the swizzle pattern, which is one chunk if there is none.
    width: u64,
}

impl Descriptor {
    fn new(bits: u64) -> Self {
        let field = |shift: u32| (bits >> shift & 0x3FFF) * CHUNK_BYTES;
        Self {
            start: field(0),
            leading_bytes: field(16),
            stride_bytes: field(32),
            first_line: bits >> 49 & 7,
            width: [CHUNK_BYTES, 128, 64, 32][(bits >> 62) as usize],
        }
    }

    /// The address of a byte of a line. Lines run along k, or along m or n if it is transposed.
    fn address(&self, line: u64, byte: u64, transposed: bool) -> u64 {
        let (between_groups, between_spans) = if transposed && self.width == CHUNK_BYTES {
            (self.leading_bytes, self.stride_bytes)
        } else {
            (self.stride_bytes, self.leading_bytes)
        };
        let offset = line / 8 * between_groups
            + line % 8 * self.width
            + byte / self.width * between_spans
            + byte % self.width;
        swizzle(self.start + offset, self.width, self.first_line)
    }
}

/// A part of A or B, as its indices along m or n.
struct Factor {
    fragment: Fragment,
    descriptor: Descriptor,
    transposed: bool,
    first: usize,
    is_a: bool,
}

impl<'m> Warp<'m> {
    /// The inputs are whether to accumulate, B's descriptor, the accumulator, and A.
    pub fn start_product(
        &mut self,
        context: &mut Context<'m>,
        product: &Product,
        inputs: &mut [Lanes],
        outputs: &mut [Lanes],
    ) -> Result<()> {
        let Product { sum, a_is_in_registers, transposed, negated } = *product;
        let warp = self.threads[0].position.index / WARP_SIZE as u32;
        let warps = context.geometry.block.iter().product::<u32>() / WARP_SIZE as u32;
        if warp >= warps / WARPS_PER_GROUP * WARPS_PER_GROUP {
            fail!(UndefinedBehavior, "`wgmma` needs all four warps of a warpgroup");
        }
        let (head, a) = inputs.split_at_mut(2 + outputs.len());
        let [accumulates, b, accumulator @ ..] = head else { return Ok(()) };
        let mut operands = Vec::new();
        let mut read = |fragment, descriptor: &Lanes, index: usize, first| {
            let (descriptor, transposed) = (Descriptor::new(descriptor[0]), transposed[index]);
            let factor = Factor { fragment, descriptor, transposed, first, is_a: index == 0 };
            self.read_factor(context, &factor, &mut operands)
        };
        let first_row = (warp % WARPS_PER_GROUP) as usize * sum.a.rows;
        let mut a =
            if a_is_in_registers { sum.a.gather(a) } else { read(sum.a, &a[0], 0, first_row)? };
        let b = read(sum.b, b, 1, 0)?;
        if negated {
            a.iter_mut().for_each(|element| *element = -*element);
        }
        for register in &mut *accumulator {
            if accumulates[0] & 1 == 0 {
                *register = Lanes::default();
            } else if let Some(value) =
                self.products.groups.iter().rev().find_map(|p| p.value_of(register))
            {
                *register = *value;
            }
        }
        let mut results = vec![Lanes::default(); outputs.len()];
        sum.accumulate(&a, &b, sum.c.gather(accumulator), &mut results);

        let id = self.products.started;
        self.products.started = id.wrapping_add(1);
        for (index, output) in (0..).zip(outputs) {
            output.fill(TOKEN | u64::from(id) << 32 | index);
        }
        self.order_accesses(context, u32::MAX);
        self.observe_operands(context, &operands)?;
        self.products.groups.push(Pending { id, results, operands })
    }

    /// Returns the matrix, row by row.
    fn read_factor(
        &mut self,
        context: &mut Context<'m>,
        factor: &Factor,
        operands: &mut Vec<(Pointer, u128)>,
    ) -> Result<Vec<f64>> {
        let Factor { fragment, ref descriptor, transposed, first, is_a } = *factor;
        let Fragment { rows, columns, element, .. } = fragment;
        let (size, mut matrix) = (element.bytes() as usize, vec![0.0; rows * columns]);
        // A's rows run along k, and B's along n.
        let (lines, length, steps) = if is_a != transposed {
            (rows, columns, [columns, 1])
        } else {
            (columns, rows, [1, columns])
        };
        let (first_line, first_element) = if transposed { (0, first) } else { (first, 0) };
        let mut view = self.threads[0].view(&mut context.memory);
        for line in 0..lines {
            for start in (0..length).step_by(CHUNK_BYTES as usize / size) {
                let (across, byte) = (first_line + line, (first_element + start) * size);
                let address = descriptor.address(across as u64, byte as u64, transposed);
                let pointer = Pointer { space: Space::Shared, address };
                let bytes = view.bytes(pointer, CHUNK_BYTES as usize, Purpose::SharedOnly)?;
                operands.push((pointer, chunk(bytes)));
                for (along, bits) in (start..length).zip(bytes.chunks(size)) {
                    matrix[line * steps[0] + along * steps[1]] = fragment.value(read_element(bits));
                }
            }
        }
        Ok(matrix)
    }

    fn observe_operands(&self, context: &mut Context, operands: &[(Pointer, u128)]) -> Result<()> {
        operands.iter().try_for_each(|&(pointer, _)| {
            let size = CHUNK_BYTES as usize;
            self.threads[0].observe(context, pointer, size, Ordering::WEAK, Effect::Read)
        })
    }

    pub fn finish_products(
        &mut self,
        context: &mut Context<'m>,
        groups_left_pending: u64,
    ) -> Result<()> {
        let finished = std::iter::from_fn(|| self.products.groups.pop(groups_left_pending));
        let finished: Vec<Pending> = finished.collect();
        for &(pointer, then) in finished.iter().flat_map(|product| &product.operands) {
            let mut view = self.threads[0].view(&mut context.memory);
            if chunk(view.bytes(pointer, CHUNK_BYTES as usize, Purpose::SharedOnly)?) != then {
                fail!(
                    UndefinedBehavior,
                    "shared memory at {:#x} changed while a `wgmma` was reading it",
                    pointer.address
                );
            }
        }
        if finished.is_empty() {
            return Ok(());
        }
        for register in &mut self.registers {
            if register[0] & TOKEN_MASK == TOKEN
                && let Some(value) = finished.iter().rev().find_map(|p| p.value_of(register))
            {
                *register = *value;
            }
        }
        self.order_accesses(context, u32::MAX);
        Ok(())
    }
}

fn chunk(bytes: &[u8]) -> u128 {
    bytes.first_chunk().copied().map_or(0, u128::from_le_bytes)
}
