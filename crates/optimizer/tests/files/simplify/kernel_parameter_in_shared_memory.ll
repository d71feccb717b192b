; passes: simplify
; The second store may overwrite the first.

define ptx_kernel void @k(ptr %out, ptr addrspace(3) %scratch, i32 %row, i32 %column) {
  store i32 1, ptr addrspace(3) %scratch
  %generic = addrspacecast ptr addrspace(3) %scratch to ptr
  %cell = getelementptr inbounds [4 x i32], ptr %generic, i32 %row, i32 %column
  store i32 2, ptr %cell
  %v = load i32, ptr addrspace(3) %scratch
  store i32 %v, ptr %out
  ret void
}
