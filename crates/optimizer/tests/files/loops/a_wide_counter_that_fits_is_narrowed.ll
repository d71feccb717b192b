; passes: counters, simplify, dead-code
; run: 10 => 45
define ptx_kernel void @k(ptr %m, i32 %count) {
entry:
  %low = and i32 %count, 1023
  %n = zext i32 %low to i64
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %p = getelementptr inbounds i32, ptr %m, i64 %i
  %v = load i32, ptr %p
  %t = add i32 %s, %v
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
