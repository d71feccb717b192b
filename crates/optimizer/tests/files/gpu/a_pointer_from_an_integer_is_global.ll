; run: 9 => 9
define ptx_kernel void @k(ptr %m, i32 %x) {
  %bits = ptrtoint ptr %m to i64
  %up = add i64 %bits, 7
  %down = and i64 %up, -8
  %p = inttoptr i64 %down to ptr
  store i32 %x, ptr %p
  ret void
}
