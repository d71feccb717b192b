//! Three of XLA's modules, written through the builder: a fusion, a reduction and a transpose. Each
//! gives its fixture's results, with machine code no longer than that from the fixture's text.

use std::fs;

use ptxc::builder::BinaryOp::{self, Add, And, FAdd, FDiv, FMul, FSub, LShr, Mul, UDiv, URem};
use ptxc::builder::{
    Access, CastOp, Flag, Function, FunctionBuilder, IntCondition, ModuleBuilder, Type, Value,
};
use ptxc::{Input, KernelMetadata, PtxVersion};
use ptxc_simulator::{Case, Options, Simulator};

use crate::support::{machine_code, options};

fn check(name: &str, module: ModuleBuilder) {
    let folder = ptxc_test_support::fixtures().join("xla").join(name);
    let (case, text) = (Case::load(&folder).unwrap(), fs::read(folder.join("raw.ll")).unwrap());
    let version: PtxVersion = case.ptx_version().parse().unwrap();
    let options = options(case.target()).with_ptx_version(version);
    let module = module.finish().unwrap_or_else(|error| panic!("{error}"));
    let [built, read] = [module.as_input(), Input::new("raw.ll", &text)]
        .map(|input| ptxc::compile([input], &options).unwrap().into_ptx());

    let watched = Options::default().with_race_detection(true);
    let report = case.run(&mut Simulator::with_options(&built, &watched).unwrap()).unwrap();
    assert!(report.passed(), "{report}");
    const NOP: u128 = 0x118;
    let length = |ptx| machine_code(ptx).into_iter().filter(|word| word & 0x1ff != NOP).count();
    let accesses = |ptx: &str| {
        let words = ptx
            .split_whitespace()
            .filter(|word| word.contains(".global") || word.contains(".shared."));
        words.map(str::to_owned).collect::<Vec<_>>()
    };
    println!("{name}: {} instructions, and {} from text", length(&built), length(&read));
    assert!(length(&built) <= length(&read), "{built}\n{read}");
    assert_eq!(accesses(&built), accesses(&read));
}

/// A buffer's alignment and size.
type Buffer = (u64, u64);

struct Kernel<'a> {
    f: FunctionBuilder<'a>,
    threads: u32,
}

impl<'a> Kernel<'a> {
    fn new<const N: usize>(
        module: &'a mut ModuleBuilder,
        name: &str,
        threads: u32,
        buffers: [Buffer; N],
    ) -> (Self, [Value; N]) {
        let metadata = KernelMetadata::new().with_reqntid(threads);
        let kernel = module.declare_kernel(name, &[Type::POINTER; N], metadata);
        let mut f = module.define(kernel);
        let parameters = std::array::from_fn(|index| {
            let (parameter, (align, size)) = (f.parameter(index), buffers[index]);
            f.mark(parameter, Flag::NoAlias);
            f.set_alignment(parameter, align);
            f.set_dereferenceable(parameter, size);
            parameter
        });
        (Self { f, threads }, parameters)
    }

    fn index(&mut self, register: &str, count: u32) -> Value {
        let name = format!("llvm.nvvm.read.ptx.sreg.{register}.x");
        let index = self.f.intrinsic(&name, Type::I32, &[]);
        self.f.set_range(index, 0..=u64::from(count) - 1);
        index
    }

    fn thread(&mut self) -> Value {
        self.index("tid", self.threads)
    }

    fn with(&mut self, left: Value, op: BinaryOp, right: i128) -> Value {
        let right = self.f.int(Type::I32, right);
        self.f.binary(op, left, right)
    }

    /// The sum of each value times its factor.
    fn linear(&mut self, terms: &[(Value, i128)]) -> Value {
        let terms: Vec<_> =
            terms.iter().map(|&(value, factor)| self.with(value, Mul, factor)).collect();
        terms.into_iter().reduce(|a, b| self.f.binary(Add, a, b)).unwrap()
    }

    fn compare(&mut self, value: Value, condition: IntCondition, constant: i128) -> Value {
        let constant = self.f.int(Type::I32, constant);
        self.f.icmp(condition, value, constant)
    }

    /// Reads one or more elements of an input.
    fn read(&mut self, element: Type, lanes: u32, buffer: Value, index: Value) -> Value {
        let address = self.f.element(element, buffer, index);
        let access = Access::new().invariant();
        if lanes == 1 {
            return self.f.load_with(element, address, &access);
        }
        self.f.load_with(element.vector(lanes).unwrap(), address, &access.aligned(4))
    }

    fn write(&mut self, buffer: Value, index: Value, value: Value) {
        let address = self.f.element(self.f.type_of(value), buffer, index);
        self.f.store(address, value);
    }

    fn when(&mut self, condition: Value, code: impl FnOnce(&mut Self)) {
        let [then, after] = [(); 2].map(|()| self.f.block());
        self.f.branch(condition, then, after);
        self.f.switch_to(then);
        code(self);
        self.f.jump(after);
        self.f.switch_to(after);
    }

    fn finish(mut self) {
        self.f.ret(None);
    }
}

#[test]
fn a_fusion_that_dequantises() {
    let mut module = ModuleBuilder::new("fusion");
    let buffers = [(16, 64), (16, 4096), (256, 16384)];
    let (mut k, [scales, weights, out]) =
        Kernel::new(&mut module, "loop_multiply_fusion", 128, buffers);
    k.f.intrinsic("llvm.nvvm.griddepcontrol.wait", Type::VOID, &[]);
    let (block, thread) = (k.index("ctaid", 16), k.thread());
    let half = k.with(thread, UDiv, 64);
    let row = k.linear(&[(block, 2), (half, 1)]);
    let scale = k.read(Type::BF16, 1, scales, row);
    let first = k.linear(&[(thread, 4), (block, 512)]);
    let byte = k.with(first, LShr, 1);
    let (address, nibbles) =
        (k.f.element(Type::I8, weights, byte), Type::int(4).unwrap().vector(4).unwrap());
    let packed = k.f.load_with(nibbles, address, &Access::new().aligned(1).invariant());
    let mut results = k.f.poison(Type::BF16.vector(4).unwrap());
    for lane in 0..4 {
        let lane = k.f.int(Type::I32, lane);
        let weight = k.f.extract_lane(packed, lane);
        let weight = k.f.cast(CastOp::SiToFp, weight, Type::BF16);
        let product = k.f.binary(FMul, weight, scale);
        results = k.f.insert_lane(results, lane, product);
    }
    let address = k.f.element(Type::BF16, out, first);
    k.f.store_with(address, results, &Access::new().aligned(2));
    k.finish();
    check("int4-dequant", module);
}

fn reducer(
    module: &mut ModuleBuilder,
    name: &str,
    combine: impl FnOnce(&mut FunctionBuilder, Value, Value) -> Value,
) -> Function {
    let function = module.declare_internal_function(name, &[Type::F32], &[Type::F32; 2]);
    let mut f = module.define(function);
    let [a, b] = [0, 1].map(|index| f.parameter(index));
    let result = combine(&mut f, a, b);
    f.ret(Some(result));
    function
}

impl Kernel<'_> {
    /// Each warp reduces the images of a row's 128 numbers.
    fn reduce_rows(
        mut self,
        [thread, matrix, out]: [Value; 3],
        (reducer, start): (Function, f64),
        image: impl Fn(&mut FunctionBuilder, Value) -> Value,
    ) {
        let (lane, row) = (self.with(thread, URem, 32), self.with(thread, UDiv, 32));
        let first = self.linear(&[(lane, 2), (row, 128)]);
        let mut total = self.f.float(Type::F32, start);
        for offset in [0, 64] {
            let index = self.with(first, Add, offset);
            let pair = self.read(Type::F32, 2, matrix, index);
            for half in 0..2 {
                let half = self.f.int(Type::I32, half);
                let number = self.f.extract_lane(pair, half);
                let number = image(&mut self.f, number);
                total = self.f.call(reducer, &[total, number]);
            }
        }
        for distance in [16, 8, 4, 2, 1] {
            let [all, distance, last] = [-1, distance, 31].map(|n| self.f.int(Type::I32, n));
            let arguments = [all, total, distance, last];
            let other = self.f.intrinsic("llvm.nvvm.shfl.sync.down.f32", Type::F32, &arguments);
            total = self.f.call(reducer, &[total, other]);
        }
        let is_first = self.compare(lane, IntCondition::Eq, 0);
        self.when(is_first, |k| k.write(out, row, total));
        self.finish();
    }
}

#[test]
fn the_reductions_of_a_softmax() {
    const MATRIX: Buffer = (16, 4096);
    const COLUMN: Buffer = (256, 32);
    let mut module = ModuleBuilder::new("reduction");
    let exp = module.declare_function("__nv_expf", Type::F32, &[Type::F32]);
    let weight = |f: &mut FunctionBuilder, number, peak| {
        let difference = f.binary(FSub, number, peak);
        f.call(exp, &[difference])
    };
    let max =
        reducer(&mut module, "max", |f, a, b| f.intrinsic("llvm.maximum", Type::F32, &[a, b]));
    let sum = reducer(&mut module, "sum", |f, a, b| {
        let sum = f.binary(FAdd, a, b);
        f.mark(sum, Flag::NoSignedZeros);
        sum
    });

    let (mut k, [x, peaks]) =
        Kernel::new(&mut module, "input_reduce_fusion_1", 256, [MATRIX, COLUMN]);
    let thread = k.thread();
    k.reduce_rows([thread, x, peaks], (max, f64::NEG_INFINITY), |_, number| number);

    let buffers = [MATRIX, COLUMN, COLUMN];
    let (mut k, [x, peaks, sums]) = Kernel::new(&mut module, "input_reduce_fusion", 256, buffers);
    let thread = k.thread();
    let row = k.with(thread, UDiv, 32);
    let peak = k.read(Type::F32, 1, peaks, row);
    k.reduce_rows([thread, x, sums], (sum, 0.0), |f, number| weight(f, number, peak));

    let buffers = [COLUMN, MATRIX, COLUMN, (256, 4096)];
    let (mut k, [sums, x, peaks, out]) =
        Kernel::new(&mut module, "loop_divide_fusion", 128, buffers);
    let (row, column) = (k.index("ctaid", 8), k.thread());
    let index = k.linear(&[(row, 128), (column, 1)]);
    let (number, peak) = (k.read(Type::F32, 1, x, index), k.read(Type::F32, 1, peaks, row));
    let (weight, total) = (weight(&mut k.f, number, peak), k.read(Type::F32, 1, sums, row));
    let share = k.f.binary(FDiv, weight, total);
    k.write(out, index, share);
    k.finish();
    check("softmax-f32", module);
}

/// Where one side of a transpose has its part of a tile.
struct Side {
    rows: i128,
    columns: i128,
    /// The tile's place, in tiles.
    tile_row: Value,
    tile_column: Value,
}

impl Kernel<'_> {
    /// Visits every fourth row of the tile, with the indices of the element in matrix and tile.
    fn visit(
        &mut self,
        side: Side,
        [warp, lane]: [Value; 2],
        tile_steps: [i128; 2],
        code: impl Fn(&mut Self, Value, Value),
    ) {
        let Side { rows, columns, tile_row, tile_column } = side;
        let column = self.linear(&[(tile_column, 32), (lane, 1)]);
        let has_column = self.compare(column, IntCondition::Sle, columns - 1);
        // As XLA does, the rows that even the last tile has share one test.
        let certain = rows % 32 / 4;
        let groups = std::iter::once(0..certain).chain((certain..8).map(|step| step..step + 1));
        for steps in groups {
            let mut is_inside = has_column;
            if steps.start > 0 {
                let row = self.linear(&[(tile_row, 32), (warp, 1)]);
                let row = self.with(row, Add, 4 * steps.start);
                let has_row = self.compare(row, IntCondition::Sle, rows - 1);
                is_inside = self.f.binary(And, has_row, has_column);
            }
            self.when(is_inside, |k| {
                let matrix = k.linear(&[
                    (tile_column, 32),
                    (warp, columns),
                    (tile_row, 32 * columns),
                    (lane, 1),
                ]);
                let tile = k.linear(&[(warp, tile_steps[0]), (lane, tile_steps[1])]);
                for step in steps {
                    let matrix = k.with(matrix, Add, 4 * step * columns);
                    let tile = k.with(tile, Add, 4 * step * tile_steps[0]);
                    code(k, matrix, tile);
                }
            });
        }
    }
}

#[test]
fn a_transpose_through_shared_memory() {
    let mut module = ModuleBuilder::new("transpose");
    let tile = module.declare_shared("tile", Some(33 * 32 * 4), 4);
    let (mut k, [x, out]) =
        Kernel::new(&mut module, "wrapped_transpose", 128, [(16, 12600), (256, 12600)]);
    k.f.intrinsic("llvm.nvvm.griddepcontrol.wait", Type::VOID, &[]);
    let (thread, block, tile) = (k.thread(), k.index("ctaid", 6), k.f.address_of(tile));
    let place = [UDiv, URem].map(|op| k.with(thread, op, 32));
    let [down, across] = [UDiv, URem].map(|op| k.with(block, op, 2));

    let input = Side { rows: 70, columns: 45, tile_row: down, tile_column: across };
    k.visit(input, place, [1, 33], |k, from, to| {
        let number = k.read(Type::F32, 1, x, from);
        k.write(tile, to, number);
    });
    let zero = k.f.int(Type::I32, 0);
    k.f.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", Type::VOID, &[zero]);
    let output = Side { rows: 45, columns: 70, tile_row: across, tile_column: down };
    k.visit(output, place, [33, 1], |k, to, from| {
        let address = k.f.element(Type::F32, tile, from);
        let number = k.f.load(Type::F32, address);
        k.write(out, to, number);
    });
    k.finish();
    check("transpose-f32", module);
}
