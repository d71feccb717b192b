; run: 9 8 => 9
@cell = internal addrspace(3) global i32 undef
define ptx_kernel void @k(ptr %m, i32 %x, i32 %slot) {
  %far = getelementptr ptr, ptr %m, i32 8
  store ptr addrspacecast (ptr addrspace(3) @cell to ptr), ptr %far
  %again = getelementptr ptr, ptr %m, i32 %slot
  %p = load ptr, ptr %again
  store i32 %x, ptr %p
  %v = load i32, ptr addrspace(3) @cell
  store i32 %v, ptr %m
  store ptr null, ptr %far
  ret void
}
