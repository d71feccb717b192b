; passes: tail-calls
; run: 1 0 => 1
; run: 10 0 => 55
define i32 @fibonacci(i32 %n) {
entry:
  %is_small = icmp slt i32 %n, 2
  br i1 %is_small, label %done, label %again
again:
  %one = add i32 %n, -1
  %two = add i32 %n, -2
  %a = call i32 @fibonacci(i32 %one)
  %b = call i32 @fibonacci(i32 %two)
  %sum = add nsw i32 %a, %b
  ret i32 %sum
done:
  ret i32 %n
}
define ptx_kernel void @k(ptr %m, i32 %x, i32 %y) {
  %r = call i32 @fibonacci(i32 %x)
  store i32 %r, ptr %m
  ret void
}
