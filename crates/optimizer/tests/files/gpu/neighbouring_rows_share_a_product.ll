; passes: neighbouring-products, dead-code
; run: 3 7 => 28 56 7
; run: -9 100000 => -800000 -400000 -1100000
define ptx_kernel void @k(ptr %p, i32 %i, i32 %stride) {
  %row0 = add nsw i32 %i, 1
  %start0 = mul nsw i32 %row0, %stride
  store i32 %start0, ptr %p
  %row1 = add i32 %i, 5
  %start1 = mul i32 %stride, %row1
  %p1 = getelementptr i32, ptr %p, i32 1
  store i32 %start1, ptr %p1
  %row2 = add i32 %i, -2
  %start2 = mul i32 %row2, %stride
  %p2 = getelementptr i32, ptr %p, i32 2
  store i32 %start2, ptr %p2
  ret void
}
