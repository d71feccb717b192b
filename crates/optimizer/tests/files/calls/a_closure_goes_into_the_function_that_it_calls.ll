; passes: inline
; run: 20 0 => 14
define internal i32 @closure(i32 %n) {
  %half = lshr i32 %n, 1
  %r = call i32 @depth(i32 %half)
  ret i32 %r
}
define internal i32 @depth(i32 %n) {
entry:
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %below = call i32 @closure(i32 %n)
  %r = sub i32 %n, %below
  ret i32 %r
done:
  ret i32 0
}
define ptx_kernel void @k(ptr %m, i32 %x, i32 %y) {
  %r = call i32 @depth(i32 %x)
  store i32 %r, ptr %m
  ret void
}
