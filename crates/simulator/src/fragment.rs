//! How a matrix is spread over a warp's registers, and the product of such matrices.

use crate::float::{Format, Rounding};
use crate::program::{Lanes, WARP_SIZE};
use crate::types::Type;

#[derive(Clone, Copy, PartialEq)]
pub enum Matrix {
    A,
    B,
    Accumulator,
}

/// The sizes of a product: A is m by k, B is k by n.
#[derive(Clone, Copy)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl Shape {
    /// Reads a modifier such as `m16n8k16`.
    pub fn parse(word: &str) -> Option<Self> {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        let size = |text: &str| text.parse().ok().filter(|size| (4..=256).contains(size));
        Some(Self { m: size(m)?, n: size(n)?, k: size(k)? })
    }

    /// Whether one warp's instructions have shapes like it.
    pub fn suits_a_warp(self) -> bool {
        [self.m, self.n, self.k].iter().all(|size| size.is_power_of_two() && *size <= 64)
    }
}

#[derive(Clone, Copy)]
pub struct Fragment {
    matrix: Matrix,
    pub element: Type,
    pub rows: usize,
    pub columns: usize,
    /// How many elements each lane holds.
    length: usize,
    /// Whether the layout is `wmma`'s, which the ISA leaves open, or `mma`'s.
    opaque: bool,
}

impl Fragment {
    /// Returns none if the matrix does not fill whole registers.
    pub fn new(matrix: Matrix, shape: Shape, element: Type, opaque: bool) -> Option<Self> {
        let (rows, columns) = match matrix {
            Matrix::A => (shape.m, shape.k),
            Matrix::B => (shape.k, shape.n),
            Matrix::Accumulator => (shape.m, shape.n),
        };
        // `wmma` gives half-precision factors eight registers in every shape, with repeats.
        let repeats =
            opaque && matrix != Matrix::Accumulator && element.format() == Some(Format::F16);
        let length = if repeats { 16 } else { rows * columns / WARP_SIZE };
        let fragment = Self { matrix, element, rows, columns, length, opaque };
        (length > 0 && length.is_multiple_of(fragment.per_register())).then_some(fragment)
    }

    pub fn register_type(self) -> Type {
        if self.element.bits() == 64 { Type::B64 } else { Type::B32 }
    }

    pub fn per_register(self) -> usize {
        (self.register_type().bits() / self.element.bits()) as usize
    }

    pub fn registers(self) -> usize {
        self.length / self.per_register()
    }

    /// The row and column of a lane's `index`th element.
    pub fn position(self, lane: usize, index: usize) -> (usize, usize) {
        if self.opaque {
            let element = (lane * self.length + index) % (self.rows * self.columns);
            return (element / self.columns, element % self.columns);
        }
        let (group, member, packed) = (lane / 4, lane % 4, self.per_register());
        let (register, row_blocks) = (index / packed, self.rows / 8);
        let along_k = |block: usize| (block * 4 + member) * packed + index % packed;
        match self.matrix {
            Matrix::A => (group + 8 * (register % row_blocks), along_k(register / row_blocks)),
            Matrix::B => (along_k(register), group),
            Matrix::Accumulator => {
                let (pair, column) = (index / 2, 2 * member + index % 2);
                (group + 8 * (pair % row_blocks), 8 * (pair / row_blocks) + column)
            }
        }
    }

    /// Visits each element's register, lane, bit offset and index in the row-major matrix.
    fn for_each_element(self, mut visit: impl FnMut(usize, usize, usize, usize)) {
        let packed = self.per_register();
        for index in 0..self.length {
            let shift = index % packed * self.element.bits() as usize;
            let flat = |lane| {
                let (row, column) = self.position(lane, index);
                row * self.columns + column
            };
            let register = index / packed;
            if self.opaque {
                (0..WARP_SIZE).for_each(|lane| visit(register, lane, shift, flat(lane)));
                continue;
            }
            // The position is linear in the lane's group of four, and in its place in the group.
            let (first, per_member, per_group) = (flat(0), flat(1) - flat(0), flat(4) - flat(0));
            for lane in 0..WARP_SIZE {
                visit(register, lane, shift, first + lane / 4 * per_group + lane % 4 * per_member);
            }
        }
    }

    /// The number in the low bits.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self.element.format() {
            Some(format) => format.decode(bits),
            None => f64::from(self.element.integer(bits) as i32),
        }
    }

    /// Returns the matrix, row by row.
    pub fn gather(self, registers: &[Lanes]) -> Vec<f64> {
        let mut matrix = vec![0.0; self.rows * self.columns];
        self.for_each_element(|register, lane, shift, index| {
            matrix[index] = self.value(registers[register][lane] >> shift);
        });
        matrix
    }

    fn scatter(self, matrix: &[f64], registers: &mut [Lanes], encode: impl Fn(f64) -> u64) {
        registers.fill([0; WARP_SIZE]);
        self.for_each_element(|register, lane, shift, index| {
            registers[register][lane] |= self.element.truncate(encode(matrix[index])) << shift;
        });
    }
}

/// D = A * B + C. Sums are formed in `f64`, which is exact for integers, and rounded once.
#[derive(Clone, Copy)]
pub struct MultiplyAdd {
    pub d: Fragment,
    pub a: Fragment,
    pub b: Fragment,
    pub c: Fragment,
    pub rounding: Rounding,
    pub saturates: bool,
}

impl MultiplyAdd {
    pub fn run(self, inputs: &[Lanes], outputs: &mut [Lanes]) {
        let (a, rest) = inputs.split_at(self.a.registers());
        let (b, c) = rest.split_at(self.b.registers());
        self.accumulate(&self.a.gather(a), &self.b.gather(b), self.c.gather(c), outputs);
    }

    pub fn accumulate(self, a: &[f64], b: &[f64], mut sums: Vec<f64>, outputs: &mut [Lanes]) {
        let is_double = self.d.element.bits() == 64;
        let fused =
            |a, b, c| f64::from_bits(Format::F64.fused_multiply_add(a, b, c, self.rounding));
        for (a_row, sums) in a.chunks(self.a.columns).zip(sums.chunks_mut(self.c.columns)) {
            for (&a, b_row) in a_row.iter().zip(b.chunks(self.b.columns)) {
                for (sum, &b) in sums.iter_mut().zip(b_row) {
                    *sum = if is_double { fused(a, b, *sum) } else { a * b + *sum };
                }
            }
        }
        self.d.scatter(&sums, outputs, |sum| match self.d.element.format() {
            Some(format) => format.encode(sum, self.rounding),
            None if self.saturates => self.d.element.saturate(sum as i128),
            None => sum as i64 as u64,
        });
    }
}
