; passes: argument-spaces, address-spaces
define internal void @copy(ptr %to, ptr %from) noinline {
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  ret void
}
define ptx_kernel void @k(ptr %p) {
  %slot = alloca i32
  call void @copy(ptr %slot, ptr %p)
  call void @copy(ptr %p, ptr %p)
  ret void
}
