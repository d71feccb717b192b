; passes: addresses, vectorize, dead-code
; run: => 20
define ptx_kernel void @k(ptr %m) {
  %first = getelementptr i8, ptr %m, i32 16
  %second = getelementptr i8, ptr %m, i32 20
  %third = getelementptr i8, ptr %m, i32 22
  %a = load i32, ptr %first, align 8
  %b = load i16, ptr %second, align 4
  %c = load i16, ptr %third, align 2
  %d = sub i16 %b, %c
  %wide = zext i16 %d to i32
  %r = mul i32 %a, %wide
  store i32 %r, ptr %m
  ret void
}
