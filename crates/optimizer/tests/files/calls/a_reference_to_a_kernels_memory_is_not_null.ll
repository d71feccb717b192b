; run: 0 => 1
define internal ptr @as_option(ptr nonnull noundef %reference) {
  ret ptr %reference
}

define ptx_kernel void @k(ptr %m, i32 %unused) {
  %option = call ptr @as_option(ptr %m)
  %is_some = icmp ne ptr %option, null
  %word = zext i1 %is_some to i32
  store i32 %word, ptr %m
  ret void
}
