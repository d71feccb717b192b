; passes: strides, dead-code
; run: 5 2 10 => 219
; run: 0 100 -4 => 397
define ptx_kernel void @k(ptr %m, i32 %y, i32 %x, i32 %w) {
  %row = mul nsw i32 %y, %w
  %centre = add nsw i32 %row, %x
  %p = getelementptr i32, ptr %m, i32 %centre
  %a = load i32, ptr %p
  %y.below = add nsw i32 %y, 1
  %row.below = mul nsw i32 %y.below, %w
  %below = add nsw i32 %row.below, %x
  %q = getelementptr i32, ptr %m, i32 %below
  %b = load i32, ptr %q
  %above = sub nsw i32 %centre, %w
  %above.right = add nsw i32 %above, 1
  %wide = sext i32 %above.right to i64
  %r = getelementptr i32, ptr %m, i64 %wide
  %c = load i32, ptr %r
  ; This sum may wrap, so its address stays as it is.
  %wrapping = add i32 %centre, %w
  %s = getelementptr i32, ptr %m, i32 %wrapping
  %d = load i32, ptr %s
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %sum = add i32 %abc, %d
  store i32 %sum, ptr %m
  ret void
}
