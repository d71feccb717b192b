//! What a compilation says of its kernels.

use ptxc::Sm;

use crate::support::{compile, cubin, options};

/// The offsets in the cubin's `EIATTR_KPARAM_INFO` records, of which large kernels have a second form.
fn offsets_in(cubin: &[u8]) -> Vec<u64> {
    let number = |bytes: &[u8]| u16::from_le_bytes([bytes[0], bytes[1]]);
    let records =
        cubin.windows(12).filter(|bytes| matches!(bytes, [4, 0x17 | 0x45, 12, 0, 0, 0, 0, 0, ..]));
    let mut entries: Vec<_> =
        records.map(|record| (number(&record[8..]), number(&record[10..]))).collect();
    entries.sort_unstable();
    entries.dedup();
    entries.into_iter().map(|(_, offset)| offset.into()).collect()
}

#[test]
fn parameter_offsets_are_the_cubins() {
    for sm in Sm::known().filter(|sm| sm.to_string().ends_with(char::is_numeric)) {
        for bytes in [4, 5000].into_iter().filter(|&bytes| bytes < 4096 || sm.number() >= 70) {
            let ir = format!(
                "define ptx_kernel void @k(ptr byval([32 x i8]) align 32 %a, i8 %b,
                   ptr byval([128 x i8]) align 64 %c, ptr byval([128 x i8]) align 128 %d,
                   ptr byval([{bytes} x i8]) %e, i64 %f) {{ ret void }}"
            );
            let compiled = compile(&ir, &options(&sm.to_string()));
            let reported: Vec<_> =
                compiled.kernels()[0].parameters().iter().map(|p| p.offset()).collect();
            assert_eq!(reported, offsets_in(&cubin(compiled.ptx())), "{sm}, {bytes} bytes");
        }
    }
}

#[test]
fn a_stack_is_unbounded_behind_recursion_or_a_run_time_size() {
    let ir = "@table = global ptr @odd
        define void @even(ptr %p) noinline { call void @odd(ptr %p) store volatile i8 0, ptr %p ret void }
        define void @odd(ptr %p) noinline { call void @even(ptr %p) store volatile i8 1, ptr %p ret void }
        define void @leaf(ptr %p) noinline { store volatile i8 2, ptr %p ret void }
        define void @grow(i32 %n) noinline { %a = alloca i8, i32 %n store volatile i8 3, ptr %a ret void }
        define ptx_kernel void @recursive(ptr %p) { call void @even(ptr %p) ret void }
        define ptx_kernel void @plain(ptr %p) { call void @leaf(ptr %p) call void @leaf(ptr %p) ret void }
        define ptx_kernel void @indirect(ptr %p) { call void %p(ptr %p) ret void }
        define ptx_kernel void @growing(i32 %n) { call void @grow(i32 %n) ret void }";
    let compiled = compile(ir, &options("sm_80"));
    let bounded = compiled.kernels().iter().filter(|kernel| kernel.has_bounded_stack());
    assert_eq!(bounded.map(|kernel| kernel.name()).collect::<Vec<_>>(), ["plain"]);
}

#[test]
fn a_large_variable_without_an_alignment_gets_sixteen() {
    let ir =
        "@large = global [17 x i8] zeroinitializer\n @small = global [16 x i8] zeroinitializer";
    let ptx = compile(ir, &options("sm_80")).into_ptx();
    assert!(ptx.contains(".align 16 .b8 large") && ptx.contains(".align 1 .b8 small"), "{ptx}");
}
