; passes: simplify, dead-code
; run: 16909060 => 16909060 131844
define ptx_kernel void @k(ptr %m, i32 %x) {
  %byte = trunc i32 %x to i8
  %upper = lshr i32 %x, 8
  %middle = trunc i32 %upper to i16
  %top = lshr i32 %x, 24
  %a = zext i8 %byte to i40
  %a.placed = shl i40 %a, 8
  %b = zext i16 %middle to i40
  %b.placed = shl i40 %b, 16
  %c = zext i32 %top to i40
  %c.placed = shl i40 %c, 32
  %ab = or i40 %a.placed, %b.placed
  %abc = or i40 %c.placed, %ab
  %shifted = lshr i40 %abc, 8
  %whole = trunc i40 %shifted to i32
  store i32 %whole, ptr %m
  ; The top byte is missing from this one.
  %part.shifted = lshr i40 %ab, 8
  %part = trunc i40 %part.shifted to i32
  %p = getelementptr i32, ptr %m, i32 1
  store i32 %part, ptr %p
  ret void
}
