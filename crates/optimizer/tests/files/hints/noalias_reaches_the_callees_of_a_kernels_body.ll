; run: 8 => 8 1 2 3 4 5 6 7 8
define internal i32 @read(ptr %p) {
  %x = load i32, ptr %p
  ret i32 %x
}

define internal void @body(ptr noalias %from, ptr noalias %to) {
  %first = call i32 @read(ptr %from)
  store i32 1, ptr %to
  %again = call i32 @read(ptr %from)
  %both = and i32 %first, %again
  store i32 %both, ptr %to
  ret void
}

define ptx_kernel void @k(ptr %m, i32 %at) {
  %from = getelementptr i32, ptr %m, i32 %at
  call void @body(ptr %from, ptr %m)
  ret void
}
