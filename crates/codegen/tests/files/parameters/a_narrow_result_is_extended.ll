define signext i8 @f(i8 zeroext %a) {
  %r = add i8 %a, 1
  ret i8 %r
}
