; passes: counters, simplify, dead-code
; run: -2147483645 => 3
define ptx_kernel void @k(ptr %m, i32 %count) {
entry:
  %n = zext i32 %count to i64
  br label %loop
loop:
  %i = phi i64 [2147483646, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %high = lshr i64 %i, 31
  %v = trunc i64 %high to i32
  %t = add i32 %s, %v
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
