define void @f(double %x) {
  call void (i32, ...) @g(i32 2, i32 5, double %x)
  ret void
}
declare void @g(i32, ...)
