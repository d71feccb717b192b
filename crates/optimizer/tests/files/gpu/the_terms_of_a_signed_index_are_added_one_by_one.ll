; passes: addresses, dead-code
; run: -60 3 => 11
; run: 5 -100 => 38
define ptx_kernel void @k(ptr %p, i32 %a, i32 %b) {
  %next = add nsw i32 %a, 64
  %row = shl nsw i32 %next, 1
  %index = add nsw i32 %row, %b
  %wide = sext i32 %index to i64
  %place = getelementptr i32, ptr %p, i64 %wide
  %x = load i32, ptr %place
  store i32 %x, ptr %p
  ret void
}
