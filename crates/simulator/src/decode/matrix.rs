//! Matrix instructions: `ldmatrix`, `stmatrix`, `movmatrix`, `mma` and `wmma`.

use super::Decoder;
use super::operands::{Role, Width};
use crate::error::{ErrorKind, Result};
use crate::float::{Format, Rounding};
use crate::fragment::{Fragment, Matrix, MultiplyAdd, Shape};
use crate::memory::Purpose;
use crate::program::{Action, Address, Lanes, Op, Ordering, Slot, WARP_SIZE};
use crate::types::{Class, Type};

/// The rows and columns of the matrices that `ldmatrix` moves.
const TILE: usize = 8;
/// The registers that one row of such a matrix fills.
const ROW_REGISTERS: usize = 4;
const HALF: Type = Type::scalar(Class::Float(Format::F16), 16);

impl Decoder<'_, '_> {
    pub(super) fn require_whole_warp(&mut self) -> Result<()> {
        self.flag("aligned");
        self.required_flag("sync")
    }

    pub(super) fn emit_warp_meeting(&mut self) {
        self.emit_action(None, &[], &[], Action::Meet);
    }

    /// Each of the first lanes accesses one row, and the warp exchanges rows for fragments.
    pub(super) fn matrix_memory(&mut self) -> Result<()> {
        self.require_whole_warp()?;
        self.required_flag("m8n8")?;
        self.required_flag("b16")?;
        let tiles = match self.required_one_of(&["x1", "x2", "x4"])? {
            "x1" => 1,
            "x2" => 2,
            _ => 4,
        };
        let (transposed, space) = (self.flag("trans"), self.space());
        let (row, lane) = (self.temporaries(ROW_REGISTERS), self.special("%laneid", None)?);
        let has_row = self.derive([lane], move |[lane]| ((lane as usize) < tiles * TILE).into());
        if self.instruction.opcode == "ldmatrix" {
            let fragments = self.vector(Role::Target, Type::B32, tiles, Width::Exact)?;
            let address = self.address(space, 16)?;
            self.emit_warp_meeting();
            self.guarded(has_row, true, |this| {
                this.emit_load(address, Type::B32, Purpose::SharedOnly, Ordering::WEAK, &row)
            });
            self.emit_collective(None, &row, &fragments, move |_, rows, fragments| {
                rows_to_fragments(rows, fragments, transposed)
            });
            self.emit_warp_meeting();
        } else {
            let address = self.address(space, 16)?;
            let fragments = self.vector(Role::Source, Type::B32, tiles, Width::Exact)?;
            self.emit_warp_meeting();
            self.emit_collective(None, &fragments, &row, move |_, fragments, rows| {
                fragments_to_rows(fragments, rows, transposed)
            });
            self.guarded(has_row, true, |this| {
                this.emit_store(address, Type::B32, Purpose::SharedOnly, Ordering::WEAK, &row)
            });
            self.emit_warp_meeting();
        }
        Ok(())
    }

    pub(super) fn transpose_matrix(&mut self) -> Result<()> {
        self.require_whole_warp()?;
        ["m8n8", "trans", "b16"].into_iter().try_for_each(|name| self.required_flag(name))?;
        let (target, source) = (self.target(Type::B32)?, self.source(Type::B32)?);
        self.emit_collective(None, &[source], &[target], |_, inputs, outputs| {
            let mut rows = [[0; WARP_SIZE]; ROW_REGISTERS];
            fragments_to_rows(inputs, &mut rows, false);
            rows_to_fragments(&rows, outputs, true);
        });
        Ok(())
    }

    pub(super) fn shape(&mut self) -> Result<Shape> {
        self.take(Shape::parse).ok_or_else(|| self.unsupported())
    }

    pub(super) fn fragment(&self, matrix: Matrix, shape: Shape, element: Type) -> Result<Fragment> {
        self.require(self.instruction.opcode == "wgmma" || shape.suits_a_warp())?;
        self.require((4..=64).contains(&element.bits()) && !element.is_packed())?;
        Fragment::new(matrix, shape, element, self.instruction.opcode == "wmma")
            .ok_or_else(|| self.unsupported())
    }

    pub(super) fn fragment_registers(
        &mut self,
        role: Role,
        fragment: Fragment,
    ) -> Result<Vec<Slot>> {
        self.vector(role, fragment.register_type(), fragment.registers(), Width::Exact)
    }

    pub(super) fn mma(&mut self) -> Result<()> {
        self.require_whole_warp()?;
        // Sparse, block-scaled and sub-byte floating-point forms have other layouts.
        self.require(
            !self.modifiers.iter().any(|word| word.starts_with("sp") || word.starts_with("kind")),
        )?;
        let layouts = [self.one_of(&["row", "col"]), self.one_of(&["row", "col"])];
        let (shape, types) = (self.shape()?, [self.ty()?, self.ty()?, self.ty()?, self.ty()?]);
        self.require(
            layouts == [Some("row"), Some("col")] && matches!(shape.m, 8 | 16) && shape.n == 8,
        )?;
        self.multiply_add(shape, types)
    }

    fn multiply_add(&mut self, shape: Shape, [d, a, b, c]: [Type; 4]) -> Result<()> {
        let product = MultiplyAdd {
            d: self.fragment(Matrix::Accumulator, shape, d)?,
            a: self.fragment(Matrix::A, shape, a)?,
            b: self.fragment(Matrix::B, shape, b)?,
            c: self.fragment(Matrix::Accumulator, shape, c)?,
            rounding: self.rounding("").unwrap_or(Rounding::NearestEven),
            saturates: d.format().is_none() && self.flag("satfinite"),
        };
        let outputs = self.fragment_registers(Role::Target, product.d)?;
        let mut inputs = Vec::new();
        for fragment in [product.a, product.b, product.c] {
            inputs.extend(self.fragment_registers(Role::Source, fragment)?);
        }
        self.emit_collective(None, &inputs, &outputs, move |_, inputs, outputs| {
            product.run(inputs, outputs)
        });
        Ok(())
    }

    pub(super) fn wmma(&mut self) -> Result<()> {
        self.require_whole_warp()?;
        let (operation, shape) = (self.required_one_of(&["load", "store", "mma"])?, self.shape()?);
        let row_major = self.required_one_of(&["row", "col"])? == "row";
        if operation != "mma" {
            return self.wmma_memory(shape, row_major, operation == "load");
        }
        // Fragments here have one layout, whichever way they lay in memory.
        self.required_one_of(&["row", "col"])?;
        let (d, second) = (self.ty()?, self.ty()?);
        let types = match self.take(Type::parse) {
            Some(b) => [d, second, b, self.ty()?],
            None => [d, HALF, HALF, second],
        };
        self.multiply_add(shape, types)
    }

    fn wmma_memory(&mut self, shape: Shape, row_major: bool, loads: bool) -> Result<()> {
        let matrix = match self.required_one_of(&["a", "b", "c", "d"])? {
            "a" => Matrix::A,
            "b" => Matrix::B,
            _ => Matrix::Accumulator,
        };
        let (space, element) = (self.space(), self.ty()?);
        self.require(element.bits() >= 8)?;
        let fragment = self.fragment(matrix, shape, element)?;
        let (registers, start) = if loads {
            (self.fragment_registers(Role::Target, fragment)?, self.address(space, 0)?)
        } else {
            let start = self.address(space, 0)?;
            (self.fragment_registers(Role::Source, fragment)?, start)
        };
        let dense = if row_major { fragment.columns } else { fragment.rows };
        let stride =
            self.optional_source(Type::U32)?.unwrap_or_else(|| self.builder.constant(dense as u64));
        self.check_wmma_alignment(start, stride, element);

        // The fragment may overwrite the registers that hold the address and the stride.
        let [base, stride] = [start.base, stride].map(|slot| self.derive([slot], |[value]| value));
        let (lane, parts) =
            (self.special("%laneid", None)?, self.temporaries(fragment.per_register()));
        let address = Address { base: self.temporary(), ..start };
        self.emit_warp_meeting();
        for (first, register) in (0..).step_by(parts.len()).zip(registers) {
            if !loads {
                self.emit_unpack(&parts, element, register);
            }
            for (index, &part) in (first..).zip(&parts) {
                self.emit_compute(
                    address.base,
                    [base, stride, lane],
                    move |[base, stride, lane]| {
                        let (row, column) = fragment.position(lane as usize, index);
                        let (major, minor) = if row_major { (row, column) } else { (column, row) };
                        let elements = major as u64 * Type::U32.truncate(stride) + minor as u64;
                        base.wrapping_add(elements * u64::from(element.bytes()))
                    },
                );
                if loads {
                    self.emit_load(address, element, Purpose::Read, Ordering::WEAK, &[part]);
                } else {
                    self.emit_store(address, element, Purpose::Write, Ordering::WEAK, &[part]);
                }
            }
            if loads {
                self.emit_pack(register, element, &parts);
            }
        }
        self.emit_warp_meeting();
        Ok(())
    }

    /// The weakest rule in NVIDIA's documents: every row or column starts on a 16-byte boundary.
    fn check_wmma_alignment(&mut self, start: Address, stride: Slot, element: Type) {
        let aligned = self.derive([start.base, stride], move |[base, stride]| {
            let stride_bytes = stride.wrapping_mul(element.bytes().into());
            (base.wrapping_add(start.offset) | stride_bytes).is_multiple_of(16).into()
        });
        let error =
            ErrorKind::Misaligned.error("a `wmma` address or stride is not a multiple of 16 bytes");
        self.guarded(aligned, false, |this| this.emit(Op::Fail(error)));
    }
}

/// Where the element in one half of a lane's register lies among the rows: the register, the lane
/// and the bit offset.
fn place_in_rows(tile: usize, lane: usize, half: usize, transposed: bool) -> (usize, usize, usize) {
    let (row, column) = (lane / 4, lane % 4 * 2 + half);
    let (row, column) = if transposed { (column, row) } else { (row, column) };
    (column / 2, tile * TILE + row, column % 2 * 16)
}

fn rows_to_fragments(rows: &[Lanes], fragments: &mut [Lanes], transposed: bool) {
    for (tile, fragment) in fragments.iter_mut().enumerate() {
        for (lane, value) in fragment.iter_mut().enumerate() {
            let element = |half| {
                let (register, owner, shift) = place_in_rows(tile, lane, half, transposed);
                rows[register][owner] >> shift
            };
            *value = HALF.pack(element(0), element(1));
        }
    }
}

fn fragments_to_rows(fragments: &[Lanes], rows: &mut [Lanes], transposed: bool) {
    rows.fill([0; WARP_SIZE]);
    for (tile, fragment) in fragments.iter().enumerate() {
        for (lane, value) in fragment.iter().enumerate() {
            for half in 0..2 {
                let (register, owner, shift) = place_in_rows(tile, lane, half, transposed);
                rows[register][owner] |= HALF.truncate(value >> (half * 16)) << shift;
            }
        }
    }
}
