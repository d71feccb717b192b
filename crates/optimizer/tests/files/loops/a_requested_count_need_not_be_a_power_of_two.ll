; passes: unroll-at-run-time, tidy-blocks, dead-code
; run: 1 => 0
; run: 2 => 1
; run: 3 => 3
; run: 4 => 6
; run: 5 => 10
; run: 6 => 15
; run: 20 => 190
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %p = getelementptr inbounds i32, ptr %m, i32 %i
  %v = load i32, ptr %p
  %t = add i32 %s, %v
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  store i32 %t, ptr %m
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 3}
