; passes: tail-calls
; run: 3 0 => 1
define i32 @chain(ptr %outer, i32 %n) {
entry:
  %own = alloca i32
  store i32 %n, ptr %own
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %less = add i32 %n, -1
  %r = call i32 @chain(ptr %own, i32 %less)
  ret i32 %r
done:
  %above = load i32, ptr %outer
  ret i32 %above
}
define ptx_kernel void @k(ptr %m, i32 %x, i32 %y) {
  %r = call i32 @chain(ptr %m, i32 %x)
  store i32 %r, ptr %m
  ret void
}
