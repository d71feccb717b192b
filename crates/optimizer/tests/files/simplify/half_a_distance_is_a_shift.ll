; passes: simplify, dead-code
; run: -3 4 => 3
; run: 4 -3 => -3
define ptx_kernel void @k(ptr %m, i32 %low, i32 %high) {
entry:
  %is_open = icmp slt i32 %low, %high
  br i1 %is_open, label %open, label %closed
open:
  %distance = sub nsw i32 %high, %low
  %half = sdiv i32 %distance, 2
  store i32 %half, ptr %m
  ret void
closed:
  %back = sub nsw i32 %high, %low
  %half.back = sdiv i32 %back, 2
  store i32 %half.back, ptr %m
  ret void
}
