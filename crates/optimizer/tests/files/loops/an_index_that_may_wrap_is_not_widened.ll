; passes: step-pointers, dead-code
; run: 3 5 => 30
; run: 3 -2147483647 => 6
define ptx_kernel void @k(ptr %m, i32 %n, i32 %width) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %row = mul i32 %i, %width
  %x = shl i32 %row, 1
  %p = getelementptr inbounds i32, ptr %m, i32 %x
  %v = load i32, ptr %p
  %t = add i32 %s, %v
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
