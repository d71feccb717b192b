; passes: dead-ends
; run: 3 => 3
define ptx_kernel void @k(ptr %m, i32 %x) {
entry:
  %is_low = icmp slt i32 %x, 0
  br i1 %is_low, label %panic, label %second
second:
  %is_high = icmp sgt i32 %x, 9
  br i1 %is_high, label %panic, label %fine
panic:
  %code = phi i32 [1, %entry], [2, %second]
  store i32 %code, ptr %m
  call void @llvm.trap()
  unreachable
fine:
  store i32 %x, ptr %m
  ret void
}
