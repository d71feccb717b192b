//! Compiling and running small pieces of IR.

use ptxc::{Compiled, Input, OptLevel, Options};
use ptxc_simulator::{Launch, Simulator};

pub const LEVELS: [OptLevel; 2] = [OptLevel::O0, OptLevel::O3];

pub fn options(sm: &str) -> Options {
    Options::new(sm.parse().unwrap()).with_libdevice_path(ptxc_test_support::libdevice())
}

#[track_caller]
pub fn compile(ir: &str, options: &Options) -> Compiled {
    ptxc::compile([Input::new("test.ll", ir)], options).unwrap_or_else(|error| panic!("{error}"))
}

/// The PTX, once ptxas has accepted it.
#[track_caller]
pub fn assembled(ir: &str, options: &Options) -> String {
    let ptx = compile(ir, options).into_ptx();
    ptxc_test_support::assemble_relocatable(&ptx).unwrap_or_else(|log| panic!("{log}\n{ptx}"));
    ptx
}

/// The cubin that ptxas makes.
#[track_caller]
pub fn cubin(ptx: &str) -> Vec<u8> {
    ptxc_test_support::cubin(ptx, &[]).unwrap_or_else(|log| panic!("{log}\n{ptx}")).0
}

/// The machine code for sm_70 or later, as 128-bit instructions. The low nine bits are the opcode.
#[track_caller]
pub fn machine_code(ptx: &str) -> Vec<u128> {
    let elf = cubin(ptx);
    let number = |at: usize| u64::from_le_bytes(elf[at..at + 8].try_into().unwrap()) as usize;
    let headers = (0..number(0x3c) & 0xffff).map(|index| number(0x28) + 64 * index);
    let executable = headers.filter(|header| number(header + 8) & 4 != 0);
    let code = executable
        .flat_map(|header| elf[number(header + 24)..][..number(header + 32)].as_chunks().0);
    code.map(|&bytes| u128::from_le_bytes(bytes)).collect()
}

/// Runs the kernel `k` on one block, with a pointer to `memory`, and returns that memory afterwards.
#[track_caller]
pub fn run(ptx: &str, threads: u32, memory: &[u8]) -> Vec<u8> {
    let mut simulator = Simulator::new(ptx).unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    let address = simulator.allocate(memory).unwrap();
    let launch = Launch::new("k").with_block([threads, 1, 1]).with_argument(address);
    simulator.launch(&launch).unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    simulator.read(address, memory.len()).unwrap()
}

/// A kernel that runs `code`, which makes `%r` of type `result` from `%a`, `%b` and `%c` of type `ty`.
pub fn pointwise(ty: &str, result: &str, code: &str) -> String {
    format!(
        "define ptx_kernel void @k(ptr %rows) {{
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %pa = getelementptr [3 x i128], ptr %rows, i32 %thread
           %pb = getelementptr i8, ptr %pa, i32 16
           %pc = getelementptr i8, ptr %pa, i32 32
           %a = load {ty}, ptr %pa, align 16
           %b = load {ty}, ptr %pb, align 16
           %c = load {ty}, ptr %pc, align 16
           {code}
           store i128 0, ptr %pa, align 16
           store {result} %r, ptr %pa, align 16
           ret void
         }}"
    )
}

/// The bits of `%r` for each row of operands, from the PTX of a [`pointwise`] kernel.
#[track_caller]
pub fn evaluate(ptx: &str, rows: &[[u128; 3]]) -> Vec<u128> {
    let evaluate_block = |rows: &[[u128; 3]]| {
        let memory: Vec<u8> =
            rows.iter().flatten().flat_map(|number| number.to_le_bytes()).collect();
        let after = run(ptx, rows.len() as u32, &memory);
        after
            .chunks(48)
            .map(|row| u128::from_le_bytes(row[..16].try_into().unwrap()))
            .collect::<Vec<_>>()
    };
    rows.chunks(1024).flat_map(evaluate_block).collect()
}

/// An endless, repeatable stream of well-mixed numbers.
pub fn noise() -> impl Iterator<Item = u128> {
    let step = |state: &u128| {
        Some(state.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1))
    };
    std::iter::successors(Some(7), step).skip(2).map(|state| state ^ state >> 64)
}
