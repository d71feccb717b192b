; run: 4 => 14
define linkonce_odr void @bump(ptr %cells, i32 %by) noinline {
  %cell = getelementptr i32, ptr %cells, i32 %by
  store i32 %by, ptr %cell
  ret void
}

define ptx_kernel void @k(ptr %p, i32 %a) {
  %cells = alloca [2048 x i32]
  %p5 = getelementptr i32, ptr %p, i32 5
  %before = load i32, ptr %p5
  call void @bump(ptr %cells, i32 %a)
  %after = load i32, ptr %p5
  %cell = getelementptr i32, ptr %cells, i32 %a
  %kept = load i32, ptr %cell
  %both = add i32 %before, %after
  %sum = add i32 %both, %kept
  store i32 %sum, ptr %p
  ret void
}
