; passes: counters, simplify, dead-code
; run: 4 => 14
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %j = phi i32 [0, %entry], [%later, %loop]
  %later = add i32 %j, 1
  %square = mul i32 %i, %j
  %t = add i32 %s, %square
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
