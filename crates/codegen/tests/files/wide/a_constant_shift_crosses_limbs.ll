define i128 @f(i128 %a) {
  %r = ashr i128 %a, 70
  ret i128 %r
}
