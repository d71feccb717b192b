define i32 @f(i32 %a, i32 %b) {
  %p = icmp eq i32 %a, 0
  %q = icmp slt i32 %b, 5
  %sum = add i1 %p, %q
  %product = mul i1 %sum, %q
  %r = sext i1 %product to i32
  ret i32 %r
}
