; passes: short-division
; run: 25 7 => 14 0 2 0
; run: -25 7 => -14 -1 -2 -1
; run: 25 -7 => -14 -1 2 0
; run: 1073741823 7 => 613566756 0 0 0
; run: 1073741824 7 => 613566756 0 4 0
define ptx_kernel void @k(ptr %m, i32 %x, i32 %y) {
  %small = sext i32 %x to i64
  %a = shl i64 %small, 2
  %b = sext i32 %y to i64
  %q = sdiv i64 %a, %b
  %whole = mul i64 %q, %b
  %r = sub i64 %a, %whole
  store i64 %q, ptr %m
  %second = getelementptr i64, ptr %m, i32 1
  store i64 %r, ptr %second
  ret void
}
