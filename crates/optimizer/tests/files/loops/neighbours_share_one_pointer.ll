; passes: step-pointers, dead-code
; run: 4 9 => 1188
define ptx_kernel void @k(ptr %m, i32 %n, i32 %width) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %x = mul nsw i32 %i, %width
  %y = add nsw i32 %x, 1
  %p = getelementptr inbounds i32, ptr %m, i32 %x
  %q = getelementptr inbounds i32, ptr %m, i32 %y
  %v = load i32, ptr %p
  %w = load i32, ptr %q
  %both = mul i32 %v, %w
  %t = add i32 %s, %both
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
