; passes: simplify
; run: 3 => 50
; run: 4 => 9
define ptx_kernel void @k(ptr %m, i32 %x) {
  %field = getelementptr i32, ptr %m, i32 4
  store i32 50, ptr %field
  %index = and i32 %x, 7
  %p = getelementptr i32, ptr %m, i32 %index
  store i32 9, ptr %p
  %v = load i32, ptr %field
  store i32 %v, ptr %m
  ret void
}
