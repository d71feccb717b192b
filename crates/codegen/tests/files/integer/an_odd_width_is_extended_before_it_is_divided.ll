define i24 @f(i24 %a, i24 %b) {
  %sum = add i24 %a, %b
  %r = sdiv i24 %sum, %b
  ret i24 %r
}
