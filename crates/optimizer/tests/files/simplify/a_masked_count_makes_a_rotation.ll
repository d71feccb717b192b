; passes: simplify, dead-code
; run: 19 0 => 19 19
; run: 19 4 => 805306369 304
; run: 19 36 => 805306369 304
define ptx_kernel void @k(ptr %m, i32 %x, i32 %n) {
  %count = and i32 %n, 31
  %negated = sub i32 0, %n
  %rest = and i32 %negated, 31
  %low = lshr i32 %x, %count
  %high = shl i32 %x, %rest
  %right = or i32 %low, %high
  store i32 %right, ptr %m
  %up = shl i32 %x, %count
  %down = lshr i32 %x, %rest
  %left = or i32 %up, %down
  %p = getelementptr i32, ptr %m, i32 1
  store i32 %left, ptr %p
  ; A count of 0 makes this 0, which no rotation is.
  %mixed = xor i32 %up, %down
  %q = getelementptr i32, ptr %m, i32 2
  store i32 %mixed, ptr %q
  ret void
}
