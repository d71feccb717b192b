; passes: tail-calls
; run: 12 0 => 12
; run: 84 120 => 12
define i32 @gcd(i32 %a, i32 %b) {
entry:
  %is_done = icmp eq i32 %b, 0
  br i1 %is_done, label %done, label %again
again:
  %rest = urem i32 %a, %b
  %r = call i32 @gcd(i32 %b, i32 %rest)
  br label %done
done:
  %result = phi i32 [%a, %entry], [%r, %again]
  ret i32 %result
}
define ptx_kernel void @k(ptr %m, i32 %x, i32 %y) {
  %r = call i32 @gcd(i32 %x, i32 %y)
  store i32 %r, ptr %m
  ret void
}
