; target: sm_90
; run: 30 => 7
; The cast gets the whole address, not `tile - 4 * t`.
@tile = internal addrspace(3) global [32 x i32] undef, align 4
define void @put(ptr %cell) noinline optnone {
  store i32 7, ptr %cell
  ret void
}
define ptx_kernel void @k(ptr %out, i32 %t) {
  %mirror = sub nsw i32 31, %t
  %cell = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %mirror
  call void @put(ptr %cell)
  %v = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i32 1)
  store i32 %v, ptr %out
  ret void
}
