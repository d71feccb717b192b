; passes: align-variables, simplify
@count = internal addrspace(3) global i32 undef, align 4
@tile = internal addrspace(3) global [12284 x i32] undef, align 4
@ends = internal addrspace(3) global [3 x i32] undef, align 4
@other = internal addrspace(3) global [1024 x i32] undef, align 4
define ptx_kernel void @full(i32 %i) {
  store i32 %i, ptr addrspace(3) @count
  store i32 %i, ptr addrspace(3) @tile
  store i32 %i, ptr addrspace(3) @ends
  ret void
}
define ptx_kernel void @roomy(i32 %i) {
  store i32 %i, ptr addrspace(3) @other
  ret void
}
