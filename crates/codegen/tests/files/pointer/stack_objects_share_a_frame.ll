define i64 @f(i64 %n) {
  %small = alloca i8
  %large = alloca i64
  store volatile i8 1, ptr %small
  store i64 %n, ptr %large
  %r = load i64, ptr %large
  ret i64 %r
}
