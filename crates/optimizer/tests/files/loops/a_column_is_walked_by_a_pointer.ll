; passes: step-pointers, dead-code
; run: 1 10 3 => 3
; run: 5 10 3 => 115
; run: 4 -7 100 => 358
define ptx_kernel void @k(ptr %m, i32 %n, i32 %width, i32 %column) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %row = mul nsw i32 %i, %width
  %x = add nsw i32 %row, %column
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
