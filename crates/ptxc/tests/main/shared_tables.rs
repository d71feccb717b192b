//! Constant tables of shared addresses, which PTX cannot initialise.

use ptxc::Input;

use crate::support::{LEVELS, assembled, options, run};

/// `read` makes `%cell` from the entry `%which`. Then each cell gets its thread's number.
fn module(layout: &str, read: &str) -> String {
    format!(
        "target datalayout = \"{layout}\"
         @a = internal addrspace(3) global i32 undef
         @b = internal addrspace(3) global [2 x i32] undef
         @table = private constant [3 x {{ i32, ptr }}] [
           {{ i32, ptr }} {{ i32 10, ptr addrspacecast (ptr addrspace(3) @a to ptr) }},
           {{ i32, ptr }} {{ i32 20, ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @b to ptr), i32 1) }},
           {{ i32, ptr }} {{ i32 30, ptr addrspacecast (ptr addrspace(3) @b to ptr) }} ]
         define ptx_kernel void @k(ptr %out) {{
           %which = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %entry = getelementptr {{ i32, ptr }}, ptr @table, i32 %which
           {read}
           %number = load i32, ptr %entry
           store i32 %number, ptr %cell
           call void @llvm.nvvm.barrier0()
           %x = load i32, ptr addrspace(3) @a
           %y = load i64, ptr addrspace(3) @b, align 4
           store i64 %y, ptr %out
           %last = getelementptr i32, ptr %out, i32 2
           store i32 %x, ptr %last
           ret void
         }}"
    )
}

#[test]
fn loads_and_copies_find_the_addresses() {
    let loaded = "%field = getelementptr i8, ptr %entry, i32 8\n %cell = load ptr, ptr %field";
    let copied = "%copy = alloca [3 x { i32, ptr }]
        call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 48, i1 false)
        %field = getelementptr { i32, ptr }, ptr %copy, i32 %which, i32 1
        %cell = load ptr, ptr %field";
    for (layout, read) in [("e", loaded), ("e-p3:32:32", loaded), ("e", copied)] {
        for level in LEVELS {
            let ptx = assembled(&module(layout, read), &options("sm_80").with_opt_level(level));
            assert_eq!(run(&ptx, 3, &[0; 12]), [30u32, 20, 10].map(u32::to_le_bytes).concat());
        }
    }
}

#[test]
fn a_table_whose_address_escapes_is_refused() {
    let ir =
        module("e", "store volatile ptr %entry, ptr %out\n %cell = load volatile ptr, ptr %out");
    let error = ptxc::compile([Input::new("test.ll", &ir)], &options("sm_80")).unwrap_err();
    assert!(error.to_string().contains("table"), "{error}");
}
