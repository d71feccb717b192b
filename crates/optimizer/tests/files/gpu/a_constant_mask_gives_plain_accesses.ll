; passes: constant-masks, simplify, addresses, vectorize, dead-code
; run: => 8 1 -3 11
define ptx_kernel void @k(ptr %m) {
  %from = getelementptr i32, ptr %m, i32 8
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 16 %from, <4 x i1> <i1 true, i1 true, i1 false, i1 true>, <4 x i32> <i32 -1, i32 -2, i32 -3, i32 -4>)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 16 %m, <4 x i1> <i1 true, i1 false, i1 true, i1 true>)
  ret void
}
