; run: 12 => 21
define internal i32 @difference(i32 %scale, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i64
  call void @llvm.va_end.p0(ptr %list)
  %low = trunc i64 %b to i32
  %d = sub i32 %a, %low
  %r = mul i32 %d, %scale
  ret i32 %r
}
define ptx_kernel void @k(ptr %m, i32 %x) {
  %r = call i32 (i32, ...) @difference(i32 3, i32 %x, i64 5)
  store i32 %r, ptr %m
  ret void
}
