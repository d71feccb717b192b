; passes: simplify, dead-code
; run: 305419896 => 2018915346 510274632
define ptx_kernel void @k(ptr %out, i32 %x) {
  %a = shl i32 %x, 24
  %second = and i32 %x, 65280
  %b = shl i32 %second, 8
  %third = lshr i32 %x, 8
  %c = and i32 %third, 65280
  %d = lshr i32 %x, 24
  %high = or i32 %a, %b
  %low = or i32 %c, %d
  %bytes = or i32 %high, %low
  store i32 %bytes, ptr %out
  %n1 = and i32 %bytes, 252645135
  %n2 = shl i32 %n1, 4
  %n3 = lshr i32 %bytes, 4
  %n4 = and i32 %n3, 252645135
  %nibbles = or i32 %n2, %n4
  %p1 = and i32 %nibbles, 858993459
  %p2 = shl i32 %p1, 2
  %p3 = lshr i32 %nibbles, 2
  %p4 = and i32 %p3, 858993459
  %pairs = or i32 %p2, %p4
  %b1 = and i32 %pairs, 1431655765
  %b2 = shl i32 %b1, 1
  %b3 = lshr i32 %pairs, 1
  %b4 = and i32 %b3, 1431655765
  %bits = or i32 %b2, %b4
  %next = getelementptr i32, ptr %out, i32 1
  store i32 %bits, ptr %next
  ret void
}
