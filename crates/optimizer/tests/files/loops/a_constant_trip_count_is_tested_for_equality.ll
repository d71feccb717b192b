; passes: counters, dead-code
; run: => 665
define ptx_kernel void @k(ptr %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [2, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %t = add i32 %s, %i
  %next = add i32 %i, 7
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
