define i32 @polynomial(i32 %x, i32 %a, i32 %b) {
  %once = mul i32 %x, %a
  %inner = add i32 %b, %once
  %twice = mul i32 %inner, %x
  %outer = add i32 %twice, %a
  %r = xor i32 %outer, %twice
  ret i32 %r
}
