; passes: sink
; run: 5 2 => 0 10
define ptx_kernel void @k(ptr %m, i32 %n, i32 %slot) {
entry:
  %index = xor i32 %slot, 3
  %out = getelementptr i32, ptr %m, i32 %index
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
  store i32 %t, ptr %out
  ret void
}
