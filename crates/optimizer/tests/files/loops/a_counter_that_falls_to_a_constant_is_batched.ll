; passes: unroll-at-run-time, tidy-blocks, simplify, dead-code
; run: 1 => 1
; run: 3 => 3
; run: 4 => 7
; run: 9 => 42
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [%n, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %t = add i32 %s, %i
  %next = add i32 %i, -1
  %is_short = icmp ult i32 %next, 3
  br i1 %is_short, label %done, label %loop, !llvm.loop !0
done:
  store i32 %t, ptr %m
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}
