; passes: addresses, vectorize, dead-code
; run: => 7 5 2 4
define ptx_kernel void @k(ptr %m) {
  %p0 = getelementptr i32, ptr %m, i32 4
  %p1 = getelementptr i32, ptr %m, i32 5
  %p3 = getelementptr i32, ptr %m, i32 7
  %a = load i32, ptr %p0, align 16
  %b = load i32, ptr %p1, align 4
  %d = load i32, ptr %p3, align 4
  %q1 = getelementptr i32, ptr %m, i32 1
  %q3 = getelementptr i32, ptr %m, i32 3
  store i32 %d, ptr %m, align 16
  store i32 %b, ptr %q1, align 4
  store i32 %a, ptr %q3, align 4
  ret void
}
