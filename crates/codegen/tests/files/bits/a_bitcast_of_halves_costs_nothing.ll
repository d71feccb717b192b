define i32 @f(<2 x half> %v) {
  %r = bitcast <2 x half> %v to i32
  ret i32 %r
}
