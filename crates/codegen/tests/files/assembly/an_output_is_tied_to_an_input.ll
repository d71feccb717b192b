define i32 @f(i32 %a, i64 %b) {
  %r = call i32 asm "{ .reg .b32 low; cvt.u32.u64 low, $2; add.u32 $0, $1, low; }", "=r,0,l"(i32 %a, i64 %b)
  ret i32 %r
}
