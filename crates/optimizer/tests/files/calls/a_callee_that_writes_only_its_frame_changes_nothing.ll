; passes: inline, simplify
; run: 2 => 56
define internal i32 @scratch(i32 %i) noinline {
  %table = alloca [4 x i32]
  %p = getelementptr i32, ptr %table, i32 %i
  store i32 %i, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define internal void @set(ptr %p) noinline {
  store i32 8, ptr %p
  ret void
}
define ptx_kernel void @k(ptr %m, i32 %x) {
  store i32 5, ptr %m
  %a = call i32 @scratch(i32 %x)
  %b = load i32, ptr %m
  call void @set(ptr %m)
  %c = load i32, ptr %m
  %ab = add i32 %a, %b
  %r = mul i32 %ab, %c
  store i32 %r, ptr %m
  ret void
}
