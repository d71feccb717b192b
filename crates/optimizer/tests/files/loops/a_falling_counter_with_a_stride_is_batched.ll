; passes: unroll-at-run-time, tidy-blocks, dead-code
; run: 9 20 => 9
; run: 9 6 => 15
; run: 40 0 => 287
; run: 40 1 => 287
; run: 40 2 => 286
define ptx_kernel void @k(ptr %m, i32 %first, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [%first, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %p = getelementptr inbounds i32, ptr %m, i32 %i
  %v = load i32, ptr %p
  %t = add i32 %s, %v
  %next = add nsw i32 %i, -3
  %more = icmp sge i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
