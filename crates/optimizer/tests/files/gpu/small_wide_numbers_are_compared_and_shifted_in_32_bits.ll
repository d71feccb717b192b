; passes: narrow-indices, dead-code
; run: 1023 -1 => 127 1 0
; run: 3 5 => 0 0 1
define ptx_kernel void @k(ptr %out, i32 %a, i32 %b) {
  %masked = and i32 %a, 1023
  %small = zext i32 %masked to i64
  %index = shl i64 %small, 2
  %shifted = lshr i64 %index, 5
  %low = trunc i64 %shifted to i32
  store i32 %low, ptr %out
  %is_far = icmp ugt i64 %index, 3000
  %far = zext i1 %is_far to i32
  %p1 = getelementptr i32, ptr %out, i32 1
  store i32 %far, ptr %p1
  %large = zext i32 %b to i64
  %is_near = icmp slt i64 %large, 3000
  %near = zext i1 %is_near to i32
  %p2 = getelementptr i32, ptr %out, i32 2
  store i32 %near, ptr %p2
  ret void
}
