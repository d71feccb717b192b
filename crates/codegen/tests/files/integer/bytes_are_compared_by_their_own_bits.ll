define i1 @f(i8 %a, i8 %b) {
  %sum = add i8 %a, 100
  %r = icmp ult i8 %sum, %b
  ret i1 %r
}
