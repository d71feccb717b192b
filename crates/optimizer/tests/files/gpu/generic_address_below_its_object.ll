; target: sm_90
; run: 3 => 7
; No cast sees the address below the tile, which is computed in both forms.
target datalayout = "e-p3:32:32-i64:64-n16:32:64"
@tile = internal addrspace(3) global [32 x i32] undef, align 4
define void @put(ptr %base, i32 %n) noinline {
  %cell = getelementptr i32, ptr %base, i32 %n
  store i32 7, ptr %cell
  ret void
}
define ptx_kernel void @k(ptr %out, i32 %first) {
  %back = sub i32 0, %first
  %base = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %back
  call void @put(ptr %base, i32 %first)
  %own = getelementptr i32, ptr %base, i32 %first
  %v = load i32, ptr %own
  store i32 %v, ptr %out
  ret void
}
