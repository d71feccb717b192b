; passes: narrow-indices
; run: 7 => 42
; run: 300 => 1032
define ptx_kernel void @k(ptr %p, i32 %a) {
  %wide = sext i32 %a to i64
  %byte = and i64 %wide, 255
  %small = mul i64 %byte, 3
  %near = getelementptr i32, ptr %p, i64 %small
  %x = load i32, ptr %near
  %large = mul i64 %wide, 3
  %far = getelementptr i32, ptr %p, i64 %large
  %y = load i32, ptr %far
  %sum = add i32 %x, %y
  store i32 %sum, ptr %p
  ret void
}
