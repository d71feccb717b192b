; run: 4 => 4 3
; Each call swaps the roles of the two words, so each must see what the one before has stored.
define internal void @step(ptr noalias %to, ptr noalias %from) {
  %v = load i32, ptr %from
  %w = add i32 %v, 1
  store i32 %w, ptr %to
  ret void
}
define ptx_kernel void @k(ptr %data, i32 %n) {
entry:
  %second = getelementptr i32, ptr %data, i32 1
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %from = phi ptr [%data, %entry], [%to, %loop]
  %to = phi ptr [%second, %entry], [%from, %loop]
  call void @step(ptr %to, ptr %from)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}
