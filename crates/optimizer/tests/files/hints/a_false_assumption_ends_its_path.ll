; passes: simplify, dead-code, tidy-blocks
; run: 4 => 4
define ptx_kernel void @k(ptr %m, i32 %x) {
entry:
  %is_negative = icmp slt i32 %x, 0
  br i1 %is_negative, label %never, label %join
never:
  call void @llvm.assume(i1 false)
  store i32 1, ptr %m
  br label %join
join:
  %v = phi i32 [%x, %entry], [0, %never]
  store i32 %v, ptr %m
  ret void
}
