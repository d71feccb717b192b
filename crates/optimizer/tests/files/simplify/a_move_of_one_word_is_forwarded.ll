; passes: simplify, dead-code
; run: 2 => 2 1 0
define ptx_kernel void @k(ptr %m, i32 %i) {
  %p = getelementptr i32, ptr %m, i32 %i
  %first = load i32, ptr %m
  %second = load i32, ptr %p
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %m, ptr align 4 %p, i64 4, i1 false)
  store i32 %first, ptr %p
  ret void
}
