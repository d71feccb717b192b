; passes: unroll-at-run-time, tidy-blocks, dead-code
; run: -5 => 0
; run: 1 => 0
; run: 2 => 1
; run: 3 => 3
; run: 4 => 6
; run: 5 => 10
; run: 7 => 21
; run: 8 => 28
; run: 23 => 253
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
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
